"""The mapping from a recording's points to joints: by name, by the user, and by geometry."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from gaitstyle.core import (
    FOOT_JOINTS,
    JOINTS,
    Floats,
    InputError,
    Recording,
    SkeletonError,
    one_blas_thread,
)
from gaitstyle.preprocessing.joints import anatomy
from gaitstyle.preprocessing.joints.body import Body
from gaitstyle.preprocessing.joints.centres import find_centres, pelvis_front
from gaitstyle.preprocessing.joints.clusters import FEWEST_IN_CLUSTER
from gaitstyle.preprocessing.joints.markers import join_tracks
from gaitstyle.preprocessing.joints.names import Landmarks, find_landmarks, plain
from gaitstyle.preprocessing.joints.numbered import place_numbered
from gaitstyle.preprocessing.joints.sources import Choices, describe, surplus
from gaitstyle.preprocessing.joints.standing import add_standing_markers
from gaitstyle.preprocessing.limbs import SIDES, foot_point

if TYPE_CHECKING:
    import pandas as pd

MarkerMap: TypeAlias = Mapping[str, str | Sequence[str]]

_MAPPED = (*JOINTS, *FOOT_JOINTS)
_NAMES_SHOWN = 12  # in a message


class JointMapping(NamedTuple):
    """Where the joints of a recording come from.

    Attributes
    ----------
    scheme : str
        The naming scheme that explains most of the points.
    sources : dict of str to tuple of str
        For each joint, the points that it is computed from.
    landmarks : dict of str to str
        For each joint, what those points are, such as ``"knee lateral + knee medial"``.
    rebuilt : dict of str to float
        For each marker that was rebuilt from its neighbours, for how many seconds.
    choices : dict
        The other points that each joint could come from; see :func:`surplus_points`.

    Examples
    --------
    >>> walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 4, 100)  # simulated
    >>> mapping = gs.GaitPreprocessor().analyze(walk.select(gs.JOINTS[9:])).mapping
    >>> mapping.sources["pelvis"]
    ('left_hip', 'right_hip')
    """

    scheme: str
    sources: dict[str, tuple[str, ...]]
    landmarks: dict[str, str]
    rebuilt: dict[str, float]
    choices: Choices

    def describe(self) -> str:
        """Say in one line which joints come from which landmarks, rather than from own points."""
        parts: dict[str, dict[str, None]] = {}
        for joint, landmarks in self.landmarks.items():
            if landmarks != (part := joint.rpartition("_")[2]):
                parts.setdefault(part, {})[landmarks] = None
        return "; ".join(f"{part}: {' or '.join(own)}" for part, own in parts.items()) or "joints"

    def to_frame(self) -> "pd.DataFrame":
        """Return a table with a row for each ``joint`` and each ``point`` behind it."""
        import pandas as pd

        rows = [(joint, point) for joint, points in self.sources.items() for point in points]
        return pd.DataFrame(rows, columns=["joint", "point"])

    def __repr__(self) -> str:
        rows = [f"  {joint:<15} {', '.join(points)}" for joint, points in self.sources.items()]
        rows += [
            f"  {name} is rebuilt for {seconds:.2f} s" for name, seconds in self.rebuilt.items()
        ]
        return "\n".join([f"JointMapping ({self.scheme})", *rows])


def surplus_points(mappings: Sequence[JointMapping]) -> list[set[str]]:
    """Find the markers that each recording must do without, to be measured like the others.

    If some walks of one marker set lack the medial knee markers, say, then the others' knees must
    come from the lateral markers too, or a classifier finds the difference.
    :class:`GaitPreprocessor` and :func:`gaitstyle.load_study` see to this.

    Parameters
    ----------
    mappings : sequence of JointMapping

    Returns
    -------
    list of set of str
        For each mapping, the names of points to leave out.

    Examples
    --------
    >>> walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 4, 100)  # simulated
    >>> mapping = gs.GaitPreprocessor().analyze(walk).mapping
    >>> gs.preprocessing.surplus_points([mapping, mapping])
    [set(), set()]
    """
    return surplus([mapping.choices for mapping in mappings])


def without_hips(mapping: JointMapping) -> JointMapping:
    """Let a recording give up its hips, so that its pelvis lies as in those that lack them."""
    kept = {joint: own for joint, own in mapping.choices.items() if not joint.endswith("hip")}
    return mapping._replace(choices=kept)


@one_blas_thread()
def map_joints(
    recording: Recording,
    marker_map: MarkerMap | None = None,
    subject: str | None = None,
    standing: Recording | None = None,
) -> Recording:
    """Compute joint centres from markers, a rig's points or a pose estimator's keypoints.

    Parameters
    ----------
    recording : Recording
    marker_map : mapping, optional
        For any joint, the name of its point, or several names to average. It overrides the
        built-in schemes, which still find the other joints.
    subject : str, optional
        The prefix of the walker's points, where a file holds several people.
    standing : Recording, optional
        The walker's standing trial, whose markers on the joints were taken off for the walk.

    Returns
    -------
    Recording
        Those of :data:`gaitstyle.JOINTS` that the points allow, then the heels and toes.

    Raises
    ------
    SkeletonError
        If the pelvis or a foot is not found, or a knee or an ankle cannot be one.

    Examples
    --------
    >>> walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 4, 100)  # simulated
    >>> markers = walk.select(["pelvis", "left_ankle", "right_ankle"])
    >>> markers = markers.replace(names=["SACR", "LANK", "M7"])
    >>> gs.preprocessing.map_joints(markers, {"right_ankle": "M7"}).names
    ('pelvis', 'left_ankle', 'right_ankle')
    """
    joints, _, _ = locate_joints(recording, marker_map, subject, standing)
    return joints


def locate_joints(
    recording: Recording,
    marker_map: MarkerMap | None,
    subject: str | None,
    standing: Recording | None = None,
) -> tuple[Recording, JointMapping, Floats | None]:
    """Return the joints of :func:`map_joints`, their origin, and where the pelvis faces."""
    if standing is not None:
        recording = add_standing_markers(recording, standing, subject)
    names = recording.names
    given = _look_up(marker_map, names) if marker_map else {}
    points = join_tracks(recording.positions, names, spared=set().union(*given.values()))
    landmarks = _landmarks(points, names, subject)
    body = Body(points, recording.rate, landmarks, given)
    find_centres(body)
    _check_pelvis_and_feet(body, landmarks, names)
    used = {joint: body.sources[joint][0] for joint in _MAPPED if joint in body.tracks}
    positions = np.stack([body.tracks[joint] for joint in used], axis=1)
    sources = {joint: tuple(names[i] for i in used[joint].points) for joint in used}
    scheme = "custom" if len(given) > len(used) / 2 else landmarks.scheme
    joints = recording.replace(positions=positions, names=list(used), confidence=None)
    if joints.n_dims == 3:  # lengths in an image say too little
        if impossible := anatomy.impossible_joints(joints, sources, trusted=given):
            sources = {joint: sources[joint] for joint in sources if joint not in impossible}
            joints = joints.select(list(sources))
        if not anatomy.fits_unit(joints):
            joints = joints.replace(unit=None)
    described = {joint: describe(used[joint].landmarks) for joint in sources}
    choices = _choices(body, list(sources), landmarks, names) if body.on_skin else {}
    rebuilt = {names[point]: seconds for point, seconds in body.rebuilt().items()}
    return joints, JointMapping(scheme, sources, described, rebuilt, choices), pelvis_front(body)


def _choices(
    body: Body, joints: list[str], landmarks: Landmarks, names: tuple[str, ...]
) -> Choices:
    """List the markers that each joint could come from, by their labels."""
    options = {joint: [source.points for source in body.sources[joint]] for joint in joints}
    if "left_hip" in options and "right_hip" in options:  # which the pelvis follows
        both = zip(options["left_hip"], options["right_hip"], strict=False)
        options["pelvis"] = [left + right for left, right in both]
        options["pelvis"] += [source.points for source in body.pelvis_without_hips()]
    for side in SIDES:  # Without heels, the ankles time the strikes.
        if ankle := options.get(f"{side}_ankle"):
            options.setdefault(f"{side}_heel", []).append(ankle[0][:1])

    def label(point: int) -> str:
        return landmarks.stems[point].label if point in landmarks.stems else names[point]

    return {
        joint: [{label(i): names[i] for i in points} for points in sources]
        for joint, sources in options.items()
    }


def _check_pelvis_and_feet(body: Body, landmarks: Landmarks, names: tuple[str, ...]) -> None:
    lacking = [] if "pelvis" in body.tracks else ["pelvis or hips"]
    lacking += [f"{side} foot" for side in SIDES if not foot_point(body.tracks, side)]
    if not lacking:
        return
    fault = f"no skeleton: found no {', no '.join(lacking)}"
    if all(
        len(body.candidates.get(f"{side}_shank_cluster", ())) >= FEWEST_IN_CLUSTER for side in SIDES
    ):
        raise SkeletonError(
            f"{fault}, but clusters of markers. Pass this walker's standing trial, as in "
            "GaitPreprocessor(standing=gaitstyle.read('static.c3d'))."
        )
    recognised = sorted(set().union(*landmarks.candidates.values()))
    if empty := [names[point] for point in recognised if not body.n_seen[point]]:
        raise SkeletonError(f"{fault}, and these points hold no data: {', '.join(empty)}.")
    shown = names if len(names) <= _NAMES_SHOWN else (*names[:_NAMES_SHOWN], "...")
    raise SkeletonError(
        f"{fault} among its points ({', '.join(shown)}). "
        "Name them with marker_map={'left_ankle': 'your name', ...}."
    )


def _landmarks(positions: Floats, names: tuple[str, ...], subject: str | None) -> Landmarks:
    landmarks = find_landmarks(names, subject)
    if "waist_numbered" in landmarks.candidates:
        return landmarks._replace(candidates=place_numbered(positions, landmarks.candidates))
    left, right = (landmarks.candidates.get(f"{side}_hip") for side in SIDES)
    last_pose = positions[-1]
    # Converted to BVH, an ASF bone's name marks its start; both "hip joints" then lie at the root.
    if left and right and np.array_equal(last_pose[left[0]], last_pose[right[0]]):
        return find_landmarks(names, subject, bone_ends=False)
    return landmarks


def _look_up(marker_map: MarkerMap, names: tuple[str, ...]) -> dict[str, list[int]]:
    """Find the points of a user's map; case, separators and a subject's prefix need not match."""
    without_subject = [name.rpartition(":")[2] for name in names]
    index: dict[str, int] = {}
    for spellings in (names, map(plain, names), map(plain, without_subject)):
        for point, spelling in enumerate(spellings):
            index.setdefault(spelling, point)
    given = {}
    for joint, points in marker_map.items():
        wanted = [points] if isinstance(points, str) else list(points)
        if joint not in _MAPPED or not wanted:
            raise InputError(
                f"marker_map must give one or more point names for a joint; got {joint!r}: "
                f"{points!r}. The joints are {', '.join(_MAPPED)}."
            )
        if absent := [name for name in wanted if name not in index and plain(name) not in index]:
            raise SkeletonError(f"it has no point {absent[0]!r}, which marker_map names.")
        given[joint] = [index[name if name in index else plain(name)] for name in wanted]
    return given
