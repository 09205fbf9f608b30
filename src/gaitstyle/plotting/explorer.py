"""A page with sliders that move a walker through what models have learned."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

import gaitstyle as gs
from gaitstyle.core import USUAL_STRIDE_TIME, Cycle, InputError, bones, check_count
from gaitstyle.player import Slider, Walker, walkers_html
from gaitstyle.plotting.canvas import StyleModel, expect, style_model
from gaitstyle.plotting.playing import Player


class Explorer(Player):
    """A :class:`Player` whose walker has sliders.

    Examples
    --------
    >>> walker = gs.synthesis.make_walkers(1).cycles[0]
    >>> gs.plotting.explore(walker).save("explorer.html")
    """

    _title = "Walker explorer"
    _explanation = (
        "Each dot is a joint of a walking body. A slider changes the walk in one of the ways in "
        "which a set of recorded walkers differ, chance differences included."
    )


def explore(
    model: gs.EigenwalkerModel | StyleModel | Cycle,
    styles: Mapping[str, StyleModel] | None = None,
    *,
    n_eigenwalkers: int = 6,
) -> Explorer:
    """Make a walker whose sliders follow eigenwalkers, learned styles and the view.

    Parameters
    ----------
    model : EigenwalkerModel, ExpressiveClassifier, ExpressiveRegressor or Cycle
        The walker starts as this fitted model's mean, or as this cycle.
    styles : mapping of str to ExpressiveClassifier or ExpressiveRegressor, optional
        More sliders by name, such as ``{"sex": classifier, "age": regressor}``, learned in the
        unit and dimensions of `model`. Joints that one of them lacks are not shown.
    n_eigenwalkers : int
        How many of the leading eigenwalkers get a slider.

    Returns
    -------
    Explorer

    Notes
    -----
    An eigenwalker's slider counts standard deviations. A class's slider reaches its prototype
    at 1 (or -1, for the first of two classes) and caricatures it beyond. A regressor's slider
    shows its target, over the training range. A model alone takes the name of its target's column.

    Examples
    --------
    >>> cycles, people = gs.synthesis.make_walkers(12)
    >>> by_sex = gs.ExpressiveClassifier().fit(cycles, people["sex"])
    >>> gs.plotting.explore(gs.EigenwalkerModel().fit(cycles), {"sex": by_sex})
    <Explorer: show it in a notebook, or call save('explorer.html')>
    """
    if not isinstance(styles, Mapping | None):
        raise InputError("styles must name each model, as in {'sex': classifier}.")
    n_eigenwalkers = check_count("n_eigenwalkers", n_eigenwalkers, least=0)
    base = expect(
        model, Cycle, gs.EigenwalkerModel, gs.ExpressiveClassifier, gs.ExpressiveRegressor
    )
    if isinstance(base, Cycle):
        walker, sliders = base, list[Slider]()
    elif isinstance(base, gs.EigenwalkerModel):
        walker, sliders = _eigenwalker_sliders(base, n_eigenwalkers)
    else:
        style = style_model(base)
        walker, sliders = _style_sliders(style.target_name_ or "Style", style)
    parts = [(walker, sliders)]

    for name, style in (styles or {}).items():
        mean, sliders = _style_sliders(str(name), style_model(style))
        if (mean.n_dims, mean.unit) != (walker.n_dims, walker.unit):
            raise InputError(
                f"The style {name!r} was learned in {mean.n_dims}-D with the unit {mean.unit!r}, "
                f"but the walker is {walker.n_dims}-D with the unit {walker.unit!r}. Fit both on "
                "the same cycles, or explore that model alone."
            )
        parts.append((mean, sliders))
    names = [name for name in walker.names if all(name in mean.names for mean, _ in parts)]
    if not names:
        raise InputError("The walker and the styles have no joint in common.")

    sliders = [_matched(s, mean, names, walker.n_frames) for mean, own in parts for s in own]
    positions = walker.select(names).positions
    duration = walker.duration or USUAL_STRIDE_TIME
    return Explorer(walkers_html([Walker(positions, bones(names))], duration, sliders=sliders))


def _matched(slider: Slider, mean: Cycle, names: list[str], n_frames: int) -> Slider:
    change = mean.replace(positions=slider.change).select(names).resample(n_frames)
    return slider._replace(change=change.positions)


def _eigenwalker_sliders(model: gs.EigenwalkerModel, count: int) -> tuple[Cycle, list[Slider]]:
    deviations = np.sqrt(model.explained_variance_)
    signatures = np.vstack([np.zeros_like(deviations), np.diag(deviations)[:count]])
    mean, *moved = model.inverse_transform(signatures)
    hint = "The main ways in which the walkers differ (% of the variance), in standard deviations."
    sliders = []
    for i, cycle in enumerate(moved):
        label = f"{i + 1} ({model.explained_variance_ratio_[i]:.0%})"
        sliders.append(Slider("Eigenwalkers", label, cycle.positions - mean.positions, hint=hint))
    return mean, sliders


def _style_sliders(name: str, model: StyleModel) -> tuple[Cycle, list[Slider]]:
    if model.mean_.shape[-1] == 1:
        raise InputError(
            f"The model of {name!r} learned from angles or other features, which give no walker "
            "to show. Fit one on the cycles themselves, without features=."
        )
    mean = Cycle(model.mean_, model.names_, unit=model.unit_)
    if isinstance(model, gs.ExpressiveRegressor):
        # Older files lack the range. Evenly spread grades reach √3 deviations from their mean.
        even = model.target_mean_ + np.sqrt(3) * model.target_std_ * np.array([-1, 1])
        low, high = getattr(model, "target_range_", even).tolist()
        limits = (low, high) if low < high else (low - 1, high + 1)
        slider = Slider("Grades", name, model.slope_, limits, origin=model.target_mean_)
        return mean, [slider._replace(hint="Over the range of the recorded walkers.")]
    changes = dict(zip(map(str, model.classes_), model.prototypes_ - model.mean_, strict=True))
    if len(changes) == 2:
        first, second = changes
        hint = "-1 and 1 are the two groups' mean walkers; beyond them lie caricatures."
        return mean, [Slider("Groups", name, changes[second], ends=(first, second), hint=hint)]
    hint = "1 is a group's mean walker; beyond it lies a caricature."
    return mean, [
        Slider(name, label, change, (-2, 2), hint=hint) for label, change in changes.items()
    ]
