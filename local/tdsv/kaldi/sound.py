"""An utterance's samples, and all that is computed from them alone."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tdsv.config.acoustic import FrontEnd
from tdsv.kaldi.binding import Binding
from tdsv.kaldi.cleaning import without_clicks, without_noise, without_rumble
from tdsv.kaldi.features import FULL_SCALE, cepstra, normalized
from tdsv.kaldi.pauses import between_zeros, near_sound
from tdsv.kaldi.voicing import voiced_s

MIN_DURATION_S = 0.05


class Excerpt(NamedTuple):
    """The part of a recording that a front end keeps."""

    positions: np.ndarray  # of its samples in the recording
    noisy: np.ndarray  # before the steady noise is removed
    samples: np.ndarray


@dataclass(frozen=True, eq=False)
class Sound:
    """The samples have a full scale of 1. Whatever is made from them is made once."""

    samples: np.ndarray
    sample_rate: int
    binding: Binding
    known: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def once[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self.known:
            self.known[key] = compute()
        return self.known[key]

    def is_silent(self, front_end: FrontEnd) -> bool:
        """Too short for a few frames, never moving by more than dither does, or without a voice."""
        if self._is_blank(self.samples):
            return True
        samples = self.excerpt(front_end).noisy if front_end.clean else self.samples
        needed_s = front_end.min_voiced_s
        return self._is_blank(samples) or (
            bool(needed_s) and voiced_s(samples, self.sample_rate, needed_s) < needed_s
        )

    def excerpt(self, front_end: FrontEnd) -> Excerpt:
        choice = front_end.clean, front_end.pause_margin_s
        return self.once(("excerpt", choice), lambda: self._excerpt(*choice))

    def features(self, front_end: FrontEnd) -> np.ndarray:
        """(frames, dimensions), of a sound that is not silent."""
        return self.once(("features", front_end), lambda: self._features(front_end))

    def _is_blank(self, samples: np.ndarray) -> bool:
        return len(samples) < MIN_DURATION_S * self.sample_rate or np.ptp(samples) * FULL_SCALE <= 4

    def _excerpt(self, clean: bool, margin_s: float | None) -> Excerpt:
        samples, rate, first = self.samples, self.sample_rate, 0
        if clean:
            alive = between_zeros(samples)
            if not self._is_blank(samples[alive]):
                samples, first = samples[alive], alive.start
            samples = without_rumble(without_clicks(samples, rate), rate)
        kept = near_sound(samples, rate, margin_s) if margin_s else np.arange(len(samples))
        noisy = samples[kept]
        return Excerpt(first + kept, noisy, without_noise(noisy, rate) if clean else noisy)

    def _features(self, front_end: FrontEnd) -> np.ndarray:
        # Front ends often differ only in what follows the cepstra.
        analysis = front_end.but(normalize="none", deltas=0, min_voiced_s=0)
        samples, rate = self.excerpt(front_end).samples, self.sample_rate
        plain = self.once(analysis, lambda: cepstra(self.binding, samples, rate, analysis))
        return self.binding.add_deltas(normalized(plain, front_end.normalize), front_end.deltas)
