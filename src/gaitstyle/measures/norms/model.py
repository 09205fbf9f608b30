"""The estimator that learns a norm from controls."""

import warnings
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gaitstyle.core import (
    COVERAGE,
    Cycle,
    CyclesLike,
    Estimate,
    Floats,
    InputError,
    Ints,
    Labels,
    Saveable,
    as_cycle,
    count,
    knows_people,
    number_people,
    one_blas_thread,
    person_ids,
    some,
)
from gaitstyle.measures.comparable import (
    comparable_measures,
    upright_cycles,
)
from gaitstyle.measures.norms import fitting, profiles
from gaitstyle.measures.norms.build import builds, describe_build, other_builds
from gaitstyle.measures.norms.covariates import Covariates, covariate_values, which_are_measured
from gaitstyle.measures.norms.fitting import FEWEST_CONTROLS, Norm
from gaitstyle.measures.norms.result import Deviation, curve_table, partial_profile_scores
from gaitstyle.measures.summary import measures_of, measures_of_cycle_alone

# Where measures come from. The two differ in markers and events, so each has its own norm.
_RECORDING, _CYCLE = "recording", "cycle"
_OTHER_LAB = (
    "Another marker set or tracker deviates as a pathology would; use controls recorded alike."
)


class _Walks(NamedTuple):
    """Those walks of a batch whose measures have one source."""

    rows: Ints
    source: str
    profiles: profiles.Profiles
    terms: Floats
    norms: dict[str, Norm]
    squares: pd.DataFrame


class NormativeModel(Saveable, TransformerMixin, BaseEstimator):
    r"""Learn how controls walk, and tell how far and where another walk departs from that.

    A walk's measures are its angle curves, the first two harmonics of each limb joint's path in leg
    lengths, the differences of these between the sides, and as one measure its speed, cadence, step
    width and the asymmetry of its steps. With z-scores against the controls' mean and standard
    deviation, the deviation over M measures of K values each is

    .. math::

        z_m = \sqrt{\frac{1}{K_m} \sum_k z_{mk}^2}, \qquad d = \sqrt[3]{\frac{1}{M} \sum_m z_m^3}

    A control has about 1. The controls' two sides are pooled, so a limp scores the same on either
    leg. A walk is judged by the measures that it shares with the controls under one definition.
    This is a research tool and no medical device.

    Parameters
    ----------
    adjust_for : str or sequence of str
        Covariates on which the norm depends linearly. ``"speed"``, ``"cadence"`` and
        ``"leg_length"`` are measured; any other, such as ``"age"``, is a column of the study.
        Each method also takes them as `covariates`, a table or a dict with a number a walk.
        What is given to `fit` in that way is never measured.

    Attributes
    ----------
    control_deviations_ : ndarray of shape (walks,)
        The controls' own deviations, each from a norm without that person. Absent without people.

    Examples
    --------
    >>> cycles, people = gs.datasets.make_walkers(20)  # simulated
    >>> model = gs.NormativeModel().fit(cycles[1:], groups=people["person"][1:])
    >>> slow = cycles[0].replace(duration=3.0)
    >>> model.percentile([cycles[0], slow]) > 95
    array([False,  True])
    """

    _saved: ClassVar[tuple[str, ...]] = (
        *("norms_", "held_out_", "people_", "n_dims_", "tilt_known_", "build_", "covariates_"),
        *("is_measured_", "control_deviations_"),
    )

    def __init__(self, adjust_for: str | Sequence[str] = ()) -> None:
        self.adjust_for = adjust_for

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags

    @one_blas_thread()
    def fit(
        self,
        X: CyclesLike,
        y: object = None,
        groups: Labels | None = None,
        covariates: Covariates = None,
    ) -> Self:
        """Learn the norm from the walks of five controls or more.

        Parameters
        ----------
        X : Study, list of Cycle, or array of shape (walks, frames, joints, dims)
        y : ignored
        groups : array_like of shape (walks,), or str, optional
            Each walk's person, which a study knows. Without it there are no percentiles.
        covariates : DataFrame or dict, optional
        """
        cycles = upright_cycles(X)
        has_people = groups is not None or knows_people(X)
        ids = person_ids(X, "groups", groups, len(cycles)) if has_people else np.arange(len(cycles))
        people = number_people(ids)
        self.is_measured_ = names = which_are_measured(self.adjust_for, covariates)
        if people.max() + 1 < (fewest := FEWEST_CONTROLS + len(names)):
            raise InputError(
                f"This norm takes at least {fewest} people; got {people.max() + 1}. Add controls."
            )
        measures = {_RECORDING: comparable_measures(cycles)}
        if any(cycle.measures is None for cycle in cycles):
            measures.clear()
        measures[_CYCLE] = [measures_of_cycle_alone(cycle) for cycle in cycles]
        main = next(iter(measures))
        values = pd.DataFrame(
            covariate_values(names, X, measures[main], covariates), columns=[*names]
        )
        self.covariates_ = values.agg(["mean", "std", "min", "max"]) if names else values[:0]
        if constant := [name for name in names if values[name].nunique() == 1]:
            raise InputError(f"All controls have one {constant[0]}; leave it out of adjust_for.")

        motion = profiles.motion_profiles(cycles)
        self.norms_: dict[str, dict[str, tuple[Floats, ...]]] = {}
        self.held_out_: dict[str, pd.DataFrame] = {}
        for source, own in measures.items():
            # A cycle's speed is not its recording's, and an image of a cycle may show none.
            try:
                terms = self._terms(covariate_values(names, X, own, covariates))
            except InputError:
                continue
            found = profiles.measure_profiles(own, without=names) | motion
            norms = fitting.fit_norms(found, terms, people)
            if any(map(profiles.is_angle, norms)):
                self.norms_[source] = {name: tuple(norm) for name, norm in norms.items()}
                self.held_out_[source] = fitting.held_out_squares([*norms], found, terms, people)
        if main not in self.norms_:
            raise InputError(
                f"No joint angle is known for {fewest} people. A norm needs hips, knees and "
                "ankles, in 3-D or from a video."
            )
        self.people_ = people if has_people else None
        self.n_dims_, self.tilt_known_ = cycles[0].n_dims, measures[main][0].tilt_known
        self.build_ = describe_build(builds(cycles))
        self.__dict__.pop("control_deviations_", None)
        if has_people:
            self.control_deviations_ = fitting.overall(self.held_out_[main])
        return self

    def fit_transform(self, X: CyclesLike, y: object = None, **arguments: Any) -> Floats:
        """Fit, and :meth:`transform` the controls, whose scores are then not held out."""
        return self.fit(X, y, **arguments).transform(X, arguments.get("covariates"))

    def transform(self, X: CyclesLike, covariates: Covariates = None) -> Floats:
        """Return each measure's root-mean-square z-score, of shape (walks, measures).

        :meth:`get_feature_names_out` names the columns. A measure that a walk lacks is NaN.
        """
        cycles = self._checked(X)
        tables = [walks.squares for walks in self._score(X, cycles, covariates)]
        table = pd.concat(tables).sort_index().reindex(columns=self.get_feature_names_out())
        return np.sqrt(table.to_numpy())

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """Return the measures' names, such as ``left_knee_flexion`` and ``left_knee_motion``."""
        check_is_fitted(self, "build_")
        names = (name for table in self.held_out_.values() for name in table)
        return np.array(list(dict.fromkeys(names)), dtype=object)

    def deviation(self, X: CyclesLike, covariates: Covariates = None) -> Floats:
        """Return a number a walk: about 1 for a control, and larger further from the norm."""
        cycles = self._checked(X)
        deviations = np.empty(len(cycles))
        for walks in self._score(X, cycles, covariates):
            deviations[walks.rows] = fitting.overall(walks.squares)
        return deviations

    def percentile(self, X: CyclesLike, covariates: Covariates = None) -> Floats:
        """Return the percent of new controls' walks that would deviate less, for each walk.

        It is NaN for a body unlike the controls'. :meth:`explain` adds the interval, which is wide
        with few controls.
        """
        cycles = self._checked(X)
        found = np.empty(len(cycles))
        for walks in self._score(X, cycles, covariates):
            found[walks.rows] = self._percentiles(walks)[:, 0]
        found[list(other_builds(builds(cycles), self.build_))] = np.nan
        return found

    def partial_gait_profile_score(self, X: CyclesLike, covariates: Covariates = None) -> Floats:
        """Return each walk's root-mean-square distance from the norm's curves, in degrees.

        It covers the leg's and the pelvis's angles that the walk has. The Gait Profile Score also
        takes the hip's abduction and rotation, so published values are not comparable.
        """
        cycles = self._checked(X)
        scores = np.empty(len(cycles))
        for walks in self._score(X, cycles, covariates):
            scores[walks.rows] = partial_profile_scores(walks.norms, walks.profiles, walks.terms)
        return scores

    def explain(self, cycle: Cycle, covariates: Covariates = None) -> Deviation:
        """Tell in which measures and phases one walk deviates.

        Parameters
        ----------
        cycle : Cycle
        covariates : dict, optional
            Those that are not measured, such as ``{"age": 71}``; a row of a study's labels will do.
        """
        check_is_fitted(self, "build_")
        cycles = self._alike([as_cycle(cycle)])
        if isinstance(covariates, dict | pd.Series):
            row = covariates
            covariates = {name: np.ravel(row[name]) for name in self.covariates_ if name in row}
        (walk,) = self._score(cycles, cycles, covariates)
        percentile = self._percentiles(walk)[0]
        notes = self._extrapolated(walk.terms[0])
        for cause in other_builds(builds(cycles), self.build_).values():
            percentile[:] = np.nan
            notes.append(f"There is no percentile, because {cause}. {_OTHER_LAB}")
        return Deviation(
            deviation=float(fitting.overall(walk.squares)[0]),
            percentile=Estimate(*percentile.tolist()),
            n_controls=int(self._people().max() + 1),
            partial_gait_profile_score=float(
                partial_profile_scores(walk.norms, walk.profiles, walk.terms)[0]
            ),
            scores=self._scores(walk),
            curves=curve_table(walk.norms, walk.profiles, walk.terms),
            notes=tuple(notes),
        )

    def _checked(self, X: CyclesLike) -> list[Cycle]:
        """Return the cycles; warn of those that another lab may have recorded."""
        check_is_fitted(self, "build_")
        cycles = self._alike(X)
        if causes := other_builds(builds(cycles), self.build_):
            first = min(causes)
            warnings.warn(
                f"{count(len(causes), 'body', 'bodies')} unlike the controls' (sample "
                f"{some(causes)}): in sample {first}, {causes[first]}. {_OTHER_LAB}",
                stacklevel=3,
            )
        return cycles

    def _alike(self, X: CyclesLike) -> list[Cycle]:
        cycles = upright_cycles(X)
        for i, cycle in enumerate(cycles):
            if cycle.n_dims != self.n_dims_:
                raise InputError(
                    f"Sample {i} is {cycle.n_dims}-D but the controls are {self.n_dims_}-D, so it "
                    "would deviate by the method alone. Fit a norm on controls recorded alike."
                )
        return cycles

    def _score(self, X: object, cycles: list[Cycle], covariates: Covariates) -> list[_Walks]:
        """Judge each walk by its recording's measures if the controls' match, else by its cycle."""
        has_norm = _RECORDING in self.norms_
        by_recording = np.array(
            [
                has_norm and getattr(c.measures, "tilt_known", None) == self.tilt_known_
                for c in cycles
            ]
        )
        measures = [
            measures_of(cycle) if is_recorded else measures_of_cycle_alone(cycle)
            for cycle, is_recorded in zip(cycles, by_recording, strict=True)
        ]
        terms = self._terms(covariate_values(self.is_measured_, X, measures, covariates))
        scored = []
        for source, chosen in {_RECORDING: by_recording, _CYCLE: ~by_recording}.items():
            if len(rows := np.flatnonzero(chosen)) == 0:
                continue
            norms = {name: Norm(*norm) for name, norm in self.norms_.get(source, {}).items()}
            found = profiles.measure_profiles([measures[i] for i in rows], without=())
            found |= profiles.motion_profiles([cycles[i] for i in rows])
            squares = fitting.mean_squares(norms, found, terms[rows]).set_axis(rows)
            if len(lacking := rows[squares.isna().all(axis=1)]):
                raise InputError(
                    f"Sample {lacking[0]} shares no measure with the controls. It needs hips, "
                    "knees and ankles; pass videos as a study, like the controls."
                )
            scored.append(_Walks(rows, source, found, terms[rows], norms, squares))
        return scored

    def _terms(self, covariates: Floats) -> Floats:
        if covariates.size:
            mean, sd = self.covariates_.loc[["mean", "std"]].to_numpy()
            covariates = (covariates - mean) / sd
        return np.column_stack([np.ones(len(covariates)), covariates])

    def _people(self) -> Ints:
        if self.people_ is None:
            raise InputError(
                "A percentile is calibrated on held-out people, so fit needs groups=, each walk's "
                "person. If all walks are of different people, pass groups=range(len(X))."
            )
        return self.people_

    def _percentiles(self, walks: _Walks) -> Floats:
        """Calibrate each walk on the controls' held-out deviations in the same measures."""
        squares, held_out = walks.squares, self.held_out_[walks.source]
        patterns, pattern_of = np.unique(squares.notna(), axis=0, return_inverse=True)
        found = np.empty((len(squares), 3))
        for i, known in enumerate(patterns):
            rows = pattern_of.ravel() == i
            deviations = fitting.overall(squares[rows])
            controls = fitting.overall(held_out.loc[:, known])
            found[rows] = fitting.percentiles(deviations, controls, self._people())
        return found

    def _scores(self, walk: _Walks) -> pd.DataFrame:
        usual = self.held_out_[walk.source].quantile(COVERAGE)
        return np.sqrt(pd.DataFrame({"z": walk.squares.iloc[0], "control_z": usual}).dropna())

    def _extrapolated(self, terms: Floats) -> list[str]:
        notes = []
        for term, (name, own) in zip(terms[1:], self.covariates_.items(), strict=True):
            if not own["min"] <= (value := own["mean"] + term * own["std"]) <= own["max"]:
                notes.append(
                    f"The {name}, {value:.3g}, lies outside the controls' ({own['min']:.3g} to "
                    f"{own['max']:.3g}), so the norm is extrapolated and wider."
                )
        return notes
