"""The keys of an experiment's YAML file, and of a study in conf/studies.yaml."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from tdsv.config.channels import CHANNEL_KINDS, ChannelKind
from tdsv.config.conditions import ConditionName, Conditions
from tdsv.config.corpus import CorpusSpec
from tdsv.config.spec import FROM_LIST, Seed, Spec, refuse

Names = Annotated[tuple[str, ...], FROM_LIST]
SystemName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.+-]*$")]
ProtocolName = Literal["main", "registered", "full"]


class Config(Spec):
    name: str = Field(
        pattern=r"^\w[\w.+-]*$", description="Outputs go to `data/<name>/` and `exp/<name>/`."
    )
    corpus: CorpusSpec = Field(description="Your own data, or a built-in corpus.")
    systems: Names = Field(
        default=("mllr", "mllr-tnorm-utterance", "mllr-tnorm-phone", "mllr-tnorm-state", "default"),
        min_length=1,
        description="What to run. Improvements are relative to the first.",
    )
    define: dict[SystemName, dict[Any, Any]] = Field(
        default={}, description="New systems, or changes to the shipped ones."
    )
    sample_rate: int = Field(
        default=8000, ge=8000, le=48000, description="Of the models. Audio is resampled down to it."
    )
    lexicon: Names = Field(
        default=(), description="Files of `WORD P H O N E S` that add to CMUdict."
    )
    phones: str | None = Field(
        default=None,
        description="For another language: a file with one phone to a line. `lexicon` then holds "
        "all words, without CMUdict.",
    )
    false_accept_percent: float = Field(
        default=1, gt=0, lt=100, description="The rate for which `default` sets its threshold."
    )
    protocol: ProtocolName = Field(
        default="main", description="Which of the corpus's trials to run."
    )
    conditions: Annotated[tuple[ConditionName, ...], FROM_LIST] = Field(
        default=(),
        description="Score again through simulated channels: `equalizer`, `telephone`, `codec`, "
        "`noise`, `room` or `distortion`, then `-enroll`, `-test` or `-both`.",
    )
    condition_utterances: int | None = Field(
        default=None,
        ge=1,
        description="To save time, `conditions` test only so many utterances of each speaker, "
        "and only within groups of speakers.",
    )
    corpora: str = Field(
        default="corpora", description="Where open corpora are looked for and fetched to."
    )
    binding: Literal["kalpy", "pykaldi"] = Field(
        default="kalpy", description="How Python calls Kaldi."
    )
    allow_wav_commands: bool = Field(
        default=False, description="Whether commands in `wav.scp` are run."
    )
    skip_bad_audio: bool = Field(
        default=False,
        description="Leave out utterances whose audio cannot be read, instead of stopping.",
    )
    augmentation: Annotated[tuple[ChannelKind, ...], FROM_LIST] = Field(
        default=CHANNEL_KINDS,
        description="The kinds of channel that augment training, cohort and calibration.",
    )
    seed: int = Field(
        default=0,
        ge=0,
        description="For protocol draws, conditions, the demo and the bootstrap.",
    )
    seeds: Annotated[tuple[Seed, ...], FROM_LIST] = Field(
        default=(),
        description="Train once with each of these seeds, to measure chance in training. The first "
        "gives the main results and the bundle.",
    )
    shards: int | None = Field(
        default=None,
        ge=1,
        description="Jobs for each stage and set; null means about one for each hour of speech, "
        "and at least 2. A change reruns every stage, and moves no score but for rounding.",
    )

    @property
    def simulated(self) -> Conditions | None:
        names = tuple(dict.fromkeys(self.conditions))
        asked = Conditions(names, self.protocol, self.condition_utterances, self.seed)
        return asked if names else None

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_keys(cls, given: Any) -> Any:
        """A key without a value is as if left out."""
        is_mapping = isinstance(given, Mapping)
        return {k: v for k, v in given.items() if v is not None} if is_mapping else given

    @model_validator(mode="after")
    def _has_usable_names(self) -> Self:
        refuse(
            {
                "exp/shared holds all experiments' models: choose another `name`": self.name
                == "shared",
                "`systems` names a system twice": len(set(self.systems)) < len(self.systems),
                "`phones` needs a `lexicon`": self.phones and not self.lexicon,
                "`seeds` names a seed twice": len(set(self.seeds)) < len(self.seeds),
            }
        )
        return self


class Study(Spec):
    paper: str
    protocol: ProtocolName
    systems: Names
    timed: Names = ()  # the systems whose cost per trial is measured
