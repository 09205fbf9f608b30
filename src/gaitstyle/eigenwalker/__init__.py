"""Who is walking, and from where they are seen: Zhang and Troje's Fourier eigenwalkers.

Read in this order:

- ``zhang_troje``: the paper, as plain functions on plain arrays.
- ``model``, ``identifier`` and ``reconstructor``: the estimators, which call them.
- ``likelihood/``: the default matching, which goes beyond the paper.
- ``fast/``: the fit of many unknown views at once.
"""

from gaitstyle.eigenwalker import zhang_troje
from gaitstyle.eigenwalker.fitting import ViewFit
from gaitstyle.eigenwalker.galleries import score_galleries, score_rounds
from gaitstyle.eigenwalker.identifier import GaitIdentifier
from gaitstyle.eigenwalker.model import EigenwalkerModel
from gaitstyle.eigenwalker.reconstructor import Reconstructor
from gaitstyle.eigenwalker.thresholds import rejection_threshold

__all__ = [
    "EigenwalkerModel",
    "GaitIdentifier",
    "Reconstructor",
    "ViewFit",
    "rejection_threshold",
    "score_galleries",
    "score_rounds",
    "zhang_troje",
]
