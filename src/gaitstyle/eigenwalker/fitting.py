"""The fit of walkers to a model: which parts of the pose are unknown, and who solves for them.

Where nothing is unknown the fit is Eq. 9 as it stands; otherwise ``fast/newton.py`` solves it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from gaitstyle.core import Floats, Ints, chunks, thread_map
from gaitstyle.eigenwalker import pose, zhang_troje
from gaitstyle.eigenwalker.clips import fit_clip
from gaitstyle.eigenwalker.fast.newton import Solution, fit_poses
from gaitstyle.eigenwalker.fast.normals import equal_runs, view_order
from gaitstyle.eigenwalker.pose import AZIMUTH, ELEVATION, N_POSE, PHASE, ROLL, SCALE, VIEW
from gaitstyle.eigenwalker.prior import Prior, remembered
from gaitstyle.eigenwalker.walkers import Group, count_walkers

if TYPE_CHECKING:
    from gaitstyle.eigenwalker.model import EigenwalkerModel

_NOISE_STEP = 4  # Misfits get noise variances this factor apart, so that they share matrices.
# Another lab's skeleton leans and turns, which the pretrained model puts down to the camera.
_SKELETON_TILT = np.radians(5)


@dataclass(frozen=True, eq=False)
class ViewFit:
    """The result of :meth:`EigenwalkerModel.fit_views`. Each array has a row a cycle.

    Attributes
    ----------
    signatures : ndarray of shape (n, n_components)
        The weights k of the eigenwalkers, from :func:`zhang_troje.signature` (Eq. 9).
    azimuth, elevation : ndarray of shape (n,)
        Degrees. The azimuth lies between -180 and 180: 0 is the front, 90 the left side.
    azimuth_error, elevation_error : ndarray of shape (n,)
        Standard errors in degrees under the model, widened for a cycle that fits it poorly.
        Zero for a view that was given.
    roll : ndarray of shape (n,)
        Degrees by which the image is turned counterclockwise.
    phase : ndarray of shape (n,)
        The fraction of a stride from the left heel strike to the cycle's first frame.
    scale : ndarray of shape (n,)
        The cycle's units in one unit of the model.
    residual : ndarray of shape (n,)
        The root mean square, over the stride and the joints seen, of the distance between the
        cycle's Fourier series and the fitted walker's image, in the cycle's unit.

    Examples
    --------
    >>> cycles = gs.datasets.make_walkers(21).cycles
    >>> fit = gs.EigenwalkerModel().fit(cycles[:20]).fit_views([cycles[20].project(60, 20)])
    >>> fit.to_frame()[["azimuth", "elevation"]].round(-1)
       azimuth  elevation
    0     60.0       20.0
    """

    signatures: Floats
    azimuth: Floats
    elevation: Floats
    azimuth_error: Floats
    elevation_error: Floats
    roll: Floats
    phase: Floats
    scale: Floats
    residual: Floats

    def to_frame(self) -> pd.DataFrame:
        """Return all but the signatures as a table with a row a cycle."""
        return pd.DataFrame({k: v for k, v in vars(self).items() if k != "signatures"})

    def __repr__(self) -> str:
        return repr(self.to_frame().round(2))


class Fit(NamedTuple):
    """One group's fit. Where position was unknown, its postures and the prior are centred."""

    group: Group
    prior: Prior
    unknowns: list[int]
    solution: Solution


def fit_groups(
    model: EigenwalkerModel, groups: Sequence[Group], *, anywhere: bool = False
) -> Iterator[Fit]:
    """Fit each group of walkers; with `anywhere`, position is unknown even in mm."""
    whole = pose.by_axis(np.vstack([model.mean_, model.components_]))
    for group in groups:
        unknowns = _unknowns(model, group)
        basis = whole if group.seen.all() else np.ascontiguousarray(whole[..., group.seen])
        if anywhere or SCALE in unknowns:
            basis, group = (
                pose.centered(basis),
                group._replace(postures=pose.centered(group.postures)),
            )
        given = np.zeros((len(group.rows), N_POSE))
        if group.postures.shape[1] == 2 and AZIMUTH not in unknowns:
            given[:, VIEW] = np.radians(group.views)
        prior = Prior(basis, model.explained_variance_.copy(), model.noise_variance_)
        solution = _solve(prior, group.postures, given, unknowns)
        if model.noise_variance is None:
            _refit_misfits(solution, prior, group.postures, given, unknowns)
        yield Fit(group, prior, unknowns, solution)


def fit_signatures(model: EigenwalkerModel, groups: Sequence[Group]) -> Floats:
    """Return the signature of each walker, whether 2-D or 3-D."""
    signatures = np.empty((count_walkers(groups), len(model.components_)))
    for fit in fit_groups(model, groups):
        signatures[fit.group.rows] = fit.solution.signatures
        for row, clip in fit.group.clips.items():
            signatures[row] = fit_clip(model, clip).signature
    return signatures


def fit_walkers(
    model: EigenwalkerModel, groups: Sequence[Group]
) -> Iterator[tuple[int, Group, Floats]]:
    """Yield each sample's row and group, and its most probable stride (frames, joints, 3)."""
    for group, _, _, solution in fit_groups(model, groups):
        walkers = zhang_troje.walker(solution.signatures, model.mean_, model.components_)
        for row, walker in zip(group.rows.tolist(), walkers, strict=True):
            if row in group.clips:
                yield row, group, fit_clip(model, group.clips[row]).positions
            else:
                yield row, group, zhang_troje.time_series(walker, model.n_frames_)


def fit_views(model: EigenwalkerModel, groups: Sequence[Group]) -> ViewFit:
    """Return the whole fit of each 2-D walker."""
    n = count_walkers(groups)
    signatures, residual = np.empty((n, len(model.components_))), np.empty(n)
    poses, variances = np.empty((2, n, N_POSE))
    for fit in fit_groups(model, groups):
        rows, solution = fit.group.rows, fit.solution
        noise = np.maximum(model.noise_variance_, solution.cost / fit.group.postures[0].size)
        signatures[rows], poses[rows] = solution.signatures, solution.poses
        variances[rows] = np.abs(solution.spread) * noise[:, None]
        if AZIMUTH in fit.unknowns and model.from_pretrained_:
            variances[rows, VIEW] += _SKELETON_TILT**2
        residual[rows] = _residuals(fit)
        for row, clip in fit.group.clips.items():
            filmed = fit_clip(model, clip)
            signatures[row] = filmed.signature
            if AZIMUTH in fit.unknowns:  # The whole track shows its view better than one image.
                poses[row, VIEW], variances[row, VIEW] = filmed.view, filmed.view_errors**2
    angles = (np.degrees(poses.T) + 180) % 360 - 180
    errors = np.degrees(np.sqrt(variances.T))
    scale = np.exp(poses[:, SCALE])
    return ViewFit(
        signatures,
        azimuth=angles[AZIMUTH],
        elevation=angles[ELEVATION],
        azimuth_error=errors[AZIMUTH],
        elevation_error=errors[ELEVATION],
        roll=angles[ROLL],
        phase=angles[PHASE] / 360 % 1,
        scale=scale,
        residual=residual * scale,
    )


def _unknowns(model: EigenwalkerModel, group: Group) -> list[int]:
    """Return the parts of the pose to fit. An image in mm is upright and in phase, as published."""
    is_image, in_mm = group.postures.shape[1] == 2, group.unit == "mm"
    needs_view = is_image and np.isnan(group.views[0, 0])
    is_unknown = {
        AZIMUTH: needs_view,
        ELEVATION: needs_view,
        ROLL: is_image and not in_mm,
        PHASE: (is_image and not in_mm) or not group.in_step,
        SCALE: not (in_mm and model.unit_ == "mm"),
    }
    return [part for part, unknown in is_unknown.items() if unknown]


def _solve(prior: Prior, observed: Floats, given: Floats, unknowns: Sequence[int]) -> Solution:
    """Fit walkers (n, dims, 5, joints), whose poses (n, 5) are `given` but for the `unknowns`."""
    if unknowns:
        return fit_poses(remembered(prior), observed, given, unknowns)
    solution = Solution.at(given, prior)
    mean, E = pose.as_rows(prior.mean), pose.as_rows(prior.components)
    for view, alike in _rows_by_view(given[:, VIEW]):
        seen = mean, E
        if observed.shape[1] == 2:
            angles = np.degrees(view)
            seen = zhang_troje.project(mean, *angles), zhang_troje.project(E, *angles)
        model = (*seen, prior.eigenvalues, prior.noise_variance)
        for part in chunks(len(alike), mean.size, in_cache=True):
            rows = alike[part]
            walkers = pose.as_rows(observed[rows])
            k = solution.signatures[rows] = zhang_troje.signature(walkers, *model)
            exponent = zhang_troje.log_posterior(walkers, k, *model)
            solution.cost[rows] = -2 * prior.noise_variance * exponent
    return solution


def _rows_by_view(views: Floats) -> Iterator[tuple[Floats, Ints]]:
    """Yield each distinct view with the rows that have it."""
    order = view_order(views)
    for run in equal_runs(views[order]):
        yield views[order[run.start]], order[run]


def _refit_misfits(
    solution: Solution, prior: Prior, observed: Floats, given: Floats, unknowns: Sequence[int]
) -> None:
    """Fit again, trusting the image less, the walkers that are far noisier than assumed.

    Otherwise the depth, which nothing checks, is bent to explain another tracker's joints.
    """
    excess = np.maximum(solution.cost / (observed[0].size * prior.noise_variance), 1)
    levels = np.floor(np.log(excess) / np.log(_NOISE_STEP))
    for level in np.unique(levels[levels > 0]):
        rows = np.flatnonzero(levels == level)
        cautious = replace(prior, noise_variance=prior.noise_variance * _NOISE_STEP ** (level + 1))
        solution.put(rows, _solve(cautious, observed[rows], given[rows], unknowns))


def _residuals(fit: Fit) -> Floats:
    """Return each walker's root-mean-square distance from its fitted image, in the model's unit."""

    def of(part: slice) -> Floats:
        poses, walkers = fit.solution.poses[part], fit.prior.walkers(fit.solution.signatures[part])
        image = pose.transform_axes(pose.cameras(poses, 2), walkers)
        image -= pose.align(fit.group.postures[part], poses, fit.unknowns)
        return pose.root_mean_square(image)

    parts = chunks(len(fit.group.rows), fit.prior.mean.size, in_cache=True)
    return np.concatenate(thread_map(of, parts))
