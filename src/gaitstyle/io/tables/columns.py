"""What the columns of a table of positions hold, worked out from its header."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from gaitstyle.io.content import parse_unit
from gaitstyle.io.limits import MAX_POINTS, check_limit
from gaitstyle.io.tables.clocks import SECONDS
from gaitstyle.io.text.cells import from_text_cell, padded
from gaitstyle.io.text.numbers import is_number

CONFIDENCE = "confidence"

_WORDS = r"confidence|conf|score|likelihood|visibility|vis|probability|prob"
# Between a name and its field; c, v or p needs one before it, or no letter after.
_MARK = "[ _.:/-]"
_FIELD_LAST = re.compile(
    rf"(?P<name>.+?){_MARK}?(?P<field>[xyz]|{_WORDS}|(?<=.{_MARK})[cvp])", re.I
)
_FIELD_FIRST = re.compile(rf"(?P<field>[xyz]|{_WORDS}|[cvp](?![a-z])){_MARK}?(?P<name>.+)", re.I)
_FIELD_ALONE = re.compile(rf"(?:pos(?:ition)?[ _.]?)?([xyz]|{_WORDS}|[cvp])\d*", re.IGNORECASE)
_VISIBILITY = re.compile(r"visibility$|^visibility|(?<![a-z])v(is)?[ _]?\d*$", re.IGNORECASE)
_TIME_UNIT = "|".join(SECONDS)
# Without brackets "in", "foot" and "min" are no units, but parts of names.
_BARE_UNIT = (
    rf"(?!min)(?:[mcd]?m|(?:milli|centi)?met(?:er|re)s?|inch(?:es)?|px|pixels?|{_TIME_UNIT})"
)
_UNIT = re.compile(
    rf"(.*?) ?(?:[(\[]([^()\[\]]*)[)\]]|(?:[ _]in[ _]|[ _.]|[/,] ?)({_BARE_UNIT}))", re.IGNORECASE
)
_AXIS_IN_BRACKETS = re.compile(r"(?<=\w) ?[(\[]([xyz])[)\]]$", re.IGNORECASE)
_TO_ASCII = str.maketrans("\uff08\uff09\uff3b\uff3d", "()[]")  # full-width brackets
_NOT_A_LENGTH = re.compile(r"deg.*|rad.*|°|n|n[ .]?m+|w|v|.*/.*", re.IGNORECASE)
_OTHER_UNIT = re.compile(rf"[(\[].*[)\]]|{_TIME_UNIT}|kg|years?|yrs?|deg|%")
_LONGEST_NAME = 500

# Each is matched against a column's name in lower case, without separators or unit.
_FRAME = re.compile(r"frames?(index|idx|id|no|nr|num|number|count)?|coords")
_TIME = re.compile(
    r"(?:elapsed|frame|video|rel(?:ative)?|abs(?:olute)?|unix|epoch|system|device|capture|sample|date"
    r"|pts)?"
    rf"(?:time(?:stamp)?s??|elapsed|timeelapsed)(?:in)?(?P<unit>{_TIME_UNIT})?|t|ts"
    r"|(?P<alone>secs?|seconds|ms|msec|millis|milliseconds)"
)
_RATE = re.compile(r"fps|hz|(frame|sample|sampling)?(rate|frequency)")
_PERSON = re.compile(
    r"(person|subject|participant|individuals?)(id)?|(track(ing)?|body|skeleton)id"
)
_POINT = r"(marker|(key)?point|joint|landmark|(body)?part|node|bone)s?"
_LABELS = [
    re.compile(p)
    for p in (rf"{_POINT}(name|label|type)?", "name|label", rf"{_POINT}(id|idx|index)|id")
]


@dataclass
class Columns:
    """The meaning of a table's columns, by their index.

    `points` has, for each of `names`, its columns in the order of `fields`; a confidence that
    only some points have is None for the others. A long table has one nameless point and a
    `label` column, which says whose each row is. movement's has a row for each coordinate, with
    a column that names its `axis`. Any table may name each row's `individual`.
    """

    names: list[str]
    fields: tuple[str, ...]
    points: list[list[int | None]]
    units: set[str]  # of length; more than one is a fault
    label: int | None = None
    axis: int | None = None
    individual: int | None = None
    clocks: dict[str, int] = field(default_factory=dict)  # "frame", "time", "rate"
    time_unit: str = ""  # as the header spells it
    rates: set[float] = field(default_factory=set)  # stated outside the columns
    unit_column: int | None = None
    owners: list[str] = field(default_factory=list)  # of each point, in a table of several people
    has_visibility: bool = False

    @property
    def used(self) -> list[int]:
        """The columns to read: the points' in order, then those of text, then the clocks."""
        values = [column for point in self.points for column in point if column is not None]
        return [*values, *self.texts, *self.clocks.values()]

    @property
    def texts(self) -> list[int]:
        """The columns that always hold text."""
        texts = self.label, self.axis, self.individual, self.unit_column
        return [column for column in texts if column is not None]


def find_columns(rows: Sequence[Sequence[str]], below: Sequence[str] = ()) -> Columns | None:
    """Read the last of `rows` as a header, if it is one. The row `below` it may hold units."""
    check_limit(len(rows[-1]), 10 * MAX_POINTS, "columns")
    if not names_an_axis(",".join(rows[-1])):
        return None
    titles, units = map(list, zip(*map(_split_unit, rows[-1]), strict=True))
    if is_unit_row(below):
        under = [cell.strip("()[]-") for cell in padded(below, len(units))]  # a dash is for no unit
        units = [own or unit for own, unit in zip(units, under, strict=True)]
    # The field that a title names alone, as "X" or "likelihood" do; else "".
    axes = [_field(m[1]) if (m := _FIELD_ALONE.fullmatch(title)) else "" for title in titles]
    keys = list(map(_key, titles))
    label = next((i for p in _LABELS for i, key in enumerate(keys) if p.fullmatch(key)), None)
    above = [padded(row, len(titles)) for row in rows[:-1]]

    if "space" in keys and "position" in keys and label is not None:
        columns = _of_movement(keys, units, label)
    elif axes.count("x") == 1 and label is not None:
        columns = _collect([""] * len(axes), axes, units)
        if columns:
            columns.label = label
    elif above and _names_stand_above(above[-1], axes):
        columns = _stacked(above, axes, units)
        for i, (title, unit) in enumerate(map(_split_unit, above[-1])):
            if not keys[i]:
                keys[i], units[i] = _key(title), units[i] or unit
    else:
        columns = _flat(titles, axes, units)
    if columns:
        _find_clocks(columns, keys, units)
        columns.individual = next((i for i, k in enumerate(keys) if _PERSON.fullmatch(k)), None)
        columns.unit_column = next((i for i, k in enumerate(keys) if k in ("unit", "units")), None)
        if columns.fields[-1] == CONFIDENCE and (last := columns.points[0][-1]) is not None:
            columns.has_visibility = bool(_VISIBILITY.search(titles[last]))
    return columns


def names_an_axis(line: str) -> bool:
    """Whether a line has what every header of positions has."""
    return "x" in (lower := line.lower()) or "space" in lower


def is_unit_row(row: Sequence[str]) -> bool:
    """Whether a row holds units, and no numbers."""
    cells = set(row) - {""}
    has_unit = any(parse_unit(cell) or _OTHER_UNIT.fullmatch(cell) for cell in cells)
    return cells == {"-"} or (has_unit and not any(map(is_number, cells)))


@lru_cache(maxsize=256)
def _key(title: str) -> str:
    return re.sub(r"[\W_]", "", title.lower())


@lru_cache(maxsize=256)  # a header repeats X, Y and Z
def _split_unit(cell: str) -> tuple[str, str]:
    cell = from_text_cell(cell[:_LONGEST_NAME])
    cell = _AXIS_IN_BRACKETS.sub(r"_\1", cell)
    match = _UNIT.fullmatch(cell.translate(_TO_ASCII))
    return (match[1], match[2] or match[3] or "") if match else (cell, "")


def _field(word: str) -> str:
    return word.lower() if word in ("x", "y", "z", "X", "Y", "Z") else CONFIDENCE


def _names_stand_above(row: list[str], axes: list[str]) -> bool:
    over_x = [name for name, axis in zip(row, axes, strict=True) if axis == "x"]
    return 2 * sum(map(bool, over_x)) > len(over_x)


def _of_movement(keys: list[str], units: list[str], label: int) -> Columns | None:
    """Read the header of ``dataset.to_dataframe()``."""
    at = {key.removesuffix("s"): i for i, key in enumerate(keys)}
    fields = tuple(key for key in ("position", CONFIDENCE) if key in at)
    stated = set(filter(None, [parse_unit(units[at["position"]])]))
    points: list[list[int | None]] = [[at[key] for key in fields]]
    return Columns([""], fields, points, stated, label, at["space"])


def _stacked(above: list[list[str]], axes: list[str], units: list[str]) -> Columns | None:
    """Read a header with names in one row and axes under them: DeepLabCut, Nexus, spreadsheets.

    Motive and Visual3D put rows between the two, which say the same of every point or number them.
    """
    owners = next((row for row in above if row[0].lower() == "individuals"), None)
    axes = ["" if up == "Rotation" else axis for axis, up in zip(axes, above[-1], strict=True)]
    x_columns = [i for i, axis in enumerate(axes) if axis == "x"]
    full = [row for row in above if row is not owners and all(row[i] for i in x_columns)]
    names_row = max([above[-1], *full], key=lambda row: len({row[i] for i in x_columns}))
    names = []
    name = unit = ""
    for i, cell in enumerate(names_row):
        if cell or axes[i] == "x":  # a name may stand over its first column only
            name, unit = _split_unit(cell)
            in_brackets = not cell[-1:].isalpha()  # L_MM is a malleolus
            if not (in_brackets and (parse_unit(unit) or _NOT_A_LENGTH.fullmatch(unit))):
                name, unit = from_text_cell(cell), ""
        names.append(name)
        units[i] = units[i] or (unit if axes[i] else "")
    return _collect(names, axes, units, owners)


def _flat(titles: list[str], axes: list[str], units: list[str]) -> Columns | None:
    """Read a header of one row, in whichever style gives more points: knee_x or x_knee."""
    found = []
    for style in (_FIELD_LAST, _FIELD_FIRST):
        matches = [style.fullmatch(title) for title in titles]
        names = [match["name"] if match else "" for match in matches]
        fields = [_field(match["field"]) if match else "" for match in matches]
        for i in range(1, len(titles)):
            # As in "knee X, Y, Z".
            if axes[i] not in ("", "x") and titles[i].isalpha() and fields[i - 1]:
                names[i], fields[i] = names[i - 1], axes[i]
        found.append(_collect(names, fields, units))
    return max(found, key=lambda columns: len(columns.names) if columns else 0)


def _collect(
    names: list[str], fields: list[str], units: list[str], owners: list[str] | None = None
) -> Columns | None:
    """Gather the columns into points, and keep those that are whole positions."""
    points: dict[tuple[str, str, int], dict[str, int]] = defaultdict(dict)
    repeats: Counter[tuple[str, str, str]] = Counter()
    for i, (name, kind) in enumerate(zip(names, fields, strict=True)):
        if kind and (kind == CONFIDENCE or not _NOT_A_LENGTH.fullmatch(units[i])):
            owner = owners[i] if owners else ""
            repeats[owner, name, kind] += 1
            points[owner, name, repeats[owner, name, kind]][kind] = i
    planar = {key: point for key, point in points.items() if "x" in point and "y" in point}
    spatial = {key: point for key, point in planar.items() if "z" in point}
    if not planar:
        return None
    # A few columns of the other kind are extras, such as a bounding box or a centre of pressure.
    kept, axes = (spatial, "xyz") if 2 * len(spatial) >= len(planar) else (planar, "xy")
    check_limit(len(kept), MAX_POINTS, "points")
    spelled = {units[point[axis]] for point in kept.values() for axis in axes}
    names = [name for _, name, _ in kept]
    stems, endings = zip(*map(_split_unit, names), strict=True)
    is_suffixed = len(set(endings)) == 1 and parse_unit(endings[0]) and len(set(stems)) > 2
    if is_suffixed and not any(spelled):  # knee_mm_x
        names, spelled = list(stems), {endings[0]}
    extra = [CONFIDENCE] if any(CONFIDENCE in point for point in kept.values()) else []
    return Columns(
        names=names,
        fields=(*axes, *extra),
        points=[[point.get(kind) for kind in (*axes, *extra)] for point in kept.values()],
        units=set(filter(None, map(parse_unit, spelled))),
        owners=[owner for owner, _, _ in kept],
    )


def _find_clocks(columns: Columns, keys: list[str], units: list[str]) -> None:
    for clock, pattern in {"frame": _FRAME, "rate": _RATE}.items():
        if key := next(filter(pattern.fullmatch, keys), None):
            columns.clocks[clock] = keys.index(key)
    times = {
        i: units[i] or match["unit"] or match["alone"] or ""
        for i, key in enumerate(keys)
        if (match := _TIME.fullmatch(key))
    }
    if not times and re.fullmatch(_TIME_UNIT, units[0]):  # in any language, as "Zeit [s]"
        times = {0: units[0]}
    if times:  # of several, the first that has a unit
        columns.clocks["time"] = next(filter(times.get, times), min(times))
        columns.time_unit = times[columns.clocks["time"]]
