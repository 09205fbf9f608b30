"""Davis and Gao's observer experiment (section 4.1) as one HTML file."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from inspect import cleandoc
from numbers import Number
from os import PathLike
from pathlib import Path
from typing import TypedDict, Unpack, cast

import numpy as np

from gaitstyle import io, player
from gaitstyle.core import (
    Batch,
    CyclesLike,
    Floats,
    InputError,
    as_samples,
    check_count,
    check_positive,
    one_blas_thread,
    project,
    replacing,
    stack_cycles,
)

_NAMED_KEYS = ("arrowleft", "arrowright", "arrowup", "arrowdown", "enter", "space")
_WALKER_HEIGHT = 0.7  # of the screen's, as in the paper
# A shape is rounded to this many steps, so that another machine's last digits do not change its
# id. The number is prime, so that round coordinates do not fall halfway between two steps.
_ID_STEPS = 9973


class _Options(TypedDict, total=False):
    question: str | None
    keys: Mapping[str, object] | None
    azimuth: float
    elevation: float
    duration: float
    instructions: str | None
    consent: str | None
    practice: int | CyclesLike
    repetitions: int


def walker_ids(cycles: CyclesLike) -> list[str]:
    """Return the name under which each cycle appears in an experiment and in its answers.

    A name is a digest of the cycle's shape. It therefore tells nothing of the walker's label or
    place in the list, and is the same in every experiment and after a change of scale.

    Parameters
    ----------
    cycles : Study, sequence of Cycle, or array_like of shape (walkers, frames, joints, dims)

    Returns
    -------
    list of str
        Distinct, even where a cycle is given twice.

    Examples
    --------
    >>> cycles, people = gs.synthesis.make_walkers(4)
    >>> ids = gs.perception.walker_ids(cycles)
    >>> gs.perception.walker_ids([cycles[2]]) == [ids[2]]
    True
    """
    return _ids(stack_cycles(cycles, allow_missing=True).positions)


def experiment_html(
    cycles: CyclesLike,
    *,
    question: str | None = None,
    keys: Mapping[str, object] | None = None,
    azimuth: float = 0.0,
    elevation: float = 0.0,
    duration: float = 1.4,
    instructions: str | None = None,
    consent: str | None = None,
    practice: int | CyclesLike = 0,
    repetitions: int = 1,
) -> str:
    """Return the page that :func:`write_experiment` writes; the parameters are the same.

    Returns
    -------
    str

    Examples
    --------
    >>> cycles, people = gs.synthesis.make_walkers(4)
    >>> page = gs.perception.experiment_html(cycles, keys={"y": "young", "o": "old"})
    >>> "Is this walker young or old?" in page
    True
    """
    answers = _answers({"f": "female", "m": "male"} if keys is None else keys)
    *others, last = (answer["label"] for answer in answers)
    batch = stack_cycles(cycles, allow_missing=True)
    design = {
        "answers": answers,
        "duration": check_positive("duration", duration),
        "walkers": _packed(batch, azimuth, elevation),
    }
    asked = {"question": str(question or f"Is this walker {', '.join(others)} or {last}?")} | design
    settings = asked | {
        # Stored runs and answer files bear this digest, so what goes into it must never change.
        "experiment": "e" + _digest(repr(asked).encode()),
        "design": _digest(repr(design).encode()),
        "instructions": _text("instructions", instructions),
        "consent": _text("consent", consent),
        "practice": _practice(practice, batch, azimuth, elevation),
        "repetitions": check_count("repetitions", repetitions),
    }
    body = player.scripted_element("gaitstyle.perception", "experiment", settings)
    return player.document("Walking experiment", body)


def write_experiment(
    cycles: CyclesLike, path: str | PathLike[str], **options: Unpack[_Options]
) -> list[str]:
    """Write an observer experiment as one HTML file that works offline.

    Each walker loops as black dots on off-white until the observer presses a key. It is 70% of
    the screen's height, and its hips lie at a random place within 10% of that height from the
    centre. Each observer gets an order of their own, and downloads the answers as a CSV file for
    :func:`read_votes`. The page holds no labels, file names, sizes or stride times.

    Observers see only their own run. To collect or delete the runs on a browser, enter
    ``#experimenter`` as the name.

    Parameters
    ----------
    cycles : Study, sequence of Cycle, or array_like of shape (walkers, frames, joints, dims)
    path : path-like
    question : str, optional
        By default it asks which of the answers the walker is.
    keys : mapping of str to label, default {"f": "female", "m": "male"}
        The answer that each key gives. A key is one character, ``"Space"``, ``"Enter"`` or an
        arrow such as ``"ArrowLeft"``; its case does not count. Labels are read back as they are
        given here, also ``"NA"``, or ``"AA"`` beside ``"Aa"``.
    azimuth, elevation : float, default 0
        The view of 3-D cycles, in degrees.
    duration : float, default 1.4
        Seconds a stride, the same for every walker.
    instructions : str, optional
        Plain text for the first screen, in place of the usual two sentences.
    consent : str, optional
        Plain text to which an observer must agree before starting.
    practice : int or cycles, default 0
        Trials that come first and do not count: so many of `cycles`, or these other walkers.
    repetitions : int, default 1
        Rounds through all the walkers, each in a new order.

    Returns
    -------
    list of str
        The cycles' :func:`walker_ids`. Keep them with your labels if the cycles may change.

    Examples
    --------
    >>> cycles, people = gs.synthesis.make_walkers(4)
    >>> ids = gs.perception.write_experiment(cycles, "experiment.html", azimuth=90)
    >>> people.assign(walker=ids).to_csv("experiment-key.csv")
    """
    cycles = as_samples(cycles)  # An iterator could not be read twice.
    with replacing(Path(path)) as file:
        file.write(experiment_html(cycles, **options).encode())
    return walker_ids(cycles)


def _text(name: str, text: str | None) -> str:
    if not isinstance(text, str | None):
        raise InputError(f"{name} must be the text itself, as a str; got {type(text).__name__}.")
    return cleandoc(text or "")


def _packed(batch: Batch, azimuth: float, elevation: float) -> list[dict[str, object]]:
    images = _stimuli(batch.positions, batch.names, azimuth, elevation)
    stimuli = dict(zip(_ids(batch.positions), images, strict=True))
    # Sorted by digest, since the caller's list is often sorted by label.
    return [{"id": name, **player.pack(stimuli[name])} for name in sorted(stimuli)]


def _practice(
    practice: int | CyclesLike, shown: Batch, azimuth: float, elevation: float
) -> dict[str, object]:
    """Return the number of practice trials, and their walkers unless these are the `shown` ones."""
    if isinstance(practice, Number):
        return {"count": check_count("practice", practice, least=0), "walkers": []}
    batch = stack_cycles(cast(CyclesLike, practice), allow_missing=True)
    if set(batch.names) != set(shown.names):
        raise InputError("The practice cycles must have the joints of the others; use select().")
    return {"count": len(batch.positions), "walkers": _packed(batch, azimuth, elevation)}


def _ids(walkers: Floats) -> list[str]:
    low, high = _bounds(walkers)
    size = (high - low).max(axis=-1, keepdims=True)
    seen: Counter[str] = Counter()
    ids = []
    for shape in (walkers - low) / np.where(size > 0, size, 1):
        digest = _digest(np.rint(_ID_STEPS * shape[~np.isnan(shape)]).astype("<i2").tobytes())
        seen[digest] += 1
        # The letter keeps a spreadsheet from reading a name as a number.
        ids.append("w" + _digest(f"{digest}{seen[digest]}".encode()))
    return ids


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def _bounds(walkers: Floats) -> tuple[Floats, Floats]:
    """Return each walker's lowest and highest coordinates, of shape (walkers, 1, 1, dims)."""
    low, high = np.fmin.reduce(walkers, axis=1), np.fmax.reduce(walkers, axis=1)
    return np.fmin.reduce(low, axis=1)[:, None, None], np.fmax.reduce(high, axis=1)[:, None, None]


@one_blas_thread(numpy_only=True)
def _stimuli(images: Floats, names: tuple[str, ...], azimuth: float, elevation: float) -> Floats:
    """Return the images in screen heights, with the mean place of the hips at the origin."""
    if images.shape[-1] == 3 or azimuth or elevation:
        images = project(images, azimuth, elevation)
    low, high = _bounds(images)
    height = (high - low)[..., 1:]
    if not height.all():
        raise InputError(f"Sample {height.argmin()} has no height in this view; leave it out.")
    root = (low + high) / 2
    if {"left_hip", "right_hip"} <= set(names):
        hips = images[:, :, [names.index("left_hip"), names.index("right_hip")]]
        centre = hips.mean(axis=(1, 2), keepdims=True)
        root = np.where(np.isnan(centre), root, centre)
    return (images - root) * (_WALKER_HEIGHT / height)


def _answers(keys: Mapping[str, object]) -> list[dict[str, str]]:
    if not isinstance(keys, Mapping):
        raise InputError(f"keys must be a dict such as {{'f': 'female', 'm': 'male'}}; got {keys}.")
    answers = []
    for given, label in keys.items():
        key, text = "space" if given == " " else str(given).lower(), str(label).strip()
        if len(key) != 1 and key not in _NAMED_KEYS:
            raise InputError(
                f"{given!r} is not a key. Use one character or one of {', '.join(_NAMED_KEYS)}, "
                "and map it to its answer, as in {'f': 'female'}."
            )
        if not text:
            raise InputError(f"The key {given!r} has an empty answer; give it a label.")
        answers.append({"key": key, "label": text, "cell": io.as_text_cell(text)})
    for field in ("key", "label"):
        if len({answer[field] for answer in answers}) < max(len(answers), 2):
            raise InputError(f"keys needs two or more {field}s that differ; got {keys}.")
    return answers
