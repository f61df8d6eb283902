"""How a speaker's model is made from the speaker-independent one."""

from typing import Annotated, Literal

from pydantic import Field

from tdsv.config.spec import FROM_LIST, Spec, kind_by_default


class AnyAdaptation(Spec):
    utterances: int | None = Field(
        default=None, ge=1, description="Enrol on only the first so many of each model's list."
    )
    recenter: bool = Field(
        default=False,
        description="In enrolment and scoring, shift each utterance's features so that their mean "
        "is what its aligned states usually have.",
    )


class Mllr(AnyAdaptation):
    kind: Literal["mllr"] = "mllr"
    classes: int = Field(default=2, ge=1, le=32, description="Regression classes.")
    min_frames: float = Field(default=100, ge=0, description="With fewer, a class uses its parent.")
    prior: float = Field(default=0, ge=0, description="Pull towards the identity, in frames.")
    relevance: float | None = Field(default=None, gt=0, description="Follow with MAP of the means.")
    weight_relevance: float | None = Field(
        default=None, gt=0, description="Follow with MAP of the weights."
    )


class Map(AnyAdaptation):
    kind: Literal["map"] = "map"
    relevance: float = Field(
        default=8, gt=0, description="The weight of the prior means, in frames."
    )
    weight_relevance: float | None = Field(
        default=None, gt=0, description="The same for the mixture weights; null keeps them."
    )


class BaumWelch(AnyAdaptation):
    kind: Literal["baum-welch"] = "baum-welch"
    passes: int = Field(default=1, ge=1, description="Passes of EM.")
    update: Annotated[tuple[Literal["weights", "means", "variances"], ...], FROM_LIST] = Field(
        default=("weights", "means", "variances"), min_length=1, description="What is re-estimated."
    )


Method = Annotated[Mllr | Map | BaumWelch, Field(discriminator="kind"), kind_by_default("mllr")]
