"""Front ends and speaker-independent models."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tdsv.config.spec import FROM_LIST, Seed, Spec, kind_by_default, refuse

MEL_CORNER_HZ = 700.0  # mel = 1127 ln(1 + f / 700)


class AnyFrontEnd(Spec):
    noise_floor_db: float | None = Field(
        default=None,
        gt=0,
        description="Add fixed white noise this far below the utterance's level.",
    )
    min_voiced_s: float = Field(
        default=0, ge=0, description="With less voiced sound, an utterance counts as silent."
    )
    pause_margin_s: float | None = Field(
        default=None, ge=0.05, description="Keep only so much silence on each side of any sound."
    )
    clean: bool = Field(
        default=False, description="First remove clicks, offsets, hum and steady noise."
    )
    augmented_share: float = Field(
        default=0,
        ge=0,
        le=1,
        description="This share of the training speakers is heard through a random channel.",
    )
    warp: float = Field(
        default=1,
        ge=0.8,
        le=1.25,
        description="Warp the frequencies, as another vocal tract would.",
    )


class Mfcc(AnyFrontEnd):
    kind: Literal["mfcc"] = "mfcc"
    cepstra: int = Field(default=13, ge=2, description="From 25 ms Hamming windows every 10 ms.")
    mel_bands: int = Field(default=23, ge=3, le=64, description="At least as many as `cepstra`.")
    deltas: int = Field(default=2, ge=0, le=2, description="The highest order of differences.")
    normalize: Literal["mean", "loud-mean", "level", "none"] = Field(
        default="mean",
        description="Remove the utterance's cepstral mean, that of its loud frames, or its level.",
    )
    highest_hz: int | None = Field(
        default=None,
        ge=1000,
        description="The bands end here, or at half the sample rate if that is lower.",
    )
    corner_hz: float = Field(
        default=MEL_CORNER_HZ,
        ge=MEL_CORNER_HZ,
        le=8000,
        description="The bands are evenly spaced below this frequency, and widen above it.",
    )
    band_floor_db: float | None = Field(
        default=None,
        gt=0,
        description="Give each band a floor this far below its own level in the loud frames.",
    )

    @model_validator(mode="after")
    def _has_enough_bands(self) -> Self:
        refuse({"`cepstra` cannot exceed `mel_bands`": self.cepstra > self.mel_bands})
        return self


class Lpcc(AnyFrontEnd):
    kind: Literal["lpcc"] = "lpcc"
    cepstra: int = Field(
        default=16, ge=2, le=64, description="From 32 ms Hamming windows every 8 ms."
    )
    deltas: int = Field(default=0, ge=0, le=2, description="The highest order of differences.")
    normalize: Literal["mean", "none"] = Field(
        default="none", description="Whether to remove the utterance's cepstral mean."
    )


class AnyBase(Spec):
    without: Annotated[tuple[str, ...], FROM_LIST] = Field(
        default=(), description="Training speakers to leave out."
    )
    seed: Seed = Field(default=0, description="Of the directions in which Gaussians are split.")


class Hmm(AnyBase):
    kind: Literal["hmm"] = "hmm"
    gaussians: int = Field(
        default=40, ge=1, le=80, description="Per state; a rare state gets one for every 20 frames."
    )
    align_beam: float | None = Field(
        default=None,
        gt=0,
        description="Kaldi's beam when these HMMs align, in training too; null is 12.",
    )
    pause_noise: float = Field(
        default=0,
        ge=0,
        lt=1,
        description="The weight in each silence state of one more Gaussian, as broad as all sound.",
    )


class Gmm(AnyBase):
    kind: Literal["gmm"] = "gmm"
    gaussians: int = Field(
        default=64, ge=1, le=2048, description="In one state; needs no transcripts."
    )


class Tied(AnyBase):
    kind: Literal["tied"] = "tied"
    gaussians: int = Field(default=256, ge=1, le=2048, description="Shared by all states.")


FrontEnd = Annotated[Mfcc | Lpcc, Field(discriminator="kind"), kind_by_default("mfcc")]
Base = Annotated[Hmm | Gmm | Tied, Field(discriminator="kind"), kind_by_default("hmm")]


class AcousticModel(Spec):
    """A speaker-independent model."""

    features: FrontEnd
    base: Base

    @property
    def align_beam(self) -> float | None:
        return self.base.align_beam if isinstance(self.base, Hmm) else None

    def trained_without(self, speakers: Sequence[str]) -> Self:
        return self.but(base=self.base.but(without=(*self.base.without, *speakers)))
