"""People: who walks in each sample, and how they are numbered, split and resampled.

A person's walks are far more alike than two people's. So the person, never the walk, is the unit
of every fold and every interval.
"""

import numpy as np

from gaitstyle.core.errors import InputError
from gaitstyle.core.labels import column, one_each
from gaitstyle.core.types import Bools, Floats, Ints, Labels, StudyLike


def knows_people(X: object) -> bool:
    """Say whether `X` is a study that knows who walks in every cycle."""
    return isinstance(X, StudyLike) and not X.labels["person"].hasnans


def person_ids(
    X: object, name: str, given: Labels | None, n_samples: int, needed: Bools | None = None
) -> np.ndarray:
    """Return each sample's person, as text or as numbers.

    Parameters
    ----------
    X : object
        The samples. A study knows its people, so that `given` may be None or a column's name.
    name : str
        What the caller calls this argument.
    given : array_like of shape (samples,), str or None
    n_samples : int
    needed : ndarray of bool, of shape (samples,), optional
        Check and return only these samples.
    """
    import pandas as pd

    if given is None and not isinstance(X, StudyLike):
        raise InputError(f"{name} must name each sample's person, unless X is a Study.")
    values = column(X, name, "person" if given is None else given)
    ids = one_each(name, values, n_samples, allow_missing=True)
    needed = np.ones(n_samples, dtype=bool) if needed is None else needed
    if (unknown := pd.isna(ids) & needed).any():
        first = unknown.argmax()
        if given is None and isinstance(X, StudyLike):
            raise InputError(
                f"The study does not know who walks in {X.labels['file'].iloc[first]}, so it "
                f"cannot keep a person's walks together. {X.person_advice}"
            )
        raise InputError(f"Sample {first} has no person id in {name}; give one or leave it out.")
    ids = ids[needed]
    if ids.dtype != object:
        return ids
    if len({isinstance(one, str) for one in ids}) > 1:
        raise InputError(f"The person ids in {name} mix text and numbers; use one or the other.")
    if any(isinstance(one, tuple) for one in ids):  # Such as (site, number).
        return np.array([str(one) for one in ids])
    return np.array(ids.tolist())


def number_people(ids: np.ndarray) -> Ints:
    """Number the people from 0 in the order of their ids, whatever the order of the samples."""
    return np.unique(ids, return_inverse=True)[1]


def person_folds(queue: Ints, n_folds: int, *, in_runs: bool = False) -> Ints:
    """Deal people into folds, and return the fold of each person.

    Parameters
    ----------
    queue : ndarray of shape (people,)
        The numbers of all people, in the order of dealing.
    n_folds : int
    in_runs : bool
        Fill one fold after the other. By default the folds take turns, so that a queue that is
        sorted by a label gives folds that are alike.

    Returns
    -------
    ndarray of shape (people,)
        Index it with :func:`number_people` for the fold of each walk.
    """
    turns = np.arange(len(queue)) % n_folds
    folds = np.empty_like(turns)
    folds[queue] = np.sort(turns) if in_runs else turns
    return folds


def resample_people(
    n_people: int,
    n_draws: int,
    rng: np.random.Generator,
    *,
    strata: Ints | None = None,
    variance: float | None = None,
) -> Floats:
    """Return how much each person counts in each of `n_draws` bootstrap samples.

    Parameters
    ----------
    n_people, n_draws : int
    rng : Generator
    strata : ndarray of shape (people,), optional
        People are drawn with replacement among those of the same stratum, such as a class.
    variance : float, optional
        Instead of whole counts, draw gamma weights of mean 1 and this variance. At 1 that is
        Rubin's Bayesian bootstrap, which never drops a person or a class.

    Returns
    -------
    ndarray of shape (n_draws, people)
    """
    if variance is not None:
        return rng.gamma(1 / variance, variance, size=(n_draws, n_people))
    strata = np.zeros(n_people, dtype=int) if strata is None else strata
    counts = np.empty((n_draws, n_people))
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        chances = np.full(len(members), 1 / len(members))
        counts[:, members] = rng.multinomial(len(members), chances, n_draws)
    return counts
