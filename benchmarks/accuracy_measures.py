"""Events, stride parameters and joint angles, against what the files themselves hold."""

import re
from functools import cache

import ezc3d
import numpy as np
import pandas as pd
from common import data_folder, print_table, unpacked
from filming import film

import gaitstyle as gs

SIDES = ("left", "right")
EVENT_NAMES = {"strike": r"(Foot Strike\d?|HS)", "off": r"(Foot Off|TO)"}
HEELS = r"(.*:)?{}(HEE|_FCC|\.Heel)"
# Ours, Plug-in Gait's, and which of its three components.
ANGLES = {
    "hip_flexion": ("HipAngles", 0),
    "knee_flexion": ("KneeAngles", 0),
    "ankle_dorsiflexion": ("AnkleAngles", 0),
    "foot_progression": ("FootProgressAngles", 2),
}
PELVIS = {"pelvic_tilt": 0, "pelvic_obliquity": 1, "pelvic_rotation": 2}


@cache
def lab_walks():
    """Return the C3D walks by their path, as two sets."""
    folder = data_folder()
    labs = [*folder.glob("formats/c3d/*/*.c3d"), *folder.glob("awkward/*.c3d")]
    labs = [path for path in labs if path.name != "treadmill_no_events.c3d"]  # a copy
    sets = {"many labs": labs, "Schreiber": folder.glob("schreiber/walks/*_C?_*.c3d")}
    return {name: {path: gs.read(path) for path in sorted(own)} for name, own in sets.items()}


def own_events(walk, side, event):
    """Return the seconds at which the file marks an event."""
    label = re.compile(f"({side.title()} |{side[0].upper()}){EVENT_NAMES[event]}")
    times = np.unique(
        np.hstack([[], *(at for name, at in walk.events.items() if label.fullmatch(name))])
    )
    return times[(times >= 0) & (times <= walk.times[-1])]


def annotated(walks):
    return [walk for walk in walks.values() if len(own_events(walk, "left", "off"))]


def event_errors(walks, event):
    """Return the seconds from each of the files' events to the nearest that we find."""
    errors = []
    for walk in walks:
        found = gs.detect_events(walk)
        for side in SIDES:
            ours = found["time"][(found["side"] == side) & (found["event"] == event)]
            errors += [
                min(ours - at, key=abs, default=np.inf) for at in own_events(walk, side, event)
            ]
    return np.array(errors)


def without_feet(walk):
    """Return the joints of a walk down to the ankles, as a depth camera or a simple rig has."""
    joints = gs.preprocessing.map_joints(walk)
    return joints.select([name for name in joints.names if name in gs.JOINTS])


def events():
    sets = {name: annotated(walks) for name, walks in lab_walks().items()}
    sets["both, without heels and toes"] = [without_feet(w) for own in sets.values() for w in own]
    rows = []
    for name, walks in sets.items():
        for event in EVENT_NAMES:
            errors = event_errors(walks, event)
            within, median = np.mean(np.abs(errors) <= 0.05), 1000 * np.median(errors)
            rows.append((name, event, len(errors), f"{within:.1%}", f"{median:+.0f} ms"))
    print_table("Events", ["files", "event", "annotated", "within 50 ms", "median error"], rows)


def reference_strides(walk):
    """Compute each stride from the file's events and raw heel markers, with none of our code.

    On a treadmill, the belt's speed is the median of the heel's from 10% to 30% of the strides.
    """
    names = [next((n for n in walk.names if re.fullmatch(HEELS.format(s), n)), None) for s in "LR"]
    if None in names:
        return
    up = np.argmax(np.nanmean(walk.positions - walk.point(names[0])[:, None], axis=(0, 1)))
    level = [(up + 1) % 3, (up + 2) % 3]
    heels = {side: walk.point(name)[:, level] for side, name in zip(SIDES, names, strict=True)}

    def place(side, time):
        return np.array([np.interp(time, walk.times, axis) for axis in heels[side].T])

    for side, other in (SIDES, SIDES[::-1]):
        strikes, between = own_events(walk, side, "strike"), own_events(walk, other, "strike")
        offs, starts, seconds = own_events(walk, side, "off"), strikes[:-1], np.diff(strikes)
        if not len(starts):
            continue
        carried = place(side, starts + 0.3 * seconds) - place(side, starts + 0.1 * seconds)
        belt = np.nanmedian(carried / (0.2 * seconds), axis=1)
        belt *= np.linalg.norm(belt) > 200  # mm/s; over the ground a heel only settles
        for start, end in zip(starts, strikes[1:], strict=True):
            middle, off = (times[(times > start) & (times < end)] for times in (between, offs))
            if len(middle) != 1 or len(off) != 1:
                continue
            a, b, c = (
                place(s, t) - belt * t for s, t in ((side, start), (other, *middle), (side, end))
            )
            length, (x, y), (step_x, step_y) = np.linalg.norm(c - a), c - a, c - b
            yield {
                "side": side,
                "start": start,
                "speed": length / (end - start) / 1000,
                "stride_length": length,
                "step_length": (x * step_x + y * step_y) / length,
                "step_width": (x * step_y - y * step_x) / length * (1 if side == "left" else -1),
                "stance": (off[0] - start) / (end - start),
            }


def paired_strides(walks, change=lambda walk: walk):
    """Return the reference's strides, and ours beside them as ``<name>_ours``."""
    pairs = []
    for walk in walks:
        if reference := sorted(reference_strides(walk), key=lambda row: row["start"]):
            ours = gs.gait_parameters(change(walk))
            matching = {"on": "start", "by": "side", "direction": "nearest", "tolerance": 0.15}
            both = pd.merge_asof(pd.DataFrame(reference), ours, suffixes=("", "_ours"), **matching)
            pairs.append(both.assign(file=walk.source))
    return pd.concat(pairs, ignore_index=True)


def on_the_spot(walk):
    """Take the mean velocity out of a walk, as if the floor were a belt."""
    pelvis = gs.preprocessing.map_joints(walk).point("pelvis")
    seen = ~np.isnan(pelvis[:, 0])
    velocity = np.polyfit(walk.times[seen], pelvis[seen], 1)[0] * [1, 1, 0]
    return walk.replace(positions=walk.positions - np.outer(walk.times, velocity)[:, None])


def agreement(differences, digits):
    bias, reach = differences.mean(), 1.96 * differences.std()
    return f"{bias:+z.{digits}f} ({bias - reach:+z.{digits}f} to {bias + reach:+z.{digits}f})"


def parameters():
    labs, schreiber = map(annotated, lab_walks().values())
    belts = [walk for walk in labs if re.search("treadmill|walkT", walk.source)]
    sets = {
        "many labs, overground": paired_strides([walk for walk in labs if walk not in belts]),
        "Schreiber": paired_strides(schreiber),
        "two treadmills": paired_strides(belts),
        "Schreiber, less its travel": paired_strides(schreiber, on_the_spot),
    }
    digits = {"speed": 3, "stride_length": 0, "step_length": 0, "step_width": 0, "stance": 3}
    rows = [
        (
            name,
            f"{both['speed_ours'].count()} of {len(both)}",
            *(agreement(both[f"{p}_ours"] - both[p], n) for p, n in digits.items()),
        )
        for name, both in sets.items()
    ]
    print_table("Bias (95% limits of agreement)", ["files", "strides", *digits], rows)


def stored_angles(path):
    """Return Plug-in Gait's outputs (frames, 3) by their plain labels, as ezc3d reads them."""
    if b"LHipAngles" not in path.read_bytes():
        return {}
    file = ezc3d.c3d(str(path))
    labels = file["parameters"]["POINT"]["LABELS"]["value"]
    plain = [label.rpartition(":")[2].removesuffix("V") for label in labels]
    return dict(zip(plain, file["data"]["points"][:3].transpose(1, 2, 0), strict=False))


def angle_errors(walks):
    """Return a row a file, side and angle: the RMS, and that about the mean difference."""
    rows = []
    for path, walk in walks.items():
        if not (stored := stored_angles(path)):
            continue
        ours = gs.joint_angles(walk)
        theirs = {
            (f"{side}_{name}", name): stored[side[0].upper() + label][:, component]
            * (-1 if name == "foot_progression" else 1)  # Theirs is positive inward.
            for side in SIDES
            for name, (label, component) in ANGLES.items()
        } | {(name, name): stored["LPelvisAngles"][:, i] for name, i in PELVIS.items()}
        for (column, name), reference in theirs.items():
            difference = (ours[column] - reference).dropna()
            rms = np.sqrt(np.mean(difference**2))
            rows.append((path.name, name, rms, difference.std(ddof=0), difference.mean()))
    return pd.DataFrame(rows, columns=["file", "angle", "rms", "about_offset", "offset"]).dropna()


def angles():
    errors = angle_errors(lab_walks()["many labs"])
    rows = [
        (
            name,
            own["file"].nunique(),
            *(f"{own[column].median():.1f}" for column in ("rms", "about_offset", "offset")),
            f"{own['rms'].max():.1f}",
        )
        for name, own in errors.groupby("angle", sort=False)
    ]
    header = ["angle", "files", "median RMS", "without the offset", "offset", "worst RMS"]
    print_table("Degrees from Plug-in Gait", header, rows)


def runners():
    """Compare each run's mean speed with the setting of its treadmill."""
    labels = pd.read_csv(data_folder() / "runners/labels.csv")
    runs = unpacked("runners", labels)
    ours = pd.DataFrame([gs.gait_parameters(run).mean(numeric_only=True) for run in runs])
    rows = [
        (belt, len(own), agreement(own["speed"] - belt, 2), f"{own['stance'].median():.2f}")
        for belt, own in ours.groupby(labels["speed"])
    ]
    print_table("Runners", ["belt, m/s", "runs", "speed", "median stance"], rows)


def filmed(n_clips=5):
    """Film Schreiber's cycles with a simulated camera, and compare with their measures in 3-D."""
    people = pd.read_csv(data_folder() / "schreiber/anthropometrics.csv", index_col="subjectID")
    with_feet = gs.GaitPreprocessor(joints=[*gs.JOINTS[1:], *gs.core.FOOT_JOINTS])
    rng, errors, leg_shares = np.random.default_rng(0), [], []
    for path, walk in lab_walks()["Schreiber"].items():
        cycle, height = with_feet.analyze(walk).cycle, people["height"][int(path.name[:7])]
        true = gs.measures.measures_of(cycle)
        leg_shares.append(true.parameters["leg_length"] / height / 1000)
        for _ in range(n_clips):
            analysis = gs.GaitPreprocessor().analyze(film(cycle, rng)[0])
            if analysis.cycle:
                seen = gs.measures.with_height(gs.measures.measure_analysis(analysis), height)
                rms = np.sqrt(np.mean((seen.angles - true.angles) ** 2, axis=0))
                apart = pd.Series(dict(seen.parameters)) - pd.Series(dict(true.parameters))
                errors.append({**apart.abs(), **dict(zip(true.angle_names, rms, strict=True))})
    table = pd.DataFrame(errors)
    names = ["speed", "step_length", "step_width", "stance"]
    names += ["left_hip_flexion", "left_knee_flexion", "left_ankle_dorsiflexion"]
    rows = [
        (n, table[n].count(), f"{table[n].median():.2g}", f"{table[n].quantile(0.95):.2g}")
        for n in names
    ]
    title = f"{len(table)} of {n_clips * len(leg_shares)} clips from any side"
    print_table(title, ["measure", "clips that give it", "median error", "95th percentile"], rows)
    print(f"\nThigh plus shank over height: {np.mean(leg_shares):.3f}, SD {np.std(leg_shares):.3f}")


if __name__ == "__main__":
    events()
    parameters()
    runners()
    angles()
    filmed()
