"""The fit to video tracks: on KTH's real passes, and on Kinect walks before a simulated phone."""

import time
from itertools import pairwise

import numpy as np
import pandas as pd
from common import kinect, print_table
from filming import film, kth_clips
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GroupKFold, cross_val_predict

import gaitstyle as gs
from gaitstyle.core import take

SCENARIOS = {"d1": "side", "d2": "diagonal or zoom", "d3": "other clothes", "d4": "indoors"}
TOLD = {
    "nothing": (),
    "the image's centre": ("centre",),
    "centre, focal length and tilt": ("centre", "focal_length", "tilt"),
}


def stride_times():
    labels, clips = kth_clips()
    start = time.process_time()
    cycles = [gs.GaitPreprocessor().analyze(clip).cycle for clip in clips]
    milliseconds = 1000 * (time.process_time() - start) / sum(clip.n_frames for clip in clips)
    found = pd.Series([cycle.duration if cycle else np.nan for cycle in cycles])
    right = (found / labels.reference_stride_s - 1).abs() < 0.1
    parts = [*right.groupby(labels.scenario.map(SCENARIOS), sort=False), ("all", right)]
    rows = [[name, len(part), f"{part.mean():.1%}"] for name, part in parts]
    title = f"KTH stride times, at {milliseconds:.2f} ms a frame"
    print_table(title, ["scenario", "passes", "within 10%"], rows)


def in_turn(clips, n_unseen=20):
    """Join clips into one, with some empty frames after each."""
    gaps = [(0, n_unseen), (0, 0), (0, 0)]
    return clips[0].replace(
        positions=np.vstack([np.pad(c.positions, gaps, constant_values=np.nan) for c in clips]),
        confidence=np.vstack([np.pad(c.confidence, gaps[:2]) for c in clips]),
    )


def turns():
    """Join the passes of each KTH video; then its first with one of the next person's."""
    labels, clips = kth_clips()
    videos = [own for _, own in labels.groupby(["scenario", "person"])]
    joined = {"one person's whole video": [own.index for own in videos]}
    for own, other in pairwise(videos):
        if own.scenario.iloc[0] == other.scenario.iloc[0]:
            is_same = other.direction == own.direction.iloc[0]
            for name, rows in (("the same way", is_same), ("opposite ways", ~is_same)):
                pair = [own.index[0], rows.idxmax()]
                joined.setdefault(f"two people, {name}", []).append(pair)
    rows = []
    for name, lists in joined.items():
        found = [gs.GaitPreprocessor().analyze(in_turn([clips[i] for i in own])) for own in lists]
        n_split = sum("another walker" in each.summary()["rejections"] for each in found)
        rows.append([name, f"{n_split} of {len(lists)}"])
    print_table("KTH passes joined into one clip", ["passes", "taken for two walkers"], rows)


def joint_error(found, truth):
    """Return the mean distance in mm between the joints, at the best place, size and phase."""
    a, b = (c.select(truth.names).resample(100).positions for c in (found, truth))
    a, b = a - a.mean(axis=(0, 1)), b - b.mean(axis=(0, 1))
    shifted = (np.roll(a, shift, axis=0) for shift in range(100))
    return min(
        np.linalg.norm(s * np.vdot(s, b) / np.vdot(s, s) - b, axis=2).mean() for s in shifted
    )


def phone_row(study, cycles, azimuths):
    """Return the figures of one set of clips. A refused clip counts as the worst."""
    people, sex = study.labels.person.to_numpy(), study.labels.sex.to_numpy(str)
    kept = np.flatnonzero([cycle is not None for cycle in cycles])
    errors, turns = np.full((2, len(cycles)), np.inf)
    for train, test in GroupKFold(3).split(people, groups=people):
        model = gs.EigenwalkerModel().fit(take(study.cycles, train), people[train])
        rows = np.intersect1d(test, kept)
        rebuilt, fit = model.reconstruct(take(cycles, rows)), model.fit_views(take(cycles, rows))
        errors[rows] = list(map(joint_error, rebuilt, take(study.cycles, rows)))
        turns[rows] = abs((fit.azimuth - np.take(azimuths, rows) + 180) % 360 - 180)
    guesses = np.where(sex == "F", "M", "F")
    guesses[kept] = cross_val_predict(
        gs.ExpressiveClassifier(),
        take(cycles, kept),
        sex[kept],
        groups=people[kept],
        cv=GroupKFold(5),
    )
    return [
        f"{len(kept)} of {len(cycles)}",
        f"{np.median(turns):.1f}°",
        f"{np.median(errors):.1f} mm",
        f"{balanced_accuracy_score(sex, guesses):.1%}",
    ]


def phone():
    study, rng = kinect(), np.random.default_rng(0)
    study = study.select(study.labels.sex.notna())
    clips, azimuths, cameras = zip(*(film(cycle, rng) for cycle in study.cycles), strict=True)
    rows = []
    for told, keys in TOLD.items():
        known = (gs.GaitPreprocessor(camera={key: each[key] for key in keys}) for each in cameras)
        cycles = [steps.analyze(clip).cycle for steps, clip in zip(known, clips, strict=True)]
        rows.append([told, *phone_row(study, cycles, azimuths)])
    header = ["the fit is told", "cycles", "azimuth error", "3-D joint error", "sex, balanced"]
    print_table("Kinect walks before a simulated phone camera, people held out", header, rows)


if __name__ == "__main__":
    stride_times()
    turns()
    phone()
