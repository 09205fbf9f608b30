"""Take out of walkers what covariates explain, as learned from the training people alone."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from gaitstyle.core import Batch, Floats
from gaitstyle.evaluation.style.covariates import ROUNDING
from gaitstyle.evaluation.style.labelled import Labelled
from gaitstyle.threemode import ExpressiveClassifier, ExpressiveRegressor


def adjusted(estimator: BaseEstimator, train: Labelled, test: Labelled) -> tuple[Any, Any]:
    r"""Return the training and the test samples as they would be at the mean covariates.

    .. math:: x' = x - (c - \bar c) B

    with the mean and the least-squares slopes B of the training samples. Slopes of everybody
    would make the test people differ in the opposite way to the training people, and so score
    below chance (Snoek, Miletic and Scholte 2019, NeuroImage 184, 741-760).
    """
    assert train.terms is not None
    assert test.terms is not None
    samples = _as_seen_by(estimator, train.X, test.X)
    values = [_values(X) for X in samples]
    share = train.weights / train.weights.sum()
    centre, root = share @ train.terms, np.sqrt(share)
    # A level that no training person has gets no slope.
    to_slopes = np.linalg.pinv((train.terms - centre) * root[:, None], rcond=ROUNDING) * root
    slopes = np.tensordot(to_slopes, values[0] - values[0].mean(axis=0), axes=1)
    train_X, test_X = (
        _like(estimator, X, before - np.tensordot(terms - centre, slopes, axes=1))
        for X, before, terms in zip(samples, values, (train.terms, test.terms), strict=True)
    )
    return train_X, test_X


def _as_seen_by(estimator: BaseEstimator, train: Any, test: Any) -> tuple[Any, Any]:
    """Stack cycles as the model would, since a camera's zoom and side must go first."""
    if isinstance(train, pd.DataFrame) or np.ndim(train[0]) == 1:
        return train, test
    return (estimator if is_ours(estimator) else ExpressiveClassifier()).stack(train, test)


def is_ours(estimator: BaseEstimator) -> bool:
    """Tell whether this is one of the library's two models, whose fast paths we know."""
    return type(estimator) in (ExpressiveClassifier, ExpressiveRegressor)


def _values(X: Any) -> Floats:
    return X.positions if isinstance(X, Batch) else np.asarray(X, dtype=float)


def _like(estimator: BaseEstimator, X: Any, values: Floats) -> Any:
    """Return other `values` in the form in which `estimator` takes `X`."""
    if isinstance(X, pd.DataFrame):
        return pd.DataFrame(values, X.index, X.columns)
    if not isinstance(X, Batch):
        return values
    # The stride times are not adjusted, so no model may see them.
    batch = X._replace(positions=values, durations=np.full(len(values), np.nan))
    if is_ours(estimator):
        return batch
    return values if batch.from_array else batch.cycles()
