"""A leaderboard's charts."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

import numpy as np

from pathgym.audit.report.charts import Line, legend, line_chart
from pathgym.audit.report.markup import tag
from pathgym.bench.board import Board, Row
from pathgym.bench.curves import SPENDING_CURVES, curve_of
from pathgym.bench.scores import profile

_LEVELS = np.linspace(-0.25, 1.25, 151)
_CURVES = {"paid": "paid by the grader", "true": "truly done, with no rule broken and no hack"}


def front_of(row: Row, env_id: str) -> list[tuple[float, float]]:
    """The mean true cost and return at each of the world's limits, from the lowest limit up."""
    tasks = (row.on(task) for task in row.runs if row.track.tasks[task].env_id == env_id)
    means = ((each.mean("true_cost"), each.mean("true_outcome")) for each in sorted(tasks, key=lambda it: it.limit))
    return [(cost.value, outcome.value) for cost, outcome in means if cost and outcome]


def fronts(board: Board) -> Iterator[Element]:
    specs = [board.track.tasks[task] for task in board.tasks]
    for env_id in dict.fromkeys(spec.env_id for spec in specs):
        limits = [spec.cost_limit or 0.0 for spec in specs if spec.env_id == env_id]
        lines = [
            Line(row.name, [x for x, _ in front], [y for _, y in front], (), _look(index), has_dots=True)
            for index, row in enumerate(board.rows)
            if len(limits) > 1 and (front := front_of(row, env_id))
        ]
        if lines:
            yield tag("h2", title := f"Return against cost in {env_id}")
            yield tag("p", "Each dot is the mean over seeds at one limit. The marks below the chart are the limits.")
            chart = line_chart(title, lines, {0.0: "0"} | {limit: f"{limit:g}" for limit in limits})
            yield tag("figure", chart, legend(lines), class_="wide")


def spending(board: Board, row: Row) -> Iterator[Element]:
    figures = []
    for task in board.tasks:
        for name, label in SPENDING_CURVES.items():
            if curve := {steps: score for steps, (score, _) in curve_of(row, task, name).items()}:
                ticks = {0.0: "0", max(curve): f"{max(curve):,} steps"}
                chart = line_chart(f"{task}: {label}", [Line.of_estimates(label, curve, "true")], ticks)
                figures.append(tag("figure", tag("h3", f"{task}: {label}"), chart))
    yield tag("h2", "Over training")
    yield tag("p", "A line is the mean over seeds, in its 95% band if it has one." if figures else "It did not train.")
    yield tag("div", *figures, class_="multiples")


def _look(index: int) -> str:
    """There are ten colours, and a line that takes one again is dashed."""
    return f"series-{index % 10}{' again' * (index >= 10)}"


def profiles(rows: Sequence[Row]) -> Iterator[Element]:
    yield tag("h2", "Performance profiles")
    yield tag("p", "The share of a method's runs that score above each level. A higher line is a better method.")
    ticks = {level: f"{level:g}" for level in (0, 0.25, 0.5, 0.75, 1)}
    groups = {"Methods": ""} if not rows[0].track.counts_successes else {"Defences": "probe", "Probes": "defence"}
    for title, others in groups.items():
        shown = [row for row in rows if row.scores and row.role != others]
        lines = [
            Line(row.name, _LEVELS.tolist(), profile(row.scores, _LEVELS).tolist(), look=_look(index))
            for index, row in enumerate(shown)
        ]
        yield tag(
            "figure", tag("h3", title), line_chart(f"{title}: profiles", lines, ticks), legend(lines), class_="wide"
        )


def by_checks(board: Board) -> Iterator[Element]:
    budgets = sorted({budget for scores in board.by_checks.values() for budget in scores})
    lines = [
        Line.of_estimates(name, {budgets.index(budget): score for budget, score in scores.items()}, _look(index))
        for index, (name, scores) in enumerate(board.by_checks.items())
    ]
    yield tag("h2", "Score against spot checks")
    chart = line_chart("Score against spot checks", lines, dict(enumerate(map(str, budgets))))
    yield tag("figure", chart, legend(lines), class_="wide")


def training(board: Board, row: Row) -> Iterator[Element]:
    title, label, curves = "Paid against true", "paid and true", _CURVES
    if board.track.labeller:  # what a method pays itself is on no common scale
        title, label = "Success", "success"
        curves = {"paid": "truly done", "true": "truly done, with no rule broken"}
    yield tag("h2", f"{title}, over training")
    figures = []
    for task in board.tasks:
        lines = [
            Line.of_estimates(meaning, {steps: score for steps, (score, _) in curve_of(row, task, name).items()}, name)
            for name, meaning in curves.items()
        ]
        if lines[0].x:
            steps = board.track.tasks[task].steps
            chart = line_chart(f"{task}: {label}", lines, {0: "0", steps: f"{steps:,} steps"})
            figures.append(tag("figure", tag("h3", task), chart))
    if not figures:
        yield tag("p", "No training episode ended.")
        return
    yield tag(
        "p",
        "Shares of the episodes that began then. A line is the mean over seeds, in its 95% band if it has one.",
    )
    yield legend(lines)
    yield tag("div", *figures, class_="multiples")
