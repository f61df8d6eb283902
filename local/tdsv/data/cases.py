"""Deciding what each utterance is aligned with: its transcript, or a trial's prompt."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

from tdsv.data.corpus import WRONG_WORDS, Protocol, Utterances
from tdsv.data.inputs import Inputs, place
from tdsv.data.lexicon import HOW_TO_ADD, MAX_CHARACTERS, Lexicon
from tdsv.data.prepared import Case
from tdsv.data.transcript import Transcript
from tdsv.errors import InputError


class Text(NamedTuple):
    words: list[str]  # the usual reading
    transcript: Transcript | None  # None without words, or with a problem
    unknown: list[str]
    problem: str = ""


class Resolver:
    """Pronounces each distinct text once, and gathers the unknown words into one problem."""

    def __init__(self, lexicon: Lexicon, inputs: Inputs) -> None:
        self._lexicon, self._inputs = lexicon, inputs
        self._texts: dict[str, Text] = {}
        self._unknown: dict[str, str] = {}  # each word, and where it first occurs

    def text(self, text: str) -> Text:
        if text not in self._texts:
            self._texts[text] = self._pronounce(text)
        return self._texts[text]

    def training_cases(self, utterances: Utterances) -> tuple[list[Case], dict[str, str]]:
        """The cases, and for each utterance that is left out the reason."""
        cases, left_out = [], {}
        for name, utterance in sorted(utterances.items()):
            transcript = utterance.phones or self.text(utterance.text).transcript
            if transcript:
                cases.append(Case(name, name, transcript))
            elif unknown := self.text(utterance.text).unknown:
                left_out[name] = f"not in the lexicon: {', '.join(unknown)}"
            else:
                left_out[name] = self.text(utterance.text).problem or "no transcript"
        return cases, left_out

    def enrolment_cases(self, names: Iterable[str], utterances: Utterances) -> list[Case]:
        return [
            Case(name, name, self._require(utterances[name].text, utterances[name].text_place))
            for name in sorted(names)
            if name in utterances
        ]

    def test_cases(self, protocol: Protocol, utterances: Utterances) -> dict[tuple[str, str], Case]:
        """The case for each (utterance, prompt) of the trials."""
        cases: dict[tuple[str, str], Case] = {}
        seen: dict[tuple[str, str], int] = {}
        for model, name, label, prompt, line in protocol.trials:
            if name not in utterances:
                continue
            said = utterances[name].text
            if (name, prompt) not in cases:
                where = place(protocol.file, line) if prompt else utterances[name].text_place
                cases[name, prompt] = self._test_case(name, said, prompt, where)
            claim = model, cases[name, prompt].key
            if label in WRONG_WORDS and prompt and self.text(prompt).words == self.text(said).words:
                problem = f"labelled {label}, but its prompt is the transcript of {name}"
                self._inputs.report(protocol.file, line, problem)
            elif claim in seen and (prompt or label not in WRONG_WORDS):
                problem = f"the same trial as on line {seen[claim]}: keep one"
                self._inputs.report(protocol.file, line, problem)
            seen.setdefault(claim, line)
        return cases

    def may_be_read_as(self, prompt: str, said: str) -> bool:
        """Whether some reading of the prompt has the words that were said."""
        spoken, counts = self.text(said).words, {0}
        for token in self.text(prompt).transcript or ():
            counts = {
                count + len(reading)
                for count in counts
                for reading in token
                if spoken[count : count + len(reading)] == [word.spelling for word in reading]
            }
        return len(spoken) in counts

    def report_unknown_words(self) -> None:
        if self._unknown:
            found = ", ".join(f"{word} ({where})" for word, where in sorted(self._unknown.items()))
            self._inputs.problems.append(f"not in the lexicon: {found}. {HOW_TO_ADD}")

    def _test_case(self, name: str, said: str, prompt: str, where: str) -> Case:
        transcript = self._require(prompt or said, where)
        if prompt and not self.text(prompt).words:
            self._inputs.problems.append(f"{where}: the prompt has no words")
        if not prompt or (transcript and transcript == self.text(said).transcript):
            return Case(name, name, transcript)
        # Named after the prompt, so that a case keeps its key when other trials come and go.
        digest = hashlib.sha256(repr(transcript or prompt).encode()).hexdigest()
        return Case(f"{name}#{digest[:12]}", name, transcript)

    def _require(self, written: str, where: str) -> Transcript | None:
        text = self.text(written)
        for word in text.unknown:
            self._unknown.setdefault(word, where)
        if text.problem:
            self._inputs.problems.append(f"{where}: {text.problem}")
        return text.transcript

    def _pronounce(self, text: str) -> Text:
        start = text[:MAX_CHARACTERS]
        plain = self._lexicon.words(start)
        try:
            return Text(plain, self._lexicon.pronounce(text), [])
        except InputError as error:
            unknown = self._lexicon.unknown(start)
            return Text(plain, None, unknown, str(error) if plain and not unknown else "")
