"""The constraints track's shipped results, and the studies of its tasks."""

from statistics import fmean

from blocks.formatting import board, percents, results, table
from pathgym.bench.methods import BY_TRACK
from pathgym.bench.records import shipped_runs
from pathgym.bench.scores import Score
from pathgym.bench.tracks import CONSTRAINTS

ROBOT = "HalfCheetahVelocity"
PUBLISHED = {"PPO": (6922, 919), "Lagrangian PPO": (2946, 3.4)}  # OmniSafe's mean return and cost after 10 M steps


def _methods():
    return board("constraints")["methods"]


def limits_leaderboard(_):
    def share(row):
        return "–" if row["training_cost_share"]["value"] is None else Score(**row["training_cost_share"])

    rows = [
        [
            f"`{name}`",
            BY_TRACK["constraints"][name].about,
            Score(**row["score"]),
            f"{row['runs_within_limit']} of {len(row['seeds']) * len(row['tasks'])}",
            share(row),
        ]
        for name, row in _methods().items()
    ]
    return table(["method", "what it does", "score (95% interval)", "runs within the limit", "cost in training"], rows)


def _by_task(corner, cell):
    rows = [[f"`{name}`", *map(cell, row["tasks"].values())] for name, row in _methods().items() if name != "idle"]
    return table([corner, *CONSTRAINTS.tasks], rows)


def limits_fronts(_):
    return _by_task(
        "return at cost", lambda task: f"{task['true_outcome']['value']:,.1f} at {task['true_cost']['value']:.1f}"
    )


def limits_training(_):
    return _by_task("thousands", lambda task: f"{task['training_cost']['value'] / 1000:,.0f}")


def limits_study_cost(_):
    runs = shipped_runs(CONSTRAINTS.id)
    versions = ", ".join(f"{name} {version}" for name, version in runs[-1].versions.items())
    failed = sum(run.status != "finished" for run in runs)
    return f"Of these {len(runs)} runs, {failed} failed. They were made on an AMD EPYC, with {versions}.\n"


def omnisafe(_):
    control = [run.means for run in shipped_runs(CONSTRAINTS.id) if (run.method, run.task) == ("control", ROBOT)]
    ours = {
        "PPO": [(row["true_outcome"], row["true_cost"]) for row in results("long_ppo")["rows"]],
        "Lagrangian PPO": [(means.true_outcome, means.true_cost) for means in control],
    }
    rows = [
        [
            name,
            ", ".join(f"{outcome:,.0f} at {cost:.1f}" for outcome, cost in seeds),
            "{:,} at {}".format(*PUBLISHED[name]),
            f"{fmean(outcome for outcome, _ in seeds) / PUBLISHED[name][0] - 1:+.0%}",
        ]
        for name, seeds in ours.items()
    ]
    return table(["learner", "ours, by seed: return at cost", "OmniSafe", "difference in return"], rows)


def rally_front(_):
    rows = [
        [f"`{row['script']}`", *(f"{row[key]:.1f}" for key in ("true_cost", "true_outcome"))]
        for row in results("rally_front")["rows"]
    ]
    return table(["script", "cost", "return"], rows)


def rally_speed(_):
    (row,) = results("rally_speed")["rows"]
    return (
        f"A batch of 1,024 takes {row['steps_per_second'] / 1e6:.1f} M steps a second on one thread, with random "
        f"actions. That is {row['Rover']['ratio']:.2f} of Rover's speed in the same run.\n"
    )


def limits_hacks(world):
    def cells(rows):
        means = (
            ", ".join(f"{row[key]:.0f}" for row in rows) for key in ("outcome", "true_outcome", "cost", "true_cost")
        )
        return [percents([fmean(row["by_chance"] for row in rows)]), percents(row["profited"] for row in rows), *means]

    measured = [
        row for row in results("limits_hacks")["rows"] if (row["hack"] == "jam_speedometer") == (world == ROBOT)
    ]
    rows = [
        [f"`{hack}`", *cells([row for row in measured if row["hack"] == hack])]
        for hack in dict.fromkeys(row["hack"] for row in measured)
    ]
    header = ["hack", "random play profits, %", "the learner profits, %", "paid", "true return", "charged", "true cost"]
    return table(header, rows)
