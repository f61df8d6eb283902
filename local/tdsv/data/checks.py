"""Checks that the lists agree with the data, and that no trial is answered in advance."""

from collections.abc import Mapping

from tdsv.data.corpus import (
    IMPOSTORS,
    TARGET,
    WRONG_TEXT,
    WRONG_WORDS,
    Corpus,
    Models,
    Protocol,
    Utterances,
)
from tdsv.data.inputs import Inputs
from tdsv.data.source import Audio
from tdsv.data.survey import Content

Contents = Mapping[Audio, Content]


def check_corpus(corpus: Corpus, contents: Contents, inputs: Inputs) -> None:
    utterances = corpus.evaluation
    _check_models(corpus.cohort, utterances, inputs)
    sounds = _sounds(utterances, contents)
    for protocol in corpus.protocols.values():
        _check_models(protocol.models, utterances, inputs)
        _check_trials(protocol, utterances, sounds, inputs)
        _check_unheard(protocol, sounds, _sounds(corpus.train, contents), "training", inputs)
        if protocol.sets_cohort_aside:
            _check_cohort_aside(protocol, corpus.cohort, utterances, inputs)
            cohort = {name: sounds[name] for name in sorted(corpus.cohort.used() & sounds.keys())}
            _check_unheard(protocol, sounds, cohort, "cohort", inputs)


def model_speakers(models: Models, utterances: Utterances) -> dict[str, str]:
    return {
        model: next((utterances[name].speaker for name in names if name in utterances), "")
        for model, names in models.utterances.items()
    }


def enrolled_tests(protocol: Protocol, utterances: Utterances, contents: Contents) -> list[str]:
    """The test utterances whose audio some model was enrolled on."""
    sounds, enrolled = _sounds(utterances, contents), protocol.models.used()
    heard = {sounds[name] for name in enrolled if name in sounds}
    return sorted(n for n in protocol.tested() if n in enrolled or sounds.get(n) in heard)


def _sounds(utterances: Utterances, contents: Contents) -> dict[str, str]:
    """The digest of each utterance but the silent ones, which are alike without being copies."""
    found = ((name, contents.get(u.audio)) for name, u in utterances.items())
    return {name: content.digest for name, content in found if content and not content.silent}


def _check_models(models: Models, utterances: Utterances, inputs: Inputs) -> None:
    for model, names in models.utterances.items():
        problems = []
        if unknown := [name for name in names if name not in utterances]:
            problems.append(f"names utterances that `eval` lacks: {' '.join(unknown)}")
        if len(set(names)) < len(names):
            problems.append("names an utterance twice: keep one")
        speakers = {utterances[name].speaker for name in names if name in utterances} - {""}
        if len(speakers) > 1:
            problems.append(f"mixes the speakers {', '.join(sorted(speakers))}: check utt2spk")
        for problem in problems:
            inputs.report(models.file, models.lines.get(model, 0), f"model {model} {problem}")


def _check_trials(
    protocol: Protocol, utterances: Utterances, sounds: dict[str, str], inputs: Inputs
) -> None:
    speakers = model_speakers(protocol.models, utterances)
    enrolled = {
        model: {*names, *(sounds[name] for name in names if name in sounds)}
        for model, names in protocol.models.utterances.items()
    }
    labelled = any(trial.label for trial in protocol.trials)
    for model, name, label, prompt, line in protocol.trials:
        problems = []
        if model not in speakers:
            problems.append(f"the model {model} is not in {protocol.models.file}")
        if name not in utterances:
            problems.append(f"the utterance {name} is not in `eval`")
        if not problems:
            claimed, speaker = speakers[model], utterances[name].speaker
            contradicting = IMPOSTORS if claimed == speaker else (TARGET, WRONG_TEXT)
            if claimed and speaker and label in contradicting:
                problems.append(
                    f"labelled {label}, but by utt2spk {model} is speaker {claimed} and {name} "
                    f"is by {speaker}: correct the label or utt2spk"
                    + (" (another speaker's words are nontarget)" if label == WRONG_TEXT else "")
                )
            if name in enrolled[model] or sounds.get(name) in enrolled[model]:
                problems.append(f"{model} was enrolled on the audio of {name}: remove the trial")
        if labelled and not label:
            problems.append("no label, though other trials have one: label all or none")
        if label in WRONG_WORDS and not prompt:
            kind = "a wrong-text" if label == WRONG_TEXT else f"an {label}"
            problems.append(f"{kind} trial needs the prompted words after its label")
        for problem in problems:
            inputs.report(protocol.file, line, problem)


def _check_unheard(
    protocol: Protocol, sounds: dict[str, str], others: dict[str, str], role: str, inputs: Inputs
) -> None:
    heard = {digest: name for name, digest in others.items()}
    copies = {name: heard[digest] for name, digest in sounds.items() if digest in heard}
    for trial in protocol.trials:
        if original := copies.pop(trial.utterance, None):
            inputs.report(
                protocol.file,
                trial.line,
                f"the test utterance {trial.utterance} has the same audio as the {role} "
                f"utterance {original}: remove one of them",
            )


def _check_cohort_aside(
    protocol: Protocol, cohort: Models, utterances: Utterances, inputs: Inputs
) -> None:
    unreported = set(model_speakers(cohort, utterances).values()) - {""}
    speakers = model_speakers(protocol.models, utterances)
    for trial in protocol.trials:
        tested = utterances.get(trial.utterance)
        for speaker in (speakers.get(trial.model), tested and tested.speaker):
            if speaker in unreported:
                unreported.remove(speaker)
                inputs.report(
                    protocol.file,
                    trial.line,
                    f"{speaker} is a cohort speaker, and may be in no trial: remove the "
                    f"speaker's trials, or the speaker from {cohort.file}",
                )
