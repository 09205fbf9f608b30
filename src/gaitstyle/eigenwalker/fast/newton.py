"""The fit of signature and pose for many walkers at once, by the Newton steps of ``steps.py``.

Factorising A, the matrix of Eq. 9, is the costly part of a step. So in the paper's case, where only
the view is unknown, walkers whose views lie in one cell of a grid share A. The gradients are those
of each walker's own view, so the grid does not move the optimum. Walkers that do not soon settle
so, and all others, take exact steps.
"""

from collections.abc import Sequence
from math import ceil, sqrt
from typing import NamedTuple, Self

import numpy as np

from gaitstyle.core import Floats, Ints, chunk_size, chunks, thread_map
from gaitstyle.eigenwalker import pose
from gaitstyle.eigenwalker.fast.normals import NormalEquations, view_order
from gaitstyle.eigenwalker.fast.steps import Steps
from gaitstyle.eigenwalker.pose import AZIMUTH, ELEVATION, PHASE, SCALE, VIEW
from gaitstyle.eigenwalker.prior import Prior
from gaitstyle.eigenwalker.zhang_troje import N_POSTURES

_LARGEST_CELL = np.radians(6.0)  # also that of the first step, since a start is about as rough
_CHANGE_IN_A_CELL = 0.34  # Across δ radians, A changes by a share of up to δ / √least_visible.
_LEAST_VISIBLE = 0.002  # Below it, cells would be too small to be shared.
_CROWD = 250  # For more walkers, single precision is worth the 0.001 degrees that it costs.
_STEPS_ON_GRID, _MAX_STEPS = 7, 40
_HOPELESS = 2.0  # times the cost of the walker's other start


class Solution(NamedTuple):
    """The fit of each walker."""

    signatures: Floats  # (n, n_components)
    poses: Floats  # (n, 5)
    cost: Floats  # (n,): the exponent of Eq. 8, times -2σ²
    spread: Floats  # (n, 5): the variance of the pose's angles, over σ²

    @classmethod
    def at(cls, poses: Floats, prior: Prior) -> Self:
        """Return the mean walker in each of these poses, to be filled in."""
        signatures = np.zeros((len(poses), len(prior.components)))
        return cls(signatures, poses, np.zeros(len(poses)), np.zeros_like(poses))

    def put(self, rows: Ints, other: "Solution") -> None:
        """Replace these `rows` with the `other` fits."""
        for field, values in zip(self, other, strict=True):
            field[rows] = values


def fit_poses(prior: Prior, observed: Floats, given: Floats, unknowns: Sequence[int]) -> Solution:
    """Fit walkers that show the same joints.

    Parameters
    ----------
    prior : Prior
    observed : ndarray of shape (n, 2 or 3, 5, joints)
    given : ndarray of shape (n, 5)
        The poses, as far as they are known.
    unknowns : sequence of int
        The parts of the pose to fit; at least one.
    """
    only_view = list(unknowns) == [AZIMUTH, ELEVATION]
    # The walkers' covariance only describes images that are upright and in phase.
    weights = prior.steady_mean if only_view else prior.mean
    starts = pose.starting_poses(observed, prior.mean, weights, given, unknowns)
    on_grid = only_view and prior.least_visible > _LEAST_VISIBLE
    search = _search_on_grid if on_grid else _search_exactly
    # The shares keep memory small, and give each core its own.
    n_terms = observed.shape[1] * 3 * (N_POSTURES if PHASE in unknowns else 1)
    n_shares = ceil(len(observed) / chunk_size(n_terms * len(prior.basis)))
    if n_shares == 1:
        return search(prior, observed, starts, unknowns)
    # Neighbours in view are fitted together, so that they can share matrices.
    shares = np.array_split(view_order(starts[0, :, VIEW]), n_shares)
    solution = Solution.at(given.copy(), prior)

    def fit(rows: Ints) -> None:
        solution.put(rows, search(prior, observed[rows], starts[:, rows], unknowns))

    thread_map(fit, shares)
    return solution


def _search_on_grid(
    prior: Prior, observed: Floats, starts: Floats, unknowns: Sequence[int]
) -> Solution:
    """Fit walkers from their `starts` (1, n, 5), sharing A as long as that serves."""
    poses = starts[0]
    cell = min(_CHANGE_IN_A_CELL * sqrt(prior.least_visible), _LARGEST_CELL)
    # The walkers start in the middle of a few cells, which makes the first step an exact one.
    poses[:, VIEW] = _nearest(poses[:, VIEW], cell * round(_LARGEST_CELL / cell))
    is_crowd = len(poses) > _CROWD
    steps = Steps(prior.in_single_precision if is_crowd else prior, observed, poses, unknowns)
    equations = NormalEquations(steps.prior, n_dims=2, any_scale=False, keep=True)
    active: Ints = np.arange(len(poses))
    for number in range(_STEPS_ON_GRID):
        cells = _nearest(poses[active, VIEW], cell)
        active = _step_all(steps, active, equations, cells, number, exact=number == 0)
        if not len(active):
            break
    solution = Solution(steps.x[:, 1:].astype(float), poses, steps.cost, steps.spread)
    if len(active):
        slow = _search_exactly(prior, observed[active], poses[None, active], unknowns)
        solution.put(active, slow)
    return solution


def _search_exactly(
    prior: Prior, observed: Floats, starts: Floats, unknowns: Sequence[int]
) -> Solution:
    """Fit walkers from each of their `starts` (starts, n, 5), and return the better fit of each."""
    n, n_dims = observed.shape[:2]
    poses = np.concatenate(starts)
    steps = Steps(prior, observed, poses, unknowns)
    equations = NormalEquations(prior, n_dims, any_scale=SCALE in unknowns, keep=False)
    active: Ints = np.arange(len(poses))
    costs = steps.cost.reshape(len(starts), n)
    for number in range(_MAX_STEPS):
        active = _step_all(steps, active, equations, poses[active, VIEW], number, exact=True)
        active = active[steps.cost[active] <= _HOPELESS * np.abs(costs.min(axis=0))[active % n]]
        if not len(active):
            break
    best = costs.argmin(axis=0) * n + np.arange(n)
    scales, signatures, poses = steps.x[best, :1], steps.x[best, 1:], poses[best]
    if SCALE in unknowns:
        poses[:, SCALE] = np.log(np.abs(scales[:, 0]))
    return Solution(signatures / scales, poses, steps.cost[best], steps.spread[best])


def _step_all(
    steps: Steps, rows: Ints, equations: NormalEquations, views: Floats, number: int, exact: bool
) -> Ints:
    """Take a step of these `rows`, with A at their `views`; return those that still move."""
    if len(rows) > 1:
        order = view_order(views)
        rows, views = rows[order], views[order]
    doubles_each = steps.image_products[0].nbytes // np.dtype(float).itemsize
    blocks = chunks(len(rows), doubles_each, in_cache=True)
    moving = [steps.take(rows[each], equations.at(views[each]), number, exact) for each in blocks]
    return rows[np.concatenate(moving)]


def _nearest(views: Floats, cell: float) -> Floats:
    """Return the centre of each view's cell."""
    return np.rint(views / cell) * cell
