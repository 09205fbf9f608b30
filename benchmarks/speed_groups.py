"""compare_groups against spm1d's permutation tests, on the same curves of real people."""

import numpy as np
import spm1d
from common import kinect, peak_megabytes, print_table, seconds

from gaitstyle.evaluation import compare_groups

N_RELABELLINGS = 10_000


def time_design(name, cycles, people, test):
    labels = np.repeat(["a", "b"], len(cycles) // 2)
    angles = np.array([cycle.measures.angles for cycle in cycles])
    curves = angles[:, :, ~np.isnan(angles).any(axis=(0, 1))].transpose(2, 0, 1)

    def ours():
        compare_groups(cycles, labels, people, n_permutations=N_RELABELLINGS - 1)

    def theirs(samples):
        for sample in samples:
            test(*np.split(sample, 2)).inference(0.05, two_tailed=True, iterations=N_RELABELLINGS)

    own = seconds(ours)
    others = [seconds(lambda s=samples: theirs(s)) for samples in (curves, [np.hstack(curves)])]
    cells = [f"{time:.2f} s ({time / own:.0f} times)" for time in others]
    return [name, len(curves), f"{own:.3f} s, {peak_megabytes(ours):.0f} MB", *cells]


if __name__ == "__main__":
    study, tests = kinect(), spm1d.stats.nonparam
    walks = [rows for rows in study.labels.groupby("person").indices.values() if len(rows) > 1]
    first, second = ([study[rows[i]] for rows in walks] for i in (0, 1))
    rows = [
        time_design("between, 20 and 20", first[:40], range(40), tests.ttest2),
        time_design("between, 50 and 50", first[:100], range(100), tests.ttest2),
        time_design("within, 20", first[:20] + second[:20], [*range(20)] * 2, tests.ttest_paired),
    ]
    header = ["design", "curves", "compare_groups", "spm1d, a call a curve", "spm1d, curves joined"]
    print_table(f"{N_RELABELLINGS:,} relabellings", header, rows)
