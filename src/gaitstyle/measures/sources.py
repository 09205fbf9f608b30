"""The walk in a preprocessed recording, a clip or a cycle, and what each of them does not show."""

import re
from dataclasses import replace
from typing import cast

import numpy as np

from gaitstyle.core import (
    USUAL_STRIDE_TIME,
    Batch,
    Bools,
    Cycle,
    Floats,
    InputError,
    Recording,
    SkeletonError,
    Unit,
    check_body,
    resample,
)
from gaitstyle.measures.walk import PELVIS_FRONT, SIDES, UP, Walk, known_mean, known_median
from gaitstyle.preprocessing import GaitAnalysis, Steps, fill_gaps, find_steps, low_pass

_N_REPEATS = 3  # of a period, so that a stride of each foot lies clear of both ends
_TEMPO_TOLERANCE = 0.25  # of the usual stride time
_TOUCHING = 0.1  # the share of a stride by which two may overlap and still be neighbours

_TIMED = frozenset({"stride_time", "step_time", "cadence", "speed"})
_FROM_THE_SIDE = frozenset(
    {"speed", "stride_length", "step_length", "step_time", "stance", "double_support"}
    | {"hip_flexion", "knee_flexion", "ankle_dorsiflexion", "trunk_flexion"}
)
_FROM_THE_FRONT = frozenset({"step_width", "trunk_lean"})
_FROM_NO_VIEW = frozenset(
    {"foot_progression", "pelvic_obliquity", "pelvic_rotation", "trunk_rotation"}
)
# One walker is fitted to all the strides of a clip, which then differ only in their pace.
_NOT_IN_A_CLIP = frozenset(
    {"step_time_cv", "speed_cv", "stride_length_cv", "step_length_cv", "stance_cv"}
    | {"step_width_sd", "double_support_sd"}
)
# Degrees from the side view, or from the front or the back, within which a clip shows the above.
_NEAR_SIDE, _NEAR_FRONT = 45, 30
_MOST_TRAVEL_ERROR = 0.15  # of a clip's travel
# In a bare image, hips and shoulders this many legs apart show a view 20 degrees from the side.
_FLANKS_APART = 0.1
# A toe point with such a name lies by the first or the fifth toe, 10 degrees off the foot's axis.
_AT_THE_FOOTS_EDGE = re.compile(
    r"([15](th|meta?|mt)?|[fv]mh?|med|lat|in|out|(big|small).?toe|(first|fifth).?metatarsal)$",
    re.IGNORECASE,
)


def walk_of_analysis(analysis: GaitAnalysis, needs_pelvis: bool = True) -> Walk:
    """Return a preprocessed recording, with every stride of both feet.

    Unless it `needs_pelvis`, as angles do, those count too in which the pelvis is hidden.
    """
    joints, unseen = cast(Recording, analysis.joints), frozenset[str]()
    if (walker := analysis.walker) is not None:
        positions = resample(walker.stride.positions, walker.phases)
        positions[..., 0] += walker.travel * walker.phases[:, None]
        joints = Recording(positions, walker.stride.names, joints.rate, unit=None)
        unseen = _unseen_from(walker.azimuths) | _NOT_IN_A_CLIP
        if walker.travel_error > _MOST_TRAVEL_ERROR:
            unseen |= {"speed", "stride_length", "step_length"}
    toes = analysis.mapping.sources.get("left_toe", ()) if analysis.mapping else ()
    if len(toes) == 1 and _AT_THE_FOOTS_EDGE.search(toes[0]):
        unseen |= {"foot_progression"}
    if not needs_pelvis and walker is None and analysis.cycle and analysis.cycle.duration:
        joints = _with_pelvis_carried_on(joints, analysis.cycle.duration)
    steps = find_steps(joints)
    if analysis.pelvis_front is not None:
        front = Recording(analysis.pelvis_front[:, None], [PELVIS_FRONT], joints.rate)
        ahead = joints.point("pelvis")[:, None] + low_pass(fill_gaps(front)).positions
        positions = np.hstack([joints.positions, ahead])
        joints = joints.replace(positions=positions, names=[*joints.names, PELVIS_FRONT])
    return Walk(joints, steps, steps.strides(), unseen)


def _with_pelvis_carried_on(joints: Recording, stride_time: float) -> Recording:
    """Let a hidden pelvis go straight on for up to a stride, so that the feet's events are found.

    They are timed against it, but need no more than its mean velocity.
    """
    positions = joints.positions.copy()
    pelvis = positions[:, joints.names.index("pelvis")]
    seen = np.flatnonzero(~np.isnan(pelvis[:, 0]))
    reach = min(round(stride_time * joints.rate), seen[-1] - seen[0])
    for i in np.flatnonzero(np.diff(seen) > 1):
        before, after = seen[i], seen[i + 1]
        if after - before <= reach:
            pelvis[before : after + 1] = np.linspace(
                pelvis[before], pelvis[after], after - before + 1
            )
    # The end of the recording is the start of it in reverse.
    for path, n_hidden in ((pelvis, seen[0]), (pelvis[::-1], len(pelvis) - 1 - seen[-1])):
        velocity = (path[n_hidden + reach] - path[n_hidden]) / reach
        earlier = np.arange(1, min(n_hidden, reach) + 1)
        path[n_hidden - earlier] = path[n_hidden] - np.outer(earlier, velocity)
    return joints.replace(positions=positions)


def _unseen_from(azimuths: Floats) -> frozenset[str]:
    """Return what no pass of a clip shows, given the degrees from which each is seen."""
    from_side = np.abs(azimuths % 180 - 90)
    unseen = _FROM_NO_VIEW
    if from_side.min() > _NEAR_SIDE:
        unseen |= _FROM_THE_SIDE
    if 90 - from_side.max() > _NEAR_FRONT:
        unseen |= _FROM_THE_FRONT
    return unseen


def steady_part(walk: Walk, analysis: GaitAnalysis) -> Walk:
    """Keep the strides of the main gait that lie in no turn, start or stop.

    Preprocessing has judged one foot's strides, and the other's share their verdicts.
    """
    unsteady = np.reshape([(s.start, s.end) for s in analysis.strides if s.is_unsteady], (-1, 2))
    usual = known_median(np.diff(_kept_spans(analysis)))
    strides = []
    for spans in walk.steps.strides(analysis.gait):
        starts, ends = spans[:, :1], spans[:, 1:]
        overlaps = np.minimum(ends, unsteady[:, 1]) - np.maximum(starts, unsteady[:, 0])
        is_clear = overlaps < _TOUCHING * usual
        is_usual = np.abs((ends - starts) / usual - 1) <= _TEMPO_TOLERANCE
        strides.append(spans[np.hstack([is_clear, is_usual]).all(axis=1)])
    return replace(walk, strides=strides)


def near_strides(times: Floats, walk: Walk, analysis: GaitAnalysis, reach: float) -> Bools:
    """Whether each of some `times` lies in a stride, or within `reach` strides of one."""
    starts, ends = np.concatenate([*walk.strides, _kept_spans(analysis)]).T
    margins = reach * (ends - starts)
    n_begun = np.searchsorted(np.sort(starts - margins), times, side="right")
    return n_begun > np.searchsorted(np.sort(ends + margins), times)


def facing_when_still(walk: Walk, analysis: GaitAnalysis) -> Walk:
    """Let the hips and shoulders show the front wherever no steps do."""
    forward = walk.steps.forward
    widths = [walk.point(f"left_{p}") - walk.point(f"right_{p}") for p in ("hip", "shoulder")]
    square = np.cross(known_mean(np.array(widths)), UP)
    square /= np.linalg.norm(square, axis=1, keepdims=True).clip(min=np.finfo(float).tiny)
    square *= np.sign(np.nansum(square * forward))  # in axes of either handedness
    is_walking = near_strides(walk.joints.times, walk, analysis, reach=1 / 2)
    forward = np.where(is_walking[:, None] | np.isnan(square), forward, square)
    return replace(walk, steps=walk.steps._replace(forward=forward))


def _kept_spans(analysis: GaitAnalysis) -> Floats:
    return np.reshape([(s.start, s.end) for s in analysis.strides if not s.rejected], (-1, 2))


def first_period(walk: Walk, analysis: GaitAnalysis) -> tuple[Walk, float]:
    """Repeat one period of a walk that is too short for a stride of each foot; say when it began.

    Every part of both feet's strides is in the period, only in another order.
    """
    start, end = np.concatenate([*walk.strides, _kept_spans(analysis)])[0]
    joints = walk.joints
    if (walker := analysis.walker) is not None:  # Its pass may be shorter than a period.
        seen = ~np.isnan(walker.phases)
        first, stride = np.interp(start, joints.times[seen], walker.phases[seen]), walker.stride
        later = resample(stride.positions, first + np.arange(stride.n_frames) / stride.n_frames)
        travel = np.array([walker.travel, 0, 0])
        return _repeated(stride.replace(positions=later), travel, walk.unseen), start
    n_frames = round((end - start) * joints.rate)
    times = np.linspace(start, end, n_frames + 1)
    period = walk.at(joints.positions.reshape(joints.n_frames, -1), times)
    period = period.reshape(n_frames + 1, -1, 3)
    change = period[-1] - period[0]
    closed = period[:-1] - np.multiply.outer(np.arange(n_frames) / n_frames, change)
    cycle = Cycle(closed, joints.names, end - start, joints.unit)
    return _repeated(cycle, change[joints.names.index("pelvis")], walk.unseen), start


def walk_of_cycle(cycle: Cycle) -> Walk:
    """Return a cycle, repeated on the spot, with a stride of each foot."""
    cycle = _on_standard_axes(cycle)
    seen = ~np.isnan(cycle.positions).all(axis=(0, 2))
    points = {name: cycle.point(name) for name in np.array(cycle.names)[seen]}
    hips = [points[f"{side}_hip"] for side in SIDES if f"{side}_hip" in points]
    points.setdefault("pelvis", np.mean(hips or [np.zeros_like(cycle.positions[:, 0])], axis=0))
    positions = np.stack(list(points.values()), axis=1)
    unseen = frozenset() if cycle.duration else _TIMED
    if cycle.n_dims == 2:
        positions = np.insert(positions, 1, 0, axis=2)  # as if it were seen from the side
        unseen |= _FROM_THE_FRONT | _FROM_NO_VIEW
    unit: Unit = "mm" if cycle.unit == "mm" else None
    walk = _repeated(Cycle(positions, list(points), cycle.duration, unit), np.zeros(3), unseen)
    if cycle.n_dims == 2:
        is_side_view = _flanks_apart(walk) < _FLANKS_APART * walk.leg_length
        return walk if is_side_view else replace(walk, unseen=unseen | _FROM_THE_SIDE)
    forward = np.tile([1.0, 0, 0], (walk.joints.n_frames, 1))
    return replace(walk, steps=walk.steps._replace(forward=forward))


def _on_standard_axes(cycle: Cycle) -> Cycle:
    """Return the cycle with x forward and z up, and with the unit None if "mm" fits no human."""
    given = Batch(cycle.positions[None], cycle.names, cycle.unit, np.full(1, np.nan), False)
    try:
        checked = check_body(given)
    except InputError:  # Its message numbers the samples of a batch.
        raise InputError(
            "A cycle stands along none of its axes, so it cannot be measured. Pass its Recording "
            "through GaitPreprocessor, which turns a walker upright."
        ) from None
    return cycle.replace(positions=checked.positions[0], unit=checked.unit)


def _flanks_apart(walk: Walk) -> float:
    """Return by how much the left hip and shoulder lie beside the right ones in an image."""
    widths = [walk.point(f"left_{p}") - walk.point(f"right_{p}") for p in ("hip", "shoulder")]
    return abs(float(known_mean(np.concatenate(widths)[:, 0])))


def _repeated(period: Cycle, travel: Floats, unseen: frozenset[str]) -> Walk:
    """Repeat a closed period that goes `travel` (3,) far, and take a stride of each foot."""
    seconds = period.duration or USUAL_STRIDE_TIME
    phases = np.arange(_N_REPEATS * period.n_frames) / period.n_frames
    positions = np.tile(period.positions, (_N_REPEATS, 1, 1)) + np.outer(phases, travel)[:, None]
    joints = Recording(positions, period.names, period.n_frames / seconds, period.unit)
    try:
        steps = find_steps(joints)
    except SkeletonError:  # It lacks a foot.
        none: list[Floats] = [np.empty(0), np.empty(0)]
        steps = Steps(np.full((len(phases), 3), np.nan), none, none, [[], []])
    strides = []
    for side, strikes in enumerate(steps.strikes):
        # Without a strike, a cycle's convention holds: the left foot's is at its start.
        starts = strikes if len(strikes) else np.array([seconds * (1 + side / 2)])
        start = starts[np.argmin(np.abs(starts - seconds))]
        strides.append(np.array([[start, start + seconds]]))
    return Walk(joints, steps, strides, unseen)
