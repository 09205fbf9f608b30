"""What a gait study reports of one walk: its parameters and its mean joint angles."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Any

from gaitstyle.core.checks import as_floats
from gaitstyle.core.errors import InputError
from gaitstyle.core.saving import Saveable, by_constructor
from gaitstyle.core.skeleton import opposite
from gaitstyle.core.types import Floats


@dataclass(frozen=True, eq=False, repr=False)
class Measures(Saveable):
    """The stride parameters and the mean angle curves of one walk. Immutable.

    :func:`gaitstyle.measures.measures_of` gives them for any cycle, always under the same names.
    NaN is a value that the data cannot give.

    Attributes
    ----------
    parameters : mapping of str to float
        Means over the steady strides: ``stride_time`` and ``step_time`` (s), ``cadence`` (steps a
        minute), ``speed`` (m/s), ``stride_length``, ``step_length`` and ``step_width`` (mm),
        ``stance`` and ``double_support`` (shares of the stride). A name that ends in ``_sd`` is a
        standard deviation between the strides of one foot, ``_cv`` is that over the mean, and
        ``_asymmetry`` is left less right over the mean. Then ``n_strides``, of both feet, and
        ``leg_length``, thigh plus shank in mm.
    angle_names : tuple of str
        Such as ``"left_hip_flexion"``. The trunk and the pelvis also have a curve for each side.
    angles : ndarray of shape (phases, angles)
        Degrees, each side's from its own heel strike to one step before the next.
    tilt_known : bool
        Whether markers showed the pelvis's tilt. If not, hip flexion is the thigh's angle from the
        vertical, which is some 10 degrees less.
    per_height : mapping of str to float
        Where the data have no scale: those parameters that need one, for a walker 1 m tall.

    Examples
    --------
    >>> measures = gs.measures.measures_of(gs.datasets.make_walkers(1).cycles[0])  # simulated
    >>> measures.angles[:, measures.angle_names.index("left_knee_flexion")].shape
    (50,)
    >>> 0.5 < measures.parameters["stance"] < 0.7
    True
    """

    parameters: Mapping[str, float]
    angle_names: tuple[str, ...]
    angles: Floats
    tilt_known: bool = False
    per_height: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        angles, names = as_floats(self.angles, "angles"), tuple(self.angle_names)
        if angles.ndim != 2 or angles.shape[1] != len(names):
            raise InputError(
                f"angles must have the shape (phases, {len(names)}); got {angles.shape}."
            )
        self.__dict__.update(angles=angles, angle_names=names, tilt_known=bool(self.tilt_known))
        for name in ("parameters", "per_height"):
            values = {key: float(value) for key, value in getattr(self, name).items()}
            self.__dict__[name] = MappingProxyType(values)

    def mirror(self) -> "Measures":
        """Return the measures of the walker's mirror image."""
        parameters = {
            name: -value if name.endswith("_asymmetry") else value
            for name, value in self.parameters.items()
        }
        others = [self.angle_names.index(opposite(name)) for name in self.angle_names]
        return replace(self, parameters=parameters, angles=self.angles[:, others])

    def __reduce__(self) -> tuple[Any, ...]:
        return by_constructor(self)

    def __repr__(self) -> str:
        shown = ("n_strides", "stride_time", "speed")
        values = (
            f"{name} {self.parameters[name]:.3g}" for name in shown if name in self.parameters
        )
        return f"<Measures: {', '.join(values)}>"
