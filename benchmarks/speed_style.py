"""Speed of the style models beside the release and their peers; with --growth, by sample size."""

import argparse

import numpy as np
import tensorly as tl
from common import bare, in_release, kinect, peak_megabytes, print_table, seconds
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneOut,
    cross_val_predict,
    permutation_test_score,
)
from sklearn.pipeline import make_pipeline
from tensorly.decomposition import tucker

import gaitstyle as gs
from gaitstyle import evaluation
from gaitstyle.core import DAVIS_GAO_JOINTS, resample, stack_cycles
from gaitstyle.preprocessing import TibiaNormalizer
from gaitstyle.threemode import FourierFeatures
from gaitstyle.threemode.methods import three_mode
from gaitstyle.threemode.methods.task import Task, class_contrasts

PUBLISHED = gs.ExpressiveClassifier(modal_fit=0.75, solver="gradient", shrinkage=0)


def timed_once(work):
    results = []
    return seconds(lambda: results.append(work()), most=1), results[0]


def compare(name, ours, theirs, agreement):
    return [
        name,
        f"{1000 * ours:,.2f}",
        f"{1000 * theirs:,.2f}",
        f"{theirs / ours:.1f}x",
        agreement,
    ]


def everyday_seconds(name, fields, labels, people):
    """Time a call with its defaults, once the imports that it needs are done."""
    cycles, call = [gs.Cycle(*cycle) for cycle in fields], getattr(gs.evaluation, name)
    gs.ExpressiveClassifier().fit(cycles, labels, groups=people)
    return seconds(lambda: call(cycles, labels, people), budget=3)


def beside_the_release():
    study, rows = kinect(), []
    for name in ("evaluate_style", "trajectory_importance"):
        for label in ("published_sex", "sex"):
            table = study.labels.reset_index(drop=True).dropna(subset=label)
            cycles = bare(study[row] for row in table.index)
            job = name, cycles, table[label].tolist(), table["person"].tolist()
            before, now = in_release(everyday_seconds, *job), everyday_seconds(*job)
            times = f"{before:.1f}", f"{now:.1f}", f"{before / now:.1f}x"
            rows.append([f"`{name}`, {label}", len(table), *times])
    header = ["work", "cycles", "release 0.1.0, s", "now, s", "ratio"]
    print_table("Style on the Kinect cycles", header, rows)


def factorization(X):
    """Our time covers the input checks, centring and choice of ranks; tucker is given them."""
    cube = (X - X.mean(axis=0)).reshape(*X.shape[:2], -1).T.copy()
    pca = gs.ThreeModePCA().fit(X)
    errors = [
        tl.norm(cube - tl.tucker_to_tensor(model)) / tl.norm(cube)
        for model in (pca.tucker_, tucker(cube, pca.core_.shape))
    ]
    return compare(
        "factorization, {}x{}x{}, beside `tucker`".format(*cube.shape),
        seconds(lambda: gs.ThreeModePCA().fit(X)),
        seconds(lambda: tucker(cube, pca.core_.shape)),
        "errors {:.5f} and {:.5f}".format(*errors),
    )


def modal_fit_search(X, y):
    result = evaluation.davis_gao_protocol(X, y)

    def loop():
        models = (clone(PUBLISHED).set_params(modal_fit=fit) for fit in result.by_modal_fit.index)
        options = {"cv": LeaveOneOut(), "params": {"groups": range(len(y))}}
        return [np.mean(cross_val_predict(m, X, y, **options) == y) for m in models]

    theirs, scores = timed_once(loop)
    return compare(
        f"leave-one-out search, {len(y)} walkers, 10 fits, beside `cross_val_predict`",
        seconds(lambda: evaluation.davis_gao_protocol(X, y)),
        theirs,
        f"scores differ by {abs(result.by_modal_fit['leave_one_out'] - scores).max():.1g}",
    )


def permutation_test(name, model, X, y):
    """With equal classes and equal folds, scikit-learn's mean accuracy is our score."""
    options = {"cv": list(KFold(2).split(X)), "n_permutations": 1000, "random_state": 0}
    people = {"groups": range(len(y))}
    theirs, (_, null_scores, _) = timed_once(
        lambda: permutation_test_score(model, X, y, params=people, **options)
    )
    ours, result = timed_once(
        lambda: evaluation.evaluate_style(X, y, estimator=model, **people, **options)
    )
    return compare(
        f"1,000 permutations, {name}, beside `permutation_test_score`",
        ours,
        theirs,
        f"{np.isclose(result.null_scores, null_scores).sum()} of 1,000 scores equal",
    )


def batched_path(X, y):
    """Time the three-mode fits of 200 shuffles: all at once, and each by the plain equations."""
    G = class_contrasts(2)
    codes = np.random.default_rng(0).permuted(np.tile(y == "M", (200, 1)), axis=1).astype(int)
    task = Task(X.reshape(*X.shape[:2], -1), G[codes], np.ones(codes.shape), G)
    settings = three_mode.Settings("gradient", np.array([0.75]), np.zeros(1))
    options = np.arange(len(y)), settings
    layout = stack_cycles(X)
    at_once = three_mode.learn_many(task, *options, False).coef
    ours = seconds(lambda: three_mode.learn_many(task, *options, False))
    theirs, each = timed_once(
        lambda: [three_mode.learn(task.problem(i), *options, layout, False) for i in range(200)]
    )
    difference = (
        abs(at_once - np.concatenate([model.rule.coef for model in each])).max()
        / abs(at_once).max()
    )
    name = "200 three-mode fits, batched, beside our plain equations"
    return compare(name, ours, theirs, f"rules differ by {difference:.0e}")


def tuned_fit():
    cycles, table = gs.synthesis.make_walkers(100, 5)
    lda = make_pipeline(FourierFeatures(), LinearDiscriminantAnalysis(solver="lsqr"))
    grid = {"lineardiscriminantanalysis__shrinkage": np.logspace(-3, 0, 8)}
    ours, theirs = (
        seconds(lambda model=model: model.fit(cycles, table["sex"], groups=table["person"]))
        for model in (gs.ExpressiveClassifier(), GridSearchCV(lda, grid, cv=GroupKFold(5)))
    )
    return compare("default fit, 500 cycles, beside a grouped search over LDA", ours, theirs, "")


def beside_peers():
    cycles, people = gs.synthesis.make_walkers(200)
    X, sex = stack_cycles(cycles).positions, people["sex"].to_numpy(dtype=str)
    frontal = stack_cycles([c.select(DAVIS_GAO_JOINTS).project() for c in cycles[:40]]).positions
    prototypes = np.array([frontal[sex[:40] == label].mean(axis=0) for label in "FM"])
    rows = [
        factorization(prototypes),
        factorization(resample(X, 100)),
        tuned_fit(),
        batched_path(frontal, sex[:40]),
        modal_fit_search(frontal, sex[:40]),
        permutation_test("published method", PUBLISHED, frontal, sex[:40]),
        permutation_test("default", gs.ExpressiveClassifier(), frontal, sex[:40]),
    ]
    print_table("Style beside its peers", ["work", "ours, ms", "peer, ms", "ratio", "check"], rows)


def features(n_people, n_walks):
    cycles, table = gs.synthesis.make_walkers(n_people, n_walks)
    X, sex, people = stack_cycles(cycles).positions, table["sex"], table["person"]
    model, pca = gs.ExpressiveClassifier().fit(cycles, sex), gs.ThreeModePCA().fit(cycles, sex)
    styles = pca.transform(X)
    pipeline = make_pipeline(TibiaNormalizer(), gs.ExpressiveClassifier())
    task = cycles, sex, people
    norm = gs.measures.NormativeModel().fit(cycles, groups=people)

    def evaluate(label="sex", **options):
        return lambda: evaluation.evaluate_style(cycles, table[label], people, cv=5, **options)

    by_angles = gs.ExpressiveClassifier(features=gs.measures.GaitFeatures("angles"))
    by_three_modes = gs.ExpressiveClassifier(method="three_mode")
    return {
        "`ThreeModePCA.fit`": lambda: gs.ThreeModePCA().fit(cycles, sex),
        "`ThreeModePCA.transform`": lambda: pca.transform(cycles),
        "`ThreeModePCA.inverse_transform`": lambda: pca.inverse_transform(styles),
        "`FourierFeatures`": lambda: FourierFeatures().fit_transform(cycles),
        "classifier fit, cycles": lambda: clone(model).fit(cycles, sex, groups=people),
        "classifier fit, array": lambda: clone(model).fit(X, sex, groups=people),
        "classifier fit, pipeline": lambda: pipeline.fit(cycles, sex),
        "classifier fit, as published": lambda: clone(PUBLISHED).fit(cycles, sex),
        "regressor fit": lambda: gs.ExpressiveRegressor().fit(cycles, table["age"], groups=people),
        "`predict_proba`, cycles": lambda: model.predict_proba(cycles),
        "`predict_proba`, array": lambda: model.predict_proba(X),
        "`predict_proba`, one cycle": lambda: model.predict_proba(cycles[:1]),
        "`explain_walker`": lambda: evaluation.explain_walker(model, cycles[0]),
        "`NormativeModel.fit`": lambda: clone(norm).fit(cycles, groups=people),
        "`NormativeModel.percentile`": lambda: norm.percentile(cycles),
        "`evaluate_style`, 5 folds, 1,000 permutations": evaluate(),
    }, {
        "the same, with a covariate": evaluate(covariates=table[["height"]]),
        "the same, of a grade a walk": evaluate("speed"),
        "the same, by angles": evaluate(estimator=by_angles),
        "the same, three-mode, 100 permutations": evaluate(
            estimator=by_three_modes, n_permutations=100
        ),
        "`davis_gao_protocol`": lambda: evaluation.davis_gao_protocol(*task),
        "`trajectory_importance`, 10 resamples": lambda: evaluation.trajectory_importance(
            *task, n_resamples=10
        ),
        "`accuracy_by_cue`, 5 folds": lambda: evaluation.accuracy_by_cue(*task, cv=5),
        "`accuracy_by_view`, 2 views, 5 folds": lambda: evaluation.accuracy_by_view(
            *task, azimuths=[0, 90], cv=5
        ),
    }


def growth():
    sizes = {"50": (25, 2), "500": (100, 5), "5,000": (500, 10)}
    rows = {}
    for size, shape in sizes.items():
        models, evaluations = features(*shape)
        for name, work in (models | evaluations).items():
            cell = ""
            if name in models or size != "5,000":
                cell = f"{1000 * seconds(work, budget=0.2):,.1f} ms, {peak_megabytes(work):,.1f} MB"
            rows.setdefault(name, [name]).append(cell)
    header = ["work", *(f"{size} cycles" for size in sizes)]
    print_table("Style: time and peak memory", header, rows.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--growth", action="store_true", help="time 50 to 5,000 simulated cycles")
    if parser.parse_args().growth:
        growth()
    else:
        beside_the_release()
        beside_peers()


if __name__ == "__main__":
    main()
