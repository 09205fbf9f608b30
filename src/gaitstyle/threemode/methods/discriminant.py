r"""``method="discriminant"``: a regularised linear discriminant. It is ours, not the paper's.

Davis and Gao's Eq. 12 treats the trajectories as independent. They are not: a tall person's joints
are all far apart, and a long step moves knee and ankle alike. Weighing by the inverse of a shrunk
covariance allows for that, and still gives one linear template.

It is computed as a ridge regression on the class contrasts (Hastie, Buja and Tibshirani 1995,
*Penalized Discriminant Analysis*). The costly part then does not depend on the labels, and leaving
a person out has a closed form. Each :class:`FeatureSet` at each of its penalties is a candidate c,

.. math:: w_c = \arg\min_w \sum_k s_k (y_k - w^\top x_{ck})^2 + \lambda_c |w|^2

with sample weights s that sum to 1. The candidates are averaged with the votes

.. math:: v_c \propto \pi_c / (L_c + \epsilon)^8

where L is the squared error on held-out people over the targets' variance, and pi the prior odds.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import chain
from typing import NamedTuple

import numpy as np

from gaitstyle.core import Floats, Ints, fourier_basis
from gaitstyle.threemode.methods.mirror import Mirror
from gaitstyle.threemode.methods.ridge import RidgePath, rows_by_size
from gaitstyle.threemode.methods.span import Span
from gaitstyle.threemode.methods.task import Rule, Task, apply_rule

# Walking holds next to nothing above 6 Hz, at about one stride a second.
_HARMONICS = 6
# Ridge penalties times the number of people, for features whose variances sum to 1.
_PENALTIES = np.logspace(-1, 2.5, 8)
# Added to each trajectory's variance, as a share of the median, so that one that hardly varies
# in training does not magnify a slight change in another lab or on a curved path.
_VARIANCE_FLOOR = 0.02
# A candidate's vote falls with this power of its held-out squared error. A likelihood would be
# far sharper, and would trust differences that are noise.
_SHARPNESS = 8
# Added to that error, as a share of the targets' variance. Well below it the classes are already
# apart, and a closer fit would only buy fragility; for grades, every gain is real.
_CLOSE_ENOUGH = {"classes": 0.2, "grades": 0.001}


class FeatureSet(NamedTuple):
    """A scaling of the Fourier coefficients, and the ridge penalties to try on it."""

    n_parts: int  # The trajectories fall into this many equal parts, each fitted by itself.
    asymmetry: float  # The share of the differences between left and right that is kept.
    detail: float  # The most that a faint harmonic's variance is magnified within a trajectory.
    penalties: Floats
    odds: float  # How often each part is expected to be the right one.


def feature_sets(n_harmonics: int, n_joints: int, n_dims: int) -> dict[str, list[FeatureSet]]:
    """List the kinds of style to expect. ``benchmarks/accuracy_style.py`` shows what each adds.

    Most styles are broad and alike on both sides, so that the rest is noise. Some, like a limp,
    lie in one-sided details. A few lie in one joint, where all the others would drown them out.
    """
    broad = FeatureSet(n_parts=1, asymmetry=0.2, detail=1, penalties=_PENALTIES, odds=3)
    detailed = FeatureSet(n_parts=1, asymmetry=1, detail=30, penalties=_PENALTIES, odds=1)
    local = detailed._replace(n_parts=n_joints, penalties=np.ones(1), odds=1 / n_joints)
    is_table = n_harmonics == n_dims == 1  # Its columns are no joints.
    return {"broad": [broad], "detailed": [detailed], "local": [] if is_table else [local]}


class Prepared(NamedTuple):
    """A task in the form that the ridge regressions take. Its problems have the same weights."""

    basis: Floats  # (frames, harmonics)
    features: Floats  # (walkers, harmonics, trajectories), centred
    mean: Floats
    variance: Floats
    share: Floats  # The walkers' weights, which sum to 1.
    target_mean: Floats  # (problems, 1, outputs)
    span: Span  # Of the centred targets.
    mirror: Mirror


class Candidates(NamedTuple):
    """The ridge regressions of one feature set, summed over its penalties by their votes."""

    chosen: FeatureSet
    scale: Floats
    axes: list[Floats]  # As in :class:`RidgePath`.
    moments: Floats  # (parts, problems, outputs, modes)
    slopes: Floats  # The coefficients on the modes, of the same shape.
    misses: Floats  # What the caller asked of the held-out residuals.
    penalties: Floats
    votes: Floats  # (penalties, problems), summed over the parts


def learn(task: Task, people: Ints, names: Sequence[str]) -> Rule:
    """Learn a rule for each problem of `task`. All problems must have the same weights.

    Parameters
    ----------
    task : Task
    people : ndarray of shape (walkers,)
        Each walker's person, numbered from 0.
    names : sequence of str
        The joints, which tell left from right.
    """
    data = prepare(task, people, names)
    targets = task.targets - data.target_mean
    coef, errors, penalty = _blend_ridges(task, data, people)
    held_out, intercept = targets - errors, data.target_mean[:, 0]
    if task.contrasts is not None:
        # Leaving a person out moves the mean target away from theirs; take that shift out.
        held_out -= mean_of_others(targets, data.share, people)
        fitted = apply_rule(coef, np.zeros_like(intercept), data.features)
        weighted = (targets * data.share[:, None]).mT
        products = weighted @ targets, weighted @ fitted, weighted @ held_out
        mixing, intercept = class_scores(task.contrasts, data.target_mean, *products, people)
        coef, held_out = np.einsum("brhm,brs->bshm", coef, mixing), held_out @ mixing

    odds = penalty * data.mean.shape[1]  # Of the identity against the covariance, both of trace 1.
    return Rule(
        coef=data.basis @ coef,
        intercept=intercept - np.tensordot(coef, data.mean, axes=2),
        weights=np.sqrt(np.einsum("brhm,hm->bm", coef**2, data.variance)),
        shrinkage=odds / (1 + odds),
        held_out=held_out + intercept[:, None],
    )


def prepare(task: Task, people: Ints, names: Sequence[str]) -> Prepared:
    """Take the walkers' harmonics, and centre them and the targets."""
    share = task.weights[0] / task.weights[0].sum()
    basis = time_basis(task.walkers.shape[1])
    features = basis.T @ task.walkers
    mean = np.tensordot(share, features, axes=1)
    features -= mean
    variance = np.einsum("k,khm,khm->hm", share, features, features) + rounding_variance(mean)
    target_mean = (share @ task.targets)[:, None]
    span = Span(task.targets - target_mean, people, np.sqrt(share)[:, None])
    mirror = Mirror(mean, names)
    return Prepared(basis, features, mean, variance, share, target_mean, span, mirror)


def time_basis(n_frames: int, n_harmonics: int = _HARMONICS) -> Floats:
    """Return orthonormal columns: the constant, then a sine and a cosine for each harmonic."""
    basis = fourier_basis(np.arange(n_frames) / n_frames, min(n_harmonics, (n_frames - 1) // 2))
    return basis / np.linalg.norm(basis, axis=0)


def rounding_variance(mean: Floats) -> float:
    """Return a variance above 0 and above what rounding leaves in features of this `mean`."""
    return max(1e-20 * float(np.mean(mean**2)), 1e-100)


def floored(variances: Floats) -> Floats:
    """Return each trajectory's variance, raised a little so that it is safe to divide by."""
    return variances + max(_VARIANCE_FLOOR * np.median(variances), 1e-9 * variances.mean())


def _scale(variance: Floats, by_trajectory: Floats, features: FeatureSet) -> Floats:
    """Return the divisors that put the trajectories on a par, with a variance of 1 a part."""
    # A sine and its cosine share a divisor, so that no phase of the stride is special.
    sines, cosines = variance[1::2], variance[2::2]
    by_harmonic = np.vstack([variance[0], np.repeat((sines + cosines) / 2, 2, axis=0)])
    squares = by_harmonic * (1 - 1 / features.detail) + by_trajectory / features.detail
    totals = in_parts(variance / squares, features.n_parts).sum(axis=1)
    return np.sqrt(squares * totals.repeat(variance.shape[1] // features.n_parts))


def in_parts(features: Floats, n_parts: int) -> Floats:
    """Split (..., harmonics, trajectories) by trajectory into (parts, ..., features)."""
    split = np.moveaxis(features.reshape(*features.shape[:-1], n_parts, -1), -2, 0)
    return split.reshape(n_parts, *features.shape[:-2], -1)


def candidates(
    task: Task, data: Prepared, people: Ints, summarize: Callable[[Floats], Floats]
) -> Iterator[Candidates]:
    """Fit each feature set at each of its penalties, and give every fit its vote.

    `summarize` is linear, and takes held-out residuals from the columns of the span to what the
    caller needs of them: (..., problems, outputs, n).
    """
    root, by_size = np.sqrt(data.share)[:, None], rows_by_size(people)

    def squares(columns: Floats) -> Floats:
        return np.einsum("...rr->...", data.span.products(columns, columns))

    spread = squares(data.span.columns) + np.finfo(float).tiny
    close_enough = _CLOSE_ENOUGH["grades" if task.contrasts is None else "classes"]
    by_trajectory = floored(data.variance.sum(axis=0))
    for chosen in chain(*feature_sets(*data.mirror.signs.shape).values()):
        scale = _scale(data.variance, by_trajectory, chosen)
        table = in_parts(data.mirror.damp(data.features / scale, chosen.asymmetry), chosen.n_parts)
        table *= root
        penalties = chosen.penalties / (people.max() + 1)
        path = RidgePath(table, data.span.columns, root, penalties)
        votes, missed = np.empty((chosen.n_parts, len(penalties), len(spread))), np.zeros(())
        for some, misses in path.misses(by_size):
            loss = squares(misses) / spread
            votes[some] = chosen.odds / len(penalties) / (loss + close_enough) ** _SHARPNESS
            missed = missed + np.einsum("pcb,pcbrn->brn", votes[some], summarize(misses))
        moments = data.span.expand(path.moments)
        slopes = (votes.mT @ path.gains)[:, :, None] * moments
        votes = votes.sum(axis=0)
        yield Candidates(chosen, scale, path.axes, moments, slopes, missed, penalties, votes)


def _blend_ridges(task: Task, data: Prepared, people: Ints) -> tuple[Floats, Floats, Floats]:
    """Average the candidates by their votes. The average varies less than the winner would.

    Returns
    -------
    coef : ndarray of shape (problems, outputs, harmonics, trajectories)
    errors : ndarray of shape (problems, walkers, outputs)
        Of each walker, by a fit without that person.
    penalty : ndarray of shape (problems,)
        The candidates' geometric mean.
    """
    n_problems, n_walkers, n_outputs = task.targets.shape
    root = np.sqrt(data.share)[:, None]
    coef = np.zeros((n_problems, n_outputs, *data.mean.shape))
    errors = np.zeros((n_problems, n_outputs, n_walkers))
    log_penalty, total = np.zeros((2, n_problems))
    for fits in candidates(task, data, people, data.span.expand):
        total += fits.votes.sum(axis=0)
        log_penalty += np.log(fits.penalties) @ fits.votes
        errors += fits.misses
        n_parts = fits.chosen.n_parts
        slopes = fits.slopes.reshape(n_parts, n_problems * n_outputs, -1)
        parts = reduce(np.matmul, fits.axes, slopes).reshape(n_parts, *coef.shape[:-1], -1)
        template = np.concatenate(parts, axis=-1)
        coef += data.mirror.damp(template, fits.chosen.asymmetry) / fits.scale

    errors = errors.mT / root / total[:, None, None]
    return coef / total[:, None, None, None], errors, np.exp(log_penalty / total)


def mean_of_others(targets: Floats, share: Floats, people: Ints) -> Floats:
    """Return for each walker the mean of the centred targets of all other people."""
    order = np.argsort(people, kind="stable")
    starts = np.searchsorted(people[order], np.arange(people.max() + 1))
    own = np.add.reduceat((targets * share[:, None])[:, order], starts, axis=1)
    return (-own / (1 - np.bincount(people, share))[:, None])[:, people]


def class_scores(
    contrasts: Floats,
    target_mean: Floats,
    total: Floats,
    explained: Floats,
    held_out: Floats,
    people: Ints,
) -> tuple[Floats, Floats]:
    """Return the map from ridge outputs to discriminant scores: ``outputs @ mixing + offsets``.

    New people score nearer to the overall mean than the training walkers do. Boundaries midway
    between the training classes would favour the larger class, so they are drawn in by as much
    as the held-out outputs are.

    `total`, `explained` and `held_out` are the covariances (problems, outputs, outputs) of the
    targets with themselves, with the fitted outputs and with the held-out ones.
    """
    codes, n_people = contrasts - target_mean, int(people.max()) + 1
    precision = np.linalg.inv(total - explained)
    separation = np.einsum("brs,bsr->b", precision, explained) + 1e-100  # Never 0.
    retained = np.einsum("brs,bsr->b", precision, held_out) / separation
    retained = np.clip(retained, min(codes.shape[1] / n_people, 1), 1)

    mixing = precision @ codes.mT
    centres = codes @ np.linalg.solve(total, explained) * retained[:, None, None]
    offsets = -np.vecdot(centres, mixing.mT) / 2
    # A common scale, on which the classes lie about as far apart as the paper's targets.
    unit = np.trace(total, axis1=1, axis2=2) / separation
    return mixing * unit[:, None, None] @ contrasts, offsets * unit[:, None] @ contrasts
