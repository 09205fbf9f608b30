"""Where a study does not know who walks: the arguments that would tell it, for these very files."""

import re
from collections.abc import Iterator, Sequence
from operator import itemgetter

import pandas as pd

from gaitstyle.core import Cycle, count, id_key, some, split_words
from gaitstyle.study import bodies
from gaitstyle.study.headers import Role, role_of
from gaitstyle.study.paths import COUNTER_WORDS, stem
from gaitstyle.study.people import People, one_spelling, people_by_pattern
from gaitstyle.study.tables import as_cells

_MOST_READINGS = 4
_SEPARATOR = re.compile(r"[-_ ./]")
_CLEAR_FIT = 0.5  # Beside a reading that misfits by less, those that fit no body are not listed.
_USUAL_PATTERNS = (
    r"([^/]+)/[^/]+$",  # the last folder
    r"([^\W_]+)\.\w+$",  # the end of the name
    r"(?:^|/)([a-z]*\d+)[^/]*$",  # HC02 of HC02D6
    r"(?:^|/)([^\W\d_]+)[^/]*$",  # ann of ann2
    r"^([^\W\d_]+)",  # ann of ann2/walk
    r"(.+)",  # a person a file
)


def _patterns(file: str) -> Iterator[str]:
    """Yield a pattern for each part of a path like this one, and for each run of two or three."""
    ends = [separator.replace(".", r"\.") for separator in _SEPARATOR.findall(file)]
    for n_parts in (1, 2, 3):
        for first in range(len(ends) - n_parts + 1):
            last = first + n_parts - 1
            before = "".join(f".*?{end}" for end in ends[:first])
            inside = "".join(f".+?{end}" for end in ends[first:last])
            yield f"^{before}({inside}.+?){ends[last]}"


def _path_readings(files: Sequence[str]) -> dict[str, People]:
    """Return each ``person_from=`` for a part of the paths, with the people that it gives."""
    shortest = min(files, key=lambda file: len(_SEPARATOR.findall(file)))
    patterns = (re.compile(p, re.IGNORECASE) for p in (*_patterns(shortest), *_USUAL_PATTERNS))
    return {f'person_from=r"{p.pattern}"': people_by_pattern(files, p) for p in patterns}


def _distinct(readings: dict[str, People]) -> dict[str, People]:
    """Keep one of the readings that group files alike, and none that names trials or few files."""
    kept: dict[bytes, str] = {}
    n_found = {argument: sum(map(bool, people)) for argument, people in readings.items()}
    for argument, people in readings.items():
        names = set(filter(None, people))
        are_trials = all(COUNTER_WORDS.intersection(split_words(name)[:1]) for name in names)
        if len(names) > 1 and not are_trials and 2 * n_found[argument] > len(people):
            kept.setdefault(pd.factorize(pd.Series(people))[0].tobytes(), argument)
    return {argument: readings[argument] for argument in kept.values()}


def advise(labels: pd.DataFrame, cycles: Sequence[Cycle]) -> str:
    """Say which `person_from` would tell a study its people, the bodies' favourite first."""
    files = labels["file"].tolist()
    if "study" in labels and all(map(str.startswith, files, labels["study"].map("{}/".format))):
        lacking = some(list(labels["study"][labels["person"].isna()].unique()))
        return f"Give {lacking} its people before you merge it; its own person_advice says how."
    readings = {}
    for column, values in labels.drop(columns=["file", "person"]).items():
        text = pd.Series(as_cells(values), name=column, dtype=object)
        is_name = not pd.api.types.is_numeric_dtype(values) and text.nunique() > 2
        if (role := role_of(text)) in (Role.PERSON, Role.ID) or (role == Role.OTHER and is_name):
            readings[f"person_from={column!r}"] = one_spelling(text.tolist())
    readings = _distinct(readings | _path_readings(files))
    misfits = dict(zip(readings, bodies.misfits(cycles, list(readings.values())), strict=True))
    order = sorted(readings, key=lambda argument: (None in readings[argument], misfits[argument]))
    if min(misfits.values(), default=1) < _CLEAR_FIT:
        # Children and adults fit well too, so each walk may still be its own person's.
        shares_rows = labels.drop(columns=["file", "person"]).duplicated().any()
        worst = bodies.MISFIT_OF_SINGLES
        order = [
            a for a in order if misfits[a] < worst or (misfits[a] == worst and not shares_rows)
        ]
    if not order:  # Names such as clip7 are no person's, yet each may stand for one.
        order, readings = ['person_from=r"(.+)"'], {'person_from=r"(.+)"': list(files)}
    lines = [
        "Pass load_study the argument that gives the right people, or add a column 'person' to "
        "the labels:"
    ]
    for argument in order[:_MOST_READINGS]:
        names = list(dict.fromkeys(filter(None, readings[argument])))
        found = count(len(names), "person", "people")
        proviso = ", right only if nobody walks twice" if len(names) == len(files) else ""
        lines.append(f"{argument} gives {found}{proviso}: {some(names)}")
    return "\n  ".join(lines)


def advise_on_numbers(files: Sequence[str], table: pd.DataFrame) -> str:
    """Say which arguments would join a table's bare numbers to the paths, the best fit first."""
    ids = {column: set(map(id_key, table[column].dropna())) for column in table}
    if not any(key.isdigit() for keys in ids.values() for key in keys):
        return ""
    offers = []
    for n_before in range(len(re.findall(r"\d+", stem(files[-1])))):
        skip = r"^\D*" + r"\d+\D+" * n_before
        found = [match for file in files if (match := re.match(rf"({skip})(\d+)(.*)", file))]
        numbers = {id_key(match[2]) for match in found}
        before, number, after = found[-1].groups()
        counts_walks = COUNTER_WORDS.intersection(split_words(before)[-1:])
        for column, keys in ids.items():
            is_person = role_of(table[column]) == Role.PERSON
            if 2 * len(numbers & keys) > len(numbers) and not (is_person and counts_walks):
                group = "_".join(split_words(column))
                argument = f'pattern=r"{skip}(?P<{group}>\\d+)"'
                if is_person:
                    argument = f'person_from=r"{skip}(\\d+)"'
                line = f"\n  {argument} gives {column!r} from {before}[{number}]{after}"
                offers.append((len(numbers ^ keys), line))
    lines = "".join(line for _, line in sorted(offers, key=itemgetter(0))[:_MOST_READINGS])
    return " A bare number in a path could be a trial's, so it is not joined unasked." + (
        lines and f" If one of these marks the right number, pass it:{lines}"
    )
