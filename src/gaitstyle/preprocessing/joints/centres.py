"""From the sources of a body's joints to their centres. Each step changes the body's tracks."""

from functools import cache, cached_property, partial

import numpy as np

from gaitstyle.core import Floats, SkeletonError
from gaitstyle.preprocessing.joints.body import Body, count_seen
from gaitstyle.preprocessing.joints.clusters import FEWEST_IN_CLUSTER, common_point
from gaitstyle.preprocessing.joints.sources import PELVIS_WITHOUT_HIPS, Source
from gaitstyle.preprocessing.limbs import SIDES, foot_point
from gaitstyle.preprocessing.signals.gaps import borrow
from gaitstyle.preprocessing.signals.sampling import spread
from gaitstyle.preprocessing.vectors import (
    across,
    cross,
    direction,
    distance,
    dot,
    length,
    median,
    typical,
)

# The hip centre from the midpoint of the ASIS, in inter-ASIS distances (Bell et al. 1990).
_HIP_OUTWARD, _HIP_BACK, _HIP_DOWN = 0.36, 0.19, 0.30
_FRAMES_CHECKED = 500
_MOST_SKEW = 1.3  # of the two ASIS's distances from the back; and of the back's width to theirs
# How far a lone skin marker lies from the centre, in hip-to-ankle lengths. The knee's and the
# ankle's are medians of real children and adults with medial markers or modelled centres.
_INWARD = {"knee_lateral": 0.08, "ankle_lateral": 0.06, "trochanter": 0.11}
_BELOW_ACROMION = 0.06
_FOOT_PARTS = ("ankle", "heel", "toe")  # the first that both sides have ends that length
# A first guess at the ankle: a share of the way from heel to toe, then a share of the leg up.
_ANKLE_FORWARD, _ANKLE_UP = 0.25, 0.05
_CLUSTER_SEEN = 0.95  # of the frames of its third best marker, for a further one to join the fit
_CLUSTERS_AROUND = {"knee": ("thigh", "shank"), "ankle": ("foot", "shank")}
# Seconds of a gap that a joint's next source may bridge, and that the ankle may for the heel.
_LONGEST_LOAN, _LONGEST_HEEL_LOAN = 2.0, 0.4
_HEEL_SEEN = 0.9  # of the ankle's frames, for the heel to time the strikes
# A named pelvis or neck is real if it lies within this many leg lengths of the hips' or shoulders'
# midpoint, in this share of the frames.
_MIDLINE_REACH, _MIDLINE_NEAR = 0.35, 0.7


def find_centres(body: Body) -> None:
    """Move the tracks of `body` to the joint centres, and add those that others imply."""
    centres = _Centres(body)
    hips = [joint for joint in body.sources if joint.endswith("hip")]
    for hip in hips:  # first, since the others need the pelvis's frame
        centres.settle(hip)
    for joint in body.sources:
        if joint not in hips:
            centres.settle(joint)
    if body.is_3d:
        _add_clusters(body)
    _bridge_heels(body)
    _complete_midline(body)


class _Centres:
    """Finds the centre that each source of a body implies, and keeps what several of them need."""

    def __init__(self, body: Body) -> None:
        self.body = body
        self._below_pelvis = cache(partial(_below_pelvis, body))

    def settle(self, joint: str) -> None:
        """Track a joint by its first source, and bridge the gaps with the motion of the others."""
        body = self.body
        first, *others = body.sources[joint]
        path = self._centre(joint, first, body.tracks[joint])
        for source in others if others and count_seen(path) < len(path) else ():
            if (np.isnan(path[:, 0]) & body.shown(source.points)).any():
                other = self._centre(joint, source, body.mean(source.points))
                path = borrow(path, other, _LONGEST_LOAN * body.rate)
        body.tracks[joint] = path

    def _centre(self, joint: str, source: Source, mean: Floats) -> Floats:
        """Move the `mean` of a source's points under the skin, so that marker sets agree."""
        if not self.body.is_3d:
            return mean
        side, _, landmark = source.landmarks[0].partition("_")
        if landmark == "asis" and joint.endswith("hip"):
            hips = self._below_pelvis(source)
            return hips.get(joint, mean)
        if len(source.points) > 1:
            return mean
        if landmark == "acromion":
            return mean + _BELOW_ACROMION * self._downward
        if landmark in _INWARD:
            leftward = self._across_trochanters if landmark == "trochanter" else self._leftward
            return mean + _INWARD[landmark] * (-leftward if side == "left" else leftward)
        return mean

    def _step(self, start: Floats | None, end: Floats | None) -> Floats:
        """Return a leg's length from `start` toward `end`, also through their gaps; or zero."""
        hips = self.body.midpoint("hip")
        feet = [foot for part in _FOOT_PARTS if (foot := self.body.midpoint(part)) is not None]
        if start is None or end is None or hips is None or not feet:
            return np.zeros(3)
        return distance(hips, feet[0]) * direction(borrow(end - start, np.zeros_like(end)))

    @cached_property
    def _leftward(self) -> Floats:
        return self._step(self.body.tracks.get("right_hip"), self.body.tracks.get("left_hip"))

    @cached_property
    def _across_trochanters(self) -> Floats:
        left, right = (self.body.candidates.get(f"{side}_trochanter") for side in SIDES)
        if not left or not right:
            return np.zeros(3)
        return self._step(self.body.path(right[0]), self.body.path(left[0]))

    @cached_property
    def _downward(self) -> Floats:
        return self._step(self.body.midpoint("shoulder"), self.body.midpoint("hip"))


def _below_pelvis(body: Body, source: Source) -> dict[str, Floats]:
    """Put the hip centres below the pelvic markers, at Bell et al.'s (1990) proportions."""
    if not (foot := foot_point(body.tracks, "left")):
        return {}
    left, right = map(body.path, source.points[:2])
    front = (left + right) / 2
    width = _pelvic_width(body, source)
    leftward, forward = _pelvic_axes(body, source)
    down = cross(leftward, forward)
    down *= np.sign(typical(dot(down, body.tracks[foot] - front)))  # in either handedness
    middle = front + width * (_HIP_DOWN * down - _HIP_BACK * forward)
    outward = _HIP_OUTWARD * width * leftward
    return {"left_hip": middle + outward, "right_hip": middle - outward}


def _pelvic_axes(body: Body, source: Source) -> tuple[Floats, Floats]:
    """Return the directions (frames, 3) to the left and to the front of the pelvic markers."""
    left, right = map(body.path, source.points[:2])
    leftward = direction(left - right)
    return leftward, direction(across((left + right) / 2 - body.mean(source.points[2:]), leftward))


def pelvis_front(body: Body) -> Floats | None:
    """Return the direction (frames, 3) from the PSIS to the ASIS, if the hips come from them."""
    sources = body.sources.get("left_hip")
    if not sources or "left_asis" not in sources[0].landmarks:
        return None
    _, forward = _pelvic_axes(body, sources[0])
    return forward


def _pelvic_width(body: Body, source: Source) -> float:
    """Return the distance between the two ASIS, if the pelvic markers have a pelvis's shape."""
    left, right, *behind = (spread(body.path(point), _FRAMES_CHECKED) for point in source.points)
    rear = sum(behind) / len(behind)
    sides = np.stack([left - right, behind[0] - behind[-1], left - rear, right - rear], axis=1)
    width, rear_width, *depths = median(length(sides))
    is_centred = len(behind) == 2 or "sacrum" in source.landmarks
    if rear_width > _MOST_SKEW * width or (is_centred and max(depths) > _MOST_SKEW * min(depths)):
        raise SkeletonError(
            "its pelvic markers are askew or back to front, so some labels look exchanged. "
            "Correct them, or name the hips with marker_map=."
        )
    return float(width)


def _add_clusters(body: Body) -> None:
    """Put knees and ankles that have no markers where the clusters on either side of them meet."""
    if not _cluster(body, "left_shank"):
        return
    for part, segments in _CLUSTERS_AROUND.items():
        joints = {side: f"{side}_{part}" for side in SIDES}
        clusters = {side: [_cluster(body, f"{side}_{name}") for name in segments] for side in SIDES}
        if body.given.keys() & joints.values() or not all(map(all, clusters.values())):
            continue
        on_both_sides = all(joint in body.tracks for joint in joints.values())
        for side, joint in joints.items():
            other, shank = clusters[side]
            source = Source((*other, *shank), ("clusters",))
            if on_both_sides:
                body.sources[joint].append(source)
            elif (path := _fit_clusters(body, side, part, other, shank)) is not None:
                body.sources[joint], body.tracks[joint] = [source], path


def _cluster(body: Body, segment: str) -> list[int]:
    points = body.candidates.get(f"{segment}_cluster", [])
    return points if len(points) >= FEWEST_IN_CLUSTER else []


def _best_seen(body: Body, cluster: list[int]) -> Floats:
    """Stack a cluster's markers (frames, markers, 3), less any that would spoil many frames."""
    paths = list(map(body.path, cluster))
    least = _CLUSTER_SEEN * sorted(map(count_seen, paths))[-FEWEST_IN_CLUSTER]
    return np.stack([path for path in paths if count_seen(path) >= least], axis=1)


def _fit_clusters(
    body: Body, side: str, part: str, other: list[int], shank: list[int]
) -> Floats | None:
    hip, heel, toe = (body.tracks.get(f"{side}_{name}") for name in ("hip", "heel", "toe"))
    if hip is None or heel is None or toe is None:
        return None
    first, second = _best_seen(body, other), _best_seen(body, shank)
    sole = heel + _ANKLE_FORWARD * (toe - heel)
    ankle = sole + _ANKLE_UP * distance(hip, sole) * direction(second.mean(axis=1) - sole)
    path = common_point(first, second, ankle if part == "ankle" else (hip + ankle) / 2)
    return path if count_seen(path) else None


def _bridge_heels(body: Body) -> None:
    """Carry the heels through short gaps on the ankles; if one stays hidden, drop both."""
    pairs = [(f"{side}_heel", f"{side}_ankle") for side in SIDES]
    pairs = [(heel, ankle) for heel, ankle in pairs if ankle in body.tracks]
    tracks, usable = body.tracks, True
    for heel, ankle in pairs:
        if heel in tracks:
            tracks[heel] = borrow(tracks[heel], tracks[ankle], _LONGEST_HEEL_LOAN * body.rate)
        usable &= heel in tracks and body.serves(
            tracks[heel], count_seen(tracks[ankle]), _HEEL_SEEN
        )
    if not usable:
        for heel, _ in pairs:
            tracks.pop(heel, None)


def _complete_midline(body: Body) -> None:
    """Put a missing or false pelvis between the hips, and such a neck between the shoulders."""
    for joint, part in (("pelvis", "hip"), ("neck", "shoulder")):
        middle = body.midpoint(part)
        if middle is None or joint in body.given:
            continue
        left, right = (body.sources[f"{side}_{part}"][0].points for side in SIDES)
        between = Source(tuple(dict.fromkeys(left + right)), (f"{part}s",))
        added_by_software = body.on_skin and joint == "pelvis"
        if joint in body.tracks and not added_by_software and _stays_near(body, joint, middle):
            body.sources[joint].append(between)
            body.tracks[joint] = borrow(body.tracks[joint], middle, _LONGEST_LOAN * body.rate)
        else:
            body.sources[joint], body.tracks[joint] = [between], middle
    if "pelvis" not in body.tracks:
        body.add("pelvis", tuple(PELVIS_WITHOUT_HIPS))


def _stays_near(body: Body, joint: str, middle: Floats) -> bool:
    """Whether `joint` is seen enough, and near a midpoint; a rig's dummy root is not."""
    foot = foot_point(body.tracks, "left")
    leg = distance(body.tracks.get("left_hip", middle), body.tracks[foot]) if foot else np.inf
    apart = length(body.tracks[joint] - middle)
    near = np.sum(apart < _MIDLINE_REACH * leg) >= _MIDLINE_NEAR * np.sum(~np.isnan(apart))
    return bool(near) and body.serves(body.tracks[joint], count_seen(middle))
