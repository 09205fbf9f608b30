"""What every estimator of style remembers of its training walkers, and asks of later ones."""

from collections.abc import Sequence
from typing import Any, ClassVar, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from gaitstyle.core import (
    AXES,
    Batch,
    Cycle,
    CyclesLike,
    Floats,
    InputError,
    Recording,
    Saveable,
    body_size,
    check_body,
    some,
    stack_views,
)

#: Cycles, a table with a row a walker, or walkers that have been checked.
WalkersLike: TypeAlias = CyclesLike | pd.DataFrame | Batch

_UNIT_ADVICE = (
    "Pass both the training and the new walkers through preprocessing.TibiaNormalizer(), as a "
    "Pipeline does."
)


class WalkerEstimator(Saveable, BaseEstimator):
    """Base of estimators that learn from walkers, and hold later ones to the same layout.

    A 2-D table counts as walkers of one frame, with a one-dimensional joint for each column. If
    its columns are names and phases, as those of ``Study.angles`` are, each name is one curve.
    """

    _saved: ClassVar[tuple[str, ...]] = (
        *("names_", "unit_", "from_array_", "n_features_in_", "feature_names_in_"),
        "mean_",
    )
    mean_: Floats

    def _training_walkers(self, X: WalkersLike) -> Batch:
        """Check the walkers and remember their joints and unit. A Batch has been checked."""
        if not isinstance(X, Batch) and _is_table(X):
            batch = self._table(X, reset=True)
        else:
            batch = X if isinstance(X, Batch) else checked_walkers(X)
            self.n_features_in_ = batch.positions[0].size
            self.__dict__.pop("feature_names_in_", None)
        self.names_, self.unit_, self.from_array_ = batch.names, batch.unit, batch.from_array
        return batch

    def _walkers(self, X: WalkersLike) -> Floats:
        """Check walkers against the training ones; return (walkers, frames, joints, dims)."""
        check_is_fitted(self, "mean_")
        if isinstance(X, Batch):
            return X.positions
        n_dims = self.mean_.shape[2]
        if n_dims == 1:
            return self._table(X, reset=False).positions
        given = stack_views(X, self.names_, self.mean_)
        is_alike = given.unit == self.unit_ or given.from_array or self.from_array_
        # Training, too, has taken "mm" that fit no human for an unknown unit.
        if not is_alike and check_body(given).unit != self.unit_:
            raise InputError(
                f"Sample 0 has the unit {given.unit!r} but the model was fitted on {self.unit_!r}. "
                + _UNIT_ADVICE
            )
        batch = check_body(given._replace(unit=self.unit_), self.mean_, one_unit=True)
        if n_dims == 2 and self.unit_ == "mm" and given.unit != "mm":
            postures = given.positions.mean(axis=1)
            moved = np.linalg.norm(batch.positions.mean(axis=1) - postures, axis=2).max(axis=1)
            if (moved > body_size(postures) / 2).any():
                raise InputError(
                    "X holds image coordinates, whose scale is unknown, but the model was fitted "
                    f"on millimetres. Make them cycles with unit='px'. {_UNIT_ADVICE}"
                )
        return _without_camera(batch).positions

    def _table(self, X: Any, reset: bool) -> Batch:
        curves = _curve_names(X)
        if curves and not reset:
            if lacking := [name for name in self.names_ if name not in curves]:
                raise InputError(f"X lacks {some(lacking)}, which the model was fitted on.")
            curves = list(self.names_)
        X = X[curves] if curves else X
        try:
            table = validate_data(self, X, reset=reset, dtype=np.float64)
        except ValueError as error:
            hint = "X must be a list of Cycle, a 4-D array or a table of numbers"
            raise InputError(f"{hint}. {error}") from None
        columns = getattr(self, "feature_names_in_", [f"x{i}" for i in range(table.shape[1])])
        names = tuple(curves or columns) if reset else self.names_
        values = np.ascontiguousarray(table.reshape(len(table), len(names), -1).mT)
        return Batch(values[..., None], names, None, np.full(len(table), np.nan), True)


def checked_walkers(X: CyclesLike) -> Batch:
    """Return training walkers on the standard axes, and free of any camera's place and zoom."""
    return _without_camera(check_body(stack_views(X), one_unit=True))


def as_trajectories(positions: Floats) -> Floats:
    """Merge the last two axes, joints and dims, into one of trajectories."""
    return positions.reshape(*positions.shape[:-2], -1)


def by_joint_and_axis(values: Floats, names: Sequence[str]) -> pd.DataFrame:
    """Label one value a trajectory: a row a joint and a column an axis, or a row a feature."""
    n_dims = values.size // len(names)
    return pd.DataFrame(
        values.reshape(-1, n_dims),
        index=pd.Index(names, name="joint" if n_dims > 1 else "feature"),
        columns=pd.Index(AXES.get(n_dims, ("value",)), name="axis"),
    )


def _without_camera(batch: Batch) -> Batch:
    """Centre and scale walkers in pixels, whose place and size tell of the camera alone."""
    if batch.unit != "px":
        return batch
    sizes = body_size(batch.positions.mean(axis=1))
    centred = batch.positions - batch.positions.mean(axis=(1, 2), keepdims=True)
    return batch._replace(positions=centred / np.where(sizes, sizes, 1)[:, None, None, None])


def _curve_names(X: Any) -> list[str]:
    """Return the curves of a table whose columns are every name at every phase; else none."""
    if not isinstance(X, pd.DataFrame) or X.columns.names[1:] != ["phase"]:
        return []
    names, phases = X.columns.unique(0), X.columns.unique(1)
    return list(names) if len(names) * len(phases) == len(X.columns) else []


def _is_table(X: Any) -> bool:
    if issparse(X):
        return True
    if isinstance(X, list | tuple):
        has_walkers = any(isinstance(sample, Cycle | Recording) for sample in X)
        return len(X) > 0 and not has_walkers and _depth(X[0]) < 2
    if not hasattr(X, "__array__"):
        return False
    array = np.asarray(X)
    return array.ndim == 2 or (array.ndim == 1 and array.dtype != object)


def _depth(sample: Any) -> int:
    """Count a sample's axes along its first entries, since a ragged list has no shape."""
    if isinstance(sample, list | tuple):
        return 1 + (_depth(sample[0]) if sample else 0)
    return np.ndim(sample)
