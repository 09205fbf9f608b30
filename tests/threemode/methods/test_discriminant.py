import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut, cross_val_predict, cross_validate

import gaitstyle as gs
from gaitstyle import synthesis
from gaitstyle.core import opposite, stack_cycles
from gaitstyle.threemode.methods import discriminant
from gaitstyle.threemode.methods.ridge import RidgePath, rows_by_size

PHASE = 2 * np.pi * np.arange(50) / 50


def keep_one_candidate(monkeypatch, asymmetry):
    only = discriminant.FeatureSet(1, asymmetry, 1, np.array([2.0]), 1)
    monkeypatch.setattr(discriminant, "feature_sets", lambda *_: {"only": [only]})


@pytest.mark.parametrize("n_features", [3, 60])
@pytest.mark.parametrize("n_columns", [2, 3000])  # With many, the fits come one at a time.
@pytest.mark.parametrize("penalties", [[0.01, 3], [0.1]])
def test_the_ridge_path_equals_refitting_without_each_person(n_features, n_columns, penalties):
    rng = np.random.default_rng(0)
    people = rng.permutation(np.repeat(np.arange(8), [1, 1, 2, 2, 3, 5, 5, 11]))
    share = rng.dirichlet(np.full(30, 5))
    parts, Y = rng.normal(size=(2, 30, n_features)), rng.normal(size=(30, n_columns))
    parts, Y, root = parts - (share @ parts)[:, None], Y - share @ Y, np.sqrt(share)[:, None]

    path = RidgePath(parts * root, Y * root, root, np.array(penalties))

    errors = np.full((2, len(penalties), *Y.shape), np.nan)
    for some, misses in path.misses(rows_by_size(people)):
        errors[some] = misses / root
    for part, step in np.ndindex(errors.shape[:2]):
        X, ridge, axes = parts[part], Ridge(penalties[step]), [a[part] for a in path.axes]
        coef = np.linalg.multi_dot([path.moments[part].T * path.gains[part, step], *axes])
        assert_allclose(coef, ridge.fit(X, Y, share).coef_, atol=1e-9)
        for out in people == np.arange(8)[:, None]:
            expected = Y[out] - ridge.fit(X[~out], Y[~out], share[~out]).predict(X[out])
            assert_allclose(errors[part, step, out], expected, atol=1e-8)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_one_candidate_is_a_regularised_linear_discriminant(monkeypatch, n_classes):
    keep_one_candidate(monkeypatch, asymmetry=1)
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=50)
    X = rng.normal(size=(50, 8)) @ rng.normal(size=(8, 8)) + 2 * rng.normal(size=(4, 8))[y]
    scale = np.sqrt(X.var(axis=0) + 0.02 * np.median(X.var(axis=0)))
    scale *= np.sqrt((X / scale).var(axis=0).sum())
    means = np.array([X[y == c].mean(axis=0) for c in range(n_classes)])
    within = np.cov((X - means[y]) / scale, rowvar=False, ddof=0) + np.eye(8) * 2 / 50
    expected = np.linalg.solve(within, ((means - means.mean(axis=0)) / scale).T).T / scale

    coef = gs.ExpressiveClassifier().fit(X, y).coef_.reshape(-1, 8)

    expected = expected[-len(coef) :]
    assert_allclose(coef / np.linalg.norm(coef), expected / np.linalg.norm(expected), atol=1e-9)


@pytest.mark.parametrize("view", [None, 0, 90])
def test_the_symmetric_candidate_scores_a_mirrored_walker_alike(monkeypatch, simulated, view):
    keep_one_candidate(monkeypatch, asymmetry=0)
    _, X, people = simulated
    swapped = [gs.JOINTS.index(opposite(joint)) for joint in gs.JOINTS]
    mirrored = np.roll(X, 25, axis=1)[:, :, swapped] * [1, -1, 1]
    if view is not None:
        X, mirrored = gs.core.project(X, view), gs.core.project(mirrored, view)
    # Training on both gives the two sides the same scale.
    model = gs.ExpressiveClassifier().fit(
        np.vstack([X[:40], mirrored[40:], X[40:], mirrored[:40]]),
        np.r_[people.sex, people.sex[40:], people.sex[:40]],
    )
    assert_allclose(model.decision_function(X), model.decision_function(mirrored), atol=1e-6)
    assert model.score(X, people.sex) > 0.9


def test_a_one_sided_style_is_learned_on_its_side(simulated):
    _, X, people = simulated
    y = np.arange(80) // 4 % 2
    X = X.copy()
    X[:, :, gs.JOINTS.index("left_ankle"), 2] += 20 * y[:, None] * np.sin(3 * PHASE)
    model = gs.ExpressiveClassifier().fit(X[:48], y[:48], groups=people.person[:48])
    assert model.score(X[48:], y[48:]) > 0.9
    assert model.importance_.stack().idxmax() == ("left_ankle", "vertical")
    assert model.weights_.stack().idxmax() == ("left_ankle", "vertical")


@pytest.mark.parametrize("settings", [{}, {"modal_fit": 1.0, "shrinkage": 0}])
def test_importance_does_not_depend_on_amplitude(noisy, settings):
    X, y = noisy()
    X = X[:, :, :12] / X.std(axis=0).mean(axis=0)[:12]
    plain = gs.ExpressiveClassifier(**settings).fit(X, y).importance_
    joint, axis = np.unravel_index(plain.to_numpy().argmin(), plain.shape)
    X[:, :, joint, axis] *= 1000
    loud = gs.ExpressiveClassifier(**settings).fit(X, y).importance_
    assert plain.to_numpy().sum() == pytest.approx(1)
    assert_allclose(loud, plain, atol=0.005)


@pytest.mark.parametrize("settings", [{}, {"modal_fit": 0.9, "shrinkage": 0}])
def test_probabilities_are_calibrated_on_new_people(settings):
    cycles, people = synthesis.make_walkers(500, random_state=3)
    X, y = stack_cycles(cycles).positions, (people.sex == "M").to_numpy()
    y = y ^ (np.random.default_rng(0).random(500) < 0.15)
    model = gs.ExpressiveClassifier(**settings).fit(X[:100], y[:100])

    proba = model.predict_proba(X[100:])

    assert proba.max(axis=1).mean() == pytest.approx(model.score(X[100:], y[100:]), abs=0.08)
    assert log_loss(y[100:], proba) < 0.6


def test_a_few_contrary_people_do_not_lower_the_confidence_in_the_rest():
    rng = np.random.default_rng(0)
    y = np.arange(4000) % 2
    X = rng.normal(size=(4000, 3)) + 3 * y[:, None]
    y ^= rng.random(4000) < 0.08
    model = gs.ExpressiveClassifier().fit(X[:600], y[:600])

    proba = model.predict_proba(X[600:])

    assert model.lapse_ == pytest.approx(0.16, abs=0.05)
    assert (proba.argmax(axis=1) == model.predict(X[600:])).all()
    assert_allclose(proba.sum(axis=1), 1)
    # Nearly everybody is far from the boundary, and so is right 92 times in 100.
    assert_allclose(np.quantile(proba.max(axis=1), [0.1, 0.99]), 0.92, atol=0.03)


def test_with_routing_the_people_reach_the_model_unasked(simulated):
    cycles, _, people = simulated
    with config_context(enable_metadata_routing=True):
        found = cross_validate(
            gs.ExpressiveClassifier(),
            cycles,
            people.sex,
            cv=GroupKFold(3),
            params={"groups": people.person},
            return_estimator=True,
            return_indices=True,
        )
    train = found["indices"]["train"][0]
    direct = gs.ExpressiveClassifier().fit(
        [cycles[i] for i in train], people.sex[train], groups=people.person[train]
    )
    assert_allclose(found["estimator"][0].coef_, direct.coef_)


def blend_by_hand(X, y, people, close_enough):
    """The default's template as the manual states it, from scikit-learn's ridge and plain loops."""
    waves = [np.ones(50)] + [f(h * PHASE) for h in range(1, 7) for f in (np.sin, np.cos)]
    basis = np.array([wave / np.linalg.norm(wave) for wave in waves])
    features = np.einsum("ht,ktja->khja", basis, X - X.mean(axis=0))
    variance = features.var(axis=0)
    whole = variance.sum(axis=0) + 0.02 * np.median(variance.sum(axis=0))
    harmonic = np.array([0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6])
    paired = np.array([variance[harmonic == h].mean(axis=0) for h in harmonic])
    swapped = [gs.JOINTS.index(opposite(joint)) for joint in gs.JOINTS]

    def damp(values, kept):
        mirrored = values[..., swapped, :] * [1, -1, 1] * (-1.0) ** harmonic[:, None, None]
        return (values + mirrored) / 2 + kept * (values - mirrored) / 2

    everything = np.ones((15, 1))
    candidates = [(everything, 0.2, 1, p, 3 / 8) for p in np.logspace(-1, 2.5, 8)]
    candidates += [(everything, 1, 30, p, 1 / 8) for p in np.logspace(-1, 2.5, 8)]
    candidates += [(joint[:, None], 1, 30, 1, 1 / 15) for joint in np.eye(15)]
    templates, votes = [], []
    for seen, kept, detail, penalty, odds in candidates:
        gain = seen / np.sqrt(paired * (1 - 1 / detail) + whole / detail)
        gain /= np.sqrt((variance * gain**2).sum())
        table = damp(features * gain, kept).reshape(len(X), -1)
        ridge = Ridge(penalty / len(set(people)) * len(X))
        held_out = cross_val_predict(ridge, table, y, groups=people, cv=LeaveOneGroupOut())
        votes.append(odds / (np.mean((y - held_out) ** 2) / y.var() + close_enough) ** 8)
        templates.append(gain * damp(ridge.fit(table, y).coef_.reshape(gain.shape), kept))
    return np.einsum("ht,hja->tja", basis, np.average(templates, axis=0, weights=votes))


def test_the_shipped_blend_equals_plain_ridge_regressions(simulated):
    _, X, people = simulated
    X, people = X[:12], people[:12]
    speed, male = people.speed.to_numpy(), (people.sex == "M").to_numpy(float)

    (graded,) = gs.ExpressiveRegressor().fit(X, speed, groups=people.person).coef_
    (classes,) = gs.ExpressiveClassifier().fit(X, male, groups=people.person).coef_

    expected = blend_by_hand(X, speed, people.person, close_enough=0.001)
    assert_allclose(graded, expected, atol=1e-7 * abs(expected).max())
    expected = blend_by_hand(X, male, people.person, close_enough=0.2)
    assert_allclose(classes / abs(classes).max(), expected / abs(expected).max(), atol=1e-7)
