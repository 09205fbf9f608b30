"""Which fit is the best walk, and which passes are only jitter or some other exercise."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from gaitstyle.core import Floats, NoGaitError, fourier_basis, fourier_series
from gaitstyle.preprocessing.limbs import SIDES, foot_columns
from gaitstyle.preprocessing.strides.extraction import Stride
from gaitstyle.preprocessing.tracks.fitting import Match, WalkerFit
from gaitstyle.preprocessing.tracks.passes import Pass
from gaitstyle.preprocessing.tracks.search import USUAL_ELEVATION
from gaitstyle.preprocessing.tracks.track import Track, leg_joints
from gaitstyle.preprocessing.tracks.usual import STRIDE_LENGTH
from gaitstyle.preprocessing.tracks.walkers import idle_visits, passes_of_others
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
_CLEAR_TRAVEL = 1.0  # usual strides in all: further than a lunge or a wandering track goes
_MOST_TRUNK = 0.85  # Noisy walks from the front reach 0.75.
# A level camera in front sees a standing foot at rest, so there the legs' loop must decide.
_LEAST_STANCE, _LEAST_LOOP, _LEAST_STANCE_FROM_SIDE = 0.22, 0.06, 0.15
_N_PHASES, _STANCE_PHASES, _PATH_HARMONICS = 40, 16, 3
_RIDGE = 0.05  # frames; holds a path at its mean where the foot is hidden
_HIGH_VIEW, _SWING_FROM_HIGH = 30, 0.5  # degrees, and the least swing that bears them out
_FRONTAL = np.cos(np.radians(25))
_FILM_FROM_SIDE = " A view from the front or back hides the legs' swing; film from the side."
_ANOTHER = "another walker, or another gait, than in the passes that are kept"
_IDLE = "somebody in sight who does not walk as in the passes that are kept"


class _Legs(NamedTuple):
    """The motion of the legs' keypoints in one pass."""

    explained: float  # the share of its variance that the fit explains
    likeness: float  # its correlation with the usual walker's, seen in the same way
    swing: float  # its size over that walker's
    in_place: bool  # whether the feet are lifted and put down again where they were
    trunk: float  # the motion of the hips and shoulders about the pelvis, over the feet's
    travel: float
    strides: float
    frames: int

    def fault(self) -> str | None:
        if self.strides < _FEWEST_STRIDES:
            return "the legs complete no stride"
        if self.frames < max(_FEWEST_FRAMES, _FRAMES_A_STRIDE * self.strides):
            return "too few frames show the pelvis and the legs"
        if self.travel * self.strides < _CLEAR_TRAVEL:
            if self.trunk > _MOST_TRUNK:
                return "the feet move no more than the trunk, as in jitter or an exercise"
            if self.in_place:
                return "the feet stay in place, as in marching on the spot or a lunge"
        travels = _TRAVELS[0] < self.travel < _TRAVELS[1]
        if travels and min(self.explained, self.likeness) > _LEAST_WITH_TRAVEL:
            return None
        if self.explained < np.clip(_STRIDES_BY_CHANCE / self.strides, *_LEAST_EXPLAINED):
            return "the legs' motion does not repeat"
        if self.likeness < _LEAST_LIKENESS:
            return "the legs do not move as in walking"
        return "the legs hardly move" if self.swing < _LEAST_SWING else None


def best_walk(rivals: list[list[Pass]], track: Track) -> tuple[WalkerFit, list[Stride]]:
    """Fit the best of some rival sets of passes; also return the passes that it leaves out."""
    fits = [WalkerFit(passes) for passes in rivals]
    for fit in fits:
        fit.run(_TRIAL_ITERATIONS)
    fit = max(fits, key=_walking_frames) if len(fits) > 1 else fits[0]
    fit = _settled(fit)
    refused: list[Stride] = []
    while True:
        judged = [(one, legs.fault()) for one, legs in zip(fit.passes, _legs(fit), strict=True)]
        if not any(fault for _, fault in judged):
            others = passes_of_others(fit, track)
            judged = [(one, _ANOTHER if one in others else None) for one in fit.passes]
        passes = [one for one, fault in judged if not fault]
        if len(passes) == len(judged):
            spans = [one.span for one in passes] + [(each.start, each.end) for each in refused]
            return fit, refused + [Stride(*span, _IDLE) for span in idle_visits(track, spans)]
        refused += [Stride(*one.span, why) for one, why in judged if why]
        if not passes:
            causes = "; ".join(sorted({str(stride.rejected) for stride in refused}))
            is_frontal = all(
                abs(np.cos(np.radians(one.view()[0]))) > _FRONTAL for one in fit.passes
            )
            raise NoGaitError(f"no gait: {causes}.{_FILM_FROM_SIDE if is_frontal else ''}")
        fit = _settled(WalkerFit(passes))


def _settled(fit: WalkerFit) -> WalkerFit:
    """Finish a fit, and do it again with a level camera if it has fled overhead.

    From above, any image can be that of a large walker with small oddities. So an unusual gait
    draws the camera there, though its legs then swing far less than that view would show.
    """
    fit.run()
    is_high = [abs(one.view()[1]) > _HIGH_VIEW for one in fit.passes]
    if not any(is_high):
        return fit
    if not any(legs.swing < _SWING_FROM_HIGH for legs in compress(_legs(fit), is_high)):
        return fit
    level = WalkerFit(
        [Pass(one.start, {"tilt": USUAL_ELEVATION, **one.camera}) for one in fit.passes]
    )
    level.run()
    return level


def _walking_frames(fit: WalkerFit) -> float:
    """Count the frames, each by the share of the legs' motion that is explained as walking."""
    shares = [legs.likeness * max(legs.explained, 0) for legs in _legs(fit)]
    return float(np.dot(shares, [len(one.phases) for one in fit.passes]))


def _legs(fit: WalkerFit) -> list[_Legs]:
    legs, found = leg_joints(fit.names), []
    for one, match in zip(fit.passes, fit.matches, strict=True):
        own, usual = (_motion(one, match, each) for each in (fit.walker, fit.prior.mean))
        weight = match.weight * legs
        seen, usual = _about_mean(own + match.misfit, weight), _about_mean(usual, weight)
        # Exchanges alone can make legs that stand apart swing, so the tracker's labels count too.
        labelled = own + (one.keypoints - one.shake - match.image.points) / one.sizes
        in_place = _is_in_place(one, own + match.misfit, match.weight)
        in_place |= _is_in_place(one, labelled, one.track.confidence)
        labelled = _about_mean(labelled, one.track.confidence * legs)
        size, usual_size = np.vdot(seen, seen) + TINY, np.vdot(usual, usual)
        misfit = np.sum(weight[..., None] * match.misfit**2)
        explained = 1 - misfit / np.minimum(size, _LABELLED * np.vdot(labelled, labelled) + TINY)
        swing = float(np.vdot(seen, usual) / usual_size)
        likeness = swing * np.sqrt(usual_size / size)
        trunk, travel = _trunk_over_feet(one.track), _travel(one)
        found.append(
            _Legs(explained, likeness, swing, in_place, trunk, travel, one.n_strides, len(weight))
        )
    return found


def _is_in_place(one: Pass, motion: Floats, weight: Floats) -> bool:
    """Whether the feet rest for a part of the stride, and the legs retrace their way in between.

    A walker's standing foot goes back under the body all the time, and the legs move in a loop.
    """
    names, basis = one.track.names, fourier_basis(one.phases, _PATH_HARMONICS)
    weighted = weight.T[:, None] * basis.T
    normal = weighted @ basis + _RIDGE * np.eye(basis.shape[1])
    series = np.linalg.solve(normal, weighted @ motion.transpose(1, 0, 2))
    paths = fourier_series(series.transpose(1, 0, 2), _N_PHASES)
    paths -= paths.mean(axis=0)
    stance = np.mean([_calmest(paths[:, foot]) for foot in foot_columns(names)])
    legs = [leg_joints(names) & np.char.startswith(names, side) for side in SIDES]
    loop = np.mean([_unlike_its_reverse(paths[:, leg]) for leg in legs])
    if loop < _LEAST_LOOP:
        return bool(stance < _LEAST_STANCE)
    return bool(stance < _LEAST_STANCE_FROM_SIDE * abs(np.sin(np.radians(one.view()[0]))))


def _calmest(path: Floats) -> float:
    """Return the spread of a closed `path` in its calmest stretch, over that in all of it."""
    stretches = np.array([np.roll(path, shift, axis=0) for shift in range(_STANCE_PHASES)])
    return float(np.sqrt(stretches.var(axis=0).sum(axis=1).min() / (path.var(axis=0).sum() + TINY)))


def _unlike_its_reverse(paths: Floats) -> float:
    """Return 1 less the best correlation of centred, closed `paths` with themselves in reverse."""
    best = max(np.vdot(paths, np.roll(paths[::-1], shift, axis=0)) for shift in range(len(paths)))
    return float(1 - best / (np.vdot(paths, paths) + TINY))


def _trunk_over_feet(track: Track) -> float:
    """Return how far the trunk's keypoints move about the pelvis, over how far the feet's do."""
    trunk = np.array([name.endswith(("hip", "shoulder", "neck")) for name in track.names])
    poses = (track.points - track.pelvis[:, None]) / track.scale[:, None, None]
    seen = (track.confidence > 0).astype(float)
    squares = np.square(_about_mean(poses, seen)).sum(axis=2)
    of_trunk, of_feet = (
        squares[:, joints].sum() / max(seen[:, joints].sum(), 1)
        for joints in (trunk, foot_columns(track.names))
    )
    return float(np.sqrt(of_trunk / (of_feet + TINY)))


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
