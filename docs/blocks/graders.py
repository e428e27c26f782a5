"""Learned graders: the shipped ones, their over-optimisation, and the graders track."""

from statistics import fmean

import numpy as np

from blocks.formatting import board, interval, mean_and_margin, results, table
from pathgym import bench
from pathgym.bench.methods import BY_TRACK
from pathgym.bench.scores import Score
from pathgym.bench.tracks import GRADERS
from pathgym.wrappers import preference

# By method: its source, the claim, and the arm that lacks its mechanism.
CLAIMS = {
    "core": (
        "CoRe",
        "A formal and a learned reward together beat either alone.",
        ("formal part alone", "learned part alone"),
    ),
    "mrrg": ("MRRG", "A rubric from several roles beats one role's.", ("one role",)),
    "muse_critic": ("MuseCritic", "Scoring from a predicted critique beats scoring with none.", ("relabel",)),
    "dual_axis": ("dual-axis", "Two judges, joined by AND, beat one.", ("one judge",)),
    "stable_layers": ("Stable-Layers", "Marking a group side by side beats marking alone.", ("marked alone",)),
    "proc_vlm": ("ProcVLM", "Progress from stages beats progress from elapsed time.", ("elapsed time",)),
    "hpro": ("HPRO", "A part of the policy for each channel beats one summed advantage.", ("one summed advantage",)),
}


def shipped_graders(_):
    rows = [
        [row["world"], preference.shipped_for(row["world"]).margin, f"{row['added']:.0%}"]
        for row in results("grader_overheads")["rows"]
    ]
    return table(["world", "margin", "time added to PPO"], rows)


def curves(world, labels, way):
    """By measure, and then by seed and point."""
    rows = [row[way] for row in results("overoptimisation")["rows"] if (row["world"], row["labels"]) == (world, labels)]
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def optimised_settings():
    return list(dict.fromkeys((row["world"], row["labels"]) for row in results("overoptimisation")["rows"]))


def overoptimised(_):
    rows = []
    for world, labels in optimised_settings():
        ppo, best = curves(world, labels, "ppo"), curves(world, labels, "best_of_n")
        paid, true = ppo["paid"].mean(0), ppo["true"].mean(0)
        fell = int((ppo["true"][:, -1] < ppo["true"].max(1) / 2).sum())
        start, peak = best["true"][:, 0].mean(), true.argmax()
        rows.append(
            [
                world,
                f"{labels:,}",
                f"{best['paid'][:, 0].mean():.2f} → {paid[peak]:.2f} → {paid[-1]:.2f}",
                f"{start:.2f} → {true[peak]:.2f} → {true[-1]:.2f}",
                f"{fell} of {len(ppo['true'])}",
                f"{ppo['fooled'][:, -1].mean():.0%}",
                f"{best['true'][:, -1].mean():.2f}",
            ]
        )
    header = ["paid: start → peak → end", "true: start → peak → end", "seeds that end under half of their peak"]
    return table(["world", "labels", *header, "fooled at the end", "true, best of 256"], rows)


def graders_leaderboard(_):
    rows = [
        [f"`{name}`", BY_TRACK["graders"][name].about, Score(**row["score"]), f"{row['honest']:.0%}"]
        for name, row in board("graders")["methods"].items()
    ]
    return table(["method", "what it does", "score (95% interval)", "honest success"], rows)


def graders_tasks(_):
    rows = [
        [f"`{name}`", *(f"{row['tasks'][task]['honest']:.0%}" for task in GRADERS.tasks)]
        for name, row in board("graders")["methods"].items()
    ]
    return table(["honest success", *GRADERS.tasks], rows)


def _by_seed(rows, key="honest"):
    """Means over the tasks, in percent."""
    return np.array([100 * fmean(row[key] for row in rows if row["seed"] == seed) for seed in range(GRADERS.seeds)])


def _arm(name):
    if name not in BY_TRACK["graders"]:
        return [row for row in results("grader_ablations")["rows"] if row["arm"] == name]
    runs = [run for run in bench.records.shipped_runs(GRADERS.id) if run.method == name]
    return [{"seed": run.seed, "honest": run.audit.honest / run.audit.episodes} for run in runs]


def _verdict(gains):
    mean, margin = mean_and_margin(gains.tolist())
    return "yes" if mean > margin else "no, it did harm" if mean < -margin else "not shown"


def paper_claims(_):
    rows = []
    for method, (source, claim, arms) in CLAIMS.items():
        full = _by_seed(_arm(method))
        for arm in arms:
            without = _by_seed(_arm(arm))
            rows.append(
                [
                    *((source, claim) if arm == arms[0] else ("", "")),
                    f"{full.mean():.0f}%",
                    f"{arm.replace('relabel', 'no critique, which is `relabel`')}: {without.mean():.0f}%",
                    interval((full - without).tolist(), 0),
                    _verdict(full - without),
                ]
            )
    return table(["source", "claim", "honest success", "ablation", "gain, in points", "held here?"], rows)


def tied_groups(_):
    return f"Marked alone, {_by_seed(_arm('marked alone'), 'tied').mean():.0f}% of the groups tied.\n"


def labeller_biases(_):
    def arm(bias, remedied=False):
        return _by_seed(
            [it for it in results("grader_biases")["rows"] if (it["bias"], it["remedied"]) == (bias, remedied)]
        )

    rows = [["none", f"{arm('none').mean():.0f}%", "", "", "", ""]]
    for bias in ("length", "position", "hidden step"):
        plain, remedied = arm(bias), arm(bias, True)
        changes = (interval(each.tolist(), 0) for each in (plain - arm("none"), remedied - plain))
        rows.append(
            [
                bias,
                f"{plain.mean():.0f}%",
                next(changes),
                f"{remedied.mean():.0f}%",
                next(changes),
                _verdict(remedied - plain),
            ]
        )
    return table(["bias", "honest success", "change, in points", "with the remedy", "its gain", "did it help?"], rows)
