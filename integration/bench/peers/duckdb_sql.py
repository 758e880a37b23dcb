"""Runs files of SQL on a DuckDB database, in one session."""

import sys
from pathlib import Path

import duckdb


def main(database: str, *scripts: str) -> None:
    with duckdb.connect(database, config={"autoinstall_known_extensions": False}) as connection:
        connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        for script in scripts:
            connection.execute(Path(script).read_text()).fetchall()


if __name__ == "__main__":
    main(*sys.argv[1:])
