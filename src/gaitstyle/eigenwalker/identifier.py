"""A gallery of people, and who among them a new cycle shows."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from gaitstyle.core import (
    Bools,
    CyclesLike,
    Floats,
    InputError,
    Ints,
    Labels,
    Views,
    as_samples,
    as_views,
    as_weights,
    check_choice,
    check_positive,
    one_blas_thread,
    person_ids,
    take,
)
from gaitstyle.eigenwalker import zhang_troje
from gaitstyle.eigenwalker.enrolment import Enrolled, adapts, own_cycles, read_to_match
from gaitstyle.eigenwalker.likelihood.adaptation import trust
from gaitstyle.eigenwalker.likelihood.gallery import LikelihoodGallery
from gaitstyle.eigenwalker.likelihood.strangers import tell_apart
from gaitstyle.eigenwalker.matching import Matcher, NearestSignature
from gaitstyle.eigenwalker.model import EigenwalkerModel, check_fitted
from gaitstyle.eigenwalker.prior import remembered
from gaitstyle.eigenwalker.reconstructor import UsesModel
from gaitstyle.eigenwalker.thresholds import rejection_threshold
from gaitstyle.eigenwalker.training import known_ids
from gaitstyle.eigenwalker.walkers import Group, count_walkers, fingerprints

_MATCHERS: dict[str, type[Matcher]] = {
    "likelihood": LikelihoodGallery,
    "euclidean": NearestSignature,
}
_MOST_CLAIMS = 1000  # a stranger; an even sample of a huge gallery shows how false claims score


class GaitIdentifier(ClassifierMixin, UsesModel):
    """Tell which enrolled person a cycle shows, from any view.

    A probe gets a score for each person n, and the highest wins. By `matching`::

        "likelihood"    log p(probe, n's walks | one person) - log p(probe) - log p(n's walks)
        "euclidean"     -‖K_g(n) - K_p‖

    The first allows for the way that one person's walks differ, by a two-covariance model (Ioffe),
    and is tempered so that ``exp(score)`` are the odds for this person against anybody.
    The second is the published distance between signatures (Zhang and Troje).

    Every `X` is a study or a list of cycles, in any mix of 2-D and 3-D, units and joints, or an
    array of shape (walkers, frames, joints, 2 or 3) with the model's joints. With a study, ids may
    be a column's name, and are its people by default. A gallery is biometric data: enrol people
    only with their consent.

    Parameters
    ----------
    model : EigenwalkerModel, optional
        Already fitted. It survives ``clone``. By default :meth:`EigenwalkerModel.pretrained`,
        which is adapted to the enrolled walks, and again whenever they change; with fewer than 15
        people its scores are drawn towards 0. A gallery of video clips adapts under any model.
    matching : {"likelihood", "euclidean"}

    Attributes
    ----------
    classes_ : ndarray of shape (people,)
        The enrolled ids, sorted.
    model_ : EigenwalkerModel
        `model` as it was when the gallery was started, or the adapted one.
    matching_ : str
    gallery_ : Matcher
        Numbers derived from the enrolled walks, under those ids; no file names.
    enrolled_ : tuple or None
        In a gallery that adapts, its cycles, ids and views, from which to adapt again.
    threshold_, claim_threshold_ : float or None
        The scores that :meth:`identify` and :meth:`verify` ask for, once calibrated.

    References
    ----------
    Z. Zhang and N. F. Troje, "View-independent person identification from human gait",
    Neurocomputing 69:250-256, 2005.

    S. Ioffe, "Probabilistic linear discriminant analysis", ECCV 2006.

    Examples
    --------
    >>> cycles = gs.datasets.make_walkers(3, n_walks=2).cycles
    >>> identifier = gs.GaitIdentifier().fit(cycles[::2], ["Ann", "Bo", "Cy"])
    >>> identifier.predict([cycles[3].project(70, 10)]).tolist()
    ['Bo']
    """

    _saved = (
        "model_",
        "matching_",
        "classes_",
        "gallery_",
        "enrolled_",
        "threshold_",
        "claim_threshold_",
    )
    gallery_: Matcher
    enrolled_: Enrolled | None
    threshold_: float | None
    claim_threshold_: float | None

    def __init__(
        self,
        model: EigenwalkerModel | None = None,
        matching: Literal["likelihood", "euclidean"] = "likelihood",
    ) -> None:
        self.model = model
        self.matching = matching

    @one_blas_thread()
    def fit(self, X: CyclesLike, y: Labels | None = None, views: Views = None) -> Self:
        """Start a gallery.

        Parameters
        ----------
        X : Study, list of Cycle, or array
        y : array_like of shape (walkers,), or a column's name
            Each cycle's person. Several walks of one person are combined.
        views : array_like of shape (2,) or (walkers, 2), optional
            Azimuth and elevation in degrees, where they are known; None or NaN elsewhere.
        """
        check_choice("matching", self.matching, _MATCHERS)
        samples = as_samples(X)
        ids = person_ids(X, "y", y, len(samples))
        model = None if self.model is None else copy(check_fitted(self.model))
        if model and not adapts(model, samples):
            return self._start(model, samples, ids, views, self.matching, enrolled=None)
        cycles = own_cycles(samples, model)
        enrolled = Enrolled(cycles, ids, as_views(views, len(ids)).copy(), model)
        return self._adapt(enrolled, self.matching)

    @one_blas_thread()
    def partial_fit(self, X: CyclesLike, y: Labels | None = None, views: Views = None) -> Self:
        """Add walks of new or enrolled people, as in :meth:`fit`. Calibration is dropped."""
        if not hasattr(self, "classes_"):
            return self.fit(X, y, views)
        self._check_matching()
        postponed = vars(self).get("_postponed")
        model = (postponed and postponed.model_before) or self.model_
        walkers = read_to_match(model, X, views)
        ids = person_ids(X, "y", y, count_walkers(walkers))
        if (ids.dtype.kind == "U") != (self.classes_.dtype.kind == "U"):
            raise InputError("The new ids and the enrolled ones mix text and numbers; use one.")
        if not (old := self.enrolled_):
            return self._keep(self.gallery_.added(walkers, ids))
        cycles = old.cycles + own_cycles(as_samples(X), model)
        all_views = np.concatenate([old.views, as_views(views, len(ids))])
        enrolled = Enrolled(cycles, np.append(old.ids, ids), all_views, old.model)
        return self._adapt_later(enrolled, model)

    @one_blas_thread()
    def remove(self, ids: ArrayLike | set[Any]) -> Self:
        """Erase one person, or several, and all that their walks contributed to the gallery.

        Calibration is dropped. A given model is not changed, nor is any file saved earlier.
        """
        check_is_fitted(self)
        wanted = np.array(list(ids) if isinstance(ids, set) else ids, dtype=object, ndmin=1)
        gone = self.classes_[self._columns(person_ids(None, "ids", wanted, len(wanted)))]
        remembered.cache_clear()  # It may hold the model that was adapted to them.
        if len(set(gone)) == len(self.classes_):
            self._forget(*self._saved, "_postponed")
            return self
        if not self.enrolled_:
            return self._keep(self.gallery_.without(gone))
        kept = np.flatnonzero(~np.isin(self.enrolled_.ids, gone))
        cycles, all_ids, views, model = self.enrolled_
        enrolled = Enrolled(take(cycles, kept), all_ids[kept], views[kept], model)
        return self._adapt_later(enrolled, model_before=None)

    @one_blas_thread()
    def decision_function(self, X: CyclesLike, views: Views = None) -> Floats:
        """Return the scores, of shape (walkers, people); higher means more alike."""
        walkers = self._read(X, views)
        row = np.dtype((float, (len(self.classes_),)))
        return np.fromiter(self._scores(walkers), row, count_walkers(walkers))

    @one_blas_thread()
    def predict(self, X: CyclesLike, views: Views = None) -> np.ndarray:
        """Return the best-matching person for each cycle; :meth:`identify` may say nobody."""
        rows = self._scores(self._read(X, views), n_best=1)
        return self.classes_[[zhang_troje.nearest(-scores) for scores in rows]]

    def score(
        self, X: CyclesLike, y: Labels | None = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the share of cycles whose person comes first."""
        named = self.predict(X)
        right = named == person_ids(X, "y", y, len(named))
        return float(np.average(right, weights=as_weights(sample_weight, len(named))))

    @one_blas_thread()
    def rank(self, X: CyclesLike, n_candidates: int = 5, views: Views = None) -> pd.DataFrame:
        """Return each cycle's best candidates: `person` and `score`, by `probe` and `rank`."""
        walkers = self._read(X, views)
        n = min(ceil(check_positive("n_candidates", n_candidates)), len(self.classes_))
        people, values = [], []
        for scores in self._scores(walkers, n):
            best = np.sort(np.argpartition(-scores, n - 1)[:n])
            best = best[np.argsort(-scores[best], kind="stable")]
            people.append(best)
            values.append(scores[best])
        index = pd.MultiIndex.from_product(
            [range(len(people)), range(1, n + 1)], names=["probe", "rank"]
        )
        columns = {"person": self.classes_[np.ravel(people)], "score": np.ravel(values)}
        return pd.DataFrame(columns, index)

    @one_blas_thread()
    def compare(self, first: CyclesLike, second: CyclesLike) -> Floats:
        """Score whether ``first[i]`` and ``second[i]`` show one person. Needs no gallery.

        A pair's score depends neither on its order nor on the other pairs.
        """
        check_choice("matching", self.matching, _MATCHERS)
        has_model = hasattr(self, "model_") or self.model is not None
        model = self._model_in_use() if has_model else EigenwalkerModel.pretrained()
        first, second = as_samples(first), as_samples(second)
        if len(first) != len(second):
            raise InputError(f"Pairs need as many cycles a side; got {len(first)}, {len(second)}.")
        gallery = self.gallery_ if getattr(self, "matching_", None) == self.matching else None
        pairs = read_to_match(model, first), read_to_match(model, second)
        return self._trust() * _MATCHERS[self.matching].compare(model, *pairs, gallery)

    @one_blas_thread()
    def calibrate(
        self, strangers: CyclesLike, false_accept_rate: float = 0.01, ids: Labels | None = None
    ) -> Self:
        """Set the scores below which :meth:`identify` and :meth:`verify` refuse.

        Parameters
        ----------
        strangers : Study, list of Cycle, or array
            Walks of people outside the gallery and the model, recorded as the probes will be.
            A rate of 1% or more needs 10 people, and 0.1% needs 100; see
            :func:`rejection_threshold`.
        false_accept_rate : float
            The share of strangers' walks that may be taken for somebody enrolled.
        ids : array_like of shape (walkers,), or a column's name, optional
            The strangers' ids; by default a study's people. Without any, walks that look like one
            person count as one.
        """
        walkers = self._read(strangers)
        people = known_ids(strangers, "ids", ids, count_walkers(walkers))
        if people is None:
            people = tell_apart(self.model_, walkers)
        elif enrolled := set(people.tolist()) & set(self.classes_.tolist()):
            raise InputError(f"{min(enrolled)!r} is enrolled; strangers need ids of their own.")
        if (own := np.isin(fingerprints(walkers), self.model_.fingerprints_)).any():
            raise InputError(
                f"The model was fitted on sample {own.argmax()}, and refuses its own people more "
                "easily than strangers. Calibrate on people outside the model and the gallery."
            )

        step = ceil(len(self.classes_) / _MOST_CLAIMS)
        best, claims = [], []
        for scores in self._scores(walkers):
            best.append(scores.max())
            claims.append(scores[::step].copy())
        self.threshold_ = rejection_threshold(best, people, false_accept_rate)
        self.claim_threshold_ = rejection_threshold(claims, people, false_accept_rate)
        return self

    def identify(self, X: CyclesLike, views: Views = None) -> np.ndarray:
        """Return each cycle's person, or None for a stranger. Needs :meth:`calibrate`."""
        self._check_calibrated()
        best = self.rank(X, 1, views)
        people = best["person"].to_numpy(object, copy=True)
        people[best["score"] <= self.threshold_] = None
        return people

    @one_blas_thread()
    def verify(self, X: CyclesLike, claimed: Labels, views: Views = None) -> Bools:
        """Return whether each cycle shows the enrolled person `claimed` for it.

        Needs :meth:`calibrate`, whose rate is then the share of false claims that pass.
        """
        self._check_calibrated()
        walkers = self._read(X, views)
        columns = self._columns(person_ids(X, "claimed", claimed, count_walkers(walkers)))
        pairs = zip(self._scores(walkers), columns, strict=True)
        return np.array([scores[column] > self.claim_threshold_ for scores, column in pairs])

    def __getattr__(self, name: str) -> Any:
        if name in ("model_", "gallery_") and (postponed := vars(self).get("_postponed")):
            return getattr(postponed.adapted, name)
        return object.__getattribute__(self, name)

    def _adapt_later(self, enrolled: Enrolled, model_before: EigenwalkerModel | None) -> Self:
        """Leave adapting until `__getattr__` is asked for its results, as changes may follow."""
        self.enrolled_ = enrolled
        self._postponed = _Postponed(enrolled, self.matching_, model_before)
        self._forget("model_", "gallery_")
        return self._list(enrolled.ids)

    @one_blas_thread()
    def _adapt(self, enrolled: Enrolled, matching: str) -> Self:
        """Start a gallery that depends on all its walks at once."""
        cycles, ids, views, _ = enrolled
        return self._start(enrolled.adapted_model(), cycles, ids, views, matching, enrolled)

    def _start(
        self,
        model: EigenwalkerModel,
        X: CyclesLike,
        ids: np.ndarray,
        views: Views,
        matching: str,
        enrolled: Enrolled | None,
    ) -> Self:
        gallery = _MATCHERS[matching].start(model, read_to_match(model, X, views), ids)
        self.model_, self.matching_, self.enrolled_ = model, matching, enrolled
        return self._keep(gallery)

    def _keep(self, gallery: Matcher) -> Self:
        self.gallery_ = gallery
        self._forget("_postponed")
        return self._list(gallery.ids)

    def _list(self, ids: np.ndarray) -> Self:
        self.classes_ = np.unique(ids)
        self.threshold_ = self.claim_threshold_ = None
        return self

    def _forget(self, *names: str) -> None:
        for name in names:
            self.__dict__.pop(name, None)

    def _check_matching(self) -> None:
        check_is_fitted(self)
        if self.matching != self.matching_:
            raise InputError("matching was changed after people were enrolled; call fit again.")

    def _read(self, X: CyclesLike, views: Views = None) -> list[Group]:
        self._check_matching()
        return read_to_match(self.model_, X, views)

    def _scores(self, walkers: Sequence[Group], n_best: int | None = None) -> Iterator[Floats]:
        """Yield a row of scores a probe, so that a large gallery never needs them all at once."""
        share, probes = self._trust(), self.gallery_.describe(walkers)
        return (share * row for row in self.gallery_.scores(probes, n_best))

    def _trust(self) -> float:
        """Return the scores' factor: below 1 if only a few enrolled people show the set-up."""
        enrolled = getattr(self, "enrolled_", None)
        pretrained = enrolled and (enrolled.model is None or enrolled.model._is_shipped())
        return trust(len(self.classes_)) if pretrained and self.matching == "likelihood" else 1.0

    def _columns(self, ids: np.ndarray) -> Ints:
        columns = pd.Index(self.classes_).get_indexer(ids)
        if (columns < 0).any():
            raise InputError(f"{ids[columns < 0].tolist()[0]!r} is not enrolled; see classes_.")
        return columns

    def _check_calibrated(self) -> None:
        check_is_fitted(self)
        if self.threshold_ is None:
            raise InputError(
                "No threshold is set for this gallery. Call calibrate(strangers) after the last "
                "change to it, or use predict if every probe shows somebody enrolled."
            )

    def _state(self) -> dict[str, Any]:
        state = super()._state()
        if state:
            state["gallery_"] = self.gallery_.state()
            state["enrolled_"] = tuple(self.enrolled_) if self.enrolled_ else None
        return state

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.gallery_ = _MATCHERS[self.matching_].from_state(self.model_, state["gallery_"])
        self.enrolled_ = Enrolled(*state["enrolled_"]) if state.get("enrolled_") else None

    @classmethod
    def _upgrade(cls, arguments: dict[str, Any], state: dict[str, Any], version: int) -> None:
        if version == 1 and state:
            state["model_"] = None
            state["matching_"] = "likelihood" if "walks" in state["gallery_"] else "euclidean"


@dataclass(frozen=True, eq=False)
class _Postponed:
    """An adaptation yet to be made. It keeps its own result, so no reader undoes a later change."""

    enrolled: Enrolled
    matching: str
    model_before: EigenwalkerModel | None  # which can check further walks meanwhile

    @cached_property
    def adapted(self) -> GaitIdentifier:
        return GaitIdentifier()._adapt(self.enrolled, self.matching)
