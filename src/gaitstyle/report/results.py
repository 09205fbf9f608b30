"""All that a report says, gathered once. File names and ids reach a page only through here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gaitstyle.evaluation import GroupComparison, IdentificationResult, TrajectoryImportance
from gaitstyle.report import analysis
from gaitstyle.report.advice import for_command_line
from gaitstyle.report.analysis import Reason, Score
from gaitstyle.report.sample import Sample, choose_covariates, choose_reference, take_sample
from gaitstyle.study import SIMULATED_NOTE, Study

_FEWEST_BODIES = 3  # as Study.body_check needs
_HARMLESS = ["status", "strides_kept", "strides_rejected", "gaps_filled", "setting", "gait"]


@dataclass(frozen=True)
class Results:
    """The results of one study. If they are anonymous, no table or text here names anybody."""

    title: str
    is_simulated: bool
    is_anonymous: bool
    command: str | None
    sample: Sample  # Its people are for grouping, and are never shown.
    files: pd.DataFrame  # the study's report
    walks: pd.DataFrame  # a row a walk: whose it is, its label and its parameters
    n_unmatched: int
    notes: list[str]
    person_advice: str
    comparison: GroupComparison | Reason
    scores: dict[str, Score | Reason]  # by method
    covariate_notes: list[str]
    importance: TrajectoryImportance | Reason
    bodies: pd.DataFrame | Reason
    identification: IdentificationResult | Reason

    def spell(self, advice: str) -> str:
        """Return advice as the author of the report can follow it."""
        return advice if self.command is None else for_command_line(advice)


def gather(
    study: Study,
    column: str | None,
    *,
    graded: bool | None,
    covariates: Sequence[str] | None,
    reference: str | None,
    n_permutations: int | None,
    title: str | None,
    anonymous: bool,
    command: str | None,
) -> Results:
    """Check the names that were given, and then run every analysis."""
    study = replace(study, labels=study.labels.reset_index(drop=True))
    sample = take_sample(study, column, graded, anonymous)
    if (reference := choose_reference(sample, reference)) is not None:
        order = sorted(sample.groups.cat.categories, key=lambda group: group != reference)
        sample = replace(sample, groups=sample.groups.cat.reorder_categories(order))
    table, covariate_notes = choose_covariates(study, sample, covariates)
    spell: Callable[[str], str] = str if command is None else for_command_line
    is_simulated = SIMULATED_NOTE in study.notes
    title = title or (f"Gait report: {sample.column}" if sample.column else "Gait report")
    # A selection keeps of each note only what names nobody, and adds one of its own.
    notes = study.select(np.ones(len(study), bool)).notes[:-1] if anonymous else study.notes
    scores = {
        method: analysis.score(sample, table, method, n_permutations) for method in analysis.METHODS
    }
    return Results(
        title=f"{title} (simulated)" if is_simulated else title,
        is_simulated=is_simulated,
        is_anonymous=anonymous,
        command=command,
        sample=sample,
        files=_files(study.report, anonymous, spell),
        walks=_walks(study, sample, anonymous),
        n_unmatched=len(study.unmatched),
        notes=[spell(note) for note in notes if note != SIMULATED_NOTE],
        person_advice="" if anonymous or len(study) < 2 else spell(study.person_advice),
        comparison=analysis.compare(sample, reference),
        scores=scores,
        covariate_notes=list(map(spell, covariate_notes)),
        importance=analysis.explain(sample, scores["discriminant"]),
        bodies=_bodies(study, sample, anonymous),
        identification=analysis.identify(sample),
    )


def _files(report: pd.DataFrame, anonymous: bool, spell: Callable[[str], str]) -> pd.DataFrame:
    if anonymous:  # Causes quote files, and markers, which labs name after their people.
        kept = report.filter(_HARMLESS)
        return kept.sort_values(list(kept), ignore_index=True)
    return report.assign(cause=report["cause"].map(spell), note=report["note"].map(spell))


def _walks(study: Study, sample: Sample, anonymous: bool) -> pd.DataFrame:
    label = sample.labels.to_frame(sample.column) if sample.column else None
    values = pd.concat([label, sample.parameters], axis=1)
    if not anonymous:
        return pd.concat([study.labels.loc[values.index, ["file", "person"]], values], axis=1)
    # In the order of the measures, because that of the files would give the ids away.
    order = sample.parameters.sort_values(list(sample.parameters)).index
    numbers = pd.Series(pd.factorize(sample.people[order])[0] + 1, order, name="person_number")
    return pd.concat([numbers.mask(numbers == 0), values.loc[order]], axis=1)


def _bodies(study: Study, sample: Sample, anonymous: bool) -> pd.DataFrame | Reason:
    if sample.people.nunique() < _FEWEST_BODIES:
        return f"It takes {_FEWEST_BODIES} people or more whose files are known."
    if sample.cycles.iloc[0].n_dims == 2:
        return "It takes 3-D walks, because a camera's view changes every length."
    found = study.body_check
    return found[["finding", "distance"]].sort_values("distance") if anonymous else found
