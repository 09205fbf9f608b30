"""Simulated walkers as a study."""

from gaitstyle.core import Seed
from gaitstyle.study import Study, build_study
from gaitstyle.synthesis import make_walkers


def make_study(n_people: int = 40, n_walks: int = 1, random_state: Seed = 0) -> Study:
    """Return the simulated walkers of :func:`make_walkers` as a study.

    Their differences were put there, so an accuracy on them says nothing about real people.

    Parameters
    ----------
    n_people, n_walks, random_state
        As for :func:`make_walkers`.

    Returns
    -------
    Study
        Its labels are file (such as ``P01_1``), person, walk, sex, age, height and speed.

    Examples
    --------
    >>> gs.datasets.make_study(n_people=4, n_walks=2)
    Study: 8 cycles of 4 people, 8 files
      cycles: 8 in 3-D, 15 joints, mm
      labels: walk, sex, age, height, speed
      The walkers are simulated.
    """
    cycles, labels = make_walkers(n_people, n_walks, random_state)
    labels.insert(0, "file", labels["person"] + "_" + labels["walk"].astype(str))
    return build_study(cycles, labels)
