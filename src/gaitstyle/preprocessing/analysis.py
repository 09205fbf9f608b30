"""The record of what preprocessing found in one recording."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from gaitstyle.core import JOINTS, Bools, Cycle, Floats, GaitError, Recording, count
from gaitstyle.preprocessing.joints.mapping import JointMapping
from gaitstyle.preprocessing.strides.extraction import Stride
from gaitstyle.preprocessing.tracks.clip import ClipWalker

if TYPE_CHECKING:
    import pandas as pd


@dataclass(repr=False)
class GaitAnalysis:
    """What preprocessing found in one recording, as far as it got.

    Attributes
    ----------
    cycle : Cycle or None
    error : GaitError or None
        Why there is no cycle.
    mapping : JointMapping or None
        The points behind each joint.
    joints : Recording or None
        The joints, filled, filtered and upright. Long gaps are NaN. In 2-D they are upright, with
        exchanged sides put back, and neither filled nor filtered.
    fitted : Recording or None
        In 2-D, the fitted walker in the recording's own image; NaN where nobody walks steadily.
    walker : NamedTuple or None
        In 2-D, the fitted 3-D ``stride``, its ``travel``, its ``phases`` in each frame, and the
        ``azimuths`` from which the passes are seen.
    pelvis_front : ndarray of shape (frames, 3), or None
        Where the hips come from markers on the pelvis: the direction from those behind to the
        ASIS, upright like `joints`, but neither filled nor filtered.
    filled : ndarray of bool, of shape (frames, joints), or None
        Where a gap was bridged.
    strides : list of Stride
        Every candidate stride, kept or rejected.
    side : {"left", "right", None}
        The foot at whose strikes they are cut: the one that shows more. None for a single period
        at another phase. The cycle always begins at the left strike.
    gait : {"walking", "running", "stairs", "backward", None}
        The kind of the strides that are kept.
    setting : {"overground", "treadmill", None}
        A camera that follows the walker looks like a treadmill.
    tilt : float or None
        In 3-D, the degrees between the vertical and the file's nearest axis. If they are not zero,
        the sensor seemed tilted, and the vertical comes from the floor and the body.
    slope : float or None
        Overground in 3-D, the degrees by which the kept strides climb: on a ramp or stairs, or
        before a sensor that is pitched too little to tell.
    picture : {"upright", "on its side", "upside down", "y up", None}
        In 2-D, how the coordinates were read. The last two are each other's mirror image.
    visits : int or None
        In 2-D, how many separate stays in the picture the cycle joins as one person's. If they may
        be several people's, cut the recording with :func:`split_visits`.

    Examples
    --------
    >>> walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 4, 100)  # simulated
    >>> analysis = gs.GaitPreprocessor().analyze(walk.replace(source="ann.c3d"))
    >>> analysis
    <GaitAnalysis of 'ann.c3d': walking, overground, ... strides kept, stride time ... s, 15 joints>
    >>> list(analysis.to_frame())
    ['start', 'end', 'rejected']
    """

    cycle: Cycle | None = None
    error: GaitError | None = None
    mapping: JointMapping | None = None
    joints: Recording | None = None
    filled: Bools | None = None
    strides: list[Stride] = field(default_factory=list)
    setting: Literal["overground", "treadmill"] | None = None
    side: str | None = None
    gait: str | None = None
    fitted: Recording | None = None
    tilt: float | None = None
    slope: float | None = None
    picture: str | None = None
    walker: ClipWalker | None = None
    pelvis_front: Floats | None = None
    visits: int | None = None

    def summary(self) -> dict[str, Any]:
        """Return the figures of one row of a study's report; the stride time is in seconds."""
        causes = Counter(stride.rejected for stride in self.strides)
        n_kept = causes.pop(None, 0)
        found = set(JOINTS).intersection(self.joints.names if self.joints else ())
        filled = self.filled
        return {
            "scheme": self.mapping.scheme if self.mapping else None,
            "sources": self.mapping.describe() if self.mapping else None,
            "joints": len(self.cycle.names if self.cycle else found),
            "strides_kept": n_kept,
            "strides_rejected": len(self.strides) - n_kept,
            "rejections": "; ".join(f"{why} ({n})" for why, n in causes.most_common()),
            "gaps_filled": 0 if filled is None else int((filled[1:] & ~filled[:-1]).sum()),
            "stride_time": self.cycle.duration if self.cycle else None,
            "setting": self.setting,
            "gait": self.gait,
            "tilt": self.tilt,
            "slope": self.slope,
            "picture": self.picture,
            "visits": self.visits,
        }

    def to_frame(self) -> "pd.DataFrame":
        """Return a row a stride: ``start`` and ``end`` in seconds, and why it is ``rejected``."""
        import pandas as pd

        table = pd.DataFrame(self.strides, columns=Stride._fields)
        return table.astype({"start": float, "end": float})

    def __repr__(self) -> str:
        if self.cycle is None:
            return f"<GaitAnalysis without a cycle. {self.error}>"
        source = f" of {self.joints.source!r}" if self.joints and self.joints.source else ""
        joined = f"{self.visits} visits joined, " if (self.visits or 0) > 1 else ""
        return (
            f"<GaitAnalysis{source}: {self.gait}, {self.setting}, {joined}"
            f"{self.summary()['strides_kept']} of {count(len(self.strides), 'stride')} kept, "
            f"stride time {self.cycle.duration:.2f} s, {count(len(self.cycle.names), 'joint')}>"
        )
