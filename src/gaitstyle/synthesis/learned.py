"""Walkers from fitted models: along a learned style, or drawn from a learned population."""

from collections.abc import Hashable, Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from gaitstyle.core import (
    Cycle,
    Floats,
    InputError,
    Seed,
    Unit,
    as_cycle,
    as_generator,
    check_count,
    check_number,
)


@runtime_checkable
class ClassStyles(Protocol):
    """What is read from a fitted ``ExpressiveClassifier``."""

    names_: Sequence[str]
    unit_: Unit
    mean_: Floats
    classes_: np.ndarray
    prototypes_: Floats


@runtime_checkable
class GradedStyle(Protocol):
    """What is read from a fitted ``ExpressiveRegressor``."""

    names_: Sequence[str]
    unit_: Unit
    mean_: Floats
    slope_: Floats


@runtime_checkable
class WalkerSpace(Protocol):
    """What is read from a fitted ``EigenwalkerModel``."""

    explained_variance_: Floats

    def inverse_transform(self, signatures: Floats, /) -> list[Cycle]:
        """Return the walker of each signature."""


def style_direction(
    model: ClassStyles | GradedStyle, toward: Hashable = None, away_from: Hashable = None
) -> Cycle:
    """Return the displacement of each joint that one step along a learned style makes.

    Parameters
    ----------
    model : ExpressiveClassifier or ExpressiveRegressor
        Fitted. A regressor's step is one unit of its target, such as one year of age.
    toward, away_from : class labels, optional
        For a classifier, the step leads from the prototype of `away_from` to that of `toward`.
        By default it starts at the mean of the other classes and, if there are just two, leads
        to ``classes_[1]``.

    Returns
    -------
    Cycle
        Displacements, not a walker, with the joints, frames and unit of the model.

    Examples
    --------
    >>> cycles, people = gs.synthesis.make_walkers(12)
    >>> by_sex = gs.ExpressiveClassifier().fit(cycles, people["sex"])
    >>> step = gs.synthesis.style_direction(by_sex, toward="M")
    >>> bool(step.point("head")[:, 2].mean() > 0)  # The simulated men are taller.
    True
    """
    if isinstance(model, GradedStyle | ClassStyles) and model.mean_.shape[-1] == 1:
        raise InputError(
            "This model learned from angles or other features, which give no walker to move or "
            "show. Fit one on the cycles themselves, without features=."
        )
    if isinstance(model, GradedStyle):
        if toward is not None or away_from is not None:
            raise InputError("A regressor has no classes; give a signed amount of its target.")
        return Cycle(model.slope_, model.names_, unit=model.unit_)
    if not isinstance(model, ClassStyles):
        raise _unusable(model, "ExpressiveClassifier or ExpressiveRegressor")

    classes = np.asarray(model.classes_).tolist()
    if toward is None and len(classes) == 2:
        first, second = classes
        toward = first if away_from == second else second
    if toward not in classes or away_from not in [None, *classes] or toward == away_from:
        raise InputError(
            f"toward, and away_from if given, must be different classes among {classes}; "
            f"got {toward!r} and {away_from!r}."
        )
    origins = [label != toward if away_from is None else label == away_from for label in classes]
    step = model.prototypes_[classes.index(toward)] - model.prototypes_[origins].mean(axis=0)
    return Cycle(step, model.names_, unit=model.unit_)


def apply_style(
    cycle: Cycle,
    model: ClassStyles | GradedStyle,
    amount: float = 1.0,
    toward: Hashable = None,
    away_from: Hashable = None,
) -> Cycle:
    """Move a walker along a learned style, and keep what else is their own.

    The result is ``cycle + amount * style_direction(model, toward, away_from)``.

    Parameters
    ----------
    cycle : Cycle
        Prepared as the model's training cycles were: the same unit, and the same view if 2-D.
    model, toward, away_from
        See :func:`style_direction`.
    amount : float
        Steps along the style. For a classifier, 1 is the whole difference between the
        prototypes; for a regressor, it is one unit of the target.

    Returns
    -------
    Cycle
        With the frames and duration of `cycle`, and those of its joints that the model knows.

    Examples
    --------
    >>> cycles, people = gs.synthesis.make_walkers(12)
    >>> by_sex = gs.ExpressiveClassifier().fit(cycles, people["sex"])
    >>> changed = gs.synthesis.apply_style(cycles[0], by_sex, amount=3, toward="M")
    >>> by_sex.predict([cycles[0], changed]).tolist()
    ['F', 'M']
    """
    cycle, step = as_cycle(cycle), style_direction(model, toward, away_from)
    if (cycle.n_dims, cycle.unit) != (step.n_dims, step.unit):
        raise InputError(
            f"The cycle is {cycle.n_dims}-D with the unit {cycle.unit!r}, but the style was "
            f"learned in {step.n_dims}-D with the unit {step.unit!r}. Prepare the cycle as the "
            "training cycles were."
        )
    names = [name for name in cycle.names if name in step.names]
    if not names:
        raise InputError(f"The cycle has none of the model's joints: {', '.join(step.names)}.")
    shift = check_number("amount", amount) * step.resample(cycle.n_frames).select(names).positions
    return cycle.replace(positions=cycle.select(names).positions + shift, names=names)


def sample_walkers(
    model: WalkerSpace, n_walkers: int = 1, spread: float = 1.0, random_state: Seed = 0
) -> list[Cycle]:
    r"""Draw new walkers from the Gaussian population that a model has learned.

    The coefficient of an eigenwalker of variance :math:`\lambda` is drawn from
    :math:`N(0, \mathrm{spread}^2 \lambda)`.

    Parameters
    ----------
    model : EigenwalkerModel
        Fitted.
    n_walkers : int
    spread : float
        Multiplies the population's standard deviations; 0 gives the mean walker.
    random_state : int, Generator or None

    Returns
    -------
    list of Cycle

    Examples
    --------
    >>> space = gs.EigenwalkerModel().fit(gs.synthesis.make_walkers(12).cycles)
    >>> strangers = gs.synthesis.sample_walkers(space, 3)
    >>> len(strangers), strangers[0].positions.shape
    (3, (50, 15, 3))
    """
    if not isinstance(model, WalkerSpace):
        raise _unusable(model, "EigenwalkerModel")
    deviations = check_number("spread", spread) * np.sqrt(model.explained_variance_)
    shape = (check_count("n_walkers", n_walkers), len(deviations))
    return model.inverse_transform(as_generator(random_state).standard_normal(shape) * deviations)


def _unusable(model: object, expected: str) -> InputError:
    """Raise scikit-learn's error for an unfitted estimator; return ours for anything else."""
    from sklearn.base import BaseEstimator
    from sklearn.utils.validation import check_is_fitted

    if isinstance(model, BaseEstimator):
        check_is_fitted(model)
    return InputError(
        f"model must be a fitted {expected}; got a {type(model).__name__}. "
        "From a Pipeline, pass the step itself, such as pipeline[-1]."
    )
