"""The one gate through which cycles enter a model."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from gaitstyle.core.cycle import Cycle
from gaitstyle.core.errors import InputError
from gaitstyle.core.recording import Recording
from gaitstyle.core.skeleton import DAVIS_GAO_JOINTS, JOINTS, all_joints
from gaitstyle.core.types import CyclesLike, Floats, Ints, Samples, StudyLike, Unit


class Batch(NamedTuple):
    """Cycles, stacked and checked.

    Attributes
    ----------
    positions : ndarray of shape (walkers, frames, joints, dims)
        May be the caller's own array: never write to it.
    names : tuple of str
    unit : {"mm", "px", None}
    durations : ndarray of shape (walkers,)
        Seconds; NaN where unknown.
    from_array : bool
        Whether the input was a bare array, whose names and unit are assumed.
    """

    positions: Floats
    names: tuple[str, ...]
    unit: Unit
    durations: Floats
    from_array: bool

    def cycles(self) -> list[Cycle]:
        """Return the batch as a list of cycles."""
        return [
            Cycle(positions, self.names, None if np.isnan(duration) else duration, self.unit)
            for positions, duration in zip(self.positions, self.durations, strict=True)
        ]


def stack_cycles(
    X: CyclesLike,
    *,
    names: Sequence[str] | None = None,
    n_dims: int | None = None,
    n_frames: int | None = None,
    array_unit: Unit = "mm",
    allow_missing: bool = False,
    rows: Ints | None = None,
) -> Batch:
    """Stack and check the samples of a model.

    Parameters
    ----------
    X : Study, sequence of Cycle, or array_like of shape (walkers, frames, joints, dims)
    names : sequence of str, optional
        The joints wanted, in order; cycles are matched to them by name. By default, every joint
        of any cycle. An array of 15 or 13 joints is taken to hold the standard ones.
    n_dims, n_frames : int, optional
        What the caller needs. By default, what the first sample has.
    array_unit : {"mm", "px", None}
        The unit to assume for an array. A 2-D array may hold pixels, so it is never taken for mm.
    allow_missing : bool
        Accept a joint that a sample lacks, or that is NaN throughout; it comes out as NaN.
    rows : ndarray of int, optional
        Stack only these samples, which errors still number as in `X`. `X` must then come from
        :func:`as_samples`.

    Returns
    -------
    Batch

    Raises
    ------
    InputError
        With the first offending sample and the cause.
    """
    samples = as_samples(X) if rows is None else take(X, rows)
    numbers = np.arange(len(samples)) if rows is None else rows
    if isinstance(samples, list):
        batch = _stack(samples, numbers, names, n_dims, n_frames, allow_missing)
    else:
        batch = _wrap(samples, names, n_dims, n_frames, array_unit)
    _check_finite(batch, numbers, allow_missing)
    return batch


def as_samples(X: CyclesLike) -> Samples:
    """Return `X` as a list of cycles or an array of four axes, without copying positions."""
    if isinstance(X, Cycle):
        raise InputError("X is one Cycle; pass a list of cycles, such as [cycle].")
    if isinstance(X, str | bytes) or not hasattr(X, "__iter__"):
        raise InputError(f"X must be a Study, a list of Cycle or an array; got {type(X).__name__}.")
    samples = X if isinstance(X, np.ndarray) and X.dtype != object else list(X)
    if len(samples) == 0:
        if isinstance(X, StudyLike):
            raise InputError("The study holds no cycles; its report says why files were left out.")
        raise InputError("X holds no samples.")
    if isinstance(samples, list) and any(isinstance(one, Cycle | Recording) for one in samples):
        for i, sample in enumerate(samples):
            if not isinstance(sample, Cycle):
                raise InputError(
                    f"Sample {i} is a {type(sample).__name__}, not a Cycle. "
                    "GaitPreprocessor turns recordings into cycles."
                )
        return samples
    try:
        array = np.asarray(samples, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must be a list of Cycle or an array of numbers ({error}).") from None
    if array.ndim != 4 or array.shape[3] not in (2, 3) or 0 in array.shape:
        raise InputError(
            f"X must have the shape (walkers, frames, joints, 2 or 3); got {array.shape}."
        )
    return array


def as_cycles(X: CyclesLike) -> list[Cycle]:
    """Return `X` as a list of cycles, which may differ in joints, frames, unit and dimensions."""
    samples = as_samples(X)
    if isinstance(samples, list):
        return samples
    return stack_cycles(samples, allow_missing=True).cycles()


def as_cycle(cycle: Cycle, name: str = "cycle") -> Cycle:
    """Return the argument `name`, one cycle with no gaps, without the joints that were not seen."""
    if not isinstance(cycle, Cycle):
        raise InputError(
            f"{name} must be one Cycle; got a {type(cycle).__name__}. "
            "GaitPreprocessor turns recordings into cycles."
        )
    if not np.isnan(cycle.positions).any():
        return cycle
    seen = _seen_joints(name, cycle.positions, cycle.names, allow_missing=True)
    return cycle.select(seen)


def take(samples: Any, rows: Ints) -> Any:
    """Return these `rows` of a list, an array or a DataFrame."""
    if isinstance(samples, list):
        return [samples[row] for row in rows.tolist()]
    return samples.take(rows, axis=0)


def like_rows(samples: Samples) -> list[Ints]:
    """Split samples into those that stack: of one number of frames and dimensions, and one unit."""
    if not isinstance(samples, list):
        return [np.arange(len(samples))]
    kinds: dict[tuple[int, int, Unit], list[int]] = defaultdict(list)
    for i, cycle in enumerate(samples):
        n_frames, _, n_dims = cycle.positions.shape
        kinds[n_frames, n_dims, cycle.unit].append(i)
    return [np.array(rows) for rows in kinds.values()]


def _check_shape(
    who: str, shape: tuple[int, ...], n_dims: int | None, n_frames: int | None
) -> None:
    if n_dims not in (None, shape[-1]):
        way_out = {
            2: "Cycle.project(azimuth, elevation) gives a 2-D view.",
            3: "EigenwalkerModel.reconstruct estimates a 3-D cycle from a 2-D one.",
        }.get(n_dims or 0, "")
        raise InputError(f"{who} is {shape[-1]}-D where {n_dims}-D is needed. {way_out}")
    if n_frames not in (None, shape[-3]):
        raise InputError(
            f"{who} has {shape[-3]} frames where {n_frames} are needed; "
            f"Cycle.resample({n_frames}) converts a cycle."
        )


def _wrap(
    array: Floats,
    names: Sequence[str] | None,
    n_dims: int | None,
    n_frames: int | None,
    unit: Unit,
) -> Batch:
    _check_shape("X", array.shape, n_dims, n_frames)
    n_joints = array.shape[2]
    if names is None:
        standard = {len(joints): joints for joints in (JOINTS, DAVIS_GAO_JOINTS)}
        names = standard.get(n_joints) or [f"joint_{i}" for i in range(n_joints)]
    if len(names) != n_joints:
        raise InputError(
            f"X has {n_joints} joints where {len(names)} are needed ({', '.join(names)}). "
            "Pass Cycle objects to match joints by name."
        )
    unit = None if unit == "mm" and array.shape[3] == 2 else unit
    return Batch(array, tuple(names), unit, np.full(len(array), np.nan), True)


def _stack(
    cycles: list[Cycle],
    numbers: Ints,
    names: Sequence[str] | None,
    n_dims: int | None,
    n_frames: int | None,
    allow_missing: bool,
) -> Batch:
    first = cycles[0]
    n_dims, n_frames = n_dims or first.n_dims, n_frames or first.n_frames
    # Checks run once for each kind of sample, not once a sample.
    kinds: dict[tuple[Any, ...], list[int]] = defaultdict(list)
    for i, cycle in enumerate(cycles):
        kinds[cycle.names, cycle.positions.shape, cycle.unit].append(i)
    if names is None:
        names = all_joints(own for own, _, _ in kinds)
    names = tuple(names)

    for (own, own_shape, unit), rows in kinds.items():
        who = f"Sample {numbers[rows[0]]}"
        _check_shape(who, own_shape, n_dims, n_frames)
        if unit != first.unit:
            raise InputError(
                f"{who} has the unit {unit!r} but sample {numbers[0]} has {first.unit!r}. Bring "
                "them to one unit, for example with preprocessing.normalize_tibia."
            )
        missing = [name for name in names if name not in own]
        if missing and not allow_missing:
            raise InputError(
                f"{who} lacks {', '.join(missing)}. Leave it out, or keep the joints "
                "that all samples have with Cycle.select."
            )
    shape = len(cycles), n_frames, len(names), n_dims
    if all(own == names for own, _, _ in kinds):
        # NumPy's own stacking gives up the GIL for each cycle, which stalls other threads.
        joined = bytearray().join([np.ascontiguousarray(cycle.positions).data for cycle in cycles])
        positions = np.frombuffer(joined).reshape(shape)
    else:
        positions = np.full(shape, np.nan)
        for (own, _, _), rows in kinds.items():
            seen = [joint for joint, name in enumerate(names) if name in own]
            columns = [own.index(names[joint]) for joint in seen]
            for i in rows:
                positions[i][:, seen] = cycles[i].positions[:, columns]
    durations = np.array([cycle.duration or np.nan for cycle in cycles])
    return Batch(positions, names, first.unit, durations, False)


def _check_finite(batch: Batch, numbers: Ints, allow_missing: bool) -> None:
    # A sum finds the suspect samples without a mask the size of the batch.
    with np.errstate(invalid="ignore", over="ignore"):
        totals = np.einsum("nfjd->n", batch.positions)
    for i in np.flatnonzero(~np.isfinite(totals)):
        _seen_joints(f"Sample {numbers[i]}", batch.positions[i], batch.names, allow_missing)


def _seen_joints(
    who: str, positions: Floats, names: Sequence[str], allow_missing: bool
) -> list[str]:
    """Return the joints that one cycle shows throughout; refuse one that it shows in part."""
    whole: Any = np.isfinite(positions).all(axis=(0, 2))
    unseen = np.isnan(positions).all(axis=(0, 2)) & allow_missing
    if unseen.all():
        raise InputError(f"{who} has none of the joints {', '.join(names)}: all are NaN.")
    if broken := list(compress(names, ~whole & ~unseen)):
        raise InputError(
            f"{who} holds NaN or infinite values in {', '.join(broken)}. GaitPreprocessor fills "
            "short gaps; otherwise leave the sample out, or the joint with Cycle.select."
        )
    return list(compress(names, whole))
