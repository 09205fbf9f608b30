"""The scores of the same probes in several galleries at once."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

import numpy as np

from gaitstyle.core import (
    Bools,
    Cycle,
    CyclesLike,
    Floats,
    Ints,
    Unit,
    check_choice,
    one_blas_thread,
    take,
    thread_stream,
)
from gaitstyle.eigenwalker.enrolment import adapts, read_to_match
from gaitstyle.eigenwalker.identifier import GaitIdentifier
from gaitstyle.eigenwalker.likelihood.evidence import (
    WalkLikelihood,
    align_walks,
    suits_foreign,
    to_judge,
)
from gaitstyle.eigenwalker.likelihood.gallery import MOST_GROUPS
from gaitstyle.eigenwalker.likelihood.ratios import all_pair_ratios, in_batches, log_odds
from gaitstyle.eigenwalker.model import EigenwalkerModel


@one_blas_thread()
def score_galleries(
    identifiers: Sequence[GaitIdentifier], X: CyclesLike, *, unit: Unit = None
) -> list[Floats]:
    """Return each identifier's ``decision_function(X)``; under one model, fit each probe once.

    Parameters
    ----------
    identifiers : sequence of GaitIdentifier
    X : Study, list of Cycle, or array of shape (walkers, frames, joints, 2 or 3)
    unit : {"mm", "px", None}
        The unit of the samples that have none, such as a 2-D array.

    Returns
    -------
    list of ndarray of shape (walkers, people)

    Examples
    --------
    >>> cycles = gs.datasets.make_walkers(25).cycles
    >>> model = gs.EigenwalkerModel().fit(cycles[:20])
    >>> galleries = [gs.GaitIdentifier(model).fit(cycles[20:n], range(20, n)) for n in (22, 23)]
    >>> [scores.shape for scores in gs.eigenwalker.score_galleries(galleries, cycles[20:])]
    [(5, 2), (5, 3)]
    """
    check_choice("unit", unit, ("mm", "px", None))
    first, *others = identifiers
    walkers = [group._replace(unit=group.unit or unit) for group in first._read(X)]
    if not all(
        each.model_.mean_ is first.model_.mean_ and each.gallery_.describes_like(first.gallery_)
        for each in others
    ):
        return [score_galleries([each], X, unit=unit)[0] for each in identifiers]
    probes = first.gallery_.describe(walkers)
    # Signatures come all at once. Evidence is large, so all galleries score a batch of it in turn.
    batches = in_batches(probes) if isinstance(probes, Iterator) else iter([probes])

    def score(batch: Iterable[Any]) -> list[Floats]:
        return [np.array(list(each.gallery_.scores(batch))) for each in identifiers]

    tables = map(np.concatenate, zip(*thread_stream(score, batches), strict=True))
    return [each._trust() * scores for each, scores in zip(identifiers, tables, strict=True)]


@one_blas_thread()
def score_rounds(
    model: EigenwalkerModel,
    cycles: list[Cycle],
    people: Ints,
    rounds: Sequence[Bools],
    matching: Literal["likelihood", "euclidean"] = "likelihood",
) -> list[Floats]:
    """Enrol some of the `cycles` in each round, and return the ``decision_function`` of the others.

    Parameters
    ----------
    model : EigenwalkerModel
    cycles : list of Cycle
    people : ndarray of shape (walkers,)
    rounds : sequence of ndarray of bool, of shape (walkers,)
        Which cycles are enrolled.
    matching : {"likelihood", "euclidean"}

    Examples
    --------
    >>> cycles = gs.datasets.make_walkers(23, n_walks=2).cycles
    >>> model = gs.EigenwalkerModel().fit(cycles[:40])
    >>> people, first = np.arange(6) // 2, np.arange(6) % 2 == 0
    >>> gs.eigenwalker.score_rounds(model, cycles[40:], people, [first, ~first])[1].argmax(axis=1)
    array([0, 1, 2])
    """
    galleries = [np.flatnonzero(chosen) for chosen in rounds]
    is_adapted = matching == "likelihood" and adapts(model, cycles)
    is_pairwise = (
        matching == "likelihood"
        and not is_adapted
        and all(len(set(people[rows])) == len(rows) <= MOST_GROUPS for rows in galleries)
    )
    pays = len(cycles) <= 2 * sum(map(len, galleries))  # Else the rounds need fewer than all pairs.
    if is_pairwise and pays and (pairs := _pair_scores(model, cycles, galleries)) is not None:
        columns = [rows[np.argsort(people[rows])] for rows in galleries]
        return [pairs[~chosen][:, rows] for chosen, rows in zip(rounds, columns, strict=True)]
    identifiers = [
        GaitIdentifier(model, matching).fit(take(cycles, rows), people[rows]) for rows in galleries
    ]
    if is_adapted:  # Each has a model of its own, so they can share no work on the probes.
        probes = (take(cycles, np.flatnonzero(~chosen)) for chosen in rounds)
        return [each.decision_function(own) for each, own in zip(identifiers, probes, strict=True)]
    scores = score_galleries(identifiers, cycles)
    return [matrix[~chosen] for matrix, chosen in zip(scores, rounds, strict=True)]


def _pair_scores(
    model: EigenwalkerModel, cycles: list[Cycle], galleries: Sequence[Ints]
) -> Floats | None:
    """Score every two walks once, which serves all galleries of one walk a person.

    Return None if any gallery is of another set-up, since its scores depend on all its people.
    """
    walks = align_walks(model, read_to_match(model, cycles))
    home = list(map(WalkLikelihood(model).evidence, walks))
    away = WalkLikelihood(model, foreign=True)
    for rows in galleries:
        few = rows[to_judge(len(rows))]
        there = map(away.evidence, take(walks, few))
        if suits_foreign(zip(take(home, few), there, strict=True)):
            return None
    return log_odds(model, all_pair_ratios(home), of_clips=False)
