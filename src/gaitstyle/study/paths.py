"""What the path of a file holds: words, numbers, ids, and perhaps its person.

An id must equal a whole run of words and numbers. So ``P1`` is found in ``p01_walk`` and in
``P-1/walk``, and never in ``P10``.
"""

import re
import unicodedata
from collections.abc import Container, Iterator, Sequence, Set
from functools import lru_cache
from typing import NamedTuple

from gaitstyle.core import InputError, id_key, join_words, split_words

#: Words for one go at a task. Their number counts a person's walks.
TRIAL_WORDS = frozenset({"trial", "walk", "run", "take", "rep", "repetition", "pass", "t"})
#: Words whose number is never a person's.
COUNTER_WORDS = TRIAL_WORDS | {
    *("gait", "session", "ses", "visit", "day", "block", "cam", "camera"),
    *("recording", "rec", "clip", "video", "vid", "img"),
}
#: Words whose number is always a person's. "S" is not one: it stands for a session as often.
PERSON_WORDS = frozenset(
    {"subject", "participant", "person", "patient", "walker", "actor", "individual", "volunteer"}
    | {"proband", "teilnehmer", "sujet", "sujeto", "participante", "paciente"}
    | {"sub", "subj", "pp", "pid", "p"}
)

_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,4}$")
_FIELD = re.compile(r"[^\W\d_]*\d+|[^\W\d_]+")
_NUMBERED_PERSON = re.compile(
    rf"(?:(?<![^\W\d_])|(?<=[a-z])(?=[A-Z]))((?i:{'|'.join(sorted(PERSON_WORDS))}))[-_ ]?\d+"
    r"(?!\d|-\d{3}(?!\d))"  # Subject 01-002 may be the second person of a site.
)
_NO_PERSON = re.compile(r"[Pp]\d{7,}|[Pp]20[12]\d")  # a camera's count, or a project's year
_BIDS_PERSON = re.compile(r"(?<![^/])sub-[A-Za-z0-9]+(?=[/_]|$)")
# Folders and names of groups that may each number their people from 1.
_GROUP = re.compile(
    r"(?<![a-z])(?:(patient|control|healthy|pd|hc)s?|(?:site|group|cohort|lab)[-_ ]?(?:\d+|[a-z]))"
    r"(?![a-z])"
)


class Word(NamedTuple):
    """A word or a number in a path."""

    text: str
    before: str  # the word just before it in the same folder's or file's name, or ""
    is_glued: bool  # whether no separator lies between the two, as in P01
    slot: tuple[int, int]  # the folder level (-1 for the file's name), and which field of it


class Hit(NamedTuple):
    """An id in a path, and the words that spell it."""

    key: str
    span: range


def has_suffix(name: str) -> bool:
    """Say whether a name ends as a file's name does."""
    return _SUFFIX.search(name) is not None


def stem(file: str) -> str:
    """Return a path without its suffix."""
    return _SUFFIX.sub("", file)


def fields(name: str) -> list[str]:
    """Cut a name at its separators and after each number: ``HC02D6_fast`` is HC02, D6 and fast."""
    return _FIELD.findall(unicodedata.normalize("NFKC", name))


def read_words(file: str) -> list[Word]:
    """Return the words and numbers of a path, its suffix aside."""
    *folders, name = stem(file).split("/")
    return [word for part in (*enumerate(folders), (-1, name)) for word in _words_of(*part)]


@lru_cache(maxsize=1024)
def _words_of(level: int, name: str) -> tuple[Word, ...]:
    words, before = [], ""
    for place, field in enumerate(fields(name)):
        for i, text in enumerate(split_words(field)):
            words.append(Word(text, before, i > 0, (level, place)))
            before = "" if text.isdigit() else text
    return tuple(words)


def runs(words: list[Word], longest: int) -> Iterator[Hit]:
    """Yield each run of words as an id, up to a key of the `longest` length."""
    for start in range(len(words)):
        key = ""
        for stop in range(start, len(words)):
            key = join_words([words[stop].text], key)
            if len(key) > longest:
                break
            yield Hit(key, range(start, stop + 1))


def find_ids(paths: Sequence[list[Word]], keys: Set[str]) -> list[list[Hit]]:
    """Return the ids that each path holds. The number of ``trial_101`` is none."""
    longest = max(map(len, keys), default=0)

    def is_id(hit: Hit, words: list[Word]) -> bool:
        return hit.key in keys and not (
            hit.key.isdigit() and words[hit.span[0]].before in COUNTER_WORDS
        )

    return [[hit for hit in runs(words, longest) if is_id(hit, words)] for words in paths]


def outermost(hits: list[Hit], keys: Container[str], taken: range = range(0)) -> list[Hit]:
    """Keep the hits of `keys` that lie inside no other: Ann is no second id in Ann Marie."""
    own = [hit for hit in hits if hit.key in keys]
    spans = {taken, *(hit.span for hit in own)}
    return [
        hit
        for hit in own
        if hit.span != taken
        and not any(hit.span[0] in span and hit.span[-1] in span for span in spans - {hit.span})
    ]


def named_person(file: str) -> str | None:
    """Return the person whom a path names beyond doubt: ``P01``, ``Subject 3``, ``sub-ann``."""
    if bids := _BIDS_PERSON.search(stem(file)):
        return bids[0]
    found = [m for m in _NUMBERED_PERSON.finditer(stem(file)) if not _NO_PERSON.fullmatch(m[0])]
    found = [match for match in found if len(match[1]) > 1] or found  # Subject3_p2 is a part.
    keys = {id_key(match[0]) for match in found}
    return found[0][0] if len(keys) == 1 else None


def named_group(text: str) -> str:
    """Return the group that a path or a name mentions, such as ``patient`` or ``site2``, or ""."""
    match = _GROUP.search(text.lower())
    return "".join(split_words(match[1] or match[0])) if match else ""


def is_group(name: str) -> bool:
    """Say whether a name is that of a group and no more: ``HC``, but not ``HC001``."""
    return not split_words(_GROUP.sub("", name.lower()))


def compile_pattern(name: str, pattern: str | re.Pattern[str]) -> re.Pattern[str]:
    """Compile the argument `name`. Case does not count in a path, unless the caller compiled it."""
    try:
        return pattern if isinstance(pattern, re.Pattern) else re.compile(pattern, re.IGNORECASE)
    except (re.error, TypeError) as error:
        raise InputError(f"{name}={pattern!r} is no regular expression: {error}.") from None
