"""Enrolment: a base model and the settings of an adaptation make speakers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tdsv.config.adaptation import BaumWelch, Method, Mllr
from tdsv.speaker.baum_welch import AlignedFeatures, aligned_statistics, baum_welch
from tdsv.speaker.map import map_means, map_weights
from tdsv.speaker.mixtures import Mixtures
from tdsv.speaker.mllr import RegressionTree, estimate_shifts, regression_tree, shifted
from tdsv.speaker.recentering import recentered


class Adapted(NamedTuple):
    """The sums to which more speech can be added, and the slow part of making a model of them."""

    statistics: np.ndarray  # (states, gaussians, 1 + dimensions): the sum of posterior * [1, x]
    shifts: np.ndarray  # see `mllr.estimate_shifts`; empty without MLLR


@dataclass(frozen=True)
class Adaptation:
    base: Mixtures
    self_loops: np.ndarray
    method: Method

    @cached_property
    def _tree(self) -> RegressionTree:
        assert isinstance(self.method, Mllr)
        return regression_tree(self.base, self.method.classes)

    def enroll(self, utterances: Sequence[AlignedFeatures]) -> Mixtures:
        utterances = self._recentered(utterances)
        if isinstance(method := self.method, BaumWelch):
            return baum_welch(self.base, utterances, self.self_loops, method.passes, method.update)
        return self.from_statistics(aligned_statistics(self.base, utterances))

    def add(self, utterances: Sequence[AlignedFeatures], earlier: Adapted | None) -> Adapted:
        statistics = aligned_statistics(self.base, self._recentered(utterances))
        statistics = statistics[..., : 1 + self.base.means.shape[-1]]
        if earlier:
            statistics = statistics + earlier.statistics
        return self.record(statistics)

    def record(self, statistics: np.ndarray) -> Adapted:
        if not isinstance(method := self.method, Mllr):
            return Adapted(statistics, np.zeros(0, np.float32))
        shifts = estimate_shifts(self.base, statistics, self._tree, method.min_frames, method.prior)
        return Adapted(statistics, shifts)

    def _recentered(self, utterances: Sequence[AlignedFeatures]) -> Sequence[AlignedFeatures]:
        return recentered(self.base, utterances) if self.method.recenter else utterances

    def from_statistics(self, statistics: np.ndarray) -> Mixtures:
        return self.model(self.record(statistics))

    def model(self, record: Adapted) -> Mixtures:
        model, method, statistics = self.base, self.method, record.statistics
        assert not isinstance(method, BaumWelch)
        if isinstance(method, Mllr):
            model = shifted(model, self._tree, record.shifts)
        if method.relevance is not None:
            model = map_means(model, statistics, method.relevance)
        if method.weight_relevance is not None:
            model = map_weights(model, statistics, method.weight_relevance)
        return model
