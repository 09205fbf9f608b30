"""What the benchmarks share: the data folder, timing, peak memory and tables."""

import os
import pickle
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import cache
from pathlib import Path

import cloudpickle
import numpy as np

import gaitstyle as gs

RELEASE = "69a4f41"  # the commit of 0.1.0
GAP = -32768  # in the packed sets


def data_folder():
    folder = os.environ.get("GAITSTYLE_DATA")
    if not folder:
        sys.exit("Set GAITSTYLE_DATA to the folder of real recordings; see docs/results.md.")
    return Path(folder)


@cache
def kinect():
    return gs.datasets.load_kinect(data_folder() / "kinect")


def unpacked(folder, labels):
    """Return the recording of each row of a packed set's `labels`."""
    with np.load(data_folder() / folder / "motion.npz") as packed:
        return [
            gs.Recording(
                np.where(packed[row.trial] == GAP, np.nan, packed[row.trial]),
                packed[f"names_{row.skeleton}"].tolist(),
                row.rate,
                "mm",
            )
            for row in labels.itertuples()
        ]


def seconds(work, budget=1.0, most=50):
    """Time `work()`: the best of as many runs as fit in `budget` seconds, and at least one."""
    times = []
    while not times or (sum(times) < budget and len(times) < most):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def in_release(function, *arguments):
    """Return `function(*arguments)` as release 0.1.0 computes it, on one thread.

    The `function` is one of the running script. It takes and returns arrays and plain values, since
    the library's classes have changed; `bare` and `gs.Cycle(*fields)` carry cycles across.
    """
    here = Path(__file__).parent
    call = "import pickle, sys; f, a = pickle.load(sys.stdin.buffer); "
    call += "pickle.dump(f(*a), sys.stdout.buffer)"
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=here.parent)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        settings = {"PYTHONPATH": f"{folder}/src{os.pathsep}{here}", "OPENBLAS_NUM_THREADS": "1"}
        job = cloudpickle.dumps((function, arguments))
        command = [sys.executable, "-c", call]
        return pickle.loads(subprocess.check_output(command, input=job, env=os.environ | settings))


def bare(cycles):
    """Return each cycle as the arguments of `gs.Cycle` that release 0.1.0 knows."""
    return [(cycle.positions, cycle.names, cycle.duration, cycle.unit) for cycle in cycles]


def peak_megabytes(work):
    """Measure the most memory that `work()` holds at once, NumPy's arrays included."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def print_table(title, header, rows):
    """Print a Markdown table, ready for the docs."""
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
