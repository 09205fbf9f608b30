"""Cycles that carry the evidence of a video clip."""

import numpy as np
import pytest
from sklearn.base import clone

import gaitstyle as gs
from gaitstyle.core import camera_matrix


def filmed(cycle, azimuth, rng):
    walk = gs.synthesis.unroll(cycle, 3, 30)
    image = rng.normal(walk.positions @ camera_matrix(azimuth, 5).T, 4) * [0.3, -0.3]
    return gs.Recording(image, walk.names, 30, "px")


@pytest.fixture(scope="module")
def clips(walkers):
    """Eight simulated people, who walk one way in their first clip and back in their second."""
    rng, (cycles, ids) = np.random.default_rng(0), walkers
    tracks = [filmed(cycle, -70 if i % 2 else 70, rng) for i, cycle in enumerate(cycles[60:76])]
    return gs.GaitPreprocessor().fit_transform(tracks), ids[60:76]


@pytest.mark.parametrize("source", ["none", "pretrained", "3-D walks"])
def test_people_are_known_when_they_walk_back(clips, model, source, tmp_path):
    cycles, ids = clips
    given = {"none": None, "pretrained": gs.EigenwalkerModel.pretrained(), "3-D walks": model}
    whole = gs.GaitIdentifier(given[source]).fit(cycles[2::2], ids[2::2])
    assert whole.score(cycles[3::2], ids[3::2]) > 0.8
    gs.save(clone(whole).fit(cycles[:6:2], ids[:6:2]), tmp_path / "gallery.gait")
    steps = gs.load(tmp_path / "gallery.gait").partial_fit(cycles[6::2], ids[6::2]).remove(ids[0])
    gs.save(steps, tmp_path / "gallery.gait")
    scores = gs.load(tmp_path / "gallery.gait").decision_function(cycles[1::2])
    np.testing.assert_allclose(scores, whole.decision_function(cycles[1::2]), atol=1e-5)


def test_clips_and_3d_walks_identify_each_other(clips, walkers, model):
    (cycles, ids), in_3d = clips, walkers[0][60:76]
    assert gs.GaitIdentifier(model).fit(in_3d[::2], ids[::2]).score(cycles[1::2], ids[::2]) > 0.8
    assert gs.GaitIdentifier(model).fit(cycles[::2], ids[::2]).score(in_3d[1::2], ids[::2]) > 0.8


def test_stride_time_is_evidence(clips):
    cycles, ids = clips
    identifier = gs.GaitIdentifier().fit(cycles[::2], ids[::2])
    slower = cycles[1].replace(duration=1.3 * cycles[1].duration)
    as_it_was, as_slower = identifier.decision_function([cycles[1], slower])[:, 0]
    assert as_it_was > as_slower + 1


def test_a_model_of_clips_is_saved_whole(clips, tmp_path):
    cycles, ids = clips
    model = gs.EigenwalkerModel().fit(cycles[:10], ids[:10])
    gs.save(model, tmp_path / "model.gait")
    first, second = cycles[10:11] * 2, [cycles[11], cycles[13]]
    scores = gs.GaitIdentifier(gs.load(tmp_path / "model.gait")).compare(first, second)
    np.testing.assert_allclose(scores, gs.GaitIdentifier(model).compare(second, first))
    assert scores[0] > scores[1]


def test_a_clip_gives_its_view_and_its_walker(clips, walkers, model):
    truth = np.array([cycle.positions for cycle in walkers[0][60:76]])
    np.testing.assert_allclose(model.fit_views(clips[0]).azimuth, [70, -70] * 8, atol=8)
    rebuilt = np.array([cycle.positions for cycle in model.reconstruct(clips[0])])
    sizes = truth.std(axis=(1, 2, 3), keepdims=True) / rebuilt.std(axis=(1, 2, 3), keepdims=True)
    assert np.std(truth - sizes * rebuilt) < 0.7 * np.std(truth - truth.mean(axis=0))


def test_a_reconstruction_keeps_a_tremor_that_no_training_walker_has(walkers, model):
    cycle, wrist = walkers[0][60], gs.JOINTS.index("right_wrist")
    shaking = cycle.positions.copy()
    shaking[:, wrist, 2] += 25 * np.sin(2 * np.pi * 3 * np.arange(50) / 50)
    track = filmed(cycle.replace(positions=shaking), -70, np.random.default_rng(0))
    (rebuilt,) = model.reconstruct(gs.GaitPreprocessor().fit_transform([track]))
    found, planted = (np.fft.rfft(each[:, wrist, 2])[3] for each in (rebuilt.positions, shaking))
    assert abs(found / planted - 1) < 0.4


def test_strangers_who_share_a_view_are_not_likely_matches(clips):
    cycles, ids = clips
    scores = gs.GaitIdentifier().fit(cycles[:8:2], ids[:8:2]).decision_function(cycles[8::2])
    assert np.exp(scores).mean() < 1.5  # True odds average 1 over strangers.


def test_the_protocol_learns_from_other_peoples_clips(clips):
    assert gs.evaluation.identification(*clips, n_folds=2).rank1.value > 0.8


def test_real_videos_go_from_file_to_a_name(data):
    pytest.importorskip("mediapipe", exc_type=ImportError)
    outdoors, indoors = (
        gs.GaitPreprocessor().fit_transform(
            [gs.read(path) for path in sorted(data.glob(f"kth/videos/*_{scenario}_*.avi"))]
        )
        for scenario in ("d1", "d4")
    )
    people = ["first", "second", "third"]
    assert gs.GaitIdentifier().fit(outdoors, people).predict(indoors).tolist() == people
