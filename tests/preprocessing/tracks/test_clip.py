"""The fit to a whole track: a planted walker before a pinhole camera, and KTH's real passes."""

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter1d

import gaitstyle as gs
from gaitstyle.core import fourier_series, opposite
from gaitstyle.preprocessing.tracks.passes import N_QUANTITIES, Pass
from gaitstyle.preprocessing.tracks.search import find_passes
from gaitstyle.preprocessing.tracks.track import as_track
from gaitstyle.preprocessing.tracks.usual import usual_walker
from gaitstyle.study import build_study
from gaitstyle.synthesis import unroll

FOCAL_LENGTH, CENTRE = 1400, (960, 540)
LEGS = [i for i, name in enumerate(gs.JOINTS) if name.endswith(("knee", "ankle"))]
OTHERS = np.array([gs.JOINTS.index(opposite(name)) for name in gs.JOINTS])


def film(points, azimuth, height=500, pan=0.0, zoom=0.0, noise=1.5):
    """Film from 6 m and from `height` above the pelvis; a `pan` of 1 follows it."""
    pelvis = points[:, gs.JOINTS.index("pelvis")]
    middle, angle = pelvis.mean(axis=0), np.radians(azimuth)
    place = middle + np.array([6000 * np.cos(angle), 6000 * np.sin(angle), height])
    ahead = middle + pan * (np.linspace(pelvis[0], pelvis[-1], len(pelvis)) - middle) - place
    right = np.cross(ahead, [0, 0, 1])
    axes = np.stack([right, np.cross(ahead, right), ahead], axis=1)
    seen = (points - place) @ (axes / np.linalg.norm(axes, axis=2, keepdims=True)).mT
    lengths = FOCAL_LENGTH * np.exp(zoom * np.linspace(-0.5, 0.5, len(points)))
    image = lengths[:, None, None] * seen[..., :2] / seen[..., 2:] + CENTRE
    image += np.random.default_rng(0).normal(0, noise, image.shape)
    return gs.Recording(image, gs.JOINTS, 30, "px", np.full(image.shape[:2], 0.9))


def analyze(clip, **settings):
    return gs.GaitPreprocessor(**settings).analyze(clip)


def error(found, truth):
    """The RMS error in mm, at the best size and at the best phase near the strike."""
    a = found.positions - found.positions.mean(axis=(0, 1))
    b = truth.select(found.names).resample(200).positions
    shifted = [np.roll(b - b.mean(axis=(0, 1)), shift, 0)[::4] for shift in range(-10, 11)]
    return min(np.sqrt(np.mean((a * np.vdot(a, s) / np.vdot(a, a) - s) ** 2)) for s in shifted)


def walker(cycle):
    return gs.Cycle(fourier_series(cycle.evidence.walker, 50), cycle.evidence.names)


@pytest.fixture(scope="module")
def points(truth):
    return unroll(truth, 3.5, 30).positions


def test_the_slopes_are_those_of_the_image(points):
    one = Pass(find_passes(as_track(film(points, 40)))[0][0], {})
    one.unknowns[:N_QUANTITIES] += np.array([1, 9, 1, 9, 9, 1, 1, 1, 1, 1e-3, 1, 1]) / 10
    mean = usual_walker(gs.JOINTS).mean
    image = one.image(mean)
    for quantity in range(N_QUANTITIES):
        one.unknowns[quantity] += 1e-9
        slope = (one.image(mean).points - image.points) / 1e-9
        one.unknowns[quantity] -= 1e-9
        np.testing.assert_allclose(image.by_quantity[..., quantity], slope, rtol=1e-3, atol=0.05)
    moved = one.image(mean + np.eye(5)[0, :, None, None] * [0.1, 0.2, 0.3]).points - image.points
    np.testing.assert_allclose(image.by_joint @ [0.1, 0.2, 0.3], moved, atol=1e-3)


@pytest.mark.parametrize("azimuth", [0, 40, 90, 140, 180, -70])
@pytest.mark.parametrize("camera", [{}, {"pan": 1}, {"zoom": 0.3}, {"height": 3500}], ids=str)
def test_any_view_gives_the_walker_and_the_view(truth, points, azimuth, camera):
    cycle = analyze(film(points, azimuth, **camera)).cycle
    view = azimuth, np.degrees(np.arctan(camera.get("height", 500) / 6000))
    assert cycle.duration == pytest.approx(truth.duration, rel=0.01)
    assert np.abs((cycle.evidence.views[0] - view + 180) % 360 - 180).max() < 8
    assert error(cycle, truth.project(*view)) < 20


@pytest.mark.parametrize("pan", [0, 1])
def test_the_speed_is_over_the_walkers_size(truth, points, pan):
    cycle = analyze(film(points, 80, pan=pan)).cycle
    size = np.ptp(truth.positions[..., 2]) / np.ptp(walker(cycle).positions[..., 2])
    speed = np.polyfit(np.arange(len(points)) / 30, points[:, 8, 0], 1)[0]
    assert cycle.evidence.speed * size == pytest.approx(speed, rel=0.15 if pan else 0.05)


def test_the_speeds_error_covers_the_truth_and_grows_where_the_swing_is_unseen(truth, points):
    pelvis = points[:, gs.JOINTS.index("pelvis"), 0]
    speed = np.polyfit(np.arange(len(points)) / 30, pelvis, 1)[0]
    on_the_spot = points - np.arange(len(points))[:, None, None] / 30 * [speed, 0, 0]
    shares = []
    for azimuth, height in ((90, 500), (0, 500), (180, 500), (60, 4500)):
        found = analyze(film(on_the_spot, azimuth, height)).cycle
        size = np.ptp(truth.positions[..., 2]) / np.ptp(walker(found).positions[..., 2])
        assert abs(found.evidence.speed - speed / size) < 2 * found.evidence.speed_error
        shares.append(found.evidence.speed_error / found.evidence.speed)
    assert shares[0] < 0.1 < 0.15 < min(shares[1:])


@pytest.mark.parametrize(("height", "is_seen"), [(500, True), (4500, False)])
def test_a_study_has_no_speed_where_it_is_unsure(points, height, is_seen):
    study = build_study([film(points, 80, height)], pd.DataFrame({"person": ["ann"]}))
    assert np.isfinite(study.cycles[0].measures.per_height["speed"]) == is_seen


def test_a_known_camera_narrows_the_view(points):
    clip = film(points, 50, noise=4)
    camera = {"focal_length": FOCAL_LENGTH, "centre": CENTRE, "tilt": 4.8}
    free, known = (analyze(clip, camera=given).cycle.evidence for given in (None, camera))
    assert (known.view_errors < free.view_errors).all()
    np.testing.assert_allclose(known.views[0], [50, 4.8], atol=1.5)
    with pytest.raises(gs.InputError, match="focal_length"):
        analyze(clip, camera={"focal": 1400})


def test_a_pictures_size_gives_its_centre(points):
    clip = film(points, 50, noise=4)
    sized = analyze(clip.replace(image_size=(1920, 1080))).cycle.evidence
    told = analyze(clip, camera={"centre": CENTRE}).cycle.evidence
    np.testing.assert_allclose(sized.views, told.views, atol=0.01)
    assert sized.view_errors[0, 0] < 0.9 * analyze(clip).cycle.evidence.view_errors[0, 0]


def test_exchanged_legs_and_outliers_do_no_harm(truth, points):
    clip, rng = film(points, 90), np.random.default_rng(1)
    positions = clip.positions.copy()
    frames = np.flatnonzero(np.repeat(rng.random(21) < 0.35, 5))[:, None]
    positions[frames, LEGS] = positions[frames, OTHERS[LEGS]]
    wild = rng.random(positions.shape[:2]) < 0.03
    positions[wild] += rng.normal(0, 100, (wild.sum(), 2))
    found = analyze(clip.replace(positions=positions))
    assert error(found.cycle, truth.project(90, 4.8)) < 10
    assert np.abs(found.fitted.positions - clip.positions).mean() < 2
    astray = np.abs(found.joints.positions * [1, -1] - clip.positions)[:, LEGS] > 15
    assert astray.mean() < 0.05


def test_there_and_back_are_two_views_of_one_walker(truth, points):
    back = (points - points[0, 8]) * [-1, -1, 1] + points[-1, 8]
    found = analyze(film(np.concatenate([points, back]), 60))
    np.testing.assert_allclose(np.sort(found.cycle.evidence.views[:, 0]), [-120, 60], atol=8)
    assert error(walker(found.cycle), truth) < 20


def test_standing_before_and_after_is_left_out(truth, points):
    found = analyze(film(np.concatenate([points[[0] * 60], points, points[[-1] * 60]]), 70))
    assert found.cycle.duration == pytest.approx(truth.duration, rel=0.03)
    assert np.isnan(found.fitted.positions[np.r_[:40, -40:0]]).all()
    assert error(found.cycle, truth.project(70, 4.8)) < 15


def test_a_shaking_camera(truth, points):
    clip = film(points, 0)
    shake = np.random.default_rng(2).normal(0, 12, (clip.n_frames, 1, 2))
    assert (
        error(analyze(clip.replace(positions=clip.positions + shake)).cycle, truth.project(0, 5))
        < 15
    )


def test_a_changing_pace_shows_in_the_spread(truth):
    walk = unroll(truth, 9, 300).positions
    even = np.arange(0, 2400, 10)
    uneven = even + (40 * np.sin(even / 200)).astype(int)
    steady, changing = (analyze(film(walk[at], 90, pan=1)).cycle.evidence for at in (even, uneven))
    assert steady.stride_time_spread < 0.01 < 0.05 < changing.stride_time_spread


def test_walking_backward_is_named(points):
    assert analyze(film(points[::-1], 70)).gait == "backward"
    assert "not walking" in str(analyze(film(points[::-1], 70), gait="walking").error)


def test_a_mirrored_walker_gives_the_mirrored_fit(points):
    hip, knee, ankle = (gs.JOINTS.index(f"left_{joint}") for joint in ("hip", "knee", "ankle"))
    stiff = points.copy()
    stiff[:, ankle] = 2 * points[:, knee] - points[:, hip]
    clip = film(stiff, 55)
    mirrored = clip.replace(positions=clip.positions[:, OTHERS] * [-1, 1])
    first, second = analyze(clip), analyze(mirrored)
    mirrored_back = second.fitted.positions[:, OTHERS] * [-1, 1]
    np.testing.assert_allclose(mirrored_back, first.fitted.positions, atol=0.01)
    for name in ("speed", "speed_error"):
        left, right = (getattr(each.cycle.evidence, name) for each in (first, second))
        assert left == pytest.approx(right, rel=1e-4)


@pytest.mark.parametrize("n_unseen", [0, 20])
@pytest.mark.parametrize("is_other", [False, True])
def test_those_who_take_turns_are_not_combined(truth, points, is_other, n_unseen):
    body, seconds = truth.positions.copy(), truth.duration
    if is_other:  # long thighs, a stoop, arms that hardly swing, and a little slower
        seconds *= 1.12
        body[:, [gs.JOINTS.index(f"{side}_knee") for side in ("left", "right")], 2] -= 70
        upper = body[:, : gs.JOINTS.index("pelvis")]
        upper[:] = 0.3 * upper + 0.7 * upper.mean(axis=0) + [120, 0, -60]
    second = unroll(truth.replace(positions=body, duration=seconds), 2.5, 30).positions
    turns = [film(points, 70), film(second, 70)]
    gap = np.full((n_unseen, len(gs.JOINTS), 2), np.nan)
    positions = np.concatenate([turns[0].positions, gap, turns[1].positions])
    found = analyze(gs.Recording(positions, gs.JOINTS, 30, "px"))
    assert ("another walker" in found.summary()["rejections"]) == is_other
    assert len(found.cycle.evidence.views) == found.summary()["visits"] == 2 - is_other
    assert ("2 visits joined" in repr(found)) != is_other
    assert error(found.cycle, truth.project(70, 4.8)) < 10


@pytest.mark.parametrize("n_unseen", [0, 20])
def test_visits_are_kept_apart_on_request(points, n_unseen):
    first, second = film(points, 70).positions, film(points[:75], 80).positions
    gap = np.full((n_unseen, len(gs.JOINTS), 2), np.nan)
    positions = np.concatenate([first, gap, second, gap, first[:5]])
    events = {"bell": [1, 4.5 + n_unseen / 30]}
    clip = gs.Recording(positions, gs.JOINTS, 30, "px", np.ones(positions.shape[:2]), events)
    visits = gs.preprocessing.split_visits(clip)
    for visit, planted in zip(visits, (first, second), strict=True):
        np.testing.assert_array_equal(visit.positions, planted)
        assert visit.events["bell"] == pytest.approx([1])
    study = build_study(
        [clip, *visits], pd.DataFrame({"person": list("abc")}), keep_duplicates=True
    )
    assert study.report["visits"].tolist() == [2, 1, 1]
    with pytest.raises(gs.InputError, match="3-D"):
        gs.preprocessing.split_visits(gs.Recording(points, gs.JOINTS, 30))


def test_somebody_else_who_does_not_walk_is_reported(points):
    turns = [film(points, 70).positions, film(points[[0] * 60], 20).positions]
    found = analyze(gs.Recording(np.concatenate(turns), gs.JOINTS, 30, "px"))
    assert found.strides[-1].start == pytest.approx(3.5)
    assert "somebody in sight" in found.strides[-1].rejected


@pytest.mark.parametrize("turn", [[[-1, 0], [0, -1]], [[0, 1], [-1, 0]], [[0, -1], [1, 0]]])
def test_a_turned_picture_gives_the_same_cycle(points, turn):
    clip = film(points, 60)
    turned = analyze(clip.replace(positions=clip.positions @ turn)).cycle
    np.testing.assert_allclose(turned.positions, analyze(clip).cycle.positions, atol=0.01)


@pytest.mark.parametrize(
    ("signs", "y_axis", "picture"), [([-1, -1], "down", "upside down"), ([1, -1], "up", "y up")]
)
def test_bare_pixels_with_the_head_high_are_a_question(points, signs, y_axis, picture):
    clip = film(points, 60).replace(confidence=None)
    turned = clip.replace(positions=(clip.positions - CENTRE) * signs + CENTRE)
    assert f'camera={{"y_axis": "{y_axis}"}}' in str(analyze(turned).error)
    found = analyze(turned, camera={"y_axis": y_axis})
    np.testing.assert_allclose(found.cycle.positions, analyze(clip).cycle.positions, atol=0.01)
    assert found.summary()["picture"] == picture


@pytest.mark.parametrize(
    ("shift", "known", "picture"),
    [
        (1000, {"image_size": (4000, 4000)}, "upside down"),
        (1000, {"confidence": np.ones((105, 15))}, "upside down"),
        (-1000, {"confidence": np.ones((105, 15))}, "y up"),
        (-300, {}, "y up"),
        (1000, {"unit": None}, "y up"),
    ],
)
def test_a_recording_may_show_which_way_y_points(points, shift, known, picture):
    image = 0.3 * points[..., [0, 2]] + [500, shift]
    found = analyze(gs.Recording(image, gs.JOINTS, 30, **{"unit": "px"} | known))
    assert found.picture == picture
    azimuth = -90 if picture == "y up" else 90
    assert found.cycle.evidence.views[0, 0] == pytest.approx(azimuth, abs=10)


@pytest.mark.parametrize("azimuth", [0, 90, 180, -60])
@pytest.mark.parametrize(("signs", "picture"), [([-1, -1], "upside down"), ([1, -1], "y up")])
def test_a_trackers_sides_tell_heights_from_an_upside_down_picture(points, azimuth, signs, picture):
    clip = film(points, azimuth)
    nearer = np.sin(np.radians(azimuth)) * np.sign(points[0, :, 1] - points[0, OTHERS, 1])
    clip = clip.replace(confidence=clip.confidence - 0.1 + 0.1 * nearer)
    found = analyze(clip.replace(positions=(clip.positions - CENTRE) * signs + CENTRE))
    assert found.picture == picture
    np.testing.assert_allclose(found.cycle.positions, analyze(clip).cycle.positions, atol=0.01)


@pytest.mark.parametrize("azimuth", [0, 45, 90, 180])
def test_marching_on_the_spot_is_refused_but_not_a_shuffle(truth, azimuth):
    posture = truth.positions.mean(axis=0)
    phases = np.arange(150) / 33
    marching = np.tile(posture, (150, 1, 1))
    for side, sign in (("left", 1), ("right", -1)):
        lift = (sign * np.sin(2 * np.pi * phases)).clip(0)[:, None]
        marching[:, gs.JOINTS.index(f"{side}_knee")] += lift * [300, 0, 150]
        marching[:, gs.JOINTS.index(f"{side}_ankle")] += lift * [150, 0, 200]
    assert isinstance(analyze(film(marching, azimuth)).error, gs.NoGaitError)
    stride = truth.resample(45).positions
    shuffling = np.tile(posture + 0.35 * (stride - posture), (4, 1, 1))
    assert analyze(film(shuffling, azimuth)).cycle.duration == pytest.approx(1.5, rel=0.02)


@pytest.mark.parametrize("azimuth", [0, 20, 160])
@pytest.mark.parametrize("degrees", [30, 55])
def test_marching_with_the_feet_drawn_up_under_the_hips_is_refused(truth, azimuth, degrees):
    marching = np.tile(truth.positions.mean(axis=0), (120, 1, 1))
    for side, sign in (("left", 1), ("right", -1)):
        thigh = np.radians(degrees) * (sign * np.sin(2 * np.pi * np.arange(120) / 33)).clip(0)
        lift = 420 * np.column_stack([np.sin(thigh), 0 * thigh, 1 - np.cos(thigh)])
        marching[:, gs.JOINTS.index(f"{side}_knee")] += lift
        marching[:, gs.JOINTS.index(f"{side}_ankle")] += lift * [0, 0, 2]
    assert "marching" in str(analyze(film(marching, azimuth)).error)


def test_a_refusal_from_the_front_suggests_the_side(truth):
    marching = np.tile(truth.positions.mean(axis=0), (120, 1, 1))
    for side, sign in (("left", 1), ("right", -1)):
        lift = (sign * np.sin(2 * np.pi * np.arange(120) / 33)).clip(0)[:, None]
        marching[:, gs.JOINTS.index(f"{side}_knee")] += lift * [300, 0, 150]
        marching[:, gs.JOINTS.index(f"{side}_ankle")] += lift * [150, 0, 200]
    assert "film from the side" in str(analyze(film(marching, 0)).error)
    assert "film from the side" not in str(analyze(film(marching, 90)).error)


def test_a_level_view_from_the_front_is_no_marching(truth, points):
    clip = gs.Recording(points[..., 1:], gs.JOINTS, 30)
    assert analyze(clip).cycle.duration == pytest.approx(truth.duration, rel=0.01)


def test_slowly_wandering_keypoints_are_refused(points):
    clip, rng = film(points[[10] * 50], 160), np.random.default_rng(0)
    for _ in range(12):
        drift = gaussian_filter1d(rng.normal(0, 80, clip.positions.shape), 5, axis=0)
        assert analyze(clip.replace(positions=clip.positions + drift)).cycle is None


@pytest.mark.parametrize(("azimuth", "zoom"), [(25, -1.4), (155, 1.4), (180, 1.4)])
def test_a_fast_zoom_against_the_travel_does_not_turn_the_walker(points, azimuth, zoom):
    found = analyze(film(points, azimuth, zoom=zoom))
    assert found.gait == "walking"
    assert abs((found.cycle.evidence.views[0, 0] - azimuth + 180) % 360 - 180) < 10


@pytest.mark.parametrize("azimuth", [0, 90])
def test_a_jittery_standing_figure_is_refused(points, azimuth):
    assert isinstance(analyze(film(points[[10] * 150], azimuth, noise=8)).error, gs.NoGaitError)


@pytest.mark.parametrize("share", [0.1, 0.2, 0.4])
def test_scattered_frames_give_the_stride_time_or_nothing(truth, points, share):
    clip, rng = film(points, 90), np.random.default_rng(0)
    for _ in range(5):
        kept = rng.random((clip.n_frames, 1, 1)) < share
        cycle = analyze(clip.replace(positions=np.where(kept, clip.positions, np.nan))).cycle
        assert cycle or share < 0.4
        assert not cycle or cycle.duration == pytest.approx(truth.duration, rel=0.05)


def test_limbs_pinned_to_the_edge_are_not_believed(truth, points):
    clip = film(points, 90)
    x = clip.positions[..., 0]
    positions = clip.positions.copy()
    positions[..., 0] = x.clip(*np.percentile(x, [15, 85]))
    assert error(analyze(clip.replace(positions=positions)).cycle, truth.project(90, 4.8)) < 10
    above_the_knees = clip.point("left_knee")[:, 1].min() - 5
    cropped = clip.replace(positions=np.minimum(clip.positions, [np.inf, above_the_knees]))
    assert "inside the picture" in str(analyze(cropped).error)


def test_strides_and_strikes_come_from_the_fit(truth, points):
    clip = film(points, 90)
    right = gs.preprocessing.detect_heel_strikes(clip, "right") / truth.duration
    np.testing.assert_allclose(right, np.arange(len(right)) + 0.5, atol=0.04)
    singles = [*gs.preprocessing.stride_cycles(clip), analyze(clip, cycle="single").cycle]
    assert len(singles) == len(gs.detect_cycles(clip)) + 1 > 2
    assert max(error(single, truth.project(90, 4.8)) for single in singles) < 12


def test_the_figure_draws_the_fit_or_the_cause(points):
    assert len(gs.plotting.plot_fit(film(points, 90)).lines) > 100
    assert "no gait" in gs.plotting.plot_fit(film(points[[0] * 90], 90)).get_title("left")


def test_the_figure_shows_a_turned_picture_upright(points):
    clip = film(points, 60)
    upright, *turned = (
        gs.plotting.plot_fit(clip.replace(positions=clip.positions @ turn)).collections[0]
        for turn in (np.eye(2), -np.eye(2), [[0, 1], [-1, 0]])
    )
    for dots in turned:
        np.testing.assert_allclose(dots.get_offsets(), upright.get_offsets(), atol=1e-3)


def test_the_title_is_clear_of_the_legend_and_has_no_minus_zero(points):
    ax = gs.plotting.plot_fit(film(points[[0] * 90], 90))
    ax.figure.draw_without_rendering()
    [title] = ax.findobj(lambda artist: "no gait" in getattr(artist, "get_text", str)())
    assert not title.get_window_extent().overlaps(ax.get_legend().get_window_extent())
    assert title.get_window_extent().y1 <= ax.figure.bbox.y1
    for azimuth in (-0.6, -0.3, 0, 0.3):
        assert "-0°" not in gs.plotting.plot_fit(film(points, azimuth)).get_title("left")


def test_real_passes_have_the_right_stride_time(data):
    labels, right = pd.read_csv(data / "kth/labels.csv")[::3], []
    with np.load(data / "kth/keypoints.npz") as packed:
        for row in labels.itertuples():
            track = packed[row.trial].astype(float)
            confidence = np.nan_to_num(track[..., 2])
            cycle = analyze(
                gs.Recording(track[..., :2], packed["names"], 25, "px", confidence)
            ).cycle
            right.append(cycle and abs(cycle.duration / row.reference_stride_s - 1) < 0.1)
    assert sum(map(bool, right)) >= 0.95 * len(labels)
