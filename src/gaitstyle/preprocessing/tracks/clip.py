"""From the 2-D joints of a clip to its fitted walker, and from that to strides and cycles."""

from collections.abc import Collection
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gaitstyle.core import (
    Bools,
    Cycle,
    Floats,
    NoGaitError,
    Recording,
    all_joints,
    fourier_series,
    opposite,
    project,
)
from gaitstyle.preprocessing.joints.mapping import JointMapping
from gaitstyle.preprocessing.strides.events import Events, event_phase, measure_gait, stride_starts
from gaitstyle.preprocessing.strides.extraction import Stride
from gaitstyle.preprocessing.strides.kinds import gait_kinds
from gaitstyle.preprocessing.strides.walking import measure_motion
from gaitstyle.preprocessing.tracks import checks, evidence
from gaitstyle.preprocessing.tracks.fitting import N_HARMONICS
from gaitstyle.preprocessing.tracks.passes import ZOOM, KnownCamera, Pass
from gaitstyle.preprocessing.tracks.search import find_passes
from gaitstyle.preprocessing.tracks.track import as_track, pinned_to_edge

_N_PHASES = 50
# A joint is shown if it is seen in all but one eighth of the stride.
_N_SECTORS, _MOST_HIDDEN = 8, 1
_USUAL_STRIDE = (0.6, 1.5)  # of the stride time
_SLOWEST_RUN = 0.95  # seconds a stride; keypoints show the stance too roughly to tell a slower one
_OVERHANG = 0.02  # strides by which a strike may lie outside its pass


def as_keypoints(recording: Recording, joints: Recording, mapping: JointMapping) -> Recording:
    """Give each joint the confidence of its surest point, and none at the picture's edge."""
    confidence = np.ones(recording.positions.shape[:2])
    if recording.confidence is not None:
        confidence = recording.confidence.clip(0, 1)
    lost = pinned_to_edge(recording.positions)
    if recording.image_size is not None:
        lost |= ((recording.positions < 0) | (recording.positions > recording.image_size)).any(2)
    # A far limb that is never seen still belongs to the walker.
    names = all_joints([joints.names, map(opposite, joints.names)])
    positions, sure = (
        np.full((joints.n_frames, len(names), 2), np.nan),
        np.zeros((joints.n_frames, len(names))),
    )
    for name, sources in mapping.sources.items():
        points, joint = [recording.names.index(source) for source in sources], names.index(name)
        positions[:, joint] = np.where(
            lost[:, points].any(axis=1, keepdims=True), np.nan, joints.point(name)
        )
        sure[:, joint] = np.fmax.reduce(confidence[:, points], axis=1)
    known = recording.confidence is not None
    return joints.replace(positions=positions, names=names, confidence=sure if known else None)


class ClipWalker(NamedTuple):
    """The 3-D walker that was fitted to a clip. What the camera does not show of it is a guess.

    Attributes
    ----------
    stride : Cycle
        Without a unit, and from any phase.
    travel, travel_error : float
        How far it goes along x in a stride, and the standard error of that as a share of it.
    phases : ndarray of shape (frames,)
        In strides; NaN between the passes.
    azimuths : ndarray of shape (passes,)
        Degrees.
    """

    stride: Cycle
    travel: float
    travel_error: float
    phases: Floats
    azimuths: Floats


class FittedClip:
    """One Fourier walker, fitted to every pass in which somebody walks.

    Raises
    ------
    NoGaitError
    """

    def __init__(self, joints: Recording, camera: KnownCamera | None = None) -> None:
        self.joints = joints
        camera = camera or {}
        if joints.unit == "px" and joints.image_size is not None:
            camera = {"centre": np.divide(joints.image_size, 2), **camera}
        self.track = track = as_track(joints, camera.get("y_axis"))
        rivals = [[Pass(start, camera) for start in own] for own in find_passes(track)]
        if not rivals:
            raise NoGaitError(
                "no gait: the legs complete no steady stride in the "
                f"{len(track.frames) / track.rate:.1f} s for which they and the pelvis are "
                "seen inside the picture. It needs one stride period of walking."
            )
        self.fit, self.refused = checks.best_walk(rivals, track)
        fit = self.fit
        self.seconds = evidence.stride_time(fit)
        self.stride_length, self.overground = evidence.stride_length(fit)
        self.evidence = evidence.gather_evidence(fit)
        fit.follow_keypoints()
        self.direction = np.sign(fit.passes[0].cadence)  # -1 for a walker who goes backward

    def _stride(self, phases: Floats) -> Floats:
        """Return the 3-D walker (frames, joints, 3) at some `phases`, which count with time."""
        return fourier_series(self.fit.walker, self.direction * phases)

    def _unrolled(self) -> Recording:
        """Return three strides of the 3-D walker, on which the rules for 3-D strides can work."""
        phases = np.arange(3 * _N_PHASES) / _N_PHASES
        points = self._stride(phases)
        points[..., 0] += self.direction * self.stride_length * phases[:, None]
        return Recording(points, self.fit.names, _N_PHASES / self.seconds)

    def kind(self) -> str:
        """Name the kind of gait."""
        middle = np.array([[1.0, 2.0]]) * self.seconds
        [kind] = gait_kinds(measure_motion(measure_gait(self._unrolled()), middle))
        return "walking" if kind == "running" and self.seconds > _SLOWEST_RUN else kind

    def event_phase(self, events: Events, side: int = 0) -> float:
        """Return the phase at which the left (0) or the right (1) leg shows its event."""
        if events == "file":
            times = stride_starts(self.joints, measure_gait(self._unrolled()), events, side)
            phases = np.concatenate([self.direction * one.phases for one in self.fit.passes])
            frames = np.concatenate([one.track.times for one in self.fit.passes])
            turns = np.exp(2j * np.pi * np.interp(times, frames, phases, np.nan, np.nan))
            return float(np.angle(np.nansum(turns)) / (2 * np.pi))
        names = tuple(map(opposite, self.fit.names)) if side else self.fit.names
        stride = self._stride(np.arange(_N_PHASES) / _N_PHASES)
        return event_phase(stride, names, np.array([self.direction, 0, 0]), self.seconds, events)

    def event_times(self, events: Events, side: int = 0) -> Floats:
        """Return the seconds at which one leg shows its event."""
        phase, times = self.event_phase(events, side), []
        for one in self.fit.passes:
            own = self.direction * one.phases - phase
            reach = max(_OVERHANG, 1 / (self.seconds * self.track.rate))
            whole = np.arange(np.ceil(own[0] - _OVERHANG), own[-1] + reach)
            times += list(np.interp(whole, own, one.track.times))
        # Where a long walk was cut up, two passes may both find the strike between them.
        return np.array(times)[np.diff(times, prepend=-np.inf) > self.seconds / 4]

    def strides(self, events: Events, any_phase: bool = True) -> list[Stride]:
        """Return the spans between the left leg's events, and the passes that were refused.

        If none is a stride, `any_phase` takes the first period of the main pass.
        """
        strides = [
            Stride(start, end, None if self._is_one_stride(start, end) else "turn, pause or gap")
            for start, end in pairwise(self.event_times(events).tolist())
        ]
        if any_phase and all(stride.rejected for stride in strides):
            first, last = self.main_pass.span
            strides = [Stride(first, min(first + self.seconds, last))]
        return sorted([*strides, *self.refused], key=lambda stride: stride.start)

    def _is_one_stride(self, start: float, end: float) -> bool:
        return _USUAL_STRIDE[0] < (end - start) / self.seconds < _USUAL_STRIDE[1]

    @property
    def main_pass(self) -> Pass:
        """The longest pass, whose view the cycle shows."""
        return max(self.fit.passes, key=lambda one: one.n_strides)

    def cycle(self, n_frames: int, events: Events, wanted: Collection[str]) -> Cycle:
        """Return the walker's orthographic image, from where the main pass's middle is seen."""
        phases = self.event_phase(events) + np.arange(n_frames) / n_frames
        image = project(self._stride(phases), *self.main_pass.view())
        cycle = self._as_cycle(image, self.main_pass, self.seconds, wanted)
        return cycle.replace(evidence=self.evidence)

    def stride_cycles(self, n_frames: int, events: Events, wanted: Collection[str]) -> list[Cycle]:
        """Return a cycle for each kept stride: the walker's image, plus that stride's misfit."""
        phases = self.event_phase(events) + np.arange(n_frames) / n_frames
        openings = [one.span[0] for one in self.fit.passes]
        cycles = []
        for start, end, rejected in self.strides(events):
            if rejected:
                continue
            index = int(np.searchsorted(openings, (start + end) / 2)) - 1
            one = self.fit.passes[index]
            rows = slice(*np.searchsorted(one.track.times, [start, end]))
            misfit = evidence.deviations(self.fit, index, rows, N_HARMONICS // 2)
            image = project(self._stride(phases), *one.view())
            image += fourier_series(misfit, self.direction * phases)
            cycles.append(self._as_cycle(image, one, end - start, wanted))
        return cycles

    def _as_cycle(self, image: Floats, one: Pass, seconds: float, wanted: Collection[str]) -> Cycle:
        """Bring an image to the size of a pass's middle, and keep the joints that were seen."""
        names = self.fit.names
        image = image - image[:, names.index("pelvis")].mean(axis=0)
        image *= one.unit * np.exp(one.quantities[one.middle, ZOOM])
        kept = [i for i in np.flatnonzero(self._shown) if names[i] in wanted]
        return Cycle(image[:, kept], [names[i] for i in kept], seconds, self.joints.unit)

    @cached_property
    def _shown(self) -> Bools:
        """Which joints are seen nearly all round the stride, as far as the clip goes."""
        phases = np.concatenate([one.phases for one in self.fit.passes])
        sectors = (phases % 1 * _N_SECTORS).astype(int)
        seen = np.concatenate([one.track.confidence > 0 for one in self.fit.passes])
        hidden = sum(~seen[sectors == sector].any(axis=0) for sector in np.unique(sectors))
        return np.asarray(hidden <= _MOST_HIDDEN)

    def fitted(self) -> Recording:
        """Return the walker's image in the recording's own coordinates; NaN between passes."""
        positions = np.full(self.joints.positions.shape, np.nan)
        for one, match in zip(self.fit.passes, self.fit.matches, strict=True):
            upright = (match.image.points + one.shake) * one.unit + one.origin
            positions[one.track.frames] = upright @ self.track.axes
        return self.joints.replace(positions=positions, confidence=None)

    def walker(self) -> ClipWalker:
        """Return the 3-D walker, with the joints that were seen, and its phase in each frame."""
        phases, names = np.full(self.joints.n_frames, np.nan), np.array(self.fit.names)
        for one in self.fit.passes:
            phases[one.track.frames] = self.direction * one.phases
        # The fit always holds the pelvis and the feet, which the steps need.
        kept = self._shown | [name == "pelvis" or name.endswith("ankle") for name in names]
        stride = self._stride(np.arange(_N_PHASES) / _N_PHASES)[:, kept]
        return ClipWalker(
            Cycle(stride, names[kept].tolist(), self.seconds, unit=None),
            self.direction * self.stride_length,
            self.evidence.speed_error / self.evidence.speed,
            phases,
            azimuths=np.array([one.view()[0] for one in self.fit.passes]),
        )

    def repaired(self) -> Recording:
        """Return the joints, upright, with left and right put back where both were exchanged."""
        positions, others = self.joints.positions @ self.track.axes.T, self.fit.others
        for one, match in zip(self.fit.passes, self.fit.matches, strict=True):
            exchanged = (match.exchanged + match.exchanged[:, others] > 1)[..., None]
            own = positions[one.track.frames]
            positions[one.track.frames] = np.where(exchanged, own[:, others], own)
        return self.joints.replace(positions=positions, confidence=None, image_size=None)
