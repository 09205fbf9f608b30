"""The running median, against the median of each window."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from gaitstyle.core import running_median


@pytest.mark.parametrize("ends", ["edge", "reflect"])
@pytest.mark.parametrize("window", [1, 3, 5, 15])
def test_signals_shorter_and_longer_than_the_window(window, ends):
    rng = np.random.default_rng(0)
    for n in [*range(1, 20)] * 5:
        signal = rng.normal(size=n)
        windows = sliding_window_view(np.pad(signal, window // 2, ends), window)
        np.testing.assert_array_equal(running_median(signal, window, ends), np.median(windows, 1))


def test_no_signal_gives_none():
    assert running_median(np.empty(0), 5, "reflect").shape == (0,)
