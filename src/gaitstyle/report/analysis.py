"""Run what a sample can support. Each result is there, or else the reason why it is not."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias, TypeVar

import numpy as np
import pandas as pd

from gaitstyle import evaluation
from gaitstyle.core import GaitError, count
from gaitstyle.eigenwalker import EigenwalkerModel
from gaitstyle.evaluation import (
    GroupComparison,
    IdentificationResult,
    StyleEvaluation,
    TrajectoryImportance,
)
from gaitstyle.report.sample import Sample
from gaitstyle.threemode import ExpressiveClassifier, ExpressiveRegressor

T = TypeVar("T")
#: Why the data cannot support a result, in a sentence or two.
Reason: TypeAlias = str

LEVEL = 0.05
SEED = 0
METHODS = {"discriminant": "Regularised discriminant", "three_mode": "Three-mode PCA"}
N_RESAMPLES = 40
MOST_WALKS = 1000  # for a model, since the cost of fitting one grows faster than their number
# The least p is then 0.005 and 0.025. The three-mode model descends anew for each shuffle.
_SHUFFLES = {"discriminant": 199, "three_mode": 39}
_FOLDS, _FOLDS_OF_MANY, _MANY_WALKS = 10, 5, 100
_FEWEST_PEOPLE = 4


@dataclass(frozen=True)
class Score:
    """One method's held-out score, as it is and adjusted for covariates."""

    plain: StyleEvaluation
    adjusted: StyleEvaluation | Reason


def beats_chance(result: StyleEvaluation) -> bool:
    """Say whether a score is above both guessing and shuffled labels."""
    return result.p_value <= LEVEL and result.score > result.chance


def is_clear(result: StyleEvaluation) -> bool:
    """Say whether a score beats chance, and so does all of its interval."""
    return beats_chance(result) and result.estimate.low > result.chance


def attempt(work: Callable[[], T]) -> T | Reason:
    """Return the result of `work`, or the words with which the library refuses its data."""
    try:
        return work()
    except GaitError as refusal:
        return str(refusal)


def untestable(sample: Sample) -> Reason:
    """Say why nothing can be tested about the labels; empty if something can."""
    if sample.column is None:
        return sample.no_label
    if sample.people.isna().all():
        return "Every test counts people, so it must be known who walks: say so with person_from=."
    if sample.labels[sample.tested].nunique() < 2:
        return f"Fewer than two values of {sample.column} are each held by two people or more."
    return ""


def compare(sample: Sample, reference: str | None) -> GroupComparison | Reason:
    """Compare the groups' curves and parameters."""
    rows = sample.tested
    walks = sample.cycles[rows].tolist(), sample.groups[rows], sample.people[rows].to_numpy()
    return untestable(sample) or attempt(
        lambda: evaluation.compare_groups(*walks, reference=reference, random_state=SEED)
    )


def score(
    sample: Sample, covariates: pd.DataFrame, method: str, n_permutations: int | None
) -> Score | Reason:
    """Score one method on held-out people, with and without the covariates."""
    n_people = sample.people[sample.tested].nunique()
    if reason := untestable(sample):
        return reason
    if n_people < _FEWEST_PEOPLE:
        return f"Holding people out takes {_FEWEST_PEOPLE} of them, and there are {n_people}."
    rows = _at_most(sample, sample.tested, MOST_WALKS)
    evaluate = partial(
        evaluation.evaluate_style,
        estimator=_estimator(sample, method),
        cv=_FOLDS_OF_MANY if len(rows) > _MANY_WALKS else _FOLDS,
        n_permutations=n_permutations or _SHUFFLES[method],
        random_state=SEED,
    )
    adjusted: StyleEvaluation | Reason = ""
    complete = rows.intersection(covariates.index)
    if not covariates.empty:
        table = covariates.loc[complete].reset_index(drop=True)
        adjusted = attempt(lambda: evaluate(*_walks(sample, complete), covariates=table))
    if not isinstance(adjusted, str) and adjusted.unadjusted and len(complete) == len(rows):
        return Score(adjusted.unadjusted, adjusted)
    return attempt(lambda: Score(evaluate(*_walks(sample, rows)), adjusted))


def explain(sample: Sample, main: Score | Reason) -> TrajectoryImportance | Reason:
    """Find the trajectories behind the discriminant's score, if that is above chance."""
    if isinstance(main, str):
        return "There is no score to explain."
    if not is_clear(main.plain):
        return "The score is not clearly above chance, so the model's weights may be mere noise."
    return attempt(
        lambda: evaluation.trajectory_importance(
            *_walks(sample, _at_most(sample, sample.tested, MOST_WALKS)),
            estimator=_estimator(sample, "discriminant"),
            n_resamples=N_RESAMPLES,
            random_state=SEED,
        )
    )


def identify(sample: Sample) -> IdentificationResult | Reason:
    """Identify people from another of their walks."""
    if sample.people.isna().all():
        return "It is not known who walks in which file."
    rows = _at_most(sample, sample.people.dropna().index, MOST_WALKS)
    n_repeating = (sample.people[rows].value_counts() > 1).sum()
    if n_repeating < _FEWEST_PEOPLE:
        return (
            f"It takes {_FEWEST_PEOPLE} people with two walks or more, and this study has "
            f"{count(n_repeating, 'such person', 'such people')}."
        )
    cycles, people = sample.cycles[rows].tolist(), sample.people[rows].to_numpy()
    model = None
    if cycles[0].n_dims == 2:  # This model takes whatever joints a clip shows.
        model = EigenwalkerModel.pretrained()
        cycles = [sample.study[row] for row in sample.cycles.index.get_indexer(rows)]
    return attempt(
        lambda: evaluation.identification(cycles, people, model=model, n_folds=2, random_state=SEED)
    )


def _estimator(sample: Sample, method: str) -> ExpressiveClassifier | ExpressiveRegressor:
    kind = ExpressiveRegressor if sample.is_graded else ExpressiveClassifier
    return kind(method=method)  # type: ignore[arg-type]


def _walks(sample: Sample, rows: pd.Index) -> tuple[list, np.ndarray, np.ndarray]:
    labels = sample.labels[rows].to_numpy(float if sample.is_graded else object)
    return sample.cycles[rows].tolist(), labels, sample.people[rows].to_numpy()


def _at_most(sample: Sample, rows: pd.Index, n_walks: int) -> pd.Index:
    """Draw walks at random: evenly from the groups, and from many people, but two or more each."""
    if len(rows) <= n_walks:
        return rows
    walks = pd.DataFrame({"group": sample.groups.cat.codes, "person": sample.units}).loc[rows]
    walks = walks.sample(frac=1, random_state=SEED)
    walks["pair"] = walks.groupby(["group", "person"]).cumcount() // 2
    walks["person"] = pd.factorize(walks["person"])[0]  # in a random order
    walks = walks.sort_values(["pair", "person"], kind="stable")
    turns = walks.groupby("group").cumcount().sort_values(kind="stable")
    return turns.index[:n_walks].sort_values()
