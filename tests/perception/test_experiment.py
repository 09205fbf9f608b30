import csv
import json
import re
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import numpy as np
import pytest

import gaitstyle as gs
from gaitstyle.perception import (
    experiment_html,
    perceived_labels,
    read_votes,
)

HEIGHT, WIDTH = 700, 1000


@pytest.fixture(scope="module")
def walkers():
    return gs.synthesis.make_walkers(10, random_state=0)


@pytest.fixture
def open_experiment(open_page):
    """Open an experiment on a clock that the test turns, so that no test waits for it."""

    def open_(cycles, **options):
        page = open_page(experiment_html(cycles, **options))
        page.clock.install(time=0)
        page.clock.pause_at(10)
        reload(page)
        return page

    return open_


def reload(page):
    page.reload()
    page.clock.run_for(50)


def begin(page, name=""):
    page.get_by_label("Your name").fill(name)
    page.get_by_role("button", name="Start").click()


def click(page, name):
    page.get_by_role("button", name=name).first.click()


def collect(page):
    begin(page, "#experimenter")


def replace_page(page, cycles, **options):
    """Write the experiment again under the same file name."""
    Path(url2pathname(urlparse(page.url).path)).write_text(
        experiment_html(cycles, **options), "utf-8"
    )
    reload(page)


def await_walker(page):
    page.clock.fast_forward(500)
    while not page.locator("svg").is_visible():
        page.clock.run_for(16)


def dots(page):
    """The dots' centres in screen heights from the middle of the screen, y up."""
    boxes = page.locator("circle").evaluate_all("all => all.map(d => d.getBoundingClientRect())")
    centres = np.array([[b["x"] + b["width"] / 2, b["y"] + b["height"] / 2] for b in boxes])
    return (centres - [WIDTH / 2, HEIGHT / 2]) * [1, -1] / HEIGHT


def answer(page, *keys):
    for key in keys:
        await_walker(page)
        page.keyboard.press(key)


def download(page, folder, button=0):
    with page.expect_download() as started:
        page.get_by_role("button", name="Download").nth(button).click()
    path = folder / "answers" / f"{len(list(folder.glob('answers/*')))}.csv"
    started.value.save_as(path)
    return path


def on_screen(page, cycles, view=(0, 0)):
    """Find which cycle is shown, from the dots alone: its index, the misfit and the hips' place."""
    images = np.array([cycle.project(*view).positions for cycle in cycles])
    images *= 0.7 / np.ptp(images[..., 1], axis=(1, 2))[:, None, None, None]
    hips = [gs.JOINTS.index("left_hip"), gs.JOINTS.index("right_hip")]
    images -= images[:, :, hips].mean(axis=(1, 2), keepdims=True)
    shifts = dots(page) - images[:, 0]
    misfit = np.ptp(shifts, axis=1).max(axis=1)
    return misfit.argmin(), misfit.min(), shifts[misfit.argmin()].mean(axis=0)


def test_scripted_observers_train_a_weighted_classifier(open_experiment, walkers, tmp_path):
    cycles, people = walkers
    page = open_experiment(cycles)
    orders, offsets = [], []
    for observer in range(3):
        begin(page, f"P{observer}")
        orders.append([])
        for _ in cycles:
            await_walker(page)
            shown, misfit, offset = on_screen(page, cycles)
            assert misfit < 1e-3
            orders[-1].append(shown)
            offsets.append(np.hypot(*offset))
            mistaken = shown == observer
            page.keyboard.press("f" if (people.sex[shown] == "F") != mistaken else "M")
        download(page, tmp_path)
        page.get_by_role("button", name="Next observer").click()
    assert all(sorted(order) == list(range(10)) for order in orders)
    assert orders[0] != orders[1] != orders[2]
    assert 0.05 < max(offsets) < 0.101

    seen = perceived_labels(tmp_path / "answers", cycles)
    assert seen.labels.tolist() == people.sex.map({"F": "female", "M": "male"}).tolist()
    np.testing.assert_allclose(seen.weights, [1 / 3] * 3 + [1] * 7)
    model = gs.ExpressiveClassifier(modal_fit=0.75, shrinkage=0)
    model.fit(cycles, seen.labels, sample_weight=seen.weights)
    assert model.score(cycles, seen.labels, sample_weight=seen.weights) > 0.8


def test_the_stimulus_is_black_on_off_white_and_loops_in_1400_ms(open_experiment, walkers):
    page = open_experiment(walkers.cycles[:1], azimuth=90, elevation=10)
    page.emulate_media(color_scheme="dark")
    begin(page)
    await_walker(page)
    assert on_screen(page, walkers.cycles[:1], (90, 10))[1] < 1e-3
    first = dots(page)
    page.clock.run_for(704)
    assert np.abs(dots(page) - first).max() > 0.1
    page.clock.run_for(2096)
    np.testing.assert_allclose(dots(page), first, atol=1e-3)
    style = "(element, name) => getComputedStyle(element)[name]"
    assert page.locator("circle").first.evaluate(style, "fill") == "rgb(0, 0, 0)"
    ground = page.locator(".gaitstyle-experiment").evaluate(style, "backgroundColor")
    assert all(235 < int(channel) < 255 for channel in re.findall(r"\d+", ground))


def test_a_walker_without_a_head_stays_on_the_screen(open_experiment, walkers):
    page = open_experiment([walkers.cycles[0].select(gs.JOINTS[8:])])
    begin(page)
    await_walker(page)
    assert np.abs(dots(page)).max() < 0.5


@pytest.mark.parametrize("size", [(360, 640), (390, 720), (720, 390), (700, 690)])
@pytest.mark.parametrize("n_answers", [2, 7])
def test_the_dots_keep_clear_of_edges_and_text(open_experiment, walkers, size, n_answers):
    keys = {str(key): f"answer {key}, spelled out" for key in range(n_answers)}
    page = open_experiment(walkers.cycles[:2], azimuth=90, keys=keys)
    page.evaluate("Element.prototype.requestFullscreen = undefined")  # as on an iPhone
    page.set_viewport_size({"width": size[0], "height": size[1]})
    begin(page)
    script = """all => all.map(part => part.getBoundingClientRect())
        .map(box => [box.left, box.top, box.right, box.bottom])"""
    for _ in range(2):
        await_walker(page)
        discs = np.array(page.locator("circle").evaluate_all(script))
        texts = np.array(page.locator(".question, .progress, button").evaluate_all(script))
        assert np.ptp(discs[:, 1]) > 0.25 * size[1]
        for boxes in (discs, texts):
            assert (boxes[:, :2] > -0.1).all() and (boxes[:, 2:] < np.add(size, 0.1)).all()
        apart = (discs[:, None, 2:] <= texts[:, :2]) | (discs[:, None, :2] >= texts[:, 2:])
        assert apart.any(axis=2).all()
        click(page, "answer 1")


def test_the_same_code_continues_its_run_and_counts_once(open_experiment, walkers, tmp_path):
    cycles = walkers.cycles[:3]
    page = open_experiment(cycles)
    begin(page, "P07")
    answer(page, "f", "m")
    reload(page)
    collect(page)
    part = read_votes(download(page, tmp_path))
    reload(page)
    begin(page, " p07")
    click(page, "Continue")
    assert page.inner_text(".progress") == "3 / 3"
    answer(page, "f")
    download(page, tmp_path)
    votes = read_votes(tmp_path / "answers")
    assert votes.answer.tolist() == ["female", "male", "female"]
    assert votes.reaction_time[:2].tolist() == part.reaction_time.tolist()
    assert perceived_labels(votes, cycles).n_observers.tolist() == [1, 1, 1]


def test_interrupted_trials_keep_their_vote_and_lose_their_time(open_experiment, walkers, tmp_path):
    page = open_experiment(walkers.cycles[:4], keys={"f": "female", "m": "NA"})
    begin(page)
    answer(page, "f")
    await_walker(page)
    reload(page)
    begin(page)
    click(page, "Continue")
    answer(page, "m")
    await_walker(page)
    page.evaluate("['blur', 'focus'].forEach(name => dispatchEvent(new Event(name)))")
    page.keyboard.press("f")
    page.locator("html:fullscreen").wait_for(state="attached")
    page.evaluate("document.exitFullscreen()")
    answer(page, "f")
    votes = read_votes(read_votes(download(page, tmp_path)))
    assert votes.flag.fillna("").tolist() == ["", "resumed", "away", ""]
    assert votes.reaction_time.isna().tolist() == [False, True, True, False]
    last = votes.iloc[-1]
    assert (last.screen, last.window, last.full_screen) == ("1000x700", "1000x700", 0)
    assert last.walker_height == round(0.7 * HEIGHT)
    assert last.date.startswith("1970-01-01T00:00:1")


@pytest.mark.parametrize(
    ("key", "code", "label"),
    [
        ("\N{CYRILLIC SMALL LETTER A}", "KeyF", "F"),
        ("\N{CYRILLIC SMALL LETTER BE}", "Comma", "comma"),
        ("&", "Digit1", "one"),  # French
        ("f", "KeyY", "F"),  # Dvorak: the letter counts,
        ("u", "KeyF", None),  # and not its place.
    ],
)
def test_keys_work_on_any_layout(open_experiment, walkers, tmp_path, key, code, label):
    page = open_experiment(walkers.cycles[:1], keys={"f": "F", ",": "comma", "1": "one", "x": "X"})
    begin(page)
    await_walker(page)
    page.dispatch_event("body", "keydown", {"key": key, "code": code})
    page.keyboard.press("x")
    assert read_votes(download(page, tmp_path)).answer.tolist() == [label or "X"]


def test_instructions_consent_practice_and_repetitions(open_experiment, walkers, tmp_path):
    cycles, text = walkers.cycles[:2], "</script><img src=x> & more\nA second line"
    options = {"instructions": f"1 {text}", "consent": f"2 {text}", "repetitions": 2}
    page = open_experiment(cycles, practice=walkers.cycles[2:3], **options)
    assert f"1 {text}" in page.inner_text("main") and f"2 {text}" in page.inner_text("main")
    page.get_by_label("Your name").press("Enter")
    assert page.get_by_role("button", name="Start").is_disabled()
    page.get_by_label("I agree").check()
    begin(page)
    await_walker(page)
    assert page.inner_text(".progress") == "Practice 1 / 1"
    assert on_screen(page, walkers.cycles[:3])[0] == 2
    page.keyboard.press("m")
    click(page, "Continue")
    answer(page, *"fmff")
    votes = read_votes(download(page, tmp_path))
    assert votes.repetition.tolist() == [1, 1, 2, 2]
    assert votes.walker[1] != votes.walker[2]
    assert votes.consent.notna().all()
    seen = perceived_labels(votes, cycles)
    assert (sorted(seen.consistency), seen.n_observers.tolist()) == ([-1, 0], [1, 1])


def test_practice_on_the_same_walkers_is_no_vote(open_experiment, walkers, tmp_path):
    page = open_experiment(walkers.cycles[:1], practice=2)
    begin(page)
    answer(page, "m", "m")
    click(page, "Continue")
    answer(page, "f")
    assert read_votes(download(page, tmp_path)).answer.tolist() == ["female"]


def test_reaction_time_runs_from_the_walkers_onset(open_experiment, walkers, tmp_path):
    page = open_experiment(walkers.cycles[:1])
    begin(page)
    await_walker(page)
    page.clock.run_for(1250)
    page.keyboard.press("f")
    assert read_votes(download(page, tmp_path)).reaction_time[0] == pytest.approx(1.25, abs=0.02)


def test_early_held_and_other_keys_are_no_answers(open_experiment, walkers):
    page = open_experiment(walkers.cycles[:3], keys={"ArrowLeft": "slow", " ": "fast"})
    begin(page)
    page.keyboard.down("ArrowLeft")
    await_walker(page)
    page.keyboard.down("ArrowLeft")
    page.keyboard.press("f")
    assert page.inner_text(".progress") == "1 / 3"
    page.keyboard.press("Space")
    await_walker(page)
    page.get_by_role("button", name="slow").click()
    assert page.inner_text(".progress") == "3 / 3"


def test_only_the_experimenter_sees_downloads_and_deletes_runs(open_experiment, walkers, tmp_path):
    page = open_experiment(walkers.cycles[:2])
    begin(page, "Ann")
    answer(page, "f", "f")
    click(page, "Next observer")
    begin(page, "Bo")
    answer(page, "m")
    reload(page)
    assert not re.search("Ann|Bo|Download|Continue|experimenter", page.inner_text("main"))
    begin(page, "Ann")
    assert page.get_by_role("button").all_inner_texts() == ["Back"]
    click(page, "Back")
    begin(page, "Bo")
    click(page, "No, choose another name")

    collect(page)
    votes = read_votes(download(page, tmp_path, button=2))
    assert votes.groupby("name").answer.agg(list).to_dict() == {
        "Ann": ["female"] * 2,
        "Bo": ["male"],
    }
    for choice in ("Keep", "Delete"):
        page.locator("li", has_text="Ann").get_by_role("button", name="Delete").click()
        click(page, choice)
    reload(page)
    assert "Bo" not in page.inner_text("main")
    collect(page)
    assert [row[:3] for row in page.locator("li").all_inner_texts()] == ["Bo,"]


def test_runs_outlive_a_corrected_question(open_experiment, walkers, tmp_path):
    cycles = walkers.cycles[:2]
    page = open_experiment(cycles, question="Wonam or man?")
    begin(page, "Ann")
    answer(page, "f")
    replace_page(page, cycles, question="Woman or man?", instructions="New.")
    begin(page, "Ann")
    assert "Wonam" in page.inner_text("main")
    click(page, "Continue")
    answer(page, "f")
    click(page, "Next observer")
    begin(page, "Bo")
    answer(page, "m", "m")

    replace_page(page, cycles, azimuth=90)
    collect(page)
    files = [download(page, tmp_path, button) for button in range(2)]
    with pytest.raises(gs.GaitError, match=r"different experiments.*Wonam or man"):
        perceived_labels(files, cycles)
    pooled = perceived_labels(read_votes(files).drop(columns="experiment"), cycles)
    assert pooled.n_observers.tolist() == [2, 2]


def test_the_experimenter_need_not_consent(open_experiment, walkers):
    page = open_experiment(walkers.cycles[:1], consent="A long text.\n" * 60)
    page.get_by_label("Your name").fill("Ann")
    assert page.get_by_role("button", name="Start").is_disabled()
    collect(page)
    assert page.get_by_text("Runs on this browser").bounding_box()["y"] > 0


def test_a_run_stored_by_release_0_1_0_continues(open_experiment, tmp_path):
    cycles = [gs.Cycle(np.arange(12.0).reshape(2, 3, 2) ** power, [*"abc"]) for power in (1, 2)]
    order = ["w04378e1cc997", "wbf8dc5012382"]
    run = {"observer": "o1", "name": "P07", "started": 1, "order": order}
    run["trials"] = [["male", "0.750", "keyboard"]]
    page = open_experiment(cycles)
    entries = {"gaitstyle/e47250b5e195c/o1": json.dumps(run), "gaitstyle/e0/damaged": "{"}
    page.evaluate("entries => { Object.assign(localStorage, entries) }", entries)
    begin(page, "P07")
    click(page, "Continue")
    answer(page, "f")
    votes = read_votes(download(page, tmp_path))
    assert (votes.walker.tolist(), votes.answer.tolist()) == (order, ["male", "female"])
    assert votes.reaction_time[0] == 0.75


def test_one_run_in_two_tabs_loses_no_answer(open_experiment, walkers, tmp_path):
    first = open_experiment(walkers.cycles[:3])
    begin(first, "Ann")
    second = first.context.new_page()
    second.goto(first.url)
    second.clock.run_for(50)
    begin(second, "Ann")
    click(second, "Continue")
    answer(second, "f", "f")
    answer(first, "m", "m")
    assert read_votes(download(first, tmp_path)).answer.tolist() == ["female", "female", "male"]


def test_without_storage_it_warns_and_still_works(open_experiment, walkers, tmp_path):
    page = open_experiment(walkers.cycles[:1])
    page.evaluate("Storage.prototype.setItem = () => { throw new Error('full') }; 0")
    begin(page)
    answer(page, "f")
    assert "cannot store" in page.get_by_role("alert").first.inner_text()
    assert len(read_votes(download(page, tmp_path))) == 1


def test_labels_stay_text_and_read_back(open_experiment, walkers, tmp_path):
    labels = ["</script><b>", "=1+1", "'=1+1", 'a,"b";é', "NA", "-", "null", "AA", "Aa"]
    page = open_experiment(
        walkers.cycles[:9], question="@<b>", keys=dict(zip("abcdefghi", labels, strict=True))
    )
    assert all(label in page.inner_text("main") for label in [*labels, "@<b>"])
    begin(page, "=2+2")
    answer(page, *"abcdefghi")
    path = download(page, tmp_path)
    rows = csv.reader(path.read_text("utf-8-sig").splitlines())
    assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))]
    votes = read_votes(path)
    assert votes.answer.tolist() == labels
    assert set(votes.name) == {"=2+2"}
