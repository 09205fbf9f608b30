"""The enrolled walks, and the scores of probes against the people behind them.

Walks with the summed information a and precision P, if they show one person with z ~ N(0, I), have
the log evidence::

    L(a, P) = log E[exp(aᵀz - zᵀPz / 2)] = aᵀ (I + P)⁻¹ a / 2 - log det(I + P) / 2

The score of a probe p for an enrolled person g is the log-likelihood ratio of one person to two::

    L(a_g + a_p, P_g + P_p) - L(a_g, P_g) - L(a_p, P_p)
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from scipy.linalg import blas

from gaitstyle.core import Bools, Cycle, Floats, Ints, chunks, number_people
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
from gaitstyle.eigenwalker.likelihood.tracker import Tracker
from gaitstyle.eigenwalker.model import EigenwalkerModel
from gaitstyle.eigenwalker.pose import N_POSE
from gaitstyle.eigenwalker.walkers import Group

#: Up to this many people, each is scored with their own precision. In a larger gallery, people
#: who were seen in a like way share one, so that memory and time a person stay small.
MOST_GROUPS = 64
_PEOPLE_TO_SEED = 2048  # The groups' typical people are chosen among this many.
# Chosen on real people. A model that has learned from clips of its tracker overstates less.
_OVERSTATEMENT, _OVERSTATEMENT_IF_LEARNED = 3.0, 1.7
_SURE_MISMATCH = 2.0  # log odds against, beyond which they grow only slowly
# The overstatement, the log odds that a setting accounts for, and the sure mismatch between clips.
_FOR_CLIPS = (2.2, 2.0, 0.8)  # chosen on KTH, and on Kinect walks before a simulated phone


def log_odds(model: EigenwalkerModel, ratios: Floats, of_clips: bool) -> Floats:
    """Temper Gaussian log-likelihood ratios into odds that hold, without changing their order.

    Real walks hold less independent evidence than the model assumes. And a walk may be badly
    tracked, so even a gross mismatch does not prove another person.

    Clips add a setting, which the model takes for part of the person. Strangers who share one
    look alike, and one person in two of them looks less alike.
    """
    if not model.variation_.calibrated:
        return ratios
    overstatement, shared, sure = _OVERSTATEMENT, 0.0, _SURE_MISMATCH
    if of_clips and model.variation_.clip_odds:
        overstatement, shared, sure = _FOR_CLIPS
    odds = ratios / (_OVERSTATEMENT_IF_LEARNED if model.tracker_ else overstatement) - shared
    return np.maximum(odds, sure * np.arcsinh(odds / sure))


def log_evidence(posterior: Floats, information: Floats) -> Floats:
    """Return L(a, P) for each row a of `information`, given I + P, which is overwritten."""
    root = cholesky(posterior)
    white = blas.dtrsm(1.0, root, information.T, lower=1).T
    return np.vecdot(white, white) / 2 - np.log(root.diagonal()).sum()


def pair_ratio(first: Evidence, second: Evidence) -> float:
    """Return the log-likelihood ratio that two walks show one person."""

    def evidence(information: Floats, precision: Floats) -> float:
        return float(log_evidence(plus_prior(precision), information[None])[0])

    together = evidence(first.information + second.information, first.precision + second.precision)
    apart = sum(evidence(walk.information, walk.precision) for walk in (first, second))
    return together - apart


def log_likelihood_ratios(
    traits: Floats, groups: Ints, posteriors: Floats, probes: Iterable[Evidence], foreign: bool
) -> Iterator[Floats]:
    """Yield each probe's score against every person.

    Parameters
    ----------
    traits : ndarray of shape (people, n_traits)
        Each person's most probable z, which is (I + P)⁻¹ a.
    groups : ndarray of shape (people,)
    posteriors : ndarray of shape (groups, n_traits, n_traits)
        I + P, for the people of each group.
    probes : iterable of Evidence
    foreign : bool
        Centre z on the offset that the people share, instead of on zero.
    """
    origin = _shared_traits(traits, groups, posteriors) if foreign else np.zeros(traits.shape[1])
    blocks = []
    for group, posterior in enumerate(posteriors):
        members = np.flatnonzero(groups == group)
        for part in chunks(len(members), traits.shape[1], in_cache=True):
            information = (traits[members[part]] - origin) @ posterior + origin
            alone = log_evidence(posterior.copy(), information)
            blocks.append((members[part], posterior, information, alone))
    for probe in probes:
        scores = np.empty(len(traits))
        shown = probe.information - probe.precision @ origin
        for rows, posterior, information, alone in blocks:
            scores[rows] = log_evidence(posterior + probe.precision, information + shown) - alone
        yield scores - log_evidence(plus_prior(probe.precision), shown[None])


def _shared_traits(traits: Floats, groups: Ints, posteriors: Floats) -> Floats:
    """Return the most probable offset that everybody shares, under a standard normal prior.

    Another lab moves all its people alike. Each view shows another part of that offset, so if it
    were left in, people seen from one view would seem alike. Over the people g it is::

        (I + Σ_g (I - (I + P_g)⁻¹))⁻¹ Σ_g z_g
    """
    identity = np.eye(traits.shape[1])
    known = np.tensordot(np.bincount(groups), identity - np.linalg.inv(posteriors), 1)
    return np.linalg.solve(known + identity, traits.sum(axis=0))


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


@dataclass(frozen=True, eq=False)
class LikelihoodGallery:
    """The default :class:`Matcher`. Its walks and people are sorted by id."""

    model: EigenwalkerModel
    walks: Walks
    people: People
    groups: Ints  # each person's row of `precisions`
    precisions: Floats  # I + P
    foreign: bool  # whether the first walks came from another set-up than the model's
    tracker: Tracker | None  # if any of them was a clip

    @classmethod
    def start(cls, model: EigenwalkerModel, walkers: Sequence[Group], ids: np.ndarray) -> Self:
        """Return a gallery of these walks, which decide whether it is of another set-up."""
        aligned = align_walks(model, walkers)
        likelihood = likelihood_for(model, aligned, number_people(ids))
        return cls._grouped(model, likelihood, *_enrol(likelihood, aligned, ids, None))

    @classmethod
    def from_state(cls, model: EigenwalkerModel, state: dict[str, Any]) -> Self:
        """Undo :meth:`state`."""
        precisions = np.full(len(state["walks"]["ids"]), None)
        for row, precision in state["walks"].get("precision", {}).items():
            precisions[row] = precision
        tables: dict[str, Any] = {
            "walks": Walks(**state["walks"] | {"precision": precisions}),
            "people": People(**state["people"]),
            "tracker": Tracker(**state["tracker"]) if state.get("tracker") else None,
        }
        return cls(model, **state | tables)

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
        given = gallery._likelihood() if gallery else None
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

    def state(self) -> dict[str, Any]:
        """Return the tables as plain dicts."""
        kept = {row: own for row, own in enumerate(self.walks.precision) if own is not None}
        tables = {
            "walks": self.walks._asdict() | {"precision": kept},
            "people": self.people._asdict(),
            "tracker": self.tracker._asdict() if self.tracker else None,
        }
        return tables | {name: getattr(self, name) for name in ("groups", "precisions", "foreign")}

    def added(self, walkers: Sequence[Group], ids: np.ndarray) -> Self:
        """Return the gallery with these walks too."""
        likelihood = self._likelihood()
        walks, people = _enrol(likelihood, align_walks(self.model, walkers), ids, self.walks)
        people = _merged(_except(self.people, ids), people)
        return self._grouped(self.model, likelihood, _merged(self.walks, walks), people)

    def without(self, ids: np.ndarray) -> Self:
        """Return the gallery as it would be had these people never been enrolled."""
        walks, people = _except(self.walks, ids), _except(self.people, ids)
        return self._grouped(self.model, self._likelihood(), walks, people)

    def describes_like(self, other: object) -> bool:
        """Say whether `other` is such a gallery for the same set-up."""
        if not isinstance(other, LikelihoodGallery) or other.foreign != self.foreign:
            return False
        if self.tracker and other.tracker:
            return np.array_equal(self.tracker.traits, other.tracker.traits)
        return self.tracker is other.tracker

    def describe(self, walkers: Sequence[Group]) -> Iterator[Evidence]:
        """Yield each probe's evidence."""
        return map(self._likelihood().evidence, align_walks(self.model, walkers))

    def scores(self, probes: Iterable[Evidence]) -> Iterator[Floats]:
        """Yield each probe's log-likelihood ratio for every person."""
        rows = log_likelihood_ratios(
            self.people.traits, self.groups, self.precisions, probes, self.foreign
        )
        return (log_odds(self.model, ratios, self.tracker is not None) for ratios in rows)

    def _likelihood(self) -> WalkLikelihood:
        return WalkLikelihood(self.model, self.foreign, self.tracker)

    @classmethod
    def _grouped(
        cls, model: EigenwalkerModel, likelihood: WalkLikelihood, walks: Walks, people: People
    ) -> Self:
        groups: Ints = np.arange(len(people.ids))
        typical = groups
        if len(groups) > MOST_GROUPS:
            groups, typical = _cluster(people.sharpness)
        precisions = [plus_prior(_recall(likelihood, walks, one)[1]) for one in people.ids[typical]]
        set_up = (likelihood.foreign, likelihood.tracker)
        return cls(model, walks, people, groups, np.array(precisions), *set_up)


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
    likelihood: WalkLikelihood, aligned: list[Walk], ids: np.ndarray, earlier: Walks | None
) -> tuple[Walks, People]:
    """Return the rows of these walks, and of their people with any `earlier` walks included."""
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
        information, precision = _recall(likelihood, earlier, person)
        for i in range(start, start + count):
            walk = likelihood.evidence(aligned[order[i]])
            information += walk.information
            precision += walk.precision
            walks.information[i], walks.weight[i] = walk.information, walk.weight
            if walk.conditions:
                walks.view[i], walks.free[i], walks.joint_noise[i] = walk.conditions
            else:
                walks.precision[i] = walk.precision
        root = cholesky(plus_prior(precision))
        people.traits[row] = solve_with_root(root, information)
        people.sharpness[row] = np.log(root.diagonal())
    return walks, people


def _cluster(points: Floats) -> tuple[Ints, Ints]:
    """Return each point's group and each group's most typical point."""
    from sklearn.cluster import kmeans_plusplus
    from sklearn.metrics import pairwise_distances_argmin

    step = ceil(len(points) / _PEOPLE_TO_SEED)
    seeds = step * kmeans_plusplus(points[::step], MOST_GROUPS, random_state=0)[1]
    used, groups = np.unique(pairwise_distances_argmin(points, points[seeds]), return_inverse=True)
    return groups, seeds[used]
