"""The sheets of a workbook as tab-separated text, so that one reader serves both."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from warnings import catch_warnings

from gaitstyle.core import ReadError
from gaitstyle.io.limits import MAX_DOCUMENT_BYTES, MAX_TABLE_CELLS, check_limit

_CELL = re.compile(rb'r(?<=\br)=["\']([A-Za-z]{1,9})(\d{1,12})["\']')  # a literal first


class Workbook:
    """An open workbook, whose sheets are loaded when asked for."""

    def __init__(self, book: Any) -> None:
        self._book = book
        self.sheets: list[str] = book.sheet_names

    def text(self, sheet: str) -> str:
        """Return the rows of a sheet, with tabs between their cells."""
        if sheet not in self.sheets:
            raise ReadError(f"it has no sheet {sheet!r}, only {', '.join(self.sheets)}.")
        text = io.StringIO()
        writer = csv.writer(text, delimiter="\t", lineterminator="\n")
        writer.writerows(
            map(_spell, row) for row in self._book.get_sheet_by_name(sheet).to_python()
        )
        return text.getvalue()


@contextmanager
def open_workbook(path: Path) -> Iterator[Workbook]:
    """Open an Excel or OpenDocument file."""
    try:
        from python_calamine import CalamineError, CalamineWorkbook
    except ImportError:
        raise ReadError(
            "reading Excel needs a package: pip install python-calamine. Or save it as CSV."
        ) from None
    try:
        _check_extent(path)
        # New versions warn of a default on merged cells, by an argument that old ones lack.
        with path.open("rb") as file, catch_warnings(action="ignore", category=DeprecationWarning):
            yield Workbook(CalamineWorkbook.from_filelike(file))
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ReadError(f"it is damaged or not a workbook ({error}). Check its suffix.") from None


def _spell(cell: object) -> str:
    """Return a cell as it is typed: a workbook stores the id 7 as 7.0."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _check_extent(path: Path) -> None:
    """Refuse what would exhaust memory: a sheet is loaded as a full rectangle, however empty."""
    check_limit(path.stat().st_size, MAX_DOCUMENT_BYTES, "bytes")
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        check_limit(sum(part.file_size for part in parts), MAX_DOCUMENT_BYTES, "unpacked bytes")
        for part in parts:
            if "worksheets/" in part.filename and (cells := _CELL.findall(archive.read(part))):
                letters = {column.upper() for column, _ in cells}
                last = max(letters, key=lambda column: (len(column), column))
                digits = [letter - ord("A") + 1 for letter in reversed(last)]  # AB is column 28
                n_columns = sum(digit * 26**i for i, digit in enumerate(digits))
                n_rows = max(int(row) for _, row in cells)
                check_limit(n_rows * n_columns, MAX_TABLE_CELLS, "cells in a sheet")
