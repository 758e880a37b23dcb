"""What sources and sinks have in common: their description, their place and their errors."""

import inspect
import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from starload._wire import plugin_pb2 as wire

T = TypeVar("T", bound=Callable[..., Any], covariant=True)


@dataclass(frozen=True)
class Env:
    """Where an instance runs."""

    pipeline: str = ""
    stream: str = ""  # the dimension's or fact's name
    dir: Path = Path()  # the pipeline file's folder, which is also the working directory


@dataclass(frozen=True)
class Plugin(Generic[T]):
    """What @source and @sink make. A test can call its implementation directly."""

    kind: str
    name: str
    settings: type
    implementation: T

    @property
    def summary(self) -> str:
        """The first line of the implementation's docstring."""
        return inspect.cleandoc(self.implementation.__doc__ or "").partition("\n")[0]


class Retry(Exception):
    """A failure that may pass. The engine starts the plugin again, from the last commit.

    ConnectionError and TimeoutError, and errors that they caused, count as this. Any other is fatal.
    """


class Fatal(Exception):
    """A failure that ends the run with just its message, and no traceback."""


class Reject(Exception):
    """Raised by Sink.write when it took a batch except for the rows at these indexes, which are set aside."""

    def __init__(self, rows: Iterable[int], reason: str) -> None:
        super().__init__(reason)
        self.rows = list(rows)


def wire_error(error: BaseException) -> wire.Error:
    message = str(error).encode(errors="replace").decode()
    if isinstance(error, Reject):
        return wire.Error(severity=wire.Error.REJECT, message=message, rows=error.rows)
    if isinstance(error, Fatal):
        return wire.Error(message=message)
    if isinstance(error, Retry):
        return wire.Error(severity=wire.Error.RETRY, message=message)
    message = f"{type(error).__name__}: {message}"
    if _may_pass(error):
        return wire.Error(severity=wire.Error.RETRY, message=message)
    logging.error("%s", message, exc_info=error)
    return wire.Error(message=message)


def _may_pass(error: BaseException | None) -> bool:
    seen = set()
    while error is not None and id(error) not in seen:
        if isinstance(error, ConnectionError | TimeoutError):
            return True
        seen.add(id(error))
        error = error.__cause__ or error.__context__
    return False
