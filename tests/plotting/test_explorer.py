import subprocess
import sys

import numpy as np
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


def test_on_a_phone_the_walker_stays_in_sight_of_the_last_slider(open_page, walkers):
    page = open_page(explore(gs.EigenwalkerModel().fit(walkers.cycles), n_eigenwalkers=12).html)
    page.set_viewport_size({"width": 360, "height": 640})
    page.get_by_label("Elevation").scroll_into_view_if_needed()
    assert page.locator("svg").bounding_box()["y"] >= 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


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
