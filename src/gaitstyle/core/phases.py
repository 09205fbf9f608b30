"""Parts of a stride, which is a circle: its last phase is next to its first."""

import numpy as np

from gaitstyle.core.types import Ints

_LAST_PHASE = 0.975  # or later; the last of 50 is 0.98


def stretches(signs: np.ndarray) -> list[Ints]:
    """Return the phases of each run of one sign; `signs` is 0 where a phase belongs to none."""
    starts = np.flatnonzero(signs != np.roll(signs, 1))
    if len(starts) == 0:
        starts = np.array([0])
    around = np.roll(np.arange(len(signs)), -starts[0])
    return [run for run in np.split(around, starts[1:] - starts[0]) if signs[run[0]]]


def describe_stretch(start: float, end: float) -> str:
    """Say where in the stride a stretch lies, from the shares of its first and last phase."""
    if start == end:
        return f"at {start:.0%} of the stride"
    if start == 0 and end >= _LAST_PHASE:
        return "throughout the stride"
    if end < start:
        return f"from {start:.0%} of the stride to {end:.0%} of the next"
    return f"from {start:.0%} to {end:.0%} of the stride"
