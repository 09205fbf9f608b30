"""Label shuffles that keep the labels' link to covariates, and break only that to gait.

Free shuffles would also break the link to the covariates. Whatever an adjustment leaves of those
would then count as style.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from gaitstyle.core import Floats, Ints
from gaitstyle.evaluation.style.covariates import person_means, span, unexplained
from gaitstyle.evaluation.style.design import shuffled_grades, visits_of

_SWEEPS = 100  # Each offers every person a trade of labels; free shuffles need about ten.
_FEWEST_CHAINS = 200  # To estimate the slopes from.
_STEP = 0.2  # Of a Newton step in each sweep, since the chains follow the slopes with a lag.
_DAMPING = 0.05  # Added to the variance of the chains' sums, which is 0 while they all agree.


def conditional_classes(
    codes: Ints, people: Ints, terms: Floats, n_shuffles: int, rng: np.random.RandomState
) -> Ints:
    r"""Return shuffles as :func:`shuffled_classes` does, each as often as the covariates suggest.

    This is the conditional permutation test of Berrett, Wang, Barber and Samworth (2020, Journal
    of the Royal Statistical Society B 82, 175-197), with a logistic model of the labels:

    .. math:: P(y) \propto \exp \sum_v c_v^\top \theta_{y_v}

    over the visits v. Each shuffle is a Markov chain that starts at the true labels. The slopes
    are moved to their maximum likelihood, where the shuffles go with the covariates as closely as
    the true labels do. If the covariates fix the labels, the shuffles all equal them.
    """
    visitor, truth, visit_of_walk = visits_of(codes, people)
    first_walks = np.unique(visit_of_walk, return_index=True)[1]
    basis = span(person_means(terms, visit_of_walk)[first_walks])
    indicators = np.eye(codes.max() + 1)
    observed = (basis.T @ indicators[truth]).ravel()
    chains = np.tile(truth, (max(n_shuffles, _FEWEST_CHAINS), 1))
    slopes = np.zeros_like(observed)
    for _ in range(_SWEEPS if n_shuffles else 0):
        logits = basis @ slopes.reshape(-1, len(indicators))
        for one, other in _trades(visitor, rng):
            own, offered = chains[:, one], chains[:, other]
            gain = logits[one, offered] + logits[other, own]
            gain = (gain - logits[one, own] - logits[other, offered]).sum(axis=-1, keepdims=True)
            is_taken = rng.random_sample(gain.shape) < expit(gain)
            chains[:, one] = np.where(is_taken, offered, own)
            chains[:, other] = np.where(is_taken, own, offered)
        sums = (basis.T @ indicators[chains]).reshape(len(chains), -1)
        centred = sums - sums.mean(axis=0)
        spread = centred.T @ centred / len(chains) + _DAMPING * np.eye(len(slopes))
        slopes += _STEP * np.linalg.solve(spread, observed - sums.mean(axis=0))
    return chains[:n_shuffles, visit_of_walk]


def _trades(visitor: Ints, rng: np.random.RandomState) -> Iterator[tuple[Ints, Ints]]:
    """Pair off people with equally many visits, and then two visits of each person.

    Yields the visits on either side of each trade, as arrays of shape (trades, visits).
    """
    n_visits = np.bincount(visitor)[visitor]
    for count in np.unique(n_visits):
        by_person = rng.permutation(np.flatnonzero(n_visits == count).reshape(-1, count))
        orders = rng.random_sample(by_person.shape).argsort(axis=1)
        by_person, half = np.take_along_axis(by_person, orders, axis=1), len(by_person) // 2
        yield by_person[:half], by_person[half : 2 * half]
        if count > 1:
            yield by_person[:, :1], by_person[:, 1:2]


def conditional_grades(
    grades: Floats, people: Ints, terms: Floats, n_shuffles: int, rng: np.random.RandomState
) -> Floats:
    """Return grades whose part that the covariates explain stays, while the rest is shuffled.

    After Freedman and Lane (1983, Journal of Business and Economic Statistics 1, 292-298). The
    shuffled rest is made as large, and as unrelated to the covariates, as the true one is.
    """
    rest = unexplained(grades, terms)
    shuffled = unexplained(shuffled_grades(rest, people, n_shuffles, rng).T, terms).T
    sizes = np.linalg.norm(shuffled, axis=1, keepdims=True)
    return grades - rest + shuffled * np.linalg.norm(rest) / np.where(sizes, sizes, 1)
