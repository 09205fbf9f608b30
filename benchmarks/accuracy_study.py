"""Hits and false alarms of a study's checks, on real walks with planted mistakes."""

import logging
from functools import partial

import numpy as np
import pandas as pd
from common import data_folder, print_table, unpacked

import gaitstyle as gs
from gaitstyle.study.bodies import ONE_BODY, TWO_BODIES, check_bodies

N_MISTAKES = 40
N_EXPORTS = 36
EXPORTS = {
    "filtered at 6 Hz": partial(gs.preprocessing.low_pass, cutoff=6),
    "half the rate": lambda r: frames(r, slice(None, None, 2)).replace(rate=r.rate / 2),
    "rounded": lambda r: r.replace(positions=r.positions.round(1 if r.n_dims == 2 else 0)),
    "first 0.2 s cut": lambda r: frames(r, slice(round(0.2 * r.rate), None)),
    "first third cut": lambda r: frames(r, slice(r.n_frames // 3, None)),
}


def frames(walk, kept):
    confidence = None if walk.confidence is None else walk.confidence[kept]
    return walk.replace(positions=walk.positions[kept], confidence=confidence)


def kth():
    with np.load(data_folder() / "kth/keypoints.npz") as archive:
        passes = dict(archive)
    names = passes.pop("names").tolist()
    walks = [
        gs.Recording(p[..., :2], names, 25, confidence=np.nan_to_num(p[..., 2]), unit="px")
        for p in passes.values()
    ]
    return walks, [name.split("_")[0] for name in passes]


def packed(name):
    table = pd.read_csv(data_folder() / name / "labels.csv")
    return unpacked(name, table), table["person"].tolist()


def real_sets():
    """Yield each set's name, recordings and people."""
    kinect = gs.datasets.read_kinect(data_folder() / "kinect")
    yield "Kinect", list(kinect.values()), [name.split("_")[0] for name in kinect]
    paths = sorted((data_folder() / "schreiber/walks").glob("*_C[45]_*"))
    yield "Schreiber", list(map(gs.read, paths)), [path.name.split("_")[0] for path in paths]
    yield "CMU", *packed("cmu_more")
    yield "GIST", *packed("gist")
    yield "runners", *packed("runners")
    yield "KTH, 2-D", *kth()


def study_of(walks, people, **options):
    return gs.study.build_study(walks, pd.DataFrame({"person": people}), progress=False, **options)


def is_noticed(study, people, finding, suspects):
    found = check_bodies(study.cycles, study.labels.assign(person=people))
    own = found[found["finding"] == finding]
    return (own["person"].isin(suspects) & own["other_person"].isin(suspects)).any()


def body_check(study, rng):
    """Count the findings as the set is, and then plant one mistake at a time."""
    people = study.labels["person"]
    findings = study.body_check
    clean = people[~people.isin([*findings["person"], *findings["other_person"]])]
    repeated = clean[clean.duplicated()].unique()
    hits = np.zeros(3)
    for _ in range(N_MISTAKES):
        one = rng.choice(repeated)
        other = rng.choice(clean[clean != one].unique())
        own = rng.permutation(people.index[people == one])
        split = people.mask(people.index.isin(own[::2]), "alias")
        merged = people.mask(people == one, other)
        misfiled = people.mask(people.index == own[0], other)
        hits += [
            is_noticed(study, split, ONE_BODY, [one, "alias"]),
            is_noticed(study, merged, TWO_BODIES, [other]),
            is_noticed(study, misfiled, TWO_BODIES, [other]),
        ]
    alarms = [(findings["finding"] == kind).sum() for kind in (ONE_BODY, TWO_BODIES)]
    return [people.nunique(), *(f"{share:.0%}" for share in hits / N_MISTAKES), *alarms]


def duplicate_check(study, walks, rng):
    """Count the duplicates as the set is, and the exports that are found beside their trials."""
    used = study.labels["file"].astype(int)
    trials = [walks[i] for i in rng.permutation(used)[:N_EXPORTS]]
    row = [f"{(study.report['status'] == 'duplicate').sum()} of {len(used)}"]
    for export in EXPORTS.values():
        both = study_of([*trials, *map(export, trials)], 2 * [*range(len(trials))], uniform=False)
        statuses = both.report["status"]
        n_exports = statuses.isin(["used", "duplicate"]).sum() - len(trials)
        row.append(f"{(statuses == 'duplicate').sum()} of {n_exports}")
    return row


def main():
    logging.getLogger("gaitstyle").setLevel(logging.ERROR)
    bodies, duplicates = [], []
    for name, walks, people in real_sets():
        study = study_of(walks, people)
        if walks[0].n_dims == 3:
            bodies.append([name, *body_check(study, np.random.default_rng(0))])
        duplicates.append([name, *duplicate_check(study, walks, np.random.default_rng(0))])
    mistakes = ["one under two ids", "two under one id", "one walk misfiled"]
    alarms = ["unplanted: one body", "unplanted: two bodies"]
    print_table("The body check", ["set", "people", *mistakes, *alarms], bodies)
    print_table("The duplicate check", ["set", "false alarms", *EXPORTS], duplicates)


if __name__ == "__main__":
    main()
