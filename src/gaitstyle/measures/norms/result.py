"""Where one walk departs from a norm, as tables and in words."""

from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from gaitstyle.core import Estimate, Floats, Saveable, describe_stretch, stretches
from gaitstyle.measures.comparable import parameter_unit
from gaitstyle.measures.norms.fitting import Norm
from gaitstyle.measures.norms.profiles import PARAMETERS, Profiles, is_angle, sided_names
from gaitstyle.measures.walk import known_mean

#: A value this many standard deviations from the norm, or more, is outside its band.
BAND = 2
_MOST_PRINTED = 6


@dataclass(frozen=True, eq=False, repr=False)
class Deviation(Saveable):
    """The result of :meth:`NormativeModel.explain`.

    Attributes
    ----------
    deviation : float
    percentile : Estimate
        Among held-out controls, with the 95% interval that `n_controls` people allow.
    n_controls : int
    partial_gait_profile_score : float
        In degrees.
    scores : DataFrame
        Each measure's root-mean-square ``z``, and the ``control_z`` that 95% of the held-out
        controls' walks stay under.
    curves : DataFrame
        A row for each ``phase`` of each angle, and for each parameter (phase NaN): the ``measure``,
        its ``value``, the ``norm``, its ``sd``, ``z``, and whether that is ``outside`` -2 to 2.
    notes : tuple of str

    Examples
    --------
    >>> study = gs.datasets.make_study(12)  # simulated
    >>> model = gs.NormativeModel().fit(study.select(study.labels["person"] != "P01"))
    >>> model.explain(study[0])
    Deviation ...: percentile ... (95% interval ... to ...) among 11 held-out controls
    ...
    """

    deviation: float
    percentile: Estimate
    n_controls: int
    partial_gait_profile_score: float
    scores: pd.DataFrame
    curves: pd.DataFrame
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.__dict__["percentile"] = Estimate(*self.percentile)

    def _to_save(self) -> Self:
        saved = copy(self)
        saved.__dict__["percentile"] = tuple(self.percentile)
        return saved

    def to_frame(self) -> pd.DataFrame:
        """Return a row a measure, the most deviant first.

        Returns
        -------
        DataFrame
            The ``measure`` with its ``z`` and ``control_z``. For an angle or a parameter also the
            ``rms`` distance from the norm (an angle's Gait Variable Score), and the ``unit``. For
            an angle, the ``start`` and ``end`` of the stretch outside the band that deviates most,
            and the largest ``difference`` in it; for a parameter, its difference.
        """
        rows = {name: {"measure": name, **own} for name, own in self.scores.iterrows()}
        for name, own in self.curves.groupby("measure", sort=False):
            offsets, z = (own["value"] - own["norm"]).to_numpy(), own["z"].to_numpy()
            rows[name]["rms"] = np.sqrt(np.mean(offsets**2))
            if name in PARAMETERS:
                rows[name] |= {"unit": parameter_unit(name), "difference": offsets[0]}
                continue
            rows[name]["unit"] = "degrees"
            if found := stretches(np.sign(z) * own["outside"].to_numpy()):
                worst = max(found, key=lambda stretch: np.sum(z[stretch] ** 2))
                start, end = own["phase"].to_numpy()[worst[[0, -1]]]
                rows[name] |= {
                    "start": start,
                    "end": end,
                    "difference": max(offsets[worst], key=abs),
                }
        columns = ["measure", "z", "control_z", "rms", "unit", "start", "end", "difference"]
        table = pd.DataFrame(list(rows.values()), columns=columns)
        return table.sort_values("z", ascending=False, ignore_index=True)

    def __repr__(self) -> str:
        rank = (
            "no percentile"
            if np.isnan(self.percentile.value)
            else f"percentile {self.percentile:.1f}"
        )
        lines = [
            f"Deviation {self.deviation:.2f}: {rank} among {self.n_controls} held-out controls",
            f"Partial Gait Profile Score: {self.partial_gait_profile_score:.1f} degrees",
            "Furthest from the norm (in brackets, what 95% of the controls' walks stay under):",
        ]
        for row in self.to_frame()[:_MOST_PRINTED].itertuples():
            name = row.measure.replace("_", " ").capitalize()
            line = f"  {name}, z = {row.z:.1f} ({row.control_z:.1f})"
            if not np.isnan(row.difference):
                direction = "higher" if row.difference > 0 else "lower"
                amount = f"{abs(row.difference):.3g} {row.unit}".strip()
                if row.measure in PARAMETERS:
                    line += f": {direction} by {amount}"
                else:
                    line += (
                        f": {direction} {describe_stretch(row.start, row.end)}, by up to {amount}"
                    )
            lines.append(line)
        return "\n".join([*lines, *self.notes])


def curve_table(norms: dict[str, Norm], profiles: Profiles, terms: Floats) -> pd.DataFrame:
    """Return ``Deviation.curves`` for the first walk."""
    tables = []
    for name, norm in norms.items():
        if not (is_angle(name) or name in PARAMETERS):
            continue
        mean, sd = (values[0, 0] for values in norm.expect(terms))
        phases = np.arange(len(mean)) / len(mean) if is_angle(name) else np.nan
        for measure, values in zip(sided_names(name), profiles[name][0], strict=False):
            columns = {"measure": measure, "phase": phases, "value": values, "norm": mean, "sd": sd}
            tables.append(pd.DataFrame(columns | {"z": (values - mean) / sd}))
    table = pd.concat(tables, ignore_index=True)
    table = table[table.groupby("measure")["z"].transform(lambda z: z.notna().all())]
    return table.assign(outside=table["z"].abs() >= BAND).reset_index(drop=True)


def partial_profile_scores(norms: dict[str, Norm], profiles: Profiles, terms: Floats) -> Floats:
    """Return the root-mean-square distance from the norm over the legs and the pelvis."""
    squares, weights = [], []
    for name, norm in norms.items():
        if is_angle(name) and not name.startswith("trunk"):
            squares += list(np.square(profiles[name] - norm.expect(terms)[0]).mean(axis=2).T)
            weights += [0.5 if name.startswith("pelvic") else 1] * 2  # There is one pelvis.
    shares = np.where(np.isnan(squares), np.nan, np.array(weights)[:, None])
    return np.sqrt(known_mean(shares * squares) / known_mean(shares))
