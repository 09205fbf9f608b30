import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import gaitstyle as gs
from gaitstyle import cli


@pytest.fixture
def run(capsys, caplog):
    """Run the command; return its exit code, and all that it printed."""
    caplog.set_level("WARNING", "gaitstyle")  # undoes the command's own setting afterwards

    def run(line):
        code = 0
        try:
            cli.main(["report", *shlex.split(line), "--permutations", "19"])
        except SystemExit as stop:
            code = stop.code
        return code, "".join(capsys.readouterr())

    return run


def test_help_loads_no_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "gaitstyle", "report", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--person-from" in done.stdout
    assert not re.search("numpy|pandas|matplotlib", done.stderr)


def test_without_a_folder_the_walkers_are_simulated(run, tmp_path, read_page):
    code, text = run(f"--covariates -o {tmp_path}/a.html")
    assert code == 0
    assert "Gait report: sex (simulated)" in text
    markup = read_page(tmp_path / "a.html").markup
    assert "<b>Left out" not in markup
    assert str(tmp_path) not in markup


def test_its_advice_can_be_followed(run, write_study, read_page):
    write_study(6, 1, "clip{}.trc")
    code, text = run("walks --labels people.csv --column Sex --id-column FILE")
    assert code == 0
    assert "Nothing was compared" in text
    [advice] = re.findall(r'(--person-from ".*") gives 6 people', text)
    assert advice in read_page(Path("report.html")).text
    assert "balanced" in run(f"walks --labels people.csv --column sex {advice} --covariates")[1]


def test_the_page_shows_no_folder_of_this_machine(run, write_study, read_page, tmp_path):
    write_study(2, 1, "P{}.trc")
    line = (
        f"../{tmp_path.name}/walks --labels={tmp_path}/people.csv -o{tmp_path}/a.html --title /a/b"
    )
    assert run(line)[0] == 0
    shown = "gaitstyle report walks --labels=people.csv -oa.html --title /a/b"
    assert shown in read_page(Path("a.html")).text
    assert tmp_path.name not in read_page(Path("a.html")).markup


def test_video_keypoints(run, write_study, read_page):
    write_study(4, 2, "P{}_{}.csv", view=(70, 0))
    assert run("walks --labels people.csv --column sex")[0] == 0
    page = read_page(Path("report.html"))
    assert "8 walks of 4 people, in 2-D" in page.text
    assert "cannot give them: speed" in page.text
    assert "not adjusted for speed" in page.text
    assert "It takes 3-D walks" in page.section("bodies")
    study, model = gs.load_study("walks"), gs.EigenwalkerModel.pretrained()
    own = gs.evaluation.identification(study, model=model).rank1
    assert f"right name in {own:.0%}" in page.text


def test_a_single_file_and_a_folder_of_nothing_usable(run, write_study, read_page):
    write_study(2, 1, "walk[{}].trc")
    assert "1 walk" in run("'walks/walk[0].trc'")[1]
    assert "Error: people.csv holds no recording" in run("people.csv")[1]
    assert "1 walk" in read_page(Path("report.html")).text
    for file in Path("walks").iterdir():
        file.write_text("damaged")
    code, text = run("walks")
    assert code == 1
    assert "no file gave a walk" in text
    assert "2 files left out, unreadable" in read_page(Path("report.html")).text


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("wakls", 1, "wakls is not a folder"),
        ("walks --labels poeple.csv", 1, "poeple.csv is neither in"),
        ("walks --labels people.csv --column mood", 1, "no column 'mood'; there are .*sex, age"),
        ("walks --pattern *.c3d", 1, '--pattern "\\*.c3d" fits none'),
        ("walks --labels people.csv -o people.csv", 1, "ends in .html"),
        ("walks -o nowhere/report.html", 1, "there is no folder nowhere"),
        ("walks --rate -3", 1, "--rate must be"),
        ("walks --unit furlong", 1, "unit"),
        ("walks --gait hopping", 1, "gait"),
        ("walks --column sex", 2, "--labels"),
        ("walks --jobs 0", 2, "--jobs"),
        ("walks --rate fast", 2, "--rate"),
        ("--labels people.csv", 2, "FOLDER"),
    ],
)
def test_a_mistake_is_one_line_before_any_work(run, write_study, monkeypatch, line, code, message):
    write_study(1, 1, "P{}.trc")
    monkeypatch.setattr(gs.io, "read", lambda *_, **__: pytest.fail("It read a recording."))
    found, text = run(line)
    assert found == code
    assert re.fullmatch(f"Error: .*{message}.*\n", text)
    assert not Path("report.html").exists()


def test_a_missing_extra_is_one_line(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    code, text = run("")
    assert code == 1
    assert re.fullmatch("Error: .*pip install matplotlib.*\n", text)


@pytest.mark.parametrize(
    ("advice", "spelt"),
    [
        ("Pass rate=, in frames a second.", "Pass --rate, in frames a second."),
        ("uniform=False keeps it.", "--no-uniform keeps it."),
        ("and preprocessor=GaitPreprocessor(gait='running') makes", 'and --gait "running" makes'),
        ('Pass GaitPreprocessor(camera={"y_axis": "up"}) if', 'Pass --y-axis "up" if'),
        ("followed; person=1 is the next.", "followed; --person 1 is the next."),
        ("A duplicate of rate=100_walk.c3d.", "A duplicate of rate=100_walk.c3d."),
    ],
)
def test_advice_names_options_that_exist(run, advice, spelt):
    assert gs.report.for_command_line(advice) == spelt
    assert all(option in run("--help")[1] for option in re.findall(r"--[\w-]+", spelt))
