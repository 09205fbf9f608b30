"""The scores of walks against people.

Walks with the summed information a and precision P, if they show one person with z ~ N(0, I), have
the log evidence::

    L(a, P) = log E[exp(aᵀz - zᵀPz / 2)] = aᵀ (I + P)⁻¹ a / 2 - log det(I + P) / 2

The score of a probe p for an enrolled person g is the log-likelihood ratio of one person to two::

    L(a_g + a_p, P_g + P_p) - L(a_g, P_g) - L(a_p, P_p)
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain, islice

import numpy as np

from gaitstyle.core import Bools, Floats, Ints, chunks, thread_map, thread_stream
from gaitstyle.eigenwalker.cholesky import cholesky, whiten
from gaitstyle.eigenwalker.likelihood.bounds import Ceilings
from gaitstyle.eigenwalker.likelihood.evidence import Evidence, plus_prior
from gaitstyle.eigenwalker.model import EigenwalkerModel

_PROBES_AT_ONCE = 16
_VAST = 1e300
_WORTH_BOUNDING = 8  # people for each one sought; the bounds cost about as much as so many scores
# Chosen on real people: those for clips on KTH, and on Kinect walks before a simulated phone.
# A model that has learned from clips overstates less, and knows some of their settings.
_OVERSTATEMENT, _OVERSTATEMENT_OF_CLIPS, _OVERSTATEMENT_IF_LEARNED = 3.0, 1.8, 1.7
_SURE_MISMATCH, _SURE_IN_CLIPS = 2.0, 0.8  # log odds against, beyond which they grow only slowly
_BY_SETTING, _BY_SETTING_IF_LEARNED = 2.5, 2.0  # log odds that a shared setting accounts for


def log_odds(model: EigenwalkerModel, ratios: Floats, of_clips: bool) -> Floats:
    """Temper Gaussian log-likelihood ratios into odds that hold, without changing their order.

    Real walks hold less independent evidence than the model assumes. And a walk may be badly
    tracked, so even a gross mismatch does not prove another person.

    Clips add a setting, which the model takes for part of the person. Strangers who share one
    look alike, and one person in two of them looks less alike.
    """
    if not model.variation_.calibrated:
        return ratios
    overstatement, shared, sure = _OVERSTATEMENT, 0.0, _SURE_MISMATCH
    if of_clips and model.variation_.clip_odds:
        overstatement, sure = _OVERSTATEMENT_OF_CLIPS, _SURE_IN_CLIPS
        shared = _BY_SETTING_IF_LEARNED if model.tracker_ else _BY_SETTING
    odds = ratios / (_OVERSTATEMENT_IF_LEARNED if model.tracker_ else overstatement) - shared
    return np.maximum(odds, sure * np.arcsinh(odds / sure))


def log_evidence(root: Floats, information: Floats) -> Floats:
    """Return L(a, P) for each row a of `information`, given Cholesky's factor of I + P."""
    white = whiten(root, information.T).T
    return np.vecdot(white, white) / 2 - np.log(root.diagonal()).sum()


def log_evidences(posteriors: Floats, information: Floats, extra: Floats | float = 0.0) -> Floats:
    """Return L(a, P + `extra`) for each row a of `information`, with its own matrix I + P.

    Cholesky's factor of ``[[I + P, a], [aᵀ, vast]]`` holds L⁻¹a in its last row. So one call of
    NumPy does all the work for many people, and lets other threads run meanwhile.
    """
    n, n_traits = information.shape
    found = np.empty(n)
    for part in chunks(n, n_traits**2, in_cache=True):
        bordered = np.empty((part.stop - part.start, n_traits + 1, n_traits + 1))
        np.add(posteriors[part], extra, out=bordered[:, :-1, :-1])
        bordered[:, :-1, -1] = bordered[:, -1, :-1] = information[part]
        bordered[:, -1, -1] = _VAST
        roots = np.linalg.cholesky(bordered.mT)  # the same matrices, in LAPACK's order
        white, diagonals = roots[:, -1, :-1], roots.diagonal(axis1=1, axis2=2)[:, :-1]
        found[part] = np.vecdot(white, white) / 2 - np.log(diagonals).sum(axis=1)
    return found


def _alone(information: Floats, precision: Floats) -> float:
    """Return L(a, P)."""
    return float(log_evidence(cholesky(plus_prior(precision)), information[None])[0])


def pair_ratio(first: Evidence, second: Evidence) -> float:
    """Return the log-likelihood ratio that two walks show one person."""
    together = _alone(first.information + second.information, first.precision + second.precision)
    return together - sum(_alone(walk.information, walk.precision) for walk in (first, second))


def in_batches(probes: Iterable[Evidence]) -> Iterator[list[Evidence]]:
    """Yield the `probes` in lists of as many as are scored together."""
    remaining = iter(probes)
    while batch := list(islice(remaining, _PROBES_AT_ONCE)):
        yield batch


class Scorer:
    """Scores probes against a set of people, whose own part of the work is done once.

    Parameters
    ----------
    traits : ndarray of shape (people, n_traits)
        Each person's most probable z, which is (I + P)⁻¹ a.
    groups : ndarray of shape (people,)
    posteriors : ndarray of shape (groups, n_traits, n_traits)
        I + P, for the people of each group.
    foreign : bool
        Centre z on the offset that the people share, instead of on zero.
    """

    def __init__(self, traits: Floats, groups: Ints, posteriors: Floats, foreign: bool) -> None:
        self.n_people, n_traits = traits.shape
        self.origin = _shared_traits(traits, groups, posteriors) if foreign else np.zeros(n_traits)
        self.blocks = []
        for group, posterior in enumerate(posteriors):
            rows = np.flatnonzero(groups == group)
            for part in chunks(len(rows), n_traits, in_cache=True) if len(rows) > 1 else []:
                information = (traits[rows[part]] - self.origin) @ posterior + self.origin
                alone = log_evidence(cholesky(posterior.copy()), information)
                self.blocks.append((rows[part], posterior, information, alone))
        self.unshared = np.flatnonzero(np.bincount(groups)[groups] == 1)
        own = posteriors[groups[self.unshared]]
        self.singles = _Singles(own, traits[self.unshared], self.origin)

    def ratios(self, probes: Iterable[Evidence], n_best: int | None = None) -> Iterator[Floats]:
        """Yield each probe's log-likelihood ratio for every person.

        If only the `n_best` people matter, those who cannot be among them may get minus infinity.
        """
        if n_best is not None and len(self.unshared) <= _WORTH_BOUNDING * n_best:
            n_best = None
        batches = in_batches(probes)
        # A batch is scored in few and long calls of NumPy, while the next one is described.
        return chain.from_iterable(thread_stream(partial(self._score, n_best=n_best), batches))

    def _score(self, probes: Sequence[Evidence], n_best: int | None) -> Floats:
        precisions = np.array([probe.precision for probe in probes])
        shown = np.array([probe.information for probe in probes]) - precisions @ self.origin
        found = np.empty((len(probes), self.n_people))
        if n_best is None:
            found[:, self.unshared] = list(map(self.singles.exact, shown, precisions))
        else:
            found[:, self.unshared] = self.singles.best(shown, precisions, n_best)
        for rows, posterior, information, alone in self.blocks:
            # Unlike LAPACK's, NumPy's factorisation lets other threads run meanwhile.
            roots = np.linalg.cholesky((posterior + precisions).mT)
            for scores, a, root in zip(found, shown, roots, strict=True):
                scores[rows] = log_evidence(root, information + a) - alone
        return found - log_evidences(precisions, shown, np.eye(len(self.origin)))[:, None]


class _Singles:
    """The people who have a precision of their own."""

    def __init__(self, posteriors: Floats, traits: Floats, origin: Floats) -> None:
        self.posteriors = posteriors
        self.information = ((traits - origin)[:, None] @ posteriors)[:, 0] + origin
        self.alone = log_evidences(posteriors, self.information)

    @cached_property
    def ceilings(self) -> Ceilings:
        return Ceilings(self.posteriors, self.information)

    def exact(self, shown: Floats, precision: Floats) -> Floats:
        """Return what a probe adds to each person's log evidence."""
        return log_evidences(self.posteriors, self.information + shown, precision) - self.alone

    def best(self, shown: Floats, precisions: Floats, n_best: int) -> Floats:
        """Return the same for several probes; minus infinity for who cannot be among the best."""
        guess, highest = self.ceilings.with_probes(shown, precisions) - self.alone
        found = np.full(guess.shape, -np.inf)

        def score(chosen: Bools) -> None:
            probes, people = np.nonzero(chosen)
            for part in chunks(len(probes), precisions[0].size, in_cache=True):
                probe, person = probes[part], people[part]
                posteriors = self.posteriors[person] + precisions[probe]
                together = log_evidences(posteriors, self.information[person] + shown[probe])
                found[probe, person] = together - self.alone[person]

        likely = guess >= np.sort(guess)[:, [-n_best]]
        score(likely)
        score(~likely & (highest >= np.sort(found)[:, [-n_best]]))
        return found


def all_pair_ratios(walks: Sequence[Evidence]) -> Floats:
    """Return :func:`pair_ratio` for every two of the `walks`, with zeros on the diagonal."""
    information = np.array([walk.information for walk in walks])
    posteriors = np.array([plus_prior(walk.precision) for walk in walks])
    alone, ratios = log_evidences(posteriors, information), np.zeros((len(walks), len(walks)))

    def with_earlier(i: int) -> None:
        shown = information[:i] + information[i]
        together = log_evidences(posteriors[:i], shown, walks[i].precision)
        ratios[i, :i] = ratios[:i, i] = together - alone[:i] - alone[i]

    thread_map(with_earlier, range(len(walks)))
    return ratios


def _shared_traits(traits: Floats, groups: Ints, posteriors: Floats) -> Floats:
    """Return the most probable offset that everybody shares, under a standard normal prior.

    Another lab moves all its people alike. Each view shows another part of that offset, so if it
    were left in, people seen from one view would seem alike. Over the people g it is::

        (I + Σ_g (I - (I + P_g)⁻¹))⁻¹ Σ_g z_g
    """
    identity = np.eye(traits.shape[1])
    known = np.tensordot(np.bincount(groups), identity - np.linalg.inv(posteriors), 1)
    return np.linalg.solve(known + identity, traits.sum(axis=0))
