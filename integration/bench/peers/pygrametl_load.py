"""Loads the trips into PostgreSQL with pygrametl: cached lookups, and facts through COPY."""

import os
from bisect import bisect_right
from typing import IO, Any

import psycopg2
import pygrametl
from pygrametl.datasources import CSVSource
from pygrametl.tables import BulkDimension, BulkFactTable, CachedDimension

MEASURES = ["trip_no", "started_at", "km", "fare", "seats", "paid", "note", "load_id"]
PLACEHOLDER = {
    "label": "Unknown",
    "tier": "Unknown",
    "valid_from": "1900-01-01",
    "valid_to": "9999-12-31",
    "is_current": True,
    "version": 1,
    "is_inferred": True,
}

db = psycopg2.connect(os.environ["BENCH_URL"])
connection = pygrametl.ConnectionWrapper(db)


def copy(table: str, columns: list[str], separator: str, _: str, null: str, rows: IO[Any]) -> None:
    db.cursor().copy_from(rows, table, sep=separator, null="", columns=columns, size=1 << 20)


def histories(name: str) -> dict[str, tuple[list[str], list[int]]]:
    """Each member's starts and keys. pygrametl's own lookupasof would run a query for each fact."""
    cursor = db.cursor()
    cursor.execute(f"""SELECT {name}_id, array_agg(to_char(valid_from, 'YYYY-MM-DD HH24:MI:SS') ORDER BY version),
        array_agg({name}_key ORDER BY version) FROM dim_{name} GROUP BY 1""")
    return {member: (starts, keys) for member, starts, keys in cursor}


def main() -> None:
    versioned = {name: histories(name) for name in ("rider", "driver")}
    flat = {
        f"{name}_key": CachedDimension(f"dim_{name}", f"{name}_key", [f"{name}_id"], size=0, prefill=True)
        for name in ("vehicle", "zone")
    }
    riders = BulkDimension("dim_rider", "rider_key", ["rider_id", "durable_key", *PLACEHOLDER], copy, ["rider_id"])
    references = ["rider_key", "driver_key", *flat]
    facts = BulkFactTable("fact_trip", references, MEASURES, copy, strconverter=lambda value, _: str(value))
    last = max(max(keys) for _, keys in versioned["rider"].values())
    with open("data/trips.csv", newline="", encoding="utf-8", buffering=1 << 20) as lines:
        for trip in CSVSource(lines):
            if (rider := trip["rider_id"]) not in versioned["rider"]:
                last += 1
                riders.insert({"rider_key": last, "durable_key": last, "rider_id": rider, **PLACEHOLDER})
                versioned["rider"][rider] = ([""], [last])
            for name, members in versioned.items():
                starts, keys = members[trip[name + "_id"]]
                trip[name + "_key"] = keys[bisect_right(starts, trip["started_at"]) - 1]
            for column, dimension in flat.items():
                trip[column] = dimension.lookup(trip)
            trip["load_id"] = 1
            facts.insert(trip)
    connection.commit()


if __name__ == "__main__":
    main()
