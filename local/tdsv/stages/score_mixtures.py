from pathlib import Path

from tdsv.config.systems import MixtureSystem
from tdsv.data.prepared import read_cases, read_symbols
from tdsv.scoring.normalizations import normalize
from tdsv.scoring.scorer import Attempt, Batch
from tdsv.speaker.storage import Speakers
from tdsv.stages.enrolments import Speech
from tdsv.stages.scored import BATCH_SIZE, ShardScores
from tdsv.stages.scorers import ShardSpeech, open_scorer


def score_mixtures(
    *,
    audio: Path,
    cases: Path,
    claims: Path,
    phones: Path,
    features: Path,
    aligner_features: Path,
    alignments: list[Path],
    base: Path,
    speakers: list[Path],
    cohort: list[Path],
    cohort_features: list[Path],
    cohort_alignments: list[Path],
    pooled: list[Path],
    scores: Path,
    systems: dict[str, MixtureSystem],
) -> None:
    """The systems differ in their normalization alone, so likelihoods are computed once."""
    speech = ShardSpeech(features, aligner_features, alignments)
    scorer = open_scorer(list(systems.values()), base, cohort, pooled)
    enrolled = Speakers(speakers, scorer.base)
    shard = ShardScores(claims, audio, len(read_symbols(phones)), enrolled)
    if cohort_features:
        impostors = Speech(cohort_features, cohort_alignments)
        said = [Attempt(*impostors[name], ()) for name in sorted(impostors)]
        scorer = scorer.with_impostors(said, enrolled)
    scorable = filter(speech.can_score, read_cases(cases))
    for some in shard.batches(scorable, len(scorer.cohort), BATCH_SIZE[scorer.system.alignment]):
        attempts = [speech.attempt(case, shard.claims[case.key]) for case in some]
        batch = Batch(scorer, attempts, enrolled)
        shard.cases += [case.key for case in some]
        for name, system in systems.items():
            by_case = normalize(batch, system.normalization)
            for case, attempt, terms in zip(some, attempts, by_case, strict=True):
                shard.columns[name, "score"].append(terms.sum(1))
                if attempt.alignment and system.normalization.get("unit") == "phone":
                    shard.count_phones(name, case, attempt.alignment, terms, enrolled.speaker_of)
    shard.write(scores, speech.audible)
