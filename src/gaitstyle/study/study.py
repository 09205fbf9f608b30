"""The study: cycles, their labels, and an account of every file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from typing import overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gaitstyle.core import Bools, Cycle, InputError, Saveable, column, count, some
from gaitstyle.measures import measures_of, with_height
from gaitstyle.study import advice, bodies, notebook, privacy
from gaitstyle.synthesis import mirror

USED = "used"
_NOT_SELECTED = "not selected"  # a status in files of format 1
_SELECTION = "This is a selection from a larger study."
_ACCOUNT = ["person", "status", "cause"]


@dataclass(frozen=True, eq=False, repr=False)
class Study(Sequence[Cycle], Saveable):
    """Cycles, their labels, and an account of every file.

    :func:`gaitstyle.load_study` makes one from a folder, and :func:`build_study` from walks in
    memory. It is a sequence of cycles, so whatever takes cycles takes a study.

    Attributes
    ----------
    cycles : list of Cycle
        One for each file that was used.
    labels : DataFrame
        A row a cycle: ``file`` (its path in the folder), ``person`` (missing where it is not
        known), and the table's columns.
    report : DataFrame
        A row a file: its ``status``, the ``cause`` if it was left out, a ``note``, and what
        preprocessing found.
    unmatched : DataFrame
        The rows of the label table that belong to no file, indexed by their id. They are not saved.
    notes : tuple of str
        What concerns the study as a whole, such as the column that joined files and labels.

    Examples
    --------
    >>> study = gs.datasets.make_study(n_people=4, n_walks=2)
    >>> women = study.select(study.labels["sex"] == "F")
    >>> len(women), women.labels["person"].tolist()
    (4, ['P01', 'P01', 'P03', 'P03'])
    """

    cycles: list[Cycle]
    labels: pd.DataFrame
    report: pd.DataFrame
    unmatched: pd.DataFrame
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.cycles)

    def __iter__(self) -> Iterator[Cycle]:
        return iter(self.cycles)

    @overload
    def __getitem__(self, index: int) -> Cycle: ...
    @overload
    def __getitem__(self, index: slice) -> list[Cycle]: ...
    def __getitem__(self, index: int | slice) -> Cycle | list[Cycle]:
        return self.cycles[index]

    @property
    def left_out(self) -> pd.DataFrame:
        """The file, status and cause of each file that gave the study no cycle."""
        return self.report.loc[self.report["status"] != USED, ["file", "status", "cause"]]

    @property
    def parameters(self) -> pd.DataFrame:
        """A row a cycle: the mean, variability and asymmetry of its walk's strides.

        :class:`~gaitstyle.core.Measures` describes the columns.
        """
        rows = [dict(measures_of(cycle).parameters) for cycle in self.cycles]
        return pd.DataFrame(rows, index=self.labels.index)

    @property
    def angles(self) -> pd.DataFrame:
        """A row a cycle, and a column for each ``angle`` and ``phase``: mean curves in degrees.

        So ``study.angles["left_knee_flexion"]`` has the shape (cycles, phases).
        """
        measures = [measures_of(cycle) for cycle in self.cycles]
        if not measures:
            return pd.DataFrame()
        names, n_phases = measures[0].angle_names, len(measures[0].angles)
        phases = np.arange(n_phases) / n_phases
        columns = pd.MultiIndex.from_product([names, phases], names=["angle", "phase"])
        rows = np.array([own.angles.T.ravel() for own in measures])
        return pd.DataFrame(rows, index=self.labels.index, columns=columns)

    @cached_property
    def person_advice(self) -> str:
        """The arguments that would tell this study who walks; empty if it knows."""
        return advice.advise(self.labels, self.cycles) if self.labels["person"].hasnans else ""

    @property
    def body_check(self) -> pd.DataFrame:
        """The walks whose bodies contradict ``labels["person"]``, to be looked at.

        A row a ``finding``: ``"one body"`` for two people who look like one, and ``"two bodies"``
        for a person who looks like two. ``person``, ``file``, ``other_person`` and ``other_file``
        name two walks that show it. Two walks of one person lie at a ``distance`` of about 1.
        It takes 3-D cycles of three people or more.
        """
        return bodies.check_bodies(self.cycles, self.labels)

    def to_frame(self) -> pd.DataFrame:
        """Return a row a cycle: its labels, then what preprocessing found in its file."""
        findings = self.report.drop(columns=_ACCOUNT)
        return self.labels.merge(findings, on="file", how="left", suffixes=("", "_found"))

    def select(self, keep: ArrayLike) -> "Study":
        """Return the study of some cycles, such as ``study.select(study.labels.age > 60)``.

        It holds nothing of the other people: not in its report, notes or categories.

        Parameters
        ----------
        keep : array_like of bool, of shape (cycles,)
            A missing value counts as False. A Series with the rows of `labels` in another order
            is matched by its index.
        """
        kept = self._mask("keep", keep)
        labels = privacy.own_labels(self.labels[kept].reset_index(drop=True))
        was_used = self.report["status"].isin([USED, _NOT_SELECTED])
        return Study(
            cycles=[self.cycles[i] for i in np.flatnonzero(kept)],
            labels=labels,
            report=privacy.own_report(self.report, labels, was_used),
            unmatched=pd.DataFrame(),
            notes=tuple(dict.fromkeys([*privacy.general_notes(self.notes), _SELECTION])),
        )

    def mirror(self, where: ArrayLike) -> "Study":
        """Return the study with some cycles mirrored, so that all affected sides are the same one.

        Parameters
        ----------
        where : array_like of bool, of shape (cycles,)
            Such as ``study.labels["affected"] == "right"``; otherwise as for :meth:`select`.

        Returns
        -------
        Study
            Its labels are as they were, with a new column ``mirrored``.

        Examples
        --------
        >>> study = gs.datasets.make_study(n_people=3, n_walks=1)
        >>> study.mirror(study.labels["person"] == "P02").labels["mirrored"].tolist()
        [False, True, False]
        """
        chosen = self._mask("where", where)
        cycles = [mirror(c) if is_chosen else c for c, is_chosen in zip(self, chosen, strict=True)]
        labels = self.labels.assign(mirrored=chosen != self.labels.get("mirrored", False))
        return replace(self, cycles=cycles, labels=labels)

    def with_height(self, height: str | ArrayLike) -> "Study":
        """Return the study with speeds and lengths for its videos and other walks without a scale.

        Parameters
        ----------
        height : str, float or array_like of shape (cycles,)
            A column of `labels`, or the walkers' heights, in m, cm or mm. Where one is missing,
            the walk stays as it is; so does any that was measured in mm.

        Examples
        --------
        >>> cycles, people = gs.datasets.make_walkers(2)  # simulated
        >>> study = gs.study.build_study([cycle.replace(unit=None) for cycle in cycles], people)
        >>> study.with_height("height").parameters["speed"].notna().tolist()
        [True, True]
        """
        heights = np.asarray(column(self, "height", height), dtype=object)
        if heights.shape not in ((), (len(self),)):
            raise InputError(f"height must be one number, or one for each of {len(self)} cycles.")
        cycles = map(_with_height, self, np.broadcast_to(heights, len(self)), self.labels["file"])
        return replace(self, cycles=list(cycles))

    def _mask(self, name: str, values: ArrayLike) -> Bools:
        mask = pd.Series(values).convert_dtypes()
        if len(mask) != len(self) or not pd.api.types.is_bool_dtype(mask):
            raise InputError(
                f"{name} must hold True or False for each of the {len(self)} cycles; "
                f"got {len(mask)} values of type {mask.dtype}."
            )
        if set(mask.index) == set(self.labels.index):
            mask = mask.loc[self.labels.index]
        return mask.fillna(False).to_numpy(bool)

    def _to_save(self) -> "Study":
        is_old_selection = (self.report["status"] == _NOT_SELECTED).any()
        study = self.select(np.ones(len(self), dtype=bool)) if is_old_selection else self
        report = study.report.copy()
        report["cause"] = report["cause"].map(privacy.without_folders)
        labels = privacy.own_labels(study.labels, cut_paths=True)
        return replace(study, labels=labels, report=report, unmatched=pd.DataFrame())

    def __repr__(self) -> str:
        n_people = 0 if self.labels["person"].hasnans else self.labels["person"].nunique()
        people = f" of {count(n_people, 'person', 'people')}" if n_people else ""
        lines = [f"Study: {count(len(self), 'cycle')}{people}, {count(len(self.report), 'file')}"]
        if kinds := Counter(map(describe, self.cycles)).most_common():
            lines.append("cycles: " + some((f"{n} in {k}" for k, n in kinds), "; "))
        if columns := self.labels.columns.drop(["file", "person"]).tolist():
            lines.append(f"labels: {some(columns, most=12)}")
        for status, rows in self.left_out.groupby("status", sort=False):
            lines.append(f"left out, {status} ({len(rows)}): {some(rows['file'])}")
        if len(self.unmatched):
            ids = self.unmatched.index
            lines.append(f"label rows without a file ({len(ids)}): {some(ids.unique())}")
        lines += [*self.notes, *bodies.summarize(self.body_check)]
        if n_unknown := self.labels["person"].isna().sum():
            lines.append(f"The person of {count(n_unknown, 'file')} is unknown.")
            lines += self.person_advice.splitlines()
        return "\n  ".join(lines)

    def _repr_html_(self) -> str:
        walkers = notebook.some_walkers(self.cycles, self.labels)
        summary = f'<pre style="word-break: normal">{escape(repr(self))}</pre>'
        return f"{summary}{walkers}{notebook.refusals(self.left_out)}"


def _with_height(cycle: Cycle, height: float, file: str) -> Cycle:
    if pd.isna(height):
        return cycle
    try:
        return cycle.replace(measures=with_height(measures_of(cycle), height))
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def describe(cycle: Cycle) -> str:
    """Say what kind of cycle this is."""
    return f"{cycle.n_dims}-D, {len(cycle.names)} joints, {cycle.unit or 'no unit'}"
