"""The findings in plain sentences, each with how far it can be trusted."""

from typing import Any

import pandas as pd

from gaitstyle.core import count, describe_stretch, some
from gaitstyle.evaluation import GroupComparison, StyleEvaluation
from gaitstyle.report.analysis import LEVEL, Score, beats_chance, is_clear, untestable
from gaitstyle.report.results import Results
from gaitstyle.report.sample import Sample

_FEW_PEOPLE, _FEW_IN_A_GROUP = 30, 10
_MOST_PAIRS = 5
_TOP = 3
_STEADY = 0.5  # of the resamples must rank a trajectory among their first five


def summary(results: Results) -> list[tuple[str, str]]:
    """Return each topic with its finding."""
    found = {"Data": data(results)}
    if len(results.sample.cycles):
        found["Gait"] = usual_walk(results)
        if reason := untestable(results.sample):
            found["Groups"] = f"Nothing was compared. {results.spell(reason)}"
        else:
            cut = f"The groups are the two halves of “{results.sample.column}”. "
            found["Differences"] = (cut if results.sample.is_graded else "") + differences(results)
            found["Recognition"] = recognition(results)
            found["Other causes"] = other_causes(results)
        if not isinstance(results.importance, str):
            found["What carries it"] = carriers(results)
        if not isinstance(results.identification, str):
            found["Identification"] = identity(results)
        found["Caution"] = " ".join(cautions(results))
    return [(topic, text) for topic, text in found.items() if text]


def words(name: object) -> str:
    """Spell the name of a measure for people."""
    return str(name).replace("_cv", " CV").replace("_sd", " SD").replace("_", " ")


def listed(items: list[str]) -> str:
    """Join items as a sentence does."""
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def people(n: int) -> str:
    """Count people."""
    return count(n, "person", "people")


def p_value(p: float) -> str:
    """Write a p-value in two digits, and never as 0."""
    return f"{p:.2g}" if p >= 0.001 else "< 0.001"


def score_text(result: StyleEvaluation, value: float) -> str:
    """Write a figure of the result's metric."""
    return format(value, score_format(result)).replace("-", "\N{MINUS SIGN}")


def score_format(result: StyleEvaluation) -> str:
    """Return the format of a score: a percentage for classes, and a number for R²."""
    return "z.2f" if result.confusion is None else ".0%"


def data(results: Results) -> str:
    """Say what was analysed and what was not."""
    sample, statuses = results.sample, results.files["status"]
    left_out = statuses[statuses != "used"].value_counts()
    causes = some((f"{status}: {n:,}" for status, n in left_out.items()), "; ")
    if sample.cycles.empty:
        advice = results.files["cause"].head(1).tolist() if "cause" in results.files else []
        tally = f" ({causes})" if causes else ""
        nothing = f"None of {count(len(statuses), 'file')} gave a walk to analyse{tally}."
        return " For example: ".join([nothing, *advice])
    n_people, n_unknown = sample.people.nunique(), sample.people.isna().sum()
    kind = "in 3-D" if sample.cycles.iloc[0].n_dims == 3 else "in 2-D, as a camera sees them"
    whose = f" of {people(n_people)}" if not n_unknown else ""
    sentences = [f"{count(len(sample.cycles), 'walk')}{whose}, {kind}."]
    if results.is_simulated:
        sentences.append("The walkers are simulated, so no figure says anything of real people.")
    if n_unknown:
        which = f" in {n_unknown:,} of them" if n_people else ""
        sentences.append(f"It is not known who walks{which}.")
    if causes:
        sentences.append(f"Left out: {left_out.sum():,} of {len(statuses):,} files ({causes}).")
    return " ".join([*sentences, *map(results.spell, sample.notes)])


def usual_walk(results: Results) -> str:
    """Give the mean speed, cadence and stride."""
    sample = results.sample
    means = sample.usual_parameters.groupby(sample.units).mean().mean()
    phrases = {
        "speed": "a speed of {:.2f} m/s",
        "cadence": "{:.0f} steps a minute",
        "stride_length": "a stride of {:,.0f} mm",
    }
    known = [phrase.format(means[name]) for name, phrase in phrases.items() if name in means]
    return f"On average, {listed(known)}." if known else ""


def differences(results: Results) -> str:
    """Name the clearest differences between groups."""
    result = results.comparison
    if isinstance(result, str):
        return f"The groups were not compared. {results.spell(result)}"
    found = result.to_frame().query("significant").sort_values("t", key=abs, ascending=False)
    if found.empty:
        return _no_difference(result)
    pairs = found.drop_duplicates(["reference", "group", "measure"]).groupby(["reference", "group"])
    if len(result.pairs) == 1:
        [((reference, group), own)] = pairs
        clearest = ", most clearly" if len(own) > _TOP else ""
        return (
            f"Compared with “{reference}”, “{group}” differs in {count(len(own), 'measure')}"
            f"{clearest}: {'; '.join(map(_difference, own.head(_TOP).itertuples()))}."
        )
    leading = found.drop_duplicates(["reference", "group"]).head(_MOST_PAIRS).itertuples()
    phrases = (
        f"“{row.group}” has " + _difference(row, f" than “{row.reference}”") for row in leading
    )
    tally = f"There are differences in {pairs.ngroups} of {len(result.pairs)} pairs of groups"
    return f"{tally}. Most clearly, {'; '.join(phrases)}."


def _difference(row: Any, than: str = "") -> str:
    phrase = f"{'higher' if row.difference > 0 else 'lower'} {words(row.measure)}{than}"
    return phrase if pd.isna(row.phase) else f"{phrase} {describe_stretch(row.start, row.end)}"


def _no_difference(result: GroupComparison) -> str:
    if result.pairs["least_p"].min() > LEVEL:
        return "The groups are so small that no difference, however large, could pass the test."
    return (
        "No joint angle or gait parameter differs by more than chance would explain (least "
        f"corrected p = {p_value(result.p_value)}). That does not show that the groups walk alike."
    )


def recognition(results: Results) -> str:
    """Say how well the label is told from the walk, by both methods."""
    main, column = results.scores["discriminant"], results.sample.column
    if isinstance(main, str):
        return f"The label “{column}” was not scored. {results.spell(main)}"
    plain, spec = main.plain, score_format(main.plain)
    if plain.confusion is None:
        figures = (
            f"R² is {plain.estimate:{spec}}, where 0 is guessing the mean and 1 is perfect, and "
            f"the mean error is {float(f'{plain.mean_absolute_error:.2g}'):,g} in the label's unit"
        )
    else:
        figures = (
            f"the balanced accuracy is {plain.estimate:{spec}}, where guessing gives "
            f"{plain.chance:{spec}}"
        )
    if not beats_chance(plain):
        verdict = f"This study does not show that “{column}” can be told from the walk"
    elif not is_clear(plain):
        verdict = f"There is weak evidence that “{column}” can be told from the walk"
    else:
        verdict = f"The label “{column}” can be told from the walk"
    sentences = [f"{verdict}: for people whom the model has not seen, {figures} ({_p_of(plain)})."]
    other = results.scores["three_mode"]
    if isinstance(other, Score):
        sentences.append(
            f"A second method, three-mode PCA, scores {other.plain.score:{spec}} "
            f"({_p_of(other.plain)})."
        )
    if (n_used := len(plain.predictions)) < (n_tested := len(results.sample.tested)):
        sentences.append(f"The models used a random {n_used:,} of the {n_tested:,} walks.")
    return " ".join(sentences)


def _p_of(result: StyleEvaluation) -> str:
    """Write a score's p, so that nobody compares the floors of different numbers of shuffles."""
    n_shuffles = len(result.null_scores)
    is_least = round(result.p_value * (n_shuffles + 1)) == 1
    floor = f", the least that {n_shuffles:,} shuffles can give" if is_least else ""
    return f"p = {result.p_value:.2g}{floor}"


def other_causes(results: Results) -> str:
    """Say whether speed, size or other covariates would explain the score."""
    main = results.scores["discriminant"]
    return "" if isinstance(main, str) else " ".join([*_adjustment(main), *results.covariate_notes])


def _adjustment(main: Score) -> list[str]:
    adjusted = main.adjusted
    if isinstance(adjusted, str) or adjusted.covariates_alone is None:
        return ["The score could not be adjusted for covariates."] if adjusted else []
    names, spec = listed([words(name) for name in adjusted.covariates]), score_format(adjusted)
    n_walks = len(adjusted.predictions)
    part = (
        f" on the {n_walks:,} walks that have them" if n_walks < len(main.plain.predictions) else ""
    )
    figures = (
        f"With the effect of {names} taken out, the main score is {adjusted.score:{spec}}{part} "
        f"({_p_of(adjusted)}). A model that knows only {names} scores "
        f"{adjusted.covariates_alone.score:{spec}}."
    )
    if not beats_chance(main.plain):
        return [figures]
    if beats_chance(adjusted):
        return [f"The result {'goes' if is_clear(adjusted) else 'may go'} beyond {names}.", figures]
    return [f"The result might come from {names} alone.", figures]


def carriers(results: Results) -> str:
    """Name the trajectories on which the model relies most."""
    if isinstance(results.importance, str):
        return results.importance
    top = results.importance.to_frame().head(_TOP)
    phrases = [
        f"the {words(joint)} ({axis}, {share:.0%})"
        for (joint, axis), share in top["importance"].items()
    ]
    text = f"Before any adjustment, the model relies most on {listed(phrases)}."
    if top["top_rate"].min() < _STEADY:
        return f"{text} This order changes much with who takes part."
    return text


def identity(results: Results) -> str:
    """Say how often a person is picked out by another of their walks."""
    result = results.identification
    if isinstance(result, str):
        return result
    chance = 1 / result.gallery_size
    doubt = " That is not clearly better." if result.rank1.low <= chance else ""
    return (
        f"Among {people(result.gallery_size)} who are each known by one walk, another walk gets "
        f"the right name in {result.rank1:.0%} of cases; guessing gives {100 * chance:.2g}%."
        f"{doubt} Walks of one session share markers or clothes, so expect less on another day."
    )


def bodies(found: pd.DataFrame) -> str:
    """Say what the check of people against bodies found."""
    counts = found["finding"].value_counts()
    parts = []
    if n := counts.get("one body"):
        parts.append(f"{count(n, 'pair')} of ids may be one person")
    if n := counts.get("two bodies"):
        parts.append(f"the walks of {people(n)} look like those of two different bodies")
    harmless = " A very different gait can look so too." if "two bodies" in counts else ""
    return f"Check the files: {listed(parts)}.{harmless}" if parts else ""


def cautions(results: Results) -> list[str]:
    """List what limits the findings."""
    sample, found = results.sample, []
    if not untestable(sample):
        tested = sample.people[sample.tested]
        sizes = tested.groupby(sample.groups, observed=True).nunique()
        if tested.nunique() < _FEW_PEOPLE:
            found.append(
                f"With {people(tested.nunique())}, only large effects show, and every figure may "
                "move much in another sample."
            )
        elif sizes.min() < _FEW_IN_A_GROUP:
            found.append(f"“{sizes.idxmin()}” has only {people(sizes.min())}.")
        if sample.cycles.iloc[0].n_dims == 2:
            found.append("If camera, path or clothes differ with the label, they count as gait.")
        elif len({cycle.names for cycle in sample.study}) > 1:
            found.append(
                "If the walks' several marker sets differ with the label, they count as gait."
            )
        found += _untested(sample)
    used = results.files[results.files["status"] == "used"]
    if len(gaits := used["gait"].dropna().unique() if "gait" in used else []) > 1:
        found.append(f"The study mixes {listed(sorted(gaits))}, which alone can explain much.")
    if not isinstance(results.bodies, str) and len(results.bodies):
        found.append(bodies(results.bodies))
    return found


def _untested(sample: Sample) -> list[str]:
    """Say which labelled walks no test uses. A label of one person is often a typing slip."""
    unused = sample.labels.dropna().drop(sample.tested)
    is_unknown = sample.people[unused.index].isna()
    found = []
    if is_unknown.any():
        found.append(f"No test uses {count(is_unknown.sum(), 'walk')} whose person is unknown.")
    if lone := [f"“{label}”" for label in unused[~is_unknown].unique()]:
        found.append(f"No test uses a label that only one person has: {some(lone)}.")
    return found
