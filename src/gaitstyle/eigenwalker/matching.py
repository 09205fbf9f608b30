"""What an identifier asks of a way of matching, and the published one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np

from gaitstyle.core import Floats, chunks
from gaitstyle.eigenwalker import zhang_troje
from gaitstyle.eigenwalker.fitting import fit_signatures
from gaitstyle.eigenwalker.model import EigenwalkerModel
from gaitstyle.eigenwalker.walkers import Group


class Matcher(Protocol):
    """A gallery under one model, and its way of scoring. Immutable: a change gives a new one."""

    @classmethod
    def start(cls, model: EigenwalkerModel, walkers: Sequence[Group], ids: np.ndarray) -> Self:
        """Return a gallery of these walks."""

    @classmethod
    def from_state(cls, model: EigenwalkerModel, state: dict[str, Any]) -> Self:
        """Undo :meth:`state`."""

    @classmethod
    def compare(
        cls,
        model: EigenwalkerModel,
        first: Sequence[Group],
        second: Sequence[Group],
        gallery: Self | None,
    ) -> Floats:
        """Score pairs of walks, each on its own and alike in either order."""

    @property
    def ids(self) -> np.ndarray:
        """The person of each enrolled walk, sorted."""

    def state(self) -> dict[str, Any]:
        """Return what a file holds of the gallery, without the model."""

    def added(self, walkers: Sequence[Group], ids: np.ndarray) -> Self:
        """Return the gallery with these walks too."""

    def without(self, ids: np.ndarray) -> Self:
        """Return the gallery as it would be had these people never been enrolled."""

    def describes_like(self, other: "Matcher") -> bool:
        """Say whether `other`, under the same model, describes probes as this gallery does."""

    def describe(self, walkers: Sequence[Group]) -> Iterable[Any]:
        """Return what :meth:`scores` needs of each probe. This is most of the work."""

    def scores(self, probes: Any, n_best: int | None = None) -> Iterator[Floats]:
        """Yield each described probe's score for every person; higher means more alike.

        Given `n_best`, people who are not among so many best may get minus infinity.
        """


@dataclass(frozen=True, eq=False)
class NearestSignature:
    """Zhang and Troje's :class:`Matcher`: the score is -d(n), for a person's nearest walk."""

    model: EigenwalkerModel
    ids: np.ndarray
    values: Floats  # the signature K_g of each enrolled walk

    @classmethod
    def start(cls, model: EigenwalkerModel, walkers: Sequence[Group], ids: np.ndarray) -> Self:
        """Return a gallery of these walks."""
        return cls(model, ids[:0], np.empty((0, len(model.components_)))).added(walkers, ids)

    @classmethod
    def from_state(cls, model: EigenwalkerModel, state: dict[str, Any]) -> Self:
        """Undo :meth:`state`."""
        return cls(model, **state)

    @classmethod
    def compare(
        cls,
        model: EigenwalkerModel,
        first: Sequence[Group],
        second: Sequence[Group],
        gallery: Self | None,
    ) -> Floats:
        """Return minus the distance between the signatures of each pair."""
        differences = fit_signatures(model, first) - fit_signatures(model, second)
        return -np.linalg.norm(differences, axis=1)

    def state(self) -> dict[str, Any]:
        """Return the ids and signatures."""
        return {"ids": self.ids, "values": self.values}

    def added(self, walkers: Sequence[Group], ids: np.ndarray) -> Self:
        """Return the gallery with these walks too."""
        ids = np.concatenate([self.ids, ids])
        values = np.concatenate([self.values, self.describe(walkers)])
        order = np.argsort(ids, kind="stable")
        return replace(self, ids=ids[order], values=values[order])

    def without(self, ids: np.ndarray) -> Self:
        """Return the walks of everybody else."""
        kept = ~np.isin(self.ids, ids)
        return replace(self, ids=self.ids[kept], values=self.values[kept])

    def describes_like(self, other: Matcher) -> bool:
        """Say whether `other` goes by signatures too."""
        return isinstance(other, NearestSignature)

    def describe(self, walkers: Sequence[Group]) -> Floats:
        """Return the signature K_p of each probe."""
        return fit_signatures(self.model, walkers)

    def scores(self, probes: Floats, n_best: int | None = None) -> Iterator[Floats]:
        """Yield, for each probe's signature, minus its distance from each person."""
        firsts = np.flatnonzero(np.r_[True, self.ids[1:] != self.ids[:-1]])
        for part in chunks(len(probes), len(self.ids)):
            distances = zhang_troje.distances(self.values, probes[part])
            if len(firsts) < len(self.ids):
                distances = np.minimum.reduceat(distances, firsts, axis=1)
            yield from -distances
