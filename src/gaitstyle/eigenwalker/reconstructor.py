"""Estimators that are built on a fitted model, and the simplest of them."""

from copy import copy
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from gaitstyle.core import Cycle, CyclesLike, InputError, Labels, Saveable
from gaitstyle.eigenwalker.model import EigenwalkerModel, check_fitted


class UsesModel(Saveable, BaseEstimator):
    """Base of estimators whose parameter `model` comes fitted.

    ``clone`` leaves it fitted. ``fit`` keeps a copy as `model_`, so that refitting the original
    changes nothing here. A shallow copy does: a refit replaces the model's arrays, and never
    writes into them.
    """

    _saved: ClassVar[tuple[str, ...]] = ("model_",)
    model: EigenwalkerModel | None
    model_: EigenwalkerModel

    def set_params(self, **params: Any) -> Self:
        """Set parameters, except those of a fitted `model`, which could have no effect."""
        model = params.get("model", self.model)
        for key, value in params.items():
            name = key.removeprefix("model__")
            if name != key and hasattr(model, "mean_") and getattr(model, name, value) != value:
                raise InputError(
                    f"{key} cannot be set or searched: the model is already fitted, and "
                    f"{type(self).__name__} never refits it. Fit an EigenwalkerModel for each "
                    f"value, and compare one {type(self).__name__} made from each."
                )
        return super().set_params(**params)

    def _model_in_use(self) -> EigenwalkerModel:
        return check_fitted(self.model_ if hasattr(self, "model_") else self.model)

    def _state(self) -> dict[str, Any]:
        state = super()._state()
        if (
            state and self.model
        ):  # None stands for an unchanged `model`, which the file holds already.
            mine, given = vars(self.model_), vars(self.model)
            if mine.keys() == given.keys() and all(mine[name] is given[name] for name in mine):
                state["model_"] = None
        return state

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state | {"model_": state["model_"] or copy(self.model)})

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()
        twin.model = copy(self.model)
        return twin

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags


class Reconstructor(TransformerMixin, UsesModel):
    """Turn 2-D cycles at unknown views into 3-D cycles, as a step of a pipeline.

    It fits the view and the signature k (Eq. 9), and returns ``w = w̄ + E k`` (Eq. 3).

    Parameters
    ----------
    model : EigenwalkerModel
        Already fitted, on people other than those you will score. It survives ``clone``.

    Attributes
    ----------
    model_ : EigenwalkerModel
        `model` as it was at :meth:`fit`.

    References
    ----------
    Z. Zhang and N. F. Troje, "View-independent person identification from human gait",
    Neurocomputing 69:250-256, 2005.

    Examples
    --------
    >>> cycles = gs.datasets.make_walkers(21).cycles
    >>> lift = gs.eigenwalker.Reconstructor(gs.EigenwalkerModel().fit(cycles[:20]))
    >>> lift.fit_transform([cycles[20].project(60, 10)])[0].positions.shape
    (50, 15, 3)
    """

    def __init__(self, model: EigenwalkerModel) -> None:
        self.model = model

    def fit(self, X: CyclesLike | None = None, y: Labels | None = None) -> Self:
        """Keep the model as it is now; nothing is learned."""
        self.model_ = copy(check_fitted(self.model))
        return self

    def transform(self, X: CyclesLike) -> list[Cycle]:
        """Return :meth:`EigenwalkerModel.reconstruct` of each cycle.

        3-D cycles are accepted too, and come out as the model renders them. So a pipeline can be
        trained on motion capture and used on video.
        """
        return self._model_in_use()._rebuild(X, views=None, n_dims=None)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Let a pipeline ask for tables. This step gives cycles whatever is asked."""
        return self

    @classmethod
    def _upgrade(cls, arguments: dict[str, Any], state: dict[str, Any], version: int) -> None:
        if version == 1 and hasattr(arguments["model"], "mean_"):
            state["model_"] = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags
