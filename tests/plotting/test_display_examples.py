import re
import runpy
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import gaitstyle as gs

pytest.importorskip("matplotlib").use("agg")

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def paper_figures():
    main = runpy.run_path(str(EXAMPLES / "paper_figures.py"))["main"]

    def run(out, *arguments):
        main([*map(str, arguments), "--out", str(out), "--step", "30", "--format", "svg"])
        return sorted(path.name for path in out.iterdir())

    return run


def test_paper_figures_of_simulated_walkers(paper_figures, tmp_path):
    names = paper_figures(tmp_path)
    assert [name.split("-")[2] for name in names] == list("2345671")
    assert all("Simulated" in (tmp_path / name).read_text("utf-8") for name in names)


def test_paper_figures_of_a_study_lead_to_its_experiment(paper_figures, tmp_path):
    cycles, people = gs.synthesis.make_walkers(12)
    (tmp_path / "walks").mkdir()
    for cycle, person in zip(cycles, people.person, strict=True):
        gs.write(gs.synthesis.unroll(cycle, 4, 30), tmp_path / "walks" / f"{person}.trc")
    people.to_csv(tmp_path / "people.csv", index=False)
    study = tmp_path / "walks", tmp_path / "people.csv", "sex"
    names = paper_figures(tmp_path / "out", *study)
    assert len(names) == 5
    assert "experiment.html" in names

    ids = gs.perception.walker_ids(gs.load_study(study[0], labels=study[1]).cycles)
    assert all(name in (tmp_path / "out" / "experiment.html").read_text() for name in ids)
    votes = pd.DataFrame(
        {"experiment": "e1", "observer": "o1", "walker": ids, "answer": people.sex}
    )
    votes.to_csv(tmp_path / "votes.csv", index=False)
    assert len(paper_figures(tmp_path / "voted", *study, "--votes", tmp_path / "votes.csv")) == 7


def test_the_stimuli_share_one_length_and_size(tmp_path):
    runpy.run_path(str(EXAMPLES / "stimuli.py"))["main"](tmp_path)
    arrays = {path.stem: np.load(path) for path in tmp_path.glob("*.npy")}
    assert len(arrays) == len(list(tmp_path.glob("*.gif"))) == 10
    assert {len(dots) for dots in arrays.values()} == {72}  # 1.2 s at 60 Hz
    boxes = [np.ptp(arrays[name], axis=(0, 1)) for name in ("average", "scrambled", "inverted")]
    np.testing.assert_allclose(boxes, [boxes[0]] * 3, atol=0.005)


def test_the_readme_animation_is_small_and_moves(tmp_path):
    path = tmp_path / "walkers.gif"
    runpy.run_path(str(EXAMPLES / "readme_animation.py"))["main"](path)
    assert path.stat().st_size < 300_000
    with Image.open(path) as gif:
        assert gif.n_frames > 40


def test_each_example_of_the_gallery_draws_one_figure():
    import matplotlib.pyplot as plt

    page = (EXAMPLES.parent / "docs" / "gallery.md").read_text("utf-8")
    blocks = re.findall(r":context: close-figs\n(.*?)```", page, re.DOTALL)
    assert len(blocks) == page.count(".. plot::") > 0
    assert len(set(re.findall(r":filename-prefix: (.*)", page))) == len(blocks)
    names = {}
    plt.close("all")
    for block in blocks:
        exec(textwrap.dedent(block), names)
        assert len(plt.get_fignums()) == 1
        plt.close("all")
    assert all(f"`{path.name}`" in page for path in EXAMPLES.glob("[a-z]*.*"))


def test_the_tutorial_runs_from_files_to_a_report_of_a_number(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(EXAMPLES / "tutorial.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    cycles, people = gs.synthesis.make_walkers(8)
    for cycle, person in zip(cycles, people.person, strict=True):
        gs.write(gs.synthesis.unroll(cycle, 3, 30), tmp_path / f"{person}.trc")
    people.to_csv(tmp_path / "people.csv", index=False)
    notebook.cells[1].source += '\nFOLDER, TABLE, COLUMN = ".", "people.csv", "age"'
    nbclient.execute(notebook, cwd=str(tmp_path))

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("<gaitstyle-player" in str(output.get("data")) for output in outputs)
    assert "Predicted age" in (tmp_path / "report.html").read_text("utf-8")
