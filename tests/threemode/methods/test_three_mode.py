"""The three-mode model against a plain transcription of Davis and Gao's equations."""

import numpy as np
import pytest
import tensorly as tl
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime, nnls
from sklearn.neighbors import NearestCentroid
from tensorly.backend.numpy_backend import NumpyBackend

import gaitstyle as gs
from gaitstyle.core import stack_cycles
from gaitstyle.threemode import davis_gao
from gaitstyle.threemode.methods import three_mode, three_mode_batched
from gaitstyle.threemode.methods.task import Task, class_contrasts

G = np.array([[-1], [1]]) / np.sqrt(2)


def as_matrices(X):
    """The paper's M x N matrix for each walker."""
    return X.reshape(*X.shape[:2], -1).transpose(0, 2, 1)


def column_space(matrix, modal_fit):
    vectors, values, _ = np.linalg.svd(matrix, full_matrices=False)
    return vectors[:, : np.argmax(values.cumsum() / values.sum() >= modal_fit - 1e-12) + 1]


def paper_model(X, y, modal_fit):
    Z = as_matrices(X)
    female, male = Z[y == 0].mean(axis=0), Z[y == 1].mean(axis=0)
    mean = (female + male) / 2
    female, male = female - mean, male - mean
    P = column_space(np.hstack([female, male]), modal_fit)  # Eq. 2
    T = column_space(np.hstack([female.T, male.T]), modal_fit)  # Eq. 3
    C = P.T @ np.hstack([female, male]) @ np.kron(G.T, T.T).T  # Eq. 5
    alpha = P @ C @ T.T  # Eq. 9
    return P, T, C, alpha, mean, ((Z - mean) * alpha).sum(axis=2)


@pytest.mark.parametrize("modal_fit", [0.3, 0.75, 1.0])
def test_factorization_follows_equations_1_to_11(noisy, modal_fit):
    X, y = noisy()
    P, T, C, alpha, mean, deltas = paper_model(X, y, modal_fit)
    pca = gs.ThreeModePCA(modal_fit).fit(X, y)

    assert_allclose(pca.style_, G)
    assert_allclose(abs(pca.posture_), abs(P), atol=1e-7)
    assert_allclose(abs(pca.time_), abs(T), atol=1e-7)
    assert_allclose(abs(pca.core_[..., 0]), abs(C), atol=1e-7)
    assert_allclose(pca.transform(X)[:, 0], deltas.sum(axis=1) / (alpha**2).sum(), atol=1e-9)
    assert_allclose(as_matrices(pca.inverse_transform(G)), mean + G[..., None] * alpha)


@pytest.mark.parametrize("solver", ["gradient", "exact"])
@pytest.mark.parametrize("consistency", [False, True])
def test_weights_minimise_equations_17_and_20(noisy, solver, consistency):
    X, y = noisy()
    omega = np.random.default_rng(1).uniform(0.05, 1, len(y)) if consistency else np.ones(len(y))
    deltas = paper_model(X, y, 0.75)[-1]
    expected, _ = nnls(deltas * np.sqrt(omega)[:, None], G[y, 0] * np.sqrt(omega))

    model = gs.ExpressiveClassifier(modal_fit=0.75, solver=solver, shrinkage=0)
    model.fit(X, y, sample_weight=omega if consistency else None)

    assert 0 < np.count_nonzero(expected) < len(expected)
    assert_allclose(model.weights_.to_numpy().ravel(), expected, rtol=1e-5, atol=1e-10)
    assert_allclose(model.decision_function(X), deltas @ expected, atol=1e-7)  # Eq. 15
    assert_array_equal(model.predict(X), deltas @ expected > 0)


def test_shrinkage_runs_from_learned_to_uniform_weights(noisy):
    X, y = noisy()
    *_, alpha, _, deltas = paper_model(X, y, 0.75)
    learned, half, uniform = (
        gs.ExpressiveClassifier(modal_fit=0.75, shrinkage=s).fit(X, y) for s in (0, 0.5, 1)
    )
    assert_allclose(uniform.weights_, 1 / (alpha**2).sum())
    assert_allclose(uniform.decision_function(X), deltas.sum(axis=1) / (alpha**2).sum())
    assert_allclose(half.weights_, (learned.weights_ + uniform.weights_) / 2)


@given(st.integers(0, 10**6), st.integers(1, 45), st.integers(2, 120))
def test_the_descent_reaches_the_optimum_of_nnls(seed, n_trajectories, n_walkers):
    rng = np.random.default_rng(seed)
    deltas = rng.normal(size=(3, n_trajectories, n_walkers)) + 5 * rng.normal(size=n_walkers)
    deltas *= 10 ** rng.uniform(-2, 3, (3, n_trajectories, 1))
    targets = np.sign(rng.normal(size=(3, n_walkers)) + deltas[:, 0] / deltas[:, 0].std())

    deltas, omega = deltas.mT, rng.uniform(0.1, 1, (3, n_walkers))

    together = three_mode_batched.descend(deltas, targets, omega, np.full(3, 1e-3))
    exact = three_mode_batched.solve_exactly(deltas, targets, omega)

    for i, problem in enumerate(zip(deltas, targets, omega, strict=True)):
        a, b, root = *problem[:2], np.sqrt(problem[2])
        best = nnls(root[:, None] * a / np.linalg.norm(a, axis=0), root * b, maxiter=10_000)[1]
        for found in (
            davis_gao.descend(*problem, 1e-3),
            davis_gao.solve_exactly(*problem),
            together[i],
            exact[i],
        ):
            assert (found >= 0).all()
            assert davis_gao.cost(found, *problem) ** 0.5 == pytest.approx(best, abs=1e-5)


def test_the_batched_solver_takes_a_wide_table_of_one_repeated_column():
    rng = np.random.default_rng(0)
    column = rng.normal(size=(1, 1200))
    deltas = column[..., None] * rng.uniform(1, 9, 600)
    weights = three_mode_batched.solve_exactly(deltas, column, np.ones((1, 1200)))
    assert_allclose(deltas[0] @ weights[0], column[0], atol=1e-6)


def test_the_gradient_is_the_slope_of_the_cost():
    rng = np.random.default_rng(0)
    weights, problem = rng.random(5), (rng.normal(size=(9, 5)), rng.normal(size=9), rng.random(9))
    slopes = approx_fprime(weights, davis_gao.cost, 1e-7, *problem)
    assert_allclose(davis_gao.gradient(weights, *problem), slopes, atol=1e-4)


@pytest.mark.parametrize("solver", ["gradient", "exact"])
@pytest.mark.parametrize("n_classes", [None, 2, 4])
def test_the_batched_path_equals_the_plain_one(noisy, solver, n_classes):
    X, _ = noisy()
    rng = np.random.default_rng(0)
    contrasts = class_contrasts(n_classes) if n_classes else None
    targets = (
        contrasts[rng.integers(n_classes, size=(3, 60))] if n_classes else rng.random((3, 60, 1))
    )
    task = Task(X.reshape(60, 20, 26), targets, rng.uniform(0.1, 1, (3, 60)), contrasts)
    settings = three_mode.Settings(solver, np.array([0.7, 0.4]), np.array([0.25, 0.5]))

    batched = three_mode.learn_many(task, np.arange(60), settings, hold_out=False)

    for i in range(3):
        plain = three_mode.learn(task.problem(i), np.arange(60), settings, stack_cycles(X), False)
        for field in ("coef", "intercept", "weights"):
            expected = getattr(plain.rule, field)[0]
            assert_allclose(getattr(batched, field)[i], expected, atol=1e-5 * abs(expected).max())


def test_the_estimator_shows_the_papers_factors(noisy):
    X, y = noisy()
    P, T, C, *_ = paper_model(X, y, 0.75)
    model = gs.ExpressiveClassifier(0.75, method="three_mode").fit(X, y)
    assert isinstance(model.pca_, gs.ThreeModePCA)
    assert_allclose(model.style_, G)
    for found, expected in [(model.posture_, P), (model.time_, T), (model.core_[..., 0], C)]:
        assert_allclose(abs(found), abs(expected), atol=1e-7)
    assert_allclose(model.pca_.transform(X), gs.ThreeModePCA(0.75).fit(X, y).transform(X))


class ForeignBackend(NumpyBackend, backend_name="foreign"):
    """Stands for PyTorch or JAX, whose functions refuse NumPy's arrays."""

    def reshape(self, *_):
        raise TypeError("not a tensor of this backend")


def test_any_tensorly_backend_gives_the_same_model_and_stays_chosen(noisy):
    X, y = noisy(n_classes=3)
    expected = gs.ExpressiveClassifier(method="three_mode").fit(X, y).decision_function(X)
    with tl.backend_context(ForeignBackend()):
        model = gs.ExpressiveClassifier(method="three_mode").fit(X, y)
        model.pca_.inverse_transform(model.style_)
        assert tl.get_backend() == "foreign"
    assert_array_equal(model.decision_function(X), expected)


def test_uniform_weights_choose_the_nearest_of_many_prototypes(noisy):
    X, y = noisy(n_classes=5)
    new, _ = noisy(n_classes=5, seed=1)
    new = X + (new - 100)
    model = gs.ExpressiveClassifier(modal_fit=1.0, shrinkage=1).fit(X, y)
    nearest = NearestCentroid().fit(X.reshape(len(X), -1), y)
    assert_array_equal(model.predict(new), nearest.predict(new.reshape(len(X), -1)))
    assert_allclose(model.prototypes_.reshape(5, -1), nearest.centroids_)


def test_learned_weights_silence_a_loud_trajectory_among_many_classes():
    rng = np.random.default_rng(0)
    y = np.arange(240) % 4
    X = rng.normal(size=(240, 20, 13, 2)) + 0.4 * rng.normal(size=(4, 20, 13, 2))[y]
    X[:, :, 0, 0] = 100 * rng.normal(size=(240, 1))
    scores = {
        shrinkage: gs.ExpressiveClassifier(1.0, shrinkage=shrinkage)
        .fit(X[:120], y[:120])
        .score(X[120:], y[120:])
        for shrinkage in (0, 1, "auto")
    }
    assert scores[1] < 0.5
    assert scores[0] > 0.9
    assert scores["auto"] > 0.9


def test_automatic_shrinkage_stays_uniform_where_that_is_enough():
    rng = np.random.default_rng(0)
    y = np.arange(21) % 7
    X = rng.normal(size=(21, 20, 13, 2)) + rng.normal(size=(7, 20, 13, 2))[y]
    assert gs.ExpressiveClassifier(solver="exact").fit(X, y).shrinkage_ == 1


def test_a_grade_of_two_values_gives_the_classifiers_weights(noisy):
    X, y = noisy()
    X, y = X[4:], y[4:]  # Balanced, so that the mean walker lies midway between the prototypes.
    classifier = gs.ExpressiveClassifier(0.75, "exact", 0).fit(X, y)
    regressor = gs.ExpressiveRegressor(0.75, "exact", 0).fit(X, G[y, 0] + 3)
    assert_allclose(regressor.weights_, classifier.weights_, atol=1e-12)
    assert_allclose(regressor.predict(X) - 3, classifier.decision_function(X), atol=1e-9)
