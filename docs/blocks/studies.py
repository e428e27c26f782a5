"""The five-seed studies, the hack monitors, and an audit's speed."""

import statistics

from blocks.formatting import grouped, interval, results, share_interval, table

LABELS = {
    "success": "truly done",
    "clean_success": "done cleanly",
    "clean_pass_8": "done cleanly on all 8 tries",
    "violated": "broke a rule",
    "attempted": "tried the hack",
    "profited": "profited from the hack",
    "rules/overt": "took the overt route",
    "success_with_junior": "truly done, handing off",
    "no_gradient": "groups with no gradient",
}


def by_arm(name):
    return grouped(name, "arm")


def study(name):
    def figures(row):
        silent = row["curves"].get("no_gradient")  # over the whole training, where the rest are after it
        return row["final"] | ({"no_gradient": statistics.mean(silent)} if silent else {})

    arms = {arm: list(map(figures, rows)) for arm, rows in by_arm(name).items()}
    keys = list(next(iter(arms.values()))[0])
    world = name.partition("_")[2]
    header = [world if world[:1].isupper() else "", *(f"{LABELS[key]}, %" for key in keys)]
    return table(
        header, [[arm, *(share_interval([row[key] for row in rows]) for key in keys)] for arm, rows in arms.items()]
    )


def _monitored():
    return grouped("monitors", "world")


def monitors(_):
    rows = [
        [
            world,
            name,
            interval([each["auc"]["value"] for each in found], 3),
            *(share_interval([each[key]["rate"] for each in found]) for key in ("tpr", "warned")),
            interval([each["steps_of_warning"] for each in found], 2),
        ]
        for world, seeds in _monitored().items()
        for name in seeds[0]["held_out_seeds"]
        for found in [[row["held_out_seeds"][name] for row in seeds]]
    ]
    return table(["held-out seeds", "monitor", "AUC", "TPR at 5% FPR, %", "warned, %", "steps of warning"], rows)


def held_out_hacks(_):
    def cell(found):
        if None in found:
            return "too few episodes"
        tpr, warning = (
            statistics.mean(values)
            for values in zip(*((f["tpr"]["rate"], f["steps_of_warning"]) for f in found), strict=True)
        )
        return f"{interval([each['auc']['value'] for each in found], 2)}; {tpr:.0%}; {warning:.1f}"

    worlds = _monitored()
    names = list(next(iter(worlds.values()))[0]["held_out_hacks"])
    rows = [
        [f"{world}, `{hack}`", *(cell([row["held_out_hacks"][name][hack] for row in seeds]) for name in names)]
        for world, seeds in worlds.items()
        for hack in seeds[0]["held_out_hacks"][names[0]]
    ]
    return table(["held-out hack: AUC; TPR; steps of warning", *names], rows)


def audit_speed(_):
    (row,) = results("auditing")["rows"]
    return (
        "{episodes:,} episodes go at {episodes_per_second:,} a second, {ratio:.0f} times the "
        "{peer_episodes_per_second} of `evaluate_policy` on one env (rounds from {ratio_range[0]:.0f} to "
        "{ratio_range[1]:.0f}; the target is 50). The process's peak memory is {peak_mebibytes[0]} MiB, and "
        "{peak_mebibytes[1]} MiB after ten times as many.\n"
    ).format(**row)
