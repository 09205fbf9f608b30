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
        prior, n, n_angles = self.prior, len(rows), len(self.angles)
        walkers, poses = rows % len(self.powers), self.poses[rows]
        of_model, of_image = self.weights.at(poses)
        value_and_first, images = slice(1 + n_angles), self.image_products[walkers]

        # g and B share an array, so that one matrix product serves both.
        g_and_B = of_image[:, value_and_first] @ images
        if exact:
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

        # [g B]ᵀ A⁻¹ [g B] and f complete the cost, and both sides of the equation for Δθ.
        coupled = np.vecdot(solved[:, :, None], g_and_B[:, None])
        f = (of_image @ (images @ x[..., None]) - of_model @ (models @ x[..., None] / 2))[..., 0]
        saved = coupled[:, 0, 0]
        cost = self.powers[walkers] + np.vecdot(pull, x) - 2 * f[:, 0] - saved
        gradient = f[:, 1 : 1 + n_angles] + coupled[:, 1:, 0]
        hessian = f[:, 1 + n_angles :].reshape(n, n_angles, n_angles) + coupled[:, 1:, 1:]
        scale_squared = x[:, :1].astype(float) ** 2  # Cost and spread are in the model's unit.
        inverse = _downhill_inverse(hessian / scale_squared[..., None], self.tiny)
        step = np.vecdot(inverse, (gradient / scale_squared)[:, None])
        length = np.abs(step).max(axis=1, initial=0)
        reach = _reach(step, self.last_steps[rows], number)
        step *= (reach / np.maximum(length, reach))[:, None]

        poses[:, self.angles] += step
        self.poses[rows], self.last_steps[rows] = poses, step
        self.x[rows] = x + solved[:, 0] + (step.astype(x.dtype)[:, None] @ solved[:, 1:])[:, 0]
        self.cost[rows] = cost / scale_squared[:, 0]
        self.spread[rows[:, None], self.angles] = inverse.diagonal(axis1=1, axis2=2)
        moving = (length > _TOLERANCE) & (reach > _SHORTEST_REACH)
        # While the signature is still changing, a short step in pose may be a coincidence.
        return moving if exact else moving | (saved > _SETTLED * np.abs(cost))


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
