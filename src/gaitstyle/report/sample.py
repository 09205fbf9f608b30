"""What a report can use of a study: which walks, whose they are, their groups and covariates."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from gaitstyle.core import (
    Cycle,
    InputError,
    as_text,
    count,
    fold,
    id_key,
    match_ids,
    some,
    split_words,
    stack_views,
)
from gaitstyle.evaluation import holds_amounts
from gaitstyle.measures import comparable_measures
from gaitstyle.study import Study

_MOST_GROUPS = 12
_USUAL_COVARIATES = ("speed", "leg_length")
_LEAST_COMPLETE = 0.8  # of the walks must have a covariate; the others are left out of its test
_USUAL_REFERENCES = ("control", "controls", "healthy", "normal", "baseline", "neutral")


@dataclass(frozen=True)
class Sample:
    """Walks of one kind. The tables and series have a row for each, with the study's index."""

    cycles: pd.Series  # with the same joints
    people: pd.Series  # missing where unknown
    parameters: pd.DataFrame  # those that any walk has
    study: Study  # of these walks, with measures that mean the same in all
    column: str | None  # None if there is no label to analyse; `no_label` then says why
    labels: pd.Series
    is_graded: bool
    groups: pd.Series  # categories: the classes, the two halves of a grade, or one for all
    no_label: str
    notes: list[str]

    @property
    def units(self) -> pd.Series:
        """A number for each person, and for each walk whose person is unknown."""
        numbers = pd.Series(pd.factorize(self.people)[0], self.people.index)
        return numbers.where(numbers >= 0, -1 - np.arange(len(numbers)))

    @property
    def tested(self) -> pd.Index:
        """The walks with a person and a label that somebody else has too, or a grade."""
        known = self.people.notna() & self.labels.notna()
        if not self.is_graded:
            known &= self.people.groupby(self.labels).transform("nunique") > 1
        return known.index[known]

    @property
    def usual_parameters(self) -> pd.DataFrame:
        """The parameters that half of the walks or more have, so that a mean is of the study."""
        return self.parameters.loc[:, self.parameters.notna().mean() >= 1 / 2]

    def by_person(self, values: pd.DataFrame) -> pd.DataFrame:
        """Return the mean of each person's walks in each group, indexed by group and person."""
        return values.groupby([self.groups, self.units], observed=True).mean()


def find_column(name: str, columns: Iterable[str]) -> str:
    """Return the column that `name` means, whatever its case, spaces and underscores.

    Examples
    --------
    >>> gs.report.find_column("body mass", ["Sex", "Body_Mass"])
    'Body_Mass'
    """
    known = list(columns)
    [place] = match_ids([name], known)
    if place < 0:
        raise InputError(f"There is no column {name!r}; there are {some(known, most=40)}.")
    return known[place]


def take_sample(study: Study, column: str | None, may_choose: bool) -> Sample:
    """Choose the walks that can be compared, and read the labels of `column` or the only one."""
    cycles, notes = _of_one_kind(pd.Series(study.cycles, study.labels.index, dtype=object))
    table = study.labels.loc[cycles.index]
    column, no_label = _choose_column(table, column, may_choose)
    labels = table[column] if column else pd.Series(np.nan, table.index)
    labels = labels.mask(labels.isin([np.inf, -np.inf]))
    is_graded = bool(column) and _is_graded(labels, table["person"])
    if column is None:
        groups = pd.Series("all", table.index, dtype="category")
    else:
        groups = _halves(labels) if is_graded else _classes(labels)
        if n_unlabelled := labels.isna().sum():
            notes.append(f"{column} is missing for {count(n_unlabelled, 'walk')}.")
    measures = comparable_measures(cycles.tolist()) if len(cycles) else []
    measured = [cycle.replace(measures=own) for cycle, own in zip(cycles, measures, strict=True)]
    comparable = Study(measured, table, study.report, study.unmatched)
    alike, lacking = _with_same_joints(measured)
    return Sample(
        cycles=pd.Series(alike, cycles.index, dtype=object),
        people=table["person"],
        parameters=comparable.parameters.dropna(axis=1, how="all"),
        study=comparable,
        column=column,
        labels=labels if is_graded else groups.astype(object).where(labels.notna()),
        is_graded=is_graded,
        groups=groups,
        no_label=no_label,
        notes=[*notes, *lacking],
    )


def _of_one_kind(cycles: pd.Series) -> tuple[pd.Series, list[str]]:
    """Keep the walks of the commonest dimensions and unit."""
    kinds = [(cycle.n_dims, cycle.unit) for cycle in cycles]
    if len(set(kinds)) < 2:
        return cycles, []
    usual = Counter(kinds).most_common(1)[0][0]
    kept = cycles[[kind == usual for kind in kinds]]
    return kept, [
        f"Only the walks in {usual[0]}-D with {usual[1] or 'no unit'} are analysed, and not the "
        f"{len(cycles) - len(kept):,} of another kind, which would differ by the method alone."
    ]


def _with_same_joints(cycles: list[Cycle]) -> tuple[list[Cycle], list[str]]:
    """Keep only the joints that all walks have, unless the models can do without some."""
    sets = [set(names) for names in {cycle.names for cycle in cycles}]
    if len(sets) < 2:
        return cycles, []
    with suppress(InputError):
        stack_views(cycles)  # which can stand in for the far arm of a side view
        return cycles, []
    shared = set.intersection(*sets)
    lacking = [name.replace("_", " ") for name in sorted(set.union(*sets) - shared)]
    note = f"Means and models do without joints that some walks lack: {some(lacking, most=6)}."
    return [cycle.select([j for j in cycle.names if j in shared]) for cycle in cycles], [note]


def _choose_column(
    table: pd.DataFrame, name: str | None, may_choose: bool
) -> tuple[str | None, str]:
    """Return the column to analyse, or else None and the reason."""
    if name is not None:
        column = find_column(name, table.columns)
        fault = _fault_of(table, column)
        return (None, f"The column {column} {fault}.") if fault else (column, "")
    usable = [column for column in table if not _fault_of(table, column)]
    if len(usable) == 1 and may_choose:
        return usable[0], ""
    if usable:
        return None, f"No label was chosen. Name one with column=: {some(usable, most=20)}."
    return None, "The walks have no labels. Give a table of them with labels=."


def _fault_of(table: pd.DataFrame, column: str) -> str:
    """Say why a column is no label of a style; empty if it is one."""
    rows = table[table[column].notna()]
    values, people = rows[column], rows["person"]
    if values.nunique() < 2:
        return "has fewer than two different values among these walks"
    keys = values.map(id_key)
    stems = rows["file"].map(lambda file: id_key(PurePosixPath(file).stem))
    is_one_each = 2 < values.nunique() == people.nunique() == len(set(zip(values, people)))  # noqa: B905
    is_name = not pd.api.types.is_numeric_dtype(values) or "id" in split_words(column)
    repeats_an_id = ((keys == people.map(id_key)) | (keys == stems)).mean() > 1 / 2
    if column in ("file", "person") or repeats_an_id or (is_one_each and is_name):
        return "names people or files, and no group or grade"
    if values.nunique() > _MOST_GROUPS and not pd.api.types.is_numeric_dtype(values):
        return (
            f"has {values.nunique():,} different values, too many for groups, and not all are "
            "numbers. If it is a grade, take any text out of its cells"
        )
    return ""


def _is_graded(labels: pd.Series, people: pd.Series) -> bool:
    known = labels.notna()
    ids = people[known].astype(object).where(people[known].notna(), labels.index[known])
    values = pd.Series(labels[known].tolist()).to_numpy()
    return holds_amounts(values, pd.factorize(ids)[0])


def _classes(labels: pd.Series) -> pd.Series:
    """Return the labels as text, in the order of their categories or else sorted."""
    classes = labels.astype("category").cat.remove_unused_categories()
    names = list(map(as_text, classes.cat.categories))
    return pd.Series(
        pd.Categorical(classes.map(dict(zip(classes.cat.categories, names, strict=True)))),
        labels.index,
    )


def _halves(grades: pd.Series) -> pd.Series:
    """Cut grades at their median, or below it if that is also their largest."""
    grades = grades.astype(float)
    limit = min(grades.quantile(0.5, interpolation="lower"), grades[grades < grades.max()].max())
    names = [f"≤ {limit:.4g}", f"> {limit:.4g}"]
    return pd.cut(grades, [-np.inf, limit, np.inf], labels=names)


def choose_reference(sample: Sample, name: str | None) -> str | None:
    """Return the group that the others are compared with; None to compare every pair."""
    groups = sample.groups[sample.tested].dropna().unique().tolist()
    if name is None or sample.column is None:
        return next((group for group in groups if fold(group) in _USUAL_REFERENCES), None)
    every = sample.groups.cat.categories.tolist()
    [place] = match_ids([name], every)
    if place < 0:
        raise InputError(f"reference={name!r} is none of the groups: {some(every, most=12)}.")
    return every[place]


def choose_covariates(
    study: Study, sample: Sample, names: Sequence[str] | None
) -> tuple[pd.DataFrame, list[str]]:
    """Return the covariates of the tested walks that have them all, and why any is not used."""
    labels = study.labels.loc[sample.cycles.index].drop(columns=["file", "person"])
    measured = sample.parameters.reindex(columns=[*sample.parameters, *_USUAL_COVARIATES])
    measured = measured.loc[:, ~measured.columns.duplicated()]
    if names is None:
        table = measured[list(_USUAL_COVARIATES)].join(labels.filter(["study"]))  # of a merge
    else:
        both = labels.join(measured.drop(columns=labels.columns, errors="ignore"))
        table = both[list(dict.fromkeys(find_column(name, both.columns) for name in names))]
    table = table.loc[sample.tested].drop(columns=sample.column or [], errors="ignore")
    table = table.mask(table.isin([np.inf, -np.inf, ""]))
    is_complete = table.notna().mean() >= _LEAST_COMPLETE
    gaps = [
        f"{name.replace('_', ' ')} (missing for {n:,} of {count(len(table), 'walk')})"
        for name, n in table.loc[:, ~is_complete].isna().sum().items()
    ]
    notes = [f"The score is not adjusted for {' or '.join(gaps)}."] if gaps else []
    return table.loc[:, is_complete].dropna(), notes
