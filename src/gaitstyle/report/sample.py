"""What a report can use of a study: which walks, whose they are, their groups and covariates."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gaitstyle.core import Cycle, InputError, fold, match_ids, some, stack_views
from gaitstyle.measures import comparable_measures
from gaitstyle.report.labels import choose_column, find_column, read_label, units_of, usable_columns
from gaitstyle.study import Study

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
        return units_of(self.people)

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


def take_sample(study: Study, column: str | None, graded: bool | None, anonymous: bool) -> Sample:
    """Choose the walks that can be compared, and read the labels of `column` or the only one."""
    cycles, notes = _of_one_kind(pd.Series(study.cycles, study.labels.index, dtype=object))
    table = study.labels.loc[cycles.index]
    column, no_label = choose_column(table, column, may_choose=not anonymous)  # It may hold names.
    grades, reading = None, list[str]()
    if column is None:
        groups, labels = pd.Series("all", table.index, "category"), pd.Series(np.nan, table.index)
    else:
        grades, groups, reading = read_label(table, column, graded, anonymous)
        labels = groups.astype(object) if grades is None else grades
        if labels.isna().all():  # Every label is hidden, but there are still walks to describe.
            groups = pd.Series("all", table.index, "category")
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
        labels=labels,
        is_graded=grades is not None,
        groups=groups,
        no_label=no_label,
        notes=[*notes, *reading, *lacking],
    )


def _of_one_kind(cycles: pd.Series) -> tuple[pd.Series, list[str]]:
    """Keep the walks of the commonest dimensions and unit."""
    kinds = [(cycle.n_dims, cycle.unit) for cycle in cycles]
    if len(set(kinds)) < 2:
        return cycles, []
    usual = Counter(kinds).most_common(1)[0][0]
    kept = cycles[[kind == usual for kind in kinds]]
    return kept, [
        f"Only the walks in {usual[0]}-D ({usual[1] or 'no unit'}) are analysed, and not the "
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
    notes = []
    if gaps := [name.replace("_", " ") for name in table.columns[~is_complete]]:
        notes.append(f"The score is not adjusted for {' or '.join(gaps)}, which many walks lack.")
    usable = usable_columns(study.labels.loc[sample.tested])
    if others := [name for name in usable if name != sample.column and name not in table]:
        notes.append(f"Not ruled out: {some(others, most=6)}; to test one, use covariates=.")
    return table.loc[:, is_complete].dropna(), notes
