"""What a norm looks at in a walk. Each side is seen as a left one, from its own heel strike."""

from collections.abc import Collection
from typing import TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from gaitstyle.core import Cycle, Floats, Measures, as_cycle, fourier_coefficients
from gaitstyle.measures.norms.build import leg_length
from gaitstyle.measures.walk import SIDES
from gaitstyle.synthesis import mirror

#: By the name of a measure without its side, an array of shape (walks, 2 sides, values).
Profiles: TypeAlias = dict[str, Floats]

# A norm is never narrower than what can be measured: degrees, leg lengths, a parameter's unit.
_LEAST_ANGLE_SD = 0.5
_LEAST_MOTION_SD = 0.001
PARAMETERS = {
    "speed": 0.02,
    "cadence": 1.0,
    "step_width": 3.0,
    "step_length_asymmetry": 0.01,
    "step_time_asymmetry": 0.01,
}

_MOVING = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
# People differ more than their two sides do, so a limp stands out best in left less right. Not so
# for the arms, which swing unevenly in health too.
_PAIRED_ANGLES, _PAIRED_JOINTS = ("hip", "knee"), ("shoulder", "hip", "knee", "ankle")
_HARMONICS = 2  # They hold nearly all of a joint's motion, and little of a tracker's noise.
# To hold out each control in turn asks for the same cycles again and again.
_MOTIONS: WeakKeyDictionary[Cycle, Floats] = WeakKeyDictionary()


def is_angle(name: str) -> bool:
    """Tell an angle's curve from a joint's motion, an asymmetry and a parameter."""
    return name not in PARAMETERS and not name.endswith(("_motion", "_asymmetry"))


def least_sd(name: str) -> float:
    """Return the least standard deviation that a norm gives a measure."""
    return PARAMETERS.get(name, _LEAST_MOTION_SD if "_motion" in name else _LEAST_ANGLE_SD)


def sided_names(name: str) -> list[str]:
    """Return the names under which a measure is reported: one a side, or one for both."""
    is_of_both = name in PARAMETERS or name.endswith("_asymmetry")
    return [name] if is_of_both else [f"{side}_{name}" for side in SIDES]


def _asymmetry(profile: Floats) -> Floats:
    """Return each side's values less the other side's."""
    return profile - np.flip(profile, axis=1)


def measure_profiles(measures: list[Measures], without: Collection[str]) -> Profiles:
    """Return the angle curves, their asymmetries, and the parameters but those `without`."""
    both = [(own, own.mirror()) for own in measures]
    angles = np.array([[side.angles for side in sides] for sides in both])
    profiles = {
        name.removeprefix("left_"): angles[..., i]
        for i, name in enumerate(measures[0].angle_names)
        if name.startswith("left_")
    }
    for joint in _PAIRED_ANGLES:
        curves = profiles[f"{joint}_flexion"]
        profiles[f"{joint}_flexion_asymmetry"] = _asymmetry(curves)
        profiles[f"{joint}_range_asymmetry"] = _asymmetry(np.ptp(curves, axis=2, keepdims=True))
    return profiles | {
        name: np.array([[[side.parameters[name]] for side in sides] for sides in both])
        for name in PARAMETERS
        if name not in without
    }


def motion_profiles(cycles: list[Cycle]) -> Profiles:
    """Return the harmonics of each joint's path, in leg lengths, and their asymmetries.

    They show what no angle does, such as a leg that swings outward. The joint's mean place is left
    out, since it tells of the body's build. An image's paths tell of the camera, and are NaN.
    """
    for cycle in cycles:
        if cycle not in _MOTIONS:
            _MOTIONS[cycle] = _motion(as_cycle(cycle))
    motions = np.array([_MOTIONS[cycle] for cycle in cycles])
    profiles = {f"{joint}_motion": motions[:, i] for i, joint in enumerate(_MOVING)}
    return profiles | {
        f"{joint}_motion_asymmetry": _asymmetry(profiles[f"{joint}_motion"])
        for joint in _PAIRED_JOINTS
    }


def _motion(cycle: Cycle) -> Floats:
    """Return one cycle's harmonics, of shape (joints, sides, values)."""
    motion = np.full((len(_MOVING), len(SIDES), 2 * _HARMONICS * 3), np.nan)
    if cycle.n_dims == 2:
        return motion
    for side, seen in enumerate([cycle, mirror(cycle)]):
        harmonics = fourier_coefficients(seen.positions, _HARMONICS)[1:]
        for i, joint in enumerate(_MOVING):
            if f"left_{joint}" in seen.names:
                motion[i, side] = harmonics[:, seen.names.index(f"left_{joint}")].ravel()
    return motion / leg_length(cycle)
