import datetime
import json
import pickle
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gaitstyle as gs
from gaitstyle.core import InputError, ReadError
from gaitstyle.persistence.catalogue import CLASSES, find_class
from gaitstyle.persistence.encoding import Encoder

CYCLE = gs.Cycle(np.arange(24.0).reshape(4, 2, 3), ["head", "neck"], 1.1, None)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("saved") / "thing.gait"


def through(thing, path):
    gs.save(thing, path)
    return gs.load(path)


def forge(path, content, arrays=b"", version=1, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        archive.writestr("gaitstyle.json", json.dumps({"format": version, "content": content}))
        archive.writestr("arrays.bin", arrays)
    return path


def instance(name, state=None, **arguments):
    return {"type": "object", "class": name, "arguments": arguments, "state": state or {}}


def test_cycles_and_recordings(path):
    recording = gs.Recording(CYCLE.positions, CYCLE.names, 50, "px", np.ones((4, 2)), {"on": [1]})
    cycle, again = through([CYCLE, recording], path)
    assert (cycle.names, cycle.duration, cycle.unit) == (("head", "neck"), 1.1, None)
    np.testing.assert_array_equal(cycle.positions, CYCLE.positions)
    assert not cycle.positions.flags.writeable
    assert (again.rate, again.events["on"].tolist(), again.confidence.sum()) == (50, [1], 8)


@pytest.mark.parametrize("other", [{"duration": None}, {"unit": "mm"}, {"names": ["a", "b"]}])
def test_each_cycle_of_a_list_keeps_what_is_its_own(path, other):
    cycles = [CYCLE, CYCLE.replace(positions=-CYCLE.positions, **other)]
    for loaded, cycle in zip(through(cycles, path), cycles, strict=True):
        np.testing.assert_equal(vars(loaded), vars(cycle))


def test_like_cycles_keep_their_measures_and_name_them_once(path):
    def measured(i, name="cadence"):
        angles = np.full((3, 1), i / 3)
        measures = gs.core.Measures(
            {name: 100 + i / 7, "speed": np.nan}, ("left_lean",), angles, i == 1, {"speed": i}
        )
        return CYCLE.replace(measures=measures)

    def contents(cycle):
        measures = vars(cycle.measures) if cycle.measures else {}
        return repr([cycle.positions.tolist(), sorted(measures.items())])

    alike = [measured(i) for i in range(3)]
    for cycles in ([*alike, CYCLE], [*alike, measured(3, "stance")], alike):
        assert list(map(contents, through(cycles, path))) == list(map(contents, cycles))
    assert path.read_bytes().count(b"cadence") == path.read_bytes().count(b"left_lean") == 1


def test_plain_values_keep_their_types(path):
    values = [None, True, 2**70, 0.1, -np.inf, np.nan, "é\ud800", (1, [2]), {1: "a", (2, 3): {}}]
    values += [
        {"type": "array"},
        np.float32(0.1),
        np.str_("F"),
        np.True_,
        datetime.date(2020, 1, 2),
    ]
    assert repr(through(values, path)) == repr(values)


@pytest.mark.parametrize(
    "array",
    [
        np.arange(24.0).reshape(2, 3, 4).transpose(1, 2, 0),
        np.asfortranarray(np.arange(6, dtype=">i2").reshape(2, 3)),
        np.array(["F", "Mä"]),
        np.array(["a", 1, None, (1, 2)], object).reshape(2, 2),
        np.array(1j),
        np.ones(300_000),
        np.array(["2020-01-02"], "M8[D]"),
    ],
)
def test_arrays_keep_their_values_type_and_layout(path, array):
    loaded = through(array, path)
    np.testing.assert_array_equal(loaded, array, strict=True)
    assert loaded.strides == array.strides
    assert loaded.flags.writeable


def test_arrays_with_gaps_or_nothing_in_them(path):
    arrays = [np.arange(12).reshape(3, 4)[::-1, ::2], np.zeros((0, 3)), np.broadcast_to(1, (2, 3))]
    for loaded, array in zip(through(arrays, path), arrays, strict=True):
        np.testing.assert_array_equal(loaded, array, strict=True)


def test_tables(path):
    frame = pd.DataFrame(
        {
            "text": ["a", None, "nan"],
            "mixed": ["a", 1, None],
            "count": pd.array([1, None, 3], "Int64"),
            "class": pd.Categorical(["lo", None, "hi"], ["lo", "hi"], ordered=True),
            "day": pd.to_datetime(["2020-01-02", None, "2021-03-04"]),
            0: [0.5, np.nan, 2],
        },
        index=pd.MultiIndex.from_tuples([("a", 1), ("a", 1), ("b", 2)], names=["joint", None]),
    )
    flat = frame.reset_index()
    for table in (frame, frame[[]], flat[:0], flat[[0, 0]], pd.DataFrame()):
        pd.testing.assert_frame_equal(through(table, path), table)
    pd.testing.assert_series_equal(through(frame["count"], path), frame["count"])


def test_a_study(path, tmp_path):
    for i, cycle in enumerate(gs.datasets.make_walkers(2).cycles):
        gs.write(gs.synthesis.unroll(cycle, 3.5, 30), tmp_path / f"P{i}.trc")
    (tmp_path / "bad.c3d").touch()
    study = gs.load_study(tmp_path, pd.DataFrame({"id": ["P0", "P1", "P2"], "age": [20, None, 4]}))
    loaded = through(study, path)
    assert loaded.notes == study.notes
    assert loaded.unmatched.empty
    for table in ("labels", "report"):
        pd.testing.assert_frame_equal(getattr(loaded, table), getattr(study, table))
    np.testing.assert_array_equal(loaded.cycles[1].positions, study.cycles[1].positions)


def test_a_pipeline_leaves_its_cache_folder_behind(path):
    gs.save(make_pipeline(gs.GaitPreprocessor(), memory="/home/ann/cache"), path)
    assert b"/home/ann" not in path.read_bytes()


def test_every_listed_class_exists():
    assert all(find_class(name).__name__ == name for name in CLASSES)


@pytest.mark.parametrize(
    ("thing", "message"),
    [
        (make_pipeline(StandardScaler()), r"Pipeline\.steps: .*StandardScaler"),
        (gs.GaitPreprocessor(marker_map={"head": len}), r"marker_map\['head'\]"),
        (type("Cycle", (), {})(), "Cycle is not among"),
        (np.zeros(1, [("a", int)]), "an array of"),
    ],
)
def test_what_cannot_be_saved_is_named(tmp_path, thing, message):
    with pytest.raises(InputError, match=message):
        gs.save(thing, tmp_path / "thing")
    assert not list(tmp_path.iterdir())


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "thing"
    gs.save("old", path)

    def full_disk(self, stream):
        stream.write(b"half")
        raise OSError("no space left")

    monkeypatch.setattr(Encoder, "write_arrays", full_disk)
    with pytest.raises(OSError, match="no space"):
        gs.save(CYCLE, path)
    assert gs.load(path) == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_private_file_stays_private(tmp_path):
    (path := tmp_path / "gallery").touch(0o600)
    mode = path.stat().st_mode
    gs.save(CYCLE, path)
    assert path.stat().st_mode == mode


def test_wrong_paths(tmp_path):
    with pytest.raises(InputError, match="no folder"):
        gs.save(CYCLE, tmp_path / "nowhere/thing")
    with pytest.raises(InputError, match="the thing, then a path"):
        gs.save(tmp_path / "thing", CYCLE)
    with pytest.raises(ReadError, match="no such file"):
        gs.load(tmp_path / "thing")


@pytest.mark.parametrize("content", [b"", b"hello", pickle.dumps(CYCLE)], ids=len)
def test_other_files_are_refused(path, content):
    path.write_bytes(content)
    with pytest.raises(ReadError, match=r"thing\.gait.*not written by"):
        gs.load(path)


def test_a_newer_format_is_refused(path):
    with pytest.raises(ReadError, match=r"format 99, which is newer.*Upgrade"):
        gs.load(forge(path, None, version=99))


@given(st.data())
def test_damage_never_gives_other_data(path, data):
    gs.save(CYCLE, path)
    whole = path.read_bytes()
    at = data.draw(st.integers(0, len(whole) - 1))
    flipped = whole[:at] + bytes([whole[at] ^ data.draw(st.integers(1, 255))]) + whole[at + 1 :]
    for damaged in (whole[:at], flipped):
        path.write_bytes(damaged)
        try:
            cycle = gs.load(path)
        except ReadError:
            continue
        assert (cycle.names, cycle.duration) == (CYCLE.names, CYCLE.duration)
        np.testing.assert_array_equal(cycle.positions, CYCLE.positions)


@pytest.mark.parametrize(
    "content",
    [
        instance("this.s"),
        instance("read", path="walk.c3d"),
        instance("GaitPreprocessor", {"transform": 1}),
        instance("GaitPreprocessor", {"__dict__": {"type": "dict", "items": []}}),
        instance("Pipeline", steps=[], memory="cache"),
        instance("Pipeline", {"memory": "cache"}, steps=[]),
        instance("Cycle", positions=1, names=[]),
        {"type": "array", "dtype": "|O", "shape": [1]},
        {"type": "array", "dtype": "<f8", "shape": [10**12]},
        {"type": "array", "dtype": "<f8", "shape": [10**12, 0]},
        {"type": "array", "dtype": "<f8", "shape": [-1]},
        {"type": "cells", "dtype": "S999999999", "items": ["a"]},
        {"type": "module"},
    ],
)
def test_a_forged_file_is_refused(path, content):
    with pytest.raises(ReadError, match=r"thing\.gait"):
        gs.load(forge(path, content))
    assert "this" not in sys.modules


def test_zip_bombs_and_deep_nesting_are_refused(path):
    zeros = {"type": "array", "dtype": "|u1", "shape": [20_000_000]}
    with pytest.raises(ReadError, match="would unpack to 20,000"):
        gs.load(forge(path, zeros, bytes(20_000_000), compression=zipfile.ZIP_DEFLATED))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("gaitstyle.json", "[" * 100_000)
    with pytest.raises(ReadError, match="damaged"):
        gs.load(path)


def test_a_file_that_was_packed_again_still_loads(path):
    assert gs.load(forge(path, [1, "a"], compression=zipfile.ZIP_DEFLATED)) == [1, "a"]


def test_classes_made_by_cutting_a_number(tmp_path):
    cycles, people = gs.datasets.make_walkers(10)
    ages = pd.qcut(people.age, 2)
    gs.save([gs.ExpressiveClassifier().fit(cycles, ages), ages], tmp_path / "ages.gait")
    model, loaded = gs.load(tmp_path / "ages.gait")
    assert loaded.tolist() == ages.tolist()
    assert model.classes_.tolist() == ages.cat.categories.tolist()
