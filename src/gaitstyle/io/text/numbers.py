"""Numbers in spellings that pandas cannot judge: it would read ``1,5`` as 15, or not at all."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import filterfalse

from gaitstyle.core import ReadError

_MISSING = re.compile(
    r"|-+|\.|\?|#?n/?a|[+-]?(nan|inf(inity)?)|null|none|<na>|-nan\(ind\)|-?1[.,]#(ind|qnan|inf)0*"
    r"|#[a-z/0]+[!?]",  # a spreadsheet's errors
    re.IGNORECASE,
)
#: The commonest of those that pandas does not know by itself.
GAP_MARKS = (
    *("-", "--", "---", ".", "?", "na", "NAN", "none"),
    *("-nan(ind)", "#DIV/0!", "#NUM!", "#REF!", "#VALUE!"),
)
# Python reads the digits of any script, but only its own signs and marks.
_TO_ASCII = str.maketrans("\u2212\uff0d\uff0e\uff0c\u00a0\u202f\u2019", "--.,  '")


def _spelling(decimal: str, group: str = "") -> re.Pattern[str]:
    """Return the pattern of numbers with this decimal mark, and these marks between thousands."""
    whole = rf"([1-9]\d{{0,2}}([{group}]\d{{3}})+|\d+)" if group else r"\d+"
    return re.compile(rf"[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?")


_PLAIN = _spelling(".")
# Each with its way to Python's spelling. A mark groups thousands only where nothing else fits.
_SPELLINGS: dict[re.Pattern[str], Callable[[str], str]] = {
    _PLAIN: str,
    _spelling(","): lambda text: text.replace(",", "."),
    _spelling(".", ", '"): lambda text: re.sub("[, ']", "", text),
    _spelling(",", ". '"): lambda text: re.sub("[. ']", "", text).replace(",", "."),
}


def is_missing(cell: str) -> bool:
    """Whether a stripped cell is empty, or one of the usual words for no value."""
    return _MISSING.fullmatch(cell) is not None


def is_number(cell: str) -> bool:
    """Whether a cell is a number, in any spelling."""
    cell = _normalised(cell)
    return any(pattern.fullmatch(cell) for pattern in _SPELLINGS)


def to_number(cell: str) -> float:
    """Convert a value of a header; NaN if it is missing."""
    try:
        return number if math.isfinite(number := float(cell)) else math.nan
    except ValueError:
        return to_numbers([cell])[0]


def to_numbers(cells: Sequence[str], place: Callable[[int], str] = lambda _: "") -> list[float]:
    """Convert cells that share one decimal mark, a point or a comma. A missing value is NaN.

    `place` gives the start of an error message from the index of the cell at fault.
    """
    texts = list(map(_normalised, cells))
    present = list(filterfalse(_MISSING.fullmatch, dict.fromkeys(texts)))
    for pattern, to_python in _SPELLINGS.items():
        if all(map(pattern.fullmatch, present)):
            values = {text: float(to_python(text)) for text in present}
            return [values.get(text, math.nan) for text in texts]
    if word := next(filterfalse(is_number, present), None):
        raise ReadError(f"{place(texts.index(word))}{word[:40]!r} is not a number.")
    odd = next(filterfalse(_PLAIN.fullmatch, present))
    raise ReadError(
        f"{place(texts.index(odd))}{odd!r} does not fit the other numbers. "
        "Use a decimal comma in all, or in none."
    )


def _normalised(cell: str) -> str:
    """Strip a cell, and make its typographic and full-width signs, marks and spaces plain."""
    return cell.strip() if cell.isascii() else cell.translate(_TO_ASCII).strip()
