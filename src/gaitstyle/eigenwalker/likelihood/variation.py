"""How walkers vary: between people, and between the walks of one person.

Walkers are rows of 5 x joints x 3 numbers here. Every constant is a ratio, so nothing depends on
the unit.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from gaitstyle.core import Floats, Ints, person_folds
from gaitstyle.eigenwalker.zhang_troje import N_POSTURES, principal_axes

#: Of a stride. Real cycles that start at the left heel strike are up to 0.13 off the mean walker.
FAR_OUT_OF_STEP = 0.15
_OUT_OF_STEP = 0.03  # 19 in 20 of them are within this, and a shift of 0.06 spoils a match.
_N_FOLDS = 3
_N_TRAITS = 100  # Fainter ones count as noise, which bounds the time of a score.
N_ADAPTED_TRAITS = 150  # An adapted covariance is in blocks, and so spreads over more directions.
_BLOCK_SHARES = np.linspace(0.05, 1, 20)  # the candidates for s and t in `shrunk_covariance`
_DIAGONAL_SHARES = (0.05, 0.3)
# Until repeated walks say otherwise, walks differ by these shares of the population's variance:
# little in the mean posture, which is mostly build, and more in the movement.
_ASSUMED_WITHIN = (0.1, 0.3, 0.3, 0.5, 0.5)
_ASSUMED_WALKS = 10  # The assumption weighs as much as this many repeated walks.
_ASSUMED_TAIL, _TAILS = 20.0, (4, 100)  # From very heavy to practically Gaussian.
_LEAST_PERSONAL = 0.1  # of a trait's variance, that is never put down to the walks' noise
_ADULT_SIZE_CV = 0.06  # Adults of both sexes are about 1.7 m tall, give or take 0.1 m.
_WALK_SIZE_CV = 0.005  # One person's size varies only by the error of measuring it.
# Shares of the mean posture's spread, which is about 300 mm.
_FINEST_DETAIL = 0.003
_PLACEMENT_AT_HOME, PLACEMENT_ELSEWHERE = 0.02, 0.1  # of joint centres


class Variation(NamedTuple):
    """The two-covariance model, w = w̄ + T z + ε.

    Attributes
    ----------
    traits : ndarray of shape (n_traits, n_features)
        Tᵀ. A person is a sum of these, with standard normal weights.
    within : ndarray of shape (n_features, n_features)
        W, the covariance of one person's walks.
    tail : float
        Student's degrees of freedom for a walk's noise; low where some walks are far worse.
    shrinkage : tuple of float
        How far the covariances between and within people were drawn towards their blocks.
    timing : float
        The share of a stride beyond which a 3-D cycle is taken to be cut at another event.
    calibrated : bool
        Whether scores are tempered into odds that hold, or left as Gaussian likelihood ratios.
    clip_odds : bool
        Whether the odds between video clips allow for a change of view, place or clothes.
    """

    traits: Floats
    within: Floats
    tail: float
    shrinkage: tuple[float, float]
    timing: float = FAR_OUT_OF_STEP  # The defaults are those of files of format 1.
    calibrated: bool = False
    clip_odds: bool = False  # as in format 2 too


def _spread(mean: Floats) -> float:
    """Return the variance of the mean posture's joints about their centre."""
    return float(mean.reshape(N_POSTURES, -1, 3)[0].var(axis=0).mean())


def noise_floor(mean: Floats) -> float:
    """Return the variance below which no recording is trusted."""
    return _spread(mean) * _FINEST_DETAIL**2


def _fold_scatters(rows: Floats, people: Ints) -> tuple[Floats, list[int]]:
    """Return the scatter matrix and the size of each fold of whole people."""
    folds = person_folds(np.arange(people.max() + 1), _N_FOLDS)[people]
    parts = (rows[folds == fold] for fold in range(_N_FOLDS))
    sizes = np.bincount(folds, minlength=_N_FOLDS).tolist()
    return np.array([part.T @ part for part in parts]), sizes


def noise_variance(walkers: Floats, people: Ints, mean: Floats, n_components: int) -> float:
    """Return σ²: what the eigenwalkers leave of held-out people, for each remaining dimension."""
    scatters, sizes = _fold_scatters(walkers, people)
    total, left, room = scatters.sum(axis=0), 0.0, 0
    for scatter, size in zip(scatters, sizes, strict=True):
        axes, _ = principal_axes(total - scatter, n_components)
        left += scatter.trace() - np.vdot(axes @ scatter, axes)
        room += size * (len(total) - len(axes))
    return max(left / max(room, 1), noise_floor(mean))


def blocks(covariance: Floats, diagonal_share: float = _DIAGONAL_SHARES[-1]) -> Floats:
    """Keep only how joints vary together within one Fourier posture and one axis."""
    posture, _, axis = np.indices((N_POSTURES, len(covariance) // (3 * N_POSTURES), 3))
    block = (3 * posture + axis).ravel()
    mask = (1 - diagonal_share) * (block[:, None] == block)
    np.fill_diagonal(mask, 1)
    return covariance * mask


def shrunk_covariance(rows: Floats, people: Ints, floor: float) -> tuple[Floats, float]:
    """Shrink the covariance S of centred `rows` as far as makes held-out people likeliest.

    Return ``(1 - s) S + s ((1 - t) blocks(S) + t diag(S))`` for the best s and t, and s.
    """
    scatters, sizes = _fold_scatters(rows, people)
    total, ridge = scatters.sum(axis=0), floor * np.eye(rows.shape[1])
    losses = np.zeros((len(_DIAGONAL_SHARES), len(_BLOCK_SHARES)))
    for scatter, size in zip(scatters, sizes, strict=True):
        if size in (0, len(rows)):
            continue
        covariance = (total - scatter) / (len(rows) - size) + ridge
        for loss, diagonal_share in zip(losses, _DIAGONAL_SHARES, strict=True):
            # One joint diagonalization serves every share.
            target = blocks(covariance, diagonal_share)
            ratios, axes = linalg.eigh(covariance, target)
            variances = np.outer(1 - _BLOCK_SHARES, ratios) + _BLOCK_SHARES[:, None]
            held_out = np.vecdot(axes.T, axes.T @ scatter)
            loss += (held_out / variances + size * np.log(variances)).sum(axis=1)
            loss += size * np.linalg.slogdet(target)[1]
    # Ties, as with too few people for a fold, go to the most cautious candidate.
    i, j = np.argwhere(losses == losses.min())[-1]
    covariance, share = total / len(rows) + ridge, float(_BLOCK_SHARES[j])
    return (1 - share) * covariance + share * blocks(covariance, _DIAGONAL_SHARES[i]), share


def _person_means(walkers: Floats, people: Ints, weights: Floats) -> Floats:
    shares = weights / np.bincount(people, weights)[people]
    return sparse.csr_array((shares, (people, np.arange(len(people))))) @ walkers


def _walk_weights(deviations: Floats, floor: float) -> tuple[Floats, float]:
    """Return a weight for each walk, low if it strays far, and the tail that the strays show."""
    covariance = blocks(deviations.T @ deviations / len(deviations))
    precision = np.linalg.inv(covariance + floor * np.eye(len(covariance)))
    distances = 1 + np.vecdot(deviations @ precision, deviations)
    # The logarithm of a chi-square with v degrees of freedom has a variance near 2 / v.
    tail = np.clip(2 / max(np.log(distances).var(), np.finfo(float).eps), *_TAILS)
    return np.minimum(1, np.median(distances) / distances), float(tail)


def split_variation(
    walkers: Floats, people: Ints, mean: Floats, sized: bool
) -> tuple[Variation, Variation]:
    """Estimate what varies between people and what varies between one person's walks.

    B is the shrunk covariance of the people's mean walks, and W that of the walks about those
    means, with strays weighted down. The traits are the directions in which B most exceeds W.

    Parameters
    ----------
    walkers : ndarray of shape (n, n_features)
        Less their `mean`. Their mean postures are centred in place.
    people : ndarray of shape (n,)
        Each walker's person, numbered from 0.
    mean : ndarray of shape (n_features,)
    sized : bool
        Whether the walkers show their true sizes; if not, adults' spread in size is assumed.

    Returns
    -------
    home, away : Variation
        For walkers of the same set-up, and a broader one for those of another.
    """
    standing = walkers.reshape(len(walkers), N_POSTURES, -1, 3)[:, 0]
    standing -= standing.mean(axis=1, keepdims=True)  # A walker's place says nothing of who it is.
    floor, counts = noise_floor(mean), np.bincount(people)
    repeated = np.flatnonzero(counts[people] > 1)
    owners = people[repeated]
    unbias = np.sqrt(counts[owners] / (counts[owners] - 1))[:, None]
    weights, tail = np.ones(len(walkers)), _ASSUMED_TAIL
    means = _person_means(walkers, people, weights)
    if len(repeated):
        weights[repeated], tail = _walk_weights((walkers[repeated] - means[owners]) * unbias, floor)
        means = _person_means(walkers, people, weights)

    between, between_share = shrunk_covariance(means, np.arange(len(means)), floor)
    assumed = np.repeat(_ASSUMED_WITHIN, len(mean) // N_POSTURES)
    within, within_share = assumed * blocks(between), 1.0
    if len(repeated):
        deviations = walkers[repeated] - means[owners]
        deviations *= unbias * np.sqrt(weights[repeated, None])
        seen, within_share = shrunk_covariance(deviations, owners, floor)
        trust = 1 / (1 + _ASSUMED_WALKS / (len(walkers) - len(counts)))
        within = trust * seen + (1 - trust) * within
    if not sized:
        between += np.outer(mean, mean) * _ADULT_SIZE_CV**2
        within += np.outer(mean, mean) * _WALK_SIZE_CV**2
    leak, shrinkage = float(np.mean(1 / counts)), (between_share, within_share)
    return variations(mean, between, within, leak, tail, shrinkage, _N_TRAITS)


def variations(
    mean: Floats,
    between: Floats,
    within: Floats,
    leak: float = 0.0,
    tail: float = _ASSUMED_TAIL,
    shrinkage: tuple[float, float] = (1.0, 1.0),
    n_traits: int = N_ADAPTED_TRAITS,
) -> tuple[Variation, Variation]:
    """Return the variation at home and away, where `between` holds the share `leak` of `within`."""

    def variation(error: float) -> Variation:
        traits, noise = leading_traits(between + placement(mean, error), within, n_traits, leak)
        return Variation(
            traits, noise, tail, shrinkage, _OUT_OF_STEP, calibrated=True, clip_odds=True
        )

    return variation(_PLACEMENT_AT_HOME), variation(PLACEMENT_ELSEWHERE)


def placement(mean: Floats, error: float) -> Floats:
    """Return the covariance of joint centres that lie elsewhere than the training people show."""
    in_mean_posture = np.arange(len(mean)) < len(mean) // N_POSTURES
    return np.diag(in_mean_posture) * _spread(mean) * error**2


def leading_traits(
    between: Floats, within: Floats, n_traits: int, leak: float = 0.0
) -> tuple[Floats, Floats]:
    """Solve B v = r W v; return the leading √r W v as the rows of Tᵀ, and W with the rest added.

    A person's mean walk still holds the share `leak` of W, which is taken off each ratio r.
    """
    ratios, axes = linalg.eigh(between, within)
    ratios = np.maximum(ratios - leak, np.abs(ratios) * _LEAST_PERSONAL)
    traits = (within @ axes * np.sqrt(ratios)).T[::-1]
    faint = traits[n_traits:].copy()
    return traits[:n_traits].copy(), within + faint.T @ faint


def less_noise(between: Floats, within: Floats, leak: float) -> Floats:
    """Return `between` without the share `leak` of `within`, but still a covariance."""
    traits, _ = leading_traits(between, within, len(between), leak)
    return traits.T @ traits
