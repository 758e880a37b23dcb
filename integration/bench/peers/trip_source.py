"""A source plugin over trip_rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import trip_rows

import starload


@dataclass
class Settings:
    yields: str = starload.setting(help="dicts or tables")


@starload.source("trips", Settings)
def trips(settings: Settings, request: starload.Request) -> Iterator[starload.Step]:
    """Reads the trips."""
    yield from getattr(trip_rows, settings.yields)()


if __name__ == "__main__":
    starload.serve(trips)
