"""TRC, the marker format of Cortex, OpenSim, OpenCap and Pose2Sim."""

import math
import re
from functools import partial
from itertools import filterfalse, islice
from pathlib import Path

import numpy as np

from gaitstyle.core import Floats, Ints, ReadError
from gaitstyle.io import timing
from gaitstyle.io.content import (
    Content,
    Options,
    is_model_output,
    is_rate,
    parse_unit,
    zeros_to_gaps,
)
from gaitstyle.io.geometry import drop_invented_depth
from gaitstyle.io.limits import MAX_POINTS, check_complete, check_limit
from gaitstyle.io.text.cells import BLANK, from_text_cell, split, trimmed
from gaitstyle.io.text.grid import read_grid
from gaitstyle.io.text.lines import Lines, open_lines
from gaitstyle.io.text.numbers import is_number, to_number

#: Ends the first line of our own files, all of whose points are positions, whatever their names.
SIGNATURE = "written by gaitstyle"

_NAMES_ROW = re.compile(
    r'\W*frame[#"\s]*(?P<delimiter>[,;]?)[\s"]*time\w*+(?!:)(?: ?[(\[]\w+[)\]])?'
    r'(?P<timestamp>[\s",;]+timestamp\b)?[" ]*',
    re.IGNORECASE,
)
_AXES_ROW = re.compile(r"\W*x\d*\W+y\d*\b(\W+z)?", re.IGNORECASE)
_SPACES_BETWEEN = re.compile(r" (?<=\S ) *(?=\S)")  # a literal first is found fastest
_NO_CLOCK = re.compile(r"([^\t]*\t)? *(\t|$)")  # the first or second cell is empty
_MAX_ROWS_TO_NAMES = 100
_ROWS_TO_ALIGN, _ROWS_TO_COUNT_MARKERS = 3, 200
# How far the last time may lie from where the rate puts it: a share, or times to two decimals.
_TIME_SHARE, _TIME_ROUNDING = 0.02, 0.011


def read(path: Path, options: Options) -> Content:
    """Read a TRC file. Its names say how many markers there are; NumMarkers is often wrong."""
    with open_lines(path) as lines:
        is_ours = SIGNATURE in next(lines.peek(), "")
        stated, clocks = _header(lines)
        lines.delimiter = delimiter = clocks["delimiter"] or "\t"
        n_clocks = 3 if clocks["timestamp"] else 2
        n_dims, n_stated = _skip_axes(lines), _number(stated, "nummarkers")
        names_row = clocks.string[clocks.end() :]
        names = _names(names_row, delimiter, n_dims, n_stated)
        width = n_clocks + n_dims * len(names)
        if len(names) < n_stated and names_row.count(delimiter) <= n_dims * (n_stated - 1):
            _check_no_name_lacks(lines, len(names), n_stated, n_clocks + n_dims * n_stated)
        _check_alignment(lines.peek_rows(_ROWS_TO_ALIGN), width, n_dims)
        mend = partial(_with_tabs, width=width) if delimiter == "\t" else list
        grid, _ = read_grid(lines, range(width), n_clocks=2, mend=mend)
    if len(grid) and np.isnan(grid[0]).all():  # a row of dashes under the header
        grid = grid[1:]
    # People trim rows and leave the count as it was. A copy that broke off stops within a line.
    last_number, n_frames = np.fmax.reduce(grid[:, 0], initial=0), _number(stated, "numframes")
    if lines.ends_in_line or len(grid) == 0:
        check_complete(len(grid), 0 if last_number == n_frames else n_frames)
    slots, rate = _timing(grid[:, 0], grid[:, 1], _number(stated, "datarate"), options)
    positions = grid[:, n_clocks:].reshape(len(grid), len(names), n_dims)
    if not is_ours and any(outputs := [is_model_output(name) for name in names]):
        positions = positions[:, np.logical_not(outputs)]
        names = list(filterfalse(is_model_output, names))
    unit = parse_unit(stated.get("units", ""))
    if n_dims == 3 and _is_flat(positions, unit):
        positions = positions[..., :2]
    zeros_to_gaps(positions)
    content = Content(timing.spread(positions, slots), names, rate, unit)
    if len(content.positions) < n_frames != last_number:  # a cut at a line's end looks the same
        content.notes = [f"It holds {len(grid)} of its {n_frames:.0f} frames: trimmed, or cut off."]
    drop_invented_depth(content)
    return content


def _header(lines: Lines) -> tuple[dict[str, str], re.Match[str]]:
    """Return the stated values by lower-case key, and the start of the row of names."""
    above: list[str] = []
    for line in islice(filterfalse(BLANK.match, lines), _MAX_ROWS_TO_NAMES):
        if match := _NAMES_ROW.match(line):
            delimiter = match["delimiter"] or "\t"
            # Split on any white space: these rows mix spaces and doubled tabs.
            rows = [row.replace(delimiter, " ").replace('"', "").lower().split() for row in above]
            keys, values = rows[-2:] if len(rows) > 1 else ([], [])
            return dict(zip(keys, values, strict=False)), match
        above.append(line)
    raise ReadError(
        "it is truncated or not TRC: no row starts with Frame# and Time. Check its suffix."
    )


def _number(stated: dict[str, str], key: str) -> float:
    return to_number(stated[key]) if is_number(stated.get(key, "")) else math.nan


def _skip_axes(lines: Lines) -> int:
    """Move past the row X1 Y1 Z1 ..., and return the number of axes."""
    for i, line in enumerate(lines.peek()):
        if match := _AXES_ROW.match(line):
            lines.skip(i + 1)
            return 3 if match[1] else 2
        if not BLANK.match(line):
            break
    return 3


def _names(row: str, delimiter: str, n_dims: int, n_stated: float) -> list[str]:
    cells = split(row.removeprefix(delimiter).rstrip(), delimiter)
    names = [cell for cell in cells if cell]
    if len(names) != n_stated and (len(row.split()) == n_stated or delimiter not in row):
        names = row.split() if delimiter == "\t" else names
    elif not any(cell for i, cell in enumerate(cells) if i % n_dims):
        names = cells[::n_dims]  # each in its place, so that a nameless marker shifts no other
    if not any(names):
        raise ReadError("it names no markers.")
    check_limit(len(names), MAX_POINTS, "points")
    return list(map(from_text_cell, names))


def _check_no_name_lacks(lines: Lines, n_names: int, n_stated: float, stated_width: float) -> None:
    """Refuse a file that counts more markers than it names, and mostly fills the last one.

    Unnamed markers after the named ones do no harm; they come and go, so leave rows ragged.
    """
    rows = lines.peek_rows(_ROWS_TO_COUNT_MARKERS)
    if 2 * sum(len(trimmed(row)) == stated_width for row in rows) > len(rows):
        raise ReadError(
            f"it holds {n_stated:.0f} markers but names {n_names}, so the names may stand over the "
            "wrong columns. Give each marker a name."
        )


def _check_alignment(rows: list[list[str]], width: int, n_dims: int) -> None:
    """Refuse full rows that have a column more or less than whole markers explain."""
    rows = list(map(trimmed, rows))
    misfits = [(len(row) - width) % n_dims for row in rows]
    if rows and all(misfits) and all(is_number(cell) for row in rows for cell in row):
        raise ReadError(
            f"its rows have {len(rows[0])} values where its names call for {width}. Each needs "
            "the frame, the time and then every marker's coordinates, and each marker a name."
        )


def _with_tabs(rows: list[str], width: int) -> list[str]:
    return [_row_with_tabs(row, width) for row in rows]


def _row_with_tabs(row: str, width: int) -> str:
    """Return a row with just one tab between cells. Only a tab can mark an empty cell."""
    if "\t" not in row or _NO_CLOCK.match(row):
        values = row.split()
        if len(values) == width or len(values) <= 2:
            return "\t".join(values)
        if "\t" not in row and not BLANK.match(row):
            raise ReadError(
                f"the row of frame {values[0][:20]} has {len(values)} values where {width} are "
                "due, and no tabs to show which are missing."
            )
    return _SPACES_BETWEEN.sub("\t", row) if " " in row else row


def _timing(
    numbers: Floats, times: Floats, stated: float, options: Options
) -> tuple[Ints, float | None]:
    """Return each row's frame, and the rate: the header's, checked against the times."""
    slots: Ints = np.arange(len(numbers))
    if len(numbers) > 1 and (np.diff(numbers) >= 1).all() and (numbers % 1 == 0).all():
        slots = timing.close_up(timing.slots_from_numbers(numbers))
    if options.rate:
        return slots, None
    if not is_rate(stated):
        return slots, timing.rate_from_times(slots, times)
    if len(slots) > 1 and (span := times[-1] - times[0]) > 0:
        fits = partial(
            math.isclose, slots[-1] / stated, rel_tol=_TIME_SHARE, abs_tol=_TIME_ROUNDING
        )
        if not (fits(span) or fits(span / 1000)):  # seconds or milliseconds
            raise ReadError(
                f"its header says {stated:g} Hz but its times {slots[-1] / span:.4g} Hz. "
                "Pass rate=."
            )
    return slots, stated


def _is_flat(positions: Floats, unit: str | None) -> bool:
    """Whether the z columns are only zeros, which is how TRC holds 2-D points."""
    if any((np.abs(frames[..., 2]) > 0).any() for frames in (positions[:1], positions)):
        return False
    return unit == "px" or bool((np.abs(positions[..., 1]) > 0).any())
