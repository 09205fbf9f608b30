"""Short, long and many blocks of rows take different ways through pandas, to the same numbers."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_limits

import gaitstyle as gs
from gaitstyle.core import ReadError
from gaitstyle.io.text.numbers import GAP_MARKS, is_missing

N_ROWS = 1500
VALUES = np.arange(1, 4 * N_ROWS + 1).reshape(N_ROWS, 2, 2) / 4


@pytest.fixture(params=[500, 10**6], ids=["many short blocks", "one long block"], autouse=True)
def block_size(request, monkeypatch):
    monkeypatch.setattr("gaitstyle.io.text.lines._BLOCK_CHARACTERS", request.param)
    monkeypatch.setattr("gaitstyle.io.text.grid._CELLS_IN_CACHE", 1000)
    with threadpool_limits(2):
        yield


def table(delimiter=",", row="{}"):
    """The text of a table of VALUES, with the row of frame 700 as `row` says."""
    rows = [["note", "frame", "a_x", "a_y", "b_x", "b_y"]]
    rows += [["slow", i, *values] for i, values in enumerate(VALUES.reshape(-1, 4).tolist())]
    lines = [delimiter.join(map(str, cells)) for cells in rows]
    lines[701] = row.format(lines[701])
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(
    "text",
    [
        table(),
        table(" "),
        table("   "),
        table(";").replace(".", ","),
        table(row="\n,,,,,\n{}"),
        table(row="# redone,700,1,1,1,1\n{}"),
        table(row="{},,"),
        table(row='"slow, barefoot",700,700.25,"700.5",\uff1700.75,701'),
    ],
    ids=["clean", "space", "spaces", "commas", "blank", "comment", "padded", "typed"],
)
def test_rows_as_people_save_them(save, text):
    assert_array_equal(gs.read(save("t.csv", text), 30).positions, VALUES)


@pytest.mark.parametrize("row", ["slow,700,700.25,700.5", "slow,700,700.25,700.5,#DIV/0!,-"])
def test_a_short_row_or_a_word_for_nothing_is_a_gap(save, row):
    expected = VALUES.copy()
    expected[700, 1] = np.nan
    assert_array_equal(gs.read(save("t.csv", table(row=row)), 30).positions, expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table(row="\nslow,700,1,oops,1,1"), "line 703, column 4: 'oops'"),
        (table(row="{},5"), "line 702 has more values"),
        (table(" ", row="slow 700 1 1 1"), "line 702 has 5 values where 6"),
        (table()[:-12], "middle of a row"),
    ],
    ids=["word", "long", "short", "cut"],
)
def test_a_fault_is_placed(save, text, cause):
    with pytest.raises(ReadError, match=cause):
        gs.read(save("t.csv", text), 30)


def bare_table(delimiter=","):
    """The lines of a table of VALUES that holds only numbers."""
    rows = [["frame", "a_x", "a_y", "b_x", "b_y"]]
    rows += [[i, *values] for i, values in enumerate(VALUES.reshape(-1, 4).tolist())]
    return [delimiter.join(map(str, cells)) + "\n" for cells in rows]


@pytest.mark.parametrize(("delimiter", "mark"), [(",", "."), (", ", "."), ("\t", "."), (";", ",")])
def test_even_rows_of_numbers_are_parsed_as_they_are(save, monkeypatch, delimiter, mark):
    monkeypatch.delattr("gaitstyle.io.text.grid._Parser._parse_even")
    monkeypatch.delattr("gaitstyle.io.text.grid._Parser._parse_table")
    text = "".join(bare_table(delimiter)).replace(".", mark)
    assert_array_equal(gs.read(save("t.csv", text), 30).positions, VALUES)


def test_a_short_row_and_a_long_one_do_not_pass_for_two_even_ones(save):
    lines = bare_table()
    lines[3:5] = "2,2.25,2.5,2.75\n", "3,3.25,3.5,3.75,4,\n"
    expected = VALUES.copy()
    expected[2, 1] = np.nan
    assert_array_equal(gs.read(save("t.csv", "".join(lines)), 30).positions, expected)


def test_the_first_of_two_faults_is_named(save):
    lines = bare_table()
    lines[700], lines[720] = "699,1,oops,1,1\n", "719,1,later,1,1\n"
    with pytest.raises(ReadError, match="line 701, column 3: 'oops'"):
        gs.read(save("t.csv", "".join(lines)), 30)


def test_labels_that_come_in_another_order_later_keep_their_points(save):
    rows = [f"{i},{name},{i + 1},2\n" for name in ("knee", "hip") for i in range(N_ROWS)]
    rows += [f"{N_ROWS},hip,7,3\n", f"{N_ROWS},knee,7,4\n"]
    recording = gs.read(save("t.csv", "".join(["frame,marker,x,y\n", *rows])), 30)
    assert recording.names == ("knee", "hip")
    assert_array_equal(recording.positions[-2:, :, 1], [[2, 2], [4, 3]])


def test_a_long_trc_with_doubled_tabs(save):
    values = np.arange(1.0, 3 * N_ROWS + 1).reshape(-1, 3)
    rows = [f"{i + 1}\t\t{i / 100}\t\t{x}\t\t{y}\t\t{z}\n" for i, (x, y, z) in enumerate(values)]
    path = save("walk.trc", "".join(["DataRate\tUnits\n100\tmm\nFrame#\tTime\tA\n", *rows]))
    assert_array_equal(gs.read(path).point("A"), values)


def test_a_long_table_whose_point_is_called_na(save):
    rows = [f"{i},{name},{i + 1},2\n" for i in range(N_ROWS) for name in ("NA", "knee")]
    recording = gs.read(save("t.csv", "".join(["frame,marker,x,y\n", *rows])), 30)
    assert recording.names == ("NA", "knee")
    assert_array_equal(recording.point("NA")[:, 0], np.arange(N_ROWS) + 1)


@pytest.mark.parametrize("mark", GAP_MARKS)
def test_usual_marks_for_a_gap_spare_the_parser_of_single_cells(save, monkeypatch, mark):
    assert is_missing(mark)
    monkeypatch.delattr("gaitstyle.io.text.grid.to_numbers")
    expected = VALUES.copy()
    expected[700] = [[1, 2], [np.nan, np.nan]]
    path = save("t.csv", table(row=f"slow,700,1,2,{mark},{mark}"))
    assert_array_equal(gs.read(path, 30).positions, expected)


def test_runs_of_empty_frames_survive_the_ends_of_blocks(save):
    values = VALUES.copy()
    values[np.arange(N_ROWS) % 43 // 2 % 3 == 1] = np.nan
    values[600:900] = np.nan  # longer than a short block
    values[-1] = 1
    cells = np.where(np.isnan(values), "", values.astype(str)).reshape(N_ROWS, -1)
    text = "a_x,a_y,b_x,b_y\n" + "".join(",".join(row) + "\n" for row in cells)
    assert_array_equal(gs.read(save("t.csv", text), 30).positions, values)
