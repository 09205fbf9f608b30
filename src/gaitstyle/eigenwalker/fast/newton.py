"""The fit of signature and pose for many walkers at once.

It minimises what :func:`zhang_troje.signature_and_view` does, over k and the unknowns θ of the
pose, which may include roll, phase and scale::

    cost = ‖r‖² + kᵀ diag(σ² / λ) k,    r = ŵ - C(θ) (w̄ + E k)

Each Newton step eliminates k. With A = diag(σ² / λ) + ÊᵀÊ, the matrix of Eq. 9, the tangents
J = d(C w)/dθ, the coupling B = ÊᵀJ and the gradient g = Êᵀr - diag(σ² / λ) k::

    (JᵀJ - Bᵀ A⁻¹ B) Δθ = Jᵀr - Bᵀ A⁻¹ g,    Δk = A⁻¹ (g - B Δθ)

Factorising A is the costly part, so walkers whose views lie in one cell of a grid share it. The
gradients are exact, so that does not move the optimum. But a signature can all but mimic a change
of scale, and only the exact A tells the two apart; so walkers of unknown scale do not share it.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from gaitstyle.core import Bools, Floats, Ints, chunk_size, chunks, thread_map
from gaitstyle.eigenwalker import pose
from gaitstyle.eigenwalker.cholesky import cholesky, solve_with_root
from gaitstyle.eigenwalker.pose import AZIMUTH, ELEVATION, SCALE, VIEW

_CELL = np.radians(2.0)
_STEPS_A_CELL, _CELL_SHRINKAGE = 8, 4  # Walkers that settle slowly get A from ever closer by.
_WORTH_INVERTING = 4  # walkers that share a view; an inverse then serves later steps too
_CHUNKS_OF_INVERSES = 4  # kept for sharing: enough for every cell of the paper's views
_MAX_STEPS = 40
_HOPELESS = 2.0  # times the cost of the walker's other start
_SAFE_STEP, _LONGEST_STEP = 0.05, 0.25  # radians
_STEP_GROWTH = 1.5
_TOLERANCE = np.radians(0.08)
_SHORTEST_REACH = _TOLERANCE / 4
_SETTLED = 0.002  # the share of the cost that the last change of signature may have saved
_ROUNDING = 1e-12  # of the mean walker's squared length
_PAIRS = (np.array([0, 1, 2, 0, 0, 1]), np.array([0, 1, 2, 1, 2, 2]))  # xx, yy, zz, xy, xz, yz


class Prior(NamedTuple):
    """The linear model, cut down to the joints that were seen."""

    mean: Floats  # (3, 5, joints)
    components: Floats  # (n_components, 3, 5, joints)
    eigenvalues: Floats
    noise_variance: float

    @property
    def ridge(self) -> Floats:
        """σ² / λ."""
        return self.noise_variance / self.eigenvalues

    def walkers(self, signatures: Floats) -> Floats:
        """Return the walkers (n, 3, 5, joints) that have these signatures."""
        walkers = signatures @ self.components.reshape(len(self.components), -1)
        walkers += self.mean.ravel()
        return walkers.reshape(-1, *self.mean.shape)


class Solution(NamedTuple):
    """The fit of each walker."""

    signatures: Floats  # (n, n_components)
    poses: Floats  # (n, 5)
    cost: Floats  # (n,): the exponent of Eq. 8, times -2σ²
    spread: Floats  # (n, 5): the variance of the pose, over σ²

    @classmethod
    def at(cls, poses: Floats, prior: Prior) -> Self:
        """Return the mean walker in each of these poses, to be filled in."""
        signatures = np.zeros((len(poses), len(prior.components)))
        return cls(signatures, poses, np.zeros(len(poses)), np.zeros_like(poses))


class _NormalEquations:
    """A at each view: inverted where many walkers share it, and only factorised where few do."""

    def __init__(self, prior: Prior, n_dims: int) -> None:
        self.prior, self.n_dims = prior, n_dims
        self.inverses: dict[bytes, Floats] = {}
        # ÊᵀÊ is a sum of these products of two axes, weighted by the entries of CᵀC.
        axes = prior.components.reshape(len(prior.ridge), 3, -1).swapaxes(0, 1)
        self.products = np.array([axes[a] @ axes[b].T for a, b in zip(*_PAIRS, strict=True)])
        self.products[3:] += self.products[3:].mT.copy()  # xy stands for yx too

    def invert_shared(self, views: Floats) -> None:
        """Keep A⁻¹ for the `views` that many walkers have; equal ones should be neighbours."""
        identity = np.eye(len(self.prior.ridge))
        crowded = [
            run.start for run in equal_runs(views) if run.stop - run.start >= _WORTH_INVERTING
        ]
        room = _CHUNKS_OF_INVERSES * chunk_size(identity.size) - len(self.inverses)
        new = views[[i for i in crowded if views[i].tobytes() not in self.inverses][:room]]
        for view, root in zip(new, self._roots(new), strict=True):
            self.inverses[view.tobytes()] = solve_with_root(root, identity)

    def solve(self, vectors: Floats, views: Floats) -> Floats:
        """Apply A⁻¹ to `vectors` (n, any, n_components); equal `views` should be neighbours."""
        width, rows = vectors.shape[1], vectors.reshape(-1, vectors.shape[2])
        solved, rare = np.empty_like(rows), {}
        for run in equal_runs(views):
            own = slice(run.start * width, run.stop * width)
            if (inverse := self.inverses.get(views[run.start].tobytes())) is None:
                rare[run.start] = own
            else:
                np.dot(rows[own], inverse, out=solved[own])
        for own, root in zip(rare.values(), self._roots(views[list(rare)]), strict=True):
            solved[own] = solve_with_root(root, rows[own].T).T
        return solved.reshape(vectors.shape)

    def _roots(self, views: Floats) -> Iterator[Floats]:
        """Yield Cholesky's factor of A at each view."""
        ridge = self.prior.ridge
        for part in chunks(len(views), len(ridge) ** 2, in_cache=True):
            cameras = pose.cameras(views[part], self.n_dims)
            weights = (cameras.mT @ cameras)[:, *_PAIRS]
            normals = weights @ self.products.reshape(weights.shape[1], -1)
            normals[:, :: len(ridge) + 1] += ridge  # the diagonals
            yield from map(cholesky, normals.reshape(-1, len(ridge), len(ridge)))


def _shared_views(poses: Floats, unknowns: Sequence[int], step: int) -> Floats:
    """Return the view whose matrix serves each pose: its own, or else its grid cell's."""
    views = poses[:, VIEW]
    if AZIMUTH in unknowns and SCALE not in unknowns:
        cell = _CELL / _CELL_SHRINKAGE ** (step // _STEPS_A_CELL)
        views = np.rint(views / cell) * cell
    return views


def view_order(views: Floats) -> Ints:
    """Return the order of `views` (n, 2) that makes equal ones neighbours."""
    return np.lexsort((views[:, ELEVATION], views[:, AZIMUTH]))


def equal_runs(views: Floats) -> list[slice]:
    """Return the stretches of `views` (n, 2) over which the view stays the same."""
    if len(views) == 1:
        return [slice(0, 1)]
    changes = np.flatnonzero((views[1:] != views[:-1]).any(axis=1)) + 1
    return [slice(*ends) for ends in pairwise([0, *changes.tolist(), len(views)])]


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
    n, equations = len(observed), _NormalEquations(prior, observed.shape[1])
    starts = pose.starting_poses(observed, prior.mean, given, unknowns)
    fits = Solution.at(np.concatenate(starts), prior)
    active = np.arange(len(fits.poses))
    last_steps = np.zeros((len(active), len(unknowns)))

    def improve(step: int, block: slice) -> Bools:
        rows = active[block]
        seen = observed[rows % n]
        return _improve(fits, last_steps, rows, seen, views[block], equations, unknowns, step)

    for step in range(_MAX_STEPS):
        # Neighbours in view iterate together, so that a block needs few matrices.
        views = _shared_views(fits.poses[active], unknowns, step)
        order = view_order(views)
        active, views = active[order], views[order]
        if len(views) >= _WORTH_INVERTING:
            equations.invert_shared(views)
        blocks = chunks(len(active), 2 * prior.mean.size, in_cache=True)
        moving = np.concatenate(thread_map(partial(improve, step), blocks))
        moving |= step == 0  # The first step only saw the mean walker's tangents.
        if len(starts) > 1:
            least = np.abs(fits.cost.reshape(len(starts), n).min(axis=0))
            moving &= fits.cost[active] <= _HOPELESS * least[active % n]
        active = active[moving]
        if not len(active):
            break
    if len(starts) == 1:
        return fits
    best = fits.cost.reshape(len(starts), n).argmin(axis=0) * n + np.arange(n)
    return Solution(*(field[best] for field in fits))


def _improve(
    fits: Solution,
    last_steps: Floats,
    rows: Ints,
    observed: Floats,
    views: Floats,
    equations: _NormalEquations,
    unknowns: Sequence[int],
    step_number: int,
) -> Bools:
    """Take one Newton step in signature and pose; return which `rows` still move."""
    prior = equations.prior
    mean, ridge = prior.mean, prior.ridge
    n, n_dims = observed.shape[:2]
    basis = prior.components.reshape(len(ridge), -1)
    signatures, poses = fits.signatures[rows], fits.poses[rows]
    camera = pose.cameras(poses, n_dims)

    # r and J share an array, as do g and B, so that one matrix product serves both.
    walkers = prior.walkers(signatures)
    turns = pose.turns(camera, unknowns)
    r_and_J = pose.image_and_tangents(walkers, mean, turns, unknowns)
    r = r_and_J[:, 0]  # It holds the image until the next line.
    np.subtract(pose.align(observed, poses, unknowns), r, out=r)
    r_and_J_in_3d = pose.transform_axes(np.ascontiguousarray(camera.mT)[:, None], r_and_J)
    # Real walkers leave residuals so large that, without its terms, the view swings to and fro.
    curved = step_number > 0 and AZIMUTH in unknowns
    if curved:
        r = r.reshape(n, 2, -1)
        by_view = turns[:, pose.VIEW_TANGENTS].mT.reshape(n, -1, 2) @ r
        r_and_J_in_3d[:, pose.VIEW_TANGENTS] -= by_view.reshape(n, 2, *mean.shape)
    g_and_B = (r_and_J_in_3d.reshape(-1, basis.shape[1]) @ basis.T).reshape(n, -1, len(ridge))
    g, pull = g_and_B[:, 0], ridge * signatures
    g -= pull
    solved = equations.solve(g_and_B, views)
    solved_g, solved_B = solved[:, 0], solved[:, 1:]

    # [r J]ᵀ [r J] - [g B]ᵀ A⁻¹ [g B] holds the cost, and both sides of the equation for Δθ.
    r_and_J = r_and_J.reshape(n, 1 + len(unknowns), -1)
    reduced = np.vecdot(r_and_J[:, :, None], r_and_J[:, None])
    reduced -= np.vecdot(solved[:, :, None], g_and_B[:, None])
    misfit, gradient, hessian = reduced[:, 0, 0], reduced[:, 1:, 0], reduced[:, 1:, 1:]
    if curved:
        moments = np.vecdot(r[:, :, None], walkers.reshape(n, 1, 3, -1))
        hessian[:, VIEW, VIEW] -= pose.view_curvature(turns, moments)
    tiny = _ROUNDING * float(np.vdot(mean, mean))
    inverse = _downhill_inverse(hessian, tiny)
    step = np.vecdot(inverse, gradient[:, None])
    length = np.abs(step).max(axis=1)
    reach = _reach(step, last_steps[rows], step_number)
    step *= (reach / np.maximum(length, reach))[:, None]
    last_steps[rows] = step

    poses[:, unknowns] += step
    fits.poses[rows] = poses
    fits.signatures[rows] = signatures + solved_g - (step[:, None] @ solved_B)[:, 0]
    fits.cost[rows] = misfit + np.vecdot(pull, signatures)
    fits.spread[rows[:, None], unknowns] = inverse.diagonal(axis1=1, axis2=2)
    # While the signature is still changing, a short step in pose may be a coincidence.
    unsettled = np.vecdot(solved_g, g) > _SETTLED * (fits.cost[rows] + tiny)
    return ((length > _TOLERANCE) & (reach > _SHORTEST_REACH)) | unsettled


def _reach(steps: Floats, last_steps: Floats, step_number: int) -> Floats:
    """Return how far each pose may move. Where the cost is flat, Newton's step overshoots."""
    if step_number < 2:
        return np.full(len(steps), _SAFE_STEP if step_number else _LONGEST_STEP)
    last = np.abs(last_steps).max(axis=1)
    onward = np.minimum(np.maximum(_STEP_GROWTH * last, _SAFE_STEP), _LONGEST_STEP)
    if step_number == 2:
        return onward
    # A walker that turns back has passed its best pose; halving keeps it from swinging for ever.
    return np.where(np.vecdot(steps, last_steps) < 0, last / 2, onward)


def _downhill_inverse(hessians: Floats, floor: float) -> Floats:
    """Invert each matrix with its eigenvalues made positive, so that a saddle is left downhill."""
    if hessians.shape[1] == 2:  # The usual case, written out: |H| = (H² + |det| I) / its norm.
        (a, b), (_, d) = hessians.transpose(1, 2, 0)
        determinant = np.abs(a * d - b * b) + floor**2
        aa, dd, ad = a * a + b * b + determinant, d * d + b * b + determinant, -b * (a + d)
        return (np.array([[dd, ad], [ad, aa]]) / (determinant * np.sqrt(aa + dd))).T
    values, vectors = np.linalg.eigh(hessians)
    return (vectors / (np.abs(values) + floor)[:, None]) @ vectors.mT
