"""Scoring by Kaldi's programs, with our adapted models and one process for each of them."""

from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import astuple
from multiprocessing import get_context
from pathlib import Path

import pandas as pd

from benchmarks.stock import ACOUSTIC_SCALE, ALIGN, JOBS, Stock
from benchmarks.timing import CORES, run, run_all, seconds
from tdsv.data.prepared import read_claims
from tdsv.kaldi.archives import Archive
from tdsv.kaldi.kalpy_binding import Model
from tdsv.kaldi.topology import SILENCE_STATES, Parameters, leave_id, model_text
from tdsv.speaker.storage import Speakers, read_base

BASE = "speaker-independent"
# With own alignments every model is a process of its own, so a sample tells the time of all.
OWN_SAMPLE = 7
PARTS = [f"stock/main-test.{job}" for job in JOBS]
# Leaves each alignment's speech, since the scores leave the silence out.
SPEECH_IDS = (
    """awk '{ printf "%s", $1; for (i = 2; i <= NF; i++) """
    f"""if ($i > {leave_id(SILENCE_STATES[-1])}) printf " %s", $i; print "" }}'"""
)


def _frames(arks: Iterable[Path]) -> pd.Series:
    return pd.Series({name: len(rows) for name, rows in Archive(list(arks)).items()})


def _read(names: Iterable[str], ending: str) -> pd.DataFrame:
    """A number for each utterance and model, less that of the speaker-independent model."""
    rows = {name: Path(f"stock/{name}.{ending}").read_text().splitlines() for name in names}
    table = pd.DataFrame({name: dict(map(str.split, own)) for name, own in rows.items()})
    table = table.astype(float)
    return table.sub(table.pop(BASE), axis=0)


class StockScoring:
    def __init__(self, stock: Stock, experiment: Path) -> None:
        """Write each model as a .mdl file, with a list of the utterances that it must score."""
        base, self_loops = read_base(stock.ours / "base.npz")
        claimed, cohort = (
            Speakers(list(experiment.glob(f"speakers/*/{name}.*.npy")), base)
            for name in ("main-enroll", "cohort")
        )
        self.cohort, self.tests = list(cohort), defaultdict[str, list[str]](list)
        for case, names in read_claims(stock.data / "main-test/claims.json").items():
            for name in (BASE, *cohort, *names):
                self.tests[name].append(case)
        models = {BASE: base, **claimed, **cohort}
        with ProcessPoolExecutor(CORES, get_context("spawn")) as pool:
            arrays = (Parameters(*astuple(models[name]), self_loops) for name in self.tests)
            for name, text in zip(self.tests, pool.map(model_text, arrays), strict=True):
                Path(f"stock/{name}.mdl").write_bytes(Model(text).to_bytes())
                Path(f"stock/{name}.tests").write_text("\n".join(self.tests[name]) + "\n")
        self.frames = _frames(experiment.glob("features/*/main-test.*.ark"))

    def _join(self, *endings: str) -> None:
        for ending in endings:
            run(f"sort {' '.join(f'{part}.{ending}' for part in PARTS)} > stock/test.{ending}")

    def shared(self) -> None:
        """Make a lattice of the speech on the one aligned path, which each model rescores."""
        run_all(
            f"ali-to-post ark:{p}.ali ark:- |"
            f"weight-silence-post 0 1 stock/{BASE}.mdl ark:- ark:- | post-to-weights ark:- ark:- |"
            f"select-voiced-frames scp:{p}.scp ark,s,cs:- ark,scp:{p}.speech,{p}.speech.scp;"
            f"copy-int-vector ark:{p}.ali ark,t:- | {SPEECH_IDS} |"
            f"linear-to-nbest ark:- ark:{p}.text '' '' ark:- |"
            f"lattice-copy ark:- ark,scp:{p}.lat,{p}.lat.scp"
            for p in PARTS
        )
        self._join("speech.scp", "lat.scp")
        run_all(
            f"grep -wFf stock/{name}.tests stock/test.lat.scp |"
            f"gmm-rescore-lattice stock/{name}.mdl scp:- scp,s,cs:stock/test.speech.scp "
            f"ark:- | nbest-to-linear ark:- '' '' '' ark,t:stock/{name}.shared"
            for name in self.tests
        )

    def shared_scores(self) -> pd.DataFrame:
        """sc2 with T-Norm by utterance, as (utterances, models)."""
        speech_frames = _frames(Path(f"{part}.speech") for part in PARTS)
        scores = -_read(self.tests, "shared").div(speech_frames, axis=0)
        cohort = scores[self.cohort]
        return scores.sub(cohort.mean(axis=1), axis=0).div(cohort.std(axis=1, ddof=0), axis=0)

    def own_seconds(self) -> float:
        """The time of all models' own alignments: that of a sample, scaled by the frames."""
        self._join("scp", "fsts.scp")
        commands = (
            f"grep -wFf stock/{name}.tests stock/test.fsts.scp | {ALIGN} stock/{name}.mdl scp:- "
            f"scp,s,cs:stock/test.scp ark:/dev/null ark,t:stock/{name}.own"
            for name in self.sample
        )
        with ThreadPoolExecutor(CORES) as pool:  # summed, or the last would leave a core idle
            busy_s = sum(pool.map(lambda command: seconds(lambda: run(command)), commands))
        work = pd.Series({name: self.frames.reindex(u).sum() for name, u in self.tests.items()})
        return busy_s / CORES * work.sum() / work[self.sample].sum()

    @property
    def sample(self) -> list[str]:
        claimed = sorted(self.tests.keys() - {BASE, *self.cohort})
        return [BASE, *self.cohort[::OWN_SAMPLE], *claimed[::OWN_SAMPLE]]

    def own_scores(self) -> pd.DataFrame:
        """sc1, with the cost of the transitions in it, as (utterances, sampled models)."""
        return _read(self.sample, "own").div(ACOUSTIC_SCALE * self.frames, axis=0)
