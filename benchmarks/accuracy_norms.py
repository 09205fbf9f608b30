"""NormativeModel on real people, each held out: detection, calibration, joints and other labs."""

import warnings

import numpy as np
import pandas as pd
from accuracy_preprocessing import trials
from accuracy_style import schreiber
from common import kinect, print_table
from sklearn.metrics import roc_auc_score

import gaitstyle as gs

ANGLES = "(?:flexion|lean|obliquity|rotation)$"
N_DRAWS, N_PLANTED = 30, 30


def gist():
    labels, recordings = zip(*trials("gist"), strict=True)
    labels = pd.DataFrame(labels)[["person", "gait"]]
    return gs.study.build_study(recordings, labels, progress=False)


def held_out(cycles, people, is_control, probes=None, **options):
    """Return each walk's z in every measure, deviation and percentile, in a norm of the others."""
    people, tables = np.array(people), []
    for person in np.unique(people):
        controls = np.flatnonzero(np.array(is_control) & (people != person))
        model = gs.NormativeModel(**options)
        model.fit([cycles[i] for i in controls], groups=people[controls])
        rows = np.flatnonzero(people == person)
        own = [(probes or cycles)[i] for i in rows]
        table = pd.DataFrame(model.transform(own), rows, model.get_feature_names_out())
        tables.append(
            table.assign(deviation=model.deviation(own), percentile=model.percentile(own))
        )
    return pd.concat(tables).sort_index()


def detection(study):
    people, gaits = study.labels["person"], study.labels["gait"]
    is_normal = gaits == "normal"
    bare = [cycle.replace(measures=None) for cycle in study]
    mirrored = [gs.synthesis.mirror(cycle) for cycle in study]
    tables = {
        "a study": held_out(study, people, is_normal),
        "bare cycles": held_out(bare, people, is_normal),
        "bare cycles against a study's norm": held_out(study, people, is_normal, bare),
        "mirrored walks": held_out(study, people, is_normal, mirrored),
        "adjusted for speed": held_out(study, people, is_normal, adjust_for="speed"),
    }
    rows = []
    for name, table in tables.items():
        beyond = table["percentile"] > 95
        counts = [f"{beyond[own].sum()} of {own.sum()}" for own in (is_normal, ~is_normal)]
        rows.append([name, f"{roc_auc_score(~is_normal, table['deviation']):.3f}", *counts])
    header = ["input", "AUC", "normal beyond the 95th percentile", "pathological beyond it"]
    print_table("GIST", header, rows)

    table, rows = tables["a study"], []
    # The trunk and the pelvis have a curve for each side, of one and the same angle.
    strongest = table.filter(regex=ANGLES).idxmax(axis=1)
    strongest = strongest.str.replace("(left|right)_(?=trunk|pelvic)", "", regex=True)
    for gait, own in strongest[~is_normal].groupby(gaits):
        used = is_normal | (gaits == gait)
        auc = roc_auc_score(~is_normal[used], table["deviation"][used])
        shares = own.value_counts(normalize=True)[:2].items()
        rows.append(
            [gait, f"{auc:.3f}", ", ".join(f"{n.replace('_', ' ')} {s:.0%}" for n, s in shares)]
        )
    print_table("By pathology", ["gait", "AUC", "the angle that deviates most"], rows)


def turned(cycle, pivot, joints, degrees, plane):
    """Turn some joints about a pivot, by an angle a frame, from the plane's first axis on."""
    positions = cycle.positions.copy()
    for joint in set(joints) & set(cycle.names):
        a, b = (cycle.point(joint) - cycle.point(pivot))[:, plane].T
        new = (a + 1j * b) * np.exp(1j * np.radians(np.asarray(degrees)))
        moved = cycle.point(pivot)[:, plane] + np.column_stack([new.real, new.imag])
        positions[:, cycle.names.index(joint), plane] = moved
    return cycle.replace(positions=positions)


def planted(title, cycles, people):
    def stiff(cycle, side, share=0.3):
        less = share * gs.joint_angles(cycle)[f"{side}_knee_flexion"]
        return turned(cycle, f"{side}_knee", [f"{side}_ankle"], less, [0, 2])

    def flexed(cycle):
        return turned(cycle, "right_hip", ["right_knee", "right_ankle"], 12, [0, 2])

    def short(cycle):
        hip = gs.joint_angles(cycle)["left_hip_flexion"]
        return turned(cycle, "left_hip", ["left_knee", "left_ankle"], (hip.max() - hip) / 3, [0, 2])

    effects = {
        "left knee bends 30% less": (lambda c: stiff(c, "left"), "left_knee_flexion"),
        "right knee bends 30% less": (lambda c: stiff(c, "right"), "right_knee_flexion"),
        "right knee bends 60% less": (lambda c: stiff(c, "right", 0.6), "right_knee_flexion"),
        "right hip flexed by 12 degrees": (flexed, "right_hip_flexion"),
        "left hip swings a third less": (short, "left_hip_flexion"),
        "trunk leans by 8 degrees": (
            lambda c: turned(c, "pelvis", gs.JOINTS[:8], 8, [1, 2]),
            "trunk_lean",
        ),
    }
    rows, sound = [], held_out(cycles, people, [True] * len(cycles))["deviation"]
    for name, (plant, angle) in effects.items():
        table = held_out(cycles, people, [True] * len(cycles), [plant(c) for c in cycles])
        is_named = table.filter(regex=ANGLES).idxmax(axis=1).str.endswith(angle)
        counts = (is_named.sum(), (table["percentile"] > 95).sum())
        auc = roc_auc_score(np.repeat([0, 1], len(table)), [*sound, *table["deviation"]])
        rows.append([name, f"{auc:.2f}", *(f"{n} of {len(table)}" for n in counts)])
    header = ["effect", "AUC", "that angle deviates most", "beyond the 95th percentile"]
    print_table(f"Planted in {title}", header, rows)


def calibration():
    study, rng, rows = kinect(), np.random.default_rng(0), []
    people = study.labels["person"]
    for n_controls in (6, 10, 20, 60):
        found = []
        for _ in range(N_DRAWS):
            is_control = people.isin(rng.choice(people.unique(), n_controls, replace=False))
            model = gs.NormativeModel().fit(study.select(is_control))
            others = rng.choice(np.flatnonzero(~is_control), 100, replace=False)
            found.append(model.percentile([study[i] for i in others]))
        found = np.concatenate(found)
        shares = [np.mean(found > level) for level in (50, 95, 99)] + [np.isnan(found).mean()]
        rows.append([n_controls, *(f"{share:.1%}" for share in shares)])
    header = ["controls", "beyond the 50th", "95th", "99th", "taken for another lab's"]
    print_table(f"Other Kinect people, over {N_DRAWS} draws of controls", header, rows)


def other_labs(labs):
    rows = []
    for name, (cycles, people) in labs.items():
        model = gs.NormativeModel().fit(cycles, groups=people)
        found = [model.percentile(walks) for walks, _ in labs.values()]
        cells = [f"{np.isnan(own).mean():.0%}, {np.mean(own > 95):.0%}" for own in found]
        rows.append([name, *("" if lab == name else c for lab, c in zip(labs, cells, strict=True))])
    print_table("Healthy walks of another lab: noticed, taken for abnormal", ["norm", *labs], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    study = gist()
    detection(study)
    cycles, table = schreiber()
    normal = np.flatnonzero(~table["fast"].astype(bool))
    optical = [cycles[i].replace(measures=None) for i in normal], table["person"].iloc[normal]
    planted("Schreiber's normal walks", *optical)
    firsts = kinect().labels["person"].drop_duplicates()[:N_PLANTED]
    bare = [kinect()[i].replace(measures=None) for i in firsts.index]
    planted("a walk of each of some Kinect people", bare, firsts)
    calibration()
    healthy = study.select(study.labels["gait"] == "normal")
    other_labs({"GIST": (healthy, None), "Kinect": (kinect(), None), "Schreiber": optical})
