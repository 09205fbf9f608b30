"""A text file read once from the top: its header by the line, and its body in blocks."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import filterfalse, islice
from pathlib import Path
from typing import TextIO

import numpy as np

from gaitstyle.core import ReadError
from gaitstyle.io.limits import MAX_LINE_CHARACTERS, check_limit
from gaitstyle.io.text.cells import BLANK, split

# pandas sets up every column anew for each block, and larger blocks than this leave the cache.
_BLOCK_CHARACTERS = 2**22


class Lines:
    """A place in a text file. Iterating moves on a line at a time; lines lose their ends.

    Attributes
    ----------
    delimiter : str or None
        What divides a row into cells; None for white space. The format's reader sets it.
    number : int
        Of the last line that was passed, from 1.
    ends_in_line : bool
        Whether the text so far stops without a line break, as a file does that was cut.
    """

    def __init__(self, file: TextIO, delimiter: str | None = None) -> None:
        self._file = file
        self._block = ""  # whole lines
        self._at = 0
        self.delimiter = delimiter
        self.number = 0
        self.ends_in_line = False

    def _has_more(self) -> bool:
        if self._at >= len(self._block):
            block = self._file.read(_BLOCK_CHARACTERS)
            block += self._file.readline(MAX_LINE_CHARACTERS)
            self._block, self._at = block, 0
            if "\0" in self._block:
                raise ReadError(
                    "it is not UTF-8 text. Check its suffix; if it is UTF-16, save it as UTF-8."
                )
            unfinished = len(self._block) - 1 - self._block.rfind("\n")
            check_limit(unfinished + 1, MAX_LINE_CHARACTERS, "characters in a line")
            self.ends_in_line = unfinished > 0 if block else self.ends_in_line
        return self._at < len(self._block)

    def peek(self) -> Iterator[str]:
        """Yield the next lines, up to the end of a block, but stay in place."""
        self._has_more()
        block, start = self._block, self._at
        while (end := block.find("\n", start)) >= 0:
            yield block[start:end]
            start = end + 1
        if start < len(block):
            yield block[start:]

    def __iter__(self) -> Iterator[str]:
        while self._has_more():
            end = self._block.find("\n", self._at)
            line = self._block[self._at : end if end >= 0 else None]
            self._at += len(line) + 1
            self.number += 1
            yield line

    def skip(self, n_lines: int) -> None:
        """Move past some lines."""
        list(islice(self, n_lines))

    def peek_rows(self, n_rows: int) -> list[list[str]]:
        """Return the cells of the next rows that are not blank, but stay in place."""
        filled = filterfalse(BLANK.match, self.peek())
        return [split(line, self.delimiter) for line in islice(filled, n_rows)]

    def next_row(self) -> list[str]:
        """Move past the next row that is not blank, and return its cells."""
        if (line := next(filterfalse(BLANK.match, self), None)) is None:
            raise ReadError("it is truncated: it ends before its data.")
        return split(line, self.delimiter)

    def blocks(self, until: re.Pattern[str] | None = None) -> Iterator[str]:
        """Yield the remaining text in blocks of whole lines, up to a line that `until` matches."""
        while self._has_more():
            end = _find_line(until, self._block, self._at) if until else len(self._block)
            is_last = end < len(self._block)
            text, self._at = self._block[self._at : end], end
            self.number += count_character(text.encode(), "\n")
            yield text
            if is_last:
                return


def _find_line(pattern: re.Pattern[str], text: str, start: int) -> int:
    """Return where the first line from `start` that matches begins, or else the end of `text`."""
    flags = pattern.flags | re.MULTILINE
    if re.compile(pattern.pattern, flags).match(text, start):
        return start
    # A pattern that starts with a line break is found far faster than one that starts with ^.
    found = re.compile(f"\n(?:{pattern.pattern})", flags).search(text, start)
    return found.start() + 1 if found else len(text)


def count_character(data: bytes, character: str) -> int:
    """Count an ASCII character, several times as fast as ``bytes.count``."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


@contextmanager
def open_lines(path: Path) -> Iterator[Lines]:
    """Open a recording. A byte that is not UTF-8, as in a path in its header, does no harm."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        yield Lines(file)
