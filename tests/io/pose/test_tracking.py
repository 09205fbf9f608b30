"""People who take turns in one file."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gaitstyle as gs
from gaitstyle.io.pose.orders import ORDERS

COCO = ORDERS["COCO"]
IDS = [7] * 30 + [9] * 20
TWO_WALKERS = "It shows 2 walkers. The most prominent is followed; person=1 is the next."


@pytest.fixture
def poses(figure):
    """A figure that goes right, and one that goes back from the same spot: (50, 17, 3)."""
    return np.array([figure(10 * x, 300, 17) for x in [*range(30), *range(30, 10, -1)]])


def wide(poses):
    titles = [f"{name}_{field}" for name in COCO for field in ("x", "y", "score")]
    return pd.DataFrame(poses.reshape(len(poses), -1), columns=titles).rename_axis("frame")


def as_json(poses, ids):
    entries = zip(poses.tolist(), ids, strict=True)
    return json.dumps([[{"keypoints": pose, "track_id": one}] for pose, one in entries])


@pytest.fixture
def files(poses, save, tmp_path):
    slots = np.full((50, 2, 17, 3), np.nan)
    slots[:30, 0], slots[30:, 1] = poses[:30], poses[30:]
    np.save(tmp_path / "slots.npy", slots)
    rows = [(i, IDS[i], name, *poses[i, j]) for i in range(50) for j, name in enumerate(COCO)]
    long = pd.DataFrame(rows, columns=["frame", "subject", "joint", "x", "y", "score"])
    return {
        "array": tmp_path / "slots.npy",
        "json": save("ids.json", as_json(poses, IDS)),
        "wide": save("wide.csv", wide(poses).assign(person_id=IDS).to_csv()),
        "long": save("long.csv", long.to_csv(index=False)),
    }


@pytest.mark.parametrize("kind", ["array", "json", "wide", "long"])
def test_the_files_ids_keep_people_apart(files, poses, kind):
    for person, one in enumerate([7, 9]):
        recording = gs.read(files[kind], 25, person=person)
        theirs = np.equal(IDS, one)[:, None, None]
        assert_allclose(recording.positions, np.where(theirs, poses[..., :2], np.nan))
    assert gs.read(files[kind], 25).notes == (TWO_WALKERS,)


@pytest.mark.parametrize("ids", [range(50), [None] * 20 + [1] * 30, [1] * 20 + [2] * 3 + [1] * 27])
def test_brief_or_missing_ids_split_nobody(poses, save, ids):
    assert_allclose(gs.read(save("ids.json", as_json(poses, ids)), 25).positions, poses[..., :2])
    table = wide(poses).assign(track_id=ids).to_csv()
    assert_allclose(gs.read(save("ids.csv", table), 25).positions, poses[..., :2])


def test_passes_without_ids_are_never_joined_silently(poses, save, tmp_path):
    paused = np.concatenate([poses[:30], np.full((8, 17, 3), np.nan), poses[30:]])
    leaping = np.concatenate([poses[:30], poses[30:] + np.array([900, 0, 0])])
    np.save(tmp_path / "paused.npy", paused)
    for path in (tmp_path / "paused.npy", save("leaping.csv", wide(leaping).to_csv())):
        assert gs.read(path, 25).notes == (
            "Its 2 passes are taken for one person's, unless the bodies clearly differ.",
        )


def test_a_child_who_comes_back_is_not_the_adult_who_left(poses, figure, tmp_path):
    child = [figure(10 * x, 210, 17) for x in range(30, 10, -1)]
    np.save(tmp_path / "two.npy", [*poses[:30], *np.full((70, 17, 3), np.nan), *child])
    recording = gs.read(tmp_path / "two.npy", 25)
    assert np.isnan(recording.positions[30:]).all()
    assert recording.notes == (TWO_WALKERS,)
