"""From entries to a study: leave out duplicates and odd walks, and account for every file."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from gaitstyle.core import FOOT_JOINTS, JOINTS, Cycle, count, some, with_far_arm
from gaitstyle.study import bodies
from gaitstyle.study.duplicates import find_duplicates, trace_cycle
from gaitstyle.study.entries import Entry
from gaitstyle.study.study import USED, Study, describe

_log = logging.getLogger("gaitstyle")

# Up to this share, walks that differ from the rest are taken for mishaps. Beyond it they are a
# part of the study, perhaps all its patients, and leaving them out is the user's decision.
_MOST_ODD = 0.25
_FINDINGS = {
    "scheme": object,
    "sources": object,
    "joints": "Int64",
    "strides_kept": "Int64",
    "strides_rejected": "Int64",
    "rejections": object,
    "gaps_filled": "Int64",
    "stride_time": float,
    "setting": object,
    "gait": object,
    "tilt": float,
    "slope": float,
    "picture": object,
    "visits": "Int64",
}


def assemble(
    entries: list[Entry],
    labels: pd.DataFrame,
    *,
    unmatched: pd.DataFrame | None = None,
    notes: Sequence[str] = (),
    uniform: bool | None = None,
    keep_duplicates: bool = False,
) -> Study:
    """Make the study of `entries`, whose positions index the `labels` (file, person ...)."""
    people = dict(zip(labels["file"], labels["person"], strict=True))
    doubts = _screen_duplicates(entries, people, keep_duplicates)
    if cause := next((e.cause for e in entries if "pip install" in (e.cause or "")), None):
        doubts.append(f"Some files need a package that is not installed: {cause}")
    if uniform is not False:
        _keep_one_gait(entries)
        doubts += _make_uniform(entries, 1.0 if uniform else _MOST_ODD)

    used = [i for i, entry in enumerate(entries) if entry.cycle is not None]
    study = Study(
        cycles=[entry.cycle for entry in entries if entry.cycle is not None],
        labels=labels.loc[used].reset_index(drop=True),
        report=_report(entries, people),
        unmatched=pd.DataFrame() if unmatched is None else unmatched,
        notes=(*notes, *doubts),
    )
    if tally := Counter(entry.status for entry in entries if entry.status != USED):
        causes = ", ".join(f"{status}: {n}" for status, n in tally.items())
        left_out = f"{tally.total()} of {count(len(entries), 'file')} left out ({causes})"
        doubts.insert(0, f"{left_out}; the study's report says why.")
    for doubt in [*doubts, *bodies.summarize(study.body_check)]:
        _log.warning(doubt)
    return study


def _cycles(entries: list[Entry]) -> dict[str, Cycle]:
    return {entry.file: entry.cycle for entry in entries if entry.cycle is not None}


def _screen_duplicates(entries: list[Entry], people: dict[str, Any], keep: bool) -> list[str]:
    """Name the repeated recordings; return a warning if one is filed under two people."""
    # The original has the most joints and the shortest name: "walk.c3d", not "walk - Copy.c3d".
    cycles = _cycles(entries)
    by_file = {entry.file: entry for entry in entries}
    files = sorted(cycles, key=lambda file: (-len(cycles[file].names), len(file)))
    originals = find_duplicates(
        {file: trace for file in files if (trace := by_file[file].trace)},
        {file: trace_cycle(cycles[file]) for file in files},
    )
    misfiled = []
    for copy, original in originals.items():
        cause = f"A duplicate of {original}."
        pair = people[copy], people[original]
        if not any(map(pd.isna, pair)) and pair[0] != pair[1]:
            misfiled.append(f"{original} and {copy}")
            by_file[original].notes.append(f"Its duplicate {copy} is filed under {pair[0]}.")
        if keep:
            by_file[copy].notes.append(cause)
        else:
            by_file[copy].leave_out("duplicate", cause)
    return [f"One recording is filed under two people: {some(misfiled, '; ')}."] if misfiled else []


def _keep_one_gait(entries: list[Entry]) -> None:
    """Leave out the recordings of any but the commonest gait, such as runs among walks."""
    named = [entry for entry in entries if entry.cycle is not None and entry.findings.get("gait")]
    gaits = Counter(entry.findings["gait"] for entry in named)
    usual = max(sorted(gaits), key=lambda gait: (gaits[gait], gait == "walking"), default=None)
    for entry in named:
        if (gait := entry.findings["gait"]) != usual:
            entry.leave_out(
                "other gait",
                f"Its gait is {gait!r}, and the study's {usual!r}. uniform=False keeps both, and "
                f"preprocessor=GaitPreprocessor(gait={gait!r}) makes a study of the former.",
            )


def _make_uniform(entries: list[Entry], most_odd: float) -> list[str]:
    """Give all cycles one kind and one set of joints; return what the user should know."""
    cycles = _cycles(entries)
    if not cycles:
        return []
    kind = Counter((c.n_dims, c.unit) for c in cycles.values()).most_common(1)[0][0]
    peers = {file: c for file, c in cycles.items() if (c.n_dims, c.unit) == kind}
    # A side view hides the far arm, and which that is depends on the way that the walker goes.
    shown = {file: with_far_arm(cycle) for file, cycle in peers.items()}
    counts = Counter(joint for own in shown.values() for joint in own)
    shared = [joint for joint in (*JOINTS, *FOOT_JOINTS) if counts[joint] > len(peers) / 2]
    joints = tuple(shared) or next(iter(peers.values())).names
    odd = {}
    for file, cycle in cycles.items():
        if (cycle.n_dims, cycle.unit) != kind:
            usual = f"{kind[0]}-D, {kind[1] or 'no unit'}"
            odd[file] = "other kind", f"It is {describe(cycle)}; most walks are {usual}."
        elif missing := [joint for joint in joints if joint not in shown[file]]:
            odd[file] = "missing joints", f"It lacks {', '.join(missing)}, which most walks have."

    if len(odd) > most_odd * len(cycles):
        for entry in entries:
            if entry.file in odd:
                entry.notes.append(odd[entry.file][1])
        return [
            f"{len(odd)} of {len(cycles)} walks differ from the rest in joints, unit or "
            "dimensions. All are kept as they are; uniform=True leaves these out, for a model."
        ]

    dropped: dict[str, None] = {}
    for entry in entries:
        if entry.file in odd:
            status, cause = odd[entry.file]
            entry.leave_out(status, f"{cause} uniform=False keeps it.")
        elif entry.cycle is not None and entry.cycle.names != joints:
            if extra := [joint for joint in entry.cycle.names if joint not in joints]:
                entry.notes.append(f"Dropped {', '.join(extra)}, which too many walks lack.")
                dropped |= dict.fromkeys(extra)
            entry.cycle = entry.cycle.select([j for j in joints if j in entry.cycle.names])
    note = f"Dropped {', '.join(dropped)}, which half of the walks or more lack."
    return [note] if dropped else []


def _report(entries: list[Entry], people: dict[str, Any]) -> pd.DataFrame:
    report = pd.DataFrame(
        {
            "file": [entry.file for entry in entries],
            "person": [people.get(entry.file) for entry in entries],
            "status": [entry.status for entry in entries],
            "cause": [entry.cause or "" for entry in entries],
            "note": [" ".join(entry.notes) for entry in entries],
        }
    )
    for name in dict.fromkeys([*_FINDINGS, *(name for e in entries for name in e.findings)]):
        values = [entry.findings.get(name) for entry in entries]
        report[name] = pd.Series(values, dtype=_FINDINGS.get(name))
    return report
