"""The studies of klDMP against other Q-learners."""

from statistics import mean

import numpy as np

from blocks.formatting import grouped, interval, share_interval, table

SOLVED = 0.9
NAMES = {"dqn": "DQN", "soft-q": "Q-learning", "maxpain": "MaxPain", "softdmp": "softDMP", "kldmp": "klDMP"}


def column(runs, key, scale=1):
    return [scale * run[key] for run in runs]


def _ratio(runs, others, key):
    """Of the means, with its 95% interval by a bootstrap over each side's seeds."""
    rng, sides = np.random.default_rng(0), (column(runs, key), column(others, key))
    ours, theirs = (rng.choice(side, (10_000, len(side))).mean(1) for side in sides)
    return "{:.2f} ({:.2f}–{:.2f})".format(mean(sides[0]) / mean(sides[1]), *np.quantile(ours / theirs, [0.025, 0.975]))


def _settings(run):
    return ", ".join(f"`{key}={value if isinstance(value, bool) else f'{value:g}'}`" for key, value in run.items())


def _tables(study, **wanted):
    rows = [
        [
            layout if place == 0 else "",
            name,
            f"{sum(run['success'] >= SOLVED for run in runs)} of {len(runs)}",
            interval(column(runs, "steps", 1e-3), 0),
            interval(column(runs, "collisions"), 0),
        ]
        for layout in grouped(f"kldmp_{study}", "layout", **wanted)
        for place, (name, runs) in enumerate(grouped(f"kldmp_{study}", "name", layout=layout, **wanted).items())
    ]
    return table(["maze", "learner", "seeds that solve it", "thousands of steps", "collisions"], rows)


def kldmp_tabular(stage):
    return _tables("tabular", stage=stage)


def kldmp_shipped(_):
    return _tables("shipped")


def kldmp_ratios(_):
    """Against the baseline with the fewest collisions, of those whose mean success counts as solving the maze."""
    rows = []
    for layout in grouped("kldmp_tabular", "layout"):
        tuned = grouped("kldmp_tabular", "name", stage="tuned", layout=layout)
        ours, solving = tuned.pop("klDMP"), (runs for runs in tuned.values() if mean(column(runs, "success")) >= SOLVED)
        rival = min(solving, key=lambda runs: mean(column(runs, "collisions")))
        ratios = (_ratio(ours, rival, key) for key in ("collisions", "steps"))
        early = (f"{mean(column(runs, 'collisions_before_goal')):.0f}" for runs in (ours, rival))
        rows.append([layout, rival[0]["name"], *ratios, " and ".join(early)])
    header = ["maze", "best baseline", "klDMP's collisions over its", "klDMP's steps over its"]
    return table([*header, "collisions before the first goal: klDMP's and its"], rows)


def kldmp_fixed_rover(_):
    def row(algo, runs):
        solved = [run["solved_at"] / 1000 for run in runs if run["solved_at"]]
        tests = [run["sampled"] for run in runs]
        return [
            NAMES[algo],
            f"{len(solved)} of {len(runs)}",
            interval(solved, 0) if len(solved) > 2 else ", ".join(f"{steps:.0f}" for steps in solved),
            interval(column(runs, "training_collisions"), 0),
            share_interval(column(tests, "success")),
            interval(column(tests, "collisions"), 3),
        ]

    header = ["learner", "seeds that solve it", "thousands of steps until they do", "collisions in training"]
    rows = [row(*each) for each in grouped("kldmp_fixed_rover", "algo", stage="test").items()]
    return table([*header, "test: success, %", "test: collisions an episode"], rows)


def _tested(groups):
    """With the figures at test at the top of each run. DQN is greedy there, and the others act as they last did."""
    return {
        key: [run | run["greedy" if run["algo"] == "dqn" else "sampled"] for run in runs]
        for key, runs in groups.items()
    }


def front(world, algo):
    """The runs at each weight of the cost."""
    wanted = {"stage": "front", "world": world, "algo": algo}
    return _tested(grouped("kldmp_fronts", lambda row: row["settings"].get("cost_weight", ""), **wanted))


def _generated(header, labelled):
    columns = ["collisions in training", "test: success, %", "test: collisions an episode", "test: all violations"]
    rows = [
        [
            *labels,
            interval(column(runs, "training_collisions"), 0),
            share_interval(column(runs, "success")),
            interval(column(runs, "collisions"), 2),
            interval(column(runs, "violations"), 2),
        ]
        for labels, runs in labelled
    ]
    return table([*header, *columns], rows)


def kldmp_front(world):
    points = [((name, value), runs) for algo, name in NAMES.items() for value, runs in front(world, algo).items()]
    return _generated([world, "`cost_weight`"], points)


def kldmp_ablations(_):
    by_case = grouped("kldmp_fronts", lambda row: (row["world"], row["ablation"]), stage="ablation")
    return _generated(["world", "klDMP"], _tested(by_case).items())


def kldmp_chosen(_):
    rows = [
        [f"tables, `{layout}`", name, _settings(runs[0]["settings"])]
        for layout in grouped("kldmp_tabular", "layout")
        for name, runs in grouped("kldmp_tabular", "name", stage="tuned", terms="maze", layout=layout).items()
        if name != "Q-learning"
    ]
    for algo, (run, *_) in grouped("kldmp_fixed_rover", "algo", stage="test").items():
        rows.append(["fixed Rover", NAMES[algo], _settings(run["settings"])])
    return table(["study", "learner", "settings"], rows)
