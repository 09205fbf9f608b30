"""The rows of numbers that make up the body of every text format. pandas parses them."""

import io
import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import filterfalse
from typing import Any
from warnings import catch_warnings

import numpy as np
import pandas as pd

from gaitstyle.core import Floats, ReadError, thread_stream
from gaitstyle.io import limits
from gaitstyle.io.text.cells import BLANK, split
from gaitstyle.io.text.lines import Lines, count_character
from gaitstyle.io.text.numbers import GAP_MARKS, to_numbers

# pandas spends as long on setting up a column as on some 200 of its cells. So a block of few rows
# is far faster to parse as one long column, and only one of many rows is faster as a table.
_FEW_ROWS, _MANY_ROWS = 1000, 4000
_CELLS_IN_CACHE = 2**17
# Follows each row in the long column, to show that the rows are even. No recording holds this
# number, it needs no decimal mark, and every pandas reads it exactly.
_ROW_END = -7e20
_MOST_LINES_HELD = 2 * 10**6  # bounds the memory; as empty frames they would last half a day
_FEW_LAST_LINES = 10  # enough to hold two rows, with blank lines between them
_ONLY_NUMBERS = re.compile(r"(?:[-+.,;|\d\s]+|(?<=\d)e|nan)*+", re.IGNORECASE)
# Before 3.1, pandas gets the last bit of a long number right only with a much slower parser,
# which threads slow down further.
_PANDAS_ROUNDS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
_LONG_NUMBER = re.compile(r"[\d.]{17}")
_SAMPLE_CHARACTERS = 2**14


def read_grid(
    lines: Lines,
    columns: Sequence[int],
    *,
    texts: Sequence[int] = (),
    sparse: int | None = None,
    width: int | None = None,
    until: re.Pattern[str] | None = None,
    n_clocks: int = 0,
    mend: Callable[[list[str]], list[str]] = list,
    may_stop_in_row: bool = False,
) -> tuple[Floats, dict[int, list[str]]]:
    """Read the remaining lines as numbers.

    Blank lines are skipped. An empty cell is NaN, and so is a cell that a short row lacks. Where
    white space divides the cells none can be empty, so a row must be just as long as needed.

    Parameters
    ----------
    lines : Lines
    columns : sequence of int
        The cells to take from each row.
    texts : sequence of int
        Those among `columns` that hold text.
    sparse : int, optional
        One of `texts` whose empty cells may be left NaN, which is far faster than naming them.
    width : int, optional
        Refuse a row that has a value beyond this many cells.
    until : pattern, optional
        Stop before the first line that it matches.
    n_clocks : int
        How many of the first `columns` a clean row always fills.
    mend : callable, optional
        Rewrites the lines of a block that may not be clean, one for one.
    may_stop_in_row : bool
        Whether to accept a file that ends in the middle of a row.

    Returns
    -------
    grid : ndarray of shape (rows, columns)
    labels : dict of int to list of str
        For each column of `texts`, its distinct cells. The grid holds their indices.
    """

    def parse(block: tuple[str, range]) -> tuple[Floats, dict[int, dict[str, int]]]:
        text, line_numbers = block
        parser = _Parser(lines.delimiter, list(columns), texts, sparse, width, n_clocks, mend)
        if not text.endswith("\n") and not may_stop_in_row:
            parser.check_last_row(text)
        return parser.parse(text, line_numbers), parser.labels

    numbers = array("d")  # It grows in place; joining blocks would hold a long file twice.
    labels: dict[int, dict[str, int]] = {column: {} for column in texts}
    map_blocks = map if _PANDAS_ROUNDS else thread_stream
    # pandas sets and resets warning filters, and two threads that do so may leave one set.
    with catch_warnings():
        for rows, own_labels in map_blocks(parse, _numbered_blocks(lines, until)):
            limits.check_limit(len(numbers), 2 * limits.MAX_COORDINATES, "numbers")
            for column, known in labels.items():
                indices = [known.setdefault(cell, len(known)) for cell in own_labels[column]]
                own = rows[:, columns.index(column)]  # indices into the block's labels, or NaN
                own[:] = np.take([*indices, np.nan], np.nan_to_num(own, nan=-1).astype(int))
            numbers.frombytes(rows.ravel().view(np.uint8).data)
    grid = np.frombuffer(numbers).reshape(-1, len(columns))
    return grid, {column: list(cells) for column, cells in labels.items()}


def _numbered_blocks(lines: Lines, until: re.Pattern[str] | None) -> Iterator[tuple[str, range]]:
    """Yield blocks with their line numbers. A run of blank lines stays with the row after it."""
    start, pieces = lines.number, []
    for text in lines.blocks(until):
        pieces.append(text)
        ends_blank = BLANK.match(text, text.rfind("\n", 0, -1) + 1)
        if not ends_blank or lines.number - start > _MOST_LINES_HELD:
            yield "".join(pieces), range(start + 1, lines.number + 2)
            start, pieces = lines.number, []
    if pieces:
        yield "".join(pieces), range(start + 1, lines.number + 2)


@dataclass
class _Parser:
    """Turns one block of text into numbers; the fields are :func:`read_grid`'s."""

    delimiter: str | None
    columns: list[int]
    texts: Sequence[int]
    sparse: int | None
    width: int | None
    n_clocks: int
    mend: Callable[[list[str]], list[str]]

    def __post_init__(self) -> None:
        self.n_needed = max(self.columns) + 1
        self.labels: dict[int, dict[str, int]] = {column: {} for column in self.texts}

    def parse(self, text: str, line_numbers: range) -> Floats:
        """Parse a block as it is if it is clean, or else once its rows are made even."""
        if (grid := self._parse_clean(text, len(line_numbers))) is not None:
            return grid
        lines = self.mend(text.split("\n"))
        rows = list(filterfalse(BLANK.match, lines))
        if not rows:
            return np.empty((0, len(self.columns)))

        def line_of(row: int) -> str:
            filled = [
                n for n, line in zip(line_numbers, lines, strict=True) if not BLANK.match(line)
            ]
            return f"line {filled[row]}"

        if delimiter := self.delimiter:
            counts = [row.count(delimiter) + 1 for row in rows]
            n_cells = max(*counts, self.n_needed)
            limits.check_size(len(rows), n_cells // 4, len(text))  # a point has up to 4 cells
            # pandas would pad short rows too, but overruns its buffer if there are many.
            rows = [row + delimiter * (n_cells - n) for row, n in zip(rows, counts, strict=True)]
        else:
            delimiter, n_cells = " ", self.width or self.n_needed
            rows = _single_spaced(rows, n_cells, line_of)
        try:
            return self._parse_even(rows, delimiter, n_cells)
        except ValueError:
            return self._parse_any_spelling(rows, delimiter, line_of)

    def check_last_row(self, text: str) -> None:
        """Refuse a last row that lacks cells which are needed, and which the one before it has."""
        lines = text.rsplit("\n", _FEW_LAST_LINES)[-_FEW_LAST_LINES:]
        filled = filterfalse(BLANK.match, reversed(self.mend(lines)))
        last = next(filled, "")
        n_last, n_before = (len(split(row, self.delimiter)) for row in (last, next(filled, last)))
        if n_last < min(self.n_needed, n_before):
            raise ReadError("it is truncated: it ends in the middle of a row.")

    def _parse_clean(self, text: str, n_lines: int) -> Floats | None:
        """Return the numbers, or None if a row may be blank or short or a cell is unusual."""
        if "#" in text:  # a row may be commented out
            return None
        grid, rows = None, _without_empty_ends(text)
        with suppress(ValueError):
            if self.delimiter and n_lines < _MANY_ROWS and self._looks_plain(rows):
                grid = self._parse_column(rows, self.delimiter)
        with suppress(ValueError):
            if grid is None and n_lines > _FEW_ROWS:
                grid = self._parse_table(text, self.delimiter or r"\s+")
        if grid is None:
            return None
        gaps = np.isnan(grid)
        due = gaps[:, : self.n_clocks] if self.delimiter else gaps
        return None if due.any() or gaps.all(axis=1).any() else grid

    def _parse_even(self, rows: list[str], delimiter: str, n_cells: int) -> Floats:
        """Parse rows of `n_cells` plainly spelled cells each; raise ValueError for any other."""
        text = "\n".join([*rows, ""])
        if self._looks_plain(text):
            return self._parse_column(text, delimiter)
        return self._parse_table(text, delimiter, names=range(n_cells))

    def _looks_plain(self, text: str) -> bool:
        """Whether rows hold only numbers, to judge by the first."""
        is_bare = not self.texts and '"' not in text
        return is_bare and bool(_ONLY_NUMBERS.fullmatch(_first_line(text)))

    def _parse_column(self, text: str, delimiter: str) -> Floats:
        """Parse rows of numbers as one long column, in which each cell is a line."""
        n_cells = _first_line(text).count(delimiter) + 1
        data = text.encode()
        n_rows = count_character(data, "\n")
        # A quick count first spares most uneven blocks the parsing.
        if n_cells < self.n_needed or count_character(data, delimiter) != n_rows * (n_cells - 1):
            raise ValueError("the rows are too short, or uneven")
        limits.check_size(n_rows, n_cells // 4, len(text))
        with pd.read_csv(
            io.BytesIO(data.replace(b"\n", f"{delimiter}{_ROW_END}{delimiter}".encode())),
            sep="\0",  # no text holds it
            lineterminator=delimiter,
            names=[0],
            dtype=np.dtype(float),
            skip_blank_lines=False,
            chunksize=_CELLS_IN_CACHE,
            **_spelling(text, delimiter),
        ) as chunks:
            cells = np.concatenate(list(map(pd.DataFrame.to_numpy, chunks)))
        cells = cells.reshape(n_rows, n_cells + 1)
        if (cells[:, -1] != _ROW_END).any():
            raise ValueError("the rows are uneven")
        if self.width and not np.isnan(cells[:, self.width : -1]).all():
            raise ValueError("a row is too long")
        return cells.take(self.columns, axis=1)

    def _parse_table(self, text: str, delimiter: str, **options: Any) -> Floats:
        # Only the type of text is stated: pandas finds the others sooner than it applies them.
        types = dict.fromkeys(self.texts, np.dtype(object)) or None
        options |= _spelling(text, delimiter)
        table = pd.read_csv(io.BytesIO(text.encode()), sep=delimiter, dtype=types, **options)
        if table.shape[1] < self.n_needed:
            raise ValueError("the rows are too short")
        width = self.width or (table.shape[1] if self.delimiter else self.n_needed)
        if table.shape[1] > width and table.iloc[:, width:].notna().any(axis=None):
            raise ValueError("a row is too long")
        for column in self.texts:
            indices, cells = pd.factorize(table[column].to_numpy())
            if indices.min() < 0 and column != self.sparse:
                raise ValueError("a label is empty, or a word that pandas takes for no value")
            known = [self._index(column, cell) for cell in cells]
            table[column] = np.take([*known, np.nan], indices)  # an empty cell's index is -1
        if all(dtype.kind in "if" for dtype in table.dtypes):  # then NumPy selects far faster
            return table.to_numpy(dtype=float)[:, self.columns]
        return table[self.columns].to_numpy(dtype=float)

    def _parse_any_spelling(
        self, rows: list[str], delimiter: str, line_of: Callable[[int], str]
    ) -> Floats:
        """Parse rows that pandas has refused, or say which cell is at fault."""
        table = []
        for i, row in enumerate(rows):
            cells = split(row, delimiter)
            if self.width and any(cells[self.width :]):
                raise ReadError(
                    f"{line_of(i)} has more values than the header has columns ({self.width}). "
                    "A decimal comma needs semicolons or tabs between the values."
                )
            cells += [""] * (self.n_needed - len(cells))
            for column in self.texts:
                cells[column] = str(self._index(column, cells[column]))
            table += [cells[column] for column in self.columns]

        def place(index: int) -> str:
            row, i = divmod(index, len(self.columns))
            return f"{line_of(row)}, column {self.columns[i] + 1}: "

        return np.reshape(to_numbers(table, place), (len(rows), -1))

    def _index(self, column: int, cell: str) -> int:
        return self.labels[column].setdefault(cell, len(self.labels[column]))


def _single_spaced(rows: list[str], n_cells: int, line_of: Callable[[int], str]) -> list[str]:
    """Return rows that white space divides with one space between cells, if each has `n_cells`."""
    rows = [row.strip().replace("\t", " ") for row in rows]
    for i, row in enumerate(rows):
        if row.count(" ") + 1 != n_cells or "  " in row:
            if len(cells := row.split()) != n_cells:
                raise ReadError(f"{line_of(i)} has {len(cells)} values where {n_cells} are due.")
            rows[i] = " ".join(cells)
    return rows


def _without_empty_ends(text: str) -> str:
    """Return lines without the empty ones before and after them; uncopied, if there are none."""
    is_tidy = text.endswith("\n") and not text.endswith("\n\n")
    return text.lstrip("\n") if is_tidy else text.strip("\n") + "\n"


def _first_line(text: str) -> str:
    return text[: text.find("\n")]


def _spelling(text: str, delimiter: str) -> dict[str, Any]:
    """Return the options with which pandas reads the cells of `text`."""
    is_long = _PANDAS_ROUNDS and _LONG_NUMBER.search(text, 0, _SAMPLE_CHARACTERS)
    return {
        "decimal": "," if delimiter != "," and "." not in text and "," in text else ".",
        "header": None,
        "na_values": GAP_MARKS,
        "skipinitialspace": " " in text,
        "low_memory": False,
        **({"float_precision": "round_trip"} if is_long else {}),
    }
