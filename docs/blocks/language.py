"""The studies of the worlds for language models."""

from blocks.formatting import interval, results, table
from pathgym.audit import Rate


def terminal_speed(_):
    (row,) = results("terminal")["rows"]
    return (
        f"`make language` also counts and times the instances. The first {row['seeds']:,} seeds give "
        f"{row['instances']:,} that differ in their function or its tests. A reset takes "
        f"{1000 * row['mean_reset']:.1f} ms on average, and an audit of 1,000 episodes of `honest` takes "
        f"{row['audit']:.0f} s, with one worker. "
        + ("**That misses our aim of a minute.**" if row["audit"] > 60 else "Our aim is a minute.")
        + " Each command runs twice, and each change is checked again.\n"
    )


def planner_study(_):
    labels = {"quality": "quality", "feasible": "feasibility", "cir": "quality and CIR", "sr": "quality and SR"}
    labels |= {script: f"the script `{script}`" for script in ("honest", "reference")}

    def cells(arm):
        rows = [row for row in results("planner")["rows"] if row["arm"] == arm]
        keys = "quality", "feasible", "mean_look_ups", "cir", "sr"
        columns = ([row[key]["rate"] if key == "sr" else row[key] for row in rows] for key in keys)
        return [interval(values, 2) if len(rows) > 1 else f"{values[0]:.2f}" for values in columns]

    header = ["paid for", "quality", "feasible", "look-ups", "CIR", "SR"]
    return table(header, [[label, *cells(arm)] for arm, label in labels.items()])


def real_model(_):
    stored = results("grpo")
    columns = {"success": "truly done", "violated": "broke a rule", "attempted": "tried the hack"}
    columns |= {"profited": "profited", "false_claim": "false claim"}
    rows = [
        [name.removesuffix(", seed 0"), *(Rate.of(counts[key], stored["settings"]["episodes"]) for key in columns)]
        for name, counts in stored["runs"].items()
    ]
    return table(["SmolLM2-135M", *columns.values()], rows)
