"""One pass of the walker before a pinhole camera: its unknowns, and the image that they give.

At time t the joint w(φ) lies at p = turn(heading) w(φ) + (forward, 0, 0), in the walker's frame at
the middle of the pass. With q = (right, up, towards the camera) of p, its image is::

    place + exp(zoom) turn(roll) (q₁₂ + off_axis q₃) / (1 - nearness q₃)

That is a pinhole camera at the distance 1 / nearness, which sees the middle of the pass at the
tangents `off_axis` from its axis. So the image's centre need not be known, and a nearness of 0 is
the orthographic camera. Phase and forward grow with time. Six quantities may also drift, along a
spline whose variance is estimated: so the walker may change pace or course, and the camera may pan
or zoom. A camera that follows the walker sees what a fixed one sees of a treadmill.
"""

from collections.abc import Mapping
from copy import copy
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.interpolate import BSpline

from gaitstyle.core import (
    Floats,
    InputError,
    camera_matrix,
    check_choice,
    check_number,
    check_positive,
    fourier_series,
)
from gaitstyle.preprocessing.tracks.search import USUAL_ELEVATION, Start
from gaitstyle.preprocessing.tracks.track import rotation
from gaitstyle.preprocessing.tracks.usual import STRIDE_LENGTH

#: Any of "focal_length" and "centre" in the image's unit, "tilt" in degrees downward, and
#: "y_axis", which is "down" or "up".
KnownCamera: TypeAlias = Mapping[str, Any]

# The quantities of a frame. Angles are in radians, lengths in the usual walker's mm.
N_QUANTITIES = 12
PHASE, FORWARD, HEADING, X, Y, ZOOM = range(6)
AZIMUTH, ELEVATION, ROLL, NEARNESS, OFF_X, OFF_Y = range(6, N_QUANTITIES)
PLACE, OFF_AXIS = [X, Y], [OFF_X, OFF_Y]
# A pass's unknowns are the quantities at its middle, these two rates, and the splines' weights.
CADENCE, SPEED = N_QUANTITIES, N_QUANTITIES + 1
_FIRST_WEIGHT = N_QUANTITIES + 2

# Standard deviations of the prior. The first of each pair is a steady walk before a fixed camera.
_DRIFTS = {
    PHASE: (0.004, 0.04),
    FORWARD: (8.0, 40.0),
    HEADING: (0.01, 0.04),
    X: (2.0, 30.0),
    Y: (2.0, 15.0),
    ZOOM: (0.002, 0.02),
}
_LEAST_DRIFT, _FIRST_DRIFT = np.transpose(list(_DRIFTS.values()))
_MOST_DRIFT = np.array([0.2, 300, 0.15, 3000, 1000, 0.5])
_SPREADS = {
    PHASE: 0.5,
    FORWARD: 1e-3,  # These two are 0 at the middle by definition.
    HEADING: 1e-6,
    X: 1e4,
    Y: 1e4,
    ZOOM: 1.0,
    AZIMUTH: 1.0,
    ELEVATION: np.radians(10),
    ROLL: np.radians(3),
    NEARNESS: 0.6e-4,
    OFF_X: 0.1,
    OFF_Y: 0.08,
    CADENCE: 0.5,
    SPEED: STRIDE_LENGTH,
}
_USUAL_NEARNESS = 1 / 6500
_FIRST_EXCHANGES = 0.2  # the share of a joint's keypoints that are the other side's
_KNOWN = 0.02  # of its prior spread: what is left of a quantity that the user gives
_LENS_ERROR = 0.15  # of a fitted focal length, and so of the angles from the image's centre
_SMALL_ANGLE = 1e-5
_LEAST_DEPTH = 0.1  # of the distance at the middle; keeps a stray step in front of the camera
_LARGEST_STEP = {PHASE: 0.1, AZIMUTH: 0.3, ELEVATION: 0.3, ZOOM: 0.3, NEARNESS: 1e-4}


class Image(NamedTuple):
    """The walker's image in each frame of a pass, and its derivatives."""

    points: Floats  # (frames, joints, 2)
    by_joint: Floats  # (frames, joints, 2, 3): by the joint's position on the walker
    by_quantity: Floats  # (frames, joints, 2, quantities)


def check_camera(camera: KnownCamera | None) -> None:
    """Refuse a known camera that the fit cannot use."""
    if camera is None:
        return
    if not isinstance(camera, Mapping):
        raise InputError(f"camera must be a dict, as {{'focal_length': 1500}}; got {camera!r}.")
    for key in camera:
        check_choice("Each key of camera", key, ("focal_length", "centre", "tilt", "y_axis"))
    check_choice("The camera's y_axis", camera.get("y_axis", "down"), ("down", "up"))
    check_positive("The camera's focal_length", camera.get("focal_length", 1))
    check_number("The camera's tilt", camera.get("tilt", 0))
    if "centre" in camera and np.shape(camera["centre"]) != (2,):
        raise InputError(f"The camera's centre must be (x, y); got {camera['centre']!r}.")


class Pass:
    """The unknowns of one pass. Its image is centred, and in the walker's mm at its middle."""

    def __init__(self, start: Start, camera: KnownCamera) -> None:
        self.track = track = start.track
        self.start, self.camera = start, camera
        self.middle = len(track.frames) // 2
        self.origin, self.unit = track.pelvis[self.middle], np.median(track.scale)
        self.keypoints = (track.points - self.origin) / self.unit
        self.sizes = (track.scale / self.unit)[:, None, None]
        self.exchanges = np.full(len(track.names), _FIRST_EXCHANGES)
        self.shake = np.zeros((len(track.frames), 1, 2))  # of the whole image, in each frame

        seconds = track.times - track.times[self.middle]
        self.cadence = np.polyfit(seconds, start.phases, 1)[0]
        strides = seconds * self.cadence
        spline = _spline(strides)
        n_unknowns = _FIRST_WEIGHT + len(_DRIFTS) * spline.shape[1]
        self.weights = np.arange(_FIRST_WEIGHT, n_unknowns).reshape(len(_DRIFTS), -1)
        self.design = np.tile(np.eye(N_QUANTITIES, n_unknowns), (len(strides), 1, 1))
        self.design[:, PHASE, CADENCE] = self.design[:, FORWARD, SPEED] = strides
        for quantity, columns in zip(_DRIFTS, self.weights, strict=True):
            self.design[:, quantity, columns] = spline

        self.drifts = _FIRST_DRIFT.copy()
        self.unknowns = np.zeros(n_unknowns)
        self._guess(start, strides)
        self.expected = np.append(self.unknowns[:_FIRST_WEIGHT], np.zeros(self.weights.size))
        self.expected[NEARNESS] = _USUAL_NEARNESS * (self.unknowns[SPEED] > STRIDE_LENGTH / 2)

    def _guess(self, start: Start, strides: Floats) -> None:
        """Set the unknowns from the pelvis's path and the walker's size."""
        azimuth, pelvis = np.radians(start.azimuth), self.track.names.index("pelvis")
        sizes, path = self.sizes.ravel(), self.keypoints[:, pelvis]
        approach = -np.polyfit(strides, 1 / sizes, 1)[0]
        crossing = np.polyfit(strides, path[:, 0] / sizes, 1)[0]
        along_view = approach / (2 * _USUAL_NEARNESS)
        # Growth against the way that the legs go is a zoom.
        speed = max(along_view * np.cos(azimuth), 0) - crossing * np.sin(azimuth)
        speed = np.clip(speed, -STRIDE_LENGTH, 1.2 * STRIDE_LENGTH)
        towards = speed * np.cos(azimuth)
        nearness = approach / towards if abs(towards) > STRIDE_LENGTH / 4 else _USUAL_NEARNESS
        self.unknowns[[AZIMUTH, ELEVATION]] = azimuth, np.radians(USUAL_ELEVATION)
        self.unknowns[[ROLL, SPEED, CADENCE]] = self.track.roll, speed, 1
        self.unknowns[NEARNESS] = np.clip(
            nearness, 0, 0.5 / max(np.abs(towards * strides).max(), 1)
        )

        self._follow(PHASE, start.phases - strides)
        self._follow(ZOOM, np.log(sizes * (1 - self.unknowns[NEARNESS] * towards * strides)))
        astray = path - self.image(np.zeros((5, 1, 3))).points[:, 0]
        self._follow(X, astray[:, 0])
        self._follow(Y, astray[:, 1])

    def _follow(self, quantity: int, values: Floats) -> None:
        """Fit a quantity's level and spline to its `values` in each frame."""
        columns = self.weights[quantity]
        spline, level = self.design[:, quantity, columns], np.median(values)
        ridge = spline.T @ spline + 0.1 * np.eye(len(columns))
        weights = np.linalg.solve(ridge, spline.T @ (values - level))
        self.unknowns[quantity], self.unknowns[columns] = level, weights
        self.drifts[quantity] = max(self.drifts[quantity], weights.std() / 2)

    @property
    def quantities(self) -> Floats:
        """Their values in each frame, of shape (frames, quantities)."""
        return self.design @ self.unknowns

    @property
    def phases(self) -> Floats:
        """Each frame's, in strides. They fall with time if the walker goes backward."""
        return self.design[:, PHASE] @ self.unknowns

    @property
    def n_strides(self) -> float:
        """Its length."""
        return float(np.ptp(self.phases))

    @property
    def span(self) -> tuple[float, float]:
        """The seconds of its first and last frame."""
        return float(self.track.times[0]), float(self.track.times[-1])

    def prior(self) -> tuple[Floats, Floats]:
        """Return the mean and the precision of each unknown."""
        mean = self.expected.copy()
        spreads = np.append(list(_SPREADS.values()), np.repeat(self.drifts, self.weights.shape[1]))
        if "tilt" in self.camera:
            mean[ELEVATION] = np.radians(self.camera["tilt"])
            spreads[ELEVATION] *= _KNOWN
        middle = self.design[self.middle] @ self.unknowns
        scale, nearness = np.exp(middle[ZOOM]) * self.unit, max(middle[NEARNESS], 0)
        if has_lens := "focal_length" in self.camera:
            mean[NEARNESS] = nearness = scale / self.camera["focal_length"]
            spreads[NEARNESS] *= _KNOWN
        if "centre" in self.camera:
            place = middle[PLACE] * self.unit + self.origin
            off_centre = place - self.track.axes @ self.camera["centre"]
            mean[OFF_AXIS] = off_centre @ rotation(middle[ROLL]) * nearness / scale
            by_lens = _LENS_ERROR * np.hypot(spreads[OFF_AXIS], mean[OFF_AXIS])
            spreads[OFF_AXIS] = _KNOWN * spreads[OFF_AXIS] if has_lens else by_lens
        return mean, spreads**-2.0

    def allowed_share(self, step: Floats) -> float:
        """Return how much of a `step` of the unknowns keeps near enough to trust its slopes."""
        changes = np.abs(self.design @ step).max(axis=0)[list(_LARGEST_STEP)]
        return 1 / max(1, (changes / list(_LARGEST_STEP.values())).max())

    def move(self, step: Floats, variances: Floats) -> None:
        """Take a step, and estimate each drift from its weights' posterior (MacKay 1992)."""
        self.unknowns += step
        determined = (1 - variances[self.weights] / self.drifts[:, None] ** 2).sum(axis=1)
        squares = np.square(self.unknowns[self.weights]).sum(axis=1)
        self.drifts = np.sqrt(squares / np.maximum(determined, 1e-6)).clip(
            _LEAST_DRIFT, _MOST_DRIFT
        )

    def view(self, change: Floats | float = 0.0) -> Floats:
        """Return the middle's azimuth and elevation in degrees, after a `change` of unknowns."""
        middle = self.design[self.middle] @ (self.unknowns + change)
        x, y, z = np.append(-middle[OFF_AXIS], 1) @ _camera_axes(middle)
        azimuth = np.angle((x + 1j * y) * np.exp(-1j * middle[HEADING]))
        return np.degrees([azimuth, np.arctan2(z, np.hypot(x, y))])

    def view_slopes(self) -> Floats:
        """Return the derivatives (2, unknowns) of :meth:`view`."""
        slopes, view = np.zeros((2, N_QUANTITIES)), self.view()
        for quantity in (HEADING, AZIMUTH, ELEVATION, OFF_X, OFF_Y):
            moved = self.view(_SMALL_ANGLE * (np.arange(len(self.unknowns)) == quantity)) - view
            slopes[:, quantity] = ((moved + 180) % 360 - 180) / _SMALL_ANGLE
        return slopes @ self.design[self.middle]

    def perspective_slopes(self, walker: Floats, weights: Floats) -> Floats:
        """Return the derivative by each unknown of the weighted sum of the image's `by_joint`."""
        slopes, now = np.zeros_like(self.unknowns), self.image(walker).by_joint
        for unknown in (ZOOM, AZIMUTH, ELEVATION, NEARNESS, OFF_X, OFF_Y, SPEED):
            moved, step = copy(self), _SMALL_ANGLE * _SPREADS[unknown]
            moved.unknowns = self.unknowns + step * (np.arange(len(slopes)) == unknown)
            slopes[unknown] = np.vdot(moved.image(walker).by_joint - now, weights) / step
        return slopes

    def image(self, walker: Floats) -> Image:
        """Film a `walker` of shape (postures, joints, 3)."""
        now, fixed = self.quantities, self.unknowns
        cos, sin = np.cos(now[:, HEADING]), np.sin(now[:, HEADING])
        turn = np.zeros((len(now), 3, 3))
        turn[:, 0, :2], turn[:, 1, :2], turn[:, 2, 2] = np.c_[cos, -sin], np.c_[sin, cos], 1
        body = fourier_series(walker, now[:, PHASE]) @ turn.mT
        velocity = fourier_series(_derivative(walker), now[:, PHASE]) @ turn.mT
        p = body + now[:, None, FORWARD, None] * [1, 0, 0]

        axes, roll = _camera_axes(fixed), rotation(fixed[ROLL])
        q = p @ axes.T
        towards = q[..., 2:]
        depth = np.maximum(1 - fixed[NEARNESS] * towards, _LEAST_DEPTH)
        gain = np.exp(now[:, None, ZOOM, None]) / depth
        flat = gain * ((q[..., :2] + fixed[OFF_AXIS] * towards) @ roll.T)
        by_towards = gain * (roll @ fixed[OFF_AXIS]) + flat * fixed[NEARNESS] / depth
        by_p = gain[..., None] * (roll @ axes[:2]) + by_towards[..., None] * axes[2]

        slopes = np.zeros((*flat.shape, N_QUANTITIES))
        slopes[..., PHASE] = np.einsum("tjda,tja->tjd", by_p, velocity)
        slopes[..., FORWARD] = by_p[..., 0]
        slopes[..., HEADING] = by_p[..., 1] * body[..., :1] - by_p[..., 0] * body[..., 1:2]
        slopes[..., 0, X] = slopes[..., 1, Y] = 1
        slopes[..., ZOOM] = flat
        slopes[..., AZIMUTH] = by_p[..., 0] * p[..., 1:2] - by_p[..., 1] * p[..., :1]
        slopes[..., ELEVATION] = by_towards * q[..., 1:2] - gain * towards * roll[:, 1]
        slopes[..., ROLL] = flat @ rotation(np.pi / 2).T
        slopes[..., NEARNESS] = flat * towards / depth
        slopes[..., OFF_AXIS] = (gain * towards)[..., None] * roll
        by_joint = (by_p.reshape(len(now), -1, 3) @ turn).reshape(by_p.shape)
        return Image(flat + now[:, None, PLACE], by_joint, slopes)


def _camera_axes(quantities: Floats) -> Floats:
    """Return image right, image up and the way towards the camera, as rows."""
    right, up = camera_matrix(*np.degrees(quantities[[AZIMUTH, ELEVATION]]))
    return np.array([right, up, np.cross(right, up)])


def _derivative(walker: Floats) -> Floats:
    """Return the Fourier series of the joints' velocities, a stride."""
    rates = 2 * np.pi * np.arange(1, len(walker) // 2 + 1)[:, None, None]
    velocity = np.zeros_like(walker)
    velocity[1::2], velocity[2::2] = -rates * walker[2::2], rates * walker[1::2]
    return velocity


def _spline(strides: Floats) -> Floats:
    """Return cubic B-splines (frames, n) with knots about a stride apart: too slow for a step."""
    n_spans = max(1, round(np.ptp(strides)))
    place = (strides - strides.min()) / np.ptp(strides) * n_spans
    return BSpline.design_matrix(place, np.arange(-3.0, n_spans + 4), 3).toarray()
