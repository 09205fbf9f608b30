"""What is compared: a table with a row a walk, and a column for each phase and parameter."""

import numpy as np
import pandas as pd

from gaitstyle.core import AXES, Cycle, Floats, InputError, check_body, stack_cycles
from gaitstyle.measures import comparable_measures, parameter_unit

# It counts how long the recording is, not how the person walks.
_NO_PARAMETER = "n_strides"


def walk_values(cycles: list[Cycle], curves: str) -> tuple[pd.DataFrame, list[str]]:
    """Return the walks' values, and notes on them.

    The columns have the levels ``measure``, ``unit`` and ``phase``, which is NaN for a parameter.
    """
    measures = comparable_measures(cycles)
    notes = []
    if curves == "angles":
        names, unit = list(measures[0].angle_names), "degrees"
        values = np.array([own.angles for own in measures])
        if np.isnan(values).all():
            notes.append("These walks show no joint angle; curves='trajectories' compares them.")
        elif not measures[0].tilt_known:
            notes.append(
                "Without the pelvis's tilt in every walk, hip flexion is the thigh's angle from "
                "the vertical."
            )
    else:
        names, values, unit = _trajectories(cycles)
    phases = np.arange(values.shape[1]) / values.shape[1]
    parameters = pd.DataFrame([dict(m.parameters) for m in measures]).drop(columns=_NO_PARAMETER)
    columns = [(name, unit, phase) for name in names for phase in phases]
    columns += [(name, parameter_unit(name), np.nan) for name in parameters]
    table = np.hstack([values.transpose(0, 2, 1).reshape(len(cycles), -1), parameters])
    index = pd.MultiIndex.from_tuples(columns, names=["measure", "unit", "phase"])
    return pd.DataFrame(table, columns=index), notes


def _trajectories(cycles: list[Cycle]) -> tuple[list[str], Floats, str]:
    """Return the trajectories' names, their values (walks, frames, trajectories) and their unit."""
    batch = check_body(stack_cycles(cycles, allow_missing=True), one_unit=True)
    if batch.unit == "px":
        raise InputError(
            "Trajectories in pixels differ with the camera. Compare curves='angles', or bring the "
            "cycles to one scale with preprocessing.normalize_tibia."
        )
    n_walks, n_frames, _, n_dims = batch.positions.shape
    names = [f"{joint}_{axis}" for joint in batch.names for axis in AXES[n_dims]]
    return names, batch.positions.reshape(n_walks, n_frames, -1), batch.unit or ""
