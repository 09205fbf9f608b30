"""Whether those who come into the picture one after another are one walker."""

from copy import deepcopy
from itertools import combinations, pairwise

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from gaitstyle.core import Bools, Ints
from gaitstyle.preprocessing.tracks.evidence import stride_time
from gaitstyle.preprocessing.tracks.fitting import N_POSTURES, WalkerFit
from gaitstyle.preprocessing.tracks.passes import Pass
from gaitstyle.preprocessing.tracks.track import Track

_OUT_OF_SIGHT, _GLIMPSE, _NOTABLE = 0.2, 0.5, 1.5  # seconds
_ITERATIONS = 4  # The cameras are known already.
# What usually lies between two passes of one person on real video: the walkers' squared distance
# under the prior, from the same and from opposite sides, and the logarithm of the stride times.
_SAME_VIEW, _OPPOSITE_VIEWS, _STRIDE_TIMES = 16.0, 50.0, 0.11
_MOST_UNLIKE = 2.6  # just above the most between two passes of one KTH video


def passes_of_others(fit: WalkerFit, track: Track) -> list[Pass]:
    """Return the passes of a `track` whose body or gait is not that of the walker seen longest."""
    visits = passes_by_visit(fit.passes, track)
    if len(visits) < 2:
        return []
    fits = [WalkerFit(deepcopy(passes)) for passes in visits]
    for own in fits:
        own.run(_ITERATIONS)
    distances = [_unlikeness(*pair) for pair in combinations(fits, 2)]
    walkers = fcluster(linkage(distances, "complete"), _MOST_UNLIKE, "distance")
    strides = [sum(one.n_strides for one in passes) for passes in visits]
    main = np.bincount(walkers, strides).argmax()
    return [one for i in np.flatnonzero(walkers != main) for one in visits[i]]


def frames_by_visit(track: Track, shortest: float = _GLIMPSE) -> list[Ints]:
    """Return the frames of each stay in the picture that lasts over `shortest` seconds."""
    visits = np.split(track.frames, np.flatnonzero(_is_break(track)) + 1)
    return [frames for frames in visits if np.ptp(frames) > shortest * track.rate]


def idle_visits(track: Track, spans: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Return the stretches of seconds in which somebody is in sight, but in none of the `spans`."""
    visits = (frames[[0, -1]] / track.rate for frames in frames_by_visit(track, _NOTABLE))
    return [
        (float(first), float(last))
        for first, last in visits
        if not any(start <= last and end >= first for start, end in spans)
    ]


def _is_break(track: Track) -> Bools:
    """Mark the steps from frame to frame after which the walker may be somebody else."""
    return (np.diff(track.times) > _OUT_OF_SIGHT) | track.leaps()


def passes_by_visit(passes: list[Pass], track: Track) -> list[list[Pass]]:
    """Group the passes between which the walker stays in sight, and so must be the same."""
    breaks = track.times[1:][_is_break(track)]
    visits = [passes[:1]]
    for before, after in pairwise(passes):
        if ((breaks > before.span[1]) & (breaks <= after.span[0])).any():
            visits.append([])
        visits[-1].append(after)
    return visits


def _unlikeness(first: WalkerFit, second: WalkerFit) -> float:
    """Return about 1 for two fits of one person, and more for two people."""
    difference = (first.walker - second.walker)[:N_POSTURES].ravel()
    azimuths = [[one.view()[0] for one in fit.passes] for fit in (first, second)]
    opposed = np.mean(1 - np.cos(np.radians(np.subtract.outer(*azimuths)))) / 2
    usual = _SAME_VIEW + opposed * (_OPPOSITE_VIEWS - _SAME_VIEW)
    pace = np.log(stride_time(first) / stride_time(second)) / _STRIDE_TIMES
    return float(difference @ first.prior.precision @ difference / usual + pace**2)
