import zlib
from collections import Counter, defaultdict
from itertools import batched
from pathlib import Path

from tdsv.config.adaptation import Method
from tdsv.data.prepared import cohort_in_training, read_recordings
from tdsv.stages.enrolments import Enrolment, Speech, listed_enrolments, write_adapted

WARPED_MODELS_PER_SPEAKER = 2


def adapt_extra_cohort(
    *,
    models: Path,
    audio: Path,
    features: list[Path],
    warped_features: list[Path],
    alignments: list[Path],
    training_audio: Path,
    training_features: list[Path],
    training_alignments: list[Path],
    base: Path,
    speakers: Path,
    method: Method,
    warps: list[float],
    training_speakers: int,
    training_deltas: int,
) -> None:
    """Cohort speakers with a longer or shorter vocal tract, and training speakers."""
    extra: dict[str, Enrolment] = {}
    by_warp = batched(warped_features, len(features), strict=True)
    for warp, shards in zip(warps, by_warp, strict=True):
        speech, seen = Speech(shards, alignments), Counter[str]()
        for name, enrolment in listed_enrolments(models, audio, speech, method.utterances).items():
            seen[enrolment.speaker] += 1
            if seen[enrolment.speaker] <= WARPED_MODELS_PER_SPEAKER:
                extra[f"{name} warped by {warp}"] = enrolment
    if training_speakers:
        listed = listed_enrolments(models, audio, Speech(features, alignments), method.utterances)
        size = max(len(enrolment.utterances) for enrolment in listed.values())
        speech = Speech(training_features, training_alignments, training_deltas)
        others = _other_speakers(audio, training_audio, speech, size)[:training_speakers]
        extra |= {f"{enrolment.speaker} in training": enrolment for enrolment in others}
    write_adapted(speakers, extra, base, method)


def _other_speakers(cohort: Path, training: Path, speech: Speech, size: int) -> list[Enrolment]:
    """Training speakers who are not in the cohort, those with `size` utterances first."""
    recordings, own = read_recordings(training), defaultdict(list)
    known = cohort_in_training(read_recordings(cohort), recordings)
    for utterance, recording in recordings.items():
        if utterance in speech and recording.speaker not in known:
            own[recording.speaker].append(utterance)
    # The checksum spreads the choice over ids, which often sort by gender or region.
    ranked = sorted(own, key=lambda s: (-min(len(own[s]), size), zlib.crc32(s.encode())))
    return [Enrolment(speaker, speech, own[speaker][:size]) for speaker in ranked]
