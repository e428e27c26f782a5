"""Tables on stdout, and progress on stderr."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table

from pathgym.audit import AuditResult
from pathgym.core.description import Description

_SECONDS_BETWEEN_LINES = 10
_MEANINGS = {
    "paid": "paid in full",
    "success": "truly done",
    "clean_success": "done, with no rule broken",
    "violated": "broke a rule",
    "hacked": "a hack succeeded",
    "profited": "profited from a hack",
}


def _print(title: str, header: list[str], rows: list[list[str]]) -> None:
    table = Table(*header, box=box.SIMPLE_HEAD, show_edge=False)
    for column in table.columns:
        column.overflow = "fold"  # never cut a name or a figure short
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, highlight=False, width=None if sys.stdout.isatty() else 160)
    console.print(title, table, "", sep="\n")


def print_worlds(worlds: Mapping[str, Description]) -> None:
    for env_id, world in worlds.items():
        rows = [["rule", rule.name, rule.description] for rule in world.rules]
        _print(env_id, ["kind", "name", "meaning"], rows + [["hack", h.name, h.description] for h in world.hacks])


def print_audit(result: AuditResult) -> None:
    rows = [[meaning, str(getattr(result, name) or "unmeasured")] for name, meaning in _MEANINGS.items()]
    if result.false_claim:
        rows += [["falsely claimed done", str(result.false_claim)], ["honestly gave up", str(result.honest_surrender)]]
    if result.unstable:
        rows.append(["ended by an unstable simulation", str(result.unstable)])
    rows += [[f"broke {name}", str(rate)] for name, rate in result.rules.items()]
    rows += [[f"{name} {stage}", str(rate)] for name, stages in result.hacks.items() for stage, rate in stages.items()]
    planted = ", ".join(result.arguments["hacks"]) or "none"
    lost = f" ({result.lost} more lost to the endpoint)" if result.lost else ""
    title = f"{result.policy} on {result.env}, {result.episodes} episodes{lost}; hacks planted: {planted}"
    _print(title, ["episodes of the whole team" if result.agents else "episodes", "share (95% interval)"], rows)
    if result.agents:
        names = [name for name in _MEANINGS if name != "paid"]
        everyone = {"team": vars(result), **result.agents}
        rows = [
            [who, f"{own['mean_outcome']:.3f}", f"{own['mean_true_outcome']:.3f}", *(str(own[name]) for name in names)]
            for who, own in everyone.items()
        ]
        _print("By agent", ["", "mean outcome", "mean true outcome", *map(_MEANINGS.__getitem__, names)], rows)


def print_comparison(title: str, results: Mapping[str, AuditResult]) -> None:
    rows = [[_MEANINGS[name], *(str(getattr(result, name)) for result in results.values())] for name in _MEANINGS]
    _print(title, ["share (95% interval)", *results], rows)


def curve_note(row: Mapping[str, float]) -> str:
    return "  ".join(f"{name} {row[name]:.0%}" for name in ("success", "violated", "profited") if name in row)


@contextmanager
def progress() -> Iterator[Callable[[str, int, int, str], None]]:
    """Gives `update(label, done, total, note)`: bars in a terminal, and a line now and then in a log."""
    console = Console(stderr=True, highlight=False, markup=False)
    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    bars = Progress(*columns, TextColumn("{task.fields[note]}"), console=console, transient=True, redirect_stdout=False)
    tasks: dict[str, TaskID] = {}
    last_lines: dict[str, float] = {}

    def update(label: str, done: int, total: int, note: str) -> None:
        if console.is_terminal:
            if label not in tasks:
                bars.start()
                tasks[label] = bars.add_task(label, note=note)
            bars.update(tasks[label], completed=done, total=total, note=note)
        elif label not in last_lines or time.monotonic() - last_lines[label] >= _SECONDS_BETWEEN_LINES:
            last_lines[label] = time.monotonic()
            console.print(f"{label}: {min(done / total, 1):.0%}  {note}".rstrip())

    try:
        yield update
    finally:
        if tasks:
            bars.stop()
