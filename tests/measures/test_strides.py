"""Events and parameters of a stick walker whose every footfall is planted."""

import numpy as np
import pandas as pd
import pytest

import gaitstyle as gs
from gaitstyle.core import opposite

RATE, STANCE, WIDTH = 100, 0.6, 120.0
COLUMNS = "side start stride_time cadence speed stride_length step_length step_width stance"


def stick_walk(n_steps=14, steps=(650.0, 650.0), seconds=0.55, belt=0.0):
    """Put the feet down in turn, left first; `steps` are the left and the right one's mm."""
    landings = np.cumsum(np.broadcast_to(seconds, n_steps))
    places = np.cumsum(np.resize(steps, n_steps))
    times = np.arange(landings[1], landings[-2], 1 / RATE)
    middles = np.convolve(places, [0.5, 0.5])[:-1]
    x = np.interp(times, landings, np.convolve(middles, [0.5, 0.5])[:-1] + np.mean(steps) / 2)
    points = {"pelvis": np.column_stack([x, 0 * x, 0 * x + 900])}
    for first, (side, y) in enumerate({"left": WIDTH / 2, "right": -WIDTH / 2}.items()):
        stride = np.interp(times, landings[first::2], np.arange(n_steps // 2))
        swing = np.clip((stride % 1 - STANCE) / (1 - STANCE), 0, 1)
        moved = np.floor(stride) + (1 - np.cos(np.pi * swing)) / 2
        ahead = np.interp(moved, np.arange(n_steps // 2), places[first::2])
        ankle = np.column_stack([ahead, 0 * x + y, 80 + 120 * np.sin(np.pi * swing) ** 2])
        hip = points["pelvis"] + [0, 1.5 * y, 0]
        knee = (hip + ankle) / 2 + [60, 0, 0]
        points |= {f"{side}_hip": hip, f"{side}_knee": knee, f"{side}_ankle": ankle}
    positions = np.stack(list(points.values()), axis=1)
    positions[..., 0] -= belt * times[:, None]
    return gs.Recording(positions, list(points), RATE)


def simulated(seconds=8):
    return gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], seconds, 50)


def measured(walk, **settings):
    return gs.measures.measure_analysis(gs.GaitPreprocessor(**settings).analyze(walk))


def image_of(walk, axis):
    positions = walk.positions[..., [axis, 2]] * [0.2, -0.2] + 600
    return gs.Recording(positions, walk.names, walk.rate, "px")


@pytest.mark.parametrize("belt", [0, 0.5, 1], ids=["overground", "followed", "treadmill"])
def test_the_planted_lengths_come_back_however_the_ground_moves(belt):
    strides = gs.gait_parameters(stick_walk(steps=(700, 550), belt=belt * 1250 / 1.1))
    assert list(strides) == [*COLUMNS.split(), "double_support", "steady"]
    means = strides.groupby("side").mean()
    assert means["stride_length"].tolist() == pytest.approx([1250, 1250], rel=0.02)
    assert means["step_length"].tolist() == pytest.approx([700, 550], rel=0.03)
    assert means["step_width"].tolist() == pytest.approx([WIDTH, WIDTH], abs=1)
    assert means["speed"].tolist() == pytest.approx([1.25 / 1.1] * 2, rel=0.02)
    assert means["cadence"].tolist() == pytest.approx([120 / 1.1] * 2, rel=0.01)


def test_crossed_feet_have_a_negative_width():
    walk = simulated()
    inward = [-150 * (n == "left_ankle") + 150 * (n == "right_ankle") for n in walk.names]
    crossed = walk.replace(positions=walk.positions + np.outer(inward, [0, 0.3, 0]))
    before, after = (gs.gait_parameters(own)["step_width"].mean() for own in (walk, crossed))
    assert after == pytest.approx(before - 90, abs=2)
    assert after < 0


def test_the_shares_of_a_stride_follow_from_its_events():
    events, first = gs.detect_events(simulated()), gs.gait_parameters(simulated()).iloc[0]
    later = events[events["time"] >= first["start"]].head(5)
    assert later["event"].tolist() == ["strike", "off", "strike", "off", "strike"]
    _, other_off, other_strike, off, end = later["time"] - first["start"]
    assert first["stance"] == pytest.approx(off / end)
    assert first["double_support"] == pytest.approx((other_off + off - other_strike) / end)


def test_a_backward_walk_has_the_events_of_the_forward_one_in_reverse():
    walk = simulated()
    forward = gs.detect_events(walk)
    backward = gs.detect_events(walk.replace(positions=walk.positions[::-1]))[::-1]
    assert walk.times[-1] - backward["time"].to_numpy() == pytest.approx(forward["time"], abs=0.01)
    assert (backward["event"].to_numpy() != forward["event"]).all()


def test_standing_has_no_events():
    walk = simulated(4)
    jitter = np.random.default_rng(0).normal(0, 2, (400, 15, 3))
    standing = walk.replace(positions=walk.positions[-1] + jitter)
    with pytest.raises(gs.NoGaitError):
        gs.detect_events(standing)
    then_stands = walk.replace(positions=np.concatenate([walk.positions, standing.positions]))
    assert 3 < gs.detect_events(then_stands)["time"].max() < 4.2


def test_a_hesitation_is_marked_for_both_feet_and_left_out_of_the_means():
    walk = stick_walk(20, seconds=np.where(np.arange(20) == 10, 0.95, 0.55))
    strides = gs.gait_parameters(walk)
    assert strides.query("stride_time > 1.2")["steady"].tolist() == [False, False]
    assert measured(walk).parameters["n_strides"] == strides["steady"].sum() > 10


@pytest.mark.parametrize("hidden", [slice(40), slice(180, 220), slice(-40, None)])
def test_a_hidden_pelvis_costs_no_events(hidden):
    walk = simulated()
    positions = walk.positions.copy()
    positions[hidden, : walk.names.index("left_hip") + 1] = np.nan
    positions[hidden, walk.names.index("right_hip")] = np.nan
    found = gs.detect_events(walk.replace(positions=positions))
    pd.testing.assert_frame_equal(found, gs.detect_events(walk), atol=0.015)


def test_a_hidden_pelvis_leaves_the_curves_whole_if_one_period_is_seen():
    walk = simulated()
    short = walk.positions[40:140].copy()
    short[-30:, ["pelvis" in name or "hip" in name for name in walk.names]] = np.nan
    angles = measured(walk.replace(positions=short)).angles
    np.testing.assert_allclose(angles, measured(walk).angles, atol=4)


def test_a_stride_with_a_gap_puts_no_step_into_the_mean_curve():
    walk = simulated(4)
    positions, shoulders = walk.positions.copy(), ["shoulder" in name for name in walk.names]
    positions[:, shoulders, 0] += 50 * walk.times[:, None]  # Each stride leans further.
    whole = measured(walk.replace(positions=positions.copy()))
    positions[70:90, shoulders] = np.nan
    column = whole.angle_names.index("left_trunk_flexion")
    apart = (measured(walk.replace(positions=positions)).angles - whole.angles)[:, column]
    assert np.abs(np.diff(apart)).max() < 0.2


@pytest.mark.parametrize("cycle", ["mean", "single"])
def test_variability_comes_from_all_steady_strides(cycle):
    seconds = np.random.default_rng(0).normal(0.55, 0.02, 60)
    planted = seconds[3:-3] + seconds[4:-2]
    parameters = measured(stick_walk(60, seconds=seconds), cycle=cycle).parameters
    assert parameters["stride_time_cv"] == pytest.approx(planted.std() / planted.mean(), rel=0.2)
    assert parameters["n_strides"] > 50


def test_a_steady_limp_is_asymmetry_and_no_variability():
    parameters = measured(stick_walk(steps=(700, 500))).parameters
    assert parameters["step_length_asymmetry"] == pytest.approx(200 / 600, abs=0.03)
    assert parameters["step_length_cv"] < 0.01


@pytest.mark.parametrize("first", range(0, 45, 9))
def test_little_more_than_one_period_gives_both_sides(first):
    walk = simulated()
    short = walk.replace(positions=walk.positions[first : first + 60])
    whole, part = measured(walk), measured(short)
    assert part.parameters["speed"] == pytest.approx(whole.parameters["speed"], rel=0.03)
    assert np.isnan(part.parameters["stride_time_cv"])
    np.testing.assert_allclose(part.angles, whole.angles, atol=4)
    assert gs.gait_parameters(short)["start"].between(0, short.duration).all()


@pytest.mark.parametrize("swap", [True, False], ids=["mirror image", "left-handed axes"])
def test_a_mirrored_walker_gives_the_mirrored_measures(swap):
    walk = simulated()
    names = [opposite(name) if swap else name for name in walk.names]
    flipped = measured(walk.replace(positions=walk.positions * [1, -1, 1], names=names))
    expected = measured(walk).mirror() if swap else measured(walk)
    np.testing.assert_allclose(flipped.angles, expected.angles, atol=1e-6)
    assert dict(flipped.parameters) == pytest.approx(dict(expected.parameters), abs=1e-6)


def test_a_side_view_gives_no_width_and_lengths_only_with_a_height():
    walk = simulated(4)
    true, clip = gs.gait_parameters(walk), image_of(walk, 0)
    unscaled = gs.gait_parameters(clip)
    assert unscaled[["speed", "stride_length", "step_length", "step_width"]].isna().all(axis=None)
    assert unscaled["stance"].mean() == pytest.approx(true["stance"].mean(), abs=0.02)
    scaled = gs.gait_parameters(clip, height=measured(walk).parameters["leg_length"] / 0.472)
    assert scaled["speed"].mean() == pytest.approx(true["speed"].mean(), rel=0.05)
    assert scaled["step_width"].isna().all()


def test_a_frontal_view_gives_the_width_and_nothing_sagittal():
    measures = gs.measures.with_height(measured(image_of(simulated(4), 1)), 1.7)
    known = pd.Series(dict(measures.parameters)).dropna().index
    assert {"cadence", "step_width"} <= set(known)
    assert not {"speed", "step_length", "stance", "stance_asymmetry"} & set(known)
    shown = np.array(measures.angle_names)[~np.isnan(measures.angles[0])]
    assert shown.tolist() == ["left_trunk_lean", "right_trunk_lean"]


def test_a_height_may_be_in_any_metric_unit_and_leaves_mm_alone():
    walk = simulated(4)
    unknown = walk.replace(positions=walk.positions / 56, unit=None)
    assert gs.gait_parameters(unknown)["speed"].isna().all()
    speeds = [gs.gait_parameters(unknown, height=h)["speed"][0] for h in (1.8, 180, 1800)]
    assert speeds == pytest.approx([speeds[0]] * 3)
    pd.testing.assert_frame_equal(gs.gait_parameters(walk, height=1.2), gs.gait_parameters(walk))


@pytest.mark.parametrize("height", [70, 5.9, 0, -1.7, np.nan, "1.7", True])
def test_a_height_in_inches_or_no_height_is_refused(height):
    with pytest.raises(gs.InputError, match="m, cm or mm"):
        gs.gait_parameters(simulated(4), height=height)


def test_a_setting_without_effect_is_refused():
    with pytest.raises(gs.InputError, match="events= shapes a cycle"):
        gs.gait_parameters(simulated(4), events="file")
