"""Walks on their way into a gallery, and the model that adapts to them."""

from typing import NamedTuple

import numpy as np

from gaitstyle.core import Cycle, CyclesLike, Floats, Samples, Views, number_people, stack_cycles
from gaitstyle.eigenwalker.model import EigenwalkerModel
from gaitstyle.eigenwalker.training import known_joints
from gaitstyle.eigenwalker.walkers import Group


class Enrolled(NamedTuple):
    """The walks of a gallery that adapts to them."""

    cycles: list[Cycle]
    ids: np.ndarray
    views: Floats
    model: EigenwalkerModel | None  # as it was given

    def adapted_model(self) -> EigenwalkerModel:
        """Return the model for these walks. A gallery of clips adapts by itself."""
        model = self.model or EigenwalkerModel.pretrained(known_joints(self.cycles))
        if _has_clips(self.cycles) or not model._is_shipped():
            return model
        return EigenwalkerModel()._adapt(model, self.cycles, number_people(self.ids), self.views)


def adapts(model: EigenwalkerModel | None, samples: Samples) -> bool:
    """Say whether a gallery of these samples depends on all of them at once."""
    return model is None or model._is_shipped() or _has_clips(samples)


def own_cycles(samples: Samples, model: EigenwalkerModel | None) -> list[Cycle]:
    """Return a new list of the samples as cycles; an array has the joints of the `model`."""
    if isinstance(samples, list):
        return list(samples)
    return stack_cycles(samples, names=model.names_ if model else None, allow_missing=True).cycles()


def read_to_match(model: EigenwalkerModel, X: CyclesLike, views: Views = None) -> list[Group]:
    """Read walks to be matched, for which even a small shift in time must be undone."""
    return model._read(X, views, timing=model.variation_.timing)


def _has_clips(samples: Samples) -> bool:
    return isinstance(samples, list) and any(cycle.evidence for cycle in samples)
