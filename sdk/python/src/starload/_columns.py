"""Turns plain values into Arrow. The engine converts them to the columns' types, by the rules of every other source."""

import dataclasses
import enum
import functools
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import pyarrow as pa

Array = Any  # pyarrow's array classes are generic only to a type checker

ABSENT = object()

_LAYOUTS = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_(), date: pa.date32()}


def as_mapping(row: Any) -> Mapping[Any, Any] | None:
    """Return the members of a mapping, dataclass or named tuple, and None for any other value."""
    if isinstance(row, Mapping):
        return row
    if dataclasses.is_dataclass(row):
        return {f.name: getattr(row, f.name) for f in dataclasses.fields(row)}
    return row._asdict() if hasattr(row, "_asdict") else None


@functools.lru_cache(maxsize=4096)
def _loosely(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


def _member(row: Mapping[Any, Any], name: str) -> Any:
    if name in row:
        return row[name]
    alike = [key for key in row if _loosely(str(key)) == _loosely(name)]
    return row[min(alike, key=str)] if alike else ABSENT


def pick(row: Mapping[Any, Any], name: str) -> Any:
    """Return the value that a name or dotted path has in a row or in a table's columns, or ABSENT."""
    if (value := _member(row, name)) is not ABSENT:
        return value
    for dot in re.finditer(r"\.", name):
        inner = _member(row, name[: dot.start()])
        if inner is None:
            return None
        if isinstance(inner, pa.StructArray):
            inner = dict(zip((f.name for f in inner.type), inner.flatten(), strict=True))
        if (members := as_mapping(inner)) is not None and (value := pick(members, name[dot.end() :])) is not ABSENT:
            return value
    return ABSENT


def from_values(values: Sequence[Any]) -> Array:
    """Return values of one simple class in its own layout, and any others as text."""
    classes = {type(v) for v in values if v is not None}
    try:
        if len(classes) == 1 and (layout := _LAYOUTS.get(next(iter(classes)))):
            return pa.array(values, layout)
        if classes == {datetime} and len(naive := {v.utcoffset() is None for v in values if v is not None}) == 1:
            return pa.array(values, pa.timestamp("us") if True in naive else pa.timestamp("us", "UTC"))
    except (OverflowError, UnicodeError):
        pass  # as text it reaches the engine, which sets just that row aside
    return pa.array([None if v is None else _spell(v) for v in values], pa.binary())


def flat(array: Array) -> Array:
    """Return an array in a type that may cross the wire."""
    t = array.type
    crosses = pa.types.is_primitive(t) or pa.types.is_decimal(t) or pa.types.is_fixed_size_binary(t)
    if crosses or t in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        return array
    return from_values(array.to_pylist())


def to_json(value: Any) -> bytes:
    return _json(value).encode(errors="surrogatepass")


def _json(value: Any) -> str:
    """Unlike json.dumps, write a Decimal as the number that it is."""
    if isinstance(value, Decimal):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return json.dumps(value, ensure_ascii=False)
    if (members := as_mapping(value)) is not None:
        return "{" + ",".join(f"{_json(str(name))}:{_json(member)}" for name, member in members.items()) + "}"
    if isinstance(value, list | tuple | set | frozenset):
        return "[" + ",".join(map(_json, value)) + "]"
    return _json(_spell(value).decode(errors="replace"))


def _spell(value: Any) -> bytes:
    if isinstance(value, enum.Enum):
        return _spell(value.value)
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if isinstance(value, bool | list | tuple | set | frozenset) or as_mapping(value) is not None:
        return to_json(value)
    if isinstance(value, Decimal):
        value = format(value, "f")
    return (value.isoformat() if isinstance(value, date) else str(value)).encode(errors="surrogatepass")


def encode(batch: pa.RecordBatch) -> list[bytes]:
    out = pa.BufferOutputStream()
    with pa.ipc.new_stream(out, batch.schema) as writer:
        writer.write_batch(batch)
    return [out.getvalue().to_pybytes()]


def decode(parts: Iterable[bytes]) -> pa.RecordBatch:
    return pa.ipc.open_stream(b"".join(parts)).read_next_batch()
