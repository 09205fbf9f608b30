"""Side views that face either way and lack the far arm, against plain projections."""

import numpy as np
import pytest

import gaitstyle as gs
from gaitstyle.core import opposite, project, stack_views


def mirrored(cycle):
    positions = np.roll(cycle.positions, 25, axis=0) * [1, -1, 1]
    return gs.Cycle(positions, [opposite(name) for name in cycle.names]).select(cycle.names)


def side_view(cycle, azimuth):
    far = "right" if azimuth > 0 else "left"
    seen = [name for name in cycle.names if name not in (f"{far}_elbow", f"{far}_wrist")]
    return cycle.project(azimuth).select(seen).replace(unit="px")


@pytest.fixture(scope="module")
def walkers():
    return gs.datasets.make_walkers(40, random_state=0)


@pytest.mark.parametrize("azimuth", [90, 45, 135])
def test_one_who_faces_the_other_way_becomes_its_mirror_image(walkers, azimuth):
    a, b, c = walkers.cycles[:3]
    batch = stack_views([a.project(azimuth), b.project(-azimuth), c.project(azimuth)])
    np.testing.assert_array_equal(batch.positions[0], a.project(azimuth).positions)
    np.testing.assert_allclose(batch.positions[1], mirrored(b).project(azimuth).positions, atol=0.5)


def test_front_views_are_left_alone(walkers):
    fronts = [cycle.project(0) for cycle in walkers.cycles]
    np.testing.assert_array_equal(stack_views(fronts).positions, [c.positions for c in fronts])
    with pytest.raises(gs.InputError, match="Sample 1 lacks left_wrist"):
        stack_views([fronts[0], fronts[1].select([j for j in gs.JOINTS if j != "left_wrist"])])


def test_a_symmetric_walkers_far_arm_is_restored(walkers):
    cycle = walkers.cycles[0]
    even = cycle.replace(positions=(cycle.positions + mirrored(cycle).positions) / 2)
    whole = even.project(90).replace(unit="px")
    batch = stack_views([whole, side_view(even, 90), side_view(even, -90)])
    np.testing.assert_allclose(batch.positions, [whole.positions] * 3, atol=0.5)


def test_a_style_model_scores_a_walker_alike_from_either_side(walkers):
    views = [side_view(c, 90 if i % 3 else -90) for i, c in enumerate(walkers.cycles)]
    model = gs.ExpressiveClassifier().fit(views, walkers.people["sex"])
    there = [side_view(cycle, 90) for cycle in walkers.cycles]
    back = [side_view(mirrored(cycle), -90) for cycle in walkers.cycles]
    scores = model.decision_function(there)
    np.testing.assert_allclose(model.decision_function(back), scores, atol=0.02 * scores.std())


def test_clips_from_all_round_are_compared_as_3d_walkers(walkers):
    walks = [gs.synthesis.unroll(cycle, 2.5, 25) for cycle in walkers.cycles[:4]]
    images = map(project, (walk.positions for walk in walks), (20, 90, -90, 90), [5] * 4)
    clips = gs.GaitPreprocessor().fit_transform([gs.Recording(i, gs.JOINTS, 25) for i in images])
    assert stack_views(clips[1:]).positions.shape == (3, 50, 15, 2)
    batch = stack_views(clips)
    heights = [cycle.positions[..., 2] for cycle in walkers.cycles[:4]]
    misses = batch.positions[..., 2] - heights
    assert misses.std(axis=(1, 2)).max() < 15
    alone = stack_views(clips[1:2], batch.names, batch.positions.mean(axis=0))
    np.testing.assert_array_equal(alone.positions[0], batch.positions[1])


def test_a_study_keeps_the_evidence_on_a_hidden_arm(walkers):
    clips = []
    for cycle, azimuth in zip(walkers.cycles, (20, 90, -90, 160), strict=False):
        image = project(gs.synthesis.unroll(cycle, 2.5, 25).positions, azimuth, 5)
        far = {90: "right", -90: "left"}.get(azimuth)
        image[:, [joint in (f"{far}_elbow", f"{far}_wrist") for joint in gs.JOINTS]] = np.nan
        clips.append(gs.Recording(image, gs.JOINTS, 25))
    study = gs.study.build_study(clips, walkers.people[["person"]][:4])
    cycles = gs.GaitPreprocessor().fit_transform(clips)
    assert "right_wrist" not in study[1].names
    np.testing.assert_allclose(stack_views(study).positions, stack_views(cycles).positions)
    assert "right_wrist" not in study[1].select(["pelvis", "left_ankle"]).evidence.names
