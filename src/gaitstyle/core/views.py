"""2-D cycles made comparable: those that face either way, lack the far arm, or differ in view."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from gaitstyle.core.body.postures import body_size
from gaitstyle.core.cycle import Cycle
from gaitstyle.core.errors import InputError
from gaitstyle.core.evidence import ClipEvidence
from gaitstyle.core.fourier import fourier_series, resample
from gaitstyle.core.gate import Batch, as_samples, stack_cycles
from gaitstyle.core.skeleton import all_joints, opposite
from gaitstyle.core.types import CyclesLike, Floats

_ARM = ("_shoulder", "_elbow", "_wrist")
# Of the left foot at its strike, in body sizes: about 1.2 from the side, and 0 from the front.
_CLEAR_LEAD = 0.25
_ONE_VIEW = 30  # degrees of azimuth that hold most clips of one set-up


def with_far_arm(cycle: Cycle) -> list[str]:
    """Return a cycle's joints, and in 2-D those of the other arm, for which they can stand in."""
    arm = [opposite(name) for name in cycle.names if cycle.n_dims == 2 and name.endswith(_ARM)]
    return all_joints([cycle.names, arm])


def stack_views(
    X: CyclesLike, names: Sequence[str] | None = None, mean: Floats | None = None
) -> Batch:
    """Stack cycles like :func:`stack_cycles`, with all 2-D walkers facing one way.

    One who faces the other way is replaced by its mirror image: x reversed, the sides exchanged,
    and half a stride later. So the near side is always the same. An arm that a side view hides is
    taken to swing as the other one does, half a stride later. Video clips whose views differ by
    more than that give their fitted 3-D walkers instead.

    Parameters
    ----------
    X : Study, sequence of Cycle, or array_like of shape (walkers, frames, joints, dims)
    names : sequence of str, optional
        A model's joints.
    mean : ndarray of shape (frames, joints, dims), optional
        Its mean walker, whose way all will face. By default, they face as most do.
    """
    samples = as_samples(X)
    if isinstance(samples, list) and all(cycle.evidence for cycle in samples):
        in_3d = _views_differ(samples) if mean is None else mean.shape[2] == 3
        samples = list(map(_fitted_walker, samples)) if in_3d else samples
    first = samples[0].positions if isinstance(samples, list) else samples[0]
    n_frames, _, n_dims = first.shape if mean is None else mean.shape
    if n_dims != 2 or not isinstance(samples, list):
        return stack_cycles(samples, names=names, n_dims=n_dims, n_frames=n_frames)
    own = list(names or all_joints({cycle.names for cycle in samples}))
    both = own + [opposite(name) for name in own if opposite(name) not in own]
    batch = stack_cycles(samples, names=both, n_dims=2, n_frames=n_frames, allow_missing=True)
    positions, others = batch.positions, [both.index(opposite(name)) for name in both]
    later = np.arange(n_frames) / n_frames + 0.5

    leads = _leads(positions, both)
    facing = np.sign(leads).sum() or 1 if mean is None else _leads(mean[None], own)[0]
    if (turned := leads * np.sign(facing) < 0).any():
        positions[turned] = resample(positions[turned][:, :, others], later) * [-1, 1]
    lacking = np.isnan(positions[:, 0, :, 0])
    kept = np.arange(len(own)) if names else np.flatnonzero(~lacking.all(axis=0))

    for joint in kept[lacking[:, kept].any(axis=0)]:
        name, rows = both[joint], np.flatnonzero(lacking[:, joint])
        hidden = name.endswith(_ARM) & (leads[rows] != 0) & ~lacking[rows, others[joint]]
        if not hidden.all():
            stack_cycles(samples, names=own)  # says what a sample lacks, unless it was turned
            raise InputError(f"Sample {rows[~hidden][0]} faces the other way, and needs {name}.")
        near = resample(positions[rows][:, :, [others[joint]]], later)[:, :, 0]
        shoulder = f"{name.partition('_')[0]}_shoulder"
        if shoulder in both:  # In an oblique view, the far arm hangs beside the near one.
            pair = positions[rows][:, :, [both.index(shoulder), both.index(opposite(shoulder))]]
            near -= np.nan_to_num(np.diff(pair, axis=2).mean(axis=1))
        positions[rows, :, joint] = near
    if len(kept) < len(both):
        positions = positions[:, :, kept]
    return batch._replace(positions=positions, names=tuple(both[joint] for joint in kept))


def _views_differ(clips: list[Cycle]) -> bool:
    azimuths = [abs(cast(ClipEvidence, clip.evidence).views[0, 0]) for clip in clips]
    return bool(np.ptp(np.percentile(azimuths, [10, 90])) > _ONE_VIEW)


def _fitted_walker(clip: Cycle) -> Cycle:
    """Return the 3-D walker behind a clip's cycle, with that cycle's joints and size."""
    evidence = cast(ClipEvidence, clip.evidence)
    walker = Cycle(fourier_series(evidence.walker, clip.n_frames), evidence.names)
    image = walker.select(clip.names).project(*evidence.views[0])
    size, own = body_size(np.array([clip.positions, image.positions]).mean(axis=1))
    walker = walker.select([name for name in with_far_arm(clip) if name in walker.names])
    return Cycle(walker.positions * size / own, walker.names, clip.duration, clip.unit)


def _leads(positions: Floats, names: Sequence[str]) -> Floats:
    """Return how far right of the other each left foot lands; 0 unless it is seen from a side."""
    for part in ("ankle", "knee"):
        if f"left_{part}" in names and f"right_{part}" in names:
            left, right = (names.index(f"{side}_{part}") for side in ("left", "right"))
            apart = positions[:, :, left, 0] - positions[:, :, right, 0]
            wave = np.cos(np.linspace(0, 2 * np.pi, apart.shape[1], endpoint=False))
            leads, sizes = 2 * apart @ wave / len(wave), body_size(positions[:, 0])
            return np.where(np.abs(leads) > _CLEAR_LEAD * sizes, leads, 0)
    return np.zeros(len(positions))
