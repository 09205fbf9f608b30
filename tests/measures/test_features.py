"""Style models that learn from angles and parameters."""

from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import gaitstyle as gs
from gaitstyle import evaluation
from gaitstyle.core import InputError, opposite
from gaitstyle.measures import measures_of, summary
from gaitstyle.threemode.methods.discriminant import time_basis
from gaitstyle.threemode.methods.mirror import Mirror

N = 40
Y = np.arange(N) // 2 % 2  # The simulated walkers alternate in sex.
METHODS = ["discriminant", "three_mode"]
QUICK = {"cv": 4, "n_permutations": 0}


def on(use, kind=gs.ExpressiveClassifier, **settings):
    return kind(features=gs.GaitFeatures(use), **settings)


def bend_knee(cycle, degrees):
    """Swing the left shank back about the knee."""
    positions, ankle = cycle.positions.copy(), cycle.names.index("left_ankle")
    x, _, z = (cycle.point("left_ankle") - cycle.point("left_knee")).T
    turned = (x + 1j * z) * np.exp(-1j * np.radians(degrees))
    positions[:, ankle, ::2] += np.column_stack([turned.real - x, turned.imag - z])
    return cycle.replace(positions=positions)


def with_tilt(cycle, degrees):
    """Give a cycle the measures of a recording with markers on a tilted pelvis."""
    measures = measures_of(cycle)
    angles = measures.angles.copy()
    for side in ("left", "right"):
        angles[:, measures.angle_names.index(f"{side}_pelvic_tilt")] = degrees
        angles[:, measures.angle_names.index(f"{side}_hip_flexion")] += degrees
    return cycle.replace(measures=replace(measures, angles=angles, tilt_known=True))


@pytest.fixture(scope="module")
def cycles():
    return gs.datasets.make_walkers(N).cycles


@pytest.fixture(scope="module")
def bent(cycles):
    return [bend_knee(cycle, 15 * y) for cycle, y in zip(cycles, Y, strict=True)]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", [gs.ExpressiveClassifier, gs.ExpressiveRegressor])
def test_a_bent_knee_is_found_and_named(bent, kind, method, tmp_path):
    model = on("angles", kind, method=method)
    result = evaluation.evaluate_style(bent, Y, range(N), estimator=model, cv=4, n_permutations=3)
    assert result.score > (0.9 if kind is gs.ExpressiveClassifier else 0.6)
    found = evaluation.trajectory_importance(bent, Y, range(N), estimator=model, n_resamples=2)
    assert found.to_frame().index[0] == "left_knee_flexion"
    explained = evaluation.explain_walker(result.model, bent[2])
    assert explained.contributions.sum(axis=1).abs().idxmax() == "left_knee_flexion"

    gs.save(result.model, tmp_path / "model.gait")
    loaded = gs.load(tmp_path / "model.gait")
    np.testing.assert_array_equal(loaded.predict(bent), result.model.predict(bent))


def test_a_study_its_table_of_angles_and_a_pipeline_give_one_model():
    study = gs.datasets.make_study(16)
    model, table = on("angles").fit(study, "sex"), study.angles.dropna(axis="columns")
    sex, people = study.labels["sex"], study.labels["person"]
    from_table = gs.ExpressiveClassifier().fit(table, sex, groups=people)
    piped = make_pipeline(gs.GaitFeatures(), gs.ExpressiveClassifier())
    piped.fit(study.cycles, sex, expressiveclassifier__groups=people)
    expected = model.decision_function(study)
    np.testing.assert_allclose(from_table.decision_function(table[[*model.names_[::-1]]]), expected)
    np.testing.assert_allclose(piped.decision_function(study.cycles), expected)


def test_from_recordings_in_a_cross_validation(bent):
    recordings = [gs.synthesis.unroll(cycle, 3, 30) for cycle in bent[:20]]
    pipeline = make_pipeline(gs.GaitPreprocessor(), gs.GaitFeatures("knee_flexion"), SVC())
    scores = cross_val_score(pipeline, recordings, Y[:20], groups=range(20), cv=GroupKFold(2))
    assert scores.mean() > 0.8


def test_markers_on_some_pelvises_are_no_style(cycles):
    bare = gs.GaitFeatures().fit_transform(cycles)
    carried = [cycle.replace(measures=measures_of(cycle)) for cycle in cycles]
    for others in (cycles, carried):
        mixed = [with_tilt(cycle, 12) if y else cycle for cycle, y in zip(others, Y, strict=True)]
        np.testing.assert_allclose(gs.GaitFeatures().fit_transform(mixed), bare, atol=1e-9)

    tilted = [with_tilt(cycle, 10 + i / 10) for i, cycle in enumerate(cycles)]
    with pytest.raises(InputError, match=r"Sample 0 gives no left_pelvic_tilt.*load_study"):
        on("pelvic_tilt").fit(tilted, Y).predict(cycles)
    # The folds that train without the last walker must not come to need what it lacks.
    evaluation.evaluate_style(
        [*tilted[:-1], carried[-1]], Y, range(N), estimator=on("angles"), **QUICK
    )


def test_a_walk_is_judged_without_the_few_angles_that_it_lacks(bent):
    tilts = np.random.default_rng(0).normal(12, 3, N)
    tilted = [with_tilt(cycle, tilt) for cycle, tilt in zip(bent, tilts, strict=True)]
    model = on("angles").fit(tilted[:30], Y[:30])
    with pytest.warns(UserWarning, match="10 walks judged without some of left_pelvic_tilt"):
        found = model.decision_function(bent[30:])
    usual = [with_tilt(cycle, tilts[:30].mean()) for cycle in bent[30:]]
    np.testing.assert_allclose(found, model.decision_function(usual))
    assert np.mean((found > 0) == Y[30:]) >= 0.9


@pytest.mark.parametrize("method", METHODS)
def test_timing_is_a_cue_and_can_be_given_to_the_model(cycles, method):
    rng = np.random.default_rng(0)
    timed = [
        c.replace(duration=rng.normal(1 + 0.2 * y, 0.03)) for c, y in zip(cycles, Y, strict=True)
    ]
    plain = gs.ExpressiveClassifier(method=method)
    cues = evaluation.accuracy_by_cue(timed, Y, range(N), estimator=plain, cv=4)["score"]
    assert cues["timing"] > 0.9 > 0.7 > cues.drop("timing").max()
    model = on(["trajectories", "stride_time", "speed"], method=method)
    result = evaluation.evaluate_style(timed, Y, range(N), estimator=model, **QUICK)
    assert result.score > 0.85
    assert result.model.importance_["value"].idxmax() == "stride_time"


def test_angles_are_adjusted_for_covariates(cycles):
    load = np.random.default_rng(0).normal(0, 10, N)
    X = [bend_knee(cycle, degrees) for cycle, degrees in zip(cycles, load, strict=True)]
    options = {"covariates": load, "estimator": on("angles"), "cv": 4, "n_permutations": 3}
    result = evaluation.evaluate_style(X, load > 0, range(N), **options)
    assert result.unadjusted.score > 0.75
    assert result.interval[0] < 0.5 < result.interval[1]


def test_the_discriminants_mirror_gives_the_mirrored_walkers_features(bent):
    def image(cycle):
        positions = np.roll(cycle.positions, 25, axis=0) * [1, -1, 1]
        names = list(map(opposite, cycle.names))
        return gs.Cycle(positions, names, measures=measures_of(cycle).mirror())

    walkers = [cycle.replace(measures=measures_of(cycle)) for cycle in bent[:8]]
    walkers += map(image, bent[:8])
    features = gs.GaitFeatures(["trajectories", "knee_flexion"]).fit(walkers)
    curves = features.transform(walkers).to_numpy().reshape(16, -1, 50).mT
    coefficients = time_basis(50).T @ curves
    symmetric = Mirror(coefficients.mean(axis=0), features.names_).damp(coefficients, 0)
    sided = [name.startswith(("left", "right")) for name in features.names_]
    np.testing.assert_allclose(symmetric[:8, :, sided], symmetric[8:, :, sided], atol=1e-6)


def test_figures_name_the_angles(bent):
    model = on("angles").fit(bent, Y)
    ax = gs.plotting.plot_weights(model.importance_)
    tallest = max(ax.containers[0], key=lambda bar: bar.get_height())
    assert ax.get_xticklabels()[round(tallest.get_x())].get_text() == "knee flexion"
    largest = max(gs.plotting.plot_body_weights(model).patches, key=lambda wedge: wedge.r)
    assert tuple(largest.center) == (0.105, 0.25)  # The left knee of the diagram.
    plt.close("all")


def test_what_cannot_work_says_so(cycles):
    model = on("angles").fit(cycles, Y)
    untimed = [cycle.replace(duration=None) for cycle in cycles]
    for call, message in [
        (lambda: gs.synthesis.apply_style(cycles[0], model), "learned from angles"),
        (lambda: gs.plotting.explore(model), "learned from angles"),
        (lambda: evaluation.accuracy_by_cue(cycles, Y, range(N), estimator=model), "leave out"),
        (lambda: gs.ExpressiveClassifier(features="angles").fit(cycles, Y), "GaitFeatures"),
        (lambda: on("knee").fit(cycles, Y), "no feature 'knee'.*knee_flexion"),
        (lambda: on([]).fit(cycles, Y), "use must be"),
        (lambda: on("speed").fit(untimed, Y), "Sample 0 gives no speed"),
        (lambda: on("angles").fit([c.project(0) for c in cycles], Y), "no angle in common"),
        (lambda: model.predict([cycles[0].project(90)]), "2-D where 3-D"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


@pytest.mark.parametrize("axes", [[1, 2, 0], [1, 0, 2]], ids=["y up", "left-handed"])
def test_a_cycle_on_other_axes_has_the_same_angles_and_lengths(cycles, axes):
    turned = [cycle.replace(positions=cycle.positions[..., axes]) for cycle in cycles[:4]]
    features = gs.GaitFeatures(["angles", "stride_length"]).fit(cycles[:4])
    np.testing.assert_allclose(features.transform(turned), features.transform(cycles[:4]))
    np.testing.assert_allclose(gs.joint_angles(turned[0]), gs.joint_angles(cycles[0]))


def test_metres_are_not_reported_as_mm_and_a_gap_or_a_tilt_is_told(cycles):
    positions = cycles[0].positions.copy()
    in_metres = measures_of(cycles[0].replace(positions=positions / 1000))
    assert np.isnan(in_metres.parameters["stride_length"])
    c = np.sqrt(0.5)
    with pytest.raises(InputError, match="A cycle stands along none"):
        measures_of(cycles[0].replace(positions=positions @ [[c, 0, c], [0, 1, 0], [-c, 0, c]]))
    positions[3, gs.JOINTS.index("left_ankle")] = np.nan
    knee = gs.joint_angles(cycles[0].replace(positions=positions))["left_knee_flexion"]
    assert np.flatnonzero(knee.isna()).tolist() == [3]


@pytest.mark.parametrize("in_pipeline", [False, True])
@pytest.mark.parametrize("as_array", [False, True])
def test_an_evaluation_measures_each_walk_once(cycles, monkeypatch, in_pipeline, as_array):
    X = np.array([cycle.positions for cycle in cycles[:12]])
    X[:, :, gs.JOINTS.index("left_wrist")] = np.nan
    X = X if as_array else [gs.Cycle(positions, gs.JOINTS) for positions in X]
    model = make_pipeline(gs.GaitFeatures(), SVC()) if in_pipeline else on("angles")
    measured, walk_of_cycle = [], summary.walk_of_cycle
    monkeypatch.setattr(summary, "walk_of_cycle", lambda c: measured.append(c) or walk_of_cycle(c))
    evaluation.evaluate_style(X, Y[:12], range(12), estimator=model, **QUICK)
    assert len(measured) == 12


@pytest.mark.parametrize("kind", ["metres", "facing both ways"])
def test_an_evaluation_fits_an_array_of_trajectories_as_a_direct_call_does(cycles, kind):
    X = np.array([(c if kind == "metres" else c.project(90)).positions for c in cycles[:12]]) / 1000
    X[::3, ..., 0] *= 1 if kind == "metres" else -1
    model = on(["trajectories", "knee_flexion"])
    result = evaluation.evaluate_style(X, Y[:12], range(12), estimator=model, **QUICK)
    expected = model.fit(X, Y[:12], groups=range(12)).decision_function(X)
    np.testing.assert_allclose(result.model.decision_function(X), expected)
