from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Empty(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Error(_message.Message):
    __slots__ = ("severity", "message", "rows", "holder")
    class Severity(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        FATAL: _ClassVar[Error.Severity]
        RETRY: _ClassVar[Error.Severity]
        REJECT: _ClassVar[Error.Severity]
    FATAL: Error.Severity
    RETRY: Error.Severity
    REJECT: Error.Severity
    SEVERITY_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    HOLDER_FIELD_NUMBER: _ClassVar[int]
    severity: Error.Severity
    message: str
    rows: _containers.RepeatedScalarFieldContainer[int]
    holder: str
    def __init__(self, severity: _Optional[_Union[Error.Severity, str]] = ..., message: _Optional[str] = ..., rows: _Optional[_Iterable[int]] = ..., holder: _Optional[str] = ...) -> None: ...

class Outcome(_message.Message):
    __slots__ = ("error",)
    ERROR_FIELD_NUMBER: _ClassVar[int]
    error: Error
    def __init__(self, error: _Optional[_Union[Error, _Mapping]] = ...) -> None: ...

class DescribeResponse(_message.Message):
    __slots__ = ("plugins",)
    PLUGINS_FIELD_NUMBER: _ClassVar[int]
    plugins: _containers.RepeatedCompositeFieldContainer[Description]
    def __init__(self, plugins: _Optional[_Iterable[_Union[Description, _Mapping]]] = ...) -> None: ...

class Description(_message.Message):
    __slots__ = ("kind", "name", "summary", "settings")
    KIND_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    kind: str
    name: str
    summary: str
    settings: str
    def __init__(self, kind: _Optional[str] = ..., name: _Optional[str] = ..., summary: _Optional[str] = ..., settings: _Optional[str] = ...) -> None: ...

class Block(_message.Message):
    __slots__ = ("kind", "name", "settings")
    KIND_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    kind: str
    name: str
    settings: str
    def __init__(self, kind: _Optional[str] = ..., name: _Optional[str] = ..., settings: _Optional[str] = ...) -> None: ...

class InspectResponse(_message.Message):
    __slots__ = ("problems", "partitioned", "distinct_positions", "changelog", "gauged")
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    PARTITIONED_FIELD_NUMBER: _ClassVar[int]
    DISTINCT_POSITIONS_FIELD_NUMBER: _ClassVar[int]
    CHANGELOG_FIELD_NUMBER: _ClassVar[int]
    GAUGED_FIELD_NUMBER: _ClassVar[int]
    problems: _containers.RepeatedCompositeFieldContainer[Problem]
    partitioned: bool
    distinct_positions: bool
    changelog: bool
    gauged: bool
    def __init__(self, problems: _Optional[_Iterable[_Union[Problem, _Mapping]]] = ..., partitioned: _Optional[bool] = ..., distinct_positions: _Optional[bool] = ..., changelog: _Optional[bool] = ..., gauged: _Optional[bool] = ...) -> None: ...

class Problem(_message.Message):
    __slots__ = ("path", "message")
    PATH_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    path: _containers.RepeatedScalarFieldContainer[str]
    message: str
    def __init__(self, path: _Optional[_Iterable[str]] = ..., message: _Optional[str] = ...) -> None: ...

class OpenRequest(_message.Message):
    __slots__ = ("block", "pipeline", "stream", "dir", "debug", "dry_run")
    BLOCK_FIELD_NUMBER: _ClassVar[int]
    PIPELINE_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    DIR_FIELD_NUMBER: _ClassVar[int]
    DEBUG_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    block: Block
    pipeline: str
    stream: str
    dir: str
    debug: bool
    dry_run: bool
    def __init__(self, block: _Optional[_Union[Block, _Mapping]] = ..., pipeline: _Optional[str] = ..., stream: _Optional[str] = ..., dir: _Optional[str] = ..., debug: _Optional[bool] = ..., dry_run: _Optional[bool] = ...) -> None: ...

class OpenResponse(_message.Message):
    __slots__ = ("error", "acknowledger", "publisher", "kept")
    ERROR_FIELD_NUMBER: _ClassVar[int]
    ACKNOWLEDGER_FIELD_NUMBER: _ClassVar[int]
    PUBLISHER_FIELD_NUMBER: _ClassVar[int]
    KEPT_FIELD_NUMBER: _ClassVar[int]
    error: Error
    acknowledger: bool
    publisher: bool
    kept: bool
    def __init__(self, error: _Optional[_Union[Error, _Mapping]] = ..., acknowledger: _Optional[bool] = ..., publisher: _Optional[bool] = ..., kept: _Optional[bool] = ...) -> None: ...

class Field(_message.Message):
    __slots__ = ("name", "type")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    name: str
    type: str
    def __init__(self, name: _Optional[str] = ..., type: _Optional[str] = ...) -> None: ...

class Positions(_message.Message):
    __slots__ = ("values",)
    class ValuesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.ScalarMap[str, str]
    def __init__(self, values: _Optional[_Mapping[str, str]] = ...) -> None: ...

class ReadRequest(_message.Message):
    __slots__ = ("start", "positions", "checkpointed")
    START_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINTED_FIELD_NUMBER: _ClassVar[int]
    start: Start
    positions: Positions
    checkpointed: Empty
    def __init__(self, start: _Optional[_Union[Start, _Mapping]] = ..., positions: _Optional[_Union[Positions, _Mapping]] = ..., checkpointed: _Optional[_Union[Empty, _Mapping]] = ...) -> None: ...

class Start(_message.Message):
    __slots__ = ("fields", "positions", "mode", "timezone", "once", "records", "not_before", "undone")
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    TIMEZONE_FIELD_NUMBER: _ClassVar[int]
    ONCE_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    NOT_BEFORE_FIELD_NUMBER: _ClassVar[int]
    UNDONE_FIELD_NUMBER: _ClassVar[int]
    fields: _containers.RepeatedCompositeFieldContainer[WantedField]
    positions: Positions
    mode: str
    timezone: str
    once: bool
    records: bool
    not_before: int
    undone: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, fields: _Optional[_Iterable[_Union[WantedField, _Mapping]]] = ..., positions: _Optional[_Union[Positions, _Mapping]] = ..., mode: _Optional[str] = ..., timezone: _Optional[str] = ..., once: _Optional[bool] = ..., records: _Optional[bool] = ..., not_before: _Optional[int] = ..., undone: _Optional[_Iterable[str]] = ...) -> None: ...

class WantedField(_message.Message):
    __slots__ = ("field", "format", "optional", "key")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    OPTIONAL_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    field: Field
    format: str
    optional: bool
    key: bool
    def __init__(self, field: _Optional[_Union[Field, _Mapping]] = ..., format: _Optional[str] = ..., optional: _Optional[bool] = ..., key: _Optional[bool] = ...) -> None: ...

class ReadResponse(_message.Message):
    __slots__ = ("arrow", "begin", "batch", "checkpoint", "caught_up", "ask_positions", "end")
    ARROW_FIELD_NUMBER: _ClassVar[int]
    BEGIN_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    CAUGHT_UP_FIELD_NUMBER: _ClassVar[int]
    ASK_POSITIONS_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    arrow: _containers.RepeatedScalarFieldContainer[bytes]
    begin: Load
    batch: Batch
    checkpoint: Positions
    caught_up: Empty
    ask_positions: Empty
    end: Outcome
    def __init__(self, arrow: _Optional[_Iterable[bytes]] = ..., begin: _Optional[_Union[Load, _Mapping]] = ..., batch: _Optional[_Union[Batch, _Mapping]] = ..., checkpoint: _Optional[_Union[Positions, _Mapping]] = ..., caught_up: _Optional[_Union[Empty, _Mapping]] = ..., ask_positions: _Optional[_Union[Empty, _Mapping]] = ..., end: _Optional[_Union[Outcome, _Mapping]] = ...) -> None: ...

class Load(_message.Message):
    __slots__ = ("name", "time", "whole", "replaces")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    WHOLE_FIELD_NUMBER: _ClassVar[int]
    REPLACES_FIELD_NUMBER: _ClassVar[int]
    name: str
    time: int
    whole: bool
    replaces: bool
    def __init__(self, name: _Optional[str] = ..., time: _Optional[int] = ..., whole: _Optional[bool] = ..., replaces: _Optional[bool] = ...) -> None: ...

class Batch(_message.Message):
    __slots__ = ("origin", "first", "faults", "unchanged", "done", "total", "header")
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    FAULTS_FIELD_NUMBER: _ClassVar[int]
    UNCHANGED_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    HEADER_FIELD_NUMBER: _ClassVar[int]
    origin: str
    first: int
    faults: _containers.RepeatedCompositeFieldContainer[Fault]
    unchanged: _containers.RepeatedCompositeFieldContainer[Cell]
    done: int
    total: int
    header: bytes
    def __init__(self, origin: _Optional[str] = ..., first: _Optional[int] = ..., faults: _Optional[_Iterable[_Union[Fault, _Mapping]]] = ..., unchanged: _Optional[_Iterable[_Union[Cell, _Mapping]]] = ..., done: _Optional[int] = ..., total: _Optional[int] = ..., header: _Optional[bytes] = ...) -> None: ...

class LagResponse(_message.Message):
    __slots__ = ("error", "unit", "inputs")
    class Input(_message.Message):
        __slots__ = ("name", "position", "behind")
        NAME_FIELD_NUMBER: _ClassVar[int]
        POSITION_FIELD_NUMBER: _ClassVar[int]
        BEHIND_FIELD_NUMBER: _ClassVar[int]
        name: str
        position: str
        behind: int
        def __init__(self, name: _Optional[str] = ..., position: _Optional[str] = ..., behind: _Optional[int] = ...) -> None: ...
    ERROR_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    error: Error
    unit: str
    inputs: _containers.RepeatedCompositeFieldContainer[LagResponse.Input]
    def __init__(self, error: _Optional[_Union[Error, _Mapping]] = ..., unit: _Optional[str] = ..., inputs: _Optional[_Iterable[_Union[LagResponse.Input, _Mapping]]] = ...) -> None: ...

class Cell(_message.Message):
    __slots__ = ("row", "field")
    ROW_FIELD_NUMBER: _ClassVar[int]
    FIELD_FIELD_NUMBER: _ClassVar[int]
    row: int
    field: int
    def __init__(self, row: _Optional[int] = ..., field: _Optional[int] = ...) -> None: ...

class Fault(_message.Message):
    __slots__ = ("cell", "reason", "record")
    CELL_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    RECORD_FIELD_NUMBER: _ClassVar[int]
    cell: Cell
    reason: str
    record: bytes
    def __init__(self, cell: _Optional[_Union[Cell, _Mapping]] = ..., reason: _Optional[str] = ..., record: _Optional[bytes] = ...) -> None: ...

class VersionsRequest(_message.Message):
    __slots__ = ("arrow", "scd")
    ARROW_FIELD_NUMBER: _ClassVar[int]
    SCD_FIELD_NUMBER: _ClassVar[int]
    arrow: _containers.RepeatedScalarFieldContainer[bytes]
    scd: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, arrow: _Optional[_Iterable[bytes]] = ..., scd: _Optional[_Iterable[int]] = ...) -> None: ...

class VersionsResponse(_message.Message):
    __slots__ = ("arrow", "error")
    ARROW_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    arrow: _containers.RepeatedScalarFieldContainer[bytes]
    error: Error
    def __init__(self, arrow: _Optional[_Iterable[bytes]] = ..., error: _Optional[_Union[Error, _Mapping]] = ...) -> None: ...

class ApplyRequest(_message.Message):
    __slots__ = ("arrow",)
    ARROW_FIELD_NUMBER: _ClassVar[int]
    arrow: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, arrow: _Optional[_Iterable[bytes]] = ...) -> None: ...

class ResolveRequest(_message.Message):
    __slots__ = ("arrow",)
    ARROW_FIELD_NUMBER: _ClassVar[int]
    arrow: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, arrow: _Optional[_Iterable[bytes]] = ...) -> None: ...

class ResolveResponse(_message.Message):
    __slots__ = ("arrow", "error")
    ARROW_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    arrow: _containers.RepeatedScalarFieldContainer[bytes]
    error: Error
    def __init__(self, arrow: _Optional[_Iterable[bytes]] = ..., error: _Optional[_Union[Error, _Mapping]] = ...) -> None: ...

class SizeResponse(_message.Message):
    __slots__ = ("error", "members", "bytes")
    ERROR_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    error: Error
    members: int
    bytes: int
    def __init__(self, error: _Optional[_Union[Error, _Mapping]] = ..., members: _Optional[int] = ..., bytes: _Optional[int] = ...) -> None: ...

class KeyState(_message.Message):
    __slots__ = ("epoch", "change", "stamp")
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    STAMP_FIELD_NUMBER: _ClassVar[int]
    epoch: str
    change: int
    stamp: str
    def __init__(self, epoch: _Optional[str] = ..., change: _Optional[int] = ..., stamp: _Optional[str] = ...) -> None: ...

class StoredRequest(_message.Message):
    __slots__ = ("scope",)
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    scope: str
    def __init__(self, scope: _Optional[str] = ...) -> None: ...

class StoredResponse(_message.Message):
    __slots__ = ("error", "state")
    ERROR_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    error: Error
    state: KeyState
    def __init__(self, error: _Optional[_Union[Error, _Mapping]] = ..., state: _Optional[_Union[KeyState, _Mapping]] = ...) -> None: ...

class RestoreResponse(_message.Message):
    __slots__ = ("error", "restored")
    ERROR_FIELD_NUMBER: _ClassVar[int]
    RESTORED_FIELD_NUMBER: _ClassVar[int]
    error: Error
    restored: bool
    def __init__(self, error: _Optional[_Union[Error, _Mapping]] = ..., restored: _Optional[bool] = ...) -> None: ...

class SealRequest(_message.Message):
    __slots__ = ("scope", "state")
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    scope: str
    state: KeyState
    def __init__(self, scope: _Optional[str] = ..., state: _Optional[_Union[KeyState, _Mapping]] = ...) -> None: ...

class WriteRequest(_message.Message):
    __slots__ = ("arrow", "origin", "key")
    ARROW_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    arrow: _containers.RepeatedScalarFieldContainer[bytes]
    origin: str
    key: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, arrow: _Optional[_Iterable[bytes]] = ..., origin: _Optional[str] = ..., key: _Optional[_Iterable[str]] = ...) -> None: ...

class FlushResponse(_message.Message):
    __slots__ = ("error", "receipt")
    ERROR_FIELD_NUMBER: _ClassVar[int]
    RECEIPT_FIELD_NUMBER: _ClassVar[int]
    error: Error
    receipt: str
    def __init__(self, error: _Optional[_Union[Error, _Mapping]] = ..., receipt: _Optional[str] = ...) -> None: ...

class PublishRequest(_message.Message):
    __slots__ = ("receipt",)
    RECEIPT_FIELD_NUMBER: _ClassVar[int]
    receipt: str
    def __init__(self, receipt: _Optional[str] = ...) -> None: ...

class TxRequest(_message.Message):
    __slots__ = ("arrow", "begin", "tables", "ensure", "rename", "drop", "scan", "append", "update", "delete", "commit", "explain", "summarize", "ask")
    ARROW_FIELD_NUMBER: _ClassVar[int]
    BEGIN_FIELD_NUMBER: _ClassVar[int]
    TABLES_FIELD_NUMBER: _ClassVar[int]
    ENSURE_FIELD_NUMBER: _ClassVar[int]
    RENAME_FIELD_NUMBER: _ClassVar[int]
    DROP_FIELD_NUMBER: _ClassVar[int]
    SCAN_FIELD_NUMBER: _ClassVar[int]
    APPEND_FIELD_NUMBER: _ClassVar[int]
    UPDATE_FIELD_NUMBER: _ClassVar[int]
    DELETE_FIELD_NUMBER: _ClassVar[int]
    COMMIT_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    SUMMARIZE_FIELD_NUMBER: _ClassVar[int]
    ASK_FIELD_NUMBER: _ClassVar[int]
    arrow: _containers.RepeatedScalarFieldContainer[bytes]
    begin: Begin
    tables: Names
    ensure: Table
    rename: Rename
    drop: str
    scan: Selection
    append: str
    update: Selection
    delete: Selection
    commit: Empty
    explain: Table
    summarize: Summary
    ask: str
    def __init__(self, arrow: _Optional[_Iterable[bytes]] = ..., begin: _Optional[_Union[Begin, _Mapping]] = ..., tables: _Optional[_Union[Names, _Mapping]] = ..., ensure: _Optional[_Union[Table, _Mapping]] = ..., rename: _Optional[_Union[Rename, _Mapping]] = ..., drop: _Optional[str] = ..., scan: _Optional[_Union[Selection, _Mapping]] = ..., append: _Optional[str] = ..., update: _Optional[_Union[Selection, _Mapping]] = ..., delete: _Optional[_Union[Selection, _Mapping]] = ..., commit: _Optional[_Union[Empty, _Mapping]] = ..., explain: _Optional[_Union[Table, _Mapping]] = ..., summarize: _Optional[_Union[Summary, _Mapping]] = ..., ask: _Optional[str] = ...) -> None: ...

class TxResponse(_message.Message):
    __slots__ = ("arrow", "error", "count", "tables", "statements")
    ARROW_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    TABLES_FIELD_NUMBER: _ClassVar[int]
    STATEMENTS_FIELD_NUMBER: _ClassVar[int]
    arrow: _containers.RepeatedScalarFieldContainer[bytes]
    error: Error
    count: int
    tables: _containers.RepeatedCompositeFieldContainer[Table]
    statements: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, arrow: _Optional[_Iterable[bytes]] = ..., error: _Optional[_Union[Error, _Mapping]] = ..., count: _Optional[int] = ..., tables: _Optional[_Iterable[_Union[Table, _Mapping]]] = ..., statements: _Optional[_Iterable[str]] = ...) -> None: ...

class Begin(_message.Message):
    __slots__ = ("locks",)
    LOCKS_FIELD_NUMBER: _ClassVar[int]
    locks: _containers.RepeatedCompositeFieldContainer[Lock]
    def __init__(self, locks: _Optional[_Iterable[_Union[Lock, _Mapping]]] = ...) -> None: ...

class Lock(_message.Message):
    __slots__ = ("name", "shared")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SHARED_FIELD_NUMBER: _ClassVar[int]
    name: str
    shared: bool
    def __init__(self, name: _Optional[str] = ..., shared: _Optional[bool] = ...) -> None: ...

class Names(_message.Message):
    __slots__ = ("names",)
    NAMES_FIELD_NUMBER: _ClassVar[int]
    names: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, names: _Optional[_Iterable[str]] = ...) -> None: ...

class Table(_message.Message):
    __slots__ = ("name", "columns", "primary_key", "indexes", "versioned", "release")
    NAME_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    PRIMARY_KEY_FIELD_NUMBER: _ClassVar[int]
    INDEXES_FIELD_NUMBER: _ClassVar[int]
    VERSIONED_FIELD_NUMBER: _ClassVar[int]
    RELEASE_FIELD_NUMBER: _ClassVar[int]
    name: str
    columns: _containers.RepeatedCompositeFieldContainer[Column]
    primary_key: _containers.RepeatedScalarFieldContainer[str]
    indexes: _containers.RepeatedCompositeFieldContainer[Names]
    versioned: bool
    release: Release
    def __init__(self, name: _Optional[str] = ..., columns: _Optional[_Iterable[_Union[Column, _Mapping]]] = ..., primary_key: _Optional[_Iterable[str]] = ..., indexes: _Optional[_Iterable[_Union[Names, _Mapping]]] = ..., versioned: _Optional[bool] = ..., release: _Optional[_Union[Release, _Mapping]] = ...) -> None: ...

class Release(_message.Message):
    __slots__ = ("table", "column")
    TABLE_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    table: str
    column: str
    def __init__(self, table: _Optional[str] = ..., column: _Optional[str] = ...) -> None: ...

class Column(_message.Message):
    __slots__ = ("field", "not_null", "foreign")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    NOT_NULL_FIELD_NUMBER: _ClassVar[int]
    FOREIGN_FIELD_NUMBER: _ClassVar[int]
    field: Field
    not_null: bool
    foreign: str
    def __init__(self, field: _Optional[_Union[Field, _Mapping]] = ..., not_null: _Optional[bool] = ..., foreign: _Optional[str] = ...) -> None: ...

class Rename(_message.Message):
    __slots__ = ("table", "to")
    TABLE_FIELD_NUMBER: _ClassVar[int]
    TO_FIELD_NUMBER: _ClassVar[int]
    table: str
    to: str
    def __init__(self, table: _Optional[str] = ..., to: _Optional[str] = ...) -> None: ...

class Selection(_message.Message):
    __slots__ = ("table", "on", "fields", "set")
    TABLE_FIELD_NUMBER: _ClassVar[int]
    ON_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    SET_FIELD_NUMBER: _ClassVar[int]
    table: str
    on: _containers.RepeatedCompositeFieldContainer[Condition]
    fields: _containers.RepeatedCompositeFieldContainer[Field]
    set: _containers.RepeatedCompositeFieldContainer[Assignment]
    def __init__(self, table: _Optional[str] = ..., on: _Optional[_Iterable[_Union[Condition, _Mapping]]] = ..., fields: _Optional[_Iterable[_Union[Field, _Mapping]]] = ..., set: _Optional[_Iterable[_Union[Assignment, _Mapping]]] = ...) -> None: ...

class Condition(_message.Message):
    __slots__ = ("column", "comparison", "operand")
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    COMPARISON_FIELD_NUMBER: _ClassVar[int]
    OPERAND_FIELD_NUMBER: _ClassVar[int]
    column: str
    comparison: str
    operand: str
    def __init__(self, column: _Optional[str] = ..., comparison: _Optional[str] = ..., operand: _Optional[str] = ...) -> None: ...

class Assignment(_message.Message):
    __slots__ = ("column", "operand")
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    OPERAND_FIELD_NUMBER: _ClassVar[int]
    column: str
    operand: str
    def __init__(self, column: _Optional[str] = ..., operand: _Optional[str] = ...) -> None: ...

class Summary(_message.Message):
    __slots__ = ("selection", "joins", "terms", "measures")
    SELECTION_FIELD_NUMBER: _ClassVar[int]
    JOINS_FIELD_NUMBER: _ClassVar[int]
    TERMS_FIELD_NUMBER: _ClassVar[int]
    MEASURES_FIELD_NUMBER: _ClassVar[int]
    selection: Selection
    joins: _containers.RepeatedCompositeFieldContainer[Join]
    terms: _containers.RepeatedCompositeFieldContainer[Term]
    measures: _containers.RepeatedCompositeFieldContainer[Measure]
    def __init__(self, selection: _Optional[_Union[Selection, _Mapping]] = ..., joins: _Optional[_Iterable[_Union[Join, _Mapping]]] = ..., terms: _Optional[_Iterable[_Union[Term, _Mapping]]] = ..., measures: _Optional[_Iterable[_Union[Measure, _Mapping]]] = ...) -> None: ...

class Join(_message.Message):
    __slots__ = ("table", "key", "on")
    TABLE_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    ON_FIELD_NUMBER: _ClassVar[int]
    table: str
    key: str
    on: Term
    def __init__(self, table: _Optional[str] = ..., key: _Optional[str] = ..., on: _Optional[_Union[Term, _Mapping]] = ...) -> None: ...

class Term(_message.Message):
    __slots__ = ("name", "join", "column")
    NAME_FIELD_NUMBER: _ClassVar[int]
    JOIN_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    name: str
    join: int
    column: str
    def __init__(self, name: _Optional[str] = ..., join: _Optional[int] = ..., column: _Optional[str] = ...) -> None: ...

class Measure(_message.Message):
    __slots__ = ("field", "function", "term")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    TERM_FIELD_NUMBER: _ClassVar[int]
    field: Field
    function: str
    term: str
    def __init__(self, field: _Optional[_Union[Field, _Mapping]] = ..., function: _Optional[str] = ..., term: _Optional[str] = ...) -> None: ...

class QueryRequest(_message.Message):
    __slots__ = ("sql",)
    SQL_FIELD_NUMBER: _ClassVar[int]
    sql: str
    def __init__(self, sql: _Optional[str] = ...) -> None: ...
