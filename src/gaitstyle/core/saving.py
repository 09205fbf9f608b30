"""How a class states what a saved file holds of it."""

import inspect
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, ClassVar, Self, TypeVar


class Saveable:
    """Base of the classes that :func:`gaitstyle.save` writes.

    A file holds the constructor's arguments and the attributes named in `_saved`, and nothing
    else. Those names are a part of the file format. To change them, raise the format's version
    and translate the older state in `_upgrade`.
    """

    _saved: ClassVar[tuple[str, ...]] = ()

    def _to_save(self) -> Self:
        """Return what is saved in this thing's place: a copy, if a file must not hold all of it."""
        return self

    def _state(self) -> dict[str, Any]:
        """Return what was learned, as arrays, tables, plain values and other saveable objects."""
        return {name: getattr(self, name) for name in self._saved if hasattr(self, name)}

    def _restore(self, state: dict[str, Any]) -> None:
        """Take back what :meth:`_state` gave."""
        for name, value in state.items():
            setattr(self, name, value)

    @classmethod
    def _upgrade(cls, arguments: dict[str, Any], state: dict[str, Any], version: int) -> None:
        """Rewrite, in place, what a file of the older format `version` holds."""


S = TypeVar("S", bound=Saveable)


def saved_form(thing: Saveable) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the constructor's arguments and the learned state of `thing`."""
    thing = thing._to_save()
    parameters = inspect.signature(type(thing)).parameters
    return {name: getattr(thing, name) for name in parameters}, thing._state()


def from_saved_form(
    kind: type[S], arguments: dict[str, Any], state: dict[str, Any], old_version: int | None
) -> S:
    """Undo :func:`saved_form`. `old_version` is the file's format, unless that is the newest."""
    if old_version is not None:
        kind._upgrade(arguments, state, old_version)
    if unknown := state.keys() - set(kind._saved):
        raise ValueError(f"{kind.__name__} has no state named {min(unknown)!r}")
    thing = kind(**arguments)
    if state:
        thing._restore(state)
    return thing


def by_constructor(thing: Any) -> tuple[Any, ...]:
    """Pickle a dataclass through its constructor, because a pickled array comes back writeable."""
    values = (getattr(thing, field.name) for field in fields(thing))
    return type(thing), tuple(dict(v) if isinstance(v, Mapping) else v for v in values)
