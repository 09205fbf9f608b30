"""The end of the page: the methods that were used, their sources, and the tables to download."""

import platform
from datetime import date
from html import escape
from importlib.metadata import version

import pandas as pd

import gaitstyle
from gaitstyle.report import analysis, findings, markup
from gaitstyle.report.results import Results

_PACKAGES = ("numpy", "scipy", "scikit-learn", "pandas", "matplotlib")
_SOURCES = {
    "Davis and Gao 2004": "Davis, J. W. and Gao, H. (2004). Gender recognition from walking "
    "movements using adaptive three-mode PCA. IEEE Workshop on Articulated and Nonrigid Motion.",
    "Hastie et al. 1995": "Hastie, T., Buja, A. and Tibshirani, R. (1995). Penalized discriminant "
    "analysis. The Annals of Statistics 23, 73-102.",
    "Hoerl and Kennard 1970": "Hoerl, A. E. and Kennard, R. W. (1970). Ridge regression: biased "
    "estimation for nonorthogonal problems. Technometrics 12, 55-67.",
    "Zeni et al. 2008": "Zeni, J. A., Richards, J. G. and Higginson, J. S. (2008). Two simple "
    "methods for determining gait events during treadmill and overground walking using kinematic "
    "data. Gait & Posture 27.",
    "Zhang and Troje 2005": "Zhang, Z. and Troje, N. F. (2005). View-independent person "
    "identification from human gait. Neurocomputing 69, 250-256.",
}


def methods(results: Results) -> str:
    """Describe what was done, for a paper's methods section."""
    packages = findings.listed([f"{name} {version(name)}" for name in _PACKAGES])
    software = (
        f"The analysis ran on {date.today()} with gaitstyle {gaitstyle.__version__}, Python "
        f"{platform.python_version()}, {packages}, and the random seed {analysis.SEED}."
    )
    steps = [_preprocessing, _comparison, _recognition, _identification]
    text = " ".join(filter(None, [software, *(step(results) for step in steps)]))
    quoted = results.command and not results.is_anonymous
    command = f"<pre>{escape(str(results.command))}</pre>" if quoted else ""
    sources = (source for key, source in _SOURCES.items() if key in text)
    return markup.paragraph(text) + command + markup.items(sources, "caption")


def _preprocessing(results: Results) -> str:
    if results.sample.cycles.empty:
        return ""
    cycle = results.sample.cycles.iloc[0]
    if cycle.evidence is not None:
        return (
            "A 3-D Fourier walker and a camera were fitted to the keypoints of each clip, which "
            f"gave one stride of {cycle.n_frames} frames."
        )
    if "strides_kept" in results.files and results.files["strides_kept"].notna().any():
        return (
            "Joint centres were estimated, and strides were found from the motion of the feet "
            f"(Zeni et al. 2008). Each recording gave one stride of {cycle.n_frames} frames and "
            f"{len(cycle.names)} joints."
        )
    return f"Each walk was given as one stride of {cycle.n_frames} frames."


def _comparison(results: Results) -> str:
    if isinstance(results.comparison, str):
        return ""
    pairs = results.comparison.pairs
    return (
        "Groups were compared on each person's means, at every phase of the joint angles and in "
        f"every parameter, by permutation tests with up to {pairs['relabellings'].max():,} "
        "relabellings, at a family-wise error rate of 5%."
    )


def _recognition(results: Results) -> str:
    main = results.scores["discriminant"]
    if isinstance(main, str):
        return ""
    model = "a regularised discriminant (Hastie et al. 1995)"
    if results.sample.is_graded:
        model = "the discriminant's form for grades, a ridge regression (Hoerl and Kennard 1970),"
    predictions = main.plain.predictions
    text = (
        f"The label {results.sample.column} was predicted from the joints' trajectories by {model} "
        "and by expressive three-mode PCA (Davis and Gao 2004), in "
        f"{predictions['fold'].nunique()} folds by person, with all tuning inside the folds. "
        "Intervals come from resampling people, and p-values from shuffling labels among people "
        "and their visits."
    )
    if len(predictions) < len(results.sample.tested):
        text += f" For these, {len(predictions):,} of the walks were drawn at random by group."
    if not isinstance(main.adjusted, str):
        text += (
            " What covariates explain was learned from each fold's training people and taken out "
            "of the walks; those shuffles keep the labels' link to the covariates."
        )
    if not isinstance(results.importance, str):
        text += f" Importance was refitted on {analysis.N_RESAMPLES} resamples of the people."
    return text


def _identification(results: Results) -> str:
    if isinstance(results.identification, str):
        return ""
    text = (
        "People were identified by likelihood in a space of Fourier eigenwalkers (Zhang and Troje "
        "2005), with one walk enrolled at a time"
    )
    is_drawn = results.sample.people.count() > analysis.MOST_WALKS
    return f"{text}, on {analysis.MOST_WALKS:,} walks drawn at random." if is_drawn else f"{text}."


def downloads(results: Results) -> str:
    """Offer the tables behind the page as CSV files."""
    tables = {"files": ("Every file, and what became of it.", results.files)}
    if len(results.walks):
        tables["walks"] = "The gait parameters of each walk.", results.walks
    if not isinstance(comparison := results.comparison, str):
        tables["differences"] = "Every comparison, clear or not.", comparison.to_frame()
        tables["means"] = "Each group's mean curves and parameters.", comparison.means
    if scores := [s for s in results.scores.values() if not isinstance(s, str)]:
        both = [each for score in scores for each in (score.plain, score.adjusted)]
        rows = [each.to_frame() for each in both if not isinstance(each, str)]
        tables["scores"] = "The held-out scores.", pd.concat(rows)
    if not isinstance(results.importance, str):
        shares = results.importance.to_frame().reset_index()
        tables["importance"] = "The share of each joint and direction.", shares
    if not isinstance(results.bodies, str) and len(results.bodies):
        tables["bodies"] = "The walks whose bodies contradict their ids.", results.bodies
    if not isinstance(results.identification, str):
        tables["identification"] = "The rates of identification.", results.identification.to_frame()
    if results.is_simulated:
        tables = {
            f"simulated_{name}": (about, table.assign(simulated=True))
            for name, (about, table) in tables.items()
        }
    links = (markup.download(f"{name}.csv", *entry) for name, entry in tables.items())
    return f'<ul class="downloads">{"".join(links)}</ul>'
