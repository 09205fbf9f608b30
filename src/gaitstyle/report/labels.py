"""The label of a report: which column it is, and whether it holds groups or a grade."""

from collections.abc import Iterable
from itertools import combinations
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from gaitstyle.core import InputError, as_text, count, id_key, match_ids, some, split_words
from gaitstyle.evaluation import holds_amounts

_MOST_GROUPS = 12
_FEWEST_DIGITS = 3  # of an id that can be told from the number of a group or a visit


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


def usable_columns(table: pd.DataFrame) -> list[str]:
    """Return the columns that hold groups or a grade."""
    return [column for column in table if not _fault_of(table, column)]


def choose_column(
    table: pd.DataFrame, name: str | None, may_choose: bool
) -> tuple[str | None, str]:
    """Return the column to analyse, or else None and the reason."""
    if name is not None:
        column = find_column(name, table.columns)
        fault = _fault_of(table, column)
        return (None, f"The column {column} {fault}.") if fault else (column, "")
    usable = usable_columns(table)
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
    is_one_each = 2 < values.nunique() == people.nunique() == len(set(zip(values, people)))  # noqa: B905
    is_name = not pd.api.types.is_numeric_dtype(values) or "id" in split_words(column)
    repeats_an_id = ((keys == people.map(id_key)) | (keys == _file_ids(rows))).mean() > 1 / 2
    if column in ("file", "person") or repeats_an_id or (is_one_each and is_name):
        return "names people or files, and no group or grade"
    if values.nunique() <= _MOST_GROUPS or pd.api.types.is_numeric_dtype(values):
        return ""
    if pd.to_numeric(values.map(as_text), errors="coerce").notna().mean() > 1 / 2:
        return "has text among its numbers. Empty those cells, or write a number in them"
    return f"has {values.nunique():,} groups, and a report shows {_MOST_GROUPS}. Merge some"


def _file_ids(table: pd.DataFrame) -> pd.Series:
    """Return the files' names as ids, but not one that several people have, as in P01/fast.c3d."""
    stems = table["file"].map(lambda file: id_key(PurePosixPath(file).stem))
    return stems.mask(table["person"].groupby(stems).transform("nunique") > 1)


def units_of(people: pd.Series) -> pd.Series:
    """Return a number for each person, and for each walk whose person is unknown."""
    numbers = pd.Series(pd.factorize(people)[0], people.index)
    return numbers.where(numbers >= 0, -1 - np.arange(len(numbers)))


def read_label(
    table: pd.DataFrame, column: str, graded: bool | None, anonymous: bool
) -> tuple[pd.Series | None, pd.Series, list[str]]:
    """Return the grades if the column holds them, the groups, and notes on how it was read."""
    values = table[column].mask(table[column].isin([np.inf, -np.inf]))
    n_missing = values.isna().sum()
    notes = [f"“{column}” is missing for {count(n_missing, 'walk')}."] if n_missing else []
    known = pd.Series(values.dropna().tolist()).to_numpy()
    is_numeric = known.dtype.kind in "iuf"
    if graded and not is_numeric:
        raise InputError(f"graded=True takes a column of numbers, but {column} holds text.")
    if graded is None:
        graded = holds_amounts(known, units_of(table["person"])[values.notna()].to_numpy())
        if is_numeric and 2 < values.nunique() <= _MOST_GROUPS and not (known % 1).any():
            kind = "a scale" if graded else "separate groups"
            notes.append(
                f"The numbers of “{column}” count as {kind}; if not, pass graded={not graded}."
            )
    if graded:
        notes.append(f"“{column}” runs from {known.min():g} to {known.max():g}.")
        return values, _halves(values), notes
    if values.nunique() > _MOST_GROUPS:
        raise InputError(
            f"{column} has {values.nunique():,} groups, and a report shows {_MOST_GROUPS}."
        )
    if not anonymous:
        return None, _classes(values), notes
    groups, hidden = _without_names(_classes(values), table)
    return None, groups, [*notes, *hidden]


def _without_names(groups: pd.Series, table: pd.DataFrame) -> tuple[pd.Series, list[str]]:
    """Drop the groups of one person, which may be called anything, and rename those with an id."""
    is_lone = units_of(table["person"]).groupby(groups, observed=True).transform("nunique") == 1
    groups, notes = groups.mask(is_lone).cat.remove_unused_categories(), []
    if is_lone.any():
        notes.append(
            f"The label of {count(is_lone.sum(), 'walk')} is hidden, since only one person has it."
        )
    ids = {*table["person"].dropna().map(id_key), *_file_ids(table).dropna()}
    ids = {key for key in ids if len(key) >= (_FEWEST_DIGITS if key.isdigit() else 2)}
    if any(ids & _keys_within(name) for name in groups.cat.categories):
        numbered = [f"group {n + 1}" for n in range(groups.nunique())]
        groups = groups.cat.rename_categories(numbered)
        notes.append("The groups are numbered, since their names hold ids.")
    return groups, notes


def _keys_within(text: str) -> set[str]:
    """Return the id that each run of words in `text` would be."""
    words = split_words(text)
    runs = (words[start:end] for start, end in combinations(range(len(words) + 1), 2))
    return {id_key(" ".join(run)) for run in runs}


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
