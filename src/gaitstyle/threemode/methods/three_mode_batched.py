"""The three-mode method for many problems at once: the folds of a search, or shuffled labels.

It gives what :mod:`three_mode` gives for each problem in turn, many times faster, and is tested
against it. Read that module and :mod:`gaitstyle.threemode.davis_gao` first. In the subscripts
here, f is a modal fit, b a problem, r an output, k a walker, n a frame and m a trajectory.
"""

from functools import cached_property

import numpy as np
from scipy.optimize import nnls

from gaitstyle.core import Bools, Floats, Ints, chunks
from gaitstyle.threemode import davis_gao
from gaitstyle.threemode.methods.task import Rule, Task, energy_offsets, fit_prototypes

# Finished problems are set aside once no more than this share is still descending.
_STILL_DESCENDING = 0.7
_ROUNDING = 1e-14  # At most, in an entry of a Gram matrix whose diagonal is 1.


class _Templates:
    """The template alpha (f, b, r, n, m) of every problem at every modal fit.

    `by_trajectory` holds the task's walkers as (m, n, k). Modal fits and shrinkages have the shape
    (settings,), or (settings, b) if each problem has its own.
    """

    def __init__(self, task: Task, by_trajectory: Floats, modal_fits: Floats) -> None:
        self.task, self.by_trajectory, self.origin = task, by_trajectory, task.origin()
        mean, slopes = fit_prototypes(task.unweighted())
        self.alpha = alpha = _truncate(slopes, modal_fits)
        energy = np.einsum("fbrnm,fbrnm->fb", alpha, alpha)
        self.uniform = task.targets.shape[2] / np.where(energy > 0, energy, np.inf)
        self.offsets = energy_offsets(alpha, task.contrasts)
        #: What a walker's deltas lose by centring it, and to the offsets.
        self.centre = np.einsum("fbrnm,bnm->fbrm", alpha, mean) + self.offsets

    def weights(self, solver: str, shrinkages: Floats) -> Floats:
        """Blend learned and uniform weights: (shrinkages, f, b, m)."""
        uniform = np.repeat(self.uniform[..., None], self.alpha.shape[-1], axis=-1)
        learned = uniform if (shrinkages == 1).all() else self._learn(solver).reshape(uniform.shape)
        blend = shrinkages.reshape(len(shrinkages), 1, -1, 1)
        return (1 - blend) * learned + blend * uniform

    @cached_property
    def deltas(self) -> Floats:
        """The deltas of all walkers, (f, b, m, r, k), by one matrix product a trajectory."""
        n_frames, n_trajectories = self.alpha.shape[-2:]
        templates = np.moveaxis(self.alpha, -1, 0).reshape(n_trajectories, -1, n_frames)
        deltas = np.ascontiguousarray(templates) @ self.by_trajectory
        deltas -= self.centre.reshape(-1, n_trajectories).T[..., None]
        return np.moveaxis(deltas.reshape(n_trajectories, *self.alpha.shape[:3], -1), 0, 2)

    def _learn(self, solver: str) -> Floats:
        n_fits, _, n_outputs, _, n_trajectories = self.alpha.shape
        deltas = self.deltas.reshape(self.uniform.size, n_trajectories, -1).mT
        flat = self.alpha.reshape(*self.centre.shape[:-1], -1)
        ideal = flat @ flat.mT @ (self.task.targets - self.origin[:, None]).mT
        ideal = (ideal - self.offsets.sum(axis=-1)[..., None]) * self.uniform[..., None, None]
        targets = ideal.reshape(len(deltas), -1)
        omega = np.tile(self.task.weights, (n_fits, n_outputs))
        if solver == "gradient":
            return descend(deltas, targets, omega, self.uniform.ravel())
        return solve_exactly(deltas, targets, omega)


def learn(task: Task, solver: str, modal_fit: Floats, shrinkage: Floats) -> Rule:
    """Learn a rule for each problem, at its `modal_fit` and `shrinkage`, of shape (problems,)."""
    templates = _Templates(task, task.walkers.T.copy(), modal_fit[None])
    (alpha,), (centre,) = templates.alpha, templates.centre
    weights = templates.weights(solver, shrinkage[None])[0, 0]
    intercept = templates.origin - np.vecdot(centre, weights[:, None])
    return Rule(alpha * weights[:, None, None], intercept, weights, shrinkage, None)


def cross_validate(
    task: Task, folds: Ints, solver: str, modal_fits: Floats, shrinkages: Floats
) -> tuple[Floats, Floats]:
    """Leave each of the `folds` (problems, walkers) out of each problem, at every setting.

    Returns
    -------
    held_out : ndarray of shape (problems, shrinkages, fits, walkers, outputs)
    weights : ndarray of shape (problems, shrinkages, fits, trajectories)
        The mean over the folds.
    """
    n_walkers, n_frames, n_trajectories = task.walkers.shape
    n_folds, n_outputs = int(folds.max()) + 1, task.targets.shape[2]
    grid = len(folds), len(shrinkages), len(modal_fits)
    held_out, total = np.empty((*grid, n_walkers, n_outputs)), np.zeros((*grid, n_trajectories))
    by_trajectory = task.walkers.T.copy()
    # The deltas and their weighted copy, the template, and a row of the Gram matrix.
    numbers_a_trajectory = n_outputs * (2 * n_walkers + n_frames) + n_trajectories
    numbers_a_fold = len(modal_fits) * n_trajectories * numbers_a_trajectory
    for run in chunks(len(folds) * n_folds, numbers_a_fold):
        problems, left_out = np.divmod(np.arange(run.start, run.stop), n_folds)
        is_out = folds[problems] == left_out[:, None]
        rest = task._replace(
            targets=task.targets[problems], weights=task.weights[problems] * ~is_out
        )
        templates = _Templates(rest, by_trajectory, modal_fits)
        weights = templates.weights(solver, shrinkages)
        for i, (problem, rows) in enumerate(zip(problems, is_out, strict=True)):
            total[problem] += weights[:, :, i]
            deltas = templates.deltas[:, i][..., rows].reshape(len(modal_fits), n_trajectories, -1)
            estimates = (weights[:, :, i, None] @ deltas).reshape(*grid[1:], n_outputs, -1)
            held_out[problem][:, :, rows] = templates.origin[i] + estimates.mT
    return held_out, total / n_folds


def _truncate(slopes: Floats, modal_fits: Floats) -> Floats:
    """Project cubes (b, r, n, m) on their P and T, which gives alpha without forming the core."""
    modes, kept = _leading_modes(slopes, modal_fits)
    alpha = (slopes @ modes * kept) @ modes.mT
    if slopes.shape[1] == 1:  # P and T come from one SVD, so projecting on P has cut T too.
        return alpha
    modes, kept = _leading_modes(slopes.mT, modal_fits)
    return (modes * kept) @ (modes.mT @ alpha)


def _leading_modes(cubes: Floats, modal_fits: Floats) -> tuple[Floats, Bools]:
    """Return the last axis's modes (b, 1, size, modes), and which are kept (f, b, 1, 1, modes)."""
    unfolded = cubes.reshape(len(cubes), -1, cubes.shape[-1]).mT
    values, vectors = davis_gao.singular_modes(unfolded)
    kept = davis_gao.within_modal_fit(values, modal_fits.reshape(len(modal_fits), -1, 1))
    return vectors[:, None].copy(), kept[:, :, None, None]


def _normal_equations(deltas: Floats, targets: Floats, omega: Floats) -> tuple[Floats, ...]:
    """Return the Gram matrices and moments of the deltas at unit norm, and the factors to that."""
    root = np.sqrt(omega)
    weighted = deltas.mT * root[:, None]
    gram = weighted @ weighted.mT
    scales = davis_gao.unit_factors(np.sqrt(np.einsum("bmm->bm", gram)))
    moments = _apply(weighted, root * targets)
    return gram * scales[:, None] * scales[..., None], moments * scales, scales


def solve_exactly(deltas: Floats, targets: Floats, omega: Floats) -> Floats:
    """Run :func:`davis_gao.solve_exactly` on a stack of problems, cut to a row a trajectory."""
    n_trajectories = deltas.shape[-1]
    # With few walkers there is little to cut, and a Gram matrix is too near singular to be exact.
    if np.count_nonzero(omega, axis=1).min() < 2 * n_trajectories:
        return np.array(list(map(davis_gao.solve_exactly, deltas, targets, omega)))
    gram, moments, scales = _normal_equations(deltas, targets, omega)
    # Among hundreds of alike trajectories, rounding could outweigh the usual ridge.
    ridge = max(davis_gao.RIDGE**2, _ROUNDING * n_trajectories)
    lower = np.linalg.cholesky(gram + ridge * np.eye(n_trajectories))
    problems = zip(lower.mT, np.linalg.solve(lower, moments[..., None])[..., 0], strict=True)
    return scales * [nnls(*problem, maxiter=100 * n_trajectories)[0] for problem in problems]


def descend(deltas: Floats, targets: Floats, omega: Floats, start: Floats) -> Floats:
    """Run :func:`davis_gao.descend` on a stack of problems in step; return (problems, m)."""
    gram, moments, scales = _normal_equations(deltas, targets, omega)
    flat_enough = davis_gao.TOLERANCE**2 * np.vecdot(omega, targets**2)
    weights = _ratio(start[:, None], scales)
    direction, last_norm = np.zeros_like(weights), np.full(len(weights), np.inf)
    solved, running = np.empty_like(weights), np.arange(len(weights))
    for _ in range(davis_gao.MAX_STEPS):
        downhill = moments - _apply(gram, weights)
        free = downhill * (weights > 0)
        bound = np.maximum(downhill - free, 0)
        free_norm, bound_norm = np.vecdot(free, free), np.vecdot(bound, bound)
        going = free_norm + bound_norm > flat_enough
        if not going.any():
            break
        leaves_zero = bound_norm > free_norm
        conjugate = free + _ratio(free_norm, last_norm)[:, None] * direction
        direction = np.where(leaves_zero[:, None], bound, conjugate)

        curvature = np.vecdot(direction, _apply(gram, direction))
        lowest = _ratio(np.vecdot(downhill, direction), curvature)
        to_zero = davis_gao.steps_to_zero(weights, direction)
        eta = np.minimum(lowest, to_zero.min(axis=1)) * going
        weights = (weights + eta[:, None] * direction) * (to_zero > eta[:, None])
        last_norm = np.where(leaves_zero | (eta < lowest), np.inf, free_norm)

        if going.mean() < _STILL_DESCENDING:
            solved[running] = weights
            state = running, gram, moments, flat_enough, weights, direction, last_norm
            running, gram, moments, flat_enough, weights, direction, last_norm = (
                part[going] for part in state
            )
    solved[running] = weights
    return solved * scales


def _apply(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[..., None])[..., 0]


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    """Divide, with 0 where the denominator is not positive."""
    return np.divide(numerator, denominator, out=np.zeros_like(denominator), where=denominator > 0)
