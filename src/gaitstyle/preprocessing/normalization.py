"""Davis and Gao's (2004) normalization of a stride's time, seam and size; and means of cycles."""

from collections import Counter

import numpy as np

from gaitstyle.core import (
    FOOT_JOINTS,
    JOINTS,
    Cycle,
    CyclesLike,
    Floats,
    InputError,
    Recording,
    SkeletonError,
    as_cycle,
    as_cycles,
    check_count,
    stack_cycles,
)
from gaitstyle.preprocessing.limbs import SIDES
from gaitstyle.preprocessing.signals.sampling import ON_FRAME, open_strides
from gaitstyle.preprocessing.vectors import length


def check_n_frames(n_frames: int) -> None:
    """Refuse a number of frames that cannot hold a stride's two harmonics, or is absurd."""
    check_count("n_frames", n_frames, least=5, most=10_000)


def normalize_time(
    recording: Recording, n_frames: int = 50, span: tuple[float, float] | None = None
) -> Recording:
    """Resample one stride with a cubic spline, for those who cut strides themselves.

    Davis and Gao "time-normalized each cycle to N = 50 frames (using spline interpolation) to
    remove any influence of walking speed".

    Parameters
    ----------
    recording : Recording
    n_frames : int
    span : (float, float), optional
        The stride's start and the next one's, in seconds. By default, the first and last frame.

    Returns
    -------
    Recording
        Of `n_frames` + 1 frames, the last being the next stride's first, for :func:`close_seam`.

    Examples
    --------
    >>> walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 4, 100)  # simulated
    >>> stride = gs.preprocessing.normalize_time(walk, 50, span=(1.0, 2.0))
    >>> stride.n_frames, stride.rate
    (51, 50.0)
    """
    check_n_frames(n_frames)
    last = recording.times[-1]
    start, end = (0.0, last) if span is None else span
    if not 0 <= start < end <= last + ON_FRAME / recording.rate:
        raise InputError(f"The span {start:g} to {end:g} s is not within 0 to {last:g} s.")
    [positions] = open_strides(recording, np.array([[start, end]]), n_frames)
    rate = n_frames / (end - start)
    return recording.replace(positions=positions, rate=rate, confidence=None, events=None)


def close_seam(stride: Recording) -> Cycle:
    r"""Close a stride so that it loops; this also removes its travel.

    In Davis and Gao's words, "any discontinuity between the last and first frame for each
    trajectory x(t) was removed by distributing the error :math:`\delta = x(1) - x(N)` throughout
    the trajectory as"

    .. math:: \tilde{x}(t) = x(t) + (t - 1) \cdot \delta / N, \qquad 1 \le t \le N.

    We measure the error to the next stride's first sample, :math:`\delta = x(1) - x(N + 1)`, so
    that a periodic signal is unchanged.

    Parameters
    ----------
    stride : Recording
        Of N + 1 frames, the last being the next stride's first, as from :func:`normalize_time`.

    Returns
    -------
    Cycle
        Of N frames.

    Examples
    --------
    >>> x = np.array([0, 2, 2, 2, 4])  # one wave, on top of a travel of 4
    >>> stride = gs.Recording(np.tile(x[:, None, None], 3), ["ball"], rate=4)
    >>> gs.preprocessing.close_seam(stride).point("ball")[:, 0]
    array([ 0.,  1.,  0., -1.])
    """
    return Cycle(remove_seam(stride.positions), stride.names, stride.times[-1], stride.unit)


def remove_seam(x: Floats) -> Floats:
    """Apply :func:`close_seam`'s equation to `x` of shape (..., N + 1, joints, dims)."""
    N = x.shape[-3] - 1
    t = np.arange(1, N + 1)[:, None, None]
    delta = x[..., :1, :, :] - x[..., N:, :, :]
    return x[..., :N, :, :] + (t - 1) / N * delta


def normalize_tibia(cycle: Cycle) -> Cycle:
    """Divide a cycle by its mean knee-to-ankle distance, which removes the walker's size.

    Davis and Gao "normalized the height using its average tibia length". The average is over the
    frames and over the sides that the cycle shows.

    Parameters
    ----------
    cycle : Cycle

    Returns
    -------
    Cycle
        In tibia lengths, so with the unit None.

    Examples
    --------
    >>> shank = gs.Cycle([[[0, 0, -400], [0, 0, -800]]], ["left_knee", "left_ankle"])
    >>> gs.preprocessing.normalize_tibia(shank).point("left_ankle")
    array([[ 0.,  0., -2.]])
    """
    seen = as_cycle(cycle).names
    tibias = []
    for side in SIDES:
        knee, ankle = f"{side}_knee", f"{side}_ankle"
        if knee in seen and ankle in seen:
            tibias.append(length(cycle.point(knee) - cycle.point(ankle)).mean())
    tibias = [tibia for tibia in tibias if tibia > 0]
    if not tibias:
        raise SkeletonError("tibia normalization needs a knee and an ankle on one side.")
    positions = cycle.positions / (sum(tibias) / len(tibias))
    return Cycle(positions, cycle.names, cycle.duration, None, cycle.evidence, cycle.measures)


def mean_cycle(cycles: CyclesLike) -> Cycle:
    """Average cycles, such as the walks of one person, frame by frame.

    Parameters
    ----------
    cycles : Study, sequence of Cycle, or array of shape (walkers, frames, joints, dims)
        With the same joints, number of frames and unit.

    Returns
    -------
    Cycle
        Its duration is the mean of those that are known.

    Examples
    --------
    >>> walks = [gs.Cycle(np.zeros((50, 15, 3)), gs.JOINTS, seconds) for seconds in (1.0, 1.5)]
    >>> gs.preprocessing.mean_cycle(walks).duration
    1.25
    """
    batch = stack_cycles(cycles)
    known = batch.durations[~np.isnan(batch.durations)]
    duration = known.mean() if len(known) else None
    return Cycle(batch.positions.mean(axis=0), batch.names, duration, batch.unit)


def shared_joints(cycles: CyclesLike) -> tuple[str, ...]:
    """Return the joints that more than half of the cycles have, in the standard order.

    Parameters
    ----------
    cycles : Study, sequence of Cycle, or array of shape (walkers, frames, joints, dims)

    Examples
    --------
    >>> whole = gs.datasets.make_walkers(1).cycles[0]
    >>> knees = whole.select(["right_knee", "left_knee"])
    >>> gs.preprocessing.shared_joints([whole, knees, knees])
    ('left_knee', 'right_knee')
    """
    listed = as_cycles(cycles)
    counts = Counter(name for cycle in listed for name in cycle.names)
    return tuple(joint for joint in (*JOINTS, *FOOT_JOINTS) if counts[joint] > len(listed) / 2)
