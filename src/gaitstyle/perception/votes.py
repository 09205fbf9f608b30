"""Tables of observers' votes, in the layouts that people keep, to one row a vote."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import TypeAlias, cast

import pandas as pd

from gaitstyle import io
from gaitstyle.core import InputError, ReadError, split_words
from gaitstyle.perception import answers, runs

Columns: TypeAlias = dict[str, Hashable]  # by role
#: A table, a file, a folder, or several files and folders.
VotesLike: TypeAlias = pd.DataFrame | str | PathLike[str] | Iterable[str | PathLike[str]]

_ROLES = ("walker", "observer", "answer")
_TEXTS = ("name", "experiment", "question")
_WORDS = {
    "walker": "walker|stimulus|stim|clip|video|cycle|walk|file|item",
    "observer": "observer|obs|rater|judge|respondent|voter|viewer",
    "answer": "answer|response|resp|vote|choice|judge?ment|rating|guess|perceived[a-z]*|keyrespkey",
}
# These name walkers in one study and observers in the next, so the other columns decide.
_PERSON = "participant|subject|person|id|name"
# Columns of a wide table that describe a row and are nobody's votes.
_FACTS = re.compile(
    r"(true|actual|real|correct)[a-z]*|truth|sex|gender|age|height|weight|label|class|style|group"
    r"|condition|name|id|notes?|comments?|date|timestamp|total|mean|average|consistency|majority"
)
_TALLY = "seems to count votes. Give each observer's own answers instead."
_SUMMARY_ROW = r"(?i)(totals?|sum|mean|average):?"
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")


def read_votes(
    source: VotesLike,
    *,
    walker: str | None = None,
    observer: str | None = None,
    answer: str | None = None,
    ignore: Sequence[str] = (),
    classes: Sequence[Hashable] | None = None,
) -> pd.DataFrame:
    """Read observers' votes from the experiment's files, or from tables of your own.

    A *long* table has a row a vote. A *wide* table has a row a walker and a column an observer,
    or the reverse. Columns are known by their usual names, such as stimulus, rater or response.

    Parameters
    ----------
    source : path-like, sequence of path-like, or DataFrame
        Tables, or folders of them. A long table with no observer column is one observer's. An
        experiment's answers that were downloaded twice count once, and its runs under one name
        are one observer. Rows that a ``practice`` column marks are left out.
    walker, observer, answer : str, optional
        The columns that hold these, where their names are unusual. For a wide table, give only
        the one that names its rows.
    ignore : sequence of str
        Columns of a wide table that hold no votes. Usual ones, such as sex, need no mention.
    classes : sequence, optional
        The answers that observers could choose; any other is refused. A listed word is a vote even
        if it is ``"NA"``, and listed answers that differ only in letter case stay apart. The
        table remembers them for :func:`perceived_labels`.

    Returns
    -------
    DataFrame
        A row a vote: walker, observer and answer, then a long table's other columns. An
        experiment's reaction_time is in seconds, and NaN where the trial has a flag. What stands
        for no answer, such as ``null``, is left out and counted in ``attrs["no_votes"]``. Unless
        they are listed, answers that differ only in letter case get one spelling.

    Examples
    --------
    >>> import pandas as pd
    >>> wide = pd.DataFrame({"walker": ["w1", "w2"], "Ann": ["F", "M"], "Bo": ["F", "null"]})
    >>> gs.perception.read_votes(wide)
      walker observer answer
    0     w1      Ann      F
    1     w1       Bo      F
    2     w2      Ann      M
    """
    given: Columns = {"walker": walker, "observer": observer, "answer": answer}
    ignore = [ignore] if isinstance(ignore, str) else ignore
    tables = [_one_row_a_vote(table, where, given, ignore) for where, table in _tables(source)]
    votes = pd.concat(tables, ignore_index=True)

    # What an earlier reading knew holds for a table that the caller has filtered since.
    classes = votes.attrs.get("classes") if classes is None else list(classes)
    listed = {*votes.attrs.get("listed", ()), *(classes or ())}
    if set(runs.HEADER) <= set(votes):
        listed |= set(votes.loc[votes["experiment"].notna(), "answer"])
        votes = runs.as_people(votes)

    is_vote = answers.is_vote(votes, listed, ask=classes is None)
    no_votes = votes.loc[~is_vote, "answer"].value_counts().to_dict()
    votes = votes[is_vote].drop(columns="timed").reset_index(drop=True)
    if votes.empty:
        raise ReadError("Found no answers. If a column holds them, name it with answer=.")
    if classes is None:
        merged = answers.as_usually_spelled(votes["answer"], listed)
        answers.check_letter_case(votes, merged)
        votes["answer"] = merged
    else:
        votes["answer"] = answers.as_listed(votes["answer"], classes)
    # Names stay as they were typed: 007 is not 7.
    others = [column for column in votes if column not in (*_ROLES, *_TEXTS)]
    votes[others] = io.infer_types(votes[others])
    votes = runs.without_flagged_times(votes)
    votes.attrs = {"classes": classes, "listed": sorted(map(str, listed)), "no_votes": no_votes}
    return votes


def _tables(source: VotesLike) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each file's name and table. The experiment's come as one, since they are many."""
    if isinstance(source, pd.DataFrame):
        has_names = any(source.index.names) or not pd.api.types.is_integer_dtype(source.index)
        yield "The table", source.reset_index() if has_names else source
        return
    answer_files = []
    for path in _files(source):
        table = io.read_table(path)
        if set(runs.HEADER) <= set(table) and len(table):
            answer_files.append(table)
        else:
            yield str(path), table
    if answer_files:
        yield "An answer file", pd.concat(answer_files, ignore_index=True)


def _files(source: VotesLike) -> list[Path]:
    is_several = isinstance(source, Iterable) and not isinstance(source, str)
    paths = list(cast(Iterable[str], source)) if is_several else [cast(str, source)]
    if not paths or not all(isinstance(path, str | PathLike) for path in paths):
        raise InputError("Votes must be a file, a folder, a list of files or a DataFrame.")
    files: dict[Path, Path] = {}
    for path in map(Path, paths):
        found = [path]
        if path.is_dir():
            found = [p for p in path.rglob("[!.~]*") if p.suffix.lower() in _TABLE_SUFFIXES]
        if not found:
            raise ReadError(f"{path} holds no table of votes ({', '.join(_TABLE_SUFFIXES)}).")
        files |= {file.resolve(): file for file in sorted(found)}
    return list(files.values())


def _named(table: pd.DataFrame, words: str) -> list[Hashable]:
    """Return the columns that one of `words` names, the likeliest first."""
    plain = {column: "".join(split_words(str(column))) for column in table}
    return [
        column
        for word in words.split("|")
        for column in table
        if re.fullmatch(f"{word}s?(id|name|code|no|number|file)?", plain[column])
    ]


def _numbered_beside(table: pd.DataFrame, first: Hashable, words: str) -> bool:
    """Tell whether the headers, except `first`, run like "rater 1", "rater 2" or "R1", "R2"."""
    pattern = re.compile(rf"({words})\d+|\d+({words})")
    numbered = [c for c in table if pattern.fullmatch("".join(split_words(str(c))))]
    return len(numbered) > 1 and first not in numbered


def _find_columns(table: pd.DataFrame, where: str, given: Columns) -> Columns:
    """Return those of the walker, observer and answer columns that the table has."""
    found: Columns = {}
    for role, name in given.items():
        if name is None:
            matches = [c for c in _named(table, _WORDS[role]) if c not in given.values()]
        elif not (matches := [c for c in table if str(c).casefold() == str(name).casefold()]):
            raise ReadError(f"{where} has no column {name!r}; it has {list(table)}.")
        if role == "answer" and len(matches) > 1:
            raise ReadError(f"{where} could hold the votes in any of {matches}; pass answer=.")
        if matches:
            found[role] = matches[0]

    people = [c for c in _named(table, _PERSON) if c not in found.values()]
    unfilled = [role for role in _ROLES if role not in found]
    if "answer" in found:
        if len(unfilled) == 1 and people:
            found[unfilled[0]] = people[0]
    elif not found:
        first = (people or list(table))[0]
        if _numbered_beside(table, first, _WORDS["observer"] + "|o|r"):
            found["walker"] = first
        elif _numbered_beside(table, first, _WORDS["walker"] + "|w") or _named(table, "timestamp"):
            found["observer"] = first
    elif table.shape[1] == len(_ROLES) and "walker" in found and ("observer" in found or people):
        if "observer" not in found:
            found["observer"] = people[0]
        (found["answer"],) = (column for column in table if column not in found.values())
    return found


def _one_row_a_vote(
    table: pd.DataFrame, where: str, given: Columns, ignore: Sequence[str]
) -> pd.DataFrame:
    """Return a row for each cell of answers that is not empty."""
    table = table.drop(columns=list(ignore), errors="ignore").dropna(how="all")
    if table.empty:
        raise ReadError(f"{where} holds no votes; leave it out.")
    found = _find_columns(table, where, given)
    if "walker" in found and "answer" in found:
        votes = _long_votes(table, where, found)
    elif len(found) == 1 and "answer" not in found:
        ((role, column),) = found.items()
        votes = _wide_votes(table, where, role, column)
    else:
        raise ReadError(
            f"{where}: cannot tell walkers, observers and answers apart in the columns "
            f"{list(table)[:12]}. Name them: read_votes(..., walker=, observer=, answer=) for a "
            "row a vote, walker= alone for a row a walker, observer= alone for a row an observer."
        )
    votes = votes[votes["answer"].notna()].astype({"answer": object})
    for role in ("walker", "observer"):
        if (nameless := votes[role].isna()).any():
            real = nameless & ~votes["answer"].isin(answers.no_answers(votes["answer"].unique()))
            if real.any():
                vote = votes[real].drop(columns="timed").iloc[0].dropna().to_dict()
                raise ReadError(f"{where} has a vote with no {role}: {vote}. Fill it in.")
            votes = votes[~nameless]
    votes.attrs = table.attrs  # what io.infer_types needs to know of decimal commas
    return votes


def _long_votes(table: pd.DataFrame, where: str, found: Columns) -> pd.DataFrame:
    """Put the roles' columns first. Without an observer's column, the file is the observer."""
    if "observer" not in found and _named(table, "count|n|frequency"):
        raise ReadError(f"{where} {_TALLY}")
    for flag in _named(table, "timedout|practice|ispractice"):  # the first is Gorilla's
        table = table[~table[flag].map(str).str.lower().isin(["1", "1.0", "true", "yes"])]
    roles = pd.DataFrame({role: table[found[role]] if role in found else where for role in _ROLES})
    others = table.drop(columns=[*found.values(), *_ROLES], errors="ignore")
    votes = pd.concat([roles, others.rename(columns=_standard_header)], axis=1)
    return votes.assign(timed=_has_reaction_time(table, str(found["answer"]), votes["answer"]))


def _has_reaction_time(table: pd.DataFrame, header: str, given: pd.Series) -> pd.Series | None:
    """Mark the rows that have a reaction time; None where the table does not say."""
    if {"run", "flag"} <= set(table):  # An experiment's, whose flagged votes have lost theirs.
        return None
    component, _, field = header.rpartition(".")  # PsychoPy writes key_resp.keys and key_resp.rt.
    if field == "keys":  # No key is called None or NA.
        return ~given.isin(answers.doubtful_answers(given.dropna().unique()))
    for column in _named(table, f"{''.join(split_words(component))}rt|reactiontime|responsetime"):
        timed = table[column].astype(str).str.contains(r"\d")
        if timed.any():
            return timed
    return None


def _standard_header(header: Hashable) -> Hashable:
    spelled = str(header).lower().replace(" ", "_")
    return spelled if spelled in ("experiment", "name", "trial", "reaction_time") else header


def _wide_votes(table: pd.DataFrame, where: str, role: str, column: Hashable) -> pd.DataFrame:
    """Unfold a wide table whose `column` names each row's walker or observer."""
    cells = table[~table[column].map(str).str.fullmatch(_SUMMARY_ROW)].set_index(column)
    cells = cells[[c for c in cells if not _FACTS.fullmatch("".join(split_words(str(c))))]]
    across = "observer" if role == "walker" else "walker"
    votes = cells.rename_axis(index=role, columns=across).stack(future_stack=True)
    votes = votes.rename("answer").reset_index()

    # Facts such as a date or a count would pass for one more answer.
    used = votes[[across, "answer"]].dropna().drop_duplicates()
    used = used[~used["answer"].isin(answers.no_answers(used["answer"].unique()))]
    used = used.assign(answer=answers.as_usually_spelled(used["answer"])).drop_duplicates()
    own = (~used["answer"].duplicated(keep=False)).groupby(used[across], sort=False)
    strangers = own.sum().index[(own.mean() > 0.5) & (own.sum() > 1)].tolist()
    if strangers and cells.shape[1] > 1:
        raise ReadError(
            f"{where}: the columns {strangers[:12]} hold other values than the rest. Spell the "
            "answers alike, or list in ignore= what is not votes. If each row is one vote, name "
            "its column with answer=."
        )
    if odd := _odd_headers(used[across].unique()):
        raise ReadError(
            f"{where}: the columns {odd[:12]} are named unlike the rest. List them in ignore=, "
            "or rename them if they do hold votes."
        )
    if used["answer"].nunique() > 2 and len(cells) > 2:
        totals = cells.apply(pd.to_numeric, errors="coerce").sum(axis=1, skipna=False)
        if totals.round(6).nunique(dropna=False) == 1 and totals.notna().all():
            raise ReadError(f"{where} {_TALLY}")
    return votes[list(_ROLES)].assign(timed=None)


def _odd_headers(headers: Sequence[Hashable]) -> list[Hashable]:
    """Return the few headers that lack the others' number, or that mention a fact.

    A column of true labels holds the same words as the votes, so only its header gives it away.
    """
    words = {header: split_words(str(header)) for header in headers}
    stems = {header: tuple(filter(str.isalpha, words[header])) for header in headers}
    numbered = Counter(stems[header] for header in headers if any(map(str.isdigit, words[header])))
    if max(numbered.values(), default=0) > len(headers) / 2:  # as in rater 1, rater 2, rater 3
        return [header for header in headers if stems[header] not in numbered]
    facts = [header for header in headers if any(map(_FACTS.fullmatch, words[header]))]
    return facts if len(facts) < len(headers) / 2 else []
