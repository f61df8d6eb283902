"""Enrolment: a base model and the settings of an adaptation make speakers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tdsv.speaker.baum_welch import Utterance, aligned_statistics, baum_welch
from tdsv.speaker.map import map_means, map_weights
from tdsv.speaker.mixtures import Mixtures
from tdsv.speaker.mllr import RegressionTree, mllr, regression_tree


@dataclass(frozen=True)
class Adaptation:
    base: Mixtures
    self_loops: np.ndarray
    settings: Mapping[str, Any]

    @cached_property
    def _tree(self) -> RegressionTree:
        return regression_tree(self.base, self.settings["classes"])

    def enroll(self, utterances: Sequence[Utterance]) -> Mixtures:
        if self.settings["kind"] == "baum-welch":
            passes, update = self.settings["passes"], self.settings["update"]
            return baum_welch(self.base, utterances, self.self_loops, passes, update)
        return self.from_statistics(aligned_statistics(self.base, utterances))

    def from_statistics(self, statistics: np.ndarray) -> Mixtures:
        """MLLR and MAP need no more than sums, to which recordings can be added later."""
        model, settings = self.base, self.settings
        if settings["kind"] == "mllr":
            model = mllr(model, statistics, self._tree, settings["min_frames"], settings["prior"])
        if settings["relevance"] is not None:
            model = map_means(model, statistics, settings["relevance"])
        if settings["weight_relevance"] is not None:
            model = map_weights(model, statistics, settings["weight_relevance"])
        return model
