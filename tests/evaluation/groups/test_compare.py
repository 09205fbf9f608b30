from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gaitstyle as gs
from gaitstyle.evaluation import compare_groups
from gaitstyle.measures import measures_of

KNEE = "left_knee_flexion"


def changed(cycle, name=KNEE, phases=slice(0), degrees=0.0, **fields):
    """Return the cycle with measures in which one angle is raised."""
    measures = measures_of(cycle)
    angles = measures.angles.copy()
    angles[phases, measures.angle_names.index(name)] += degrees
    return cycle.replace(measures=replace(measures, angles=angles, **fields))


@pytest.fixture(scope="module")
def walks():
    """Two walks each of 24 simulated people."""
    cycles, people = gs.datasets.make_walkers(24, 2)
    return [changed(cycle) for cycle in cycles], people


def planted(cycles, where, phases=slice(10, 20), degrees=-30.0):
    return [changed(c, KNEE, phases, degrees * w) for c, w in zip(cycles, where, strict=True)]


def compare(*arguments, **options):
    return compare_groups(*arguments, **{"n_permutations": 499, **options})


@pytest.mark.parametrize("design", ["between", "within"])
def test_a_planted_difference_is_found_where_it_is(walks, design):
    cycles, people = walks
    is_ill = np.arange(48) >= 24 if design == "between" else np.arange(48) % 2 == 1
    result = compare(planted(cycles, is_ill), np.where(is_ill, "ill", "fit"), people.person)
    assert result.pairs["design"].tolist() == [design]
    (found,) = result.to_frame().query("significant").itertuples()
    assert (found.measure, found.start, found.end) == (KNEE, 0.2, 0.38)
    assert found.low < -30 < found.high + 2
    assert "Left knee flexion is lower from 20% to 38% of the stride, by up to 3" in repr(result)


def test_a_stretch_may_span_the_heel_strike(walks):
    cycles, people = walks
    is_later = people.walk == people.walk.max()
    result = compare(planted(cycles, is_later, [48, 49, 0, 1], 20), is_later, people.person)
    (found,) = result.to_frame().query("significant").itertuples()
    assert (found.start, found.end, found.group) == (0.96, 0.02, True)


def test_the_person_is_the_unit_and_order_does_not_matter(walks):
    cycles, people = walks
    result = compare(cycles, people.sex, people.person)
    speeds = people.assign(speed=[c.measures.parameters["speed"] for c in cycles])
    speeds = speeds.groupby(["sex", "person"]).speed.mean()
    row = result.to_frame().set_index("measure").loc["speed"]
    assert row.t == pytest.approx(stats.ttest_ind(speeds["M"], speeds["F"]).statistic)
    rows = np.random.default_rng(0).permutation(np.tile(np.arange(48), 3))
    again = compare([cycles[i] for i in rows], people.sex[rows], people.person[rows])
    pd.testing.assert_frame_equal(again.tests, result.tests)


@pytest.mark.parametrize(
    ("labels", "design", "n_people", "note"),
    [
        ("ab" * 21 + "aa" * 2 + "bb", "within", 21, "3 people with only one of these labels"),
        ("ab" * 2 + "aa" * 12 + "bb" * 10, "between", 10, "2 people with both labels"),
        ("ab" * 5 + "aa" * 15 + "bb" * 4, "between", 4, "5 people with both labels"),
        ("aa" * 12 + "bb" * 11 + "cc", "between", 11, "only one person has the label: c"),
    ],
)
def test_a_mixed_design_says_who_is_left_out(walks, labels, design, n_people, note):
    cycles, people = walks
    result = compare(cycles, list(labels), people.person)
    assert result.pairs[["design", "people"]].to_numpy().tolist() == [[design, n_people]]
    assert note in repr(result)


def test_three_groups_are_compared_in_pairs_or_with_a_reference(walks):
    cycles, people = walks
    labels = pd.Series(pd.Categorical(np.repeat(list("bca"), 16), list("cxba")))
    cycles = planted(cycles, labels == "b", degrees=-60)
    result = compare(cycles, labels, people.person)
    found = result.to_frame().query("significant")
    assert (found.group + found.reference).tolist() == ["bc", "ab"]
    assert np.sign(found.difference).tolist() == [-1, 1]
    assert result.p_value >= 3 / 500
    assert compare(cycles, labels, people.person, reference="a").pairs.group.tolist() == ["c", "b"]


def test_too_few_people_are_told_so(walks):
    cycles, people = walks
    result = compare(cycles[:12], list("aaaaaabbbbbb"), people.person[:12])
    assert result.pairs.loc[0, ["relabellings", "exact", "least_p"]].tolist() == [20, True, 0.1]
    assert "only 0.1: add people" in repr(result)


def test_a_tilt_that_only_one_group_shows_is_no_difference(walks):
    cycles, people = walks

    def with_tilt(cycle):
        angles, column = cycle.measures.angles.copy(), cycle.measures.angle_names.index
        for side in ("left", "right"):
            angles[:, column(f"{side}_pelvic_tilt")] = 12
            angles[:, column(f"{side}_hip_flexion")] += 12
        return cycle.replace(measures=replace(cycle.measures, angles=angles, tilt_known=True))

    labs = np.repeat(["a", "b"], 24)
    mixed = compare([*cycles[:24], *map(with_tilt, cycles[24:])], labs, people.person)
    pd.testing.assert_frame_equal(mixed.tests, compare(cycles, labs, people.person).tests)


def test_a_measure_that_one_group_lacks_is_named(walks):
    cycles, people = walks
    is_later = np.arange(48) >= 24
    cycles = [*cycles[:24], *planted(cycles[24:], [1] * 24, slice(None), np.nan)]
    result = compare(cycles, is_later, people.person)
    assert KNEE not in set(result.tests.measure)
    assert f"too few people of a group have them: {KNEE}." in repr(result)


def test_trajectories_are_compared_in_millimetres(walks):
    cycles, people = walks
    raised = np.zeros((15, 3))
    raised[gs.JOINTS.index("left_wrist"), 2] = 80
    cycles = [c.replace(positions=c.positions + i % 2 * raised) for i, c in enumerate(cycles)]
    result = compare(cycles, people.walk, people.person, curves="trajectories")
    (found,) = result.to_frame().query("significant").itertuples()
    assert (found.measure, found.unit, found.start) == ("left_wrist_vertical", "mm", 0)
    assert found.difference == pytest.approx(80, abs=5)


def test_a_study_gives_its_people_and_the_result_saves_without_them(tmp_path):
    study = gs.datasets.make_study(12)
    study.labels.loc[0, "sex"] = None
    result = compare(study, "sex")
    assert "Comparison by sex" in repr(result)
    assert "without a label: 1 walk" in repr(result)
    gs.save(result, tmp_path / "result.gait")
    loaded = gs.load(tmp_path / "result.gait")
    assert repr(loaded) == repr(result)
    pd.testing.assert_frame_equal(loaded.parameters, result.parameters)
    assert "P01" not in str(result.parameters.index.tolist())
    study.labels["person"] = None
    with pytest.raises(gs.GaitError, match="does not know who walks"):
        compare(study, "sex")


def test_what_cannot_be_compared_is_refused(walks):
    cycles, people = walks
    with_image = [*cycles[:-1], cycles[-1].project(90)]
    for arguments, options, cause in [
        ((cycles, people.height, people.person), {}, "height holds amounts"),
        ((cycles, people.sex), {}, "each sample's person"),
        ((cycles, ["a"] * 48, people.person), {}, "takes two groups"),
        ((cycles, ["a"] * 46 + ["b"] * 2, people.person), {}, "NormativeModel"),
        ((cycles, people.sex, people.person), {"reference": "W"}, "groups are F, M"),
        ((with_image, people.sex, people.person), {}, "Sample 47 is 2-D"),
    ]:
        with pytest.raises(gs.GaitError, match=cause):
            compare(*arguments, **options)
