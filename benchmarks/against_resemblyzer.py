"""Resemblyzer's own package on the trials of a finished experiment, beside `default`.

python -m benchmarks.against_resemblyzer exp/an4 PYTHON
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from benchmarks.peer import Embed, resemblyzer
from tdsv.config.conditions import CONDITIONS, kind_and_side
from tdsv.data.audio import load
from tdsv.data.corpus import IMPOSTORS, TARGET
from tdsv.data.prepared import read_models, read_recordings
from tdsv.data.summary import Summary
from tdsv.data.tsv import read_tsv
from tdsv.errors import InputError
from tdsv.evaluation.comparison import read_json
from tdsv.evaluation.metrics import eer
from tdsv.evaluation.tables import Cell, Rate, Table
from tdsv.stages.import_scores import cosines


class Peer:
    """It hears what tdsv hears: at the experiment's sample rate, through the same channel."""

    def __init__(self, embed: Embed, sample_rate: int) -> None:
        self._embed, self._rate = embed, sample_rate
        self._by_digest: dict[str, np.ndarray] = {}  # which covers the channel too

    def eer(self, enrolment: Path, test: Path) -> float:
        """On the target and impostor trials of these prepared sets."""
        trials = read_tsv(test / "trials.tsv", ["model", "utterance", "label"])
        trials = trials[trials["label"].isin([TARGET, *IMPOSTORS])]
        lists = read_models(enrolment / "models")
        scores = cosines(trials, lists, self._vectors(enrolment), self._vectors(test))
        is_target = (trials["label"] == TARGET).to_numpy()
        return eer(scores[is_target], scores[~is_target])

    def _vectors(self, folder: Path) -> pd.DataFrame:
        recordings = read_recordings(folder / "audio.json")
        with tempfile.NamedTemporaryFile(suffix=".wav") as file:
            for recording in recordings.values():
                if recording.digest not in self._by_digest:
                    samples = load(recording.audio, self._rate)
                    soundfile.write(file.name, samples, self._rate, "FLOAT")
                    (vector,) = self._embed([file.name]).vectors
                    self._by_digest[recording.digest] = np.array(vector)
        vectors = np.array([self._by_digest[each.digest] for each in recordings.values()])
        return pd.DataFrame(vectors, list(recordings))


def rows(experiment: Path, python: Path) -> Iterator[dict[str, Cell]]:
    """For the audio as recorded, and for each simulated condition."""
    data = experiment.absolute().parents[1] / "data" / experiment.name
    provenance = read_json(experiment / "provenance.json")
    if provenance["inputs_digest"] != Summary.read(data / "summary.json").digest:
        raise InputError(f"{data} has changed since {experiment} finished: run it again")
    metrics = read_tsv(experiment / "metrics.tsv").query("system == 'default'")
    measured = metrics[metrics["condition"].isin(["speaker", *CONDITIONS])]
    if measured.empty:
        raise InputError(f"{experiment} has no error rates of `default` against impostors")

    protocol = provenance["config"]["protocol"]
    with resemblyzer(python) as embed:
        peer = Peer(embed, provenance["config"]["sample_rate"])
        for own in measured.itertuples():
            label, enrolled, tested = "as recorded", protocol, protocol
            if own.condition in CONDITIONS:
                label = tested = own.condition
                enrolled = protocol if kind_and_side(tested)[1] == "test" else tested
            theirs = peer.eer(data / f"{enrolled}-enroll", data / f"{tested}-test")
            yield {
                "speech": label,
                "targets": own.targets,
                "impostors": own.nontargets,
                "Resemblyzer's EER": Rate(100 * theirs),
                "default's EER": Rate(own.eer),
                "its false accepts": Rate(own.fa),
                "its false rejects": Rate(own.fr),
            }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.against_resemblyzer")
    parser.add_argument("experiment", type=Path, help="a finished one, such as exp/an4")
    parser.add_argument("python", type=Path, help="of an environment that has Resemblyzer")
    args = parser.parse_args()
    try:
        found = list(rows(args.experiment, args.python))
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
    print(Table("peer", f"{args.experiment.name}, in percent", found).markdown())


if __name__ == "__main__":
    main()
