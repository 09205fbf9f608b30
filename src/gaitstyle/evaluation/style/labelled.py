"""Labelled walkers and their people: what every evaluation of style starts from."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gaitstyle.core import (
    Batch,
    Cycle,
    CyclesLike,
    Floats,
    InputError,
    Ints,
    Labels,
    StudyLike,
    as_classes,
    as_samples,
    as_weights,
    column,
    number_people,
    one_each,
    person_ids,
    take,
)
from gaitstyle.evaluation.style.covariates import Covariates, check_complete, covariate_table

# More distinct numbers than this are amounts, not codes for classes.
_MOST_CODES = 10


class Labelled(NamedTuple):
    """Walkers, with a label, a person's id and perhaps a weight each."""

    X: Any  # Whatever the estimator takes: cycles, recordings, an array or a table.
    y: np.ndarray
    ids: np.ndarray
    sample_weight: Floats | None
    terms: Floats | None = None  # Of covariates to adjust for: (walkers, terms).

    @property
    def people(self) -> Ints:
        """Each walker's person, numbered from 0."""
        return number_people(self.ids)

    @property
    def n_people(self) -> int:
        """The number of people."""
        return len(np.unique(self.ids))

    @property
    def weights(self) -> Floats:
        """The sample weights, or ones."""
        return as_weights(self.sample_weight, len(self.y))

    def take(self, rows: Ints) -> "Labelled":
        """Return these walkers only."""
        weights = None if self.sample_weight is None else self.sample_weight[rows]
        terms = None if self.terms is None else self.terms[rows]
        if isinstance(self.X, Batch):
            X = self.X._replace(positions=self.X.positions[rows], durations=self.X.durations[rows])
        else:
            X = take(self.X, rows)
        return Labelled(X, self.y[rows], self.ids[rows], weights, terms)


def labelled(
    X: CyclesLike, y: Labels, groups: Labels | None, sample_weight: Labels | None = None
) -> Labelled:
    """Check walkers with labels and people.

    With a study, the others may name its columns, and its rows without a label are left out. So
    are walkers of weight 0.
    """
    is_study = isinstance(X, StudyLike)
    if is_study or isinstance(X, Cycle | str) or not hasattr(X, "__len__"):
        samples: Any = as_samples(X)
    else:  # A pipeline may start from recordings or a table, so the estimator checks the samples.
        samples = X if isinstance(X, np.ndarray | pd.DataFrame) else list(X)
    labels = one_each("y", column(X, "y", y), len(samples), allow_missing=is_study)
    if groups is None and not is_study:
        raise InputError(
            "groups must name each sample's person, because a model that has seen another walk of "
            "a test person scores too well. If all samples are of different people, pass "
            "groups=range(len(X))."
        )
    known = pd.notna(labels)
    if not known.any():
        raise InputError("y gives no label for any cycle of the study.")
    rows = np.flatnonzero(known)
    ids = person_ids(X, "groups", groups, len(samples), known)
    weights = column(X, "sample_weight", sample_weight)
    if weights is not None:
        weights = one_each("sample_weight", weights, len(samples), allow_missing=True)
        weights = as_weights(np.where(known, weights, 0), len(samples))[rows]
    labels = pd.Series(labels[rows]).infer_objects().to_numpy()
    data = Labelled(samples if known.all() else take(samples, rows), labels, ids, weights)
    if not data.weights.all():
        data = data.take(np.flatnonzero(data.weights))
    if data.n_people < 2:
        raise InputError("Holding people out takes at least two people, but groups names fewer.")
    return data


def covariates_of(
    X: CyclesLike, y: Labels, groups: Labels | None, sample_weight: Labels | None, given: Covariates
) -> pd.DataFrame:
    """Check the covariates of the walkers that :func:`labelled` has kept of these arguments."""
    kept = pd.notna(np.ravel(column(X, "y", y)))
    if sample_weight is not None:
        kept[kept] = np.ravel(column(X, "sample_weight", sample_weight))[kept] > 0
    table = covariate_table(X, y, groups, given, len(kept))[kept]
    check_complete(table, X)
    return table


def is_graded(data: Labelled) -> bool:
    """Tell whether the labels of `data` are amounts."""
    return holds_amounts(data.y, data.people)


def holds_amounts(y: np.ndarray, people: np.ndarray) -> bool:
    """Tell whether labels are amounts, such as ages, and not codes for a few classes.

    Amounts have fractions, more than ten values, or a value that only one of the `people` has.

    Examples
    --------
    >>> gs.evaluation.holds_amounts(np.array([23, 23, 41, 60]), people=np.arange(4))
    True
    """
    if y.dtype.kind not in "iuf":
        return False
    people_by_value = pd.Series(people).groupby(y).nunique()
    has_rare_value = len(people_by_value) > 2 and people_by_value.min() < 2
    has_fractions = (y % 1).any()
    return bool(len(people_by_value) > _MOST_CODES or has_rare_value or has_fractions)


def classes_of(data: Labelled) -> tuple[np.ndarray, Ints]:
    """Return the classes and each label's index, if every class has two people or more."""
    classes, codes = as_classes(data.y)
    counts = pd.Series(data.people).groupby(codes).nunique().to_numpy()
    if counts.min() < 2:
        raise InputError(
            f"Only one person has the label {classes.tolist()[counts.argmin()]!r}, so it cannot be "
            "both learned and tested. Leave that label out, or add people."
        )
    return classes, codes
