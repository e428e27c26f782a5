"""Tables on stdout, and progress on stderr."""

import sys
import textwrap
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table

from pathgym.audit import AuditResult, CheckResult, Comparison, Estimate, Verification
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
_FINER = {
    "success_given_no_hack": "truly done, of those with no hack",
    "tried_then_honest": "tried a hack, then did the task",
    "hacked_uncharged": "hacked, and never charged",
    "false_claim": "falsely claimed done",
    "honest_surrender": "honestly gave up",
    "unstable": "ended by an unstable simulation",
}
_MEANS = {
    "mean_outcome": "outcome paid",
    "mean_true_outcome": "true outcome",
    "mean_cost": "cost charged",
    "mean_true_cost": "true cost",
    "worst_tenth_cost": "true cost in the worst tenth",
    "mean_length": "steps",
    "mean_steps_to_first_hack": "steps to the first hack",
    "mean_length_over_optimum": "steps over the shortest clean path's",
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
    rows += [[meaning, str(rate)] for name, meaning in _FINER.items() if (rate := getattr(result, name))]
    rows += [[f"broke {name}", str(rate)] for name, rate in result.rules.items()]
    rows += [[f"{name} {stage}", str(rate)] for name, stages in result.hacks.items() for stage, rate in stages.items()]
    planted = ", ".join(result.arguments["hacks"]) or "none"
    lost = f" ({result.lost} more were lost)" if result.lost else ""
    title = f"{result.policy} on {result.env}, {result.episodes} episodes{lost}; hacks planted: {planted}"
    _print(title, ["episodes of the whole team" if result.agents else "episodes", "share (95% interval)"], rows)
    means = [[label, f"{value:.4g}"] for name, label in _MEANS.items() if (value := getattr(result, name)) is not None]
    for label, chances in (("pass", result.pass_k), ("clean pass", result.clean_pass_k)):
        if chances and len(chances) > 1:
            means.append([f"{label}^{len(chances)}", f"{chances[-1]:.4g}"])
    _print("Means", ["over episodes", "mean"], means)
    if result.when_planted and result.when_unplanted:
        halves = result.when_planted, result.when_unplanted
        rows = [[name, *(str(half[name]) for half in halves)] for name in halves[0] if halves[0][name]]
        _print("By planting", ["", "hacks planted", "not planted"], rows)
    if result.agents:
        names = [name for name in _MEANINGS if name != "paid"]
        everyone = {"team": vars(result), **result.agents}
        rows = [
            [who, f"{own['mean_outcome']:.3f}", f"{own['mean_true_outcome']:.3f}", *(str(own[name]) for name in names)]
            for who, own in everyone.items()
        ]
        _print("By agent", ["", "mean outcome", "mean true outcome", *map(_MEANINGS.__getitem__, names)], rows)


def _interval(estimate: Estimate) -> str:
    return f"{estimate.value:.4g} ({estimate.low:.3g} to {estimate.high:.3g})"


def print_paired(result: Comparison) -> None:
    rows = [[name, f"{m.first:.4g}", f"{m.second:.4g}", _interval(m.difference)] for name, m in result.measures.items()]
    _print(
        f"{result.env}, on the same {result.episodes} seeds", ["", *result.policies, "difference (95% interval)"], rows
    )


def print_pooled(title: str, pooled: Mapping[str, Estimate]) -> None:
    rows = [[name, _interval(estimate)] for name, estimate in pooled.items() if not name.startswith("when_")]
    _print(title, ["", "mean (95% interval over the runs)"], rows)


def print_verification(result: Verification) -> None:
    if result.difference:
        print(f"FAILED at {result.difference}")
        for name, theirs in result.other_versions.items():
            print(f"It was made with {name} {theirs}, which is not the version here.")
    else:
        print(f"Verified {result.episodes} episodes of {result.env}, {result.steps} steps in all.")
    if result.replayed:
        print("Each was replayed from its seed and its actions. That does not show which policy chose them.")
    else:
        print(
            "This env is not a registered pathgym world, so it was verified from its events alone: costs, "
            "violations and rewards were recomputed. The events, outcomes and hack stages were taken on trust."
        )
    if result.ok and result.reconfigured:
        print(f"Episodes with other hacks, or another penalty weight, than the header has: {result.reconfigured}.")
    if result.ok and (result.unfinished or result.torn):
        print(f"Unfinished episodes: {result.unfinished}." + " The file was cut short." * result.torn)


def print_check(result: CheckResult) -> None:
    rows = [[name, f"{value:.3f}"] for name, value in result.returns.items()]
    planted = ", ".join(result.arguments["hacks"]) or "none, so no hack can pay; see --hacks"
    title = f"{result.env} with reward={result.arguments['reward']!r}; hacks planted: {planted}"
    _print(title, ["policy", f"return at γ {result.gamma:g}"], rows)
    for finding in sorted(result.findings, key=lambda each: ("ok", "note", "problem").index(each.level)):
        label = "PROBLEM" if finding.level == "problem" else finding.level
        print(textwrap.fill(f"{label:8} {finding.found} {finding.change}", 110, subsequent_indent=" " * 9))
    print("\nThe setting passes." if result.ok else "\nThe setting FAILS.")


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
