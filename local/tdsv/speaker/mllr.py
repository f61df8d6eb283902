"""Maximum likelihood linear regression of the means, with a regression tree."""

from dataclasses import dataclass, replace

import numpy as np

from tdsv.kaldi.topology import STATES_PER_PHONE
from tdsv.speaker.mixtures import Mixtures, moments, pieces

# A numerical guard, in frames: where the data leaves a transform open, it stays the identity.
MIN_PRIOR = 1e-6
# Gaussians with less occupancy add nothing to an estimate but time.
MIN_COUNT = 1e-3
ROWS_AT_ONCE = 4  # of G in one matrix product, whose factors then stay in the processor's cache


@dataclass(frozen=True)
class RegressionTree:
    """Nodes of Gaussians, numbered through all codebooks. A parent comes before its children."""

    members: list[np.ndarray]
    parents: list[int]  # -1 for the root
    # Means are measured in typical standard deviations, so that one prior suits every dimension.
    unit: np.ndarray  # (dimensions,)
    regressors: np.ndarray  # (gaussians, 1 + dimensions): xi = [1, mean / unit]

    @property
    def leaves(self) -> list[int]:
        return [node for node in range(len(self.parents)) if node not in self.parents]


def _two_means(points: np.ndarray) -> np.ndarray:
    """Which side each point takes, starting from the sign of its principal component."""
    centred = points - points.mean(0, np.float64)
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
    unit = np.sqrt(base.variances.reshape(-1, dimensions)[in_use].mean(0))
    points = base.means.reshape(-1, dimensions) / unit
    tree = RegressionTree([in_use], [-1], unit, np.insert(points, 0, 1, axis=1))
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
    # Few Gaussians leave G nearly singular, and only then is single precision not enough.
    is_well_posed = len(regressors) > 10 * size or prior >= 1
    dtype: type[np.floating] = np.float32 if is_well_posed else np.float64
    columns, weights = (np.ascontiguousarray(a.T, dtype) for a in (regressors, precisions))
    g = np.empty((size, size, len(weights)))
    for rows in pieces(size, ROWS_AT_ONCE):  # one triangle only, since G is symmetric
        products = columns[rows, None] * columns[rows.start :]
        sums = np.tensordot(products, weights, (2, 1))
        g[rows, rows.start :], g[rows.start :, rows] = sums, sums.swapaxes(0, 1)
    g[np.diag_indices(size)] += max(prior, MIN_PRIOR)
    k = columns @ residuals.astype(dtype, copy=False)
    return np.linalg.solve(g.T, k.T[..., None])[..., 0].T


def estimate_shifts(
    base: Mixtures, statistics: np.ndarray, tree: RegressionTree, min_frames: float, prior: float
) -> np.ndarray:
    """Give each class the transform of its nearest ancestor with `min_frames`, if there is one.

    `prior` pulls towards the identity, with about the weight of that many frames. The result is
    (classes, 1 + dimensions, dimensions).
    """
    counts, sums, _ = (m.reshape(m.shape[0] * m.shape[1], -1) for m in moments(base, statistics))
    frames = counts[:, 0].copy()
    served: dict[int, list[int]] = {}
    for number, node in enumerate(tree.leaves):
        while node >= 0 and frames[tree.members[node]].sum() < max(min_frames, 1):
            node = tree.parents[node]
        if node >= 0:
            served.setdefault(node, []).append(number)

    means, variances = (a.reshape(len(frames), -1) for a in (base.means, base.variances))
    shifts = np.zeros((len(tree.leaves), 1 + len(tree.unit), len(tree.unit)), np.float32)
    for node, classes in served.items():
        seen = tree.members[node][frames[tree.members[node]] > MIN_COUNT]
        count, scale = frames[seen, None], tree.unit / variances.take(seen, 0)
        residuals = (sums[seen] - count * means.take(seen, 0)) * scale
        regressors = tree.regressors.take(seen, 0)
        shift = estimate_shift(regressors, count * scale * tree.unit, residuals, prior)
        shifts[classes] = shift * tree.unit
    return shifts


def shifted(base: Mixtures, tree: RegressionTree, shifts: np.ndarray) -> Mixtures:
    """mean + shift' xi, with the shift of each Gaussian's class."""
    moves = np.zeros((len(tree.regressors), len(tree.unit)), base.means.dtype)
    for leaf, shift in zip(tree.leaves, shifts, strict=True):
        moves[tree.members[leaf]] = tree.regressors.take(tree.members[leaf], 0) @ shift
    moves = moves.reshape(base.means.shape)
    return replace(base, means=np.add(moves, base.means, out=moves))
