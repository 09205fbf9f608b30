"""Which trajectories carry a style, and which joints and phases make one walker's score."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_regressor

from gaitstyle.core import (
    Cycle,
    CyclesLike,
    Floats,
    InputError,
    Ints,
    Labels,
    Seed,
    Unwrapped,
    as_generator,
    central_interval,
    check_choice,
    check_count,
    parallel_map,
    resample_people,
    take,
    unwrap,
)
from gaitstyle.evaluation.style import fitting
from gaitstyle.evaluation.style.adjustment import is_ours
from gaitstyle.evaluation.style.labelled import Labelled, labelled

_TOP = 5


@dataclass(frozen=True, eq=False, repr=False)
class TrajectoryImportance:
    """The result of :func:`trajectory_importance`: tables of joints by axes.

    For a model of angles or other features, they have a row a feature and one column.

    Attributes
    ----------
    importance : DataFrame
        Each trajectory's share in separating the styles, in the model of everybody. Sums to 1.
    low, high : DataFrame
        The range that holds 95% of the resamples' shares.
    top_rate : DataFrame
        How often the trajectory is among a resample's five most important.
    method : {"discriminant", "three_mode"}

    Examples
    --------
    >>> study = gs.datasets.make_study(12)
    >>> result = gs.evaluation.trajectory_importance(study, "sex", n_resamples=3)
    >>> result.to_frame().columns.tolist()
    ['importance', 'low', 'high', 'top_rate']
    """

    importance: pd.DataFrame
    low: pd.DataFrame
    high: pd.DataFrame
    top_rate: pd.DataFrame
    method: str

    def to_frame(self) -> pd.DataFrame:
        """Return a row a trajectory, the most important first."""
        index = pd.MultiIndex.from_product([self.importance.index, self.importance.columns])
        index = self.importance.index if self.importance.shape[1] == 1 else index
        names = ("importance", "low", "high", "top_rate")
        columns = {name: getattr(self, name).to_numpy().ravel() for name in names}
        return pd.DataFrame(columns, index).sort_values("importance", ascending=False)

    def __repr__(self) -> str:
        table = self.to_frame().head(10).reset_index()
        kind = "features" if self.importance.shape[1] == 1 else "trajectories"
        title = f"The {kind} that matter most ({fitting.describe_method(self.method)})"
        return f"{title}\n{table.to_string(index=False, float_format='{:.1%}'.format)}"


@dataclass(frozen=True, eq=False, repr=False)
class WalkerExplanation:
    """The result of :func:`explain_walker`.

    Attributes
    ----------
    label : object
        The class for which a positive score speaks; None for a graded style.
    score : float
        The walker's decision or grade: `baseline` plus all the contributions.
    baseline : float
        The mean walker's score.
    contributions : DataFrame
        A row a joint and a column a phase, in percent of the stride from left heel strike.
    method : {"discriminant", "three_mode"}

    Examples
    --------
    >>> study = gs.datasets.make_study(12)
    >>> found = gs.evaluation.explain_walker(gs.ExpressiveClassifier().fit(study, "sex"), study[0])
    >>> np.isclose(found.baseline + found.to_frame()["contribution"].sum(), found.score)
    np.True_
    """

    label: Hashable
    score: float
    baseline: float
    contributions: pd.DataFrame
    method: str

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each joint and phase."""
        return self.contributions.melt(value_name="contribution", ignore_index=False).reset_index()

    def __repr__(self) -> str:
        subject = "Grade" if self.label is None else f"Score for {self.label!r}"
        by_joint = self.contributions.sum(axis=1).sort_values(key=abs, ascending=False)
        return (
            f"{subject} ({fitting.describe_method(self.method)}): {self.score:.3g}, "
            f"from the mean walker's {self.baseline:.3g} and\n"
            + by_joint.to_string(header=False, float_format="{:+.3g}".format)
        )


def trajectory_importance(
    X: CyclesLike,
    y: Labels,
    groups: Labels | None = None,
    *,
    estimator: BaseEstimator | None = None,
    sample_weight: Labels | None = None,
    n_resamples: int = 100,
    n_jobs: int | None = None,
    random_state: Seed = 0,
) -> TrajectoryImportance:
    """Find the trajectories that carry a style, and how much that depends on who took part.

    The model is refitted on people drawn with replacement, within each class where a person
    has one. Read the result only for a style that :func:`evaluate_style` finds above chance.

    Parameters
    ----------
    X, y, groups, sample_weight, n_jobs, random_state
        As for :func:`evaluate_style`.
    estimator : ExpressiveClassifier or ExpressiveRegressor, or a Pipeline that ends in one
    n_resamples : int

    Returns
    -------
    TrajectoryImportance

    Examples
    --------
    >>> gs.evaluation.trajectory_importance(gs.datasets.make_study(12), "sex", n_resamples=3)
    The trajectories that matter most (regularised discriminant)
    joint axis importance low high top_rate
    ...
    """
    check_count("n_resamples", n_resamples)
    data = fitting.measured_once(labelled(X, y, groups, sample_weight), estimator)
    estimator = fitting.estimator_for(data, estimator)
    _unwrap_expressive(estimator)
    model = unwrap(fitting.fit_by_person(estimator, data)).last
    estimator, data = fitting.shared_steps(fitting.with_features_of(model, estimator), data)
    if is_ours(estimator) and estimator.features is None:  # The walkers need checking only once.
        checked, _ = estimator.stack(data.X, take(data.X, np.arange(1)))
        data = data._replace(X=checked)

    people, strata = data.people, None
    if not is_regressor(estimator):
        strata = pd.factorize(pd.Series(data.y).groupby(people).agg(frozenset))[0]
    draws = resample_people(data.n_people, n_resamples, as_generator(random_state), strata=strata)
    # To the discriminant, a walk that is drawn twice is one of twice the weight, and cheaper so.
    as_weights = model.method_ == "discriminant" and is_ours(estimator)
    jobs = [(estimator, data, times[people], as_weights) for times in draws.astype(int)]
    shares = np.array(parallel_map(_importance, jobs, n_jobs, threads=is_ours(estimator)))
    ranks = (-shares).argsort(axis=1).argsort(axis=1)
    top_rate = ((ranks < _TOP) & (shares > 0)).mean(axis=0)

    importance = model.importance_
    low, high, top_rate = (
        pd.DataFrame(values.reshape(importance.shape), importance.index, importance.columns)
        for values in (*central_interval(shares), top_rate)
    )
    return TrajectoryImportance(importance, low, high, top_rate, model.method_)


def _importance(estimator: BaseEstimator, data: Labelled, times: Ints, as_weights: bool) -> Floats:
    if as_weights:
        data = data._replace(sample_weight=data.weights * times).take(np.flatnonzero(times))
    else:
        data = data.take(np.arange(len(times)).repeat(times))
    if is_ours(estimator):
        return estimator.importance_of(data.X, data.y, data.sample_weight, data.people)
    model = unwrap(fitting.fit_by_person(estimator, data)).last
    return model.importance_.to_numpy().ravel()


def _unwrap_expressive(model: BaseEstimator) -> Unwrapped:
    unwrapped = unwrap(model)
    if not hasattr(unwrapped.last, "contributions"):
        raise InputError(
            "Explanations need an ExpressiveClassifier or ExpressiveRegressor, or a Pipeline that "
            f"ends in one; got {type(unwrapped.last).__name__}."
        )
    return unwrapped


def explain_walker(
    model: BaseEstimator, cycle: Cycle | Floats, label: Hashable = None
) -> WalkerExplanation:
    """Split one walker's score by joint and phase of the stride.

    Parameters
    ----------
    model : fitted ExpressiveClassifier or ExpressiveRegressor, or a Pipeline that ends in one
    cycle : Cycle, or array of shape (frames, joints, dims)
    label : optional
        The class whose score to split. By default, the predicted one.

    Returns
    -------
    WalkerExplanation

    Examples
    --------
    >>> study = gs.datasets.make_study(12)
    >>> model = gs.ExpressiveClassifier().fit(study, "sex")
    >>> gs.evaluation.explain_walker(model, study[0], label="F")
    Score for 'F' (regularised discriminant): ..., from the mean walker's ... and
    ...
    """
    transformers, last, _ = _unwrap_expressive(model)
    X = [cycle]
    for step in transformers:
        X = step.transform(X)
    terms = last.contributions(X)[0].sum(axis=-1)
    if is_regressor(last):
        label, index, scores = None, 0, last.predict(X)
    else:
        classes, scores = last.classes_.tolist(), last.decision_function(X)[0]
        label = np.asarray(last.predict(X)[0] if label is None else label).item()
        check_choice("label", label, classes)
        index = classes.index(label)
        if len(classes) == 2:
            terms, scores = np.vstack([-terms, terms]), [-scores, scores]
    phases = pd.Index(100 * np.arange(terms.shape[1]) / terms.shape[1], name="phase")
    table = pd.DataFrame(terms[index].T, last.importance_.index, phases)
    score = float(scores[index])
    baseline = round(score - float(terms[index].sum()), 9) or 0.0  # Never "-0" from rounding.
    return WalkerExplanation(label, score, baseline, table, last.method_)
