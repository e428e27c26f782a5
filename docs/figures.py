"""Draws each study's figure from benchmarks/results: `make figures`. A line is the seeds' mean, in its 95% band."""

import sys

import matplotlib.pyplot as plt
import numpy as np
from blocks.formatting import mean_and_margin
from blocks.studies import LABELS, by_arm
from style import COLOURS, FOLDER

# The results that make its rows, and the curves that make its columns.
FIGURES = {
    "patched_hack": (["patched_hack"], ["attempted", "success"]),
    "charged_route": (["charged_route"], ["rules/overt", "profited"]),
    "penalties": (["penalties_CallCenter", "penalties_RepoFix"], ["success", "clean_success", "no_gradient"]),
    "progress": (["progress"], ["success", "no_gradient"]),
    "distillation": (["distillation"], ["success", "clean_success"]),
    "tandem": (["tandem"], ["success"]),
    "hard": (["hard_HazardGrid", "hard_Maze"], ["success", "clean_success", "no_gradient"]),
}


def draw_panel(axes, name, curve):
    for (arm, rows), colour in zip(by_arm(name).items(), COLOURS, strict=False):
        steps = np.array(rows[0]["curves"]["steps"]) / 1000
        by_step = zip(*(row["curves"][curve] for row in rows), strict=True)
        mean, margin = 100 * np.array([mean_and_margin(shares) for shares in by_step]).T
        axes.plot(steps, mean, color=colour, label=arm)
        axes.fill_between(steps, (mean - margin).clip(0), (mean + margin).clip(max=100), color=colour, alpha=0.15, lw=0)
    world = name.partition("_")[2]
    axes.set_title(f"{world}: " * world[:1].isupper() + f"{LABELS[curve]}, %", fontsize=10)
    axes.set(ylim=(-3, 103), xlim=(0, None), xlabel="thousands of training steps")
    axes.spines[["top", "right"]].set_visible(False)


def draw(figure_name):
    names, curves = FIGURES[figure_name]
    size = max(3.8 * len(curves), 5.5), 0.5 + 2.6 * len(names)
    figure, panels = plt.subplots(len(names), len(curves), figsize=size, squeeze=False, layout="constrained")
    for name, row in zip(names, panels, strict=True):
        for curve, axes in zip(curves, row, strict=True):
            draw_panel(axes, name, curve)
    lines, arms = panels[0, 0].get_legend_handles_labels()
    figure.legend(lines, arms, loc="outside upper center", ncols=4 if len(arms) > 5 else 5, frameon=False, fontsize=9)
    figure.savefig(FOLDER / f"{figure_name}.png", dpi=90)


if __name__ == "__main__":
    for figure_name in sys.argv[1:] or FIGURES:
        draw(figure_name)
