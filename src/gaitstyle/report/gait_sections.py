"""The sections that describe the walks: the files, mean walkers, parameters and joint angles."""

from __future__ import annotations

from functools import partial
from html import escape
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gaitstyle import plotting
from gaitstyle.core import Cycle, count, stack_views
from gaitstyle.evaluation import GroupComparison
from gaitstyle.measures import measures_of, parameter_unit
from gaitstyle.report import figures, findings, markup
from gaitstyle.report.analysis import attempt
from gaitstyle.report.findings import p_value, people, words
from gaitstyle.report.results import Results
from gaitstyle.report.sample import Sample
from gaitstyle.study import refusals
from gaitstyle.synthesis import blend

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PARAMETERS = (
    *("speed", "cadence", "stride_time", "stride_length", "step_length", "step_width", "stance"),
    *("double_support", "stride_time_cv", "step_length_cv", "step_time_asymmetry"),
    *("step_length_asymmetry", "leg_length"),
)
_DRAWN = ("speed", "cadence", "stride_length", "step_width", "stance", "double_support")
_DECIMALS = {"m/s": 2, "s": 2, "mm": 0}  # and otherwise 1
_DOTS_PANEL = (2.9, 2.1)  # inches
_MOST_DIFFERENCES = 20


def data(results: Results) -> str:
    """Account for every file."""
    files = results.files
    refused = files[files["status"] != "used"]
    n_used = len(files) - len(refused)
    parts = [markup.paragraph(f"{n_used:,} of {count(len(files), 'file')} gave a walk.")]
    if results.is_anonymous:
        tally = refused["status"].value_counts().items()
        parts.append(markup.items(f"{count(n, 'file')} left out, {status}." for status, n in tally))
        if len(refused):
            parts.append(markup.paragraph("Only a report with names gives each file's cause."))
    elif len(refused):
        parts.append(refusals(refused))
    notes = list(results.notes)
    if results.n_unmatched:
        notes.append(f"No file belongs to {count(results.n_unmatched, 'row')} of the labels.")
    if "strides_kept" in files and (strides := files["strides_kept"].drop(refused.index)).any():
        fewest = f"{strides.min()} to " if strides.min() < strides.max() else ""
        kept = fewest + str(strides.max())
        notes.append(f"Steady strides in a file, which are averaged into its walk: {kept}.")
    parts.append(markup.items(notes))
    if results.person_advice:
        parts.append(f"<pre>{escape(results.person_advice)}</pre>")
    return "".join(parts)


def _sizes(sample: Sample) -> dict[str, str]:
    """Say for each group how many it holds."""
    units = sample.units.groupby(sample.groups, observed=True).nunique()
    noun = ("walk", "walks") if sample.people.hasnans else ("person", "people")
    return {str(group): count(n, *noun) for group, n in units.items()}


def mean_walkers(results: Results) -> str:
    """Play each group's mean walker."""
    sample = results.sample
    cycles = attempt(lambda: _facing_one_way(sample.cycles.tolist()))
    if isinstance(cycles, str):
        return markup.left_out(results.spell(cycles))
    walks_of_person = sample.units.groupby([sample.groups, sample.units], observed=True)
    weights, walkers = 1 / walks_of_person.transform("size").to_numpy(), {}
    for group, size in _sizes(sample).items():
        rows = np.flatnonzero(sample.groups == group)
        walkers[f"{group}\n{size}"] = blend([cycles[row] for row in rows], weights[rows])
    caption = "Each dot is a joint, averaged over people."
    if len(walkers) > 1:
        caption += " All play at one pace."
    if cycles[0].n_dims == 3:
        caption += " Drag to turn the view."
    if cycles[0].n_dims > sample.cycles.iloc[0].n_dims:
        caption += " Depth is an estimate, here and in the models: the cameras did not measure it."
    if sample.is_graded:
        caption += f" For pictures and comparisons, {sample.column} is cut at its median."
    return markup.figure(plotting.play(walkers).html, caption)


def _facing_one_way(cycles: list[Cycle]) -> list[Cycle]:
    return cycles if cycles[0].n_dims == 3 else stack_views(cycles).cycles()


def parameters(results: Results) -> str:
    """Tabulate the gait parameters by group, and draw each person's."""
    sample, comparison = results.sample, results.comparison
    known = [name for name in _PARAMETERS if name in sample.usual_parameters]
    if not known:
        return markup.left_out("These walks give no gait parameter.")
    values = sample.by_person(sample.parameters[known]).groupby(level=0, observed=True)
    means, spreads = values.mean(), values.std()
    cells = {"Parameter": [f"{_name(name)} ({_unit(name)})" for name in known]}
    for group, members in _sizes(sample).items():
        cells[f"{group}\n{members}"] = [
            _mean_and_sd(name, means.loc[group, name], spreads.loc[group, name]) for name in known
        ]
    caption = (
        "Mean ± standard deviation between people. Stance and double support are shares of the "
        "stride, a CV is the variation from stride to stride, and asymmetry is left less right."
    )
    if sample.people.hasnans:
        caption += " A walk whose person is unknown counts as one person."
    if lacking := [words(name) for name in _PARAMETERS if name not in known]:
        caption += (
            f" Left out, since most of these recordings cannot give them: {', '.join(lacking)}."
        )
    if isinstance(comparison, str):
        return markup.table(pd.DataFrame(cells), caption)
    least = comparison.tests.groupby("measure")["p_value"].min()
    cells["Corrected p"] = [p_value(least[name]) if name in least else "" for name in known]
    if len(comparison.pairs) > 1:
        caption += " The p is the least of any pair of groups."
    drawn = [name for name in _DRAWN if name in least]
    panels = [
        figures.svg(partial(_draw_parameter, comparison, name), name, _DOTS_PANEL) for name in drawn
    ]
    dots = "A dot is a person, and a diamond the group's mean with its 95% interval."
    dots += " Lines join one person's means." if "within" in set(comparison.pairs["design"]) else ""
    figure = markup.figure(figures.grid(panels), dots) if panels else ""
    return markup.table(pd.DataFrame(cells), caption) + figure


def _draw_parameter(comparison: GroupComparison, name: str, ax: Axes) -> None:
    plotting.plot_group_parameters(comparison, name, ax=ax)
    if _unit(name) == "%":  # as in the table
        ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:zg}")
        ax.set_ylabel("% of the stride")


def _name(measure: str) -> str:
    return measure[0].upper() + words(measure)[1:]


def _unit(parameter: str) -> str:
    return parameter_unit(parameter) or "%"


def _number(value: float, unit: str, sign: str = "") -> str:
    """Write a value in its unit, and a share in percent."""
    scaled = 100 * value if unit == "%" else value
    return f"{scaled:{sign}z,.{_DECIMALS.get(unit, 1)}f}".replace("-", "\N{MINUS SIGN}")


def _mean_and_sd(name: str, mean: float, sd: float) -> str:
    return " ± ".join(_number(value, _unit(name)) for value in (mean, sd) if pd.notna(value))


def angles(results: Results) -> str:
    """Draw the joint angles over the stride."""
    sample, comparison = results.sample, results.comparison
    known = sample.study.angles.dropna(axis=1, how="all").columns.unique(0).tolist()
    if not known:
        return markup.left_out("Angles take hips, knees and ankles, in 3-D or seen from the side.")
    # The two sides of a joint stand next to each other.
    parts = [name.partition("_")[2] for name in known]
    known.sort(key=lambda name: parts.index(name.partition("_")[2]))
    if isinstance(comparison, str) or comparison.tests["phase"].isna().all():
        plot = partial(plotting.plot_angles, sample.study, by=sample.groups)
        groups, caption = list(_sizes(sample)), "A thin line is a walk, and a thick one the mean."
    else:
        plot = partial(plotting.plot_group_curves, comparison)
        known = [name for name in known if name in set(comparison.tests["measure"])]
        groups = comparison.means["group"].unique().tolist()
        caption = (
            "Each group's mean, with a band of one standard deviation between people. A bar below "
            "the curves marks where groups differ by more than chance would explain."
        )
        if len(comparison.pairs) > 1 and comparison.pairs["reference"].nunique() == 1:
            caption += f" It has the colour of the group that differs from “{groups[0]}”."
    caption += " The stride runs from one strike of that side's heel to the next."
    if not measures_of(sample.cycles.iloc[0]).tilt_known:
        caption += " The pelvis's tilt is unknown, so hip flexion is measured from the vertical."
    return markup.figure(figures.curve_panels(plot, known, groups), caption)


def differences(results: Results) -> str:
    """List where the groups differ, and by how much."""
    comparison = results.comparison
    if isinstance(comparison, str):
        return markup.left_out(results.spell(comparison))
    table = comparison.to_frame()
    found = table[table["significant"]].sort_values("t", key=abs, ascending=False)
    pairs = [
        f"“{pair.group}” against “{pair.reference}”: "
        + (
            f"the same {people(pair.people)}."
            if pair.design == "within"
            else f"{people(pair.people)} against {pair.reference_people} others."
        )
        for pair in comparison.pairs.itertuples()
    ]
    if len(pairs) > 1:
        designs = markup.folded("Who is compared with whom", [*pairs, *comparison.notes])
    else:
        designs = markup.paragraph(" ".join([*pairs, *comparison.notes]), "caption")
    if found.empty:
        return markup.paragraph(findings.differences(results)) + designs
    found = found.assign(turn=found.groupby(["group", "reference"]).cumcount())
    shown = found.sort_values("turn", kind="stable").head(_MOST_DIFFERENCES)
    rows = [
        _difference(row) for row in shown.sort_values(["reference", "group", "turn"]).itertuples()
    ]
    caption = (
        "For an angle, the range is a part of the stride, and the difference is the largest in it. "
        "The effect size d is in standard deviations. Each p is corrected for the number of tests, "
        "but the intervals are not. Nothing here is adjusted for speed or size."
    )
    if len(found) > len(shown):
        caption += f" These are the clearest {len(shown)} of {len(found)} in the downloads."
    return markup.table(pd.DataFrame(rows), caption) + designs


def _difference(row: pd.Series) -> dict[str, str]:
    unit = row.unit or "%"
    value, low, high = (_number(x, unit, "+") for x in (row.difference, row.low, row.high))
    where = "" if pd.isna(row.phase) else f", {100 * row.start:.0f}\N{EN DASH}{row.end:.0%}"
    return {
        "Measure": _name(row.measure) + where,
        "Difference": value + {"degrees": "°", "%": "%"}.get(unit, f" {unit}"),
        "Groups": f"{row.group} \N{MINUS SIGN} {row.reference}",
        "95% interval": f"{low} to {high}",
        "d": _number(row.effect_size, ""),
        "p": p_value(row.p_value),
    }
