"""The fit of one Fourier walker to all passes of a track.

A keypoint is the image of its own joint or of the other side's, plus Student's noise, whose
variance is that joint's over the keypoint's confidence. Expectation maximization weighs the two
origins and estimates the noise. In turn, a Gauss-Newton step moves the walker and every pass's
unknowns together; the latter are eliminated pass by pass, so the time is linear in the frames.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from gaitstyle.core import Floats, fourier_basis, joint_precision, rows_by_joint
from gaitstyle.preprocessing.tracks.passes import Image, Pass
from gaitstyle.preprocessing.tracks.usual import opposites, usual_walker

#: Those of the first two harmonics. The higher ones are detail, of which the prior knows nothing.
N_POSTURES = 5
N_HARMONICS = 6

_DETAIL = np.repeat([12.0, 6.0, 3.0, 2.0], 2)  # mm: the spread of harmonics 3 to 6
_MAIN, _HIGHER = slice(3 * N_POSTURES), slice(3 * N_POSTURES, None)  # of a joint's coefficients
_CLOSE_SPREADS = np.append(np.full(N_POSTURES, 25.0), 2 * _DETAIL)  # mm from the cautious fit
_CLOSE_SAMPLES, _CLOSE_ITERATIONS = 50, 3
_TAIL = 4.0  # Student's degrees of freedom
_FIRST_NOISE, _LEAST_NOISE = 70.0, 1.0  # mm
_RAREST = 0.002  # the least share of a joint's keypoints that are exchanged, or that are not
_POOLED = 5.0  # keypoints' worth of the whole body's noise in each joint's
# Errors more alike than this are a poor fit's, which the data must be able to mend.
_MOST_CORRELATION, _LEAST_OF_JOINTS = 0.8, 0.25
_MOST_SAMPLES = 10  # independent ones a stride, since no two strides are quite alike
_STEPS_BEFORE_SHAKE = 3  # Before, it would take over a part of the path.
_CLEAR_SHAKE = 16  # times the variance of the joints' mean misfit that their own noise explains
_MOST_ITERATIONS = 20
_SETTLED = 0.03  # of the noise: a step that moves the image less than this is the last


class Match(NamedTuple):
    """The keypoints of one pass, given to the walker's joints: arrays of (frames, joints, ...)."""

    image: Image
    exchanged: Floats  # the probability that a keypoint is the other side's
    share: Floats  # how many keypoints, counted by their confidence, the joint has
    weight: Floats  # the same, with outliers weighted down
    misfit: Floats  # (frames, joints, 2): their mean, less the image, in the walker's mm
    squares: Floats  # (frames, joints, 2): their weighted squared misfits


class Likelihood(NamedTuple):
    """That of the walker's first five postures, as :class:`ClipEvidence` describes it."""

    information: Floats
    blocks: Floats
    unknowns: Floats


class Eliminated(NamedTuple):
    """The normal equations of one pass's unknowns, whose precision given the walker is L Lᵀ."""

    inverse: Floats  # L⁻¹
    coupling: Floats  # L⁻¹ times their coupling with the walker
    pull: Floats  # L⁻¹ times their gradient


class _Equations(NamedTuple):
    """The normal equations of one pass. A joint's coefficients are all its postures by 3 axes."""

    blocks: Floats  # (joints, coefficients, coefficients)
    pulls: Floats  # (joints, coefficients)
    eliminated: Eliminated
    detail_coupling: Floats  # (joints, higher coefficients, unknowns)


class WalkerFit:
    """The walker, the passes and the noise, as far as they have been fitted."""

    def __init__(self, passes: list[Pass]) -> None:
        self.passes = passes
        self.names = passes[0].track.names
        self.prior = usual_walker(self.names)
        self.others = opposites(self.names)
        self.walker = np.zeros((2 * N_HARMONICS + 1, len(self.names), 3))
        self.walker[:N_POSTURES] = self.prior.mean
        self.noise = np.full((len(self.names), 2), _FIRST_NOISE)
        self.n_steps = 0
        self.independent = 0.5  # what a frame is worth, since neighbours err alike
        self.matches = [self._match(one) for one in passes]

    def run(self, n_iterations: int = _MOST_ITERATIONS) -> None:
        """Improve the fit until it settles."""
        for _ in range(n_iterations):
            before = np.concatenate([match.image.points for match in self.matches])
            self._step()
            self.n_steps += 1
            self.matches = [self._match(one) for one in self.passes]
            self._estimate_noise()
            if self.n_steps >= _STEPS_BEFORE_SHAKE:
                self.matches = list(map(self._steadied, self.passes, self.matches))
            moved = np.concatenate([match.image.points for match in self.matches]) - before
            if np.sqrt(np.mean(np.square(moved / self.noise))) < _SETTLED:
                break

    def _match(self, one: Pass) -> Match:
        """Weigh each keypoint as its own joint's and as the other side's."""
        image, confidence = one.image(self.walker), one.track.confidence
        keypoints = one.keypoints - one.shake
        # First each joint's own keypoint, and then the one that is labelled as the other side's.
        misfits = (np.array([keypoints, keypoints[:, self.others]]) - image.points) / one.sizes
        confidences = np.array([confidence, confidence[:, self.others]])
        distances = confidences * (np.square(misfits / self.noise) @ np.ones(2))
        density = (1 + distances / _TAIL) ** -(_TAIL / 2 + 1) / self.noise.prod(axis=1)
        as_own = (1 - one.exchanges) * density[0]
        as_other = one.exchanges * density[1][:, self.others]
        exchanged = as_other / (as_own + as_other)
        shares = confidences * [1 - exchanged, exchanged[:, self.others]]
        weights = shares * (_TAIL + 2) / (_TAIL + distances)
        weighted, weight = weights[..., None] * misfits, weights.sum(axis=0)
        misfit = weighted.sum(axis=0) / np.where(weight > 0, weight, 1)[..., None]
        squares = (weighted * misfits).sum(axis=0)
        return Match(image, exchanged, shares.sum(axis=0), weight, misfit, squares)

    def _steadied(self, one: Pass, match: Match) -> Match:
        """Estimate the shake of the whole image in each frame, as a random effect; take it off."""
        precisions = match.weight[..., None] / self.noise**2
        precision = precisions.sum(axis=1, keepdims=True)
        before = one.shake / one.sizes
        shift = before + (precisions * match.misfit).sum(axis=1, keepdims=True) / precision
        variance = np.maximum(np.mean(shift**2 - _CLEAR_SHAKE / precision, axis=0), 0)
        shake = shift * variance / (variance + 1 / precision)
        one.shake = shake * one.sizes
        return match._replace(misfit=match.misfit + before - shake)

    def _estimate_noise(self) -> None:
        """Estimate each joint's noise and exchanges, and how alike neighbouring frames err."""
        seen = np.concatenate([one.track.confidence > 0 for one in self.passes])
        weight, misfit, squares = (
            np.concatenate([getattr(match, name) for match in self.matches])
            for name in ("weight", "misfit", "squares")
        )
        counts, squares = seen.sum(axis=0), squares.sum(axis=0)
        pooled = squares.sum(axis=0) / counts.sum()
        variance = (squares + _POOLED * pooled) / (counts + _POOLED)[:, None]
        self.noise = np.sqrt(variance + _LEAST_NOISE**2)

        for one, match in zip(self.passes, self.matches, strict=True):
            seen = one.track.confidence > 0
            n_seen, n_exchanged = seen.sum(axis=0), (match.exchanged * seen).sum(axis=0)
            rates = (n_exchanged + n_exchanged[self.others]) / (n_seen + n_seen[self.others] + 1)
            one.exchanges = rates.clip(_RAREST, 1 - _RAREST)

        n_strides = sum(one.n_strides for one in self.passes)
        errors = misfit / self.noise * np.sqrt(weight)[..., None]
        self.independent = _independent_share(errors.reshape(len(errors), -1), n_strides)

    def _step(self) -> None:
        """Take one Gauss-Newton step, with each pass's unknowns eliminated (Schur's complement)."""
        rows = rows_by_joint(len(self.names))
        equations = list(map(self._equations, self.passes, self.matches))
        blocks = np.sum([each.blocks for each in equations], axis=0)
        pulls = np.sum([each.pulls for each in equations], axis=0)
        self.eliminated = [each.eliminated for each in equations]
        U = np.concatenate([each.coupling for each in self.eliminated])
        pull = -np.concatenate([each.pull for each in self.eliminated]) @ U
        pull[rows] += pulls[:, _MAIN]
        precision = joint_precision(blocks[:, _MAIN, _MAIN], U)
        walker = self.walker[:N_POSTURES].ravel()
        self.likelihood = Likelihood(pull + precision @ walker, blocks[:, _MAIN, _MAIN], U)

        pull += self.prior.precision @ (self.prior.mean.ravel() - walker)
        root = cho_factor(precision + self.prior.precision, check_finite=False)
        step = cho_solve(root, pull, check_finite=False)
        steps = [(each.pull - each.coupling @ step) @ each.inverse for each in self.eliminated]
        share = min(map(Pass.allowed_share, self.passes, steps))
        self.walker[:N_POSTURES] += share * step.reshape(N_POSTURES, -1, 3)

        # The higher harmonics are nearly orthogonal to all that, and take what it leaves.
        pulls = pulls[:, _HIGHER] - (blocks[:, _HIGHER, _MAIN] @ step[rows, None])[..., 0]
        for one, own, each in zip(self.passes, steps, equations, strict=True):
            one.move(share * own, np.square(each.eliminated.inverse).sum(axis=0))
            pulls -= each.detail_coupling @ own
        detail = self.walker[N_POSTURES:]
        self.detail_blocks = blocks[:, _HIGHER, _HIGHER]
        detail += share * _ridge_step(self.detail_blocks, pulls, detail, _DETAIL)

    def without_detail(self) -> Likelihood:
        """Return the likelihood with the detail integrated out, not merely fitted.

        A nearer camera sees the walker from more sides, so more of the detail can follow the noise,
        and the best fit puts the camera too near. The integral charges each camera half the log
        determinant of the detail's precision. Its slope moves the cameras, and so the walker.
        """
        covariances = np.linalg.inv(self.detail_blocks + np.diag(np.repeat(_DETAIL**-2, 3)))
        covariances = covariances.reshape(-1, len(_DETAIL), 3, len(_DETAIL), 3)
        pull = np.zeros_like(self.prior.mean)
        for one, match, own in zip(self.passes, self.matches, self.eliminated, strict=True):
            basis = fourier_basis(one.phases, N_HARMONICS)[:, N_POSTURES:]
            doubts = np.einsum("tp,jpaqb,tq->tjab", basis, covariances, basis, optimize=True)
            weights = self.independent * match.weight[..., None] / (self.noise * one.sizes) ** 2
            by_depth = weights[..., None] * (match.image.by_joint @ doubts)
            slopes = one.perspective_slopes(self.walker, by_depth)
            pull += (own.inverse @ slopes @ own.coupling).reshape(pull.shape)
        pull[0] -= pull[0].mean(axis=0)  # To move walker and camera together changes nothing.
        return self.likelihood._replace(information=self.likelihood.information + pull.ravel())

    def follow_keypoints(self) -> None:
        """Hold the passes still, and let each joint follow its keypoints more closely.

        The cameras need a cautious fit, but a cycle must show an unusual gait as it is.
        """
        cautious = self.walker.copy()
        n_frames = sum(len(one.phases) for one in self.passes)
        self.independent = min(
            1, _CLOSE_SAMPLES * sum(one.n_strides for one in self.passes) / n_frames
        )
        for _ in range(_CLOSE_ITERATIONS):
            whitened = map(self._whitened, self.passes, self.matches)
            own = [_joint_equations(by_walker, misfit) for by_walker, _, misfit in whitened]
            blocks, pulls = (np.sum(each, axis=0) for each in zip(*own, strict=True))
            self.walker += _ridge_step(blocks, pulls, self.walker - cautious, _CLOSE_SPREADS)
            self.matches = [self._match(one) for one in self.passes]

    def _equations(self, one: Pass, match: Match) -> _Equations:
        by_walker, by_unknown, misfit = self._whitened(one, match)
        flat = by_unknown.reshape(misfit.size, -1)
        mean, precision = one.prior()
        root = np.linalg.cholesky(flat.T @ flat + np.diag(precision))
        inverse = solve_triangular(root, np.eye(len(root)), lower=True, check_finite=False)
        couplings = by_walker.mT @ by_unknown
        coupling = np.empty((self.prior.mean.size, len(root)))
        coupling[rows_by_joint(len(self.names))] = couplings[:, _MAIN]
        pull = misfit.ravel() @ flat + precision * (mean - one.unknowns)
        return _Equations(
            *_joint_equations(by_walker, misfit),
            Eliminated(inverse, inverse @ coupling.T, inverse @ pull),
            couplings[:, _HIGHER],
        )

    def _whitened(self, one: Pass, match: Match) -> tuple[Floats, Floats, Floats]:
        """Return the slopes by the walker and by the unknowns, and the misfit, over the noise.

        Each has the shape (joints, 2 * frames, ...).
        """
        n_frames, n_joints = match.weight.shape
        root = np.sqrt(self.independent * match.weight)[..., None] / self.noise
        gain = (root / one.sizes)[..., None]
        basis = fourier_basis(one.phases, N_HARMONICS)
        by_joint = (gain * match.image.by_joint).transpose(1, 0, 2, 3)
        by_walker = np.repeat(basis, 3, axis=1)[:, None] * np.tile(by_joint, basis.shape[1])
        by_quantity = (gain * match.image.by_quantity).reshape(n_frames, -1, one.design.shape[1])
        by_unknown = (by_quantity @ one.design).reshape(n_frames, n_joints, -1).transpose(1, 0, 2)
        return (
            by_walker.reshape(n_joints, 2 * n_frames, -1),
            by_unknown.reshape(n_joints, 2 * n_frames, -1),
            (root * match.misfit).transpose(1, 0, 2).reshape(n_joints, -1),
        )


def _joint_equations(by_walker: Floats, misfit: Floats) -> tuple[Floats, Floats]:
    """Return each joint's block and pull, with the pass held still."""
    return by_walker.mT @ by_walker, (misfit[:, None] @ by_walker)[:, 0]


def _ridge_step(blocks: Floats, pulls: Floats, now: Floats, spreads: Floats) -> Floats:
    """Solve each joint's equations for a step of `now` (postures, joints, 3), whose prior is 0."""
    prior = np.repeat(spreads**-2, 3)
    pulls = pulls - prior * now.transpose(1, 0, 2).reshape(pulls.shape)
    step = np.linalg.solve(blocks + np.diag(prior), pulls[..., None])
    return step.reshape(len(pulls), -1, 3).transpose(1, 0, 2)


def _independent_share(errors: Floats, n_strides: float) -> float:
    """Return what one of the standardised `errors` (frames, coordinates) is worth on its own.

    Neighbouring frames err alike, as an autoregression does. So do the joints of one limb: n
    coordinates with the correlations C count as n² / |C|², the participation ratio.
    """
    n_frames = len(errors)
    serial = np.clip(
        np.vdot(errors[1:], errors[:-1]) / np.vdot(errors, errors), 0, _MOST_CORRELATION
    )
    of_frames = min((1 - serial) / (1 + serial), _MOST_SAMPLES * n_strides / n_frames)
    correlations = errors.T @ errors / n_frames
    by_chance = np.trace(correlations) ** 2 / n_frames
    alone = np.square(correlations.diagonal()).sum()
    of_joints = alone / max(np.square(correlations).sum() - by_chance, alone)
    return float(of_frames * max(of_joints, _LEAST_OF_JOINTS))
