"""Protocols and scores: the papers' experiments, and honest figures for a study of your own."""

from gaitstyle.core import Estimate
from gaitstyle.evaluation.groups.compare import compare_groups
from gaitstyle.evaluation.groups.result import GroupComparison
from gaitstyle.evaluation.identity.camera import Camera
from gaitstyle.evaluation.identity.identification import IdentificationResult, identification
from gaitstyle.evaluation.identity.view_sweep import ViewMap, view_map, zhang_troje
from gaitstyle.evaluation.style.cues import accuracy_by_cue, accuracy_by_view
from gaitstyle.evaluation.style.davis_gao import DavisGaoResult, davis_gao_protocol
from gaitstyle.evaluation.style.evaluate import StyleEvaluation, evaluate_style
from gaitstyle.evaluation.style.explain import (
    TrajectoryImportance,
    WalkerExplanation,
    explain_walker,
    trajectory_importance,
)
from gaitstyle.evaluation.style.labelled import holds_amounts

__all__ = [
    "Camera",
    "DavisGaoResult",
    "Estimate",
    "GroupComparison",
    "IdentificationResult",
    "StyleEvaluation",
    "TrajectoryImportance",
    "ViewMap",
    "WalkerExplanation",
    "accuracy_by_cue",
    "accuracy_by_view",
    "compare_groups",
    "davis_gao_protocol",
    "evaluate_style",
    "explain_walker",
    "holds_amounts",
    "identification",
    "trajectory_importance",
    "view_map",
    "zhang_troje",
]
