import pickle

import numpy as np
import pytest
import sklearn
from scipy import stats
from scipy.linalg import block_diag
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

import gaitstyle as gs
from gaitstyle.eigenwalker import Reconstructor, rejection_threshold
from gaitstyle.eigenwalker.likelihood import gallery, ratios
from gaitstyle.eigenwalker.likelihood.evidence import Evidence, WalkLikelihood, align_walks

both_matchings = pytest.mark.parametrize("matching", ["likelihood", "euclidean"])


@pytest.fixture
def people(walkers):
    """Gallery (a mix of 2-D and 3-D), probes and ids of ten people outside the model."""
    cycles, ids = walkers
    enrolled = [c if i % 2 else c.project(40 * i, 10) for i, c in enumerate(cycles[60:80:2])]
    return enrolled, [cycle.project(60, 15) for cycle in cycles[61:80:2]], ids[60:80:2]


def test_the_score_is_a_ratio_of_gaussian_densities():
    rng = np.random.default_rng(0)
    A, y = rng.normal(size=(2, 6, 3)), rng.normal(size=(2, 6))

    def density(A, y):
        return stats.multivariate_normal(cov=A @ A.T + np.eye(len(y))).logpdf(y)

    expected = density(np.vstack(A), y.ravel()) - density(A[0], y[0]) - density(A[1], y[1])
    pair = [Evidence(A[i].T @ y[i], A[i].T @ A[i], 1.0, None) for i in range(2)]
    assert ratios.pair_ratio(*pair) == pytest.approx(expected)


@both_matchings
def test_gallery_scores_are_pair_scores_and_survive_storage(model, people, matching, tmp_path):
    enrolled, probes, ids = people
    identifier = clone(gs.GaitIdentifier(model, matching)).fit(enrolled, ids)
    scores = identifier.decision_function(probes)
    np.testing.assert_allclose(scores.diagonal(), identifier.compare(enrolled, probes), atol=1e-6)
    assert list(identifier.rank(probes).xs(1, level="rank").person) == list(
        identifier.predict(probes)
    )
    gs.save(identifier, tmp_path / "gallery.gait")
    for copy in (gs.load(tmp_path / "gallery.gait"), pickle.loads(pickle.dumps(identifier))):
        np.testing.assert_allclose(copy.decision_function(probes), scores)


@both_matchings
def test_enrolling_in_steps_and_removing_leave_no_trace(model, people, matching):
    enrolled, probes, ids = people
    whole = gs.GaitIdentifier(model, matching).fit(
        enrolled[1:] + probes[1:3], [*ids[1:], *ids[1:3]]
    )
    steps = clone(whole).partial_fit(enrolled, ids).partial_fit(probes[:3], ids[:3]).remove(ids[0])
    np.testing.assert_allclose(
        steps.decision_function(probes), whole.decision_function(probes), atol=1e-4
    )
    assert ids[0].encode("utf-32-le") not in pickle.dumps(steps)
    with pytest.raises(NotFittedError):
        steps.remove(ids[1:]).predict(probes)


@pytest.mark.parametrize("unit", ["mm", None])
def test_a_model_of_one_walk_a_person_identifies(walkers, people, unit):
    enrolled, probes, ids = people
    scale = 1 if unit else 0.02
    train = [c.replace(positions=c.positions * scale, unit=unit) for c in walkers[0][:30:2]]
    identifier = gs.GaitIdentifier(gs.EigenwalkerModel().fit(train)).fit(enrolled, ids)
    assert identifier.score([cycle.select(gs.JOINTS[1:]) for cycle in probes], ids) >= 0.9


def test_a_badly_tracked_joint_is_discounted(model, people):
    enrolled, probes, ids = people
    offset = 300.0 * (np.arange(15) == 4)[:, None]
    broken = [cycle.replace(positions=cycle.positions + offset) for cycle in probes]
    assert gs.GaitIdentifier(model).fit(enrolled, ids).score(broken, ids) >= 0.9


def test_another_labs_joint_centres_are_allowed_for(walkers, model, people):
    offsets = np.random.default_rng(0).normal(0, 30, (15, 3))
    moved = [cycle.replace(positions=cycle.positions + offsets) for cycle in walkers[0][60:80]]
    identifier = gs.GaitIdentifier(model).fit(moved[::2], people[2])
    assert identifier.gallery_.foreign
    assert identifier.score([cycle.project(60, 15) for cycle in moved[1::2]], people[2]) >= 0.9


def test_another_labs_scores_are_ratios_around_the_shared_offset():
    rng = np.random.default_rng(0)
    A, y = rng.normal(size=(3, 6, 2)), rng.normal(size=(3, 6))  # two people, then the probe
    precisions, information = A.mT @ A + np.eye(2), np.vecdot(A.mT, y[:, None])
    traits = np.linalg.solve(precisions, information[..., None])[:2, :, 0]
    probe = Evidence(information[2], A[2].T @ A[2], 1.0, None)
    both = np.vstack(A[:2])
    covariance = both @ both.T + block_diag(*(A[:2] @ A[:2].mT)) + np.eye(12)
    offset = both.T @ np.linalg.solve(covariance, y[:2].ravel())

    def density(*rows):
        a, seen = np.vstack(A[list(rows)]), y[list(rows)].ravel()
        return stats.multivariate_normal(a @ offset, a @ a.T + np.eye(len(a))).logpdf(seen)

    expected = [density(i, 2) - density(i) - density(2) for i in range(2)]
    scores = ratios.Scorer(traits, np.arange(2), precisions[:2], foreign=True).ratios([probe])
    np.testing.assert_allclose(next(scores), expected)


def test_planted_keypoint_noise_is_measured(model, people):
    probes, rng = people[1], np.random.default_rng(0)
    noisy = [c.replace(positions=rng.normal(c.positions, 40)) for c in probes]

    def added_variance(cycles):
        walks = map(WalkLikelihood(model).evidence, align_walks(model, model._read(cycles)))
        return np.median([np.median(w.conditions.joint_noise) / w.weight for w in walks])

    assert added_variance(probes) == 0
    in_mean_posture = 40**2 / probes[0].n_frames  # each harmonic gets twice as much
    assert in_mean_posture < added_variance(noisy) < 2 * in_mean_posture


@pytest.mark.parametrize("scale", [0.001, 0.25, 10])
def test_an_array_of_images_may_have_any_unit(model, people, scale):
    enrolled, probes, ids = people
    images = np.array([cycle.positions for cycle in probes])
    images[3] *= scale
    assert list(gs.GaitIdentifier(model).fit(enrolled, ids).predict(images)) == list(ids)


def test_shared_precisions_keep_the_answers(model, people, monkeypatch):
    enrolled, probes, ids = people
    monkeypatch.setattr(gallery, "MOST_GROUPS", 5)
    assert gs.GaitIdentifier(model).fit(enrolled, ids).score(probes, ids) >= 0.9


def test_strangers_are_refused_until_the_gallery_changes(walkers, model, people):
    enrolled, probes, ids = people
    strangers = [cycle.project(60, 15) for cycle in walkers[0][80:]]
    identifier = gs.GaitIdentifier(model).fit(enrolled, ids).calibrate(strangers[:30], 0.05)
    assert list(identifier.identify(strangers[30:])).count(None) >= 8
    assert identifier.verify(probes, ids).mean() >= 0.9
    with pytest.raises(gs.GaitError, match="calibrate"):
        identifier.partial_fit(strangers[:1], ["new"]).identify(probes)


@pytest.mark.parametrize("n_people", [10, 40])
@pytest.mark.parametrize("tail", [stats.norm, stats.expon])
def test_the_threshold_holds_its_rate_though_a_persons_walks_are_alike(n_people, tail):
    rng, ids = np.random.default_rng(0), np.repeat(np.arange(n_people), 5)
    draws = 0.8 * rng.normal(size=(400, n_people))[:, ids] + 0.6 * rng.normal(size=(400, len(ids)))
    scores = tail.isf(stats.norm.sf(draws))
    passed = [tail.sf(rejection_threshold(each, ids, 0.01)) for each in scores]
    assert 0.002 < np.mean(passed) < 0.0125


@pytest.mark.parametrize("with_ids", [True, False])
def test_many_walks_of_few_strangers_do_not_calibrate(model, people, with_ids):
    identifier = gs.GaitIdentifier(model).fit(people[0], people[2])
    cycles, table = gs.datasets.make_walkers(3, 10, random_state=5)
    with pytest.raises(gs.InputError, match=r"10 or more people; these 30 walks show [1-5]\."):
        identifier.calibrate(cycles, ids="new " + table["person"] if with_ids else None)


def test_calibration_refuses_what_it_cannot_hold(walkers, model, people):
    (cycles, ids), identifier = walkers, gs.GaitIdentifier(model).fit(people[0], people[2])
    with pytest.raises(gs.InputError, match="100 or more people"):
        identifier.calibrate(cycles[80:], 0.001, ids[80:])
    with pytest.raises(gs.InputError, match="is enrolled"):
        identifier.calibrate(cycles[70:], ids=ids[70:])
    with pytest.raises(gs.InputError, match="fitted on sample 0"):
        identifier.calibrate(cycles[:60])
    assert identifier.threshold_ is None


@both_matchings
def test_refitting_the_model_leaves_a_gallery_alone(walkers, people, matching, tmp_path):
    (cycles, ids), (enrolled, probes, names) = walkers, people
    model = gs.EigenwalkerModel().fit(cycles[:40], ids[:40])
    identifier = gs.GaitIdentifier(model, matching).fit(enrolled, names)
    before = identifier.decision_function(probes)
    model.fit(cycles[2:40], ids[2:40])
    gs.save(identifier, tmp_path / "gallery.gait")
    for same in (identifier, gs.load(tmp_path / "gallery.gait")):
        np.testing.assert_allclose(same.decision_function(probes), before)
    assert not np.allclose(identifier.fit(enrolled, names).decision_function(probes), before)


@both_matchings
def test_a_pairs_score_ignores_order_and_other_pairs(walkers, model, matching):
    home = walkers[0][60:68]
    offsets = np.random.default_rng(0).normal(0, 30, (15, 3))
    away = [cycle.replace(positions=cycle.positions + offsets).project(40, 5) for cycle in home]
    first, second = [*home[:2], *away[2:]], [*home[1:2], *away[1:]]
    compare = gs.GaitIdentifier(model, matching).compare
    scores = compare(first, second)
    np.testing.assert_allclose(compare(second, first), scores)
    alone = [compare([a], [b])[0] for a, b in zip(first, second, strict=True)]
    np.testing.assert_allclose(alone, scores, atol=1e-6)


@pytest.mark.parametrize("kind", [gs.GaitIdentifier, Reconstructor])
def test_a_fitted_models_settings_cannot_be_searched(model, people, kind):
    enrolled, probes, ids = people
    search = GridSearchCV(kind(model), {"model__n_components": [2, 9]}, scoring="accuracy", cv=2)
    with pytest.raises(gs.InputError, match="model__n_components cannot be set or searched"):
        search.fit(enrolled + probes, [*ids, *ids])
    assert model.n_components is None


def test_a_clone_keeps_its_metadata_requests(model):
    with sklearn.config_context(enable_metadata_routing=True):
        twin = clone(gs.GaitIdentifier(model).set_fit_request(views=True))
        assert twin.get_metadata_routing().consumes("fit", ["views"]) == {"views"}


def test_a_study_names_its_own_people():
    study = gs.datasets.make_study(36, n_walks=2)
    person, again = study.labels["person"], study.labels["person"].duplicated()
    train, known, strangers = (person.isin(part) for part in np.split(person.unique(), [18, 24]))
    model = gs.EigenwalkerModel().fit(study.select(train))
    by_hand = gs.EigenwalkerModel().fit(study.select(train).cycles, person[train])
    np.testing.assert_array_equal(model.variation_.within, by_hand.variation_.within)
    identifier = gs.GaitIdentifier(model).fit(study.select(known & ~again))
    probes = study.select(known & again)
    assert identifier.score(probes) == 1
    assert identifier.calibrate(study.select(strangers), 0.05).verify(probes, "person").all()


def test_grid_search_keeps_the_model(model, people):
    enrolled, probes, ids = people
    search = GridSearchCV(gs.GaitIdentifier(model), {"matching": ["likelihood", "euclidean"]}, cv=2)
    assert search.fit(enrolled + probes, [*ids, *ids]).best_score_ >= 0.9
