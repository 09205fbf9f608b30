"""Figures, animation files and the model explorer.

Each figure takes `ax` and returns it. Only the figures need matplotlib. The types of models and
results are spelled ``gs.evaluation.ViewMap`` and so on, which loads them on first use: an animation
does not wait for scikit-learn.
"""

from gaitstyle.plotting.animation import save_animation
from gaitstyle.plotting.explorer import Explorer, explore
from gaitstyle.plotting.groups import plot_angles, plot_group_curves, plot_group_parameters
from gaitstyle.plotting.identity import plot_rank_curve, plot_roc, plot_spectrum, plot_view_map
from gaitstyle.plotting.norms import plot_deviation
from gaitstyle.plotting.playing import Player, play
from gaitstyle.plotting.recording import plot_recording
from gaitstyle.plotting.scores import plot_confusion, plot_consistency, plot_scores
from gaitstyle.plotting.track import plot_fit
from gaitstyle.plotting.walkers import plot_poses
from gaitstyle.plotting.weights import plot_body_weights, plot_contributions, plot_weights

__all__ = [
    "Explorer",
    "Player",
    "explore",
    "play",
    "plot_angles",
    "plot_body_weights",
    "plot_confusion",
    "plot_consistency",
    "plot_contributions",
    "plot_deviation",
    "plot_fit",
    "plot_group_curves",
    "plot_group_parameters",
    "plot_poses",
    "plot_rank_curve",
    "plot_recording",
    "plot_roc",
    "plot_scores",
    "plot_spectrum",
    "plot_view_map",
    "plot_weights",
    "save_animation",
]
