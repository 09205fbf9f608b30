"""Identification and view fitting on real walkers, with people held out of every model."""

from itertools import product
from unittest.mock import patch

import numpy as np
import pandas as pd
import pretrain
from common import data_folder, kinect, print_table, unpacked
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics.pairwise import cosine_similarity

import gaitstyle as gs
from gaitstyle import evaluation
from gaitstyle.core import fourier_coefficients, number_people, take
from gaitstyle.eigenwalker import rejection_threshold
from gaitstyle.eigenwalker.likelihood import population
from gaitstyle.evaluation import Camera
from gaitstyle.evaluation.identity.folds import read_population
from gaitstyle.evaluation.identity.identification import enrolments, summarize
from gaitstyle.evaluation.identity.scores import Trial

CONDITIONS = {
    "3-D": {},
    "unknown views": {"camera": Camera()},
    "three enrolled walks": {"camera": Camera(), "n_enrolled": 3},
    "published matching": {
        "camera": Camera(),
        "matching": "euclidean",
        "model": gs.EigenwalkerModel(noise_variance=72),
    },
    "px: any scale, shift, phase": {"camera": Camera(pixels=True)},
    "px, far arm hidden": {"camera": Camera(pixels=True, hide_far_arm=True)},
    "px, 20 mm keypoint noise": {"camera": Camera(pixels=True, noise=20)},
    "px, perspective at 4 m": {"camera": Camera(pixels=True, distance=4000)},
}


def shrinkage_lda(study):
    """Match the images' Fourier features by cosine, after an LDA trained on many views."""
    everybody = read_population(study, None, None)
    cycles, people, _ = everybody
    rng, camera, trials = np.random.default_rng(0), Camera(), []
    folds = everybody.folds(2, 3, rng)
    images = np.array([[camera(cycle, rng).positions for cycle in cycles] for _ in range(10)])
    features = fourier_coefficients(images).reshape(10, len(cycles), -1)
    for fold in folds:
        test = np.isin(people, fold)
        train = np.concatenate(features[:, ~test])
        lda = LinearDiscriminantAnalysis(solver="eigen", shrinkage="auto")
        lda.fit(train, np.tile(people[~test], 10))
        z, y = lda.transform(features[0, test]) - lda.transform(train).mean(axis=0), people[test]
        for chosen in enrolments(y, 1):
            scores = cosine_similarity(z[~chosen], z[chosen][np.argsort(y[chosen])])
            trials.append(Trial(scores, y[~chosen], fold))
    return summarize(trials, 0, "LDA")


def percent(rate):
    return f"{rate.value:.1%} ({rate.low:.1%} to {rate.high:.1%})"


def another_walk(study):
    results = {name: evaluation.identification(study, **how) for name, how in CONDITIONS.items()}
    results["shrinkage LDA, unknown views"] = shrinkage_lda(study)
    rows = [
        [
            name,
            percent(r.rank1),
            percent(r.equal_error_rate),
            f"{r.open_set.false_accept[0.01]:.1%}",
        ]
        for name, r in results.items()
    ]
    header = ["condition", "rank 1", "equal error rate", "strangers accepted, asking 1%"]
    print_table("Another walk, Kinect galleries of 40", header, rows)


def calibration(study, n_splits=40, n_draws=15):
    """Set thresholds on a few strangers, and count the other strangers' walks that pass."""
    people, rng, rows = study.labels["person"], np.random.default_rng(0), []
    for _ in range(n_splits):
        train, enrolled, strangers = np.split(rng.permutation(np.unique(people)), [40, 65])
        model = gs.EigenwalkerModel().fit(study.select(people.isin(train)))
        gallery = study.select(people.isin(enrolled) & ~people.duplicated())
        others = study.select(people.isin(strangers))
        best = gs.GaitIdentifier(model).fit(gallery).decision_function(others).max(axis=1)
        ids = others.labels["person"].to_numpy()
        for n_people, rate, _ in product((10, 20, 35), (0.01, 0.05), range(n_draws)):
            chosen = np.isin(ids, rng.choice(strangers, n_people, replace=False))
            threshold = rejection_threshold(best[chosen], ids[chosen], rate)
            rows.append((n_people, rate, np.mean(best[~chosen] > threshold)))
    passed = pd.DataFrame(rows, columns=["people", "asked", "passed"]).groupby(["people", "asked"])
    rows = [
        [n, f"{rate:.0%}", f"{shares.mean():.1%}", f"{shares.quantile(0.9):.1%}"]
        for (n, rate), shares in passed["passed"]
    ]
    header = ["strangers", "asked", "accepted, mean", "worst tenth, from"]
    print_table("Calibration, Kinect galleries of 25 in 3-D", header, rows)


def same_walk(study):
    first = np.flatnonzero(~study.labels["person"].duplicated())[:80]
    cycles = [study.cycles[i] for i in first]
    coarse = {"azimuths": range(0, 91, 10), "elevations": range(0, 31, 5)}
    maps = {
        "default matching, 70 views (azimuth by 10°, elevation by 5°)": evaluation.zhang_troje(
            cycles, model=gs.EigenwalkerModel(), matching="likelihood", **coarse
        ),
        "as published, 2,821 views (every degree)": evaluation.zhang_troje(cycles),
    }
    views = [f"{a:g}, {b:g}" for a, b in next(iter(maps.values())).gallery_views]
    rows = [[name, *(f"{r:.1%}" for r in (*m.table.rate, m.mean))] for name, m in maps.items()]
    print_table("Zhang and Troje's Table 1, 80 Kinect walkers", ["method", *views, "mean"], rows)


def cycles_of(paths):
    return gs.GaitPreprocessor().fit_transform([gs.read(path) for path in paths])


def across_labs(models):
    walks = data_folder() / "schreiber" / "walks"
    normal, fast = (cycles_of(sorted(walks.glob(f"*_{pace}_*.c3d"))) for pace in ("C4", "C5"))
    ids, camera, rows = np.arange(len(normal)), Camera(), []
    for name, model in models.items():
        rng, identifier = np.random.default_rng(0), gs.GaitIdentifier(model)
        rates = [
            identifier.fit([camera(c, rng) for c in normal], ids).score(
                [camera(c, rng) for c in fast], ids
            )
            for _ in range(10)
        ]
        in_space = identifier.fit(normal, ids).score(fast, ids)
        rows.append([name, f"{in_space:.1%}", f"{np.mean(rates):.1%}"])
    title = "Schreiber people, enrolled at normal pace and probed at fast pace"
    print_table(title, ["model", "3-D", "unknown views"], rows)


def gist():
    """Return the cycles of GIST's normal walks, None for one that is refused, and their people."""
    labels = pd.read_csv(data_folder() / "gist" / "labels.csv").query("gait == 'normal'")
    walks = unpacked("gist", labels)
    cycles = [gs.GaitPreprocessor().analyze(walk).cycle for walk in walks]
    return cycles, number_people(labels.person.to_numpy())


def rank1_without_a_model(cycles, people, galleries, camera):
    """Let walks take turns at being enrolled; a refused one counts as an error."""
    rng, right = np.random.default_rng(0), []
    cycles = [camera(cycle, rng) if camera and cycle else cycle for cycle in cycles]
    for gallery in galleries:
        rows = np.flatnonzero(np.isin(people, gallery))
        kept = np.array([cycles[row] is not None for row in rows])
        for chosen in enrolments(people[rows], 1):
            enrolled, probes = rows[chosen & kept], rows[~chosen & kept]
            identifier = gs.GaitIdentifier().fit(take(cycles, enrolled), people[enrolled])
            right += list(identifier.predict(take(cycles, probes)) == people[probes])
            right += [False] * (~chosen & ~kept).sum()
    return f"{np.mean(right):.1%}"


def without_a_model(study):
    def rates(cycles, people, n_galleries=1):
        order = np.random.default_rng(1).permutation(people.max() + 1)
        galleries = np.array_split(order, n_galleries)
        return [rank1_without_a_model(cycles, people, galleries, c) for c in (None, Camera())]

    people = number_people(study.labels["person"].to_numpy())
    rows = [["Kinect, galleries of 40", *rates(study.cycles, people, 3)]]
    rows.append(["GIST, 10 people", *rates(*gist())])
    cycles, ids = pretrain.schreiber()
    cycles = [cycle.select(gs.JOINTS[1:]) for cycle in cycles]
    with patch.object(population, "_stored", return_value=cmu_alone()):
        rows.append(["Schreiber, 18 people", *rates(cycles, number_people(np.array(ids)))])
    print_table("Rank 1 with no model, one enrolled walk", ["people", "3-D", "unknown views"], rows)


def cmu_alone():
    """Return the pretrained statistics as they are without Schreiber's people."""
    arrays = pretrain.statistics(*pretrain.cmu())
    return {name: array.astype(float) for name, array in arrays.items()}


def view_errors(study):
    """Count the random orthographic views that lie within 1.96 of their standard errors."""
    people, rng = number_people(study.labels["person"].to_numpy()), np.random.default_rng(0)
    tested, others = np.flatnonzero(people < 40), np.flatnonzero(people >= 40)
    views = rng.uniform([-180, 0], [180, 30], (len(tested), 2))
    images = [study.cycles[row].project(*view) for row, view in zip(tested, views, strict=True)]
    learned = gs.EigenwalkerModel().fit(take(study.cycles, others), people[others])
    rows = []
    for name, model in {"Kinect": learned, "pretrained": gs.EigenwalkerModel.pretrained()}.items():
        fit = model.fit_views(images)
        misses = (np.column_stack([fit.azimuth, fit.elevation]) - views + 180) % 360 - 180
        covered = np.abs(misses) < 1.96 * np.column_stack([fit.azimuth_error, fit.elevation_error])
        rows.append([name, *(f"{share:.0%}" for share in covered.mean(axis=0))])
    print_table("Views within their 95% interval", ["model", "azimuth", "elevation"], rows)


def main():
    study, paths = kinect(), sorted((data_folder() / "cmu").glob("*.bvh"))
    models = {
        "CMU": gs.EigenwalkerModel().fit(cycles_of(paths), [p.stem.split("_")[0] for p in paths]),
        "Kinect": gs.EigenwalkerModel().fit(study.cycles, study.labels["person"]),
    }
    without_a_model(study)
    view_errors(study)
    across_labs(models)
    another_walk(study)
    calibration(study)
    same_walk(study)


if __name__ == "__main__":
    main()
