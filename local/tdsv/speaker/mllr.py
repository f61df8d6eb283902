"""Maximum likelihood linear regression of the means, with a regression tree."""

from dataclasses import dataclass, replace

import numpy as np

from tdsv.kaldi.topology import STATES_PER_PHONE
from tdsv.speaker.mixtures import Mixtures, moments

# A numerical guard, in frames: where the data leaves a transform open, it stays the identity.
MIN_PRIOR = 1e-6
# Gaussians with less occupancy add nothing to an estimate but time.
MIN_COUNT = 1e-4


@dataclass(frozen=True)
class RegressionTree:
    """Nodes of Gaussians, numbered through all codebooks. A parent comes before its children."""

    members: list[np.ndarray]
    parents: list[int]  # -1 for the root

    @property
    def leaves(self) -> list[int]:
        return [node for node in range(len(self.parents)) if node not in self.parents]


def _two_means(points: np.ndarray) -> np.ndarray:
    """Which side each point takes, starting from the sign of its principal component."""
    centred = points - points.mean(0)
    side = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1] > 0
    for _ in range(20):
        if side.all() or not side.any():
            break
        left, right = centred[side].mean(0), centred[~side].mean(0)
        side = (centred - (left + right) / 2) @ (left - right) > 0
    return side


def regression_tree(base: Mixtures, classes: int) -> RegressionTree:
    """Split silence from speech, then always the widest class in two, until there are `classes`."""
    codebooks, gaussians, dimensions = base.means.shape
    in_use = np.flatnonzero(base.weights.reshape(codebooks, -1, gaussians).any(1))
    deviation = np.sqrt(base.variances.reshape(-1, dimensions)[in_use].mean(0))
    points = (base.means.reshape(-1, dimensions) / deviation).astype(np.float64)
    tree = RegressionTree([in_use], [-1])
    for _ in range(classes - 1):
        spread = {
            n: points[tree.members[n]].var(0).sum() * len(tree.members[n]) for n in tree.leaves
        }
        node = max(spread, key=spread.__getitem__)
        members = tree.members[node]
        by_silence = node == 0 and codebooks > 1
        side = members < STATES_PER_PHONE * gaussians if by_silence else _two_means(points[members])
        if side.all() or not side.any():
            break
        tree.members.extend([members[side], members[~side]])
        tree.parents.extend([node, node])
    return tree


def estimate_shift(
    regressors: np.ndarray, precisions: np.ndarray, residuals: np.ndarray, prior: float
) -> np.ndarray:
    """The transform's distance from the identity, row by row: w_d = (G_d + prior I)^-1 k_d.

    G_d = sum_g precisions[g, d] xi_g xi_g' and k_d = sum_g residuals[g, d] xi_g, where xi are the
    `regressors`, (gaussians, 1 + dimensions). The result is (1 + dimensions, dimensions).
    """
    size = regressors.shape[1]
    columns, weights = np.ascontiguousarray(regressors.T), np.ascontiguousarray(precisions.T)
    g = np.empty((len(weights), size, size))
    for i in range(size):  # one triangle only, since G is symmetric
        g[:, i, i:] = g[:, i:, i] = weights @ (columns[i:] * columns[i]).T
    g += max(prior, MIN_PRIOR) * np.eye(size)
    return np.linalg.solve(g, (residuals.T @ regressors)[..., None])[..., 0].T


def mllr(
    base: Mixtures, statistics: np.ndarray, tree: RegressionTree, min_frames: float, prior: float
) -> Mixtures:
    """Give each class the transform of its nearest ancestor with `min_frames`, if there is one.

    `prior` pulls towards the identity, with about the weight of that many frames.
    """
    dimensions = base.means.shape[-1]
    counts, sums, _ = (m.reshape(m.shape[0] * m.shape[1], -1) for m in moments(base, statistics))
    means, variances = base.means.reshape(-1, dimensions), base.variances.reshape(-1, dimensions)
    # In units of a typical standard deviation, so that one prior suits every dimension.
    unit = np.sqrt(variances[tree.members[0][::7]].mean(0))
    regressors = np.concatenate([np.ones_like(counts), means / unit], axis=1)

    served: dict[int, list[np.ndarray]] = {}
    for leaf in tree.leaves:
        node = leaf
        while node >= 0 and counts[tree.members[node]].sum() < max(min_frames, 1):
            node = tree.parents[node]
        if node >= 0:
            served.setdefault(node, []).append(tree.members[leaf])

    adapted = means.copy()
    for node, classes in served.items():
        seen = tree.members[node][counts[tree.members[node], 0] > MIN_COUNT]
        count, precision = counts[seen].astype(np.float64), unit**2 / variances[seen]
        residuals = (sums[seen] - count * means[seen]) / unit * precision
        xi = regressors[seen].astype(np.float64)
        shift = estimate_shift(xi, count * precision, residuals, prior) * unit
        targets = np.concatenate(classes)
        adapted[targets] += regressors[targets] @ shift.astype(np.float32)
    return replace(base, means=adapted.reshape(base.means.shape))
