"""The control conditions of point-light experiments. Each turns a cycle into a cycle.

All keep the size of the box that the walker fills, so a control is shown at its walker's scale.
"""

import numpy as np

from gaitstyle.core import Cycle, Floats, Ints, Seed, as_cycle, as_generator, opposite, resample

# Counted from the end, these hold in 2-D too, where the sideways axis is the image's right.
_SIDEWAYS, _UP = -2, -1
_FINE_PHASES = 1000  # at which a peak is sought


def invert(cycle: Cycle) -> Cycle:
    """Turn a walker upside down, still facing the same way.

    Parameters
    ----------
    cycle : Cycle
        2-D or 3-D.

    Returns
    -------
    Cycle

    Examples
    --------
    >>> walker = gs.synthesis.make_walkers(1).cycles[0]
    >>> inverted = gs.synthesis.invert(walker)
    >>> bool((inverted.point("head")[:, 2] < inverted.point("left_ankle")[:, 2]).all())
    True
    """
    cycle = as_cycle(cycle)
    return cycle.replace(positions=_flip(cycle.positions, _UP))


def mirror(cycle: Cycle) -> Cycle:
    """Return a walker's mirror image.

    In 3-D the body's sides are exchanged, so that a limp moves to the other leg. In 2-D the image
    is flipped, so that a walker who faced left faces right. Left and right joints trade names,
    and the result begins at its own left heel strike, which in a limp is not half a stride later.
    An image from the front or the back does not show the strikes, and is shifted by half.

    Parameters
    ----------
    cycle : Cycle
        2-D or 3-D.

    Returns
    -------
    Cycle

    Examples
    --------
    >>> walker = gs.synthesis.make_walkers(1).cycles[0]
    >>> twice = gs.synthesis.mirror(gs.synthesis.mirror(walker))
    >>> np.allclose(twice.positions, walker.positions, atol=0.1)  # mm
    True
    """
    cycle = as_cycle(cycle)
    flipped = _flip(cycle.positions, _SIDEWAYS)
    hips = ["pelvis"] if "pelvis" in cycle.names else ["left_hip", "right_hip"]
    if set(hips) <= set(cycle.names):  # The origin stays where it is.
        middle = cycle.select(hips).positions[..., _SIDEWAYS].mean()
        flipped[..., _SIDEWAYS] = 2 * middle - cycle.positions[..., _SIDEWAYS]
    later = resample(flipped, np.arange(cycle.n_frames) / cycle.n_frames + _step_share(cycle))
    names = [opposite(name) for name in cycle.names]
    measures = cycle.measures.mirror() if cycle.measures else None
    swapped = cycle.replace(positions=later, names=names, measures=measures)
    return swapped.select(cycle.names) if set(swapped.names) == set(cycle.names) else swapped


def _step_share(cycle: Cycle) -> float:
    """Return the share of a stride from the left foot's furthest reach to the right one's."""
    if not {"left_ankle", "right_ankle"} <= set(cycle.names):
        return 1 / 2
    left, right = cycle.point("left_ankle"), cycle.point("right_ankle")
    swing = np.ptp(left - right, axis=0)
    if swing[0] <= swing[_UP]:
        return 1 / 2
    feet = np.stack([left, right], axis=1)
    if "pelvis" in cycle.names:
        feet -= cycle.point("pelvis")[:, None]
    reach = resample(feet, _FINE_PHASES)[..., 0]
    # Where the left foot has just landed, it is at the end towards which the walker goes.
    reach *= np.sign(reach[0, 0] - reach[:, 0].mean())
    left_peak, right_peak = np.argmax(reach, axis=0)
    return float((right_peak - left_peak) / _FINE_PHASES)


def reverse(cycle: Cycle) -> Cycle:
    """Play a stride backwards, from the same first frame.

    Parameters
    ----------
    cycle : Cycle
        2-D or 3-D.

    Returns
    -------
    Cycle

    Examples
    --------
    >>> walker = gs.synthesis.make_walkers(1).cycles[0]
    >>> np.array_equal(gs.synthesis.reverse(walker).positions[1], walker.positions[-1])
    True
    """
    cycle = as_cycle(cycle)
    frames = -np.arange(cycle.n_frames) % cycle.n_frames
    return cycle.replace(positions=cycle.positions[frames])


def scramble_positions(cycle: Cycle, random_state: Seed = 0) -> Cycle:
    """Move each joint's whole trajectory to a random place: local motion without the form.

    Parameters
    ----------
    cycle : Cycle
    random_state : int, Generator or None

    Returns
    -------
    Cycle
        Its trajectories stay within the walker's bounding box, and reach each of its sides.

    Examples
    --------
    >>> walker = gs.synthesis.make_walkers(1).cycles[0]
    >>> scrambled = gs.synthesis.scramble_positions(walker, random_state=7)
    >>> np.allclose(np.diff(scrambled.positions, axis=0), np.diff(walker.positions, axis=0))
    True
    """
    cycle = as_cycle(cycle)
    low, high = cycle.positions.min(axis=0), cycle.positions.max(axis=0)
    box_low, box_high = low.min(axis=0), high.max(axis=0)
    room = (box_high - box_low) - (high - low)
    places = as_generator(random_state).random(low.shape)
    if len(places) > 1:  # Stretched from 0 to 1, so that some trajectory touches each side.
        places = (places - places.min(axis=0)) / np.ptp(places, axis=0)
    return cycle.replace(positions=cycle.positions - low + box_low + places * room)


def scramble_phases(cycle: Cycle, random_state: Seed = 0) -> Cycle:
    """Start each joint at a random frame of its own path: the form without the coordination.

    Parameters
    ----------
    cycle : Cycle
    random_state : int, Generator or None

    Returns
    -------
    Cycle

    Examples
    --------
    >>> walker = gs.synthesis.make_walkers(1).cycles[0]
    >>> scrambled = gs.synthesis.scramble_phases(walker, random_state=7)
    >>> np.allclose(scrambled.positions.mean(axis=0), walker.positions.mean(axis=0))
    True
    """
    cycle = as_cycle(cycle)
    every_joint = np.arange(len(cycle.names))
    shifted = at_random_phases(cycle.positions, every_joint, as_generator(random_state))
    return cycle.replace(positions=shifted)


def at_random_phases(positions: Floats, joints: Ints, rng: np.random.Generator) -> Floats:
    """Return the trajectories of `joints` in a stride, each from a random frame."""
    n_frames = len(positions)
    frames = np.arange(n_frames)[:, None] + rng.integers(n_frames, size=len(joints))
    return positions[frames % n_frames, joints]


def _flip(positions: Floats, axis: int) -> Floats:
    """Reflect one coordinate about the middle of its range."""
    flipped, values = positions.copy(), positions[..., axis]
    flipped[..., axis] = values.min() + values.max() - values
    return flipped
