"""Systems of Gaussian mixtures. The defaults are those of Toledano et al."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, SerializeAsAny, model_validator

from tdsv.config.acoustic import AcousticModel, Base, FrontEnd, Gmm, Hmm, Mfcc
from tdsv.config.adaptation import Method, Mllr
from tdsv.config.spec import Spec, refuse

ALIGNER_OF_TIED_MIXTURES = Hmm(gaussians=20)
# These decide which frames an utterance has.
SHARED_WITH_ALIGNER = ("kind", "pause_margin_s", "clean", "augmented_share")


class Normalization(Spec):
    """Each kind declares its own settings, beside its formula in `scoring.normalizations`."""

    model_config = ConfigDict(extra="allow")
    kind: str

    def __getitem__(self, name: str) -> Any:
        return self.kind if name == "kind" else (self.model_extra or {})[name]

    def get(self, name: str, default: Any = None) -> Any:
        return (self.model_extra or {}).get(name, default)


class StreamSpec(Spec):
    """The settings of anything that can be part of a fusion."""

    kind: str

    def trained_without(self, speakers: Sequence[str]) -> Self:
        """The same, had these training speakers not been there."""
        return self


class MixtureSystem(StreamSpec):
    kind: Literal["mixtures"] = "mixtures"
    features: FrontEnd = Mfcc()
    base: Base = Hmm()
    adaptation: Method = Mllr()
    normalization: Normalization
    aligner: AcousticModel | None = Field(
        default=None,
        description="Another system, whose HMMs align the speech; null means its own. Both need "
        "the same kind of features, `pause_margin_s`, `clean` and `augmented_share`.",
    )
    alignment: Literal["shared", "own"] = Field(
        default="shared",
        description="Whether all models share the aligner's path, or each finds its own.",
    )
    beam: float = Field(
        default=100,
        gt=0,
        description="With `alignment: own`, how far in log-likelihood a path may fall behind "
        "the base model's best.",
    )
    silence: Literal["removed", "kept"] = Field(
        default="removed",
        description="Whether silent frames count: sc2 removes them, sc1 keeps them.",
    )

    @property
    def model(self) -> AcousticModel:
        return AcousticModel(features=self.features, base=self.base)

    @property
    def has_extra_cohort(self) -> bool:
        return bool(self.normalization.get("warps") or self.normalization.get("training_speakers"))

    def own_aligner(self) -> AcousticModel | None:
        """The phone HMMs that align its speech when no other system is named."""
        if isinstance(self.base, Gmm):
            return None
        base = self.base if isinstance(self.base, Hmm) else ALIGNER_OF_TIED_MIXTURES
        return AcousticModel(features=self.features, base=base.but(without=self.base.without))

    def trained_without(self, speakers: Sequence[str]) -> Self:
        aligner = self.aligner and self.aligner.trained_without(speakers)
        return self.but(base=self.model.trained_without(speakers).base, aligner=aligner)

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        aligner, normalization = self.aligner or self.own_aligner(), self.normalization
        refuse(
            {
                **{
                    f"its `aligner` needs features with the same `{key}`": aligner
                    and getattr(aligner.features, key) != getattr(self.features, key)
                    for key in SHARED_WITH_ALIGNER
                },
                "`models_per_speaker` is for the listed cohort alone": self.has_extra_cohort
                and normalization.get("models_per_speaker"),
                "T-Norm by phone or state needs phones: name an `aligner`": not aligner
                and normalization.get("unit", "utterance") != "utterance",
                "the posterior sums over whole utterances, so it needs `silence: kept`": aligner
                and normalization.kind == "posterior"
                and self.silence != "kept",
            }
        )
        return self


class FusedSystem(Spec):
    """Streams that judge the voice together, with a check of the words, calibrated."""

    fusion: tuple[SerializeAsAny[StreamSpec], ...] = Field(
        min_length=1, description="The systems or other streams to weigh together."
    )
    aligner: AcousticModel = Field(
        description="The system whose HMMs align the speech; by default the streams' `aligner`."
    )
    phone_network: bool = Field(
        default=True,
        description="Whether a small network is trained to help the aligner hear the words.",
    )
    hold_out: bool = Field(
        default=True,
        description="With under 60 training speakers, calibrate with models trained without the "
        "tested cohort speakers. False trains a third as much, but makes the scores overconfident.",
    )
    false_accept_percent: float  # the experiment's

    @property
    def mixtures(self) -> list[MixtureSystem]:
        return [stream for stream in self.fusion if isinstance(stream, MixtureSystem)]

    @property
    def utterances(self) -> int | None:
        """How many of each model's list enrol it; None for all."""
        return self.mixtures[0].adaptation.utterances if self.mixtures else None

    def trained_without(self, speakers: Sequence[str]) -> Self:
        streams = tuple(stream.trained_without(speakers) for stream in self.fusion)
        return self.but(fusion=streams, aligner=self.aligner.trained_without(speakers))

    @model_validator(mode="after")
    def _streams_fit_together(self) -> Self:
        for stream in self.mixtures:
            refuse(
                {
                    "fused systems must all have the same `aligner`": stream.aligner
                    not in (None, self.aligner),
                    "fused systems must use MLLR or MAP": stream.adaptation.kind == "baum-welch",
                    "fused systems must use T-Norm, or no normalization": stream.normalization.kind
                    not in ("tnorm", "none"),
                    "fused systems must enrol on the same `utterances`": self.utterances
                    != stream.adaptation.utterances,
                }
            )
        return self


System = MixtureSystem | FusedSystem


def mixtures_of(system: System) -> list[MixtureSystem]:
    """The systems of mixtures that a fusion has, or else the system itself."""
    return system.mixtures if isinstance(system, FusedSystem) else [system]
