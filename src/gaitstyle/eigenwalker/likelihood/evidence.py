"""What one walk says about its person's traits z.

Once its roll, phase and scale are undone, a walk seen through the camera C is linear in z::

    r = ŵ - C w̄ = C T z + noise,    noise ~ N(0, N),    N = C W Cᵀ + J Jᵀ + D

The columns of J are the image's derivatives by each unknown of the pose, and by a shift: noise of
vast variance along them integrates the pose out to first order. The diagonal D is the noise of
single joints. So, as a function of z, the walk's likelihood is proportional to::

    exp(aᵀz - zᵀPz / 2),    a = u (C T)ᵀ N⁻¹ r,    P = u (C T)ᵀ N⁻¹ C T

The weight u is below 1 for a walk that no person explains well. The information a and the
precision P of several walks simply add.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from itertools import compress
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gaitstyle.core import Bools, Cycle, Floats, Ints, take, thread_map
from gaitstyle.eigenwalker import pose
from gaitstyle.eigenwalker.cholesky import cholesky, invert_root, solve_with_root
from gaitstyle.eigenwalker.fitting import fit_groups
from gaitstyle.eigenwalker.likelihood.adaptation import adapt, sample_of
from gaitstyle.eigenwalker.likelihood.measurement import Measurement, measure_clip, with_clues
from gaitstyle.eigenwalker.likelihood.population import Population
from gaitstyle.eigenwalker.likelihood.precision import Directions, Precision
from gaitstyle.eigenwalker.likelihood.tracker import (
    Setup,
    Tracker,
    assumed_setup,
    learned_setup,
    plain_tracker,
)
from gaitstyle.eigenwalker.likelihood.variation import noise_floor
from gaitstyle.eigenwalker.pose import N_POSE, SCALE, VIEW
from gaitstyle.eigenwalker.walkers import Group, count_walkers
from gaitstyle.eigenwalker.zhang_troje import N_POSTURES

if TYPE_CHECKING:
    from gaitstyle.eigenwalker.model import EigenwalkerModel

_ADULT_LEG = 830.0  # mm from hip to knee to ankle: 49% of a stature of 1.7 m
_SUSPECT_JOINT = 4.0  # times the misfit of the walk's median joint
_LEAST_MISFIT = 1e-9  # so that a perfect fit divides by no zero
_CLEAR_JITTER = 1.5  # times the share of a walk's misfit that is expected in fine detail
_FOREIGN_GAIN = 1.2  # The broader model cuts any walk's misfit by about a tenth.
_FAMILIAR_WEIGHT = 0.55  # The median is 0.6 to 1 for the model's tracker, and under 0.4 for others.
_WALKS_TO_JUDGE = 15
_OBSERVATIONS_KEPT = 8  # Walks in 3-D, or from one known camera, share their matrices.


class Conditions(NamedTuple):
    """How a walk was seen. Its precision follows from this alone, so a gallery need not keep it."""

    view: tuple[float, ...]  # radians; infinite in 3-D
    free: tuple[bool, ...]  # which parts of the pose say nothing about the person
    joint_noise: tuple[float, ...]  # D: the variance added to each joint; infinite if not seen


class AlignedWalk(NamedTuple):
    """A walk with its roll, phase and scale undone."""

    postures: Floats  # (dims, 5, joints seen)
    conditions: Conditions


#: A cycle here is one that carries the evidence of a clip.
Walk = AlignedWalk | Cycle


class Evidence(NamedTuple):
    """One walk's likelihood over the traits."""

    information: Floats  # a
    precision: Floats  # P
    weight: float  # u, already applied to both
    conditions: Conditions | None  # None if P does not follow from any, as in a clip


class _Precisions(NamedTuple):
    """Those of a walk that leaves nothing open."""

    within: Precision  # W⁻¹
    anybody: Precision  # (W + T Tᵀ)⁻¹
    traits: Floats  # Tᵀ W⁻¹ T


class _Observation(NamedTuple):
    """The matrices of the linear observation under one set of conditions, on the walker's axes."""

    camera: Floats  # C
    image: Floats  # C w̄, of the joints that were seen
    seen: Bools
    within: Precision  # N⁻¹
    anybody: Precision  # M, the precision of anybody's walk

    def deviation(self, postures: Floats) -> Floats:
        """Return Cᵀr, with zeros for the joints that were not seen."""
        walker = np.zeros((3, N_POSTURES, len(self.seen)))
        walker[..., self.seen] = pose.transform_axes(self.camera.T, postures - self.image)
        return walker.ravel()

    def without(self, directions: Directions) -> _Observation:
        """Return the observation that leaves these `directions` open too."""
        within, anybody = self.within.without(directions), self.anybody.without(directions)
        return self._replace(within=within, anybody=anybody)

    def with_noise(self, joint_noise: Floats) -> _Observation:
        """Return the observation with this variance added to each joint."""
        return self.without(Directions.of_joints(self.camera, joint_noise))


def align_walks(model: EigenwalkerModel, groups: Sequence[Group]) -> list[Walk]:
    """Return each walker aligned, in the order of the samples; a clip is in place already."""
    mm_per_unit = _mm_per_unit(model)
    walks: dict[int, Walk] = {}
    for group, _, unknowns, solution in fit_groups(model, groups, anywhere=True):
        poses, free = solution.poses, set(unknowns)
        if group.unit == "mm" and mm_per_unit:  # True size is evidence, whatever the model's unit.
            poses[:, SCALE] = np.log(mm_per_unit)
            free.discard(SCALE)
        aligned = pose.align(group.postures, poses, unknowns)
        views = poses[:, VIEW] if aligned.shape[1] == 2 else np.full((len(poses), 2), np.inf)
        flags = tuple(part in free for part in range(N_POSE))
        noise = tuple(np.where(group.seen, 0, np.inf).tolist())
        for row, postures, view in zip(group.rows.tolist(), aligned, views.tolist(), strict=True):
            walks[row] = AlignedWalk(postures, Conditions(tuple(view), flags, noise))
        walks |= group.clips
    return [walks[row] for row in range(count_walkers(groups))]


class WalkLikelihood:
    """Turns walks into evidence, under a model's own variation or that for another set-up.

    With a `tracker`, as a gallery of clips has, the traits are that tracker's.
    """

    def __init__(
        self, model: EigenwalkerModel, foreign: bool = False, tracker: Tracker | None = None
    ) -> None:
        self.model, self.foreign, self.tracker = model, foreign, tracker
        self.variation = variation = model.foreign_variation_ if foreign else model.variation_
        self.tail = variation.tail
        self.n_traits = len((tracker or variation).traits)
        self.mean = pose.by_axis(model.mean_)
        self.traits = pose.by_axis(variation.traits).reshape(len(variation.traits), -1)
        self._observations: dict[Conditions, _Observation] = {}

    def evidence(self, walk: Walk) -> Evidence:
        """Return a and P for one walk, after estimating its own noise D and weight u."""
        if self.tracker or isinstance(walk, Cycle):
            return self._measured_evidence(measure(self.model, walk))
        postures, conditions = walk
        observation = self._observation(conditions)
        deviation = observation.deviation(postures)
        pull = observation.anybody.times(deviation)  # M r
        for extra_noise in (_jitter, _joint_noise):
            if (extra := extra_noise(observation, deviation, pull)).any():
                noise = np.array(conditions.joint_noise)
                noise[observation.seen] += extra
                conditions = conditions._replace(joint_noise=tuple(noise))
                observation = self._observation(conditions)
                pull = observation.anybody.times(deviation)
        # The weight of Student's t: u = (tail + dimensions) / (tail + squared distance).
        weight = float((self.tail + postures.size) / (self.tail + deviation @ pull))
        information = self.traits @ observation.within.times(deviation)
        precision = self._precision(observation)
        return Evidence(weight * information, weight * precision, weight, conditions)

    def precision(self, conditions: Conditions) -> Floats:
        """Return P for a walk of weight 1."""
        return self._precision(self._observation(conditions))

    def _precision(self, observation: _Observation) -> Floats:
        lost = observation.within.lost @ self.traits.T
        return self._in_3d.traits - lost.T @ lost

    def _measured_evidence(self, walk: Measurement) -> Evidence:
        tracker = self.tracker or plain_tracker(self.model.mean_, self.variation)
        white = walk.with_noise(tracker.within)
        deviation = white.residual(tracker.mean, tracker.bias)
        traits = tracker.traits @ white.matrix.T
        information, precision = traits @ deviation, traits @ traits.T
        person = solve_with_root(cholesky(plus_prior(precision)), information)
        distance = deviation @ deviation - information @ person
        n_dims = np.vdot(white.matrix @ tracker.within, white.matrix)  # as far as they are seen
        weight = float((self.tail + n_dims) / (self.tail + distance))
        return Evidence(weight * information, weight * precision, weight, None)

    @cached_property
    def _in_3d(self) -> _Precisions:
        order = pose.by_axis(np.arange(self.mean.size, dtype=float)).ravel().astype(int)
        covariance = self.variation.within[order][:, order]
        within, anybody = map(Precision.of, (covariance, covariance + self.traits.T @ self.traits))
        return _Precisions(within, anybody, self.traits @ within.whole @ self.traits.T)

    def _observation(self, conditions: Conditions) -> _Observation:
        observation = self._observations.get(conditions) or self._make_observation(conditions)
        if len(self._observations) > _OBSERVATIONS_KEPT:
            self._observations = {}
        self._observations[conditions] = observation
        return observation

    def _make_observation(self, conditions: Conditions) -> _Observation:
        noise = np.array(conditions.joint_noise)
        seen = np.isfinite(noise)
        if noise[seen].any():
            exact = conditions._replace(joint_noise=tuple(np.where(seen, 0, np.inf)))
            return self._observation(exact).with_noise(np.where(seen, noise, 0))
        camera, image, tangents = _linearized(self.mean, conditions)
        nuisance = np.zeros((len(tangents), len(camera), N_POSTURES * len(seen)))
        nuisance[..., np.tile(seen, N_POSTURES)] = tangents.reshape(*nuisance.shape[:2], -1)
        whole = _Observation(camera, image, seen, self._in_3d.within, self._in_3d.anybody)
        observation = whole.without(Directions.of_camera(camera, nuisance))
        return observation if seen.all() else observation.with_noise(noise)


def _linearized(mean: Floats, conditions: Conditions) -> tuple[Floats, Floats, Floats]:
    """Return the camera C, the image C w̄ of the joints that were seen, and Jᵀ."""
    camera = pose.cameras(np.array([conditions.view]), 2 if conditions.view[0] < np.inf else 3)[0]
    mean = pose.centered(mean[..., np.isfinite(conditions.joint_noise)])
    images = pose.image_and_tangents(mean, camera, list(compress(range(N_POSE), conditions.free)))
    image, tangents = images[0], images[1:]
    shifts = np.zeros((len(camera), *image.shape))
    shifts[:, :, 0] = np.eye(len(camera))[..., None] * mean.std()
    return camera, image, np.concatenate([tangents, shifts]).reshape(-1, image.size)


def measure(model: EigenwalkerModel, walk: Walk) -> Measurement:
    """Return a walk of any kind as a measurement of the model's features."""
    if isinstance(walk, Cycle):
        return measure_clip(walk, model.names_, model.mean_)
    camera, image, nuisance = _linearized(pose.by_axis(model.mean_), walk.conditions)
    features = pose.by_axis(np.eye(model.mean_.size))[..., np.isfinite(walk.conditions.joint_noise)]
    matrix = pose.transform_axes(camera, features).reshape(len(features), -1).T
    values = (walk.postures - image).ravel() + matrix @ model.mean_
    noise = nuisance.T @ nuisance + noise_floor(model.mean_) * np.eye(image.size)
    whiten = invert_root(cholesky(noise))
    return Measurement(with_clues(whiten @ matrix), whiten @ values, facing=np.zeros(2))


def suits_foreign(pairs: Iterable[tuple[Evidence, Evidence]]) -> bool:
    """Given walks' evidence at home and for another set-up, say if the second is clearly better."""
    return bool(np.median([away.weight / home.weight for home, away in pairs]) > _FOREIGN_GAIN)


def to_judge(n_walks: int) -> slice:
    """Return the even sample of walks by which their set-up is judged."""
    return slice(None, None, ceil(n_walks / _WALKS_TO_JUDGE))


def likelihood_for(
    model: EigenwalkerModel, walks: Sequence[Walk], people: Ints | None = None
) -> WalkLikelihood:
    """Return the likelihood that suits typical ones of these walks; for clips, an adapted one."""
    home, away = WalkLikelihood(model), WalkLikelihood(model, foreign=True)
    filmed = any(isinstance(walk, Cycle) for walk in walks)
    if filmed and model.tracker_:
        if people is None:
            return WalkLikelihood(model, tracker=model.tracker_)
        prior = learned_setup(model.names_, model.tracker_)
        return WalkLikelihood(model, tracker=adapted(model, prior, walks, people, True).tracker())
    few = walks[to_judge(len(walks))]
    if not filmed:
        return away if suits_foreign((home.evidence(w), away.evidence(w)) for w in few) else home
    weights = (home.evidence(walk).weight for walk in few)
    if not model.from_pretrained_ and np.median(list(weights)) > _FAMILIAR_WEIGHT:
        tracker = plain_tracker(model.mean_, model.variation_, with_pace=True)
        return WalkLikelihood(model, tracker=tracker)
    traits, within = model.variation_.traits, model.variation_.within
    population = Population(model.names_, model.mean_, traits.T @ traits, within)
    prior = assumed_setup(population, _mm_per_unit(model) or 1)
    people = np.arange(len(walks)) if people is None else people
    return WalkLikelihood(model, tracker=adapted(model, prior, walks, people).tracker())


def adapted(
    model: EigenwalkerModel,
    prior: Setup,
    walks: Sequence[Walk],
    people: Ints,
    learned: bool = False,
) -> Setup:
    """Return the `prior` adapted to these walks, or to a sample of many; see :func:`adapt`."""
    rows, people = sample_of(people)
    measured = thread_map(partial(measure, model), take(walks, rows))
    return adapt(prior, measured, people, learned)


def plus_prior(precision: Floats) -> Floats:
    """Return I + P, the posterior precision of the traits."""
    return precision + np.eye(len(precision))


def _jitter(observation: _Observation, deviation: Floats, pull: Floats) -> Floats:
    """Return the variance of independent noise on all keypoints, if the walk clearly has some.

    Such noise shows most where real walkers vary least. If r has the covariance c M⁻¹ + v I, with
    M the precision of anybody's walk in d dimensions, then two moments give c and the jitter v::

        E[rᵀ M r] = c d + v tr(M),    E[rᵀ M M r] = c tr(M) + v tr(M M)
    """
    anybody, n_joints = observation.anybody, observation.image.shape[-1]
    first, second = deviation @ pull, pull @ pull
    size, trace = observation.image.size, anybody.trace()
    if second * size <= _CLEAR_JITTER * first * trace:
        return np.zeros(n_joints)
    precision = anybody.whole - anybody.lost.T @ anybody.lost
    moments = np.array([[size, trace], [trace, np.vdot(precision, precision)]])
    scale, variance = np.linalg.solve(moments, np.array([first, second]))
    return np.full(n_joints, variance / max(scale, 1))


def _joint_noise(observation: _Observation, deviation: Floats, pull: Floats) -> Floats:
    """Return the extra variance of joints that lie far from where the others place them."""
    camera, seen, n_joints = observation.camera, observation.seen, observation.image.shape[-1]
    precisions = observation.within.diagonal(camera).reshape(-1, len(seen))[:, seen]
    pulls = (camera @ pull.reshape(3, -1)).reshape(-1, len(seen))[:, seen]
    errors = np.square(pulls / precisions)
    misfit = (errors * precisions).sum(axis=0) + _LEAST_MISFIT
    limit = _SUSPECT_JOINT * np.sort(misfit)[n_joints // 2]
    return errors.mean(axis=0) * np.maximum(0, misfit / limit - 1)


def _mm_per_unit(model: EigenwalkerModel) -> float | None:
    """Return 1 for a model in mm, or what gives its mean walker an adult's leg, if it has one."""
    if model.unit_ == "mm":
        return 1.0
    standing = model.mean_.reshape(N_POSTURES, -1, 3)[0]
    for side in ("left", "right"):
        leg = [f"{side}_{joint}" for joint in ("hip", "knee", "ankle")]
        if set(leg) <= set(model.names_):
            bones = np.diff(standing[[model.names_.index(joint) for joint in leg]], axis=0)
            return _ADULT_LEG / float(np.linalg.norm(bones, axis=1).sum())
    return None
