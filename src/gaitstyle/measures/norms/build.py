"""Whether a body was measured as the controls' were, as far as its proportions tell."""

import numpy as np

from gaitstyle.core import Cycle, Floats
from gaitstyle.measures.walk import SIDES, known_mean

# Lengths that a gait does not change, but that each marker set and tracker has in its own way.
_LENGTHS = {
    "hip width": [("left_hip", "right_hip")],
    "shoulder width": [("left_shoulder", "right_shoulder")],
    "trunk length": [(f"{side}_hip", f"{side}_shoulder") for side in SIDES],
}
_LEAST_SD = 0.06  # of a length's logarithm: what adults of one lab show; a few may happen to agree
_MOST_Z = 4.5  # A tracker also distorts the body of a walker who limps.


def builds(cycles: list[Cycle]) -> Floats:
    """Return the logarithms of some lengths in leg lengths, (walks, lengths); NaN in an image."""
    found = np.full((len(cycles), len(_LENGTHS)), np.nan)
    for i, cycle in enumerate(cycles):
        if cycle.n_dims == 3:
            found[i] = np.array([_length(cycle, b) for b in _LENGTHS.values()]) / leg_length(cycle)
    return np.log(found)


def describe_build(controls: Floats) -> Floats:
    """Return the mean and the standard deviation of the controls' :func:`builds`."""
    mean = known_mean(controls)
    return np.array([mean, np.maximum(np.sqrt(known_mean((controls - mean) ** 2)), _LEAST_SD)])


def other_builds(walks: Floats, usual: Floats) -> dict[int, str]:
    """Say, by the walk's number, how each body differs that is unlike the `usual` one."""
    mean, sd = usual
    z, causes = np.nan_to_num(np.abs(walks - mean) / sd), {}
    for i in np.flatnonzero(z.max(axis=1) > _MOST_Z).tolist():
        worst = z[i].argmax()
        ratio = np.exp(walks[i, worst] - mean[worst])
        causes[i] = f"the {list(_LENGTHS)[worst]} for the legs is {ratio:.2f} times the controls'"
    return causes


def leg_length(cycle: Cycle) -> float:
    """Return thigh plus shank in the cycle's unit, or NaN."""
    parts = (("hip", "knee"), ("knee", "ankle"))
    return sum(_length(cycle, [(f"{s}_{a}", f"{s}_{b}") for s in SIDES]) for a, b in parts)


def _length(cycle: Cycle, bones: list[tuple[str, str]]) -> float:
    """Return the mean length of those `bones` that the cycle shows, or NaN."""
    lengths = [
        np.linalg.norm(cycle.point(a) - cycle.point(b), axis=1).mean()
        for a, b in bones
        if {a, b} <= set(cycle.names)
    ]
    return float(known_mean(np.array(lengths))) or np.nan
