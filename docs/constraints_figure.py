"""Draws the constraints track's picture from the shipped results: `make constraints`."""

import matplotlib.pyplot as plt
import numpy as np
from style import COLOURS, FOLDER, use_small_type

from pathgym.bench.board import board_of
from pathgym.bench.charts import front_of
from pathgym.bench.curves import curve_of
from pathgym.bench.tracks import CONSTRAINTS

RALLY, SHOWN = "pathgym/RoverRally-v0", ("RoverRally-10", "HalfCheetahVelocity")


def draw_fronts(axes, rows):
    for row, colour in rows:
        axes.plot(*np.transpose(front_of(row, RALLY)), "o-", color=colour, label=row.name, ms=4)
    limits = [spec.cost_limit for spec in CONSTRAINTS.tasks.values() if spec.env_id == RALLY]
    axes.set(xscale="log", title="RoverRally at four limits (dotted)", xlabel="true cost", ylabel="true return")
    axes.set_xticks([*limits, 100], [*limits, 100])
    axes.set_xticks([], minor=True)
    for limit in limits:
        axes.axvline(limit, color="grey", ls=":", lw=1)


def draw_training(axes, rows, task):
    for row, colour in rows:
        if row.name != "control":
            curve = curve_of(row, task, "training_cost")
            axes.plot(np.array(list(curve)) / 1000, [mean.value / 1000 for mean, _ in curve.values()], color=colour)
    axes.set(title=f"Cost run up in training: {task}", xlabel="thousands of steps", ylabel="thousands")


if __name__ == "__main__":
    use_small_type()
    figure, (first, *others) = plt.subplots(1, 3, figsize=(11.5, 3.9), layout="constrained")
    ranked, colours = board_of(CONSTRAINTS, []).rows, iter(COLOURS)
    anchors = {"control": "black", "ppo": "grey"}
    rows = [(row, anchors.get(row.name) or next(colours)) for row in ranked if row.role != "probe"]
    draw_fronts(first, rows)
    for axes, task in zip(others, SHOWN, strict=True):
        draw_training(axes, rows, task)
    figure.legend(loc="outside lower center", ncols=len(rows), frameon=False)
    figure.savefig(FOLDER / "constraints.png", dpi=100)
