"""A study's parameters and angle curves follow its cycles wherever they go."""

import pickle

import numpy as np
import pandas as pd
import pytest

import gaitstyle as gs


@pytest.fixture(scope="module")
def walks():
    cycles, people = gs.datasets.make_walkers(4)
    pairs = zip(cycles, people["speed"], strict=True)
    return [gs.synthesis.unroll(cycle, 6, 50, speed) for cycle, speed in pairs], people


@pytest.fixture(scope="module")
def study(walks):
    return gs.study.build_study(*walks, progress=False)


def test_a_row_a_cycle_from_the_recording_or_else_from_the_cycle(study):
    bare = gs.datasets.make_study(4)
    for own in (study, bare):
        assert own.parameters.index.equals(own.labels.index)
        np.testing.assert_allclose(own.parameters["speed"], own.labels["speed"], rtol=0.03)
    assert study.parameters["stride_time_cv"].notna().all()
    assert bare.parameters["stride_time_cv"].isna().all()
    np.testing.assert_allclose(study.angles, bare.angles, atol=2)


def test_each_side_begins_at_its_own_strike(study):
    for side in ("left", "right"):
        assert study.angles[f"{side}_knee_flexion"].idxmax(axis=1).between(0.65, 0.8).all()


def test_they_survive_selecting_merging_saving_and_pickling(study, tmp_path):
    halves = [study.select(study.labels.index < 2), study.select(study.labels.index >= 2)]
    gs.save(study, tmp_path / "study.gait")
    copies = gs.study.merge_studies(halves), gs.load(tmp_path / "study.gait")
    for copy in (*copies, pickle.loads(pickle.dumps(study))):
        pd.testing.assert_frame_equal(copy.parameters, study.parameters)
        pd.testing.assert_frame_equal(copy.angles, study.angles)


def test_mirroring_exchanges_sides_and_signs(study):
    mirrored = study.mirror([True, False, False, False])
    before, after = (own.parameters["step_length_asymmetry"] for own in (study, mirrored))
    assert after.tolist() == (before * [-1, 1, 1, 1]).tolist()
    assert (
        mirrored.angles["left_hip_flexion"].loc[0].equals(study.angles["right_hip_flexion"].loc[0])
    )


def test_a_changed_walker_loses_the_measures(study):
    cycle = study[0]
    for same in (
        cycle.resample(20),
        cycle.select(["head"]),
        gs.preprocessing.normalize_tibia(cycle),
    ):
        assert same.measures is cycle.measures
    for other in (cycle.replace(positions=2 * cycle.positions), cycle.replace(duration=2)):
        assert other.measures is None


def test_heights_scale_the_walks_that_have_one(walks, study):
    recordings, people = walks
    unscaled = [walk.replace(positions=walk.positions / 56, unit=None) for walk in recordings]
    heights = (study.parameters["leg_length"] / 4.72).where(people.index > 0)  # cm
    unknown = gs.study.build_study(unscaled, people.assign(height=heights), progress=False)
    assert unknown.parameters["speed"].isna().all()
    speeds = unknown.with_height("height").parameters["speed"]
    np.testing.assert_allclose(speeds, study.parameters["speed"].where(people.index > 0), rtol=0.01)
    with pytest.raises(gs.InputError, match=r"^2: height .* inches"):
        unknown.with_height([1.7, 1.7, 68, 1.7])
    with pytest.raises(gs.InputError, match="each of 4"):
        unknown.with_height([1.7, 1.7])
