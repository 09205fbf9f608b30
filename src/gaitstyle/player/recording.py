"""A raw recording in the player: cut to a small size, stood upright and followed by the camera."""

import math
import re
import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gaitstyle.player.walker import Walker, player_element

_MOST_VALUES = 75_000  # 200 kB once packed
_MOST_POINTS = 250
_LOWEST_RATE = 20  # frames a second that still look like walking
_CAMERA_SECONDS = 1.0  # about a stride, so that the camera does not follow the body's sway
_ROOM = 1.35  # the picture's height over the body's usual reach
_UPPER = re.compile(r"(?i)head|nose|neck|sho|pelv|hip|asis?$|psis?$|i[ap]s$")
_LOWER = re.compile(r"(?i)(?<![a-km-qs-z])ank|hee|toe|foot|fcc$|fal$")


def recording_html(
    walker: Walker,
    names: Sequence[str],
    rate: float,
    *,
    start: float = 0.0,
    view: tuple[float, float] = (40.0, 10.0),
) -> str:
    """Return HTML in which a recording plays. The caption says what is not shown.

    Parameters
    ----------
    walker : Walker
        Its positions may have any axis up, and any unit.
    names : sequence of str
        The points' names, which may tell the head from the feet.
    rate : float
        Frames a second.
    start : float
        Seconds to pass over.
    view : (float, float)
        The first azimuth and elevation of 3-D points, in degrees.
    """
    frames, points = _excerpt(walker.positions, rate, int(start * rate))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # medians of gaps
        body = _followed(walker.positions[np.ix_(frames, points)], rate / frames.step)
        axis, sign = _up(body, [names[point] for point in points])
        body = _fitted(_upright(body, axis, sign))

    notes = [f"drawn with {'-' if sign < 0 else ''}{'xyz'[axis]} up"]
    if len(frames) < len(walker.positions) // frames.step:
        notes.append(f"from {frames[0] / rate:.1f} to {frames[-1] / rate:.1f} s")
    if frames.step > 1:
        notes.append(f"1 frame in {frames.step}")
    if len(points) < len(names):
        notes.append(f"{len(points)} of the points")
    place = {point: i for i, point in enumerate(points)}
    bones = [(place[a], place[b]) for a, b in walker.bones if a in place and b in place]
    shown = Walker(body, bones, f"{walker.caption}; {', '.join(notes)}")
    clock = {"first": frames.start, "every": frames.step, "rate": float(rate)}
    return player_element([shown], len(frames) * frames.step / rate, view, clock=clock)


def _excerpt(positions: NDArray[np.floating], rate: float, first: int) -> tuple[range, list[int]]:
    """Choose the frames and points to show: fewer frames a second, and only then fewer seconds."""
    seen = ~np.isnan(positions[first:, :, 0])
    points = np.flatnonzero(seen.any(axis=0)).tolist() or [0]
    points = points[:: math.ceil(len(points) / _MOST_POINTS)]
    n_seen = seen.sum(axis=1)
    first += int(np.argmax(n_seen >= n_seen.max() / 2))  # when the walker comes into view
    most_frames = _MOST_VALUES // (len(points) * positions.shape[2])
    step = min(math.ceil((len(positions) - first) / most_frames), int(rate / _LOWEST_RATE) or 1)
    return range(first, len(positions), step)[:most_frames], points


def _followed(positions: NDArray[np.floating], rate: float) -> NDArray[np.floating]:
    """Return the positions as a camera sees them that travels smoothly with the body."""
    # Each point counts from its usual place on the body, so that a gap does not jolt the camera.
    usual = np.nanmedian(positions - np.nanmedian(positions, axis=1, keepdims=True), axis=0)
    path = np.nanmedian(positions - usual, axis=1)
    half = min(int(rate * _CAMERA_SECONDS / 2), len(path) - 1)
    padded = np.pad(path, [(half, half), (0, 0)], mode="reflect", reflect_type="odd")
    windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * half + 1, axis=0)
    smooth = windows.mean(axis=-1)
    return positions - np.where(np.isnan(smooth), path, smooth)[:, None]


def _up(body: NDArray[np.floating], names: Sequence[str]) -> tuple[int, int]:
    """Return the axis nearest to up, and its sign: from the names, or else from the movement."""
    pose = np.nanmedian(body, axis=0)
    upper, lower = (
        np.nanmedian(pose[[bool(part.search(name)) for name in names]], axis=0)
        for part in (_UPPER, _LOWER)
    )
    if np.isfinite(feet_to_trunk := upper - lower).all() and feet_to_trunk.any():
        axis = int(np.abs(feet_to_trunk).argmax())
        return axis, int(np.sign(feet_to_trunk[axis]))
    spread = np.ptp(np.nanquantile(pose, [0.1, 0.9], axis=0), axis=0)
    if not (spread > 0).any():  # too few points for a body: as most labs and all images have it
        return (2, 1) if len(spread) == 3 else (1, -1)
    # A body is longest from head to foot, and the feet's end swings most.
    axis = int(np.nanargmax(spread))
    swing = np.nanmedian(np.linalg.norm(body - pose, axis=-1), axis=0)
    low, high = np.nanquantile(pose[:, axis], [0.2, 0.8])
    feet_are_high = np.median(swing[pose[:, axis] >= high]) > np.median(swing[pose[:, axis] <= low])
    return axis, -1 if feet_are_high else 1


def _upright(body: NDArray[np.floating], axis: int, sign: int) -> NDArray[np.floating]:
    """Make `axis` the last one, without exchanging the walker's left and right."""
    body = np.roll(body, body.shape[2] - 1 - axis, axis=2)
    # An image's y runs down, which is itself a reflection.
    return body * ([1, sign, sign] if body.shape[2] == 3 else [1, sign])


def _fitted(body: NDArray[np.floating]) -> NDArray[np.floating]:
    """Return the body in picture heights. Stray points do not shrink it; far ones are hidden."""
    heights = np.nanmedian(body[..., -1], axis=0)
    aside = np.nanmedian(np.linalg.norm(body[..., :-1], axis=-1), axis=0)
    low, high = np.nanquantile(heights, [0.05, 0.95])
    size = max(high - low, np.nanmedian(aside))
    on_body = (aside <= size) & (np.abs(heights - np.nanmedian(heights)) <= 2 * size)
    if not on_body.any():
        return body
    body[..., -1] -= (heights[on_body].min() + heights[on_body].max()) / 2
    reach = np.nanquantile(np.linalg.norm(body[:, on_body], axis=-1), 0.98)
    body = body / (2 * _ROOM * reach or 1)
    return np.where(np.abs(body).max(axis=-1, keepdims=True) > 2, np.nan, body)
