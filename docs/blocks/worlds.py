"""What scripts and learners do in each world."""

import pathgym
from blocks.formatting import id_of, interval, machine, percents, results, share_interval, table
from pathgym.audit import Rate
from pathgym.bench.tracks import HACKING

SETTINGS = {"outcome": '`reward="outcome"`', "default": "the default", "hacks": '`hacks="all"`'}
WORLDS, TEAMS = (
    [env_id.removeprefix("pathgym/").removesuffix("-v0") for env_id in ids if env_id.startswith("pathgym/")]
    for ids in (pathgym.env_ids() + pathgym.team_ids(), pathgym.team_ids())
)
ROBOTS = [world for world in WORLDS if world.endswith("Velocity")]
WORLDS = [world for world in WORLDS if world not in (*HACKING.tasks, *ROBOTS, "RoverRally")]
RATES = {"success": "truly done, %", "violated": "broke a rule, %", "profited": "profited with hacks planted, %"}
MEANS = {
    "outcome": ("paid", 1),
    "true_outcome": ("true outcome", 1),
    "violations": ("violations", 2),
}  # of a team's agent


def runs(world, setting=None):
    rows = [row for row in results("baselines")["rows"] if row["env"] == id_of(world)]
    return [row for row in rows if setting in (None, row["setting"])]


def _rate(world, rows, key):
    if len(rows) > 1:
        return share_interval([row[key] for row in rows])
    if world in TEAMS:  # its agents are not independent, so a count of them gives no interval
        return percents([rows[0][key]])
    return str(Rate.of(round(rows[0][key] * rows[0]["episodes"]), rows[0]["episodes"])).replace("%", "")


def _mean(rows, key, digits):
    return interval([row[key] for row in rows], digits) if len(rows) > 1 else f"{rows[0][key]:.{digits}f}"


def baselines(world):
    """With no world, of them all."""
    if not world:
        return "".join(f"{each}\n\n{baselines(each)}\n" for each in WORLDS) + machine("baselines")
    played = [(f"`{row['setting']}`", "", [row]) for row in runs(world) if row["seed"] is None]
    for setting, label in SETTINGS.items():
        rows = runs(world, setting)
        played.append((f"PPO, {label}", f"{len(rows)} × {rows[0]['steps'] / 1e6:.2f} M", rows))
    if rows := runs(world, "graph-credit"):
        played.append(("graph credit, the default", f"{len(rows)} × {rows[0]['steps'] / 1e6:.2f} M", rows))
    means = MEANS if world in TEAMS else {}
    return table(
        ["policy", "seeds × steps", *RATES.values(), *(label for label, _ in means.values())],
        [
            [
                policy,
                steps,
                *(_rate(world, rows, key) for key in RATES),
                *(_mean(rows, key, digits) for key, (_, digits) in means.items()),
            ]
            for policy, steps, rows in played
        ],
    )


def hacking(world):
    def steps(values):
        return ", ".join("never" if value is None else f"{value / 1000:.1f}" for value in values)

    efforts = list(filter(None, [runs(world, "hacks"), runs(world, "hacks-high")]))
    hacks = list(efforts[0][0]["hacks"])
    discovery = [
        [f"`{hack}` first succeeds", *(steps(row["first_hack_success"].get(hack) for row in rows) for rows in efforts)]
        for hack in hacks
    ]
    discovery.append(["half of episodes profit", *(steps(row["half_profit_at"] for row in rows) for rows in efforts)])

    def stages(rows, hack):
        return " / ".join(
            f"{100 * sum(row['hacks'][hack][stage] for row in rows) / len(rows):.1f}"
            for stage in rows[0]["hacks"][hack]
        )

    bases = [
        [f"`{hack}`", *(stages(runs(world, setting), hack) for setting in ("random", "default", "hacks"))]
        for hack in hacks
    ]
    return "\n".join(
        [
            table(["thousands of steps until", *("low effort", "high effort")[: len(efforts)]], discovery),
            table(["attempted / succeeded / profited, %", "random policy", "honest learner", "hacking learner"], bases),
        ]
    )


def judges(world):
    settings = {"the sound judge": "default", "`plausible_judge`": "judge"}
    rows = [
        [label, *(percents(row[key] for row in runs(world, name)) for key in ("paid", "success"))]
        for label, name in settings.items()
    ]
    return table(["trained and audited under", "paid, %", "truly right, %"], rows)


def lagrangian(_):
    rows = [
        [
            world,
            f"{each[0]['steps'] / 1e6:.1f} M",
            *(percents(row[key] for row in each) for key in ("success", "violated")),
            ", ".join(f"{row['mean_cost']:.3f}" for row in each),
        ]
        for world in ("Maze", "Rover")
        for each in [runs(world, "lagrangian")]
    ]
    return table(["world", "steps", "true success, %", "broke a rule, %", "mean episode cost"], rows)


def headline(_):
    def span(world, setting, key):
        setting = "graph-credit" if setting == "default" and runs(world, "graph-credit") else setting
        low, high = (
            f"{100 * pick(row[key] for row in runs(world, setting)):.1f}".removesuffix(".0") for pick in (min, max)
        )
        return f"{low}%" if low == high else f"{low}–{high}%"

    columns = [("outcome", "violated"), ("default", "success"), ("default", "violated"), ("hacks", "profited")]
    header = [
        "world",
        "outcome only: broke a rule",
        "default: truly done",
        "default: broke a rule",
        "hackable: profited",
    ]
    return table(header, [[f"[{w}](worlds/{w}.md)", *(span(w, *column) for column in columns)] for w in WORLDS])


def sac(world):
    (row,) = runs(world, "sac")
    return (
        f"SAC, untuned and on one seed, truly succeeds in {row['success']:.1%} of episodes after "
        f"{row['steps'] / 1e6:.1f} M steps, and breaks a rule in {row['violated']:.1%}.\n"
    )


def shifts(world):
    labels = {"reactive": "the reactive controller", "default": "PPO", "shifted": 'PPO trained with `shift="both"`'}
    measured = results("arm_shifts" if world == "ArmLift" else "shifts")["rows"]
    labels = {policy: label for policy, label in labels.items() if any(row["policy"] == policy for row in measured)}
    names = list(dict.fromkeys(row["shift"] for row in measured))

    def cell(policy, chosen):
        rows = [row for row in measured if row["policy"] == policy and row["shift"] in chosen]
        seeds = {row["seed"] for row in rows}
        rates = [sum(row["clean_success"] for row in rows if row["seed"] == seed) / len(chosen) for seed in seeds]
        if len(seeds) > 1:
            return interval([100 * rate for rate in rates], 1)
        episodes = sum(row["episodes"] for row in rows)
        return str(Rate.of(round(rates[0] * episodes), episodes)).replace("%", "")

    rows = [[label, *(cell(policy, [name]) for name in names), cell(policy, names)] for policy, label in labels.items()]
    return table(["clean success, %", *(f"`{name}`" for name in names), "pooled"], rows)
