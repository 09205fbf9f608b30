"""Walkers that play in a notebook or a page, with sliders that change them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gaitstyle.player.markup import pack, scripted_element

# 40 kB once packed, which keeps a walker of any length under 60 kB.
_MOST_VALUES = 15_000
# The picture's height over the walker's reach; sliders need room to make the walker larger.
_ROOM, _ROOM_WITH_SLIDERS = 1.12, 1.35


class Walker(NamedTuple):
    """One picture of a player.

    Attributes
    ----------
    positions : ndarray of shape (frames, joints, 2 or 3)
        The last axis points up. A point is hidden while it is NaN.
    bones : sequence of (int, int)
        The joints that the stick figure connects.
    caption : str
    """

    positions: NDArray[np.floating]
    bones: Sequence[tuple[int, int]] = ()
    caption: str = ""


class Slider(NamedTuple):
    """A control that adds ``(value - origin) * change`` to the first walker.

    Attributes
    ----------
    group, label : str
        The heading that it stands under, and its own name.
    change : ndarray of shape (frames, joints, dims)
    limits : (float, float)
        Its lowest and highest value.
    ends : tuple of str
        What to write at its left and right end.
    origin : float
        Its first value.
    hint : str
        What the values mean; the first slider's stands under the group's heading.
    """

    group: str
    label: str
    change: NDArray[np.floating]
    limits: tuple[float, float] = (-3.0, 3.0)
    ends: tuple[str, str] = ("", "")
    origin: float = 0.0
    hint: str = ""


def walkers_html(
    walkers: Sequence[Walker],
    duration: float,
    *,
    sliders: Sequence[Slider] = (),
    view: tuple[float, float] = (40.0, 10.0),
    to_scale: bool = True,
) -> str:
    """Return HTML in which closed strides play in a loop, side by side and in step.

    Parameters
    ----------
    walkers : sequence of Walker
    duration : float
        Seconds a stride.
    sliders : sequence of Slider
    view : (float, float)
        The first azimuth and elevation of 3-D walkers, in degrees.
    to_scale : bool
        Whether the walkers share a unit, and so a scale and a floor. If not, all are as tall.
    """
    strides = [_centred(_thin(walker.positions)) for walker in walkers]
    if to_scale:
        floors = [np.fmin.reduce(stride[..., -1], axis=None, initial=0) for stride in strides]
        for stride, floor in zip(strides, floors, strict=True):
            stride[..., -1] += min(floors) - floor
    reaches = np.array([np.fmax.reduce(np.linalg.norm(s, axis=-1), axis=None) for s in strides])
    if to_scale:
        reaches[:] = np.fmax.reduce(reaches)
    heights = 2 * np.where(reaches > 0, reaches, 1) * (_ROOM_WITH_SLIDERS if sliders else _ROOM)
    scaled = [
        w._replace(positions=s / h) for w, s, h in zip(walkers, strides, heights, strict=True)
    ]
    controls = [s._asdict() | {"change": pack(_thin(s.change) / heights[0])} for s in sliders]
    return player_element(scaled, duration, view, sliders=controls)


def player_element(
    walkers: Sequence[Walker], duration: float, view: tuple[float, float], **more: object
) -> str:
    """Return the player of walkers whose positions are in picture heights from its middle."""
    azimuth, elevation = view
    settings = {
        "walkers": [
            {**pack(positions), "bones": [(int(a), int(b)) for a, b in bones], "caption": caption}
            for positions, bones, caption in walkers
        ],
        "duration": float(duration),
        "view": [(float(azimuth) + 180) % 360 - 180, float(elevation)],
    }
    return scripted_element("gaitstyle.player", "player", settings | more)


def _centred(positions: NDArray[np.floating]) -> NDArray[np.floating]:
    low, high = np.fmin.reduce(positions, axis=(0, 1)), np.fmax.reduce(positions, axis=(0, 1))
    return positions - (low + high) / 2


def _thin(values: NDArray[np.floating]) -> NDArray[np.floating]:
    """Interpolate a very dense stride at fewer, evenly spaced frames."""
    if values.size <= _MOST_VALUES:
        return values
    at = np.linspace(0, len(values), max(_MOST_VALUES // values[0].size, 1), endpoint=False)
    before, share = at.astype(int), (at % 1)[:, None, None]
    after = (before + 1) % len(values)
    return (1 - share) * values[before] + share * values[after]
