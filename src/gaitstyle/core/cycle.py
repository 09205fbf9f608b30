"""A cycle: one closed stride, the sample that every model takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from numpy.typing import ArrayLike

from gaitstyle import player
from gaitstyle.core import camera, fourier
from gaitstyle.core.checks import check_count, check_positive
from gaitstyle.core.errors import InputError
from gaitstyle.core.evidence import ClipEvidence
from gaitstyle.core.measures import Measures
from gaitstyle.core.points import NamedPoints
from gaitstyle.core.skeleton import FOOT_JOINTS, bones, opposite
from gaitstyle.core.types import Floats, Unit

#: Seconds a stride, about an adult's, at which a cycle without a duration is shown.
USUAL_STRIDE_TIME = 1.1


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Cycle(NamedPoints):
    """One closed stride of a walker who stays on the spot. Immutable.

    In 3-D, x points forward, y to the walker's left and z up; in 2-D the axes are image right
    and image up. Frame 0 is the left heel strike, and the last frame lies one step before the
    repeat. A cycle holds nothing that names its file or its person.

    Parameters
    ----------
    positions : array_like of shape (frames, joints, 2 or 3)
        A joint that was not seen is left out, or NaN in every frame.
    names : sequence of str
        A name for each joint, usually from :data:`gaitstyle.JOINTS`.
    duration : float, optional
        The stride time in seconds.
    unit : {"mm", "px", None}, optional
        By default mm in 3-D, and None (unknown) in 2-D. For ``"px"`` and None, scale and position
        are unknowns of a fit, and so is the phase of a 2-D cycle.
    evidence : ClipEvidence, optional
        What the video behind a 2-D cycle says about the 3-D walker. It follows :meth:`select` and
        :meth:`resample`; a copy with other positions or names loses it.
    measures : Measures, optional
        The parameters and joint angles of the walk behind it, which the cycles of a study carry.
        They are kept and lost like the evidence, and also lost with another duration.

    Examples
    --------
    >>> cycle = gs.datasets.make_walkers(1).cycles[0]
    >>> side = cycle.project(azimuth=90).resample(30)
    >>> side.positions.shape, side.unit
    ((30, 15, 2), 'mm')
    >>> gs.Cycle(side.positions, side.names, duration=1.1)
    <Cycle: 30 frames in 1.10 s, 15 joints, 2-D, unit None>
    """

    positions: Floats
    names: tuple[str, ...]
    duration: float | None
    unit: Unit
    evidence: ClipEvidence | None
    measures: Measures | None

    def __init__(
        self,
        positions: ArrayLike,
        names: Sequence[str],
        duration: float | None = None,
        unit: Unit | Literal["auto"] = "auto",
        evidence: ClipEvidence | None = None,
        measures: Measures | None = None,
    ) -> None:
        seconds = None if duration is None else check_positive("duration", duration)
        if not isinstance(evidence, ClipEvidence | None):
            raise InputError(f"evidence must be a ClipEvidence; got {type(evidence).__name__}.")
        if not isinstance(measures, Measures | None):
            raise InputError(f"measures must be Measures; got {type(measures).__name__}.")
        self._freeze(positions, names, unit, duration=seconds, evidence=evidence, measures=measures)

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some of the constructor's arguments changed."""
        if changes.keys() & {"positions", "names"}:  # The evidence is of the walker as it was.
            changes.setdefault("evidence", None)
        if changes.keys() & {"positions", "names", "duration"}:
            changes.setdefault("measures", None)
        return super().replace(**changes)

    def select(self, names: Sequence[str]) -> Self:
        """Return a copy with these joints only, in this order."""
        positions = self.positions[:, self._indices(names)]
        cycle = self.replace(positions=positions, names=names, measures=self.measures)
        if self.evidence is None:
            return cycle
        # Few cycles list heels and toes, so the evidence on those goes with their ankle.
        feet = [foot for foot in FOOT_JOINTS if f"{foot.partition('_')[0]}_ankle" in names]
        # And that on a hidden joint goes with the one on the other side, which stands in for it.
        hidden = [opposite(name) for name in names if opposite(name) not in self.names]
        kept = [name for name in self.evidence.names if name in {*names, *feet, *hidden}]
        return cycle.replace(evidence=self.evidence.select(kept) if kept else None)

    def project(self, azimuth: float = 0.0, elevation: float = 0.0) -> "Cycle":
        """Return the 2-D cycle that an upright orthographic camera sees, in this cycle's unit.

        Parameters
        ----------
        azimuth, elevation : float
            Degrees. Azimuth 0 looks at the walker's front and 90 at the left side; a positive
            elevation looks down.
        """
        image = camera.project(self.positions, azimuth, elevation)
        return Cycle(image, self.names, self.duration, self.unit)

    def resample(self, n_frames: int) -> "Cycle":
        """Return the same stride in `n_frames` frames."""
        if check_count("n_frames", n_frames) == self.n_frames:
            return self
        positions = fourier.resample(self.positions, n_frames)
        return self.replace(positions=positions, evidence=self.evidence, measures=self.measures)

    def __repr__(self) -> str:
        duration = f" in {self.duration:.2f} s" if self.duration else ""
        return (
            f"<Cycle: {self.n_frames} frames{duration}, {len(self.names)} joints, "
            f"{self.n_dims}-D, unit {self.unit}>"
        )

    def _repr_html_(self) -> str:
        return cycles_html([self], [""])


def cycles_html(
    cycles: Sequence[Cycle], captions: Sequence[str], view: tuple[float, float] = (40.0, 10.0)
) -> str:
    """Return HTML in which cycles play side by side and in step, at their mean stride time."""
    walkers = [
        player.Walker(cycle.positions, bones(cycle.names), caption)
        for cycle, caption in zip(cycles, captions, strict=True)
    ]
    duration = sum(cycle.duration or USUAL_STRIDE_TIME for cycle in cycles) / len(cycles)
    to_scale = all(cycle.unit == "mm" for cycle in cycles)
    return player.walkers_html(walkers, duration, view=view, to_scale=to_scale)
