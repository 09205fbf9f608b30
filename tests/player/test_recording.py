import numpy as np
import pytest

import gaitstyle as gs

HEAD, LEFT_ANKLE = gs.JOINTS.index("head"), gs.JOINTS.index("left_ankle")
NUMBERS = [f"point {i}" for i in range(15)]


@pytest.fixture(scope="module")
def walk():
    return gs.synthesis.unroll(gs.synthesis.make_walkers(1).cycles[0], duration=4, rate=50)


def dots(page, frame):
    """The dots' centres in picture heights, y up; NaN where one is hidden."""
    page.get_by_label("Frame").fill(str(frame))
    script = "all => all.map(d => [d.cx, d.cy, d.r].map(length => length.baseVal.value))"
    x, y, radius = np.array(page.locator("circle").evaluate_all(script)).T
    return np.where(radius > 0, [x, -y], np.nan).T


@pytest.mark.parametrize("names", [gs.JOINTS, NUMBERS], ids=["named", "numbered"])
@pytest.mark.parametrize("up", ["x", "y", "z", "-x", "-y", "-z"])
def test_any_axis_may_be_up(walk, names, up):
    positions = np.roll(walk.positions, "zxy".index(up[-1]), axis=2) * (-1 if "-" in up else 1)
    assert f"with {up} up" in gs.Recording(positions + 5000, names, 50)._repr_html_()


def test_a_turned_recording_stands_upright_in_sight_and_is_not_mirrored(open_page, walk):
    x, y, z = np.moveaxis(walk.positions, 2, 0)
    turned = walk.replace(positions=np.stack([x, -z, y], axis=2))
    page = open_page(gs.plotting.play(turned, azimuth=0, elevation=0).html)
    assert all(np.abs(dots(page, frame)).max() < 0.5 for frame in (0, 100, 199))
    front = dots(page, 100)
    page = open_page(gs.plotting.play(turned, azimuth=90, elevation=0).html)
    seen = np.column_stack([-dots(page, 100)[:, 0], front])
    true = walk.positions[100] - walk.positions[100].mean(axis=0)
    assert seen[HEAD, 2] - seen[LEFT_ANKLE, 2] > 0.5
    assert np.linalg.det(np.linalg.lstsq(true, seen - seen.mean(axis=0))[0]) > 0
    assert "frame 100, 2.00 s" in page.inner_text(".status")


def test_pixels_with_gaps_play_as_the_picture_showed_them(open_page, walk):
    pixels = walk.positions[..., [0, 2]] * [0.2, -0.2] + [0, 500]
    pixels[50:60, 3] = pixels[100:120] = np.nan
    page = open_page(gs.Recording(pixels, NUMBERS, 50, "px", source="<b>$a$")._repr_html_())
    shown, true = dots(page, 49), pixels[49] * [1, -1]
    shown, true = shown - shown.mean(axis=0), true - true.mean(axis=0)
    np.testing.assert_allclose(shown / shown.std(), true / true.std(), atol=1e-3)
    hidden = [np.isnan(dots(page, frame)[:, 0]).sum() for frame in (50, 99, 100, 120)]
    assert hidden == [1, 0, 15, 0]
    assert "<b>$a$" in page.inner_text("figcaption")


def test_a_stray_point_does_not_shrink_the_walker(open_page, walk):
    positions = np.concatenate([walk.positions, np.full((200, 1, 3), 1e6)], axis=1)
    page = open_page(gs.Recording(positions, [*gs.JOINTS, "wall"], 50)._repr_html_())
    assert np.ptp(dots(page, 10)[:15, 1]) > 0.6


@pytest.mark.parametrize(("frames", "points"), [(100_000, 15), (500, 2000)])
def test_a_large_recording_stays_small_and_says_what_it_shows(frames, points):
    recording = gs.Recording(np.ones((frames, points, 3)), list(map(str, range(points))), 100)
    assert len(recording._repr_html_()) < 230_000
    assert "1 frame in 5" in recording._repr_html_()


def test_a_long_recording_starts_where_asked(open_page, walk):
    long = walk.replace(positions=np.tile(walk.positions, (100, 1, 1)))
    page = open_page(gs.plotting.play(long, start=100).html)
    dots(page, 3)
    assert "frame 5006, 100.12 s" in page.inner_text(".status")
    assert "from 100.0 to 166.6 s" in page.inner_text("figcaption")
    with pytest.raises(gs.InputError, match="under 400 s"):
        gs.plotting.play(long, start=400)


@pytest.mark.parametrize("shape", [(1, 1, 2), (1, 3, 3), (9, 2, 3)])
@pytest.mark.parametrize("value", [0.0, np.nan])
def test_a_recording_with_nothing_to_show_still_displays(shape, value):
    assert gs.Recording(np.full(shape, value), NUMBERS[: shape[1]], 0.5)._repr_html_()
