"""How a walker is placed in an image: view, roll, phase and scale.

Walkers are arrays of shape (..., axes, 5, joints): the five Fourier postures, axis by axis, so
that a camera is a matrix product from the left. A pose is a row of five numbers, indexed by the
constants below: three angles and a phase in radians, and the logarithm of the scale.
"""

from collections.abc import Sequence

import numpy as np

from gaitstyle.core import Floats, camera_matrix
from gaitstyle.eigenwalker.zhang_troje import N_POSTURES

N_POSE = 5
AZIMUTH, ELEVATION, ROLL, PHASE, SCALE = range(N_POSE)
VIEW = slice(AZIMUTH, ELEVATION + 1)

_QUARTER_TURN = np.array([[0.0, -1.0], [1.0, 0.0]])
_SPIN = np.array([[0.0, 1.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 0.0, 0.0]])  # dC/dα = C _SPIN
_TIME_DERIVATIVE = np.zeros((N_POSTURES, N_POSTURES))
_TIME_DERIVATIVE[1:, 1:] = np.kron(np.diag([1.0, 2.0]), _QUARTER_TURN)
_START_PHASES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_MEAN_SQUARES = np.array([1, 0.5, 0.5, 0.5, 0.5])  # of 1, and of each sine and cosine
_FLAT_WALKER = 1e-9  # A ridge, as a share of the trace, for a mean walker that lies in a plane.


def by_axis(rows: Floats, n_dims: int = 3) -> Floats:
    """Turn rows of features, ordered (5, joints, n_dims), into walkers."""
    postures = rows.reshape(*rows.shape[:-1], N_POSTURES, -1, n_dims)
    return np.ascontiguousarray(np.moveaxis(postures, -1, -3))


def as_rows(walkers: Floats) -> Floats:
    """Undo :func:`by_axis`."""
    return np.moveaxis(walkers, -3, -1).reshape(*walkers.shape[:-3], -1)


def cameras(poses: Floats, n_dims: int) -> Floats:
    """Return each pose's upright camera, (n, n_dims, 3); in 3-D, nothing is projected away."""
    if n_dims == 3:
        return np.broadcast_to(np.eye(3), (len(poses), 3, 3))
    return camera_matrix(*np.degrees(poses[:, VIEW]).T)


def line_of_sight(camera: Floats) -> Floats:
    """Return the unit vector from the walker to a `camera` (2, 3): image right cross image up."""
    (a, b, c), (d, e, f) = camera.tolist()  # np.cross takes ten times as long.
    return np.array([b * f - c * e, c * d - a * f, a * e - b * d])


def transform_axes(matrices: Floats, walkers: Floats) -> Floats:
    """Apply matrices (..., new axes, axes) to walkers (..., axes, 5, joints)."""
    flat = matrices @ walkers.reshape(*walkers.shape[:-2], -1)
    return flat.reshape(*flat.shape[:-1], *walkers.shape[-2:])


def rotation(angles: Floats) -> Floats:
    """Return the matrices (n, 2, 2) that turn counterclockwise by `angles` radians."""
    return np.cos(angles)[:, None, None] * np.eye(2) + np.sin(angles)[:, None, None] * _QUARTER_TURN


def advance(phases: Floats) -> Floats:
    """Return the matrices (n, 5, 5) that start a stride `phases` radians later."""
    matrices = np.zeros((len(phases), N_POSTURES, N_POSTURES))
    matrices[:, 0, 0] = 1
    matrices[:, 1:3, 1:3], matrices[:, 3:, 3:] = rotation(phases), rotation(2 * phases)
    return matrices


def centered(walkers: Floats) -> Floats:
    """Return the walkers with the centroid of their mean posture at the origin."""
    moved = walkers.copy()
    moved[..., 0, :] -= moved[..., 0, :].mean(axis=-1, keepdims=True)
    return moved


def phase_lags(walkers: Floats, mean: Floats) -> Floats:
    """Return the share of a stride, from -0.5 to 0.5, by which each 3-D walker is off the `mean`.

    It goes by the first harmonic of the joints that are not NaN.
    """
    swings, usual = (each[..., 1, :] + 1j * each[..., 2, :] for each in (walkers, mean))
    return np.angle(np.nansum(swings * usual.conj(), axis=(1, 2))) / (2 * np.pi)


def root_mean_square(walkers: Floats) -> Floats:
    """Return the root mean square length of the joints' vectors over a stride (Parseval)."""
    shares = np.repeat(_MEAN_SQUARES, walkers.shape[-1]) / walkers.shape[-1]
    return np.sqrt((np.square(walkers).reshape(*walkers.shape[:2], -1) @ shares).sum(axis=1))


def align(observed: Floats, poses: Floats, unknowns: Sequence[int]) -> Floats:
    """Undo the roll, phase and scale of `poses`, as far as they are among the `unknowns`."""
    if ROLL in unknowns:
        observed = transform_axes(rotation(-poses[:, ROLL]), observed)
    if PHASE in unknowns:
        observed = advance(-poses[:, PHASE])[:, None] @ observed
    if SCALE in unknowns:
        observed = observed * np.exp(-poses[:, SCALE, None, None, None])
    return observed


def image_and_tangents(walker: Floats, camera: Floats, unknowns: Sequence[int]) -> Floats:
    """Return the image of one `walker` (3, 5, joints), then its derivative by each unknown.

    Returns
    -------
    ndarray of shape (1 + len(unknowns), dims, 5, joints)
    """
    changes = {PHASE: camera, SCALE: camera}
    if len(camera) == 2:
        tipped = np.array([np.zeros(3), -line_of_sight(camera)])  # Image up tips away from it.
        changes |= {AZIMUTH: camera @ _SPIN, ELEVATION: tipped, ROLL: _QUARTER_TURN @ camera}
    images = transform_axes(np.array([camera, *(changes[part] for part in unknowns)]), walker)
    if PHASE in unknowns:
        images[1 + unknowns.index(PHASE)] = _TIME_DERIVATIVE @ images[0]
    return images


def starting_poses(
    observed: Floats, mean: Floats, weights: Floats, given: Floats, unknowns: Sequence[int]
) -> Floats:
    """Read rough poses (starts, n, 5) off the affine map that best takes the `mean` to each image.

    The `weights` are the mean, or for generalised least squares the mean over a covariance.
    An unknown phase gives two starts. Half a stride later, seen from the mirrored azimuth, the
    limbs swing just the same; only a full fit can tell the two apart.
    """
    n, n_dims = observed.shape[:2]
    phases = _START_PHASES if PHASE in unknowns else _START_PHASES[:1]
    shifted = advance(phases)[:, None] @ weights if PHASE in unknowns else weights
    products = observed.reshape(n * n_dims, -1) @ shifted.reshape(3 * len(phases), -1).T
    products = products.reshape(n, n_dims, -1, 3)
    moments = weights.reshape(3, -1) @ mean.reshape(3, -1).T
    moments += _FLAT_WALKER * moments.trace() * np.eye(3)
    maps = (products.reshape(-1, 3) @ np.linalg.inv(moments)).reshape(products.shape)
    best = np.einsum("ndpa,ndpa->np", maps, products).argmax(axis=1)

    starts = []
    half_later = (best + len(phases) // 2) % len(phases)
    for index in (best, half_later) if PHASE in unknowns else (best,):
        affine, poses = maps[np.arange(n), :, index], given.copy()
        poses[:, PHASE] = phases[index]
        if ROLL in unknowns:  # the body's long axis points up in an upright image
            poses[:, ROLL] = np.arctan2(-affine[:, 0, 2], affine[:, 1, 2])
            affine = rotation(-poses[:, ROLL]) @ affine
        if AZIMUTH in unknowns:
            poses[:, AZIMUTH] = azimuth = np.arctan2(-affine[:, 0, 0], affine[:, 0, 1])
            tilt = affine[:, 1, 0] * np.cos(azimuth) + affine[:, 1, 1] * np.sin(azimuth)
            poses[:, ELEVATION] = np.arctan2(-tilt, np.abs(affine[:, 1, 2]))
        starts.append(poses)
    return np.array(starts)
