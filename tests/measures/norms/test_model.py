from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import gaitstyle as gs
from gaitstyle.measures import measures_of
from gaitstyle.measures.norms.fitting import percentiles


@pytest.fixture(scope="module")
def walkers():
    """Simulated: 30 controls and 10 others, a walk each."""
    cycles, people = gs.datasets.make_walkers(40)
    return cycles[:30], cycles[30:], people


@pytest.fixture(scope="module")
def model(walkers):
    return gs.NormativeModel().fit(walkers[0], groups=range(30))


def stiff(cycle, side="left", share=0.7):
    """Return the walker with this share of one knee's flexion taken away."""
    turn = np.radians(share * gs.joint_angles(cycle)[f"{side}_knee_flexion"].to_numpy())
    x, y, z = (cycle.point(f"{side}_ankle") - cycle.point(f"{side}_knee")).T
    shank = [x * np.cos(turn) - z * np.sin(turn), y, x * np.sin(turn) + z * np.cos(turn)]
    positions = cycle.positions.copy()
    positions[:, cycle.names.index(f"{side}_ankle")] = (
        cycle.point(f"{side}_knee") + np.array(shank).T
    )
    return cycle.replace(positions=positions)


def recorded(cycle, tilt=None, **added):
    """Return the cycle with measures as from a recording, with degrees `added` to some angles."""
    measures = measures_of(cycle)
    angles, column = measures.angles.copy(), measures.angle_names.index
    for side in ("left", "right") if tilt else ():
        angles[:, column(f"{side}_pelvic_tilt")] = tilt
        angles[:, column(f"{side}_hip_flexion")] += tilt
    for name, degrees in added.items():
        angles[:, column(name)] += degrees
    return cycle.replace(measures=replace(measures, angles=angles, tilt_known=bool(tilt)))


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_stiff_knee_is_found_in_its_swing(walkers, model, side):
    limps = [stiff(cycle, side) for cycle in walkers[1]]
    assert model.percentile(limps).min() > 95 > np.median(model.percentile(walkers[1])) + 20
    result = model.explain(limps[0])
    first = result.to_frame().query("unit == 'degrees'").iloc[0]
    assert (first.measure, np.sign(first.difference)) == (f"{side}_knee_flexion", -1)
    assert first.z > 2 * first.control_z
    assert (0.72 - first.start) % 1 < (first.end - first.start) % 1
    assert f"{side.capitalize()} knee flexion, z = " in repr(result)
    assert result.deviation == pytest.approx(model.deviation(limps)[0])


def test_a_mild_limp_shows_in_the_difference_between_the_sides(walkers, model):
    limps = [stiff(cycle, share=0.25) for cycle in walkers[1]]
    assert model.deviation(limps).min() > model.deviation(walkers[1]).max()
    assert model.explain(limps[0]).to_frame().measure[0].endswith("_asymmetry")


def test_neither_side_nor_size_nor_axes_matter(walkers, model):
    limp = stiff(walkers[1][0])
    others = [
        gs.synthesis.mirror(limp),
        limp.replace(positions=limp.positions[..., [0, 2, 1]] * [1, 1, -1]),
    ]
    np.testing.assert_allclose(model.deviation(others), model.deviation([limp])[0], rtol=0.02)
    z = pd.DataFrame(
        model.transform([limp, gs.preprocessing.normalize_tibia(limp)]),
        columns=model.get_feature_names_out(),
    )
    assert z.columns[z.loc[1].isna()].tolist() == ["speed", "step_width"]
    np.testing.assert_allclose(*z.dropna(axis=1).to_numpy(), rtol=1e-6)


def test_z_and_the_profile_score_follow_their_equations(walkers, model):
    def both_sides(cycles, angle):
        own = [measures_of(cycle) for cycle in cycles]
        sides = [own[0].angle_names.index(f"{side}_{angle}") for side in ("left", "right")]
        return np.concatenate([measures.angles[:, sides].T for measures in own])

    controls, walk = walkers[0], walkers[1][:1]
    knees = both_sides(controls, "knee_flexion")
    sd = np.maximum(knees.std(axis=0) * np.sqrt(30 / 29), 0.5) * np.sqrt(1 + 1 / 30)
    curves = model.explain(walk[0]).curves.query("measure == 'right_knee_flexion'")
    np.testing.assert_allclose(curves.z, (both_sides(walk, "knee_flexion")[1] - knees.mean(0)) / sd)

    z = pd.Series(model.transform(walk)[0], model.get_feature_names_out())
    steps = z.filter(regex="^(speed|cadence|step_)")
    cubes = np.append(z.drop(steps.index), np.sqrt(np.mean(steps**2))) ** 3
    assert model.deviation(walk)[0] == pytest.approx(cubes.mean() ** (1 / 3))

    angles = ["hip_flexion", "knee_flexion", "pelvic_obliquity", "pelvic_rotation"]
    squares = [
        np.mean((both_sides(walk, a) - both_sides(controls, a).mean(0)) ** 2) for a in angles
    ]
    expected = np.sqrt(np.average(squares, weights=[2, 2, 1, 1]))
    assert model.partial_gait_profile_score(walk)[0] == pytest.approx(expected)


def test_a_control_is_held_out_with_all_walks_and_counts_once(walkers):
    controls, others = walkers[0][:8], walkers[1]
    once = gs.NormativeModel().fit(controls, groups=range(8))
    often = gs.NormativeModel().fit(controls + controls[:1] * 9, groups=[*range(8), *[0] * 9])
    np.testing.assert_allclose(often.percentile(others), once.percentile(others))
    without = gs.NormativeModel().fit(controls[1:])
    assert often.control_deviations_[-1] == pytest.approx(without.deviation(controls[:1])[0])


@pytest.mark.parametrize("n_people", [6, 20, 200])
def test_five_percent_lie_beyond_the_95th_percentile(n_people):
    rng, people = np.random.default_rng(0), np.repeat(np.arange(n_people), 3)

    def draw(who):
        return np.exp(0.2 * rng.normal(size=who.max() + 1)[who] + 0.1 * rng.normal(size=len(who)))

    found = np.vstack([percentiles(draw(np.arange(20)), draw(people), people) for _ in range(200)])
    assert 0.03 < np.mean(found[:, 0] > 95) < 0.065
    assert ((found[:, 1] <= found[:, 0]) & (found[:, 0] <= found[:, 2])).all()


def test_few_controls_give_a_wide_interval(walkers):
    model = gs.NormativeModel().fit(walkers[0][:6], groups=range(6))
    percentile = model.explain(stiff(walkers[1][0])).percentile
    assert percentile.value > 95
    assert percentile.low < 100 * 0.025 ** (1 / 6)


def test_definitions_are_never_mixed(walkers, model):
    controls, others = walkers[:2]
    tilted = gs.NormativeModel().fit([recorded(c, 15) for c in controls], groups=range(30))
    expected = model.deviation(others)
    np.testing.assert_allclose(tilted.deviation(others), expected)
    np.testing.assert_allclose(tilted.deviation([recorded(c) for c in others]), expected)
    np.testing.assert_allclose(model.deviation([recorded(c, 15) for c in others]), expected)
    assert tilted.explain(recorded(others[0], 35)).to_frame().measure[0].endswith("pelvic_tilt")
    with pytest.raises(gs.GaitError, match="Sample 1 is 2-D but the controls are 3-D"):
        model.deviation([others[0], others[1].project(90)])


def test_a_walk_with_fewer_joints_is_calibrated_on_those(walkers, model):
    controls, others = ([c.select(gs.JOINTS[8:]) for c in cycles] for cycles in walkers[:2])
    of_legs = gs.NormativeModel().fit(controls, groups=range(30))
    np.testing.assert_allclose(model.percentile(others), of_legs.percentile(others))


def test_another_skeleton_gets_no_percentile(walkers, model):
    positions = walkers[1][0].positions.copy()
    positions[:, [gs.JOINTS.index("left_hip"), gs.JOINTS.index("right_hip")], 1] *= 0.4
    foreign = walkers[1][0].replace(positions=positions)
    with pytest.warns(UserWarning, match="in sample 1, the hip width"):
        found = model.percentile([walkers[1][0], foreign])
    assert np.isnan(found).tolist() == [False, True]
    assert "no percentile, because the hip width" in repr(model.explain(foreign))
    noise = np.random.default_rng(0).normal(0, 20, positions.shape)
    noisy = foreign.replace(positions=walkers[1][0].positions + noise)
    assert "because the wobble of the bones" in repr(model.explain(noisy))


def test_what_age_explains_is_no_deviation(walkers):
    ages = np.random.default_rng(0).uniform(20, 80, 30)
    controls = [
        recorded(c, left_trunk_flexion=age / 2, right_trunk_flexion=age / 2)
        for c, age in zip(walkers[0], ages, strict=True)
    ]
    study = gs.study.build_study(controls, pd.DataFrame({"person": range(30), "age": ages}))
    model = gs.NormativeModel(adjust_for=["age", "speed"]).fit(study)
    assert "speed" not in model.get_feature_names_out()
    bent = recorded(walkers[1][0], left_trunk_flexion=45, right_trunk_flexion=45)
    old, young = (model.explain(bent, {"age": age}) for age in (90, 25))
    assert old.scores.z["left_trunk_flexion"] < 2.5 < 5 < young.scores.z["left_trunk_flexion"]
    assert "The age, 90, lies outside the controls'" in repr(old)
    assert model.deviation([bent], {"age": [25]})[0] == pytest.approx(young.deviation)
    row = pd.DataFrame({"age": [25], "speed": [9.0]})  # The norm's speed is the measured one.
    assert model.explain(bent, row).deviation == young.deviation
    with pytest.raises(gs.GaitError, match="adjusted for 'age'"):
        model.deviation([bent])


def test_what_cannot_be_known_is_asked_for(walkers):
    controls = walkers[0][:8]
    with pytest.raises(gs.GaitError, match="fit needs groups="):
        gs.NormativeModel().fit(controls).percentile(controls)
    with pytest.raises(gs.GaitError, match="at least 5 people; got 4"):
        gs.NormativeModel().fit(controls, groups=np.arange(8) // 2)
    with pytest.raises(gs.GaitError, match="All controls have one age"):
        gs.NormativeModel("age").fit(controls, covariates={"age": [30] * 8})
    with pytest.raises(gs.GaitError, match="speed of sample 0 cannot be measured"):
        gs.NormativeModel("speed").fit([cycle.replace(duration=None) for cycle in controls])


def test_a_model_and_its_result_save(walkers, tmp_path):
    model = gs.NormativeModel("speed").fit(walkers[0][:8], groups=list("abcdefgh"))
    result = model.explain(stiff(walkers[1][0]))
    gs.save([model, result], tmp_path / "norm.gait")
    loaded, loaded_result = gs.load(tmp_path / "norm.gait")
    assert repr(loaded.explain(stiff(walkers[1][0]))) == repr(loaded_result) == repr(result)


def test_acted_pathologies_of_held_out_people(data):
    packed, labels = np.load(data / "gist/motion.npz"), pd.read_csv(data / "gist/labels.csv")
    labels = labels[(labels.gait == "normal") | (labels.repeat <= 4)].reset_index()
    points = (np.where(packed[t] == -32768, np.nan, packed[t]) for t in labels.trial)
    names = packed["names_a"].tolist()
    cycles = gs.GaitPreprocessor().fit_transform([gs.Recording(p, names, 30) for p in points])
    is_normal, z = labels.gait == "normal", []
    for _, own in labels.groupby("person"):
        controls = labels[is_normal].drop(own.index, errors="ignore")
        model = gs.NormativeModel().fit([cycles[i] for i in controls.index], groups=controls.person)
        found = model.transform([cycles[i] for i in own.index])
        z.append(pd.DataFrame(found, own.index, model.get_feature_names_out()))
    z = pd.concat(z).sort_index()
    assert roc_auc_score(~is_normal, np.square(z).mean(axis=1)) > 0.985
    strongest = z.filter(regex="(?:flexion|lean)$").groupby(labels.gait).median().idxmax(axis=1)
    assert strongest["stiff_legged"] == "right_knee_flexion"
    assert strongest["trendelenburg"].endswith("trunk_lean")
    assert strongest["lurch"].endswith("trunk_flexion")
