"""One file on its way into a study: read it, preprocess it, and keep what happened."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from gaitstyle.core import (
    Cycle,
    InputError,
    NoGaitError,
    ReadError,
    Recording,
    SkeletonError,
    parallel_map,
)
from gaitstyle.measures import measure_analysis
from gaitstyle.preprocessing import GaitPreprocessor, JointMapping
from gaitstyle.study.duplicates import Trace, trace_recording
from gaitstyle.study.privacy import without_folders
from gaitstyle.study.study import USED

#: A recording, or a function that reads one.
Unread: TypeAlias = Recording | Callable[[], Recording]
Walk: TypeAlias = Cycle | Unread

_REFUSALS = {
    ReadError: "unreadable",
    OSError: "unreadable",
    SkeletonError: "no skeleton",
    NoGaitError: "no gait",
}


@dataclass
class Entry:
    """One file on its way into a study. It keeps the cycle, never the recording."""

    file: str
    cycle: Cycle | None = None
    status: str = USED
    cause: str | None = None
    notes: list[str] = field(default_factory=list)
    findings: dict[str, Any] = field(default_factory=dict)
    trace: Trace | None = None
    mapping: JointMapping | None = None

    def leave_out(self, status: str, cause: str) -> None:
        """Drop the cycle, unless an earlier step has."""
        if self.status == USED:
            self.cycle, self.status, self.cause = None, status, cause


def analyze_walks(
    walks: Mapping[str, Walk],
    preprocessor: GaitPreprocessor | None,
    n_jobs: int | None,
    progress: bool,
) -> list[Entry]:
    """Read and preprocess each walk, with one recording a worker in memory at a time."""
    preprocessor = GaitPreprocessor() if preprocessor is None else preprocessor
    if not isinstance(preprocessor, GaitPreprocessor):
        raise InputError(f"preprocessor must be a GaitPreprocessor; got {preprocessor!r}.")
    preprocessor.fit([])  # A wrong setting is no fault of the files.
    entries = {file: Entry(file, walk) for file, walk in walks.items() if isinstance(walk, Cycle)}
    jobs = [(file, walk, preprocessor) for file, walk in walks.items() if file not in entries]
    analyzed = parallel_map(analyze_walk, jobs, n_jobs, title="Reading", progress=progress)
    entries |= {entry.file: entry for entry in analyzed}
    return [entries[file] for file in walks]


def read(walk: Unread) -> Recording:
    """Return the recording that `walk` is or reads."""
    return walk() if callable(walk) else walk


def analyze_walk(file: str, walk: Unread, preprocessor: GaitPreprocessor) -> Entry:
    """Read and preprocess one walk; whatever goes wrong ends up in the entry."""
    entry = Entry(file)
    try:
        recording = read(walk)
        entry.notes += recording.notes
        analysis = preprocessor.analyze(recording)
        entry.findings, entry.mapping = analysis.summary(), analysis.mapping
        if note := entry.findings.pop("note", None):
            entry.notes.append(note)
        if analysis.cycle is None:
            raise analysis.error or NoGaitError(f"{file} holds no gait.")
        entry.cycle = analysis.cycle.replace(measures=measure_analysis(analysis))
        if analysis.joints is not None and analysis.mapping and analysis.cycle.duration:
            is_3d = recording.n_dims == 3
            joints = analysis.joints if is_3d else _unrepaired(recording, analysis.mapping)
            entry.trace = trace_recording(joints, analysis.cycle.duration)
    except Exception as error:  # Whatever one file sets off, the other files are still wanted.
        status = next((s for kind, s in _REFUSALS.items() if isinstance(error, kind)), "failed")
        entry.leave_out(status, without_folders(str(error) or repr(error)))
    return entry


def _unrepaired(recording: Recording, mapping: JointMapping) -> Recording:
    """Return the keypoints that are joints. Repairs of their swaps differ in a filtered copy."""
    points = {joint: own[0] for joint, own in mapping.sources.items() if len(own) == 1}
    positions = recording.positions[:, [*map(recording.names.index, points.values())]]
    return Recording(positions, list(points), recording.rate)
