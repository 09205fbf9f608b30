"""What a study shows in a notebook, below its summary."""

import re
from collections.abc import Sequence
from html import escape
from pathlib import PurePath

import numpy as np
import pandas as pd

from gaitstyle.core import Cycle, count, cycles_html, some

_MOST_WALKERS = 8
_MOST_CAUSES = 20
_MOST_FILES = 50  # named under one cause
_PARTICULARS = re.compile(r"(?<!\w)'[^']*'|\S*\d\S*")  # quoted names, and words with a digit


def some_walkers(cycles: Sequence[Cycle], labels: pd.DataFrame) -> str:
    """Return a player of a few walks from all over the study, of different people if it can."""
    if not cycles:
        return ""
    rows = np.flatnonzero(~labels["person"].duplicated() | labels["person"].isna())
    if len(rows) < _MOST_WALKERS:
        rows = np.arange(len(cycles))
    rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), _MOST_WALKERS)).round().astype(int)]
    player = cycles_html([cycles[row] for row in rows], labels["file"].iloc[rows].tolist())
    if len(rows) == len(cycles):
        return player
    return (
        f"{player}<p>{len(rows)} of {len(cycles)} walks. "
        "<code>gaitstyle.plotting.play</code> shows those that you choose.</p>"
    )


def refusals(left_out: pd.DataFrame) -> str:
    """Return HTML of the files that a study left out, grouped by cause, the commonest first.

    Examples
    --------
    >>> cycles, people = gs.datasets.make_walkers(1)  # simulated
    >>> study = gs.study.build_study(cycles * 2, people.loc[[0, 0]])
    >>> "1 file left out, duplicate" in gs.study.refusals(study.left_out)
    True
    """
    kinds = list(map(_kind_of_cause, left_out["file"], left_out["cause"]))
    groups = [rows for _, rows in left_out.assign(kind=kinds).groupby(["status", "kind"])]
    groups.sort(key=len, reverse=True)
    parts = []
    for rows in groups[:_MOST_CAUSES]:
        status, cause = rows["status"].iloc[0], rows["cause"].iloc[0]
        example = " For example:" if rows["cause"].nunique() > 1 else ""
        heading = f"{count(len(rows), 'file')} left out, {status}."
        files = some(rows["file"], most=_MOST_FILES)
        parts.append(
            f"<details><summary><b>{escape(heading)}</b>{example} {escape(cause)}</summary>"
            f"{escape(files)}</details>"
        )
    if rarer := groups[_MOST_CAUSES:]:
        parts.append(f"<p>{count(len(rarer), 'rarer cause')}: see the table of files.</p>")
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _kind_of_cause(file: str, cause: str) -> str:
    """Return `cause` without what differs from file to file."""
    if cause.startswith("A duplicate of"):
        return "duplicate"
    return _PARTICULARS.sub("", cause.replace(file, "").replace(PurePath(file).name, ""))
