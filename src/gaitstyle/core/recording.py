"""A recording: points over time, as a lab or a pose estimator wrote them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from gaitstyle import player
from gaitstyle.core.checks import as_floats, check_image_size, check_positive
from gaitstyle.core.errors import InputError
from gaitstyle.core.points import NamedPoints
from gaitstyle.core.skeleton import bones
from gaitstyle.core.types import Floats, Unit


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Recording(NamedPoints):
    """Named points over time, in any frame of reference. Immutable.

    Parameters
    ----------
    positions : array_like of shape (frames, points, 2 or 3), or DataFrame
        NaN is a gap. A DataFrame has a row a frame, and for each name in turn its x, y and
        (in 3-D) z column; :func:`gaitstyle.io.from_frame` works the layout out from the header.
    names : sequence of str
        A distinct name for each point.
    rate : float
        Frames a second.
    unit : {"mm", "px", None}, optional
        None where the length unit is unknown. By default mm in 3-D, and None in 2-D.
    confidence : array_like of shape (frames, points), optional
        A pose estimator's confidence in each point, from 0 to 1.
    events : mapping of str to array_like, optional
        The file's own events, in seconds from the first frame.
    source : str, optional
        What error messages call this recording, usually its file's name.
    image_size : (width, height), optional
        Of the picture in which 2-D points were found, in their unit; its top left corner is (0, 0).
    notes : sequence of str
        What the reader noticed, such as a second walker. A study's report repeats them.

    Examples
    --------
    >>> recording = gs.Recording(np.zeros((200, 2, 3)), ["LANK", "RANK"], rate=100)
    >>> recording
    <Recording: 200 frames at 100 Hz, 2 points, 3-D, unit mm>
    >>> recording.duration, recording.point("LANK").shape
    (2.0, (200, 3))
    """

    positions: Floats
    names: tuple[str, ...]
    rate: float
    unit: Unit
    confidence: Floats | None
    events: Mapping[str, Floats]
    source: str | None
    image_size: tuple[float, float] | None
    notes: tuple[str, ...]

    def __init__(
        self,
        positions: Any,
        names: Sequence[str],
        rate: float,
        unit: Unit | Literal["auto"] = "auto",
        confidence: ArrayLike | None = None,
        events: Mapping[str, ArrayLike] | None = None,
        source: str | None = None,
        image_size: tuple[float, float] | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        if hasattr(positions, "columns") and positions.shape[1] in (2 * len(names), 3 * len(names)):
            positions = as_floats(positions, "Recording positions")
            positions = positions.reshape(len(positions), len(names), -1)
        times = {key: as_floats(at, f"Event {key!r}") for key, at in (events or {}).items()}
        self._freeze(
            positions,
            names,
            unit,
            rate=check_positive("rate", rate),
            confidence=None if confidence is None else as_floats(confidence, "confidence"),
            events=MappingProxyType(times),
            source=source,
            image_size=check_image_size(image_size),
            notes=(notes,) if isinstance(notes, str) else tuple(notes),
        )
        if self.confidence is not None and self.confidence.shape != self.positions.shape[:2]:
            raise InputError(
                f"confidence must have the shape {self.positions.shape[:2]} (frames, points); "
                f"got {self.confidence.shape}."
            )

    @property
    def duration(self) -> float:
        """Seconds: the number of frames over the rate."""
        return self.n_frames / self.rate

    @property
    def times(self) -> Floats:
        """Seconds from the first frame, of shape (frames,)."""
        return np.arange(self.n_frames) / self.rate

    def select(self, names: Sequence[str]) -> "Recording":
        """Return a copy with these points only, in this order."""
        kept = self._indices(names)
        confidence = None if self.confidence is None else self.confidence[:, kept]
        return self.replace(positions=self.positions[:, kept], names=names, confidence=confidence)

    def __repr__(self) -> str:
        source = f" {self.source!r}" if self.source else ""
        return (
            f"<Recording{source}: {self.n_frames} frames at {self.rate:g} Hz, "
            f"{len(self.names)} points, {self.n_dims}-D, unit {self.unit}>"
        )

    def _repr_html_(self, start: float = 0.0, view: tuple[float, float] = (40.0, 10.0)) -> str:
        walker = player.Walker(self.positions, bones(self.names), repr(self).strip("<>"))
        return player.recording_html(walker, self.names, self.rate, start=start, view=view)
