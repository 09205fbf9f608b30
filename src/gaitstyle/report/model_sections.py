"""The sections on what models find: the style's score, what carries it, and who is who."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from gaitstyle import plotting
from gaitstyle.evaluation import StyleEvaluation
from gaitstyle.report import figures, findings, markup
from gaitstyle.report.analysis import METHODS
from gaitstyle.report.findings import p_value, words
from gaitstyle.report.results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TOP = 8
_MOST_BODIES = 30
_BODY_FINDINGS = {"one body": "Two ids, one body", "two bodies": "One id, two bodies"}


def recognition(results: Results) -> str:
    """Give both methods' held-out scores, with and without the covariates."""
    main, column = results.scores["discriminant"], str(results.sample.column)
    if isinstance(main, str):
        return markup.left_out(results.spell(main))
    rows, refusals, alone = [], [], None
    for method, score in results.scores.items():
        if isinstance(score, str):
            refusals.append(f"{METHODS[method]} is left out. {score}")
            continue
        rows.append(_row(METHODS[method], score.plain))
        if not isinstance(score.adjusted, str):
            names = findings.listed([words(name) for name in score.adjusted.covariates])
            rows.append(_row(f"… with {names} taken out", score.adjusted))
            alone = f"No walk, only {names}", score.adjusted.covariates_alone
        elif score.adjusted:
            refusals.append(f"No adjustment was possible. {score.adjusted}")
    if alone and alone[1]:
        rows.append(_row(alone[0], alone[1]))
    plain = main.plain
    if plain.confusion is None:
        meaning = "R² is the share of the variance that is predicted; guessing gives 0 or less."
        caption = "Each dot is a walk, with what the discriminant predicts. The line is the truth."
    else:
        meaning = "Balanced accuracy is the mean of the groups' hit rates."
        caption = "The number of walks, by their true label and by what the discriminant predicts."
    meaning += (
        " Every walk is scored by a model that has seen no walk of its person. The p is how often "
        "shuffled labels score as well, so few shuffles cannot give a very small one."
    )
    inches = 3 if plain.confusion is None else min(1.9 + 0.3 * len(plain.confusion), 5)
    picture = figures.svg(partial(_draw_predictions, plain, column), caption, (inches, inches))
    return (
        markup.paragraph(findings.recognition(results))
        + markup.paragraph(findings.other_causes(results))
        + markup.table(pd.DataFrame(rows), meaning)
        + markup.items(map(results.spell, dict.fromkeys(refusals)), "caption")
        + markup.figure(picture, caption)
    )


def _row(name: str, result: StyleEvaluation) -> dict[str, str]:
    value, low, high = (findings.score_text(result, number) for number in result.estimate)
    n_shuffles = len(result.null_scores)
    return {
        "Method": name,
        "R²" if result.confusion is None else "Balanced accuracy": value,
        "95% interval": f"{low} to {high}",
        "p": p_value(result.p_value) if n_shuffles else "",
        "Shuffles": str(n_shuffles or ""),
        "People": f"{result.predictions['person'].nunique():,}",
        "Walks": f"{len(result.predictions):,}",
    }


def _draw_predictions(result: StyleEvaluation, column: str, ax: Axes) -> None:
    plot = plotting.plot_scores if result.confusion is None else plotting.plot_confusion
    plot(result, ax=ax)
    true, predicted = (ax.xaxis, ax.yaxis) if result.confusion is None else (ax.yaxis, ax.xaxis)
    true.set_label_text(f"True {column}", parse_math=False)
    predicted.set_label_text(f"Predicted {column}", parse_math=False)


def carriers(results: Results) -> str:
    """Show on which joints and directions the discriminant relies."""
    importance = results.importance
    if isinstance(importance, str):
        return markup.left_out(results.spell(importance))
    rows = [
        {
            "Joint and direction": f"{words(joint).capitalize()}, {axis}",
            "Share": f"{row.importance:.0%}",
            "95% range": f"{row.low:.0%} to {row.high:.0%}",
        }
        for (joint, axis), row in importance.to_frame().head(_TOP).iterrows()
    ]
    caption = "The larger a joint's disc, the more the model relies on that joint."
    body = figures.svg(lambda ax: plotting.plot_body_weights(importance, ax=ax), caption, (3.2, 4))
    meaning = (
        "A share counts both where a joint is and how it moves, so it may reflect build as well as "
        "motion. The range is over resamples of the people."
    )
    return (
        markup.paragraph(findings.carriers(results))
        + f'<div class="pair">{markup.figure(body, caption)}'
        + f"<div>{markup.table(pd.DataFrame(rows), meaning)}</div></div>"
    )


def bodies(results: Results) -> str:
    """Check who is said to walk against the bodies in the files."""
    found = results.bodies
    if isinstance(found, str):
        return markup.left_out(found)
    about = (
        "A person's bones and posture hardly change between walks, so they can show a misfiled "
        "walk, or one person under two ids."
    )
    if found.empty:
        return markup.paragraph(f"{about} Nothing here contradicts the ids.")
    cells = found.assign(finding=found["finding"].map(_BODY_FINDINGS)).head(_MOST_BODIES)
    caption = (
        "Two walks of one person usually lie at a distance of about 1. Bad tracking can look the "
        "same, so nothing was left out for this."
    )
    if len(found) > len(cells):
        caption += " The others are in the downloads."
    cells = cells.rename(columns=lambda name: words(name).capitalize())
    return markup.paragraph(f"{about} {findings.bodies(found)}") + markup.table(cells, caption)


def identification(results: Results) -> str:
    """Show how well people are told apart by their walks."""
    result = results.identification
    if isinstance(result, str):
        return markup.left_out(results.spell(result))
    model = "A model that comes with gaitstyle was used, as it is."
    if result.held_out:
        model = f"Each half of {result.n_people:,} people was tested with a model of the others."
    text = (
        f"{findings.identity(results)} {model} When a claimed identity is checked, false claims "
        f"pass and true ones fail equally often at {result.equal_error_rate:.1%}."
    )
    caption = "How often the right person is among the first candidates, with its 95% interval."
    curve = figures.svg(lambda ax: plotting.plot_rank_curve(result, ax=ax), caption, (4.2, 2.6))
    return markup.paragraph(text) + markup.figure(curve, caption)
