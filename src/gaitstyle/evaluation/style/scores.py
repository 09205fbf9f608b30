"""Scores of held-out predictions, and their intervals.

Targets and predictions are indices into `classes`, or grades where `classes` is None.
"""

import numpy as np
import pandas as pd

from gaitstyle.core import Estimate, Floats, Ints, central_interval, chunks, resample_people

_INTERVAL_DRAWS = 2000


def chance(classes: np.ndarray | None) -> float:
    """Return the score of guessing."""
    return 0.0 if classes is None else 1 / len(classes)


def score_terms(targets: np.ndarray, predicted: np.ndarray, classes: np.ndarray | None) -> Floats:
    """Return (terms, ..., walkers), such that the score follows from any weighted sums of them."""
    if classes is None:
        centred = targets - targets.mean(axis=-1, keepdims=True)
        return np.array([np.ones(targets.shape), centred, centred**2, (targets - predicted) ** 2])
    is_class, is_hit = np.equal.outer(np.arange(len(classes)), targets), targets == predicted
    return np.concatenate([is_class & is_hit, is_class & ~is_hit])


def score_from(sums: Floats, classes: np.ndarray | None) -> Floats:
    """Return R2 or the balanced accuracy from sums of :func:`score_terms`, along the first axis."""
    if classes is None:
        count, total, squares, errors = sums
        return 1 - errors / (squares - total**2 / count)
    hits, misses = np.split(sums, 2)
    return np.mean(hits / (hits + misses), axis=0)


def estimate_score(
    terms: Floats, people: Ints, classes: np.ndarray | None, rng: np.random.Generator
) -> Estimate:
    """Return the score of weighted `terms`, and its interval by a Bayesian bootstrap of people."""
    by_person = pd.DataFrame(terms).groupby(people).sum().to_numpy()
    score = float(score_from(terms.sum(axis=0), classes))
    # Each person also trains the models that test the others, so their errors are not
    # independent. That doubles the variance of a score at chance, and fades as errors vanish.
    variance = 1 + min((1 - score) / (1 - chance(classes)), 1)
    sums = np.vstack(
        [
            resample_people(len(by_person), run.stop - run.start, rng, variance=variance)
            @ by_person
            for run in chunks(_INTERVAL_DRAWS, len(by_person))
        ]
    )
    if classes is not None:
        # One imagined person's hits and one's misses, shared among the classes (for two classes,
        # Jeffreys' prior), so that a few people without an error do not give "100% to 100%".
        by_class = np.add(*np.split(by_person, 2, axis=1))
        typical = by_class.sum(axis=0) / (by_class > 0).sum(axis=0)
        sums += rng.gamma(1 / len(classes), variance, size=sums.shape) * np.tile(typical, 2)
    low, high = central_interval(score_from(sums.T, classes))
    return Estimate(score, min(float(low), score), max(float(high), score))


def confusion_table(targets: np.ndarray, predicted: Ints, classes: np.ndarray) -> pd.DataFrame:
    """Count the walkers by true and predicted class."""
    counts = np.zeros((len(classes), len(classes)), dtype=int)
    np.add.at(counts, (targets, predicted), 1)
    return pd.DataFrame(counts, pd.Index(classes, name="true"), pd.Index(classes, name="predicted"))
