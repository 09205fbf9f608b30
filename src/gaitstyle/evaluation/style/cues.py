"""Which cues and which views carry a style."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from gaitstyle.core import (
    Batch,
    Cycle,
    CyclesLike,
    Floats,
    InputError,
    Labels,
    Seed,
    as_seed,
    body_size,
    check_body,
    project,
    stack_cycles,
    stack_views,
    unwrap,
)
from gaitstyle.evaluation.style import fitting
from gaitstyle.evaluation.style.covariates import plain_terms
from gaitstyle.evaluation.style.design import Folds
from gaitstyle.evaluation.style.evaluate import evaluate
from gaitstyle.evaluation.style.labelled import Labelled, labelled
from gaitstyle.measures import comparable_measures


def accuracy_by_cue(
    X: CyclesLike,
    y: Labels,
    groups: Labels | None = None,
    *,
    estimator: BaseEstimator | None = None,
    sample_weight: Labels | None = None,
    cv: Folds = None,
    n_jobs: int | None = None,
    random_state: Seed = 0,
) -> pd.DataFrame:
    """Score a style from body size alone, posture alone, motion alone and timing alone.

    Each walker keeps one cue and takes the other two from the average walker. Posture is the
    mean pose, so it holds the body's proportions; motion is the movement about that pose.
    Both are taken relative to the body's size. Timing is the stride time and the speed, in a
    logistic or linear regression; it is no part of the trajectories.

    Parameters
    ----------
    X, y, groups, estimator, sample_weight, cv, n_jobs, random_state
        As for :func:`evaluate_style`.

    Returns
    -------
    DataFrame
        The held-out score and its 95% interval (``score``, ``low``, ``high``) for ``size``,
        ``posture``, ``motion``, ``all`` three and ``timing``. Walkers in pixels have no size, and
        those without a duration no timing. The columns' name is the method.

    Examples
    --------
    >>> table = gs.evaluation.accuracy_by_cue(gs.datasets.make_study(12), "sex", cv=2)
    >>> table.index.tolist(), table.columns.name
    (['size', 'posture', 'motion', 'all', 'timing'], 'discriminant')
    """
    data = labelled(X, y, groups, sample_weight)
    batch = check_body(stack_views(data.X))
    pose = batch.positions.mean(axis=1, keepdims=True)
    size = body_size(pose)[..., None, None]
    if not size.all():
        raise InputError(f"Sample {size.argmin()} has no size: its joints all lie in one place.")
    motion = (batch.positions - pose) / size
    posture = (pose - pose.mean(axis=2, keepdims=True)) / size
    cues = {
        "size": size * (posture.mean(axis=0) + motion.mean(axis=0)),
        "posture": size.mean() * (posture + motion.mean(axis=0)),
        "motion": size.mean() * (posture.mean(axis=0) + motion),
        "all": batch.positions,
    }
    if batch.unit == "px":
        del cues["size"]
    seed, cv = as_seed(random_state), list(cv) if isinstance(cv, Iterator) else cv
    table = _score_each(data, batch, cues.values(), estimator, cv, n_jobs, seed)
    table = table.set_axis(pd.Index(list(cues), name="cue"))
    if not np.isnan(batch.durations).any():
        timed = data._replace(X=plain_terms(_timing(data.X), data.n_people))
        regression = fitting.plain_regression(fitting.estimator_for(data, estimator))
        table.loc["timing"] = list(evaluate(timed, regression, cv, 0, None, seed).estimate)
    return table


def _timing(cycles: list[Cycle]) -> pd.DataFrame:
    """Return the stride time, and the speed if all have one: in m/s, or else in heights."""
    measures = comparable_measures(cycles)
    table = pd.DataFrame({"stride_time": [cycle.duration for cycle in cycles]})
    table["speed"] = [own.parameters["speed"] for own in measures]
    if table["speed"].hasnans:
        table["speed"] = [own.per_height.get("speed", np.nan) for own in measures]
    return table.dropna(axis="columns")


def accuracy_by_view(
    X: CyclesLike,
    y: Labels,
    groups: Labels | None = None,
    *,
    azimuths: Sequence[float] = (0, 15, 30, 45, 60, 75, 90),
    elevations: Sequence[float] = (0,),
    estimator: BaseEstimator | None = None,
    sample_weight: Labels | None = None,
    cv: Folds = None,
    n_jobs: int | None = None,
    random_state: Seed = 0,
) -> pd.DataFrame:
    """Score a style in 2-D views of 3-D walkers, learning and testing in the same view.

    Parameters
    ----------
    X, y, groups, estimator, sample_weight, cv, n_jobs, random_state
        As for :func:`evaluate_style`.
    azimuths, elevations : sequence of float
        Degrees; every pair is a view. Azimuth 0 looks at the front and 90 at the left side.

    Returns
    -------
    DataFrame
        The held-out score and its 95% interval (``score``, ``low``, ``high``), by azimuth and
        elevation. The columns' name is the method.

    Examples
    --------
    >>> study = gs.datasets.make_study(12)
    >>> gs.evaluation.accuracy_by_view(study, "sex", azimuths=[0, 90], cv=2)
    discriminant          score  low  high
    azimuth elevation
    0       0             ...
    90      0             ...
    """
    data = labelled(X, y, groups, sample_weight)
    batch = check_body(stack_cycles(data.X, n_dims=3))
    views = list(product(np.ravel(azimuths), np.ravel(elevations)))
    images = (project(batch.positions, *view) for view in views)
    table = _score_each(data, batch, images, estimator, cv, n_jobs, random_state)
    return table.set_axis(pd.MultiIndex.from_tuples(views, names=["azimuth", "elevation"]))


def _score_each(
    data: Labelled,
    batch: Batch,
    versions: Iterable[Floats],
    estimator: BaseEstimator | None,
    cv: Folds,
    n_jobs: int | None,
    random_state: Seed,
) -> pd.DataFrame:
    """Evaluate several versions of the same walkers, on the same folds."""
    if getattr(unwrap(estimator).last, "features", None) is not None:
        raise InputError("Cues and views are parts of the trajectories; leave out features=.")
    seed = as_seed(random_state)
    cv = list(cv) if isinstance(cv, Iterator) else cv
    results = []
    for positions in versions:
        X = positions if batch.from_array else batch._replace(positions=positions).cycles()
        results.append(evaluate(data._replace(X=X), estimator, cv, 0, n_jobs, seed))
    columns = pd.Index(["score", "low", "high"], name=results[0].method)
    return pd.DataFrame([result.estimate for result in results], columns=columns)
