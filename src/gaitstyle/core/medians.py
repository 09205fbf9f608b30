"""A running median that is right for signals of any length."""

from typing import Literal

import numpy as np

from gaitstyle.core.types import Floats


def running_median(signal: Floats, window: int, ends: Literal["edge", "reflect"]) -> Floats:
    """Return the median of the odd `window` about each value of `signal`, (n,).

    The `ends` are padded as by ``numpy.pad``. SciPy's own padding of a 1-D signal goes wrong if
    that is no longer than half the window.
    """
    from scipy.ndimage import median_filter

    reach = window // 2 if len(signal) else 0  # NumPy cannot pad nothing.
    return median_filter(np.pad(signal, reach, ends), window)[reach : reach + len(signal)]
