"""Tables of text, such as a study's labels, as people save them."""

import csv
import io
import os
import re
import unicodedata
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from gaitstyle.core import ReadError, check_count
from gaitstyle.io.content import distinct
from gaitstyle.io.finding import EXCEL_SUFFIXES
from gaitstyle.io.limits import MAX_DOCUMENT_BYTES, MAX_TABLE_CELLS, check_limit
from gaitstyle.io.reading import check_file, naming
from gaitstyle.io.tables.columns import is_unit_row
from gaitstyle.io.text.cells import BLANK, find_delimiter, from_text_cell, padded
from gaitstyle.io.text.excel import open_workbook
from gaitstyle.io.text.numbers import is_missing, is_number, to_numbers

_ROWS_TO_HEADER = 200
_LEADING_ZERO = re.compile(r"0\d+")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # the mark may group thousands
_LARGEST_EXACT = 2**53  # a float holds every whole number below this
_SAVE_AS_UTF8 = "Save it as 'CSV UTF-8' or .xlsx, or pass encoding= to gaitstyle.io.read_table."


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    encoding: str = "utf-8-sig",
    n_rows: int | None = None,
) -> pd.DataFrame:
    r"""Read a CSV, TSV or Excel table as text, so that an id such as ``007`` stays whole.

    The separator is found from the file. Titles above the header, empty rows, empty columns
    without a name, a row of units and repeats of the header are dropped.

    Parameters
    ----------
    path : str or path
    sheet : str, optional
        The sheet of a workbook; by default the first one that holds a table.
    encoding : str
        Of a text file.
    n_rows : int, optional
        Look at only this many rows, titles and the header included.

    Returns
    -------
    DataFrame
        Stripped strings, and NaN for an empty cell. :func:`infer_types` finds the numbers.

    Raises
    ------
    ReadError
        If the file is missing, empty or in another encoding, or a row is longer than the header.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("people.csv").write_text("Spring study\nid;mass\n007;61,5\n010;70\n")
    >>> gs.io.read_table("people.csv").to_dict("list")
    {'id': ['007', '010'], 'mass': ['61,5', '70']}
    """
    path = Path(path).expanduser()
    if n_rows is not None:
        check_count("n_rows", n_rows)
    with naming(path.name):
        check_file(path, MAX_DOCUMENT_BYTES)
        if path.suffix.lower() in EXCEL_SUFFIXES:
            text, delimiter = _read_sheet(path, sheet), "\t"
        else:
            text = _read_text(path, encoding)
            delimiter = find_delimiter(io.StringIO(text)) or _fallback_delimiter(text)
        # What looks the same is the same: macOS splits accents off, and web pages bind spaces.
        text = unicodedata.normalize("NFC", text).replace("\u00a0", " ")
        frame = _to_frame(_rows(text, delimiter, n_rows))
    frame.attrs["decimal_comma"] = delimiter == ";"
    return frame


def _read_sheet(path: Path, sheet: str | None) -> str:
    """Return the `sheet`, or the first table. One column is notes, unless no sheet has more."""
    notes = ""
    with open_workbook(path) as book:
        for text in map(book.text, book.sheets if sheet is None else [sheet]):
            if "\t" in text:
                return text
            notes = notes or text
    return notes


def _read_text(path: Path, encoding: str) -> str:
    try:
        text = path.read_text(encoding=encoding)
    except UnicodeError:
        raise ReadError(
            f"it is not {encoding.removesuffix('-sig')} text. {_SAVE_AS_UTF8}"
        ) from None
    if "\0" in text:
        raise ReadError(f"it is not plain text. {_SAVE_AS_UTF8}")
    return text


def _fallback_delimiter(text: str) -> str:
    """Return a space if that gives even columns, or else a tab: the table has one column."""
    widths = {len(line.split()) for line in islice(io.StringIO(text), _ROWS_TO_HEADER)} - {0}
    return " " if len(widths) == 1 else "\t"


def _rows(text: str, delimiter: str, most: int | None) -> dict[int, list[str]]:
    """Return the first rows that hold anything, by line number."""
    check_limit(text.count(delimiter) + text.count("\n"), MAX_TABLE_CELLS, "cells")
    # An open quote swallows all that follows, the last empty line included.
    lines = io.StringIO(text.rstrip("\x1a") + "\n\n")
    # Not pandas, which must be told the longest row, and does not say on which line a row starts.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows: dict[int, list[str]] = {}
    raw: list[str] = []
    for raw in reader:
        if any(row := list(map(str.strip, raw))):
            rows[reader.line_num] = row
        if len(rows) == most:
            break
    if raw and len(rows) != most:
        raise ReadError(f"a quote in the row that starts with {raw[0][:20]!r} is never closed.")
    if all(BLANK.match("".join(row)) for row in rows.values()):
        raise ReadError("it is empty.")
    if "'" in text:
        return {number: list(map(from_text_cell, row)) for number, row in rows.items()}
    return rows


def _to_frame(numbered: dict[int, list[str]]) -> pd.DataFrame:
    rows = list(numbered.values())
    start = _header_index(rows[:_ROWS_TO_HEADER])
    header, width = rows[start], len(rows[start])
    check_limit(len(rows) * width, MAX_TABLE_CELLS, "cells")
    body = []
    for number, row in islice(numbered.items(), start + 1, None):
        if row[0].startswith(("# ", "```")) and _filled(row) < _filled(header):
            continue
        if len(row) != width:
            if any(row[width:]):
                raise ReadError(
                    f"line {number} has more values than the header has columns ({width}). "
                    "Name every column, and put quotes round a value that holds the separator."
                )
            row = padded(row, width)
        if row != header:
            body.append(row)
    if body and is_missing(body[0][0]) and is_unit_row(body[0]):
        del body[0]
    cells = np.array(body, dtype=object).reshape(len(body), width)
    empty = cells == ""
    cells[empty] = np.nan
    kept = [i for i, name in enumerate(header) if name or not empty[:, i].all()]
    names = distinct(header[i] or f"column {i + 1}" for i in kept)
    return pd.DataFrame(cells[:, kept], columns=names, dtype=object)


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _header_index(rows: list[list[str]]) -> int:
    """Return which row is the header: the first full one, unless that is already data."""
    widths = Counter(map(_filled, rows))
    usual = max(widths, key=lambda width: (width > 1, widths[width], width))
    first = next(i for i, row in enumerate(rows) if _filled(row) >= usual)
    if first == 0:
        return 0
    above, row, below = rows[first - 1], rows[first], rows[first + 1 :]
    if len(above) == len(row) and _filled(above) == _filled(row) - 1 and row[0] and not above[0]:
        return first - 1  # the first column has no name, as when pandas writes its index
    values = {cell for other in below if other != row for cell in enumerate(other)}
    is_data = any(is_number(cell) or (i, cell) in values for i, cell in enumerate(row) if cell)
    return first - 1 if is_data and _filled(above) > 1 else first


def infer_types(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a copy of a table in which the columns that hold only numbers are numeric.

    Decimal commas count, and words such as ``NA`` in a column of numbers become NaN. Two kinds of
    column stay text: codes with leading zeros (``007``), and numbers that can be read two ways
    (``1,234`` where nothing else shows that the table's commas are decimal, and ``1.234`` where
    other columns have decimal commas and none has a sure decimal point).

    Parameters
    ----------
    frame : DataFrame

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"id": ["007", "010"], "mass": ["61,5", "n/a"]})
    >>> gs.io.infer_types(table).to_dict("list")
    {'id': ['007', '010'], 'mass': [61.5, nan]}
    """
    numbers = {}
    unsure = {}  # the mark of each column whose numbers can all be read two ways
    decimal_marks = set()  # as the other columns show them
    for i, (_, column) in enumerate(frame.items()):
        if not pd.api.types.is_string_dtype(column.dtype):
            continue
        codes, values = pd.factorize(column.to_numpy(dtype=object))
        cells = [str(value).strip() for value in values]
        if (codes < 0).any():
            cells.append("")  # for the code -1, an empty cell
        if (found := _as_numbers(cells)) is None:
            continue
        numbers[i] = found[codes]
        for mark, other in (",.", ".,"):
            marked = [cell for cell in cells if mark in cell and other not in cell]
            if marked and all(map(_EITHER_WAY.fullmatch, marked)):
                unsure[i] = mark
            elif marked:
                decimal_marks.add(mark)
    decimal_marks = decimal_marks or {"."}
    if frame.attrs.get("decimal_comma"):
        decimal_marks.add(",")
    result = frame.copy()
    for i, values in numbers.items():
        if i not in unsure or unsure[i] in decimal_marks:
            result.isetitem(i, values)
    return result


def _as_numbers(cells: list[str]) -> np.ndarray | None:
    """Return the cells as integers or floats; None if they are words, or codes."""
    first = next((cell for cell in cells if not is_missing(cell)), "")
    if not is_number(first) or any(map(_LEADING_ZERO.fullmatch, cells)):
        return None
    try:
        numbers = np.array(to_numbers(cells))
    except ReadError:
        return None
    if not all(cell.lstrip("+-").isdecimal() for cell in cells):
        return numbers
    return numbers.astype(np.int64) if np.abs(numbers).max() < _LARGEST_EXACT else None
