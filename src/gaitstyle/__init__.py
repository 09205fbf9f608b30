"""How someone walks and who is walking, from motion capture or video keypoints.

Names load on first use, so that reading a file does not wait for scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from gaitstyle import (
        core,
        datasets,
        eigenwalker,
        evaluation,
        io,
        measures,
        perception,
        persistence,
        plotting,
        preprocessing,
        study,
        synthesis,
        threemode,
    )
    from gaitstyle.core import (
        JOINTS,
        Cycle,
        GaitError,
        InputError,
        NoGaitError,
        ReadError,
        Recording,
        SkeletonError,
    )
    from gaitstyle.eigenwalker import EigenwalkerModel, GaitIdentifier
    from gaitstyle.io import read, write
    from gaitstyle.measures import (
        GaitFeatures,
        NormativeModel,
        detect_events,
        gait_parameters,
        joint_angles,
    )
    from gaitstyle.persistence import load, save
    from gaitstyle.preprocessing import GaitPreprocessor, detect_cycles
    from gaitstyle.study import Study, load_study
    from gaitstyle.threemode import ExpressiveClassifier, ExpressiveRegressor, ThreeModePCA

__all__ = [
    "JOINTS",
    "Cycle",
    "EigenwalkerModel",
    "ExpressiveClassifier",
    "ExpressiveRegressor",
    "GaitError",
    "GaitFeatures",
    "GaitIdentifier",
    "GaitPreprocessor",
    "InputError",
    "NoGaitError",
    "NormativeModel",
    "ReadError",
    "Recording",
    "SkeletonError",
    "Study",
    "ThreeModePCA",
    "core",
    "datasets",
    "detect_cycles",
    "detect_events",
    "eigenwalker",
    "evaluation",
    "gait_parameters",
    "io",
    "joint_angles",
    "load",
    "load_study",
    "measures",
    "perception",
    "persistence",
    "plotting",
    "preprocessing",
    "read",
    "report",
    "save",
    "study",
    "synthesis",
    "threemode",
    "write",
]

_NAMES_BY_PART = {
    "core": (
        "JOINTS",
        "Cycle",
        "Recording",
        "GaitError",
        "InputError",
        "NoGaitError",
        "ReadError",
        "SkeletonError",
    ),
    "eigenwalker": ("EigenwalkerModel", "GaitIdentifier"),
    "io": ("read", "write"),
    "measures": (
        "GaitFeatures",
        "NormativeModel",
        "detect_events",
        "gait_parameters",
        "joint_angles",
    ),
    "persistence": ("load", "save"),
    "preprocessing": ("GaitPreprocessor", "detect_cycles"),
    "study": ("Study", "load_study"),
    "threemode": ("ExpressiveClassifier", "ExpressiveRegressor", "ThreeModePCA"),
}


def __getattr__(name: str) -> Any:
    for part, names in _NAMES_BY_PART.items():
        if name in names:
            globals()[name] = getattr(import_module(f"gaitstyle.{part}"), name)
            return globals()[name]
    if name in __all__:
        return import_module(f"gaitstyle.{name}")
    raise AttributeError(f"module 'gaitstyle' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
