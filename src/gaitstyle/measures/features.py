"""Joint angles and stride parameters as the features of a style model."""

import warnings
from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from gaitstyle.core import (
    Bools,
    Cycle,
    CyclesLike,
    Floats,
    InputError,
    Labels,
    Saveable,
    as_cycle,
    as_cycles,
    count,
    fourier_series,
    one_blas_thread,
    some,
)
from gaitstyle.measures.comparable import measures_of_cycle_alone
from gaitstyle.measures.summary import measures_of
from gaitstyle.measures.walk import SIDES
from gaitstyle.threemode import FourierFeatures

_N_PHASES = 50  # As many as the angle curves of a walk have.
_TILTS = {f"{side}_pelvic_tilt": f"{side}_hip_flexion" for side in SIDES}


class GaitFeatures(TransformerMixin, Saveable, BaseEstimator):
    """Describe each walk by its angle curves, its parameters or its trajectories.

    Give it to a style model as ``features=``, or put it before any other estimator in a pipeline.

    Parameters
    ----------
    use : str or list of str
        ``"angles"`` is every angle that all training walks have, and ``"trajectories"`` every axis
        of every joint. Others are single angles such as ``"left_knee_flexion"``, both sides of one
        such as ``"knee_flexion"``, and parameters such as ``"stride_time"`` and ``"speed"``.
        Unless ``"pelvic_tilt"`` is used too, hip flexion is the thigh's angle from the vertical,
        which needs no markers on the pelvis.

    Attributes
    ----------
    names_ : tuple of str
        The features. A parameter counts as a curve that is constant.
    scales_ : ndarray of shape (features,)
        What each is multiplied by, so that every kind varies as much as the first does. It is 1
        for the trajectories, or without those for the angles.
    mean_ : ndarray of shape (features, phases)
        The training walks' mean, before the scaling. With a warning, it stands in for the angles
        that a later walk lacks, if those are no more than half of them.
    from_recordings_ : bool
        Whether all training cycles carried the measures of their recordings, as a study's do.
        Otherwise every walk is measured from its cycle alone.

    References
    ----------
    J. W. Davis and H. Gao (2004). Gender recognition from walking movements using adaptive
    three-mode PCA. IEEE Workshop on Articulated and Nonrigid Motion. They propose other features
    than trajectories as future work.

    Examples
    --------
    >>> study = gs.datasets.make_study(20)  # simulated
    >>> model = gs.ExpressiveClassifier(features=gs.GaitFeatures("angles")).fit(study, "sex")
    >>> model.importance_.index[:2].tolist()
    ['left_hip_flexion', 'left_knee_flexion']
    >>> gs.GaitFeatures(["knee_flexion", "speed"]).fit_transform(study).columns.unique("feature")
    Index(['left_knee_flexion', 'right_knee_flexion', 'speed'], ...)
    """

    _saved = ("names_", "scales_", "mean_", "from_recordings_", "n_dims_", "trajectories_")

    def __init__(self, use: str | Sequence[str] = "angles") -> None:
        self.use = use

    def fit(self, X: CyclesLike, y: Labels | None = None) -> Self:
        """Choose the features and their scales from a Study, a list of Cycle or a 4-D array."""
        use = [self.use] if isinstance(self.use, str) else self.use
        if not (isinstance(use, list | tuple) and use and all(isinstance(u, str) for u in use)):
            raise InputError(f"use must be a name such as 'angles', or a list of them; got {use}.")
        cycles = as_cycles(X)
        self.n_dims_ = cycles[0].n_dims
        self.from_recordings_ = all(cycle.measures is not None for cycle in cycles)
        self.trajectories_ = None
        if "trajectories" in use:  # It turns 2-D walkers one way, and takes out a camera's zoom.
            self.trajectories_ = FourierFeatures((cycles[0].n_frames - 1) // 2).fit(X)
        trajectories, angles, parameters = self._curves(X)
        named = dict.fromkeys(name for one in use for name in _named(one, angles, parameters))
        kinds = [list(trajectories), [name for name in named if name in angles]]
        kinds = [*filter(None, kinds), *([name] for name in named if name in parameters)]
        self.names_ = tuple(name for kind in kinds for name in kind)

        curves = self._chosen(trajectories | angles | parameters)
        self._refuse(np.isnan(curves.sum(axis=-1)))
        self.mean_ = curves.mean(axis=0)
        variances = self._with_tilt(curves).var(axis=0).mean(axis=-1)
        by_name = pd.Series(np.sqrt(variances), self.names_)
        spreads = np.array([by_name[kind].median() for kind in kinds])
        # What differs by rounding alone must not be blown up to a feature.
        varies = spreads > 1e-9
        scales = np.divide(spreads[varies.argmax()], spreads, np.ones(len(kinds)), where=varies)
        self.scales_ = scales.repeat(list(map(len, kinds)))
        return self

    def transform(self, X: CyclesLike) -> pd.DataFrame:
        """Return a row a walk, and a column for each ``feature`` and ``phase`` of the stride."""
        check_is_fitted(self, "scales_")
        trajectories, angles, parameters = self._curves(X)
        curves = self._chosen(trajectories | angles | parameters)
        curves = self._with_tilt(self._completed(curves, np.isin(self.names_, [*angles])))
        curves *= self.scales_[:, None]
        levels = {"feature": self.names_, "phase": np.arange(_N_PHASES) / _N_PHASES}
        columns = pd.MultiIndex.from_product(list(levels.values()), names=list(levels))
        return pd.DataFrame(curves.reshape(len(curves), -1), columns=columns)

    @one_blas_thread()
    def _curves(self, X: CyclesLike) -> list[dict[str, Floats]]:
        """Return the trajectories, the angles and the parameters, each (walks, phases) by name."""
        measure = measures_of if self.from_recordings_ else measures_of_cycle_alone
        measures = [measure(self._checked(cycle, i)) for i, cycle in enumerate(as_cycles(X))]
        curves = np.array([own.angles for own in measures]).transpose(2, 0, 1)
        angles = dict(zip(measures[0].angle_names, curves, strict=True))
        parameters = {
            name: np.outer([own.parameters[name] for own in measures], np.ones(_N_PHASES))
            for name in measures[0].parameters
        }
        return [self._trajectories(X), angles, parameters]

    def _checked(self, cycle: Cycle, number: int) -> Cycle:
        if cycle.n_dims != self.n_dims_:
            raise InputError(
                f"Sample {number} is {cycle.n_dims}-D where {self.n_dims_}-D is needed: their "
                "measures would differ by the method alone. Keep one kind."
            )
        as_cycle(cycle, f"Sample {number}")
        return cycle  # Not that copy, since a cycle's measures are remembered by its identity.

    def _trajectories(self, X: CyclesLike) -> dict[str, Floats]:
        if self.trajectories_ is None:
            return {}
        terms = self.trajectories_.get_feature_names_out()
        names = [term.removesuffix("_mean") for term in terms if term.endswith("_mean")]
        table = np.asarray(self.trajectories_.transform(X))
        curves = fourier_series(table.reshape(len(table), -1, len(names), 1), _N_PHASES)
        return dict(zip(names, curves[..., 0].transpose(2, 0, 1), strict=True))

    def _chosen(self, curves: dict[str, Floats]) -> Floats:
        """Return the features (walks, features, phases), with the thigh's angle for the hip's."""
        for tilt, hip in _TILTS.items():
            curves[hip] = curves[hip] - np.nan_to_num(curves[tilt])
        return np.stack([curves[name] for name in self.names_], axis=1)

    def _with_tilt(self, curves: Floats) -> Floats:
        """Turn the thigh's angle back into hip flexion, if the pelvis's tilt is a feature."""
        for tilt, hip in _TILTS.items():
            if {tilt, hip} <= set(self.names_):
                curves[:, self.names_.index(hip)] += curves[:, self.names_.index(tilt)]
        return curves

    def _completed(self, curves: Floats, is_angle: Bools) -> Floats:
        """Give a walk the training mean of the few angles that it lacks, which favours no style."""
        lacking = np.isnan(curves.sum(axis=-1))
        lacks_most = lacking.sum(axis=1, keepdims=True) > is_angle.sum() / 2
        self._refuse(lacking & (lacks_most | ~is_angle))
        if lacking.any():
            warnings.warn(
                f"{count(int(lacking.any(axis=1).sum()), 'walk')} judged without some of "
                f"{some(np.array(self.names_)[lacking.any(axis=0)])}: they do not show them, so "
                "the training walks' mean stands in.",
                stacklevel=2,
            )
        return np.where(lacking[..., None], self.mean_, curves)

    def _refuse(self, lacking: Bools) -> None:
        """Name the first walk that is `lacking` (walks, features) something."""
        if lacking.any():
            walk = lacking.any(axis=1).argmax()
            raise InputError(
                f"Sample {walk} gives no {some(np.array(self.names_)[lacking[walk]])}. A bare "
                "cycle shows less than a study's, which carries the measures of its recording; "
                "load_study and study.build_study make those. Otherwise leave the sample out, or "
                "name only the features that all walks have, as in GaitFeatures(['knee_flexion'])."
            )

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Return column names such as ``left_knee_flexion_12``, at 12% of the stride."""
        check_is_fitted(self, "scales_")
        percents = 100 * np.arange(_N_PHASES) // _N_PHASES
        return np.array([f"{name}_{at}" for name in self.names_ for at in percents], dtype=object)


def _named(name: str, angles: dict[str, Floats], parameters: dict[str, Floats]) -> list[str]:
    """Return the angles and parameters that one entry of ``use`` stands for."""
    if name == "trajectories":
        return []
    if name == "angles":
        is_known = {angle: ~np.isnan(curves).any(axis=1) for angle, curves in angles.items()}
        if shared := [angle for angle, known in is_known.items() if known.all()]:
            return shared
        poorest = np.sum(list(is_known.values()), axis=0).argmin()
        raise InputError(
            f"The walks have no angle in common, and sample {poorest} has the fewest. Angles need "
            "the hips and the knees, in 3-D or from a video clip of a study."
        )
    sided = [f"{side}_{name}" for side in SIDES]
    if found := [one for one in (name, *sided) if one in angles or one in parameters]:
        return found
    kinds = dict.fromkeys(angle.partition("_")[2] for angle in angles)
    raise InputError(
        f"There is no feature {name!r}. Use 'angles', 'trajectories', or any of "
        f"{', '.join([*kinds, *parameters])}."
    )
