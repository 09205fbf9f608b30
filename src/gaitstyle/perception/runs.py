"""The answer files of :func:`write_experiment`: from runs to people, and the times to trust."""

import logging

import pandas as pd

from gaitstyle.core import fold, some

#: The columns that the answer files of every release have.
HEADER = ("experiment", "observer", "name", "trial", "walker", "answer")
_log = logging.getLogger(__name__)


def as_people(votes: pd.DataFrame) -> pd.DataFrame:
    """Count each answer once, and give the runs under one name one observer.

    The file's ``observer``, a code for each run, moves to the column ``run``.
    """
    is_answer = votes["experiment"].notna() & votes["trial"].notna()
    # An observer may send a part of a run, and later the whole.
    is_copy = is_answer & votes.duplicated(["experiment", "trial", "walker", "observer", "answer"])
    if "run" in votes:  # read before, and perhaps corrected since
        return votes[~is_copy]
    votes = votes.assign(run=votes["observer"].where(is_answer))[~is_copy]
    names = votes.loc[votes["run"].notna(), "name"].dropna().map(str)
    # A dash or a question mark is what many people type who would rather give no name.
    keys = {n: "".join(fold(n).split()) for n in names.unique() if any(map(str.isalnum, n))}
    people = names.groupby(names.map(keys)).transform("first")
    votes = votes.assign(observer=people.reindex(votes.index).combine_first(votes["observer"]))
    n_runs = votes.groupby(["observer", "experiment"])["run"].nunique()
    if twice := n_runs[n_runs > 1].index.unique("observer").tolist():
        _log.warning(
            f"Several runs bear the name {some(twice)}, and count as one observer. If they are "
            "different people, use votes.assign(observer=votes.run) on what read_votes returns."
        )
    return votes


def without_flagged_times(votes: pd.DataFrame) -> pd.DataFrame:
    """Blank the reaction times of interrupted trials. Their answers stand."""
    if not {"flag", "reaction_time"} <= set(votes):
        return votes
    is_flagged = votes["flag"].isin(["resumed", "away"])
    return votes.assign(reaction_time=votes["reaction_time"].mask(is_flagged))
