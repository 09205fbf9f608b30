"""How well people are identified from another walk, on people that the model has not seen."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from gaitstyle.core import (
    Bools,
    Cycle,
    CyclesLike,
    Estimate,
    InputError,
    Ints,
    Labels,
    Seed,
    as_generator,
    check_count,
    one_blas_thread,
    parallel_map,
    take,
)
from gaitstyle.eigenwalker import EigenwalkerModel, score_rounds
from gaitstyle.evaluation.identity.folds import Population, read_population
from gaitstyle.evaluation.identity.scores import (
    Trial,
    draw_seed,
    open_set,
    rank_curve,
    verification,
)

_MOST_ROUNDS = 5
_OPEN_SET_FIGURES = {"strangers accepted": "false_accept", "enrolled identified": "identified"}


@dataclass(frozen=True, eq=False, repr=False)
class IdentificationResult:
    """The result of :func:`identification`. Rates are shares from 0 to 1.

    Attributes
    ----------
    rank_curve : DataFrame
        By rank: the `rate` of probes whose person is ranked that high, with `low` and `high`.
    equal_error_rate : Estimate
        Where as many true claims are refused as false ones pass.
    roc : DataFrame
        By `threshold`, the `false_accept` and `true_accept` rates of claims.
    open_set : DataFrame
        By the false-accept rate asked for: the `false_accept` rate of unseen strangers, and the
        share of enrolled people's probes that are accepted and rightly `identified`, each with its
        `_low` and `_high`. Each gallery is split in three for this: enrolled, calibration,
        strangers. Empty for galleries under 30, which are too small to calibrate.
    n_people : int
        The people tested.
    matching : str
    held_out : bool
        Whether the people were held out of the model here. It is False for a model that came
        fitted: its own training walks are refused, but it cannot know its people by other walks.

    Examples
    --------
    >>> cycles, people = gs.datasets.make_walkers(12, n_walks=2)
    >>> result = gs.evaluation.identification(cycles, people["person"], n_folds=2)
    >>> list(result.to_frame())
    ['figure', 'matching', 'rate', 'low', 'high']
    """

    rank_curve: pd.DataFrame
    equal_error_rate: Estimate
    roc: pd.DataFrame
    open_set: pd.DataFrame
    n_people: int
    matching: str
    held_out: bool

    @property
    def rank1(self) -> Estimate:
        """The share of probes whose person comes first."""
        return Estimate(*self.rank_curve.iloc[0].tolist())

    @property
    def gallery_size(self) -> int:
        """The number of people in the largest gallery."""
        return len(self.rank_curve)

    def to_frame(self) -> pd.DataFrame:
        """Return the printed figures: a row a `figure`, with `matching`, `rate`, `low`, `high`."""
        rows = [(name, self.matching, *rate) for name, rate in self._figures().items()]
        return pd.DataFrame(rows, columns=["figure", "matching", "rate", "low", "high"])

    def _figures(self) -> dict[str, Estimate]:
        figures = {"rank 1": self.rank1, "equal error rate": self.equal_error_rate}
        for asked, row in self.open_set.iterrows():
            for name, column in _OPEN_SET_FIGURES.items():
                rate = Estimate(row[column], row[f"{column}_low"], row[f"{column}_high"])
                figures[f"{name}, asking for {asked:.0%} false accepts"] = rate
        return figures

    def __repr__(self) -> str:
        people = "held-out people" if self.held_out else "people, with the given model,"
        title = (
            f"Identification of {self.n_people} {people} in galleries of {self.gallery_size} "
            f"(chance {1 / self.gallery_size:.1%}), by {self.matching} matching"
        )
        return "\n".join([title, *(f"  {k}: {rate:.1%}" for k, rate in self._figures().items())])


@one_blas_thread()
def identification(
    X: CyclesLike,
    ids: Labels | None = None,
    *,
    model: EigenwalkerModel | None = None,
    matching: Literal["likelihood", "euclidean"] = "likelihood",
    camera: Callable[[Cycle, np.random.Generator], Cycle] | None = None,
    n_enrolled: int = 1,
    n_folds: int = 3,
    n_jobs: int | None = None,
    random_state: Seed = 0,
) -> IdentificationResult:
    """Enrol some walks of each person and identify the others.

    Each fold of people is a gallery, with a model fitted on everybody else. The walks take turns
    at being enrolled, for up to five rounds. People with too few walks only train the model.

    Parameters
    ----------
    X : Study, list of Cycle, or array of shape (walkers, frames, joints, dims)
        From 2-D cycles, each fold's model starts as the pretrained one, and learns their tracker.
    ids : array_like of shape (walkers,), or a column's name, optional
        Each cycle's person; by default a study's people.
    model : EigenwalkerModel, optional
        An unfitted one gives the settings. A fitted one is used as it is, with everybody in one
        gallery; it must come from other people, and is refused if it was fitted on these walks.
    matching : {"likelihood", "euclidean"}
    camera : Camera or callable, optional
        Turns each enrolled and probe cycle into 2-D; the identifier is not told the views.
        By default, cycles are matched as they are.
    n_enrolled : int
        Enrolled walks a person.
    n_folds : int
    n_jobs : int, optional
        Folds that run at once, through joblib.
    random_state : int, Generator or RandomState, optional

    Examples
    --------
    >>> cycles, people = gs.datasets.make_walkers(12, n_walks=2)
    >>> print(gs.evaluation.identification(cycles, people["person"], n_folds=2))
    Identification of 12 held-out people in galleries of 6 (chance 16.7%), by likelihood matching
      rank 1: ...% (95% interval ...% to 100.0%)
      equal error rate: ...
    """
    check_count("n_enrolled", n_enrolled)
    population, rng = read_population(X, ids, model), as_generator(random_state)
    folds = population.folds(n_enrolled + 1, n_folds, rng)
    if camera and any(cycle.n_dims == 2 for cycle in population.cycles):
        raise InputError("A camera films 3-D cycles, and some of these are 2-D; leave it out.")
    seen = [camera(cycle, rng) if camera else cycle for cycle in population.cycles]
    jobs = [(population, fold, seen, matching, n_enrolled) for fold in folds]
    trials = [trial for trials in parallel_map(_trials, jobs, n_jobs) for trial in trials]
    return summarize(trials, draw_seed(rng), matching, held_out=not population.model_is_given)


def summarize(
    trials: list[Trial], seed: int, matching: str, held_out: bool = True
) -> IdentificationResult:
    """Pool the trials of any matcher into one result."""
    tested = np.unique(np.concatenate([trial.enrolled for trial in trials]))
    n_people = int(tested.max()) + 1
    roc, equal_error_rate = verification(trials, n_people, seed)
    ranks, strangers = rank_curve(trials, n_people, seed), open_set(trials, n_people, seed)
    return IdentificationResult(
        ranks, equal_error_rate, roc, strangers, len(tested), matching, held_out
    )


def enrolments(people: Ints, n_enrolled: int) -> list[Bools]:
    """Return, for each round, which of these people's walks are enrolled."""
    walks = pd.Series(people).groupby(people)
    place, count = walks.cumcount().to_numpy(), walks.transform("size").to_numpy()
    return [(place - turn) % count < n_enrolled for turn in range(min(count.max(), _MOST_ROUNDS))]


def _trials(
    population: Population,
    fold: Ints,
    seen: list[Cycle],
    matching: Literal["likelihood", "euclidean"],
    n_enrolled: int,
) -> list[Trial]:
    model, people = population.model_without(fold), population.people
    rows = np.flatnonzero(np.isin(people, fold))
    rounds = enrolments(people[rows], n_enrolled)
    scores = score_rounds(model, take(seen, rows), people[rows], rounds, matching)
    return [
        Trial(matrix, people[rows[~chosen]], fold)
        for matrix, chosen in zip(scores, rounds, strict=True)
    ]
