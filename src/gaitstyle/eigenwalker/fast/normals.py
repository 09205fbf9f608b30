"""Solving with A, the matrix of Eq. 9, for many walkers of whom some share a view."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gaitstyle.core import Floats, Ints, chunk_size, chunks
from gaitstyle.eigenwalker.cholesky import cholesky, solve_with_root
from gaitstyle.eigenwalker.fast.weights import model_weights
from gaitstyle.eigenwalker.pose import AZIMUTH, ELEVATION
from gaitstyle.eigenwalker.prior import Prior

_WORTH_INVERTING = 4  # walkers that share a view
_CHUNKS_KEPT = 4  # of matrices: enough for every cell of the paper's views
_PINNED = 1e10  # times its entry of A: a ridge that keeps a weight where it is


def view_order(views: Floats) -> Ints:
    """Return the order of `views` (n, 2) that makes equal ones neighbours."""
    return np.lexsort((views[:, ELEVATION], views[:, AZIMUTH]))


def equal_runs(views: Floats) -> list[slice]:
    """Return the stretches of `views` (n, 2) over which the view stays the same."""
    if len(views) == 1:
        return [slice(0, 1)]
    changes = np.flatnonzero((views[1:] != views[:-1]).any(axis=1)) + 1
    return [slice(*ends) for ends in pairwise([0, *changes.tolist(), len(views)])]


class _Normal(NamedTuple):
    """A at one view: its inverse if many walkers need it, and else Cholesky's factor."""

    matrix: Floats
    is_inverse: bool


class Solver(NamedTuple):
    """A for each run of walkers that have one view."""

    runs: list[slice]
    normals: list[_Normal]

    def solve(self, vectors: Floats) -> Floats:
        """Apply each walker's A⁻¹ to its `vectors` (n, any, 1 + n_components)."""
        width, rows = vectors.shape[1], vectors.reshape(-1, vectors.shape[2])
        solved = np.empty_like(rows)
        for run, (matrix, is_inverse) in zip(self.runs, self.normals, strict=True):
            own = slice(run.start * width, run.stop * width)
            if is_inverse:
                rows[own].dot(matrix, out=solved[own])
            else:
                solved[own] = solve_with_root(matrix, rows[own].T).T
        return solved.reshape(vectors.shape)


class NormalEquations:
    """A at any view.

    Parameters
    ----------
    prior : Prior
    n_dims : int
        Of the walkers.
    any_scale : bool
        If not, a solution leaves the weight of the mean walker as it is.
    keep : bool
        Whether views recur, so that their matrices are worth keeping.
    """

    def __init__(self, prior: Prior, n_dims: int, *, any_scale: bool, keep: bool) -> None:
        self.products, self.n_dims = prior.products, n_dims
        self.ridge = prior.ridge.copy()
        self.ridge[0] = 0 if any_scale else _PINNED * np.vdot(prior.mean, prior.mean)
        self.kept: dict[tuple[float, ...], _Normal] | None = {} if keep else None

    def at(self, views: Floats) -> Solver:
        """Return the solver for `views` (n, 2), in which equal ones should be neighbours."""
        runs, known = equal_runs(views), {} if self.kept is None else self.kept
        if len(known) > _CHUNKS_KEPT * chunk_size(len(self.ridge) ** 2):
            known.clear()
        keys = list(map(tuple, views[[run.start for run in runs]].tolist()))
        if new := [key for key in keys if key not in known]:
            for key, root in zip(new, self._roots(np.array(new)), strict=True):
                known[key] = _Normal(root, is_inverse=False)
        for run, key in zip(runs, keys, strict=True):
            if run.stop - run.start >= _WORTH_INVERTING and not known[key].is_inverse:
                identity = np.eye(len(self.ridge), dtype=self.ridge.dtype)
                inverse = solve_with_root(known[key].matrix, identity).T  # by rows, as dot likes it
                known[key] = _Normal(inverse, is_inverse=True)
        return Solver(runs, [known[key] for key in keys])

    def _roots(self, views: Floats) -> Iterator[Floats]:
        """Yield Cholesky's factor of A at each view."""
        size, products = len(self.ridge), self.products.reshape(len(self.products), -1)
        for part in chunks(len(views), size**2, in_cache=True):
            normals = model_weights(views[part], self.n_dims).astype(products.dtype) @ products
            normals[:, :: size + 1] += self.ridge  # the diagonals
            yield from map(cholesky, normals.reshape(-1, size, size))
