"""Speed and memory of reading and writing, beside what a user would otherwise call.

With ``--hour``, also read an hour at 250 Hz with 100 markers (4 GB of disk, 6 GB of memory).
"""

import json
import os
import struct
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import bvhio
import ezc3d
import numpy as np
import pandas as pd
from common import data_folder, peak_megabytes, print_table, seconds

import gaitstyle as gs

read = partial(gs.read, default_rate=30, aspect=16 / 9)


def with_bvhio(path):
    root = bvhio.readAsHierarchy(str(path))
    joints = [joint for joint, _, _ in root.layout()]
    frames = range(root.getKeyframeRange()[1] + 1)
    return [[j.PositionWorld for j in joints] for frame in frames if root.loadPose(frame)]


def with_ezc3d(path):
    return ezc3d.c3d(str(path))["data"]["points"]


def with_json(path):
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return [json.loads(file.read_bytes()) for file in files]


def with_pandas(**options):
    return "pandas, numbers only", partial(pd.read_csv, **options)


REAL_FILES = {
    "c3d/horst_gutenberg/S01_0002_Gait.c3d": ("ezc3d", with_ezc3d),
    "c3d/biomechzoo/HC002D06.c3d": ("ezc3d", with_ezc3d),
    "c3d/gaitkit/vanderzee_p10_trial3.c3d": ("ezc3d", with_ezc3d),
    "bvh/games105/walk60.bvh": ("bvhio", with_bvhio),
    "bvh/xia_cmu_skeleton/neutral_01_000.bvh": ("bvhio", with_bvhio),
    "bvh/xsens_100style/rushed_reference.bvh": ("bvhio", with_bvhio),
    "trc/opensim_models/subject01_walk1.trc": with_pandas(sep="\t", skiprows=6, header=None),
    "qualisys_tsv/miningsuite/walk.tsv": with_pandas(sep="\t", skiprows=10, header=None),
    "nexus_csv/wpi_aim/subject_00 walk_00.csv": with_pandas(skiprows=5855, header=None),
    "mediapipe_csv/generated/single_gait_mediapipe.csv": with_pandas(),
    "../kinect/original/Data/Person001/1.txt": with_pandas(sep=";", header=None),
    "openpose_json/batking24/p01s01_c1": ("json, no tracking", with_json),
    "alphapose/pose2gait/alphapose-results.json": ("json, no tracking", with_json),
    "asf_amc/cmu/09_12.amc": ("", None),
}


def real_files():
    for name, (peer, theirs) in REAL_FILES.items():
        path = data_folder() / "formats" / name
        ours = seconds(partial(read, path), budget=0.3)
        ratio = f"{seconds(partial(theirs, path), budget=0.3) / ours:.1f}x" if theirs else ""
        yield name.removeprefix("../"), read(path).n_frames, f"{1e3 * ours:.1f}", peer, ratio


def write_trc(path, n_frames, n_points=100):
    """Write markers at 250 Hz, which repeat every 1,000 frames."""
    block = np.random.default_rng(0).uniform(1, 2000, (1000, 3 * n_points)).round(3)
    rows = ["\t".join(map(str, row)) for row in block.tolist()]
    with path.open("w") as file:
        names = "\t\t\t".join(f"M{i}" for i in range(n_points))
        file.write(f"DataRate\tUnits\n250\tmm\nFrame#\tTime\t{names}\n")
        file.writelines(f"{i + 1}\t{i / 250}\t{rows[i % 1000]}\n" for i in range(n_frames))


def write_long_files(folder):
    """Write long files, most by repeating a real one; yield each with its peer."""
    formats = data_folder() / "formats"

    def repeated(name, n_header, n_times):
        lines = (formats / name).read_text().splitlines()
        path = folder / Path(name).name
        path.write_text("\n".join(lines[:n_header] + lines[n_header:] * n_times) + "\n")
        return path, REAL_FILES[name]

    write_trc(path := folder / "long.trc", 20_000)
    yield "TRC, 100 markers", path, with_pandas(sep="\t", skiprows=3, header=None)
    yield "Qualisys TSV", *repeated("qualisys_tsv/miningsuite/walk.tsv", 10, 60)
    yield "Kinect text", *repeated("../kinect/original/Data/Person001/1.txt", 0, 30)

    table = pd.read_csv(formats / "mediapipe_csv/generated/single_gait_mediapipe.csv")
    table = pd.concat([table] * 30, ignore_index=True).assign(frame_index=lambda t: t.index)
    table.to_csv(path := folder / "long.csv", index=False)
    yield "MediaPipe CSV", path, with_pandas()
    table.iloc[::50, 1:5] = np.nan
    table.to_csv(path, index=False, na_rep="-")
    yield "the same, with dashes for gaps", path, with_pandas(na_values="-")
    table[:1500].to_excel(path := folder / "long.xlsx", index=False)
    with_calamine = partial(pd.read_excel, engine="calamine")
    yield "1,500 of its rows in Excel", path, ("pandas with calamine", with_calamine)

    poses = with_json(formats / "alphapose/pose2gait/alphapose-results.json")[0] * 60
    poses = [pose | {"image_id": f"{i}.jpg"} for i, pose in enumerate(poses)]
    (path := folder / "long.json").write_text(json.dumps(poses))
    yield "AlphaPose JSON", path, ("json, no tracking", with_json)


def long_files(folder):
    for name, path, (peer, theirs) in write_long_files(folder):
        ours, other = (seconds(partial(way, path), budget=1.5) for way in (read, theirs))
        size = f"{path.stat().st_size / 1e6:.0f}"
        yield name, size, f"{1e3 * ours:.0f}", peer, f"{other / ours:.1f}x"


def measured(name, size, work):
    return name, size, f"{1e3 * seconds(work, budget=0.3):.1f}", f"{peak_megabytes(work):.1f}"


def growth(folder):
    for n in (500, 5000):
        positions = np.random.default_rng(0).normal(0, 500, (n, 40, 3)).round(3)
        recording = gs.Recording(positions, [f"M{i}" for i in range(40)], 100)
        size = f"{n:,} frames, 40 points"
        for kind in ("TRC", "CSV"):
            path = folder / f"walk.{kind.lower()}"
            yield measured(f"write {kind}", size, partial(gs.write, recording, path))
            yield measured(f"read {kind}", size, partial(gs.read, path))
        yield measured("from_frame", size, partial(gs.io.from_frame, pd.read_csv(path)))

        labels = folder / "people.csv"
        labels.write_text("id;sex;mass\n" + "".join(f"P{i};F;{i % 90},5\n" for i in range(10 * n)))
        rows = f"{10 * n:,} rows"
        yield measured("read_table", rows, partial(gs.io.read_table, labels))
        yield measured("infer_types", rows, partial(gs.io.infer_types, gs.io.read_table(labels)))

        for i in range(2 * n):
            (folder / f"{i}.c3d").touch()
        yield measured(
            "find_recordings", f"{2 * n:,} files", partial(gs.io.find_recordings, folder)
        )


def first_read():
    path = data_folder() / "formats" / next(iter(REAL_FILES))
    for code in (
        "import numpy",
        "import ezc3d; ezc3d.c3d(p)",
        "import gaitstyle; gaitstyle.read(p)",
    ):
        command = [sys.executable, "-c", f"p = {str(path)!r}; {code}"]
        yield f"`{code}`", f"{1e3 * seconds(partial(subprocess.run, command, check=True)):.0f}"


def process_seconds(code, path):
    """Run `code` in a new process; return its seconds by the clock, and of the processor."""
    before = os.times()
    subprocess.run([sys.executable, "-c", code, path], check=True)
    after = os.times()
    busy = after.children_user + after.children_system
    return after.elapsed - before.elapsed, busy - before.children_user - before.children_system


def an_hour(folder):
    n_frames, n_points = 3600 * 250, 100
    block = np.random.default_rng(0).uniform(1, 2000, (1000, n_points, 4)).round(3)
    c3d, trc = folder / "hour.c3d", folder / "hour.trc"
    with c3d.open("wb") as file:
        header = struct.pack("<2B5HfHHf", 2, 80, n_points, 0, 1, 65535, 0, -1, 3, 0, 250)
        file.write(header.ljust(512, b"\0") + bytes([1, 80, 1, 84]).ljust(512, b"\0"))
        file.writelines([block.astype("<f4").tobytes()] * (n_frames // 1000))
    write_trc(trc, n_frames, n_points)
    os.sync()  # or the first reader shares the machine with the writing
    ours = (
        "import resource as r, sys, gaitstyle; r.setrlimit(r.RLIMIT_DATA, (6 * 10**9,) * 2);"
        f"assert gaitstyle.read(sys.argv[1]).n_frames == {n_frames}"
    )
    bare = r"import sys, pandas; pandas.read_csv(sys.argv[1], sep='\t', skiprows=3, header=None)"
    for name, path, code in (("C3D", c3d, ours), ("TRC", trc, ours), ("TRC by pandas", trc, bare)):
        # Memory that the machine has not used lately is slow to come by, so one run can mislead.
        wall, busy = min(process_seconds(code, path) for _ in range(3))
        yield name, f"{path.stat().st_size / 1e9:.1f}", f"{wall:.1f}", f"{busy:.1f}"


def main():
    print_table("Reading real files", ["file", "frames", "ms", "beside", "ratio"], real_files())
    print_table("A new process and its first C3D file", ["code", "ms"], first_read())
    with tempfile.TemporaryDirectory() as folder:
        header = ["long file", "MB", "ms", "beside", "ratio"]
        print_table("Reading long files", header, long_files(Path(folder)))
    with tempfile.TemporaryDirectory() as folder:
        print_table("Growth with size", ["call", "size", "ms", "peak MB"], growth(Path(folder)))
        if "--hour" in sys.argv:
            title = "An hour at 250 Hz with 100 markers; ours under a cap of 6 GB"
            print_table(title, ["file", "GB", "s", "CPU s"], an_hour(Path(folder)))


if __name__ == "__main__":
    main()
