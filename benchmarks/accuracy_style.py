"""Held-out accuracy of the style models on real walkers."""

from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd
from accuracy_preprocessing import trials
from common import data_folder, kinect, print_table
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation
from scipy.stats import kstest
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeClassifierCV, RidgeCV
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GroupKFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import gaitstyle as gs
from gaitstyle import evaluation
from gaitstyle.core import AXES, DAVIS_GAO_JOINTS, stack_cycles
from gaitstyle.evaluation.style.fitting import fit_by_person
from gaitstyle.evaluation.style.labelled import labelled
from gaitstyle.preprocessing import TibiaNormalizer, mean_cycle, normalize_tibia
from gaitstyle.threemode import FourierFeatures
from gaitstyle.threemode.methods import discriminant

PUBLISHED = gs.ExpressiveClassifier(modal_fit=0.75, solver="gradient", shrinkage=0)
PENALTIES = np.logspace(-1, 4, 11)


def on_fourier(model):
    return make_pipeline(FourierFeatures(), StandardScaler(), model)


def classifiers(n_classes=2):
    equal = np.full(n_classes, 1 / n_classes)
    return {
        "`ExpressiveClassifier()`": gs.ExpressiveClassifier(),
        "published weights": PUBLISHED,
        "uniform weights": clone(PUBLISHED).set_params(shrinkage=1),
        "three-mode, settings chosen inside": gs.ExpressiveClassifier(method="three_mode"),
        "shrinkage LDA": on_fourier(LinearDiscriminantAnalysis("lsqr", "auto", equal)),
        "ridge": on_fourier(RidgeClassifierCV(PENALTIES, class_weight="balanced")),
        "RBF SVM": on_fourier(SVC(class_weight="balanced")),
    }


def score(task, estimator=None, **options):
    return evaluation.evaluate_style(*task, estimator=estimator, n_permutations=0, **options).score


def fit_distinct(model, X, y):
    """Fit a clone, telling it that each sample is another person."""
    return fit_by_person(model, labelled(X, y, groups=range(len(y))))


def percent(share):
    return f"{100 * share:.1f}"


@cache
def kinect_task(per_person, aligned=False):
    """Return cycles, sexes and people: every walk, or one mean cycle a person."""
    study = kinect()
    labels = study.labels.reset_index(drop=True).dropna(subset="sex")
    if aligned:
        labels = labels[labels["label_status"] == "aligned"]
    if not per_person:
        return [study.cycles[i] for i in labels.index], labels["sex"], labels["person"]
    people = labels.groupby("person")
    cycles = [mean_cycle([study.cycles[i] for i in walks.index]) for _, walks in people]
    return cycles, people["sex"].first().to_numpy(), people["sex"].first().index


@cache
def schreiber():
    """Return the cycles and their table, with the pace that each file's name gives."""
    folder = data_folder() / "schreiber"
    study = gs.load_study(folder / "walks", labels=folder / "anthropometrics.csv")
    return study.cycles, study.labels.assign(fast=study.labels["file"].str.contains("_C5_"))


def as_published():
    cycles, sex, _ = kinect_task(per_person=True)
    frontal = [normalize_tibia(c).select(DAVIS_GAO_JOINTS).project(0, 0) for c in cycles]
    rows = []
    for name, options in {"75%": {"modal_fits": [0.75]}, "best of 50-95%": {}}.items():
        table = evaluation.davis_gao_protocol(frontal, sex, **options).to_frame()
        rows += [[name, weights, *map(percent, row)] for weights, row in table.iterrows()]
    header = ["modal fit", "weights", "left out", "left out, balanced", "final, not held out"]
    print_table(
        f"Davis and Gao as published: sex of {len(sex)} Kinect people (%)", [*header, "fit"], rows
    )


def against_baselines():
    cycles, table = schreiber()
    tasks = {
        "Kinect, every walk": kinect_task(False),
        "Kinect, a mean cycle a person": kinect_task(True),
        "`aligned` only, every walk": kinect_task(False, aligned=True),
        "`aligned` only, mean cycles": kinect_task(True, aligned=True),
        "Schreiber": (cycles, table["gender"], table["person"]),
        "Schreiber, fast or normal pace": (cycles, table["fast"], table["person"]),
    }
    rows = []
    for name, task in tasks.items():
        ours = evaluation.evaluate_style(*task)
        others = [percent(score(task, model)) for model in list(classifiers().values())[1:]]
        interval = " to ".join(map(percent, ours.interval))
        people = ours.predictions["person"].nunique()
        rows.append([name, people, f"{ours.p_value:.3f}", f"{percent(ours.score)} ({interval})"])
        rows[-1] += others
    header = ["walkers", "people", "p", *classifiers()]
    print_table("Sex and pace: balanced accuracy on held-out people (%)", header, rows)


def bend(recording, radius, lean=0, look=0):
    """Lay a straight style clip (y up, in cm) on a circle; lean and turn its upper body inward."""
    hips = recording.point("Hips")
    ahead = (hips[-1] - hips[0]) * [1, 0, 1]
    ahead /= np.linalg.norm(ahead)
    axes = np.array([ahead, np.cross([0, 1, 0], ahead), [0, 1, 0]])
    points = (recording.positions - hips[0] * [1, 0, 1]) @ axes.T
    root = points[:, [recording.names.index("Hips")]]
    upper = pd.Series(recording.names).str.contains("Chest|Neck|Head|Shoulder|Arm|Hand").to_numpy()
    inward = Rotation.from_euler("zx", np.sign(radius) * np.array([look, -lean]), degrees=True)
    points[:, upper] = (points[:, upper] - root) @ inward.as_matrix().T + root
    travel = gaussian_filter1d(root[..., 0], 5, axis=0, mode="nearest")
    ground = radius - points[..., 1] + 1j * (points[..., 0] - travel)
    ground *= np.exp(1j * travel / radius)
    return recording.replace(positions=np.stack([ground.imag, -ground.real, points[..., 2]], -1))


def seven_styles():
    paths = sorted((data_folder() / "styles").glob("*.bvh"))
    styles = np.array([path.stem.split("_")[2] for path in paths])
    recordings = [gs.read(path) for path in paths]
    versions = {
        "straight": recordings,
        "left, radius 3 m": [bend(clip, 300) for clip in recordings],
        "right, 1 m": [bend(clip, -100) for clip in recordings],
        "left, 1.5 m, leaning 5°, looking 10°": [bend(clip, 150, 5, 10) for clip in recordings],
        "right, 1 m, leaning 8°, looking 20°": [bend(clip, -100, 8, 20) for clip in recordings],
    }
    cycles = {
        name: np.array(gs.GaitPreprocessor().fit_transform(clips), dtype=object)
        for name, clips in versions.items()
    }
    rows = []
    for name, model in classifiers(7).items():
        hits = dict.fromkeys(cycles, 0)
        for train, test in StratifiedKFold(9).split(styles, styles):
            fitted = fit_distinct(model, cycles["straight"][train], styles[train])
            for version, X in cycles.items():
                hits[version] += np.sum(fitted.predict(X[test]) == styles[test])
        rows.append([name, *(percent(count / len(styles)) for count in hits.values())])
    title = "Seven acted styles: held-out clips, straight and bent into turns (%)"
    print_table(title, ["trained on straight clips", *cycles], rows)


def graded_styles():
    cycles, table = schreiber()
    table = table.assign(stride_time=[cycle.duration for cycle in cycles])
    models = {
        "`ExpressiveRegressor()`": gs.ExpressiveRegressor(),
        "three-mode": gs.ExpressiveRegressor(method="three_mode"),
        "ridge": on_fourier(RidgeCV(PENALTIES)),
    }
    rows = [
        [
            column,
            *(f"{score((cycles, table[column], table['person']), m):.2f}" for m in models.values()),
        ]
        for column in ("height", "stride_time", "mass", "age")
    ]
    print_table("Graded styles of the Schreiber people: held-out R2", ["grade", *models], rows)


def features():
    cycles, table = schreiber()
    gaits, walks = zip(*trials("gist"), strict=True)
    gist = gs.study.build_study(walks, pd.DataFrame(gaits)[["person", "gait"]])
    tasks = {
        "Kinect, sex": (kinect(), "sex"),
        "GIST, six gaits": (gist, "gait"),
        "Schreiber, sex": (cycles, table["gender"], table["person"]),
        "Schreiber, fast or normal pace": (cycles, table["fast"], table["person"]),
    }
    choices = {
        "trajectories": None,
        "with stride time and speed": gs.GaitFeatures(["trajectories", "stride_time", "speed"]),
        "angles": gs.GaitFeatures("angles"),
    }
    rows = []
    for name, task in tasks.items():
        for method in ("discriminant", "three_mode"):
            models = (gs.ExpressiveClassifier(method=method, features=f) for f in choices.values())
            rows.append([name, method, *(percent(score(task, model)) for model in models)])
    title = "By features: balanced accuracy on held-out people (%)"
    print_table(title, ["task", "method", *choices], rows)


def cues_and_views():
    task = kinect_task(per_person=True)
    cues = evaluation.accuracy_by_cue(*task)["score"]
    views = evaluation.accuracy_by_view(*task, azimuths=[0, 30, 60, 90])["score"]
    header = [*cues.index, *(f"azimuth {azimuth}" for azimuth, _ in views.index)]
    title = "Sex of the Kinect people by cue and by view (%)"
    print_table(title, header, [list(map(percent, [*cues, *views]))])


def unknown_views():
    cycles, sex, _ = kinect_task(per_person=True)
    # The eigenwalkers come from the people whose sex is unknown, who are never tested.
    study = kinect()
    others = np.flatnonzero(study.labels["sex"].isna())
    model = gs.EigenwalkerModel().fit(
        [study.cycles[i] for i in others], study.labels["person"].iloc[others]
    )
    rng = np.random.default_rng(0)
    images = [cycle.project(rng.uniform(0, 360), rng.uniform(0, 30)) for cycle in cycles]
    videos = [
        image.replace(
            positions=np.roll(image.positions, rng.integers(50), axis=0) * rng.uniform(0.1, 0.5)
            + rng.uniform(0, 500, 2),
            unit="px",
        )
        for image in images
    ]
    lift, classifier = gs.eigenwalker.Reconstructor(model), gs.ExpressiveClassifier()
    methods = {
        "no reconstruction, trained on such 2-D walkers": (classifier, None),
        "pipeline, trained on such 2-D walkers": (make_pipeline(lift, classifier), None),
        "pipeline with `TibiaNormalizer`, trained on 3-D walkers": (
            make_pipeline(lift, TibiaNormalizer(), classifier),
            cycles,
        ),
    }
    rows = []
    for name, (method, training) in methods.items():
        rows.append([name])
        for probes in (images, videos):
            predicted = sex.copy()
            for train, test in StratifiedKFold(10).split(sex, sex):
                fitted = fit_distinct(method, [(training or probes)[i] for i in train], sex[train])
                predicted[test] = fitted.predict([probes[i] for i in test])
            rows[-1].append(percent(balanced_accuracy_score(sex, predicted)))
    header = ["method", "in mm", "in pixels, at any size, place and phase"]
    print_table("Sex of the Kinect people, each seen from one random view (%)", header, rows)


def honesty():
    cycles, sex, people = kinect_task(per_person=False)
    nearest = on_fourier(KNeighborsClassifier(1))
    by_cycle, by_person = (score((cycles, sex, g), nearest) for g in (range(len(sex)), people))
    proba = np.empty((len(sex), 2))
    for train, test in GroupKFold(10).split(cycles, sex, people):
        model = gs.ExpressiveClassifier()
        model.fit([cycles[i] for i in train], sex.iloc[train], groups=people.iloc[train])
        proba[test] = model.predict_proba([cycles[i] for i in test])
    right = model.classes_[proba.argmax(axis=1)] == sex

    cycles, sex, people = kinect_task(per_person=True)
    rng = np.random.default_rng(0)
    shuffled = [
        evaluation.evaluate_style(
            cycles, rng.permutation(sex), people, cv=5, n_permutations=99, random_state=seed
        )
        for seed in range(100)
    ]
    p_values = np.array([result.p_value for result in shuffled])
    covered = [result.interval[0] <= 0.5 <= result.interval[1] for result in shuffled]
    rows = [
        ["nearest neighbour, folds by cycle", percent(by_cycle) + "%"],
        ["nearest neighbour, folds by person", percent(by_person) + "%"],
        ["mean probability of the predicted sex", percent(proba.max(axis=1).mean()) + "%"],
        ["share of those predictions that are right", percent(right.mean()) + "%"],
        [
            "100 shuffles of the sexes: mean score",
            percent(np.mean([r.score for r in shuffled])) + "%",
        ],
        ["shuffles with p <= 0.05", np.sum(p_values <= 0.05)],
        [
            "their p-values against uniform (KS test)",
            f"p = {kstest(p_values, 'uniform').pvalue:.2f}",
        ],
        ["shuffles whose 95% interval holds 50%", sum(covered)],
    ]
    print_table(
        "Leaks, calibration and false alarms on the Kinect walkers", ["check", "result"], rows
    )


@cache
def planted_tasks():
    """Return tasks in which half of the Kinect people have a sine wave in one trajectory."""
    cycles, _, people = kinect_task(per_person=True)
    X = stack_cycles(cycles).positions
    y = np.random.default_rng(0).permutation(len(X)) % 2
    wave = np.sin(2 * np.pi * np.arange(X.shape[1]) / X.shape[1])
    tasks = {}
    for joint, axis, millimetres in [("left_wrist", 1, 30), ("head", 1, 20), ("right_hip", 2, 10)]:
        planted = X.copy()
        planted[:, :, gs.JOINTS.index(joint), axis] += millimetres * np.outer(y, wave)
        tasks[f"{joint} {AXES[3][axis]}, {millimetres} mm"] = planted, y, people
    return tasks


def planted_effects():
    models = {
        name: classifiers()[name]
        for name in ("`ExpressiveClassifier()`", "published weights", "shrinkage LDA")
    }
    rows = []
    for name, task in planted_tasks().items():
        found = evaluation.trajectory_importance(*task).to_frame().iloc[0]
        scores = [percent(score(task, model)) for model in models.values()]
        rows.append([name, f"{' '.join(found.name)}, {percent(found.importance)}%", *scores])
    title = "A sine wave planted in half of the Kinect people"
    print_table(title, ["planted", "most important", *models], rows)


def feature_set_ablation():
    cycles, table = schreiber()
    tasks = {
        "Kinect sex, every walk": kinect_task(False),
        "Schreiber stride time, R2": (cycles, [c.duration for c in cycles], table["person"]),
        **planted_tasks(),
    }
    all_sets = discriminant.feature_sets
    choices = [["broad"], ["broad", "detailed"], ["broad", "local"], ["broad", "detailed", "local"]]
    rows = [[name] for name in tasks]
    for kinds in choices:

        def only_these(*shape, kinds=kinds):
            return {kind: all_sets(*shape)[kind] for kind in kinds}

        with patch.object(discriminant, "feature_sets", only_these):
            for row, task in zip(rows, tasks.values(), strict=True):
                row.append(percent(score(task)))
    print_table("What each feature set adds (%)", ["task", *map(", ".join, choices)], rows)


def main():
    as_published()
    against_baselines()
    seven_styles()
    graded_styles()
    features()
    cues_and_views()
    unknown_views()
    honesty()
    planted_effects()
    feature_set_ablation()


if __name__ == "__main__":
    main()
