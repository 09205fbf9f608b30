"""A walk in the form that is measured: upright 3-D joints, their steps, and some strides."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaitstyle.core import Floats, Recording
from gaitstyle.preprocessing import Steps

SIDES = ("left", "right")
FOOT = ("heel", "ankle", "toe")
UP = np.array([0.0, 0.0, 1.0])
LEVEL = 1 - UP
#: A further point among the joints: from the pelvis, the way from the PSIS to the ASIS.
PELVIS_FRONT = "pelvis_front"

# Thigh plus shank over stature: the mean of the 18 adults of Schreiber and Moissenet (2019).
_LEG_IN_HEIGHTS = 0.472
_MM_A_METRE = 1000
_TO_THE_LEFT = np.cross(UP, np.eye(3))  # a quarter turn about the vertical


@dataclass(frozen=True)
class Walk:
    """What is measured.

    Attributes
    ----------
    joints : Recording
        In 3-D, with z up.
    steps : Steps
    strides : list of ndarray of shape (strides, 2)
        For each foot, the start and end in seconds of the strides to measure.
    unseen : frozenset of str
        The parameters and angles, without their side, that the source does not show.
    """

    joints: Recording
    steps: Steps
    strides: list[Floats]
    unseen: frozenset[str] = frozenset()

    def point(self, name: str) -> Floats:
        """Return a joint's path (frames, 3), which is NaN if the walk lacks it."""
        if name in self._paths:
            return self._paths[name]
        return np.full((self.joints.n_frames, 3), np.nan)

    @cached_property
    def _paths(self) -> dict[str, Floats]:
        return dict(zip(self.joints.names, self.joints.positions.swapaxes(0, 1), strict=True))

    def foot(self, side: str, *parts: str) -> Floats:
        """Return the path of the first of some `parts` that both feet have."""
        names = set(self.joints.names)
        shared = (part for part in parts if {f"left_{part}", f"right_{part}"} <= names)
        return self.point(f"{side}_{next(shared, None)}")

    def at(self, values: Floats, times: Floats) -> Floats:
        """Interpolate `values` (frames, n) at `times` of any shape; NaN where a time is."""
        frames = np.minimum(np.maximum(times * self.joints.rate, 0), len(values) - 1)
        frames = frames.round(6)  # so that a time on the last frame before a gap stays there
        known = np.fmax(frames, 0)  # NaN becomes 0
        before, after = known.astype(int), np.ceil(known).astype(int)
        start = values[before]
        return start + (frames - before)[..., None] * (values[after] - start)

    @cached_property
    def leftward(self) -> Floats:
        """The level direction (frames, 3) to the walker's left, in axes of either handedness."""
        across = self.steps.forward @ _TO_THE_LEFT
        parts = ("shoulder", "hip", "knee", "ankle", "heel")
        widths = [self.point(f"left_{part}") - self.point(f"right_{part}") for part in parts]
        return -across if np.nansum(np.array(widths) * across) < 0 else across

    @cached_property
    def soles(self) -> list[Floats]:
        """The level path (frames, 3) of the middle of each foot's points."""
        feet = ([self.point(f"{side}_{part}") for part in FOOT] for side in SIDES)
        return [known_mean(np.array(points)) * LEVEL for points in feet]

    @cached_property
    def leg_length(self) -> float:
        """Thigh plus shank, in the unit of the joints."""
        return self._bone("hip", "knee") + self._bone("knee", "ankle")

    @property
    def mm_per_height(self) -> float:
        """The mm that a unit of the joints would be, if the walker were 1 m tall."""
        return _LEG_IN_HEIGHTS * _MM_A_METRE / (self.leg_length or np.nan)

    def _bone(self, upper: str, lower: str) -> float:
        bones = [self.point(f"{side}_{upper}") - self.point(f"{side}_{lower}") for side in SIDES]
        return known_median(np.linalg.norm(bones, axis=-1))


def first_between(times: Floats, starts: Floats, ends: Floats) -> Floats:
    """Return the first of the sorted `times` in each span, or NaN."""
    first = np.append(times, np.inf)[np.searchsorted(times, starts, side="right")]
    return np.where(first < ends, first, np.nan)


def known_mean(values: Floats) -> Floats:
    """Average over axis 0 what is not NaN; NaN where all is, without NumPy's warning."""
    is_unknown = np.isnan(values)
    if len(values) and not is_unknown.any():
        return values.sum(axis=0) / len(values)
    n_known = len(values) - is_unknown.sum(axis=0)
    return np.where(is_unknown, 0, values).sum(axis=0) / np.where(n_known, n_known, np.nan)


def known_median(values: Floats) -> float:
    """Return the median of all values that are not NaN, or NaN."""
    known = np.sort(values[~np.isnan(values)])  # ten times as fast as np.median on a few values
    return (
        float(known[len(known) // 2] + known[(len(known) - 1) // 2]) / 2 if len(known) else np.nan
    )
