"""One permutation test over all measures of two samples, by the largest statistic."""

from collections.abc import Iterator
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np

from gaitstyle.core import Bools, Floats, chunks, thread_map
from gaitstyle.evaluation.groups.effects import FEWEST_PEOPLE, LEAST_VARIANCE, Moments, welch

_FLOAT = np.float32  # Statistics are only ranked, and this is twice as fast.
_TIE = 3e-5  # Statistics that differ by this share or less differ by rounding alone.


class PermutationTest(NamedTuple):
    """The outcome of :func:`permutation_test`.

    Attributes
    ----------
    p_values : ndarray of shape (measures,)
    n_relabellings : int
        The true labels are one of them.
    is_exact : bool
        Whether these are all that there are.
    least_p : float
        The p-value that even the largest difference would get.
    """

    p_values: Floats
    n_relabellings: int
    is_exact: bool
    least_p: float


def permutation_test(
    first: Floats, second: Floats, paired: bool, n_permutations: int, rng: np.random.Generator
) -> PermutationTest:
    """Test all measures at once, so that the chance of any false finding is the test's level.

    A measure's p-value is the share of relabellings whose largest statistic, over all measures,
    reaches its own. Each person's two conditions change places, or people change groups.

    The latter is exact for groups that are alike, but finds differences of the mean where only the
    spread differs, as it does between patients and controls. So a difference between people must
    also stand out when people stay in their groups and are reflected about the common mean.

    Parameters
    ----------
    first, second : ndarray of shape (people, measures)
        As for :func:`differences`.
    paired : bool
    n_permutations : int
        Random relabellings. If there are no more than these, all are used.
    rng : Generator
    """
    if paired:
        flips = _flips(len(first), n_permutations, rng)
        p_values = _p_values(*_true_and_largest(_paired_statistics(second - first, flips)))
        is_exact = len(flips) == 2 ** len(first)
        # Exchanging all labels gives the same statistics as the true ones.
        least_p = (1 + is_exact) / len(flips)
        return PermutationTest(np.maximum(p_values, least_p), len(flips), is_exact, least_p)

    values = np.vstack([first, second])
    everybody = Moments.of(values)
    scaled = (values - everybody.mean) / np.sqrt(everybody.variance)
    members = _members(len(first), len(values), n_permutations, rng)
    flips = _flips(len(values), n_permutations, rng)
    tests = (
        lambda: _regrouped_p_values(scaled, members),
        lambda: _p_values(*_true_and_largest(_reflected_statistics(scaled, len(first), flips))),
    )
    p_values = np.maximum(*thread_map(lambda test: test(), tests))
    is_exact = len(members) == comb(len(values), len(first))
    least_p = (1 + (is_exact and len(first) == len(second))) / len(members)
    return PermutationTest(np.maximum(p_values, least_p), len(members), is_exact, least_p)


def _true_and_largest(statistics: Iterator[Floats]) -> tuple[Floats, Floats]:
    """Return the first row and each row's largest, of chunks of shape (relabellings, measures)."""
    chunk = next(statistics)
    return chunk[0], np.concatenate([chunk.max(axis=1), *(s.max(axis=1) for s in statistics)])


def _p_values(true: Floats, largest: Floats) -> Floats:
    n_smaller = np.searchsorted(np.sort(largest), true * (1 - _TIE))
    return (len(largest) - n_smaller) / len(largest)


def _regrouped_p_values(scaled: Floats, members: Bools) -> Floats:
    """Judge apart the measures that everybody has, which need no count for each relabelling."""
    true, largest = np.empty(scaled.shape[1], _FLOAT), np.zeros(len(members), _FLOAT)
    has_gaps = np.isnan(scaled).any(axis=0)
    for alike in has_gaps == np.unique(has_gaps)[:, None]:
        true[alike], own = _true_and_largest(_regrouped_statistics(scaled[:, alike], members))
        largest = np.maximum(largest, own)
    return _p_values(true, largest)


def _flips(n_people: int, n_random: int, rng: np.random.Generator) -> Bools:
    """Return whose signs change: nobody's, and then in all other ways or in random ones."""
    if 2**n_people <= 1 + n_random:
        return np.indices([2] * n_people, dtype=np.int8).reshape(n_people, -1).T.astype(bool)
    flips = rng.integers(2, size=(1 + n_random, n_people), dtype=bool)
    flips[0] = False
    return flips


def _members(n_first: int, n_people: int, n_random: int, rng: np.random.Generator) -> Bools:
    """Return who is in the first group: the true ones, and then all other or random choices."""
    if comb(n_people, n_first) <= 1 + n_random:
        chosen = np.array(list(combinations(range(n_people), n_first)))
        members = np.zeros((len(chosen), n_people), dtype=bool)
        np.put_along_axis(members, chosen, True, axis=1)
        return members
    true = np.arange(n_people) < n_first
    return np.vstack([true, rng.permuted(np.tile(true, (n_random, 1)), axis=1)])


def _pieces(relabellings: Bools, n_measures: int) -> Iterator[Floats]:
    """Yield the relabellings as 0 and 1, so few at a time that the work stays in the cache."""
    for rows in chunks(len(relabellings), n_measures, in_cache=True):
        yield relabellings[rows].astype(_FLOAT)


def _known(values: Floats) -> tuple[Floats, Floats]:
    """Return 1 where a value is known, and the values; both are 0 elsewhere."""
    return (~np.isnan(values)).astype(_FLOAT), np.nan_to_num(values).astype(_FLOAT)


def _paired_statistics(changes: Floats, flips: Bools) -> Iterator[Floats]:
    is_known, values = _known(changes)
    n = is_known.sum(axis=0)
    # With a mean square of 1, a relabelling's mean gives its variance too.
    root_mean_square = np.sqrt(np.square(values).sum(axis=0) / n)
    shares = values / np.where(root_mean_square, root_mean_square, 1) / n
    for flipped in _pieces(flips, len(n)):
        squared_mean = np.square((1 - 2 * flipped) @ shares)
        variance = np.maximum(1 - squared_mean, LEAST_VARIANCE)
        yield _squared_z((n - 1) * squared_mean / variance, n - 1)


def _regrouped_statistics(scaled: Floats, members: Bools) -> Iterator[Floats]:
    is_known, values = _known(scaled)
    n_all, squares, is_complete = is_known.sum(axis=0), values**2, is_known.all()
    for in_first in _pieces(members, len(n_all)):
        n = in_first[0].sum() if is_complete else in_first @ is_known
        sums, sums_of_squares = in_first @ values, in_first @ squares
        # A relabelling may leave a group with too few people who have a measure.
        with np.errstate(divide="ignore", invalid="ignore"):
            statistics = _welch_statistics(
                (n, sums, sums_of_squares), (n_all - n, -sums, n_all - 1 - sums_of_squares)
            )
        if not is_complete:
            statistics[np.minimum(n, n_all - n) < FEWEST_PEOPLE] = 0
        yield statistics


def _reflected_statistics(scaled: Floats, n_first: int, flips: Bools) -> Iterator[Floats]:
    groups = (slice(n_first), slice(n_first, None))
    is_known, values = _known(scaled)
    counts = [is_known[group].sum(axis=0) for group in groups]
    squares = [np.square(values[group]).sum(axis=0) for group in groups]
    for flipped in _pieces(flips, scaled.shape[1]):
        sums = [(1 - 2 * flipped[:, group]) @ values[group] for group in groups]
        yield _welch_statistics(*zip(counts, sums, squares, strict=True))


def _welch_statistics(*groups: tuple[Floats, Floats, Floats]) -> Floats:
    """Compare two groups, each given by its number of people, sum and sum of squares."""
    a, b = (_from_sums(*group) for group in groups)
    squared_error, df = welch(a, b)
    return _squared_z(np.square(b.mean - a.mean) / squared_error, df)


def _from_sums(n: Floats, sums: Floats, sums_of_squares: Floats) -> Moments:
    mean = sums / n
    variance = (sums_of_squares - sums * mean) / (n - 1)
    variance[variance < LEAST_VARIANCE] = LEAST_VARIANCE  # Several times as fast as np.maximum.
    return Moments(n, mean, variance)


def _squared_z(squared_t: Floats, df: Floats) -> Floats:
    """Put t on about the normal scale, or measures with few degrees of freedom would swamp all."""
    return (df - 0.5) * np.log1p(squared_t / df)
