"""The classifier of styles."""

from collections.abc import Hashable, Mapping
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from gaitstyle.core import (
    Floats,
    InputError,
    Ints,
    Labels,
    as_classes,
    as_floats,
    check_choice,
    one_blas_thread,
    one_each,
)
from gaitstyle.threemode import population
from gaitstyle.threemode.base import WalkersLike, as_trajectories
from gaitstyle.threemode.calibration import calibrate
from gaitstyle.threemode.expressive import ExpressiveEstimator, Training
from gaitstyle.threemode.methods.task import Rule, Task, apply_rule, class_contrasts
from gaitstyle.threemode.methods.three_mode import prototypes_of

# If familiar walkers miss an even mix of classes by more than this share, the mix is the cause.
_MOST_UNEVEN = 0.25


class ExpressiveClassifier(ClassifierMixin, ExpressiveEstimator):
    r"""Recognise a walking style, and tell which trajectories carry it.

    A centred walker z has the score

    .. math:: \hat g = \sum_i \tilde E_i \sum_j z_{ij} \, \alpha_{ij}

    over trajectories i and frames j, with a template :math:`\alpha` and weights
    :math:`\tilde E_i \ge 0` (Davis and Gao's Eq. 15). Two methods find them. Whatever is
    ``"auto"`` is chosen on people held out of the training data.

    Parameters
    ----------
    modal_fit : float or "auto"
        Three-mode only: the share of the prototypes' summed singular values that the template
        keeps.
    solver : {"auto", "gradient", "exact"}
        Three-mode only: find the weights by the paper's descent, or by non-negative least squares.
    shrinkage : float or "auto"
        Three-mode only: from 0, the paper's learned weights, to 1, its uniform baseline.
    class_weight : "auto", "balanced", dict or None
        How much each class counts. ``"auto"`` is ``"balanced"`` for the discriminant, whose
        probabilities then assume equally common classes, and None for the three-mode method.
    method : {"auto", "discriminant", "three_mode"}
        ``"three_mode"`` is Davis and Gao's: the template is the difference of the prototypes, cut
        down by :class:`ThreeModePCA`. With ``modal_fit=0.75, solver="gradient", shrinkage=0`` it
        is one fit as published; ``evaluation.davis_gao_protocol`` averages many, as the paper
        does. ``"discriminant"`` is a regularised linear discriminant, which is usually more
        accurate and is not in the paper. ``"auto"`` is the discriminant, unless one of the
        three-mode settings is given.
    features : GaitFeatures, optional
        What to learn from instead of the trajectories, such as ``GaitFeatures("angles")``. The
        model still takes cycles. Its features then stand where the joints do below, with one axis.

    Attributes
    ----------
    method_ : {"discriminant", "three_mode"}
    classes_ : ndarray of shape (classes,)
    features_ : GaitFeatures or None
    target_name_ : str or None
        The name of the labels' column, if they had one.
    names_ : tuple of str
    unit_ : {"mm", "px", None}
    weights_ : DataFrame, a row a joint and a column an axis
        The expressive weights of Eq. 15; for the discriminant, the weight of each standardised
        trajectory.
    importance_ : DataFrame, a row a joint and a column an axis
        Each trajectory's share in separating the classes, free of its amplitude. Sums to 1.
    prototypes_ : ndarray of shape (classes, frames, joints, dims)
    mean_ : ndarray of shape (frames, joints, dims)
        The mean of the prototypes.
    pca_ : ThreeModePCA or None
        Of the three-mode method. Its P, T, G and C are also here, as `posture_`, `time_`,
        `style_` and `core_`.
    coef_ : ndarray of shape (1 or classes, frames, joints, dims)
    intercept_ : ndarray of shape (1 or classes,)
        With `coef_`, the linear rule of :meth:`decision_function`.
    confidence_ : float
        The factor that turns decisions into log odds.
    lapse_ : float
        The share of probability that is spread evenly, for people who walk like another class.
    solver_ : {"discriminant", "gradient", "exact"}
    modal_fit_, shrinkage_ : float
        The settings used. The discriminant has no modal fit (None), and its shrinkage is that of
        the covariance.

    References
    ----------
    J. W. Davis and H. Gao (2004). Gender recognition from walking movements using adaptive
    three-mode PCA. IEEE Workshop on Articulated and Nonrigid Motion.

    T. Hastie, A. Buja and R. Tibshirani (1995). Penalized discriminant analysis. The Annals of
    Statistics 23, 73-102.

    Examples
    --------
    >>> study = gs.datasets.make_study(30)
    >>> new = gs.datasets.make_study(20, random_state=1)
    >>> for method in ("discriminant", "three_mode"):
    ...     model = gs.ExpressiveClassifier(method=method).fit(study, "sex")
    ...     print(model.method_, model.score(new, new.labels["sex"]) > 0.7)
    discriminant True
    three_mode True
    >>> model.style_.round(3).ravel()
    array([-0.707,  0.707])
    """

    _saved = (*ExpressiveEstimator._saved, "classes_", "prototypes_", "confidence_", "lapse_")
    score = ExpressiveEstimator.score

    def __init__(
        self,
        modal_fit: float | str = "auto",
        solver: str = "auto",
        shrinkage: float | str = "auto",
        class_weight: str | dict[Hashable, float] | None = "auto",
        *,
        method: str = "auto",
        features: BaseEstimator | None = None,
    ) -> None:
        self.modal_fit = modal_fit
        self.solver = solver
        self.shrinkage = shrinkage
        self.class_weight = class_weight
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
        """Learn the prototypes and the weights. With a study, the others may name its columns.

        Parameters
        ----------
        X : Study, list of Cycle, array of shape (walkers, frames, joints, dims), or table
        y : array_like of shape (walkers,), or str
            Two or more classes.
        sample_weight : array_like of shape (walkers,) or str, optional
            For perceived labels, the magnitude of the observers' consistency (Eq. 20).
        groups : array_like of shape (walkers,) or str, optional
            Each walker's person, whose walks stay together in every inner split. By default a
            study's people; otherwise, walks that look alike stay together.
        """
        training = self._training(X, y, sample_weight, groups)
        self.classes_, codes = as_classes(training.labels(X, y))
        task, people, weights, log_priors = self._task(training, codes[None])
        rule, slopes = self._learn(task, people, hold_out=True)
        self.prototypes_ = prototypes_of(self.mean_, slopes)
        if self.pca_ is not None:
            self.pca_.classes_ = self.classes_
        factor, self.lapse_ = _calibrate(rule, people, codes[None], weights, log_priors)[0].tolist()

        # The outputs times the contrasts are the classes' scores. Two classes have one decision.
        contrasts = class_contrasts(len(self.classes_))
        to_decision = contrasts if len(contrasts) > 2 else np.diff(contrasts, axis=0)
        if self.method_ == "discriminant":  # Its decisions are log odds.
            scale = factor
        elif len(contrasts) == 2:  # The decision is the one output, g of Eq. 15.
            scale = 1 / np.sqrt(2)
        else:
            scale = 1.0
        self.confidence_ = factor / scale
        coef = np.tensordot(scale * to_decision, rule.coef[0], axes=1)
        self.coef_ = coef.reshape(-1, *self.mean_.shape)
        priors = log_priors[0] @ contrasts / factor
        self.intercept_ = scale * to_decision @ (rule.intercept[0] + priors)
        return self

    def decision_function(self, X: WalkersLike) -> Floats:
        """Return scores of shape (walkers, classes), or (walkers,) for two classes.

        With two classes, a positive score means ``classes_[1]``. The three-mode method gives
        the estimate g of Eq. 15, whose targets are -0.707 and 0.707; the discriminant gives
        log odds for familiar walkers, lapses aside.
        """
        outputs = self._outputs(self._walkers(X))
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs

    def predict(self, X: WalkersLike) -> np.ndarray:
        """Return the most likely class of each walker."""
        best = self._scores(self._walkers(X)).argmax(axis=1)
        return self.classes_[best]

    @one_blas_thread()
    def predict_proba(self, X: WalkersLike) -> Floats:
        """Return probabilities of shape (walkers, classes), calibrated on held-out people.

        They even out as a walker's :meth:`familiarity` falls, since the model then guesses.
        """
        walkers = self._walkers(X)
        shares = softmax(self._scores(walkers) * self.confidence_, axis=1)
        familiarity = population.familiarity(self.population_, as_trajectories(walkers))
        trust = (1 - self.lapse_) * familiarity[:, None]
        return trust * shares + (1 - trust) / len(self.classes_)

    def recenter(self, X: WalkersLike, shares: Mapping[Hashable, float] | None = None) -> Self:
        """Move this model to another lab, given that lab's walks without their labels.

        Another lab puts its joints elsewhere, which shifts all scores alike. The model takes the
        difference between the mean of `X` and the mean that it expects for that shift. It keeps
        its weights, and afterwards serves the new lab only.

        Parameters
        ----------
        X : Study, list of Cycle, or array
            Walks of 10 or more people, of every class.
        shares : mapping of class to float, optional
            About how common each class is in `X`, such as ``{"F": 2, "M": 1}``. By default, equally
            common. The walks cannot tell a lab's shift from an excess of one class.
        """
        walkers = self._new_walkers(X)
        if shares is None:
            self._check_even_mix(walkers)
            shares = dict.fromkeys(self.classes_.tolist(), 1)
        stated = dict(shares) if hasattr(shares, "keys") else {}
        mix = as_floats([stated.get(label, 0) for label in self.classes_.tolist()], "shares")
        if set(stated) - set(self.classes_.tolist()) or not (mix.min() >= 0 and mix.sum() > 0):
            raise InputError(f"shares must map {self.classes_} to numbers from 0; got {shares}.")
        shift = walkers.mean(axis=0) - np.average(self.prototypes_, axis=0, weights=mix)
        self.prototypes_ = self.prototypes_ + shift
        return self._move(shift)

    def _check_even_mix(self, walkers: Floats) -> None:
        """Refuse to even out the classes of walkers whom the model can judge as they are."""
        best = self._scores(walkers).argmax(axis=1)
        found = np.bincount(best, minlength=len(self.classes_)) / len(best)
        is_uneven = np.abs(found - found.mean()).sum() / 2 > _MOST_UNEVEN
        familiarity = population.familiarity(self.population_, as_trajectories(walkers))
        if self.population_ and is_uneven and np.median(familiarity) == 1:
            raise InputError(
                f"These walkers are like the training ones, and {found.max():.0%} of them seem to "
                f"be {self.classes_.tolist()[found.argmax()]!r}. Use the model as it is, or pass "
                "shares= with how common each class really is among them."
            )

    def _scores(self, walkers: Floats) -> Floats:
        outputs = self._outputs(walkers)
        return np.hstack([np.zeros_like(outputs), outputs]) if outputs.shape[1] == 1 else outputs

    def _task(self, training: Training, codes: Ints) -> tuple[Task, Ints, Floats, Floats]:
        """Return the task of each row of `codes`, its people, walkers' weights and log priors."""
        contrasts = class_contrasts(len(self.classes_))
        task, people = training.task(contrasts[codes], contrasts)
        totals = np.column_stack([(codes == c) @ training.weights for c in range(len(contrasts))])
        class_weights = self._class_weights(totals)
        weights = training.weights * np.take_along_axis(class_weights, codes, axis=1)
        if self.method_ == "discriminant":  # Here class weights move the boundaries alone.
            return task, people, weights, np.log(totals * class_weights)
        is_stated = isinstance(self.class_weight, dict)
        log_priors = np.log(class_weights) if is_stated else np.zeros_like(totals)
        return task._replace(weights=weights), people, weights, log_priors

    def _task_of(self, training: Training, labels: np.ndarray) -> tuple[Task, Ints]:
        self.classes_, codes = as_classes(labels)
        task, people, _, _ = self._task(training, codes[None])
        return task, people

    def _class_weights(self, totals: Floats) -> Floats:
        if isinstance(self.class_weight, dict):
            unknown = [key for key in self.class_weight if key not in self.classes_.tolist()]
            factors = np.array([self.class_weight.get(c, 1) for c in self.classes_], dtype=float)
            if unknown and len(self.class_weight) - len(unknown) < len(self.classes_):
                raise InputError(f"class_weight names {unknown}, but y holds {self.classes_}.")
            if not (np.isfinite(factors) & (factors > 0)).all():
                raise InputError(f"class_weight must be above 0; got {self.class_weight}.")
            return np.broadcast_to(factors, totals.shape)
        check_choice("class_weight", self.class_weight, ("auto", "balanced", None))
        automatic = self.class_weight == "auto" and self.method_ == "discriminant"
        if automatic or self.class_weight == "balanced":
            return totals.mean(axis=1, keepdims=True) / totals
        return np.ones_like(totals)

    def _predict_each(self, training: Training, labels: np.ndarray, test: Floats) -> np.ndarray:
        classes, codes = as_classes(one_each("y", labels.ravel(), labels.size))
        codes = codes.reshape(labels.shape)
        present = np.column_stack([(codes == c).any(axis=1) for c in range(len(classes))])
        predicted = np.empty((len(codes), len(test)), dtype=classes.dtype)
        # A label set that lacks a class is a smaller problem, as it would be for `fit`.
        for kind in np.unique(present, axis=0):
            sets = np.flatnonzero((present == kind).all(axis=1))
            self.classes_, _ = as_classes(classes[kind])
            renumbered = kind.cumsum() - 1
            for run in self._runs(training, len(sets), len(self.classes_) - 1):
                scores = self._score_each(training, renumbered[codes[sets[run]]], test)
                predicted[sets[run]] = self.classes_[scores.argmax(axis=-1)]
        return predicted

    def _score_each(self, training: Training, codes: Ints, test: Floats) -> Floats:
        task, people, weights, log_priors = self._task(training, codes)
        contrasts = class_contrasts(len(self.classes_))
        # Among equally likely classes, the confidence cannot change a prediction.
        if np.allclose(log_priors, log_priors[:, :1], rtol=0, atol=1e-9):
            return self._test_outputs(task, people, test) @ contrasts.T
        rule = self._learn_many(task, people, hold_out=True)
        factors, _ = _calibrate(rule, people, codes, weights, log_priors).T
        scores = apply_rule(rule.coef, rule.intercept, test) @ contrasts.T
        return factors[:, None, None] * scores + log_priors[:, None]


def _calibrate(
    rule: Rule, people: Ints, codes: Ints, weights: Floats, log_priors: Floats
) -> Floats:
    """Return each problem's factor and lapse rate, from its held-out outputs: (problems, 2)."""
    assert rule.held_out is not None
    scores = rule.held_out @ class_contrasts(log_priors.shape[1]).T
    problems = zip(scores, codes, weights, log_priors, strict=True)
    return np.array([calibrate(*problem, int(people.max()) + 1) for problem in problems])
