"""From a recording to a cycle. Each step is a function and a scikit-learn transformer."""

from gaitstyle.preprocessing.analysis import GaitAnalysis
from gaitstyle.preprocessing.joints.mapping import JointMapping, map_joints, surplus_points
from gaitstyle.preprocessing.normalization import (
    close_seam,
    mean_cycle,
    normalize_tibia,
    normalize_time,
    shared_joints,
)
from gaitstyle.preprocessing.pipeline import (
    detect_cycles,
    detect_heel_strikes,
    extract_cycle,
    split_visits,
    stride_cycles,
)
from gaitstyle.preprocessing.preprocessor import GaitPreprocessor
from gaitstyle.preprocessing.signals.filters import low_pass
from gaitstyle.preprocessing.signals.gaps import fill_gaps
from gaitstyle.preprocessing.signals.strays import mask_strays, mask_unreliable
from gaitstyle.preprocessing.strides.extraction import Stride
from gaitstyle.preprocessing.strides.orientation import orient
from gaitstyle.preprocessing.strides.steps import Steps, find_steps
from gaitstyle.preprocessing.tracks.swaps import repair_swaps
from gaitstyle.preprocessing.transformers import (
    ConfidenceMasker,
    CycleExtractor,
    GapFiller,
    JointMapper,
    LowPassFilter,
    Orienter,
    Projector,
    SeamCorrector,
    StrayMasker,
    SwapRepairer,
    TibiaNormalizer,
    TimeNormalizer,
)

__all__ = [
    "ConfidenceMasker",
    "CycleExtractor",
    "GaitAnalysis",
    "GaitPreprocessor",
    "GapFiller",
    "JointMapper",
    "JointMapping",
    "LowPassFilter",
    "Orienter",
    "Projector",
    "SeamCorrector",
    "Steps",
    "StrayMasker",
    "Stride",
    "SwapRepairer",
    "TibiaNormalizer",
    "TimeNormalizer",
    "close_seam",
    "detect_cycles",
    "detect_heel_strikes",
    "extract_cycle",
    "fill_gaps",
    "find_steps",
    "low_pass",
    "map_joints",
    "mask_strays",
    "mask_unreliable",
    "mean_cycle",
    "normalize_tibia",
    "normalize_time",
    "orient",
    "repair_swaps",
    "shared_joints",
    "split_visits",
    "stride_cycles",
    "surplus_points",
]
