r"""Davis and Gao's expressive three-mode PCA, equation by equation.

    J. W. Davis and H. Gao (2004). Gender recognition from walking movements using adaptive
    three-mode PCA. IEEE Workshop on Articulated and Nonrigid Motion.

A walker is a matrix of M trajectories (a joint's coordinate each) by N frames. The cube
:math:`\bar Z`, of shape (M, N, 2), holds the two class means less their own mean. The paper's
classes are female and male, so its style basis is called G, for gender. Each function also takes
a cube of more prototypes.

Examples
--------
The whole method, on the frontal view of 40 simulated walkers:

>>> from gaitstyle.threemode import davis_gao
>>> cycles, people = gs.datasets.make_walkers(40)
>>> walkers = np.array([cycle.project(0, 0).positions.reshape(50, -1).T for cycle in cycles])
>>> male = (people["sex"] == "M").to_numpy()
>>> prototypes = np.array([walkers[~male].mean(axis=0), walkers[male].mean(axis=0)])
>>> cube, mean = davis_gao.centered_cube(prototypes)
>>> P, T = davis_gao.posture_basis(cube, 0.75), davis_gao.time_basis(cube, 0.75)
>>> G = davis_gao.style_basis(cube)
>>> G.round(3).ravel()
array([-0.707,  0.707])
>>> alpha = davis_gao.template(P, T, davis_gao.core(cube, P, T, G))[0]
>>> deltas = davis_gao.trajectory_matches(walkers - mean, alpha)
>>> targets, omega = G[male.astype(int), 0], np.ones(40)
>>> weights = davis_gao.descend(deltas, targets, omega, davis_gao.uniform_weight(alpha))
>>> davis_gao.error_rate(targets, davis_gao.weighted_estimate(deltas, weights), omega) < 0.1
np.True_
"""

from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

import numpy as np
from scipy.optimize import nnls

from gaitstyle.core import Bools, Floats

#: The descent stops when the gradient has fallen to this share of the targets' norm.
TOLERANCE = 1e-10
MAX_STEPS = 20_000
#: A trace of ridge keeps nnls from cycling on trajectories that repeat each other.
RIDGE = 1e-6
# Squaring a matrix leaves singular values below this share of the largest as rounding noise.
_RESOLUTION = 1e-7

_POSTURE_MODE, _TIME_MODE, _STYLE_MODE = range(3)


@contextmanager
def _tensorly() -> Iterator[ModuleType]:
    """Yield tensorly, on NumPy arrays in this thread whatever backend the caller has chosen."""
    import tensorly  # Slow to import, and only this method needs it.

    chosen = tensorly.backend.current_backend()
    tensorly.set_backend("numpy", local_threadsafe=True)
    try:
        yield tensorly
    finally:
        tensorly.set_backend(chosen, local_threadsafe=True)


# Section 3.1: three-mode PCA


def centered_cube(prototypes: Floats) -> tuple[Floats, Floats]:
    r"""Return the cube :math:`\bar Z` (M, N, prototypes) and the mean (M, N) of Fig. 1a.

    `prototypes` has the shape (prototypes, M, N).
    """
    mean = prototypes.mean(axis=0)
    return np.moveaxis(prototypes - mean, 0, _STYLE_MODE), mean


def posture_basis(cube: Floats, modal_fit: float) -> Floats:
    r"""Return P, of shape (M, s): the modes :func:`within_modal_fit`.

    .. math:: P = \mathrm{colSpace}([\bar Z_f \mid \bar Z_m]) \tag{2}
    """
    return _column_space(cube, _POSTURE_MODE, modal_fit)


def time_basis(cube: Floats, modal_fit: float) -> Floats:
    r"""Return T, of shape (N, t): the modes :func:`within_modal_fit`.

    .. math:: T = \mathrm{colSpace}([\bar Z_f^\top \mid \bar Z_m^\top]) \tag{3}
    """
    return _column_space(cube, _TIME_MODE, modal_fit)


def style_basis(cube: Floats) -> Floats:
    r"""Return G, of shape (prototypes, style modes), from the prototypes laid out as vectors.

    .. math:: G = \mathrm{rowSpace}([\vec Z_f \mid \vec Z_m]) \tag{4}

    Two centred prototypes always give :math:`G = [-1, 1]^\top / \sqrt 2`.
    """
    n_prototypes = cube.shape[_STYLE_MODE]
    return _column_space(cube, _STYLE_MODE, 1.0)[:, : n_prototypes - 1]


def core(cube: Floats, P: Floats, T: Floats, G: Floats) -> Floats:
    r"""Return the core C, of shape (s, t, style modes): the cube in the three bases.

    .. math:: C = P^\top [\bar Z_f \mid \bar Z_m] (G^\top \otimes T^\top)^\top \tag{5}
    """
    with _tensorly() as tl:
        return tl.tenalg.multi_mode_dot(cube, [P, T, G], transpose=True)


def reconstruct(P: Floats, T: Floats, C: Floats, g: Floats) -> Floats:
    r"""Return the centred walkers (walkers, M, N) that have the style parameters `g`.

    .. math:: \bar Z_{\{f,m\}} = P C g_{\{f,m\}} T^\top \tag{6}

    `g` has a row a walker. With ``g = G`` the walkers are the prototypes:

    .. math:: [\bar Z_f \mid \bar Z_m] = P C (G^\top \otimes T^\top) \tag{1}
    """
    with _tensorly() as tl:
        return np.moveaxis(tl.tucker_to_tensor((C, [P, T, g])), _STYLE_MODE, 0)


def template(P: Floats, T: Floats, C: Floats) -> Floats:
    r"""Return :math:`\alpha`, of shape (style modes, M, N): the walker's change with each g.

    .. math:: \bar Z_{ij} = \sum_{p=1}^s \sum_{q=1}^t P_{ip} C_{pq} \, g \, T_{jq} \tag{7}
    .. math:: = g \Big( \sum_{p=1}^s \sum_{q=1}^t P_{ip} C_{pq} T_{jq} \Big) \tag{8}
    .. math:: = g \cdot \alpha_{ij} \tag{9}
    """
    return reconstruct(P, T, C, np.eye(C.shape[_STYLE_MODE]))


def plain_estimate(z: Floats, alpha: Floats) -> Floats:
    r"""Return the style parameter of each centred walker `z` (walkers, M, N), without weights.

    It minimises the squared error of the reconstruction,

    .. math:: F = \sum_{i=1}^M \sum_{j=1}^N (\hat z_{ij} - \hat g \cdot \alpha_{ij})^2 \tag{10}
    .. math:: \hat g = \frac{\sum_i \sum_j \hat z_{ij} \alpha_{ij}}
        {\sum_i \sum_j \alpha_{ij}^2} \tag{11}

    An `alpha` of shape (style modes, M, N) gives a column for each mode.
    """
    matches = np.tensordot(z, alpha, axes=((-2, -1), (-2, -1)))
    return matches / (alpha**2).sum(axis=(-2, -1))


# Section 3.2: expressive weights


def trajectory_matches(z: Floats, alpha: Floats) -> Floats:
    r"""Return how well each trajectory of centred walkers (..., M, N) matches the template.

    .. math:: \Delta_i = \sum_{j=1}^N \hat z_{ij} \cdot \alpha_{ij}
    """
    return np.einsum("...ij,...ij->...i", z, alpha)


def weighted_estimate(deltas: Floats, weights: Floats) -> Floats:
    r"""Return the style parameter of each walker, from its :math:`\Delta` (walkers, M).

    A weight :math:`E_i \ge 0` on each trajectory turns Eqs. 10 and 11 into

    .. math:: F = \sum_{i=1}^M E_i \sum_{j=1}^N (\hat z_{ij} - \hat g \cdot \alpha_{ij})^2 \tag{12}
    .. math:: \hat g = \frac{\sum_i E_i \sum_j \hat z_{ij} \alpha_{ij}}
        {\sum_i E_i \sum_j \alpha_{ij}^2} \tag{13}
    .. math:: = \frac{\sum_i E_i \Delta_i}{\sum_i E_i \sum_j \alpha_{ij}^2} \tag{14}
    .. math:: = \sum_{i=1}^M \tilde E_i \Delta_i \tag{15}

    where the expressive `weights` :math:`\tilde E` (M,) have taken in the denominator.
    """
    return deltas @ weights


def uniform_weight(alpha: Floats) -> float:
    r"""Return the weight :math:`(\sum_i \sum_j \alpha_{ij}^2)^{-1}`, which makes Eq. 15 Eq. 11."""
    return float(1 / (alpha**2).sum())


def cost(weights: Floats, deltas: Floats, targets: Floats, omega: Floats) -> float:
    r"""Return the squared error of K training walkers, whose `targets` are their rows of G.

    .. math:: J = \sum_{k=1}^K (\bar g_k - \hat g_k)^2 \tag{16}
    .. math:: = \sum_{k=1}^K (\bar g_k - \sum_{i=1}^M \tilde E_i \Delta_{ik})^2 \tag{17}

    That is the case :math:`\omega_k = 1`. For perceived labels, `omega` (K,) is the magnitude of
    the observers' consistency (section 4.3.1):

    .. math:: J_p = \sum_{k=1}^K \omega_k (\bar g_k - \sum_{i=1}^M \tilde E_i \Delta_{ik})^2
        \tag{20}
    """
    return float(omega @ (targets - weighted_estimate(deltas, weights)) ** 2)


def gradient(weights: Floats, deltas: Floats, targets: Floats, omega: Floats) -> Floats:
    r"""Return the derivative of :func:`cost` by each weight, of shape (M,).

    .. math:: \frac{\partial J}{\partial \tilde E_i} =
        -2 \sum_{k=1}^K \Delta_{ik} (\bar g_k - \sum_{z=1}^M \tilde E_z \Delta_{zk}) \tag{19}
    .. math:: \frac{\partial J_p}{\partial \tilde E_i} =
        -2 \sum_{k=1}^K \omega_k \Delta_{ik} (\bar g_k - \sum_{z=1}^M \tilde E_z \Delta_{zk})
        \tag{21}
    """
    return -2 * (omega * (targets - weighted_estimate(deltas, weights))) @ deltas


def descend(deltas: Floats, targets: Floats, omega: Floats, start: float) -> Floats:
    r"""Return the weights (M,) that minimise :func:`cost`, none of them below zero.

    .. math:: \tilde E_i(n + 1) = \tilde E_i(n) - \eta(n) \frac{\partial J}{\partial \tilde E_i}
        \tag{18}

    The weights `start` at :func:`uniform_weight`, and :math:`\eta` is the best step along each
    line. We depart from the paper in the path, not in the optimum. The gradient alone zigzags for
    many thousands of steps, so the weights are rescaled (:func:`unit_columns`), and a direction is
    made conjugate to the last for as long as no weight meets or leaves zero.
    """
    deltas, scales = unit_columns(deltas, omega)
    weights = np.divide(start, scales, out=np.zeros_like(scales), where=scales > 0)
    flat_enough = TOLERANCE**2 * (omega @ targets**2)
    direction, last_norm = np.zeros_like(weights), np.inf
    for _ in range(MAX_STEPS):
        downhill = -gradient(weights, deltas, targets, omega) / 2
        free = downhill * (weights > 0)
        bound = np.maximum(downhill - free, 0)  # Of weights at zero, which can only rise.
        free_norm, bound_norm = float(free @ free), float(bound @ bound)  # Both squared.
        if free_norm + bound_norm <= flat_enough:
            break
        leaves_zero = bound_norm > free_norm
        direction = bound if leaves_zero else free + free_norm / last_norm * direction

        # The cost is a parabola along the line. Go to its lowest point, or until a weight is zero.
        lowest = downhill @ direction / (omega @ (deltas @ direction) ** 2)
        to_zero = steps_to_zero(weights, direction)
        eta = min(lowest, to_zero.min())
        weights = (weights + eta * direction) * (to_zero > eta)
        restarts = leaves_zero or eta < lowest
        last_norm = np.inf if restarts else free_norm  # Infinity drops the last direction.
    return weights * scales


def solve_exactly(deltas: Floats, targets: Floats, omega: Floats) -> Floats:
    """Return the optimum that :func:`descend` approaches, by non-negative least squares."""
    deltas, scales = unit_columns(deltas, omega)
    root, n_trajectories = np.sqrt(omega), deltas.shape[1]
    design = np.vstack([root[:, None] * deltas, RIDGE * np.eye(n_trajectories)])
    wanted = np.concatenate([root * targets, np.zeros(n_trajectories)])
    return nnls(design, wanted, maxiter=100 * n_trajectories)[0] * scales


def error_rate(targets: Floats, estimates: Floats, omega: Floats) -> Floats:
    r"""Return the share of wrong signs among the `estimates` (..., K).

    .. math:: \mathrm{Error} = \frac{\sum_k \omega_k
        [\mathrm{Sgn}(\bar g_k) \ne \mathrm{Sgn}(\hat g_k)]}{\sum_k \omega_k} \tag{22}
    """
    return ((targets > 0) != (estimates > 0)) @ omega / omega.sum()


# What the paper leaves to the reader. These also take stacks of problems.


def singular_modes(matrices: Floats) -> tuple[Floats, Floats]:
    """Return the singular values, largest first, and the left singular vectors of (..., m, n)."""
    n_rows, n_columns = matrices.shape[-2:]
    if n_rows > 2 * n_columns:
        vectors, values, _ = np.linalg.svd(matrices, full_matrices=False)
    else:  # An unfolding is usually wide, and its product with itself is far smaller.
        squares, vectors = np.linalg.eigh(matrices @ matrices.mT)
        values, vectors = np.sqrt(np.flip(squares, -1).clip(min=0)), np.flip(vectors, -1)
    return values * (values > _RESOLUTION * values[..., :1]), vectors


def within_modal_fit(values: Floats, modal_fit: float | Floats) -> Bools:
    """Mark the fewest leading modes whose singular `values` reach this share of their sum.

    The paper speaks of a share of the variance, but its 75% fit holds 98% of that (section 4.2).
    """
    before = values.cumsum(axis=-1) - values
    return (before < modal_fit * values.sum(axis=-1, keepdims=True)) & (values > 0)


def fix_signs(basis: Floats) -> Floats:
    """Make each column's largest entry positive; the last wins a tie, which gives the paper's G."""
    last_first = np.flipud(basis)
    largest = np.abs(last_first).round(9).argmax(axis=0)
    return basis * np.sign(last_first[largest, np.arange(basis.shape[1])])


def unit_columns(deltas: Floats, omega: Floats) -> tuple[Floats, Floats]:
    """Return `deltas` (..., K, M) with columns of weighted norm 1, and the factors (..., M).

    Deltas grow with the square of a trajectory's amplitude, and so span many orders of magnitude.
    """
    scales = unit_factors(np.sqrt(np.einsum("...k,...ki,...ki->...i", omega, deltas, deltas)))
    return deltas * scales[..., None, :], scales


def unit_factors(norms: Floats) -> Floats:
    """Return one over the deltas' `norms` (..., M), and 0 for a trajectory that does not move."""
    moves = norms > _RESOLUTION**2 * norms.max(axis=-1, keepdims=True)
    return np.divide(1, norms, out=np.zeros_like(norms), where=moves)


def steps_to_zero(weights: Floats, direction: Floats) -> Floats:
    """Return how far along `direction` each weight reaches zero; infinity if it never does."""
    return np.divide(weights, -direction, out=np.full_like(weights, np.inf), where=direction < 0)


def _column_space(cube: Floats, mode: int, modal_fit: float) -> Floats:
    """Return the leading left singular vectors of the cube, unfolded along `mode`."""
    with _tensorly() as tl:
        values, vectors = singular_modes(tl.unfold(cube, mode))
    return fix_signs(vectors[:, within_modal_fit(values, modal_fit)])
