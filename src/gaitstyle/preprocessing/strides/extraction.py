"""The strides of a clean recording: find the candidates, then close those that are worth having."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from gaitstyle.core import JOINTS, Floats, NoGaitError, Recording, resample
from gaitstyle.preprocessing.signals.gaps import missing, runs
from gaitstyle.preprocessing.strides.closing import ClosedStrides, cut_strides
from gaitstyle.preprocessing.strides.events import Events, Gait, event_phase, stride_starts
from gaitstyle.preprocessing.strides.kinds import GaitKind, judge_spans, public_name
from gaitstyle.preprocessing.strides.period import stride_at_any_phase
from gaitstyle.preprocessing.strides.selection import UNSTEADY, rejections

_SEVERAL_STRIDES = 3  # from here on, other strides are likely to show a joint that one lacks
_FEWEST_SAMPLES = 50  # a stride, so that it can be judged, and begun at another phase


class Stride(NamedTuple):
    """One candidate stride of a recording.

    Attributes
    ----------
    start, end : float
        Seconds from the first frame.
    rejected : str or None
        Why it was left out of the cycle.

    Examples
    --------
    >>> walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 4, 100)  # simulated
    >>> first, second, *_ = gs.GaitPreprocessor().analyze(walk).strides
    >>> first.end == second.start, second.rejected
    (True, None)
    """

    start: float
    end: float
    rejected: str | None = None

    @property
    def is_unsteady(self) -> bool:
        """Whether it was left out for a turn, another pace, or confused sides."""
        return self.rejected in UNSTEADY


class Choice(NamedTuple):
    """Which strides to take: ``events``, ``gait`` and ``reject`` of :class:`GaitPreprocessor`."""

    events: Events = "heel_strike"
    gait: GaitKind | None = None
    reject: bool = True


class Candidates(NamedTuple):
    """The strides of one foot, of which those that are kept are all of one kind.

    Attributes
    ----------
    strides : list of Stride
    side : {0, 1, None}
        The left or the right foot; None for one period at any phase.
    kind : str or None
        None if no stride is kept.
    """

    strides: list[Stride]
    side: int | None
    kind: str | None


class SteadyStrides(NamedTuple):
    """The closed strides that a cycle is made of.

    Attributes
    ----------
    found : Candidates
        With the final verdicts; those that are kept are `closed`, in the same order.
    closed : ClosedStrides
    phase : float or None
        The share of a stride after which the left heel lands, where the file says so.
    names : tuple of str
    events : str
    """

    found: Candidates
    closed: ClosedStrides
    phase: float | None
    names: tuple[str, ...]
    events: Events

    @property
    def seconds(self) -> Floats:
        """The time of each stride."""
        starts, ends = kept_spans(self.found.strides).T
        return ends - starts

    def from_left_event(self, stride: Floats, seconds: float, n_frames: int) -> Floats:
        """Resample one of the strides, or their mean, to begin at the left leg's event."""
        phase = self.phase
        if phase is None:
            ahead = np.array([-1.0 if self.found.kind == "backward" else 1.0, 0, 0])
            phase = event_phase(stride, self.names, ahead, seconds, self.events)
        return resample(stride, phase + np.arange(n_frames) / n_frames)


def find_strides(
    joints: Recording, gait: Gait, events: Events, sides: tuple[int, ...]
) -> list[list[tuple[Stride, str]]]:
    """Return for each of `sides` the spans from one event to the next, each with its kind."""
    times = [stride_starts(joints, gait, events, side) for side in sides]
    spans = np.concatenate([np.column_stack([own[:-1], own[1:]]) for own in times])
    judged = zip(spans.tolist(), judge_spans(gait, spans), strict=True)
    named = ((Stride(start, end, fault), kind) for (start, end), (fault, kind) in judged)
    return [[next(named) for _ in own[1:]] for own in times]


def choose_strides(joints: Recording, gait: Gait, choice: Choice) -> Candidates:
    """Take the commonest kind of gait, and the foot that shows the most strides of it.

    Neither foot is preferred, so a mirrored recording is cut at the same instants.
    """
    sides = (0,) if choice.events == "knee_curvature" else (0, 1)
    by_side = find_strides(joints, gait, choice.events, sides)
    kinds = Counter(kind for own in by_side for stride, kind in own if not stride.rejected)
    allowed = [kind for kind in sorted(kinds) if choice.gait in (None, public_name(kind))]
    chosen = max(allowed, key=lambda kind: (kinds[kind], kind == "walking"), default=None)
    wanted = chosen or choice.gait

    def verdict(stride: Stride, kind: str) -> Stride:
        other = stride.rejected is None and kind != chosen
        return stride._replace(rejected=f"{kind}, not {wanted}") if other else stride

    def merit(found: Candidates) -> tuple[int, float]:
        spans = kept_spans(found.strides)
        if not len(spans):
            return 0, len(found.strides)
        return len(spans), -abs(spans.mean() - joints.duration / 2)  # tracking is worst at the ends

    feet = [[verdict(*named) for named in own] for own in by_side]
    return max((Candidates(own, side, chosen) for side, own in enumerate(feet)), key=merit)


def kept_spans(strides: list[Stride]) -> Floats:
    """Return the start and end, of shape (kept, 2), of the strides that are not rejected."""
    return np.array([(start, end) for start, end, why in strides if not why]).reshape(-1, 2)


def reject(strides: list[Stride], causes: list[str | None]) -> list[Stride]:
    """Give each stride that is still kept its entry of `causes`; None keeps it."""
    remaining = iter(causes)
    return [Stride(start, end, why or next(remaining)) for start, end, why in strides]


def close_steady_strides(
    joints: Recording, gait: Gait, found: Candidates, n_frames: int, choice: Choice
) -> SteadyStrides:
    """Close the steady ones of the strides `found`, or else one period at any phase.

    Raises
    ------
    NoGaitError
    """
    n_samples = max(n_frames, _FEWEST_SAMPLES)
    spans = kept_spans(found.strides)
    steady = None
    if len(spans):
        closed = cut_strides(joints, gait, spans, n_samples)
        if choice.reject and len(spans) > 1:
            seconds = spans[:, 1] - spans[:, 0]
            causes = rejections(closed.positions, joints.names, seconds, closed.turns)
            found = found._replace(strides=reject(found.strides, causes))
            closed = closed.select([cause is None for cause in causes])
        phase = _annotated_phase(joints, gait, found) if choice.events == "file" else None
        steady = SteadyStrides(found, closed, phase, joints.names, choice.events)

    # A short trial may hold a whole period, or all its joints, only at some other phase.
    in_cycle = [name in JOINTS for name in joints.names]
    lacks_joint = steady and np.isnan(steady.closed.positions[0, 0, in_cycle]).any()
    if choice.events != "file" and (not steady or (lacks_joint and len(spans) < _SEVERAL_STRIDES)):
        gaps = missing(joints.positions)[:, in_cycle]
        with_all_joints = gaps[:, ~gaps.all(axis=0)].sum(axis=1) == 0
        period = stride_at_any_phase(joints, gait, with_all_joints, n_samples)
        if not period and not steady and not with_all_joints.all():
            period = stride_at_any_phase(joints, gait, ~missing(gait.lead), n_samples)
        if period:
            span, closed, kind = period
            stride = Stride(*span.tolist())
            if found.kind in (None, kind) and choice.gait in (None, public_name(kind)):
                others = reject(found.strides, ["gap in a joint"] * len(spans))
                strides = sorted([*others, stride], key=lambda stride: stride.start)
                found = Candidates(strides, None, kind)
                return SteadyStrides(found, closed, None, joints.names, choice.events)
            found = found._replace(strides=[stride._replace(rejected=f"{kind}, not {choice.gait}")])
    if not steady:
        raise NoGaitError(f"no gait: {_why_no_gait(gait, found.strides)}")
    return steady


def _annotated_phase(joints: Recording, gait: Gait, found: Candidates) -> float | None:
    """Return the phase of the file's own left strikes within the strides, if it has any there."""
    if found.side == 0:
        return 0.0
    starts, ends = kept_spans(found.strides).T
    phases = (stride_starts(joints, gait, "file", 0)[:, None] - starts) / (ends - starts)
    within = phases[(phases > 0) & (phases < 1)]
    return float(np.median(within)) if len(within) else None


def _why_no_gait(gait: Gait, strides: list[Stride]) -> str:
    if strides:
        causes = "; ".join(sorted({str(stride.rejected) for stride in strides}))
        return f"none of its {len(strides)} leg swings is a stride ({causes})."
    longest = np.diff(runs(~missing(gait.lead))).max(initial=0) / gait.rate
    return (
        f"the feet complete no stride in the {longest:.1f} s for which they and the "
        "pelvis are seen without a gap. It needs one stride period of walking."
    )
