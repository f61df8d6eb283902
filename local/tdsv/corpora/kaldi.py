"""The user's own experiment: a Kaldi data directory and three lists."""

from pathlib import Path

from tdsv.config.corpus import KaldiCorpus
from tdsv.corpora.request import Request
from tdsv.data.corpus import WRONG_WORDS, Corpus, Models, Protocol, Trial, Utterances
from tdsv.data.datadir import read_datadir, require_speakers
from tdsv.data.lists import read_models, read_trial_list
from tdsv.data.text import words


def prepare_kaldi(request: Request[KaldiCorpus]) -> Corpus:
    inputs = request.inputs
    named = request.options.model_dump(include={"eval", "cohort", "enroll", "trials"})
    paths = {key: Path(path).expanduser() for key, path in named.items() if path is not None}
    utterances = read_datadir(paths["eval"], inputs, may_be_blind=True) if "eval" in paths else {}
    if not utterances:  # every row of every list would only repeat that problem
        for key, path in paths.items():
            if key != "eval":
                inputs.lines(path)
        return Corpus()
    cohort = read_models(paths["cohort"], utterances, inputs) if "cohort" in paths else Models()
    protocols, blind = {}, set()
    if "trials" in paths:
        models = read_models(paths["enroll"], utterances, inputs)
        trials = list(read_trial_list(paths["trials"], models.utterances, utterances, inputs))
        trials = _with_pass_phrases(trials, models, utterances)
        protocols["main"] = Protocol(models, trials if models.lines else [], str(paths["trials"]))
        blind = utterances.keys() - models.used() - cohort.used()
        # Where the answers are known and other tests have a speaker, a missing one is a slip.
        if any(
            t.label and t.utterance in blind and utterances[t.utterance].speaker for t in trials
        ):
            blind = set()
    require_speakers({n: u for n, u in utterances.items() if n not in blind}, paths["eval"], inputs)
    return Corpus(evaluation=utterances, cohort=cohort, protocols=protocols)


def _with_pass_phrases(trials: list[Trial], models: Models, utterances: Utterances) -> list[Trial]:
    """A model that enrols on one phrase again and again prompts it, where nothing else can be."""
    phrases = {}
    for model, names in models.utterances.items():
        texts = [utterances[name].text for name in names if name in utterances]
        if len(texts) > 1 and len({tuple(words(text)) for text in texts}) == 1:
            phrases[model] = texts[0]
    untranscribed = {name for name, utterance in utterances.items() if not utterance.text}
    return [
        trial._replace(prompt=trial.prompt or phrases.get(trial.model, ""))
        if trial.label in WRONG_WORDS or trial.utterance in untranscribed
        else trial
        for trial in trials
    ]
