"""Cycles of any mix of kinds as Fourier postures, in groups that can be fitted together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np

from gaitstyle.core import (
    Bools,
    Cycle,
    Floats,
    InputError,
    Ints,
    Samples,
    Unit,
    Views,
    as_views,
    check_body,
    chunks,
    fourier_coefficients,
    fourier_series,
    like_rows,
    project,
    stack_cycles,
    thread_map,
)
from gaitstyle.eigenwalker import pose, zhang_troje
from gaitstyle.eigenwalker.likelihood.variation import FAR_OUT_OF_STEP
from gaitstyle.eigenwalker.zhang_troje import N_POSTURES

_FEWEST_JOINTS = 4


class Group(NamedTuple):
    """Samples that share their dimensions, unit and joints, and what is known of their pose."""

    rows: Ints  # their places in the caller's X
    postures: Floats  # (n, dims, 5, joints seen)
    views: Floats  # (n, 2), in degrees; NaN in every row or in none
    seen: Bools  # which of the model's joints they show
    unit: Unit
    in_step: bool  # False for 3-D cycles that clearly do not start at the left heel strike
    clips: dict[int, Cycle]  # by row, the cycles that carry the evidence of a video clip


def count_walkers(groups: Sequence[Group]) -> int:
    """Return the number of samples in all `groups`."""
    return sum(len(group.rows) for group in groups)


def fingerprints(groups: Sequence[Group]) -> np.ndarray:
    """Return a checksum of each walker's movement, whatever its axes, origin and joint order."""
    checksums = np.empty(count_walkers(groups), dtype=np.uint64)
    for group in groups:
        harmonics = group.postures[:, :, 1:]
        # Single precision hides how sums round in batches of different sizes.
        powers = np.einsum("nahj,nahj->nh", harmonics, harmonics).astype("<f4", order="C")
        digests = b"".join(blake2b(row, digest_size=8).digest() for row in powers)
        checksums[group.rows] = np.frombuffer(digests, "<u8")
    return checksums


def read_walkers(
    samples: Samples,
    names: Sequence[str] | None,
    views: Views = None,
    *,
    n_dims: int | None = None,
    mean: Floats | None = None,
    unit: Unit = "mm",
    timing: float = FAR_OUT_OF_STEP,
) -> list[Group]:
    """Pass `samples` through the gate and the check of the body, a few at a time.

    Parameters
    ----------
    samples : list of Cycle, or ndarray
    names : sequence of str, or None
        The model's joints.
    views : array_like, optional
    n_dims : int, optional
        The dimensions that all samples must have.
    mean : ndarray of shape (n_features,), optional
        The mean walker of a fitted model, which lets samples lack joints.
    unit : {"mm", "px", None}
        The model's unit, which a 3-D array is taken to have.
    timing : float
        The share of a stride by which a 3-D cycle may be off the `mean` walker, and be in step.
    """
    angles = as_views(views, len(samples))

    def read(rows: Ints) -> tuple[Unit, Floats]:
        batch = stack_cycles(
            samples,
            names=names,
            n_dims=n_dims,
            array_unit=unit,
            allow_missing=mean is not None,
            rows=rows,
        )
        # Five frames hold two harmonics exactly, and are quicker to check than fifty.
        frames = fourier_series(fourier_coefficients(batch.positions), N_POSTURES)
        _check_extent(frames, rows)
        reference = None
        if mean is not None and batch.unit == unit == "mm":
            reference = zhang_troje.time_series(mean, N_POSTURES)
            reference = reference if frames.shape[3] == 3 else project(reference, azimuth=0)
        batch = check_body(batch._replace(positions=frames), reference, rows)
        features = zhang_troje.fourier_representation(batch.positions)
        return batch.unit, pose.by_axis(features, frames.shape[3])

    batches = []
    for like in like_rows(samples):
        first = samples[like[0]]
        size = np.size(getattr(first, "positions", first))
        batches += [like[chunk] for chunk in chunks(len(like), size)]
    parts: dict[tuple[Any, ...], list[tuple[Ints, Floats]]] = defaultdict(list)
    for rows, (own_unit, postures) in zip(batches, thread_map(read, batches), strict=True):
        for kind, members in _alike(postures, angles[rows], mean, timing):
            parts[postures.shape[1], own_unit, *kind].append((rows[members], postures[members]))

    groups = []
    for (_, own_unit, in_step, _, *shown), pieces in parts.items():
        rows, postures = map(np.concatenate, zip(*pieces, strict=True))
        seen = np.array(shown)
        if seen.sum() < min(_FEWEST_JOINTS, len(seen)):
            raise InputError(
                f"Sample {rows[0]} shows only {seen.sum()} of the model's joints "
                f"({', '.join(names or ())}); a fit needs {_FEWEST_JOINTS}."
            )
        postures = postures if seen.all() else np.ascontiguousarray(postures[..., seen])
        listed = rows.tolist() if isinstance(samples, list) else []
        clips = {row: samples[row] for row in listed if samples[row].evidence is not None}
        groups.append(Group(rows, postures, angles[rows], seen, own_unit, in_step, clips))
    return groups


def _alike(
    postures: Floats, views: Floats, mean: Floats | None, timing: float
) -> Iterator[tuple[list[bool], Bools | slice]]:
    """Yield each kind (in step, view known, then each joint seen) with the samples of it."""
    in_step = np.ones(len(postures), dtype=bool)
    if mean is not None and postures.shape[1] == 3:
        in_step = np.abs(pose.phase_lags(postures, pose.by_axis(mean))) < timing
    kinds = np.column_stack([in_step, ~np.isnan(views[:, 0]), ~np.isnan(postures[:, 0, 0])])
    if (kinds == kinds[0]).all():
        yield kinds[0].tolist(), slice(None)
        return
    for kind in np.unique(kinds, axis=0):
        yield kind.tolist(), (kinds == kind).all(axis=1)


def _check_extent(frames: Floats, rows: Ints) -> None:
    """Refuse a walker whose joints all lie at one place, as a tracker's blank output does."""
    joints = np.ascontiguousarray(frames[:, 0].swapaxes(0, 1))  # The first axis reduces fastest.
    blank = (np.fmax.reduce(joints) == np.fmin.reduce(joints)).all(axis=1)
    blank &= (~np.isnan(joints[..., 0])).sum(axis=0) > 1
    if blank.any():
        raise InputError(f"Sample {rows[blank][0]} has all its joints at one place; leave it out.")
