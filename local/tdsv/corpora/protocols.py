"""The parts that the built-in protocols share."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise, zip_longest
from random import Random

from tdsv.config.corpus import BuiltInCorpus
from tdsv.data.checks import model_speakers
from tdsv.data.corpus import (
    NONTARGET,
    TARGET,
    WRONG_TEXT,
    Models,
    Protocol,
    Trial,
    Utterances,
    by_speaker,
)
from tdsv.data.numerals import NUMBER_KINDS, NUMBER_WORDS
from tdsv.data.text import MIN_SLIP_WORDS, words

ENROLMENT_UTTERANCES = 6
FOLDS = "ab"
QUICK_DRAWS = 20
SAME_DIGIT = {"O", "OH", "ZERO"}  # swapping these does not make a prompt wrong
NUMERIC_SHARE = 0.2

Phrase = tuple[str, ...]


def fold_models(utterances: Utterances) -> Models:
    """Model <speaker>-a enrols on the first six utterances at even positions, -b at odd ones."""
    return Models(
        {
            f"{speaker}-{fold}": tuple(names[first::2][:ENROLMENT_UTTERANCES])
            for speaker, names in by_speaker(utterances).items()
            for first, fold in enumerate(FOLDS)
            if names[first:]
        }
    )


def crossed(models: Models, tests: list[str], utterances: Utterances) -> list[Trial]:
    """Every model against every one of `tests`."""
    return [
        Trial(model, name, TARGET if utterances[name].speaker == speaker else NONTARGET)
        for model, speaker in model_speakers(models, utterances).items()
        for name in tests
    ]


def two_folds(utterances: Utterances, rng: Random, options: BuiltInCorpus) -> Protocol:
    """Each model meets every utterance that enrols no model of its fold."""
    models = fold_models(utterances)
    trials = []
    for fold in FOLDS:
        own = Models({m: names for m, names in models.utterances.items() if m.endswith(fold)})
        trials += crossed(own, sorted(utterances.keys() - own.used()), utterances)
    return Protocol(models, trials + wrong_text_trials(trials, utterances, rng, options))


def wrong_text_trials(
    trials: list[Trial], utterances: Utterances, rng: Random, options: BuiltInCorpus
) -> list[Trial]:
    """Each target trial again with another prompt; by option, with near misses too."""
    phrases = {name: tuple(words(utterance.text)) for name, utterance in utterances.items()}
    distinct = sorted(set(phrases.values()) - {()})
    by_length: dict[int, list[Phrase]] = {}
    for phrase in distinct:
        by_length.setdefault(len(phrase), []).append(phrase)
    targets = [trial for trial in trials if trial.label == TARGET and phrases[trial.utterance]]
    prompts = [
        (trial, _other_phrase(phrases[trial.utterance], by_length, rng)) for trial in targets
    ]
    if options.one_word_trials:
        followers = _followers(distinct)
        prompts += [
            (trial, _replace_word(phrases[trial.utterance], taken, followers, rng))
            for trial, taken in prompts
        ]
    if options.slip_trials:
        taken = set(prompts)
        prompts += [pair for pair in _slip_prompts(targets, phrases, rng) if pair not in taken]
    return [trial._replace(label=WRONG_TEXT, prompt=" ".join(p)) for trial, p in prompts if p]


def _slip_prompts(
    targets: list[Trial], phrases: Mapping[str, Phrase], rng: Random
) -> Iterator[tuple[Trial, Phrase]]:
    """Prompts for which what was said is a slip: of the number strings, if the corpus has many."""
    long = [trial for trial in targets if len(phrases[trial.utterance]) >= MIN_SLIP_WORDS]
    numeric = [trial for trial in long if set(phrases[trial.utterance]) <= set(NUMBER_WORDS)]
    chosen = numeric if len(numeric) >= NUMERIC_SHARE * len(long) else long
    vocabulary = sorted({word for trial in chosen for word in phrases[trial.utterance]})
    for trial in chosen:
        for prompt in _slips(phrases[trial.utterance], vocabulary, rng):
            yield trial, prompt


def _slips(said: Phrase, vocabulary: list[str], rng: Random) -> Iterator[Phrase]:
    """Prompts of which the speaker replaced, dropped, added and swapped a word, at random."""

    def differ(first: str, second: str) -> bool:
        return first != second and not {first, second} <= SAME_DIGIT

    def like(word: str) -> list[str]:
        kind = next((kind for kind in NUMBER_KINDS if word in kind), vocabulary)
        return [other for other in kind if differ(word, other)]

    i = rng.randrange(len(said))
    if others := like(said[i]):
        yield *said[:i], rng.choice(others), *said[i + 1 :]
        i = rng.randrange(len(said) + 1)
        yield *said[:i], rng.choice(others), *said[i:]
    i = rng.randrange(len(said))
    yield *said[:i], *said[i + 1 :]
    if unequal := [i for i, pair in enumerate(pairwise(said)) if differ(*pair)]:
        i = rng.choice(unequal)
        yield *said[:i], said[i + 1], said[i], *said[i + 2 :]


def _other_phrase(said: Phrase, by_length: dict[int, list[Phrase]], rng: Random) -> Phrase:
    """A phrase that differs in more than half of its words, as near in length as there is."""

    def differs(other: Phrase) -> bool:
        return 2 * sum(a != b for a, b in zip_longest(said, other)) > max(len(said), len(other))

    # Nearly every phrase qualifies, so drawing until one does saves a pass over all of them.
    for _ in range(QUICK_DRAWS):
        if differs(other := rng.choice(by_length[len(said)])):
            return other
    for gap in sorted({abs(length - len(said)) for length in by_length}):
        near = (p for length, ps in by_length.items() if abs(length - len(said)) == gap for p in ps)
        if candidates := list(filter(differs, near)):
            return rng.choice(candidates)
    return ()


def _followers(phrases: Iterable[Phrase]) -> dict[str, list[str]]:
    """The words that come after each word; under "", those that start a phrase."""
    followers: dict[str, list[str]] = {}
    for before, word in sorted({pair for phrase in phrases for pair in pairwise(("", *phrase))}):
        followers.setdefault(before, []).append(word)
    return followers


def _replace_word(
    said: Phrase, taken: Phrase, followers: dict[str, list[str]], rng: Random
) -> Phrase:
    """Swap one word for another that the corpus has in such a place, so the prompt is plausible."""
    for position in rng.sample(range(len(said)), len(said)):
        old = said[position]
        candidates = [
            (*said[:position], new, *said[position + 1 :])
            for new in followers[said[position - 1] if position else ""]
            if new != old and not {new, old} <= SAME_DIGIT
        ]
        if candidates := [candidate for candidate in candidates if candidate != taken]:
            return rng.choice(candidates)
    return ()


def registered(main: Protocol, utterances: Utterances) -> Protocol:
    """The pooled-model study: every other speaker is a customer, the rest are only impostors."""
    first: dict[str, str] = {}
    for model, speaker in sorted(model_speakers(main.models, utterances).items()):
        first.setdefault(speaker, model)
    kept = {
        first[speaker]: main.models.utterances[first[speaker]] for speaker in sorted(first)[::2]
    }
    models = replace(main.models, utterances=kept)
    enrolled = models.used()
    trials = [t for t in main.trials if t.model in kept and t.utterance not in enrolled]
    return replace(main, models=models, trials=trials)
