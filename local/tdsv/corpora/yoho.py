"""YOHO: combination-lock phrases, with the protocols of Toledano et al. (2008)."""

import re
from dataclasses import replace
from pathlib import Path
from random import Random

from tdsv.config.corpus import Yoho
from tdsv.corpora.protocols import ENROLMENT_UTTERANCES, wrong_text_trials
from tdsv.corpora.request import Request
from tdsv.data.corpus import (
    NONTARGET,
    TARGET,
    Corpus,
    Models,
    Protocol,
    Trial,
    Utterance,
    Utterances,
    spoken_by,
)
from tdsv.data.datadir import read_genders
from tdsv.data.inputs import Inputs
from tdsv.data.source import Audio
from tdsv.data.text import words

AUDIO_SUFFIXES = (".wav", ".sph", ".flac")
PHRASE = re.compile(r"([0-9]{2})[-_]([0-9]{2})[-_]([0-9]{2})")

Sessions = dict[str, list[list[str]]]  # each speaker's sessions, each a list of utterance ids


def prepare_yoho(request: Request[Yoho]) -> Corpus:
    options, inputs = request.options, request.inputs
    root = Path(options.path).expanduser().absolute()
    if options.spk2gender is not None:
        genders = read_genders(Path(options.spk2gender).expanduser(), inputs)
    else:
        genders = read_genders(root / "spk2gender", inputs, optional=True)
    enrolled, enrolment = _read_part(root, "enroll", request)
    tested, verification = _read_part(root, "verify", request)
    if not enrolment or not verification:
        return Corpus()
    for speaker in sorted(enrolment.keys() ^ verification.keys()):
        missing = "verification" if speaker in enrolment else "enrolment"
        inputs.report(root, 0, f"speaker {speaker} has no {missing} sessions")
    speakers = sorted(enrolment.keys() & verification.keys())
    genders = {speaker.lower(): gender for speaker, gender in genders.items()}
    utterances = {
        name: replace(u, gender=genders.get(u.speaker, ""))
        for name, u in (enrolled | tested).items()
    }

    size = options.cohort_speakers
    if len(speakers) < size + 2:
        problem = f"{len(speakers)} speakers leave fewer than 2 beside a cohort of {size}"
        inputs.report(root, 0, f"{problem}: lower `cohort_speakers`")
        return Corpus()
    cohort, notes = _draw_cohort(speakers, genders, size, request.generator("cohort"))
    others = [speaker for speaker in speakers if speaker not in cohort]

    tests = {speaker: sum(verification[speaker], []) for speaker in speakers}
    trials = _trials(tests, options.impostor_utterances, request.generator("impostors"))
    kept = [t for t in trials if not {t.model, utterances[t.utterance].speaker} & cohort]
    kept += wrong_text_trials(
        kept,
        spoken_by(tested, others),
        request.generator("wrong text"),
        options,
    )
    first_six = Models({s: tuple(enrolment[s][0][:ENROLMENT_UTTERANCES]) for s in others})
    everything = Models({s: tuple(sum(enrolment[s], [])) for s in speakers})
    cohort_models = {
        f"{speaker}-{number:02}": tuple(session[:ENROLMENT_UTTERANCES])
        for speaker in sorted(cohort)
        for number, session in enumerate(enrolment[speaker], 1)
    }
    return Corpus(
        evaluation=utterances,
        cohort=Models(cohort_models),
        protocols={
            "main": Protocol(first_six, kept),
            "full": Protocol(everything, trials, sets_cohort_aside=False),
        },
        notes=notes,
    )


def _trials(tests: dict[str, list[str]], impostor_utterances: int, rng: Random) -> list[Trial]:
    """Each model meets all of its speaker's tests, and a random few of every other speaker's."""
    trials = []
    for model in tests:
        for speaker, names in tests.items():
            if speaker == model:
                trials += [Trial(model, name, TARGET) for name in names]
            else:
                drawn = rng.sample(names, min(impostor_utterances, len(names)))
                trials += [Trial(model, name, NONTARGET) for name in sorted(drawn)]
    return trials


def _draw_cohort(
    speakers: list[str], genders: dict[str, str], size: int, rng: Random
) -> tuple[set[str], tuple[str, ...]]:
    """Half women and half men, or else a note that says why not."""
    women, men = ([s for s in speakers if genders.get(s) == gender] for gender in "fm")
    if len(women) >= size // 2 and len(men) >= size - size // 2:
        return {*rng.sample(women, size // 2), *rng.sample(men, size - size // 2)}, ()
    cause = "spk2gender names too few women or men" if genders else "there is no spk2gender"
    return set(rng.sample(speakers, size)), (
        f"The cohort was drawn regardless of gender: {cause}.",
    )


def _read_part(root: Path, part: str, request: Request) -> tuple[Utterances, Sessions]:
    inputs, key = request.inputs, f"{part}_folder"
    top = _find(root, getattr(request.options, key), inputs)
    utterances: Utterances = {}
    sessions: Sessions = {}
    for folder in inputs.children(top):
        speaker = _as_id(folder.name)
        for sitting in sorted(inputs.children(folder), key=_natural):
            session = f"{part}-{_as_id(sitting.name)}"
            if found := _read_session(sitting, speaker, session, inputs):
                utterances |= found
                sessions.setdefault(speaker, []).append(list(found))
    if not utterances:
        problem = "holds no <speaker>/<session>/26_81_57.wav"
        inputs.report(top, 0, f"{problem}: check `path`, or name the folder with `{key}`")
    return utterances, sessions


def _read_session(folder: Path, speaker: str, session: str, inputs: Inputs) -> Utterances:
    utterances: Utterances = {}
    for path in inputs.children(folder):
        if path.suffix.lower() not in AUDIO_SUFFIXES:
            continue
        if not (phrase := PHRASE.match(path.name)):
            inputs.report(path, 0, "the name must give the phrase, as in 26_81_57.wav")
            continue
        # A converted copy beside the original has the same id, and is not a second utterance.
        name = f"{speaker}-{session}-{_as_id(path.name.partition('.')[0])}"
        text = " ".join(words(" ".join(phrase.groups())))
        utterance = Utterance(Audio(str(path)), speaker, text, session=session)
        utterances.setdefault(name, utterance)
    return utterances


def _find(root: Path, relative: str, inputs: Inputs) -> Path:
    """`root / relative`, whatever the case of its letters."""
    for part in Path(relative).parts:
        matches = (child for child in inputs.children(root) if child.name.lower() == part.lower())
        root = next(matches, root / part)
    return root


def _as_id(name: str) -> str:
    return "_".join(name.lower().split())


def _natural(path: Path) -> list[str]:
    """Sorts session 2 before session 10."""
    return [part.zfill(20) for part in re.split(r"([0-9]+)", path.name.lower())]
