"""speechocean762: sentences read by learners of English. Only the adults of `train` are used."""

from dataclasses import replace
from random import Random

from tdsv.config.corpus import Speechocean
from tdsv.corpora.fetch import fetch
from tdsv.corpora.protocols import fold_models, two_folds
from tdsv.corpora.request import Request
from tdsv.data.corpus import Corpus, Utterances, spoken_by
from tdsv.data.datadir import read_datadir

URL = "https://github.com/jimbozhang/speechocean762"
COMMIT = "613968e3b0b789fc33936fb5eba1973176ba7d11"
ADULT_YEARS = 18
EVALUATION_SHARE, COHORT_SHARE = 32 / 67, 15 / 67


def read_training(request: Request) -> Corpus:
    root = fetch(request.corpora / "speechocean762", URL, COMMIT, request.dry_run)
    ages, adults = root / "train/spk2age", []
    for speaker, (line, age) in request.inputs.table(ages).items():
        if not age.isdecimal():
            request.inputs.report(ages, line, 'expected "speaker age", in whole years')
        elif int(age) >= ADULT_YEARS:
            adults.append(speaker)
    utterances = spoken_by(read_datadir(root / "train", request.inputs), adults)
    return Corpus(train=utterances, lexicons=(root / "resource/lexicon.txt",))


def prepare_speechocean762(request: Request[Speechocean]) -> Corpus:
    adults = read_training(request)
    evaluation, cohort, background = _split(adults.train, request.generator("speakers"))
    main = two_folds(
        spoken_by(adults.train, evaluation),
        request.generator("wrong text"),
        request.options,
    )
    return replace(
        adults,
        train=spoken_by(adults.train, background + cohort),
        evaluation=adults.train,
        cohort=fold_models(spoken_by(adults.train, cohort)),
        protocols={"main": main},
    )


def _split(utterances: Utterances, rng: Random) -> tuple[list[str], list[str], list[str]]:
    """Evaluation, cohort and background speakers, each with the corpus's share of women."""
    evaluation, cohort, background = [], [], []
    for gender in sorted({u.gender for u in utterances.values()}):
        speakers = sorted({u.speaker for u in utterances.values() if u.gender == gender})
        rng.shuffle(speakers)
        first = round(len(speakers) * EVALUATION_SHARE)
        second = first + round(len(speakers) * COHORT_SHARE)
        evaluation += speakers[:first]
        cohort += speakers[first:second]
        background += speakers[second:]
    return evaluation, cohort, background
