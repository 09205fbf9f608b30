"""The measures of several walks side by side, each under one definition."""

from dataclasses import replace

import numpy as np

from gaitstyle.core import (
    Cycle,
    CyclesLike,
    InputError,
    Measures,
    as_samples,
    check_body,
    like_rows,
    stack_cycles,
)
from gaitstyle.measures.summary import measures_of, measures_of_cycle_alone
from gaitstyle.measures.walk import SIDES

_UNITS = {"_time": "s", "cadence": "steps/min", "speed": "m/s", "_length": "mm", "_width": "mm"}


def parameter_unit(name: str) -> str:
    """Return the unit of one of ``Measures.parameters``; empty for a share or a ratio.

    Examples
    --------
    >>> [gs.measures.parameter_unit(name) for name in ("speed", "step_width_sd", "speed_cv")]
    ['m/s', 'mm', '']
    """
    return next(
        (unit for end, unit in _UNITS.items() if name.removesuffix("_sd").endswith(end)), ""
    )


def upright_cycles(X: CyclesLike) -> list[Cycle]:
    """Return the checked cycles of `X`, on the axes that angles are defined in."""
    samples = as_samples(X)
    if not isinstance(samples, list):
        return check_body(stack_cycles(samples, allow_missing=True)).cycles()
    cycles = list(samples)
    for rows in like_rows(samples):
        given = stack_cycles(samples, allow_missing=True, rows=rows)
        mended = check_body(given, rows=rows)
        if mended.positions is not given.positions or mended.unit != given.unit:
            for row, cycle in zip(rows, mended.cycles(), strict=True):
                cycles[row] = cycle.replace(measures=samples[row].measures)
    return cycles


def comparable_measures(X: CyclesLike) -> list[Measures]:
    """Return the measures of walks, such that a name means the same in all of them.

    If only some cycles carry the measures of their recordings, all are measured from the cycle. If
    only some show the pelvis's tilt, hip flexion is the thigh's angle from the vertical in all. 2-D
    walks among 3-D ones are refused, since one camera gives other angles than markers do.

    Parameters
    ----------
    X : Study, list of Cycle, or array of shape (walks, frames, joints, dims)

    Returns
    -------
    list of Measures

    Examples
    --------
    >>> cycles = gs.datasets.make_walkers(3).cycles  # simulated
    >>> len(gs.measures.comparable_measures(cycles))
    3
    """
    cycles = upright_cycles(X)
    dims = [cycle.n_dims for cycle in cycles]
    if len(set(dims)) > 1:
        raise InputError(
            f"Sample {dims.index(2)} is 2-D and sample {dims.index(3)} is 3-D, so their measures "
            "would differ by the method alone. Keep one kind."
        )
    if any(cycle.measures is None for cycle in cycles):
        return [measures_of_cycle_alone(cycle) for cycle in cycles]
    measures = [measures_of(cycle) for cycle in cycles]
    if len({own.tilt_known for own in measures}) > 1:
        return [_without_tilt(own) if own.tilt_known else own for own in measures]
    return measures


def _without_tilt(measures: Measures) -> Measures:
    angles, column = np.array(measures.angles), measures.angle_names.index
    for side in SIDES:
        angles[:, column(f"{side}_hip_flexion")] -= angles[:, column(f"{side}_pelvic_tilt")]
        angles[:, column(f"{side}_pelvic_tilt")] = np.nan
    return replace(measures, angles=angles, tilt_known=False)
