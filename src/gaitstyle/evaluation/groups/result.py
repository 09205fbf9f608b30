"""The result of a comparison of groups, as tables and in words."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gaitstyle.core import Estimate, Saveable, count, describe_stretch, some, stretches

#: The chance of any false finding in a whole comparison.
LEVEL = 0.05
_MOST_PRINTED = 12  # findings for each pair of groups


@dataclass(frozen=True, eq=False, repr=False)
class GroupComparison(Saveable):
    """The result of :func:`compare_groups`. It holds no ids of people or files.

    Attributes
    ----------
    label : str
        The name of the column that was compared, or ``"group"``.
    pairs : DataFrame
        A row for each ``group`` and the ``reference`` that it is compared with: the ``design``
        (``"between"`` or ``"within"`` people), ``people``, ``reference_people``, the number of
        ``relabellings``, whether those are all (``exact``), and the ``least_p`` that they allow.
    tests : DataFrame
        A row for each pair and parameter, and for each ``phase`` (a share of the stride) of each
        curve. Its other columns are those of :meth:`to_frame`.
    means : DataFrame
        A row for each ``group``, ``measure`` and ``phase``: the ``mean`` over ``people``, its 95%
        interval from ``low`` to ``high``, and their ``sd``.
    parameters : DataFrame
        Each person's mean parameters, indexed by group and by a number for the person.
    notes : tuple of str
        Who and what was left out.

    Examples
    --------
    >>> result = gs.evaluation.compare_groups(gs.datasets.make_study(20), "sex")  # simulated
    >>> result.pairs[["group", "reference", "design", "people"]]
      group reference   design  people
    0     M         F  between      10
    >>> findings = result.to_frame().query("significant")
    """

    label: str
    pairs: pd.DataFrame
    tests: pd.DataFrame
    means: pd.DataFrame
    parameters: pd.DataFrame
    notes: tuple[str, ...] = ()

    @property
    def p_value(self) -> float:
        """The corrected p-value of the hypothesis that the groups differ in nothing."""
        return float(self.tests["p_value"].min())

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each parameter, and for each stretch of a curve where groups differ.

        A curve without such a stretch has one row, for the phase that comes closest.

        Returns
        -------
        DataFrame
            - ``group``, ``reference``, ``measure`` and its ``unit``.
            - ``start`` and ``end``: the stretch's first and last phase, as shares of the stride.
              One that spans the heel strike ends before it starts.
            - ``phase``: where in the stretch the difference is largest.
            - ``difference`` (group less reference) at that phase, with its 95% interval from
              ``low`` to ``high``. Intervals are not corrected for the number of measures.
            - ``effect_size`` (Cohen's d) from ``effect_low`` to ``effect_high``, and ``t``.
            - ``p_value``: the least in the stretch, corrected for all measures and pairs.
            - ``significant``: whether that is 0.05 or less.
            - ``people`` and ``reference_people``: how many have the measure.
        """
        tests, rows = self.tests, []
        phases, p_values = tests["phase"].to_numpy(), tests["p_value"].to_numpy()
        sizes, t = np.abs(tests[["difference", "t"]].to_numpy().T)
        signs = (np.sign(tests["difference"]) * tests["significant"]).to_numpy()
        for at in _rows_by_measure(tests):
            found = [at[stretch] for stretch in stretches(signs[at])]
            for own in found:
                peak = own[sizes[own].argmax()]
                rows.append((peak, phases[own[0]], phases[own[-1]], p_values[own].min()))
            if not found:
                closest = at[np.lexsort([-t[at], p_values[at]])[0]]
                rows.append((closest, np.nan, np.nan, p_values[closest]))
        peaks, starts, ends, least = map(np.array, zip(*rows, strict=True))
        table = tests.iloc[peaks].reset_index(drop=True)
        table.insert(table.columns.get_loc("phase"), "start", starts)
        table.insert(table.columns.get_loc("phase"), "end", ends)
        return table.assign(p_value=least)

    def __repr__(self) -> str:
        table = self.to_frame()
        is_curve = table["phase"].notna()
        curves = count(table.loc[is_curve, "measure"].nunique(), "curve")
        parameters = count(table.loc[~is_curve, "measure"].nunique(), "parameter")
        lines = [f"Comparison by {self.label}; p is corrected for {curves} and {parameters}"]
        if len(self.pairs) > 1:
            lines[0] += f" in {len(self.pairs)} pairs of groups"
        for pair in self.pairs.itertuples():
            own = table[(table["group"] == pair.group) & (table["reference"] == pair.reference)]
            lines += [_heading(pair), *(f"  {line}" for line in _findings(pair, own))]
        return "\n".join([*lines, *self.notes])


def _rows_by_measure(tests: pd.DataFrame) -> list[np.ndarray]:
    keys = tests[["group", "reference", "measure"]].to_numpy()
    changes = np.flatnonzero((keys[1:] != keys[:-1]).any(axis=1)) + 1
    return np.split(np.arange(len(tests)), changes)


def _heading(pair: Any) -> str:
    if pair.design == "within":
        return f"{pair.group} against {pair.reference}, within {pair.people} people:"
    return (
        f"{pair.group} ({pair.people} people) against {pair.reference} "
        f"({pair.reference_people} other people):"
    )


def _findings(pair: Any, table: pd.DataFrame) -> list[str]:
    if pair.least_p > LEVEL:
        way_out = "add people" if pair.exact else "raise n_permutations"
        return [f"No difference can reach p = {LEVEL}, only {pair.least_p:.2g}: {way_out}."]
    found = table[table["significant"]].sort_values("t", key=abs, ascending=False)
    if found.empty:
        return [
            f"No difference is significant (least p = {table['p_value'].min():.2g}). The intervals "
            "in to_frame() say how large one might still be."
        ]
    lines = [_sentence(row) for row in found[:_MOST_PRINTED].itertuples()]
    if len(rest := found[_MOST_PRINTED:]):
        names = some(name.replace("_", " ") for name in rest["measure"].unique())
        lines.append(f"to_frame() has {len(rest)} more, in {names}.")
    return lines


def _sentence(row: Any) -> str:
    sign = np.sign(row.difference)
    size = Estimate(abs(row.difference), *sorted([sign * row.low, sign * row.high]))
    decimals = max(0, 1 - int(np.floor(np.log10(size.value))))  # two significant digits
    amount = f"{size:.{decimals}f}".replace(" (", f" {row.unit} (" if row.unit else " (")
    claim = f"{row.measure.replace('_', ' ').capitalize()} is {'higher' if sign > 0 else 'lower'}"
    if np.isnan(row.phase):
        claim += f" by {amount}"
    else:
        claim += f" {describe_stretch(row.start, row.end)}, by up to {amount}"
    return f"{claim}; d = {row.effect_size:.1f}, p = {row.p_value:.2g}."
