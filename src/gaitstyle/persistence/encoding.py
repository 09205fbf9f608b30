"""Objects to JSON. Plain values stay as they are; any other becomes ``{"type": ..., ...}``."""

import datetime
import math
from collections.abc import Mapping
from typing import IO, Any

import numpy as np
import pandas as pd

from gaitstyle.core import Cycle, InputError, Measures, saved_form
from gaitstyle.persistence.catalogue import ARRAY_TYPE, CELL_TYPE, is_listed


class Encoder:
    """Describes an object as JSON, and collects its arrays in the order of their mention."""

    def __init__(self) -> None:
        self._arrays: list[np.ndarray] = []

    def write_arrays(self, stream: IO[bytes]) -> None:
        """Write the bytes of the collected arrays, one after the other."""
        for array in self._arrays:
            stream.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)

    def encode(self, value: Any, where: str) -> Any:
        """Describe `value`; `where` locates it in an error message."""
        if value is None or type(value) in (bool, int, str):
            return value
        if isinstance(value, np.generic) and not isinstance(value, np.object_):
            return {"type": "scalar", "value": self._array(np.asarray(value), where)}
        if isinstance(value, float):
            return value if math.isfinite(value) else {"type": "float", "value": repr(value)}
        if type(value) is list:
            return self._cycles(value) if _are_like_cycles(value) else self._each(value, where)
        if type(value) in (tuple, range):
            return {"type": "tuple", "items": self._each(value, where)}
        if isinstance(value, Mapping):
            items = [[self.encode(x, f"{where}[{k!r}]") for x in (k, v)] for k, v in value.items()]
            return {"type": "dict", "items": items}
        if type(value) is np.ndarray:
            return self._array(value, where)
        if isinstance(value, pd.DataFrame | pd.Series | pd.Index):
            return self._pandas(value, where)
        if value is pd.NA or value is pd.NaT:
            return {"type": "missing"}
        if isinstance(value, datetime.date):
            kind = "datetime" if isinstance(value, datetime.datetime) else "date"
            return {"type": kind, "value": value.isoformat()}
        if isinstance(value, pd.Interval):  # the classes that pandas.cut makes
            items = self._each([value.left, value.right, value.closed], where)
            return {"type": "interval", "items": items}
        return self._instance(value, where)

    def _each(self, values: Any, where: str) -> list[Any]:
        return [v if type(v) is str else self.encode(v, where) for v in values]

    def _named(self, values: Mapping[str, Any], where: str) -> dict[str, Any]:
        return {name: self.encode(value, f"{where}.{name}") for name, value in values.items()}

    def _array(self, array: np.ndarray, where: str) -> dict[str, Any]:
        if array.dtype == object:
            return {"type": "objects", "shape": array.shape, "items": self._each(array.flat, where)}
        if not ARRAY_TYPE.fullmatch(array.dtype.str):
            raise InputError(f"Cannot save {where}: it is an array of {array.dtype}.")
        node: dict[str, Any] = {"type": "array", "dtype": array.dtype.str}
        if not array.flags.c_contiguous:
            # Sums round by the order in memory, so identical scores need that order back.
            order = np.argsort(-np.abs(array.strides), kind="stable")
            array, node["axes"] = array.transpose(order), np.argsort(order).tolist()
        self._arrays.append(array)
        return node | {"shape": array.shape}

    def _cycles(self, cycles: list[Cycle]) -> dict[str, Any]:
        """Describe what like cycles share once, not once a cycle."""
        first = cycles[0]
        measures = [cycle.measures for cycle in cycles if cycle.measures]
        measured = {"measures": self._measures(measures)} if measures else {}
        self._arrays += [cycle.positions for cycle in cycles]
        return {
            "type": "cycles",
            "dtype": first.positions.dtype.str,
            "shape": first.positions.shape,
            "names": first.names,
            "unit": first.unit,
            "durations": [cycle.duration for cycle in cycles],
            **measured,
        }

    def _measures(self, measures: list[Measures]) -> dict[str, Any]:
        """Describe like measures by their names, and a row of numbers for each."""
        first = measures[0]
        rows = np.array([[*m.parameters.values(), *m.per_height.values()] for m in measures])
        node = {
            "type": "measures",
            "parameters": list(first.parameters),
            "per_height": list(first.per_height),
            "values": self._array(rows, "Measures"),
            "angle_names": first.angle_names,
            "dtype": first.angles.dtype.str,
            "shape": first.angles.shape,
            "tilt_known": [own.tilt_known for own in measures],
        }
        self._arrays += [own.angles for own in measures]
        return node

    def _pandas(self, value: Any, where: str) -> dict[str, Any]:
        if isinstance(value, pd.DataFrame):
            parts = {"index": value.index, "columns": value.columns}
            node = {"type": "frame", **self._named(parts, where)}
            return node | {"data": [self._column(v, f"{where}[{k!r}]") for k, v in value.items()]}
        if isinstance(value, pd.MultiIndex):
            levels = [value.get_level_values(i) for i in range(value.nlevels)]
            return {"type": "multiindex", "levels": self._each(levels, where)}
        parts = {"name": value.name}
        if isinstance(value, pd.Series):
            parts["index"] = value.index
        kind = "series" if isinstance(value, pd.Series) else "index"
        return {"type": kind, **self._named(parts, where), "values": self._column(value, where)}

    def _column(self, column: Any, where: str) -> dict[str, Any]:
        dtype = column.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            parts = {"codes": column.array.codes, "categories": dtype.categories}
            return {"type": "categorical", "ordered": dtype.ordered, **self._named(parts, where)}
        if isinstance(dtype, np.dtype) and dtype.kind != "O":
            return self._array(column.to_numpy(), where)
        name = str(dtype) if CELL_TYPE.fullmatch(str(dtype)) else "object"
        return {"type": "cells", "dtype": name, "items": self._each(column.tolist(), where)}

    def _instance(self, value: Any, where: str) -> dict[str, Any]:
        name = type(value).__name__
        if not is_listed(value):
            raise InputError(
                f"Cannot save {where}: a {type(value).__module__}.{name} is not among the things "
                "that a file may hold (gaitstyle's own cycles, studies and estimators, pipelines "
                "of them, arrays, tables and plain values)."
            )
        state: dict[str, Any] = {}
        if name == "Pipeline":  # Its other parameters name a cache folder or concern fitting.
            arguments = {"steps": value.steps}
        else:
            arguments, state = saved_form(value)
        node = {"type": "object", "class": name, "arguments": self._named(arguments, where)}
        return node | {"state": self._named(state, where)} if state else node


def _are_like_cycles(items: list[Any]) -> bool:
    if not all(type(item) is Cycle and not item.evidence for item in items):
        return False
    return len(set(map(_layout, items))) == 1


def _layout(cycle: Cycle) -> tuple[Any, ...]:
    """Return all of a cycle that is written once for like cycles."""
    m = cycle.measures
    measured = m and (tuple(m.parameters), tuple(m.per_height), m.angle_names, m.angles.shape)
    return cycle.names, cycle.positions.shape, cycle.unit, measured
