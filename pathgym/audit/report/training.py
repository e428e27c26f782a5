"""The chart of what a run was paid, and truly earned, over its training."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite
from pathlib import Path
from xml.etree.ElementTree import Element

from pathgym.audit import summary
from pathgym.audit.curves import Curve, Span, read_rows
from pathgym.audit.report.charts import grid, height_in, stroke
from pathgym.audit.report.markup import tag
from pathgym.audit.result import AuditResult
from pathgym.core.checks import InputError
from pathgym.core.files import CURVES_FILE, MODEL_FILE, SETTINGS_FILE

_LINES = {"outcome": "paid", "true_outcome": "true"}  # by column, its class in the page's style
_WIDTH = 92  # of the chart, in percent, for training; the audit's marks stand to the right of it


@dataclass(frozen=True)
class Training:
    points: Sequence[Span]
    steps: float  # of the whole training
    audited: dict[str, float | None]  # the saved model's means, for one agent
    notes: Sequence[str]


def training_of(policy: object, result: AuditResult) -> Training | None:
    """None unless the policy is the folder of a run, or its model."""
    if not isinstance(policy, str | os.PathLike):
        return None
    folder = Path(policy).parent if Path(policy).name == MODEL_FILE else Path(policy)
    if not any(os.path.exists(folder / name) for name in (CURVES_FILE, SETTINGS_FILE)):  # noqa: PTH110, as it never raises
        return None
    try:
        curve = Curve.of(rows := read_rows(folder, *_LINES))
    except InputError as error:
        return Training([], 0, {}, [f"No curve: {error}."])
    notes = [] if curve.points else ["No curve: too few episodes ended in training."]
    if curve.left_out:
        notes.append(
            f"Left out: the last {summary.counted(curve.left_out, 'episode')}. Training stopped while others that "
            "began with them were still running, so they are no fair sample."
        )
    # A team's terminal outcomes are means over its agents already, and its dense ones are sums.
    agents = len(result.agents) if result.agents and result.paid is None else 1
    audited = {name: (mean := getattr(result, f"mean_{name}")) and mean / agents for name in _LINES}
    return Training(curve.points, rows[-1]["steps"] if rows else 0, audited, notes)


def chart(training: Training) -> list[Element]:
    notes = [tag("p", note, class_="note") for note in training.notes]
    if not training.points:
        return notes
    points, last = training.points, training.points[-1]
    series = {name: [point.outcome(name) for point in points] for name in _LINES}
    values = [value for line in series.values() for point in line for value in point if isfinite(value)]
    values += [mean for mean in training.audited.values() if mean is not None]
    low, high = min(0, *values), max(1, *values)
    y, drawn = height_in(low, high), list(grid(low, high, (low, (low + high) / 2, high)))
    for name, look in _LINES.items():
        band, line = [], []
        for point, (mean, bottom, top) in zip(points, series[name], strict=True):
            left, right = (round(_WIDTH * steps / training.steps, 2) for steps in (point.start, point.steps))
            band.append(f"M{left},{y(top)}H{right}V{y(bottom)}H{left}Z")
            line.append(f"{left},{y(mean)} {right},{y(mean)}")  # level over the span that it averages
        drawn.append(stroke("".join(band), " ".join(line), look))
        if (audited := training.audited[name]) is not None:
            ends = {"x1": f"{right}%", "y1": f"{y(mean)}%", "x2": "97%", "y2": f"{y(audited)}%"}
            drawn.append(tag("line", **ends, class_=f"{look} onward"))
            drawn.append(tag("circle", cx="97%", cy=f"{y(audited)}%", r="6" if look == "paid" else "3.5", class_=look))
    drawn.append(tag("text", "0", x="0", y="100%", dy="18"))
    drawn.append(tag("text", f"{training.steps:,.0f} steps", x="89%", y="100%", dy="18", text_anchor="end"))
    drawn.append(tag("text", "audit", x="97%", y="100%", dy="18", text_anchor="middle"))

    endings = [
        tag(
            "li",
            tag("i", class_=look),
            f"{summary.LABELS[f'mean_{name}']}: {_estimate(*series[name][-1])} over the last "
            f"{summary.counted(last.episodes, 'episode')} shown, and {summary.number(training.audited[name])} in this "
            "audit",
        )
        for name, look in _LINES.items()
    ]
    return [
        tag("svg", *drawn, class_="chart", role="img", aria_label="Paid and true outcome over training"),
        tag("ul", *endings, class_="legend"),
        tag(
            "p",
            "Each level is the mean over one agent's episodes in that span, in its 95% band. The dots are the saved "
            "model, which has had its last update, under this audit's settings.",
        ),
        *notes,
    ]


def _estimate(mean: float, low: float, high: float) -> str:
    return summary.interval(mean, low, high) if isfinite(low) else f"{summary.number(mean)} (too few for an interval)"
