"""A walk in the form that is measured: upright 3-D joints, their steps, and the steady strides."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from gaitstyle.core import USUAL_STRIDE_TIME, Cycle, Floats, Recording, SkeletonError
from gaitstyle.preprocessing import GaitAnalysis, Steps, find_steps

SIDES = ("left", "right")
UP = np.array([0.0, 0.0, 1.0])
LEVEL = 1 - UP
N_PHASES = 50

_N_REPEATS = 3  # of a period, so that a stride of each foot lies clear of both ends
# These strides stay out of a cycle, but to leave them out here would hide variability.
_STILL_STEADY = (None, "unlike the other strides", "not the most typical", "gap in a joint")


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
    pelvis_front : ndarray of shape (frames, 3)
        From the middle of the PSIS to that of the ASIS; NaN without those markers.
    """

    joints: Recording
    steps: Steps
    strides: list[Floats]
    pelvis_front: Floats

    def point(self, name: str) -> Floats:
        """Return a joint's path (frames, 3), which is NaN if the walk lacks it."""
        if name in self.joints.names:
            return self.joints.point(name)
        return np.full((self.joints.n_frames, 3), np.nan)

    def foot(self, side: str, *parts: str) -> Floats:
        """Return the path of the first of some `parts` that both feet have."""
        names = set(self.joints.names)
        shared = (part for part in parts if {f"left_{part}", f"right_{part}"} <= names)
        return self.point(f"{side}_{next(shared, None)}")

    def at(self, values: Floats, times: Floats) -> Floats:
        """Interpolate `values` (frames, n) at `times` of any shape; NaN where a time is."""
        frames = np.clip(np.nan_to_num(times) * self.joints.rate, 0, len(values) - 1)
        before, after = np.floor(frames).astype(int), np.ceil(frames).astype(int)
        share = np.where(np.isnan(times), np.nan, frames - before)[..., None]
        return (1 - share) * values[before] + share * values[after]

    @cached_property
    def leftward(self) -> Floats:
        """The level direction (frames, 3) to the walker's left, in axes of either handedness."""
        across = np.cross(UP, self.steps.forward)
        parts = ("shoulder", "hip", "knee", "ankle", "heel")
        widths = [self.point(f"left_{part}") - self.point(f"right_{part}") for part in parts]
        return -across if np.nansum(np.array(widths) * across) < 0 else across

    @cached_property
    def leg_length(self) -> float:
        """Thigh plus shank, in the unit of the joints."""
        return self._bone("hip", "knee") + self._bone("knee", "ankle")

    def _bone(self, upper: str, lower: str) -> float:
        bones = [self.point(f"{side}_{upper}") - self.point(f"{side}_{lower}") for side in SIDES]
        lengths = np.linalg.norm(bones, axis=-1)
        known = lengths[~np.isnan(lengths)]
        return float(np.median(known)) if len(known) else np.nan


def known_mean(values: Floats) -> Floats:
    """Average over axis 0 what is not NaN; NaN where all is, without NumPy's warning."""
    n_known = np.sum(~np.isnan(values), axis=0)
    return np.nansum(values, axis=0) / np.where(n_known, n_known, np.nan)


def spans_of(strikes: Floats) -> Floats:
    """Return the spans (n, 2) from each strike to the next."""
    return np.column_stack([strikes[:-1], strikes[1:]])


def steady_spans(analysis: GaitAnalysis) -> Floats:
    """Return the spans (n, 2), in seconds, over which preprocessing found the walk steady."""
    spans = [(start, end) for start, end, why in analysis.strides if why in _STILL_STEADY]
    return np.reshape(spans, (-1, 2))


def walk_of_analysis(analysis: GaitAnalysis) -> Walk:
    """Return a preprocessed recording with the steady strides of both feet."""
    joints = cast(Recording, analysis.joints)
    steps = find_steps(joints)
    strides = [
        spans_of(strikes)[np.array([kind == analysis.gait for kind in kinds], dtype=bool)]
        for strikes, kinds in zip(steps.strikes, steps.kinds, strict=True)
    ]
    return Walk(joints, steps, strides, np.full((joints.n_frames, 3), np.nan))


def walk_of_cycle(cycle: Cycle) -> Walk:
    """Return a 3-D cycle, repeated on the spot, with a stride of each foot."""
    if cycle.n_dims == 2:
        cycle = cycle.replace(positions=np.full((cycle.n_frames, len(cycle.names), 3), np.nan))
    seconds = cycle.duration or USUAL_STRIDE_TIME
    seen = ~np.isnan(cycle.positions).all(axis=(0, 2))
    points = {name: cycle.point(name) for name in np.array(cycle.names)[seen]}
    points.setdefault("pelvis", np.zeros((cycle.n_frames, 3)))  # A cycle's origin is its mean.
    positions = np.tile(np.stack(list(points.values()), axis=1), (_N_REPEATS, 1, 1))
    joints = Recording(positions, list(points), cycle.n_frames / seconds, cycle.unit)
    forward = np.tile([1.0, 0, 0], (joints.n_frames, 1))
    no_events: list[Floats] = [np.empty(0), np.empty(0)]
    try:
        steps = find_steps(joints)._replace(forward=forward)
    except SkeletonError:  # It lacks a foot.
        steps = Steps(forward, np.zeros(len(forward), bool), no_events, no_events, [[], []])
    return _with_middle_strides(Walk(joints, steps, [], forward * np.nan))


def _with_middle_strides(walk: Walk) -> Walk:
    """Give each foot of a repeated period the stride that begins in its middle."""
    seconds = walk.joints.duration / _N_REPEATS
    strides = []
    for side, strikes in enumerate(walk.steps.strikes):
        # Without a strike, a cycle's convention holds: the left foot's is at its start.
        starts = strikes if len(strikes) else np.array([seconds * (1 + side / 2)])
        start = starts[np.argmin(np.abs(starts - seconds))]
        strides.append(np.array([[start, start + seconds]]))
    return replace(walk, strides=strides)
