"""Studies from what is in memory: named walks with their labels, or other studies."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from gaitstyle.core import Cycle, InputError, Recording, check_choice, id_key
from gaitstyle.preprocessing import GaitPreprocessor
from gaitstyle.study import people as who
from gaitstyle.study import tables
from gaitstyle.study.assembly import assemble
from gaitstyle.study.entries import Entry, Walk, analyze_walks
from gaitstyle.study.labels import Labelling
from gaitstyle.study.sources import measure_alike
from gaitstyle.study.study import USED, Study

#: Among the notes of a study with simulated walkers, also after it is selected, merged or saved.
SIMULATED_NOTE = "The walkers are simulated."


def build_study(
    walks: Sequence[Walk],
    labels: pd.DataFrame,
    *,
    notes: Sequence[str] = (),
    preprocessor: GaitPreprocessor | None = None,
    uniform: bool | None = None,
    keep_duplicates: bool = False,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Study:
    """Make a study of recordings or cycles that are in no folder.

    Parameters
    ----------
    walks : sequence
        Each is a Recording, a Cycle, or a function that reads a Recording.
    labels : DataFrame
        A row a walk, in the same order. A column such as ``person`` or ``subject`` says who walks.
        A column ``file`` names the walks, which are otherwise numbered.
    notes : sequence of str
        Printed with the study. A selection from it keeps what comes before a note's colon.
    preprocessor, uniform, keep_duplicates, n_jobs, progress
        As for :func:`gaitstyle.load_study`.

    Returns
    -------
    Study

    Examples
    --------
    >>> cycles, people = gs.datasets.make_walkers(n_people=3, n_walks=2)
    >>> gs.study.build_study(cycles, people[["person", "sex"]])
    Study: 6 cycles of 3 people, 6 files
      cycles: 6 in 3-D, 15 joints, mm
      labels: sex
      The walkers are simulated.
    """
    check_choice("uniform", uniform, (None, True, False))
    if not all(isinstance(walk, Cycle | Recording) or callable(walk) for walk in walks):
        raise InputError("walks must be a list of Recording or Cycle.")
    if not isinstance(labels, pd.DataFrame) or not 0 < len(labels) == len(walks):
        raise InputError(f"labels must be a DataFrame with a row for each of {len(walks)} walks.")
    table = tables.read_labels(labels)
    files = [str(name) for name in table.get("file", range(len(table)))]
    if len(set(files)) < len(files):
        raise InputError("The labels' column 'file' repeats a name; each walk needs its own.")
    text = tables.tidy(table)
    people = who.stated_people(text, who.person_columns(text))
    columns = tables.in_one_spelling(table.drop(columns=["file", "person"], errors="ignore"))
    named = dict(zip(files, walks, strict=True))
    entries = analyze_walks(named, preprocessor, n_jobs, progress)
    return assemble(
        measure_alike(entries, named, people, preprocessor, n_jobs),
        Labelling(files, people, columns, is_stated=True).labels(),
        notes=[*notes, SIMULATED_NOTE] if labels.attrs.get("simulated") else notes,
        uniform=uniform,
        keep_duplicates=keep_duplicates,
    )


def merge_studies(
    studies: Mapping[str, Study] | Sequence[Study],
    *,
    same_people: bool | None = None,
    uniform: bool | None = None,
    keep_duplicates: bool = False,
) -> Study:
    """Make one study of several, such as those of two labs or two visits.

    Parameters
    ----------
    studies : mapping of str to Study, or sequence of Study
        Each name goes into a column ``study``, and before the names of its files. A sequence is
        numbered from 1.
    same_people : bool, optional
        Whether an id in two studies is one person. If False, people become ``name/id``. It is
        needed only where the studies share an id.
    uniform, keep_duplicates
        As for :func:`gaitstyle.load_study`.

    Returns
    -------
    Study

    Examples
    --------
    >>> labs = {lab: gs.datasets.make_study(2, random_state=i) for i, lab in enumerate("AB")}
    >>> gs.study.merge_studies(labs, same_people=False).labels["person"].tolist()
    ['A/P01', 'A/P02', 'B/P01', 'B/P02']
    """
    check_choice("same_people", same_people, (None, True, False))
    check_choice("uniform", uniform, (None, True, False))
    pairs = studies.items() if isinstance(studies, Mapping) else enumerate(studies, 1)
    named = {str(name): study for name, study in pairs}
    if not named or not all(isinstance(study, Study) for study in named.values()):
        raise InputError("studies must be a list of Study, or a dict of them by name.")
    if same_people is None:
        _refuse_shared_ids(named)

    entries: list[Entry] = []
    columns, people = [], []
    for name, study in named.items():
        index = {file: len(entries) + i for i, file in enumerate(study.report["file"])}
        cycles = dict(zip(study.labels["file"], study.cycles, strict=True))
        known = dict(zip(study.labels["file"], study.labels["person"], strict=True))
        for row in study.report.to_dict("records"):
            person = known.get(row["file"], row["person"])
            prefix = f"{name}/" if same_people is False else ""
            people.append(None if pd.isna(person) else f"{prefix}{person}")
            entries.append(_entry(name, row, cycles.get(row["file"])))
        own = study.labels.set_axis([index[file] for file in study.labels["file"]])
        own = own.drop(columns=["file", "person"])
        columns.append(
            own.assign(study=f"{name}/" + own["study"].astype(str) if "study" in own else name)
        )
    if same_people is not False:
        people = who.one_spelling(people)
    files = [entry.file for entry in entries]
    study = assemble(
        entries,
        Labelling(files, people, tables.in_one_spelling(pd.concat(columns)), True).labels(),
        unmatched=pd.concat([study.unmatched for study in named.values()]),
        notes=list(dict.fromkeys(note for study in named.values() for note in study.notes)),
        uniform=uniform,
        keep_duplicates=keep_duplicates,
    )
    study.report["person"] = people  # also of the files that were left out before
    return study


def _refuse_shared_ids(studies: Mapping[str, Study]) -> None:
    owners: dict[str, str] = {}
    for name, study in studies.items():
        for person in study.labels["person"].dropna().unique():
            if (first := owners.setdefault(id_key(person), name)) != name:
                raise InputError(
                    f"The studies {first} and {name} both have a person {person}. Pass "
                    "same_people=True if that is one person, or same_people=False if it is two."
                )


def _entry(name: str, row: dict[Any, Any], cycle: Cycle | None) -> Entry:
    """Undo a row of a study's report."""
    file, _, status, cause, note = map(row.pop, ("file", "person", "status", "cause", "note"))
    notes = [note] if note else []
    return Entry(f"{name}/{file}", cycle, USED if cycle else status, cause, notes, row)
