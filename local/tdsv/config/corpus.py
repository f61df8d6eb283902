"""The speech that an experiment trains and is evaluated on. See docs/corpora.md."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from tdsv.config.spec import FROM_LIST, Spec, refuse


class DataDirectory(Spec):
    kind: Literal["kaldi"] = "kaldi"
    path: str = Field(min_length=1, description="A Kaldi data directory.")


class Timit(Spec):
    kind: Literal["timit"] = "timit"
    path: str = Field(description="The folder that holds TIMIT's TRAIN.")


class SpeechoceanAdults(Spec):
    kind: Literal["speechocean762"] = "speechocean762"


class LibrispeechTraining(Spec):
    kind: Literal["librispeech"] = "librispeech"


def _spelled_out(given: Any) -> list[Any] | None:
    """One item stands for a list of it, and a path for a data directory."""
    if given is None:
        return None
    items = given if isinstance(given, list | tuple) else [given]
    return [i if isinstance(i, dict | Spec) else {"kind": "kaldi", "path": i} for i in items]


TrainingSource = Annotated[
    DataDirectory | Timit | SpeechoceanAdults | LibrispeechTraining, Field(discriminator="kind")
]
TrainingSets = Annotated[tuple[TrainingSource, ...], FROM_LIST, Field(min_length=1)]


class AnyCorpus(Spec):
    train: Annotated[TrainingSets | None, BeforeValidator(_spelled_out)] = Field(
        default=None,
        description="Speech for the speaker-independent models, in place of the corpus's own: a "
        "Kaldi data directory, `{kind: timit, path: DIR}`, `{kind: speechocean762}`, "
        "`{kind: librispeech}`, or a list.",
    )


class KaldiCorpus(AnyCorpus):
    kind: Literal["kaldi"] = "kaldi"
    eval: str | None = Field(
        default=None,
        description="A Kaldi data directory with every utterance that the three lists name.",
    )
    enroll: str | None = Field(
        default=None, description="Rows of `model utt utt ...`, to be verified."
    )
    cohort: str | None = Field(
        default=None,
        description="Impostor models, in the same form. Their speakers are in no trial.",
    )
    trials: str | None = Field(default=None, description="Rows of `model utt label [prompt]`.")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        refuse(
            {
                "the key 'train' is required": not self.train,
                "`enroll`, `cohort` and `trials` need `eval`": self.eval is None
                and (self.enroll, self.cohort, self.trials) != (None, None, None),
                "`enroll` needs `trials`": self.enroll is not None and self.trials is None,
                "`trials` needs `enroll`": self.trials is not None and self.enroll is None,
            }
        )
        return self


class BuiltInCorpus(AnyCorpus):
    one_word_trials: bool = Field(
        default=False,
        description="Give each target trial a second wrong-text trial, with one word replaced.",
    )
    slip_trials: bool = Field(
        default=False,
        description="Add trials in which a word is replaced, dropped, added or swapped.",
    )


class An4(BuiltInCorpus):
    kind: Literal["an4"] = "an4"
    trials: bool = Field(
        default=True, description="False trains on all speakers, and so leaves none to test on."
    )


class Speechocean(BuiltInCorpus):
    kind: Literal["speechocean762"] = "speechocean762"


class Librispeech(BuiltInCorpus):
    kind: Literal["librispeech"] = "librispeech"


class ArabicDigits(BuiltInCorpus):
    kind: Literal["arabic-speech-commands"] = "arabic-speech-commands"


class Yoho(BuiltInCorpus):
    kind: Literal["yoho"] = "yoho"
    path: str = Field(description="The folder that holds the two folders below.")
    enroll_folder: str = Field(default="enroll", description="The enrolment folder, in any case.")
    verify_folder: str = Field(
        default="verify", description="The verification folder, in any case."
    )
    spk2gender: str | None = Field(
        default=None,
        description="Rows of `speaker gender`; null means `spk2gender` in `path`, if there.",
    )
    cohort_speakers: int = Field(default=20, ge=0, description="Speakers set aside as the cohort.")
    impostor_utterances: int = Field(
        default=1, ge=1, description="A model is tested on so many of each other speaker's tests."
    )


class Demo(BuiltInCorpus):
    kind: Literal["demo"] = "demo"
    train_speakers: int = Field(default=20, ge=1, description="Training speakers.")
    train_phrases: int = Field(default=20, ge=2, le=1000, description="Utterances of each.")
    speakers: int = Field(default=24, ge=2, description="Evaluation speakers, the cohort included.")
    enroll_sessions: int = Field(
        default=4, ge=1, description="Enrolment sessions of each; YOHO has 4."
    )
    enroll_phrases: int = Field(
        default=6, ge=1, le=1000, description="Phrases in one; YOHO has 24."
    )
    verify_sessions: int = Field(default=5, ge=1, description="Verification sessions; YOHO has 10.")
    verify_phrases: int = Field(default=4, ge=1, le=1000, description="Phrases in one; YOHO has 4.")
    cohort_speakers: int = Field(default=10, ge=0, description="As for `yoho`.")
    impostor_utterances: int = Field(default=10, ge=1, description="As for `yoho`.")


CorpusSpec = Annotated[
    KaldiCorpus | An4 | Speechocean | Librispeech | ArabicDigits | Yoho | Demo,
    Field(discriminator="kind"),
]
