"""Fitting a bundle to the audio of its users, without the recipe."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tdsv.data.audio import load
from tdsv.data.corpus import by_speaker
from tdsv.data.datadir import read_datadir
from tdsv.data.inputs import Inputs
from tdsv.errors import BadBundle, InputError
from tdsv.scoring.calibration import FLOOR
from tdsv.scoring.coverage import Coverage
from tdsv.scoring.fusion import Fusion, Voice
from tdsv.scoring.stream import Heard
from tdsv.speaker.mixtures import pieces
from tdsv.verifier.bundle import MANIFEST, Bundle, bundle_files, export
from tdsv.verifier.enrolment import pronounce
from tdsv.verifier.one_voice import weighed
from tdsv.verifier.recordings import PathLike

MIN_PEOPLE, MAX_PEOPLE, GROUP_PEOPLE = 10, 40, 6
# Of each person. Every other one enrols, and the rest are attempts.
MIN_UTTERANCES, MAX_UTTERANCES, MAX_AUDIO_S = 4, 12, 40
TAIL, LOWEST_RATE = 0.1, 0.001


@dataclass(frozen=True)
class AdaptedBundle:
    bundle: str
    people: int
    threshold: float


def adapt_bundle(
    model: PathLike, data: PathLike, out: PathLike, *, lexicon: PathLike | None = None
) -> AdaptedBundle:
    """Add the people of a Kaldi data directory to the cohort, and set the threshold again."""
    bundle, out = Bundle.open(Path(model)), Path(out)
    if out.exists() and not (out / MANIFEST).exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} exists and is no bundle: choose a new folder.")
    if not (coverage := bundle.calibration.coverage):
        raise BadBundle(f"{model} is too old to adapt: build a new bundle, and adapt that.")
    fusion = bundle.fusion
    if lexicon is not None:
        fusion = replace(fusion, lexicon=fusion.lexicon.extended(Path(lexicon)))
    people = _read_people(fusion, Path(data))
    enrolments = {name: own[::2] for name, own in people.items()}
    voices = {name: fusion.enroll(own) for name, own in enrolments.items()}
    fusion = replace(fusion, streams=[each.with_cohort(enrolments) for each in fusion.streams])
    calibration = replace(bundle.calibration, coverage=_centred(coverage, list(voices.values())))
    draft = replace(bundle, fusion=fusion, calibration=calibration)
    rates, thresholds = _tail(_impostor_scores(draft, people, voices))
    calibration = replace(calibration, rates=rates, thresholds=thresholds)
    rate = bundle.false_accept_percent
    export(bundle_files(fusion, calibration, rate, bundle.models), out)
    return AdaptedBundle(Bundle.open(out).id, len(people), calibration.threshold(rate))


def _centred(coverage: Coverage, voices: Sequence[Voice]) -> Coverage:
    """Their channel becomes the usual one. So few people could not give the spread or weights."""
    shift = np.mean([voice.quality.mean for voice in voices], axis=0) - coverage.recorded.mean
    recorded, enrolments, attempts = (
        replace(spread, mean=(spread.mean + shift).tolist())
        for spread in (coverage.recorded, coverage.enrolments, coverage.attempts)
    )
    return replace(coverage, recorded=recorded, enrolments=enrolments, attempts=attempts)


def _impostor_scores(
    bundle: Bundle, people: Mapping[str, Sequence[Heard]], voices: Mapping[str, Voice]
) -> np.ndarray:
    """Within groups, which leave the cohort meanwhile. Two ways of grouping give more pairs."""
    names, scores = list(people), []
    for order in names, names[::2] + names[1::2]:
        for group in (order[some] for some in pieces(len(order), GROUP_PEOPLE)):
            speakers, attempts = zip(*((n, h) for n in group for h in people[n][1::2]), strict=True)
            rows = weighed(bundle, [voices[name] for name in group], attempts, frozenset(group))
            table = np.array([row.phone_terms.sum(1) for row in rows])
            scores.append(table[np.array(speakers)[:, None] != np.array(group)])
    return np.maximum(np.concatenate(scores), FLOOR)


def _tail(scores: np.ndarray) -> tuple[list[float], list[float]]:
    """Rates and their thresholds. The top 1% is one pair of people, so the top 10% is fitted.

    Above the quantile q of TAIL, scores are taken to be exponential: t = q + b log(TAIL / rate).
    """
    rates, start = np.geomspace(LOWEST_RATE, 1, 100), np.quantile(scores, 1 - TAIL)
    fitted = start + (scores[scores >= start] - start).mean() * np.log(TAIL / rates)
    return rates.tolist(), np.where(rates < TAIL, fitted, np.quantile(scores, 1 - rates)).tolist()


def _read_people(fusion: Fusion, data: Path) -> dict[str, list[Heard]]:
    """Each one's utterances that are audible and align."""
    inputs = Inputs()
    utterances = read_datadir(data, inputs)
    inputs.raise_problems()
    if any(each.audio.is_command for each in utterances.values()):
        raise InputError(f"{data}/wav.scp has commands, which `adapt` does not run: name files.")
    spoken, people = by_speaker({name: u for name, u in utterances.items() if u.text}), {}
    # The checksum spreads the choice, and the groups, over ids that often sort by gender.
    for speaker in sorted(spoken, key=lambda name: zlib.crc32(name.encode())):
        own, heard = [utterances[name] for name in spoken[speaker][:MAX_UTTERANCES]], list[Heard]()
        prompts = pronounce(fusion.lexicon, *(each.text for each in own))
        for each, prompt in zip(own, prompts, strict=True):
            sound = fusion.listen(load(each.audio, fusion.sample_rate))
            if sound and (found := fusion.aligner.hear(sound, prompt)):
                heard.append(found)
            heard_s = sum(len(one.sound.samples) for one in heard) / fusion.sample_rate
            if len(heard) >= MIN_UTTERANCES and heard_s >= MAX_AUDIO_S:
                break
        if len(heard) >= MIN_UTTERANCES:
            people[f"new {speaker}"] = heard  # the cohort's own are numbers
        if len(people) == MAX_PEOPLE:
            break
    if len(people) < MIN_PEOPLE:
        raise InputError(
            f"{data} has {len(people)} people with {MIN_UTTERANCES} or more utterances that match "
            f"their `text`, and adapting needs {MIN_PEOPLE}."
        )
    return people
