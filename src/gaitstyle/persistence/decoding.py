"""JSON back to objects. Nothing in the file is trusted."""

import datetime
import math
from typing import IO, Any

import numpy as np
import pandas as pd

from gaitstyle.core import Cycle, Measures, ReadError, chunks, from_saved_form
from gaitstyle.persistence.catalogue import ARRAY_TYPE, CELL_TYPE, FORMAT_1_RECORDS, find_class

_MOST_EMPTY_ROWS = 2**20


class Decoder:
    """Rebuilds an object from its JSON, taking its arrays from a stream of `size` bytes.

    Each byte is read once, so no document can claim more array memory than the stream holds.
    `old_version` is the format of the file, unless that is the newest.
    """

    def __init__(self, stream: IO[bytes], size: int, old_version: int | None) -> None:
        self._stream, self._remaining, self._old_version = stream, size, old_version

    def decode_all(self, content: Any) -> Any:
        """Rebuild the whole object. Reading to the end makes the archive test its checksum."""
        thing = self._decode(content)
        if self._remaining:
            raise ValueError(f"{self._remaining:,} bytes belong to no array")
        return thing

    def _decode(self, node: Any) -> Any:
        if isinstance(node, list):
            return [item if type(item) is str else self._decode(item) for item in node]
        if not isinstance(node, dict):
            return node
        if node["type"] == "object":
            return self._instance(node)
        # In the order of the document, which is the order of the arrays in the stream.
        part = self._named(node)
        match part["type"]:
            case "array":
                array = self._array(part["dtype"], part["shape"])
                return array.transpose(part["axes"]) if "axes" in part else array
            case "cycles":
                return self._cycles(part)
            case "measures":
                return self._measures(part)
            case "tuple":
                return tuple(part["items"])
            case "dict":
                return dict(part["items"])
            case "scalar":
                return part["value"][()]
            case "float":
                return float(part["value"])
            case "date":
                return datetime.date.fromisoformat(part["value"])
            case "datetime":
                return datetime.datetime.fromisoformat(part["value"])
            case "objects":
                return np.fromiter(part["items"], object).reshape(part["shape"])
            case _:
                return _pandas(part)

    def _cycles(self, part: dict[str, Any]) -> list[Cycle]:
        names, unit, durations = part["names"], part["unit"], part["durations"]
        measures = part.get("measures", [None] * len(durations))
        return [
            Cycle(self._array(part["dtype"], part["shape"]), names, duration, unit, measures=own)
            for duration, own in zip(durations, measures, strict=True)
        ]

    def _measures(self, part: dict[str, Any]) -> list[Measures]:
        angle_names, n_parameters = tuple(part["angle_names"]), len(part["parameters"])
        return [
            Measures(
                dict(zip(part["parameters"], row[:n_parameters].tolist(), strict=True)),
                angle_names,
                self._array(part["dtype"], part["shape"]),
                tilt_known,
                dict(zip(part["per_height"], row[n_parameters:].tolist(), strict=True)),
            )
            for row, tilt_known in zip(part["values"], part["tilt_known"], strict=True)
        ]

    def _array(self, code: str, shape: list[int]) -> np.ndarray:
        if not ARRAY_TYPE.fullmatch(code):
            raise ValueError(f"an array of type {code!r}")
        # An empty array takes no bytes, but a loop over its other axes would take forever.
        if not all(type(n) is int and n >= 0 for n in shape) or (
            0 in shape and math.prod(n or 1 for n in shape) > _MOST_EMPTY_ROWS
        ):
            raise ValueError(f"an array of shape {shape}")
        size = math.prod(shape) * np.dtype(code).itemsize
        if size > self._remaining:
            raise ValueError(f"an array of shape {shape} is larger than the file")
        self._remaining -= size
        array = np.empty(shape, code)
        buffer = array.reshape(-1).view(np.uint8).data
        for part in chunks(size, 1):  # Read whole, the array would be in memory twice.
            buffer[part] = self._stream.read(part.stop - part.start)
        return array

    def _instance(self, node: dict[str, Any]) -> Any:
        name = node["class"]
        if self._old_version == 1 and name in FORMAT_1_RECORDS:
            return self._named(node["arguments"])
        kind = find_class(name)
        if kind is None:
            raise ReadError(
                f"it names the class {name!r}, which is not among those that a file may hold. If "
                "a newer gaitstyle wrote it, upgrade."
            )
        arguments, state = self._named(node["arguments"]), self._named(node.get("state", {}))
        if name != "Pipeline":
            return from_saved_form(kind, arguments, state, self._old_version)
        if state or set(arguments) != {"steps"}:
            raise ValueError("a pipeline with more than its steps")
        return kind(**arguments)

    def _named(self, nodes: dict[str, Any]) -> dict[str, Any]:
        return {name: self._decode(node) for name, node in nodes.items()}


def _pandas(part: dict[str, Any]) -> Any:
    match part["type"]:
        case "missing":
            return pd.NA
        case "interval":
            return pd.Interval(*part["items"])
        case "cells" if CELL_TYPE.fullmatch(part["dtype"]):
            cells = pd.Series(np.fromiter(part["items"], object), dtype=object)
            # "str" is the text type of pandas 3; earlier versions turn its NaN into "nan".
            typed = cells.astype(part["dtype"])
            return typed.where(cells.notna()) if part["dtype"] == "str" else typed
        case "categorical":
            return pd.Categorical.from_codes(part["codes"], part["categories"], part["ordered"])
        case "index":
            return pd.Index(part["values"], part["values"].dtype, name=part["name"])
        case "multiindex":
            return pd.MultiIndex.from_arrays(part["levels"])
        case "series":
            return pd.Series(part["values"], name=part["name"]).set_axis(part["index"])
        case "frame":
            columns = dict(enumerate(map(pd.Series, part["data"])))
            if any(len(column) != len(part["index"]) for column in columns.values()):
                raise ValueError("a table whose columns differ in length")
            frame = pd.DataFrame(columns, index=range(len(part["index"])))
            return frame.set_axis(part["index"]).set_axis(part["columns"], axis=1)
    raise ValueError(f"an entry of type {part['type']!r}")
