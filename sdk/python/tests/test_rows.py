import urllib.error
import uuid
from collections import namedtuple
from dataclasses import dataclass
from datetime import datetime, timezone
from decimal import Decimal

import pyarrow as pa
import pytest

from starload import Checkpoint, Fatal, Field, Request, Rows, _columns, _source
from starload._plugin import wire_error
from starload._wire import plugin_pb2 as wire


def respond(steps, *names, positions=None):
    request = Request(positions or {}, fields=tuple(Field(name, "text") for name in names))
    return list(_source.Batcher(request, records=False).responses(steps))


def columns(response):
    return _columns.decode(response.arrow).to_pydict()


def test_names_match_loosely_and_paths_reach_into_rows():
    @dataclass
    class Customer:
        postCode: str

    rows = [
        {"Order No": 1, "customer": Customer("N1")},
        {"order_no": 2, "customer": None},
        {"customer.post_code": "E2"},
    ]
    [response] = respond(rows, "order_no", "customer.post_code")
    assert columns(response) == {"order_no": [1, 2, None], "customer.post_code": ["N1", None, "E2"]}


def test_tables_are_matched_and_flattened():
    table = pa.table({"A": [{"b": 1}, None], "kind": pa.array(["x", "y"]).dictionary_encode(), "tags": [[1], []]})
    [response] = respond([table], "a.b", "kind", "tags")
    assert columns(response) == {"a.b": [1, None], "kind": ["x", "y"], "tags": [b"[1]", b"[]"]}


def test_values_that_share_no_layout_cross_as_text_and_lose_nothing():
    aware = datetime(2026, 1, 1, tzinfo=timezone.utc)
    assert _columns.from_values([2**70, 1]).to_pylist() == [b"1180591620717411303424", b"1"]
    assert _columns.from_values([2**53 + 1, 0.5]).to_pylist() == [b"9007199254740993", b"0.5"]
    assert _columns.from_values([Decimal("1E+2"), True]).to_pylist() == [b"100", b"true"]
    assert _columns.from_values([aware, aware.replace(tzinfo=None)]).to_pylist() == [
        b"2026-01-01T00:00:00+00:00",
        b"2026-01-01T00:00:00",
    ]


def test_a_dict_may_be_reused():
    def steps():
        row = {}
        for row["n"] in range(3):
            yield row

    assert columns(respond(steps(), "n")[0]) == {"n": [0, 1, 2]}


def test_a_row_has_the_same_position_after_resuming():
    whole = respond([{"n": 1}, Checkpoint(page=2), {"n": 2}], "n")
    [resumed] = respond([{"n": 2}], "n", positions={"page": "2"})
    assert whole[0].batch == wire.Batch(origin="start", first=1)
    assert whole[2].batch == resumed.batch == wire.Batch(origin="page=2", first=1)


def test_many_rows_are_batched():
    responses = respond(({"n": n} for n in range(_source.BATCH_ROWS + 1)), "n")
    assert [r.batch.first for r in responses] == [1, _source.BATCH_ROWS + 1]


def test_a_field_that_the_first_load_lacks_is_a_misspelling():
    with pytest.raises(Fatal, match="no row has the field 'amuont'; the first has amount"):
        respond([{"amount": 1}], "amuont")
    [later] = respond([{"amount": 1}], "coupon", positions={"page": "2"})
    assert columns(later) == {"coupon": [None]}


def test_a_sinks_rows_are_plain_values():
    schema = pa.schema(
        [
            ("id", pa.binary(16)),
            ("n", pa.decimal128(22, 2)),
            pa.field("j", pa.string(), metadata={"starload.type": "json"}),
        ]
    )
    batch = pa.record_batch([[bytes(16)], [Decimal("12345678901234567890.10")], ['{"a":0.10}']], schema=schema)
    rows = Rows(batch, ["a:1"], [False])
    assert list(rows) == [
        {"id": uuid.UUID(int=0), "n": Decimal("12345678901234567890.10"), "j": {"a": Decimal("0.10")}}
    ]
    assert list(rows.json_lines()) == [
        b'{"id":"00000000-0000-0000-0000-000000000000","n":12345678901234567890.10,"j":{"a":0.10}}'
    ]


def test_only_failures_that_may_pass_are_retried():
    lost = urllib.error.URLError("refused")
    lost.__context__ = ConnectionRefusedError()
    assert wire_error(lost).severity == wire.Error.RETRY
    assert wire_error(KeyError("id")) == wire.Error(severity=wire.Error.FATAL, message="KeyError: 'id'")


def test_the_parts_of_a_row_may_be_reused():
    @dataclass
    class Place:
        zip: int = 0

    def steps():
        place = Place()
        for place.zip in range(2):
            yield {"place": place}

    assert columns(respond(steps(), "place")[0]) == {"place": [b'{"zip":0}', b'{"zip":1}']}


def test_json_keeps_decimals_as_numbers_at_any_depth():
    Point = namedtuple("Point", "x")
    row = {"a": Decimal("0.10"), 7: [Point(Decimal("-1E+3")), b"\xc3\xa9"], "id": uuid.UUID(int=1), "b": '"0.10"'}
    assert _columns.to_json(row).decode() == (
        '{"a":0.10,"7":[{"x":-1E+3},"é"],"id":"00000000-0000-0000-0000-000000000001","b":"\\"0.10\\""}'
    )


def test_views_and_dictionaries_cross_as_their_values():
    views = pa.array(["x", None], pa.string_view())
    table = pa.table({"a": views, "b": pa.DictionaryArray.from_arrays(pa.array([None, 0]), views)})
    assert columns(respond([table], "a", "b")[0]) == {"a": ["x", None], "b": [None, "x"]}
