"""Draws the fronts of klDMP and the other Q-learners from benchmarks/results: `make kldmp`."""

from statistics import mean

import matplotlib.pyplot as plt
from blocks.formatting import grouped
from blocks.kldmp import NAMES, column, front
from matplotlib.ticker import LogLocator, NullFormatter
from style import COLOURS, FOLDER

LEARNERS = "Q-learning", "klDMP", "MaxPain", "softDMP", "DQN", "MaxPain, joint backup"
COLOUR = dict(zip(LEARNERS, COLOURS, strict=False))


def draw_search(axes, layout):
    """Each candidate that solved the maze on all of its tuning seeds, and a line under the best of them."""
    for algo, trials in grouped(
        "kldmp_tabular", "algo", stage="tuning", terms="maze", layout=layout, seeds_solved=3
    ).items():
        points = sorted((trial["steps"] / 1000, trial["collisions"]) for trial in trials)
        best = [point for place, point in enumerate(points) if all(point[1] < each[1] for each in points[:place])]
        axes.scatter(*zip(*points, strict=True), s=6, color=COLOUR[algo], alpha=0.3, lw=0)
        axes.step(*zip(*best, strict=True), where="post", marker="o", ms=2, color=COLOUR[algo], label=algo)
    axes.set(title=f"tables on {layout}", xlabel="thousands of steps in training", ylabel="collisions in training")


def draw_front(axes, world, key, label):
    """A line through the means at each weight of the cost, and a dot for each seed."""
    for algo, name in NAMES.items():
        points = [(column(runs, "success", 100), column(runs, key)) for runs in front(world, algo).values()]
        for successes, values in points:
            axes.scatter(successes, values, s=9, color=COLOUR[name], alpha=0.4, lw=0)
        means = ([mean(point[side]) for point in points] for side in range(2))
        axes.plot(*means, marker="o", ms=4, color=COLOUR[name], label=name)
    axes.set(title=f"networks on generated {world}", xlabel="success at test, %", ylabel=label)


def draw():
    figure, panels = plt.subplots(2, 3, figsize=(12, 7), layout="constrained")
    for (search, training, test), layout, world in zip(panels, ("u", "three_rooms"), ("Maze", "Rover"), strict=True):
        draw_search(search, layout)
        draw_front(training, world, "training_collisions", "collisions in training")
        draw_front(test, world, "violations", "violations an episode at test")
    lines = {}
    for axes in panels.flat:
        axes.set_yscale("log")
        axes.yaxis.set(
            major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:,g}", minor_formatter=NullFormatter()
        )
        axes.spines[["top", "right"]].set_visible(False)
        lines |= {line.get_label(): line for line in axes.get_lines()}
    figure.legend(lines.values(), lines, loc="outside upper center", ncols=len(lines), frameon=False)
    figure.savefig(FOLDER / "kldmp.png", dpi=90)


if __name__ == "__main__":
    draw()
