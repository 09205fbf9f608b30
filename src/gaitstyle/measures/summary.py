"""From the strides of a walk to its Measures: means, variability, asymmetry and mean curves."""

from weakref import WeakKeyDictionary

import numpy as np

from gaitstyle.core import Cycle, Floats, Measures, as_cycle
from gaitstyle.measures.angles import frame_angles, own_angles
from gaitstyle.measures.strides import stride_parameters
from gaitstyle.measures.walk import (
    N_PHASES,
    SIDES,
    Walk,
    known_mean,
    walk_of_analysis,
    walk_of_cycle,
)
from gaitstyle.preprocessing import GaitAnalysis

_WITH_CV = ("stride_time", "step_time", "speed", "stride_length", "step_length", "stance")
_WITH_SD = ("step_width", "double_support")  # whose means may be zero
_WITH_ASYMMETRY = ("step_time", "step_length", "stance")
_TIMED = ("stride_time", "step_time", "cadence", "speed")
_SCALED = ("speed", "stride_length", "step_length", "step_width", "step_width_sd", "leg_length")
_FEWEST_DEGREES_OF_FREEDOM = 2  # for a standard deviation

# A cross-validation asks for the same cycles again and again.
_OF_BARE_CYCLES: WeakKeyDictionary[Cycle, Measures] = WeakKeyDictionary()


def measures_of(cycle: Cycle) -> Measures:
    """Return the parameters and the mean joint angles of the walk behind a cycle.

    The cycles of a study carry them, from all the steady strides and markers of their recordings.
    Any other cycle gives what its one stride shows: no variability, no tilt of the pelvis, and no
    ankle angle without toes. Its speed is that with which a flat foot moves back.

    Parameters
    ----------
    cycle : Cycle

    Returns
    -------
    Measures

    Examples
    --------
    >>> cycle = gs.datasets.make_walkers(1).cycles[0].replace(duration=1.2)  # simulated
    >>> parameters = gs.measures.measures_of(cycle).parameters
    >>> round(parameters["cadence"]), parameters["stride_time_cv"]
    (100, nan)
    """
    cycle = as_cycle(cycle)
    if cycle.measures is not None:
        return cycle.measures
    if cycle not in _OF_BARE_CYCLES:
        unknown = () if cycle.duration else _TIMED
        _OF_BARE_CYCLES[cycle] = _summarize(walk_of_cycle(cycle), ("n_strides", *unknown))
    return _OF_BARE_CYCLES[cycle]


def measure_analysis(analysis: GaitAnalysis) -> Measures:
    """Measure a recording that has been preprocessed, as a study does for each of its cycles.

    Parameters
    ----------
    analysis : GaitAnalysis
        With a cycle.

    Returns
    -------
    Measures

    Examples
    --------
    >>> walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 4, 100)  # simulated
    >>> analysis = gs.GaitPreprocessor().analyze(walk)
    >>> cycle = analysis.cycle.replace(measures=gs.measures.measure_analysis(analysis))
    >>> cycle.measures.parameters["stride_time_cv"] < 0.01
    True
    """
    return _summarize(walk_of_analysis(analysis), ())


def _summarize(walk: Walk, unknown: tuple[str, ...]) -> Measures:
    left, right = (stride_parameters(walk, side) for side in range(len(SIDES)))
    by_side = {name: np.array([known_mean(left[name]), known_mean(right[name])]) for name in left}
    # Each foot counts alike, since a limp's mean must not depend on which took one stride more.
    means = {name: float(known_mean(own)) for name, own in by_side.items() if name != "start"}
    sizes = {name: abs(mean) or np.nan for name, mean in means.items()}
    parameters = {
        **means,
        **{f"{name}_cv": _spread(left[name], right[name]) / sizes[name] for name in _WITH_CV},
        **{f"{name}_sd": _spread(left[name], right[name]) for name in _WITH_SD},
        **{
            f"{name}_asymmetry": np.subtract(*by_side[name]) / sizes[name]
            for name in _WITH_ASYMMETRY
        },
        "n_strides": sum(map(len, walk.strides)),
        "leg_length": walk.leg_length,
    }
    parameters |= dict.fromkeys(unknown, np.nan)
    if walk.joints.unit != "mm":
        parameters |= dict.fromkeys(_SCALED, np.nan)
    names, curves = _mean_curves(walk)
    return Measures(parameters, names, curves, tilt_known=not np.isnan(walk.pelvis_front).all())


def _spread(left: Floats, right: Floats) -> float:
    """Return the standard deviation about each foot's own mean, which asymmetry does not raise."""
    known = [own[~np.isnan(own)] for own in (left, right) if not np.isnan(own).all()]
    degrees_of_freedom = sum(len(own) - 1 for own in known)
    if degrees_of_freedom < _FEWEST_DEGREES_OF_FREEDOM:
        return np.nan
    return float(np.sqrt(sum(len(own) * own.var() for own in known) / degrees_of_freedom))


def _mean_curves(walk: Walk) -> tuple[tuple[str, ...], Floats]:
    """Return the angles' names and their means (phases, angles) over each side's own strides."""
    angles, phases = frame_angles(walk), np.arange(N_PHASES) / N_PHASES
    names: list[str] = []
    curves = []
    for side, spans in zip(SIDES, walk.strides, strict=True):
        own = own_angles(angles, side)
        times = spans[:, :1] + np.diff(spans) * phases
        names += own
        curves.append(known_mean(walk.at(np.column_stack(list(own.values())), times)))
    return tuple(names), np.hstack(curves)
