"""What the two methods take and what they give.

Both describe many problems at once: the same walkers under different labels or weights. An
ordinary fit is one problem; a cross-validation or a permutation test is many.
"""

from typing import NamedTuple

import numpy as np

from gaitstyle.core import Floats


class Task(NamedTuple):
    """Walkers and what is to be learned from them.

    Attributes
    ----------
    walkers : ndarray of shape (walkers, frames, trajectories)
    targets : ndarray of shape (problems, walkers, outputs)
        For classes, each walker's row of `contrasts`; for a graded style, its value.
    weights : ndarray of shape (problems, walkers)
        A walker of weight 0 takes no part in that problem.
    contrasts : ndarray of shape (classes, outputs), or None for a graded style
    """

    walkers: Floats
    targets: Floats
    weights: Floats
    contrasts: Floats | None

    def problem(self, index: int) -> "Task":
        """Return the task of one problem."""
        return self._replace(targets=self.targets[[index]], weights=self.weights[[index]])

    def unweighted(self) -> "Task":
        """Return the task with equal weights for all walkers who take part."""
        return self._replace(weights=(self.weights > 0).astype(float))

    def origin(self) -> Floats:
        """Return the outputs of the mean walker, (problems, outputs): 0, or the mean grade."""
        if self.contrasts is not None:
            return np.zeros_like(self.targets[:, 0])
        return np.average(self.targets, axis=1, weights=self.weights[..., None])


class Rule(NamedTuple):
    """A linear rule for each problem. For classes, outputs times contrasts are the scores.

    Attributes
    ----------
    coef : ndarray of shape (problems, outputs, frames, trajectories)
    intercept : ndarray of shape (problems, outputs)
    weights : ndarray of shape (problems, trajectories)
        The non-negative weight of each trajectory.
    shrinkage : ndarray of shape (problems,)
    held_out : ndarray of shape (problems, walkers, outputs), or None
        Each walker's outputs under a rule that was learned without that person.
    """

    coef: Floats
    intercept: Floats
    weights: Floats
    shrinkage: Floats
    held_out: Floats | None


def apply_rule(coef: Floats, intercept: Floats, walkers: Floats) -> Floats:
    """Return the outputs of shape (..., walkers, outputs), for any leading axes of the rule."""
    flat = walkers.reshape(len(walkers), -1)
    outputs = (coef.reshape(-1, flat.shape[1]) @ flat.T).reshape(*intercept.shape, len(flat))
    return (outputs + intercept[..., None]).mT


def class_contrasts(n_classes: int) -> Floats:
    """Return Helmert's contrasts: orthonormal columns that each sum to 0, a row a class.

    For two classes they are Davis and Gao's G = [-1, 1] / sqrt(2).
    """
    rows, columns = np.ogrid[:n_classes, 1:n_classes]
    helmert = (rows == columns) * columns - (rows < columns)
    return helmert / np.sqrt(columns * (columns + 1))


def fit_prototypes(task: Task) -> tuple[Floats, Floats]:
    """Fit ``walker = mean + (targets - origin) @ slopes`` by weighted least squares.

    For classes, `mean` is the mean of the class means, and ``contrasts @ slopes`` are the centred
    class means. For a graded style, this is the walkers' regression line on the grade.

    Returns
    -------
    mean : ndarray of shape (problems, frames, trajectories)
    slopes : ndarray of shape (problems, outputs, frames, trajectories)
    """
    share = (task.weights / task.weights.sum(axis=1, keepdims=True))[:, None]
    target_mean = share @ task.targets
    centred = task.targets - target_mean
    weighted = centred.mT * share
    # An inner fold may lack a class; the pseudo-inverse then gives that contrast no slope.
    to_slopes = np.linalg.pinv(weighted @ centred, rcond=1e-10, hermitian=True) @ weighted
    to_mean = share + (task.origin()[:, None] - target_mean) @ to_slopes
    fitted = np.tensordot(np.concatenate([to_mean, to_slopes], axis=1), task.walkers, axes=1)
    return fitted[:, 0], fitted[:, 1:]


def importance(coef: Floats, slopes: Floats) -> Floats:
    """Return each trajectory's share in the distance between the prototypes' scores.

    A trajectory that only cancels noise in others has a large coefficient, but no share in this.
    Both arguments have the shape (outputs, frames, trajectories).
    """
    parts = np.maximum(np.einsum("rnm,rnm->m", coef, slopes), 0)
    return parts / (parts.sum() or 1)


def energy_offsets(alpha: Floats, contrasts: Floats | None) -> Floats:
    r"""Return what the prototypes' own sizes take from each match, (..., outputs, trajectories).

    Davis and Gao's Eq. 12 at the prototype :math:`\bar Z_c` is smallest for the class with the
    largest :math:`\sum_i E_i \sum_j (z_{ij} \bar Z_{cij} - \bar Z_{cij}^2 / 2)`. The second term
    is the same for both of two classes, and so is not in the paper; among more it differs.
    `alpha` has the shape (..., outputs, frames, trajectories).
    """
    if contrasts is None or len(contrasts) == 2:
        return np.zeros_like(alpha[..., 0, :])
    prototypes = np.tensordot(contrasts, alpha, axes=(1, -3))
    return contrasts.T @ np.einsum("c...nm,c...nm->...cm", prototypes, prototypes) / 2
