from itertools import permutations, product

import numpy as np
import pytest

import gaitstyle as gs
from gaitstyle.core import check_body, project, stack_cycles
from gaitstyle.core.body.axes import long_axes

X = np.array([cycle.positions for cycle in gs.datasets.make_walkers(6).cycles])
MEAN = X.mean(axis=0)
ALL_AXES = [
    np.eye(3)[list(order)] * signs
    for order in permutations(range(3))
    for signs in product((1, -1), repeat=3)
]


def checked(array, reference=None):
    return check_body(stack_cycles(array, allow_missing=True), reference, one_unit=True)


def test_all_48_choices_of_axes_give_the_same_walkers():
    for axes in ALL_AXES:
        np.testing.assert_allclose(checked(X @ axes).positions, X, atol=1e-9)


def test_real_walkers_pass_untouched_and_are_turned_back(kinect):
    real = stack_cycles(kinect.cycles).positions
    for one in real[:, None]:
        np.testing.assert_array_equal(checked(one, real[0]).positions, one)
    for axes in ALL_AXES[::5]:
        np.testing.assert_allclose(checked(real @ axes).positions, real, atol=1e-9)


def test_a_diagonal_heading_is_turned_and_a_tilt_is_refused():
    c = np.sqrt(0.5)
    assert np.abs(checked(X @ [[c, c, 0], [-c, c, 0], [0, 0, 1]]).positions - X).max() < 20
    with pytest.raises(gs.InputError, match="Sample 0 stands along none"):
        checked(X @ [[c, 0, c], [0, 1, 0], [-c, 0, c]])


def test_metres_with_y_up_from_the_floor_and_no_head():
    theirs = X[..., [1, 2, 0]] / 1000 + [3, 0.9, 0]
    theirs[:, :, 0] = np.nan
    np.testing.assert_allclose(checked(theirs, MEAN).positions[:, :, 1:], X[:, :, 1:], atol=20)
    assert checked(theirs).unit is None


def test_a_model_that_learned_on_other_axes_keeps_them():
    y_up = X[..., [1, 2, 0]]
    np.testing.assert_allclose(checked(y_up, y_up.mean(axis=0)).positions, y_up)


def test_an_image_is_not_in_mm_and_its_rows_may_count_downward():
    images = project(X, 70, 10)
    batch = checked(images * [1, -1])
    np.testing.assert_allclose(batch.positions, images)
    assert batch.unit is gs.Cycle(images[0], gs.JOINTS).unit is None
    assert gs.Recording(images[0], gs.JOINTS, 30).unit is None
    assert gs.Cycle(X[0], gs.JOINTS).project(70).unit == "mm"


@pytest.mark.parametrize("factor", [0.1, 1 / 25.4, 10])
@pytest.mark.parametrize("reference", [None, MEAN])
def test_one_walker_in_another_unit_is_refused(factor, reference):
    with pytest.raises(gs.InputError, match=r"Sample 2 .* not in"):
        checked(X * np.array([1, 1, factor, 1, 1, 1])[:, None, None, None], reference)


def test_toddlers_top_views_and_what_is_no_body_are_left_alone():
    noise = np.random.default_rng(0).normal(size=X.shape)
    np.testing.assert_array_equal(checked(0.45 * X, MEAN).positions, 0.45 * X)
    for array in (noise, X - MEAN):
        for reference in (None, array.mean(axis=0)):
            np.testing.assert_array_equal(checked(array, reference).positions, array)
    above = project(X, 0, 90)
    np.testing.assert_array_equal(checked(above, project(MEAN, 0)).positions, above)


@pytest.mark.parametrize(
    ("odd", "cause"),
    [(X[3] / 10, "in another unit"), (X[3][..., [0, 2, 1]], "on other axes")],
    ids=["cm", "y up"],
)
def test_walkers_without_names_must_agree_with_each_other(odd, cause):
    unnamed, mixed = X[:, :, 1:], X[:, :, 1:].copy()
    mixed[3] = odd[:, 1:]
    np.testing.assert_array_equal(checked(unnamed).positions, unnamed)
    for reference in (None, unnamed.mean(axis=0)):
        with pytest.raises(gs.InputError, match=f"Sample 3 is {cause}"):
            checked(mixed, reference)


def test_a_mended_origin_leaves_no_trace():
    sway = np.random.default_rng(0).normal(0, 5, (len(X), 1, 1, 3))
    first, last = (X + sway + np.eye(len(X))[i][:, None, None, None] * 900 for i in (0, -1))
    np.testing.assert_allclose(checked(first).positions, checked(last).positions, atol=1e-9)


@pytest.mark.parametrize("n_dims", [2, 3])
def test_an_origin_that_is_off_by_a_hand_does_not_count_as_style(n_dims):
    cycles, people = gs.datasets.make_walkers(20)
    clean = np.array([(c if n_dims == 3 else c.project(60)).positions for c in cycles])
    angles = np.arange(len(clean))[:, None, None, None] + np.arange(n_dims) * np.pi / 2
    moved = clean + 100 * np.cos(angles)
    scores = [
        gs.ExpressiveClassifier()
        .fit([cycles[0].replace(positions=one) for one in training], people["sex"])
        .decision_function(test)
        for training in (clean, moved)
        for test in (clean, moved)
    ]
    np.testing.assert_allclose(scores[1:], [scores[0]] * 3, atol=1e-3)


def test_a_model_with_its_origin_on_the_floor_keeps_each_walkers_height():
    on_floor = X - X[..., 2].min(axis=(1, 2))[:, None, None, None] * [0, 0, 1]
    np.testing.assert_array_equal(checked(on_floor, on_floor.mean(axis=0)).positions, on_floor)


@pytest.mark.parametrize("offset", [30, 900])
def test_a_walker_without_a_pelvis_is_kept_and_moved_by_its_hips_if_far_off(offset):
    lacking = X.copy()
    lacking[0, :, gs.JOINTS.index("pelvis")] = np.nan
    for reference in (None, MEAN):
        found = checked(lacking + np.array([0, 0, offset]), reference).positions
        np.testing.assert_allclose(found[1:], X[1:], atol=1e-6)
        np.testing.assert_allclose(found[0], lacking[0], atol=100)


def test_hips_are_not_taken_for_the_origin_unless_training_put_them_there():
    names = [name for name in gs.JOINTS if name.startswith("left_")]
    left = stack_cycles([gs.Cycle(one, gs.JOINTS).select(names) for one in X])
    for reference in (None, left.positions.mean(axis=0)):
        assert check_body(left, reference).positions is left.positions
    centred = check_body(left._replace(positions=left.positions + 900)).positions
    np.testing.assert_allclose(check_body(left, centred.mean(axis=0)).positions, centred, atol=1e-9)


def test_where_training_has_centred_all_walkers_a_small_shift_is_mended_too():
    np.testing.assert_allclose(checked(X + 10, MEAN).positions, X, atol=1e-9)
    np.testing.assert_array_equal(checked(X + 10, MEAN + 1).positions, X + 10)


def joints(*parts):
    return [i for i, name in enumerate(gs.JOINTS) if name.endswith(parts)]


def test_one_walker_with_stiff_or_overstretched_knees_is_not_mirrored():
    stiff = X[:1].copy()
    straight = (stiff[:, :, joints("hip")] + stiff[:, :, joints("ankle")]) / 2
    for behind, axes in ((60, [0, 1, 2]), (10, [1, 2, 0])):
        stiff[:, :, joints("knee")] = straight - [behind, 0, 0]
        np.testing.assert_allclose(checked(stiff[..., axes]).positions, stiff)
    np.testing.assert_allclose(checked(X[:1] * [1, -1, 1]).positions, X[:1])


def test_a_deep_stoop_is_no_tilt():
    trunk = joints("head", "neck", "shoulder", "elbow", "wrist")
    for angle in np.radians([75, 80, 85, 90]):
        c, s, stooped = np.cos(angle), np.sin(angle), X.copy()
        stooped[:, :, trunk] = X[:, :, trunk] @ [[c, 0, -s], [0, 1, 0], [s, 0, c]]
        np.testing.assert_array_equal(checked(stooped).positions, stooped)


@pytest.mark.parametrize("facing", [np.eye(3), np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])])
def test_sideways_steps_keep_their_axes(facing):
    stepping = np.tile(MEAN.mean(axis=0), (1, 50, 1, 1))
    spread = 100 * (1 + np.cos(np.linspace(0, 2 * np.pi, 50, endpoint=False)))
    stepping[:, :, joints("ankle"), 1] += np.outer(spread, [1, -1])
    np.testing.assert_array_equal(checked(stepping @ facing).positions, stepping @ facing)


def test_the_heading_is_found_without_an_ankle_or_without_steps():
    lacking, still = X.copy(), np.repeat(X.mean(axis=1, keepdims=True), 50, axis=1)
    lacking[:, :, gs.JOINTS.index("left_ankle")] = np.nan
    for walkers in (lacking, still):
        turned = walkers[..., [1, 0, 2]] * [-1, 1, 1]
        np.testing.assert_allclose(checked(turned).positions, walkers)


@pytest.mark.parametrize("unseen", [("pelvis",), ("pelvis", "left_hip")])
def test_a_probe_without_a_pelvis_follows_its_lab_to_the_origin(unseen):
    probes = X.copy()
    probes[:, :, joints(*unseen)] = np.nan
    np.testing.assert_array_equal(checked(probes, MEAN).positions, probes)
    moved = checked(probes + np.array([0, 0, 100]), MEAN).positions
    np.testing.assert_allclose(moved, probes, atol=25)


def test_one_hip_may_be_on_either_side_of_an_image():
    behind = project(X, 180, 30)
    behind[:, :, joints("pelvis", "left_hip")] = np.nan
    np.testing.assert_array_equal(checked(behind, project(MEAN, 0)).positions, behind)


def test_the_origin_of_thirteen_joints_is_no_style_either():
    few = np.delete(X, joints("neck", "pelvis"), axis=2) - [0, 0, 40]
    moved = few + np.array([[200, 0, 0], [0, 0, 0]] * 3)[:, None, None]
    hips = [gs.core.DAVIS_GAO_JOINTS.index(f"{side}_hip") for side in ("left", "right")]
    np.testing.assert_array_equal(checked(few).positions, few)
    np.testing.assert_allclose(checked(moved).positions[:, :, hips].mean(axis=(1, 2)), 0, atol=1e-9)
    np.testing.assert_allclose(checked(few + 60, few.mean(axis=0)).positions, few, atol=10)


def test_a_style_model_takes_back_its_cycles_in_metres_but_not_a_small_image():
    sex = [0, 1] * 3
    in_metres = [gs.Cycle(one / 1000, gs.JOINTS) for one in X]
    assert gs.ExpressiveClassifier().fit(in_metres, sex).score(in_metres, sex) == 1
    views = [gs.Cycle(one, gs.JOINTS).project(60) for one in X]
    with pytest.raises(gs.InputError, match="image coordinates"):
        gs.ExpressiveClassifier().fit(views, sex).predict(project(X, 60) / 2 + [120, 60])


def test_one_real_walker_on_left_handed_axes_is_mended_as_in_a_batch(kinect):
    real = stack_cycles(kinect.cycles).positions
    alone = np.concatenate([checked(one[None] * [-1, 1, 1]).positions for one in real])
    assert np.isclose(alone, real).all(axis=(1, 2, 3)).mean() > 0.97


def test_steps_tell_left_handed_axes_from_overstretched_knees():
    walker = X[:1].copy()
    straight = (walker[:, :, joints("hip")] + walker[:, :, joints("ankle")]) / 2
    walker[:, :, joints("knee")] = straight + np.array([40, 0, 0])
    np.testing.assert_allclose(checked(walker * [-1, 1, 1]).positions, walker)
    np.testing.assert_array_equal(checked(walker[:, ::-1]).positions, walker[:, ::-1])


def test_a_narrow_trunk_without_steps_keeps_its_heading():
    trunk = X[:1].copy()
    trunk[:, :, joints("elbow", "wrist", "knee", "ankle")] = np.nan
    for part in ("shoulder", "hip"):
        trunk[:, :, joints(part), :2] = [[60, 40], [-60, -40]]
    np.testing.assert_array_equal(checked(trunk).positions, trunk)


def test_two_equal_groups_without_a_pelvis_come_to_one_origin():
    few = np.delete(X, joints("neck", "pelvis"), axis=2)
    moved = checked(few + np.array([[100, 0, 0], [0, 0, 0]] * 3)[:, None, None]).positions
    np.testing.assert_allclose(moved, few, atol=10)


def test_a_posture_that_is_not_upright_follows_the_others_to_the_origin():
    crouched = X.copy()
    crouched[0, :, joints("knee")] += [700, 0, 450]
    assert not long_axes(crouched.mean(axis=1), gs.JOINTS)[1][0]
    on_the_floor = crouched + np.array([0, 0, 900])
    np.testing.assert_allclose(checked(on_the_floor).positions, crouched, atol=1e-9)
    np.testing.assert_allclose(checked(on_the_floor[:1], MEAN).positions, crouched[:1], atol=1e-9)


def test_a_model_in_tibia_lengths_refuses_metres():
    in_tibias = gs.preprocessing.TibiaNormalizer().fit_transform(
        [gs.Cycle(x, gs.JOINTS) for x in X]
    )
    model = gs.ExpressiveClassifier().fit(in_tibias, [0, 1] * 3)
    for tall in (X[:1] / 900, [gs.Cycle(X[0] / 900, gs.JOINTS)]):
        with pytest.raises(gs.InputError, match="TibiaNormalizer"):
            model.predict(tall)
