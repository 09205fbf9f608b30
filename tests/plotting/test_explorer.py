import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

import gaitstyle as gs
from gaitstyle.plotting import explore


@pytest.fixture(scope="module")
def walkers():
    return gs.synthesis.make_walkers(18)


def assert_shows(page, cycle, view=(40, 10)):
    """The dots, paused at frame 5, are the cycle's projection, up to position and size."""
    page.get_by_label("Frame").fill("5")
    script = "dots => dots.map(dot => [dot.cx.baseVal.value, -dot.cy.baseVal.value])"
    dots = np.array(page.locator("circle").evaluate_all(script))
    image = (cycle.project(*view) if cycle.n_dims == 3 else cycle).positions[5]
    dots, image = dots - dots.mean(axis=0), image - image.mean(axis=0)
    np.testing.assert_allclose(dots / dots.std(), image / image.std(), atol=1e-3)


def test_sliders_give_the_models_own_walkers(open_page, walkers, tmp_path):
    cycles, people = walkers
    model = gs.EigenwalkerModel().fit(cycles)
    sex = gs.ExpressiveClassifier().fit(cycles, people.sex)
    speed = gs.ExpressiveRegressor().fit(cycles, 100 * people.speed)
    explore(model, {"sex": sex, "speed": speed}, n_eigenwalkers=3).save(tmp_path / "saved.html")
    page = open_page((tmp_path / "saved.html").read_text())
    signature = np.zeros((1, len(model.explained_variance_)))
    assert_shows(page, model.inverse_transform(signature)[0])

    sliders = page.locator(".panel input")
    assert sliders.count() == 3 + 2 + 2
    sliders.nth(1).fill("2")
    signature[0, 1] = 2 * model.explained_variance_[1] ** 0.5
    walker = model.inverse_transform(signature)[0]
    assert_shows(page, walker)

    sliders.nth(3).fill("-3")
    sliders.nth(4).fill(str(round(100 * people.speed.mean()) + 20))
    page.get_by_label("Azimuth").fill("90")
    page.get_by_label("Elevation").fill("25")
    step = round(100 * people.speed.mean()) + 20 - 100 * people.speed.mean()
    walker = gs.synthesis.apply_style(gs.synthesis.apply_style(walker, sex, -1.5), speed, step)
    assert_shows(page, walker, (90, 25))
    shown = float(page.locator("output").nth(4).inner_text())
    assert shown == pytest.approx(100 * people.speed.mean() + step, abs=0.5)


def test_a_class_slider_reaches_its_prototype_in_two_dimensions(open_page, walkers):
    frontal = [cycle.select(gs.core.DAVIS_GAO_JOINTS).project() for cycle in walkers.cycles]
    labels = ["</script>", "=1+1", "a $b$"]
    pipeline = make_pipeline(gs.ExpressiveClassifier()).fit(frontal, labels * 6)
    page = open_page(explore(pipeline)._repr_html_())
    page.get_by_label("=1+1").fill("1")
    assert_shows(page, gs.synthesis.blend(frontal[1::3]))
    assert page.locator("label > span").all_inner_texts() == labels


def test_a_style_with_other_frames_and_joints_fits_one_walker(open_page, walkers):
    cycles, people = walkers
    fewer = [cycle.select(gs.core.DAVIS_GAO_JOINTS).resample(20) for cycle in cycles]
    sex = gs.ExpressiveClassifier().fit(fewer, people.sex)
    page = open_page(explore(cycles[0], {"sex": sex}).html)
    page.locator(".panel input").first.fill("2")
    assert_shows(page, gs.synthesis.apply_style(cycles[0], sex))


def test_two_classes_of_unequal_size_have_their_prototypes_at_one(open_page, walkers):
    model = gs.ExpressiveClassifier().fit(walkers.cycles, ["a"] * 4 + ["b"] * 14)
    page = open_page(explore(model).html)
    for value, prototype in zip(["-1", "1"], model.prototypes_, strict=True):
        page.locator(".panel input").first.fill(value)
        assert_shows(page, gs.Cycle(prototype, model.names_))


@pytest.fixture(scope="module")
def saved(walkers, tmp_path_factory):
    path = tmp_path_factory.mktemp("explorer") / "saved.html"
    explore(gs.EigenwalkerModel().fit(walkers.cycles), n_eigenwalkers=12).save(path, text="<b>$")
    return path.read_text("utf-8")


def test_a_grades_slider_has_its_columns_name_and_range(open_page, walkers, tmp_path):
    ages = pd.Series([21, 64, *range(25, 41)], name="age")
    gs.save(gs.ExpressiveRegressor().fit(walkers.cycles, ages), tmp_path / "age.gait")
    slider = open_page(explore(gs.load(tmp_path / "age.gait")).html).get_by_label("age", exact=True)
    assert [slider.get_attribute(end) for end in ("min", "max")] == ["21", "64"]


def test_a_saved_page_explains_itself_and_fills_a_desktop(open_page, saved):
    page = open_page(saved)
    page.set_viewport_size({"width": 1600, "height": 900})
    assert page.inner_text("h1") == page.title() == "Walker explorer"
    assert page.inner_text("main > p") == "<b>$"
    assert "standard deviations" in page.inner_text(".panel")
    box = page.locator(".gaitstyle-player").bounding_box()
    assert box["x"] + box["width"] / 2 == pytest.approx(800, abs=10)
    assert page.locator("svg").bounding_box()["height"] > 600


def test_on_a_phone_the_sliders_use_the_screen_and_the_walker_stays_in_sight(open_page, saved):
    page = open_page(saved)
    page.set_viewport_size({"width": 390, "height": 720})
    assert page.locator(".panel").evaluate("panel => panel.scrollHeight == panel.clientHeight")
    page.get_by_label("Elevation").scroll_into_view_if_needed()
    assert page.locator("svg").bounding_box()["y"] >= 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize(("right", "down", "moves"), [(0, -10, False), (-10, 0, True)])
def test_only_a_sideways_swipe_moves_a_slider(open_page, saved, right, down, moves):
    page = open_page(saved)
    page.set_viewport_size({"width": 390, "height": 720})
    screen = page.context.new_cdp_session(page)
    screen.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    page.reload()
    slider = page.locator(".panel input").first
    box = slider.bounding_box()
    x, y = box["x"] + 0.9 * box["width"], box["y"] + box["height"] / 2
    page.evaluate("void addEventListener('touchend', () => window.lifted = true)")
    for step in range(6):
        finger = [{"x": x + step * right, "y": y + step * down}]
        kind = "touchMove" if step else "touchStart"
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": finger})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_function("() => window.lifted")
    assert (slider.input_value() != "0") == moves


def test_refusals(walkers):
    cycles, people = walkers
    frontal = gs.ExpressiveClassifier().fit([cycle.project() for cycle in cycles], people.sex)
    with pytest.raises(gs.GaitError, match="'sex' was learned in 2-D"):
        explore(cycles[0], {"sex": frontal})
    with pytest.raises(gs.GaitError, match="must name each model"):
        explore(cycles[0], [frontal])
    with pytest.raises(gs.GaitError, match="no folder"):
        explore(cycles[0]).save("absent/explorer.html")
    with pytest.raises(gs.GaitError, match="got a list"):
        explore(cycles)
    for model in (gs.EigenwalkerModel(), gs.ExpressiveClassifier()):
        with pytest.raises(NotFittedError):
            explore(model)


def test_without_the_plot_extra_only_figures_ask_for_it():
    script = """
import sys
sys.modules["matplotlib"] = sys.modules["PIL"] = None
import gaitstyle as gs
cycles = gs.synthesis.make_walkers(6).cycles
print(len(gs.plotting.explore(gs.EigenwalkerModel().fit(cycles)).html) > 1000, flush=True)
gs.plotting.plot_poses(cycles[0])
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout.strip() == "True"
    assert "pip install matplotlib" in run.stderr.splitlines()[-1]
