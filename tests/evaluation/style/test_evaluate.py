from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import kstest
from sklearn import config_context
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import accuracy_score, balanced_accuracy_score, confusion_matrix, r2_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    GroupShuffleSplit,
    KFold,
    LeaveOneGroupOut,
    permutation_test_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gaitstyle as gs
from gaitstyle import synthesis
from gaitstyle.core import InputError, stack_cycles
from gaitstyle.evaluation import evaluate_style
from gaitstyle.evaluation.style.design import shuffled_classes, shuffled_grades
from gaitstyle.preprocessing import Projector, TibiaNormalizer
from gaitstyle.threemode import FourierFeatures

pytestmark = pytest.mark.filterwarnings("ignore:The groups parameter is ignored")


@pytest.fixture(scope="module")
def study():
    return gs.datasets.make_study(24, 2)


def test_figures_equal_a_loop_written_by_hand(study):
    X, people = stack_cycles(study.cycles).positions, study.labels
    rng = np.random.default_rng(0)
    y = np.where(rng.random(24).repeat(2) < 0.3, "X", people.sex)
    weights, groups = rng.uniform(0.1, 1, 48), people.person.to_numpy()
    expected = y.copy()
    for train, test in GroupKFold(4).split(X, y, groups):
        model = gs.ExpressiveClassifier().fit(X[train], y[train], weights[train], groups[train])
        expected[test] = model.predict(X[test])

    result = evaluate_style(X, y, groups, sample_weight=weights, cv=GroupKFold(4), n_permutations=0)

    assert_array_equal(result.predictions["predicted"], expected)
    assert result.score == pytest.approx(
        balanced_accuracy_score(y, expected, sample_weight=weights)
    )
    assert result.accuracy == pytest.approx(accuracy_score(y, expected, sample_weight=weights))
    assert_array_equal(result.confusion, confusion_matrix(y, expected))
    assert result.interval[0] < result.score < result.interval[1]
    assert np.isnan(result.p_value)


@pytest.mark.parametrize(
    "model", [gs.ExpressiveClassifier(), gs.ExpressiveClassifier(0.75, "gradient", 0)], ids=repr
)
def test_the_permutation_test_equals_scikit_learns(study, model):
    X, y = study.cycles[::2], study.labels.sex[::2].to_numpy()

    # With equal classes and equal folds, the mean of the folds' accuracies is our pooled score.
    score, null_scores, p_value = permutation_test_score(
        model, X, y, cv=KFold(3), n_permutations=12, random_state=5, params={"groups": range(24)}
    )
    result = evaluate_style(
        X, y, range(24), estimator=model, cv=KFold(3), n_permutations=12, random_state=5
    )
    assert (result.score, result.p_value) == pytest.approx((score, p_value))
    assert_allclose(result.null_scores, null_scores)


def test_labels_shuffled_by_person_give_chance_and_uniform_p_values(study):
    X = stack_cycles(study.cycles).positions[:, ::10]
    rng = np.random.default_rng(0)
    results = [
        evaluate_style(
            X,
            (rng.permutation(24) < 9).repeat(2),
            study.labels.person,
            cv=4,
            n_permutations=39,
            random_state=seed,
        )
        for seed in range(60)
    ]
    assert np.mean([result.score for result in results]) == pytest.approx(0.5, abs=0.05)
    assert np.mean([result.null_scores for result in results]) == pytest.approx(0.5, abs=0.015)
    assert kstest([result.p_value for result in results], "uniform").pvalue > 0.01
    assert np.mean([r.interval[0] < 0.5 < r.interval[1] for r in results]) >= 0.9


def test_a_model_that_recognises_people_gains_nothing(study):
    y = np.arange(48) // 4 % 2  # Unrelated to sex, which alternates.
    nearest = make_pipeline(FourierFeatures(), KNeighborsClassifier(1))
    honest, leaky = (
        evaluate_style(study.cycles, y, groups, estimator=nearest, n_permutations=0).score
        for groups in (study.labels.person, range(48))
    )
    assert honest < 0.7 < 0.9 < leaky


def test_a_study_gives_its_people_and_drops_unlabelled_rows(study):
    labels = study.labels.assign(sex=study.labels.sex.mask(study.labels.index < 4), trust=0.5)
    partly = replace(study, labels=labels)

    result = evaluate_style(partly, "sex", sample_weight="trust", n_permutations=99)

    row = result.to_frame().iloc[0]
    assert (row.people, row.cycles, row.folds, row.p_value) == (22, 44, 20, 0.01)
    assert (result.predictions.groupby("person")["fold"].nunique() == 1).all()
    assert f"Held-out balanced accuracy: {result.score:.1%} (95% interval" in str(result)
    assert "44 cycles of 22 people" in str(result)
    assert result.interval[0] < 0.95  # Even without an error, 22 people leave doubt.
    assert list(result.model.classes_) == ["F", "M"]


def test_amounts_are_scored_as_a_graded_style(study):
    result = evaluate_style(study, "height", n_permutations=19)
    target, predicted = result.predictions["target"], result.predictions["predicted"]
    assert (result.metric, result.p_value, result.confusion) == ("R2", 0.05, None)
    assert result.score == pytest.approx(r2_score(target, predicted))
    assert result.mean_absolute_error == pytest.approx(abs(target - predicted).mean())
    assert 0.5 < result.interval[0] < result.score < result.interval[1] < 1
    assert "Mean absolute error" in str(result)
    codes = np.arange(48) // 2 % 3
    assert evaluate_style(study, codes, n_permutations=0).metric == "balanced accuracy"


def test_styles_that_vary_within_a_person(study):
    X = stack_cycles(study.cycles).positions[:16].copy()
    X[1::2, :, gs.JOINTS.index("head"), 0] += 300
    y, groups = ["upright", "stooped"] * 8, study.labels.person[:16]
    result = evaluate_style(X, y, groups, n_permutations=199)
    assert result.score > 0.9
    assert result.p_value < 0.05
    assert result.null_scores.mean() == pytest.approx(0.5, abs=0.05)


def test_shuffles_keep_each_persons_kind_of_labels():
    groups, y = np.array(list("aabbbcdedefff")), np.array(list("FFMMMFxxyzxyz"))
    (classes, codes), (_, people) = (np.unique(v, return_inverse=True) for v in (y, groups))
    shuffled = classes[shuffled_classes(codes, people, 200, np.random.RandomState(0))]
    seen = pd.DataFrame(shuffled.T).groupby(groups).agg(lambda labels: "".join(sorted(labels)))
    assert set(seen.loc["b"]) == {"FFF", "MMM"}
    assert set(seen.loc["d"]) == {"xy", "xz"}
    assert set(seen.loc["f"]) == {"xyz"}
    assert len({"".join(labels) for labels in shuffled[:, -3:]}) == 6


def test_the_walks_of_a_visit_keep_one_label():
    people, codes = np.repeat([0, 1], [5, 3]), np.array([0, 1, 0, 1, 1, 0, 0, 1])
    shuffled = shuffled_classes(codes, people, 100, np.random.RandomState(0))
    assert {"".join(map(str, row[:5])) for row in shuffled} == {"01011", "10100"}
    assert {"".join(map(str, row[5:])) for row in shuffled} == {"001", "110"}

    grades = np.array([1.0, 2, 1, 2, 4, 10, 10, 13])
    shuffled = shuffled_grades(grades, people, 100, np.random.RandomState(0))
    assert {tuple(row[5:]) for row in shuffled} == {(10, 10, 13), (12, 12, 9), (1, 1, 4), (3, 3, 0)}


@pytest.mark.parametrize("graded", [False, True])
def test_markers_put_on_anew_are_no_effect_of_the_visit(graded):
    cycles, people = synthesis.make_walkers(10, 8)
    X, visit = stack_cycles(cycles).positions[:, ::10, 8:], np.arange(80) // 4
    p_values = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        placed = X + rng.normal(0, 10, (20, 1, 7, 3))[visit]
        y = rng.normal(size=20)[visit] + rng.normal(0, 0.1, 80) if graded else visit % 2
        table = placed.reshape(80, -1)
        result = evaluate_style(table, y, people.person, cv=2, n_permutations=19, random_state=seed)
        p_values.append(result.p_value)
    assert np.mean(np.array(p_values) <= 0.05) <= 0.1
    assert np.mean(p_values) == pytest.approx(0.525, abs=0.12)


def test_a_subclasses_own_fit_and_predict_give_every_score(study):
    class AlwaysF(gs.ExpressiveClassifier):
        def predict(self, X):
            return np.array(["F"] * len(X))

    result = evaluate_style(study, "sex", estimator=AlwaysF(), cv=2, n_permutations=2)
    assert [result.score, *result.null_scores] == [0.5] * 3


@pytest.mark.parametrize("label", ["sex", "speed", "third"])
@pytest.mark.parametrize("method", ["discriminant", "three_mode"])
def test_shared_work_gives_what_fitting_each_fold_and_shuffle_gives(study, label, method):
    ours = gs.ExpressiveRegressor if label == "speed" else gs.ExpressiveClassifier
    plain = type("Plain", (ours,), {})  # A subclass is fitted and asked in a plain loop.
    y = np.resize(["a", "b", "c"], 24) if label == "third" else study.labels[label][:24]
    options = {"cv": 2, "n_permutations": 20 if method == "discriminant" else 2}
    shared, looped = (
        evaluate_style(
            study.cycles[:24], y, np.arange(24) // 2, estimator=m(method=method), **options
        )
        for m in (ours, plain)
    )
    pd.testing.assert_frame_equal(shared.predictions, looped.predictions, rtol=1e-9)
    assert_allclose(shared.null_scores, looped.null_scores, atol=1e-9)


def test_a_prediction_depends_on_no_other_walk_and_no_label_of_its_fold(study):
    X, speed = stack_cycles(study.cycles).positions.copy(), study.labels.speed.to_numpy(copy=True)
    options = {"groups": study.labels.person, "cv": 3, "n_permutations": 30}
    before = evaluate_style(X, speed, **options).predictions
    kept, *others = np.flatnonzero(before.fold == 0)
    X[others] *= 1.1
    speed[[kept, *others]] += 1
    after = evaluate_style(X, speed, **options).predictions
    assert after.predicted[kept] == pytest.approx(before.predicted[kept], abs=1e-9)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_every_result_names_its_method(study):
    tuned = make_pipeline(FourierFeatures(), StandardScaler(), LogisticRegressionCV(cv=2, Cs=2))
    nested = make_pipeline(make_pipeline(Projector(), gs.ExpressiveClassifier(method="three_mode")))
    for estimator, method, words in [
        (None, "discriminant", "regularised discriminant"),
        (nested, "three_mode", "Davis and Gao"),
        (tuned, "LogisticRegressionCV", "LogisticRegressionCV"),
    ]:
        result = evaluate_style(study, "sex", estimator=estimator, cv=3, n_permutations=0)
        assert (result.method, result.to_frame()["method"][0]) == (method, method)
        assert words in str(result)
        assert result.score > 0.7


@pytest.mark.parametrize("seed", [np.random.RandomState, np.random.default_rng])
def test_a_generator_may_be_the_random_state(study, seed):
    first, again, other = (
        evaluate_style(study, "age", cv=2, n_permutations=3, random_state=seed(n))
        for n in (0, 0, 1)
    )
    assert first.estimate == again.estimate != other.estimate


@pytest.mark.parametrize("routing", [False, True])
def test_pipelines_and_searches_get_the_people(study, routing):
    options = {"cv": 3, "n_permutations": 3}
    images = [cycle.project(30) for cycle in study.cycles]
    search = GridSearchCV(
        gs.ExpressiveClassifier(shrinkage=0), {"modal_fit": [0.6, 0.9]}, cv=GroupKFold(3)
    )
    with config_context(enable_metadata_routing=routing):
        pipeline = make_pipeline(Projector(30, 0), gs.ExpressiveClassifier())
        piped = evaluate_style(study, "sex", estimator=pipeline, **options)
        direct = evaluate_style(images, study.labels.sex, study.labels.person, **options)
        assert evaluate_style(study, "sex", estimator=search, **options).score > 0.7
    assert_allclose(piped.null_scores, direct.null_scores)
    assert_allclose(
        piped.model.decision_function(study.cycles), direct.model.decision_function(images)
    )


def test_style_from_video_at_unknown_views(study):
    others, table = synthesis.make_walkers(60, 2, random_state=9)
    lift = gs.eigenwalker.Reconstructor(gs.EigenwalkerModel().fit(others, table.person))
    rng = np.random.default_rng(0)
    images = [cycle.project(rng.uniform(0, 360), rng.uniform(0, 30)) for cycle in study.cycles]
    videos = [
        image.replace(positions=image.positions * rng.uniform(0.1, 0.5) + 300, unit="px")
        for image in images
    ]
    pipeline = make_pipeline(lift, TibiaNormalizer(), gs.ExpressiveClassifier())
    task = videos, study.labels.sex, study.labels.person

    assert pipeline.fit(others, table.sex).score(videos, study.labels.sex) > 0.8
    with pytest.raises(gs.GaitError, match="TibiaNormalizer"):  # Video does not show size.
        make_pipeline(lift, gs.ExpressiveClassifier()).fit(others, table.sex).predict(videos)
    lifted = evaluate_style(*task, estimator=pipeline, cv=6, n_permutations=19)
    assert lifted.p_value == 0.05
    assert lifted.score > evaluate_style(*task, cv=6, n_permutations=0).score + 0.1


@pytest.mark.parametrize("backend", ["threading", "multiprocessing"])
def test_neither_workers_nor_sample_order_change_the_result(study, backend):
    X, y, groups = study.cycles, study.labels.height.to_numpy(), study.labels.person.to_numpy()
    serial = evaluate_style(X, y, groups, cv=4, n_permutations=9)
    with parallel_config(backend):
        parallel = evaluate_style(X, y, groups, cv=4, n_permutations=9, n_jobs=2)
    backwards = evaluate_style(X[::-1], y[::-1], groups[::-1], cv=4, n_permutations=0)
    assert_array_equal(parallel.null_scores, serial.null_scores)
    assert backwards.score == pytest.approx(serial.score)


def test_a_fold_that_leaves_one_class_predicts_it(study):
    X, y = study.cycles[:8:2], ["a", "a", "b", "b"]
    assert evaluate_style(X, y, range(4), cv=KFold(2), n_permutations=5).score == 0
    assert evaluate_style(X, y, range(4), cv=LeaveOneGroupOut(), n_permutations=5).p_value > 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"groups": None}, "groups must name each sample's person"),
        ({"groups": ["me"] * 48}, "at least two people"),
        (
            {"cv": KFold(5, shuffle=True, random_state=0)},
            r"person 'P\d+' in both training and test",
        ),
        ({"cv": GroupShuffleSplit(1)}, "each sample once"),
        ({"cv": "loo"}, "number of folds or a splitter"),
        ({"estimator": KNeighborsClassifier()}, "FourierFeatures"),
        ({"estimator": gs.ThreeModePCA()}, "a classifier or a regressor"),
        ({"cv": 1}, "at least 2 folds"),
        ({"y": ["rare"] * 2 + ["usual"] * 46}, "Only one person has the label 'rare'"),
        ({"y": [None] + ["F"] * 47}, "missing .* for sample 0"),
        ({"y": ["F"] * 48}, "one class only"),
        ({"n_permutations": -1}, "n_permutations"),
    ],
)
def test_leaks_and_bad_input_are_refused(study, changes, message):
    arguments = {"X": study.cycles, "y": study.labels.sex, "groups": study.labels.person}
    with pytest.raises(InputError, match=message):
        evaluate_style(**arguments | changes)


def test_an_unknown_column_lists_the_known_ones(study):
    with pytest.raises(InputError, match=r"no column 'gender'; it has .*sex"):
        evaluate_style(study, "gender")


def test_a_study_that_does_not_know_its_people_is_refused(study):
    labels = study.labels.assign(person=None, file="walk.c3d")
    with pytest.raises(InputError, match=r"who walks in walk\.c3d"):
        evaluate_style(replace(study, labels=labels), "sex")


@pytest.mark.parametrize("dtype", [object, "category", "string", "boolean", "Int64", float])
def test_labels_may_have_any_column_type(study, dtype):
    male = (study.labels.sex == "M").astype(int).astype(dtype).mask(study.labels.index < 2)
    typed = replace(study, labels=study.labels.assign(male=male))
    result = evaluate_style(typed, "male", cv=3, n_permutations=2)
    assert result.confusion.sum(axis=1).tolist() == [22, 24]
    assert result.score > 0.7


def test_two_fractional_values_are_grades(study):
    load = (study.labels.sex == "F") * 2.5
    assert evaluate_style(study, load, cv=3, n_permutations=0).metric == "R2"
