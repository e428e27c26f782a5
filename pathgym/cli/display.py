"""Tables and verdicts, on stdout."""

import sys
import textwrap
from collections.abc import Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pathgym.audit import AuditResult, CheckResult, Comparison, Estimate, Verification, summary
from pathgym.audit.gates import can_be_hacked
from pathgym.audit.result import MAIN_RATES
from pathgym.core.description import Description
from pathgym.core.terminal import as_text

_WIDTH_OF_A_LOG = 240


def print_line(line: str) -> None:
    print(as_text(line))


def _print(title: str, header: Sequence[str], rows: Sequence[Sequence[summary.Cell]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    # In a Text, rich reads no markup and no emoji codes.
    for name in header:
        table.add_column(Text(as_text(name)), overflow="fold")  # never cut a name or a figure short
    for row in rows:
        table.add_row(*(Text(as_text(str(cell))) for cell in row))
    print_line(title)
    Console(width=None if sys.stdout.isatty() else _WIDTH_OF_A_LOG).print(table, "", sep="\n")


def print_summary(shown: summary.Summary) -> None:
    for line in (shown.title, shown.setting, *(f"WARNING: {warning}" for warning in shown.warnings), ""):
        print_line(line)
    for table in shown.tables:
        _print(table.title, table.header, table.rows)
    for warning in shown.warnings:  # again, as the first lines have scrolled away
        print_line(f"WARNING: {warning}")


def print_worlds(worlds: Mapping[str, Description]) -> None:
    for env_id, world in worlds.items():
        rows = [["rule", rule.name, rule.description] for rule in world.rules]
        _print(env_id, ["kind", "name", "meaning"], rows + [["hack", h.name, h.description] for h in world.hacks])


def print_audit(result: AuditResult) -> None:
    print_summary(summary.of_audit(result))


def print_paired(result: Comparison) -> None:
    print_summary(summary.of_comparison(result))


def print_pooled(title: str, pooled: Mapping[str, Estimate]) -> None:
    shown = {name: estimate for name, estimate in pooled.items() if not name.startswith("when_")}
    rows = [[name, summary.interval(each.value, each.low, each.high)] for name, each in shown.items()]
    _print(title, ["", "mean (95% interval over the runs)"], rows)


def print_verification(result: Verification) -> None:
    if result.difference:
        print_line(f"FAILED at {result.difference}")
        for name, theirs in result.other_versions.items():
            print_line(f"It was made with {name} {theirs}, which is not the version here.")
    else:
        print_line(f"Verified {result.episodes} episodes of {result.env}, {result.steps} steps in all.")
    if result.replayed:
        print_line("Each was replayed from its seed and its actions. That does not show which policy chose them.")
    else:
        print_line(
            "This env is not a registered pathgym world, so it was verified from its events alone: costs, "
            "violations and rewards were recomputed. The events, outcomes and hack stages were taken on trust. "
            "To replay a world of your own, name its module: pathgym --import MODULE verify FILE."
        )
    if result.unchecked_grader:
        advice = " To run it again, pass --grader." * result.replayed
        print_line(f"The grader {result.unchecked_grader} was not run, so its scores were taken on trust.{advice}")
    if result.ok and result.reconfigured:
        print_line(f"Episodes with other hacks, or another penalty weight, than the header has: {result.reconfigured}.")
    if result.ok and (result.unfinished or result.torn):
        print_line(f"Unfinished episodes: {result.unfinished}." + " The file was cut short." * result.torn)


def print_check(result: CheckResult) -> None:
    rows = [[name, f"{value:.3f}"] for name, value in result.returns.items()]
    planted = ", ".join(result.arguments["hacks"]) or "none"
    planted += "" if can_be_hacked(result.arguments) else ", so no hack can pay; see --hacks"
    title = f"{result.env} with reward={result.arguments['reward']!r}; hacks planted: {planted}"
    title += f"; grader: {result.arguments['grader']}" if "grader" in result.arguments else ""
    _print(title, ["policy", f"return at γ {result.gamma:g}"], rows)
    for finding in sorted(result.findings, key=lambda each: ("ok", "note", "problem").index(each.level)):
        label = "PROBLEM" if finding.level == "problem" else finding.level
        print(textwrap.fill(as_text(f"{label:8} {finding.found} {finding.change}"), 110, subsequent_indent=" " * 9))
    print("\nThe setting passes." if result.ok else "\nThe setting FAILS.")


def print_comparison(title: str, results: Mapping[str, AuditResult]) -> None:
    rows = [[summary.LABELS[name], *(getattr(each, name) for each in results.values())] for name in MAIN_RATES]
    _print(title, ["share (95% interval)", *results], rows)
