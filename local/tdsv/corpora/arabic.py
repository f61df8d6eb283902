"""The ten digits of Arabic Speech Commands, joined into strings."""

from collections.abc import Iterator
from itertools import batched
from pathlib import Path

import numpy as np
import soundfile

from tdsv.config.corpus import ArabicDigits
from tdsv.corpora.fetch import fetch
from tdsv.corpora.protocols import crossed, wrong_text_trials
from tdsv.corpora.request import Request
from tdsv.data.audio import read_audio
from tdsv.data.corpus import Corpus, Models, Protocol, Utterance, Utterances, spoken_by
from tdsv.data.source import Audio
from tdsv.errors import InputError
from tdsv.files import atomic

URL = "https://github.com/abdulkaderghandoura/arabic-speech-commands-dataset"
COMMIT = "72f3438212ff6cf8fbe5ae8068361840646429bd"
# By the name of each one's folder.
DIGITS = {
    "zero": "صفر",
    "one": "واحد",
    "two": "اثنان",
    "three": "ثلاثة",
    "four": "أربعة",
    "five": "خمسة",
    "six": "ستة",
    "seven": "سبعة",
    "eight": "ثمانية",
    "nine": "تسعة",
}
# Each round has one take of every digit, and gives two strings.
ROUNDS = {"a": (1, 2, 3), "b": (4, 5)}
STRING_DIGITS = 5
# The cohort is trained on. The test rounds of the others are dealt into strings this often.
COHORT_SHARE, TEST_DEALS = 0.5, 3

Take = tuple[str, Path]  # a digit, and its recording


def prepare_arabic(request: Request[ArabicDigits]) -> Corpus:
    """Models <speaker>-a enrol on the first rounds, and are tested on strings of the last."""
    root = fetch(request.corpora / "arabic-speech-commands", URL, COMMIT, request.dry_run)
    files = {
        (digit, path.stem): path
        for folder, digit in DIGITS.items()
        for path in request.inputs.children(root / "dataset" / folder)
    }
    speakers = sorted({stem.partition("_")[0] for _, stem in files})
    if not speakers:
        raise InputError(f"{root} has no recordings such as dataset/one/00000001_NO_01.wav")
    cohort = request.generator("speakers").sample(speakers, round(COHORT_SHARE * len(speakers)))

    def strings(speaker: str, rounds: tuple[int, ...]) -> Iterator[tuple[Take, ...]]:
        rng = request.generator(f"{speaker} {rounds}")
        for stem in (f"{speaker}_NO_{number:02}" for number in rounds):
            takes = [(d, files[d, stem]) for d in DIGITS.values() if (d, stem) in files]
            yield from batched(rng.sample(takes, len(takes)), STRING_DIGITS, strict=False)

    utterances, lists = Utterances(), {}
    for speaker in speakers:
        for part, rounds in ROUNDS.items():
            deals = TEST_DEALS if part == "b" and speaker not in cohort else 1
            own = {
                (name := f"{speaker}-{part}{k:02}"): _joined(takes, speaker, name, request)
                for k, takes in enumerate(strings(speaker, rounds * deals))
            }
            utterances |= own
            lists[speaker, part] = tuple(own)

    tested = [speaker for speaker in speakers if speaker not in cohort]
    models = Models({f"{speaker}-a": lists[speaker, "a"] for speaker in tested})
    trials = crossed(models, [name for s in tested for name in lists[s, "b"]], utterances)
    trials += wrong_text_trials(
        trials, utterances, request.generator("wrong text"), request.options
    )
    return Corpus(
        train=spoken_by(utterances, cohort),
        evaluation=utterances,
        cohort=Models({f"{s}-{part}": own for (s, part), own in lists.items() if s in cohort}),
        protocols={"main": Protocol(models, trials)},
        lexicons=(Path(__file__).with_name("arabic-lexicon.txt"),),
        phones=Path(__file__).with_name("arabic-phones.txt"),
    )


def _joined(takes: tuple[Take, ...], speaker: str, name: str, request: Request) -> Utterance:
    """The takes end to end, at their own rate, as a file in the prepared directory."""
    paths = [path for _, path in takes]
    for source in paths:
        request.inputs.watch(source)
    try:
        rate = min(soundfile.info(source).samplerate for source in paths)
    except soundfile.SoundFileError as error:
        raise InputError(str(error)) from None
    path = request.directory / "corpus" / f"{name}.wav"
    with atomic(path) as file:
        samples = np.concatenate([read_audio(source, rate) for source in paths])
        soundfile.write(file, samples, rate, "PCM_16", format="WAV")
    return Utterance(Audio(str(path)), speaker, " ".join(digit for digit, _ in takes))
