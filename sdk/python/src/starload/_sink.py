"""A sink is a class that writes batches of a fact's rows."""

import json
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Protocol, TypeVar

import pyarrow as pa

from starload import _columns
from starload._plugin import Env, Plugin, wire_error
from starload._settings import NoSettings
from starload._wire import plugin_pb2 as wire


@dataclass(frozen=True)
class Rows:
    """A batch of facts with their keys. Iterating gives a dict for each row, with a json column's value parsed."""

    arrow: pa.RecordBatch
    positions: Sequence[str]  # each row's place in the source, the same each time that the row is sent
    deleted: Sequence[bool]  # the row deletes the fact with its key
    key: Sequence[str] = ()  # the columns of the fact's grain, if it has one

    def __len__(self) -> int:
        return len(self.arrow)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        readers: dict[str, Callable[[Any], Any]] = {}
        for f in self.arrow.schema:
            if f.type == pa.binary(16):
                readers[f.name] = lambda value: uuid.UUID(bytes=value)
            elif (f.metadata or {}).get(b"starload.type") == b"json":
                readers[f.name] = lambda value: json.loads(value, parse_float=Decimal)
        for row in self.arrow.to_pylist():
            yield row | {name: read(row[name]) for name, read in readers.items() if row[name] is not None}

    def json_lines(self) -> Iterator[bytes]:
        """Give each row as a line of JSON, without its line end. Decimals stay exact."""
        return map(_columns.to_json, self)


class Sink(Protocol):
    """Gets each row at least once. Calls come one at a time. It may also have close().

    For exactly once, keep flushed rows hidden and return a receipt from flush. Add publish(receipt), which shows them
    and may be repeated by any instance, and discard(), which drops whatever was never published.
    """

    def write(self, rows: Rows) -> None:
        """Take rows, perhaps into a buffer. Raise Reject for those that cannot be taken."""

    def flush(self) -> str | None:
        """Make the rows so far durable. The engine commits their positions next."""


Open = TypeVar("Open", bound=Callable[[Any, Env], Sink])


def sink(name: str, settings: type = NoSettings) -> Callable[[Open], Plugin[Open]]:
    """Make a sink of a class whose __init__ takes (settings, env)."""
    return lambda cls: Plugin("sink", name, settings, cls)


def rows_of(request: wire.WriteRequest) -> Rows:
    batch = _columns.decode(request.arrow)
    own = batch.schema.names.index("_starload_number")
    numbers, *deletes = (column.to_pylist() for column in batch.columns[own:])
    positions = [f"{request.origin}:{number}" for number in numbers]
    deleted = [bool(d) for d in deletes[0]] if deletes else [False] * len(batch)
    return Rows(batch.select(list(range(own))), positions, deleted, list(request.key))


class SinkService:
    def __init__(self, plugin: Plugin[Any], settings: Any, env: Env) -> None:
        self.sink = plugin.implementation(settings, env)
        self.publishes = hasattr(self.sink, "publish")
        self.turn = threading.Lock()  # the engine does not wait for a call that it cancelled

    def write(self, requests: Iterator[wire.WriteRequest], _: object) -> Iterator[wire.Outcome]:
        for request in requests:
            yield wire.Outcome(error=self._call("write", rows_of(request))[1])

    def flush(self, _request: wire.Empty, _: object) -> wire.FlushResponse:
        receipt, error = self._call("flush")
        return wire.FlushResponse(receipt=receipt if self.publishes else None, error=error)

    def publish(self, request: wire.PublishRequest, _: object) -> wire.Outcome:
        return wire.Outcome(error=self._call("publish", request.receipt)[1])

    def discard(self, _request: wire.Empty, _: object) -> wire.Outcome:
        return wire.Outcome(error=self._call("discard")[1])

    def close(self) -> None:
        with self.turn:
            if hasattr(self.sink, "close"):
                self.sink.close()

    def _call(self, method: str, *arguments: object) -> tuple[Any, wire.Error | None]:
        with self.turn:
            try:
                return getattr(self.sink, method)(*arguments), None
            except (Exception, SystemExit) as error:
                return None, wire_error(error)
