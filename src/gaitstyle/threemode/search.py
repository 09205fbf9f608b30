"""Davis and Gao's search over modal fits (section 4.2)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gaitstyle.core import CyclesLike, Floats, Ints, one_blas_thread
from gaitstyle.threemode import davis_gao
from gaitstyle.threemode.base import as_trajectories, by_joint_and_axis, checked_walkers
from gaitstyle.threemode.methods.task import Task, class_contrasts
from gaitstyle.threemode.methods.three_mode_batched import cross_validate
from gaitstyle.threemode.population import look_alike_groups

_LEARNED, _UNIFORM = 0.0, 1.0  # The shrinkages that give the paper's two kinds of weights.


class Search(NamedTuple):
    """The search under one kind of weights. Arrays have a column a walker."""

    people: Ints
    targets: Floats
    held_out: Floats  # Eq. 15 at each modal fit, while the walker's person was left out.
    best: int  # The first modal fit with the least error.
    weights: pd.DataFrame  # At that fit, averaged over the folds.
    final: Floats  # Eq. 15 with those weights, and prototypes of everybody.


@one_blas_thread()
def search_modal_fits(
    X: CyclesLike,
    codes: Ints,
    people: Ints | None,
    omega: Floats,
    modal_fits: Sequence[float],
    solver: str = "gradient",
) -> tuple[Search, Search]:
    """Leave each person out at each modal fit, with learned and with uniform weights.

    :func:`gaitstyle.evaluation.davis_gao_protocol` checks its input, calls this and scores it.

    Parameters
    ----------
    X : Study, list of Cycle, or array of shape (walkers, frames, joints, dims)
    codes : ndarray of shape (walkers,)
        Each walker's class, 0 or 1.
    people : ndarray of shape (walkers,) or None
        Each walker's person, numbered from 0. With None, each walker is another person, unless
        the walks clearly come in look-alike groups.
    omega : ndarray of shape (walkers,)
        The walkers' weights of Eq. 20, above 0.
    modal_fits : sequence of float
    solver : {"gradient", "exact"}

    Examples
    --------
    >>> cycles, table = gs.datasets.make_walkers(12)
    >>> male = (table["sex"] == "M").to_numpy(int)
    >>> learned, uniform = gs.threemode.search_modal_fits(cycles, male, None, np.ones(12), [0.75])
    >>> learned.held_out.shape
    (1, 12)
    """
    batch = checked_walkers(X)
    walkers, G = as_trajectories(batch.positions), class_contrasts(2)
    targets = G[codes, 0]
    if people is None:
        people = look_alike_groups(walkers, G[codes], in_doubt=False)
    task = Task(walkers, G[codes][None], omega[None], G)
    shrinkages = np.array([_LEARNED, _UNIFORM])
    (estimates,), (weights,) = cross_validate(
        task, people[None], solver, np.array(modal_fits), shrinkages
    )
    prototypes = np.array([walkers[codes == code].mean(axis=0).T for code in (0, 1)])
    cube, mean = davis_gao.centered_cube(prototypes)

    def finish(held_out: Floats, weights: Floats) -> Search:
        best = int(davis_gao.error_rate(targets, held_out, omega).round(12).argmin())
        P = davis_gao.posture_basis(cube, modal_fits[best])
        T = davis_gao.time_basis(cube, modal_fits[best])
        (alpha,) = davis_gao.template(P, T, davis_gao.core(cube, P, T, G))
        deltas = davis_gao.trajectory_matches(walkers.mT - mean, alpha)
        final = davis_gao.weighted_estimate(deltas, weights[best])
        table = by_joint_and_axis(weights[best], batch.names)
        return Search(people, targets, held_out, best, table, final)

    learned, uniform = map(finish, estimates[..., 0], weights)
    return learned, uniform
