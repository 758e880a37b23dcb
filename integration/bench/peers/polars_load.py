"""Loads the trips that mart.json describes with Polars. The warehouse only stores tables, which pass as Arrow."""

import itertools
import json
import os
import sys
from pathlib import Path
from typing import Any

import polars as pl

MART = json.loads(Path("mart.json").read_text())
TYPES = {
    "bigint": pl.Int64,
    "int": pl.Int32,
    "smallint": pl.Int16,
    "double": pl.Float64,
    "decimal(9,2)": pl.Decimal(9, 2),
    "boolean": pl.Boolean,
    "timestamp": pl.Datetime("us"),
    "text": pl.String,
    "uuid": pl.String,
}
SCHEMA = {field["Name"]: TYPES[field["Type"]] for field in MART["Fields"]}
USED = [name for name in SCHEMA if name != "agent" or MART["Expressions"]]


def read() -> pl.LazyFrame:
    match MART["Input"]:
        case "csv":
            return pl.scan_csv("data/trips*", schema=SCHEMA)
        case "files":
            return pl.scan_csv("data/trips/*.csv", schema=SCHEMA)
        case "jsonl":
            readable = {"started_at": pl.String, "fare": pl.Float64, "seats": pl.Int32}
            return pl.scan_ndjson("data/trips.jsonl", schema=SCHEMA | readable)
        case "parquet":
            return pl.scan_parquet("data/trips.parquet")
        case "avro":
            return pl.read_avro("data/trips.avro", columns=USED).lazy()
        case "duckdb":
            import duckdb

            return duckdb.connect("data/trips.duckdb", read_only=True).table("trips").select(*USED).pl().lazy()
        case "sqlite":
            url = "sqlite://" + str(Path("data/trips.sqlite").resolve())
            return pl.read_database_uri(f"SELECT {', '.join(USED)} FROM trips", url).lazy()
        case "postgres" | "mysql":
            return pl.read_database_uri(f"SELECT {', '.join(USED)} FROM starload_bench_trips", MART["URL"]).lazy()
        case "tables":
            import trip_rows

            return pl.concat(pl.DataFrame(table) for table in trip_rows.tables()).lazy()
        case _:
            import trip_rows

            rows, text = trip_rows.dicts(), dict.fromkeys(USED, pl.String)
            chunks = iter(lambda: list(itertools.islice(rows, 10_000)), [])
            return pl.concat(pl.from_dicts(chunk, text) for chunk in chunks).lazy().select(pl.all().replace("", None))


def typed(name: str, found: pl.DataType) -> pl.Expr:
    if found == pl.String and name == "started_at":
        return pl.col(name).str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us")
    if found == pl.String and name == "paid":
        return pl.col(name) == "true"
    return pl.col(name).cast(SCHEMA[name])


def compute(trips: pl.LazyFrame) -> pl.LazyFrame:
    return trips.filter(pl.col("agent") != "test").with_columns(
        net=(pl.col("fare").cast(pl.Decimal(18, 4)) * pl.col("seats") * 85 / 100)
        .round(2, mode="half_away_from_zero")
        .cast(pl.Decimal(9, 2)),
        band=pl.when(pl.col("km") >= 20).then(pl.lit("long")).otherwise(pl.lit("short")),
        client=pl.col("agent").str.split_exact("/", 1).struct[0].str.to_uppercase(),
        hour=pl.col("started_at").dt.hour().cast(pl.Int16),
    )


class Warehouse:
    def __init__(self, name: str) -> None:
        self.postgres = name == "postgres"
        if self.postgres:
            import adbc_driver_postgresql.dbapi

            self.db: Any = adbc_driver_postgresql.dbapi.connect(os.environ["BENCH_URL"])
        else:
            import duckdb

            self.db = duckdb.connect("warehouse.duckdb").execute("SET TimeZone = 'UTC'; BEGIN")

    def append(self, table: str, rows: pl.DataFrame) -> None:
        if self.postgres:
            with self.db.cursor() as cursor:
                cursor.adbc_ingest(table, rows.to_arrow(), mode="append")
        else:
            self.db.register("rows", rows.to_arrow()).execute(f"INSERT INTO {table} BY NAME FROM rows")

    def read(self, query: str) -> pl.DataFrame:
        return pl.read_database(query, self.db) if self.postgres else self.db.sql(query).pl()


def look_up(trips: pl.LazyFrame, lookup: dict[str, Any], warehouse: Warehouse) -> pl.LazyFrame:
    name, key = lookup["Name"], [part["Name"] for part in lookup["Key"]]
    ranges = ["valid_from", "valid_to"] if lookup["Versions"] > 1 else []
    columns = ", ".join([f"{name}_key", *key, *ranges])
    versions = warehouse.read(f"SELECT {columns} FROM dim_{name} WHERE {name}_key > 0").lazy()
    if lookup["Versions"] >= 10:
        versions, trips = versions.sort("valid_from"), trips.sort("started_at")
        trips = trips.join_asof(versions, left_on="started_at", right_on="valid_from", by=key, check_sortedness=False)
    else:
        trips = trips.join(versions, on=key, how="left")
        if ranges:
            trips = trips.filter(pl.col("started_at").is_between(*ranges, closed="left").fill_null(True))
    return trips.drop(ranges if name == "rider" else ranges + key)


def main(warehouse: Warehouse) -> None:
    trips = read()
    found = trips.collect_schema()
    trips = trips.select(typed(name, found[name]) for name in USED)
    if MART["Expressions"]:
        trips = compute(trips).drop("agent")
    trips = trips.with_columns(pl.col("started_at").dt.replace_time_zone("UTC"))
    for lookup in MART["Lookups"]:
        trips = look_up(trips, lookup, warehouse)
    keyed = trips.collect(engine="streaming")

    key = [part["Name"] for part in MART["Lookups"][0]["Key"]]
    last = warehouse.read("SELECT max(rider_key) FROM dim_rider").item()
    unknown = keyed.filter(pl.col("rider_key").is_null()).select(key).unique()
    unknown = unknown.with_row_index("new_key", last + 1).cast({"new_key": pl.Int32})
    placeholders = unknown.rename({"new_key": "rider_key"}).with_columns(
        label=pl.lit("Unknown"),
        tier=pl.lit("Unknown"),
        durable_key="rider_key",
        valid_from=pl.datetime(1900, 1, 1, time_zone="UTC"),
        valid_to=pl.datetime(9999, 12, 31, time_zone="UTC"),
        is_current=True,
        version=pl.lit(1, pl.Int32),
        is_inferred=True,
    )
    warehouse.append("dim_rider", placeholders)

    facts = keyed.lazy().join(unknown.lazy(), on=key, how="left")
    facts = facts.with_columns(rider_key=pl.coalesce("rider_key", "new_key"), load_id=pl.lit(1, pl.Int64))
    facts = facts.drop("new_key", *key)
    if MART["Output"] == "warehouse":
        warehouse.append("fact_trip", facts.collect(engine="streaming"))
    else:
        getattr(facts, f"sink_{MART['Output']}")(f"out/trips.{MART['Output']}")
    warehouse.db.commit()
    warehouse.db.close()


if __name__ == "__main__":
    main(Warehouse(sys.argv[1]))
