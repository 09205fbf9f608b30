"""Joint angles from joint centres, in degrees."""

import numpy as np

from gaitstyle.core import Floats
from gaitstyle.measures.walk import PELVIS_FRONT, SIDES, UP, Walk, first_between, known_median

LEG_ANGLES = ("hip_flexion", "knee_flexion", "ankle_dorsiflexion", "foot_progression")
#: Of the pelvis and the trunk; with -1 for those whose sign is the left side's.
BODY_ANGLES = {
    "pelvic_tilt": 1,
    "pelvic_obliquity": -1,
    "pelvic_rotation": -1,
    "trunk_flexion": 1,
    "trunk_lean": -1,
    "trunk_rotation": -1,
}
_FLAT, _STILL_FLAT = 0.3, 0.42  # of a stance: the forefoot is down, and the heel has not yet risen
_LEAST_ROLL = 3.0  # degrees by which the toe sinks after a strike of the heel
# Degrees by which markers on a flat foot may slope down from the heel; 11 at most in our files.
_STEEPEST_SOLE = 16.0


def frame_angles(walk: Walk) -> dict[str, Floats]:
    """Return every angle in every frame; :func:`joint_angles` defines them."""
    axes = np.stack(np.broadcast_arrays(walk.steps.forward, walk.leftward, UP))
    axes = axes.swapaxes(1, 2).copy()  # NumPy is far faster with the frames last

    def parts(vector: Floats) -> Floats:
        """Split a vector (frames, 3) into its forward, leftward and upward part."""
        return np.einsum("adf,df->af", axes, vector.T.copy())

    def segment(start: str, end: str) -> Floats:
        return parts(walk.point(end) - walk.point(start))

    tilt = -_elevation(segment("pelvis", PELVIS_FRONT))
    angles: dict[str, Floats] = {}
    feet: list[Floats] = [
        walk.point(f"{side}_toe") - walk.foot(side, "heel", "ankle") for side in SIDES
    ]
    for side, outward, foot, flat in zip(
        SIDES, (1, -1), feet, _flat_pitches(walk, feet), strict=True
    ):
        thigh = _swing(segment(f"{side}_hip", f"{side}_knee"))
        shank = segment(f"{side}_knee", f"{side}_ankle")
        ahead, left, up = segment(f"{side}_heel", f"{side}_toe")
        angles |= {
            f"{side}_hip_flexion": thigh if np.isnan(tilt).all() else thigh + tilt,
            f"{side}_knee_flexion": (thigh - _swing(shank) + 180) % 360 - 180,
            f"{side}_ankle_dorsiflexion": _between(shank, parts(foot)) - 90 - flat,
            f"{side}_foot_progression": _degrees(outward * left, np.hypot(ahead, up)),
        }
    hips, shoulders = segment("right_hip", "left_hip"), segment("right_shoulder", "left_shoulder")
    flanks = [segment(f"{side}_hip", f"{side}_shoulder") for side in SIDES]
    ahead, left, up = np.sum(flanks, axis=0)
    angles |= {
        "pelvic_tilt": tilt,
        "pelvic_obliquity": _elevation(hips),
        "pelvic_rotation": _degrees(hips[0], hips[1]),
        "trunk_flexion": _degrees(ahead, up),
        "trunk_lean": _degrees(left, up),
        "trunk_rotation": _degrees(shoulders[0], shoulders[1]),
    }
    return {
        name: own * np.nan if name.endswith(tuple(walk.unseen)) else own
        for name, own in angles.items()
    }


def _flat_pitches(walk: Walk, feet: list[Floats]) -> list[float]:
    """Return by how much the line of each foot (frames, 3) rises while its sole lies on the ground.

    That depends on where its points were put. A sole is known to lie flat only if it has rolled
    down from the heel, which a toe walker's does not, and if its heel is then low. Any other foot
    is taken to be marked like its partner, and failing that, a line from the heel to be level.
    """
    has_heels = {"left_heel", "right_heel"} <= set(walk.joints.names)
    pitches = []
    for foot, spans, offs in zip(feet, walk.strides, walk.steps.offs, strict=True):
        starts, ends = spans.T
        stances = first_between(offs, starts, ends) - starts
        times = starts[:, None] + np.outer(stances, [0, _FLAT, _STILL_FLAT])
        at_strike, flat, later = _elevation(walk.at(foot, times).T)
        # A heel that rises from the start also lowers the line, but goes on at that pace.
        by_the_heel = np.maximum(flat - later, 0) * _FLAT / (_STILL_FLAT - _FLAT)
        by_the_heel[stances < (ends - starts) / 2] = 0  # A runner's is flat only for a moment.
        first, last = walk.at(walk.point("pelvis"), spans.T)
        ahead, left, rise = (last - first).T
        ramp = _degrees(rise, np.fmax(np.hypot(ahead, left), 2 * walk.leg_length))
        rolls_down = known_median(at_strike - flat - by_the_heel) > _LEAST_ROLL
        pitch = known_median(flat - ramp)
        heel_is_up = has_heels and pitch < -_STEEPEST_SOLE
        pitches.append(pitch if rolls_down and not heel_is_up else np.nan)
    otherwise = 0.0 if has_heels else np.nan
    if not np.isnan(pitches).all():
        otherwise = float(np.nanmean(pitches))
    return [otherwise if np.isnan(pitch) else pitch for pitch in pitches]


def own_angles(angles: dict[str, Floats], side: str) -> dict[str, Floats]:
    """Return one side's angles, with those of the pelvis and the trunk in that side's signs."""
    legs = {f"{side}_{name}": angles[f"{side}_{name}"] for name in LEG_ANGLES}
    return legs | {
        f"{side}_{name}": angles[name] * (sign if side == "right" else 1)
        for name, sign in BODY_ANGLES.items()
    }


def _degrees(opposite: Floats, adjacent: Floats) -> Floats:
    """Return ``atan2`` in degrees; NaN for a segment without length."""
    has_length = (opposite != 0) | (adjacent != 0)
    return np.where(has_length, np.degrees(np.arctan2(opposite, adjacent)), np.nan)


def _swing(segment: Floats) -> Floats:
    """Return by how much a hanging segment points forward."""
    ahead, _, up = segment
    return _degrees(ahead, -up)


def _elevation(segment: Floats) -> Floats:
    ahead, left, up = segment
    return _degrees(up, np.hypot(ahead, left))


def _between(a: Floats, b: Floats) -> Floats:
    aa, ab, bb = (np.einsum("df,df->f", *pair) for pair in ((a, a), (a, b), (b, b)))
    return _degrees(np.sqrt(np.maximum(aa * bb - ab**2, 0)), ab)
