"""Who is compared with whom: the groups, their people, and whether those are the same people."""

from collections.abc import Hashable
from itertools import combinations
from typing import Any, NamedTuple

import pandas as pd

from gaitstyle.core import InputError, count, some
from gaitstyle.evaluation.groups.effects import FEWEST_PEOPLE

# With fewer people, no relabelling is rare enough for p = 0.05: 2 in 2**6, and 2 in 70 splits of 8.
_FEWEST_WITHIN, _FEWEST_BETWEEN = 6, 4


class Pair(NamedTuple):
    """Two groups, each with the people by whom it is compared."""

    reference: Any
    group: Any
    reference_people: pd.Index
    group_people: pd.Index
    paired: bool


def choose_pairs(
    people: dict[Any, pd.Index], reference: Hashable | None
) -> tuple[list[Pair], list[str]]:
    """Return every pair of groups, or each with the `reference`, and notes on who is left out.

    Parameters
    ----------
    people : dict
        The people of each group, in the groups' order.
    reference : label, optional
    """
    if reference is not None and reference not in people:
        raise InputError(f"reference is {reference!r}, but the groups are {some(people, most=8)}.")
    if len(people) < 2:
        raise InputError(f"Every walk has the label {some(people)}; a comparison takes two groups.")
    alone = [label for label in people if len(people[label]) < FEWEST_PEOPLE]
    labels = [label for label in people if label not in alone]
    if len(labels) < 2 or reference in alone:
        raise InputError(
            f"Only one person has the label {some(alone)}, and the person is the unit of a "
            "comparison. Add people, or compare one person with controls through NormativeModel."
        )
    notes = [f"Left out, since only one person has the label: {some(alone)}."] if alone else []
    wanted = list(combinations(labels, 2))
    if reference is not None:
        wanted = [(reference, label) for label in labels if label != reference]
    pairs = []
    for first, second in wanted:
        pair = _pair(first, second, people[first], people[second])
        used = pair.reference_people.union(pair.group_people)
        if n_unused := len(people[first].union(people[second])) - len(used):
            cause = "only one of these labels" if pair.paired else "both labels"
            who = count(n_unused, "person", "people")
            notes.append(f"Left out of {second} against {first}: {who} with {cause}.")
        pairs.append(pair)
    return pairs, notes


def _pair(first: Any, second: Any, in_first: pd.Index, in_second: pd.Index) -> Pair:
    """Compare within people or between them, whichever gives the smaller group more people."""
    in_both = in_first.intersection(in_second)
    only_first, only_second = in_first.difference(in_both), in_second.difference(in_both)
    n_between = min(len(only_first), len(only_second))
    if max(len(in_both), n_between) < FEWEST_PEOPLE:
        raise InputError(
            f"One person has both the labels {first} and {second}, which leaves too few to compare "
            "within people or between them. Add people."
        )
    only_between_can_tell = len(in_both) < _FEWEST_WITHIN and n_between >= _FEWEST_BETWEEN
    if len(in_both) >= n_between and not only_between_can_tell:
        return Pair(first, second, in_both, in_both, paired=True)
    return Pair(first, second, only_first, only_second, paired=False)
