"""What the header of a label table's column says that the column holds."""

from enum import IntEnum

import pandas as pd

from gaitstyle.core import split_words
from gaitstyle.study.paths import COUNTER_WORDS, PERSON_WORDS

_ID_WORDS = frozenset({"id", "no", "nr", "num", "number", "code", "name", "initials"})
_FILE_WORDS = frozenset({"file", "filename", "path", "recording", "clip", "video"})
_UNNAMED = ({"column", "1"}, {"index"}, {"unnamed", "0"})  # as readers call a first column
# "patient" may say yes or no, and "walker" none, cane or frame.
_ALSO_CLASSES, _MOST_CLASSES = ({"patient"}, {"walker"}), 3


class Role(IntEnum):
    """What a column holds. Of those that fit the files, the first in this order joins them."""

    FILE = 0
    PERSON = 1
    ID = 2  # of a person or of a recording: the header does not say
    COUNTER = 3  # of trials, sessions or cameras
    OTHER = 4


def header_words(header: str) -> set[str]:
    """Return the words of a header, with ``subjectid`` cut in two."""
    words = set(split_words(header))
    glued = {word for word in words if word.removesuffix("id") in PERSON_WORDS - {word}}
    return words - glued | {part for word in glued for part in (word.removesuffix("id"), "id")}


def role_of(column: pd.Series) -> Role:
    """Return the role that a header states: "subject no." is a person, not "subject age"."""
    words = header_words(str(column.name))
    if words in _ALSO_CLASSES and column.nunique() <= _MOST_CLASSES:
        is_id = column.dropna().str.contains(r"\D\d|\d\d").all() or column.is_unique
        return Role.PERSON if is_id and len(column) > 2 else Role.OTHER
    return _role_in(words)


def may_identify(header: str) -> bool:
    """Say whether a header could be that of a column of files, people or ids."""
    return _role_in(header_words(header)) <= Role.ID


def _role_in(words: set[str]) -> Role:
    kinds = words - _ID_WORDS
    if words in _UNNAMED or (words and not kinds):
        return Role.ID
    if kinds & _FILE_WORDS and kinds <= _FILE_WORDS | COUNTER_WORDS:
        return Role.FILE
    if kinds and kinds <= PERSON_WORDS and words != {"p"}:
        return Role.PERSON
    return Role.COUNTER if kinds and kinds <= COUNTER_WORDS else Role.OTHER
