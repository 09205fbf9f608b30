from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats
from scipy.ndimage import gaussian_filter1d

from gaitstyle.evaluation.groups.effects import differences
from gaitstyle.evaluation.groups.permutation import permutation_test


def curves(rng, n_people, n_phases=40):
    return 3 * gaussian_filter1d(rng.normal(size=(n_people, n_phases)), 2, mode="wrap")


def p_values(first, second, paired, n_permutations=999):
    rng = np.random.default_rng(0)
    return permutation_test(first, second, paired, n_permutations, rng).p_values


@pytest.mark.parametrize("paired", [False, True])
def test_t_and_its_interval_are_scipys(paired):
    rng = np.random.default_rng(0)
    first, second = curves(rng, 9), 3 * curves(rng, 9 if paired else 5) + 1
    found = differences(first, second, paired)
    test = stats.ttest_rel if paired else lambda a, b: stats.ttest_ind(a, b, equal_var=False)
    expected = test(second, first)
    np.testing.assert_allclose(found["t"], expected.statistic)
    np.testing.assert_allclose([found["low"], found["high"]], expected.confidence_interval())


@pytest.mark.parametrize("paired", [False, True])
def test_the_effect_sizes_interval_holds_the_truth(paired):
    own, other = np.random.default_rng(0).normal(size=(2, 15, 4000))
    second = 2 * (0.8 * own + 0.6 * other if paired else other) + 2
    found, truth = differences(own, second, paired), 2 / np.sqrt((1 + 4) / 2)
    assert 0.94 < np.mean((found["effect_low"] < truth) & (truth < found["effect_high"])) < 0.975


def test_a_tiny_study_with_gaps_is_enumerated_as_by_hand():
    values = curves(np.random.default_rng(1), 9, 6)
    values[4:] += np.linspace(0, 5, 6)
    values[0, 5] = values[8, 4] = np.nan

    def z(sample):
        test = stats.mstats.ttest_ind(*np.split(np.ma.masked_invalid(sample), [4]), equal_var=False)
        a, b = (np.nanvar(s, 0, ddof=1) / (~np.isnan(s)).sum(0) for s in np.split(sample, [4]))
        n_a, n_b = ((~np.isnan(s)).sum(0) for s in np.split(sample, [4]))
        df = (a + b) ** 2 / (a**2 / (n_a - 1) + b**2 / (n_b - 1))
        return (df - 0.5) * np.log(1 + np.array(test.statistic) ** 2 / df)

    def share(samples):
        return np.mean([z(s).max() >= z(values) - 1e-9 for s in samples], axis=0)

    orders = ([*a, *sorted(set(range(9)) - set(a))] for a in combinations(range(9), 4))
    centred = values - np.nanmean(values, axis=0)
    regrouped = share(values[order] for order in orders)
    reflected = share(centred * np.array(signs)[:, None] for signs in product([1, -1], repeat=9))
    found = p_values(values[:4], values[4:], False)
    np.testing.assert_allclose(found, np.maximum(regrouped, reflected))
    assert found.min() < 0.05


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("paired", [False, True])
def test_the_same_phases_differ_as_in_spm1d(paired):
    spm1d = pytest.importorskip("spm1d")
    rng = np.random.default_rng(2)
    n = 10 if paired else 7
    first, second = curves(rng, n), curves(rng, n) + 4 * np.sin(np.linspace(0, np.pi, 40)) ** 4
    test = spm1d.stats.nonparam.ttest_paired if paired else spm1d.stats.nonparam.ttest2
    theirs = test(second, first).inference(0.05, two_tailed=True, iterations=-1)
    np.testing.assert_allclose(differences(first, second, paired)["t"], theirs.z)
    expected = np.abs(theirs.z) > theirs.zstar
    assert 5 < expected.sum() < 30
    assert np.sum((p_values(first, second, paired, 9999) <= 0.05) != expected) <= (not paired)


@pytest.mark.parametrize(
    ("sizes", "spread", "paired"),
    [((10, 10), 1, True), ((10, 10), 1, False), ((10, 10), 3, False), ((8, 24), 3, False)],
)
def test_the_error_rate_holds_with_gaps_and_unequal_spreads(sizes, spread, paired):
    rng = np.random.default_rng(3)
    n_found = 0
    for _ in range(400):
        first, second = spread * curves(rng, sizes[0], 120), curves(rng, sizes[1], 120)
        first[:3, :40] = second[:3, :40] = np.nan
        n_found += permutation_test(first, second, paired, 99, rng).p_values.min() <= 0.05
    assert 6 <= n_found <= 32
