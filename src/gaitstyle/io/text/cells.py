"""The cells of single lines, for headers; and keeping a cell text in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import filterfalse, islice

#: Matches a line of separators alone, a Markdown fence, or a comment that is no spreadsheet error.
BLANK = re.compile(r"[\s,;|\"\x1a]*$|```\w*$|\s*#(?![A-Z/0]+[!?]|N/A)")

_QUOTED = re.compile(r'"[^"]*"')
_DECIMAL_COMMA = re.compile(r",(?<=\d,)(?=\d)")
_FORMULA = re.compile(r"[' ]*[=+\-@\t\r]")
# Enough to reach past any title and header, and to hold several cells of a line.
_SAMPLE_LINES = _SAMPLE_CHARACTERS = 200


def split(line: str, delimiter: str | None) -> list[str]:
    """Return the stripped cells of a line. With no delimiter, any run of white space is one."""
    if delimiter is None or '"' not in line:
        return list(map(str.strip, line.split(delimiter)))
    [cells] = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    return list(map(str.strip, cells))


def trimmed(cells: list[str]) -> list[str]:
    """Return a row without the empty cells at its end."""
    n_kept = len(cells)
    while n_kept and not cells[n_kept - 1]:
        n_kept -= 1
    return cells[:n_kept]


def padded(cells: Sequence[str], width: int) -> list[str]:
    """Return a row of just `width` cells: cut, or filled up with empty ones."""
    return [*cells, *[""] * width][:width]


def find_delimiter(lines: Iterable[str]) -> str | None:
    """Return the separator that divides most of the first lines, if a third or more; else None."""
    first = islice(filterfalse(BLANK.match, lines), _SAMPLE_LINES)
    unquoted = (
        _QUOTED.sub("text", line[: 10 * _SAMPLE_CHARACTERS]) if '"' in line else line
        for line in first
    )
    sample = [line[:_SAMPLE_CHARACTERS].strip() for line in unquoted]
    # Beside a tab or a semicolon, a comma between digits is a decimal mark.
    sample = [
        _DECIMAL_COMMA.sub("", s) if "," in s and ("\t" in s or ";" in s) else s for s in sample
    ]
    votes = {mark: len([line for line in sample if mark in line]) for mark in "\t;,|"}
    best = max(votes, key=votes.__getitem__)
    return best if votes[best] and 3 * votes[best] >= len(sample) else None


def as_text_cell(text: str) -> str:
    """Return `text` so that a spreadsheet shows it as it is, and never runs it as a formula.

    Parameters
    ----------
    text : str
        Anything that is not text is returned unchanged.

    Returns
    -------
    str
        With a leading apostrophe if it starts with ``=``, ``+``, ``-``, ``@``, a tab or a return.
        This package's readers take that off again.

    Examples
    --------
    >>> gs.io.as_text_cell("=1+1"), gs.io.as_text_cell("knee")
    ("'=1+1", 'knee')
    """
    return f"'{text}" if isinstance(text, str) and _FORMULA.match(text) else text


def from_text_cell(cell: str) -> str:
    """Undo :func:`as_text_cell`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
