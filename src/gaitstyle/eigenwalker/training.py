"""What a fit reads off its training cycles."""

from collections.abc import Sequence

import numpy as np

from gaitstyle.core import (
    Cycle,
    CyclesLike,
    Floats,
    InputError,
    Labels,
    Samples,
    Unit,
    knows_people,
    opposite,
    person_ids,
)
from gaitstyle.eigenwalker import pose
from gaitstyle.eigenwalker.likelihood.population import (
    KNOWN_JOINTS,
)
from gaitstyle.eigenwalker.walkers import fingerprints, read_walkers


def known_ids(X: CyclesLike, name: str, ids: Labels | None, n_samples: int) -> np.ndarray | None:
    """Return the argument `name`, or a study's people; None where neither says who walks."""
    if ids is None and not knows_people(X):
        return None
    return person_ids(X, name, ids, n_samples)


def median_duration(cycles: Sequence[Cycle]) -> float | None:
    """Return the median stride time of the cycles that have one, or None."""
    durations = [cycle.duration for cycle in cycles if cycle.duration]
    return float(np.median(durations)) if durations else None


def known_joints(cycles: Sequence[Cycle]) -> list[str]:
    """Return the pretrained model's joints that any cycle or its clip has, on either side."""
    shown = {name for cycle in cycles for name in (cycle.evidence or cycle).names}
    if known := [name for name in KNOWN_JOINTS if {name, opposite(name)} & shown]:
        return known
    raise InputError(
        f"The pretrained model knows none of the joints {', '.join(cycles[0].names)}. Name them "
        "as in gaitstyle.JOINTS, or fit an EigenwalkerModel on 3-D cycles with these joints."
    )


def training_walkers(samples: Samples, names: tuple[str, ...]) -> tuple[Floats, Unit, np.ndarray]:
    """Return each sample's w (Eq. 2), their unit, and each one's fingerprint."""
    first, *others = read_walkers(samples, names, n_dims=3)
    if others:
        raise InputError(
            f"Sample {others[0].rows[0]} has the unit {others[0].unit!r} but sample 0 has "
            f"{first.unit!r}. Bring them to one, as preprocessing.normalize_tibia does."
        )
    postures = first.postures
    if first.unit != "mm":  # Their sizes and places say nothing, so make them alike.
        postures = pose.centered(postures)
        standing = postures[:, :, 0]
        sizes = np.linalg.norm(standing, axis=(1, 2))
        postures *= (np.median(sizes) / sizes)[:, None, None, None]
        if "pelvis" in names:  # Back to the origin that every cycle has.
            standing -= standing[:, :, names.index("pelvis"), None].mean(axis=0)
    walkers = np.empty((len(postures), postures[0].size))
    walkers[first.rows] = pose.as_rows(postures)
    return walkers, first.unit, fingerprints([first])
