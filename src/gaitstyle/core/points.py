"""What a recording and a cycle have in common: named points over time, frozen."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import numpy as np

from gaitstyle.core.checks import as_floats, check_choice
from gaitstyle.core.errors import InputError
from gaitstyle.core.saving import Saveable, by_constructor
from gaitstyle.core.types import Floats, Unit


class NamedPoints(Saveable):
    """Base of the frozen dataclasses :class:`Recording` and :class:`Cycle`."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    positions: Floats
    names: tuple[str, ...]
    unit: Unit

    def _freeze(
        self, positions: Any, names: Sequence[str], unit: Unit | Literal["auto"], **others: Any
    ) -> None:
        kind = type(self).__name__
        array = as_floats(positions, f"{kind} positions")
        if array.ndim != 3 or array.shape[2] not in (2, 3) or 0 in array.shape:
            raise InputError(
                f"{kind} positions must have the shape (frames, points, 2 or 3); got {array.shape}."
            )
        if np.isinf(array).any():
            raise InputError(f"{kind} positions hold an infinite value; mark a gap with NaN.")
        if isinstance(names, str) or not hasattr(names, "__iter__"):
            raise InputError(f"{kind} names must be a list with a name a point; got {names!r}.")
        names = tuple(map(str, names))
        if len(names) != array.shape[1]:
            raise InputError(f"{kind} has {array.shape[1]} points but {len(names)} names.")
        if len(set(names)) < len(names):
            repeated = sorted({name for name in names if names.count(name) > 1})
            raise InputError(f"{kind} names must differ; repeated: {', '.join(repeated)}.")
        if unit == "auto":  # Points in an image are usually pixels, but nothing says so.
            unit = "mm" if array.shape[2] == 3 else None
        check_choice("unit", unit, ("mm", "px", None))
        self.__dict__.update(positions=array, names=names, unit=unit, **others)

    @property
    def n_frames(self) -> int:
        """The number of frames."""
        return self.positions.shape[0]

    @property
    def n_dims(self) -> int:
        """2 for points in an image, 3 for points in space."""
        return self.positions.shape[2]

    def point(self, name: str) -> Floats:
        """Return the trajectory of one point, of shape (frames, dims)."""
        return self.positions[:, self._indices([name])[0]]

    def select(self, names: Sequence[str]) -> Self:
        """Return a copy with these points only, in this order."""
        return self.replace(positions=self.positions[:, self._indices(names)], names=names)

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some of the constructor's arguments changed."""
        return replace(self, **changes)

    def _indices(self, names: Sequence[str]) -> list[int]:
        if missing := [name for name in names if name not in self.names]:
            raise InputError(
                f"This {type(self).__name__} lacks {', '.join(map(str, missing))}; "
                f"it has {', '.join(self.names)}."
            )
        return [self.names.index(name) for name in names]

    def __reduce__(self) -> tuple[Any, ...]:
        return by_constructor(self)
