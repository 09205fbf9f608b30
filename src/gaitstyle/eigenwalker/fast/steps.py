"""One Newton step in signature and pose, for many walkers at once.

Let the rows of F be the mean walker and the eigenwalkers, and let x = (1, k), times the scale if
that is unknown. Then what :func:`zhang_troje.signature_and_view` minimises is::

    cost = ‖ŵ - C Fᵀx‖² + xᵀ diag(0, σ² / λ) x = ‖ŵ‖² - 2 pᵀx + xᵀA x

    p = Σ_da C_da F_a ŵ_d,    A = diag(0, σ² / λ) + Σ_ab (CᵀC)_ab F_a F_bᵀ

where a and b are axes of the walker and d is one of the image. The products with F are taken once.
The angles θ of the pose only weight them, so no step builds a walker or an image.

A step eliminates x. With f = pᵀx - xᵀA x / 2, its gradient g = p - A x, and B = dg/dθ::

    -(f_θθ + Bᵀ A⁻¹ B) Δθ = f_θ + Bᵀ A⁻¹ g,    Δx = A⁻¹ (g + B Δθ)
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaitstyle.core import Bools, Floats, Ints, fourier_coefficients
from gaitstyle.eigenwalker import pose
from gaitstyle.eigenwalker.fast.normals import Solver
from gaitstyle.eigenwalker.fast.weights import weight_series
from gaitstyle.eigenwalker.pose import PHASE, SCALE
from gaitstyle.eigenwalker.prior import Prior
from gaitstyle.eigenwalker.zhang_troje import N_POSTURES

_FIRST_REACH, _SAFE_REACH, _LONGEST_REACH = 0.12, 0.05, 0.25  # radians
_GROWTH = 1.5  # of the reach, while a pose keeps its direction
_TOLERANCE = np.radians(0.15)  # The last step leaves about a thirtieth of its own length.
_SHORTEST_REACH = _TOLERANCE / 4
_SETTLED = 0.002  # the share of the cost that the last change of signature may have saved
_ROUNDING = 1e-12  # of the mean walker's squared length

# An image with any phase undone is a Fourier series in that phase. These matrices give its terms.
_PHASE_TERMS = fourier_coefficients(pose.advance(-2 * np.pi * np.arange(N_POSTURES) / N_POSTURES))


class _Expansion(NamedTuple):
    """The fits near their poses, with x eliminated. Costs are in the model's unit."""

    x: Floats  # the best one at the pose
    x_by_angle: Floats  # A⁻¹B
    cost: Floats  # at that x
    saved: Floats  # by the change to that x
    gradient: Floats  # of minus half the cost, by the angles
    hessian: Floats  # likewise


class Steps:
    """Fits under way, in the precision of the `prior`. Each start of each walker has a row.

    Parameters
    ----------
    prior : Prior
    observed : ndarray of shape (n, 2 or 3, 5, joints)
    poses : ndarray of shape (starts * n, 5)
        Where to start; changed in place.
    unknowns : sequence of int
        The parts of the pose to fit.
    """

    def __init__(
        self, prior: Prior, observed: Floats, poses: Floats, unknowns: Sequence[int]
    ) -> None:
        dtype = prior.basis.dtype
        self.prior, self.angles = prior, [part for part in unknowns if part != SCALE]
        self.weights = weight_series(observed.shape[1], tuple(self.angles), dtype)
        self.powers = np.einsum("ndpj,ndpj->n", observed, observed)  # ‖ŵ‖²
        terms = _PHASE_TERMS[:, None] @ observed[:, None] if PHASE in unknowns else observed
        axes = prior.by_axis.reshape(3 * len(prior.basis), -1)
        products = terms.reshape(-1, axes.shape[1]).astype(dtype, copy=False) @ axes.T
        self.image_products = products.reshape(len(observed), -1, len(prior.basis))  # F_a ŵ_d
        self.tiny = _ROUNDING * float(np.vdot(prior.mean, prior.mean))

        self.poses, self.x = poses, np.empty((len(poses), len(prior.basis)), dtype)
        self.cost, self.spread = np.empty(len(poses)), np.zeros_like(poses)
        self.last_steps = np.zeros((len(poses), len(self.angles)))

    def take(self, rows: Ints, solver: Solver, number: int, exact: bool) -> Bools:
        """Take step `number` of these `rows`, and return which of them still move.

        If the `solver` is `exact` for their views, x is first found anew, by Eq. 9.
        """
        poses = self.poses[rows]
        local = self._expand(rows, poses, solver, exact)
        inverse = _downhill_inverse(local.hessian, self.tiny)
        step = np.vecdot(inverse, local.gradient[:, None])
        length = np.abs(step).max(axis=1, initial=0)
        reach = _reach(step, self.last_steps[rows], number)
        step *= (reach / np.maximum(length, reach))[:, None]

        poses[:, self.angles] += step
        self.poses[rows], self.last_steps[rows], self.cost[rows] = poses, step, local.cost
        self.x[rows] = local.x + (step.astype(self.x.dtype)[:, None] @ local.x_by_angle)[:, 0]
        self.spread[rows[:, None], self.angles] = inverse.diagonal(axis1=1, axis2=2)
        moving = (length > _TOLERANCE) & (reach > _SHORTEST_REACH)
        # While the signature is still changing, a short step in pose may be a coincidence.
        return moving if exact else moving | (local.saved > _SETTLED * np.abs(local.cost))

    def _expand(self, rows: Ints, poses: Floats, solver: Solver, exact: bool) -> _Expansion:
        prior, n, n_angles = self.prior, len(rows), len(self.angles)
        walkers, value_and_first = rows % len(self.powers), slice(1 + n_angles)
        of_model, of_image = self.weights.at(poses)
        images = self.image_products[walkers]

        # g and B share an array, so that one matrix product serves both. It starts as p.
        g_and_B = of_image[:, value_and_first] @ images
        if exact:  # Eq. 9 is the step from the mean walker, x = (1, 0).
            g_at_mean = g_and_B[:, 0] - of_model[:, 0] @ prior.products[:, 0]
            x = solver.solve(g_at_mean[:, None])[:, 0]
            x[:, 0] += 1
        else:
            x = self.x[rows]
        models = (x @ prior.side_by_side).reshape(n, -1, x.shape[1])  # F_a F_bᵀ x
        pull = prior.ridge * x
        g_and_B -= of_model[:, value_and_first] @ models
        g_and_B[:, 0] -= pull
        solved = solver.solve(g_and_B)

        # f, less the ridge, with its derivatives; and [g B]ᵀ A⁻¹ [g B]
        f = (of_image @ (images @ x[..., None]) - of_model @ (models @ x[..., None] / 2))[..., 0]
        coupled = np.vecdot(solved[:, :, None], g_and_B[:, None])
        cost = self.powers[walkers] + np.vecdot(pull, x) - 2 * f[:, 0] - coupled[:, 0, 0]
        gradient = f[:, 1 : 1 + n_angles] + coupled[:, 1:, 0]
        hessian = f[:, 1 + n_angles :].reshape(n, n_angles, n_angles) + coupled[:, 1:, 1:]
        scale_squared = x[:, 0].astype(float) ** 2
        return _Expansion(
            x + solved[:, 0],
            solved[:, 1:],
            cost / scale_squared,
            coupled[:, 0, 0] / scale_squared,
            gradient / scale_squared[:, None],
            hessian / scale_squared[:, None, None],
        )


def _reach(steps: Floats, last_steps: Floats, number: int) -> Floats | float:
    """Return how far each pose may move. Where the cost is flat, Newton's step overshoots."""
    if number == 0:
        return _FIRST_REACH
    last = np.abs(last_steps).max(axis=1, initial=0)
    onward = np.minimum(np.maximum(_GROWTH * last, _SAFE_REACH), _LONGEST_REACH)
    if number == 1:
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
