import numpy as np
import pytest

import gaitstyle as gs
from gaitstyle.perception import experiment_html, perceived_labels, walker_ids, write_experiment


@pytest.fixture(scope="module")
def walkers():
    return gs.synthesis.make_walkers(10, random_state=0)


def test_the_page_is_the_same_for_any_order_size_and_pace(walkers, tmp_path):
    cycles = walkers.cycles
    ids = write_experiment(cycles, tmp_path / "page.html")
    disguised = [cycle.replace(positions=2 * cycle.positions, duration=3) for cycle in cycles[::-1]]
    assert experiment_html(disguised) == (tmp_path / "page.html").read_text()
    assert walker_ids(disguised) == ids[::-1]


def test_cycles_may_come_one_by_one_but_the_folder_must_exist(walkers, tmp_path):
    assert write_experiment(iter(walkers.cycles), tmp_path / "a.html") == walker_ids(walkers.cycles)
    with pytest.raises(gs.GaitError, match="no folder"):
        write_experiment(walkers.cycles, tmp_path / "absent" / "a.html")


def test_a_study_is_shown_and_its_answers_find_their_cycles(tmp_path):
    study = gs.datasets.make_study(2)
    ids = write_experiment(study, tmp_path / "page.html")
    assert ids == walker_ids(study) == walker_ids(study.cycles)
    assert experiment_html(study) == experiment_html(study.cycles)
    (tmp_path / "votes.csv").write_text(f"walker,answer\n{ids[1]},M\n{ids[0]},F\n")
    assert perceived_labels(tmp_path / "votes.csv", study).labels.tolist() == ["F", "M"]


def test_ids_are_distinct_and_survive_rounding(walkers):
    cycles = walkers.cycles
    assert len(set(walker_ids(cycles + cycles))) == 20
    noisy = np.array([cycle.positions for cycle in cycles]) * (1 + 1e-14) + 1e-11
    assert walker_ids(noisy) == walker_ids(cycles)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keys": {"female": "f", "male": "m"}}, "not a key"),
        ({"keys": {"f": "a", "F": "b"}}, "two or more keys"),
        ({"keys": {"f": "a", "m": "a "}}, "two or more labels"),
        ({"keys": {"f": "a", "m": " "}}, "empty answer"),
        ({"keys": ["f", "m"]}, "must be a dict"),
        ({"duration": 0}, "duration"),
        ({"repetitions": 0}, "repetitions"),
        ({"practice": -1}, "practice"),
        ({"practice": np.ones((1, 5, 13, 3))}, "practice cycles must have the joints"),
        ({"consent": True}, "consent must be the text"),
    ],
)
def test_bad_settings_leave_an_old_page_whole(walkers, tmp_path, options, message):
    (tmp_path / "page.html").write_text("old")
    with pytest.raises(gs.GaitError, match=message):
        write_experiment(walkers.cycles, tmp_path / "page.html", **options)
    assert (tmp_path / "page.html").read_text() == "old"
