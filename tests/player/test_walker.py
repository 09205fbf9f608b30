import numpy as np
import pytest

import gaitstyle as gs
from gaitstyle.core import bones, fourier_series
from gaitstyle.player import Slider, Walker, document, walkers_html


@pytest.fixture
def cycle():
    coefficients = np.random.default_rng(0).normal(size=(5, 15, 3)) * 50
    coefficients[0] = coefficients[0] * 6 + [5e4, 0, 900]
    return gs.Cycle(fourier_series(coefficients), gs.JOINTS, 1.2)


def dots(scope):
    """The centres of the visible dots on the screen, in pixels with y up."""
    scope.locator("circle").first.wait_for(state="attached")
    boxes = scope.locator("circle").evaluate_all("all => all.map(d => d.getBoundingClientRect())")
    return np.array([[b["x"], -b["y"]] for b in boxes if b["width"]])


def assert_same_picture(screen, image):
    screen, image = screen - screen.mean(axis=0), image - image.mean(axis=0)
    scale = np.linalg.norm(screen) / np.linalg.norm(image)
    assert np.ptp(screen) > 50
    np.testing.assert_allclose(screen, scale * image, atol=0.1)


def wait_frames(page, n=4):
    for _ in range(n):
        page.evaluate("new Promise(requestAnimationFrame)")


def test_dots_stand_where_python_projects_them(open_page, cycle):
    page = open_page(cycle._repr_html_())
    for frame in (17, 49):
        page.get_by_label("Frame").fill(str(frame))
        assert_same_picture(dots(page), cycle.project(40, 10).positions[frame])

    page.mouse.move(200, 100)
    page.mouse.down()
    page.mouse.move(60, 140)
    page.mouse.up()
    page.mouse.move(100, 200)
    assert "azimuth 110°, elevation 30°" in page.inner_text(".status")
    assert_same_picture(dots(page), cycle.project(110, 30).positions[49])


def test_players_on_one_page_are_independent(open_page, cycle):
    page = open_page(cycle._repr_html_() * 2)
    first, second = (page.locator(".gaitstyle-player").nth(i) for i in range(2))
    first.get_by_role("button", name="Pause").click()
    first.get_by_role("button", name="Dots").click()
    before = dots(first), dots(second)
    wait_frames(page)
    assert np.array_equal(dots(first), before[0])
    assert not np.array_equal(dots(second), before[1])
    assert not first.locator("path").is_visible()
    assert second.locator("path").is_visible()
    assert "needs JavaScript" not in page.inner_text("body")


def test_stride_time_and_speed(open_page, cycle):
    page = open_page(cycle._repr_html_())
    page.get_by_label("Speed").select_option("0.5")
    frame = page.evaluate("""() => {
        const player = document.querySelector(".gaitstyle-player");
        const frame = player.querySelector("input"), play = player.querySelector("button");
        frame.value = 0; frame.oninput(); player.tick(0); play.click(); player.tick(1210);
        return frame.valueAsNumber;
    }""")
    assert frame == 25


def test_plays_when_a_notebook_inserts_or_moves_it(open_page, cycle):
    page = open_page("<p>A notebook</p>")
    page.evaluate(
        "html => document.body.append(document.createRange().createContextualFragment(html))",
        cycle._repr_html_(),
    )
    dots(page)
    page.evaluate("document.querySelector('p').append(document.querySelector('[data-settings]'))")
    before = dots(page)
    wait_frames(page)
    assert len(before) == 15
    assert not np.array_equal(dots(page), before)


def test_two_dimensions_and_unseen_joints(open_page, cycle):
    image = cycle.project(90).positions.copy()
    image[:, 4] = np.nan
    image[8, 0] = np.nan
    page = open_page(walkers_html([Walker(image, bones(gs.JOINTS))], 1.1))
    page.get_by_label("Frame").fill("7")
    assert_same_picture(dots(page), np.delete(image[7], 4, axis=0))
    assert page.get_attribute("path", "d").count("M") == 13
    page.get_by_label("Frame").fill("8")
    assert len(dots(page)) == 13


def test_sliders_add_their_change_and_labels_stay_text(open_page, cycle):
    label = "</script><img src=x onerror=alert(1)>\"'é"
    change = np.random.default_rng(1).normal(size=cycle.positions.shape) * 30
    sliders = [Slider(label, label, change, ends=(label, "=1+1"))]
    page = open_page(document(label, walkers_html([Walker(cycle.positions)], 1.1, sliders=sliders)))
    page.get_by_label("Frame").fill("3")
    page.locator(".panel input").first.fill("-1.5")
    page.get_by_label("Azimuth").fill("-120")
    moved = cycle.replace(positions=cycle.positions - 1.5 * change)
    assert_same_picture(dots(page), moved.project(-120, 10).positions[3])
    assert page.title() == label
    assert page.inner_text(".panel").count(label) == 3

    page.get_by_role("button", name="Reset").click()
    assert_same_picture(dots(page), cycle.project(40, 10).positions[3])


@pytest.mark.parametrize("n_frames", [1, 50, 355, 5000])
def test_a_walker_of_any_length_is_under_60_kb(cycle, n_frames):
    assert len(cycle.resample(n_frames)._repr_html_().encode()) < 60_000


@pytest.mark.parametrize("value", [0.0, np.nan])
def test_a_cycle_with_nothing_to_show_still_displays(open_page, value):
    page = open_page(gs.Cycle(np.full((5, 1, 3), value), ["head"])._repr_html_())
    assert len(dots(page)) == (value == 0)


def test_buttons_and_arrow_keys_step_through_numbered_frames(open_page, cycle):
    page = open_page(cycle._repr_html_())
    page.get_by_label("Frame").fill("0")
    page.get_by_role("button", name="Step back").click()
    assert page.inner_text(".number") == "frame 49, 98%"
    page.locator(".stage").click()
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    assert page.inner_text(".number") == "frame 2, 4%"
    assert_same_picture(dots(page), cycle.project(40, 10).positions[2])
