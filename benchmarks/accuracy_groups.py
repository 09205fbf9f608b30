"""The error rate of compare_groups on real people, and its agreement with spm1d."""

import warnings

import numpy as np
import pandas as pd
import spm1d
from accuracy_preprocessing import trials
from common import kinect, print_table

import gaitstyle as gs
from gaitstyle.evaluation import compare_groups

N_STUDIES = 400
KNEE = "left_knee_flexion"


def walks_by_person():
    study = kinect()
    by_person = study.labels.groupby("person").indices.values()
    return [[study[i] for i in rows] for rows in by_person if len(rows) >= 4]


def widened(cycle, usual, factor):
    """Move a walk's angles away from the mean of all, which leaves that mean as it is."""
    own = cycle.measures
    angles = usual + factor * (own.angles - usual)
    return cycle.replace(measures=gs.core.Measures(own.parameters, own.angle_names, angles))


def null_study(people, labels_by_person, rng):
    """Draw people, and deal each one's labels to that person's walks at random."""
    rows = []
    for person, labels in zip(rng.permutation(len(people)), labels_by_person, strict=False):
        walks = rng.permutation(len(people[person]))
        rows += [
            (people[person][i], label, person) for i, label in zip(walks, labels, strict=False)
        ]
    return [list(column) for column in zip(*rows, strict=True)]


def error_rates():
    people = walks_by_person()
    usual = np.nanmean([np.mean([c.measures.angles for c in own], axis=0) for own in people], 0)
    designs = {
        "between, 15 and 15": ["aa"] * 15 + ["bb"] * 15,
        "between, 5 and 5 (all relabellings)": ["aa"] * 5 + ["bb"] * 5,
        "between, 8 and 24, of 1 and 4 walks": ["a"] * 8 + ["bbbb"] * 24,
        "between, 8 and 24, the 8 spread twice as wide": ["ww"] * 8 + ["bb"] * 24,
        "between, three groups of 10": ["aa"] * 10 + ["bb"] * 10 + ["cc"] * 10,
        "within, 15": ["aabb"] * 15,
        "within, 8 (all relabellings)": ["ab"] * 8,
        "within, three conditions of 12": ["abc"] * 12,
        "mixed: 10 with both labels, 5 with one": ["ab"] * 10 + ["a"] * 3 + ["b"] * 2,
    }
    rows = []
    for name, design in designs.items():
        rng, n_found = np.random.default_rng(0), 0
        for _ in range(N_STUDIES):
            cycles, labels, ids = null_study(people, design, rng)
            cycles = [
                widened(cycle, usual, 2) if label == "w" else cycle
                for cycle, label in zip(cycles, labels, strict=True)
            ]
            result = compare_groups(cycles, labels, ids, n_permutations=599, random_state=rng)
            n_found += result.p_value <= 0.05
        rows.append([name, f"{n_found / N_STUDIES:.1%}"])
    print_table(f"Any finding, in {N_STUDIES} null studies", ["design", "share"], rows)


def only_knee(cycle):
    """Keep one curve, so that the family of tests is the one that spm1d corrects for."""
    own = gs.measures.measures_of(cycle)
    angles = own.angles[:, [own.angle_names.index(KNEE)]]
    parameters = dict.fromkeys(own.parameters, np.nan)
    return cycle.replace(measures=gs.core.Measures(parameters, (KNEE,), angles))


def agreement():
    labels, recordings = zip(*trials("gist"), strict=True)
    labels = pd.DataFrame(labels)
    cycles = [only_knee(cycle) for cycle in gs.GaitPreprocessor().fit_transform(recordings)]
    curves = pd.DataFrame([cycle.measures.angles[:, 0] for cycle in cycles])
    is_early = labels["person"].isin(labels["person"].unique()[:5])
    is_normal = labels["gait"] == "normal"
    rows = []
    for design, test in {"within": "ttest_paired", "between": "ttest2"}.items():
        t_errors, ours, theirs = [], [], []
        for gait in labels.loc[~is_normal, "gait"].unique():
            used = is_normal | (labels["gait"] == gait)
            own = labels[used & (is_normal == is_early) if design == "between" else used]
            walks = [cycles[i] for i in own.index]
            tests = compare_groups(walks, own["gait"], own["person"], reference="normal").tests
            means = curves.loc[own.index].groupby([own["gait"], own["person"]]).mean()
            spm = getattr(spm1d.stats.nonparam, test)(
                *(means.loc[g].values for g in (gait, "normal"))
            )
            spm = spm.inference(0.05, two_tailed=True, iterations=-1)
            t_errors.append(np.abs(tests["t"] - spm.z).max())
            ours += tests["significant"].tolist()
            theirs += list(np.abs(spm.z) > spm.zstar)
        n_both = np.logical_and(ours, theirs).sum()
        rows.append([design, f"{max(t_errors):.0e}", len(ours), sum(ours), sum(theirs), n_both])
    header = ["design", "largest difference in t", "phases", "ours", "spm1d's", "both"]
    print_table("Significant phases of the knee, five GIST gaits against normal", header, rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    agreement()
    error_rates()
