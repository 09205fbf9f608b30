"""When both feet land and leave the ground."""

from typing import NamedTuple

import numpy as np

from gaitstyle.core import Bools, Floats, Recording
from gaitstyle.preprocessing.limbs import SIDES, foot_point
from gaitstyle.preprocessing.signals.sampling import sample
from gaitstyle.preprocessing.strides.events import Gait, foot_offs, heel_strikes, measure_gait
from gaitstyle.preprocessing.strides.kinds import judge_spans, public_name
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
    strikes, offs = _forward_events(joints, gait)
    if gait.backward.any():
        # A backward walk is a forward one in reverse: the toe lands, and the heel leaves last.
        reverse = joints.replace(positions=joints.positions[::-1], confidence=None)
        heels, toes = _forward_events(reverse, measure_gait(reverse))
        strikes, offs = _joined(gait, strikes, toes), _joined(gait, offs, heels)

    spans = np.concatenate([_spans(own) for own in strikes])
    found = [None if fault else public_name(kind) for fault, kind in judge_spans(gait, spans)]
    if "running" in found:
        strides = sorted(
            (span.mean(), kind) for span, kind in zip(spans, found, strict=True) if kind
        )
        middles, kinds = zip(*strides, strict=True)
        for side, own in zip(SIDES, offs, strict=True):
            in_run = np.interp(own, middles, np.array(kinds) == "running") > 1 / 2
            own[in_run] = _push_offs(joints, side, own[in_run])
    n_left = len(_spans(strikes[0]))
    return Steps(gait.forward.copy(), strikes, offs, [found[:n_left], found[n_left:]])


def _forward_events(joints: Recording, gait: Gait) -> tuple[list[Floats], list[Floats]]:
    """Return both feet's strikes and offs by the rules of a forward walk."""
    strikes = [heel_strikes(gait, side) for side in range(len(SIDES))]
    return strikes, foot_offs(joints, gait, strikes)


def _joined(gait: Gait, forward: list[Floats], in_reverse: list[Floats]) -> list[Floats]:
    """Take each foot's events from `forward` or, where it goes backward, from reversed time."""
    last = (len(gait.backward) - 1) / gait.rate

    def goes_backward(times: Floats) -> Bools:
        return gait.backward[np.rint(times * gait.rate).astype(int)]

    return [
        np.union1d(own[~goes_backward(own)], (last - others)[goes_backward(last - others)])
        for own, others in zip(forward, in_reverse, strict=True)
    ]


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
