"""What a thief gains from recordings of the true speaker.

On a finished experiment: python -m benchmarks.thief data/an4 exp/an4/verifier
"""

import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np

import tdsv
from benchmarks.speech import eval_table, main_recordings
from benchmarks.timing import Row
from tdsv.data.audio import load
from tdsv.data.numerals import NUMBER_WORDS, TENS, UNITS
from tdsv.data.prepared import read_models
from tdsv.data.tsv import read_tsv

PROMPT_WORDS = UNITS[1:10], TENS
MOST_WRONG_WORDS, MIN_WORDS, DRAWS, PAUSE_S = 3, 4, 2, 0.05


def _with_wrong_words(said: list[str], count: int, rng: Random) -> str | None:
    kinds = {i: kind for i, word in enumerate(said) for kind in PROMPT_WORDS if word in kind}
    if len(kinds) < count:
        return None
    asked = list(said)
    for i in rng.sample(sorted(kinds), count):
        asked[i] = rng.choice([word for word in kinds[i] if word != said[i]])
    return " ".join(asked)


def chance_of_passing(pairs: int, passing: list[float]) -> float:
    """For a fresh prompt of so many numbers, if one with k wrong words passes at passing[k]."""
    wrong_words = np.ones(1)
    for kind in PROMPT_WORDS * pairs:
        wrong_words = np.convolve(wrong_words, [1 / len(kind), 1 - 1 / len(kind)])
    return float(wrong_words[: len(passing)] @ passing)


def cases(data: Path, bundle: Path, store: str) -> Iterator[Row]:
    started, rng, verifier = time.perf_counter(), Random(0), tdsv.Verifier(bundle, store)
    rate = verifier.sample_rate
    recordings, texts = main_recordings(data), eval_table(data, "text")
    lists = read_models(data / "main-enroll/models")
    targets = read_tsv(data / "main-test/trials.tsv").query("label == 'target'")
    passed: dict[str, list[bool]] = defaultdict(list)
    for _, own in targets.groupby("model_speaker"):
        name = own["model"].min()
        try:
            verifier.enroll(name, [(texts[u], recordings[u].audio.source) for u in lists[name]])
        except tdsv.InputError:
            continue
        cuts = {}
        for utterance in own.query("model == @name")["utterance"]:
            said, samples = texts[utterance].split(), load(recordings[utterance].audio, rate)
            if set(said).isdisjoint(NUMBER_WORDS):
                continue
            honest = verifier.verify(name, texts[utterance], (samples, rate))
            for word in honest.words:
                if word.label in NUMBER_WORDS:
                    cuts[word.label] = samples[int(word.start_s * rate) : int(word.end_s * rate)]
            if len(said) < MIN_WORDS or not set(said) <= set(NUMBER_WORDS):
                continue
            passed["wrong-0"].append(honest.accepted)
            prompts = [("fresh-prompt", tdsv.verification_prompt()) for _ in range(DRAWS)]
            for count in list(range(1, MOST_WRONG_WORDS + 1)) * DRAWS:
                prompts.append((f"wrong-{count}", _with_wrong_words(said, count, rng)))
            for case, prompt in prompts:
                if prompt:
                    passed[case].append(verifier.verify(name, prompt, (samples, rate)).accepted)
        # The thief's best case: every word of the prompt is in the string, in the prompt's order.
        if len(cuts) > 6:
            pause = np.zeros(int(PAUSE_S * rate), np.float32)
            string = np.concatenate([part for cut in cuts.values() for part in (cut, pause)])
            prompt = " ".join(list(cuts)[i] for i in sorted(rng.sample(range(len(cuts)), 4)))
            passed["all-words"].append(verifier.verify(name, prompt, (string, rate)).accepted)

    elapsed = time.perf_counter() - started
    for case, found in sorted(passed.items()):
        yield Row(f"thief-{case}", elapsed, note=f"{sum(found)} of {len(found)} accepted")
    passing = [float(np.mean(passed[f"wrong-{k}"])) for k in range(MOST_WRONG_WORDS + 1)]
    for pairs in 2, 3, 4:
        note = f"1 in {1 / chance_of_passing(pairs, passing):,.0f}"
        yield Row(f"thief-{pairs}-numbers", elapsed, note=note)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for row in cases(Path(sys.argv[1]), Path(sys.argv[2]), folder):
            print(row.case, row.note, sep="\t")
