"""When both feet land and leave the ground."""

from typing import NamedTuple

import numpy as np

from gaitstyle.core import Floats, Recording
from gaitstyle.preprocessing.limbs import SIDES
from gaitstyle.preprocessing.strides.events import foot_offs, heel_strikes, measure_gait
from gaitstyle.preprocessing.strides.kinds import gait_kinds, public_name
from gaitstyle.preprocessing.strides.walking import measure_motion, walking_faults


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
    return Steps(gait.forward, strikes, foot_offs(joints, gait), kinds)
