"""A track of keypoints, turned upright, with the walker's rough place and size in each frame."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from gaitstyle.core import Bools, Floats, InputError, Ints, NoGaitError, Recording, running_median
from gaitstyle.preprocessing.limbs import SIDES
from gaitstyle.preprocessing.signals.gaps import missing
from gaitstyle.preprocessing.tracks.usual import usual_walker

_LEVEL = np.radians(10)  # A body that leans less than this says nothing about the camera's roll.
_STEADY_SECONDS = 0.3  # A glitch of the walker's size is shorter than half of this.
_EDGE = 0.002  # of most keypoints' extent: how closely a tracker pins points to the picture's edge
_FEWEST_PINNED, _BANDS_INSIDE = 5, 5
_FEWEST_FRAMES = 6
_LEAP = 700  # mm from where the walker was heading
_BY_GROWTH = 3000  # mm from a near camera, at which a change of size is taken for a step
_GLITCH_FRAMES = 9  # A leap that is undone within half of these is the tracker's slip.
_OUTSIDE = 10  # per cent of the keypoints that a tracker may put above a picture's first row
_BENT, _APART = 30, 150  # mm by which knees lead, and the sides part, when that is plain to see
_CLEARLY_SURER, _CLEAR_GROWTH = 0.02, 0.15  # shares of the confidence and the size, beyond noise


class Track(NamedTuple):
    """The frames of a clip that show the pelvis and a foot.

    Attributes
    ----------
    names : tuple of str
    rate : float
    frames : ndarray of int, of shape (frames,)
        Their numbers in the recording.
    points : ndarray of shape (frames, joints, 2)
        Image right and up; 0 where unseen.
    confidence : ndarray of shape (frames, joints)
        0 where unseen.
    scale : ndarray of shape (frames,)
        Image units to a mm of the usual walker.
    axes : ndarray of shape (2, 2)
        Image right and up in the recording's coordinates, as rows.
    roll : float
        The camera's, roughly, in radians.
    """

    names: tuple[str, ...]
    rate: float
    frames: Ints
    points: Floats
    confidence: Floats
    scale: Floats
    axes: Floats
    roll: float

    @property
    def times(self) -> Floats:
        """Seconds from the recording's first frame."""
        return self.frames / self.rate

    @property
    def pelvis(self) -> Floats:
        """Its place in the image, of shape (frames, 2)."""
        return self.points[:, self.names.index("pelvis")]

    @property
    def picture(self) -> str:
        """How the recording's coordinates were read."""
        if self.axes[1, 1] == 0:
            return "on its side"
        if self.axes[0, 0] < 0:
            return "upside down"
        return "y up" if self.axes[1, 1] > 0 else "upright"

    def leaps(self) -> Bools:
        """Mark the steps from frame to frame in which the body lands somewhere else, and stays."""
        pelvis = median_filter(self.pelvis, (_GLITCH_FRAMES, 1), mode="nearest")
        across = np.diff(pelvis, axis=0) / self.scale[1:, None]
        steps = np.column_stack([across, _BY_GROWTH * np.diff(np.log(self.scale))])
        waits = np.diff(self.times)[:, None]
        velocity = median_filter(steps / waits, (_GLITCH_FRAMES, 1), mode="mirror")
        return np.linalg.norm(steps - velocity * waits, axis=1) > _LEAP

    def part(self, rows: slice | Ints) -> "Track":
        """Return some of the frames."""
        return self._replace(
            frames=self.frames[rows],
            points=self.points[rows],
            confidence=self.confidence[rows],
            scale=self.scale[rows],
        )


def rotation(angle: float) -> Floats:
    """Return the matrix that turns an image anticlockwise by `angle` radians."""
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def leg_joints(names: tuple[str, ...]) -> Bools:
    """Mark the joints from the knees down."""
    return np.array([name.endswith(("knee", "ankle", "heel", "toe")) for name in names])


def pinned_to_edge(positions: Floats) -> Bools:
    """Mark the keypoints (frames, points, 2) that pile up on the outermost row or column.

    Trackers put there what has left the picture. A limb that turns back leaves no such pile.
    """
    pinned = np.zeros(positions.shape[:2], dtype=bool)
    seen = positions[~missing(positions)]
    if not len(seen):
        return pinned
    band = _EDGE * np.ptp(np.percentile(seen, [10, 90], axis=0), axis=0).min()
    for inside in (positions - seen.min(axis=0), seen.max(axis=0) - positions):
        on_edge = inside < band
        n_on_edge = on_edge.sum(axis=(0, 1))
        n_nearby = (inside < _BANDS_INSIDE * band).sum(axis=(0, 1)) - n_on_edge
        pinned |= (on_edge & (n_on_edge >= _FEWEST_PINNED + 4 * n_nearby)).any(axis=2)
    return pinned


def _upright_axes(joints: Recording, y_axis: str | None) -> tuple[Floats, float]:
    """Return a picture's right and up as rows, and the roll that this quarter turn leaves."""
    feet = [name.endswith(("ankle", "heel", "toe")) for name in joints.names]
    legs = (joints.point("pelvis")[:, None] - joints.positions[:, feet]).reshape(-1, 2)
    legs = legs[np.linalg.norm(legs, axis=1) > 0]
    if not len(legs):
        raise NoGaitError(
            "no gait: the pelvis and a foot are never seen together inside the picture."
        )
    up = (legs / np.linalg.norm(legs, axis=1, keepdims=True)).mean(axis=0)
    x, y = np.where(up < 0, -1.0, 1.0)
    axes = np.array([[0, x], [x, 0]]) if abs(up[0]) > abs(up[1]) else np.diag([-y, y])
    if (y_axis or _y_axis(joints, head_is_high=axes[1, 1] > 0)) == "up":
        axes[0] *= -1
    right, high = axes @ up
    return axes, float(np.arctan2(-right, high))


def _y_axis(joints: Recording, head_is_high: bool) -> str:
    """Say whether y counts "down", as a picture's rows do, or "up".

    With the head at the higher y, either y points up or a picture is upside down. The one is the
    other's mirror image, and a body is too nearly symmetric to tell them apart.
    """
    if not head_is_high or (joints.unit == "px" and joints.image_size is not None):
        return "down"
    if joints.unit != "px":
        return "up"
    x_is_negative, y_is_negative = np.nanpercentile(joints.positions, _OUTSIDE, axis=(0, 1)) < 0
    if joints.confidence is not None:  # A pose estimator counts rows, unless y alone was negated.
        return "up" if y_is_negative and not x_is_negative else "down"
    if y_is_negative:
        return "up"
    raise InputError(
        "the head is at the higher y, so either y points up or the picture is upside down, and "
        'the one is the mirror image of the other. Pass GaitPreprocessor(camera={"y_axis": "up"}) '
        'if y points up, or camera={"y_axis": "down"} if the picture is upside down. Or say it in '
        "the recording: negate a y that points up, or give a picture its image_size."
    )


def _is_mirrored(track: Track) -> bool:
    """Whether the tracker's left and right show that this is the mirror image of its picture.

    Whoever faces image right shows their right side, which a tracker sees more surely. And whoever
    has their left side on image right faces the camera, and grows.
    """

    def mean_of(values: Floats, *parts: str) -> Floats:
        chosen = [any(part in name for part in parts) for name in track.names]
        seen = (track.confidence > 0) & chosen
        return np.ma.masked_array(values, ~seen).mean(axis=1).filled(np.nan)

    x = (track.points[..., 0] - track.pelvis[:, :1]) / track.scale[:, None]
    faces_right = np.tanh((mean_of(x, "knee") - mean_of(x, "ankle") / 2) / _BENT)
    left, right = (track.confidence[:, np.char.startswith(track.names, s)].sum(1) for s in SIDES)
    near_is_surer = np.nansum(faces_right * (right - left)) / np.sum(right + left)
    if abs(near_is_surer) > _CLEARLY_SURER:
        return bool(near_is_surer < 0)

    # This comes second, since a zoom or a back that is taken for the front deceives it.
    faces_camera = np.tanh((mean_of(x, "left") - mean_of(x, "right")) / _APART)
    growth = np.diff(np.log(track.scale)) * ~track.leaps()
    return bool(np.nansum(faces_camera[1:] * growth) < -_CLEAR_GROWTH)


def as_track(joints: Recording, y_axis: str | None = None) -> Track:
    """Turn 2-D joints upright, and measure the walker's size in each frame."""
    axes, lean = _upright_axes(joints, y_axis)
    roll = lean if abs(lean) > 1.5 * _LEVEL else 0.0
    seen = ~missing(joints.positions)
    points = np.where(seen[..., None], joints.positions @ axes.T, 0)
    confidence = seen * (1.0 if joints.confidence is None else np.nan_to_num(joints.confidence))

    # Regress the joints' heights in the image on their usual ones, which no exchange alters.
    pelvis = joints.names.index("pelvis")
    usual = usual_walker(joints.names).mean[0, :, 2] * (confidence > 0)
    heights = (points - points[:, pelvis, None]) @ rotation(roll)[:, 1]
    products = (usual * heights).sum(axis=1)
    has_leg = (confidence[:, leg_joints(joints.names)] > 0).any(axis=1)
    frames = np.flatnonzero(seen[:, pelvis] & has_leg & (products > 0))
    if len(frames) < _FEWEST_FRAMES:
        raise NoGaitError(
            f"no gait: a stride needs {_FEWEST_FRAMES} frames, and it has {len(frames)} "
            "that show the pelvis and a leg inside the picture."
        )
    scale = products[frames] / np.square(usual[frames]).sum(axis=1)
    scale = running_median(scale, round(_STEADY_SECONDS * joints.rate) | 1, "reflect")
    track = Track(
        joints.names, joints.rate, frames, points[frames], confidence[frames], scale, axes, roll
    )
    # People also turn a pose estimator's rows into heights, by taking them from the picture's.
    is_assumed = track.picture == "upside down" and not (y_axis or joints.image_size)
    return as_track(joints, "up") if is_assumed and _is_mirrored(track) else track
