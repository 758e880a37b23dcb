"""Settings are declared once, as a dataclass. The engine checks a block against its description, and masks secrets."""

import dataclasses
import re
import types
import typing
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal

_TYPES = {str: "text", Path: "text", bool: "boolean", int: "integer", float: "number", timedelta: "duration"}
_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}


def setting(default: Any = dataclasses.MISSING, *, help: str = "", secret: bool = False) -> Any:
    """Declare a field of a settings dataclass. One without a default is required.

    Fields are str, Path, bool, int, float, timedelta, Literal of strings, and lists, dicts, dataclasses and optionals
    of these. A ValueError from __post_init__ is reported as a mistake in the pipeline file.
    """
    options: dict[str, Any] = {"metadata": {"help": help, "secret": secret}, "repr": not secret, "kw_only": True}
    if isinstance(default, list | dict):
        return dataclasses.field(default_factory=default.copy, **options)
    return dataclasses.field(default=default, **options)


@dataclasses.dataclass
class NoSettings:
    pass


def describe(settings: type) -> list[dict[str, Any]]:
    hints = typing.get_type_hints(settings)
    return [
        {
            "name": f.name,
            "help": f.metadata.get("help", ""),
            "secret": f.metadata.get("secret", False),
            "required": f.default is dataclasses.MISSING and f.default_factory is dataclasses.MISSING,
            "default": "" if f.metadata.get("secret") else _spell(f.default),
            **_shape(hints[f.name]),
        }
        for f in dataclasses.fields(settings)
        if f.init
    ]


def decode(hint: Any, value: Any) -> Any:
    """Give a type to a value, which the engine has checked and in which numbers and booleans are still text."""
    hint, origin, arguments = _parts(hint)
    if value is None and not dataclasses.is_dataclass(hint):
        return None
    if origin is list:
        return [decode(arguments[0], item) for item in (value if isinstance(value, list) else [value])]
    if origin is dict:
        return {name: decode(arguments[1], item) for name, item in value.items()}
    if origin is Literal:
        return value
    if hint is bool:
        return value.strip().lower() in ("true", "yes", "on")
    if hint is timedelta:
        parts = re.findall(r"([\d.]+)([^\d.\s]+)", value)
        return timedelta(seconds=sum(float(count) * _SECONDS[unit] for count, unit in parts))
    if hint in _TYPES:
        return hint(value)
    hints = typing.get_type_hints(hint)
    given = {n: v for n, v in (value or {}).items() if v is not None and (v != "" or _parts(hints[n])[0] is str)}
    return hint(**{name: decode(hints[name], item) for name, item in given.items()})


def _parts(hint: Any) -> tuple[Any, Any, tuple[Any, ...]]:
    """Return a hint without its Optional, with its origin and arguments."""
    if typing.get_origin(hint) in (typing.Union, types.UnionType):
        others = [a for a in typing.get_args(hint) if a is not types.NoneType]
        hint = others[0] if len(others) == 1 else hint
    return hint, typing.get_origin(hint), typing.get_args(hint)


def _shape(hint: Any) -> dict[str, Any]:
    hint, origin, arguments = _parts(hint)
    if origin in (list, dict):
        return {"type": "list" if origin is list else "map", "item": _shape(arguments[-1])}
    if origin is Literal:
        return {"type": "text", "one_of": [str(choice) for choice in arguments]}
    if hint in _TYPES:
        return {"type": _TYPES[hint]}
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return {"type": "block", "fields": describe(hint)}
    raise TypeError(f"no setting can fill a field of type {hint}")


def _spell(default: Any) -> str:
    if isinstance(default, bool):
        return str(default).lower()
    if isinstance(default, timedelta):
        return f"{default.total_seconds():f}".rstrip("0").rstrip(".") + "s"
    return str(default) if isinstance(default, str | Path | int | float) else ""
