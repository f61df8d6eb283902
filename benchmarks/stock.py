"""Features, training and enrolment by Kaldi's programs, scripted as in its recipes."""

import re
import shutil
import time
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.timing import CORES, run, run_all, seconds
from tdsv.data.audio import load
from tdsv.data.lexicon import CMU_PHONES
from tdsv.data.prepared import read_cases, read_models, read_recordings
from tdsv.kaldi.topology import STATES_PER_PHONE

STATES = STATES_PER_PHONE * len(CMU_PHONES)
ACOUSTIC_SCALE = 0.1
SCALES = f"--transition-scale=1.0 --acoustic-scale={ACOUSTIC_SCALE} --self-loop-scale=0.1"
ALIGN = f"gmm-align-compiled {SCALES} --beam=10 --retry-beam=40"
SETS = ("train", "cohort", "main-enroll", "main-test")
JOBS = range(CORES)
# Kaldi enrols one model after another, so a sample tells the time of all.
ENROLMENT_SAMPLE = 3
# steps/train_mono.sh
ITERATIONS, GROWING_ITERATIONS = 40, 30
REALIGN = {*range(1, 11), 12, 14, 16, 18, 20, 23, 26, 29, 32, 35, 38}


def _write_rows(path: str, rows: Mapping[str, object]) -> None:
    Path(path).write_text("".join(f"{key} {value}\n" for key, value in rows.items()))


def _loglike(outputs: list[str]) -> float:
    """Per frame, from what the jobs of gmm-acc-stats-ali print."""
    found = [re.search(r"\(Gaussian only\) = (\S+) over (\S+) frames", text) for text in outputs]
    means, frames = np.array([match.groups() for match in found if match], float).T
    return float(np.average(means, weights=frames))


class Stock:
    """Works in stock/, on all cores.

    Untimed, it is given 8 kHz WAV files, lists, the lang directory and our features.
    """

    def __init__(self, data: Path, experiment: Path) -> None:
        self.data = data
        (self.ours,) = (experiment / "models").iterdir()
        Path("stock/wav").mkdir(parents=True)
        numbers = dict(map(str.split, (data / "lang/words.txt").read_text().splitlines()))
        for name in SETS:
            recordings = read_recordings(data / name / "audio.json")
            texts = {
                case.key: [
                    word.spelling for readings in case.transcript or () for word in readings[0]
                ]
                for case in read_cases(data / name / "cases.json")
            }
            for utterance, recording in recordings.items():
                soundfile.write(f"stock/wav/{utterance}.wav", load(recording.audio, 8000), 8000)
            for job in JOBS:
                (index,) = experiment.glob(f"features/*/{name}.{job + 1}of{CORES}.scp")
                shutil.copy(index, f"stock/{name}.{job}.scp")
                share = [line.split()[0] for line in index.read_text().splitlines()]
                _write_rows(f"stock/{name}.{job}.wav", {u: f"stock/wav/{u}.wav" for u in share})
                words = {u: " ".join(numbers[word] for word in texts[u]) for u in share}
                _write_rows(f"stock/{name}.{job}.text", words)

    def features(self) -> None:
        """For the time alone: with the same features, the two sides' scores can be compared."""
        options = "--sample-frequency=8000 --window-type=hamming --use-energy=false --dither=0.29"
        run_all(
            f"compute-mfcc-feats {options} scp:{part}.wav ark:{part}.raw;"
            f"compute-cmvn-stats ark:{part}.raw ark:- |"
            f"apply-cmvn ark,s,cs:- ark:{part}.raw ark:- |"
            f"add-deltas ark:- ark:{part}.ark"
            for part in (f"stock/{name}.{job}" for name in SETS for job in JOBS)
        )

    def graphs(self, part: str, folder: object) -> str:
        lexicon = self.data / "lang/L.fst"
        return (
            f"compile-train-graphs {folder}/tree {folder}/final.mdl {lexicon} ark:{part}.text "
            f"ark,scp:{part}.fsts,{part}.fsts.scp"
        )

    def align(self, *set_names: str) -> None:
        """With our speaker-independent model, which both sides then adapt."""
        run_all(
            f"{self.graphs(part, self.ours)};"
            f"{ALIGN} {self.ours}/final.mdl ark:{part}.fsts scp:{part}.scp ark:{part}.ali"
            for part in (f"stock/{name}.{job}" for name in set_names for job in JOBS)
        )

    def _accumulate(self, model: object) -> list[str]:
        return [
            f"gmm-acc-stats-ali {model} scp:stock/train.{job}.scp ark:stock/train.{job}.ali "
            f"stock/{job}.acc"
            for job in JOBS
        ]

    def our_loglike(self) -> float:
        self.align("train")
        return _loglike(run_all(self._accumulate(f"{self.ours}/final.mdl")))

    def train(self, gaussians: int, goal: float) -> tuple[float, str]:
        """The seconds until the loop's model is as likely as `goal`, or until the loop ends."""
        start, model, total = time.perf_counter(), "stock/final.mdl", STATES * gaussians
        parts = [f"stock/train.{job}" for job in JOBS]
        run(
            f"gmm-init-mono --train-feats='ark:subset-feats --n=10 scp:{parts[0]}.scp ark:-|' "
            f"{self.data}/lang/topo 39 {model} stock/tree"
        )
        for iteration in range(ITERATIONS):
            elapsed = time.perf_counter() - start  # the pass below only measures this model
            aligners = [""] * CORES
            if not iteration:
                aligners = [
                    f"{self.graphs(p, 'stock')};"
                    f"align-equal-compiled ark:{p}.fsts scp:{p}.scp ark:{p}.ali;"
                    for p in parts
                ]
            elif iteration in REALIGN:
                beam = 6 if iteration == 1 else 10
                aligners = [
                    f"gmm-align-compiled {SCALES} --beam={beam} --retry-beam=40 {model} "
                    f"ark:{p}.fsts scp:{p}.scp ark:{p}.ali;"
                    for p in parts
                ]
            loglike = _loglike(run_all(map(str.__add__, aligners, self._accumulate(model))))
            if loglike >= goal:
                break
            size = (
                STATES
                + (total - STATES)
                * min(max(iteration - 1, 0), GROWING_ITERATIONS)
                // GROWING_ITERATIONS
            )
            sums = "gmm-sum-accs - " + " ".join(f"stock/{job}.acc" for job in JOBS)
            floor = "" if iteration else "--min-gaussian-occupancy=3"
            run(f"gmm-est {floor} --mix-up={size} --power=0.25 {model} '{sums}|' {model}")
        return elapsed, f"log-likelihood {goal:.2f}; Kaldi {loglike:.2f} after {iteration} passes"

    def make_regression_tree(self) -> None:
        """From the statistics that `our_loglike` has left."""
        model = f"{self.ours}/final.mdl"
        run(f"gmm-est --write-occs=stock/occs {model} stock/0.acc /dev/null")
        run(
            f"gmm-make-regtree --sil-phones=1 --max-leaves=2 --state-occs=stock/occs {model} "
            "stock/regtree"
        )

    def enrolment_seconds(self) -> float:
        """That of a sample, scaled by the number of models. The alignments are there already."""
        lists = read_models(self.data / "main-enroll/models") | read_models(
            self.data / "cohort/models"
        )
        sample = list(lists)[::ENROLMENT_SAMPLE]
        for job in JOBS:
            share = sample[len(sample) * job // CORES : len(sample) * (job + 1) // CORES]
            _write_rows(f"stock/spk2utt.{job}", {name: " ".join(lists[name]) for name in share})
        parts = [f"stock/{name}.{job}" for name in ("cohort", "main-enroll") for job in JOBS]
        run(f"sort {' '.join(p + '.scp' for p in parts)} > stock/enroll.scp")
        run(f"cat {' '.join(p + '.ali' for p in parts)} | ali-to-post ark:- ark:stock/enroll.post")
        return seconds(self._enroll) * len(lists) / len(sample)

    def _enroll(self) -> None:
        run_all(
            f"gmm-est-regtree-mllr --mllr-min-count=100 --spk2utt=ark:stock/spk2utt.{job} "
            f"{self.ours}/final.mdl scp:stock/enroll.scp ark:stock/enroll.post stock/regtree "
            f"ark:stock/mllr.{job}"
            for job in JOBS
        )
