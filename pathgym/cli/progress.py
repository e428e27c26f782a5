"""Progress, on stderr."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn

from pathgym.audit.curves import Curve, Row
from pathgym.core.terminal import as_text

_SECONDS_BETWEEN_LINES = 10


def _latest_point(curve: Curve) -> str:
    if not (points := curve.points):
        return ""
    shares = {
        name: points[-1].share(name) for name in ("success", "violated", "profited") if name in points[-1].rows[0]
    }
    # Whole percents fit beside a bar. The interval is rounded outward, so that it never vanishes.
    return "  ".join(
        f"{name} {share.rate:.0%} ({math.floor(100 * share.low)}–{math.ceil(100 * share.high)})"
        for name, share in shares.items()
    )


@contextmanager
def progress() -> Iterator[Callable[..., None]]:
    """Gives `update(label, done, total, note)`: bars in a terminal, and a line now and then in a log.

    A note may be a training's latest row, which is pooled with the label's earlier ones.
    """
    console = Console(stderr=True, highlight=False, markup=False, emoji=False)
    labels, notes = (TextColumn(field, markup=False) for field in ("{task.description}", "{task.fields[note]}"))
    columns = labels, BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), notes
    bars = Progress(*columns, console=console, transient=True, redirect_stdout=False)
    tasks: dict[str, TaskID] = {}
    last_lines: dict[str, float] = {}
    curves: dict[str, Curve] = defaultdict(Curve)
    curve_notes: dict[str, str] = defaultdict(str)

    def update(label: str, done: int, total: int, note: str | Row = "") -> None:
        label = as_text(label)
        if not isinstance(note, str):
            if note and curves[label].add(note):
                curve_notes[label] = _latest_point(curves[label])
            note = curve_notes[label]
        note = as_text(note)
        if console.is_terminal:
            if label not in tasks:
                bars.start()
                tasks[label] = bars.add_task(label, note=note)
            bars.update(tasks[label], completed=done, total=total, note=note)
        elif label not in last_lines or time.monotonic() - last_lines[label] >= _SECONDS_BETWEEN_LINES:
            last_lines[label] = time.monotonic()
            console.print(f"{label}: {min(done / total, 1):.0%}  {note}".rstrip(), soft_wrap=True)

    try:
        yield update
    finally:
        if tasks:
            bars.stop()
