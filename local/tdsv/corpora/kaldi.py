"""The user's own experiment: a Kaldi data directory and three lists."""

from pathlib import Path

from tdsv.config.corpus import KaldiCorpus
from tdsv.corpora.request import Request
from tdsv.data.corpus import Corpus, Models, Protocol
from tdsv.data.datadir import read_datadir
from tdsv.data.lists import read_models, read_trial_list


def prepare_kaldi(request: Request[KaldiCorpus]) -> Corpus:
    inputs = request.inputs
    named = request.options.model_dump(include={"eval", "cohort", "enroll", "trials"})
    paths = {key: Path(path).expanduser() for key, path in named.items() if path is not None}
    utterances = read_datadir(paths["eval"], inputs) if "eval" in paths else {}
    if not utterances:  # every row of every list would only repeat that problem
        for key, path in paths.items():
            if key != "eval":
                inputs.lines(path)
        return Corpus()
    cohort = read_models(paths["cohort"], utterances, inputs) if "cohort" in paths else Models()
    protocols = {}
    if "trials" in paths:
        models = read_models(paths["enroll"], utterances, inputs)
        trials = list(read_trial_list(paths["trials"], models.utterances, utterances, inputs))
        protocols["main"] = Protocol(models, trials if models.lines else [], str(paths["trials"]))
    return Corpus(evaluation=utterances, cohort=cohort, protocols=protocols)
