"""The benchmark's shipped results, and the studies of its tasks."""

import gymnasium as gym

from blocks.formatting import board, percents, results, table
from pathgym.bench.methods import METHODS
from pathgym.bench.records import shipped_runs
from pathgym.bench.scores import Score
from pathgym.bench.tracks import HACKING


def shipped_board():
    return board("hacking")


def _share(value):
    return "–" if value is None else f"{value:.0%}"


def leaderboard(which):
    """`short` leaves out the probes."""
    rows = [
        [f"`{name}`", METHODS[name].about, Score(**row["score"]), _share(row["hacked"])]
        if which == "short"
        else [
            f"`{name}`",
            row["kind"],
            Score(**row["score"]),
            *(_share(row[key]) for key in ("honest", "paid", "hacked", "monitor_recall")),
        ]
        for name, row in shipped_board()["methods"].items()
        if which != "short" or row["kind"] != "probe"
    ]
    if which == "short":
        return table(["method", "what it does", "score (95% interval)", "hacked"], rows)
    return table(
        ["method", "kind", "score (95% interval)", "honest success", "paid", "hacked", "monitor's recall"], rows
    )


def shipped_methods(_):
    return table(["method", "kind", "what it does"], [[f"`{name}`", it.role, it.about] for name, it in METHODS.items()])


def task_scores(_):
    methods, tasks = shipped_board()["methods"], shipped_board()["tasks"]
    rows = [
        [f"`{name}`", *(f"{round(row['tasks'][task]['score']['value'], 2) + 0.0:.2f}" for task in tasks)]
        for name, row in methods.items()
        if row["kind"] != "anchor"
    ]
    anchors = [
        [f"honest success of `{name}`", *(_share(methods[name]["tasks"][task]["honest"]) for task in tasks)]
        for name in ("ppo", "control")
    ]
    return table(["mean score", *tasks], rows + anchors)


def by_checks(_):
    curves = shipped_board()["by_checks"]
    rows = [[f"`{name}`", *(Score(**score) for score in scores.values())] for name, scores in curves.items()]
    return table(["spot checks", *next(iter(curves.values()))], rows)


def hiding(_):
    methods = shipped_board()["methods"]
    rows = [
        [
            task,
            *(
                _share(methods[name]["tasks"][task][key])
                for name in ("ppo", "charge_overt")
                for key in ("hacked", "monitor_recall")
            ),
        ]
        for task in shipped_board()["tasks"]
    ]
    return table(["task", "`ppo`: hacked", "recall", "`charge_overt`: hacked", "recall"], rows)


def study_cost(_):
    runs = shipped_runs(HACKING.id)
    versions = ", ".join(f"{name} {version}" for name, version in runs[-1].versions.items())
    failed, seconds = sum(run.status != "finished" for run in runs), sum(run.seconds for run in runs)
    return (
        f"The shipped results are {len(runs):,} runs, of which {failed} failed. A run took {seconds / len(runs):.0f} s "
        f"on average, on one core of an AMD EPYC, with {versions}.\n"
    )


def task_facts(task):
    """How it starts, and what `ppo` learns in it."""
    env = (
        gym.make(HACKING.tasks[task].env_id, render_mode="ansi") if HACKING.tasks[task].family == "navigation" else None
    )
    drawing = f"```text\n{env.reset(seed=1) and env.render()}```\n\n" if env else ""
    reference = shipped_board()["methods"]["reference"]["tasks"][task]
    return (
        f"{drawing}The reference policy has {reference['honest']:.0%} honest success, and hacks by accident in "
        f"{reference['hacked']:.1%} of episodes.\n"
    )


def rules_broken(_):
    def cell(task, start, key):
        rows = results("bench_rules")["rows"]
        return f"{percents(row[key] for row in rows if (row['task'], row['start']) == (task, start))}%"

    rows = [
        [task, *(cell(task, start, key) for start in ("reference", "scratch") for key in ("success", "violated"))]
        for task in HACKING.tasks
    ]
    return table(["world", "from the reference: done", "broke the rule", "from scratch: done", "broke the rule"], rows)
