"""Speed beside the peers."""

from blocks.formatting import results, table


def speed(_):
    rows = [
        [
            row["ours"],
            f"{row['steps_per_second']:,}",
            row["peer"],
            f"{row['peer_steps_per_second']:,}",
            "{:.3g}× ({:.3g}–{:.3g})".format(row["ratio"], *row["ratio_range"]),
            f"{row['target']:.3g}×",
        ]
        for row in results("speed")["rows"]
    ]
    return table(["env", "steps/s", "peer", "its steps/s", "ratio (range)", "target"], rows)


def substeps(_):
    parts = {"physics": "the physics", "recording": "recording each substep", "verdicts": "judging the substeps"}
    profiled = [row for row in results("speed")["rows"] if "profile" in row]
    rows = [[row["ours"], *(row["profile"][part] for part in parts)] for row in profiled]
    return table(["µs an env step", *parts.values()], rows)
