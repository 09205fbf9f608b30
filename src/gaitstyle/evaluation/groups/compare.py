"""From labelled walks to the places where their groups differ."""

from collections.abc import Hashable
from typing import Any, Literal

import numpy as np
import pandas as pd

from gaitstyle.core import (
    CyclesLike,
    InputError,
    Labels,
    Seed,
    StudyLike,
    as_cycles,
    as_generator,
    check_choice,
    check_count,
    count,
    one_blas_thread,
    some,
)
from gaitstyle.evaluation.groups.design import Pair, choose_pairs
from gaitstyle.evaluation.groups.effects import FEWEST_PEOPLE, Moments, differences, in_common
from gaitstyle.evaluation.groups.permutation import permutation_test
from gaitstyle.evaluation.groups.result import LEVEL, GroupComparison
from gaitstyle.evaluation.groups.values import walk_values
from gaitstyle.evaluation.style.labelled import is_graded, labelled

_LEAST_SPREAD = 1e-7  # in a measure's own unit; less is rounding, as in a pelvis at the origin


@one_blas_thread()
def compare_groups(
    X: CyclesLike,
    y: Labels,
    groups: Labels | None = None,
    *,
    reference: Hashable | None = None,
    curves: Literal["angles", "trajectories"] = "angles",
    n_permutations: int = 9999,
    random_state: Seed = 0,
) -> GroupComparison:
    """Find where in the stride, in which direction and by how much groups or conditions differ.

    Every phase of every curve and every gait parameter is tested, and the chance of any false
    finding among them all is 5%. The person is the unit: a person's walks with one label are
    averaged. Two labels are compared within people if the same people have both, and otherwise
    between people, without assuming equal sizes or variances. Of three or more labels, each pair
    is compared, with Bonferroni's correction for their number.

    Parameters
    ----------
    X : Study, list of Cycle, or array of shape (walks, frames, joints, dims)
    y : array_like of shape (walks,), or str
        Each walk's group or condition. For a study, the name of a column; its empty rows are left
        out.
    groups : array_like of shape (walks,), or str
        Each walk's person, as in scikit-learn. Required, unless `X` is a study.
    reference : label, optional
        Compare each other group with this one only, such as ``"control"``. By default the
        reference of a pair is the label that sorts first, or the earlier category.
    curves : {"angles", "trajectories"}
        Joint angles in degrees, each side's from its own heel strike; or the joints' positions
        in mm, from the left heel strike, which also differ with the size of the body.
    n_permutations : int
        Random relabellings. Where there are no more than these, all are used.
    random_state : int, Generator, RandomState or None

    Returns
    -------
    GroupComparison

    Examples
    --------
    >>> study = gs.datasets.make_study(20, n_walks=2)  # simulated
    >>> gs.evaluation.compare_groups(study, "sex")
    Comparison by sex; p is corrected for ... curves and ... parameters
    M (10 people) against F (10 other people):
    ...
    """
    check_choice("curves", curves, ("angles", "trajectories"))
    check_count("n_permutations", n_permutations)
    rng = as_generator(random_state)
    given = X.labels.get(y) if isinstance(X, StudyLike) and isinstance(y, str) else y
    label = str(getattr(given, "name", None) or "group")
    data = labelled(X, y, groups)
    if is_graded(data):
        raise InputError(
            f"{label} holds amounts, not groups. Cut it into groups with pandas.cut, or learn it "
            "as a graded style with evaluate_style. If the numbers name groups, pass them as text."
        )
    values, notes = walk_values(as_cycles(data.X), curves)
    if n_unlabelled := len(X) - len(values):
        notes.append(f"Left out, without a label: {count(n_unlabelled, 'walk')}.")
    samples = {
        name: values[data.y == name].groupby(data.people[data.y == name]).mean()
        for name in _ordered_labels(given, data.y)
    }
    pairs, left_out = choose_pairs({name: s.index for name, s in samples.items()}, reference)
    outcomes = [_test(pair, samples, len(pairs), n_permutations, rng) for pair in pairs]
    tests = pd.concat([table for _, table in outcomes], ignore_index=True)

    measures = values.columns.get_level_values("measure")
    is_tested = measures.isin(tests["measure"])
    if len(untested := measures[~is_tested & (values.std() > _LEAST_SPREAD)].unique()):
        notes.append(f"Left out, since too few people of a group have them: {some(untested)}.")
    compared = [name for pair in pairs for name in (pair.reference, pair.group)]
    samples = {name: samples[name].loc[:, is_tested] for name in dict.fromkeys(compared)}
    return GroupComparison(
        label=label,
        pairs=pd.DataFrame([row for row, _ in outcomes]),
        tests=tests,
        means=pd.concat([_means(name, s) for name, s in samples.items()], ignore_index=True),
        parameters=_parameters(samples),
        notes=(*left_out, *notes),
    )


def _ordered_labels(given: Any, labels: np.ndarray) -> list[Any]:
    """Return the labels that occur: in the order of their categories, or else sorted."""
    present = pd.Categorical(labels).categories.tolist()
    categories = getattr(getattr(given, "dtype", None), "categories", present)
    return [name for name in categories if name in present]


def _test(
    pair: Pair,
    samples: dict[Any, pd.DataFrame],
    n_pairs: int,
    n_permutations: int,
    rng: np.random.Generator,
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Return a pair's row of ``GroupComparison.pairs``, and its rows of ``tests``."""
    first = samples[pair.reference].loc[pair.reference_people].to_numpy()
    second = samples[pair.group].loc[pair.group_people].to_numpy()
    if pair.paired:
        first, second = in_common(first, second)
    n_first, n_second = Moments.of(first).n, Moments.of(second).n
    varies = Moments.of(np.vstack([first, second])).variance > _LEAST_SPREAD**2
    usable = varies & (np.minimum(n_first, n_second) >= FEWEST_PEOPLE)
    if not usable.any():
        raise InputError(
            f"No measure both varies and is known for two people of {pair.reference} and of "
            f"{pair.group}. Angles need hips, knees and ankles, in 3-D or from the side; otherwise "
            "pass curves='trajectories'."
        )
    first, second = first[:, usable], second[:, usable]
    test = permutation_test(first, second, pair.paired, n_permutations, rng)
    p_values = np.minimum(n_pairs * test.p_values, 1)
    measures = samples[pair.group].columns[usable].to_frame(index=False)
    tests = {
        "group": [pair.group] * len(measures),
        "reference": [pair.reference] * len(measures),
        **measures,
        **differences(first, second, pair.paired),
        "p_value": p_values,
        "significant": p_values <= LEVEL,
        "people": n_second[usable].astype(int),
        "reference_people": n_first[usable].astype(int),
    }
    row = {
        "group": pair.group,
        "reference": pair.reference,
        "design": "within" if pair.paired else "between",
        "people": len(second),
        "reference_people": len(first),
        "relabellings": test.n_relabellings,
        "exact": test.is_exact,
        "least_p": min(n_pairs * test.least_p, 1.0),
    }
    return row, pd.DataFrame(tests)


def _means(name: Any, sample: pd.DataFrame) -> pd.DataFrame:
    moments = Moments.of(sample.to_numpy())
    columns = {
        "group": [name] * sample.shape[1],
        **sample.columns.to_frame(index=False),
        "mean": moments.mean,
        "low": moments.mean - moments.margin,
        "high": moments.mean + moments.margin,
        "sd": np.sqrt(moments.variance),
        "people": moments.n.astype(int),
    }
    return pd.DataFrame(columns)


def _parameters(samples: dict[Any, pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(samples, names=["group", "person"])
    is_parameter = table.columns.get_level_values("phase").isna()
    return table.loc[:, is_parameter].droplevel(["unit", "phase"], axis=1)
