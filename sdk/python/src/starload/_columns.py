"""Turns plain values into Arrow. The engine converts them to the columns' types, by the rules of every other source."""

import dataclasses
import enum
import functools
import json
import re
import secrets
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

import pyarrow as pa

Array = Any  # pyarrow's array classes are generic only to a type checker

ABSENT = object()

_LAYOUTS = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_(), date: pa.date32()}

SIMPLE = frozenset({*_LAYOUTS, type(None), datetime, Decimal, UUID, bytes})
"""The classes whose values have no parts, and never change."""


def as_mapping(row: Any) -> Mapping[Any, Any] | None:
    """Return the members of a mapping, dataclass or named tuple, and None for any other value."""
    if type(row) is dict:
        return row
    if (names := _attributes(row.__class__)) is not None:
        return {name: getattr(row, name) for name in names}
    if isinstance(row, Mapping):
        return row
    return row._asdict() if hasattr(row, "_asdict") else None


@functools.lru_cache(maxsize=1024)
def _attributes(kind: type) -> tuple[str, ...] | None:
    if dataclasses.is_dataclass(kind) and not issubclass(kind, Mapping):
        return tuple(f.name for f in dataclasses.fields(kind))
    return None


@functools.lru_cache(maxsize=4096)
def _fold(name: str) -> str:
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", name)).lower()


@functools.lru_cache(maxsize=1024)
def place(keys: tuple[Any, ...], name: str) -> int | None:
    """Return the index of the name itself, else of the first in sorted order of the keys that are like it."""
    if name in keys:
        return keys.index(name)
    alike = [key for key in keys if _fold(str(key)) == _fold(name)]
    return keys.index(min(alike, key=str)) if alike else None


def _member(row: Mapping[Any, Any], name: str) -> Any:
    if name in row:
        return row[name]
    at = place(keys := tuple(row), name)
    return ABSENT if at is None else row[keys[at]]


def pick(row: Mapping[Any, Any], name: str) -> Any:
    """Return the value that a name or dotted path has in a row or in a table's columns, or ABSENT."""
    if (value := _member(row, name)) is not ABSENT:
        return value
    dot = -1
    while (dot := name.find(".", dot + 1)) >= 0:
        inner = _member(row, name[:dot])
        if inner is None:
            return None
        if isinstance(inner, pa.StructArray):
            inner = dict(zip((f.name for f in inner.type), inner.flatten(), strict=True))
        if (members := as_mapping(inner)) is not None and (value := pick(members, name[dot + 1 :])) is not ABSENT:
            return value
    return ABSENT


def from_values(values: Sequence[Any]) -> Array:
    """Return values of one simple class in its own layout, and any others as text."""
    classes = set(map(type, values)) - {type(None)}
    try:
        if len(classes) == 1 and (layout := _LAYOUTS.get(next(iter(classes)))):
            return pa.array(values, layout)
        if classes == {datetime} and len(naive := {v.utcoffset() is None for v in values if v is not None}) == 1:
            return pa.array(values, pa.timestamp("us") if True in naive else pa.timestamp("us", "UTC"))
    except (OverflowError, UnicodeError):
        pass  # as text it reaches the engine, which sets just that row aside
    return pa.array([None if v is None else spell(v) for v in values], pa.binary())


_PLAIN_LAYOUTS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


def flat(array: Array) -> Array:
    """Return an array in a type that may cross the wire."""
    t = array.type
    if pa.types.is_dictionary(t):
        return flat(array.dictionary).take(array.indices)
    if t in _PLAIN_LAYOUTS:
        return array.cast(_PLAIN_LAYOUTS[t])
    crosses = pa.types.is_primitive(t) or pa.types.is_decimal(t) or pa.types.is_fixed_size_binary(t)
    if crosses or t in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        return array
    return from_values(array.to_pylist())


# The json module cannot write a Decimal as the number that it is. So it writes a string between two marks that no data
# has, and they are cut out together with the quotes.
_MARK = secrets.token_hex(16)
_encode = json.JSONEncoder(
    ensure_ascii=False,
    check_circular=False,
    separators=(",", ":"),
    default=lambda v: f"{_MARK}{v}{_MARK}" if isinstance(v, Decimal) else spell(v).decode(errors="replace"),
).encode


def to_json(value: Any) -> bytes:
    return _encode(_plain(value)).replace(f'"{_MARK}', "").replace(f'{_MARK}"', "").encode(errors="surrogatepass")


def _plain(value: Any) -> Any:
    """Return a value with dicts and lists for all that has parts, and text for the dicts' keys."""
    if isinstance(value, enum.Enum):
        return _plain(value.value)
    if (members := as_mapping(value)) is not None:
        return {str(name): part if type(part) in SIMPLE else _plain(part) for name, part in members.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [part if type(part) in SIMPLE else _plain(part) for part in value]
    return value


def spell(value: Any) -> bytes:
    """Return the text of any value."""
    if isinstance(value, Decimal):
        return format(value, "f").encode()
    if isinstance(value, date):
        return value.isoformat().encode()
    if isinstance(value, enum.Enum):
        return spell(value.value)
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if isinstance(value, bool | list | tuple | set | frozenset) or as_mapping(value) is not None:
        return to_json(value)
    return str(value).encode(errors="surrogatepass")


def encode(batch: pa.RecordBatch) -> list[bytes]:
    out = pa.BufferOutputStream()
    with pa.ipc.new_stream(out, batch.schema) as writer:
        writer.write_batch(batch)
    return [out.getvalue().to_pybytes()]


def decode(parts: Iterable[bytes]) -> pa.RecordBatch:
    return pa.ipc.open_stream(b"".join(parts)).read_next_batch()
