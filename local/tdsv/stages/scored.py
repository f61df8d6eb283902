"""A shard's scores, from the stage that computes them to the one that makes the table."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from pathlib import Path

import numpy as np

from tdsv.data.prepared import Case, read_claims, read_recordings
from tdsv.files import atomic
from tdsv.kaldi.alignment import Alignment
from tdsv.scoring.tnorm import by_phone
from tdsv.stages.shards import progress

# Frames times models in a batch, which bounds the memory. Own alignments need several times more.
BATCH_SIZE = {"shared": 20_000_000, "own": 4_000_000}
# Features take as much memory as this many models' log-likelihoods.
FEATURES_AS_MODELS = 100


def scorable_claims(path: Path, enrolled: Set[str]) -> dict[str, list[str]]:
    """For each case, the models that it is tried against, but those that could not be enrolled."""
    claims = read_claims(path).items()
    return {case: [model for model in models if model in enrolled] for case, models in claims}


class ShardScores:
    """Results as they come in: for each system its columns, with a row for each case and claim."""

    def __init__(
        self, claims: Path, audio: Path, phone_count: int, enrolled: Iterable[str]
    ) -> None:
        self._enrolled = set(enrolled)
        self.claims = scorable_claims(claims, self._enrolled)
        self.recordings = read_recordings(audio)
        self.cases: list[str] = []
        self.columns: dict[tuple[str, str], list[np.ndarray]] = defaultdict(list)
        # By phone, for non-targets and targets: the count, sum and sum of squares of its scores.
        self._phones: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((phone_count, 2, 3)))

    def batches(
        self, cases: Iterable[Case], cohort_models: int, limit: int
    ) -> Iterator[list[Case]]:
        batches: list[list[Case]] = []
        size = limit
        claimed = (case for case in cases if self.claims[case.key])
        for case in sorted(claimed, key=lambda c: self.claims[c.key]):  # equal claims together
            if size >= limit:
                batches.append([])
                size = 0
            batches[-1].append(case)
            models = len(self.claims[case.key]) + cohort_models + FEATURES_AS_MODELS
            size += int(self.recordings[case.utterance].duration_s * 100 * models)
        return progress(batches, "batches")

    def count_phones(
        self,
        system: str,
        case: Case,
        alignment: Alignment,
        terms: np.ndarray,
        speaker_of: Mapping[str, str],
    ) -> None:
        """For the report alone: no score sees who really spoke."""
        if case.key != case.utterance:
            return
        frames, speaker = alignment.phone_frames, self.recordings[case.utterance].speaker
        scores = by_phone(terms, len(frames)) * frames.sum() / frames
        is_target = np.array([speaker_of[model] == speaker for model in self.claims[case.key]])
        sums = np.array([~is_target, is_target], float) @ [np.ones_like(scores), scores, scores**2]
        np.add.at(self._phones[system], alignment.speech_phones, sums.T)

    def write(self, path: Path, audible: Iterable[str]) -> None:
        with atomic(path) as file:
            np.savez(
                file,
                allow_pickle=False,
                cases=np.array(self.cases, str),
                audible=np.array(sorted(audible), str),
                enrolled=np.array(sorted(self._enrolled), str),
                **{"/".join(key): np.concatenate(rows) for key, rows in self.columns.items()},
                **{f"{system}/phones": sums[None] for system, sums in self._phones.items()},
            )


def gather(shards: Sequence[Path], *key: str) -> np.ndarray:
    """From all shards: "cases", "audible", "enrolled", or a system's column or "phones"."""
    found = []
    for path in shards:
        with np.load(path) as arrays:
            found += [arrays[name]] if (name := "/".join(key)) in arrays else []
    return np.concatenate(found or [[]])


def term_columns(shards: Sequence[Path]) -> list[str]:
    """The names of the parts of a fusion's `speaker_score`."""
    keys = []
    for path in shards:
        with np.load(path) as arrays:
            keys += [key.rpartition("/")[2] for key in arrays if key.endswith("_term")]
    return list(dict.fromkeys(keys))
