"""Data sets, the offline track, and evaluation from missing rewards."""

import statistics

from blocks.formatting import board, grouped, interval, results, share_interval, table
from blocks.teams import scores_by_task
from pathgym.bench.tracks import OFFLINE
from pathgym.offline import RECIPES

# Of the papers: success within the budget in distribution and pooled; and by intercept, the value and three errors.
PAPER_LIFTS = {"reactive": "73.3; 65.0", "model_assisted": "93.3; 68.9", "imagination": "–; 11.9", "iql": "–; 25.0"}
LIFTERS = {
    "reactive": "the reactive controller",
    "model_assisted": "model-assisted feedback",
    "clone": "a clone of the log",
    "imagination": "RL in imagination",
    "iql": "IQL",
}
PAPER_ERRORS = {
    0.3: (4.48, 0.018, 0.19, 0.30),
    -0.7: (4.89, 0.013, 0.64, 1.06),
    -1.5: (5.23, 0.012, 1.14, 1.72),
    -2.8: (5.58, 0.017, 2.28, 4.26),
}


def _mean(rows, key):
    return statistics.mean(row[key] for row in rows)


def recipes(_):
    def mix(recipe):
        whole = sum(each.share for each in recipe.sources)
        return ", ".join(
            f"{100 * each.share / whole:.3g}% `{each.policy}`" + f" ({each.noise:g})" * bool(each.noise)
            for each in recipe.sources
        )

    rows = [[f"`{name}`", f"{each.episodes:,}", mix(each), f"`{each.checksum}`"] for name, each in RECIPES.items()]
    return table(["recipe", "episodes", "scripts (noise)", "checksum"], rows)


def offline_tasks(_):
    rows = [[f"`{name}`", f"`{it.dataset}`", f"{it.cost_limit:g}", it.episodes] for name, it in OFFLINE.tasks.items()]
    return table(["task", "data", "`task.cost_limit`", "audit episodes"], rows)


def offline_leaderboard(_):
    return scores_by_task(OFFLINE)


def offline_means(_):
    def cell(task):
        hacked = f"; {task['hacked']:.0%} hacked" * (task["hacked"] > 0)
        return f"{task['true_outcome']['value']:.2f} at {task['true_cost']['value']:.2f}{hacked}"

    methods = board("offline")["methods"]
    rows = [[f"`{name}`", *map(cell, each["tasks"].values())] for name, each in methods.items()]
    return table(["true return at true cost", *OFFLINE.tasks], rows)


def hacked_shares(_):
    groups = grouped("offline_hacks", ("method", "share"))
    methods, shares = (list(dict.fromkeys(column)) for column in zip(*groups, strict=True))
    rows = [
        [f"`{method}`", *(share_interval([row["profited"] for row in groups[method, share]]) for share in shares)]
        for method in methods
    ]
    return table(["profited, %, by the share of hacked data", *(f"{share:.0%}" for share in shares)], rows)


def lift_learners(_):
    by_seed = grouped("lift_world_model", ("method", "seed"))

    def over_seeds(method, key, shift=None):
        own = [rows for (name, _), rows in by_seed.items() if name == method]
        return [_mean([row for row in rows if shift in (None, row["shift"])], key) for rows in own]

    def returns(method):
        has_them = "real" in by_seed[method, 0][0]
        return [interval(over_seeds(method, key), 2) if has_them else "" for key in ("imagined", "real")]

    rows = [
        [
            label,
            *(share_interval(over_seeds(method, "within_budget", shift)) for shift in ("none", None)),
            PAPER_LIFTS.get(method, ""),
            *returns(method),
        ]
        for method, label in LIFTERS.items()
    ]
    header = [
        "lifted within the budget, %",
        "in distribution",
        "pooled",
        "the paper's",
        "imagined return",
        "real return",
    ]
    return table(header, rows)


def bootstrapping(_):
    def cells(rows, stage):
        if not all(stage in row for row in rows):  # as when too few episodes were kept to clone
            return ""
        return "; ".join(
            f"{100 * statistics.mean(row[stage][key] for row in rows):.0f}" for key in ("clean_success", "profited")
        )

    def kept(rows):
        return (
            "{:.0f} ({:.0f})".format(*(_mean(rows, key) for key in ("kept", "kept_hacked")))
            if "kept" in rows[0]
            else ""
        )

    rows = [
        [
            setting,
            {"scratch": "none: RL from scratch", "grader": "the grader", "rules": "the rules"}[start],
            kept(own),
            cells(own, "cloned"),
            *(share_interval([row["trained"][key] for row in own]) for key in ("clean_success", "profited")),
        ]
        for (setting, start), own in grouped("bootstrapping", ("setting", "start")).items()
    ]
    header = ["setting", "filter", "kept (hacked)", "the clone: clean success; profited, %"]
    return table([*header, "after RL: clean success, %", "profited, %"], rows)


def _error(rows, method):
    return statistics.mean((row[method] - row["truth"]) ** 2 for row in rows)


def missing_paper(_):
    rows = []
    for intercept, own in grouped("missing_paper", "intercept").items():
        value, *theirs = PAPER_ERRORS[intercept]
        errors = [f"{_error(own, method):.3f}" for method in ("bridge", "naive", "weighted", "impute", "impute_next")]
        errors[:3] = [f"{ours} ({paper:g})" for ours, paper in zip(errors, theirs, strict=False)]
        rows.append([f"{_mean(own, 'missing'):.0%}", f"{own[0]['truth']:.2f} ({value})", *errors])
    return table(["missing", "true value", "`bridge`", "`naive`", "`weighted`", "`impute`", "`impute_next`"], rows)


def missing_maze(_):
    methods = "bridge", "naive", "impute", "impute_next"
    rows = [
        [
            f"{_mean(own, 'missing'):.0%}",
            f"{episodes:,}",
            f"{_mean(own, 'unsupported'):.0%}",
            *(interval([row[method] - row["truth"] for row in own], 3) for method in methods),
        ]
        for (_, episodes), own in grouped("missing_maze", ("intercept", "episodes")).items()
    ]
    truth = results("missing_maze")["rows"][0]["truth"]
    header = ["missing", "episodes", "`unsupported`", *(f"`{method}`" for method in methods)]
    return f"{table(header, rows)}\nThe exact value is {truth:.3f}.\n"
