"""From score matrices to rates, with intervals from resampling people."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gaitstyle.core import (
    COVERAGE,
    Bools,
    Estimate,
    Floats,
    InputError,
    Ints,
    central_interval,
    resample_people,
)
from gaitstyle.eigenwalker import rejection_threshold

_N_RESAMPLES = 1000
_N_THRESHOLDS = 500
_ROUNDING = 1e-8  # Scores that differ by less than this share of their range are equal.
_ASKED_RATES = (0.01, 0.05, 0.1)
_ROLES = _ENROLLED, _CALIBRATING, _STRANGER = range(3)


class Trial(NamedTuple):
    """One gallery's scores, (probes, enrolled), with the person of each row and column."""

    scores: Floats
    probes: Ints
    enrolled: Ints

    @property
    def genuine(self) -> Bools:
        """Where probe and enrolled person are the same."""
        return self.probes[:, None] == self.enrolled


def draw_seed(rng: np.random.Generator) -> int:
    """Return a seed for :func:`shares`, with which every figure gets the same resamples."""
    return int(rng.integers(2**31))


def shares(hits: Floats, totals: Floats, seed: int) -> Floats:
    """Return hits (people, columns) over totals (people,): as they are, then for resamples."""
    hits, totals = hits[totals > 0], totals[totals > 0]
    draws = resample_people(len(totals), _N_RESAMPLES, np.random.default_rng(seed))
    weights = np.vstack([np.ones(len(totals)), draws])
    return weights @ hits / (weights @ totals)[:, None]


def interval(values: Floats, totals: Floats) -> Floats:
    """Return the value, low and high of each column of :func:`shares`.

    Resampling people who made no error finds none, so an interval reaches at least as far as the
    exact binomial one for that many people without an error.
    """
    low, high = central_interval(values[1:])
    bound = ((1 - COVERAGE) / 2) ** (1 / np.count_nonzero(totals))
    return np.stack([values[0], np.minimum(low, bound), np.maximum(high, 1 - bound)], axis=-1)


def rate_table(hits: Floats, totals: Floats, seed: int, index: pd.Index) -> pd.DataFrame:
    """Return `rate`, `low` and `high` for each column of `hits`; see :func:`shares`."""
    rates = interval(shares(hits, totals, seed), totals)
    return pd.DataFrame(rates, index, ["rate", "low", "high"])


def _tally(people: Ints, bins: Ints, shape: tuple[int, int]) -> Floats:
    """Count how often each person falls into each bin."""
    cells = np.ravel_multi_index((people, bins), shape)
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).astype(float)


def rank_curve(trials: list[Trial], n_people: int, seed: int) -> pd.DataFrame:
    """Return the share of probes whose person is among the best 1, 2, ... candidates."""
    n_ranks = max(len(trial.enrolled) for trial in trials)
    counts = np.zeros((n_people, n_ranks))
    for trial in trials:  # A tie counts against the probe.
        own = trial.scores[trial.genuine] - _ROUNDING * np.ptp(trial.scores)
        ahead = (trial.scores >= own[:, None]).sum(axis=1) - 1
        counts += _tally(trial.probes, ahead, (n_people, n_ranks))
    ranks = pd.RangeIndex(1, n_ranks + 1, name="rank")
    curve = rate_table(counts.cumsum(axis=1), counts.sum(axis=1), seed, ranks)
    curve.loc[n_ranks] = 1.0  # Everybody is among all the candidates: that is no estimate.
    return curve


def verification(trials: list[Trial], n_people: int, seed: int) -> tuple[pd.DataFrame, Estimate]:
    """Return the ROC curve and the equal error rate of claims, with one threshold for all."""
    levels = np.linspace(0, 1, _N_THRESHOLDS)
    genuine = np.concatenate([trial.scores[trial.genuine] for trial in trials])
    impostor = np.concatenate([trial.scores[~trial.genuine] for trial in trials])
    quantiles = np.unique([np.quantile(s, levels, method="lower") for s in (genuine, impostor)])
    # Two walks meet twice, as probe and enrolled, and their two scores round differently.
    rounding = _ROUNDING * np.ptp(quantiles)
    distinct = quantiles[np.diff(quantiles, prepend=-np.inf) > rounding]
    thresholds = np.append(distinct, np.inf)[::-1]

    shape = (n_people, len(thresholds))
    counts = np.zeros((2, *shape))
    for trial in trials:
        bins = np.searchsorted(-thresholds, -(trial.scores + rounding))
        people = np.broadcast_to(trial.probes[:, None], bins.shape)
        for tally, kind in zip(counts, (trial.genuine, ~trial.genuine), strict=True):
            tally += _tally(people[kind], bins[kind], shape)
    true, false = (shares(tally.cumsum(axis=1), tally.sum(axis=1), seed) for tally in counts)
    roc = pd.DataFrame({"threshold": thresholds, "false_accept": false[0], "true_accept": true[0]})
    equal_errors = np.maximum(false, 1 - true).min(axis=1)
    return roc, Estimate(*interval(equal_errors, counts[0].sum(axis=1)).tolist())


def open_set(trials: list[Trial], n_people: int, seed: int) -> pd.DataFrame:
    """Return the rates when a third are enrolled, a third calibrate and a third are strangers."""
    # For strangers, the probes accepted; for the enrolled, those accepted as the right person.
    hits, totals = (
        np.zeros((n_people, len(_ROLES), len(_ASKED_RATES))),
        np.zeros((n_people, len(_ROLES))),
    )
    for scores, probes, gallery in trials:
        for turn in _ROLES:
            roles = (np.arange(len(gallery)) + turn) % len(_ROLES)
            probe_roles = roles[gallery.searchsorted(probes)]
            candidates, calibrating = scores[:, roles == _ENROLLED], probe_roles == _CALIBRATING
            best = candidates.max(axis=1, initial=-np.inf)
            try:
                strangers = best[calibrating], probes[calibrating]
                limits = [rejection_threshold(*strangers, rate) for rate in _ASKED_RATES]
            except InputError:  # Too few people to calibrate on.
                continue
            named = gallery[roles == _ENROLLED][candidates.argmax(axis=1)]
            counted = (named == probes) | (probe_roles == _STRANGER)
            np.add.at(hits, (probes, probe_roles), (best[:, None] > limits) & counted[:, None])
            np.add.at(totals, (probes, probe_roles), 1)

    figures = {"false_accept": _STRANGER, "identified": _ENROLLED}
    columns = [figure + end for figure in figures for end in ("", "_low", "_high")]
    asked = pd.Index(_ASKED_RATES, name="asked")
    if not totals.any():
        return pd.DataFrame(index=asked[:0], columns=columns, dtype=float)
    tables = [rate_table(hits[:, role], totals[:, role], seed, asked) for role in figures.values()]
    return pd.DataFrame(np.hstack(tables), asked, columns)
