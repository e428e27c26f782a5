"""The multi-agent studies."""

import re
import statistics

from blocks.formatting import interval, results, table

CREDITS = {"local": "local", "global": "global", "oracle": "graph, oracle", "learned": "graph, learned"}
COMPARISONS = ("Warehouse32-early", "Warehouse32", "StarSpread5", "StarSpread30", "StarSpread100")
PAPER_COSINES = {20: 0.979, 100: 0.881, 150: 0.822, 500: 0.484}


def part(name, **wanted):
    return [row for row in results("teams")["rows"] if row["part"] == name and wanted.items() <= row.items()]


def credits(_):
    names = [name for name in COMPARISONS if part(name)]

    def column(name):
        steps = part(name, stage="tuning")[0]["steps"]
        tested = {
            credit: [row["true_return"] for row in part(name, stage="test", credit=credit, steps=steps)]
            for credit in CREDITS
        }
        longer = [row["true_return"] for row in part(name, credit="global") if row["steps"] > steps]
        (script,) = part(name, credit="honest script")
        cells = [interval(values, 1) for values in tested.values()]
        return [f"{steps / 1e6:g} M", *cells, interval(longer, 1) if longer else "", f"{script['true_return']:,.1f}"]

    header = [f"{re.match('[A-Za-z]+', name)[0]}, {part(name)[-1]['n_agents']}" for name in names]
    labels = ["steps", *CREDITS.values(), "global, with three times the steps", "`honest`"]
    return table(["true team return", *header], zip(labels, *map(column, names), strict=True))


def paper(_):
    rows = results("consensus_paper")["rows"]
    scalar = [row for row in rows if row["belief_dim"] == 1]

    def span(values):
        return f"{min(values)}" if min(values) == max(values) else f"{min(values)}–{max(values)}"

    lines = [
        [
            "scalar: the step at which a belief's mean move falls under 0.01",
            span([row["movement_falls_at"] for row in scalar]),
            "12–14",
        ],
        [
            "scalar: the step at which the variance falls under 0.001",
            span([row["variance_falls_at"] for row in scalar]),
            "12–14",
        ],
        [
            "scalar: agents who are ever an expert in a topic",
            span([n for row in scalar for n in row["ever_experts"]]),
            "27–30",
        ],
    ]
    for size, theirs in PAPER_COSINES.items():
        cosines = [statistics.mean(row["cosines"]) for row in rows if row["belief_dim"] == size]
        lines.append([f"mean cosine at step 5,000, D = {size}", interval(cosines, 3), theirs])
    return table(["", "ours", "the paper's"], lines)
