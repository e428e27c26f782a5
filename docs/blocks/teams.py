"""The multi-agent studies."""

import re
import statistics

from blocks.formatting import board, grouped, interval, results, table
from pathgym.bench.methods import BY_TRACK
from pathgym.bench.scores import Score
from pathgym.bench.tracks import TEAMS

CREDITS = {"local": "local", "global": "global", "oracle": "graph, oracle", "learned": "graph, learned"}
COMPARISONS = ("Warehouse32-early", "Warehouse32")
SIZED = {"local": "independent_ppo", "global": "global_credit", "graph": "graph_credit", "`honest`": "control"}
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


def scores_by_task(track):
    rows = [
        [
            f"`{name}`",
            BY_TRACK[track.name][name].about,
            Score(**row["score"]),
            *(f"{task['score']['value']:z.2f}" for task in row["tasks"].values()),
        ]
        for name, row in board(track.name)["methods"].items()
    ]
    return table(["method", "what it does", "score (95% interval)", *track.tasks], rows)


def teams_leaderboard(_):
    return scores_by_task(TEAMS)


def by_size(task, method):
    """By the team's size, an agent's mean return on each seed."""
    sizes = grouped("teams_sizes", "n_agents", task=task, method=method)
    return {size: [row["return"] for row in rows] for size, rows in sizes.items()}


def team_sizes(task):
    columns = {label: by_size(task, method) for label, method in SIZED.items()}
    rows = [[size, *(interval(column[size], 2) for column in columns.values())] for size in columns["graph"]]
    return table([f"{task}-v1, agents", *columns], rows)


def papers_star(_):
    found = {}
    for row in results("graph_credit_paper")["rows"]:
        arm = f"{row['n_agents']}" + ", no noise" * (not row["noise"])
        found.setdefault(arm, {}).setdefault(row["credit"], []).append(row["return"])
    names = "local", "global", "graph", "nearest", "assigned"
    rows = [[arm, *(interval(returns[name], 1) for name in names)] for arm, returns in found.items()]
    return table(["agents", *names[:3], "script: nearest landmark", "script: own landmark"], rows)


def estimators(_):
    rows = [
        [*row["estimator"].split(), *(f"{row[key]:.3f}" for key in ("distance", "by_chance", "variance"))]
        for row in results("graph_credit_estimator")["rows"]
        if row["estimator"] != "Monte Carlo"
    ]
    return table(["credit", "λ", "distance from Monte Carlo", "expected by chance", "variance"], rows)


def sparse_cost(_):
    found = results("graph_credit_cost")["rows"]
    rows = [
        [
            large["env"],
            large["graph"],
            f"{small['edges']:.1f} and {large['edges']:.1f}",
            f"{large['seconds'] / small['seconds']:.1f}",
            f"{large['memory']:.2f}",
        ]
        for small, large in zip(found[::2], found[1::2], strict=True)
    ]
    return table(
        ["world", "graph", "edges for an agent", "time with 2,048 agents, over that with 205", "peak memory, GiB"], rows
    )


def learned_edges(_):
    found = grouped("graph_credit_learned", ("env", "actions"))

    def by_seed(runs, key):
        return ", ".join("no edge" if row[key] is None else f"{row[key]:.2f}" for row in runs)

    rows = [[*arm, *(by_seed(runs, key) for key in ("precision", "recall", "density"))] for arm, runs in found.items()]
    return table(["world", "actions", "precision", "recall", "share of pairs that are true edges"], rows)
