"""Where the fit starts: the stride time, the passes, and each one's view and phase, roughly.

Every frame is compared with the usual walker, from every side and at every phase. A steady walk is
a straight line through that table of costs. The costs are kept as a Fourier series in the phase,
so that the sum along any line is a demodulation.
"""

from typing import NamedTuple

import numpy as np
from scipy.signal import find_peaks

from gaitstyle.core import (
    USUAL_STRIDE_TIME,
    Bools,
    Floats,
    Ints,
    camera_matrix,
    chunks,
    fourier_series,
    running_median,
)
from gaitstyle.preprocessing.signals.gaps import runs
from gaitstyle.preprocessing.tracks.track import Track, leg_joints, rotation
from gaitstyle.preprocessing.tracks.usual import STRIDE_LENGTH, opposites, usual_walker
from gaitstyle.preprocessing.vectors import length

#: Of a camera held by hand, in degrees.
USUAL_ELEVATION = 8.0
#: The least that a pass must hold, in strides.
SHORTEST_PASS = 0.75

_AZIMUTHS = np.arange(0.0, 360, 30)
_N_PHASES, _N_FINE_PHASES = 16, 32
_HARMONICS = np.array([1, 2])
_SHORTEST_STRIDE, _LONGEST_STRIDE = 0.45, 12.0  # seconds; the upper end admits slow motion
_PERIOD_STEP = 1.05
_PERIOD_SPREAD, _ODD_PERIOD = 0.4, 1.0  # A usual stride time counts up to twice as much as others.
# Stride times with this share of the best rhythm, and so many steps apart, are each fitted.
_RIVAL, _DISTINCT, _MOST_RIVALS = 0.6, 5, 3
_FEWEST_FRAMES = 5  # a stride
_LONGEST_WAIT = 0.5  # seconds between frames; a longer gap is no part of a pass
_SEARCH_RATE = 25  # Faster video is thinned out to about this many frames a second.
_MISFIT = 150.0  # mm by which a keypoint may miss the usual walker's at little cost
_EXCHANGE_ODDS = 0.3
_WINDOW = 2.0  # strides over which the pace and the view are taken as steady
_HOP = 0.25  # strides between windows
_STEPPING = 0.3  # of the clip's clearest rhythm; less is standing or turning
_STIR = 0.15  # of the legs' liveliest motion
_TURN = 90  # degrees within a stride
_TURN_COST = 1.0  # of turning round, in the cost of one window
_TRAVEL_WEIGHT = 0.15  # of facing the way that the body moves, in the cost of one window
_APPROACH_WEIGHT = 3  # times that, since a tracker may take the back for the front
_BACKWARD_COST = 0.1
_CLEAR_CROSSING, _CLEAR_APPROACH = 0.4 * STRIDE_LENGTH, 0.1  # mm, and share of the size, a stride
_LONGEST_GAP = 0.75  # strides across which the phase is still known
_LONGEST_PASS = 6  # strides; a longer walk is cut up, so that the time stays linear


class Start(NamedTuple):
    """One pass: its frames, the azimuth in degrees, and each frame's phase in strides."""

    track: Track
    azimuth: float
    phases: Floats


class _Costs(NamedTuple):
    """The cost of each frame and azimuth: ``mean + Re(waves @ exp(2πi harmonics phase))``."""

    times: Floats
    mean: Floats  # (frames, azimuths)
    waves: np.ndarray  # (frames, azimuths, harmonics), complex


class _Windows(NamedTuple):
    """The best line through each window of time, for each azimuth: (windows, azimuths)."""

    times: Floats
    cost: Floats
    rhythm: Floats  # what following the line saves, against a random phase
    phase: Floats  # of the line, at time 0
    filled: Floats  # (windows,): the frames that lie within half a hop


def find_passes(track: Track) -> list[list[Start]]:
    """Return, for each likely stride time and direction, the stretches of steady walking."""
    costs = _costs(track.part(slice(None, None, max(1, int(track.rate / _SEARCH_RATE)))))
    waits = np.diff(track.times).clip(max=_LONGEST_WAIT)
    shortest = max(_SHORTEST_STRIDE, _FEWEST_FRAMES * waits.mean())
    longest = min(_LONGEST_STRIDE, (waits.sum() + waits.mean()) / SHORTEST_PASS)
    periods = np.exp(np.arange(np.log(shortest), np.log(longest), np.log(_PERIOD_STEP)))
    rhythms = np.array([_total_rhythm(_windows(costs, period, 1.0)) for period in periods])
    rhythms *= _ODD_PERIOD + np.exp(
        -0.5 * (np.log(periods / USUAL_STRIDE_TIME) / _PERIOD_SPREAD) ** 2
    )
    peaks, _ = find_peaks(np.pad(rhythms, 1), _RIVAL * rhythms.max(initial=0), distance=_DISTINCT)
    likely = sorted(peaks - 1, key=lambda i: -rhythms[i])[:_MOST_RIVALS]
    return [
        starts
        for period in periods[likely]
        for way in _ways(period, track, costs)
        if (starts := _passes_at(period, track, *way))
    ]


def _ways(period: float, track: Track, costs: _Costs) -> list[tuple[int, _Windows, Floats]]:
    """Return the likely directions, 1 for forward, with their windows and each view's cost."""
    # Walking backward is much like walking forward in reverse.
    ahead = _windows(costs, period, _HOP)
    back = _windows(costs._replace(waves=costs.waves.conj()), period, _HOP)
    crossing, approach = _TRAVEL_WEIGHT * _travel_cues(track, ahead.times, period)
    travel = crossing + _APPROACH_WEIGHT * approach
    best = min(
        [(1, ahead, ahead.cost - travel), (-1, back, back.cost + travel + _BACKWARD_COST)],
        key=lambda way: np.average(way[2].min(axis=1), weights=ahead.filled),
    )
    # A zoom can outdo the travel, so walking backward must also beat a walk that ignores growth.
    return [best] if best[0] > 0 else [best, (1, ahead, ahead.cost - crossing)]


def _passes_at(
    period: float, track: Track, direction: int, windows: _Windows, cost: Floats
) -> list[Start]:
    views = _smoothest_views(cost)
    steady = _steady(windows.rhythm[np.arange(len(views)), views], _AZIMUTHS[views])
    nearest = np.rint((track.times - windows.times[0]) / (_HOP * period)).astype(int)
    nearest = nearest.clip(0, len(views) - 1)

    starts = []
    for rows in _stretches(track, period, steady[nearest] & _astir(track, period)):
        own = np.unique(nearest[rows])
        view = cost[own].sum(axis=0).argmin()
        part = track.part(rows)
        lags = _unwrapped(windows.phase[own, view])
        phases = part.times / period + np.interp(part.times, windows.times[own], lags)
        starts.append(Start(part, _AZIMUTHS[view], direction * phases))
    return starts


def _costs(track: Track) -> _Costs:
    """Compare each frame with the usual walker; a keypoint may also be the other side's."""
    mean, others = usual_walker(track.names).mean, opposites(track.names)
    usual = fourier_series(mean, _N_PHASES)
    usual -= usual[:, [track.names.index("pelvis")]]
    images = np.einsum("adx,pjx->jdap", camera_matrix(_AZIMUTHS, USUAL_ELEVATION), usual)
    images = (images.reshape(len(others), 2, -1) / _MISFIT).astype(np.float32)

    poses = (track.points - track.pelvis[:, None]) @ rotation(track.roll)
    poses /= track.scale[:, None, None]
    # Each tracker puts its joints a little higher or lower.
    too_high = ((poses[..., 1] - mean[0, :, 2]) * track.confidence).sum(axis=0)
    seen = track.confidence.sum(axis=0)
    poses[..., 1] -= (too_high + too_high[others]) / (seen + seen[others] + 1)
    scaled = (poses / _MISFIT).astype(np.float32).transpose(1, 0, 2)

    table = np.empty((len(track.frames), images.shape[2]))
    weights = (track.confidence / seen.sum() * len(track.frames)).astype(np.float32)
    for rows in chunks(len(table), images.size, in_cache=True):
        own, other = (_closeness(scaled[:, rows], each) for each in (images, images[others]))
        table[rows] = -np.einsum("jtn,tj->tn", np.log(own + _EXCHANGE_ODDS * other), weights[rows])
    series = np.fft.rfft(table.reshape(len(table), len(_AZIMUTHS), -1)) / _N_PHASES
    return _Costs(track.times, series[..., 0].real, 2 * series[..., _HARMONICS])


def _closeness(poses: np.ndarray, images: np.ndarray) -> Floats:
    """Return Student's density of keypoints (joints, frames, 2) about images (joints, 2, n)."""
    across, up = (poses[..., axis, None] - images[:, None, axis] for axis in (0, 1))
    return 1 / np.square(1 + across * across + up * up)


def _windows(costs: _Costs, period: float, hop: float) -> _Windows:
    """Find the best phase in windows that lie `hop` strides apart."""
    strides = (costs.times - costs.times[0]) / period
    centres = np.linspace(0, strides[-1], round(strides[-1] / hop) + 1)
    # Windows at the ends move inward, so that they are as long as the others.
    opening = (centres - _WINDOW / 2).clip(0, max(strides[-1] - _WINDOW, 0))
    first, last = np.searchsorted(strides, [opening, opening + _WINDOW])

    def average(values: np.ndarray) -> np.ndarray:
        totals = np.concatenate([np.zeros_like(values[:1]), values.cumsum(axis=0)])
        return ((totals[last] - totals[first]).T / np.maximum(last - first, 1)).T

    turns = np.exp(2j * np.pi * np.outer(costs.times / period, _HARMONICS))[:, None]
    # Without their mean, since a posture that merely resembles one phase is no rhythm.
    waves = average(costs.waves * turns) - average(costs.waves) * average(turns)
    phases = np.arange(_N_FINE_PHASES) / _N_FINE_PHASES
    lines = (waves @ np.exp(2j * np.pi * np.outer(_HARMONICS, phases))).real
    rhythm = -lines.min(axis=2)
    filled = np.diff(np.searchsorted(strides, [centres - hop / 2, centres + hop / 2]), axis=0)[0]
    times = costs.times[0] + centres * period
    cost = average(costs.mean) - rhythm
    return _Windows(times, cost, rhythm, phases[lines.argmin(axis=2)], filled)


def _total_rhythm(windows: _Windows) -> float:
    best = windows.rhythm[np.arange(len(windows.times)), windows.cost.argmin(axis=1)]
    return float(np.average(best, weights=windows.filled))


def _travel_cues(track: Track, times: Floats, period: float) -> Floats:
    """Say, from -1 to 1, how well each azimuth suits the body's crossing, and its growth."""
    distances = np.column_stack([track.pelvis[:, 0], np.log(track.scale)])
    rates = np.zeros((len(times), 2))  # a stride
    first, last = np.searchsorted(track.times, [times - period, times + period])
    for i, rows in enumerate(map(slice, first, last)):
        if rows.stop - rows.start >= _FEWEST_FRAMES:
            strides = (track.times[rows] - track.times[rows].mean()) / period
            rates[i] = strides @ distances[rows] / (strides @ strides)
    rates[:, 0] /= np.interp(times, track.times, track.scale)
    rates /= [_CLEAR_CROSSING, _CLEAR_APPROACH]
    rightward, closer = np.tanh(rates * np.abs(rates)).T  # Slight motion counts for nothing.
    angles = np.radians(_AZIMUTHS)
    return np.array([-np.outer(rightward, np.sin(angles)), np.outer(closer, np.cos(angles))])


def _angle_between(first: Floats, second: Floats) -> Floats:
    return np.abs((first - second + 180) % 360 - 180)


def _smoothest_views(cost: Floats) -> Ints:
    """Choose an azimuth for each window, by Viterbi's method, with a cost for turning."""
    turning = _TURN_COST * _angle_between(_AZIMUTHS[:, None], _AZIMUTHS) / 180
    total, origins = cost[0], []
    for row in cost[1:]:
        ways = total + turning
        origins.append(ways.argmin(axis=1))
        total = row + ways.min(axis=1)
    views = [total.argmin()]
    for origin in reversed(origins):
        views.append(origin[views[-1]])
    return np.array(views[::-1])


def _steady(rhythm: Floats, azimuths: Floats) -> Bools:
    """Mark the windows in which the walker steps and does not turn."""
    reach = round(0.5 / _HOP)
    padded = np.pad(azimuths, reach, mode="edge")
    turns = _angle_between(padded[: -2 * reach], padded[2 * reach :]) >= _TURN
    return ~turns & (rhythm > _STEPPING * rhythm.max())


def _astir(track: Track, period: float) -> Bools:
    """Mark the frames with a step both before and after them; a window is too long to show that."""
    legs = leg_joints(track.names)
    poses = (track.points[:, legs] - track.pelvis[:, None]) / track.scale[:, None, None]
    seen = track.confidence[:, legs] > 0
    # Each frame is compared with those a quarter and a half of a stride before it, and after it.
    lags = np.rint(period * track.rate * np.array([[-0.25, -0.5], [0.25, 0.5]])).astype(int)
    others = np.abs(np.arange(len(poses)) + lags[..., None])
    others = np.minimum(others, 2 * (len(poses) - 1) - others).clip(0)  # reflected at the ends
    both = seen & seen[others]
    moved = (length(poses - poses[others]) * both).sum(axis=3) / np.maximum(both.sum(axis=3), 1)
    least = moved.max(axis=1).min(axis=0)
    least = running_median(least, lags[1, 0] | 1, "edge")
    return least >= _STIR * np.percentile(least, 90)


def _stretches(track: Track, period: float, steady: Bools) -> list[Ints]:
    """Split the `steady` frames into passes."""
    strides, passes = track.times / period, []
    breaks = (np.diff(strides) > _LONGEST_GAP) | track.leaps()
    for start, stop in runs(steady):
        gaps = np.flatnonzero(breaks[start : stop - 1])
        for rows in np.split(np.arange(start, stop), gaps + 1):
            if (n_strides := np.ptp(strides[rows])) >= SHORTEST_PASS:
                passes += np.array_split(rows, int(np.ceil(n_strides / _LONGEST_PASS)))
    return passes


def _unwrapped(lags: Floats) -> Floats:
    """Join up phases that may be off by half a stride, where the sides were exchanged."""
    lags_joined = np.unwrap(lags, period=0.5)
    return lags_joined + (0.5 if np.cos(2 * np.pi * (lags_joined - lags)).sum() < 0 else 0)
