"""Keep the poses of a video in a folder that the user names, so that the slow step runs once."""

import hashlib
import inspect
import zipfile
from collections.abc import Callable
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gaitstyle.core import Floats, InputError, Ints, replacing

_VERSION = 1  # raise it when the same video and estimator would give other Sightings
_SUFFIX = ".keypoints"  # of no format, so that a cache within a study's folder adds no recording
_PLAIN = (bool, int, float, str, bytes, tuple, Path)


class Sightings(NamedTuple):
    """Everybody whom an estimator found in a video."""

    poses: Floats  # (poses, points, 3): x, y and confidence
    frames: Ints  # (poses,)
    times: Floats  # of every frame, in seconds
    stated_rate: float
    image_size: tuple[int, int]


def entry_for(video: Path, pose: Callable[..., Any] | None, folder: Path) -> Path:
    """Return the file for these bytes of video and this estimator, whatever the video is called."""
    folder.mkdir(parents=True, exist_ok=True)
    with video.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(repr((_VERSION, _describe(pose))).encode())
    return folder / f"{digest.hexdigest()[:32]}{_SUFFIX}"


def _describe(pose: Callable[..., Any] | None) -> list[Any]:
    """Return what tells estimators apart without running them: their code and plain settings."""
    if pose is None:
        return [package.version for package in metadata.distributions(name="mediapipe")]
    values = [*getattr(pose, "args", ()), *getattr(pose, "keywords", {}).values()]  # of a partial
    pose = getattr(pose, "func", pose)
    values += getattr(getattr(pose, "__self__", pose), "__dict__", {}).values()
    function = pose if inspect.isroutine(pose) else type(pose).__call__
    if code := getattr(function, "__code__", None):
        outer = inspect.getclosurevars(function)
        values += [code.co_code, code.co_names, *code.co_consts, function.__defaults__]
        values += [value for _, value in sorted({**outer.globals, **outer.nonlocals}.items())]
    return [value for value in values if isinstance(value, _PLAIN)]


def load(entry: Path) -> Sightings | None:
    """Return what was kept, or None if there is nothing or it is damaged."""
    try:
        with entry.open("rb") as file, np.load(file, allow_pickle=False) as kept:
            return Sightings(**kept)
    except (OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile):
        return None


def save(entry: Path, sightings: Sightings) -> None:
    """Keep `sightings`, whole or not at all."""
    # Copies of a video share an entry. If two workers write it at once, one of them gives way.
    with suppress(InputError, FileExistsError), replacing(entry) as file:
        np.savez(file, **sightings._asdict())
