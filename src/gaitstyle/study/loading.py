"""From a folder and a label table to a study."""

import re
from fnmatch import fnmatchcase
from functools import partial
from os import PathLike
from pathlib import Path
from posixpath import basename
from typing import Any

import joblib
import pandas as pd

from gaitstyle import io
from gaitstyle.core import InputError, ReadError, Recording, check_choice, fold, some
from gaitstyle.preprocessing import GaitPreprocessor
from gaitstyle.study import tables
from gaitstyle.study.assembly import assemble
from gaitstyle.study.bodies import MISFIT_OF_SINGLES, misfits
from gaitstyle.study.entries import analyze_walks
from gaitstyle.study.labels import label_files
from gaitstyle.study.paths import compile_pattern
from gaitstyle.study.people import joins_several
from gaitstyle.study.sources import measure_alike
from gaitstyle.study.study import Study

_MOST_VIDEOS_AT_ONCE = 8  # by default; each worker holds a pose model of some 400 MB


def load_study(
    folder: str | PathLike[str],
    labels: str | PathLike[str] | pd.DataFrame | None = None,
    *,
    pattern: str | re.Pattern[str] | None = None,
    id_column: str | None = None,
    person_from: str | re.Pattern[str] | None = None,
    preprocessor: GaitPreprocessor | None = None,
    uniform: bool | None = None,
    keep_duplicates: bool = False,
    n_jobs: int | None = None,
    progress: bool = True,
    rate: float | None = None,
    **read_options: Any,
) -> Study:
    r"""Turn each recording in a folder into a cycle, and join it to its labels.

    A file that cannot be used never stops the others: the study's report gives the cause.

    Parameters
    ----------
    folder : path
        Searched with its subfolders, for every format that :func:`gaitstyle.read` knows. Videos
        are read only if no other recording is among the files that `pattern` takes.
    labels : path or DataFrame, optional
        A table with a row a person or a row a file. A relative path is looked for in the working
        directory and in `folder`.
    pattern : str, optional
        Which files to take. Either wildcards, such as ``"*Positions*.csv"``, or a regular
        expression with named groups, such as ``r"(?P<person>\w+)/(?P<pace>fast|slow)"``. Each
        group becomes a column of the labels, and joins the table's column of the same name.
    id_column : str, optional
        The column of file names, or of ids that are a part of the files' names or paths. By
        default, the one that fits the files.
    person_from : str, optional
        The column that says who walks, or a regular expression that finds it in a file's path,
        such as ``r"^(\w+?)_"``. By default, a column such as ``subject``, else a name in the
        path such as ``P01`` or ``sub-01``, else an id that joins several files. Otherwise the
        person is missing, and the printed study says what to pass.
    preprocessor : GaitPreprocessor, optional
        How recordings become cycles.
    uniform : bool, optional
        True leaves out the walks that differ from most in unit or dimensions, or lack a joint
        that most have, so that the cycles go straight into a model. False keeps every cycle as it
        is. The default leaves them out if they are at most a quarter of the walks.
        Only False keeps several gaits, such as walking and running, in one study.
    keep_duplicates : bool
        Keep a recording that repeats another. The report names it either way.
    n_jobs : int, optional
        Files to work on at once, as in joblib; -1 uses every core. By default one, but videos that
        MediaPipe reads get a core each, up to 8.
    progress : bool
        Show a progress bar when loading takes more than a second.
    rate : float, optional
        Frames a second, for the files that state none, or none that can be used.
    **read_options
        Passed to :func:`gaitstyle.read`, such as `unit` or `aspect`, or for videos `pose` and
        `cache`.

    Returns
    -------
    Study

    Raises
    ------
    GaitError
        If the folder holds no recording, or the table cannot be read or fits no file.

    Examples
    --------
    >>> cycles, people = gs.datasets.make_walkers(n_people=3)
    >>> for cycle, person in zip(cycles, people["person"]):
    ...     _ = gs.write(gs.synthesis.unroll(cycle, 4, 30), f"{person}_walk.trc")
    >>> gs.load_study(".", labels=people[["person", "sex"]]).labels
               file person sex
    0  P01_walk.trc    P01   F
    1  P02_walk.trc    P02   M
    2  P03_walk.trc    P03   F
    """
    check_choice("uniform", uniform, (None, True, False))
    read_options = {
        "default_rate": rate,
        "progress": progress and n_jobs in (None, 1),
    } | read_options
    io.check_read_options(**read_options)  # A wrong option is no fault of the files.
    root = Path(folder).expanduser().resolve()  # absolute, for workers that start elsewhere
    for name in ("cache", "skeleton"):
        if read_options.get(name) is not None:
            read_options[name] = Path(read_options[name]).expanduser().absolute()
    if not root.is_dir():
        raise InputError(f"{folder} is not a folder. gaitstyle.read reads a single file.")
    source = labels if labels is None or isinstance(labels, pd.DataFrame) else _locate(labels, root)
    found = io.find_recordings(root, videos=True)
    if isinstance(source, Path):
        found = [path for path in found if not (path.is_file() and path.samefile(source))]
    if not found:
        raise InputError(f"{folder} holds no recording of a known format.")
    paths = _choose([path.relative_to(root).as_posix() for path in found], pattern, person_from)
    paths, passed_over = _without_reference_videos(paths, root)
    table = None if source is None else tables.read_labels(source)

    # The join comes first, so that a wrong table is refused before the long part.
    labelling = label_files(paths, table, id_column, person_from)
    readers = {file: partial(_read, root / file, rate, read_options) for file in paths["file"]}
    if n_jobs is None and read_options.get("pose") is None:  # Another may not be fit to copy.
        n_jobs = _workers_for(sum(map(io.is_video, readers)))
    entries = analyze_walks(readers, preprocessor, n_jobs, progress)
    unreadable = (entry.file for entry in entries if entry.status == "unreadable")
    if others := {file for file in unreadable if tables.is_label_table(root / file)}:
        entries = [entry for entry in entries if entry.file not in others]
        paths = paths[~paths["file"].isin(others)].reset_index(drop=True)
        labelling = label_files(paths, table, id_column, person_from)
        labelling.notes.append(
            f"Some files are taken for tables of labels: {some(sorted(others))}."
        )
    entries = measure_alike(entries, readers, labelling.people, preprocessor, n_jobs)
    labelling.check_people([entry.cycle for entry in entries])
    for i, (status, cause) in labelling.refusals.items():
        entries[i].leave_out(status, cause)
    study = assemble(
        entries,
        labelling.labels(),
        unmatched=labelling.unmatched,
        notes=[*labelling.notes, *passed_over],
        uniform=uniform,
        keep_duplicates=keep_duplicates,
    )
    if labelling.rests_on_repeats and not _has_repeated_walks(study):
        study.labels["person"] = study.report["person"] = None
    return study


def _workers_for(n_videos: int) -> int | None:
    """Return a worker a video and core, unless ``joblib.parallel_config`` says how many."""
    _, configured = joblib.parallel.get_active_backend()
    if n_videos < 2 or configured is not None:
        return None
    return int(min(n_videos, joblib.cpu_count(), _MOST_VIDEOS_AT_ONCE))


def _has_repeated_walks(study: Study) -> bool:
    """Say whether ids join one body's walks: not a trial and its exports, nor a condition's."""
    originals = study.report.loc[study.report["status"] != "duplicate", "person"].dropna()
    [misfit] = misfits(study.cycles, [study.labels["person"].tolist()])
    return joins_several(originals) and misfit <= MISFIT_OF_SINGLES


def _read(path: Path, rate: float | None, options: dict[str, Any]) -> Recording:
    """Read a file. If the reader asks for ``rate=``, the study's overrides what the file says."""
    try:
        return io.read(path, **options)
    except ReadError as error:
        if rate is None or "rate=" not in str(error):
            raise
    return io.read(path, rate=rate, **options)


def _without_reference_videos(paths: pd.DataFrame, root: Path) -> tuple[pd.DataFrame, list[str]]:
    """Leave out videos that lie beside other recordings, and return a note if there are any."""
    is_video = paths["file"].map(io.is_video)
    videos, others = paths["file"][is_video].tolist(), paths["file"][~is_video]
    if not videos or not any(tables.is_recording(root / file) for file in others):
        return paths, []
    note = (
        "Videos beside other recordings are not read, unless you pass "
        f'pattern="*{Path(videos[0]).suffix}": {some(videos)}.'
    )
    return paths[~is_video].reset_index(drop=True), [note]


def _choose(
    files: list[str],
    pattern: str | re.Pattern[str] | None,
    person_from: str | re.Pattern[str] | None,
) -> pd.DataFrame:
    """Return a row for each file that `pattern` chooses, with what named groups find in it."""
    chosen, expressions = files, []
    if pattern is not None and (not isinstance(pattern, str) or "(?P<" in pattern):
        expressions.append(compile_pattern("pattern", pattern))
        chosen = list(filter(expressions[0].search, files))
    elif pattern is not None:
        wildcards = fold(pattern).replace("\\", "/").replace("**/", "*").removeprefix("./")
        whole = "/" in pattern or "\\" in pattern
        chosen = [f for f in files if fnmatchcase(fold(f if whole else basename(f)), wildcards)]
    if not chosen:
        raise InputError(
            f"pattern={pattern!r} fits none of the files ({some(files)}). It takes wildcards, or "
            "a regular expression with a named group such as (?P<person>...)."
        )
    if isinstance(person_from, re.Pattern) or "(?P<" in str(person_from):
        expressions.append(compile_pattern("person_from", person_from or ""))
    columns: dict[str, list[Any]] = {"file": chosen}
    for expression in expressions:
        matches = list(map(expression.search, chosen))
        for name in expression.groupindex:
            columns.setdefault(name, [match[name] or None if match else None for match in matches])
    return pd.DataFrame(columns, dtype=object)


def _locate(labels: object, folder: Path) -> Path:
    if not isinstance(labels, str | PathLike):
        raise InputError(f"labels must be a path or a DataFrame; got {type(labels).__name__}.")
    given = Path(labels).expanduser()
    found = [path for path in (folder / given, given) if path.is_file()]
    if not found:
        raise InputError(f"The label table {labels} is neither in {Path.cwd()} nor in {folder}.")
    if len(found) == 2 and found[0].read_bytes() != found[1].read_bytes():
        raise InputError(
            f"There are two different label tables {labels}, in {Path.cwd()} and in {folder}. "
            "Give the full path of one."
        )
    return found[0]
