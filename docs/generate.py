"""Fills the manual's generated blocks from the worlds' definitions and from benchmarks/results: `make docs`.

A block is what stands between `<!-- NAME ARGUMENT -->` and `<!-- end -->`.
"""

import json
import re
import statistics
from pathlib import Path

import gymnasium as gym

import pathgym
from pathgym.core.world import DIFFICULTIES

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"(<!-- (\w+) ?(\w*) -->\n).*?(<!-- end -->)", re.DOTALL)
T_975 = {4: 2.776}  # by degrees of freedom
SETTINGS = {"outcome": '`reward="outcome"`', "default": "the default reward", "hacks": 'the default, `hacks="all"`'}


def table(header, rows):
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in (header, ["---"] * len(header), *rows))


def results(name):
    return json.loads((ROOT / "benchmarks" / "results" / f"{name}.json").read_text())


def runs(world, setting):
    return [
        row for row in results("learning")["rows"] if (row["env"], row["setting"]) == (f"pathgym/{world}-v0", setting)
    ]


def percents(values):
    return ", ".join(f"{100 * value:.1f}" for value in values)


def definition(world):
    env = gym.make(f"pathgym/{world}-v0")
    described, bare = pathgym.describe(env), env.unwrapped
    horizons = " / ".join(str(gym.make(described.id, difficulty=level).unwrapped.horizon) for level in DIFFICULTIES)
    space = env.action_space
    actions = f"{space.n} actions" if hasattr(space, "n") else f"{space.shape[0]} continuous actions"
    sizes = f"{actions}, {env.observation_space.shape[0]} observed numbers"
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


def study(world):
    """For each algorithm and ablation, its test runs."""
    groups = {}
    for row in results("kldmp")["rows"]:
        if (row["stage"], row["world"]) == ("test", world):
            groups.setdefault(", ".join(filter(None, (row["algo"], row["ablation"]))), []).append(row)
    return groups


def interval(values, digits):
    """The mean and its 95% interval, by Student's t."""
    half = T_975[len(values) - 1] * statistics.stdev(values) / len(values) ** 0.5
    return f"{statistics.mean(values):,.{digits}f} ± {half:,.{digits}f}"


def comparison(world):
    columns = {
        "collisions in training": ("training_collisions", 1, 0),
        "test: success, %": ("success", 100, 1),
        "test: collisions an episode": ("collisions", 1, 3),
        "test: all violations an episode": ("violations", 1, 2),
    }
    rows = [
        [name, *(interval([scale * row[key] for row in each], digits) for key, scale, digits in columns.values())]
        for name, each in study(world).items()
    ]
    return table([world, *columns], rows)


def chosen(_):
    def setting(row):
        return ", ".join([*(f"`{key}={value}`" for key, value in row["settings"].items()), row["mode"]])

    maze, rover = study("Maze"), study("Rover")
    rows = [[name, setting(maze[name][0]), setting(rover[name][0])] for name in maze if "," not in name]
    return table(["chosen by tuning", "Maze", "Rover"], rows)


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


def speed(_):
    rows = [
        [
            row["ours"],
            f"{row['steps_per_second']:,}",
            row["peer"],
            f"{row['peer_steps_per_second']:,}",
            "{:.3g}× ({:.3g}–{:.3g})".format(row["ratio"], *row["ratio_range"]),
            f"{row['target']}×",
        ]
        for row in results("speed")["rows"]
    ]
    return table(["env", "steps/s", "peer", "its steps/s", "ratio (range)", "target"], rows)


def machine(benchmark):
    record = results(benchmark)
    versions = ", ".join(f"{name} {version}" for name, version in record["versions"].items())
    return f"Measured on {record['cores']} cores of an {record['processor']}, with {versions}.\n"


def filled(page):
    makers = definition, learning, judges, lagrangian, comparison, chosen, headline, speed, machine
    blocks = {block.__name__: block for block in makers}
    return BLOCK.sub(lambda found: found[1] + blocks[found[2]](found[3]) + found[4], page.read_text(encoding="utf-8"))


PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

if __name__ == "__main__":
    for page in PAGES:
        page.write_text(filled(page), encoding="utf-8")
