"""Reads data/trips.csv as a user's own Python code would, for the plugin and for its peer."""

import csv
from collections.abc import Iterator

import pyarrow
import pyarrow.csv

PATH = "data/trips.csv"


def dicts() -> Iterator[dict[str, str]]:
    with open(PATH, newline="", encoding="utf-8") as lines:
        yield from csv.DictReader(lines)


def tables(path: str = PATH) -> Iterator[pyarrow.Table]:
    types = {"started_at": pyarrow.timestamp("us"), "fare": pyarrow.decimal128(9, 2), "seats": pyarrow.int16()}
    options = pyarrow.csv.ConvertOptions(column_types=types, strings_can_be_null=True)
    for batch in pyarrow.csv.open_csv(path, convert_options=options):
        yield pyarrow.Table.from_batches([batch])
