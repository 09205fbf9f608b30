"""Whether a body was measured as the controls' were, as far as its bones tell."""

from itertools import product

import numpy as np

from gaitstyle.core import Cycle, Floats
from gaitstyle.measures.walk import SIDES, known_mean

# Lengths that a gait does not change, but that each marker set and tracker has in its own way.
_LENGTHS = {
    "hip width": [("left_hip", "right_hip")],
    "shoulder width": [("left_shoulder", "right_shoulder")],
    "trunk length": [(f"{side}_hip", f"{side}_shoulder") for side in SIDES],
}
_LIMBS = (("hip", "knee", "ankle"), ("shoulder", "elbow", "wrist"))
_RIGID = 0.005  # Bones of a mean cycle vary by this share even if those of its strides do not.
_TRAITS = (*(f"{name} for the legs" for name in _LENGTHS), "wobble of the bones' lengths")
# Of the traits' logarithms: what the adults of one lab show. A few of them may happen to agree.
_LEAST_SD = np.array([0.06, 0.06, 0.06, 0.2])
_MOST_Z = 4.5  # A tracker also distorts the body of a walker who limps.


def builds(cycles: list[Cycle]) -> Floats:
    """Return the logarithms of the traits, of shape (walks, traits); NaN in an image."""
    found = np.full((len(cycles), len(_TRAITS)), np.nan)
    for i, cycle in enumerate(cycles):
        if cycle.n_dims == 3:
            lengths = np.array([_length(cycle, bones) for bones in _LENGTHS.values()])
            found[i] = *lengths / leg_length(cycle), _wobble(cycle)
    return np.log(found)


def _wobble(cycle: Cycle) -> float:
    """Return by what share the bones of the steadiest limb vary, which tells of the tracker."""
    shares = []
    for side, limb in product(SIDES, _LIMBS):
        joints = [f"{side}_{joint}" for joint in limb]
        if set(joints) <= set(cycle.names):
            bones = np.linalg.norm(np.diff([cycle.point(name) for name in joints], axis=0), axis=2)
            shares.append(bones.std(axis=1).sum() / (bones.mean(axis=1).sum() or np.nan))
    return _RIGID + np.fmin.reduce(shares, initial=np.nan)


def describe_build(controls: Floats) -> Floats:
    """Return the mean and the standard deviation of the controls' :func:`builds`."""
    mean = known_mean(controls)
    return np.array([mean, np.maximum(np.sqrt(known_mean((controls - mean) ** 2)), _LEAST_SD)])


def other_builds(walks: Floats, usual: Floats) -> dict[int, str]:
    """Say, by the walk's number, how each body differs that is unlike the `usual` one."""
    mean, sd = usual
    signed = np.nan_to_num((walks - mean) / sd)
    # Less wobble is no sign of another tracker: slow walkers have it.
    z = np.where(np.arange(len(_TRAITS)) < len(_LENGTHS), np.abs(signed), signed)
    causes = {}
    for i in np.flatnonzero(z.max(axis=1) > _MOST_Z).tolist():
        worst = z[i].argmax()
        ratio = np.exp(walks[i, worst] - mean[worst])
        causes[i] = f"the {_TRAITS[worst]} is {ratio:.2f} times the controls'"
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
