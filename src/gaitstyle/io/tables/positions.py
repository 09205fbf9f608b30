"""Tables of positions, wide (a row a frame) or long (a row a point and frame).

MediaPipe's and DeepLabCut's CSV files are wide tables with a confidence for each point.
"""

import math
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, islice, pairwise

import numpy as np
import pandas as pd

from gaitstyle.core import Floats, Ints, ReadError
from gaitstyle.io import timing
from gaitstyle.io.content import Content, Options, one_unit, parse_unit, zeros_to_gaps
from gaitstyle.io.limits import check_size
from gaitstyle.io.pose import keypoints, poses, tracking
from gaitstyle.io.tables.clocks import check_one_person, find_timing, times_from_texts
from gaitstyle.io.tables.columns import (
    CONFIDENCE,
    Columns,
    find_columns,
    is_unit_row,
    names_an_axis,
)
from gaitstyle.io.tables.titles import stated_in
from gaitstyle.io.text.cells import BLANK, from_text_cell, split
from gaitstyle.io.text.grid import read_grid
from gaitstyle.io.text.lines import Lines
from gaitstyle.io.text.numbers import is_missing, is_number

NO_POSITIONS = (
    "no header names the x and y of any point. Columns such as time, knee_x, knee_y, knee_z are "
    "expected, or else frame, marker, x, y, z."
)

_MAX_ROWS_TO_HEADER = 100
_ROWS_TO_JUDGE = 5  # whether a column holds numbers


def read(lines: Lines, options: Options, notes: Sequence[list[str]] = ()) -> Content:
    """Read a table from its lines. Rows of `notes` may state its unit and rate, as titles do."""
    if (header := read_header(lines)) is None:
        raise ReadError(NO_POSITIONS)
    columns, rows = header
    width = len(rows[-1])
    units, columns.rates = stated_in([*notes, *rows[:-1]])
    columns.units = columns.units or units
    texts = columns.texts
    first = lines.peek_rows(_ROWS_TO_JUDGE)
    for clock, i in list(columns.clocks.items()):
        cells = [row[i] for row in first if i < len(row) and not is_missing(row[i])]
        if any(map(is_number, cells)):
            continue
        if clock == "time" and cells:
            texts.append(i)
        else:  # such as the names of images
            del columns.clocks[clock]
    is_timed = columns.clocks.keys() & {"frame", "time"} or columns.label is not None
    empty_row = (lines.delimiter or "") * (width - 1)
    mend = partial(_keep_empty_frames, empty_row) if empty_row and not is_timed else list
    sparse = columns.individual if columns.axis is None else None
    grid, labels = read_grid(
        lines, columns.used, texts=texts, sparse=sparse, width=width, mend=mend
    )
    return assemble(columns, grid, labels, options)


def read_header(lines: Lines) -> tuple[Columns, list[list[str]]] | None:
    """Move past the header and any row of units. Return the columns, and the rows to the header."""
    rows: list[list[str]] = []
    for line in islice(filter(_is_filled, lines), _MAX_ROWS_TO_HEADER):
        rows.append(split(line.lstrip("# "), lines.delimiter))
        if not names_an_axis(line):  # spares titles and rows of numbers the work below
            continue
        below = split(next(filter(_is_filled, lines.peek()), "").lstrip("# "), lines.delimiter)
        if columns := find_columns(rows, below):
            if is_unit_row(below):
                next(filter(_is_filled, lines))
            return columns, rows
    return None


def _is_filled(line: str) -> bool:
    return not BLANK.match(line.lstrip("#"))  # NumPy writes a header as a comment


def _keep_empty_frames(empty_row: str, lines: list[str]) -> list[str]:
    """Mark runs of empty rows before data as gaps, where nothing else counts the frames.

    They are frames in which an estimator found nobody. One alone is how people space a sheet.
    """
    runs = [list(run) for _, run in groupby(lines, key=empty_row.__eq__)]
    for run, after in pairwise(runs):
        if len(run) > 1 and run[0] == empty_row and not BLANK.match(after[0]):
            run[:] = [f"NaN{empty_row}"] * len(run)
    return [line for run in runs for line in run]


def merge_spellings(indices: Floats, labels: Sequence[str]) -> tuple[Ints, list[str]]:
    """Take `labels` that differ only in case or padding as one. Return new `indices`, and names."""
    names = [from_text_cell(label.strip()) for label in labels]
    keys = [unicodedata.normalize("NFKC", name).casefold() for name in names]
    merged, _ = pd.factorize(np.array(keys, dtype=object))
    _, firsts = np.unique(merged, return_index=True)
    return merged[indices.astype(int)], [names[i] for i in firsts]


def assemble(
    columns: Columns, grid: Floats, labels: Mapping[int, Sequence[str]], options: Options
) -> Content:
    """Make a recording of the `grid` of ``columns.used``; a column of text indexes its `labels`."""
    if len(grid) == 0:
        raise ReadError("it holds no frames.")
    present = np.array([[column is not None for column in point] for point in columns.points])
    n_values = int(present.sum())
    clocks = dict(zip(columns.clocks, grid.T[grid.shape[1] - len(columns.clocks) :], strict=True))
    if present.all():
        values = grid[:, :n_values].reshape(len(grid), *present.shape)
    else:
        values = np.ones((len(grid), *present.shape))
        values[:, present] = grid[:, :n_values]

    time_unit = columns.time_unit
    if columns.clocks.get("time") in labels:
        texts = labels[columns.clocks["time"]]
        clocks["time"], time_unit = _as_seconds(texts, options)[clocks["time"].astype(int)], "s"
    slots, rate = find_timing(clocks, time_unit, columns.rates, options)
    is_timed = slots is not None

    if columns.axis is not None:
        content = _from_movement(columns, grid, labels, slots, options)
        return replace(content, rate=rate)
    notes: list[str] = []
    ids = _ids(columns, grid, labels)
    if columns.label is None:
        names = columns.names
        slots = np.arange(len(grid)) if slots is None else slots
        if columns.fields == ("x", "y", CONFIDENCE) and _has_a_row_a_person(clocks):
            zeros_to_gaps(values[..., :2])
            rows, notes = tracking.follow(values, slots, options.person, ids)
            values, slots, ids = values[rows], slots[rows], None
        values = timing.spread(values, slots)
    else:
        codes, names = merge_spellings(grid[:, n_values], labels[columns.label])
        if slots is None:  # a row's frame is how often its point has come before
            slots = pd.Series(codes).groupby(codes).cumcount().to_numpy()
        values = _widen(values[:, 0], slots, codes, len(names))
    if not is_timed:
        check_one_person(values)
    if ids is not None:
        notes = _keep_one_turn(values, slots, ids, options.person)
    if len(set(columns.owners)) > 1:
        owners = np.array(columns.owners)
        people = [np.flatnonzero(owners == owner) for owner in dict.fromkeys(columns.owners)]
        chosen, notes = tracking.choose([values[:, own] for own in people], options.person)
        values, names = values[:, people[chosen]], [names[i] for i in people[chosen]]

    cells = [] if columns.unit_column is None else labels[columns.unit_column]
    unit = one_unit(columns.units or set(filter(None, map(parse_unit, cells))))
    content = Content(values, names, rate, unit, notes=notes)
    if columns.fields[-1] == CONFIDENCE:
        content.positions, content.confidence = values[..., :-1], values[..., -1]
    zeros_to_gaps(content.positions)
    keypoints.recognise(content, options, columns.has_visibility)
    return content


def _ids(columns: Columns, grid: Floats, labels: Mapping[int, Sequence[str]]) -> Ints | None:
    """Return a number for each row's person, and -1 for none; None if they are all one."""
    if columns.individual is None or len(labels[columns.individual]) < 2:
        return None
    cells = grid[:, columns.used.index(columns.individual)]
    ids, names = merge_spellings(np.nan_to_num(cells), labels[columns.individual])
    return np.where(np.isnan(cells) | np.take(list(map(is_missing, names)), ids), -1, ids)


def _keep_one_turn(values: Floats, slots: Ints, ids: Ints, person: int) -> list[str]:
    """Of people who take turns, blank the frames of all but one, in place. Return any note."""
    frames, ids = np.unique([slots, ids], axis=1)
    turns = [frames[rows] for rows in tracking.split_by_id(np.arange(len(ids)), ids, frames)]
    if len(turns) == 1:
        return []
    certain = np.dstack([values[..., :2], np.ones(values.shape[:2])])
    chosen, notes = tracking.choose([certain[turn] for turn in turns], person)
    values[~np.isin(np.arange(len(values)), turns[chosen])] = np.nan
    return notes


def _from_movement(
    columns: Columns,
    grid: Floats,
    labels: Mapping[int, Sequence[str]],
    slots: Ints | None,
    options: Options,
) -> Content:
    """Follow a person through a table with a row for each time, axis, point and individual."""
    (points, names), (axes, letters), *owners = (
        merge_spellings(grid[:, columns.used.index(i)], labels[i])
        for i in (columns.label, columns.axis, columns.individual)
        if i is not None
    )
    if slots is None or sorted(map(str.lower, letters)) not in (["x", "y"], ["x", "y", "z"]):
        raise ReadError("it needs a column of times, and x, y and perhaps z in its column 'space'.")
    people, individuals = owners[0] if owners else (np.zeros_like(points), [""])
    shape = len(individuals), len(names), len(letters)
    axes = np.array(["xyz".index(letter.lower()) for letter in letters])[axes]
    cells = np.ravel_multi_index((people, points, axes), shape)
    values = _widen(grid[:, : len(columns.fields)], slots, cells, math.prod(shape))
    values = values.reshape(len(values), *shape, -1)
    scores = values[..., 0, 1] if CONFIDENCE in columns.fields else None
    return poses.track_in_array(values[..., 0], scores, names, options, one_unit(columns.units))


def _as_seconds(texts: Sequence[str], options: Options) -> Floats:
    """Return the times that are written as text; a clock that stands if they are of no use."""
    seconds = times_from_texts(texts) if len(texts) > 1 else None
    if seconds is None and len(texts) > 1 and not options.rate:
        raise ReadError(
            f"its times, such as {texts[1][:40]!r}, are no seconds, durations or dates. Pass rate=."
        )
    return np.zeros(len(texts)) if seconds is None else seconds


def _widen(rows: Floats, slots: Ints, codes: Ints, n_points: int) -> Floats:
    """Put the `rows` of a long table in an array of shape (frames, points, fields)."""
    n_frames = int(slots.max()) + 1
    check_size(n_frames, n_points, rows.size)
    timing.check_once_each(slots * n_points + codes)
    values = np.full((n_frames, n_points, rows.shape[1]), np.nan)
    values[slots, codes] = rows
    return values


def _has_a_row_a_person(clocks: dict[str, Floats]) -> bool:
    """Whether frames repeat but never go back, as they would at the start of another trial."""
    steps = np.diff(clocks.get("frame", []))
    return bool((steps == 0).any() and (steps > 0).any() and (steps >= 0).all())
