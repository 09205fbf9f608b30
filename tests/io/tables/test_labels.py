import numpy as np
import pandas as pd
import pytest

from gaitstyle import io
from gaitstyle.core import ReadError

CLEAN = "id,sex,height\n007,F,1.66\n010,NA,\n011,F,1.8\n"
EXPECTED = {"id": ["007", "010", "011"], "sex": ["F", "NA", "F"], "height": [1.66, -1, 1.8]}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "People, spring\n\nExported:,today\n,,\n" + CLEAN.replace("\n", "\n,,\n"),
        CLEAN.replace(",", " , ").replace("\n", " ,,\n"),
        CLEAN.replace("010", "id,sex,height\n010"),
        CLEAN.replace("007", ",,m\n007"),
        CLEAN.replace("1.8", '"1.8"').replace("NA,", "NA"),
    ],
)
def test_tables_as_people_save_them(save, text):
    table = io.infer_types(io.read_table(save("people.csv", text)))
    assert table.fillna(-1).to_dict("list") == EXPECTED


def test_a_workbook(workbook):
    path = workbook([["People"], [], ["id", "age"], ["007", 31], [12, 40.5]])
    assert io.read_table(path).to_dict("list") == {"id": ["007", "12"], "age": ["31", "40.5"]}
    with pytest.raises(ReadError, match="only Sheet, Data"):
        io.read_table(path, sheet="Other")


@pytest.mark.parametrize("text", [",sex\nP1,F\nP2,M\n", "id,sex,\nP1,F,tall\nP2,F,short\n"])
def test_a_column_without_a_name_loses_no_row(save, text):
    assert io.read_table(save("people.csv", text)).iloc[:, 0].tolist() == ["P1", "P2"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n,\n", "empty"),
        ("id,name\n1,Ann\n2,Day, Al\n3,Bo\n", "line 3 has more values"),
        ('id,name\n1,"Ann\n2,Al\n', "never closed"),
        ("id,name\n1,Zoë\n".encode("cp1252"), "CSV UTF-8"),
        ("id,name\n1,Zoë\n".encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_refusals_name_the_file_and_the_cause(save, content, cause):
    with pytest.raises(ReadError, match=rf"people\.csv.*{cause}"):
        io.read_table(save("people.csv", content))


def test_a_comma_that_may_group_thousands_needs_evidence():
    frame = pd.DataFrame({"speed": ["1,234", "1,105"], "mass": ["61,5", "n/a"]})
    assert io.infer_types(frame[["speed"]])["speed"].tolist() == ["1,234", "1,105"]
    np.testing.assert_array_equal(io.infer_types(frame), [[1.234, 61.5], [1.105, np.nan]])
    assert frame["mass"].tolist() == ["61,5", "n/a"]


@pytest.mark.parametrize("text", ["=1+1", "+x", "-x", "@x", "'=x", "'x", "x"])
def test_text_is_no_formula_and_reads_back(save, text):
    cell = io.as_text_cell(text)
    assert cell[0] not in "=+-@"
    assert io.read_table(save("t.csv", f"id,label\n1,{cell}\n"))["label"][0] == text


@pytest.mark.parametrize(("mass", "steps"), [("61.5", 1.2), ("61", 1.2), ("61,5", "1.200")])
def test_a_point_beside_decimal_commas_may_group_thousands(save, mass, steps):
    table = io.read_table(save("t.csv", f"id;mass;steps\nP1;{mass};1.200\nP2;70;950\n"))
    assert io.infer_types(table)["steps"][0] == steps


def test_text_that_looks_the_same_is_the_same(save):
    text = "id,name\n1,Zo\u00eb Li\n2,Zoe\u0308\u00a0Li\n"
    assert io.read_table(save("t.csv", text))["name"].tolist() == ["Zo\u00eb Li"] * 2


def test_a_sheet_of_notes_is_passed_over(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Notes": ["Spring"]}).to_excel(book, sheet_name="About", index=False)
        pd.DataFrame({"id": ["P1"], "sex": ["F"]}).to_excel(book, sheet_name="Data", index=False)
    assert list(io.read_table(tmp_path / "book.xlsx")) == ["id", "sex"]


def test_only_the_first_rows_are_looked_at_if_asked(save):
    path = save("people.csv", f'Spring study\n\n{CLEAN}012,"never closed\n')
    assert io.read_table(path, n_rows=4)["id"].tolist() == ["007", "010"]
    with pytest.raises(ReadError, match="never closed"):
        io.read_table(path, n_rows=99)
