"""From the strides of a walk to its Measures: means, variability, asymmetry and mean curves."""

from weakref import WeakKeyDictionary

import numpy as np

from gaitstyle.core import Cycle, Floats, InputError, Measures, as_cycle
from gaitstyle.measures.angles import frame_angles, own_angles
from gaitstyle.measures.sources import first_period, steady_part, walk_of_analysis, walk_of_cycle
from gaitstyle.measures.strides import SCALED, stride_parameters
from gaitstyle.measures.walk import PELVIS_FRONT, SIDES, Walk, known_mean
from gaitstyle.preprocessing import GaitAnalysis

_WITH_CV = ("stride_time", "step_time", "speed", "stride_length", "step_length", "stance")
_WITH_SD = ("step_width", "double_support")  # whose means may be zero
_WITH_ASYMMETRY = ("step_time", "step_length", "stance")
_SCALED = (*SCALED, "step_width_sd", "leg_length")
_N_PHASES = 50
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
    return measures_of_cycle_alone(cycle)


def measures_of_cycle_alone(cycle: Cycle) -> Measures:
    """Return what a cycle shows by itself, whatever it carries."""
    if cycle not in _OF_BARE_CYCLES:
        _OF_BARE_CYCLES[cycle] = _summarize(walk_of_cycle(cycle), n_strides=np.nan)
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
    if analysis.cycle is None:
        raise analysis.error or InputError("This analysis has no cycle, so nothing to measure.")
    walk = steady_part(walk_of_analysis(analysis), analysis)
    if all(map(len, walk.strides)):
        return _summarize(walk, n_strides=sum(map(len, walk.strides)))
    repeated, _ = first_period(walk, analysis)
    return _summarize(repeated, n_strides=1)


def _summarize(walk: Walk, n_strides: float) -> Measures:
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
        "n_strides": n_strides,
        "leg_length": walk.leg_length,
    }
    parameters |= dict.fromkeys(walk.unseen & parameters.keys(), np.nan)
    per_height = {}
    if walk.joints.unit != "mm":
        per_height = {name: parameters[name] * walk.mm_per_height for name in _SCALED}
        parameters |= dict.fromkeys(_SCALED, np.nan)
    tilt_known = PELVIS_FRONT in walk.joints.names
    return Measures(parameters, *_mean_curves(walk), tilt_known, per_height)


def _spread(left: Floats, right: Floats) -> float:
    """Return the standard deviation about each foot's own mean, which asymmetry does not raise."""
    known = [kept for own in (left, right) if len(kept := own[~np.isnan(own)])]
    degrees_of_freedom = sum(len(own) - 1 for own in known)
    if degrees_of_freedom < _FEWEST_DEGREES_OF_FREEDOM:
        return np.nan
    deviations = np.concatenate([own - own.sum() / len(own) for own in known])
    return float(np.sqrt(deviations @ deviations / degrees_of_freedom))


def _mean_curves(walk: Walk) -> tuple[tuple[str, ...], Floats]:
    """Return the angles' names and their means (phases, angles) over each side's own strides."""
    angles, phases = frame_angles(walk), np.arange(_N_PHASES) / _N_PHASES
    names: list[str] = []
    curves = []
    for side, spans in zip(SIDES, walk.strides, strict=True):
        own = own_angles(angles, side)
        times = spans[:, :1] + np.diff(spans) * phases
        names += own
        strides = walk.at(np.column_stack(list(own.values())), times)
        # A stride that shows only a part of a curve would put steps into the mean.
        is_whole = ~np.isnan(strides).any(axis=1, keepdims=True)
        curves.append(known_mean(np.where(is_whole | ~is_whole.any(axis=0), strides, np.nan)))
    return tuple(names), np.hstack(curves)
