import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from tdsv.config.systems import MixtureSystem
from tdsv.data.prepared import read_cases
from tdsv.files import write_text
from tdsv.scoring.normalizations import normalize
from tdsv.scoring.scorer import Batch
from tdsv.speaker.storage import Speakers
from tdsv.stages.scorers import ShardSpeech, open_scorer

REGISTERED = (15, 30, 60, 125, 250, 500, 1000)
TRIALS = 7


def time_trials(
    *,
    cases: Path,
    features: Path,
    aligner_features: Path,
    alignments: list[Path],
    base: Path,
    speakers: list[Path],
    cohort: list[Path],
    pooled: list[Path],
    rows: Path,
    name: str,
    system: MixtureSystem,
) -> None:
    """Time single trials on real test utterances, with the enrolled models repeated as needed."""
    speech = ShardSpeech(features, aligner_features, alignments)
    scorer = open_scorer([system], base, cohort, pooled)
    models, lines = Speakers(speakers, scorer.base).values(), []
    some = islice(filter(speech.can_score, read_cases(cases)), TRIALS)
    attempts = [speech.attempt(case, ["0"]) for case in some]
    for count in REGISTERED:
        registered = {str(i): replace(m) for i, m in enumerate(islice(cycle(models), count))}
        times_s = []
        for attempt in attempts:
            start = time.process_time()
            normalize(Batch(scorer, [attempt], registered), system.normalization)
            times_s.append(time.process_time() - start)
        lines.append(f"{name}\t{count}\t{1000 * sorted(times_s)[len(times_s) // 2]:.3f}\n")
    write_text(rows, "".join(lines))
