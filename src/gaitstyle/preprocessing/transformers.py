"""The single steps as scikit-learn transformers: one sample in, one sample out."""

from collections.abc import Callable, Iterable
from typing import Generic, Self, TypeVar

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from gaitstyle.core import (
    Cycle,
    CyclesLike,
    InputError,
    Labels,
    Recording,
    Saveable,
    as_cycles,
    one_blas_thread,
)
from gaitstyle.preprocessing import normalization, pipeline
from gaitstyle.preprocessing.joints.mapping import (
    JointMapping,
    MarkerMap,
    locate_joints,
    surplus_points,
)
from gaitstyle.preprocessing.signals import filters, gaps, strays
from gaitstyle.preprocessing.strides.events import Events
from gaitstyle.preprocessing.strides.orientation import orient
from gaitstyle.preprocessing.tracks.swaps import repair_swaps

T = TypeVar("T")
Result = TypeVar("Result", Recording, Cycle)


class _Step(Saveable, TransformerMixin, BaseEstimator):
    """A step that learns nothing, and so cannot leak between folds."""

    def fit(self, X: Iterable[Recording] | CyclesLike, y: Labels | None = None) -> Self:
        """Check the settings; there is nothing to learn."""
        self._check_settings()
        return self

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept a pipeline's choice of table. Recordings and cycles are no table, and stay."""
        return self

    def _check_settings(self) -> None:
        """Refuse, before any sample is read, settings that no sample could satisfy."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = False
        return tags


# Without `auto_wrap_output_keys=None`, scikit-learn would turn what `transform` gives into a table.
class RecordingStep(_Step, Generic[Result], auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A step that takes recordings."""

    @one_blas_thread()
    def transform(self, X: Iterable[Recording]) -> list[Result]:
        """Apply the step to each recording of `X`, and return the results in a list."""
        return [self._on_sample(self._apply, *sample) for sample in self._samples(X)]

    def _samples(self, X: Iterable[Recording]) -> Iterable[tuple[int, Recording]]:
        self._check_settings()
        if isinstance(X, str) or not isinstance(X, Iterable):
            raise InputError(f"X must be a list of Recording; got one {type(X).__name__}.")
        return enumerate(X)

    @staticmethod
    def _on_sample(step: Callable[[Recording], T], index: int, recording: Recording) -> T:
        with pipeline.named_in_errors(recording, index):
            return step(pipeline.as_recording(recording))

    def _apply(self, recording: Recording) -> Result:
        raise NotImplementedError


class MappingStep(RecordingStep[Result], auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A step that finds joints, from the same markers in all recordings of one marker set."""

    @one_blas_thread()
    def transform(self, X: Iterable[Recording]) -> list[Result]:
        """Apply the step to each recording of `X`, and return the results in a list."""
        results, mappings, with_choices = [], [], {}
        for index, recording in self._samples(X):
            result, mapping = self._on_sample(self._map, index, recording)
            results.append(result)
            mappings.append(mapping)
            if mapping.choices:
                with_choices[index] = recording
        for index, surplus in enumerate(surplus_points(mappings)):
            if surplus:
                kept = [name for name in with_choices[index].names if name not in surplus]
                results[index], _ = self._on_sample(
                    self._map, index, with_choices[index].select(kept)
                )
        return results

    def _map(self, recording: Recording) -> tuple[Result, JointMapping]:
        raise NotImplementedError


class _CycleStep(_Step, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A step that takes cycles."""

    def transform(self, X: CyclesLike) -> list[Cycle]:
        """Apply the step to each cycle of a Study, a list or an array, and return a list."""
        results = []
        for index, cycle in enumerate(as_cycles(X)):
            with pipeline.named_in_errors(cycle, index):
                results.append(self._apply(cycle))
        return results

    def _apply(self, cycle: Cycle) -> Cycle:
        raise NotImplementedError


class ConfidenceMasker(RecordingStep[Recording]):
    """Apply :func:`mask_unreliable` to each recording.

    Parameters
    ----------
    min_confidence : float
        Keypoints below this confidence, from 0 to 1, become gaps.

    Examples
    --------
    >>> nose = gs.Recording(np.ones((3, 1, 2)), ["nose"], 30, "px", [[0.9], [0.4], [0.8]])
    >>> [masked] = gs.preprocessing.ConfidenceMasker(0.5).fit_transform([nose])
    >>> masked.point("nose")[:, 0]
    array([ 1., nan,  1.])
    """

    def __init__(self, min_confidence: float = 0.2) -> None:
        self.min_confidence = min_confidence

    def _apply(self, recording: Recording) -> Recording:
        return strays.mask_unreliable(recording, self.min_confidence)


class JointMapper(MappingStep[Recording]):
    """Apply :func:`map_joints` to each recording.

    Parameters
    ----------
    marker_map : mapping, optional
        For any joint, the name of its point, or several names to average.
    subject : str, optional
        The prefix of the walker's points, where a file holds several people.
    standing : Recording, optional
        The walker's standing trial.

    Examples
    --------
    >>> walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 4, 100)  # simulated
    >>> ankles_and_hips = walk.select(["left_ankle", "right_ankle", "left_hip", "right_hip"])
    >>> gs.preprocessing.JointMapper().fit_transform([ankles_and_hips])[0].names
    ('pelvis', 'left_hip', 'left_ankle', 'right_hip', 'right_ankle')
    """

    def __init__(
        self,
        marker_map: MarkerMap | None = None,
        subject: str | None = None,
        standing: Recording | None = None,
    ) -> None:
        self.marker_map = marker_map
        self.subject = subject
        self.standing = standing

    def _map(self, recording: Recording) -> tuple[Recording, JointMapping]:
        joints, mapping, _ = locate_joints(recording, self.marker_map, self.subject, self.standing)
        return joints, mapping


class SwapRepairer(RecordingStep[Recording]):
    """Apply :func:`repair_swaps` to each recording.

    Examples
    --------
    >>> positions = np.tile([[10.0, 0], [30, 0]], (9, 1, 1))
    >>> positions[4] = [[30, 0], [10, 0]]
    >>> hips = gs.Recording(positions, ["left_hip", "right_hip"], 30, "px")
    >>> gs.preprocessing.SwapRepairer().fit_transform([hips])[0].point("left_hip")[4]
    array([10.,  0.])
    """

    def _apply(self, recording: Recording) -> Recording:
        return repair_swaps(recording)


class StrayMasker(RecordingStep[Recording]):
    """Apply :func:`mask_strays` to each recording.

    Examples
    --------
    >>> walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 4, 100)  # simulated
    >>> positions = walk.positions.copy()
    >>> positions[120, 0] += 500  # a reflection is taken for the head
    >>> [masked] = gs.preprocessing.StrayMasker().fit_transform([walk.replace(positions=positions)])
    >>> masked.point("head")[120]
    array([nan, nan, nan])
    """

    def _apply(self, recording: Recording) -> Recording:
        return strays.mask_strays(recording)


class GapFiller(RecordingStep[Recording]):
    """Apply :func:`fill_gaps` to each recording.

    Parameters
    ----------
    max_gap : float
        The longest gap to fill, in seconds; 0 fills none.

    Examples
    --------
    >>> x = np.array([0, 1, np.nan, 3, 4])
    >>> ball = gs.Recording(np.tile(x[:, None, None], 3), ["ball"], rate=10)
    >>> gs.preprocessing.GapFiller().fit_transform([ball])[0].point("ball")[:, 0]
    array([0., 1., 2., 3., 4.])
    """

    def __init__(self, max_gap: float = 0.2) -> None:
        self.max_gap = max_gap

    def _apply(self, recording: Recording) -> Recording:
        return gaps.fill_gaps(recording, self.max_gap)


class LowPassFilter(RecordingStep[Recording]):
    """Apply :func:`low_pass` to each recording.

    Parameters
    ----------
    cutoff : float
        Hz.

    Examples
    --------
    >>> x = np.array([4, 6] * 50)
    >>> ball = gs.Recording(np.tile(x[:, None, None], 3), ["ball"], rate=100)
    >>> gs.preprocessing.LowPassFilter().fit_transform([ball])[0].point("ball")[50].round(2)
    array([5., 5., 5.])
    """

    def __init__(self, cutoff: float = 6.0) -> None:
        self.cutoff = cutoff

    def _apply(self, recording: Recording) -> Recording:
        return filters.low_pass(recording, self.cutoff)


class Orienter(RecordingStep[Recording]):
    """Apply :func:`orient` to each recording.

    Examples
    --------
    >>> walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 4, 100)  # simulated
    >>> upside_down = walk.replace(positions=walk.positions * [1, -1, -1])
    >>> [upright] = gs.preprocessing.Orienter().fit_transform([upside_down])
    >>> print(upright.point("head")[0, 2] > upright.point("pelvis")[0, 2])
    True
    """

    def _apply(self, recording: Recording) -> Recording:
        return orient(recording)


class CycleExtractor(RecordingStep[Cycle]):
    """Apply :func:`extract_cycle` to each recording.

    Parameters
    ----------
    n_frames, cycle, events
        As for :class:`GaitPreprocessor`.

    Examples
    --------
    >>> walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 4, 100)  # simulated
    >>> gs.preprocessing.CycleExtractor(n_frames=40).fit_transform([walk])
    [<Cycle: 40 frames in ... s, 15 joints, 3-D, unit mm>]
    """

    def __init__(
        self, n_frames: int = 50, cycle: pipeline.Averaging = "mean", events: Events = "heel_strike"
    ) -> None:
        self.n_frames = n_frames
        self.cycle = cycle
        self.events = events

    def _apply(self, recording: Recording) -> Cycle:
        return pipeline.extract_cycle(recording, self.n_frames, self.cycle, self.events)


class TimeNormalizer(RecordingStep[Recording]):
    """Apply :func:`normalize_time` to recordings that are each cropped to one stride.

    Parameters
    ----------
    n_frames : int
        Frames a cycle. The result has one more, which :class:`SeamCorrector` takes off.

    Examples
    --------
    >>> x = np.array([0, 5, 10])
    >>> ball = gs.Recording(np.tile(x[:, None, None], 3), ["ball"], rate=2)
    >>> gs.preprocessing.TimeNormalizer(5).fit_transform([ball])[0].point("ball")[:, 0]
    array([ 0.,  2.,  4.,  6.,  8., 10.])
    """

    def __init__(self, n_frames: int = 50) -> None:
        self.n_frames = n_frames

    def _apply(self, recording: Recording) -> Recording:
        return normalization.normalize_time(recording, self.n_frames)


class SeamCorrector(RecordingStep[Cycle]):
    """Apply :func:`close_seam` to recordings that are each cropped to one stride.

    Examples
    --------
    >>> x = np.array([0, 2, 2, 2, 4])
    >>> ball = gs.Recording(np.tile(x[:, None, None], 3), ["ball"], rate=4)
    >>> gs.preprocessing.SeamCorrector().fit_transform([ball])[0].point("ball")[:, 0]
    array([ 0.,  1.,  0., -1.])
    """

    def _apply(self, recording: Recording) -> Cycle:
        return normalization.close_seam(recording)


class TibiaNormalizer(_CycleStep):
    """Apply :func:`normalize_tibia` to each cycle.

    Examples
    --------
    >>> gs.preprocessing.TibiaNormalizer().fit_transform(gs.datasets.make_walkers(1).cycles)
    [<Cycle: 50 frames in ... s, 15 joints, 3-D, unit None>...]
    """

    def _apply(self, cycle: Cycle) -> Cycle:
        return normalization.normalize_tibia(cycle)


class Projector(_CycleStep):
    """Apply :meth:`gaitstyle.Cycle.project` to each cycle.

    Parameters
    ----------
    azimuth, elevation : float
        Degrees. Azimuth 0 looks at the walker's front, as in Davis and Gao, and 90 at the left
        side; a positive elevation looks down.

    Examples
    --------
    >>> gs.preprocessing.Projector(azimuth=90).fit_transform(gs.datasets.make_walkers(1).cycles)
    [<Cycle: 50 frames in ... s, 15 joints, 2-D, unit mm>...]
    """

    def __init__(self, azimuth: float = 0.0, elevation: float = 0.0) -> None:
        self.azimuth = azimuth
        self.elevation = elevation

    def _apply(self, cycle: Cycle) -> Cycle:
        return cycle.project(self.azimuth, self.elevation)
