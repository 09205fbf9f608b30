"""Folds and label shuffles that respect who walks, and on which visit."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from gaitstyle.core import Floats, InputError, Ints, number_people, person_folds
from gaitstyle.evaluation.style.labelled import Labelled

#: A number of folds, a splitter, or its splits.
Folds: TypeAlias = int | BaseCrossValidator | Iterable[tuple[Ints, Ints]] | None

# With more people than this, leaving out one at a time costs more than it tells.
_MOST_FOLDS = 20


def walker_folds(data: Labelled, cv: Folds, rng: np.random.Generator) -> Ints:
    """Return each walker's fold; a person's walkers share one.

    The default folds ignore the labels, so that they favour the true labels no more than the
    shuffled ones and the permutation test is exact.
    """
    if cv is None or isinstance(cv, int | np.integer):
        n_folds = _MOST_FOLDS if cv is None else int(cv)
        if n_folds < 2:
            raise InputError(f"cv must be at least 2 folds; got {cv}.")
        people = number_people(data.ids.astype(str))  # The ids 7 and "7" give the same folds.
        return person_folds(np.argsort(rng.permutation(data.n_people)), n_folds)[people]

    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise InputError(f"cv must be a number of folds or a splitter; got {cv!r}.")
    folds, is_partition = np.full(len(data.y), -1), True
    splits = cv.split(data.X, data.y, data.ids) if hasattr(cv, "split") else cv
    for fold, (train, test) in enumerate(splits):
        if both := set(data.ids[train].tolist()) & set(data.ids[test].tolist()):
            raise InputError(
                f"cv puts walks of person {min(both)!r} in both training and test, which inflates "
                "the score. Pass a number of folds, or a group splitter such as GroupKFold."
            )
        is_partition &= bool((folds[test] < 0).all()) and len(train) + len(test) == len(folds)
        folds[test] = fold
    if not is_partition or (folds < 0).any():
        raise InputError("cv must test each sample once, and train on all the others.")
    return folds


def visits_of(codes: Ints, people: Ints) -> tuple[Ints, Ints, Ints]:
    """Return each visit's person and class, in the order of the people, and each walk's visit."""
    visits, visit_of_walk = np.unique(np.column_stack([people, codes]), axis=0, return_inverse=True)
    visitor, label = visits.T
    return visitor, label, visit_of_walk.ravel()


def shuffled_classes(
    codes: Ints, people: Ints, n_shuffles: int, rng: np.random.RandomState
) -> Ints:
    """Return classes, of shape (shuffles, walkers), that have no link to gait.

    A person's walks with one label count as one visit, and keep one label: they share the day's
    markers and shoes, so they are alike whatever the label. People with equally many visits trade
    their labels, which are then shuffled among each person's visits.
    """
    visitor, label, visit_of_walk = visits_of(codes, people)
    n_visits = np.bincount(visitor)[visitor]
    shuffled = np.empty((n_shuffles, len(visitor)), dtype=int)
    for count in np.unique(n_visits):
        by_person = np.flatnonzero(n_visits == count).reshape(-1, count)
        for labels in shuffled:
            orders = rng.random_sample(by_person.shape).argsort(axis=1) if count > 1 else [[0]]
            traded = label[rng.permutation(by_person)]
            labels[by_person] = np.take_along_axis(traded, np.asarray(orders), axis=1)
    return shuffled[:, visit_of_walk]


def shuffled_grades(
    grades: Floats, people: Ints, n_shuffles: int, rng: np.random.RandomState
) -> Floats:
    """Return grades, of shape (shuffles, walkers), that have no link to gait.

    A grade that is measured for each walk does not show which walks share a visit. So people trade
    their mean grades, and each person's deviations from it keep or change their sign together.
    That leaves alike grades on the walks that had them.
    """
    means = np.bincount(people, grades) / np.bincount(people)
    traded = np.reshape([rng.permutation(means) for _ in range(n_shuffles)], (-1, len(means)))
    signs = rng.choice([-1, 1], traded.shape)
    return traded[:, people] + signs[:, people] * (grades - means[people])
