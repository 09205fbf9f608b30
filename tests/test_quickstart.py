import re
import runpy
import sys
from pathlib import Path

import pytest

SCRIPT = str(Path(__file__).parents[1] / "examples/quickstart.py")


@pytest.fixture
def run(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "matplotlib", None)  # It needs no extra.

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", [SCRIPT, *map(str, arguments)])
        runpy.run_path(SCRIPT, run_name="__main__")
        return " ".join(capsys.readouterr().out.split())

    return run


def percent(after, text):
    return float(re.search(rf"{after} (\d+)%", text)[1])


def test_without_arguments(run):
    text = run()
    assert "simulated" in text
    assert percent("balanced accuracy is", text) > 70
    assert percent("right name in", text) > 70


def test_a_mistake_ends_in_one_line(run):
    with pytest.raises(SystemExit, match=r"^Error: wakls is not a folder"):
        run("wakls", "people.csv", "sex")


def test_a_real_lab(run, data):
    text = run(data / "schreiber/walks", data / "schreiber/anthropometrics.csv", "Gender")
    assert "36 walks of 18 people" in text
    assert "no gait: 18" in text
    assert percent("right name in", text) > 70
