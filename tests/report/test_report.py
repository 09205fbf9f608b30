import csv
import html
import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gaitstyle as gs


@pytest.fixture(scope="module")
def study():
    return gs.datasets.make_study(12, n_walks=2)


def relabelled(study, **columns):
    return replace(study, labels=study.labels.assign(**columns))


def findings(study, column=None, **options):
    return " ".join(str(gs.report.make_report(study, column, n_permutations=19, **options)).split())


def test_the_figures_are_the_librarys_own(study, page_of):
    page = page_of(study, " SEX")
    own = gs.evaluation.evaluate_style(
        study, "sex", covariates=study.parameters[["speed", "leg_length"]], cv=10, n_permutations=19
    )
    scores = page.table("simulated_scores")
    assert scores["method"].tolist() == ["discriminant"] * 2 + ["three_mode"] * 2
    assert scores["score"][:2].tolist() == pytest.approx([own.unadjusted.score, own.score], 1e-4)
    assert scores["p_value"][:2].tolist() == pytest.approx([own.unadjusted.p_value, own.p_value])
    assert f"balanced accuracy is {own.unadjusted.estimate:.0%}" in page.text

    women = study.parameters["speed"].groupby(study.labels["person"]).mean()[::2]
    assert f"Speed (m/s) {women.mean():.2f} ± {women.std():.2f}" in page.text
    assert "Davis, J. W. and Gao" in page.section("methods")
    assert "Not ruled out: walk, age, height;" in page.text
    assert "Hoerl" not in page.section("methods")


def test_a_label_without_meaning_is_not_explained(study, page_of):
    page = page_of(relabelled(study, coin=np.repeat(list("AABB" * 3), 2)), "coin", covariates=[])
    assert "does not show that “coin” can be told" in page.text
    assert "That does not show that the groups walk alike" in page.text
    assert "Left out" in page.section("carriers")
    assert "simulated_importance" not in page.files


def test_a_grade_that_is_only_size_falls_when_that_is_taken_out(page_of):
    page = page_of(gs.datasets.make_study(24), "height", covariates=["Leg length"])
    assert "The label “height” can be told from the walk" in page.text
    assert "p = 0.05, the least that 19 shuffles can give" in page.text
    assert "count as a scale" not in page.text
    assert "Predicted height" in page.text
    assert "It takes 4 people with two walks" in page.section("identification")
    scores = page.table("simulated_scores")
    assert scores["score"][1] < 0.5 < scores["score"][0]


def test_a_planted_condition_is_found_within_people():
    cycles, people = gs.datasets.make_walkers(10, 2)
    cycles[::2] = [cycle.replace(duration=1.5 * cycle.duration) for cycle in cycles[::2]]
    labels = pd.DataFrame({"person": people["person"], "pace": ["Lazy", "normal"] * 10})
    text = findings(gs.study.build_study(cycles, labels), covariates=[])
    assert re.search("Compared with “normal”, “Lazy” differs .* lower cadence", text)


@pytest.mark.parametrize(
    ("labels", "reason"),
    [
        ({"person": None}, "must be known who walks"),
        ({"sex": "F"}, "fewer than two different values"),
        ({"sex": None}, "fewer than two different values"),
        ({"sex": ["F"] * 22 + ["M"] * 2}, "Fewer than two values of sex"),
        ({"sex": [f"{i} kg" for i in range(24)]}, "has 24 groups, and a report shows 12"),
        ({"sex": ["?", *map(str, range(23))]}, "text among its numbers"),
        ({"sex": np.repeat(list("ABCDEFGHIJKL"), 2)}, "names people or files"),
    ],
)
def test_what_cannot_be_tested_is_left_out_with_the_reason(study, labels, reason):
    text = findings(relabelled(study, **labels), "sex")
    assert reason in text
    assert "accuracy" not in text


@pytest.mark.parametrize("n_walks", [0, 1, 3])
def test_tiny_studies_get_a_page(study, page_of, n_walks):
    page = page_of(study.select(np.arange(24) < n_walks), "sex")
    assert ("Gait parameters" in page.text) == bool(n_walks)
    assert not re.search(r"\bnan\b|None\b(?! of)", page.text)


def test_gaps_in_labels_people_and_covariates_are_counted(study):
    labels = study.labels
    gappy = relabelled(
        study,
        sex=labels["sex"].mask(labels.index == 0).mask(labels.index > 21, "X"),
        person=labels["person"].mask(labels.index == 2),
        age=labels["age"].mask(labels.index == 5),
        height=labels["height"].mask(labels.index < 12),
    )
    text = findings(gappy, "sex", covariates=["age", "height"])
    assert "“sex” is missing for 1 walk" in text
    assert "No test uses 1 walk whose person is unknown" in text
    assert "only one person has: “X”" in text
    assert "on the 19 walks that have them" in text
    assert "With the effect of age taken out" in text
    assert "not adjusted for height, which many walks lack" in text


def test_walks_of_several_kinds(study):
    cycles = [c.project(90) for c in study[:4]] + [study[4].select(gs.JOINTS[1:]), *study[5:]]
    text = findings(replace(study, cycles=cycles), "sex", covariates=[])
    assert "20 walks of 10 people" in text
    assert "not the 4 of another kind" in text
    assert f"some walks lack: {gs.JOINTS[0]}" in text
    assert "balanced accuracy is" in text
    assert "several marker sets" in text


def test_a_large_study_is_sampled_with_every_group_and_repeated_walks(monkeypatch, page_of):
    monkeypatch.setattr(gs.report.analysis, "MOST_WALKS", 24)
    study = gs.datasets.make_study(20, n_walks=3)
    study = relabelled(study, kind=np.repeat(["rare"] * 4 + ["usual"] * 16, 3))
    page = page_of(study, "kind", covariates=[])
    assert "used a random 24 of the 60 walks" in page.section("findings")
    assert page.table("simulated_scores")["people"].tolist() == [4 + 6] * 2
    assert len(page.table("simulated_walks")) == 60
    assert "Left out" not in page.section("identification")


@pytest.mark.parametrize("option", ["column", "covariates", "reference"])
def test_a_wrong_name_is_refused(study, option):
    with pytest.raises(gs.InputError, match="'mood'"):
        gs.report.make_report(study, **{"column": "sex", option: "mood"})


def test_a_report_replaces_no_recording(study, tmp_path):
    (tmp_path / "walk.c3d").write_text("data")
    (tmp_path / "link.html").symlink_to("walk.c3d")
    report = gs.report.make_report(study.select(np.arange(24) < 1))
    for name in ("walk.c3d", "link.html"):
        with pytest.raises(gs.InputError, match=r"ends in \.html"):
            report.save(tmp_path / name)
    assert (tmp_path / "walk.c3d").read_text() == "data"


def test_simulated_walkers_stay_marked(study, tmp_path, page_of):
    built = gs.study.build_study(*gs.datasets.make_walkers(2, random_state=1))
    assert "(simulated)" in findings(built)
    other = replace(built, notes=())
    merged = gs.study.merge_studies([other, study.select(np.arange(24) < 2)], same_people=False)
    gs.save(merged, tmp_path / "study.gait")
    page = page_of(gs.load(tmp_path / "study.gait"), title="Ours", anonymous=True)
    assert "<title>Ours (simulated)</title>" in page.markup
    assert "This page holds personal data" in page.text
    assert all(name.startswith("simulated_") for name in page.files)


def test_an_anonymous_page_names_nobody(write_study, page_of, tmp_path):
    people = write_study(6, 2, "Smith{}_Zebra{}.trc")
    walks = tmp_path / "walks"
    (walks / "Smith0_Zebra7.trc").write_bytes((walks / "Smith1_Zebra0.trc").read_bytes())
    (walks / "Smith2_Zebra8.trc").write_text("damaged")
    table = people[["file", "sex"]].assign(person="Jones" + people["file"].str[5], town="Quito")
    table.loc[6, "person"] = "Jones5"  # misfiled
    table.loc[20], table.loc[21] = [[f"Smith{n}.trc", "F", "Jones0", ""] for n in ("0_Zebra7", 9)]
    study = gs.load_study("walks", table)

    def secrets(column, **options):
        page = page_of(study, column, covariates=[], command="gaitstyle report Smith", **options)
        everything = re.sub('base64,[^"]*', "", html.unescape(page.markup)) + str(page.files)
        return set(re.findall("Smith|Jones|Zebra|Quito", everything)), page

    named, plain = secrets("sex")
    assert named == {"Smith", "Jones", "Zebra"}
    found, page = secrets("sex", anonymous=True)
    assert found == set()
    assert "1 file left out, duplicate" in page.text
    assert "bodies" in page.files
    assert page.files["scores"] == plain.files["scores"]
    assert secrets("person", anonymous=True)[0] == set()


@pytest.mark.parametrize(
    ("labels", "shown"),
    [
        (["ill"] * 4 + ["well"] * 4 + ["Mrs Smith"] * 2, "2 walks is hidden"),
        (["sister of p_1"] * 6 + ["other"] * 4, "group 2 3 people"),
        (["visit 1", "visit 2"] * 5, "visit 2 5 people"),
        (["Smith"] * 2 + ["Smith's son"] * 2, "4 walks is hidden"),
    ],
)
def test_anonymous_labels_name_nobody(study, page_of, labels, shown):
    few = relabelled(study.select(np.arange(24) < len(labels)), note=labels)
    page = page_of(few, "note", covariates=[], anonymous=True)
    assert shown in page.text
    assert not re.search("Smith|sister", page.markup + str(page.files))


def test_a_condition_may_be_the_name_of_everybodys_file(study):
    pace = ["slow", "fast"] * 12
    files = study.labels["person"] + [f"/{name}.c3d" for name in pace]
    assert "balanced" in findings(relabelled(study, file=files, pace=pace), "pace", covariates=[])


def test_ratings_are_groups_or_a_scale_and_the_report_says_which(study):
    rated = relabelled(study, pain=np.repeat([1, 2, 3] * 4, 2))
    text = findings(rated, "pain", covariates=[], command="gaitstyle report")
    assert "count as separate groups; if not, pass --graded." in text
    assert "to test one, use --covariates." in text
    text = findings(rated, "pain", covariates=[], graded=True)
    assert re.search("runs from 1 to 3.*R² is", text)
    with pytest.raises(gs.InputError, match="holds text"):
        findings(study, "sex", graded=True)
    with pytest.raises(gs.InputError, match="24 groups"):
        findings(study, "speed", graded=False)


def test_a_large_error_is_written_in_full(study):
    text = findings(relabelled(study, days=study.labels["age"] * 365), "days", covariates=[])
    assert re.search(r"mean error is \d,\d00 in", text)


HOSTILE = ['=1+1;=2 <img src=x onerror="alert(1)">', "@$\\frac$ </script></svg> 歩"]


def test_in_a_browser_text_stays_text_and_tables_download(study, page_of, open_page):
    column = "+<b>$x^$</b>"
    labels = {column: study.labels["sex"].map(dict(zip("FM", HOSTILE, strict=True)))}
    saved = page_of(relabelled(study, **labels), column, title="</title><i>", covariates=[])
    page = open_page(saved.markup)  # A request, dialog or script error fails the test.
    assert page.locator("img, i").count() == 0
    assert page.title() == "</title><i> (simulated)"
    for place in ("#walkers", "#parameters table", "#parameters .panels", "#recognition figure"):
        assert all(label in page.locator(place).text_content() for label in HOSTILE)
    assert f"Predicted {column}" in page.locator("#recognition figure").text_content()
    page.locator("#recognition svg image").evaluate("image => image.decode()")

    with page.expect_download() as event:
        page.get_by_text("simulated_walks.csv").click()
    assert f"'{HOSTILE[0]}" in pd.read_csv(event.value.path())[f"'{column}"].tolist()
    for text in saved.files.values():
        cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.emulate_media(color_scheme="dark")
    ink = page.evaluate("getComputedStyle(document.querySelector('#angles text')).fill")
    assert ink == "rgb(255, 255, 255)"
