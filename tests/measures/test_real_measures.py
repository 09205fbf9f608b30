"""Real recordings against their own events and stored angles, by the benchmark's references."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gaitstyle as gs


@pytest.fixture
def benchmark(data, monkeypatch):
    pytest.importorskip("ezc3d")
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return import_module("accuracy_measures")


@pytest.fixture
def annotated(benchmark):
    return [walk for own in benchmark.lab_walks().values() for walk in benchmark.annotated(own)]


@pytest.mark.parametrize("has_toes", [True, False])
def test_foot_offs_match_the_files_own(benchmark, annotated, has_toes):
    walks = annotated if has_toes else map(benchmark.without_feet, annotated)
    errors = benchmark.event_errors(walks, "off")
    assert len(errors) > 200
    assert np.mean(np.abs(errors) <= 0.05) >= 0.95


def test_parameters_match_those_from_the_files_events(benchmark, annotated):
    both = benchmark.paired_strides(annotated)
    assert both["speed_ours"].count() > 0.9 * len(both) > 150
    limits = {"speed": 0.03, "stride_length": 25, "step_width": 10, "stance": 0.05}
    for name, limit in limits.items():
        assert (both[f"{name}_ours"] - both[name]).abs().quantile(0.95) < limit, name


def test_angles_match_plug_in_gait(benchmark):
    errors = benchmark.angle_errors(benchmark.lab_walks()["many labs"])
    medians = errors.groupby("angle")[["rms", "about_offset"]].median()
    assert len(medians) == 7
    assert (medians <= [5, 3]).all(axis=None)


def test_runners_go_as_fast_as_their_belt_and_fly(data):
    labels = pd.read_csv(data / "runners/labels.csv")[::5]
    with np.load(data / "runners/motion.npz") as packed:
        for row in labels.itertuples():
            points = np.where(packed[row.trial] == -32768, np.nan, packed[row.trial])
            strides = gs.gait_parameters(gs.Recording(points, packed["names_a"], row.rate))
            assert strides["speed"].mean() == pytest.approx(row.speed, rel=0.04)
            assert 0.25 < strides["stance"].mean() < 0.45
            assert (strides["double_support"] == 0).all()


def test_a_sensor_that_follows_the_walker_still_gives_a_walkers_speed(kinect):
    assert kinect.parameters["speed"].between(0.6, 1.8).mean() > 0.95
