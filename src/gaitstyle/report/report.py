"""A report: the results of a study, ready to print or to save as a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from textwrap import fill

from gaitstyle.core import InputError, check_count, replacing
from gaitstyle.report import findings, page
from gaitstyle.report.results import Results, gather
from gaitstyle.study import Study

_LINE = 79  # characters
_FEWEST_SHUFFLES = 19  # With fewer, no p-value could reach 0.05.


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The result of :func:`make_report`. It prints its findings, and saves the whole page.

    Examples
    --------
    >>> print(gs.report.make_report(gs.datasets.make_study(3)))
    Gait report (simulated)
    <BLANKLINE>
    Data. 3 walks of 3 people...
    """

    _results: Results

    def save(self, path: str | PathLike[str]) -> None:
        """Write one HTML file that works offline. Its figures need the extra ``plot``.

        Parameters
        ----------
        path : path-like
            Ends in ``.html``, so that it cannot be one of the study's own files.
        """
        if Path(path).expanduser().resolve().suffix.lower() not in (".html", ".htm"):
            raise InputError(f"Cannot write {path}: a report is a page, and ends in .html.")
        markup = page.render(self._results)
        with replacing(Path(path)) as file:
            file.write(markup.encode(errors="replace"))  # A file's name may be no valid text.

    def __repr__(self) -> str:
        results = self._results
        lines = [f"{topic}. {text}" for topic, text in findings.summary(results)]
        paragraphs = [fill(line, _LINE, break_on_hyphens=False) for line in lines]
        advice = results.person_advice
        return "\n\n".join([results.title, *paragraphs, *([advice] if advice else [])])


def make_report(
    study: Study,
    column: str | None = None,
    *,
    graded: bool | None = None,
    covariates: Sequence[str] | None = None,
    reference: str | None = None,
    n_permutations: int | None = None,
    title: str | None = None,
    anonymous: bool = False,
    command: str | None = None,
) -> Report:
    """Describe a study, compare its groups, and score its style and its people.

    Whatever the data cannot support is left out, and the report says why.

    Parameters
    ----------
    study : Study
    column : str, optional
        The label to analyse, classes or grades, in any case. By default the only one, if the study
        has just one and the report is not anonymous.
    graded : bool, optional
        Whether the label's numbers are a scale, such as ratings from 1 to 5, or codes of groups.
        By default :func:`~gaitstyle.evaluation.holds_amounts` decides, and the report says so.
    covariates : sequence of str, optional
        Labels or parameters for which the scores are adjusted. By default the measured speed and
        leg length, and in a merged study its parts; ``[]`` for none.
    reference : str, optional
        The group that the others are compared with. By default one that is called ``control``,
        ``normal`` or the like; without one, every pair is compared.
    n_permutations : int, optional
        Label shuffles for each score's p-value. By default 199, and 39 for the slower three-mode
        model.
    title : str, optional
    anonymous : bool
        Leave out the names of files and the ids of people, and all text that might hold them.
        The title, the columns' names and the values of `column` remain, except classes that hold
        an id or that only one person has.
    command : str, optional
        The command line that asked for the report. The methods quote it, and advice then names
        the command's options in place of Python's arguments.

    Returns
    -------
    Report

    Examples
    --------
    >>> report = gs.report.make_report(gs.datasets.make_study(8), "sex", covariates=[])
    >>> report.save("report.html")
    """
    if not isinstance(study, Study):
        raise InputError(
            f"A report is made of a Study; got a {type(study).__name__}. load_study makes one "
            "from a folder, and study.build_study from cycles."
        )
    if n_permutations is not None:
        check_count("n_permutations", n_permutations, least=_FEWEST_SHUFFLES)
    results = gather(
        study,
        column,
        graded=graded,
        covariates=[covariates] if isinstance(covariates, str) else covariates,
        reference=reference,
        n_permutations=n_permutations,
        title=title,
        anonymous=anonymous,
        command=command,
    )
    return Report(results)
