"""A pretrained network's embedding, made less sensitive to channels and compared by cosine."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from tdsv.config.embedding import Embedding
from tdsv.files import atomic
from tdsv.scoring.stream import Heard, Question, Stream
from tdsv.streams.backend import Backend, Examples, fit_backend, read_arrays, write_arrays
from tdsv.streams.network import Network, network_input


class Embedded(NamedTuple):
    total: np.ndarray  # (dimensions,) the sum of the recordings' embeddings, each times its length


class EmbeddingStream(Stream[Embedded]):
    Settings, Record = Embedding, Embedded
    settings: Embedding

    def __init__(self, network: Network, backend: Backend, examples: Path | None = None) -> None:
        self.settings, self._network, self._backend = network.settings, network, backend
        self._examples = examples  # a file that only the recipe's folders have

    def enroll(self, utterances: Sequence[Heard], earlier: Embedded | None) -> Embedded:
        lengths = np.array([len(heard.excerpt.samples) for heard in utterances], np.float32)
        return Embedded(lengths @ self._embed(utterances) + (earlier.total if earlier else 0))

    def score(
        self, questions: Sequence[Question], records: Mapping[str, Embedded]
    ) -> list[np.ndarray]:
        """The cosine, less the mean of each side's cosines with its nearest in the cohort."""
        backend, row = self._backend, {name: i for i, name in enumerate(records)}
        voices = backend.project(np.array([record.total for record in records.values()]))
        attempts = backend.project(self._embed([question.heard for question in questions]))
        cosines = np.r_[voices, attempts] @ backend.cohort.T
        crowding = {each: self._crowding(cosines, each) for each in {q.excluded for q in questions}}
        scores = []
        for k, (question, attempt) in enumerate(zip(questions, attempts, strict=True), len(voices)):
            claimed, known = [row[name] for name in question.claims], crowding[question.excluded]
            usual = (known[claimed] + known[k]) / 2
            scores.append(voices[claimed] @ attempt - usual)
        return scores

    def with_cohort(self, people: Mapping[str, Sequence[Heard]]) -> Self:
        old = self._backend
        added = old.project(self._embed([heard for own in people.values() for heard in own]))
        speakers = np.repeat(list(people), [len(own) for own in people.values()])
        cohort = {"cohort": np.r_[old.cohort, added], "speakers": np.r_[old.speakers, speakers]}
        return type(self)(self._network, old._replace(**cohort))

    def fitted_without(self, speakers: Collection[str]) -> Self:
        assert self._examples, "only a stream that was loaded knows its examples"
        others = read_arrays(self._examples, Examples).without(speakers)
        return type(self)(self._network, fit_backend(others))

    def save(self, folder: Path) -> None:
        """The cohort loses its speakers' ids, and their order."""
        with atomic(folder / "network.onnx") as file:
            file.write(self._network.content)
        cohort = self._backend.cohort[self._backend.cohort[:, 0].argsort()]
        nameless = self._backend._replace(cohort=cohort, speakers=np.full(len(cohort), ""))
        write_arrays(folder / "backend.npz", nameless)

    @classmethod
    def load(cls, settings: Embedding, folder: Path) -> Self:
        network = Network(settings, (folder / "network.onnx").read_bytes())
        return cls(network, read_arrays(folder / "backend.npz", Backend), folder / "examples.npz")

    def _embed(self, utterances: Sequence[Heard]) -> np.ndarray:
        """Those that are new go through the network together, which is much quicker."""
        key = self.settings
        if new := {h.sound: h.excerpt for h in utterances if key not in h.sound.known}:
            vectors = self._network.embed([network_input(key, *pair) for pair in new.items()])
            for sound, vector in zip(new, vectors, strict=True):
                sound.known[key] = vector
        return np.array([heard.sound.known[key] for heard in utterances])

    def _crowding(self, cosines: np.ndarray, excluded: frozenset[str]) -> np.ndarray:
        if excluded:
            cosines = cosines[:, ~np.isin(self._backend.speakers, list(excluded))]
        return np.sort(cosines)[:, -self.settings.nearest :].mean(1)
