"""The command ``gaitstyle``. The library loads only after the arguments are read."""

from __future__ import annotations

import argparse
import logging
import os
import re
import shlex
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn

import gaitstyle as gs

_FAILED, _MISUSED, _INTERRUPTED = 1, 2, 130  # exit codes
_STUDY_OPTIONS = ("pattern", "id_column", "person_from", "uniform", "rate", "n_jobs")
_READ_OPTIONS = (
    "unit",
    "aspect",
    "image_size",
    "person",
    "skeleton",
    "keypoints",
    "sheet",
    "cache",
)
_PATH_OPTIONS = ("folder", "labels", "output", "standing", "skeleton", "cache")
_ONLY_FOR_FOLDERS = (
    *("labels", *_STUDY_OPTIONS, *_READ_OPTIONS),
    *("gait", "subject", "joints", "marker_map", "standing", "y_axis"),
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(_MISUSED, f"Error: {message}. See {self.prog} --help.\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="gaitstyle", description=gs.__doc__.splitlines()[0])
    parser.add_argument("--version", action="version", version=gs.__version__)
    about = "Write one self-contained page about a folder of walks."
    report = parser.add_subparsers(required=True, dest="command").add_parser(
        "report",
        help=about,
        description=about,
        usage="%(prog)s [FOLDER] [--labels TABLE] [--column NAME] [-o report.html] [options]",
        allow_abbrev=False,
    )
    add = report.add_argument
    add("folder", nargs="?", metavar="FOLDER", help="recordings; without it, simulated walkers")
    add("--labels", metavar="TABLE", help="a CSV or Excel table, with a row a person or a file")
    add("--column", metavar="NAME", help="the label to analyse, such as sex, group or age")
    add("-o", "--output", metavar="PAGE", default="report.html", help="default: report.html")

    add = report.add_argument_group("the page").add_argument
    add("--graded", action=argparse.BooleanOptionalAction, help="the label's numbers are a scale")
    add("--covariates", nargs="*", metavar="NAME", help="default: speed leg_length")
    add("--reference", metavar="GROUP", help="the group that the others are compared with")
    add("--permutations", type=int, metavar="N", help="label shuffles for each score's p-value")
    add("--title", metavar="TEXT", help="the heading")
    add("--anonymous", action="store_true", help="leave out file names and ids")

    add = report.add_argument_group("files and people").add_argument
    add("--pattern", help='the files to take: "*walk*.c3d", or a regex with named groups')
    add("--id-column", metavar="NAME", help="the table's column of ids or file names")
    add("--person-from", metavar="TEXT", help="a column, or a regex for paths, that says who walks")
    add("--uniform", action=argparse.BooleanOptionalAction, help="leave out walks of another kind")
    add("--jobs", dest="n_jobs", type=int, metavar="N", help="files to read at once")

    add = report.add_argument_group("what the files do not say").add_argument
    add("--rate", type=float, help="frames a second")
    add("--unit", help="mm, cm, dm, m, in, ft or px")
    add("--aspect", type=float, help="the image's width over its height")
    add("--image-size", type=float, nargs=2, metavar=("WIDTH", "HEIGHT"), help="in pixels")
    add("--y-axis", choices=["up", "down"], help="where the image's y points")
    add("--keypoints", nargs="+", metavar="NAME", help="their model, or their names in order")
    add("--person", type=int, metavar="N", help="whom to follow in a video; 0 is most prominent")
    add("--subject", metavar="PREFIX", help="of the walker's markers, among several people's")
    add(
        "--marker-map",
        nargs="+",
        type=_joint_and_point,
        metavar="JOINT=POINT",
        help="the point of a joint",
    )
    add("--joints", nargs="+", metavar="JOINT", help="the only joints to use")
    add("--gait", help="walking, running, stairs or backward; default: the commonest")
    add("--standing", metavar="FILE", help="the walker's standing trial")
    add("--skeleton", metavar="FILE", help="the ASF file of AMC files")
    add("--sheet", metavar="NAME", help="the sheet of workbooks that holds positions")
    add("--cache", metavar="FOLDER", help="keep videos' keypoints there for the next time")
    return parser


def _joint_and_point(text: str) -> tuple[str, str]:
    joint, _, point = text.partition("=")
    if not point:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form left_ankle=LANK")
    return joint, point


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command. A mistake ends in a line on standard error, and an exit code."""
    words = sys.argv[1:] if arguments is None else list(arguments)
    options = _parser().parse_args(words)
    if options.folder is None and _given(options, _ONLY_FOR_FOLDERS):
        _fail("name the FOLDER of recordings first, as in: gaitstyle report walks", _MISUSED)
    if options.column and options.folder and not (options.labels or _names_groups(options)):
        _fail("--column names a column of the table that --labels gives; add that.", _MISUSED)
    if options.n_jobs == 0:
        _fail("--jobs takes a number of files, or -1 for every core.", _MISUSED)
    if find_spec("matplotlib") is None:
        _fail('the figures need matplotlib. Run: pip install matplotlib (or ".[plot]" in a clone)')
    logging.getLogger("gaitstyle").setLevel(logging.ERROR)  # The report says the same.
    try:
        _check_output(Path(options.output).expanduser())
        _report(options, _as_shown(words, options))
    except gs.GaitError as error:
        _fail(gs.report.for_command_line(str(error)))
    except OSError as error:
        _fail(f"{error.strerror}: {error.filename}" if error.filename else str(error))
    except KeyboardInterrupt:
        _fail("interrupted.", _INTERRUPTED)


def _fail(message: str, code: int = _FAILED) -> NoReturn:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(code)


def _as_shown(words: Sequence[str], options: argparse.Namespace) -> str:
    """Return the command for a page that others read: without the folders above this one."""
    for path in sorted(_given(options, _PATH_OPTIONS).values(), key=len, reverse=True):
        if Path(path).anchor or path.startswith(("~", "..")):
            words = [word.replace(path, Path(path).name) for word in words]
    return shlex.join(["gaitstyle", *words])


def _check_output(path: Path) -> None:
    """Refuse now what saving would refuse after the long work. No input is a page."""
    target = path.resolve()
    if target.is_dir() or target.suffix.lower() not in (".html", ".htm"):
        _fail(f"cannot write {path}: -o takes the name of a file that ends in .html.")
    if not target.parent.is_dir():
        _fail(f"cannot write {path}: there is no folder {path.parent}.")
    if not os.access(target.parent, os.W_OK):
        _fail(f"cannot write {path}: its folder is read-only.")


def _report(options: argparse.Namespace, command: str) -> None:
    if options.folder is None:
        study, column = gs.datasets.make_study(40, n_walks=2), options.column or "sex"
    else:
        study, column = _load(options), options.column
        if study.report.empty:
            _fail(" ".join([f"{options.folder} holds no recording.", *study.notes]))
    if sys.stderr.isatty():
        print(f"Analysing {gs.core.count(len(study), 'walk')} ...", file=sys.stderr)
    report = gs.report.make_report(
        study,
        column,
        graded=options.graded,
        covariates=options.covariates,
        reference=options.reference,
        n_permutations=options.permutations,
        title=options.title,
        anonymous=options.anonymous,
        command=command,
    )
    try:
        report.save(options.output)
    except OSError as error:  # It may name the hidden draft.
        _fail(f"cannot write {options.output}: {error.strerror}.")
    # A terminal's encoding may lack some letters of the labels.
    text, encoding = f"{report}\n\nWrote {options.output}", sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, errors="replace").decode(encoding))
    if not len(study):
        _fail(f"no file gave a walk. {options.output} says why.")


def _given(options: argparse.Namespace, names: Sequence[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _names_groups(options: argparse.Namespace) -> bool:
    """Say whether a regular expression has named groups, which become columns of the labels."""
    return "(?P<" in f"{options.pattern}{options.person_from}"


def _load(options: argparse.Namespace) -> gs.Study:
    folder, settings = Path(options.folder).expanduser(), _given(options, _STUDY_OPTIONS)
    reading = _given(options, _READ_OPTIONS)
    if len(reading.get("keypoints", ())) == 1:
        [reading["keypoints"]] = reading["keypoints"]
    if folder.is_file():
        folder, settings["pattern"] = folder.parent, re.compile(f"^{re.escape(folder.name)}$")
    if options.labels:
        settings |= _as_the_table_spells(options, folder)
    settings |= {"preprocessor": _preprocessor(options), "progress": sys.stderr.isatty()}
    return gs.load_study(folder, options.labels, **settings, **reading)


def _as_the_table_spells(options: argparse.Namespace, folder: Path) -> dict[str, str]:
    """Return the options that name columns; refuse a wrong --column before the long work."""
    places = (Path(options.labels).expanduser(), folder / options.labels)
    path = next(filter(Path.is_file, places), None)
    columns = [] if path is None else list(gs.io.read_table(path))
    if columns and options.column and not _names_groups(options):
        gs.report.find_column(options.column, columns)
    spelt = {gs.core.fold(column): column for column in columns}
    names = _given(options, ("id_column", "person_from"))
    return {option: spelt.get(gs.core.fold(name), name) for option, name in names.items()}


def _preprocessor(options: argparse.Namespace) -> gs.GaitPreprocessor:
    return gs.GaitPreprocessor(
        **_given(options, ("gait", "subject", "joints")),
        marker_map=options.marker_map and dict(options.marker_map),
        standing=options.standing and gs.read(options.standing, default_rate=options.rate),
        camera=options.y_axis and {"y_axis": options.y_axis},
    )
