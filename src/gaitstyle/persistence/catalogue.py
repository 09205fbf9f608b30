"""The fixed lists of what a file may name. These names are a part of the format."""

import re
from importlib import import_module

# A class may move; its saved name stays. Modules are imported only when one of them is needed.
CLASSES = {
    "ClipEvidence": "gaitstyle.core",
    "Cycle": "gaitstyle.core",
    "Measures": "gaitstyle.core",
    "Recording": "gaitstyle.core",
    "Study": "gaitstyle.study",
    "ConfidenceMasker": "gaitstyle.preprocessing",
    "CycleExtractor": "gaitstyle.preprocessing",
    "GaitPreprocessor": "gaitstyle.preprocessing",
    "GapFiller": "gaitstyle.preprocessing",
    "JointMapper": "gaitstyle.preprocessing",
    "LowPassFilter": "gaitstyle.preprocessing",
    "Orienter": "gaitstyle.preprocessing",
    "Projector": "gaitstyle.preprocessing",
    "SeamCorrector": "gaitstyle.preprocessing",
    "StrayMasker": "gaitstyle.preprocessing",
    "SwapRepairer": "gaitstyle.preprocessing",
    "TibiaNormalizer": "gaitstyle.preprocessing",
    "TimeNormalizer": "gaitstyle.preprocessing",
    "ExpressiveClassifier": "gaitstyle.threemode",
    "ExpressiveRegressor": "gaitstyle.threemode",
    "FourierFeatures": "gaitstyle.threemode",
    "GaitFeatures": "gaitstyle.measures",
    "ThreeModePCA": "gaitstyle.threemode",
    "EigenwalkerModel": "gaitstyle.eigenwalker",
    "GaitIdentifier": "gaitstyle.eigenwalker",
    "Reconstructor": "gaitstyle.eigenwalker",
    "Deviation": "gaitstyle.measures",
    "NormativeModel": "gaitstyle.measures",
    "GroupComparison": "gaitstyle.evaluation",
    "Pipeline": "sklearn.pipeline",
}
#: Inner classes that format 1 named. They load as dicts, for their owners to upgrade.
FORMAT_1_RECORDS = ("Gallery", "People", "Walks", "Signatures", "Variation")

#: NumPy types that are plain bytes: truth values, numbers, text and times.
ARRAY_TYPE = re.compile(r"[<>|]([biufcSU][1-9]\d{0,8}|[mM]8\[[a-zA-Z]{1,2}\])")
#: pandas types whose cells are saved one by one.
CELL_TYPE = re.compile(r"object|str|string|boolean|U?Int(8|16|32|64)|Float(32|64)")


def find_class(name: str) -> type | None:
    """Return the class that is saved under `name`, or None if it is not on the list."""
    return getattr(import_module(CLASSES[name]), name) if name in CLASSES else None


def is_listed(value: object) -> bool:
    """Say whether `value` is of a listed class itself, not of a subclass or a namesake."""
    return find_class(type(value).__name__) is type(value)
