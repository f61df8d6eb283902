"""Utterances whose audio cannot be read: an error, or left out and counted."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from tdsv.data.corpus import Corpus, Models, Utterances
from tdsv.data.inputs import Inputs
from tdsv.data.source import Audio


def settle_unreadable(
    corpus: Corpus, causes: Mapping[Audio, str], skip: bool, inputs: Inputs
) -> Corpus:
    """Report the unreadable utterances, or with `skip` return the corpus without them."""
    if not causes:
        return corpus
    if skip:
        return _without(corpus, causes, inputs)
    places = {u.audio: u.audio_place for u in (*corpus.train.values(), *corpus.evaluation.values())}
    problems = [": ".join(filter(None, (places[audio], cause))) for audio, cause in causes.items()]
    problems[-1] += "\n(To run without such utterances, set `skip_bad_audio: true`.)"
    inputs.problems += problems
    return corpus


def _without(corpus: Corpus, causes: Mapping[Audio, str], inputs: Inputs) -> Corpus:
    def unreadable(utterances: Utterances) -> dict[str, str]:
        found = ((name, causes.get(u.audio)) for name, u in sorted(utterances.items()))
        return {name: " ".join(cause.split()) for name, cause in found if cause}

    bad_train, bad = unreadable(corpus.train), unreadable(corpus.evaluation)
    left_out = [("train", name, cause) for name, cause in bad_train.items()]
    train = {name: u for name, u in corpus.train.items() if name not in bad_train}
    if bad_train and not train:
        inputs.problems.append(f"no training utterance can be read: {left_out[0][2]}")

    def enrolled(models: Models, set_name: str) -> Models:
        left_out.extend((set_name, name, bad[name]) for name in sorted(models.used() & bad.keys()))
        kept = {}
        for model, names in models.utterances.items():
            kept[model] = tuple(name for name in names if name not in bad)
            if names and not kept[model]:
                problem = f"model {model} has no utterance that can be read: {bad[names[0]]}"
                inputs.report(models.file, models.lines.get(model, 0), problem)
        return replace(models, utterances=kept)

    cohort, protocols = enrolled(corpus.cohort, "cohort"), {}
    for key, protocol in corpus.protocols.items():
        models = enrolled(protocol.models, f"{key}-enroll")
        lost = Counter(trial.utterance for trial in protocol.trials if trial.utterance in bad)
        for name, count in sorted(lost.items()):
            left_out.append((f"{key}-test", name, f"{bad[name]} (trials left out: {count:,})"))
        trials = [trial for trial in protocol.trials if trial.utterance not in bad]
        if lost and not trials and key == "main":
            inputs.report(protocol.file, 0, f"no test utterance can be read: {bad[min(lost)]}")
        if trials:
            protocols[key] = replace(protocol, models=models, trials=trials)

    note = f"Left out by `skip_bad_audio`: {len(causes):,} utterances whose audio cannot be read"
    if "main" in protocols:
        dropped = len(corpus.protocols["main"].trials) - len(protocols["main"].trials)
        note += f", and {dropped:,} trials with them"
    return replace(
        corpus,
        train=train,
        cohort=cohort,
        protocols=protocols,
        notes=(*corpus.notes, f"{note}."),
        left_out=tuple(left_out),
    )
