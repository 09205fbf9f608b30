"""The instants at which a stride can begin: heel strikes, and Davis and Gao's curvature peaks."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np
from scipy.signal import find_peaks

from gaitstyle.core import Bools, Floats, Ints, NoGaitError, Recording, SkeletonError
from gaitstyle.preprocessing.limbs import SIDES, foot_columns
from gaitstyle.preprocessing.signals.filters import local_mean, smooth
from gaitstyle.preprocessing.signals.gaps import runs
from gaitstyle.preprocessing.signals.sampling import ON_FRAME, vertex_offsets
from gaitstyle.preprocessing.strides.orientation import feet, heading
from gaitstyle.preprocessing.strides.vertical import advance
from gaitstyle.preprocessing.vectors import dot, length, or_zero, typical

Events = Literal["heel_strike", "knee_curvature", "file"]

#: Seconds. The upper end admits slow-motion video.
SHORTEST_STRIDE, LONGEST_STRIDE = 0.35, 12.0
#: A foot's excursion, in leg lengths; low enough for a shuffle.
SHORTEST_STEP = 0.04
# A foot is furthest ahead of the pelvis (Zeni et al. 2008) this many seconds before it lands. That
# is the typical delay in the annotated files of docs/results.md.
_LANDING_DELAY = 0.035
# A foot leaves when its toe is furthest behind; its ankle is so this share of a stride earlier.
_ANKLE_LEADS = 0.04
_LEG_SECONDS = 1.5  # a whole stride, over which to average the leg's length
_LOWEST_PEAK, _NEARBY_PEAKS = 0.3, 3  # a strike's share of a high peak, and how many peaks away
_SEVERAL_PEAKS = 4  # among which two at least are strikes
_IN_FRONT = 0.55  # a landing foot is past the middle of its range relative to the other foot
# In strides: how long before the strike to seek the knee's foremost point, and how far around that
# its curvature peak. The path has other, lesser peaks.
_KNEE_SEARCH, _KNEE_WINDOW = 0.3, 0.04
_USUAL_STRIDE = 1.0  # seconds, where a single strike gives no stride time
_AT_REST = 1e-12  # a squared speed that keeps the curvature finite
_LEAST_BACKWARD = 0.15  # of the distance by which the feet pass each other
_STANDING = 0.2  # leg lengths a second: feet that pass each other no faster show no direction
_UP = np.array([0.0, 0.0, 1.0])
_STRIKE = r"(hs|fs|ic|(heel|foot|initial)?(strike|contact))"  # as labs name it, in lower case


@dataclass(frozen=True)
class Gait:
    """The signals from which strides are found.

    Attributes
    ----------
    forward : ndarray of shape (frames, 3)
        The direction that the walker faces.
    feet : ndarray of shape (frames, 2, 3)
        The left and the right foot relative to the pelvis, in leg lengths.
    lead : ndarray of shape (frames, 2)
        How far each is ahead of the pelvis, in the direction in which the walker goes.
    backward : ndarray of bool, of shape (frames,)
        Where that is against `forward`.
    pelvis : ndarray of shape (frames, 3)
        Its path, in leg lengths.
    flank : ndarray of shape (frames, 3)
        From the right hip and shoulder to the left ones; zero without them.
    rate : float
        Frames a second.
    verdicts : dict
        What :func:`judge_spans` has found so far.
    """

    forward: Floats
    feet: Floats
    lead: Floats
    backward: Bools
    pelvis: Floats
    flank: Floats
    rate: float
    verdicts: dict[bytes, list[tuple[str | None, str]]] = field(default_factory=dict)

    @cached_property
    def strikes(self) -> list[Floats]:
        """The seconds at which the left and the right foot land."""
        left, right = self.lead.T
        pairs = (left, right), (right, left)
        return [_furthest(own, other, self.rate, _LANDING_DELAY) for own, other in pairs]


# A walk is cut into strides and then measured, and both begin with these signals.
_MEASURED: WeakKeyDictionary[Recording, Gait] = WeakKeyDictionary()


def measure_gait(joints: Recording) -> Gait:
    """Measure the heading and the feet's lead in an upright recording of joints."""
    if joints not in _MEASURED:
        _MEASURED[joints] = _measure_gait(joints)
    return _MEASURED[joints]


def _measure_gait(joints: Recording) -> Gait:
    legs = feet(joints)
    forward = heading(joints, legs)
    # Leg length over time, since a tracker may change it.
    leg = local_mean(length(legs).mean(axis=1), _LEG_SECONDS * joints.rate)
    legs = legs / np.where(leg > 0, leg, np.nan)[:, None, None]
    lead = dot(legs, forward[:, None])
    pelvis = joints.point("pelvis") / typical(leg[leg > 0])
    backward = _goes_backward(legs, pelvis, forward, joints.rate)
    lead[backward] *= -1
    flank = np.zeros_like(forward)
    for left, right in ("left_hip", "right_hip"), ("left_shoulder", "right_shoulder"):
        if left in joints.names and right in joints.names:
            flank += or_zero(joints.point(left) - joints.point(right))
    return Gait(forward, legs, lead, backward, pelvis, flank, joints.rate)


def _goes_backward(legs: Floats, pelvis: Floats, forward: Floats, rate: float) -> Bools:
    """Whether the pelvis, or on a treadmill the lifted foot, moves against the heading."""
    progress, passing = advance(legs, pelvis, up=_UP)
    margin = _LEAST_BACKWARD * (np.abs(dot(passing, forward)) + _STANDING / rate)
    backward = smooth(dot(progress, forward) + margin, _LEG_SECONDS * rate) < 0
    for start, stop in runs(backward):  # less than a stride of it is a stumble or a glitch
        backward[start:stop] = stop - start > min(_LEG_SECONDS * rate, len(legs) / 2)
    return backward


def stride_starts(joints: Recording, gait: Gait, events: Events, side: int) -> Floats:
    """Return the seconds at which the left (0) or right (1) leg shows the chosen kind of event."""
    if events == "file":
        return _annotated_strikes(joints)[side]
    strikes = heel_strikes(gait, side)
    if events == "heel_strike":
        return strikes
    seconds = float(np.median(np.diff(strikes))) if len(strikes) > 1 else _USUAL_STRIDE
    knee = _left_knee(joints.positions, joints.names)
    return knee_curvature_peaks(knee, gait.forward, gait.rate, strikes, seconds)


def event_phase(
    stride: Floats, names: tuple[str, ...], ahead: Floats, seconds: float, events: Events
) -> float:
    """Return the share of a closed stride (frames, joints, 3) before the left leg's event.

    `ahead` (3,) is the direction in which the walker goes.
    """
    n_frames = len(stride)
    thrice = np.tile(stride, (3, 1, 1))  # so that the middle one has no ends
    lead = (thrice[:, foot_columns(names)[0]] - thrice[:, names.index("pelvis")]) @ ahead
    peak = n_frames + np.argmax(lead[:n_frames], keepdims=True)
    rate = n_frames / seconds
    times = (peak + vertex_offsets(lead, peak)) / rate + _LANDING_DELAY
    if events == "knee_curvature":
        times = knee_curvature_peaks(_left_knee(thrice, names), ahead, rate, times, seconds)
    return float(times[0] / seconds % 1)


def _annotated_strikes(joints: Recording) -> list[Floats]:
    """Return the seconds of the left and the right strikes among a recording's own events."""
    strikes = []
    for side in SIDES:
        label = re.compile(f"({side}|{side[0]}){_STRIKE}|{_STRIKE}({side}|{side[0]})")
        named = [at for name, at in joints.events.items() if label.fullmatch(_letters(name))]
        times = np.sort(np.hstack([[], *named]))
        times = times[(times >= 0) & (times <= joints.times[-1] + ON_FRAME)]
        is_new = np.diff(times, prepend=-np.inf) > SHORTEST_STRIDE / 2  # not marked twice
        strikes.append(times[is_new])
    if max(map(len, strikes)) < 2:
        raise NoGaitError(
            "events='file' needs two strikes of one foot, named like 'Left Foot Strike' or 'LHS'; "
            f"it has {', '.join(joints.events) or 'no events'}. Leave events= out to detect them."
        )
    return strikes


def _letters(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())


def heel_strikes(gait: Gait, side: int = 0) -> Floats:
    """Return the seconds at which the left (0) or right (1) foot lands."""
    return gait.strikes[side].copy()


def foot_offs(joints: Recording, gait: Gait, strikes: list[Floats]) -> list[Floats]:
    """Return the seconds at which the left and the right foot leave the ground in a walk."""
    delay = 0.0
    if {"left_toe", "right_toe"} <= set(joints.names):
        toes = np.array([joints.point(f"{side}_toe") for side in SIDES]) - joints.point("pelvis")
        ahead = np.where(gait.backward, -1, 1) * dot(toes, gait.forward) / typical(length(toes))
    else:
        seconds = np.concatenate([np.diff(own) for own in strikes])
        ahead, delay = (
            gait.lead.T,
            _ANKLE_LEADS * (typical(seconds) if len(seconds) else _USUAL_STRIDE),
        )
    left, right = -ahead
    return [_furthest(left, right, gait.rate, delay), _furthest(right, left, gait.rate, delay)]


def _furthest(lead: Floats, other_lead: Floats, rate: float, delay: float) -> Floats:
    """Return the seconds that lie `delay` after each step's peak in a foot's `lead`."""
    if np.isnan(lead).all():
        return np.empty(0)
    peaks, exact, heights = _lead_peaks(lead, rate)
    times = exact / rate + delay
    seen = exact / rate + _LANDING_DELAY >= peaks / rate  # not before the data begin
    peaks, times, heights = peaks[seen], times[seen], heights[seen]
    high = heights >= _LOWEST_PEAK * _high_nearby(heights)
    peaks, times = peaks[high], times[high]
    times = times[_in_front(lead - other_lead, peaks)]
    end = (len(lead) - 1) / rate
    return np.minimum(times[(times >= 0) & (times <= end + delay / 2)], end)


def _lead_peaks(lead: Floats, rate: float) -> tuple[Ints, Floats, Floats]:
    """Return the frame of each peak of a foot's `lead`, its place between frames, and its height.

    The place is NaN for a peak on the last frame before a gap, where the lead may still be rising.
    """
    padded = np.concatenate([[np.nan], lead, [np.nan, np.nan]])
    # The lowest value beyond the ends and in gaps, so that a peak close to them still stands out.
    peaks, shapes = find_peaks(
        np.where(np.isnan(padded), np.nanmin(lead), padded),
        prominence=SHORTEST_STEP,
        distance=max(1, SHORTEST_STRIDE * rate),
        wlen=max(3, 2 * LONGEST_STRIDE * rate),
    )
    # Where the data open on a peak, the parabola through their first three frames places it.
    middles = np.where(np.isnan(padded[peaks - 1]), peaks + 1, peaks)
    return peaks - 1, middles - 1 + vertex_offsets(padded, middles), shapes["prominences"]


def _high_nearby(values: Floats) -> Floats:
    """Return for each peak the second highest of the `values` of the peaks around it.

    Steps may shorten through a trial, so only neighbours count. The highest may be a glitch.
    """
    rank = -2 if len(values) >= _SEVERAL_PEAKS else -1
    beyond = np.full(_NEARBY_PEAKS, -np.inf)
    padded = np.concatenate([beyond, np.fmax(values, -np.inf), beyond])
    nearby = np.arange(len(values))[:, None] + np.arange(2 * _NEARBY_PEAKS + 1)
    return np.sort(padded[nearby])[:, rank]


def _in_front(apart: Floats, peaks: Ints) -> Bools:
    """Whether the foot leads the other at each peak, by the measure of the steps around it."""
    starts = np.append(0, peaks)
    highs, lows = np.fmax.reduceat(apart, starts), np.fmin.reduceat(apart, starts)
    high, low = np.fmax(highs[:-1], highs[1:]), np.fmin(lows[:-1], lows[1:])
    high = np.minimum(high, _high_nearby(apart[peaks]))
    behind = apart[peaks] < low + _IN_FRONT * (high - low)
    return ~behind  # so also where the other foot is unseen


def _left_knee(positions: Floats, names: tuple[str, ...]) -> Floats:
    if "left_knee" not in names:
        raise SkeletonError("events='knee_curvature' needs the left knee, which it lacks.")
    return positions[:, names.index("left_knee")] - positions[:, names.index("pelvis")]


def knee_curvature_peaks(
    knee: Floats, forward: Floats, rate: float, strikes: Floats, stride_time: float
) -> Floats:
    """Return, for each left heel strike, the second at which the left knee's path last turned back.

    Davis and Gao cut a cycle "by detecting cyclic curvature peaks in the left-knee trajectory".
    With the knee's velocity v and acceleration a relative to the pelvis, the curvature is
    ``sqrt(|v|**2 |a|**2 - (v . a)**2) / |v|**3``. Of its peaks we take the one where the knee stops
    swinging forward.
    """
    v = np.gradient(knee, axis=0)
    a = np.gradient(v, axis=0)
    area_squared = np.maximum(dot(v, v) * dot(a, a) - dot(v, a) ** 2, 0)
    curvature = or_zero(np.sqrt(area_squared / np.maximum(dot(v, v), _AT_REST) ** 3))
    ahead = np.nan_to_num(dot(knee, forward), nan=-np.inf)
    period = rate * stride_time
    peaks = []
    for strike in np.round(strikes * rate).astype(int):
        start = strike - round(_KNEE_SEARCH * period)
        if start >= 0:
            front = start + int(np.argmax(ahead[start : strike + 1]))
            reach = min(round(_KNEE_WINDOW * period), front)
            peaks.append(front - reach + np.argmax(curvature[front - reach : front + reach + 1]))
    return np.unique(peaks) / rate
