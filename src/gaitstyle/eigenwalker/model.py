"""The linear model of walkers, as an estimator."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from gaitstyle.core import (
    JOINTS,
    USUAL_STRIDE_TIME,
    Bools,
    Cycle,
    CyclesLike,
    Floats,
    InputError,
    Ints,
    Labels,
    Samples,
    Saveable,
    Views,
    all_joints,
    as_cycles,
    as_floats,
    as_samples,
    check_count,
    check_positive,
    number_people,
    one_blas_thread,
)
from gaitstyle.eigenwalker import fitting, pose, zhang_troje
from gaitstyle.eigenwalker.fitting import ViewFit
from gaitstyle.eigenwalker.likelihood import variation
from gaitstyle.eigenwalker.likelihood.adaptation import doubted
from gaitstyle.eigenwalker.likelihood.evidence import adapted, align_walks
from gaitstyle.eigenwalker.likelihood.population import (
    KNOWN_JOINTS,
    Population,
    recentring,
    shipped,
)
from gaitstyle.eigenwalker.likelihood.tracker import Tracker, assumed_setup
from gaitstyle.eigenwalker.likelihood.variation import Variation
from gaitstyle.eigenwalker.prior import remembered
from gaitstyle.eigenwalker.training import (
    known_ids,
    known_joints,
    median_duration,
    training_walkers,
)
from gaitstyle.eigenwalker.walkers import Group, count_walkers, fingerprints, read_walkers

# A fit's time grows with the cube of this. The paper's 60 training walkers give at most 59.
_DEFAULT_COMPONENTS = 80
_N_FRAMES = 50
_VARIATIONS = ("variation_", "foreign_variation_")


class EigenwalkerModel(Saveable, TransformerMixin, BaseEstimator):
    """A Gaussian model of 3-D walkers, to which a cycle from any view can be fitted.

    A walker w is five Fourier postures. The model is the mean walker plus a weighted sum of
    principal components, the eigenwalkers, and an image ŵ is its projection with noise::

        w = w̄ + Σ_j k_j e_j,    k_j ~ N(0, λ_j)        (Eqs. 3 and 7)
        ŵ = C(α, β) w + noise of variance σ²            (Eqs. 5 and 6)

    :mod:`~gaitstyle.eigenwalker.zhang_troje` states each step. The model also learns how people
    differ from each other and from walk to walk, which :class:`GaitIdentifier` needs.

    Parameters
    ----------
    noise_variance : float, optional
        σ², in the training cycles' unit squared; 72 (mm²) gives the published model. By default,
        what the eigenwalkers leave unexplained in held-out training people, raised for any cycle
        that fits far worse than they do.
    n_components : int, optional
        The most eigenwalkers to keep. By default all of them if `noise_variance` is given, and
        otherwise up to 80.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
        The mean walker; reshapes to (5, joints, 3). With 15 joints there are 225 features.
    components_ : ndarray of shape (n_components, n_features)
    explained_variance_, explained_variance_ratio_ : ndarray of shape (n_components,)
    noise_variance_ : float
    variation_, foreign_variation_ : Variation
        The covariances between and within people, and the settings chosen for them: for walkers
        recorded like the training ones, and for those of another lab or tracker.
    from_pretrained_ : bool
        Whether it is the :meth:`pretrained` model, or was adapted from it.
    tracker_ : Tracker or None
        What was learned from video clips: the pose estimator's bias by walking direction, and how
        clips vary.
    fingerprints_ : ndarray of shape (walkers,)
        A checksum of each training cycle, for :meth:`was_fitted_on`. It describes nobody.
    names_ : tuple of str
    unit_ : {"mm", "px", None}
        Training cycles that are not in mm are brought to one size and position.
    n_frames_ : int
    duration_ : float or None
        The training cycles' median stride time.

    References
    ----------
    Z. Zhang and N. F. Troje, "View-independent person identification from human gait",
    Neurocomputing 69:250-256, 2005.

    Examples
    --------
    >>> cycles, people = gs.datasets.make_walkers(20, n_walks=2)
    >>> model = gs.EigenwalkerModel(n_components=10).fit(cycles, people["person"])
    >>> model.transform(cycles).shape
    (40, 10)
    >>> model.reconstruct([cycles[0].project(60, 10)])[0].n_dims
    3
    """

    _saved = (
        "mean_",
        "components_",
        "explained_variance_",
        "explained_variance_ratio_",
        "noise_variance_",
        "names_",
        "unit_",
        "n_frames_",
        "duration_",
        "fingerprints_",
        "from_pretrained_",
        "tracker_",
        *_VARIATIONS,
    )
    tracker_: Tracker | None

    def __init__(
        self, noise_variance: float | None = None, n_components: int | None = None
    ) -> None:
        self.noise_variance = noise_variance
        self.n_components = n_components

    @classmethod
    @one_blas_thread()
    def pretrained(cls, joints: Sequence[str] = JOINTS) -> Self:
        """Return the model that comes with the package, fitted and in mm.

        It is a mean and two covariances of 46 adults' optical motion capture: 28 of the CMU
        Graphics Lab Motion Capture Database (mocap.cs.cmu.edu, made with funding from NSF
        EIA-0196217), and 18 of Schreiber and Moissenet (Scientific Data 6:111, 2019, CC BY 4.0).
        It knows no children and no disorders, and flatters the people of those two sets.

        Parameters
        ----------
        joints : sequence of str
            Any of :data:`gaitstyle.JOINTS`, heels and toes.

        Examples
        --------
        >>> side = gs.datasets.make_walkers(1).cycles[0].project(90, 0)
        >>> gs.EigenwalkerModel.pretrained().fit_views([side]).azimuth.round(-1)
        array([90.])
        """
        if not len(joints) or len(set(joints) & set(KNOWN_JOINTS)) < len(joints):
            raise InputError(f"joints must be different ones of {KNOWN_JOINTS}; got {joints!r}.")
        return cls()._adopt(shipped(joints), None, variation.PLACEMENT_ELSEWHERE)

    @one_blas_thread()
    def fit(self, X: CyclesLike, y: Labels | None = None) -> Self:
        """Learn the model.

        3-D cycles teach it from nothing. If any cycle is 2-D, the :meth:`pretrained` model is
        adapted to them instead, and so learns the pose estimator's own bias and noise.

        Parameters
        ----------
        X : Study, list of Cycle, or array of shape (walkers, frames, joints, 2 or 3)
        y : array_like of shape (walkers,), or a column's name, optional
            Who is walking. By default a study's people; without them, each cycle is another person.
        """
        most = self._most_components()
        remembered.cache_clear()  # A refit may be meant to forget somebody.
        samples = as_samples(X)
        cycles = samples if isinstance(samples, list) else as_cycles(samples[:1])
        ids = known_ids(X, "y", y, len(samples))
        people = np.arange(len(samples)) if ids is None else number_people(ids)
        if people.max() < 1:
            raise InputError("A model needs the cycles of at least 2 people; got 1.")
        if any(cycle.n_dims == 2 for cycle in cycles):
            return self._adapt(self.pretrained(known_joints(cycles)), samples, people)
        names = tuple(all_joints({cycle.names for cycle in cycles}))
        walkers, unit, checksums = training_walkers(samples, names)
        if np.allclose(walkers[-1], walkers[0]) and np.allclose(walkers, walkers[0]):
            raise InputError("All cycles are the same walker; a model needs walkers that differ.")

        mean, components, eigenvalues = zhang_troje.eigenwalkers(walkers, most)
        walkers -= mean
        total_variance = np.vdot(walkers, walkers) / (len(walkers) - 1)
        noise = self.noise_variance or variation.noise_variance(
            walkers, people, mean, len(components)
        )
        self.variation_, self.foreign_variation_ = variation.split_variation(
            walkers, people, mean, sized=unit == "mm"
        )
        self.mean_, self.components_, self.explained_variance_ = mean, components, eigenvalues
        self.explained_variance_ratio_ = eigenvalues / total_variance
        self.noise_variance_, self.fingerprints_ = float(noise), np.sort(checksums)
        self.names_, self.unit_, self.n_frames_ = names, unit, cycles[0].n_frames
        self.duration_, self.tracker_ = median_duration(cycles), None
        self.from_pretrained_ = False
        return self

    def _adapt(
        self, start: "EigenwalkerModel", samples: Samples, people: Ints, views: Views = None
    ) -> Self:
        """Become `start`, the pretrained model, adapted to these walks."""
        cycles = samples if isinstance(samples, list) else as_cycles(samples[:1])
        groups = start._read(samples, views, timing=start.variation_.timing)
        filmed = any(group.clips for group in groups)
        prior = assumed_setup(shipped(start.names_))
        prior = prior if filmed else doubted(prior, people.max() + 1)
        setup = adapted(start, prior, align_walks(start, groups), people)
        self._adopt(setup.population(), setup.tracker() if filmed else None)
        self.fingerprints_ = np.sort(fingerprints(groups))
        self.n_frames_, self.duration_ = cycles[0].n_frames, median_duration(cycles)
        return self

    def _is_shipped(self) -> bool:
        """Say whether this is the pretrained model as it comes, adapted to no walks."""
        return self.from_pretrained_ and not len(self.fingerprints_)

    def _adopt(self, population: Population, tracker: Tracker | None, error: float = 0.0) -> Self:
        """Become the model of a population, whose joint centres may be off by the share `error`."""
        names, mean, between, within = population
        total = between + within + variation.placement(mean, error)
        if "pelvis" in names:  # The origin that every cycle has.
            move = recentring(names, ["pelvis"])
            mean, total = move @ mean, move @ total @ move.T
        components, eigenvalues = zhang_troje.principal_axes(total, self._most_components())
        left = (total.trace() - eigenvalues.sum()) / max(len(total) - len(components), 1)
        self.mean_, self.components_, self.explained_variance_ = mean, components, eigenvalues
        self.explained_variance_ratio_ = eigenvalues / total.trace()
        self.noise_variance_ = float(self.noise_variance or max(left, variation.noise_floor(mean)))
        self.variation_, self.foreign_variation_ = variation.variations(mean, between, within)
        self.names_, self.unit_, self.n_frames_ = names, "mm", _N_FRAMES
        self.duration_, self.tracker_ = USUAL_STRIDE_TIME, tracker
        self.from_pretrained_ = True
        self.fingerprints_ = np.empty(0, dtype=np.uint64)
        return self

    @one_blas_thread()
    def transform(self, X: CyclesLike) -> Floats:
        """Return the weights of the eigenwalkers, (walkers, n_components), for 3-D cycles.

        A complete cycle is projected onto them (Eq. 3); one that lacks joints is fitted (Eq. 9).
        """
        groups = self._read(X, n_dims=3)
        signatures = np.empty((count_walkers(groups), len(self.components_)))
        for group, prior, unknowns, solution in fitting.fit_groups(self, groups):
            signatures[group.rows] = solution.signatures
            if group.seen.all():
                walkers = pose.as_rows(pose.align(group.postures, solution.poses, unknowns))
                mean = pose.as_rows(prior.mean)
                signatures[group.rows] = zhang_troje.coefficients(walkers, mean, self.components_)
        return signatures

    @one_blas_thread()
    def inverse_transform(self, X: ArrayLike) -> list[Cycle]:
        """Return the 3-D cycle for each row of weights in `X`, (walkers, n_components)."""
        check_fitted(self)
        signatures = as_floats(X, "signatures")
        if signatures.shape[1:] != (len(self.components_),) or not np.isfinite(signatures).all():
            raise InputError(
                f"signatures must be finite, of the shape (walkers, {len(self.components_)}); "
                f"got {signatures.shape}."
            )
        walkers = zhang_troje.walker(signatures, self.mean_, self.components_)
        strides = (zhang_troje.time_series(walker, self.n_frames_) for walker in walkers)
        return [Cycle(stride, self.names_, self.duration_, self.unit_) for stride in strides]

    @one_blas_thread()
    def fit_views(self, X: CyclesLike, views: Views = None) -> ViewFit:
        """Find the view and the signature of each 2-D cycle.

        A cycle in mm, fitted to a model in mm, is taken to be upright, in place and in phase, as
        in the paper. For any other cycle the scale and position are fitted too, and unless it is
        in mm also its phase and the camera's roll. Joints that a cycle lacks are left out.

        Parameters
        ----------
        X : Study, list of Cycle, or array of shape (walkers, frames, joints, 2)
            An array has the model's joints, and an unknown unit.
        views : array_like of shape (2,) or (walkers, 2), optional
            Azimuth and elevation in degrees, where they are known; None or NaN elsewhere.
        """
        return fitting.fit_views(self, self._read(X, views, n_dims=2))

    def reconstruct(self, X: CyclesLike, views: Views = None) -> list[Cycle]:
        """Return the most probable 3-D cycle behind each 2-D cycle.

        Each has the model's joints, frames and unit, starts at the left heel strike and keeps its
        duration. A cycle that is not in mm does not show its true size, so its reconstruction is
        never labelled mm. A video clip's also keeps the detail that the model lacks. The arguments
        are those of :meth:`fit_views`.
        """
        return self._rebuild(X, views, n_dims=2)

    @one_blas_thread()
    def was_fitted_on(self, X: CyclesLike) -> Bools:
        """Return whether each cycle is one of the training cycles, whose scores would flatter.

        The model keeps no ids and nobody's walk. So it cannot tell a training person's other
        walks, nor a 2-D view.
        """
        return np.isin(fingerprints(self._read(X)), self.fingerprints_)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Return a name for each column of :meth:`transform`."""
        check_fitted(self)
        return np.array([f"eigenwalker{i}" for i in range(len(self.components_))], dtype=object)

    def _read(
        self,
        X: CyclesLike,
        views: Views = None,
        n_dims: int | None = None,
        timing: float = variation.FAR_OUT_OF_STEP,
    ) -> list[Group]:
        """Check cycles against the model, and return them as its Fourier postures."""
        check_fitted(self)
        return read_walkers(
            as_samples(X),
            self.names_,
            views,
            n_dims=n_dims,
            mean=self.mean_,
            unit=self.unit_,
            timing=timing,
        )

    @one_blas_thread()
    def _rebuild(self, X: CyclesLike, views: Views, n_dims: int | None) -> list[Cycle]:
        samples = as_samples(X)
        groups = self._read(samples, views, n_dims)
        cycles = {}
        for row, group, positions in fitting.fit_walkers(self, groups):
            unit = None if self.unit_ == "mm" and group.unit != "mm" else self.unit_
            duration = getattr(samples[row], "duration", None)
            cycles[row] = Cycle(positions, self.names_, duration, unit)
        return [cycles[row] for row in range(len(cycles))]

    def _most_components(self) -> int | None:
        if self.noise_variance is not None:
            check_positive("noise_variance", self.noise_variance)
        if self.n_components is None:
            return None if self.noise_variance else _DEFAULT_COMPONENTS
        return check_count("n_components", self.n_components)

    def _state(self) -> dict[str, Any]:
        state = super()._state()
        records = (*_VARIATIONS, "tracker_")
        return state | {name: state[name]._asdict() for name in records if state.get(name)}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state | {name: Variation(**state[name]) for name in _VARIATIONS})
        self.tracker_ = Tracker(**state["tracker_"]) if state.get("tracker_") else None

    @classmethod
    def _upgrade(cls, arguments: dict[str, Any], state: dict[str, Any], version: int) -> None:
        if version == 1 and state:
            state["fingerprints_"], state["from_pretrained_"] = np.empty(0, dtype=np.uint64), False

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags


def check_fitted(model: object) -> EigenwalkerModel:
    """Return `model`; refuse anything but a fitted :class:`EigenwalkerModel`."""
    if not isinstance(model, EigenwalkerModel):
        raise InputError(f"model must be a fitted EigenwalkerModel; got {type(model).__name__}.")
    if not hasattr(model, "mean_"):
        raise NotFittedError(
            "This EigenwalkerModel is not fitted; call fit, or take EigenwalkerModel.pretrained()."
        )
    return model
