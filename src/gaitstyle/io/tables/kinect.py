"""The text layout of the Kinect Gait Biometry Dataset: ``joint;x;y;z``, frame after frame."""

from itertools import pairwise

import numpy as np

from gaitstyle.core import ReadError
from gaitstyle.io.content import Content, Options, zeros_to_gaps
from gaitstyle.io.tables.positions import merge_spellings
from gaitstyle.io.text.grid import read_grid
from gaitstyle.io.text.lines import Lines

_RATE = 30.0  # the sensor has no other
_N_JOINTS = 20


def recognises(rows: list[list[str]]) -> bool:
    """Whether a file's first rows are those of a Kinect walk, which has no header."""
    joints = [row[0].lower() for row in rows if len(row) > 3]
    is_in_order = ("head", "shoulder-center") in pairwise(joints)
    return is_in_order and not any(cell.lower() == "x" for row in rows for cell in row)


def read(lines: Lines, options: Options) -> Content:
    """Read a walk, in metres. The authors' recordings may stop within a frame, which is dropped."""
    starts = (line.lower().lstrip(' "') for line in lines.peek())
    lines.skip(next((i for i, start in enumerate(starts) if start.startswith("head")), 0))
    grid, labels = read_grid(lines, range(4), texts=[0], width=4, may_stop_in_row=True)
    grid = grid[: len(grid) - len(grid) % _N_JOINTS]
    joints, names = merge_spellings(grid[:, 0], labels[0])
    # No row says which frame it is of, so one lost row would shift all that follow.
    if len(strays := np.flatnonzero(joints != np.arange(len(grid)) % _N_JOINTS)):
        raise ReadError(f"row {strays[0] + 1} breaks the order of its {_N_JOINTS} joints.")
    positions = grid[:, 1:].reshape(-1, _N_JOINTS, 3)
    zeros_to_gaps(positions)
    return Content(positions, names[:_N_JOINTS], _RATE, "m")
