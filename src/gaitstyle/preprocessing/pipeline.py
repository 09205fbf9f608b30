"""The stages in their order: from a recording to clean joints, and from those to strides."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Literal, TypedDict, Unpack, get_args

import numpy as np

from gaitstyle.core import (
    JOINTS,
    Cycle,
    Floats,
    GaitError,
    InputError,
    NoGaitError,
    Recording,
    check_choice,
    one_blas_thread,
)
from gaitstyle.preprocessing.analysis import GaitAnalysis
from gaitstyle.preprocessing.joints.mapping import MarkerMap, locate_joints
from gaitstyle.preprocessing.limbs import SIDES
from gaitstyle.preprocessing.normalization import check_n_frames
from gaitstyle.preprocessing.signals.filters import low_pass
from gaitstyle.preprocessing.signals.gaps import fill_gaps, missing
from gaitstyle.preprocessing.signals.strays import mask_strays, mask_unreliable
from gaitstyle.preprocessing.strides import extraction, selection
from gaitstyle.preprocessing.strides.events import Events, heel_strikes, measure_gait
from gaitstyle.preprocessing.strides.extraction import Choice
from gaitstyle.preprocessing.strides.kinds import public_name
from gaitstyle.preprocessing.strides.orientation import stand_upright
from gaitstyle.preprocessing.tracks.clip import FittedClip, as_keypoints
from gaitstyle.preprocessing.tracks.passes import KnownCamera
from gaitstyle.preprocessing.tracks.swaps import repair_swaps
from gaitstyle.preprocessing.tracks.track import as_track
from gaitstyle.preprocessing.tracks.walkers import frames_by_visit, passes_by_visit

Averaging = Literal["mean", "single"]

_FEWEST_FRAMES = 6  # the shortest cycle's five, and the next stride's first
_DEFAULT_FRAMES = 50  # as in Davis and Gao


class Cleaning(TypedDict, total=False):
    """The settings of :func:`clean_joints`, as :class:`GaitPreprocessor` describes them."""

    marker_map: MarkerMap | None
    subject: str | None
    min_confidence: float
    max_gap: float
    cutoff: float | None
    standing: Recording | None


@contextmanager
def named_in_errors(sample: object, index: int | None = None) -> Iterator[None]:
    """Put the sample's file name and position in front of any error that it causes."""
    try:
        yield
    except GaitError as error:
        source = getattr(sample, "source", None)
        if index is None:
            name = source or "The recording"
        else:
            name = f"Sample {index} ({source})" if source else f"Sample {index}"
        raise type(error)(f"{name}: {error}") from None


def as_recording(recording: object) -> Recording:
    """Refuse anything but a recording."""
    if not isinstance(recording, Recording):
        raise InputError(
            f"expected a Recording, got {type(recording).__name__}. gaitstyle.read opens a file, "
            "and Recording(positions, names, rate) wraps an array."
        )
    return recording


def check_extraction(n_frames: int, cycle: Averaging, events: Events) -> None:
    """Refuse settings that :func:`extract_cycle` does not know."""
    check_n_frames(n_frames)
    check_choice("cycle", cycle, get_args(Averaging))
    check_choice("events", events, get_args(Events))


def clean_joints(
    recording: Recording,
    analysis: GaitAnalysis,
    marker_map: MarkerMap | None = None,
    subject: str | None = None,
    min_confidence: float = 0.2,
    max_gap: float = 0.2,
    cutoff: float | None = 6.0,
    standing: Recording | None = None,
) -> Recording:
    """Map, repair, fill, filter and orient a recording, noting each result in `analysis`."""
    reliable = mask_unreliable(as_recording(recording), min_confidence)
    joints, analysis.mapping, pelvis_front = locate_joints(reliable, marker_map, subject, standing)
    if joints.n_dims == 2:  # The fit to the whole track does the rest.
        analysis.joints = as_keypoints(reliable, joints, analysis.mapping)
        return analysis.joints
    if recording.confidence is not None:  # from a pose estimator
        joints = repair_swaps(joints)
    joints = mask_strays(joints)
    filled = fill_gaps(joints, max_gap)
    analysis.filled = missing(joints.positions) & ~missing(filled.positions)
    analysis.joints = filled if cutoff is None else low_pass(filled, cutoff)
    if joints.n_frames < _FEWEST_FRAMES:
        raise NoGaitError(
            f"no gait: a stride needs {_FEWEST_FRAMES} frames, and it has {joints.n_frames}."
        )
    analysis.joints, axes = stand_upright(analysis.joints)
    analysis.tilt = float(np.degrees(np.arccos(min(np.abs(axes[-1]).max(), 1))))
    analysis.pelvis_front = None if pelvis_front is None else pelvis_front @ axes.T
    return analysis.joints


def _steady_strides(
    joints: Recording, analysis: GaitAnalysis, n_frames: int, choice: Choice
) -> extraction.SteadyStrides:
    """Close the strides that a cycle is made of, noting what is found in `analysis`."""
    gait = measure_gait(joints)
    found = extraction.choose_strides(joints, gait, choice)
    analysis.strides = found.strides
    steady = extraction.close_steady_strides(joints, gait, found, n_frames, choice)
    analysis.strides, side, kind = steady.found
    analysis.side = None if side is None else SIDES[side]
    analysis.gait = public_name(str(kind))
    analysis.setting = "overground" if steady.closed.overground else "treadmill"
    analysis.slope = float(steady.closed.slopes.mean()) if steady.closed.overground else None
    return steady


def _clip_cycle(
    joints: Recording,
    analysis: GaitAnalysis,
    n_frames: int,
    cycle: Averaging,
    choice: Choice,
    wanted: Collection[str],
    camera: KnownCamera | None,
) -> Cycle:
    """Fit a walker to 2-D joints, noting what is found in `analysis`."""
    clip = FittedClip(joints, camera)
    analysis.joints, analysis.fitted = clip.repaired(), clip.fitted()
    analysis.walker = clip.walker()
    analysis.visits = len(passes_by_visit(clip.fit.passes, clip.track))
    analysis.strides, analysis.side = clip.strides(choice.events), "left"
    analysis.gait, analysis.picture = public_name(clip.kind()), clip.track.picture
    analysis.setting = "overground" if clip.overground else "treadmill"
    if choice.gait not in (None, analysis.gait):
        raise NoGaitError(f"no gait: it shows {analysis.gait}, not {choice.gait}.")
    if cycle == "mean":
        return clip.cycle(n_frames, choice.events, wanted)
    singles = clip.stride_cycles(n_frames, choice.events, wanted)
    return singles[_most_typical(np.array([one.positions for one in singles]), analysis)]


def _most_typical(strides: Floats, analysis: GaitAnalysis) -> int:
    best = selection.most_typical(strides)
    causes = [None if i == best else "not the most typical" for i in range(len(strides))]
    analysis.strides = extraction.reject(analysis.strides, causes)
    return best


def find_cycle(
    joints: Recording,
    analysis: GaitAnalysis,
    n_frames: int,
    cycle: Averaging,
    choice: Choice,
    wanted: Collection[str] = JOINTS,
    camera: KnownCamera | None = None,
) -> Cycle:
    """Extract the cycle of clean joints, noting the strides in `analysis`."""
    if joints.n_dims == 2:
        return _clip_cycle(joints, analysis, n_frames, cycle, choice, wanted, camera)
    steady = _steady_strides(joints, analysis, n_frames, choice)
    strides, times = steady.closed.positions, steady.seconds
    if cycle == "mean":
        stride, seconds = selection.robust_mean(strides), times.mean()
    else:
        best = _most_typical(strides, analysis)
        stride, seconds = strides[best], times[best]
    return _to_cycle(steady.from_left_event(stride, seconds, n_frames), joints, seconds, wanted)


def _to_cycle(
    stride: Floats, joints: Recording, seconds: float, wanted: Collection[str] = JOINTS
) -> Cycle:
    """Wrap one closed stride, with those of the `wanted` joints that it shows."""
    seen = ~missing(stride.sum(axis=0))
    kept = [i for i, name in enumerate(joints.names) if name in wanted and seen[i]]
    return Cycle(stride[:, kept], [joints.names[i] for i in kept], seconds, joints.unit)


@one_blas_thread()
def extract_cycle(
    joints: Recording, n_frames: int = 50, cycle: Averaging = "mean", events: Events = "heel_strike"
) -> Cycle:
    """Cut the steady strides from clean joints, and close, straighten and average them.

    Parameters
    ----------
    joints : Recording
        Filtered, and upright as from :func:`orient`.
    n_frames, cycle, events
        As for :class:`GaitPreprocessor`.

    Returns
    -------
    Cycle

    Raises
    ------
    NoGaitError
        If nobody walks in the recording.

    Examples
    --------
    >>> walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 4, 100)  # simulated
    >>> gs.preprocessing.extract_cycle(gs.preprocessing.orient(walk), 40).positions.shape
    (40, 15, 3)
    """
    check_extraction(n_frames, cycle, events)
    return find_cycle(joints, GaitAnalysis(), n_frames, cycle, Choice(events))


@one_blas_thread()
def stride_cycles(
    recording: Recording, n_frames: int = 50, **cleaning: Unpack[Cleaning]
) -> list[Cycle]:
    """Return a cycle for each steady stride of a recording, instead of their mean.

    Parameters
    ----------
    recording : Recording
    n_frames : int
    **cleaning
        `marker_map`, `subject`, `min_confidence`, `max_gap`, `cutoff` or `standing`, as for
        :class:`GaitPreprocessor`.

    Returns
    -------
    list of Cycle

    Examples
    --------
    >>> walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 4, 100)  # simulated
    >>> len(gs.preprocessing.stride_cycles(walk)) == len(gs.detect_cycles(walk))
    True
    """
    check_n_frames(n_frames)
    with named_in_errors(recording):
        joints = clean_joints(recording, GaitAnalysis(), **cleaning)
        if joints.n_dims == 2:
            return FittedClip(joints).stride_cycles(n_frames, "heel_strike", JOINTS)
        steady = _steady_strides(joints, GaitAnalysis(), n_frames, Choice())
    return [
        _to_cycle(steady.from_left_event(stride, seconds, n_frames), joints, seconds)
        for stride, seconds in zip(steady.closed.positions, steady.seconds, strict=True)
    ]


@one_blas_thread()
def detect_heel_strikes(
    recording: Recording, side: Literal["left", "right"] = "left", **cleaning: Unpack[Cleaning]
) -> Floats:
    """Find when one heel lands: 35 ms after it is furthest ahead of the pelvis.

    Parameters
    ----------
    recording : Recording
    side : {"left", "right"}
    **cleaning
        As for :func:`stride_cycles`.

    Returns
    -------
    ndarray of shape (strikes,)
        Seconds from the first frame. Unlike :func:`detect_cycles`, this does not check that the
        steps add up to walking.

    Examples
    --------
    >>> cycle = gs.datasets.make_walkers(1).cycles[0].replace(duration=1.2)
    >>> strikes = gs.preprocessing.detect_heel_strikes(gs.synthesis.unroll(cycle, 4, 100), "right")
    >>> np.diff(strikes).round(1)
    array([1.2, 1.2])
    """
    check_choice("side", side, SIDES)
    with named_in_errors(recording):
        joints = clean_joints(recording, GaitAnalysis(), **cleaning)
        if joints.n_dims == 2:
            return FittedClip(joints).event_times("heel_strike", SIDES.index(side))
        return heel_strikes(measure_gait(joints), SIDES.index(side))


@one_blas_thread()
def detect_cycles(recording: Recording, **cleaning: Unpack[Cleaning]) -> Floats:
    """Find every stride from a left heel strike to the next. Needs only the pelvis and feet.

    Strides that turn or change pace are included; standing and long gaps are not.

    Parameters
    ----------
    recording : Recording
    **cleaning
        `marker_map`, `subject`, `min_confidence`, `max_gap`, `cutoff` or `standing`, as for
        :class:`GaitPreprocessor`.

    Returns
    -------
    ndarray of shape (strides, 2)
        Start and end, in seconds from the first frame. Empty for a walk too short to show the
        left heel landing twice; :class:`GaitPreprocessor` can still make its cycle.

    Raises
    ------
    NoGaitError
        If nobody walks in the recording.

    Examples
    --------
    >>> cycle = gs.datasets.make_walkers(1).cycles[0].replace(duration=1.2)
    >>> start, end = gs.detect_cycles(gs.synthesis.unroll(cycle, 4, 100))[-1]
    >>> print(f"{start:.1f} to {end:.1f} s")
    2.4 to 3.6 s
    """
    with named_in_errors(recording):
        joints = clean_joints(recording, GaitAnalysis(), **cleaning)
        if joints.n_dims == 2:
            return extraction.kept_spans(FittedClip(joints).strides("heel_strike", False))
        gait = measure_gait(joints)
        [left] = extraction.find_strides(joints, gait, "heel_strike", sides=(0,))
        spans = extraction.kept_spans([stride for stride, _ in left])
        if not len(spans):  # raises, unless a period lies at some other phase
            _steady_strides(joints, GaitAnalysis(), _DEFAULT_FRAMES, Choice())
    return spans


def split_visits(recording: Recording, **cleaning: Unpack[Cleaning]) -> list[Recording]:
    """Cut a 2-D recording wherever the walker leaves the picture or leaps across it.

    Use it where people may take turns, since one cycle would join those who look alike. A visit of
    under half a second is dropped.

    Parameters
    ----------
    recording : Recording
    **cleaning
        `marker_map`, `subject` or `min_confidence`, as for :class:`GaitPreprocessor`.

    Returns
    -------
    list of Recording
        In the order of time. Each one's `source` says at which second it begins.

    Examples
    --------
    >>> walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 3, 30)  # simulated
    >>> clip = gs.Recording(np.tile(walk.positions[..., ::2], (2, 1, 1)), walk.names, rate=30)
    >>> [visit.source for visit in gs.preprocessing.split_visits(clip.replace(source="hall"))]
    ['hall from 0.0 s', 'hall from 3.0 s']
    """
    with named_in_errors(recording):
        if as_recording(recording).n_dims != 2:
            raise InputError("only a 2-D recording has visits to a picture, and this is 3-D.")
        joints = clean_joints(recording, GaitAnalysis(), **cleaning)
        visits = frames_by_visit(as_track(joints, y_axis="down"))  # A mirror image has the same.
    return [_excerpt(recording, slice(frames[0], frames[-1] + 1)) for frames in visits]


def _excerpt(recording: Recording, frames: slice) -> Recording:
    start, end = recording.times[frames][[0, -1]]
    return recording.replace(
        positions=recording.positions[frames],
        confidence=None if recording.confidence is None else recording.confidence[frames],
        events={
            key: at[(at >= start) & (at <= end)] - start for key, at in recording.events.items()
        },
        source=f"{recording.source or 'The recording'} from {start:.1f} s",
        notes=(),
    )
