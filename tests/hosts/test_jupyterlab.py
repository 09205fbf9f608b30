"""The pages inside a live JupyterLab, which takes keys for itself and sandboxes HTML files."""

import json
import os
import secrets
import subprocess
import sys
import time

import nbformat
import pytest
from nbformat import v4
from nbformat.sign import NotebookNotary

import gaitstyle as gs

pytest.importorskip("jupyterlab", reason="needs JupyterLab: pip install jupyterlab")

PATIENCE = 180  # seconds; only a broken run waits that long
OFFLINE = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("lab")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("jupyter")


@pytest.fixture(scope="module")
def server(browser, folder, home):
    """The address and token of a JupyterLab on loopback that knows nothing of the user's own."""
    token = secrets.token_hex()
    kinds = ["JUPYTER_CONFIG", "JUPYTER_DATA", "JUPYTER_RUNTIME"]
    places = {f"{kind}_DIR": str(home) for kind in kinds} | {"IPYTHONDIR": str(home)}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", *OFFLINE]
    command += ["--ip=127.0.0.1", "--port=0", f"--ServerApp.root_dir={folder}"]
    with subprocess.Popen(command, env=os.environ | places | {"JUPYTER_TOKEN": token}) as process:
        try:
            deadline = time.monotonic() + PATIENCE
            while not list(home.glob("jpserver-*-open.html")):  # written after the address
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
            yield json.loads(next(home.glob("jpserver-*.json")).read_text())["url"], token
        finally:
            process.terminate()


@pytest.fixture
def open_in_lab(browser, server):
    url, token = server
    context = browser.new_context(viewport={"width": 1200, "height": 900})
    context.set_default_timeout(1000 * PATIENCE)
    requests = []
    context.on("request", lambda sent: requests.append(sent.url))

    def open_(name, place=None):
        page = context.new_page()
        place = place or f"lab/workspaces/{secrets.token_hex(4)}/tree"  # with no other file open
        page.goto(f"{url}{place}/{name}?token={token}")
        return page

    yield open_
    context.close()
    assert [sent for sent in requests if not sent.removeprefix("blob:").startswith(url)] == []


def test_outputs_play_and_take_the_arrow_keys(open_in_lab, folder, home):
    study = gs.datasets.make_study(2)
    shown = [gs.plotting.play(study, ["$a$", "<b>"]), study, gs.synthesis.unroll(study[0], 3, 50)]
    outputs = [v4.new_output("display_data", {"text/html": x._repr_html_()}) for x in shown]
    notebook = v4.new_notebook(cells=[v4.new_code_cell(outputs=outputs), v4.new_code_cell()])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, folder / "walkers.ipynb")
    NotebookNotary(data_dir=str(home)).sign(notebook)  # as "Trust Notebook" does
    page = open_in_lab("walkers.ipynb")
    page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]").wait_for()
    players = page.locator(".gaitstyle-player")
    players.nth(2).locator("circle").first.wait_for()
    assert page.locator("figcaption").all_inner_texts()[:4] == ["$a$", "<b>", "P01_1", "P02_1"]

    player = players.first
    player.get_by_label("Frame").fill("10")
    for number, part in enumerate([".stage", "[aria-label='Step forward']"]):
        player.locator(part).click()
        page.keyboard.press("ArrowRight")
        assert player.locator(".number").inner_text().startswith(f"frame {11 + 2 * number},")
    player.get_by_label("Frame").click()
    before = int(player.get_by_label("Frame").input_value())
    page.keyboard.press("ArrowUp")
    assert int(player.get_by_label("Frame").input_value()) == before + 1


def test_the_experiment_starts_in_the_sandbox_and_hands_over_its_answers(open_in_lab, folder):
    cycles = gs.synthesis.make_walkers(2).cycles
    gs.perception.write_experiment(cycles, folder / "experiment.html")
    page = open_in_lab("experiment.html")
    frame = page.frame_locator(".jp-HTMLViewer iframe")
    frame.get_by_text("trust the notebook or the HTML file").wait_for()
    page.get_by_text("Trust HTML").click()
    frame.get_by_text("Downloads may be blocked").wait_for()
    frame.get_by_label("Your name").fill("P07")
    frame.get_by_role("button", name="Start").click()
    for number, key in enumerate("fm", 1):
        frame.get_by_text(f"{number} / 2").wait_for()
        frame.locator("svg").wait_for()
        page.keyboard.press(key)
    frame.get_by_label("Answers").wait_for()
    (folder / "answers.csv").write_text(frame.get_by_label("Answers").input_value())
    votes = gs.perception.read_votes(folder / "answers.csv")
    assert (votes.answer.tolist(), set(votes.observer)) == (["female", "male"], {"P07"})


def test_in_a_tab_of_its_own_the_experiment_says_that_it_cannot_store(open_in_lab, folder):
    gs.perception.write_experiment(gs.synthesis.make_walkers(1).cycles, folder / "tab.html")
    page = open_in_lab("tab.html", place="files")
    assert "cannot store" in page.get_by_role("alert").first.inner_text()
    page.get_by_label("Your name").press("Enter")
    page.locator("svg").wait_for()
    page.keyboard.press("f")
    assert '"female"' in page.get_by_label("Answers").input_value()
