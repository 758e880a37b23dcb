"""A source is a generator of rows and checkpoints."""

import hashlib
import operator
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import grpc
import pyarrow as pa

from starload import _columns
from starload._plugin import Env, Fatal, Plugin, wire_error
from starload._settings import NoSettings
from starload._wire import plugin_pb2 as wire

BATCH_ROWS = 2048  # few enough for their values to stay in the processor's cache
BATCH_BYTES, TABLE_ROWS = 4 << 20, 65536
MOST_LAYOUTS = 1024


@dataclass(frozen=True)
class Field:
    """A value that the pipeline wants from each row."""

    name: str
    type: str  # as a pipeline file writes it
    optional: bool = False


@dataclass(frozen=True)
class Request:
    """What to read."""

    positions: Mapping[str, str] = field(default_factory=dict)  # as last committed; yield the rows past them
    once: bool = True  # stop at the input's present end, even if it is a stream
    mode: str = "append"  # or merge, where repeats do no harm, or snapshot, where all rows or none are wanted
    fields: tuple[Field, ...] = ()
    timezone: str = "UTC"
    env: Env = field(default_factory=Env)
    stopped: threading.Event = field(default_factory=threading.Event)

    def wait(self, seconds: float) -> bool:
        """Sleep between a stream's polls. Return False, at once, when the source should end instead."""
        return not self.once and not self.stopped.wait(seconds)


@dataclass(init=False)
class Checkpoint:
    """Has the rows so far committed together with these positions. None or empty text forgets a position."""

    positions: dict[str, str]

    def __init__(self, positions: Mapping[str, object] | None = None, /, **more: object) -> None:
        self.positions = {str(k): "" if v is None else str(v) for k, v in {**(positions or {}), **more}.items()}


@dataclass(frozen=True)
class CaughtUp:
    """Says that a stream has reached its present end. Yield it after a checkpoint, before waiting for more."""


Step = Any
"""A row (a dict, dataclass or named tuple), a pyarrow Table or RecordBatch, a Checkpoint or CaughtUp."""

Read = TypeVar("Read", bound=Callable[[Any, Request], Iterable[Step]])


def source(name: str, settings: type = NoSettings) -> Callable[[Read], Plugin[Read]]:
    """Make a source of a generator that takes (settings, request).

    Names in rows match whatever their case, spaces, hyphens and underscores, and a dotted one reaches into nested rows.
    An absent value is None, but a field that no row of the very first load has is taken for a misspelling. A value that
    does not convert makes a bad row, which the engine sets aside.
    """
    return lambda read: Plugin("source", name, settings, read)


_NOT_ROWS = (Checkpoint, CaughtUp, pa.Table, pa.RecordBatch)


class Layout(NamedTuple):
    """Where the wanted fields are in the rows that have certain keys."""

    take: Callable[[Any], Sequence[Any]]  # gives each field's value, from a row's values followed by a None
    paths: list[tuple[int, str]]  # the fields that may be in nested rows


class Batcher:
    """Turns a source's steps into responses."""

    def __init__(self, request: Request, records: bool) -> None:
        self.fields, self.records = request.fields, records
        self.unseen = set() if request.positions else {f.name for f in self.fields if not f.optional}
        self.names: list[str] | None = None  # of some row, for messages
        self.positions: dict[str, str] = {}
        self.origin, self.sent = "", 0
        self.layouts: dict[tuple[Any, ...], Layout] = {}  # by the keys of rows
        self.json = [i for i, f in enumerate(self.fields) if f.type == "json"]
        self._move(request.positions)
        self._start()

    def responses(self, steps: Iterable[Step]) -> Iterator[wire.ReadResponse]:
        for step in steps:
            if type(step) is dict or not isinstance(step, _NOT_ROWS):
                self._add(step)
                if self.rows >= BATCH_ROWS or self.size >= BATCH_BYTES:
                    yield from self._flush()
            elif isinstance(step, Checkpoint):
                yield from self._end_load()
                self._move(step.positions)
                yield wire.ReadResponse(checkpoint=wire.Positions(values=step.positions))
            elif isinstance(step, CaughtUp):
                yield from self._end_load()
                yield wire.ReadResponse(caught_up=wire.Empty())
            else:
                yield from self._flush()
                for batch in pa.table(step).to_batches(TABLE_ROWS):
                    yield self._arrow(batch)
        yield from self._end_load()

    def _start(self) -> None:
        self.rows = self.size = 0
        self.values: list[Any] = []  # row after row, so that the garbage collector has no rows to visit
        self.lines: list[bytes] = []

    def _add(self, step: Step) -> None:
        """Take the values now, since a source may reuse its dict."""
        row = step if type(step) is dict else _columns.as_mapping(step)
        if row is None:
            raise Fatal(f"the source yielded a {type(step).__name__}; yield dicts, dataclasses or Arrow tables")
        take, paths = self.layouts.get(keys := tuple(row)) or self._lay_out(keys)
        values = take((*row.values(), None))
        if paths or self.json or not _columns.SIMPLE.issuperset(map(type, values)):
            values = self._settle(row, list(values), paths)
        self.values += values
        self.rows += 1
        self.size += sum(map(operator.length_hint, values))
        if self.records:
            self.lines.append(_columns.to_json(row))
            self.size += len(self.lines[-1])

    def _settle(self, row: Mapping[Any, Any], values: list[Any], paths: list[tuple[int, str]]) -> list[Any]:
        """Add the values in nested rows, and spell those that have parts."""
        for i, path in paths:
            if (value := _columns.pick(row, path)) is not _columns.ABSENT:
                values[i] = value
                self.unseen.discard(path)
        for i in self.json:
            if not isinstance(values[i], str | bytes | None):  # a string is taken to be JSON already
                values[i] = _columns.to_json(values[i])
        return [value if type(value) in _columns.SIMPLE else _columns.spell(value) for value in values]

    def _lay_out(self, keys: tuple[Any, ...]) -> Layout:
        if self.names is None:
            self.names = [str(key) for key in keys]
        if len(self.layouts) >= MOST_LAYOUTS:
            self.layouts.clear()
        places, paths = [], []
        for i, f in enumerate(self.fields):
            at = _columns.place(keys, f.name)
            places.append(-1 if at is None else at)
            if at is not None:
                self.unseen.discard(f.name)
            elif "." in f.name:
                paths.append((i, f.name))
        # For one place an itemgetter would give the value alone.
        take = operator.itemgetter(*places) if len(places) > 1 else lambda values: [values[at] for at in places]
        layout = self.layouts[keys] = Layout(take, paths)
        return layout

    def _flush(self) -> Iterator[wire.ReadResponse]:
        if self.rows:
            width = len(self.fields)
            arrays = [_columns.from_values(self.values[i::width]) for i in range(width)]
            records = {"_starload_record": pa.array(self.lines, pa.binary())} if self.records else {}
            response = self._batch(self.rows, arrays, records)
            self._start()
            yield response

    def _arrow(self, batch: pa.RecordBatch) -> wire.ReadResponse:
        columns, arrays = dict(zip(batch.schema.names, batch.columns, strict=True)), []
        for f in self.fields:
            array = _columns.pick(columns, f.name)
            if array is _columns.ABSENT and not f.optional:
                raise Fatal(f"the table has no column {f.name!r}; it has {', '.join(columns)}")
            arrays.append(pa.nulls(len(batch)) if array is _columns.ABSENT else _columns.flat(array))
        self.unseen.clear()
        return self._batch(len(batch), arrays, {})

    def _batch(self, rows: int, arrays: list[_columns.Array], extras: dict[str, _columns.Array]) -> wire.ReadResponse:
        first, self.sent = self.sent + 1, self.sent + rows
        if not arrays:  # Arrow needs a column to count rows by
            extras["_starload_number"] = pa.array(range(first, first + rows), pa.int64())
        batch = pa.RecordBatch.from_arrays([*arrays, *extras.values()], [*(f.name for f in self.fields), *extras])
        return wire.ReadResponse(arrow=_columns.encode(batch), batch=wire.Batch(origin=self.origin, first=first))

    def _end_load(self) -> Iterator[wire.ReadResponse]:
        if self.unseen and self.names is not None:
            raise Fatal(
                f"no row has the field {min(self.unseen)!r}; the first has {', '.join(self.names)}. "
                "If it is only sometimes there, have the source yield it as None"
            )
        return self._flush()

    def _move(self, moved: Mapping[str, str]) -> None:
        """Name rows after the positions at which their load began, so that one sent again has the same position."""
        self.positions = {key: value for key, value in {**self.positions, **moved}.items() if value}
        origin = ",".join(sorted(f"{key}={value}" for key, value in self.positions.items())) or "start"
        if len(origin) > 80:
            origin = hashlib.sha256(origin.encode()).hexdigest()[:24]
        if origin != self.origin:
            self.origin, self.sent = origin, 0


class SourceService:
    def __init__(self, plugin: Plugin[Any], settings: Any, env: Env) -> None:
        self.plugin, self.settings, self.env = plugin, settings, env
        self.reading = threading.Lock()  # a read waits until the one that the engine cancelled has ended

    def read(self, requests: Iterator[wire.ReadRequest], context: grpc.ServicerContext) -> Iterator[wire.ReadResponse]:
        start = next(requests).start
        fields = tuple(Field(f.field.name, f.field.type, f.optional) for f in start.fields)
        request = Request(dict(start.positions.values), start.once, start.mode, fields, start.timezone, self.env)
        if not context.add_callback(request.stopped.set):
            return
        end, steps = wire.Outcome(), None
        with self.reading:
            try:
                steps = self.plugin.implementation(self.settings, request)
                for response in Batcher(request, start.records).responses(steps):
                    yield response
                    if response.HasField("checkpoint"):
                        next(requests)
            except (Exception, SystemExit) as error:
                if request.stopped.is_set() or not context.is_active():
                    return
                end = wire.Outcome(error=wire_error(error))
            finally:
                if isinstance(steps, Generator):
                    steps.close()
        yield wire.ReadResponse(end=end)

    def close(self) -> None:
        """Give a cancelled generator a moment for its finally blocks; one that sleeps is not waited for."""
        if self.reading.acquire(timeout=1):
            self.reading.release()
