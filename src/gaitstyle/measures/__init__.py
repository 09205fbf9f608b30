"""What a gait study reports: events, stride parameters and joint angles."""

from gaitstyle.measures.summary import measure_analysis, measures_of
from gaitstyle.measures.tables import detect_events, gait_parameters, joint_angles

__all__ = [
    "detect_events",
    "gait_parameters",
    "joint_angles",
    "measure_analysis",
    "measures_of",
]
