"""What a fit says about its walker, gathered for the models that identify people."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from gaitstyle.core import (
    ClipEvidence,
    Floats,
    bones,
    fourier_basis,
    fourier_series,
    joint_precision,
    rows_by_joint,
)
from gaitstyle.preprocessing.limbs import foot_columns
from gaitstyle.preprocessing.tracks.fitting import N_POSTURES, Likelihood, Match, WalkerFit
from gaitstyle.preprocessing.tracks.passes import FORWARD, PLACE, Pass
from gaitstyle.preprocessing.vectors import distance

_N_PHASES = 50
_MID_STANCE = 0.3  # of a stride, for which a foot lies flat and moves back at the walker's speed
_STANCE_ERROR = 0.05  # the share by which that speed misses, even for feet that are seen well
_FIXED_CAMERA = (0.7, 1.5)  # the travel over the feet's speed, beyond which the camera follows
_ACROSS = 0.5  # A path that is foreshortened more than this shows little of the travel.
_VAGUE = 1e-6  # 1 / mm²
_NEGLIGIBLE, _MOST_UNKNOWNS = 0.01, 40  # the share of a precision that an unknown takes away
_WHOLE = 0.9  # of a stride


def stride_time(fit: WalkerFit) -> float:
    """Return the seconds a stride, over all passes."""
    cadences = [abs(np.polyfit(one.track.times, one.phases, 1)[0]) for one in fit.passes]
    return 1 / np.average(cadences, weights=[len(one.phases) for one in fit.passes])


def stride_length(fit: WalkerFit) -> tuple[float, bool]:
    """Return the mm a stride, and whether the walker travels through a fixed camera's view."""
    by_feet, travel = _by_feet(fit)[0], _mean_travel(fit)
    overground = _FIXED_CAMERA[0] * by_feet < travel < _FIXED_CAMERA[1] * by_feet
    return float(travel if overground else by_feet), bool(travel > by_feet * _FIXED_CAMERA[0] / 2)


def stride_length_error(fit: WalkerFit) -> float:
    """Return its standard error, as a share of it.

    The travel is believed only as far as the feet bear it out, so theirs is the error that counts.
    """
    (by_feet, slopes), travel = _by_feet(fit), _mean_travel(fit)
    _, blocks, U = fit.likelihood
    root = cho_factor(joint_precision(blocks, U) + fit.prior.precision)
    unseen = np.sqrt(slopes @ cho_solve(root, slopes)) / by_feet
    disagreement = np.log(travel / by_feet) / 2 if travel > _FIXED_CAMERA[0] * by_feet else 0
    # From above, the walker's height is foreshortened by an angle that is itself a guess.
    from_above = min(1 - np.cos(np.radians(one.view()[1])) for one in fit.passes)
    return float(np.linalg.norm([unseen, disagreement, from_above, _STANCE_ERROR]))


def _by_feet(fit: WalkerFit) -> tuple[float, Floats]:
    """Return the mm a stride at the standing feet's speed, and its slopes by the main postures."""
    basis = fourier_basis(np.arange(_N_PHASES) / _N_PHASES, len(fit.walker) // 2)
    reach, feet = round(_MID_STANCE * _N_PHASES), foot_columns(fit.names)
    backward = (basis - np.roll(basis, -reach, axis=0)) * _N_PHASES / reach
    # The stance is the stretch over which a foot goes back furthest.
    stances = (backward @ fit.walker[:, feet, 0]).argmax(axis=0)
    slopes = np.zeros_like(fit.walker)
    slopes[:, feet, 0] = backward[stances].T / len(feet)
    return float(np.vdot(slopes, fit.walker)), slopes[:N_POSTURES].ravel()


def _mean_travel(fit: WalkerFit) -> float:
    travels = [_travel(*each) for each in zip(fit.passes, fit.matches, strict=True)]
    return float(np.average(travels, weights=[len(one.phases) for one in fit.passes]))


def _travel(one: Pass, match: Match) -> float:
    """Return the mm a stride along the path, with the image's drift as far as it goes that way."""
    forward, *drift = np.polyfit(one.phases, one.quantities[:, [FORWARD, *PLACE]], 1)[0]
    way = match.image.by_quantity[..., FORWARD].mean(axis=(0, 1))
    return float(forward + way @ drift / max(way @ way, _ACROSS**2))


def _view_errors(fit: WalkerFit) -> Floats:
    """Return the standard errors (passes, 2) of the views, with the walker integrated out."""
    _, blocks, U = fit.likelihood
    root, variances = cho_factor(joint_precision(blocks, U) + fit.prior.precision), []
    for one, (inverse, coupling, _) in zip(fit.passes, fit.eliminated, strict=True):
        own = one.view_slopes() @ inverse.T
        by_walker = own @ coupling
        variances.append(np.diag(own @ own.T + by_walker @ cho_solve(root, by_walker.T)))
    return np.sqrt(variances)


def _lengths(fit: WalkerFit, one: Pass) -> Floats:
    """Return the median length in a pass's image of the bone above each joint, of either side."""
    keypoints = np.where(one.track.confidence[..., None] > 0, one.keypoints / one.sizes, np.nan)
    lengths = np.full(len(fit.names), np.nan)
    for start, end in bones(fit.names):
        starts, ends = (keypoints[:, [j, fit.others[j]]].reshape(-1, 2) for j in (start, end))
        lengths[end] = distance(starts, ends)
    return lengths


def deviations(fit: WalkerFit, index: int, rows: slice, n_harmonics: int) -> Floats:
    """Return the Fourier series (postures, joints, 2) of the misfit in some frames of a pass."""
    match = fit.matches[index]
    basis = fourier_basis(fit.passes[index].phases[rows], n_harmonics)
    weighted = match.weight[rows].T[:, None] * basis.T
    # One frame's worth of a ridge holds a joint that is hidden in these frames at the mean.
    normal = weighted @ basis + np.eye(basis.shape[1]) / 2
    series = np.linalg.solve(normal, weighted @ match.misfit[rows].transpose(1, 0, 2))
    return series.transpose(1, 0, 2)


def gather_evidence(fit: WalkerFit) -> ClipEvidence:
    """Describe a fit, with its longest pass first."""
    lengths = np.array([one.n_strides for one in fit.passes])
    order = np.argsort(-lengths, kind="stable")
    share = np.concatenate([match.share for match in fit.matches])
    seen = np.concatenate([one.track.confidence > 0 for one in fit.passes])
    confidence = share.sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
    speed = stride_length(fit)[0] / stride_time(fit)
    return ClipEvidence(
        fit.names,
        fit.walker[:N_POSTURES],
        *_compressed(fit.without_detail(), fit.walker[:N_POSTURES].ravel()),
        views=np.array([fit.passes[i].view() for i in order]),
        view_errors=_view_errors(fit)[order],
        strides=lengths[order],
        lengths=_lengths(fit, fit.passes[order[0]]),
        seen=seen.mean(axis=0),
        noise=np.linalg.norm(fit.noise, axis=1) / np.sqrt(np.where(confidence, confidence, 1)),
        spread=_spread(fit),
        stride_time_spread=_stride_time_spread(fit),
        speed=speed,
        speed_error=speed * stride_length_error(fit),
        detail=fit.walker[N_POSTURES:],
    )


def _compressed(likelihood: Likelihood, walker: Floats) -> Likelihood:
    """Keep those combinations of the passes' unknowns that cost the walker any precision."""
    information, blocks, U = likelihood
    rows = rows_by_joint(len(blocks))
    roots = np.linalg.cholesky(blocks + _VAGUE * np.eye(rows.shape[1]))
    whitened = np.linalg.solve(roots, U.T[rows]).reshape(rows.size, -1)
    _, sizes, combinations = np.linalg.svd(whitened, full_matrices=False)
    kept = (combinations[sizes**2 > _NEGLIGIBLE] @ U)[:_MOST_UNKNOWNS]
    # The slope at the fitted walker stays as it was.
    return Likelihood(information + (U @ walker) @ U - (kept @ walker) @ kept, blocks, kept)


def _spread(fit: WalkerFit) -> Floats:
    """Return the root mean square by which each joint's single strides differ from the mean."""
    series = []
    for index, one in enumerate(fit.passes):
        progress = np.abs(one.phases - one.phases[0])
        edges = np.searchsorted(progress, np.arange(int(progress[-1] + 1 - _WHOLE) + 1))
        series += [deviations(fit, index, rows, 1) for rows in map(slice, edges[:-1], edges[1:])]
    if len(series) < 2:
        return np.full(len(fit.names), np.nan)
    variances = np.var(fourier_series(np.array(series), _N_PHASES), axis=0, ddof=1)
    return np.sqrt(variances.mean(axis=0).sum(axis=1))


def _stride_time_spread(fit: WalkerFit) -> float:
    seconds: list[float] = []
    for one in fit.passes:
        progress = np.abs(one.phases - one.phases[0])
        seconds += list(np.diff(np.interp(np.arange(progress[-1]), progress, one.track.times)))
    return float(np.std(seconds, ddof=1)) if len(seconds) > 1 else np.nan
