"""The discriminant's fast path against its plain rules."""

import numpy as np
import pytest

import gaitstyle as gs
from gaitstyle.threemode.methods import discriminant, discriminant_batched
from gaitstyle.threemode.methods.task import Task, apply_rule, class_contrasts


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(("n_problems", "walks_a_label"), [(1, 1), (20, 2), (40, 1)])
def test_the_outputs_are_those_of_the_rules(n_classes, n_problems, walks_a_label):
    rng, contrasts = np.random.default_rng(0), class_contrasts(n_classes)
    cycles = gs.datasets.make_walkers(15, n_walks=2).cycles
    walkers = np.array([cycle.positions for cycle in cycles]).reshape(30, 50, 45)
    codes = np.tile(np.arange(24 // walks_a_label) % n_classes, (n_problems, 1))
    targets = contrasts[rng.permuted(codes, axis=1).repeat(walks_a_label, axis=1)]
    weights = np.tile(rng.uniform(0.5, 2, 24), (n_problems, 1))
    task, people = Task(walkers[:24], targets, weights, contrasts), np.arange(24) // 2

    rule = discriminant.learn(task, people, gs.JOINTS)
    quick = discriminant_batched.outputs(task, people, gs.JOINTS, walkers[24:])
    np.testing.assert_allclose(
        quick, apply_rule(rule.coef, rule.intercept, walkers[24:]), atol=1e-8
    )
