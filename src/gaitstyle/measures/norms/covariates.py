"""What a norm is adjusted for: measured parameters, a study's columns, or a table."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gaitstyle.core import Floats, InputError, Measures, StudyLike, as_numbers

#: Values by the covariate's name, one a walk.
Covariates: TypeAlias = pd.DataFrame | Mapping[str, ArrayLike] | None

_MEASURED = ("speed", "cadence", "leg_length")


def covariate_values(
    names: Sequence[str], X: object, measures: list[Measures], given: Covariates
) -> Floats:
    """Return the covariates of the walks, of shape (walks, names)."""
    if given is not None and not isinstance(given, pd.DataFrame | Mapping):
        raise InputError(f"covariates must be a DataFrame or a dict; got {type(given).__name__}.")
    if given is not None and not names:
        raise InputError("covariates are given, but adjust_for names none of them.")
    values = np.empty((len(measures), len(names)))
    for i, name in enumerate(names):
        if given is not None and name in given:
            column = given[name]
        elif name in _MEASURED:
            column = [own.parameters[name] for own in measures]
            if np.isnan(column).any():
                raise InputError(
                    f"The {name} of sample {np.isnan(column).argmax()} cannot be measured. Leave "
                    f"it out, or pass covariates={{{name!r}: ...}} with a number a walk."
                )
        elif isinstance(X, StudyLike) and name in X.labels:
            column = X.labels[name]
        else:
            raise InputError(
                f"The norm is adjusted for {name!r}, which is neither measured "
                f"({', '.join(_MEASURED)}) nor a column of a study. Pass "
                f"covariates={{{name!r}: ...}} with a number a walk."
            )
        values[:, i] = as_numbers(name, column, len(measures))
    return values
