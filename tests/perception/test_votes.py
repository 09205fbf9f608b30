import pandas as pd
import pytest

import gaitstyle as gs
from gaitstyle.perception import perceived_labels, read_votes

LONG = "w1,o1,F\nw2,o1,M\nw1,o2,F\nw2,o2,F\nw1,o3,M\n"
SAME_VOTES = {
    "long": "walker,observer,answer\n" + LONG,
    "other names": "Stimulus ID,Participant,Response\n" + LONG,
    "walkers as subjects": "subject,rater,response\n" + LONG,
    "with a total": "walker,Ann,Bo,Cy\nw1,F,F,M\nw2,M,\uff26,\nTotal,2,2,1\n",
    "PsychoPy": "stimulus,participant,key_resp.keys\n" + LONG + "w2,o3,None\n",
    "unnamed answer": "clip,rater,sex\n" + LONG,
    "more columns": "rt,response,sex,subject,video\n1,F,F,a,w1\n2,M,M,a,w2\n"
    "1,F,F,b,w1\n3,F,M,b,w2\n1,M,F,c,w1\n9,,M,c,w2\n",
    "wide": "walker,Ann,Bo,Cy\nw1,F,F,M\nw2,M,F,\n",
    "wide with facts": "walker,True sex,age,Ann,Bo,Cy,Notes\nw1,F,31,F,F,M,\nw2,M,40,M,F,,limps\n",
    "wide by headers": "id,rater 1,rater 2,rater 3\nw1,F,F,M\nw2,M,F,n/a\n",
    "a row an observer": "observer,w1,w2\nAnn,F,M\nBo,F,F\nCy,M,\n",
    "a survey form": "Timestamp,w1,w2\n10:01,F,M\n10:07,F,F\n10:09,M,?\n",
    "as typed": "Votes of May;;;\n\nWalker;Ann;Bo;Cy\n w1 ;F;f ;M\n;;;\nw2;M;F;-\n",
}


@pytest.fixture
def saved(tmp_path):
    def save(text, name="votes.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


@pytest.mark.parametrize("layout", SAME_VOTES)
def test_every_layout_gives_the_same_votes(saved, layout):
    seen = perceived_labels(saved(SAME_VOTES[layout]))
    assert seen.classes == ["F", "M"]
    assert seen.consistency.to_dict() == pytest.approx({"w1": -1 / 3, "w2": 0})
    assert seen.n_observers.tolist() == [3, 2]


@pytest.mark.parametrize(
    ("minus", "plus"),
    [
        *[(minus, "1") for minus in ("1-", "- 1", "\u20131", "\u22121", "1.0-")],
        ("1-", "1+"),
        ("-", "+"),
        ("female", "Male"),
    ],
)
@pytest.mark.parametrize("layout", ["long", "wide"])
def test_spelling_does_not_change_the_sign(saved, layout, minus, plus):
    seen = perceived_labels(saved(SAME_VOTES[layout].replace("F", minus).replace("M", plus)))
    assert seen.consistency.to_dict() == pytest.approx({"w1": -1 / 3, "w2": 0})
    assert f"+1 for {plus if plus.isalpha() else 1}" in repr(seen)


def test_named_columns(saved):
    votes = read_votes(saved("a,b,c\n" + LONG), walker="A", observer="b", answer="c")
    assert votes.iloc[1].to_dict() == {"walker": "w2", "observer": "o1", "answer": "M"}
    wide = saved("id,Ann,Bo,code\n007,F,M,x\n008,M,F,y\n")
    assert (
        read_votes(wide, walker="id", ignore=["code"]).walker.tolist() == ["007"] * 2 + ["008"] * 2
    )


def test_a_file_an_observer(saved, tmp_path):
    first = saved("stimulus,response\nw1,-1\nw2,+1\n", "ann.csv")
    saved("stimulus,response\nw2,1.0\nw1,1\n", "bo.csv")
    saved("not a table", "._ann.csv")
    seen = perceived_labels([tmp_path, first])
    assert seen.classes == [-1, 1]
    assert seen.to_frame()[["consistency", "n_observers"]].to_numpy().tolist() == [[0, 2], [1, 2]]


def test_a_data_frame_is_read_and_left_unchanged():
    wide = pd.DataFrame({"Ann": [1, -1], "Bo": [1, None]}, pd.Index([7, 8], name="walker"))
    before = wide.copy()
    assert perceived_labels(wide).consistency.to_dict() == {7: 1, 8: -1}
    pd.testing.assert_frame_equal(wide, before)
    pd.testing.assert_frame_equal(read_votes(read_votes(wide)), read_votes(wide))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,Ann,Bo\na,F,M\nb,M,M\n", "cannot tell walkers"),
        ("rater 1,rater 2,rater 3\nF,F,M\nM,M,F\n", "cannot tell walkers"),
        ("walker,answer,count\nw1,F,3\nw1,M,1\n", "count votes"),
        ("walker,observer,answer,response\nw1,o1,F,M\n", "pass answer="),
        ("walker,observer,answer\nw1,o1,F\n,o2,M\n", "no walker"),
        ("walker,Ann,Bo,shoe\nw1,F,M,38\nw2,M,F,44\n", r"\['shoe'\] hold other values"),
        ("walker,Ann,Bo,Cy\nw1,F,M,male\nw2,M,F,female\n", r"\['Cy'\] hold other values"),
        ("walker,R1,R2,Geschlecht\nw1,F,M,F\nw2,M,F,M\n", r"\['Geschlecht'\] are named unlike"),
        ("walker,Ann,Bo,Sex at birth\nw1,F,M,F\nw2,M,F,M\n", "'Sex at birth'. are named unlike"),
        ("walker,female,male\nw1,3,2\nw2,2,3\nw3,0,5\nw4,5,0\n", "count votes"),
        ("walker,observer,answer\nw1,o1,\n", "no answers"),
    ],
)
def test_an_unclear_table_is_refused_with_the_cause(saved, text, message):
    with pytest.raises(gs.GaitError, match=message):
        read_votes(saved(text))


def test_true_and_false_under_an_unnamed_index():
    wide = pd.DataFrame({"o1": [True, False], "o2": [True, True]}, ["a", "b"])
    assert perceived_labels(wide).consistency.to_dict() == {"a": 1, "b": 0}


def test_no_files(tmp_path):
    for source in (tmp_path, tmp_path / "absent.csv", [], 3):
        with pytest.raises(gs.GaitError):
            read_votes(source)


def test_runs_under_one_name_are_one_observer_unless_told(tmp_path, caplog):
    """These are files of release 0.1.0, whose page began a second run after a reload."""
    header = "experiment,observer,name,trial,walker,answer,reaction_time,input\n"
    for run, name in enumerate(["P07", "p 07", "?", "?", ""]):
        row = f"e1,o{run},{name},1,w1,{'male' if run else 'female'},0.5,keyboard\n"
        (tmp_path / f"{run}.csv").write_text(header + row)
    votes = read_votes(tmp_path)
    assert votes.observer.tolist() == ["P07", "P07", "o2", "o3", "o4"]
    assert "Several runs bear the name P07" in caplog.text
    seen = gs.perception.perceived_labels(votes, ["w1"])
    assert (seen.n_observers.item(), seen.consistency.item()) == (4, 0.75)
    apart = gs.perception.perceived_labels(votes.assign(observer=votes.run), ["w1"])
    assert apart.n_observers.item() == 5
