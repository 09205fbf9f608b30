"""Fit any scikit-learn estimator by person, and predict the people whom it has not seen."""

import re
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from gaitstyle.core import AXES, Bools, GaitError, InputError, Ints, as_cycles, parallel_map, unwrap
from gaitstyle.evaluation.style.adjustment import adjusted, is_ours
from gaitstyle.evaluation.style.labelled import Labelled, is_graded
from gaitstyle.measures import GaitFeatures
from gaitstyle.threemode import ExpressiveClassifier, ExpressiveRegressor

_DESCRIPTIONS = {
    "discriminant": "regularised discriminant",
    "three_mode": "Davis and Gao's three-mode model",
}


def method_of(model: BaseEstimator) -> str:
    """Return the ``method_`` of a fitted model, or the class of another library's estimator."""
    last = unwrap(model).last
    return last.method_ if hasattr(last, "contributions") else type(last).__name__


def describe_method(method: str) -> str:
    """Say in words what :func:`method_of` gave."""
    return _DESCRIPTIONS.get(method, method)


def estimator_for(data: Labelled, estimator: BaseEstimator | None) -> BaseEstimator:
    """Return `estimator`, or else the default one for these labels."""
    if estimator is None:
        return ExpressiveRegressor() if is_graded(data) else ExpressiveClassifier()
    if not hasattr(estimator, "predict"):
        raise InputError(f"estimator must be a classifier or a regressor; got {estimator!r}.")
    return estimator


def plain_regression(estimator: BaseEstimator) -> BaseEstimator:
    """Return a model for a few standardised numbers, and labels of the kind of `estimator`'s."""
    return Ridge() if is_regressor(estimator) else LogisticRegression(class_weight="balanced")


def fit_by_person(estimator: BaseEstimator, data: Labelled) -> Any:
    """Fit a clone of `estimator`, telling its last step the people if it can use them."""
    model = clone(estimator)
    _, last, prefix = unwrap(model)
    is_search = hasattr(last, "refit") and hasattr(last, "estimator")
    extras: dict[str, Any] = {}
    if is_search or has_fit_parameter(last, "groups"):
        extras[f"{prefix}groups"] = data.people
    if data.sample_weight is not None:
        extras[f"{prefix}sample_weight"] = data.sample_weight
    # With routing on, every step would have to ask for the people first.
    with config_context(enable_metadata_routing=False):
        try:
            return model.fit(data.X, data.y, **extras)
        except (TypeError, ValueError) as error:
            if isinstance(error, GaitError) or not re.search("['<]Cycle[':]", str(error)):
                raise
            raise InputError(
                f"{type(last).__name__} needs a table, not cycles. Put "
                "threemode.FourierFeatures() before it in a Pipeline."
            ) from None


def measured_once(data: Labelled, estimator: BaseEstimator | None) -> Labelled:
    """Turn an array for :class:`GaitFeatures` into cycles, whose measures serve all folds.

    Not for trajectories: a model of those treats an array's unit and facing unlike a cycle's.
    """
    transformers, last, _ = unwrap(estimator)
    first = transformers[0] if transformers else getattr(last, "features", None)
    if not isinstance(first, GaitFeatures) or "trajectories" in np.ravel(first.use).tolist():
        return data
    return data._replace(X=as_cycles(data.X))


def with_features_of(model: BaseEstimator, estimator: BaseEstimator) -> BaseEstimator:
    """Hold `estimator` to the angles that `model` found in everybody; some people may have more."""
    features = getattr(unwrap(model).last, "features_", None)
    _, last, prefix = unwrap(estimator)
    if not isinstance(features, GaitFeatures) or not is_ours(last):
        return estimator
    use = [name for name in features.names_ if not name.endswith(AXES[2] + AXES[3])]
    use += ["trajectories"] if features.trajectories_ else []
    return clone(estimator).set_params(**{f"{prefix}features__use": use})


def predict_held_out(
    estimator: BaseEstimator,
    data: Labelled,
    targets: np.ndarray,
    classes: np.ndarray | None,
    folds: Ints,
    n_jobs: int | None,
) -> np.ndarray:
    """Return each walker's prediction by a fit to the other folds, for each row of `targets`.

    Targets and predictions are indices into `classes`, or grades where `classes` is None.
    """
    estimator, data = shared_steps(estimator, data)
    threads = is_ours(estimator)
    # Numbers are quicker than text, and to our classifier only its class weights need names.
    if threads and not isinstance(getattr(estimator, "class_weight", None), dict):
        classes = None
    label_sets = targets if classes is None else classes[targets]
    tested = [folds == fold for fold in np.unique(folds)]
    jobs = [(estimator, data, label_sets, is_tested) for is_tested in tested]
    results = parallel_map(
        _predict_fold, jobs, n_jobs, title="Folds", progress=None, threads=threads
    )
    predicted = np.empty_like(label_sets)
    for is_tested, result in zip(tested, results, strict=True):
        predicted[:, is_tested] = result
    return predicted if classes is None else np.searchsorted(classes, predicted)


def shared_steps(estimator: BaseEstimator, data: Labelled) -> tuple[BaseEstimator, Labelled]:
    """Run once those of our steps that learn nothing, and return the rest with its input.

    They treat each sample alone, so they cannot leak.
    """
    while type(estimator) is Pipeline and len(estimator) > 1 and _learns_nothing(estimator[0]):
        data = data._replace(X=clone(estimator[0]).fit_transform(data.X, data.y))
        estimator = estimator[1:] if len(estimator) > 2 else estimator[-1]
    return estimator, data


def _learns_nothing(step: object) -> bool:
    return type(step).__module__.startswith("gaitstyle.") and not get_tags(step).requires_fit


def _predict_fold(
    estimator: BaseEstimator, data: Labelled, label_sets: np.ndarray, is_tested: Bools
) -> np.ndarray:
    train, test = data.take(np.flatnonzero(~is_tested)), data.take(np.flatnonzero(is_tested))
    label_sets = label_sets.compress(~is_tested, axis=1)
    # Where a fold leaves one label only, there is nothing to learn but that label.
    predicted = np.repeat(label_sets[:, :1], len(test.y), axis=1)
    to_fit = np.flatnonzero((label_sets != label_sets[:, :1]).any(axis=1))
    if not isinstance(estimator, Pipeline):  # Then the adjustment is the same for all labels.
        estimator, train, test = _adjust(estimator, train, test)
    if is_ours(estimator) and len(to_fit):
        predicted[to_fit] = estimator.predict_relabelled(
            train.X, label_sets[to_fit], test.X, train.sample_weight, train.people
        )
        return predicted
    for i in to_fit:
        model, relabelled, tested = _adjust(estimator, train._replace(y=label_sets[i]), test)
        predicted[i] = fit_by_person(model, relabelled).predict(tested.X)
    return predicted


def _adjust(
    estimator: BaseEstimator, train: Labelled, test: Labelled
) -> tuple[BaseEstimator, Labelled, Labelled]:
    """Adjust for any covariates just before the last step, so that no step brings them back."""
    if train.terms is None:
        return estimator, train, test
    transformers, last, _ = unwrap(estimator)
    for step in map(clone, transformers):
        train = train._replace(X=step.fit_transform(train.X, train.y))
        test = test._replace(X=step.transform(test.X))
    train_X, test_X = adjusted(last, train, test)
    return last, train._replace(X=train_X, terms=None), test._replace(X=test_X, terms=None)
