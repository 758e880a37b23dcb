#!/usr/bin/env python3
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import starload


@dataclass
class Settings:
    path: Path = starload.setting(help="the help desk's SQLite database")


@starload.source("tickets", Settings)
def tickets(settings: Settings, request: starload.Request) -> Iterator[starload.Step]:
    """Reads the tickets that are newer than the last one loaded."""
    last = int(request.positions.get("id", 0))
    with closing(sqlite3.connect(f"{settings.path.resolve().as_uri()}?mode=ro", uri=True)) as db:
        db.row_factory = sqlite3.Row
        while page := db.execute("select * from tickets where id > ? order by id limit 10000", [last]).fetchall():
            yield from map(dict, page)
            last = page[-1]["id"]
            yield starload.Checkpoint(id=last)


if __name__ == "__main__":
    starload.serve(tickets)
