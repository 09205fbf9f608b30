"""Time and memory of loading a study, and of saving and loading results.

With ``--videos``, also load six real videos on one core and by default (needs the extra ``pose``).
"""

import logging
import pickle
import sys
import tempfile
from functools import partial
from operator import attrgetter
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from common import data_folder, kinect, peak_megabytes, print_table, seconds

import gaitstyle as gs
from gaitstyle.study.bodies import check_bodies
from gaitstyle.study.duplicates import find_duplicates, trace_recording
from gaitstyle.study.labels import label_files


def write_study(folder, n_files):
    """Write simulated walks of 3 s at 30 Hz, two a person, and return their label table."""
    folder.mkdir()
    cycles, people = gs.datasets.make_walkers(n_files // 2, n_walks=2)
    for cycle, row in zip(cycles, people.itertuples(), strict=True):
        gs.write(gs.synthesis.unroll(cycle, 3, 30), folder / f"{row.person}_{row.walk}.trc")
    return people[["person", "sex", "age"]].drop_duplicates()


def bare_loop(folder):
    return gs.GaitPreprocessor().transform(gs.read(path) for path in sorted(folder.iterdir()))


def loading(scratch):
    rows = []
    for n_files in (20, 200):
        folder = scratch / str(n_files)
        load = partial(gs.load_study, folder, write_study(folder, n_files), progress=False)
        serial, bare = seconds(load, 3), seconds(partial(bare_loop, folder), 3)
        load(n_jobs=2)  # starts the workers
        parallel = seconds(partial(load, n_jobs=2), 2)
        times = [f"{1e3 * time / n_files:.1f}" for time in (serial, parallel, bare)]
        rows.append([n_files, *times, f"{peak_megabytes(load):.1f}"])
    header = ["files", "ms a file", "with two workers", "a bare loop, no labels", "peak MB"]
    print_table("load_study on simulated TRC files", header, rows)


def real_folders(scratch):
    folders = {
        "Schreiber, C3D": data_folder() / "schreiber/walks",
        "CMU, BVH": data_folder() / "cmu",
        "Kinect, text": data_folder() / "kinect/original/Data",
    }
    for name, folder in folders.items():
        load = partial(gs.load_study, folder, progress=False)
        n_files = len(load().report)
        yield name, n_files, f"{1e3 * seconds(load, 2) / n_files:.1f}"
    for n_rows, n_columns in ((250, 117), (5000, 16)):
        (folder := scratch / f"signals{n_columns}").mkdir()
        signals = np.random.default_rng(0).normal(0, 50, (n_rows, n_columns)).round(5)
        pd.DataFrame(signals).add_prefix("EMG ").to_csv(folder / "0.csv", index=False)
        for i in range(1, 864):
            (folder / f"{i}.csv").hardlink_to(folder / "0.csv")
        time = seconds(partial(gs.load_study, folder, progress=False))
        yield f"no recordings: CSV of {n_rows:,} x {n_columns}", 864, f"{1e3 * time / 864:.1f}"


def videos():
    load = partial(gs.load_study, data_folder() / "kth/videos", progress=False)
    yield 6, *(f"{seconds(partial(load, n_jobs=n_jobs)):.1f}" for n_jobs in (1, None))


def everyday_calls():
    walk = gs.read(data_folder() / "formats/c3d/gaitkit/vanderzee_p10_trial3.c3d")
    longer = walk.replace(positions=np.tile(walk.positions, (10, 1, 1)), confidence=None)
    for call in (gs.measures.detect_events, gs.measures.gait_parameters, gs.measures.joint_angles):
        times = (seconds(partial(call, recording), 0.5) for recording in (walk, longer))
        yield f"`{call.__name__}`", "1 and 10 min", *(f"{1e3 * time:,.0f}" for time in times)

    whole = kinect()
    studies = whole.select(np.arange(len(whole)) < len(whole) // 10), whole
    calls = {
        "print(study)": str,
        "study.parameters": attrgetter("parameters"),
        "study.angles": attrgetter("angles"),
    }
    size = f"{len(studies[0])} and {len(whole)} walks"
    for name, call in calls.items():
        times = (seconds(partial(call, study), 0.3) for study in studies)
        yield f"`{name}`", size, *(f"{1e3 * time:,.1f}" for time in times)


def bookkeeping(cycles):
    rows = []
    for n_files in (len(cycles) // 10, len(cycles)):
        files = [f"P{i // 2:05}/walk{i % 2}.c3d" for i in range(n_files)]
        table = pd.DataFrame([file.split("/") for file in files], columns=["subject", "file"])
        table = table.assign(age=20 + table.index // 2 % 50)
        paths = pd.DataFrame({"file": files})
        labels = paths.assign(person=paths.index // 2)
        traces = {
            file: trace_recording(gs.synthesis.unroll(cycle, 3, 30), cycle.duration)
            for file, cycle in zip(files, cycles, strict=False)
        }
        steps = {
            "joining labels": partial(label_files, paths, table),
            "finding duplicates": partial(find_duplicates, traces),
            "checking bodies": partial(check_bodies, cycles[:n_files], labels),
        }
        rows.append([f"{n_files:,}", *(f"{seconds(work):.2f}" for work in steps.values())])
    print_table("A study's bookkeeping", ["files", *(f"{name}, s" for name in steps)], rows)


def saving(path, things):
    ways = {
        "gaitstyle": (gs.save, gs.load),
        "joblib": (joblib.dump, joblib.load),
        "pickle": (
            lambda thing, path: path.write_bytes(pickle.dumps(thing)),
            lambda path: pickle.loads(path.read_bytes()),
        ),
    }
    rows = []
    for name, thing in things.items():
        row = [name]
        for save, load in ways.values():
            times = [seconds(partial(*work), 0.3) for work in ((save, thing, path), (load, path))]
            row.append(" / ".join(f"{1e3 * time:,.1f}" for time in times))
        peaks = [peak_megabytes(partial(*w)) for w in ((gs.save, thing, path), (gs.load, path))]
        rows.append([*row, f"{path.stat().st_size / 1e6:.2f}", "{:.1f} / {:.1f}".format(*peaks)])
    header = ["thing", *(f"{way}, ms" for way in ways), "file, MB", "peak MB"]
    print_table("Saving / loading", header, rows)


def main():
    logging.getLogger("gaitstyle").setLevel(logging.ERROR)
    cycles, people = gs.datasets.make_walkers(5000, n_walks=2)
    ids = people["person"]
    model = gs.EigenwalkerModel().fit(cycles[:200], ids[:200])
    things = {
        "a cycle": cycles[0],
        "1,000 cycles": cycles[:1000],
        "10,000 cycles": cycles,
        "the Kinect study": kinect(),
        "a classifier": gs.ExpressiveClassifier().fit(cycles[:80], people["sex"][:80]),
        "a gallery of 5,000": gs.GaitIdentifier(model).fit(cycles[::2], ids[::2]),
    }
    with tempfile.TemporaryDirectory() as scratch:
        loading(Path(scratch))
        header = ["folder", "files", "ms a file"]
        print_table("load_study on other folders", header, real_folders(Path(scratch)))
        if "--videos" in sys.argv:
            print_table("Videos", ["videos", "one core, s", "by default, s"], videos())
        header = ["call", "sizes", "small, ms", "large, ms"]
        print_table("Calls on real walks", header, everyday_calls())
        bookkeeping(cycles)
        saving(Path(scratch) / "saved", things)


if __name__ == "__main__":
    main()
