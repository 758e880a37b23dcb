"""Usage: convert.py FORMAT TRIPS.csv PATH_OR_URL. With no trips, it drops a server's table."""

import sys
from urllib.parse import urlsplit

import adbc_driver_postgresql.dbapi
import adbc_driver_sqlite.dbapi
import duckdb
import polars as pl
import pyarrow
import pyarrow.parquet
import pymysql
import trip_rows

TABLE = "starload_bench_trips"


def read(path: str) -> pyarrow.Table:
    return pyarrow.concat_tables(trip_rows.tables(path))


def to_postgres(path: str, url: str) -> None:
    with adbc_driver_postgresql.dbapi.connect(url, autocommit=True) as db, db.cursor() as cursor:
        cursor.execute(f"DROP TABLE IF EXISTS {TABLE}")
        if path:
            cursor.adbc_ingest(TABLE, read(path))
            cursor.execute(f"VACUUM ANALYZE {TABLE}")


def to_mysql(path: str, url: str) -> None:
    at = urlsplit(url)
    login = {"host": at.hostname, "port": at.port, "user": at.username, "password": at.password}
    with pymysql.connect(**login, database=at.path[1:], local_infile=True, autocommit=True) as db:
        db.query(f"DROP TABLE IF EXISTS {TABLE}")
        if path:
            db.query(f"""CREATE TABLE {TABLE} (trip_no bigint, started_at datetime(3), km double, fare decimal(9, 2),
                seats smallint, paid boolean, note varchar(99), agent varchar(99), rider_id varchar(20),
                driver_id varchar(20), vehicle_id varchar(20), zone_id varchar(20)) CHARSET utf8mb4""")
            db.query(f"""LOAD DATA LOCAL INFILE {db.escape(path)} INTO TABLE {TABLE} CHARSET utf8mb4
                FIELDS TERMINATED BY ',' ENCLOSED BY '"' IGNORE 1 LINES
                (trip_no, started_at, km, @fare, seats, @paid, @note, agent, rider_id, driver_id, vehicle_id, zone_id)
                SET fare = nullif(@fare, ''), paid = @paid = 'true', note = nullif(@note, '')""")


def to_sqlite(path: str, target: str) -> None:
    trips = pl.DataFrame(read(path)).with_columns(pl.col("fare", "started_at").cast(pl.String))
    with adbc_driver_sqlite.dbapi.connect(target) as db, db.cursor() as cursor:
        cursor.adbc_ingest("trips", trips.to_arrow())
        db.commit()


def to_duckdb(path: str, target: str) -> None:
    with duckdb.connect(target) as db:
        db.from_arrow(read(path)).create("trips")


def to_parquet(path: str, target: str) -> None:
    pyarrow.parquet.write_table(read(path), target)


def to_avro(path: str, target: str) -> None:
    trips = pl.DataFrame(read(path)).with_columns(pl.col("seats").cast(pl.Int32))
    # A block is written for each chunk.
    pl.concat(trips.rechunk().iter_slices(2000), rechunk=False).write_avro(target, compression="snappy", name="trip")


if __name__ == "__main__":
    globals()[f"to_{sys.argv[1]}"](*sys.argv[2:])
