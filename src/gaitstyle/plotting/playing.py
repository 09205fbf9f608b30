"""Walkers that play side by side, in a notebook or as a saved page."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import gaitstyle as gs
from gaitstyle.core import (
    Cycle,
    CyclesLike,
    InputError,
    Recording,
    as_cycles,
    check_number,
    cycles_html,
    replacing,
)
from gaitstyle.player import document


@dataclass(frozen=True, repr=False)
class Player:
    """Walkers that play at the end of a notebook cell, or as a saved page.

    Attributes
    ----------
    html : str
        Self-contained markup, to embed in a page of your own.

    Examples
    --------
    >>> cycles = gs.synthesis.make_walkers(3).cycles
    >>> gs.plotting.play(cycles).save("walkers.html", title="Three simulated walkers")
    """

    html: str
    _title: ClassVar[str] = "Walkers"
    _explanation: ClassVar[str] = "Each dot is a point on a walking body."

    def save(
        self, path: str | PathLike[str], *, title: str | None = None, text: str | None = None
    ) -> None:
        """Write one HTML file that works offline.

        Parameters
        ----------
        path : path-like
        title, text : str, optional
            The page's heading and the paragraph under it, as plain text.
        """
        title = self._title if title is None else str(title)
        text = self._explanation if text is None else str(text)
        body = f"<h1>{escape(title)}</h1><p>{escape(text)}</p>{self.html}"
        with replacing(Path(path)) as file:
            file.write(document(title, f'<main class="gaitstyle-page">{body}</main>').encode())

    def __repr__(self) -> str:
        name = type(self).__name__
        return f"<{name}: show it in a notebook, or call save('{name.lower()}.html')>"

    def _repr_html_(self) -> str:
        return self.html


def play(
    walkers: Mapping[Any, Cycle] | CyclesLike | Cycle | Recording,
    captions: Iterable[object] | None = None,
    *,
    azimuth: float = 40.0,
    elevation: float = 10.0,
    start: float = 0.0,
) -> Player:
    """Play cycles side by side, in step and with captions; or play one recording.

    The cycles share one set of controls and their mean stride time. If all are in mm, they share
    one scale too; otherwise they are drawn equally tall.

    Parameters
    ----------
    walkers : mapping of caption to Cycle, sequence of Cycle, Study, Cycle or Recording
        The cycles may differ in their joints, frames and dimensions.
    captions : sequence, optional
        One for each cycle. By default a mapping's keys, or a study's file names.
    azimuth, elevation : float
        The first view of 3-D walkers, in degrees.
    start : float
        Seconds into a recording that is too long to be shown whole.

    Returns
    -------
    Player

    Examples
    --------
    >>> cycles = gs.synthesis.make_walkers(6).cycles
    >>> gs.plotting.play({"one": cycles[0], "the mean": gs.synthesis.blend(cycles)}, azimuth=90)
    <Player: show it in a notebook, or call save('player.html')>
    """
    view = check_number("azimuth", azimuth), check_number("elevation", elevation)
    if isinstance(walkers, Recording):
        if not 0 <= check_number("start", start) < walkers.duration:
            raise InputError(f"start must be from 0 to under {walkers.duration:g} s; got {start}.")
        return Player(walkers._repr_html_(start, view))
    usual: Iterable[object] | None = None
    if isinstance(walkers, Mapping):
        usual, walkers = list(walkers), list(walkers.values())
    elif hasattr(walkers, "labels") and isinstance(walkers, gs.Study):  # loads pandas only then
        usual = walkers.labels["file"]
    cycles = as_cycles([walkers] if isinstance(walkers, Cycle) else walkers)
    captions = usual if captions is None else [captions] if isinstance(captions, str) else captions
    texts = [""] * len(cycles) if captions is None else list(map(str, captions))
    if len(texts) != len(cycles):
        raise InputError(f"Give one caption for each of {len(cycles)} cycles; got {len(texts)}.")
    return Player(cycles_html(cycles, texts, view))
