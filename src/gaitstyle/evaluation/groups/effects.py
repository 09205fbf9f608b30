"""Two samples of many measures: their differences and effect sizes, with intervals.

A sample has the shape (people, measures), with NaN where a person lacks a measure. Paired samples
hold the same people in the same order.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from gaitstyle.core import COVERAGE, Floats

FEWEST_PEOPLE = 2  # for a variance
_UPPER_TAIL = (1 + COVERAGE) / 2
LEAST_VARIANCE = 1e-12  # of a standardised measure; keeps t finite where people all agree


class Moments(NamedTuple):
    """The number of people, the mean and the variance of each measure."""

    n: Floats
    mean: Floats
    variance: Floats

    @classmethod
    def of(cls, sample: Floats) -> "Moments":
        """Describe `sample`; what too few people cannot give is NaN."""
        n = np.count_nonzero(~np.isnan(sample), axis=0).astype(float)
        mean = np.nansum(sample, axis=0) / np.where(n, n, np.nan)
        squares = np.nansum(np.square(sample - mean), axis=0)
        return cls(n, mean, squares / np.where(n >= FEWEST_PEOPLE, n - 1, np.nan))

    @property
    def margin(self) -> Floats:
        """Half the width of the mean's 95% interval."""
        return special.stdtrit(self.n - 1, _UPPER_TAIL) * np.sqrt(self.variance / self.n)


def in_common(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Return paired samples without the values whose partners are missing."""
    is_missing = np.isnan(first) | np.isnan(second)
    return np.where(is_missing, np.nan, first), np.where(is_missing, np.nan, second)


def differences(first: Floats, second: Floats, paired: bool) -> dict[str, Floats]:
    r"""Return the mean of `second` less that of `first`, its t, its effect size, and intervals.

    The t and its interval are Welch's, or the paired ones. In both designs the effect size is

    .. math:: d = (m_2 - m_1) / \sqrt{(s_1^2 + s_2^2) / 2}

    Its interval is the delta method's, which does not assume equal variances. Every measure must
    vary, and be known for two people of each sample.
    """
    a, b = Moments.of(first), Moments.of(second)
    difference = b.mean - a.mean
    floor = LEAST_VARIANCE * Moments.of(np.vstack([first, second])).variance
    a, b = (m._replace(variance=np.maximum(m.variance, floor)) for m in (a, b))
    variance = (a.variance + b.variance) / 2
    variance_of_variance = (a.variance**2 / (a.n - 1) + b.variance**2 / (b.n - 1)) / 2
    if paired:
        of_change = np.maximum(Moments.of(second - first).variance, floor)
        squared_error, df = of_change / a.n, a.n - 1
        variance_of_variance += (variance - of_change / 2) ** 2 / df
    else:
        squared_error, df = welch(a, b)
    effect = difference / np.sqrt(variance)
    effect_variance = squared_error / variance + effect**2 * variance_of_variance / (
        4 * variance**2
    )
    quantile = special.stdtrit(df, _UPPER_TAIL)
    margin, effect_margin = quantile * np.sqrt([squared_error, effect_variance])
    return {
        "difference": difference,
        "low": difference - margin,
        "high": difference + margin,
        "effect_size": effect,
        "effect_low": effect - effect_margin,
        "effect_high": effect + effect_margin,
        "t": difference / np.sqrt(squared_error),
    }


def welch(a: Moments, b: Moments) -> tuple[Floats, Floats]:
    """Return the squared standard error of the difference, and its degrees of freedom."""
    of_a, of_b = a.variance / a.n, b.variance / b.n
    squared_error = of_a + of_b
    return squared_error, squared_error**2 / (of_a**2 / (a.n - 1) + of_b**2 / (b.n - 1))
