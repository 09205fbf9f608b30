"""All steps from a recording to its cycle, as one transformer."""

from collections.abc import Sequence
from typing import Any, Literal, Self, cast, get_args

import numpy as np

from gaitstyle.core import (
    DAVIS_GAO_JOINTS,
    FOOT_JOINTS,
    JOINTS,
    Cycle,
    GaitError,
    InputError,
    Recording,
    SkeletonError,
    check_choice,
    check_positive,
    one_blas_thread,
)
from gaitstyle.preprocessing import pipeline
from gaitstyle.preprocessing.analysis import GaitAnalysis
from gaitstyle.preprocessing.joints.mapping import JointMapping, MarkerMap, without_hips
from gaitstyle.preprocessing.joints.standing import check_standing
from gaitstyle.preprocessing.normalization import normalize_tibia
from gaitstyle.preprocessing.signals.gaps import check_max_gap
from gaitstyle.preprocessing.strides.events import Events
from gaitstyle.preprocessing.strides.extraction import Choice
from gaitstyle.preprocessing.strides.kinds import GaitKind
from gaitstyle.preprocessing.tracks.passes import KnownCamera, check_camera
from gaitstyle.preprocessing.transformers import MappingStep


class GaitPreprocessor(MappingStep[Cycle]):
    r"""Turn each recording into one cycle: the mean of its steady strides.

    The joint centres are found, repaired, filtered and turned upright. Strides are cut at one
    foot's strikes (Zeni et al. 2008), resampled to N frames, freed of their travel and turn, and
    closed by Davis and Gao's (2004) equation, which :func:`close_seam` explains:

    .. math:: \tilde{x}(t) = x(t) + (t - 1) \cdot \delta / N, \qquad \delta = x(1) - x(N + 1).

    Those that turn, falter or are badly tracked are left out, and the rest are averaged. Nothing is
    learned, so nothing can leak between folds. If some recordings of a list lack a marker that the
    others of their marker set have, all do without it; see :func:`surplus_points`.

    A 2-D track is not cut: a 3-D Fourier walker and a pinhole camera are fitted to all of it, and
    the cycle is that walker's image. `max_gap`, `cutoff` and `reject` do not apply to it.

    Parameters
    ----------
    n_frames : int
        Frames a cycle.
    joints : sequence of str, optional
        The joints to keep; a recording that lacks one is refused. By default each cycle has the
        joints that its own recording shows. Heels and toes, such as ``"left_heel"`` and
        ``"left_toe"``, are kept only if they are listed.
    marker_map : mapping, optional
        For any joint, the name of its point, or several names to average.
    subject : str, optional
        The prefix of the walker's points, where a file holds several people.
    standing : Recording, optional
        The walker's standing trial. Markers that only it shows, such as those on the knees of a
        set of clusters, are carried into each walk by their segment's cluster.
    min_confidence : float
        Keypoints below this confidence are gaps.
    max_gap : float
        The longest gap to fill, in seconds.
    cutoff : float or None
        Of the low-pass filter, in Hz.
    cycle : {"mean", "single"}
        Average the steady strides, or take the most typical one.
    events : {"heel_strike", "knee_curvature", "file"}
        Begin at the left heel strike, at the curvature peak of the left knee's path, or at the left
        foot strike that the file itself marks.
    gait : {None, "walking", "running", "stairs", "backward"}
        The kind of strides to take; by default the recording's commonest.
    reject : bool
        Leave out the strides that turn, falter or are badly tracked. With False, all strides of
        the one kind are averaged.
    normalize : {None, "tibia"}
        Keep the walker's size, or divide by the tibia's length.
    view : (float, float), optional
        The azimuth and elevation, in degrees, from which to project to 2-D.
    camera : mapping, optional
        What is known of the camera of 2-D tracks: its ``"focal_length"`` and the ``"centre"``
        (x, y) of its image, both in pixels; its downward ``"tilt"`` in degrees; and whether the
        image's ``"y_axis"`` points ``"down"`` or ``"up"``. By default the centre is the middle of
        a recording's `image_size`, if it has one.

    References
    ----------
    Davis, J. W. and Gao, H. (2004). Gender recognition from walking movements using adaptive
    three-mode PCA. *IEEE Workshop on Articulated and Nonrigid Motion*.

    Zeni, J. A., Richards, J. G. and Higginson, J. S. (2008). Two simple methods for determining
    gait events during treadmill and overground walking using kinematic data. *Gait & Posture* 27.

    Bell, A. L., Pedersen, D. R. and Brand, R. A. (1990). A comparison of the accuracy of several
    hip center location prediction methods. *Journal of Biomechanics* 23.

    Examples
    --------
    >>> walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 4, 100)  # simulated
    >>> [cycle] = gs.GaitPreprocessor().fit_transform([walk])
    >>> cycle.positions.shape
    (50, 15, 3)
    >>> gs.GaitPreprocessor.davis_gao().fit_transform([walk])
    [<Cycle: 50 frames in ... s, 13 joints, 2-D, unit None>]
    """

    def __init__(
        self,
        n_frames: int = 50,
        *,
        joints: Sequence[str] | None = None,
        marker_map: MarkerMap | None = None,
        subject: str | None = None,
        standing: Recording | None = None,
        min_confidence: float = 0.2,
        max_gap: float = 0.2,
        cutoff: float | None = 6.0,
        cycle: pipeline.Averaging = "mean",
        events: Events = "heel_strike",
        gait: GaitKind | None = None,
        reject: bool = True,
        normalize: Literal["tibia"] | None = None,
        view: tuple[float, float] | None = None,
        camera: KnownCamera | None = None,
    ) -> None:
        self.n_frames = n_frames
        self.joints = joints
        self.marker_map = marker_map
        self.subject = subject
        self.standing = standing
        self.min_confidence = min_confidence
        self.max_gap = max_gap
        self.cutoff = cutoff
        self.cycle = cycle
        self.events = events
        self.gait = gait
        self.reject = reject
        self.normalize = normalize
        self.view = view
        self.camera = camera

    @classmethod
    def davis_gao(cls, **changes: Any) -> Self:
        """Return the preprocessing of Davis and Gao (2004), with any `changes` to its settings.

        That is 13 joints, one stride cut at the knee's curvature peak, 50 frames, division by
        the tibia's length, and the frontal view.
        """
        published: dict[str, Any] = {
            "joints": DAVIS_GAO_JOINTS,
            "cycle": "single",
            "events": "knee_curvature",
            "normalize": "tibia",
            "view": (0, 0),
        }
        return cls(**published | changes)

    @one_blas_thread()
    def analyze(self, recording: Recording) -> GaitAnalysis:
        """Preprocess one recording and report on it.

        Returns
        -------
        GaitAnalysis
            Also for a recording that gives no cycle; its ``error`` then says why.
        """
        self._check_settings()
        analysis = GaitAnalysis()
        try:
            with pipeline.named_in_errors(recording):
                analysis.cycle = self._run(recording, analysis)
        except GaitError as error:
            analysis.error = error.with_traceback(None)
        return analysis

    def _map(self, recording: Recording) -> tuple[Cycle, JointMapping]:
        analysis = GaitAnalysis()
        return self._run(recording, analysis), cast(JointMapping, analysis.mapping)

    def _run(self, recording: Recording, analysis: GaitAnalysis) -> Cycle:
        joints = pipeline.clean_joints(
            recording,
            analysis,
            self.marker_map,
            self.subject,
            self.min_confidence,
            self.max_gap,
            self.cutoff,
            self.standing,
        )
        wanted = JOINTS if self.joints is None else (*JOINTS, *self.joints)
        choice = Choice(self.events, self.gait, self.reject)
        cycle = pipeline.find_cycle(
            joints, analysis, self.n_frames, self.cycle, choice, wanted, self.camera
        )
        if self.normalize:
            cycle = normalize_tibia(cycle)
        if self.joints is not None:
            if lacking := [joint for joint in self.joints if joint not in cycle.names]:
                raise SkeletonError(
                    f"no stride shows {', '.join(lacking)}. Ask for fewer joints with joints=, "
                    "name the points with marker_map=, or pass a standing trial that shows them "
                    "as standing=."
                )
            cycle = cycle.select(self.joints)
            if analysis.mapping and not any(joint.endswith("hip") for joint in self.joints):
                analysis.mapping = without_hips(analysis.mapping)
        return cycle if self.view is None else cycle.project(*self.view)

    def _check_settings(self) -> None:
        pipeline.check_extraction(self.n_frames, self.cycle, self.events)
        check_choice("gait", self.gait, (None, *get_args(GaitKind)))
        check_choice("reject", self.reject, (True, False))
        check_choice("normalize", self.normalize, (None, "tibia"))
        for joint in () if self.joints is None else self.joints:
            check_choice("Each of joints", joint, (*JOINTS, *FOOT_JOINTS))
        check_standing(self.standing)
        if self.cutoff is not None:
            check_positive("cutoff", self.cutoff)
        check_max_gap(self.max_gap)
        check_camera(self.camera)
        if self.view is not None and np.shape(self.view) != (2,):
            raise InputError(f"view must be (azimuth, elevation) in degrees; got {self.view!r}.")
