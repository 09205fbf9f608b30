"""When both feet land and leave the ground."""

from typing import NamedTuple

import numpy as np

from gaitstyle.core import Floats, Recording
from gaitstyle.preprocessing.limbs import SIDES, foot_point
from gaitstyle.preprocessing.signals.sampling import sample
from gaitstyle.preprocessing.strides.events import foot_offs, heel_strikes, measure_gait
from gaitstyle.preprocessing.strides.kinds import gait_kinds, public_name
from gaitstyle.preprocessing.strides.walking import measure_motion, walking_faults
from gaitstyle.preprocessing.vectors import length, or_zero

_TRAIL = np.linspace(0, 0.16, 81)  # seconds for which a runner's foot may trail after it leaves


class Steps(NamedTuple):
    """The steps of a recording. Each list has an entry for the left foot and one for the right.

    Attributes
    ----------
    forward : ndarray of shape (frames, 3)
        The level direction that the walker faces.
    strikes, offs : list of ndarray
        Seconds from the first frame.
    kinds : list of list
        For each span from one strike to the next, its kind of gait, or None if it is no stride.

    Examples
    --------
    >>> walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 4, 100)  # simulated
    >>> gs.preprocessing.find_steps(walk).forward.shape[1]
    3
    """

    forward: Floats
    strikes: list[Floats]
    offs: list[Floats]
    kinds: list[list[str | None]]

    def strides(self, gait: str | None = None) -> list[Floats]:
        """Return the start and end (strides, 2) of each foot's strides of one `gait`, or of any."""
        return [
            _spans(strikes)[[bool(kind) and gait in (None, kind) for kind in kinds]]
            for strikes, kinds in zip(self.strikes, self.kinds, strict=True)
        ]


def _spans(strikes: Floats) -> Floats:
    return np.column_stack([strikes[:-1], strikes[1:]])


def find_steps(joints: Recording) -> Steps:
    """Find the strikes and offs of both feet, and which of them bound a stride.

    Parameters
    ----------
    joints : Recording
        In 3-D, filtered, and upright as from :func:`orient`.

    Examples
    --------
    >>> walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 4, 100)  # simulated
    >>> left, right = gs.preprocessing.find_steps(walk).kinds
    >>> right
    ['walking', 'walking', 'walking']
    """
    gait = measure_gait(joints)
    sides = range(len(SIDES))
    strikes = [heel_strikes(gait, side) for side in sides]
    spans = np.concatenate([_spans(own) for own in strikes])
    found: list[str | None] = []
    if len(spans):
        motion = measure_motion(gait, spans)
        verdicts = zip(walking_faults(gait, spans, motion), gait_kinds(motion), strict=True)
        found = [None if fault else public_name(kind) for fault, kind in verdicts]
    n_left = len(strikes[0][1:])
    kinds = [found[:n_left], found[n_left:]]
    offs = foot_offs(joints, gait, strikes)
    if "running" in found:
        runs = np.array([kind == "running" for kind in found if kind], dtype=float)
        middles = spans[[bool(kind) for kind in found]].mean(axis=1)
        order = np.argsort(middles)
        for side, own in zip(SIDES, offs, strict=True):
            in_run = np.interp(own, middles[order], runs[order]) > 1 / 2
            own[in_run] = _push_offs(joints, side, own[in_run])
    return Steps(gait.forward, strikes, offs, kinds)


def _push_offs(joints: Recording, side: str, furthest: Floats) -> Floats:
    """Return when a runner's leg is longest, before each time that its foot is `furthest` behind.

    The foot trails on through the air, and leaves as the knee is straightest (Fellin et al. 2010).
    """
    top = f"{side}_hip" if f"{side}_hip" in joints.names else "pelvis"
    foot = f"{side}_ankle" if f"{side}_ankle" in joints.names else foot_point(joints.names, side)
    times = np.maximum(furthest[:, None] - _TRAIL, 0)
    leg = sample((joints.point(top) - joints.point(str(foot)))[:, None], times * joints.rate)
    longest = or_zero(length(leg[:, :, 0])).argmax(axis=1)
    return times[np.arange(len(times)), longest]
