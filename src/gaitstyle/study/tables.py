"""A label table as people save it: read it, tidy its cells, and give its columns their types."""

from contextlib import suppress
from pathlib import Path, PurePath

import pandas as pd

from gaitstyle import io
from gaitstyle.core import GaitError, InputError, as_text, some, usual_spellings
from gaitstyle.study.headers import Role, may_identify, role_of

_LARGEST_TABLE = 2**20  # bytes; a larger file is not searched for labels
_ROWS_TO_JUDGE = 30  # past any title, and some rows on
_MISSING = ["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL"]


def read_labels(source: Path | pd.DataFrame) -> pd.DataFrame:
    """Return a table with distinct headers of text, and with its rows numbered from 0."""
    if isinstance(source, Path):
        return io.read_table(source)
    has_ids = any(source.index.names) or not pd.api.types.is_numeric_dtype(source.index)
    table = source.reset_index(drop=not has_ids or source.index.name in source.columns)
    table = table.rename(columns=lambda header: str(header).strip())
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()][0]
        raise InputError(f"The labels have two columns named {repeated!r}. Rename one.")
    paths = [c for c in table if any(isinstance(cell, PurePath) for cell in table[c].tolist())]
    return table.assign(**{column: as_cells(table[column]) for column in paths})


def as_cells(column: pd.Series) -> list[str | None]:
    """Return a column as text, with None for an empty cell."""
    pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
    return [None if is_missing else as_text(cell) or None for cell, is_missing in pairs]


def tidy(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table as text, with each label in one spelling, and None where it is missing."""
    columns = {}
    for header, column in table.items():
        # Left as text, R's and Excel's marks for a missing value would become one more class.
        cells = [None if cell in _MISSING else cell for cell in as_cells(column)]
        is_number = pd.api.types.is_numeric_dtype(column)
        usual = {} if is_number else usual_spellings(filter(None, cells))
        columns[header] = [usual.get(cell, cell) if cell else None for cell in cells]
    return pd.DataFrame(columns, index=table.index, dtype=object)


def in_one_spelling(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table whose columns of text have each label in one spelling."""
    texts = [header for header in table if _is_text(table[header])]
    return table.assign(**{header: own.tolist() for header, own in tidy(table[texts]).items()})


def respellings(text: pd.DataFrame, table: pd.DataFrame) -> list[str]:
    """Return a note for each column of which some rows of `text` are not spelt as in `table`."""
    notes = []
    for header in text:
        pairs = dict(zip(as_cells(table[header][text.index]), text[header], strict=True))
        if changes := [f"{old!r} as {new!r}" for old, new in pairs.items() if new and new != old]:
            notes.append(f"The column {header!r} is read in one spelling: {some(changes)}.")
    return notes


def typed(text: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Turn rows of text into labels; a column that had a type in `table` keeps it."""
    known = text.reset_index(drop=True)
    known.attrs = table.attrs
    found = io.infer_types(known)
    columns = {
        c: found[c].tolist() if _is_text(table[c]) else table[c][text.index].array for c in text
    }
    return pd.DataFrame(columns, index=known.index)


def _is_text(column: pd.Series) -> bool:
    return column.dtype != "category" and all(isinstance(cell, str) for cell in column.dropna())


def is_label_table(path: Path) -> bool:
    """Say whether a file that could not be read as a recording is a table of people or files."""
    with suppress(GaitError, OSError):
        if io.is_table(path) and path.stat().st_size <= _LARGEST_TABLE:
            table = io.read_table(path, n_rows=_ROWS_TO_JUDGE)
            columns = (table[c].astype(str) for c in table if may_identify(c))
            return any(role_of(column) <= Role.ID for column in columns) and not is_recording(path)
    return False


def is_recording(path: Path) -> bool:
    """Say whether a file lacks only an option to be read."""
    try:
        io.read(path, rate=1, aspect=1)
    except GaitError as error:
        return "keypoints=" in str(error)
    return True
