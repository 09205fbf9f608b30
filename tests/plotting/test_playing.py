import numpy as np
import pytest

import gaitstyle as gs
from gaitstyle.player import document
from gaitstyle.plotting import play


@pytest.fixture(scope="module")
def cycles():
    return gs.synthesis.make_walkers(7).cycles


def pictures(page):
    script = """all => all.map(svg => [...svg.querySelectorAll("circle")]
        .map(dot => [dot.cx.baseVal.value, -dot.cy.baseVal.value]))"""
    return [np.array(dots) for dots in page.locator("svg").evaluate_all(script)]


def test_walkers_are_in_step_to_scale_and_on_one_floor(open_page, cycles):
    small = cycles[0].replace(positions=cycles[0].positions / 2 + 300, duration=3).resample(100)
    captions = ["</figcaption><img src=x>", 2]
    page = open_page(play([cycles[0], small], captions, azimuth=90, elevation=0).html)
    page.get_by_label("Frame").fill("34")
    large, half = pictures(page)
    side = cycles[0].project(90).positions
    scale = np.ptp(large[:, 1]) / np.ptp(side[17, :, 1])
    np.testing.assert_allclose(large - large[0], scale * (side[17] - side[17, 0]), atol=1e-3)
    floor = [0, large[0, 1] - scale * (side[17, 0, 1] - side[..., 1].min())]
    np.testing.assert_allclose(half - floor, (large - floor) / 2, atol=1e-3)
    assert page.locator("figcaption").all_inner_texts() == list(map(str, captions))


def test_walkers_without_a_common_unit_are_equally_tall(open_page, cycles):
    pixels = gs.Cycle(cycles[0].project(40, 10).positions / 30, gs.JOINTS, unit="px")
    page = open_page(play({"lab": cycles[0], "video": pixels}).html)
    lab, video = pictures(page)
    assert np.ptp(video[:, 1]) == pytest.approx(np.ptp(lab[:, 1]), rel=0.05)


def test_a_page_of_many_players_has_one_script_and_prints_stills(open_page, cycles):
    html = document("Many", play(cycles).html * 10)
    assert html.count("<script>") == html.count("<style") == 1
    page = open_page(html)
    page.set_viewport_size({"width": 390, "height": 720})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.emulate_media(media="print")
    assert [np.ptp(dots[:, 1]) > 0.6 for dots in pictures(page)] == [True] * 70
    assert page.locator("button:visible, input:visible").count() == 0


def test_a_study_names_its_walkers_and_other_input_is_refused(cycles):
    assert "P02_1" in play(gs.datasets.make_study(2)).html
    with pytest.raises(gs.InputError, match="one caption for each of 7"):
        play(cycles, ["a"])
    for nothing in ([], {}, "walks", [gs.synthesis.unroll(cycles[0], 2, 50)]):
        with pytest.raises(gs.InputError):
            play(nothing)
