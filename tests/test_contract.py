"""What every estimator promises, tested on all of them alike."""

import pickle
from types import SimpleNamespace

import joblib
import numpy as np
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, PredefinedSplit, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import get_tags

import gaitstyle as gs
from gaitstyle import eigenwalker, threemode
from gaitstyle import preprocessing as pre
from gaitstyle.persistence.catalogue import CLASSES

# For each estimator: its inputs, its target, and a parameter that changes its outputs.
CASES = {
    pre.ConfidenceMasker: ("faulty", None, {"min_confidence": [0.1, 0.3]}),
    pre.JointMapper: ("recordings", None, {}),
    pre.StrayMasker: ("recordings", None, {}),
    pre.SwapRepairer: ("recordings", None, {}),
    pre.GapFiller: ("faulty", None, {"max_gap": [0.1, 0.3]}),
    pre.LowPassFilter: ("recordings", None, {"cutoff": [5, 7]}),
    pre.Orienter: ("recordings", None, {}),
    pre.CycleExtractor: ("recordings", None, {"n_frames": [20, 30]}),
    pre.TimeNormalizer: ("recordings", None, {"n_frames": [20, 30]}),
    pre.SeamCorrector: ("recordings", None, {}),
    gs.GaitPreprocessor: ("recordings", None, {"n_frames": [20, 30]}),
    pre.TibiaNormalizer: ("cycles", None, {}),
    pre.Projector: ("cycles", None, {"azimuth": [0, 90]}),
    threemode.FourierFeatures: ("cycles", None, {"n_harmonics": [1, 2]}),
    gs.GaitFeatures: ("cycles", None, {"use": ["angles", ["trajectories", "speed"]]}),
    gs.NormativeModel: ("cycles", None, {"adjust_for": [(), "leg_length"]}),
    gs.ThreeModePCA: ("cycles", "sex", {"modal_fit": [0.5, 0.9]}),
    gs.ExpressiveClassifier: ("cycles", "sex", {"shrinkage": [0, 1]}),
    gs.ExpressiveRegressor: ("cycles", "speed", {"shrinkage": [0, 1]}),
    gs.EigenwalkerModel: ("cycles", "person", {"n_components": [2, 4]}),
    gs.GaitIdentifier: ("views", "person", {"matching": ["euclidean", "likelihood"]}),
    eigenwalker.Reconstructor: ("views", None, {}),
}
OUTPUTS = ("decision_function", "predict_proba", "predict", "transform")


def with_faults(recording):
    """Add a gap of a fifth of a second, and a doubtful frame."""
    positions, confidence = recording.positions.copy(), np.ones(recording.positions.shape[:2])
    positions[40:46, 3], confidence[20] = np.nan, 0.2
    return recording.replace(positions=positions, confidence=confidence)


@pytest.fixture(scope="module")
def world():
    cycles, people = gs.datasets.make_walkers(8, n_walks=2)
    others, strangers = gs.datasets.make_walkers(20, n_walks=2, random_state=1)
    recordings = [gs.synthesis.unroll(c, 3, 30).replace(source="ann.c3d") for c in cycles]
    return SimpleNamespace(
        cycles=cycles,
        views=[cycle.project(20 + 4 * i, 5) for i, cycle in enumerate(cycles)],
        recordings=recordings,
        faulty=[with_faults(recording) for recording in recordings],
        people=people,
        model=gs.EigenwalkerModel().fit(others, strangers["person"]),
    )


@pytest.fixture(scope="module", params=CASES, ids=lambda kind: kind.__name__)
def case(request, world):
    """An estimator, unfitted and fitted, with its data and its outputs on them."""
    kind = request.param
    inputs, target, grid = CASES[kind]
    rows = slice(4 if inputs in ("recordings", "faulty") else None)
    X, people = getattr(world, inputs)[rows], world.people[rows]
    y = people[target].to_numpy() if target else None
    blank = kind(world.model) if inputs == "views" else kind()
    fitted = clone(blank).fit(X, y)
    return SimpleNamespace(
        blank=blank, fitted=fitted, X=X, y=y, people=people, grid=grid, result=outputs(fitted, X)
    )


def methods(estimator):
    return [name for name in OUTPUTS if hasattr(estimator, name)]


def outputs(estimator, X):
    results = {name: getattr(estimator, name)(X) for name in methods(estimator)}
    return {
        name: np.array(
            [getattr(row, "positions", row) for row in getattr(result, "values", result)]
        )
        for name, result in results.items()
    }


def assert_close(actual, expected):
    assert actual.keys() == expected.keys()
    for name, values in expected.items():
        if values.dtype.kind == "f":
            np.testing.assert_allclose(actual[name], values, rtol=1e-5, atol=1e-5, err_msg=name)
        else:
            np.testing.assert_array_equal(actual[name], values, err_msg=name)


def test_every_estimator_is_covered_and_can_be_saved():
    public = (
        getattr(part, n)
        for part in (pre, threemode, eigenwalker, gs.measures)
        for n in part.__all__
    )
    estimators = {x for x in public if isinstance(x, type) and issubclass(x, BaseEstimator)}
    assert estimators == set(CASES)
    assert {kind.__name__ for kind in estimators} <= set(CLASSES)


def test_a_refit_forgets_the_last_fit(case):
    again = clone(case.fitted)
    again.fit(case.X[:-2], None if case.y is None else case.y[:-2])
    assert again.fit(case.X, case.y) is again
    np.testing.assert_equal(outputs(again, case.X), case.result)


def test_fitting_changes_no_input_and_no_parameter(case):
    estimator = clone(case.blank)
    given = [list(case.X), None if case.y is None else case.y.copy(), estimator.get_params(False)]
    before = joblib.hash(given)
    outputs(estimator.fit(*given[:2]), given[0])
    assert joblib.hash([*given[:2], estimator.get_params(False)]) == before


def test_a_sample_does_not_depend_on_its_batch(case):
    expected = {name: values[2:3] for name, values in case.result.items()}
    assert_close(outputs(case.fitted, case.X[2:3]), expected)


def test_pickle(case):
    np.testing.assert_equal(outputs(pickle.loads(pickle.dumps(case.fitted)), case.X), case.result)


def test_save_and_load(case, tmp_path):
    path = tmp_path / "saved.gait"
    gs.save([case.fitted, make_pipeline(case.fitted), case.blank], path)
    fitted, pipeline, blank = gs.load(path)
    assert repr(blank) == repr(case.blank)
    for loaded in (fitted, pipeline):
        np.testing.assert_equal(outputs(loaded, case.X), case.result)
    assert b"ann.c3d" not in path.read_bytes()
    assert case.X[0].positions[0].tobytes() not in path.read_bytes()


def test_in_a_pipeline(case):
    pipeline = clone(make_pipeline(case.blank)).fit(case.X, case.y)
    np.testing.assert_equal(outputs(pipeline, case.X), case.result)


def test_grid_search_over_groups(case):
    def fingerprint(estimator, X, y=None):
        """A number that any change in the outputs changes."""
        values = outputs(estimator, X)[methods(estimator)[0]]
        return np.nanmean(np.cos(values))

    grid = {f"step__{name}": values for name, values in case.grid.items()}
    pipeline = Pipeline([("step", case.blank)])
    # Split by walk, since an identifier can only name people whom it has met.
    folds, walks = GroupKFold(2), case.people["walk"]
    search = GridSearchCV(pipeline, grid, scoring=fingerprint, cv=folds, error_score="raise")
    results = search.fit(case.X, case.y, groups=walks).cv_results_

    train, test = next(folds.split(case.X, groups=walks))
    for parameters, score in zip(results["params"], results["split0_test_score"], strict=True):
        by_hand = clone(pipeline).set_params(**parameters)[-1]
        by_hand.fit([case.X[i] for i in train], None if case.y is None else case.y[train])
        assert score == pytest.approx(fingerprint(by_hand, [case.X[i] for i in test]), rel=1e-12)
    assert len(set(results["split0_test_score"])) == len(results["params"])


def test_use_before_fit(case):
    if not get_tags(case.blank).requires_fit:
        np.testing.assert_equal(outputs(case.blank, case.X), case.result)
        return
    for name in methods(case.blank):
        with pytest.raises(NotFittedError):
            getattr(case.blank, name)(case.X)


def test_what_is_no_list_of_samples_is_refused(case):
    for name in methods(case.fitted):
        for X in (case.X[0], "walks", None, np.zeros((3, 4)), [case.X[0], "walk.c3d"]):
            with pytest.raises(gs.GaitError):
                getattr(case.fitted, name)(X)


LEARNERS = [kind for kind in CASES if kind.__name__ not in pre.__all__]
learners = pytest.mark.parametrize("case", LEARNERS, indirect=True, ids=lambda kind: kind.__name__)


@learners
def test_an_array_is_as_good_as_cycles_and_stays_unchanged(case):
    array = np.array([cycle.positions for cycle in case.X])
    array.flags.writeable = False
    cycles = [gs.Cycle(positions, gs.JOINTS) for positions in array]  # In 2-D, of unknown unit.
    assert_close(*(outputs(clone(case.blank).fit(X, case.y), X) for X in (array, cycles)))


@learners
def test_joints_are_matched_by_name(case):
    shuffled = [cycle.select(cycle.names[::-1]) for cycle in case.X]
    assert_close(outputs(case.fitted, shuffled), case.result)


@learners
def test_a_bad_sample_is_named(case):
    holed = case.X[3].positions.copy()
    holed[5, 2] = np.nan
    X = [*case.X[:3], case.X[3].replace(positions=holed), *case.X[4:]]
    for name in methods(case.fitted):
        with pytest.raises(gs.GaitError, match=r"Sample 3.*NaN.*left_shoulder"):
            getattr(case.fitted, name)(X)
    if case.y is not None:
        with pytest.raises(gs.GaitError, match=r"Sample 3.*NaN.*left_shoulder"):
            clone(case.blank).fit(X, case.y)


@pytest.mark.parametrize(
    "case", [k for k in CASES if CASES[k][1]], indirect=True, ids=lambda kind: kind.__name__
)
def test_bad_labels_are_refused(case):
    for y in (case.y[:-1], [None, *case.y[1:]], [np.nan, *case.y[1:]]):
        with pytest.raises(gs.GaitError):
            clone(case.blank).fit(case.X, y)


def test_from_recordings_to_a_held_out_style(world):
    pipeline = make_pipeline(gs.GaitPreprocessor(), pre.Projector(30), gs.ExpressiveClassifier())
    cycles, people = gs.datasets.make_walkers(24)
    recordings = [gs.synthesis.unroll(cycle, 3, 30) for cycle in cycles]
    scores = cross_val_score(
        pipeline, recordings, people["sex"], groups=people["person"], cv=GroupKFold(3)
    )
    assert scores.mean() > 0.7


def test_from_recordings_to_a_name(world):
    pipeline = make_pipeline(
        gs.GaitPreprocessor(), pre.Projector(40), gs.GaitIdentifier(world.model)
    )
    by_walk = PredefinedSplit(world.people["walk"])
    assert (
        cross_val_score(pipeline, world.recordings, world.people["person"], cv=by_walk).mean() > 0.8
    )
