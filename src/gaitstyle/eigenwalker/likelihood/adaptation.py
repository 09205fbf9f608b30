"""Adapt a population to one set-up's walks, of any kind and however few.

It is expectation maximization for the two-covariance model, with each walk a linear measurement.
The population as it was is the prior, so what no walk shows stays.
"""

from collections.abc import Sequence
from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from gaitstyle.core import Floats, Ints, take, thread_stream
from gaitstyle.eigenwalker.likelihood import variation
from gaitstyle.eigenwalker.likelihood.measurement import N_CLUES, Measurement, by_posture
from gaitstyle.eigenwalker.likelihood.population import recentring
from gaitstyle.eigenwalker.likelihood.tracker import Setup, mirror_parts

_MOST_WALKS = 400  # An even sample of more people shows their set-up as well.
_N_STEPS = 2
_PRIOR_PEOPLE, _PRIOR_WALKS = 1.5, 30  # The prior weighs as much as these; the walks are repeats.
_LEARNED = 10  # times as much, for how walks differ, if it was learned from the same tracker
_BLOCK_SHARE = 0.5  # of the covariance within people; that between them is all blocks
# Until repeated walks say otherwise, they differ by these shares of the population's variance.
_ASSUMED_WITHIN, _ASSUMED_CLUES = (0.35, 0.5, 0.5, 0.7, 0.7), 0.25
_OFFSET = (40.0, 15.0, 15.0, 8.0, 8.0)  # mm: how far another set-up's mean walker may be
_CLUE_OFFSET = 0.2
_UNEVEN = 0.01  # the share of an offset's variance that differs from its mirror image's
_UNKNOWN_NOISE = 4.0  # shares of their variance; chosen on Kinect and GIST walks
_ENOUGH_PEOPLE = 15  # to tell a set-up from its people; chosen on Kinect walks and KTH clips


class _Expected(NamedTuple):
    """What the walks say of themselves, under the current covariances."""

    people: Floats  # the covariance of the people's mean walks
    repeats: Floats  # the covariance of ε, in people who have several walks


class _Person(NamedTuple):
    """One person's mean walk and the ε of each walk, with the covariances that they leave open."""

    mean_walk: Floats
    mean_doubt: Floats
    errors: Floats
    errors_doubt: Floats | float  # summed over the walks; not needed for a single one


def adapt(prior: Setup, walks: Sequence[Measurement], people: Ints, learned: bool = False) -> Setup:
    """Return the set-up of these walks.

    Parameters
    ----------
    prior : Setup
    walks : sequence of Measurement
    people : ndarray of shape (walks,)
        Numbered from 0.
    learned : bool
        Whether the `prior` was learned from such walks, and so knows how one person's differ.
    """
    names, counts = prior.names, np.bincount(people)
    setup = _centred_on(prior, walks, counts[people])
    centring = block_diag(recentring(names, names), np.eye(N_CLUES))
    shares = np.append(np.repeat(_ASSUMED_WITHIN, 3 * len(names)), [_ASSUMED_CLUES] * N_CLUES)
    n_people = max(len(counts) - 2, 0)  # Two people show where the mean is, and little else.
    n_repeats = len(walks) - len(counts)
    prior_weight = _LEARNED if learned else 1
    for _ in range(_N_STEPS if n_repeats else 1):
        expected = _expect(setup, walks, people)
        # Everybody's mirror image is taken to be as likely a walker.
        even, odd = mirror_parts(_blocks(centring @ expected.people @ centring.T), names)
        repeats = np.add(*mirror_parts(centring @ expected.repeats @ centring.T, names))
        repeats += _BLOCK_SHARE * (_blocks(repeats) - repeats)
        # Most of the asymmetry that a tracker shows is its own error.
        assumed = shares * (even + odd) + odd
        assumed = _blend(assumed, n_people, prior.within, prior_weight * _PRIOR_PEOPLE)
        within = _blend(repeats, n_repeats, assumed, _PRIOR_WALKS)
        personal = variation.less_noise(even + odd, within, float(np.mean(1 / counts)))
        between = _blend(personal, n_people, prior.between, _PRIOR_PEOPLE)
        setup = setup._replace(between=between, within=within)
    return setup


def sample_of(people: Ints) -> tuple[Ints, Ints]:
    """Return the rows of enough whole people to adapt to, and those people numbered from 0."""
    step = ceil(len(people) / _MOST_WALKS)
    rows = np.flatnonzero(people % step == 0)
    return rows, people[rows] // step


def trust(n_people: int) -> float:
    """Return the share of the log odds that holds where only `n_people` show the set-up.

    A few people cannot tell a tracker's bias and noise from their own gait.
    """
    return min(n_people / _ENOUGH_PEOPLE, 1.0) ** 0.5


def doubted(prior: Setup, n_people: int) -> Setup:
    """Let walks differ more than motion capture's do, where few people show their tracker."""
    return prior._replace(within=prior.within * (1 + _UNKNOWN_NOISE / n_people))


def _blend(seen: Floats, n_seen: int, prior: Floats, n_prior: float) -> Floats:
    return (n_seen * seen + n_prior * prior) / (n_seen + n_prior)


def _blocks(covariance: Floats) -> Floats:
    walkers, clues = covariance[:-N_CLUES, :-N_CLUES], covariance.diagonal()[-N_CLUES:]
    return block_diag(variation.blocks(walkers), np.diag(clues))


def _centred_on(setup: Setup, walks: Sequence[Measurement], counts: Ints) -> Setup:
    """Move the mean and the bias to those of the walks, by generalized least squares."""
    n_features = len(setup.mean)
    elsewhere = block_diag(
        by_posture(_OFFSET, n_features - N_CLUES), _CLUE_OFFSET**2 * np.eye(N_CLUES)
    )
    even, odd = mirror_parts(setup.between + elsewhere, setup.names)
    # Whichever way a walker faces, a tracker treats the near side nearly alike, and the far side.
    prior = block_diag(even + _UNEVEN * odd, odd + _UNEVEN * even, _UNEVEN * (even + odd))

    precision, information = np.zeros_like(prior), np.zeros(len(prior))
    total = setup.between + setup.within
    whitened = thread_stream(lambda walk: walk.with_noise(total), iter(walks))
    for white, count in zip(whitened, counts, strict=True):
        terms = np.append(1, white.facing)
        weight = count**-0.5  # One person's walks are worth more than one, and less than all.
        precision += np.kron(weight * np.outer(terms, terms), white.matrix.T @ white.matrix)
        information += np.kron(
            weight * terms, white.residual(setup.mean, setup.bias) @ white.matrix
        )
    offsets = np.linalg.solve(np.eye(len(prior)) + prior @ precision, prior @ information)
    shift, bias = offsets[:n_features], offsets[n_features:].reshape(setup.bias.shape)
    return setup._replace(mean=setup.mean + shift, bias=setup.bias + bias)


def _expect(setup: Setup, walks: Sequence[Measurement], people: Ints) -> _Expected:
    """Take the expectation step."""
    mean_walks, errors = [], []
    people_doubt, errors_doubt = np.zeros((2, *setup.within.shape))
    by_person = (take(walks, np.flatnonzero(people == one)) for one in range(people.max() + 1))
    for person in thread_stream(partial(_expect_person, setup), by_person):
        mean_walks.append(person.mean_walk)
        people_doubt += person.mean_doubt
        if len(person.errors) > 1:
            errors += list(person.errors)
            errors_doubt += person.errors_doubt
    return _Expected(
        (_robust_scatter(np.array(mean_walks)) + people_doubt) / len(mean_walks),
        (_robust_scatter(np.array(errors)) + errors_doubt) / len(errors)
        if errors
        else setup.within,
    )


def _expect_person(setup: Setup, walks: Sequence[Measurement]) -> _Person:
    """Return what one person's walks say; each is given their mean precision K."""
    _, mean, bias, between, within = setup
    identity = np.eye(len(mean))
    own = [walk.with_noise(within) for walk in walks]
    pulls = np.array([walk.residual(mean, bias) @ walk.matrix for walk in own])
    precision = sum(walk.matrix.T @ walk.matrix for walk in own)
    doubt = np.linalg.solve(identity + between @ precision, between)  # of the person
    personal = doubt @ pulls.sum(axis=0)
    explained = np.array([walk.matrix @ personal @ walk.matrix for walk in own])
    errors = (pulls - explained) @ within

    gain = within @ precision / len(own)  # W K: how much of a deviation is put down to ε
    unseen = within - gain @ within
    mean_doubt = (identity - gain) @ doubt @ (identity - gain).T + unseen / len(own)
    errors_doubt = len(own) * (unseen + gain @ doubt @ gain.T) if len(own) > 1 else 0.0
    return _Person(personal + errors.mean(axis=0), mean_doubt, errors, errors_doubt)


def _robust_scatter(rows: Floats) -> Floats:
    """Return the sum of the rows' outer products, with those that stray far weighted down."""
    squares = np.square(rows)
    distances = 1 + (squares / (squares.mean(axis=0) + np.finfo(float).tiny)).sum(axis=1)
    return rows.T * np.minimum(1, np.median(distances) / distances) @ rows
