import json
from pathlib import Path

import numpy as np

from tdsv.data.prepared import read_cases
from tdsv.kaldi.bindings import open_binding
from tdsv.scoring.calibration import Calibration
from tdsv.scoring.stream import Question
from tdsv.scoring.terms import named_terms
from tdsv.stages.hearing import hear
from tdsv.stages.scored import BATCH_SIZE, ShardScores
from tdsv.stages.shards import share
from tdsv.streams.folders import load_fusion
from tdsv.streams.records import read_voices

# For the size of a batch: a fusion's cohorts, samples and features, in models' log-likelihoods.
LOAD_AS_MODELS = 600


def score_fusion(
    *,
    audio: Path,
    cases: Path,
    claims: Path,
    fusion: Path,
    calibration: Path,
    voices: list[Path],
    pykaldi: list[Path],
    scores: Path,
    name: str,
    shard: str,
) -> None:
    system = load_fusion(fusion, open_binding(pykaldi))
    calibrated = Calibration.from_dict(json.loads(calibration.read_bytes()))
    enrolled, speaker_of = read_voices(voices, system.streams)
    results = ShardScores(claims, audio, len(system.aligner.phones), enrolled)
    audible = set(share(list(results.recordings), shard))
    own = [case for case in read_cases(cases) if case.utterance in audible]
    for some in results.batches(own, LOAD_AS_MODELS, BATCH_SIZE["shared"]):
        heard, silent = hear(system, some, results.recordings)
        audible -= silent
        if not (aligned := [case for case in some if case.key in heard]):
            continue
        questions = [Question(heard[case.key], results.claims[case.key]) for case in aligned]
        for case, judged in zip(
            aligned, system.judge(calibrated, questions, enrolled), strict=True
        ):
            results.cases.append(case.key)
            for column in "score", "speaker_score", "text_score", "has_speech":
                values = np.broadcast_to(getattr(judged, column), judged.score.shape)
                results.columns[name, column].append(values)
            results.columns[name, "is_outside"].append(judged.voice.is_outside)
            for label, values in named_terms(judged.voice, system.streams).items():
                results.columns[name, f"{label}_term"].append(values)
            alignment = heard[case.key].alignment
            results.count_phones(name, case, alignment, judged.voice.phone_terms, speaker_of)
    results.write(scores, audible)
