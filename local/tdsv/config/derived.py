"""Systems whose scores are not computed from audio: those from elsewhere, and sums of others."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, SerializeAsAny, model_validator

from tdsv.config.spec import FROM_LIST, Spec, refuse


class OutsideScores(Spec):
    scores: str = Field(min_length=1, description="A score file from any toolkit.")


class OutsideEmbeddings(Spec):
    embeddings: str = Field(
        min_length=1,
        description="A Kaldi `.scp` or `.ark` with a vector for each enrolment and test utterance.",
    )


class ScoreFusion(Spec):
    fusion: dict[str, SerializeAsAny[Spec]] = Field(description="Any systems, by name.")
    weights: Annotated[tuple[float, ...], FROM_LIST] | Literal["learnt"] = Field(
        default="learnt", description="One for each system, to multiply its scores by."
    )
    development: str | None = Field(
        default=None,
        description="Learn the weights on this finished experiment, and not on the other speakers "
        "of this one.",
    )

    @model_validator(mode="after")
    def _has_its_weights(self) -> Self:
        is_given = self.weights != "learnt"
        refuse(
            {
                "give one of `weights` for each system": is_given
                and len(self.weights) != len(self.fusion),
                "give `weights` or `development`, not both": is_given and self.development,
            }
        )
        return self


Outside = OutsideScores | OutsideEmbeddings
Derived = Outside | ScoreFusion


def with_members(systems: Mapping[str, Spec]) -> Iterator[tuple[str, Spec]]:
    """Each system, and then all whose scores it adds up."""
    for name, system in systems.items():
        yield name, system
        if isinstance(system, ScoreFusion):
            yield from with_members(system.fusion)


def hears_audio(system: Spec) -> bool:
    """Whether all of its scores come from the audio, so that a simulated channel reaches them."""
    return not any(isinstance(each, Outside) for _, each in with_members({"": system}))
