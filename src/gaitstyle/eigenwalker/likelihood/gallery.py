"""The enrolled walks and the people behind them, against whom probes are scored."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from gaitstyle.core import Bools, Cycle, Floats, Ints, number_people, one_blas_thread
from gaitstyle.eigenwalker.cholesky import cholesky, solve_with_root
from gaitstyle.eigenwalker.likelihood.adaptation import trust
from gaitstyle.eigenwalker.likelihood.evidence import (
    Conditions,
    Evidence,
    Walk,
    WalkLikelihood,
    align_walks,
    likelihood_for,
    plus_prior,
    suits_foreign,
)
from gaitstyle.eigenwalker.likelihood.ratios import (
    Scorer,
    log_odds,
    pair_ratio,
)
from gaitstyle.eigenwalker.likelihood.tracker import Tracker
from gaitstyle.eigenwalker.model import EigenwalkerModel
from gaitstyle.eigenwalker.pose import N_POSE
from gaitstyle.eigenwalker.walkers import Group

#: Up to this many people, each is scored with their own precision. In a larger gallery, people
#: who were seen in a like way share one, so that memory and time a person stay small.
MOST_GROUPS = 64
_PEOPLE_TO_SEED = 2048  # The groups' typical people are chosen among this many.


class Walks(NamedTuple):
    """A row for each enrolled walk: its person's id, and its :class:`Evidence` in brief."""

    ids: np.ndarray
    information: Floats
    weight: Floats
    view: Floats
    free: Bools
    joint_noise: Floats
    precision: np.ndarray  # of objects: P where the conditions do not give it, or else None


class People(NamedTuple):
    """A row for each enrolled person: the most probable traits, and how precisely each is known."""

    ids: np.ndarray
    traits: Floats
    sharpness: Floats  # the logarithm of the diagonal of Cholesky's factor of I + P


#: By id, the summed a and P of the people enrolled last, which take long to work out again.
Sums = dict[Any, tuple[Floats, Floats]]


class Grouping(NamedTuple):
    """Who is scored with which precision."""

    groups: Ints  # each person's row of `precisions`
    precisions: Floats  # I + P


@dataclass(frozen=True, eq=False)
class LikelihoodGallery:
    """The default :class:`Matcher`. Its walks and people are sorted by id."""

    model: EigenwalkerModel
    walks: Walks
    people: People
    foreign: bool  # whether the first walks came from another set-up than the model's
    tracker: Tracker | None  # if any of them was a clip
    grouping: Grouping | None = None  # After a change it waits for a probe, as more may follow.
    sums: Sums | None = None

    @classmethod
    def start(cls, model: EigenwalkerModel, walkers: Sequence[Group], ids: np.ndarray) -> Self:
        """Return a gallery of these walks, which decide whether it is of another set-up."""
        aligned = align_walks(model, walkers)
        likelihood = likelihood_for(model, aligned, number_people(ids))
        walks, people, sums = _enrol(likelihood, aligned, ids, None, {})
        grouping = _group(likelihood, walks, people, sums)
        return cls(model, walks, people, likelihood.foreign, likelihood.tracker, grouping, sums)

    @classmethod
    def from_state(cls, model: EigenwalkerModel, state: dict[str, Any]) -> Self:
        """Undo :meth:`state`."""
        precisions = np.full(len(state["walks"]["ids"]), None)
        for row, precision in state["walks"].get("precision", {}).items():
            precisions[row] = precision
        walks = Walks(**state["walks"] | {"precision": precisions})
        tracker = Tracker(**state["tracker"]) if state.get("tracker") else None
        grouping = Grouping(state["groups"], state["precisions"])
        return cls(model, walks, People(**state["people"]), state["foreign"], tracker, grouping)

    @classmethod
    def compare(
        cls,
        model: EigenwalkerModel,
        first: Sequence[Group],
        second: Sequence[Group],
        gallery: Self | None,
    ) -> Floats:
        """Score pairs for the gallery's set-up; without one, each for the set-up that suits it."""
        home, away = WalkLikelihood(model), WalkLikelihood(model, foreign=True)
        given = gallery._likelihood if gallery else None
        scores = []
        for pair in zip(align_walks(model, first), align_walks(model, second), strict=True):
            share, of_clips = 1.0, any(isinstance(walk, Cycle) for walk in pair)
            if given:
                chosen, of_clips = list(map(given.evidence, pair)), given.tracker is not None
            elif of_clips:
                chosen = list(map(likelihood_for(model, pair).evidence, pair))
            else:
                here, there = ([each.evidence(walk) for walk in pair] for each in (home, away))
                chosen = there if suits_foreign(zip(here, there, strict=True)) else here
                if model._is_shipped():  # Only this pair shows the set-up.
                    share = trust(len(pair))
            scores.append(share * log_odds(model, np.array(pair_ratio(*chosen)), of_clips))
        return np.array(scores)

    @property
    def ids(self) -> np.ndarray:
        """The person of each enrolled walk."""
        return self.walks.ids

    @one_blas_thread()
    def state(self) -> dict[str, Any]:
        """Return the tables as plain dicts."""
        kept = {row: own for row, own in enumerate(self.walks.precision) if own is not None}
        tables = {
            "walks": self.walks._asdict() | {"precision": kept},
            "people": self.people._asdict(),
            "tracker": self.tracker._asdict() if self.tracker else None,
        }
        return tables | self._grouping._asdict() | {"foreign": self.foreign}

    def added(self, walkers: Sequence[Group], ids: np.ndarray) -> Self:
        """Return the gallery with these walks too."""
        aligned = align_walks(self.model, walkers)
        walks, people, sums = _enrol(self._likelihood, aligned, ids, self.walks, self.sums or {})
        walks, people = _merged(self.walks, walks), _merged(_except(self.people, ids), people)
        return replace(self, walks=walks, people=people, grouping=None, sums=sums)

    def without(self, ids: np.ndarray) -> Self:
        """Return the gallery as it would be had these people never been enrolled."""
        walks, people = _except(self.walks, ids), _except(self.people, ids)
        return replace(self, walks=walks, people=people, grouping=None, sums=None)

    def describes_like(self, other: object) -> bool:
        """Say whether `other` is such a gallery for the same set-up."""
        if not isinstance(other, LikelihoodGallery) or other.foreign != self.foreign:
            return False
        if self.tracker and other.tracker:
            return np.array_equal(self.tracker.traits, other.tracker.traits)
        return self.tracker is other.tracker

    def describe(self, walkers: Sequence[Group]) -> Iterator[Evidence]:
        """Yield each probe's evidence."""
        return map(self._likelihood.evidence, align_walks(self.model, walkers))

    def scores(self, probes: Iterable[Evidence], n_best: int | None = None) -> Iterator[Floats]:
        """Yield each probe's log-likelihood ratio for every person."""
        rows = self._scorer.ratios(probes, n_best)
        return (log_odds(self.model, ratios, self.tracker is not None) for ratios in rows)

    def __getstate__(self) -> dict[str, Any]:
        # A copy leaves behind what it can work out. The likelihood also remembers the last probes.
        return {k: v for k, v in vars(self).items() if k not in ("_likelihood", "_scorer", "sums")}

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.people.traits, *self._grouping, self.foreign)

    @cached_property
    def _likelihood(self) -> WalkLikelihood:
        return WalkLikelihood(self.model, self.foreign, self.tracker)

    @cached_property
    def _grouping(self) -> Grouping:
        return self.grouping or _group(self._likelihood, self.walks, self.people, self.sums or {})


def _group(likelihood: WalkLikelihood, walks: Walks, people: People, sums: Sums) -> Grouping:
    groups: Ints = np.arange(len(people.ids))
    typical = groups
    if len(groups) > MOST_GROUPS:
        groups, typical = _cluster(people.sharpness)
    totals = (sums.get(one) or _recall(likelihood, walks, one) for one in people.ids[typical])
    return Grouping(groups, np.array([plus_prior(precision) for _, precision in totals]))


Table = TypeVar("Table", Walks, People)


def _except(table: Table, ids: np.ndarray) -> Table:
    kept = ~np.isin(table.ids, ids)
    return type(table)._make(column[kept] for column in table)


def _merged(first: Table, second: Table) -> Table:
    order = np.argsort(np.concatenate([first.ids, second.ids]), kind="stable")
    return type(first)._make(
        np.concatenate(pair)[order] for pair in zip(first, second, strict=True)
    )


def _recall(likelihood: WalkLikelihood, walks: Walks | None, person: Any) -> tuple[Floats, Floats]:
    """Return the summed information and precision of a person's enrolled walks."""
    n_traits = likelihood.n_traits
    information, precision = np.zeros(n_traits), np.zeros((n_traits, n_traits))
    if walks is None:
        return information, precision
    for i in range(walks.ids.searchsorted(person), walks.ids.searchsorted(person, "right")):
        information += walks.information[i]
        if walks.precision[i] is not None:
            precision += walks.precision[i]
            continue
        seen = (tuple(column[i].tolist()) for column in (walks.view, walks.free, walks.joint_noise))
        precision += walks.weight[i] * likelihood.precision(Conditions(*seen))
    return information, precision


def _enrol(
    likelihood: WalkLikelihood,
    aligned: list[Walk],
    ids: np.ndarray,
    earlier: Walks | None,
    earlier_sums: Sums,
) -> tuple[Walks, People, Sums]:
    """Return the rows of these walks, and of their people with any `earlier` walks included."""
    sums = dict(earlier_sums)
    order = np.argsort(ids, kind="stable")
    new_ids, starts, counts = np.unique(ids[order], return_index=True, return_counts=True)
    n_traits, n_joints = likelihood.n_traits, likelihood.mean.shape[-1]
    walks = Walks(
        ids[order],
        information=np.empty((len(ids), n_traits)),
        weight=np.empty(len(ids)),
        view=np.zeros((len(ids), 2)),
        free=np.zeros((len(ids), N_POSE), dtype=bool),
        joint_noise=np.zeros((len(ids), n_joints)),
        precision=np.full(len(ids), None),
    )
    people = People(new_ids, *np.empty((2, len(new_ids), n_traits)))
    for row, (person, start, count) in enumerate(zip(new_ids, starts, counts, strict=True)):
        known = sums.pop(person, None)
        information, precision = known or _recall(likelihood, earlier, person)
        for i in range(start, start + count):
            walk = likelihood.evidence(aligned[order[i]])
            information, precision = information + walk.information, precision + walk.precision
            walks.information[i], walks.weight[i] = walk.information, walk.weight
            if walk.conditions:
                walks.view[i], walks.free[i], walks.joint_noise[i] = walk.conditions
            else:
                walks.precision[i] = walk.precision
        root = cholesky(plus_prior(precision))
        people.traits[row] = solve_with_root(root, information)
        people.sharpness[row] = np.log(root.diagonal())
        sums[person] = information, precision
        if len(sums) > MOST_GROUPS:
            del sums[next(iter(sums))]  # the oldest
    return walks, people, sums


def _cluster(points: Floats) -> tuple[Ints, Ints]:
    """Return each point's group and each group's most typical point."""
    from sklearn.cluster import kmeans_plusplus
    from sklearn.metrics import pairwise_distances_argmin

    step = ceil(len(points) / _PEOPLE_TO_SEED)
    seeds = step * kmeans_plusplus(points[::step], MOST_GROUPS, random_state=0)[1]
    used, groups = np.unique(pairwise_distances_argmin(points, points[seeds]), return_inverse=True)
    return groups, seeds[used]
