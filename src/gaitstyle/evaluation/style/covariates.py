"""Covariates: what a user may give as such, and the terms of a regression on them."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gaitstyle.core import Floats, InputError, Ints, StudyLike, some

#: A table with a row a walker, or the names of a study's labels and parameters.
Covariates: TypeAlias = pd.DataFrame | Mapping[str, ArrayLike] | ArrayLike | Sequence[str] | str

# Squares join the terms only if each term then has this many people to be learned from.
_PEOPLE_A_TERM = 8
#: Of a standardised term: what varies less is a constant, or a copy of other terms.
ROUNDING = 1e-7


def covariate_table(X: Any, y: Any, groups: Any, given: Covariates, n_samples: int) -> pd.DataFrame:
    """Return the covariates with a row for each sample of `X`, numbered from 0."""
    names = [given] if isinstance(given, str) else given
    are_names = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
    if are_names and len(set(names)) == len(names):  # type: ignore[arg-type]
        return _study_columns(X, names)
    try:
        table = pd.DataFrame(given)
    except (TypeError, ValueError) as error:
        raise InputError(f"covariates must be a table with a row a sample ({error}).") from None
    if are_names and len(table) != n_samples:
        return _study_columns(X, names)
    if len(table) != n_samples or table.columns.empty:
        raise InputError(
            f"covariates must have a row for each of the {n_samples} samples, and a column or "
            f"more; got the shape {table.shape}. For a table by person, pass table.loc[groups]."
        )
    _check_order(table.index, X, y, groups)
    table = table.rename(columns=lambda name: name if isinstance(name, str) else f"column {name}")
    return table.reset_index(drop=True).infer_objects()


def _study_columns(X: Any, names: Any) -> pd.DataFrame:
    if not names or not isinstance(X, StudyLike):
        raise InputError(
            f"covariates names the columns {list(names)}, which takes a Study as X and at least "
            "one name. Otherwise pass a table with a row a sample, or None."
        )
    table = X.labels
    if not set(names) <= set(table):  # A label wins over a parameter of its name.
        parameters = X.parameters  # type: ignore[attr-defined]
        table = table.join(parameters.drop(columns=table.columns, errors="ignore"))
    if unknown := [name for name in names if name not in table]:
        raise InputError(
            f"The study has no label or parameter {unknown[0]!r}; it has "
            f"{', '.join(map(str, table.columns))}."
        )
    return table[list(dict.fromkeys(names))].reset_index(drop=True).infer_objects()


def _check_order(index: pd.Index, X: Any, y: Any, groups: Any) -> None:
    """Refuse an index that names the samples in another order: it may or may not be meant."""
    orders = [y.index if isinstance(y, pd.Series) else range(len(index))]
    if isinstance(X, StudyLike):
        orders += [X.labels["file"], X.labels["person"]]
    if np.ndim(groups) == 1 and not isinstance(index, pd.RangeIndex):
        orders.append(groups)
    own = list(map(str, index))
    alike = [rows for order in orders if sorted(rows := list(map(str, order))) == sorted(own)]
    if alike and own not in alike:
        raise InputError(
            "The index of covariates is in another order than the samples. Put its rows in their "
            "order with .loc, or pass covariates.to_numpy() if they are in that order already."
        )


def check_complete(table: pd.DataFrame, X: Any) -> None:
    """Refuse covariates that some walkers lack. The index numbers the samples of `X`."""
    for name, values in table.items():
        lacking = values.index[values.isna() | values.isin([np.inf, -np.inf, ""])]
        if len(lacking):
            who = X.labels["file"].iloc[lacking] if isinstance(X, StudyLike) else lacking
            raise InputError(
                f"The covariate {name!r} is missing for {len(lacking)} of {len(table)} samples: "
                f"{some(who)}. Fill it in, or leave out the covariate or those samples."
            )


def plain_terms(table: pd.DataFrame, n_people: int) -> Floats:
    """Return standardised columns: each number, perhaps its square, and each category's levels."""
    numbers, levels = [], []
    for _, values in table.items():
        if values.dtype.kind in "iuf":
            numbers.append(_standardised(values.to_numpy(float)))
        elif values.dtype.kind in "mM":
            numbers.append(_standardised((values - values.min()).dt.total_seconds().to_numpy()))
        else:
            levels += list(pd.get_dummies(values.astype(str), dtype=float).to_numpy().T)
    straight = np.column_stack([*numbers, *map(_standardised, levels)])
    curved = np.column_stack([straight, *(_standardised(number**2) for number in numbers)])
    return curved if span(curved).shape[1] * _PEOPLE_A_TERM <= n_people else straight


def person_means(values: Floats, people: Ints) -> Floats:
    """Return for each row of `values` the mean of its person's rows."""
    return pd.DataFrame(values).groupby(people).transform("mean").to_numpy()


def split_terms(terms: Floats, people: Ints) -> Floats:
    """Return each person's mean terms, and beside them each walk's difference from those.

    A person who speeds up changes otherwise than a fast person differs from a slow one, so each
    gets its own slope (Mundlak 1978, Econometrica 46, 69-85).
    """
    means = person_means(terms, people)
    return np.hstack([means, terms - means])


def span(terms: Floats) -> Floats:
    """Return uncorrelated columns of mean 0 and variance 1 that hold all that `terms` do."""
    left, values, _ = np.linalg.svd(terms - terms.mean(axis=0), full_matrices=False)
    root = np.sqrt(len(terms))
    return root * left[:, values > ROUNDING * root]


def unexplained(values: Floats, terms: Floats) -> Floats:
    """Return what least squares on `terms` and a constant leaves of `values`, (walkers, ...)."""
    basis = span(terms)
    return values - values.mean(axis=0) - basis @ (basis.T @ values) / len(basis)


def _standardised(values: Floats) -> Floats:
    is_constant = np.ptp(values) <= 1e-12 * np.abs(values).max()
    return np.zeros_like(values) if is_constant else (values - values.mean()) / values.std()
