"""A walker's known height, which gives video and other data without a unit their scale."""

from dataclasses import replace

import numpy as np

from gaitstyle.core import InputError, Measures

# The heights of people who walk, in metres, centimetres and millimetres. A child of under 85 cm
# must be given in metres, since that number could be an adult's inches.
_RANGES = {1.0: (0.6, 2.4), 100.0: (85, 240), 1000.0: (600, 2400)}


def in_metres(height: float) -> float:
    """Convert a height in m, cm or mm, which no walker's height leaves in doubt."""
    is_number = isinstance(height, int | float | np.integer | np.floating)
    for per_metre, (least, most) in _RANGES.items():
        if is_number and not isinstance(height, bool) and least <= height <= most:
            return float(height) / per_metre
    raise InputError(
        f"height must be the walker's stature in m, cm or mm, such as 1.72; got {height!r}. "
        "Multiply inches by 0.0254."
    )


def with_height(measures: Measures, height: float) -> Measures:
    """Fill in the lengths and the speed of a walk without a scale, from the walker's height.

    Thigh plus shank are taken to be 47.2% of the height. Measures in mm stay as they are.

    Parameters
    ----------
    measures : Measures
    height : float
        In m, cm or mm.

    Examples
    --------
    >>> cycle = gs.datasets.make_walkers(1).cycles[0].replace(unit=None)  # simulated
    >>> measures = gs.measures.measures_of(cycle)
    >>> measures.parameters["speed"]
    nan
    >>> round(gs.measures.with_height(measures, 1.75).parameters["leg_length"])
    826
    """
    metres = in_metres(height)
    scaled = {name: value * metres for name, value in measures.per_height.items()}
    return replace(measures, parameters={**measures.parameters, **scaled})
