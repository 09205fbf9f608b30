"""Follow one person through a video whose frames list their people in any order.

Track ids never link poses: most files lack them, and some hold only each frame's running count.
They only tell apart people who take turns in one place.
"""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from gaitstyle.core import Floats, Ints, ReadError
from gaitstyle.io.geometry import pose_size, sample, span
from gaitstyle.io.limits import MAX_PEOPLE_IN_FRAME, check_limit

NOBODY = "it shows nobody in any frame."

# Distances are in body sizes: the diagonal of the box round a pose.
_REACH = 0.35  # how far a pose may lie from where its track was expected
_DRIFT = 0.01  # added to the reach for each frame unseen
_PATIENCE = 60  # frames unseen before a track ends
_SMOOTHING = 0.25  # the weight of the newest step in a track's velocity and size
_WALKING = 0.02  # legs that move this far against the body are as good as walking
_STILL = 0.01  # what a person with still legs counts for, beside a walker
_LAGS = (4, 16)  # frames: at any usual rate, one is a good part of a step
_PARTIAL_COST = 0.2  # of a pose that shares no point with a track, against one that shares all
_LONGEST_PENALTY = 10  # frames unseen, beyond which a track's match costs no more
_SURE = 0.3  # a point of lower confidence wanders though the person stands
_NOTABLE = 0.15  # of the greatest prominence; less is a bystander or a false detection
_RETURN = 0.75  # how near to their exit a walker comes back: in sizes, or shares of the way back
_SHORTEST_TURN = 5  # frames out of sight; without them, an estimator has jumped to somebody else
_MOST_GROWTH = 1.2  # of a walker's size from pass to pass; on KTH's level passes it is below 1.1
_SHORTEST_PASS = 10  # frames; an id or a stretch that is briefer is an estimator's slip


@dataclass
class _Track:
    """One person: the rows that show them, and their last pose, of shape (points, dims)."""

    pose: Floats
    size: float
    frame: int
    rows: list[int]
    velocity: Floats | float = 0.0

    def expected(self, frame: int) -> Floats:
        return self.pose + (frame - self.frame) * self.velocity

    def extend(self, pose: Floats, size: float, frame: int, row: int, surprise: Floats) -> None:
        # Points that are hidden now move on with the body, so that half a pose loses nothing.
        self.pose = np.where(np.isnan(pose), self.expected(frame) + surprise, pose)
        weight = max(_SMOOTHING, 1 / len(self.rows))
        self.velocity = self.velocity + weight * surprise / (frame - self.frame)
        self.size = max(size, self.size + _SMOOTHING * (size - self.size))
        self.frame = frame
        self.rows.append(row)


def follow(
    keypoints: Floats, frames: Ints, person: int, ids: Ints | None = None
) -> tuple[Ints, list[str]]:
    """Return the rows that show one person, and notes on who else is seen.

    Parameters
    ----------
    keypoints : ndarray of shape (poses, points, dims + 1)
        Coordinates, NaN where unseen, and then the confidence.
    frames : ndarray of shape (poses,)
        The frame of each pose.
    person : int
        The rank of the track wanted, by :func:`prominence`.
    ids : ndarray of shape (poses,), optional
        Whose each pose is, as the file says; -1 where it does not.
    """
    sizes = _sizes(keypoints)
    rows = np.flatnonzero(sizes > 0)
    rows = rows[np.argsort(frames[rows], kind="stable")]
    if len(rows) == 0:
        raise ReadError(NOBODY)
    if person == 0 and _is_one_person(keypoints[rows, :, :-1], sizes[rows], frames[rows]):
        people: list[Ints] = [rows]
    else:
        people = _join_passes(_link(keypoints, sizes, frames, rows), keypoints, sizes, frames)
    if ids is not None:
        ids = np.where(sizes > 0, ids, -1)
        people = [part for own in people for part in split_by_id(own, ids, frames)]
    if person == 0 and len(people) == 1:
        return people[0], []
    chosen, notes = choose([keypoints[own] for own in people], person)
    return people[chosen], notes


def split_by_id(rows: Ints, ids: Ints, frames: Ints) -> list[Ints]:
    """Split the `rows` of one track among the people whom the file's `ids` tell apart.

    Ids that share a frame may be a running count, so only those that take turns are believed.
    """
    own, counts = np.unique(ids[rows], return_counts=True)
    lasting = own[(own >= 0) & (counts >= _SHORTEST_PASS)]
    theirs = frames[np.isin(ids, lasting)]
    if len(lasting) < 2 or len(np.unique(theirs)) < len(theirs):
        return [rows]
    return [rows[ids[rows] == one] for one in lasting]


def note_passes(positions: Floats) -> list[str]:
    """Return a note if a track, of shape (frames, points, dims), vanishes or leaps midway."""
    frames = np.flatnonzero(np.isfinite(positions[..., 0]).any(axis=1))
    steps = np.linalg.norm(_mean_seen(np.diff(positions[..., :2].take(frames, 0), axis=0)), axis=1)
    breaks = (np.diff(frames) > _SHORTEST_TURN) | (steps > pose_size(sample(positions)))
    lengths = np.bincount(np.cumsum([False, *breaks]))
    n_passes = int((lengths >= _SHORTEST_PASS).sum())
    note = f"Its {n_passes} passes are taken for one person's, unless the bodies clearly differ."
    return [note] if n_passes > 1 else []


def _link(keypoints: Floats, sizes: Floats, frames: Ints, rows: Ints) -> list[list[int]]:
    """Return the rows of each track. `rows` are those that show a pose, in the order of time."""
    tracks: list[_Track] = []
    live: list[_Track] = []
    for group in np.split(rows, np.flatnonzero(np.diff(frames[rows])) + 1):
        check_limit(len(group), MAX_PEOPLE_IN_FRAME, "people in a frame")
        frame, poses = int(frames[group[0]]), keypoints[group, :, :-1]
        live = [track for track in live if frame - track.frame <= _PATIENCE]
        live = sorted(live, key=lambda track: -track.frame)[:MAX_PEOPLE_IN_FRAME]
        matches = _match(live, poses, frame) if live else {}
        for i, row in enumerate(group.tolist()):
            if i in matches:
                track, surprise = matches[i]
                track.extend(poses[i], sizes[row], frame, row, surprise)
            else:
                tracks.append(_Track(poses[i], sizes[row], frame, [row]))
                live.append(tracks[-1])
    return [track.rows for track in tracks]


def _join_passes(
    tracks: list[list[int]], keypoints: Floats, sizes: Floats, frames: Ints
) -> list[Ints]:
    """Group tracks by person. One who walks alone, and comes back where they left, is the same."""
    scores = np.array([prominence(keypoints[rows]) for rows in tracks])
    is_notable = scores >= _NOTABLE * scores.max()
    notable = list(compress(tracks, is_notable))
    seen = frames[np.concatenate(notable)]
    if len(np.unique(seen)) < len(seen):
        return list(map(np.array, tracks))
    centres = _mean_seen(keypoints[..., :-1])

    def comes_back(before: list[int], after: list[int]) -> bool:
        first, last = before[0], before[-1]
        to_entry, to_exit = np.linalg.norm(centres[[first, last]] - centres[after[0]], axis=1)
        usual = [np.median(sizes[rows]) for rows in (before, after)]
        is_near = to_exit < _RETURN * max(to_entry, usual[1])
        is_alike = max(usual) < _MOST_GROWTH * min(usual)
        return bool(is_near and is_alike and frames[after[0]] - frames[last] > _SHORTEST_TURN)

    walkers: list[list[list[int]]] = []
    for rows in notable:
        if walkers and comes_back(walkers[-1][-1], rows):
            walkers[-1].append(rows)
        else:
            walkers.append([rows])
    return [*map(np.concatenate, walkers), *map(np.array, compress(tracks, ~is_notable))]


def choose(people: list[Floats], person: int) -> tuple[int, list[str]]:
    """Return the index of the one whose :func:`prominence` has the rank `person`, and any note."""
    if person >= len(people):
        raise ReadError(f"person={person} asks for more people than the {len(people)} it shows.")
    scores = np.array(list(map(prominence, people)))
    n_notable = int((scores >= _NOTABLE * scores.max()).sum())
    note = f"It shows {n_notable} walkers. The most prominent is followed; person=1 is the next."
    ranking = np.argsort(-scores, kind="stable")
    return int(ranking[person]), [note] if n_notable > 1 and person == 0 else []


def prominence(keypoints: Floats) -> float:
    """Return how large, how surely and how long one person is seen; far less if the legs are still.

    `keypoints` has the shape (frames, points, coordinates and then a confidence).
    """
    sizes = _sizes(keypoints)
    confidence = np.where(np.isnan(keypoints[..., 0]), 0, np.nan_to_num(keypoints[..., -1]))
    poses = np.where(confidence[..., None] < _SURE, np.nan, keypoints[..., :-1])
    walking = np.clip((_leg_motion(poses, sizes) / _WALKING) ** 2, _STILL, 1)
    return float(walking * sizes @ confidence.clip(0, 1).mean(axis=1))


def _sizes(keypoints: Floats) -> Floats:
    return np.nan_to_num(np.linalg.norm(span(_frames_last(keypoints[..., :-1]), axis=0), axis=0))


def _leg_motion(poses: Floats, sizes: Floats) -> float:
    """Return how far the lowest third of a pose moves against the whole, in body sizes."""
    y = poses[..., 1]
    top, bottom = np.fmin.reduce(y, axis=1), np.fmax.reduce(y, axis=1)
    legs = y > ((top + 2 * bottom) / 3)[:, None]

    def over(lag: int) -> float:
        steps = poses[lag:] - poses[:-lag]
        lengths = np.linalg.norm(steps - _mean_seen(steps)[:, None], axis=2)
        moved = _mean_seen(np.where(legs[lag:], lengths, np.nan)) / sizes[lag:]
        return float(np.median(moved[seen])) if (seen := np.isfinite(moved)).any() else 0.0

    # Jitter is as large between neighbouring frames as between distant ones; a step is not.
    return max(max(map(over, _LAGS)) ** 2 - over(1) ** 2, 0) ** 0.5


def _mean_seen(values: Floats) -> Floats:
    """Average over the points that are not NaN, without a warning where there are none."""
    by_point = _frames_last(values)
    return (np.nansum(by_point, axis=0) / np.isfinite(by_point).sum(axis=0)).T


def _frames_last(values: Floats) -> Floats:
    """Return a copy in which NumPy works along the frames, not along two or three coordinates."""
    return np.moveaxis(values, 0, -1).copy()


def _is_one_person(poses: Floats, sizes: Floats, frames: Ints) -> bool:
    """Whether each frame holds one pose, near the one before: the usual case, in one sweep."""
    distances = _mean_seen(np.linalg.norm(np.diff(_frames_last(poses)), axis=1).T)
    steps = np.diff(frames)
    return bool(
        ((steps > 0) & (steps <= _PATIENCE)).all() and (distances < _REACH * sizes[:-1]).all()
    )


def _match(tracks: list[_Track], poses: Floats, frame: int) -> dict[int, tuple[_Track, Floats]]:
    """Pair poses with tracks, nearest first. Also return how far each lies from its forecast."""
    offsets = poses - np.array([track.expected(frame) for track in tracks])[:, None]
    shared = ~np.isnan(offsets[..., 0])
    offsets[~shared] = 0
    counts = shared.sum(axis=2)
    sizes = np.array([[track.size] for track in tracks])
    unseen = np.array([[frame - track.frame - 1] for track in tracks])
    distances = np.sqrt(np.square(offsets).sum(axis=3)).sum(axis=2) / counts / sizes
    # Where two are near, the track seen last and the pose seen whole come first.
    hidden = 1 - counts / poses.shape[1]
    costs = distances + _DRIFT * np.minimum(unseen, _LONGEST_PENALTY) + _PARTIAL_COST * hidden
    near = np.argwhere(distances < _REACH + _DRIFT * unseen).tolist()
    matches = {}
    taken = set()
    for t, i in sorted(near, key=lambda pair: costs[pair[0], pair[1]]):
        if t not in taken and i not in matches:
            matches[i] = tracks[t], offsets[t, i].sum(axis=0) / counts[t, i]
            taken.add(t)
    return matches
