"""Writes a row of CSV for each episode."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pathgym.audit.tally import Table


class EpisodeRows:
    """A yes or no is 1 or 0, and a measure that does not apply is empty."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("x", newline="", encoding="utf-8")
        self._writer, self._started = csv.writer(self._file), False

    def add(self, seeds: Sequence[int], table: Table) -> None:
        if not self._started:
            self._writer.writerow(["seed", *table])
            self._started = True
        self._writer.writerows(zip(seeds, *map(_cells, table.values()), strict=True))
        self._file.flush()

    def close(self) -> None:
        self._file.close()


def _cells(column: Any) -> list[Any]:
    return ["" if value != value else value for value in (column + 0).tolist()]
