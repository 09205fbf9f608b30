"""The model that ships, and galleries and models that adapt it."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone

import gaitstyle as gs
from gaitstyle.core import number_people, one_blas_thread, take
from gaitstyle.eigenwalker.likelihood import population
from gaitstyle.eigenwalker.likelihood.adaptation import adapt
from gaitstyle.eigenwalker.likelihood.measurement import Measurement
from gaitstyle.eigenwalker.likelihood.tracker import assumed_setup

LEGS = gs.JOINTS[8:]


def test_the_file_is_small_and_holds_only_a_mean_and_covariances():
    assert population.FILE.stat().st_size < 300_000
    with np.load(population.FILE) as packed:
        assert len(packed) == 5
        assert packed["mean"].ndim == 1
        assert len(packed["between_axes"]) + len(packed["within_axes"]) < 46  # people


def test_the_pretrained_walker_is_a_symmetric_adult():
    model = gs.EigenwalkerModel.pretrained()
    walker = model.inverse_transform(np.zeros((1, len(model.components_))))[0]
    shank = np.linalg.norm(walker.point("left_knee") - walker.point("left_ankle"), axis=1)
    assert 350 < shank.mean() < 450
    other_side = np.roll(walker.point("right_ankle"), 25, axis=0) * [1, -1, 1]
    np.testing.assert_allclose(walker.point("left_ankle"), other_side, atol=0.1)
    with pytest.raises(gs.InputError, match="joints must be"):
        gs.EigenwalkerModel.pretrained(["tail"])


@one_blas_thread()
def test_adaptation_finds_a_planted_bias_and_noise():
    rng, prior = np.random.default_rng(0), assumed_setup(population.shipped(LEGS))
    people, identity = np.repeat(np.arange(30), 4), np.eye(len(prior.mean))
    sines = np.tile([1.0, -1.0], 60)
    x = rng.multivariate_normal(prior.mean, prior.between, 30)[people]
    x += rng.multivariate_normal(0 * prior.mean, prior.within, len(x))
    pelvis_y, last_pelvis_z = 1, 4 * 3 * len(LEGS) + 2
    x[:, pelvis_y] += 30 * sines
    x[:, last_pelvis_z] += rng.normal(0, 20, len(x))
    walks = [Measurement(identity, w, np.array([s, 0])) for w, s in zip(x, sines, strict=True)]
    walks = [walk._replace(matrix=identity * 1e3, values=walk.values * 1e3) for walk in walks]
    found = adapt(prior, walks, people)
    assert found.bias[0, pelvis_y] == pytest.approx(30, abs=3)
    assert np.sqrt(found.within[last_pelvis_z, last_pelvis_z]) == pytest.approx(20, rel=0.25)


@pytest.mark.parametrize("joints", [gs.JOINTS, gs.core.DAVIS_GAO_JOINTS])
def test_a_gallery_needs_no_model(walkers, joints):
    X, ids = np.array([cycle.select(joints).positions for cycle in walkers[0][:20]]), walkers[1]
    identifier = clone(gs.GaitIdentifier()).fit(X[::2], ids[:20:2])
    assert identifier.score(X[1::2], ids[1:20:2]) >= 0.9
    assert identifier.score(gs.core.project(X[1::2], 60, 10), ids[1:20:2]) >= 0.9


@pytest.mark.parametrize("matching", ["likelihood", "euclidean"])
def test_an_adapted_gallery_forgets_whom_it_removes(walkers, matching, tmp_path):
    cycles, ids = [cycle.select(LEGS) for cycle in walkers[0][:12]], walkers[1][:12]
    whole = gs.GaitIdentifier(matching=matching).fit(cycles[2::2], ids[2::2])
    gs.save(clone(whole).fit(cycles[:6:2], ids[:6:2]), tmp_path / "gallery.gait")
    steps = gs.load(tmp_path / "gallery.gait").partial_fit(cycles[6::2], ids[6::2]).remove(ids[0])
    np.testing.assert_allclose(
        steps.decision_function(cycles[1::2]), whole.decision_function(cycles[1::2]), atol=1e-6
    )
    assert ids[0].encode("utf-32-le") not in pickle.dumps(steps)
    assert cycles[0].positions.tobytes() not in pickle.dumps(steps)


def test_one_person_is_a_gallery_and_none_are_needed_to_compare(walkers):
    first, again, other = walkers[0][:3]
    own, others = gs.GaitIdentifier().fit([first], ["Ann"]).decision_function([again, other])[:, 0]
    assert own > 0 > others
    own, others = gs.GaitIdentifier().compare([first, first], [again, other])
    assert own > others


def test_real_people_are_not_ruled_out_by_a_gallery_of_one_or_as_a_pair(kinect):
    people = number_people(kinect.labels["person"].to_numpy())
    rows = np.array([np.flatnonzero(people == person)[:2] for person in range(20)])
    first, second = (take(kinect.cycles, column) for column in rows.T)
    assert gs.GaitIdentifier().compare(first, second).min() > -np.log(100)
    for walk, again in zip(first[:4], second[:4], strict=True):
        identifier = gs.GaitIdentifier().fit([walk], ["Ann"])
        own = identifier.decision_function([again])
        assert own > -np.log(100)
        assert identifier.compare([walk], [again]) > -np.log(100)
        assert gs.eigenwalker.score_galleries([identifier], [again])[0] == pytest.approx(own)


def test_a_gallery_of_one_favours_most_real_peoples_next_walk(kinect):
    people = number_people(kinect.labels["person"].to_numpy())
    pairs = [take(kinect.cycles, np.flatnonzero(people == person)[1:3]) for person in range(9)]
    own = [gs.GaitIdentifier().fit([a], ["Ann"]).decision_function([b]) for a, b in pairs]
    assert np.median(own) > 0


def test_unknown_joints_are_named():
    cycle = gs.Cycle(np.random.default_rng(0).normal(size=(20, 4, 3)), list("abcd"))
    with pytest.raises(gs.InputError, match="knows none of the joints a, b, c, d"):
        gs.GaitIdentifier().fit([cycle], [1])


def test_a_model_of_images_learns_where_their_joints_are(walkers):
    raised = 60.0 * np.isin(gs.JOINTS, ["left_knee", "right_knee"])[:, None] * [0, 0, 1]

    def knee_height(offset):
        cycles = [c.replace(positions=c.positions + offset) for c in walkers[0][:16]]
        images = [cycle.project(25 * i, 10) for i, cycle in enumerate(cycles)]
        model = gs.EigenwalkerModel().fit(images, walkers[1][:16])
        return model.mean_.reshape(5, 15, 3)[0, gs.JOINTS.index("left_knee"), 2]

    assert knee_height(raised) - knee_height(0) == pytest.approx(60, abs=10)


def test_real_people_of_an_unseen_tracker_are_identified_from_one_walk(kinect):
    people = number_people(kinect.labels["person"].to_numpy())
    first = ~kinect.labels["person"].duplicated().to_numpy()
    enrolled, probes = (np.flatnonzero((people < 40) & rows) for rows in (first, ~first))
    identifier = gs.GaitIdentifier().fit(take(kinect.cycles, enrolled), people[enrolled])
    assert identifier.score(take(kinect.cycles, probes), people[probes]) >= 0.88
