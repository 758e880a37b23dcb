"""Loads data/members.csv with dlt's scd2 strategy, as Arrow, which spares dlt its row-by-row normalizer."""

import os
import sys

import dlt
import duckdb

# dlt does not hash Arrow rows for scd2, and its helper for that goes through pandas. DuckDB is faster.
MEMBERS = """
SELECT *, md5(members::text) AS row_hash
FROM read_csv('data/members.csv', all_varchar = true, types = {credit_limit: 'INT', born: 'DATE'}) members
"""


def postgres_url() -> str:
    """dlt ignores PGOPTIONS, and with little work_mem its NOT IN takes quadratic time."""
    url = os.environ["BENCH_URL"]
    return f"{url}{'&' if '?' in url else '?'}options=--work_mem%3D1GB"


def main(warehouse: str) -> None:
    on_duckdb = warehouse == "duckdb"
    pipeline = dlt.pipeline(
        "snapshot",
        destination=(
            dlt.destinations.duckdb("warehouse.duckdb")
            if on_duckdb
            else dlt.destinations.postgres(postgres_url(), create_indexes=False)
        ),
        dataset_name="main" if on_duckdb else "public",
    )
    pipeline.run(
        duckdb.sql(MEMBERS).to_arrow_table(),
        table_name="dim_member",
        loader_file_format="parquet",
        write_disposition={
            "disposition": "merge",
            "strategy": "scd2",
            "row_version_column_name": "row_hash",
            "validity_column_names": ["valid_from", "valid_to"],
        },
    )


if __name__ == "__main__":
    main(sys.argv[1])
