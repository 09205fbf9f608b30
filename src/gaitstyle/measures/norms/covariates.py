"""What a norm is adjusted for: measured parameters, a study's columns, or a table."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gaitstyle.core import Floats, InputError, Measures, StudyLike, as_numbers

#: Values by the covariate's name, one a walk.
Covariates: TypeAlias = pd.DataFrame | Mapping[str, ArrayLike] | None

_MEASURABLE = ("speed", "cadence", "leg_length")


def which_are_measured(names: str | Sequence[str] | None, given: Covariates) -> dict[str, bool]:
    """Say of each covariate whether it is measured. A norm keeps to that for every later walk."""
    names = [names] if isinstance(names, str) else list(() if names is None else names)
    if given is not None and not names:
        raise InputError("covariates are given, but adjust_for names none of them.")
    return {name: name in _MEASURABLE and not _holds(given, name) for name in names}


def _holds(given: Covariates, name: str) -> bool:
    if given is not None and not isinstance(given, pd.DataFrame | Mapping):
        raise InputError(f"covariates must be a DataFrame or a dict; got {type(given).__name__}.")
    return given is not None and name in given


def covariate_values(
    is_measured: dict[str, bool], X: object, measures: list[Measures], given: Covariates
) -> Floats:
    """Return the covariates of the walks, of shape (walks, covariates)."""
    values = np.empty((len(measures), len(is_measured)))
    for i, name in enumerate(is_measured):
        if is_measured[name]:
            column: Any = [own.parameters[name] for own in measures]
            if np.isnan(column).any():
                raise InputError(
                    f"The {name} of sample {np.isnan(column).argmax()} cannot be measured. Leave "
                    f"it out, or fit and score with covariates={{{name!r}: ...}}, a number a walk."
                )
        elif given is not None and _holds(given, name):
            column = given[name]
        elif isinstance(X, StudyLike) and name in X.labels:
            column = X.labels[name]
        else:
            raise InputError(
                f"The norm is adjusted for {name!r}. Pass a study with that column, or "
                f"covariates={{{name!r}: ...}} with a number a walk."
            )
        values[:, i] = as_numbers(name, column, len(measures))
    return values
