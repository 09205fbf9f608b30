"""Joint angles of a chain of segments that is built from known angles."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import gaitstyle as gs

RATE, TILT = 100, 12.0
TIMES = np.arange(500) / RATE


def planted(side, toe_walks=False):
    """Return the thigh's angle from the vertical, the knee's, and the sole's pitch."""
    phase = 2 * np.pi * (TIMES + (side == "right") / 2)
    thigh = 8 + 20 * np.cos(phase + 0.3)
    knee = 5 + 55 * ((1 + np.cos(phase + 1.7)) / 2) ** 3
    share = (phase / (2 * np.pi) + 0.03) % 1
    if toe_walks:  # The heel never touches, and rises throughout the stance.
        return thigh, knee, np.interp(share, [0, 0.65, 0.85, 1], [-8, -34, -2, -8])
    # From the toe up at the strike, through the flat foot, to the heel up.
    return thigh, knee, np.interp(share, [0, 0.1, 0.35, 0.65, 1], [20, 0, 0, -40, 20])


def pointing(degrees_from_down, length):
    angle = np.radians(degrees_from_down)
    return length * np.stack([np.sin(angle), 0 * angle, -np.cos(angle)], axis=-1)


def marked_walk(toe_walker=None, toe="2ndtoe"):
    """Return markers whose hip centres lie where Bell et al. put them. The toes sit 5° high."""
    front = np.outer(TIMES, [1200, 0, 0]) + np.array([0, 0, 950])
    ahead, down = pointing(90 - TILT, 1), pointing(-TILT, 1)
    points = {"sacrum": front - 180 * ahead}
    for side, left in (("left", np.array([0, 1, 0])), ("right", np.array([0, -1, 0]))):
        thigh, knee, pitch = planted(side, side == toe_walker)
        hip = front + 240 * (0.36 * left - 0.19 * ahead + 0.30 * down)
        centre = hip + pointing(thigh, 420)
        ankle = centre + pointing(thigh - knee, 410)
        heel = ankle + pointing(pitch - 50, 70)
        points |= {f"{side}_asis": front + 120 * left, f"{side}_heel": heel}
        points[f"{side}_{toe}"] = heel + pointing(90 + pitch + 5, 190)
        for part, place in (("knee", centre), ("ankle", ankle)):
            points |= {
                f"{side}_{part}_lat": place + 40 * left,
                f"{side}_{part}_med": place - 40 * left,
            }
    return gs.Recording(np.stack(list(points.values()), axis=1), list(points), RATE)


def assert_near(found, expected):
    np.testing.assert_allclose(found[50:-50], np.broadcast_to(expected, 500)[50:-50], atol=1)


@pytest.mark.parametrize("toe_walker", [None, "right"])
def test_the_planted_angles_come_back_in_any_axes(toe_walker):
    walk = marked_walk(toe_walker)
    turned = walk.positions @ Rotation.from_euler("z", 130, degrees=True).as_matrix()
    angles = gs.joint_angles(walk.replace(positions=turned[..., [1, 2, 0]]), cutoff=None)
    assert angles.attrs["tilt_known"]
    assert_near(angles["pelvic_tilt"], TILT)
    for side in ("left", "right"):
        thigh, knee, pitch = planted(side, side == toe_walker)
        assert_near(angles[f"{side}_hip_flexion"], thigh + TILT)
        assert_near(angles[f"{side}_knee_flexion"], knee)
        assert_near(angles[f"{side}_ankle_dorsiflexion"], pitch - (thigh - knee))
        assert_near(angles[f"{side}_foot_progression"], 0)


def test_without_pelvic_markers_the_hip_is_the_thighs_angle_from_the_vertical():
    angles = gs.joint_angles(gs.preprocessing.map_joints(marked_walk()))
    assert not angles.attrs["tilt_known"]
    assert angles["pelvic_tilt"].isna().all()
    assert_near(angles["left_hip_flexion"], planted("left")[0])


def test_a_marker_at_the_edge_of_the_foot_gives_no_progression():
    angles = gs.joint_angles(marked_walk(toe="mth5"))
    assert angles["left_foot_progression"].isna().all()
    assert angles["left_ankle_dorsiflexion"].notna().all()


def test_the_signs_of_the_pelvis_the_trunk_and_the_foot():
    cycle = (
        gs.GaitPreprocessor(joints=[*gs.JOINTS[8:], *gs.core.FOOT_JOINTS])
        .analyze(marked_walk())
        .cycle
    )
    points = {name: cycle.point(name) for name in cycle.names}
    points["left_hip"] = points["left_hip"] + [20, 0, 20]
    points["left_toe"] = points["left_toe"] + [0, 40, 0]
    for side, ahead in (("left", 30), ("right", 90)):
        points[f"{side}_shoulder"] = points[f"{side}_hip"] + [ahead, 50, 500]
    posed = gs.Cycle(np.stack(list(points.values()), axis=1), list(points))
    means = gs.joint_angles(posed).mean()
    positive = ["pelvic_obliquity", "pelvic_rotation", "trunk_flexion", "trunk_lean"]
    assert (means[[*positive, "left_foot_progression"]] > 5).all()
    assert means["trunk_rotation"] < -5
    measures = gs.measures.measures_of(posed)
    curves = dict(zip(measures.angle_names, measures.angles.mean(axis=0), strict=True))
    assert curves["right_trunk_lean"] == pytest.approx(-curves["left_trunk_lean"], abs=0.1)
    assert curves["right_trunk_flexion"] == pytest.approx(curves["left_trunk_flexion"], abs=0.1)


def test_someone_who_stands_keeps_the_angles_of_the_pose():
    walk = marked_walk()
    jitter = np.random.default_rng(0).normal(0, 0.3, walk.positions.shape)
    still = walk.positions[-1] + jitter
    angles = gs.joint_angles(walk.replace(positions=np.concatenate([walk.positions, still])))
    assert angles["right_knee_flexion"][650:].to_numpy() == pytest.approx(
        planted("right")[1][-1], abs=1
    )


def test_a_bare_image_gives_sagittal_angles_only_from_the_side():
    cycle = gs.datasets.make_walkers(1).cycles[0]
    sagittal = ["left_hip_flexion", "right_knee_flexion", "trunk_flexion"]
    for azimuth in (90, -90):
        angles = gs.joint_angles(cycle.project(azimuth))
        np.testing.assert_allclose(angles[sagittal], gs.joint_angles(cycle)[sagittal], atol=0.01)
        assert angles["pelvic_rotation"].isna().all()
    for azimuth in (0, 45):
        assert gs.joint_angles(cycle.project(azimuth)).isna().all(axis=None)


def test_a_cycle_gives_what_its_joints_and_duration_allow():
    cycle = gs.datasets.make_walkers(1).cycles[0]
    one_leg = gs.joint_angles(cycle.select(["left_hip", "left_knee", "left_ankle"]))
    assert list(one_leg.dropna(axis=1)) == ["left_hip_flexion", "left_knee_flexion"]
    untimed = gs.measures.measures_of(cycle.replace(duration=None)).parameters
    assert np.isnan([untimed["speed"], untimed["cadence"]]).all()
    assert untimed["stride_length"] > 1000


def test_a_foot_that_rolls_down_to_a_high_heel_is_not_flat():
    walk = marked_walk()
    positions = walk.positions.copy()
    heel, toe = (walk.names.index(f"right_{part}") for part in ("heel", "2ndtoe"))
    x, _, z = (positions[:, heel] - positions[:, toe]).T
    raised = (x + 1j * z) * np.exp(-1j * np.radians(25))
    positions[:, heel, ::2] = positions[:, toe, ::2] + np.column_stack([raised.real, raised.imag])
    change = gs.joint_angles(walk.replace(positions=positions)) - gs.joint_angles(walk)
    assert change["right_ankle_dorsiflexion"].median() == pytest.approx(-25, abs=3)
