"""Which fit is the best walk, and which passes are only jitter or some other exercise."""

from typing import NamedTuple

import numpy as np

from gaitstyle.core import Floats, NoGaitError, fourier_series
from gaitstyle.preprocessing.limbs import SIDES
from gaitstyle.preprocessing.strides.extraction import Stride
from gaitstyle.preprocessing.tracks.fitting import Match, WalkerFit
from gaitstyle.preprocessing.tracks.passes import Pass
from gaitstyle.preprocessing.tracks.track import leg_joints
from gaitstyle.preprocessing.tracks.usual import STRIDE_LENGTH
from gaitstyle.preprocessing.vectors import TINY

_TRIAL_ITERATIONS = 4  # enough to tell rival stride times apart
_USUAL_DISTANCE = 6000.0  # mm from the camera, at which growth in the image is taken for travel
# The limits leave room around real walks, limps among them, seen from the front through noise.
_LABELLED = 4  # A tracker that always calls the front leg the left one leaves a fifth of the swing.
_FEWEST_STRIDES = 0.65
_FEWEST_FRAMES, _FRAMES_A_STRIDE = 9, 5  # Fewer would fit a wrong stride time as well.
_TRAVELS = (0.25, 2.0)
_LEAST_WITH_TRAVEL = 0.15  # of both what is explained and the likeness
# On the spot, only the legs tell a walk from jitter or a lunge. Chance explains much of one stride.
_LEAST_EXPLAINED, _STRIDES_BY_CHANCE = (0.35, 0.93), 1.4
_LEAST_LIKENESS, _LEAST_SWING = 0.45, 0.15
_MOST_THIGH = 1.95  # Limps and styled walks on a treadmill reach 1.8.


class _Legs(NamedTuple):
    """The motion of the legs' keypoints in one pass."""

    explained: float  # the share of its variance that the fit explains
    likeness: float  # its correlation with the usual walker's, seen in the same way
    swing: float  # its size over that walker's
    thigh: float  # the thighs' share in it, as `_thigh_over_shank` gives it
    travel: float
    strides: float
    frames: int

    def fault(self) -> str | None:
        if self.strides < _FEWEST_STRIDES:
            return "the legs complete no stride"
        if self.frames < max(_FEWEST_FRAMES, _FRAMES_A_STRIDE * self.strides):
            return "too few frames show the pelvis and the legs"
        travels = _TRAVELS[0] < self.travel < _TRAVELS[1]
        if travels and min(self.explained, self.likeness) > _LEAST_WITH_TRAVEL:
            return None
        if self.explained < np.clip(_STRIDES_BY_CHANCE / self.strides, *_LEAST_EXPLAINED):
            return "the legs' motion does not repeat"
        if self.likeness < _LEAST_LIKENESS:
            return "the legs do not move as in walking"
        if self.thigh > _MOST_THIGH:
            return "the knees are lifted on the spot, as in marching"
        return "the legs hardly move" if self.swing < _LEAST_SWING else None


def best_walk(rivals: list[list[Pass]]) -> tuple[WalkerFit, list[Stride]]:
    """Fit the best of some rival sets of passes; also return its passes that are no walk."""
    fits = [WalkerFit(passes) for passes in rivals]
    for fit in fits:
        fit.run(_TRIAL_ITERATIONS)
    fit = max(fits, key=_walking_frames) if len(fits) > 1 else fits[0]
    refused: list[Stride] = []
    while True:
        fit.run()
        judged = [(one, legs.fault()) for one, legs in zip(fit.passes, _legs(fit), strict=True)]
        passes = [one for one, fault in judged if not fault]
        if len(passes) == len(judged):
            return fit, refused
        refused += [Stride(*one.span, why) for one, why in judged if why]
        if not passes:
            raise NoGaitError(f"no gait: {'; '.join(sorted({str(s.rejected) for s in refused}))}.")
        fit = WalkerFit(passes)


def _walking_frames(fit: WalkerFit) -> float:
    """Count the frames, each by the share of the legs' motion that is explained as walking."""
    shares = [legs.likeness * max(legs.explained, 0) for legs in _legs(fit)]
    return float(np.dot(shares, [len(one.phases) for one in fit.passes]))


def _legs(fit: WalkerFit) -> list[_Legs]:
    legs, found = leg_joints(fit.names), []
    for one, match in zip(fit.passes, fit.matches, strict=True):
        own, usual = (_motion(one, match, each) for each in (fit.walker, fit.prior.mean))
        thigh = _thigh_over_shank(own, usual, fit.names)
        weight = match.weight * legs
        seen, usual = _about_mean(own + match.misfit, weight), _about_mean(usual, weight)
        # Exchanges alone can make legs that stand apart swing, so the tracker's labels count too.
        labelled = own + (one.keypoints - one.shake - match.image.points) / one.sizes
        labelled = _about_mean(labelled, one.track.confidence * legs)
        size, usual_size = np.vdot(seen, seen) + TINY, np.vdot(usual, usual)
        misfit = np.sum(weight[..., None] * match.misfit**2)
        explained = 1 - misfit / np.minimum(size, _LABELLED * np.vdot(labelled, labelled) + TINY)
        swing = float(np.vdot(seen, usual) / usual_size)
        likeness = swing * np.sqrt(usual_size / size)
        travel = _travel(one)
        found.append(_Legs(explained, likeness, swing, thigh, travel, one.n_strides, len(weight)))
    return found


def _thigh_over_shank(own: Floats, usual: Floats, names: tuple[str, ...]) -> float:
    """Return the thighs' motion in the image over the shanks', with an allowance for the view.

    A walker's shank swings more than the thigh; a marcher's hangs from the knee. People differ
    most in the views where the usual ratio is small, so only its root is allowed for.
    """
    chain = [[f"{side}_{joint}" for side in SIDES] for joint in ("hip", "knee", "ankle")]
    if not set(names).issuperset(np.ravel(chain)):
        return 0.0
    columns = [[names.index(name) for name in pair] for pair in chain]
    limbs = np.diff(np.array([own, usual])[:, :, columns], axis=2)
    thighs, shanks = np.sqrt(limbs.var(axis=1).sum(axis=(2, 3))).T + TINY
    own_ratio, usual_ratio = thighs / shanks
    return float(own_ratio / np.sqrt(usual_ratio))


def _about_mean(motion: Floats, weight: Floats) -> Floats:
    """Centre each joint's `motion` (frames, joints, 2), and scale it by the root of its weight."""
    weight = weight[..., None]
    return np.sqrt(weight) * (motion - (weight * motion).sum(axis=0) / (weight.sum(axis=0) + TINY))


def _travel(one: Pass) -> float:
    """Return how steadily the body crosses the image or grows in it, in usual strides a stride."""
    track = one.track
    paths = np.column_stack([track.pelvis[:, 0] / one.unit, _USUAL_DISTANCE * np.log(track.scale)])
    thirds = [np.median(part, axis=0) for part in np.array_split(paths, 3)]
    first, second = np.diff(thirds, axis=0)
    steady = np.where(first * second > 0, np.minimum(np.abs(first), np.abs(second)), 0)
    return float(np.hypot(*steady) / (one.n_strides / 3) / STRIDE_LENGTH)


def _motion(one: Pass, match: Match, walker: Floats) -> Floats:
    """Return the image of a walker less that of its mean posture: (frames, joints, 2)."""
    motion = match.image.by_joint @ (fourier_series(walker, one.phases) - walker[0])[..., None]
    return motion[..., 0] / one.sizes
