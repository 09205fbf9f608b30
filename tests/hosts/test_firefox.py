"""The main uses of each page in a stock Firefox, which Playwright cannot drive."""

import json
import shutil
import subprocess
import time

import numpy as np
import pytest

import gaitstyle as gs

driver = pytest.importorskip("marionette_driver", reason="needs pip install marionette_driver")

PATIENCE = 180  # seconds; only a broken run waits that long
RIGHT_ARROW = "\ue014"  # in WebDriver's spelling


def wait(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def firefox(tmp_path_factory, downloads):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("needs a real browser: put firefox on the PATH")
    profile = tmp_path_factory.mktemp("profile")
    preferences = {
        "marionette.port": 0,  # any free one
        "network.dns.disabled": True,
        "browser.download.folderList": 2,  # the folder below
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
        "full-screen-api.enabled": False,  # its transition would race with the keys
    }
    lines = [f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items()]
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command) as process:
        try:
            port = profile / "MarionetteActivePort"
            wait(lambda: process.poll() is not None or (port.exists() and port.read_text()))
            client = driver.marionette.Marionette(port=int(port.read_text()))
            client.start_session()
            client.timeout.implicit = PATIENCE
            yield client
            client.delete_session()
        finally:
            process.terminate()


def find(firefox, selector):
    return firefox.find_element("css selector", selector)


def click(firefox, text):
    firefox.find_element("xpath", f"//button[text()='{text}']").click()


def test_the_player_draws_and_steps(firefox, tmp_path):
    cycles = gs.synthesis.make_walkers(2).cycles
    gs.plotting.play(cycles, ["<b>", "two"]).save(tmp_path / "player.html")
    firefox.navigate((tmp_path / "player.html").as_uri())
    wait(lambda: not find(firefox, ".number").text.startswith("frame 0,"))
    click(firefox, "Pause")
    frame = (int(find(firefox, "input").get_property("value")) + 1) % 50
    find(firefox, ".stage").send_keys(RIGHT_ARROW)
    assert find(firefox, ".number").text.startswith(f"frame {frame},")
    assert find(firefox, "figcaption").text == "<b>"

    circles = firefox.find_elements("css selector", "figure + figure circle")
    dots = np.array([[dot.get_attribute(axis) for axis in ("cx", "cy")] for dot in circles], float)
    assert circles[-1].rect["y"] - circles[0].rect["y"] > 200  # from head to ankle, in pixels
    image = cycles[1].project(40, 10).positions[frame] * [1, -1]
    dots, image = dots - dots.mean(axis=0), image - image.mean(axis=0)
    np.testing.assert_allclose(dots / dots.std(), image / image.std(), atol=1e-3)


def test_the_explorers_slider_changes_the_walker(firefox, tmp_path):
    cycles, people = gs.synthesis.make_walkers(12)
    gs.plotting.explore(gs.ExpressiveRegressor().fit(cycles, people.age)).save(tmp_path / "e.html")
    firefox.navigate((tmp_path / "e.html").as_uri())
    click(firefox, "Pause")
    before = find(firefox, "path").get_attribute("d")
    find(firefox, "[aria-label=age]").send_keys(RIGHT_ARROW * 100)
    assert float(find(firefox, "output").text) == pytest.approx(people.age.max(), abs=0.5)
    assert find(firefox, "path").get_attribute("d") != before


def test_a_run_survives_a_reload_and_is_collected(firefox, downloads, tmp_path):
    cycles = gs.synthesis.make_walkers(2).cycles
    gs.perception.write_experiment(cycles, tmp_path / "experiment.html")
    firefox.navigate((tmp_path / "experiment.html").as_uri())
    for key in "fm":
        firefox.refresh()
        find(firefox, "input").send_keys("P07")
        click(firefox, "Start")
        if key == "m":
            click(firefox, "Continue")
        wait(lambda: find(firefox, ".room").value_of_css_property("visibility") == "visible")
        firefox.actions.sequence("key", "keyboard").key_down(key).key_up(key).perform()
    assert find(firefox, "h1").text == "Thank you"

    firefox.refresh()
    find(firefox, "input").send_keys("#experimenter")
    click(firefox, "Start")
    click(firefox, "Download")
    (path,) = wait(lambda: [file for file in downloads.glob("*.csv") if file.stat().st_size])
    votes = gs.perception.read_votes(path)
    assert votes.answer.tolist() == ["female", "male"]
    assert votes.flag[1] == "resumed"
