"""The regressor of graded styles."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from gaitstyle.core import Floats, Ints, Labels, as_numbers, check_number, one_blas_thread
from gaitstyle.threemode.base import WalkersLike
from gaitstyle.threemode.expressive import ExpressiveEstimator, Training
from gaitstyle.threemode.methods.task import Task


class ExpressiveRegressor(RegressorMixin, ExpressiveEstimator):
    r"""Estimate a graded style, such as speed, age or a rating, and tell what carries it.

    The model of :class:`ExpressiveClassifier`, for a centred walker z:

    .. math:: \hat y = \bar y + \sum_i E_i \sum_j z_{ij} \, \alpha_{ij}

    The walkers' change per unit of the style takes the place of the difference between two
    prototypes. That is our extension of the paper.

    Parameters
    ----------
    modal_fit, solver, shrinkage, method, features
        As for :class:`ExpressiveClassifier`.

    Attributes
    ----------
    mean_ : ndarray of shape (frames, joints, dims)
        The mean walker.
    target_mean_, target_std_ : float
        The mean and the standard deviation of the training grades.
    target_range_ : ndarray of shape (2,)
        The lowest and the highest of them. Files of formats 1 and 2 lack it.
    slope_ : ndarray of shape (frames, joints, dims)
        How the walker changes with one unit of the style.
    coef_ : ndarray of shape (1, frames, joints, dims)
    intercept_ : ndarray of shape (1,)
        With `coef_`, the linear rule of :meth:`predict`.
    method_, features_, target_name_, names_, unit_
        As for :class:`ExpressiveClassifier`.
    weights_, importance_, pca_, solver_, modal_fit_, shrinkage_
        As for :class:`ExpressiveClassifier`.

    References
    ----------
    J. W. Davis and H. Gao (2004). Gender recognition from walking movements using adaptive
    three-mode PCA. IEEE Workshop on Articulated and Nonrigid Motion.

    A. E. Hoerl and R. W. Kennard (1970). Ridge regression: biased estimation for nonorthogonal
    problems. Technometrics 12, 55-67.

    Examples
    --------
    >>> model = gs.ExpressiveRegressor().fit(gs.datasets.make_study(30), "height")
    >>> new = gs.datasets.make_study(20, random_state=1)
    >>> model.method_, model.score(new, new.labels["height"]) > 0.8
    ('discriminant', True)
    """

    _saved = (*ExpressiveEstimator._saved, "target_mean_", "target_std_", "target_range_", "slope_")
    score = ExpressiveEstimator.score

    def __init__(
        self,
        modal_fit: float | str = "auto",
        solver: str = "auto",
        shrinkage: float | str = "auto",
        *,
        method: str = "auto",
        features: BaseEstimator | None = None,
    ) -> None:
        self.modal_fit = modal_fit
        self.solver = solver
        self.shrinkage = shrinkage
        self.method = method
        self.features = features

    @one_blas_thread()
    def fit(
        self,
        X: WalkersLike,
        y: Labels,
        sample_weight: Labels | None = None,
        groups: Labels | None = None,
    ) -> Self:
        """Learn the style from a number a walker; see :meth:`ExpressiveClassifier.fit`."""
        training = self._training(X, y, sample_weight, groups)
        task, people = self._task_of(training, training.labels(X, y))
        grades = task.targets.ravel()
        rule, (self.slope_,) = self._learn(task, people, hold_out=False)
        self.target_mean_ = float(np.average(grades, weights=training.weights))
        self.target_std_ = float(np.sqrt(np.cov(grades, aweights=training.weights, ddof=0)))
        self.target_range_ = np.array([grades.min(), grades.max()])
        self.coef_, self.intercept_ = rule.coef.reshape(1, *self.mean_.shape), rule.intercept[0]
        return self

    def predict(self, X: WalkersLike) -> Floats:
        """Return each walker's grade."""
        return self._outputs(self._walkers(X))[:, 0]

    def recenter(self, X: WalkersLike, mean_grade: float) -> Self:
        """Move this model to another lab; see :meth:`ExpressiveClassifier.recenter`.

        Parameters
        ----------
        X : Study, list of Cycle, or array
            Walks of 10 or more people.
        mean_grade : float
            About the mean grade of these walkers, which becomes their mean prediction. The walks
            cannot tell it from the lab's shift.
        """
        walkers = self._new_walkers(X)
        excess = check_number("mean_grade", mean_grade) - self.target_mean_
        self._move(walkers.mean(axis=0) - (self.mean_ + excess * self.slope_))
        # A regularised rule draws grades towards the training mean, which is not this lab's.
        self.intercept_ = self.intercept_ + mean_grade - self._outputs(walkers).mean()
        return self

    def _task_of(self, training: Training, labels: np.ndarray) -> tuple[Task, Ints]:
        grades = as_numbers("y", labels, len(training.walkers))
        return training.task(grades[None, :, None], contrasts=None)

    def _predict_each(self, training: Training, labels: np.ndarray, test: Floats) -> np.ndarray:
        grades = as_numbers("y", labels.ravel(), labels.size).reshape(*labels.shape, 1)
        predicted = np.empty((len(grades), len(test)))
        for run in self._runs(training, len(grades), n_outputs=1):
            task, people = training.task(grades[run], contrasts=None)
            predicted[run] = self._test_outputs(task, people, test)[..., 0]
        return predicted
