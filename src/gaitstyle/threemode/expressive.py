"""What the expressive classifier and regressor share: the choice of method, and its linear rule."""

from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone, is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.validation import check_is_fitted

from gaitstyle.core import (
    Batch,
    Bools,
    Floats,
    InputError,
    Ints,
    Labels,
    StudyLike,
    as_weights,
    check_choice,
    check_share,
    chunk_size,
    chunks,
    column,
    knows_people,
    number_people,
    one_blas_thread,
    one_each,
    person_ids,
)
from gaitstyle.threemode import population
from gaitstyle.threemode.base import (
    WalkerEstimator,
    WalkersLike,
    as_trajectories,
    by_joint_and_axis,
)
from gaitstyle.threemode.methods import discriminant, discriminant_batched, three_mode
from gaitstyle.threemode.methods.task import Rule, Task, apply_rule, fit_prototypes, importance
from gaitstyle.threemode.pca import ThreeModePCA

_THREE_MODE_SETTINGS = ("modal_fit", "solver", "shrinkage")
# The mean of fewer people says more about them than about their lab.
_FEWEST_TO_RECENTER = 10


class Training(NamedTuple):
    """The checked training samples of non-zero weight."""

    walkers: Floats  # (walkers, frames, trajectories)
    weights: Floats
    people: Ints | None  # None if the caller has not named two or more.
    rows: Bools  # Which of the caller's samples these are.

    def labels(self, X: WalkersLike, y: Labels) -> np.ndarray:
        """Return these samples' labels."""
        is_column = isinstance(y, str)
        labels = one_each("y", column(X, "y", y), len(self.rows), allow_missing=is_column)
        labels = labels[self.rows]
        # A column's gaps may have made its numbers or truth values into objects.
        return pd.Series(labels).infer_objects().to_numpy() if is_column else labels

    def task(self, targets: Floats, contrasts: Floats | None) -> tuple[Task, Ints]:
        """Return the task of these `targets`, and the groups that inner splits keep together."""
        task = Task(
            self.walkers, targets, np.broadcast_to(self.weights, targets.shape[:2]), contrasts
        )
        if self.people is None:
            return task, population.look_alike_groups(self.walkers, targets[0])
        return task, self.people


def _factor(name: str, doc: str) -> property:
    """Make a fitted attribute that shows one factor of the estimator's ``pca_``."""

    def get(self: "ExpressiveEstimator") -> Floats:
        if self.pca_ is None:
            raise AttributeError(f"{name} needs method='three_mode', and prototypes that differ.")
        return getattr(self.pca_, name)

    return property(get, doc=doc)


class ExpressiveEstimator(WalkerEstimator):
    """Base of the estimators that run one of the two methods and keep its linear rule."""

    _saved: ClassVar[tuple[str, ...]] = (
        *WalkerEstimator._saved,
        *("method_", "solver_", "modal_fit_", "shrinkage_", "pca_", "population_"),
        *("coef_", "intercept_", "weights_", "importance_", "features_", "target_name_"),
    )
    # As a group splitter does, so that with metadata routing the people arrive unasked.
    __metadata_request__fit: ClassVar = {"groups": True}

    method: str
    modal_fit: float | str
    solver: str
    shrinkage: float | str
    features: Any
    coef_: Floats
    intercept_: Floats
    modal_fit_: float | None
    pca_: ThreeModePCA | None
    population_: list[population.Spread]

    posture_ = _factor("posture_", "P, of shape (trajectories, posture modes).")
    time_ = _factor("time_", "T, of shape (frames, time modes).")
    style_ = _factor("style_", "G, of shape (prototypes, style modes).")
    core_ = _factor("core_", "C, of shape (posture modes, time modes, style modes).")

    def score(self, X: WalkersLike, y: Labels, sample_weight: Labels | None = None) -> float:
        """Return the accuracy, or R2 for a regressor. With a study, `y` may name a column."""
        metric = accuracy_score if is_classifier(self) else r2_score
        weights = column(X, "sample_weight", sample_weight)
        return float(metric(column(X, "y", y), self.predict(X), sample_weight=weights))

    def contributions(self, X: WalkersLike) -> Floats:
        """Split each walker's scores, less those of the mean walker, into their terms.

        Returns
        -------
        ndarray of shape (walkers, scores, frames, joints, dims)
        """
        check_is_fitted(self, "coef_")
        return (self._walkers(X) - self.mean_)[:, None] * self.coef_

    @one_blas_thread()
    def familiarity(self, X: WalkersLike) -> Floats:
        """Return 1 for each walker who is like the training ones, and near 0 for one who is not.

        Walkers from another lab or tracker are usually unfamiliar, and their scores are then
        shifted; :meth:`recenter` mends that. A model of fewer than 20 features, or from a file of
        format 1, knows no population and gives 1.

        Returns
        -------
        ndarray of shape (walkers,)
        """
        walkers = as_trajectories(self._walkers(X))
        return population.familiarity(self.population_, walkers)

    @one_blas_thread()
    def predict_relabelled(
        self,
        X: WalkersLike,
        label_sets: ArrayLike,
        X_test: WalkersLike,
        sample_weight: Labels | None = None,
        groups: Labels | None = None,
    ) -> np.ndarray:
        """Return what ``fit(X, y).predict(X_test)`` gives for each row y of `label_sets`.

        Where the people are known the fits share their work, which makes permutation tests fast.
        This estimator is left as it is.

        Parameters
        ----------
        X, sample_weight, groups
            As for :meth:`fit`.
        label_sets : array_like of shape (sets, walkers)
        X_test : Study, list of Cycle, or array

        Returns
        -------
        ndarray of shape (sets, test walkers)
        """
        model = clone(self)
        training = model._training(X, None, sample_weight, groups)
        labels = np.asarray(label_sets)
        if labels.shape[1:] != training.rows.shape:
            raise InputError(
                f"label_sets must have the shape (sets, {len(training.rows)}); got {labels.shape}."
            )
        is_users_subclass = not type(self).__module__.startswith(__package__)
        if training.people is None or is_users_subclass:
            extras = {"sample_weight": sample_weight, "groups": groups}
            return np.array([clone(self).fit(X, y, **extras).predict(X_test) for y in labels])
        labels = labels.compress(training.rows, axis=1)
        return model._predict_each(training, labels, model._walkers(X_test))

    @one_blas_thread()
    def importance_of(
        self,
        X: WalkersLike,
        y: Labels,
        sample_weight: Labels | None = None,
        groups: Labels | None = None,
    ) -> Floats:
        """Return ``fit(...).importance_`` as a flat array, without the rest of a fit."""
        model = clone(self)
        training = model._training(X, y, sample_weight, groups)
        task, people = model._task_of(training, training.labels(X, y))
        (coef,) = model._learn_many(task, people, hold_out=False).coef
        _, slopes = model._prototypes(task)
        return importance(coef, slopes)

    def stack(self, X: WalkersLike, X_test: WalkersLike) -> tuple[Batch, Batch]:
        """Return training and test walkers as the numbers that the model would learn from.

        An evaluation can change these, and pass them on in the walkers' place. This estimator is
        left as it is.
        """
        model = clone(self)
        batch = model._training_walkers(X)
        model.mean_ = batch.positions.mean(axis=0)
        test = model._walkers(X_test)
        return batch, batch._replace(positions=test, durations=np.full(len(test), np.nan))

    def _training_walkers(self, X: WalkersLike) -> Batch:
        if self.features is None or isinstance(X, Batch):
            self.features_ = None
            return super()._training_walkers(X)
        if not hasattr(self.features, "transform"):
            raise InputError(
                f"features must be a transformer, such as GaitFeatures('angles'); got "
                f"{self.features!r}."
            )
        self.features_ = clone(self.features).set_output(transform="default").fit(X)
        return super()._training_walkers(self.features_.transform(X))

    def _walkers(self, X: WalkersLike) -> Floats:
        check_is_fitted(self, "mean_")
        return super()._walkers(X if self.features_ is None else self.features_.transform(X))

    def _task_of(self, training: Training, labels: np.ndarray) -> tuple[Task, Ints]:
        raise NotImplementedError

    def _predict_each(self, training: Training, labels: np.ndarray, test: Floats) -> np.ndarray:
        raise NotImplementedError

    def _training(
        self, X: WalkersLike, y: Labels | None, sample_weight: Labels | None, groups: Labels | None
    ) -> Training:
        self._choose_method()
        positions = self._training_walkers(X).positions
        weights = as_weights(column(X, "sample_weight", sample_weight), len(positions))
        rows = weights > 0
        if isinstance(y, str):  # A study's rows without a label are left out.
            rows &= pd.notna(column(X, "y", y))
        if rows.sum() < 2:
            raise InputError("X holds 1 sample, which is one class only; at least two are needed.")
        people = None
        if groups is not None or knows_people(X):
            people = number_people(person_ids(X, "groups", groups, len(positions), rows))
        if people is not None and not people.any():  # One person cannot be held out.
            people = None
        positions = positions if rows.all() else positions[rows]
        self.mean_ = positions.mean(axis=0)
        name = y if isinstance(y, str) else getattr(y, "name", None)
        self.target_name_ = name if isinstance(name, str) else None
        return Training(as_trajectories(positions), weights[rows], people, rows)

    def _choose_method(self) -> None:
        check_choice("method", self.method, ("auto", "discriminant", "three_mode"))
        check_choice("solver", self.solver, ("auto", "exact", "gradient"))
        given = [name for name in _THREE_MODE_SETTINGS if getattr(self, name) != "auto"]
        if given and self.method == "discriminant":
            raise InputError(f"{given[0]} is a setting of method='three_mode'; leave it out.")
        if given or self.method == "three_mode":
            self.method_ = "three_mode"
            self.solver_ = "exact" if self.solver == "auto" else self.solver
        else:
            self.method_ = self.solver_ = "discriminant"

    def _settings(self) -> three_mode.Settings:
        modal_fits, shrinkages = np.array(three_mode.MODAL_FITS), np.array(three_mode.SHRINKAGES)
        if self.modal_fit != "auto":
            modal_fits = np.array([check_share("modal_fit, unless 'auto',", self.modal_fit)])
        if self.shrinkage != "auto":
            name = "shrinkage, unless 'auto',"
            shrinkages = np.array([check_share(name, self.shrinkage, zero_allowed=True)])
        return three_mode.Settings(self.solver_, modal_fits, shrinkages)

    def _layout(self) -> Batch:
        """Return the mean walker as a batch, which tells the joints and the unit."""
        return Batch(
            self.mean_[None], self.names_, self.unit_, np.full(1, np.nan), self.from_array_
        )

    def _learn(self, task: Task, people: Ints, hold_out: bool) -> tuple[Rule, Floats]:
        """Learn one problem and keep what describes it; return also the walkers' slopes."""
        if self.method_ == "discriminant":
            rule = discriminant.learn(task, people, self.names_)
            self.modal_fit_ = self.pca_ = None
        else:
            rule, self.modal_fit_, self.pca_ = three_mode.learn(
                task, people, self._settings(), self._layout(), hold_out
            )
        mean, slopes = self._prototypes(task)
        self.mean_ = mean.reshape(self.mean_.shape)
        self.shrinkage_ = float(rule.shrinkage[0])
        self.weights_ = by_joint_and_axis(rule.weights[0], self.names_)
        self.importance_ = by_joint_and_axis(importance(rule.coef[0], slopes), self.names_)
        self.population_ = population.describe(task.walkers, task.weights[0], people)
        return rule, slopes.reshape(-1, *self.mean_.shape)

    def _prototypes(self, task: Task) -> tuple[Floats, Floats]:
        """Return one problem's mean and slopes; the paper's prototypes are unweighted."""
        is_weighted = self.method_ == "discriminant"
        (mean,), (slopes,) = fit_prototypes(task if is_weighted else task.unweighted())
        return mean, slopes

    def _learn_many(self, task: Task, people: Ints, hold_out: bool) -> Rule:
        if self.method_ == "discriminant":
            return discriminant.learn(task, people, self.names_)
        return three_mode.learn_many(task, people, self._settings(), hold_out)

    def _test_outputs(self, task: Task, people: Ints, test: Floats) -> Floats:
        """Return the outputs (problems, test walkers, outputs) of each problem's rule."""
        if self.method_ == "discriminant":
            return discriminant_batched.outputs(task, people, self.names_, as_trajectories(test))
        rule = self._learn_many(task, people, hold_out=False)
        return apply_rule(rule.coef, rule.intercept, test)

    def _runs(self, training: Training, n_sets: int, n_outputs: int) -> list[slice]:
        """Split many label sets into runs whose working arrays stay small."""
        n_walkers, n_frames, n_trajectories = training.walkers.shape
        if self.method_ == "three_mode":
            numbers_a_trajectory = n_outputs * (n_walkers + n_frames) + n_trajectories
            return chunks(n_sets, n_trajectories * numbers_a_trajectory)
        n_features = n_frames * n_trajectories // 4  # About as many as it keeps, as harmonics.
        # Each run decomposes the features anew, so its targets may take as much room as they do.
        size = max(chunk_size(n_outputs * (2 * n_walkers + n_features)), n_features // n_outputs)
        return [slice(start, start + size) for start in range(0, n_sets, size)]

    @one_blas_thread()
    def _outputs(self, walkers: Floats) -> Floats:
        return apply_rule(self.coef_, self.intercept_, walkers)

    def _new_walkers(self, X: WalkersLike) -> Floats:
        walkers = self._walkers(X)
        n_distinct = len(np.unique(walkers.sum(axis=1), axis=0))
        if isinstance(X, StudyLike) and knows_people(X):
            n_distinct = min(n_distinct, X.labels["person"].nunique())
        if n_distinct < _FEWEST_TO_RECENTER:
            raise InputError(
                f"recenter needs the walks of {_FEWEST_TO_RECENTER} or more people, or it takes "
                f"their own traits for the lab's; got {n_distinct}."
            )
        return walkers

    @one_blas_thread()
    def _move(self, shift: Floats) -> Self:
        """Give walkers who differ by `shift` the scores that the training walkers had."""
        self.mean_ = self.mean_ + shift
        self.intercept_ = self.intercept_ - np.tensordot(self.coef_, shift, axes=3)
        self.population_ = population.moved(self.population_, as_trajectories(shift))
        if self.pca_ is not None:
            self.pca_.mean_ = self.mean_
        return self

    def _state(self) -> dict[str, Any]:
        state = super()._state()
        if "population_" in state:
            state["population_"] = [spread._asdict() for spread in self.population_]
        return state

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore({"features_": None, "target_name_": None, **state})
        self.population_ = [population.Spread(**fields) for fields in state.get("population_", [])]

    @classmethod
    def _upgrade(cls, arguments: dict[str, Any], state: dict[str, Any], version: int) -> None:
        """Add what format 1 lacks: the method's name, and the factors of the three-mode model."""
        if version > 1 or "coef_" not in state:
            return
        if state["solver_"] == "discriminant":
            state.update(method_="discriminant", modal_fit_=None, pca_=None)
            return
        mean = state["mean_"]
        prototypes = state.get("prototypes_")
        if prototypes is None:
            prototypes = three_mode.prototypes_of(mean, state["slope_"][None])
        layout = Batch(
            mean[None], state["names_"], state["unit_"], np.ones(1), state["from_array_"]
        )
        pca = three_mode.factor_prototypes(prototypes, layout, state["modal_fit_"])
        state.update(method_="three_mode", pca_=pca)
