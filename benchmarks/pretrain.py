"""Rebuild what the package knows of walkers: the pretrained model, and the prior of a track's fit.

The model is of walks at their true size. The prior is of one size, has a pose estimator's joints,
and spans runs too.

Sources: the CMU Graphics Lab Motion Capture Database (mocap.cs.cmu.edu, made with funding from
NSF EIA-0196217), and Schreiber and Moissenet, Scientific Data 6:111, 2019 (CC BY 4.0).
"""

import numpy as np
import pandas as pd
from common import data_folder, unpacked

import gaitstyle as gs
from gaitstyle.core import FOOT_JOINTS, fourier_coefficients, number_people, stack_cycles
from gaitstyle.eigenwalker.likelihood import population, variation
from gaitstyle.eigenwalker.likelihood.population import KNOWN_JOINTS
from gaitstyle.eigenwalker.zhang_troje import principal_axes
from gaitstyle.preprocessing.tracks import usual

# The pretrained model
WALKS_A_PERSON = 5
N_AXES = 12  # Far fewer than the people, so that the file does not even span anybody's walk.
BLOCK_SHARE = 0.3  # of the leading axes' covariance, as `variation.shrunk_covariance` has it
# CMU's skeletons have no heels, and Schreiber's markers no head.
NEIGHBOURS = {"head": "neck", "left_heel": "left_ankle", "right_heel": "right_ankle"}

# The prior
N_COMPONENTS, TRIALS_A_GAIT = 24, 3
RUN_WEIGHT = 0.1  # Runs widen the variation, and stay out of the mean.
HEAD_FROM_SHOULDERS = (30, 0, 190)  # mm to the ears, after Drillis and Contini (1966)
HIPS = [KNOWN_JOINTS.index("left_hip"), KNOWN_JOINTS.index("right_hip")]


def cycles_without(lacking, recordings):
    joints = [joint for joint in KNOWN_JOINTS if lacking not in joint]
    return gs.GaitPreprocessor(joints=joints).fit_transform(recordings)


def cmu_labels():
    return pd.read_csv(data_folder() / "cmu_more" / "labels.csv")


def schreiber_paths(pattern):
    return sorted((data_folder() / "schreiber" / "walks").glob(pattern))


def cmu():
    """Return the cycles of CMU's plain, slow and brisk walks, and their people."""
    labels = cmu_labels().query("gait in ['walk', 'slow walk', 'brisk walk']")
    labels = labels.groupby("person").head(WALKS_A_PERSON)
    return cycles_without("heel", unpacked("cmu_more", labels)), list(labels.person)


def schreiber():
    """Return the cycles of a normal and a fast walk of each person, and their people."""
    paths = schreiber_paths("*_C[45]_*.c3d")
    people = [path.stem.partition("_")[0] for path in paths]
    return cycles_without("head", [gs.read(path) for path in paths]), people


def complete_walkers(cycles):
    """Return each cycle's w, with a joint that it lacks at the usual offset from its neighbour."""
    positions = stack_cycles(cycles, names=KNOWN_JOINTS, allow_missing=True).positions
    walkers = fourier_coefficients(positions)
    for pair in NEIGHBOURS.items():
        joint, neighbour = (walkers[:, :, KNOWN_JOINTS.index(name)] for name in pair)
        known = ~np.isnan(joint[:, 0, 0])
        offset = (joint - neighbour)[known].mean(axis=0) if known.any() else 0
        np.copyto(joint, neighbour + offset, where=np.isnan(joint))
    return walkers.reshape(len(walkers), -1)


def summary(rows):
    """Return the covariance of `rows` and their mirror images: leading axes, and blocks."""
    covariance = population.symmetric(rows.T @ rows / len(rows), KNOWN_JOINTS)
    axes, variances = principal_axes(covariance, N_AXES)
    leading = axes * np.sqrt((1 - BLOCK_SHARE) * variances)[:, None]
    return np.float32(leading), np.float32(variation.blocks(covariance - leading.T @ leading))


def statistics(cycles, ids):
    """Return the arrays of the shipped file."""
    walkers, people = complete_walkers(cycles), number_people(np.array(ids))
    means = pd.DataFrame(walkers).groupby(people).mean().to_numpy()
    mean = (means + population.mirrored(means, KNOWN_JOINTS)).mean(axis=0) / 2
    counts = np.bincount(people)[people]
    repeated = counts > 1
    unbias = np.sqrt(counts[repeated] / (counts[repeated] - 1))
    arrays = {"mean": np.float32(mean)}
    arrays["between_axes"], arrays["between_blocks"] = summary(means - mean)
    deviations = (walkers - means[people])[repeated] * unbias[:, None]
    arrays["within_axes"], arrays["within_blocks"] = summary(deviations)
    return arrays


def postures(recording):
    """Return a walk's postures (5, 19, 3) at the usual size, and its gait; or None."""
    found = gs.GaitPreprocessor().analyze(recording)
    if found.cycle is None:
        return None
    names = [name for name in KNOWN_JOINTS if name in (*found.cycle.names, *FOOT_JOINTS)]
    names = [name for name in names if name in found.joints.names]
    cycle = gs.GaitPreprocessor(joints=names).analyze(recording).cycle
    if cycle is None:
        return None
    leg = cycle.select(["left_hip", "left_knee", "left_ankle"]).positions
    size = np.linalg.norm(np.diff(leg, axis=1), axis=2).mean(axis=0).sum()
    walker = np.full((5, len(KNOWN_JOINTS), 3), np.nan)
    walker[:, [KNOWN_JOINTS.index(name) for name in names]] = fourier_coefficients(cycle.positions)
    walker[0] -= walker[0, HIPS].mean(axis=0)
    return walker * usual.LEG / size, found.gait


def as_keypoints(walkers):
    """Put the pelvis and the head where pose estimators do, and give everybody heels and toes."""
    joint = {
        name: walkers[:, :, i] for i, name in enumerate(KNOWN_JOINTS)
    }  # views, changed in place
    joint["pelvis"][:] = walkers[:, :, HIPS].mean(axis=2)
    joint["head"][:] = (joint["left_shoulder"] + joint["right_shoulder"]) / 2
    joint["head"][:, 0] += HEAD_FROM_SHOULDERS
    for foot in FOOT_JOINTS:
        ankle = joint[f"{foot.partition('_')[0]}_ankle"]
        typical = ankle + np.nanmean(joint[foot] - ankle, axis=0)
        joint[foot][:] = np.where(np.isnan(joint[foot]), typical, joint[foot])
    return walkers


def track_prior():
    """Return the mean walker and then its components, of shape (25, 5, joints, 3)."""
    recordings = [gs.read(path) for path in schreiber_paths("*.c3d")]
    recordings += unpacked("cmu_more", cmu_labels().groupby(["person", "gait"]).head(TRIALS_A_GAIT))
    walkers, gaits = map(np.array, zip(*filter(None, map(postures, recordings)), strict=True))
    mirrored = population.mirrored(walkers.reshape(len(walkers), -1), KNOWN_JOINTS)
    walkers = as_keypoints(np.concatenate([walkers, mirrored.reshape(walkers.shape)]))
    walking = np.tile(gaits == "walking", 2)
    mean = np.nanmean(walkers[walking], axis=0)
    weights = np.where(walking, 1, RUN_WEIGHT)
    rows = np.nan_to_num(walkers - mean).reshape(len(walkers), -1)
    _, sizes, axes = np.linalg.svd(rows * np.sqrt(weights / weights.sum())[:, None], False)
    components = (sizes[:, None] * axes)[:N_COMPONENTS].reshape(-1, *mean.shape)
    return np.float32([mean, *components])


def main():
    (cycles, ids), (more_cycles, more_ids) = cmu(), schreiber()
    cycles, ids = cycles + more_cycles, ids + more_ids
    np.savez_compressed(population.FILE, **statistics(cycles, ids))
    print(f"{len(cycles)} walks of {len(set(ids))} people are in {population.FILE}")
    np.save(usual.FILE, track_prior())
    print(f"The prior is in {usual.FILE}")


if __name__ == "__main__":
    main()
