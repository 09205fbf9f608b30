"""What a format's reader finds in a file, and how that becomes a Recording."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from gaitstyle.core import (
    Bools,
    Floats,
    InputError,
    Ints,
    ReadError,
    Recording,
    Unit,
    check_choice,
    check_count,
    check_image_size,
    check_positive,
)
from gaitstyle.io.pose.orders import ORDERS

MILLIMETRES = {"mm": 1.0, "cm": 10.0, "dm": 100.0, "m": 1000.0, "in": 25.4, "ft": 304.8}
FRACTION = "fraction"  # of the image's width (x) and height (y)
ARBITRARY = "a.u."  # the file says that its unit is unknown

_UNIT_SPELLINGS = {
    "mm": r"mm|millimet(er|re)s?",
    "cm": r"cm|centimet(er|re)s?",
    "dm": r"dm|decimet(er|re)s?",
    "m": r"m|met(er|re)s?",
    "in": r"in|inch(es)?",
    "ft": r"ft|foot|feet",
    "px": r"px|pix|pixels?",
    ARBITRARY: r"a\.u\.",
}
_NOMINAL_IMAGE_HEIGHT = 1000.0  # pixels, where only the aspect is known
_LOWEST_RATE, _HIGHEST_RATE = 1e-3, 1e6  # beyond these, a header's number is a blank or damage
# A quantity after a part of the body. After a side alone, as in RPower, it is a marker's name.
_MODEL_OUTPUT = re.compile(r"[A-Za-z]{3}(?<!Left)(?<!Right)_?(Angles|Force|Moment|Power|GRF)$")


@dataclass
class Content:
    """A file's points as stored; the reader hands the arrays over. None is what it does not say."""

    positions: Floats
    names: Sequence[str]
    rate: float | None
    unit: str | None
    confidence: Floats | None = None
    events: Mapping[str, Sequence[float]] = field(default_factory=dict)
    image_size: tuple[float, float] | None = None
    notes: Sequence[str] = ()


class Event(NamedTuple):
    """An event as C3D and Nexus store it, such as ("Ann", "Left", "Foot Strike", 1.25)."""

    subject: str
    context: str
    label: str
    time: float


@dataclass(frozen=True)
class Options:
    """What the caller knows of a file; see :func:`gaitstyle.io.read`."""

    rate: float | None = None
    default_rate: float | None = None
    unit: str | None = None
    aspect: float | None = None
    image_size: tuple[float, float] | None = None
    person: int = 0
    skeleton: str | PathLike[str] | None = None
    keypoints: str | Sequence[str] | None = None
    sheet: str | None = None
    pose: Callable[[np.ndarray], Any] | None = None
    cache: str | PathLike[str] | None = None
    progress: bool = True

    def __post_init__(self) -> None:
        for name in ("rate", "default_rate", "aspect"):
            if getattr(self, name) is not None:
                check_positive(name, getattr(self, name))
        check_choice("unit", self.unit, (None, *MILLIMETRES, "px"))
        check_image_size(self.image_size)
        check_count("person", self.person, least=0)
        if not (self.pose is None or callable(self.pose)):
            raise InputError(f"pose must be a function of a frame; got {self.pose!r}.")
        if not isinstance(self.cache, str | PathLike | None):
            raise InputError(f"cache must be the path of a folder; got {self.cache!r}.")
        if isinstance(self.keypoints, str | None):
            check_choice("keypoints", self.keypoints, (None, *ORDERS))
        elif np.ndim(self.keypoints) != 1 or not all(isinstance(n, str) for n in self.keypoints):
            raise InputError(
                f"keypoints must be a model or a list of names; got {self.keypoints!r}."
            )


def to_recording(content: Content, options: Options, source: str | None) -> Recording:
    """Settle the rate and the unit, mark the gaps, and make the names distinct."""
    positions = content.positions
    if len(positions) == 0:
        raise ReadError("it holds no frames.")
    if positions.shape[1] == 0:
        raise ReadError("it holds no points.")
    own_rate = content.rate if is_rate(content.rate) else None
    rate = options.rate or own_rate or options.default_rate
    image_size = check_image_size(content.image_size or options.image_size)
    if content.unit == FRACTION and image_size is None and options.aspect:
        image_size = _NOMINAL_IMAGE_HEIGHT * options.aspect, _NOMINAL_IMAGE_HEIGHT
    scale, unit = _scale_and_unit(content.unit, options.unit, image_size)
    if rate is None:
        raise ReadError("it does not state its frame rate. Pass rate=, in frames a second.")
    axes = positions.transpose(2, 0, 1)  # NumPy is far faster axis by axis than point by point.
    if np.any(scale != 1):
        for values, factor in zip(axes, np.broadcast_to(scale, len(axes)), strict=True):
            values *= factor
    if not np.isfinite(positions).all():  # A point with one coordinate lost is lost.
        positions[_where(~np.all([np.isfinite(values) for values in axes], axis=0))] = np.nan
    stretch = (own_rate or rate) / rate  # events stay on their frames
    events = {name: np.unique(content.events[name]) * stretch for name in sorted(content.events)}
    return Recording(
        positions,
        distinct(content.names),
        rate,
        unit,
        content.confidence,
        events,
        source,
        image_size if unit == "px" else None,
        content.notes,
    )


def _scale_and_unit(
    declared: str | None, given: str | None, image_size: tuple[float, float] | None
) -> tuple[Floats | float, Unit]:
    if declared == FRACTION:
        if image_size:
            return np.array(image_size), "px"
        raise ReadError(
            "its x and y are fractions of the image's width and height. Pass "
            "image_size=(width, height) or aspect=width / height, and rate= if it has no times. "
            'If they are metres, pass unit="m".'
        )
    unit = given if declared in (None, ARBITRARY) else declared
    if unit in MILLIMETRES:
        return MILLIMETRES[unit], "mm"
    return 1.0, "px" if unit == "px" else None


def events_by_name(events: Sequence[Event], start: float) -> dict[str, list[float]]:
    """Return each event's times in seconds after `start`. Of several subjects, names say whose."""
    several = len({event.subject for event in events} - {""}) > 1
    times = defaultdict(list)
    for subject, context, label, time in events:
        name = (f"{subject}:" if several and subject else "") + f"{context} {label}".strip()
        if name and math.isfinite(time):
            times[name].append(round(time - start, 6))
    return times


def is_rate(rate: float | None) -> bool:
    """Whether a number from a header can be a frame rate."""
    return rate is not None and _LOWEST_RATE < rate < _HIGHEST_RATE


@lru_cache(maxsize=256)  # a header spells the same unit over every column
def parse_unit(text: str) -> str | None:
    """Return the short name of a unit of length, or None if `text` is not one."""
    text = text.strip(" ()[]").lower()
    units = (unit for unit, spelling in _UNIT_SPELLINGS.items() if re.fullmatch(spelling, text))
    return next(units, None)


def one_unit(units: Collection[str]) -> str | None:
    """Return the unit that a table states, if any; refuse several."""
    if len(units) > 1:
        raise ReadError(f"its columns mix the units {' and '.join(sorted(units))}. Use one.")
    return next(iter(units), None)


def zeros_to_gaps(positions: Floats) -> None:
    """Mark the gaps that an exporter wrote as zeros, in place.

    One point that is zero throughout is the origin of the others, and stays. So does a point of
    negative zeros, which is how our writers spell a true origin.
    """
    frames, points = _where(positions[..., 0] == 0)
    values = positions[frames, points]
    zero = (values == 0).all(axis=1) & ~np.signbit(values).all(axis=1)
    frames, points = frames[zero], points[zero]
    is_origin = len(frames) == len(positions) and len(set(points.tolist())) == 1
    if not is_origin:
        positions[frames, points] = np.nan


def _where(mask: Bools) -> tuple[Ints, ...]:
    """Return ``np.nonzero(mask)``, which is far slower with two axes than with one."""
    return np.unravel_index(np.flatnonzero(mask), mask.shape)


def is_model_output(name: str) -> bool:
    """Whether a name is that of an angle, force, moment or power, as Vicon's models spell them."""
    return _MODEL_OUTPUT.search(name) is not None


def distinct(names: Iterable[str]) -> list[str]:
    """Number the repeats of a name (``#2``, ``#3``), and call a nameless point ``*index``."""
    given = [name or f"*{i}" for i, name in enumerate(names)]
    taken = set(given)
    counts: Counter[str] = Counter()
    result = []
    for name in given:
        counts[name] += 1
        while counts[name] > 1 and f"{name}#{counts[name]}" in taken:
            counts[name] += 1
        result.append(name if counts[name] == 1 else f"{name}#{counts[name]}")
    return result
