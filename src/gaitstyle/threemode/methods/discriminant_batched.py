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
    root = np.sqrt(data.share)
    weighted_span = data.span.T * root

    n_rows = len(test) + (0 if task.contrasts is None else 2 * len(weighted_span))
    blended, total = np.zeros((len(data.loadings), n_rows)), np.zeros(n_problems)
    for fits in discriminant.candidates(task, data, people):
        scaled = features[..., fits.chosen.trajectories] / fits.scale
        table = data.mirror.damp(scaled, fits.chosen.asymmetry).reshape(len(test), -1)
        parts = [(table @ fits.table.T * root) @ fits.duals]
        if task.contrasts is not None:  # The targets' covariances with both kinds of residual.
            parts.append(weighted_span @ fits.duals * fits.penalties[:, None, None])
            parts.append(weighted_span @ fits.misses)
        by_column = np.concatenate(parts, axis=1).mT
        blended += fits.blend(data.loadings) @ by_column.reshape(-1, n_rows)
        total += fits.votes.sum(axis=0)
    means = blended.reshape(n_problems, n_outputs, n_rows).mT / total[:, None, None]
    ridge_outputs, covariances = np.split(means, [len(test)], axis=1)
    if task.contrasts is None:
        return ridge_outputs + data.target_mean

    loadings = data.loadings.reshape(n_problems, n_outputs, -1)
    residual, missed = (loadings @ part for part in np.split(covariances, 2, axis=1))
    (others,) = discriminant.mean_of_others(data.span[None], data.share, people)
    variance, shift = (
        (data.loadings @ (weighted_span * root @ columns)).reshape(loadings.shape) @ loadings.mT
        for columns in (data.span, others)
    )
    products = variance, variance - residual, variance - missed - shift
    mixing, offsets = discriminant.class_scores(task.contrasts, data.target_mean, *products, people)
    return ridge_outputs @ mixing + offsets[:, None]
