"""Reads a run's training curves: rows are pooled by their episodes into points, each with a 95% interval.

A row of curves.csv averages the episodes that *ended* since the last one. The envs of a batch start together, so one
row can hold only quick successes and the next only time-outs. Rows are therefore pooled until the steps of their
episodes add up to the steps that were played.
"""

import csv
import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pathgym.audit.intervals import t_95
from pathgym.audit.result import Rate
from pathgym.core.checks import InputError
from pathgym.core.files import CURVES_FILE

Row = Mapping[str, float]
_COUNTS = ("steps", "episodes")
_MOST_POINTS, _LEAST_EPISODES, _LEAST_ROWS = 60, 50, 4
_MOST_IMBALANCE, _MOST_IMBALANCE_ALONE = 0.15, 0.5  # the second is for the one point of a very short run
# The spread of episodes' lengths over their mean, which turns an imbalance of steps into a bias of the figure.
_LENGTH_VARIATION = 0.5


@dataclass(frozen=True)
class Span:
    """Consecutive rows, which begin after `start` steps of training."""

    start: float
    rows: Sequence[Row]

    @property
    def steps(self) -> int:
        return round(self.rows[-1]["steps"])

    @property
    def episodes(self) -> int:
        return round(sum(row["episodes"] for row in self.rows))

    def total(self, name: str) -> float:
        return sum(row["episodes"] * row[name] for row in self.rows)

    def mean(self, name: str) -> float:
        return self.total(name) / self.episodes

    @property
    def _in_groups(self) -> bool:
        """GroupPG plays whole episodes, several on each instance."""
        return "no_gradient" in self.rows[0]

    @property
    def _in_teams(self) -> bool:
        """Or with any other dense outcome, which has no "paid"."""
        return "paid" not in self.rows[0]

    @property
    def imbalance(self) -> float:
        """How far the steps of the episodes that ended are from the steps that were played, as a share of those."""
        lengths = {row["length"] for row in self.rows}
        if self._in_groups or (self._in_teams and len(lengths) == 1):  # no episode is cut off, or all are alike
            return 0.0
        return abs(self.total("length") / (self.steps - self.start) - 1)

    @property
    def is_enough(self) -> bool:
        rows = _LEAST_ROWS if self._in_groups or self._in_teams else 1
        return len(self.rows) >= rows and self.episodes >= _LEAST_EPISODES and self.imbalance <= _MOST_IMBALANCE

    def share(self, name: str) -> Rate:
        """The mean of a column that lies in [0, 1], with its interval."""
        mean = min(max(self.mean(name), 0.0), 1.0)
        wilson = Rate.of(mean * self.episodes, self.episodes)
        imbalance = self.imbalance
        # The square keeps it above 0 when the episodes that ended all went one way.
        bias = imbalance * math.sqrt(mean * (1 - mean) + imbalance**2) / _LENGTH_VARIATION
        margin = self._margin_over_rows(name) if self._in_groups or self._in_teams else 0.0
        low, high = min(wilson.low - bias, mean - margin), max(wilson.high + bias, mean + margin)
        return Rate(mean, max(low, 0.0), min(high, 1.0))

    def outcome(self, name: str) -> tuple[float, float, float]:
        """The mean of "outcome" or "true_outcome", and its interval, which is endless for one row of a dense one."""
        if not self._in_teams:
            share = self.share(name)
            return share.rate, share.low, share.high
        mean, margin = self.mean(name), self._margin_over_rows(name)
        return mean, mean - margin, mean + margin

    def _margin_over_rows(self, name: str) -> float:
        """Student's, for episodes that share their luck: a team's or a group's are always in one row."""
        if (freedom := len(self.rows) - 1) == 0:
            return math.inf
        mean = self.mean(name)
        scatter = sum(row["episodes"] * (row[name] - mean) ** 2 for row in self.rows) / freedom
        return t_95(len(self.rows)) * math.sqrt(scatter / self.episodes)


class Curve:
    """Pools rows, as they come, into `points` that are at least `least_steps` apart."""

    def __init__(self, least_steps: float = 0) -> None:
        self._least_steps = least_steps
        self._closed: list[Span] = []
        self._open: list[Row] = []
        self._start = self._steps = 0.0

    @staticmethod
    def of(rows: Sequence[Row], most_points: float = _MOST_POINTS) -> "Curve":
        curve = Curve(rows[-1]["steps"] / most_points if rows else 0)
        for row in rows:
            curve.add(row)
        return curve

    def add(self, row: Row) -> bool:
        """False for a row that was added before, which is passed over."""
        if row["steps"] <= self._steps:
            return False
        self._steps = row["steps"]
        self._open.append(row)
        span = Span(self._start, self._open)
        if self._steps - self._start >= self._least_steps and span.is_enough:
            self._closed.append(span)
            self._start, self._open = self._steps, []
        return True

    @property
    def points(self) -> list[Span]:
        """The last rows join the point before them, unless that would bias it."""
        *earlier, last = self._closed or [Span(0.0, [])]
        joined = Span(last.start, [*last.rows, *self._open])
        if self._open and joined.imbalance <= (_MOST_IMBALANCE if self._closed else _MOST_IMBALANCE_ALONE):
            return [*earlier, joined]
        return list(self._closed)

    @property
    def left_out(self) -> int:
        """How many episodes are in no point, since those that ran beside them had not ended."""
        points = self.points
        return 0 if points and points[-1].steps == self._steps else Span(self._start, self._open).episodes


def read_rows(folder: str | os.PathLike[str], *names: str) -> list[Row]:
    """The rows of a run's curves, in the order of their steps. Raises InputError unless they hold the columns `names`.

    A spreadsheet may have saved the file with another separator, a decimal comma, a title, or empty rows.
    """
    file = Path(folder, CURVES_FILE)
    try:
        lines = file.read_text("utf-8-sig").splitlines()
        return _rows_in(lines, {*_COUNTS, "length", *names})
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"cannot read {file}: it is not UTF-8 text") from None
    except (ValueError, csv.Error) as error:
        raise InputError(f"cannot read {file}: {error}") from None


def _rows_in(lines: Sequence[str], needed: set[str]) -> list[Row]:
    for first, line in enumerate(lines):  # noqa: B007
        if found := re.search(r"(?i)\bepisodes\b[\"' ]*([,;\t|]|$)", line):
            break
    else:
        raise ValueError("no line names the column 'episodes'")
    header, *records = csv.reader(lines[first:], delimiter=found[1] or ",", skipinitialspace=True)
    columns = {name.strip().lower(): index for index, name in enumerate(header)}
    filled = [(number, cells) for number, cells in enumerate(records, first + 2) if "".join(cells).strip()]
    if filled and (missing := sorted(needed - columns.keys())):
        raise ValueError(f"it has no column {missing[0]!r}")
    # The last two say what kind of run it is.
    wanted = {name: columns[name] for name in (*needed, "paid", "no_gradient") if name in columns}
    rows: list[Row] = []
    for number, cells in filled:
        if len(cells) != len(header):
            raise ValueError(f"line {number} has {len(cells)} cells, and the header has {len(header)}")
        rows.append({name: _number(name, cells[index], number) for name, index in wanted.items()})
    rows.sort(key=lambda row: row["steps"])
    if len({row["steps"] for row in rows}) < len(rows):
        raise ValueError("two rows have the same steps")
    return rows


def _number(name: str, cell: str, line: int) -> float:
    # In a count, a comma or a point could be a mark between thousands, and is refused.
    text, is_count = cell.strip(), name in _COUNTS
    try:
        value = float(int(text.removesuffix(".0")) if is_count else text.replace(",", "."))
    except (ValueError, OverflowError):
        value = math.nan
    if not math.isfinite(value) or (is_count and value < 1):
        expected = "a whole number above 0, in plain digits" if is_count else "a number"
        raise ValueError(f"line {line} has {text[:30]!r} for {name}, which must be {expected}")
    return value
