"""The discriminant's outputs on a few test walkers, for many shuffled labels at once.

It gives what the rules of :func:`discriminant.learn` give, and is tested against those. It never
forms a template or a value for each training walker, which is where that function's time goes.
"""

from collections.abc import Sequence

import numpy as np

from gaitstyle.core import Floats, Ints
from gaitstyle.threemode.methods import discriminant
from gaitstyle.threemode.methods.task import Task


def outputs(task: Task, people: Ints, names: Sequence[str], test: Floats) -> Floats:
    """Return (problems, test walkers, outputs), for `test` of shape (walkers, frames, m)."""
    data = discriminant.prepare(task, people, names)
    n_problems, _, n_outputs = task.targets.shape
    features = data.basis.T @ test - data.mean
    span, root = data.span, np.sqrt(data.share)[:, None]
    ridge_outputs = np.zeros((n_problems * n_outputs, len(test)))
    # The targets' covariances with the fitted outputs and the held-out residuals, for classes.
    explained, missed = np.zeros((2, n_problems, n_outputs, n_outputs))
    summarize = (lambda _: np.zeros((1,) * 5)) if task.contrasts is None else span.products
    total = np.zeros(n_problems)
    for fits in discriminant.candidates(task, data, people, summarize):
        scaled = data.mirror.damp(features / fits.scale, fits.chosen.asymmetry)
        scores = discriminant.in_parts(scaled, fits.chosen.n_parts).mT
        for factor in reversed(fits.axes):
            scores = factor @ scores
        slopes = fits.slopes.reshape(len(scores), len(ridge_outputs), -1)
        ridge_outputs += np.tensordot(slopes, scores, axes=((0, 2), (0, 1)))
        explained += np.einsum("pbrk,pbsk->brs", fits.moments, fits.slopes)
        missed += fits.misses
        total += fits.votes.sum(axis=0)
    total = total[:, None, None]
    ridge_outputs = ridge_outputs.reshape(n_problems, n_outputs, -1).mT / total
    if task.contrasts is None:
        return ridge_outputs + data.target_mean

    (others,) = discriminant.mean_of_others((span.columns / root)[None], data.share, people)
    variance, shift = span.products(span.columns), span.products(root * others)
    products = variance, explained / total, variance - missed / total - shift
    mixing, offsets = discriminant.class_scores(task.contrasts, data.target_mean, *products, people)
    return ridge_outputs @ mixing + offsets[:, None]
