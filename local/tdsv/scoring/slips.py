"""How much better than the prompt each slip of one word would explain the audio.

One forward and one backward pass through the prompt give the best way to reach and to leave each
boundary between its words. A slip is a detour from one boundary to the same or a later one.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from tdsv.data.transcript import Word
from tdsv.scoring.paths import Phones, Scores, chains, lingering, running_sums, through
from tdsv.scoring.rivals import Place, same_meaning

# How far a boundary between words may move from the alignment. It keeps the cost linear.
REACH_FRAMES = 30

Kind = Literal["replaced", "dropped", "added", "swapped"]


class Detour(NamedTuple):
    kind: Kind
    position: int  # of the word; an added one comes before it, or after the last
    heard: tuple[str, ...] | None  # None: free speech
    gain: float  # in log-likelihood, over the prompt


class Search:
    """`table` is (frames, states); `pause` and `free_speech` are each frame's score as either.

    An added word pays `faint_cost` for each of its frames.
    """

    def __init__(
        self,
        table: np.ndarray,
        pause: np.ndarray,
        free_speech: np.ndarray,
        faint_cost: np.ndarray,
        prompt: Sequence[Place],
        rivals: Sequence[Word],
    ) -> None:
        self._sums = running_sums(table)
        free, added = np.maximum(pause, free_speech), np.maximum(pause, free_speech - faint_cost)
        sums = running_sums(np.c_[pause, free, added, faint_cost])
        self._pause, self._free, self._free_added, self._faint = sums
        self._prompt = prompt
        self._own = [
            tuple(sorted({p for word in same_meaning(place, rivals) for p in word.pronunciations}))
            for place in prompt
        ]
        self.known = [place.word in rivals for place in prompt]
        self._rivals = [(word, phones) for word in rivals for phones in word.pronunciations]
        times = len(table) + 1
        self._first = [0, *(max(0, place.end - REACH_FRAMES) for place in prompt)]
        self._stop = [*(min(times, place.start + REACH_FRAMES) for place in prompt), times]

        # At each boundary, with its pause: the best score up to there, and from there on.
        self._before = [Scores(0, self._pause[: self._stop[0]])]
        for i, own in enumerate(self._own):
            self._before.append(self._forward(self._before[-1], own, self._span(i, i + 1)))
        last = self._first[-1]
        self._after = [Scores(last, self._pause[-1] - self._pause[last:])]
        for i in reversed(range(len(prompt))):
            self._after.append(self._backward(self._after[-1], self._own[i], self._span(i, i + 1)))
        self._after.reverse()
        self.total = float(self._before[-1].values[-1])

    def _span(self, source: int, target: int) -> tuple[int, int]:
        return self._first[source], self._stop[target]

    def _forward(self, scores: Scores, word: tuple[Phones, ...], span: tuple[int, int]) -> Scores:
        times = slice(*span)
        left = through(scores.between(*span), self._sums[:, times], chains(word)).max(0)
        return Scores(span[0], lingering(left, self._pause[times]))

    def _backward(self, scores: Scores, word: tuple[Phones, ...], span: tuple[int, int]) -> Scores:
        times = slice(*span)
        sums, pause = -self._sums[:, times][:, ::-1], -self._pause[times][::-1]
        left = through(scores.between(*span)[::-1], sums, chains(word, backwards=True)).max(0)
        return Scores(span[0], lingering(left, pause)[::-1])

    def _gain(self, arriving: np.ndarray, target: int, span: tuple[int, int]) -> np.ndarray:
        return (arriving + self._after[target].between(*span)).max(-1) - self.total

    def _best_rivals(
        self, kind: Kind, position: int, gains: np.ndarray, allowed: np.ndarray
    ) -> Iterator[Detour]:
        """Those that beat the prompt, or else the one that comes nearest."""
        bar = min(0, gains[allowed].max(initial=-np.inf))
        for k in np.flatnonzero(allowed & (gains >= bar) & np.isfinite(gains)):
            yield Detour(kind, position, (self._rivals[k][0].spelling,), float(gains[k]))

    def detours(self) -> Iterator[Detour]:
        """At each word, the best slips of each kind."""
        pronunciations = tuple(phones for _, phones in self._rivals)
        for i, place in enumerate([*self._prompt, None]):
            span = self._span(i, i + 1 if place else i)
            entering, times = self._before[i].between(*span), slice(*span)
            free = lingering(entering, self._free_added[times])
            yield Detour("added", i, None, float(self._gain(free, i, span)))
            has_rivals = self.known[min(i, len(self._prompt) - 1)]
            if has_rivals:
                sums = self._sums[:, times] - self._faint[times]
                left = through(entering, sums, chains(pronunciations))
                may_precede = place.may_precede if place else ()
                allowed = np.array([word not in may_precede for word, _ in self._rivals])
                yield from self._best_rivals("added", i, self._gain(left, i, span), allowed)
            if not place:
                break
            free = lingering(entering, self._free[times])
            yield Detour("replaced", i, None, float(self._gain(free, i + 1, span)))
            if has_rivals:
                left = through(entering, self._sums[:, times], chains(pronunciations))
                allowed = np.array([phones not in self._own[i] for _, phones in self._rivals])
                yield from self._best_rivals("replaced", i, self._gain(left, i + 1, span), allowed)
            if not place.optional:
                yield Detour("dropped", i, (), float(self._gain(entering, i + 1, span)))
            if i + 1 < len(self._prompt) and set(self._own[i]).isdisjoint(self._own[i + 1]):
                span = self._span(i, i + 2)
                scores = self._forward(self._before[i], self._own[i + 1], span)
                scores = self._forward(scores, self._own[i], span)
                heard = self._prompt[i + 1].word.spelling, place.word.spelling
                yield Detour("swapped", i, heard, float(self._gain(scores.values, i + 2, span)))
