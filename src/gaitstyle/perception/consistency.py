"""Votes to consistency values, labels and weights (Davis and Gao, sections 4.1 and 4.3)."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gaitstyle.core import (
    Cycle,
    CyclesLike,
    InputError,
    Ints,
    as_text,
    fold,
    id_key,
    match_ids,
    some,
)
from gaitstyle.perception.answers import match_classes
from gaitstyle.perception.experiment import walker_ids
from gaitstyle.perception.votes import VotesLike, read_votes

_RARE = 1 / 20  # of the commonest answer's count; a third answer below it may be a typing slip


@dataclass(frozen=True, eq=False, repr=False)
class PerceivedLabels:
    """What observers saw in each walker. Every table and series has a row a walker.

    Attributes
    ----------
    shares : DataFrame of shape (walkers, classes)
        The share of the observers who gave each answer.
    n_observers : Series
        How many observers judged each walker.
    no_votes : dict
        How often each mark for no answer, such as ``"null"``, was left out.

    Examples
    --------
    >>> import pandas as pd
    >>> votes = pd.DataFrame({"walker": ["w1", "w2"], "Ann": ["F", "M"], "Bo": ["F", "F"]})
    >>> seen = gs.perception.perceived_labels(votes)
    >>> seen.observer_accuracy(["F", "M"])
    0.75
    """

    shares: pd.DataFrame
    n_observers: pd.Series
    no_votes: dict[str, int] = field(default_factory=dict)

    @property
    def classes(self) -> list[Hashable]:
        """The answers. Of two, the first counts as -1 and the second as +1."""
        return self.shares.columns.tolist()

    @property
    def labels(self) -> pd.Series:
        """The commonest answer. As in the paper, a tie goes to the later class."""
        last_first = self.shares[list(reversed(self.classes))]
        return last_first.idxmax(axis=1).rename("label")

    @property
    def weights(self) -> pd.Series:
        """The commonest answer's lead over the next, from 0 (a tie) to 1 (unanimous).

        For two classes this is the size of the mean vote, the weight of Eqs. 20 to 22.
        """
        *_, second, commonest = np.sort(self.shares.to_numpy(), axis=1).T
        return pd.Series(commonest - second, self.shares.index, name="weight")

    @property
    def consistency(self) -> pd.Series:
        """The mean vote: the share for the second class less that for the first, from -1 to +1.

        With more than two classes it is the same as `weights`.
        """
        if len(self.classes) > 2:
            return self.weights.rename("consistency")
        return (self.shares.iloc[:, 1] - self.shares.iloc[:, 0]).rename("consistency")

    def observer_accuracy(self, truth: Iterable[Hashable]) -> float:
        """Return the observers' share of right answers, given each walker's true label."""
        return float(self.shares_right(truth).mean())

    def shares_right(self, truth: Iterable[Hashable]) -> pd.Series:
        """Return, for each walker, the share of the observers who gave its true label."""
        labels = pd.Index(list(truth))
        columns = match_classes(labels, self.classes)
        if len(columns) != len(self.shares) or (columns < 0).any():
            raise InputError(
                f"truth must hold one of {self.classes} for each of the {len(self.shares)} "
                f"walkers; got {len(labels)} labels, among them {some(labels.unique())}."
            )
        right = self.shares.to_numpy()[np.arange(len(columns)), columns]
        return pd.Series(right, self.shares.index, name="share_right")

    def to_frame(self) -> pd.DataFrame:
        """Return the columns label, consistency, weight and n_observers."""
        return pd.concat([self.labels, self.consistency, self.weights, self.n_observers], axis=1)

    def __repr__(self) -> str:
        counts = self.labels.value_counts().reindex(self.classes, fill_value=0)
        seen = ", ".join(f"{count} {label}" for label, count in counts.items())
        if len(counts) == 2:
            seen += f"; consistency is +1 for {self.classes[1]}"
        if self.no_votes:
            seen += "; no votes: " + some(f"{n} {mark!r}" for mark, n in self.no_votes.items())
        return (
            f"<PerceivedLabels: {seen}; mean weight {self.weights.mean():.2f}, "
            f"up to {self.n_observers.max()} observers a walker>"
        )


def perceived_labels(
    votes: VotesLike,
    walkers: Iterable[Hashable] | CyclesLike | None = None,
    *,
    classes: Sequence[Hashable] | None = None,
) -> PerceivedLabels:
    """Turn observers' votes into a label and a weight for each walker.

    Every observer counts once: their repeated votes on a walker are averaged first.

    Parameters
    ----------
    votes : DataFrame, path-like or sequence of path-like
        What :func:`read_votes` takes or returns.
    walkers : sequence of names, or the Study or cycles of an experiment, optional
        The rows wanted, in the order of your cycles. A name may repeat, as when people were
        judged and each has several cycles. By default, every walker, sorted by name.
    classes : sequence, optional
        The allowed answers, in order. By default those given, sorted; a very rare third
        answer is then refused as a likely slip. List them if observers could choose ``"NA"``,
        or if only letter case tells two of them apart.

    Returns
    -------
    PerceivedLabels
        Train with ``fit(cycles, result.labels, sample_weight=result.weights)``.

    References
    ----------
    J. W. Davis and H. Gao (2004). Gender Recognition from Walking Movements using Adaptive
    Three-Mode PCA. IEEE Workshop on Articulated and Nonrigid Motion. Sections 4.1 and 4.3.

    Examples
    --------
    >>> import pandas as pd
    >>> votes = pd.DataFrame({"walker": ["w1", "w2"], "Ann": ["F", "M"], "Bo": ["F", "F"]})
    >>> seen = gs.perception.perceived_labels(votes)
    >>> seen.to_frame()
           label  consistency  weight  n_observers
    walker
    w1         F         -1.0     1.0            2
    w2         M          0.0     0.0            2
    """
    table = read_votes(votes, classes=classes)
    if "experiment" in table and table["experiment"].nunique() > 1:
        pages = table.dropna(subset="experiment").drop_duplicates("experiment")
        about = pages.filter(["experiment", "question"]).fillna("").map(str).agg(" ".join, axis=1)
        raise InputError(
            f"The votes come from different experiments ({some(about.str.strip(), '; ')}). Keep "
            "one experiment's rows of read_votes(...). If only the wording was corrected, pool "
            "them: pass read_votes(...).drop(columns='experiment')."
        )
    walker, known = _number_names(table["walker"])
    names = _wanted_walkers(
        walkers, known, is_experiment="experiment" in table or {"run", "input"} <= set(table)
    )
    classes = table.attrs["classes"] or _classes_of(table)
    if len(classes) < 2 or len(set(classes)) < len(classes):
        raise InputError(
            f"Votes need two or more distinct classes; got {classes}. If all observers gave one "
            "answer, list the others too in classes=."
        )
    rows = match_ids(names, known)
    if (rows < 0).any():
        raise InputError(
            f"{(rows < 0).sum()} of the {len(rows)} walkers have no votes: "
            f"{some(names[rows < 0])}. The votes name {some(known)}. Leave "
            "out walkers that nobody judged. For an experiment, pass the very cycles that it "
            "showed, or the ids that write_experiment returned."
        )

    observer, _ = _number_names(table["observer"])
    pair, _ = pd.factorize(observer * len(known) + walker)  # of an observer and a walker
    share_of_observer = 1 / np.bincount(pair)[pair]
    counts = np.zeros((len(known), len(classes)))
    np.add.at(counts, (walker, pd.Index(classes).get_indexer(table["answer"])), share_of_observer)
    counts = counts[rows].round(12)  # so that a tie stays one
    totals = counts.sum(axis=1)
    return PerceivedLabels(
        pd.DataFrame(counts / totals[:, None], names, classes),
        pd.Series(np.rint(totals).astype(int), names, name="n_observers"),
        table.attrs["no_votes"],
    )


def _number_names(names: pd.Series) -> tuple[Ints, list[Hashable]]:
    """Return a number for each name, and the first spelling of each number.

    ``P1`` meets ``p1`` and 7 meets ``07``. Signs count, as in ``morph-1`` and ``morph+1``.
    """
    spelling, spellings = pd.factorize(names)
    keys = [id_key(text) if text.isdecimal() else fold(text) for text in map(as_text, spellings)]
    numbers, _ = pd.factorize(pd.Index(keys))
    return numbers[spelling], spellings[~pd.Index(keys).duplicated()].tolist()


def _classes_of(table: pd.DataFrame) -> list[Hashable]:
    """Return the answers given, unless one looks like a typing slip that would become a class."""
    users = table.groupby("answer")["observer"].agg(["size", "nunique"])
    if len(users) > 2 and not table.attrs["listed"]:
        rare = users["size"] < _RARE * users["size"].max()
        private = (users["nunique"] == 1) & (users["nunique"].max() > 1)
        if (rare | private).any():
            raise InputError(
                f"Hardly anybody answered {some(users.index[rare | private])}. Correct these if "
                "they are slips, name a column of other things in read_votes(..., ignore=), or "
                f"list all the answers in classes= ({some(users.index)})."
            )
    # Or "Male" would come before "female", and the consistency would change its sign.
    return sorted(users.index.tolist(), key=lambda c: c.casefold() if isinstance(c, str) else c)


def _wanted_walkers(walkers: object, known: list[Hashable], is_experiment: bool) -> pd.Index:
    if walkers is None:
        if is_experiment:
            raise InputError(
                "An experiment hides its walkers' order. Pass its cycles, or the ids that "
                "write_experiment returned, as in perceived_labels(votes, cycles)."
            )
        walkers = sorted(known, key=_natural_order)
    if isinstance(walkers, str) or not isinstance(walkers, Iterable):
        raise InputError(f"walkers must be a list of names or of cycles; got {walkers!r}.")
    walkers = list(walkers)
    if not walkers or isinstance(walkers[0], Cycle) or np.ndim(walkers[0]):
        walkers = walker_ids(walkers)
    return pd.Index(walkers, name="walker")


def _natural_order(name: Hashable) -> list[int | str]:
    """Sort P2 before P10."""
    parts = re.split(r"(\d+)", fold(str(name)))
    return [int(part) if part.isdecimal() else part for part in parts]
