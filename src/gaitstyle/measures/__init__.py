"""What a gait study reports: events, stride parameters and joint angles."""

from gaitstyle.measures.comparable import comparable_measures, parameter_unit
from gaitstyle.measures.features import GaitFeatures
from gaitstyle.measures.height import with_height
from gaitstyle.measures.norms.model import NormativeModel
from gaitstyle.measures.norms.result import Deviation
from gaitstyle.measures.summary import measure_analysis, measures_of
from gaitstyle.measures.tables import detect_events, gait_parameters, joint_angles

__all__ = [
    "Deviation",
    "GaitFeatures",
    "NormativeModel",
    "comparable_measures",
    "detect_events",
    "gait_parameters",
    "joint_angles",
    "measure_analysis",
    "measures_of",
    "parameter_unit",
    "with_height",
]
