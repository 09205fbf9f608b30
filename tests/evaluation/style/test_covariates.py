"""Styles adjusted for covariates."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import gaitstyle as gs
from gaitstyle.core import InputError, body_size, stack_cycles
from gaitstyle.evaluation import evaluate_style
from gaitstyle.evaluation.style.conditional import conditional_classes, conditional_grades
from gaitstyle.preprocessing import TibiaNormalizer
from gaitstyle.threemode import FourierFeatures

QUICK = {"cv": 4, "n_permutations": 0}


@pytest.fixture(scope="module")
def study():
    return gs.datasets.make_study(40, n_walks=2)


@pytest.fixture(scope="module")
def grown():
    """Walkers who differ in size and in noise only, with their size and whether they are tall."""
    rng = np.random.default_rng(0)
    size, walker = rng.normal(1, 0.06, 80), gs.datasets.make_walkers(1).cycles[0].resample(12)
    X = np.multiply.outer(size, walker.positions) + rng.normal(0, 10, (80, 12, 15, 3))
    return X, size, size > np.median(size)


def test_each_fold_is_adjusted_by_a_regression_on_its_training_people():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.normal(size=20), "lab": [*"ab" * 9, "a", "only here"]})
    X, y = rng.normal(size=(20, 4)) + table[["age"]].to_numpy(), rng.normal(size=20)
    result = evaluate_style(X, y, range(20), covariates=table, estimator=Ridge(), **QUICK)
    design, folds = pd.get_dummies(table, dtype=float), result.predictions["fold"]
    design = (design - design.mean()) / design.std()
    for fold in range(4):
        train = folds != fold
        rest = X - LinearRegression().fit(design[train], X[train]).predict(design)
        expected = Ridge().fit(rest[train], y[train]).predict(rest[~train])
        np.testing.assert_allclose(result.predictions["predicted"][~train], expected, atol=1e-9)


@pytest.mark.parametrize("method", ["discriminant", "three_mode"])
def test_a_covariate_in_disguise_falls_to_chance_and_a_style_survives(grown, method):
    X, size, tall = grown
    options = {"covariates": size, "estimator": gs.ExpressiveClassifier(method=method), **QUICK}
    result = evaluate_style(X, tall, range(80), **options)
    assert min(result.unadjusted.score, result.covariates_alone.score) > 0.85
    assert result.interval[0] < 0.5 < result.interval[1]

    styled, has_style = X.copy(), tall ^ (np.arange(80) % 3 == 0)
    styled[has_style, :, 4, 1] += 40
    assert evaluate_style(styled, has_style, range(80), **options).score > 0.9


def test_what_the_adjustment_leaves_of_a_covariate_is_not_significant(grown):
    X, size, tall = grown
    X = X.copy()
    X[:, :, 4, 1] += 60 * np.tanh(100 * (size - np.median(size)))[:, None]  # No parabola.
    result = evaluate_style(X, tall, range(80), covariates=size, cv=4, n_permutations=39)
    assert result.score > 0.7
    assert result.unadjusted.p_value < 0.05 < 0.2 < result.p_value


def test_a_change_within_people_is_explained_by_its_own_slope(grown):
    X, rng = grown[0][:20].repeat(2, axis=0), np.random.default_rng(1)
    people, fast = np.arange(20).repeat(2), np.arange(40) % 2
    change = fast * rng.uniform(0.1, 0.3, 40)
    speed = rng.normal(1.2, 0.4, 20)[people] + change
    X = X + rng.normal(0, 3, X.shape)
    X[:, :, 4, 1] += 300 * change[:, None]
    result = evaluate_style(X, fast, people, covariates=speed, cv=4, n_permutations=39)
    assert result.unadjusted.score > 0.85
    assert result.score < 0.7
    assert result.p_value > 0.5


def test_shuffled_classes_follow_the_conditional_logistic_model():
    covariate, truth = np.linspace(-1, 1, 8), np.array([0, 0, 1, 0, 1, 0, 1, 1])
    every = np.array([np.isin(range(8), ones) for ones in combinations(range(8), 4)])
    odds = np.exp(np.outer(np.linspace(0, 5, 501), every @ covariate))
    chances = odds / odds.sum(axis=1, keepdims=True)
    likeliest = chances[:, (every == truth).all(axis=1)].argmax()
    rng = np.random.RandomState(0)
    shuffles = conditional_classes(truth, np.arange(8), covariate[:, None], 4000, rng)
    np.testing.assert_allclose(shuffles.mean(axis=0), chances[likeliest] @ every, atol=0.03)


def test_shuffles_keep_visits_whole_and_grades_as_related_as_they_were():
    rng = np.random.RandomState(0)
    people, codes = np.arange(10).repeat(4), np.tile([0, 0, 1, 2], 10)
    covariate = rng.normal(size=(40, 1))
    shuffles = conditional_classes(codes, people, covariate, 50, rng).reshape(50, 10, 4)
    assert (shuffles[..., 0] == shuffles[..., 1]).all()
    assert (np.sort(shuffles[..., 1:]) == [0, 1, 2]).all()
    assert len(np.unique(shuffles, axis=0)) == 50

    grades = covariate[:, 0] + rng.normal(size=40)
    correlations = np.corrcoef(
        [covariate[:, 0], grades, *conditional_grades(grades, people, covariate, 5, rng)]
    )
    np.testing.assert_allclose(correlations[0, 2:], correlations[0, 1])
    assert (correlations[1, 2:] < 0.95).all()


def test_names_tables_and_redundant_columns_give_one_result(study):
    height = study.labels["height"]
    result = evaluate_style(study, "sex", covariates=["height"], **QUICK)
    redundant = {"m": height, "inches": height * 39.37, "constant": 0.1, "lab": "A"}
    for given in ("height", height, height.tolist(), study.labels[["height"]], redundant):
        again = evaluate_style(study, "sex", covariates=given, **QUICK)
        assert again.predictions.equals(result.predictions)
    plain = evaluate_style(study, "sex", **QUICK)
    assert result.unadjusted.predictions.equals(plain.predictions)
    assert result.predictions["fold"].equals(plain.predictions["fold"])
    np.testing.assert_array_equal(result.model.coef_, plain.model.coef_)
    row = result.to_frame().iloc[0]
    assert (row["covariates"], row["unadjusted"]) == ("height", plain.score)


def test_a_studys_parameters_can_be_named(study):
    table = study.parameters[["cadence"]].join(study.labels["height"])
    named = evaluate_style(study, "sex", covariates=["cadence", "height"], **QUICK)
    assert named.predictions.equals(
        evaluate_style(study, "sex", covariates=table, **QUICK).predictions
    )


def test_rows_that_take_no_part_need_no_covariate(study):
    labels = study.labels.copy()
    labels.loc[:3, "sex"], labels.loc[:5, "age"] = None, np.nan
    gaps = gs.Study(study.cycles, labels, study.report, study.unmatched)
    weights = np.where(labels.index.isin([4, 5]), 0, 1)
    result = evaluate_style(gaps, "sex", covariates="age", sample_weight=weights, **QUICK)
    rest = evaluate_style(gaps.select(labels["age"].notna()), "sex", covariates="age", **QUICK)
    assert result.predictions.equals(rest.predictions)
    with pytest.raises(InputError, match=r"'age' is missing for 2 of 76 samples: .*P03"):
        evaluate_style(gaps, "sex", covariates="age")


@pytest.mark.parametrize("label", ["sex", "age"])
def test_the_label_itself_leaves_nothing(study, label):
    result = evaluate_style(study, label, covariates=[label], cv=4, n_permutations=19)
    assert (result.score, result.p_value) == pytest.approx((result.chance, 1))
    assert "no style can be told" in repr(result)


def test_bad_covariates_are_refused(study):
    by_file = study.labels.set_index("file")[["age"]]
    for given, message in [
        (["hieght"], "no label or parameter 'hieght'"),
        ([], "at least one name"),
        (np.ones(7), "a row for each of the 80"),
        (np.ones((80, 2, 2)), "must be a table"),
        (study.labels[["age"]].sort_values("age"), "another order"),
        (by_file[::-1], "another order"),
        (np.r_[np.inf, np.ones(79)], "missing for 1 of 80"),
        (["person"], "39 terms"),
        (np.random.default_rng(0).normal(size=(80, 100)), "Use fewer covariates"),
    ]:
        with pytest.raises(InputError, match=message):
            evaluate_style(study, "sex", covariates=given, **QUICK)
    with pytest.raises(InputError, match="takes a Study"):
        evaluate_style(study.cycles, study.labels["sex"], range(80), covariates=["age"])


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(TibiaNormalizer(), gs.ExpressiveClassifier()),
        make_pipeline(FourierFeatures(), StandardScaler(), SVC()),
        GridSearchCV(gs.ExpressiveClassifier(), {"shrinkage": [0, 1]}, cv=GroupKFold(2)),
    ],
)
def test_other_estimators_are_adjusted_too(study, estimator, routing):
    cycles, rng = study.cycles[::2], np.random.default_rng(0)
    load = rng.normal(size=40)
    bent = np.multiply.outer(load, rng.normal(0, 15, (1, 15, 3)))
    X = [c.replace(positions=c.positions + shift) for c, shift in zip(cycles, bent, strict=True)]
    with config_context(enable_metadata_routing=routing):
        result = evaluate_style(
            X, load > 0, range(40), covariates=load, estimator=estimator, cv=4, n_permutations=1
        )
    assert result.unadjusted.score > 0.75
    assert result.interval[0] < 0.5 < result.interval[1]


def test_a_cameras_zoom_is_taken_out_before_the_adjustment(study):
    views, rng = [cycle.project(90) for cycle in study], np.random.default_rng(0)
    scores = [
        evaluate_style(
            [
                v.replace(positions=v.positions * zoom, unit="px")
                for v, zoom in zip(views, zooms, strict=True)
            ],
            study.labels["age"],
            study.labels["person"],
            covariates=study.labels["height"],
            **QUICK,
        ).score
        for zooms in (np.ones(80), rng.uniform(0.1, 2, 80))
    ]
    assert scores[0] == pytest.approx(scores[1])


def test_real_tall_people_are_told_by_their_size_alone(kinect):
    size = pd.Series(body_size(stack_cycles(kinect).positions.mean(axis=1)))
    size = size.groupby(kinect.labels["person"]).transform("mean")
    result = evaluate_style(kinect, size > size.median(), covariates=size, **QUICK)
    assert result.unadjusted.score > 0.85
    assert 0.4 < result.score < 0.6
