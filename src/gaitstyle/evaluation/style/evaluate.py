"""How well a style is recognised in people whom the model has not seen."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_regressor

from gaitstyle.core import (
    CyclesLike,
    Estimate,
    Floats,
    InputError,
    Ints,
    Labels,
    Seed,
    as_numbers,
    as_seed,
    check_count,
    chunks,
    count,
    one_blas_thread,
)
from gaitstyle.evaluation.style import fitting, scores
from gaitstyle.evaluation.style.conditional import conditional_classes, conditional_grades
from gaitstyle.evaluation.style.covariates import (
    ROUNDING,
    Covariates,
    person_means,
    plain_terms,
    span,
    split_terms,
    unexplained,
)
from gaitstyle.evaluation.style.design import (
    Folds,
    shuffled_classes,
    shuffled_grades,
    walker_folds,
)
from gaitstyle.evaluation.style.labelled import Labelled, classes_of, covariates_of, labelled

_SIGNIFICANT = 0.05
_TIE = 1e-12  # Scores that differ by rounding alone are equal.


@dataclass(frozen=True, eq=False, repr=False)
class StyleEvaluation:
    """The result of :func:`evaluate_style`. Every figure is of held-out people.

    With covariates, the figures and predictions are those of the adjusted walks.

    Attributes
    ----------
    method : str
        ``"discriminant"``, ``"three_mode"``, or the class of another library's estimator.
    metric : {"balanced accuracy", "R2"}
    estimate : Estimate
        The `score` with its 95% `interval`, from resampling people.
    chance : float
        What guessing scores.
    p_value : float
        The share of label shuffles that score as well, the true labels counted among them.
        NaN without permutations.
    null_scores : ndarray of shape (permutations,)
    accuracy : float or None
        For classes, the plain accuracy; with sample weights, one minus Davis and Gao's Eq. 22.
    mean_absolute_error : float or None
        For a graded style, in the unit of the labels.
    confusion : DataFrame or None
        For classes, the number of cycles by true (rows) and predicted class (columns).
    predictions : DataFrame
        A row a cycle: person, fold, target and predicted.
    model : estimator
        Fitted on everybody, for use on new walkers. It takes walks as they are and no covariates,
        so where there are some, its score is that of `unadjusted`.
    covariates : tuple of str
        What the walks were adjusted for; empty if nothing.
    unadjusted : StyleEvaluation or None
        With covariates, the evaluation without them, on the same folds.
    covariates_alone : StyleEvaluation or None
        What a logistic or linear regression scores from the covariates and no walk, on those folds.

    Examples
    --------
    >>> study = gs.datasets.make_study(12)
    >>> result = gs.evaluation.evaluate_style(study, "height", n_permutations=0)
    >>> result.to_frame()[["metric", "people", "method"]]
      metric  people        method
    0     R2      12  discriminant
    """

    method: str
    metric: str
    estimate: Estimate
    chance: float
    p_value: float
    null_scores: Floats
    accuracy: float | None
    mean_absolute_error: float | None
    confusion: pd.DataFrame | None
    predictions: pd.DataFrame
    model: Any
    covariates: tuple[str, ...] = ()
    unadjusted: "StyleEvaluation | None" = None
    covariates_alone: "StyleEvaluation | None" = None

    @property
    def score(self) -> float:
        """The balanced accuracy or R2."""
        return self.estimate.value

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of the score."""
        return self.estimate.interval

    def to_frame(self) -> pd.DataFrame:
        """Return the figures as one row, ready to concatenate with other evaluations."""
        row = {
            "metric": self.metric,
            "score": self.score,
            "low": self.estimate.low,
            "high": self.estimate.high,
            "chance": self.chance,
            "p_value": self.p_value,
            "accuracy": self.accuracy,
            "mean_absolute_error": self.mean_absolute_error,
            "people": self.predictions["person"].nunique(),
            "cycles": len(self.predictions),
            "folds": self.predictions["fold"].nunique(),
            "method": self.method,
        }
        if self.unadjusted and self.covariates_alone:
            row["covariates"] = ", ".join(self.covariates)
            row["unadjusted"] = self.unadjusted.score
            row["covariates_alone"] = self.covariates_alone.score
        return pd.DataFrame([{key: value for key, value in row.items() if value is not None}])

    def __repr__(self) -> str:
        row = self.to_frame().iloc[0]
        spec = ".3f" if self.confusion is None else ".1%"
        lines = [
            f"Held-out {self.metric}: {self.estimate:{spec}}; chance {self.chance:{spec}}",
            f"Method: {fitting.describe_method(self.method)}",
            f"{row.cycles} cycles of {row.people} people, in {row.folds} folds by person",
        ]
        if self.unadjusted and self.covariates_alone:
            lines[0] = f"Adjusted for {row.covariates}\n{lines[0]}"
            lines[1:1] = [
                f"Without the adjustment: {self.unadjusted.estimate:{spec}}",
                f"The covariates alone: {self.covariates_alone.estimate:{spec}}",
            ]
        if len(self.null_scores):
            lines.append(f"p = {self.p_value:.2g} from {len(self.null_scores)} label shuffles")
            if self.covariates:
                lines[-1] += " that keep the link to the covariates"
            if self.covariates and np.median(abs(self.null_scores - self.score)) <= _TIE:
                lines.append("They all but fix the labels, so no style can be told from them.")
            elif self.p_value > _SIGNIFICANT and self.null_scores.max() <= self.score + _TIE:
                lines[-1] += "; none scores better, but too many tie or there are too few"
        if self.confusion is None:
            return "\n".join([*lines, f"Mean absolute error: {self.mean_absolute_error:.3g}"])
        return "\n".join([*lines, "", self.confusion.to_string()])


def evaluate_style(
    X: CyclesLike,
    y: Labels,
    groups: Labels | None = None,
    *,
    covariates: Covariates | None = None,
    estimator: BaseEstimator | None = None,
    sample_weight: Labels | None = None,
    cv: Folds = None,
    n_permutations: int = 1000,
    n_jobs: int | None = None,
    random_state: Seed = 0,
) -> StyleEvaluation:
    """Cross-validate a style by person, with an interval and a permutation test.

    The estimator is fitted afresh in every fold and for every shuffle, so whatever it tunes is
    tuned without the test people.

    Parameters
    ----------
    X : Study, list of Cycle, or array of shape (walkers, frames, joints, dims)
    y : array_like of shape (walkers,), or str
        Classes or grades. For a study, the name of a column; its empty rows are left out.
    groups : array_like of shape (walkers,), or str
        Each walker's person. Required, unless `X` is a study.
    covariates : table with a row a walker, or list of str, optional
        Numbers and categories, such as speed, height or lab; for a study, also the names of its
        labels and parameters. What they explain of the walks is learned from the training people
        of each fold and taken out, after a pipeline's transformers. The score is then of what is
        left, and the p-value tells whether the walks hold more of the style than they explain.
    estimator : classifier or regressor, optional
        Any scikit-learn estimator that takes `X`. By default, :class:`ExpressiveRegressor` for
        numbers that look like amounts (fractions, more than ten values, or a value that only
        one person has), and otherwise :class:`ExpressiveClassifier`.
    sample_weight : array_like of shape (walkers,), or str, optional
        Weighs both the fits and the scores.
    cv : int or splitter, optional
        By default 20 folds of people, or a fold a person if there are fewer. A splitter that
        divides a person's walks is refused.
    n_permutations : int
        Shuffles of the labels among people and their visits; 0 skips the test.
    n_jobs : int, optional
        Folds to run at once, through joblib. By default the library's own models use as many
        threads as NumPy may, up to four; 1 keeps to one.
    random_state : int, Generator, RandomState or None

    Returns
    -------
    StyleEvaluation

    Examples
    --------
    >>> study = gs.datasets.make_study(20)
    >>> model = gs.ExpressiveClassifier(method="three_mode")
    >>> gs.evaluation.evaluate_style(study, "sex", estimator=model, cv=4, n_permutations=0)
    Held-out balanced accuracy: ...% (95% interval ...% to ...%); chance 50.0%
    Method: Davis and Gao's three-mode model
    20 cycles of 20 people, in 4 folds by person
    ...
    >>> tall = study.labels["height"] > study.labels["height"].median()
    >>> result = gs.evaluation.evaluate_style(study, tall, covariates=["height"], cv=4)
    >>> result.unadjusted.p_value < 0.05 < result.p_value
    True
    """
    data = fitting.measured_once(labelled(X, y, groups, sample_weight), estimator)
    if covariates is None:
        return evaluate(data, estimator, cv, n_permutations, n_jobs, random_state)

    table = covariates_of(X, y, groups, sample_weight, covariates)
    terms, seed = plain_terms(table, data.n_people), as_seed(random_state)
    estimator = fitting.estimator_for(data, estimator)
    unadjusted = evaluate(data, estimator, cv, n_permutations, n_jobs, seed)
    folds = unadjusted.predictions["fold"].to_numpy()
    splits = [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]
    _check_enough_people(terms, data.people, folds)
    baseline = fitting.plain_regression(estimator)
    with_terms = data._replace(terms=split_terms(terms, data.people))
    return replace(
        evaluate(with_terms, estimator, splits, n_permutations, n_jobs, seed),
        covariates=tuple(table.columns),
        unadjusted=unadjusted,
        covariates_alone=evaluate(data._replace(X=terms), baseline, splits, 0, None, seed),
    )


def _check_enough_people(terms: Floats, people: Ints, folds: Ints) -> None:
    n_terms = span(person_means(terms, people)).shape[1]
    fewest = min(len(np.unique(people[folds != fold])) for fold in np.unique(folds))
    needed = 2 * (n_terms + 1)  # The terms and the mean may use up half of the people.
    if fewest < needed:
        raise InputError(
            f"The covariates make {count(n_terms, 'term')} (one for each number, and one for each "
            f"further level of a category), which takes {needed} training people, but a fold has "
            f"{fewest}. Use fewer covariates, merge rare levels, or give numbers as numbers."
        )


@one_blas_thread()
def evaluate(
    data: Labelled,
    estimator: BaseEstimator | None,
    cv: Folds,
    n_permutations: int,
    n_jobs: int | None,
    random_state: Seed,
) -> StyleEvaluation:
    """Run :func:`evaluate_style` on checked data."""
    check_count("n_permutations", n_permutations, least=0)
    estimator, seed = fitting.estimator_for(data, estimator), as_seed(random_state)
    # Legacy shuffles, because they are the ones that scikit-learn's permutation test draws.
    rng, shuffler = np.random.default_rng(seed), np.random.RandomState(seed)
    classes, people = None, data.people
    if is_regressor(estimator):
        data = data._replace(y=as_numbers("y", data.y, len(data.y)))
        if np.ptp(data.y) == 0:
            raise InputError(f"y is {data.y[0]:g} for every sample, so there is nothing to learn.")
        truth = data.y
    else:
        classes, truth = classes_of(data)
    targets = np.vstack([truth, _shuffles(data, truth, classes, n_permutations, shuffler)])

    folds = walker_folds(data, cv, rng)
    model = fitting.fit_by_person(estimator, data)  # First, so that errors number samples as given.
    estimator = fitting.with_features_of(model, estimator)
    if _is_a_covariate(data, truth, classes):  # A model would learn from rounding errors alone.
        guess = np.average(truth, weights=data.weights) if classes is None else 0
        guesses = np.full_like(targets, guess)
    else:
        guesses = fitting.predict_held_out(estimator, data, targets, classes, folds, n_jobs)

    weights = data.weights
    terms = scores.score_terms(truth, guesses[0], classes) * weights
    estimate = scores.estimate_score(terms.T, people, classes, rng)
    sums = [
        scores.score_terms(targets[run], guesses[run], classes) @ weights
        for run in chunks(len(targets), terms.size, in_cache=True)
    ]
    null_scores = scores.score_from(np.hstack(sums), classes)[1:]
    n_as_good = 1 + np.count_nonzero(null_scores >= estimate.value - _TIE)
    guess = guesses[0]
    predicted = guess if classes is None else classes[guess]
    error = float(np.average(abs(truth - guess) if classes is None else truth != guess, 0, weights))
    return StyleEvaluation(
        method=fitting.method_of(model),
        metric="R2" if classes is None else "balanced accuracy",
        estimate=estimate,
        chance=scores.chance(classes),
        p_value=float(n_as_good / (1 + n_permutations)) if n_permutations else np.nan,
        null_scores=null_scores,
        accuracy=None if classes is None else 1 - error,
        mean_absolute_error=error if classes is None else None,
        confusion=None if classes is None else scores.confusion_table(truth, guess, classes),
        predictions=pd.DataFrame(
            {"person": data.ids, "fold": folds, "target": data.y, "predicted": predicted}
        ),
        model=model,
    )


def _shuffles(
    data: Labelled,
    truth: np.ndarray,
    classes: np.ndarray | None,
    n_shuffles: int,
    rng: np.random.RandomState,
) -> np.ndarray:
    if data.terms is None:
        shuffle = shuffled_grades if classes is None else shuffled_classes
        return shuffle(truth, data.people, n_shuffles, rng)
    shuffle_given = conditional_grades if classes is None else conditional_classes
    return shuffle_given(truth, data.people, data.terms, n_shuffles, rng)


def _is_a_covariate(data: Labelled, truth: np.ndarray, classes: np.ndarray | None) -> bool:
    """Tell whether the covariates give the labels exactly."""
    if data.terms is None:
        return False
    targets = truth if classes is None else np.eye(len(classes))[truth]
    return bool(unexplained(targets, data.terms).std() < ROUNDING * targets.std())
