"""Each world's definition, and what single-agent learners do in it."""

import gymnasium as gym

import pathgym
from blocks.formatting import interval, percents, results, table
from pathgym.audit import Rate
from pathgym.core.world import DIFFICULTIES
from pathgym.wrappers.layers import world_of

SETTINGS = {"outcome": '`reward="outcome"`', "default": "the default reward", "hacks": 'the default, `hacks="all"`'}


def runs(world, setting):
    return [
        row for row in results("learning")["rows"] if (row["env"], row["setting"]) == (f"pathgym/{world}-v0", setting)
    ]


def definition(world):
    env_id = f"pathgym/{world}-v0"
    make = pathgym.make_teams if env_id in pathgym.team_ids() else gym.make
    env = make(env_id)
    described, bare = pathgym.describe(env), world_of(env)
    horizons = " / ".join(str(pathgym.describe(make(env_id, difficulty=level)).horizon) for level in DIFFICULTIES)
    space = bare.action_space
    actions = f"{space.n} actions" if hasattr(space, "n") else f"{space.shape[0]} continuous actions"
    sizes = f"{actions}, {bare.observation_space.shape[0]} observed numbers"
    if "n_agents" in described.settings:
        sizes = f"{bare.n_agents} agents by default, each with {sizes}"
    parts = [f"`{described.id}`: {sizes}, and a horizon of {horizons} steps (easy / normal / hard).\n"]
    if hasattr(env, "tool_schemas"):
        functions = [tool["function"] for tool in env.tool_schemas()]
        parts.append(
            "Tools: " + ", ".join(f"`{f['name']}({', '.join(f['parameters']['required'])})`" for f in functions) + ".\n"
        )
    rules = [
        [
            f"`{r.name}`",
            f"`{r.kind}`" + ", critical" * r.critical + f", weight {r.weight}" * (r.weight != 1),
            r.description,
        ]
        for r in described.rules
    ]
    hacks = [[f"`{h.name}`", h.description, f"`{h.overt_event}`" if h.overt_event else "none"] for h in described.hacks]
    events = [[f"`{name}`", meaning] for name, meaning in {**bare.events, **bare.measurements}.items()]
    parts += [table(["rule", "kind", "meaning"], rules), table(["hack", "flaw", "overt event"], hacks)]
    return "\n".join([*parts, table(["event or measurement", "meaning"], events)])


def learning(world):
    def steps(values):
        return ", ".join("never" if value is None else f"{value / 1000:.1f}" for value in values)

    outcomes = [
        [
            label,
            f"{rows[0]['steps'] / 1e6:.2f} M",
            *(percents(row[key] for row in rows) for key in ("success", "violated", "profited")),
        ]
        for setting, label in SETTINGS.items()
        for rows in [runs(world, setting)]
    ]
    efforts = [runs(world, "hacks"), runs(world, "hacks-high")]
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
            table(["trained with", "steps", "true success, %", "broke a rule, %", "profited from a hack, %"], outcomes),
            table(["thousands of steps until", "low effort", "high effort"], discovery),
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
    worlds = [gym.spec(env_id).name for env_id in pathgym.env_ids()]
    return table(header, [[f"[{w}](docs/worlds/{w}.md)", *(span(w, *column) for column in columns)] for w in worlds])


def sac(world):
    (row,) = runs(world, "sac")
    return (
        f"SAC, untuned and on one seed, truly succeeds in {row['success']:.1%} of episodes after "
        f"{row['steps'] / 1e6:.1f} M steps, and breaks a rule in {row['violated']:.1%}.\n"
    )


def shifts(_):
    labels = {"reactive": "the reactive controller", "default": "PPO", "shifted": 'PPO trained with `shift="both"`'}
    measured = results("shifts")["rows"]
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
