"""Each shortcut gives what the long way does."""

import pickle
from copy import copy
from threading import current_thread

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import gaitstyle as gs
from gaitstyle.core import camera_matrix, take
from gaitstyle.eigenwalker import score_rounds
from gaitstyle.eigenwalker.enrolment import Enrolled
from gaitstyle.eigenwalker.fast import newton
from gaitstyle.eigenwalker.fast.weights import image_weights, model_weights, weight_series
from gaitstyle.eigenwalker.likelihood import gallery
from gaitstyle.eigenwalker.likelihood.bounds import Ceilings
from gaitstyle.eigenwalker.likelihood.evidence import WalkLikelihood
from gaitstyle.eigenwalker.likelihood.precision import Directions, Precision
from gaitstyle.eigenwalker.likelihood.ratios import Scorer
from gaitstyle.eigenwalker.prior import remembered


@pytest.fixture(scope="module")
def filmed(walkers):
    """Two images in pixels each of 30 people outside the model, and their ids."""
    camera, rng = gs.evaluation.Camera(pixels=True), np.random.default_rng(0)
    return [camera(cycle, rng) for cycle in walkers[0][60:]], walkers[1][60:]


@pytest.mark.parametrize("camera", [camera_matrix(50, 20), np.eye(3)])
def test_an_images_precision_is_the_inverse_of_its_covariance(camera):
    rng = np.random.default_rng(0)
    spread, J = rng.normal(size=(45, 60)), rng.normal(size=(4, len(camera), 15))
    W, noise = spread @ spread.T, np.array([0, 7, np.inf])
    found = Precision.of(W).without(Directions.of_camera(camera, J))
    found = found.without(Directions.of_joints(camera, noise))

    D = np.tile(noise, 5 * len(camera))
    seen = np.isfinite(D)
    C, J = np.kron(camera, np.eye(15))[seen], J.reshape(4, -1)[:, seen]
    expected = np.linalg.inv(C @ W @ C.T + J.T @ J + np.diag(D[seen]))
    np.testing.assert_allclose(found.times(W[0]), C.T @ expected @ C @ W[0], atol=1e-10)
    np.testing.assert_allclose(found.diagonal(camera).ravel()[seen], expected.diagonal())
    assert found.trace() == pytest.approx(expected.trace())


def test_no_evidence_exceeds_its_ceiling():
    rng = np.random.default_rng(0)
    A, a = rng.normal(size=(201, 3, 2)), rng.normal(size=(201, 3))
    P = A @ A.mT
    K, b = np.eye(3) + P[1:] + P[0], a[1:] + a[0]
    exact = (np.vecdot(b, np.linalg.solve(K, b[..., None])[..., 0]) - np.linalg.slogdet(K)[1]) / 2
    assert (Ceilings(np.eye(3) + P[1:], a[1:]).with_probes(a[:1], P[:1])[1] >= exact).all()


@pytest.mark.parametrize("most_groups", [64, 25])
def test_the_best_people_are_those_of_all_scores(model, filmed, most_groups, monkeypatch):
    monkeypatch.setattr("gaitstyle.eigenwalker.likelihood.gallery.MOST_GROUPS", most_groups)
    cycles, ids = filmed
    identifier = gs.GaitIdentifier(model).fit(cycles[:52:2], ids[:52:2])
    probes = cycles[1::2] + cycles[52::2]  # two batches and more; the last eight are strangers
    with threadpool_limits(1):
        scores = identifier.decision_function(probes)
    assert list(identifier.predict(probes)) == list(identifier.classes_[scores.argmax(axis=1)])
    best = identifier.rank(probes, 2)["score"].unstack()
    np.testing.assert_allclose(best, -np.sort(-scores)[:, :2])


@pytest.mark.parametrize("knee_shift", [0, 80])  # as another lab's
def test_rounds_score_as_their_own_galleries(model, walkers, knee_shift):
    shift = knee_shift * np.isin(gs.JOINTS, ["left_knee", "right_knee"])[:, None]
    cycles = [cycle.replace(positions=cycle.positions + shift) for cycle in walkers[0][60:72]]
    people, first = np.arange(12)[::-1] // 2, np.arange(12) % 2 == 0
    found = score_rounds(model, cycles, people, [first, ~first])
    for scores, chosen in zip(found, [first, ~first], strict=True):
        enrolled, probes = (take(cycles, np.flatnonzero(rows)) for rows in (chosen, ~chosen))
        identifier = gs.GaitIdentifier(model).fit(enrolled, people[chosen])
        assert identifier.gallery_.foreign == bool(knee_shift)
        np.testing.assert_allclose(scores, identifier.decision_function(probes), atol=1e-6)


def test_dropping_a_hopeless_start_keeps_the_views(model, filmed, monkeypatch):
    quick = model.fit_views(filmed[0])
    monkeypatch.setattr(newton, "_HOPELESS", 1e9)
    np.testing.assert_allclose(quick.azimuth, model.fit_views(filmed[0]).azimuth, atol=0.1)


@pytest.mark.parametrize(("copies", "degrees"), [(20, 1e-6), (1500, 0.01)])  # single precision
def test_a_crowd_of_probes_gets_the_views_of_each_alone(published, walkers, copies, degrees):
    probes = [cycle.project(60 * i, 10) for i, cycle in enumerate(walkers[0][60:66])]
    alone = [published.fit_views([probe]).azimuth[0] for probe in probes]
    crowd = published.fit_views(probes * copies).azimuth
    np.testing.assert_allclose(crowd, alone * copies, atol=degrees)


def test_the_grid_keeps_the_fit_of_exact_steps(published, walkers, monkeypatch):
    camera, rng = gs.evaluation.Camera(), np.random.default_rng(0)
    probes = [camera(cycle, rng) for cycle in walkers[0][60:] * 5]
    quick = published.fit_views(probes)
    monkeypatch.setattr(newton, "_LEAST_VISIBLE", np.inf)
    exact = published.fit_views(probes)
    assert (quick.azimuth != exact.azimuth).all()
    np.testing.assert_allclose(quick.azimuth, exact.azimuth, atol=0.1)
    np.testing.assert_allclose(quick.signatures, exact.signatures, atol=1)
    np.testing.assert_allclose(quick.azimuth_error, exact.azimuth_error, rtol=0.15)


def test_the_weights_derivatives_are_their_differences():
    poses, h = np.array([[0.7, 0.3, -0.2, 2.0, 0.0]]), 1e-6
    series = weight_series(2, (0, 1, 2, 3), np.dtype(float))
    found = np.concatenate(series.at(poses), axis=2)[0]
    values = np.hstack([model_weights(poses, 2), image_weights(poses, 2, any_phase=True)])
    np.testing.assert_allclose(found[0], values[0], atol=1e-12)
    moved = np.concatenate(series.at(poses + h * np.eye(5)[:4]), axis=2)
    slopes = (moved - found) / h
    np.testing.assert_allclose(found[1:5], slopes[:, 0], atol=1e-5)
    np.testing.assert_allclose(found[5:].reshape(4, 4, -1), slopes[:, 1:5], atol=1e-5)


def test_a_changed_model_is_not_served_what_was_remembered(walkers):
    model = gs.EigenwalkerModel(noise_variance=72).fit(walkers[0][:20])
    probe = [walkers[0][60].project(40, 10)]
    before = model.fit_views(probe).signatures
    model.components_ *= -1
    np.testing.assert_allclose(model.fit_views(probe).signatures, -before, atol=1e-6)


def test_walks_added_one_by_one_are_adapted_to_once(walkers, monkeypatch, tmp_path):
    cycles, ids = walkers[0][:8], walkers[1][:8]
    expected = gs.GaitIdentifier().fit(cycles[::2], ids[::2]).decision_function(cycles[1::2])
    sizes, adapt = [], Enrolled.adapted_model
    monkeypatch.setattr(Enrolled, "adapted_model", lambda e: sizes.append(len(e.ids)) or adapt(e))
    steps = gs.GaitIdentifier()
    for cycle, person in zip(cycles[::2], ids[::2], strict=True):
        steps.partial_fit([cycle], [person])
    assert list(steps.classes_) == list(ids[::2])
    copied = pickle.loads(pickle.dumps(steps))
    gs.save(steps, tmp_path / "gallery.gait")
    assert sizes == [1, 4]
    for each in (steps, copied, gs.load(tmp_path / "gallery.gait")):
        np.testing.assert_allclose(each.decision_function(cycles[1::2]), expected, atol=1e-6)


def test_people_removed_one_by_one_leave_no_model_behind_and_are_adapted_away_once(
    walkers, monkeypatch
):
    cycles, ids = walkers[0][:8:2], walkers[1][:8:2]
    probes = [walkers[0][7].project(60, 10)]
    expected = gs.GaitIdentifier().fit(cycles[2:], ids[2:]).decision_function(probes)
    steps = gs.GaitIdentifier().fit(cycles, ids)
    steps.predict(probes)
    sizes, adapt = [], Enrolled.adapted_model
    monkeypatch.setattr(Enrolled, "adapted_model", lambda e: sizes.append(len(e.ids)) or adapt(e))
    adapted = steps.model_.fingerprints_.tobytes()
    steps.remove(ids[0]).remove(ids[1])
    assert list(steps.classes_) == list(ids[2:])
    assert adapted not in pickle.dumps(steps)
    assert remembered.cache_info().currsize == 0
    np.testing.assert_allclose(steps.decision_function(probes), expected, atol=1e-6)
    assert sizes == [2]


@pytest.mark.parametrize("n_people", [2, 5])
def test_more_walks_of_enrolled_people_do_not_go_over_their_earlier_ones(
    model, filmed, monkeypatch, n_people
):
    monkeypatch.setattr(gallery, "MOST_GROUPS", 3)  # So the sums of five people do not all stay.
    cycles, ids, probes = filmed[0][:20], np.arange(20) % n_people, filmed[0][20:24]
    expected = gs.GaitIdentifier(model).fit(cycles, ids).decision_function(probes)
    recalled, precision = [], WalkLikelihood.precision
    monkeypatch.setattr(WalkLikelihood, "precision", lambda *a: recalled.append(a) or precision(*a))
    steps = gs.GaitIdentifier(model).fit(cycles[:5], ids[:5])
    for cycle, person in zip(cycles[5:], ids[5:], strict=True):
        copy(steps).partial_fit(probes[:1], [person])  # It must leave the original as it is.
        steps.partial_fit([cycle], [person])
    np.testing.assert_allclose(steps.decision_function(probes), expected, atol=1e-4)
    assert len(steps.gallery_.sums) <= 3
    assert bool(recalled) == (n_people > 3)
    assert not steps.remove(1).gallery_.sums


def test_many_galleries_share_the_threads_and_score_as_each_does_alone(model, filmed, monkeypatch):
    cycles, ids = filmed
    galleries = [gs.GaitIdentifier(model).fit(cycles[i : i + 3], ids[i : i + 3]) for i in range(4)]
    expected = [each.decision_function(cycles) for each in galleries]
    threads, score = set(), Scorer._score
    monkeypatch.setattr(
        Scorer, "_score", lambda *a, **k: threads.add(current_thread()) or score(*a, **k)
    )
    with threadpool_limits(2):
        found = gs.eigenwalker.score_galleries(galleries, cycles)
    np.testing.assert_allclose(np.hstack(found), np.hstack(expected))
    assert len(threads) <= 2


def test_a_gallery_adapts_alike_on_any_number_of_threads(filmed):
    traits = []
    for n_threads in (1, 2):
        with threadpool_limits(n_threads):
            identifier = gs.GaitIdentifier().fit(filmed[0][:7], filmed[1][:7])
        traits.append(identifier.gallery_.people.traits)
    np.testing.assert_array_equal(*traits)


def test_a_removal_stands_though_a_reader_was_adapting_meanwhile(walkers, monkeypatch):
    cycles, ids = walkers[0][:8:2], walkers[1][:8:2]
    identifier, adapt = gs.GaitIdentifier().fit(cycles, ids).remove(ids[0]), Enrolled.adapted_model

    def interrupted(enrolled):
        monkeypatch.undo()
        identifier.remove(ids[1])  # as another thread might
        return adapt(enrolled)

    monkeypatch.setattr(Enrolled, "adapted_model", interrupted)
    assert identifier.model_
    assert list(identifier.classes_) == list(identifier.gallery_.ids) == list(ids[2:])


def test_a_refit_leaves_nothing_of_the_model_before(walkers):
    model = gs.EigenwalkerModel().fit(walkers[0][:6])
    model.fit_views([walkers[0][7].project(60, 10)])
    assert remembered.cache_info().currsize
    model.fit(walkers[0][2:6])
    assert not remembered.cache_info().currsize
