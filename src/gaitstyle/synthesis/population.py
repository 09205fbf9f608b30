"""A population of simulated walkers: who they are, and how their walks vary."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gaitstyle.core import (
    JOINTS,
    Cycle,
    Floats,
    Ints,
    Seed,
    as_generator,
    check_count,
    chunks,
    one_blas_thread,
)
from gaitstyle.synthesis.kinematics import DEVIATING_ANGLES, DEVIATION_TERMS, N_FRAMES, walk

if TYPE_CHECKING:
    import pandas as pd


class Trait(NamedTuple):
    """One number of the model. With standard normal draws z, its value in a walk is as follows.

    ``mean + person * z_person + walk * z_walk + male * (+1/2 for men, -1/2 for women)
    + decade * (age - 45) / 10 + pace * z_pace``
    """

    mean: float
    person: float  # standard deviation between people
    walk: float  # and between one person's walks; for a length, where the markers were put
    male: float = 0  # men less women
    decade: float = 0  # for ten years of age over 45
    pace: float = 0  # for a standard deviation of briskness


# Lengths other than the height are fractions of it, and angles are degrees.
# docs/simulation.md says which numbers are published and which are approximations.
TRAITS = {
    "height": Trait(1700, 65, 0, male=130, decade=-6),
    "stride_time": Trait(1.08, 0.04, 0.012, decade=-0.005, pace=-0.045),  # at the mean height
    # The body
    "head": Trait(0.09, 0.005, 0.002),
    "trunk": Trait(0.315, 0.009, 0.002, decade=-0.001),
    "shoulder_drop": Trait(0.023, 0.005, 0.001),
    "shoulder_width": Trait(0.21, 0.009, 0.002, male=0.009),
    "hip_width": Trait(0.103, 0.007, 0.002, male=-0.007),
    "upper_arm": Trait(0.165, 0.006, 0.002, male=0.002),
    "forearm": Trait(0.151, 0.005, 0.002, male=0.002),
    "thigh": Trait(0.2425, 0.007, 0.002),
    "shank": Trait(0.245, 0.007, 0.002),
    # Posture
    "lean": Trait(0.5, 2.2, 0.7, male=1.0, decade=0.6, pace=0.4),
    "side_lean": Trait(0, 0.9, 0.4),
    "head_lean": Trait(10, 4, 1.5, decade=1.2),
    "head_aside": Trait(0, 0.003, 0.002),
    "shoulder_slant": Trait(0, 1.3, 0.4),
    # The trunk's motion
    "sway": Trait(0.012, 0.0025, 0.0012, male=0.002, pace=-0.001),
    "pelvis_turn": Trait(5, 1.4, 0.5, male=-1.4, decade=-0.3, pace=0.6),
    "pelvis_tilt": Trait(1, 0.22, 0.06, male=-0.35, decade=-0.06, pace=0.07),  # times the curve
    "shoulder_turn": Trait(4.2, 1.0, 0.4, male=-0.6, decade=-0.2),
    "shoulder_tilt": Trait(1.5, 0.5, 0.2, male=0.4),
    "trunk_sway": Trait(0.6, 0.4, 0.2, male=0.5),
    "nod": Trait(1.0, 0.5, 0.2, pace=0.15),
    # The arms; the three swings are logarithms of a gain
    "arm_swing": Trait(0, 0.27, 0.09, male=-0.18, decade=-0.03, pace=0.12),
    "arm_asymmetry": Trait(0.04, 0.14, 0.05),
    "elbow_swing": Trait(0, 0.2, 0.07),
    "arm_lag": Trait(0.0, 0.018, 0.008),  # strides
    "arm_carriage": Trait(-7, 3, 1),
    "elbow_bend": Trait(20, 4.5, 1.5, decade=0.8, pace=0.7),
    "elbow_out": Trait(0.026, 0.007, 0.002, male=0.007),
    "wrist_out": Trait(0.015, 0.008, 0.003, male=-0.008),
    "wrist_cross": Trait(0.008, 0.006, 0.002),
    # The legs; the swing and the knees are gains on the normal curves
    "leg_swing": Trait(0.98, 0.04, 0.012, decade=-0.018, pace=0.05),
    "leg_asymmetry": Trait(0, 0.012, 0.005),
    "leg_carriage": Trait(-0.5, 0.8, 0.3),
    "stance_knee": Trait(1, 0.17, 0.05, pace=0.1),
    "swing_knee": Trait(1.05, 0.055, 0.015, decade=-0.008, pace=0.015),
    "crouch": Trait(2, 2, 0.6, decade=0.4),
    "step_width": Trait(0.054, 0.013, 0.005, male=0.009, decade=0.001),
    "circumduction": Trait(0.011, 0.004, 0.002),
    "knee_out": Trait(0, 0.004, 0.001, male=0.005),
    "knee_splay": Trait(0.011, 0.005, 0.001, male=0.003),
}
_TABLE = Trait(*np.array(list(TRAITS.values())).T)
_YOUNGEST, _MIDDLE_AGE, _OLDEST = 20, 45, 75  # years
_WALK_PACE, _WALK_DEVIATION = 0.3, 0.5  # spread between walks, over that between people
_LARGEST_DRAW = 5  # standard deviations
# The random numbers of a person, and again of a walk: the traits, the pace, the deviations.
_N_DRAWS = len(TRAITS) + 1 + len(DEVIATING_ANGLES) * len(DEVIATION_TERMS)


class Walkers(NamedTuple):
    """Simulated walks and their labels.

    Attributes
    ----------
    cycles : list of Cycle
    people : DataFrame
        A row a cycle: ``person`` ("P01" ...), ``walk`` (from 1), ``sex`` ("F" or "M"), ``age``
        (years), ``height`` (m) and ``speed`` (m/s).

    Examples
    --------
    >>> walkers = gs.synthesis.make_walkers(2)
    >>> len(walkers.cycles), walkers.people["sex"].tolist()
    (2, ['F', 'M'])
    """

    cycles: list[Cycle]
    people: "pd.DataFrame"

    def to_frame(self) -> "pd.DataFrame":
        """Return a copy of `people`."""
        return self.people.copy()


@one_blas_thread(numpy_only=True)
def make_walkers(n_people: int = 40, n_walks: int = 1, random_state: Seed = 0) -> Walkers:
    """Simulate adults who differ in sex, age, build, pace and habit.

    Simulated walkers are for demonstrations and tests. Their differences were put there, so an
    accuracy on them says nothing about real people.

    Parameters
    ----------
    n_people : int
        Women and men take turns. With one seed, a larger population begins with the people of a
        smaller one.
    n_walks : int
        Walks a person, which follow each other in the result.
    random_state : int, Generator or None

    Returns
    -------
    Walkers
        The pair ``cycles, people``. Each cycle has 50 frames of the 15 joints in mm, with the
        pelvis's mean position at the origin.

    Examples
    --------
    >>> cycles, people = gs.synthesis.make_walkers(n_people=3, n_walks=2)
    >>> cycles[0].positions.shape
    (50, 15, 3)
    >>> people["person"].tolist()
    ['P01', 'P01', 'P02', 'P02', 'P03', 'P03']
    """
    import pandas as pd  # here, so that stimuli do not wait for it

    n_people, n_walks = check_count("n_people", n_people), check_count("n_walks", n_walks)
    for_ages, for_people, for_walks = as_generator(random_state).spawn(3)
    male = np.arange(n_people) % 2
    ages = for_ages.integers(_YOUNGEST, _OLDEST, size=n_people, endpoint=True)

    cycles: list[Cycle] = []
    heights, speeds = [], []
    # The model passes often over each point's path, and a few of those must fit in the cache.
    for chunk in chunks(n_people, n_walks * 3 * N_FRAMES * 3, in_cache=True):
        who = np.arange(chunk.start, chunk.stop).repeat(n_walks)
        of_person = _draw(for_people, len(who) // n_walks).repeat(n_walks, axis=0)
        traits, deviations = _inputs(male[who], ages[who], of_person, _draw(for_walks, len(who)))
        positions, strides = walk(traits, deviations)

        height = traits["height"].ravel()
        # Legs swing like pendulums: their period grows with the root of their length.
        durations = traits["stride_time"].ravel() * np.sqrt(height / TRAITS["height"].mean)
        positions = np.multiply(positions, height[:, None, None, None], order="C")
        cycles += [Cycle(p, JOINTS, d) for p, d in zip(positions, durations.tolist(), strict=True)]
        metres = height / 1000
        heights.append(metres)
        speeds.append(strides * metres / durations)

    digits = max(2, len(str(n_people)))
    people = {
        "person": np.repeat([f"P{i + 1:0{digits}}" for i in range(n_people)], n_walks),
        "walk": np.tile(np.arange(1, n_walks + 1), n_people),
        "sex": np.where(male, "M", "F").repeat(n_walks),
        "age": ages.repeat(n_walks),
        "height": np.concatenate(heights).round(3),
        "speed": np.concatenate(speeds).round(3),
    }
    table = pd.DataFrame(people)
    table.attrs["simulated"] = True  # so that a study that is built with this table says so
    return Walkers(cycles, table)


def _draw(rng: np.random.Generator, n_rows: int) -> Floats:
    """Draw normal numbers with softened tails, so that no crowd holds an impossible body."""
    return _LARGEST_DRAW * np.tanh(rng.standard_normal((n_rows, _N_DRAWS)) / _LARGEST_DRAW)


def _inputs(
    male: Ints, ages: Ints, of_person: Floats, of_walk: Floats
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Turn the draws of each walk's person, and its own, into the arguments of :func:`walk`."""
    ends = [len(TRAITS), len(TRAITS) + 1]
    person_traits, person_pace, person_terms = np.split(of_person, ends, axis=1)
    walk_traits, walk_pace, walk_terms = np.split(of_walk, ends, axis=1)
    values = (
        _TABLE.mean
        + person_traits * _TABLE.person
        + walk_traits * _TABLE.walk
        + np.outer(male - 0.5, _TABLE.male)
        + np.outer((ages - _MIDDLE_AGE) / 10, _TABLE.decade)
        + np.outer(person_pace + _WALK_PACE * walk_pace, _TABLE.pace)
    )
    traits = dict(zip(TRAITS, values.T[..., None], strict=True))

    terms = np.split(person_terms + _WALK_DEVIATION * walk_terms, len(DEVIATING_ANGLES), axis=1)
    angles = zip(DEVIATING_ANGLES.items(), terms, strict=True)
    return traits, {angle: degrees * own @ DEVIATION_TERMS for (angle, degrees), own in angles}
