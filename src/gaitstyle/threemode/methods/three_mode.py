"""``method="three_mode"``: Davis and Gao's model, for any number of classes or a graded style.

With two classes, template and weights are the paper's (:mod:`gaitstyle.threemode.davis_gao`).
Shrinking the weights towards uniform ones, and choosing the settings on held-out people, are ours.

With more classes, Eq. 12 is evaluated at every prototype and the smallest error wins. They share
one set of weights, learned so that each walker scores as its own prototype does under uniform
weights. For a graded style, two points on the walkers' regression line stand in for the prototypes.
"""

from typing import NamedTuple

import numpy as np

from gaitstyle.core import Batch, Floats, Ints, person_folds
from gaitstyle.threemode import davis_gao
from gaitstyle.threemode.methods import three_mode_batched as batched
from gaitstyle.threemode.methods.task import (
    Rule,
    Task,
    class_contrasts,
    energy_offsets,
    fit_prototypes,
)
from gaitstyle.threemode.pca import ThreeModePCA, differ

#: What "auto" chooses among. The more cautious come first, and win ties.
MODAL_FITS = (0.9, 0.75, 1.0, 0.6)
SHRINKAGES = (1.0, 0.75, 0.5, 0.25, 0.0)
_INNER_FOLDS = 5


class Settings(NamedTuple):
    """The solver, and the modal fits and shrinkages to choose among."""

    solver: str
    modal_fits: Floats
    shrinkages: Floats

    @property
    def are_fixed(self) -> bool:
        """Whether there is nothing to choose."""
        return len(self.modal_fits) == len(self.shrinkages) == 1


class Model(NamedTuple):
    """One fitted problem. `pca` is None if the prototypes do not differ."""

    rule: Rule
    modal_fit: float
    pca: ThreeModePCA | None


def learn(task: Task, people: Ints, settings: Settings, layout: Batch, hold_out: bool) -> Model:
    """Learn a task of one problem, at the settings that do best on held-out people.

    Parameters
    ----------
    task : Task
    people : ndarray of shape (walkers,)
        Each walker's person, numbered from 0.
    settings : Settings
    layout : Batch
        Any walkers with the joints and the unit of the task's.
    hold_out : bool
        Whether held-out outputs are wanted even if there is nothing to choose.
    """
    (modal_fit,), (shrinkage,), held_out = _choose(task, people, settings, hold_out)

    # As in the paper, sample weights steer the expressive weights and not the prototypes.
    # For two classes, the slope is (Z_m - Z_f) / sqrt(2).
    (mean,), (slopes,) = fit_prototypes(task.unweighted())
    (origin,), (targets,), (omega,) = task.origin(), task.targets, task.weights
    pca = factor_prototypes(prototypes_of(mean, slopes), layout, modal_fit)
    alpha = np.zeros_like(slopes) if pca is None else _templates(pca)
    offsets = energy_offsets(alpha, task.contrasts)

    def matches(centred: Floats) -> Floats:
        """Return the deltas of walkers: (walkers, outputs, trajectories)."""
        return davis_gao.trajectory_matches(centred.mT[:, None], alpha.mT) - offsets

    weights = np.zeros(mean.shape[1])
    if pca is not None:
        uniform = len(alpha) * davis_gao.uniform_weight(alpha)
        g = uniform * _prototype_matches(targets - origin, alpha, offsets)  # Two classes: G's rows.
        deltas = matches(task.walkers - mean).reshape(len(g), -1)
        omega = omega.repeat(len(alpha))
        if settings.solver == "gradient":
            learned = davis_gao.descend(deltas, g, omega, start=uniform)
        else:
            learned = davis_gao.solve_exactly(deltas, g, omega)
        weights = (1 - shrinkage) * learned + shrinkage * uniform

    # Eq. 15 is linear in the walker: its value at the zero walker is the intercept.
    intercept = origin + davis_gao.weighted_estimate(matches(-mean[None]), weights)
    rule = Rule((alpha * weights)[None], intercept, weights[None], np.array([shrinkage]), held_out)
    return Model(rule, float(modal_fit), pca)


def _prototype_matches(targets: Floats, alpha: Floats, offsets: Floats) -> Floats:
    """Return the summed deltas of each walker's own prototype, flat over walkers and outputs."""
    overlaps = np.tensordot(alpha, alpha, axes=((1, 2), (1, 2)))
    return np.ravel(targets @ overlaps - offsets.sum(axis=1))


def learn_many(task: Task, people: Ints, settings: Settings, hold_out: bool) -> Rule:
    """Return the rule that :func:`learn` gives for each problem of `task`."""
    modal_fits, shrinkages, held_out = _choose(task, people, settings, hold_out)
    return batched.learn(task, settings.solver, modal_fits, shrinkages)._replace(held_out=held_out)


def prototypes_of(mean: Floats, slopes: Floats) -> Floats:
    """Return the class means, or two points on the regression line, from a mean and slopes."""
    return mean + np.tensordot(class_contrasts(len(slopes) + 1), slopes, axes=1)


def factor_prototypes(prototypes: Floats, layout: Batch, modal_fit: float) -> ThreeModePCA | None:
    """Factor the prototypes by Eqs. 2 to 5, unless they are all alike."""
    if not differ(prototypes):
        return None
    positions = prototypes.reshape(-1, *layout.positions.shape[1:])
    return ThreeModePCA(float(modal_fit), refine=False).fit(layout._replace(positions=positions))


def _templates(pca: ThreeModePCA) -> Floats:
    """Return alpha for each class contrast: (outputs, frames, trajectories)."""
    alpha = davis_gao.template(pca.posture_, pca.time_, pca.core_)
    # With two prototypes, G is the one contrast. With more, it is a rotation of the contrasts.
    return np.tensordot(class_contrasts(len(pca.style_)).T @ pca.style_, alpha, axes=1).mT


def _choose(
    task: Task, people: Ints, settings: Settings, hold_out: bool
) -> tuple[Floats, Floats, Floats | None]:
    """Return each problem's modal fit and shrinkage of least held-out error, and their outputs."""
    n_problems = len(task.targets)
    if settings.are_fixed and not hold_out:
        return settings.modal_fits.repeat(n_problems), settings.shrinkages.repeat(n_problems), None
    folds = np.array([_inner_folds(targets, people) for targets in task.targets])
    # The descent would reach the same optimum, later.
    held_out, _ = batched.cross_validate(
        task, folds, "exact", settings.modal_fits, settings.shrinkages
    )
    best = [_losses(task.problem(i), outputs).argmin() for i, outputs in enumerate(held_out)]
    shrinkage, fit = np.divmod(best, len(settings.modal_fits))
    outputs = held_out[np.arange(n_problems), shrinkage, fit]
    return settings.modal_fits[fit], settings.shrinkages[shrinkage], outputs


def _inner_folds(targets: Floats, people: Ints) -> Ints:
    """Deal people out in the order of their labels, so that the folds are alike."""
    mean_targets = [np.bincount(people, column) / np.bincount(people) for column in targets.T]
    return person_folds(np.lexsort(np.round(mean_targets, 9)), _INNER_FOLDS)[people]


def _losses(task: Task, held_out: Floats) -> Floats:
    """Return the error of one problem at each setting, from outputs (..., walkers, outputs)."""
    (targets,), (weights,) = task.targets, task.weights
    if task.contrasts is None:
        return (held_out - targets)[..., 0] ** 2 @ weights
    truth = (targets @ task.contrasts.T).argmax(axis=-1)
    wrong = (held_out @ task.contrasts.T).argmax(axis=-1) != truth
    balanced = weights / np.bincount(truth, weights)[truth]
    return (wrong @ balanced).round(9)  # Rounded, so that equal errors tie.
