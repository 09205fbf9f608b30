"""A norm for each measure, and where held-out controls lie in it."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from gaitstyle.core import COVERAGE, Floats, Ints, chunks, person_folds
from gaitstyle.measures.norms.profiles import PARAMETERS, Profiles, least_sd, sided_names
from gaitstyle.measures.walk import known_mean

#: With fewer people, those who remain when one is held out give no spread worth the name.
FEWEST_CONTROLS = 5
_LEAST_DEVIATION = 1e-6  # for controls who are all alike
_MOST_FOLDS = 20  # With more people than this, leaving out one at a time costs more than it tells.


class Norm(NamedTuple):
    """The mean and the spread of one measure, as a linear function of covariates.

    Attributes
    ----------
    coefficients : ndarray of shape (terms, values)
        The terms are 1 and the covariates.
    sd : ndarray of shape (values,)
    uncertainty : ndarray of shape (terms, terms)
        The coefficients' covariance, over the variance.
    """

    coefficients: Floats
    sd: Floats
    uncertainty: Floats

    def expect(self, terms: Floats) -> tuple[Floats, Floats]:
        """Return the mean and the standard deviation for new walks, each (walks, 1, values).

        The norm is wider the further a walk's covariates lie from those of the controls.
        """
        leverage = np.vecdot(terms @ self.uncertainty, terms)
        return (terms @ self.coefficients)[:, None], np.sqrt(1 + leverage)[:, None, None] * self.sd


def fit_norm(name: str, values: Floats, terms: Floats, people: Ints) -> Norm:
    """Regress a measure (walks, sides, values) on `terms`. Sides are pooled; people count alike."""
    walks, sides = np.nonzero(~np.isnan(values).any(axis=2))
    known, design, owners = values[walks, sides], terms[walks], people[walks]
    weights = 1 / np.bincount(owners)[owners]
    uncertainty = np.linalg.pinv(design.T * weights @ design, hermitian=True)
    coefficients = uncertainty @ (design.T * weights @ known)
    squares = weights @ np.square(known - design @ coefficients)
    sd = np.sqrt(squares / (weights.sum() - terms.shape[1]))
    return Norm(coefficients, np.maximum(sd, least_sd(name)), uncertainty)


def fit_norms(profiles: Profiles, terms: Floats, people: Ints) -> dict[str, Norm]:
    """Return the norm of each measure that enough people have."""
    fewest = FEWEST_CONTROLS + terms.shape[1] - 1
    return {
        name: fit_norm(name, values, terms, people)
        for name, values in profiles.items()
        if len(np.unique(people[~np.isnan(values).all(axis=(1, 2))])) >= fewest
    }


def mean_squares(norms: dict[str, Norm], profiles: Profiles, terms: Floats) -> pd.DataFrame:
    """Return the mean squared z-score of each walk (row) in each measure and side (column)."""
    columns: dict[str, Floats] = {}
    for name, norm in norms.items():
        mean, sd = norm.expect(terms)
        squares = np.square((profiles[name] - mean) / sd).mean(axis=2)
        columns.update(zip(sided_names(name), squares.T, strict=False))
    return pd.DataFrame(columns, index=range(len(terms)))


def held_out_squares(
    names: list[str], profiles: Profiles, terms: Floats, people: Ints
) -> pd.DataFrame:
    """Return the controls' :func:`mean_squares`, each in norms that lack that person."""
    folds = person_folds(np.arange(people.max() + 1), _MOST_FOLDS)[people]
    tables = []
    for fold in np.unique(folds):
        out = folds == fold
        norms = {n: fit_norm(n, profiles[n][~out], terms[~out], people[~out]) for n in names}
        table = mean_squares(norms, {name: profiles[name][out] for name in names}, terms[out])
        tables.append(table.set_axis(np.flatnonzero(out)))
    return pd.concat(tables).sort_index()


def overall(squares: pd.DataFrame) -> Floats:
    """Return each walk's deviation: the cubic mean of its z in the measures that it has.

    Cubes let a fault in one joint show among many sound ones. The parameters count as one measure,
    since a single number strays further by chance than a whole curve does.
    """
    values, is_parameter = squares.to_numpy().T, squares.columns.isin(PARAMETERS)
    z = np.sqrt([*values[~is_parameter], known_mean(values[is_parameter])])
    return np.cbrt(known_mean(z**3))


def percentiles(deviations: Floats, controls: Floats, people: Ints) -> Floats:
    """Return the percentiles of `deviations` and the ends of their 95% intervals, as (walks, 3).

    `controls` are the held-out deviations, and `people` say whose they are. Their distribution is
    smoothed with Student's t, the more the fewer the people, keeping its mean and variance. That
    happens on the scale of 1 / deviation, where it is about symmetric. The interval assumes no
    distribution: it is Clopper and Pearson's, as if each person had walked once.
    """
    known = ~np.isnan(controls)
    scores, people = -1 / np.maximum(controls[known], _LEAST_DEVIATION), people[known]
    n = len(np.unique(people))
    weights = 1 / np.bincount(people)[people] / n
    mean = weights @ scores
    sd = np.sqrt(weights @ np.square(scores - mean) * (n + 1) / (n - 1))
    width = n ** (-1 / 3)
    centres = mean + (scores - mean) * np.sqrt(1 - width**2)
    new = -1 / np.maximum(deviations, _LEAST_DEVIATION)
    scale = width * max(sd, _LEAST_DEVIATION)
    shares = np.concatenate(
        [
            special.stdtr(n - 1, (new[rows, None] - centres) / scale) @ weights
            for rows in chunks(len(new), len(centres))
        ]
    ).clip(0, 1)
    n_below, tail = n * shares, (1 - COVERAGE) / 2
    low = np.nan_to_num(special.betaincinv(n_below, n - n_below + 1, tail), nan=0)
    high = np.nan_to_num(special.betaincinv(n_below + 1, n - n_below, 1 - tail), nan=1)
    return 100 * np.column_stack([shares, low, high])
