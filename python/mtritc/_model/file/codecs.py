"""Pairs of functions that take a value to JSON and back, checking its type on the way back."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from mtritc._model.file.container import Arrays


class Codec(NamedTuple):
    """Both take a value and the file's arrays."""

    write: Callable[[Any, Arrays], Any]
    read: Callable[[Any, Arrays], Any]
    kind: type | None = None  # of a record


def _checked(value: Any, kind: type) -> Any:
    if type(value) is not kind and (type(value), kind) != (int, float):
        raise TypeError(f"{str(value)[:40]!r} should be of type {kind.__name__}")
    return kind(value)


def plain(kind: type) -> Codec:
    """A str, int, float, bool or dict."""
    return Codec(lambda value, _: kind(value), lambda value, _: _checked(value, kind))


def array(axes: int, dtype: str = "<f8") -> Codec:
    """An array, which the JSON only refers to."""
    return Codec(
        lambda value, arrays: arrays.add(value, dtype),
        lambda reference, arrays: arrays.get(reference, dtype, axes),
    )


def optional(inner: Codec) -> Codec:
    """That, or None."""
    return Codec(
        lambda value, arrays: None if value is None else inner.write(value, arrays),
        lambda value, arrays: None if value is None else inner.read(value, arrays),
    )


def many(inner: Codec) -> Codec:
    """A tuple of those."""
    return Codec(
        lambda values, arrays: [inner.write(value, arrays) for value in values],
        lambda values, arrays: tuple(inner.read(v, arrays) for v in _checked(values, list)),
    )


def record(cls: type, rare: Collection[str] = (), **given: Codec | tuple[str, Codec]) -> Codec:
    """An object. Each keyword is a field of the file, and never changes.

    Where `cls` calls it otherwise, that attribute is given with the codec. The `rare` fields are
    left out where they are None.
    """
    fields = {key: (key, c) if isinstance(c, Codec) else c for key, c in given.items()}

    def write(value: Any, arrays: Arrays) -> Any:
        all_of = {key: c.write(getattr(value, name), arrays) for key, (name, c) in fields.items()}
        return {key: item for key, item in all_of.items() if not (key in rare and item is None)}

    def read(value: Any, arrays: Arrays) -> Any:
        value = dict.fromkeys(rare) | _checked(value, dict)
        return cls(**{name: c.read(value[key], arrays) for key, (name, c) in fields.items()})

    return Codec(write, read, cls)


def either(**choices: Codec) -> Codec:
    """One of several records, told apart by a field "type"."""
    names = {codec.kind: name for name, codec in choices.items()}

    def write(value: Any, arrays: Arrays) -> Any:
        name = names[type(value)]
        return {"type": name, **choices[name].write(value, arrays)}

    return Codec(write, lambda value, arrays: choices[value["type"]].read(value, arrays))


TEXT, INTEGER, NUMBER, BOOLEAN = plain(str), plain(int), plain(float), plain(bool)
VECTOR, MATRIX, INDICES = array(1), array(2), array(1, "<i8")
