"""Which real recordings give a sound cycle, and how well heel strikes are timed."""

from collections import Counter

import numpy as np
import pandas as pd
from common import data_folder, kinect, print_table, unpacked

import gaitstyle as gs
from gaitstyle.core import opposite

GAITS = ("walking", "running", "stairs", "backward", None)


def faces_forward(cycle):
    """Check that left is at +y, the knees bend toward +x and the left foot leads at frame 0."""
    mean = dict(zip(cycle.names, cycle.positions.mean(axis=0), strict=True))
    bend = sum(
        2 * mean[f"{s}_knee"] - mean[f"{s}_hip"] - mean[f"{s}_ankle"] for s in ("left", "right")
    )
    widths = [mean[f"left_{p}"][1] - mean[f"right_{p}"][1] for p in ("shoulder", "hip", "ankle")]
    lead = cycle.point("left_ankle")[0, 0] - cycle.point("right_ankle")[0, 0]
    return min(*widths, bend[0], lead) > 0


def coverage():
    studies = {"Kinect": kinect()}
    for name, folder in {"Schreiber": "schreiber/walks", "styles": "styles", "CMU": "cmu"}.items():
        studies[name] = gs.load_study(data_folder() / folder, progress=False)
    rows = [
        (name, len(study.report), len(study.cycles), sum(map(faces_forward, study.cycles)))
        for name, study in studies.items()
    ]
    print_table("Cycles", ["set", "files", "cycles", "right heading and sides"], rows)


def ours(path):
    return gs.detect_cycles(gs.read(path)).ravel()


def bike(path):
    """Run gaitkit's BIKE, handing it the markers that our mapping found."""
    import gaitkit

    sources = gs.GaitPreprocessor().analyze(gs.read(path)).mapping.sources
    marker_map = {joint.replace("pelvis", "sacrum"): names[:2] for joint, names in sources.items()}
    trial = gaitkit.load_c3d(str(path), marker_map=marker_map)
    strikes = gaitkit.detect(trial, method="bike").left_hs
    return np.array([strike["frame"] for strike in strikes]) / trial["fps"]


def timing(detector, annotated):
    errors = []
    for path, times in annotated.items():
        try:
            found = detector(path)
        except (ValueError, OSError, RuntimeError):  # a file that it cannot open counts as missed
            found = np.empty(0)
        errors += list(np.abs(times[:, None] - found).min(axis=1, initial=np.inf))
    errors = np.array(errors)
    return len(errors), f"{np.mean(errors <= 0.05):.1%}", f"{1000 * np.median(errors):.0f} ms"


def heel_strikes():
    manifest = pd.read_csv(data_folder() / "formats/manifest.csv").set_index("path")
    labs = {
        data_folder() / "formats" / path: np.array(times.split(";"), dtype=float)
        for path, times in manifest.left_heel_strikes_s.dropna().items()
    }
    schreiber = {
        path: np.hstack(
            [at for name, at in gs.read(path).events.items() if "Left Foot Strike" in name]
        )
        for path in sorted(data_folder().glob("schreiber/walks/*_C?_*.c3d"))
    }
    rows = [
        ("many labs", "`detect_cycles`", *timing(ours, labs)),
        ("many labs", "gaitkit's BIKE", *timing(bike, labs)),
        ("Schreiber", "`detect_cycles`", *timing(ours, schreiber)),
        ("Schreiber", "gaitkit's BIKE", *timing(bike, schreiber)),
    ]
    header = ["files", "detector", "annotated", "within 50 ms", "median error"]
    print_table("Left heel strikes", header, rows)


def cut_gaps():
    """Hide each marker of the legs and pelvis in turn, and compare with the whole recording."""
    rng = np.random.default_rng(0)
    results = {0.3: [], 0.8: []}
    for path in sorted(data_folder().glob("schreiber/walks/*_C4_*.c3d")):
        walk = gs.read(path)
        whole = gs.GaitPreprocessor().analyze(walk)
        legs = [whole.mapping.sources[joint] for joint in gs.JOINTS[9:]]
        for name in sorted(set().union(*legs)):
            for seconds, found in results.items():
                n_lost = round(seconds * walk.rate)
                first = rng.integers(walk.n_frames - n_lost)
                positions = walk.positions.copy()
                positions[first : first + n_lost, walk.names.index(name)] = np.nan
                cut = gs.GaitPreprocessor().analyze(walk.replace(positions=positions))
                if cut.cycle and cut.mapping.sources == whole.mapping.sources:
                    apart = np.linalg.norm(cut.cycle.positions - whole.cycle.positions, axis=2)
                    found.append(apart.mean(axis=0).max())
                else:
                    found.append(np.nan)
    rows = [
        (
            f"{seconds} s",
            len(found),
            f"{np.mean(~np.isnan(found)):.1%}",
            *(f"{np.nanpercentile(found, share):.1f} mm" for share in (50, 95)),
        )
        for seconds, found in results.items()
    ]
    header = [
        "gap",
        "trials",
        "a cycle from the same points",
        "worst joint, median",
        "95th percentile",
    ]
    print_table("Gaps cut from whole walks", header, rows)


def trials(name):
    """Return each row of a packed set's table with its recording."""
    labels = pd.read_csv(data_folder() / name / "labels.csv")
    return zip(labels.itertuples(), unpacked(name, labels), strict=True)


def on_a_belt(walk):
    """Remove the pelvis's steady travel."""
    velocity = np.median(np.diff(walk.point("pelvis"), axis=0), axis=0) * walk.rate
    velocity[1] = 0  # CMU's vertical
    return walk.replace(positions=walk.positions - np.outer(walk.times, velocity)[:, None])


def gaits():
    cmu = list(trials("cmu_more"))
    walks = [walk for row, walk in cmu if row.gait not in ("run", "odd walk")]
    runs = [walk for row, walk in cmu if row.gait == "run"]
    reversed_walks = [walk.replace(positions=walk.positions[::-1]) for walk in walks]
    sets = {
        "GIST, normal and five acted pathologies": [walk for _, walk in trials("gist")],
        "CMU walks": walks,
        "CMU runs": runs,
        "runners on a treadmill": [run for _, run in trials("runners")],
        "UI-PRMD exercises": [exercise for _, exercise in trials("uiprmd")],
        "CMU walks, travel removed": [on_a_belt(gs.preprocessing.map_joints(w)) for w in walks],
        "CMU runs, travel removed": [on_a_belt(gs.preprocessing.map_joints(r)) for r in runs],
        "CMU walks, played in reverse": reversed_walks,
    }
    rows = []
    for name, recordings in sets.items():
        found = Counter(gs.GaitPreprocessor().analyze(walk).gait for walk in recordings)
        rows.append([name, *(found[gait] for gait in GAITS)])
    print_table("Gaits", ["recordings", *GAITS[:-1], "refused"], rows)


def patients():
    """Score the GIST gaits on held-out people, and each walk against its mirror image."""
    table, walks = zip(*trials("gist"), strict=True)
    table, distances, as_many = pd.DataFrame(table), [], []
    found = [gs.GaitPreprocessor().analyze(walk) for walk in walks]
    for walk, own in zip(walks, found, strict=True):
        joints = gs.preprocessing.map_joints(walk)
        image = joints.replace(
            positions=joints.positions * [-1, 1, 1], names=list(map(opposite, joints.names))
        )
        other = gs.GaitPreprocessor().analyze(image)
        apart = other.cycle.positions - gs.synthesis.mirror(own.cycle).positions
        distances.append(np.linalg.norm(apart, axis=2).mean())
        as_many.append(other.summary()["strides_kept"] == own.summary()["strides_kept"])
    cycles = [own.cycle for own in found]
    result = gs.evaluation.evaluate_style(cycles, table["gait"], table["person"], n_permutations=0)
    row = [len(cycles), f"{result.score:.1%}", sum(as_many)]
    row += [f"{summary(distances):.1f} mm" for summary in (np.median, np.max)]
    header = ["cycles", "six gaits", "mirrored: as many strides", "median distance", "largest"]
    print_table("GIST", header, [row])


def main():
    coverage()
    heel_strikes()
    cut_gaps()
    gaits()
    patients()


if __name__ == "__main__":
    main()
