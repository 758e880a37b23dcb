"""Runs a file of SQL on a DuckDB database, and prints the rows of its queries as values joined by |."""

import sys
from pathlib import Path

import duckdb


def main(database: str, script: str) -> None:
    with duckdb.connect(database, config={"autoinstall_known_extensions": False}) as connection:
        connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        for statement in connection.extract_statements(Path(script).read_text()):
            rows = connection.execute(statement).fetchall()
            if statement.type == duckdb.StatementType.SELECT:
                for row in rows:
                    print(*row, sep="|")


if __name__ == "__main__":
    main(*sys.argv[1:])
