"""Studies: recordings and their labels, joined, checked and accounted for."""

from gaitstyle.study.building import SIMULATED_NOTE, build_study, merge_studies
from gaitstyle.study.loading import load_study
from gaitstyle.study.notebook import refusals
from gaitstyle.study.report import write_report
from gaitstyle.study.study import Study

__all__ = [
    "SIMULATED_NOTE",
    "Study",
    "build_study",
    "load_study",
    "merge_studies",
    "refusals",
    "write_report",
]
