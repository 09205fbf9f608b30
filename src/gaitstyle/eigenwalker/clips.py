"""What a model makes of a video clip, whose evidence takes the place of a camera and its image."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.linalg import block_diag

from gaitstyle.core import ClipEvidence, Cycle, Floats, fourier_series
from gaitstyle.eigenwalker import pose, zhang_troje
from gaitstyle.eigenwalker.likelihood.measurement import N_CLUES, measure_clip
from gaitstyle.eigenwalker.pose import N_POSE, PHASE, SCALE, VIEW
from gaitstyle.eigenwalker.zhang_troje import N_POSTURES

if TYPE_CHECKING:
    from gaitstyle.eigenwalker.model import EigenwalkerModel

_N_STEPS = 3
# Real walkers do not face quite where they go, as the fit to a track assumes.
_WIDENING, _WIDENING_IN_FORMAT_2 = 1.2, 2.3


class ClipFit(NamedTuple):
    """One clip under a model."""

    signature: Floats
    positions: Floats  # (frames, joints, 3)
    view: Floats  # azimuth and elevation in radians
    view_errors: Floats


def fit_clip(model: EigenwalkerModel, clip: Cycle) -> ClipFit:
    """Return Eq. 9 for a clip, with the most probable walker and the view that suits it.

    The walker also keeps what the clip shows beyond the eigenwalkers and beyond two harmonics.
    """
    evidence = clip.evidence
    assert evidence is not None
    E, variances = model.components_, model.explained_variance_
    spread = E.T * variances @ E + model.noise_variance_ * np.eye(E.shape[1])
    walk = measure_clip(clip, model.names_, model.mean_)
    white = walk.with_noise(block_diag(spread, np.eye(N_CLUES)))
    matrix = white.matrix[:, :-N_CLUES]
    deviation = white.values - matrix @ model.mean_
    pull = deviation @ matrix
    k = variances * (E @ pull)
    view, errors = np.radians([evidence.views[0], evidence.view_errors[0]])
    if not len(evidence.detail):  # A clip from a file of format 2 answers as it did.
        positions = zhang_troje.time_series(model.mean_ + k @ E, model.n_frames_)
        return ClipFit(k, positions, view, _WIDENING_IN_FORMAT_2 * errors)

    walker = model.mean_ + spread @ pull
    positions = zhang_troje.time_series(walker, model.n_frames_)
    shown = [name for name in model.names_ if name in evidence.names]
    own, in_clip = ([names.index(n) for n in shown] for names in (model.names_, evidence.names))
    placed = _pose_in_clip(pose.by_axis(walker)[..., own], evidence, in_clip)
    phases = np.arange(model.n_frames_) / model.n_frames_ - placed[PHASE] / (2 * np.pi)
    detail = np.pad(evidence.detail[:, in_clip], [(N_POSTURES, 0), (0, 0), (0, 0)])
    positions[:, own] += fourier_series(detail, phases) / np.exp(placed[SCALE])

    # A model of another tracker's joints fits poorly, and knows the view no better than the clip.
    misfit = max(float(deviation @ deviation / np.vdot(matrix @ spread, matrix)), 1)
    view += (placed[VIEW] - view) / misfit
    return ClipFit(k, positions, view, _WIDENING * np.sqrt(misfit) * errors)


def _pose_in_clip(walker: Floats, evidence: ClipEvidence, joints: list[int]) -> Floats:
    """Return the pose in which a `walker` (3, 5, joints) looks like the clip's own.

    A clip fixes its walker's image far better than the depth or the view. So a model that knows
    the depth better knows the view better too.
    """
    walker = pose.centered(walker)
    fitted = pose.centered(pose.by_axis(evidence.walker[:, joints].ravel()))
    poses, everything = np.zeros((1, N_POSE)), list(range(N_POSE))
    poses[:, VIEW] = np.radians(evidence.views[0])
    poses[:, PHASE] = 2 * np.pi * pose.phase_lags(fitted[None], walker)
    poses[:, SCALE] = np.log(fitted.std() / walker.std())
    observed = pose.transform_axes(pose.cameras(poses, 2), fitted)
    for _ in range(_N_STEPS):
        images = pose.image_and_tangents(walker, pose.cameras(poses, 2)[0], everything)
        image, *tangents = images.reshape(1 + N_POSE, -1)
        misfit = pose.align(observed, poses, everything).ravel() - image
        poses += np.linalg.lstsq(np.transpose(tangents), misfit)[0]
    return poses[0]
