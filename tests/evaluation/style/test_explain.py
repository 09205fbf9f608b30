import numpy as np
import pytest
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import gaitstyle as gs
from gaitstyle import synthesis
from gaitstyle.core import InputError, stack_cycles
from gaitstyle.evaluation import (
    accuracy_by_cue,
    accuracy_by_view,
    explain_walker,
    trajectory_importance,
)
from gaitstyle.preprocessing import Projector

Y = np.arange(48) // 2 % 2  # Unrelated to sex, which alternates.
PEOPLE = np.arange(48)
PHASE = 2 * np.pi * np.arange(50) / 50
BUMP = np.exp(4 * (np.cos(PHASE - 0.6 * np.pi) - 1))  # Peaks at 30% of the stride.


@pytest.fixture(scope="module")
def walkers():
    return stack_cycles(synthesis.make_walkers(48, random_state=4).cycles).positions


def plant(walkers, joint, axis, effect, amounts=Y):
    X = walkers.copy()
    X[:, :, gs.JOINTS.index(joint), axis] += np.outer(amounts, effect)
    return X


@pytest.mark.parametrize(
    ("joint", "axis", "millimetres"),
    [("left_wrist", 1, 100), ("right_knee", 2, 40), ("head", 0, 60), ("right_hip", 1, 15)],
)
def test_the_planted_trajectory_is_found_and_is_stable(walkers, joint, axis, millimetres):
    X = plant(walkers, joint, axis, millimetres * np.sin(2 * PHASE + 1))
    result = trajectory_importance(X, Y, PEOPLE, n_resamples=20)
    first, second = result.to_frame().iloc[0], result.to_frame().iloc[1]
    assert first.name == (joint, gs.core.AXES[3][axis])
    assert first.top_rate == 1
    assert first.low > second.high
    assert joint in str(result).splitlines()[2]


def test_a_planted_grade_is_found(walkers):
    grades = np.random.default_rng(0).normal(size=48)
    X = plant(walkers, "left_elbow", 2, 30 * np.sin(3 * PHASE), grades)
    result = trajectory_importance(X, grades, PEOPLE, n_resamples=5)
    assert result.to_frame().index[0] == ("left_elbow", "vertical")


def test_one_walkers_score_peaks_at_the_planted_joint_and_phase(walkers):
    X = plant(walkers, "left_ankle", 2, 80 * BUMP)
    model = gs.ExpressiveClassifier().fit(X, np.array(["even", "limp"])[Y])

    result, against = explain_walker(model, X[2]), explain_walker(model, X[2], "even")

    joint, phase = result.contributions.stack().idxmax()
    assert (result.label, joint, phase) == ("limp", "left_ankle", pytest.approx(30, abs=4))
    assert result.score == pytest.approx(model.decision_function(X[[2]])[0])
    assert result.baseline == pytest.approx(model.decision_function(model.mean_[None])[0], abs=1e-8)
    assert against.score == -result.score
    assert result.to_frame()["contribution"].sum() == pytest.approx(result.score - result.baseline)
    assert str(result).splitlines()[1].startswith("left_ankle")


def test_explanations_of_pipelines_many_classes_and_grades(walkers):
    cycles = [gs.Cycle(walker, gs.JOINTS) for walker in walkers]
    pipeline = make_pipeline(Projector(90, 0), gs.ExpressiveClassifier()).fit(cycles, PEOPLE % 3)
    result = explain_walker(pipeline, cycles[0], 2)
    assert result.score == pytest.approx(pipeline.decision_function(cycles[:1])[0, 2])

    regressor = gs.ExpressiveRegressor().fit(cycles, walkers[:, 0, 0, 2])
    assert explain_walker(regressor, cycles[0]).baseline == pytest.approx(regressor.target_mean_)
    with pytest.raises(InputError, match="label must be one of 0, 1, 2"):
        explain_walker(pipeline, cycles[0], 7)
    with pytest.raises(InputError, match="got SVC"):
        explain_walker(SVC(), cycles[0])


@pytest.mark.parametrize("cue", ["size", "posture", "motion"])
def test_only_the_planted_cue_scores(walkers, cue):
    X = {
        "size": walkers * (1 + 0.4 * Y)[:, None, None, None],
        "posture": plant(walkers, "head", 0, np.full(50, 150.0)),
        "motion": plant(walkers, "head", 1, 60 * np.sin(PHASE)),
    }[cue]
    scores = accuracy_by_cue(X, Y, PEOPLE, cv=6)["score"]
    assert scores[[cue, "all"]].min() > 0.9
    assert scores.drop([cue, "all"]).max() < 0.72


def test_a_sideways_effect_shows_from_the_front_only(walkers):
    X = plant(walkers, "head", 1, 60 * np.sin(PHASE))
    scores = accuracy_by_view(X, Y, PEOPLE, azimuths=[0, 90], cv=6)["score"]
    assert scores[90, 0] < 0.72 < 0.95 < scores[0, 0]
    with pytest.raises(InputError, match="2-D where 3-D is needed"):
        accuracy_by_view(X[..., :2], Y, PEOPLE)


def test_splits_from_a_generator_serve_every_cue():
    cycles, people = gs.datasets.make_walkers(12)
    task = cycles, people.sex, people.person
    tables = [
        gs.evaluation.accuracy_by_cue(*task, cv=cv)
        for cv in (GroupKFold(3), GroupKFold(3).split(*task))
    ]
    assert tables[0].equals(tables[1])


@pytest.mark.parametrize("method", ["discriminant", "three_mode"])
@pytest.mark.parametrize(
    ("kind", "label"), [(gs.ExpressiveClassifier, "sex"), (gs.ExpressiveRegressor, "age")]
)
def test_the_quick_resamples_equal_whole_fits(kind, label, method):
    class Plain(kind):
        """A subclass takes no shortcut."""

    study = gs.datasets.make_study(12, n_walks=2)
    quick, plain = (
        gs.evaluation.trajectory_importance(
            study, label, estimator=model(method=method), n_resamples=3
        )
        for model in (kind, Plain)
    )
    np.testing.assert_allclose([quick.low, quick.high], [plain.low, plain.high], atol=1e-9)
