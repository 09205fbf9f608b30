"""Any walk, be it a video clip, an image or 3-D, as a linear measurement of its features x.

The features are the walker w, and then the clues that only a clip has: the logarithms of its stride
time, its stride length and its limbs' lengths, each over the usual walker's. A measurement is::

    y = H x + noise,    noise ~ N(0, I)

What a walk does not show, such as depth or true size, H maps to nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import solve_triangular

from gaitstyle.core import (
    USUAL_STRIDE_TIME,
    ClipEvidence,
    Cycle,
    Floats,
    camera_matrix,
    fourier_series,
)
from gaitstyle.eigenwalker.cholesky import cholesky
from gaitstyle.eigenwalker.likelihood.population import KNOWN_JOINTS, feature_rows, usual_walker
from gaitstyle.eigenwalker.zhang_troje import N_POSTURES

#: The limbs whose lengths are clues: a joint of the left side or the midline, and its parent.
LIMBS = {
    "head": "neck",
    "neck": "pelvis",
    "left_elbow": "left_shoulder",
    "left_wrist": "left_elbow",
    "left_knee": "left_hip",
    "left_ankle": "left_knee",
    "left_heel": "left_ankle",
    "left_toe": "left_heel",
}
PACE = slice(2)  # of the clues
N_CLUES = PACE.stop + len(LIMBS)

_USUAL_STRIDE_LENGTH = 1300.0  # mm
_CLUE_ERROR = 0.003
_FORESHORTENING_ERROR = 0.5  # of the correction for the view
_SIDE_VIEW = (90.0, 0.0)
_N_PHASES = 24
_VAGUE, _EXACT = 1e-7, 1.0  # precisions, in 1 / mm²


class Measurement(NamedTuple):
    """One walk."""

    matrix: Floats  # H
    values: Floats  # y
    facing: Floats  # the sine and cosine of a clip's azimuth, on which its tracker's bias depends

    def with_noise(self, covariance: Floats) -> Self:
        """Return the measurement of x, if it was taken of x plus noise of this `covariance`."""
        spread = self.matrix @ covariance @ self.matrix.T
        root = cholesky(spread + np.eye(len(spread)))
        both = np.column_stack([self.matrix, self.values])
        white = solve_triangular(root, both, lower=True, check_finite=False)
        return self._replace(matrix=white[:, :-1], values=white[:, -1])

    def residual(self, mean: Floats, bias: Floats) -> Floats:
        """Return y, less what the `mean` walker and the tracker's `bias` (2, features) give."""
        return self.values - self.matrix @ (mean + self.facing @ bias)


def with_clues(walkers: Floats) -> Floats:
    """Return rows of features, with the usual walker's clues."""
    return np.concatenate([walkers, np.zeros((*walkers.shape[:-1], N_CLUES))], axis=-1)


def measure_clip(cycle: Cycle, names: Sequence[str], mean: Floats) -> Measurement:
    """Return what a cycle's evidence says about a walker of the joints `names`.

    A clip shows no size, so it is brought to that of the `mean` walker, and then may have any.
    """
    assert cycle.evidence is not None
    evidence = cycle.evidence.select([name for name in names if name in cycle.evidence.names])
    rows, walker = feature_rows(names, evidence.names), evidence.walker.ravel()

    # The likelihood is flat along the walker's own size, so a walker of no size would fit best.
    heights = np.zeros_like(evidence.walker)
    heights[0, :, 2] = evidence.walker[0, :, 2] - evidence.walker[0, :, 2].mean()
    size = heights.ravel() / np.linalg.norm(heights)
    held = _EXACT * np.outer(size, size) + _VAGUE * np.eye(len(walker))
    root = cholesky(evidence.precision + held)
    values = solve_triangular(root, evidence.information + held @ walker, lower=True)
    scale = (size @ mean[rows]) / (size @ walker)

    azimuths = np.radians(evidence.views[:, 0])
    facing = np.average([np.sin(azimuths), np.cos(azimuths)], axis=1, weights=evidence.strides)
    clues, errors = _clues(cycle.evidence, cycle.duration or np.nan)
    known = np.flatnonzero(np.isfinite(clues))
    matrix = np.zeros((len(walker) + len(known), len(mean) + N_CLUES))
    matrix[: len(walker), rows] = root.T / scale
    matrix[len(walker) :, len(mean) :] = np.diag(1 / errors)[known]

    any_size = np.zeros((2, matrix.shape[1]))
    any_size[0, : len(mean)] = mean
    any_size[1, -len(LIMBS) :] = 1
    whole = Measurement(matrix, np.append(values, (clues / errors)[known]), facing)
    return whole.with_noise(any_size.T @ any_size)


def _clues(evidence: ClipEvidence, stride_time: float) -> tuple[Floats, Floats]:
    """Return a clip's clues, NaN where it lacks one, and their standard errors."""
    own = dict(zip(evidence.names, evidence.lengths, strict=True))
    lengths = [
        own.get(joint, np.nan) if parent in own else np.nan for joint, parent in LIMBS.items()
    ]
    expected = _usual_lengths(evidence.views[0])
    stride_length = evidence.speed * stride_time / np.std(evidence.walker[0, :, 2])
    usual_heights = usual_walker()[0, [KNOWN_JOINTS.index(name) for name in evidence.names], 2]
    pace = [
        stride_time / USUAL_STRIDE_TIME,
        stride_length * np.std(usual_heights) / _USUAL_STRIDE_LENGTH,
    ]
    ratios = np.append(pace, lengths / expected)
    foreshortening = np.append(np.zeros(len(pace)), np.log(expected / _usual_lengths(_SIDE_VIEW)))
    clues = np.log(np.where(ratios > 0, ratios, np.nan))
    errors = np.hypot(_CLUE_ERROR, _FORESHORTENING_ERROR * foreshortening)
    if evidence.speed_error > 0:
        errors[1] = evidence.speed_error / evidence.speed  # that of the stride's length
    return clues, errors


def _usual_lengths(view: Sequence[float] | Floats) -> Floats:
    """Return the median length of each of the :data:`LIMBS` in the usual walker's image."""
    frames = fourier_series(usual_walker() @ camera_matrix(*view).T, _N_PHASES)
    joints, parents = (
        [KNOWN_JOINTS.index(name) for name in end] for end in (LIMBS, LIMBS.values())
    )
    return np.median(np.linalg.norm(frames[:, joints] - frames[:, parents], axis=2), axis=0)


def by_posture(errors: Sequence[float], n_features: int) -> Floats:
    """Return the diagonal covariance of a walker with these errors in its five postures."""
    return np.diag(np.repeat(np.square(errors), n_features // N_POSTURES))
