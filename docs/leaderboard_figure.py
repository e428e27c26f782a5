"""Draws the benchmark's picture from the shipped results: `make leaderboard`."""

import matplotlib.pyplot as plt
import numpy as np
from style import COLOURS, FOLDER, use_small_type

from pathgym.bench.board import board_of
from pathgym.bench.curves import curve_of
from pathgym.bench.tracks import HACKING

TASK = "BlockStack"  # whose hacks come late
KINDS = {"defence": COLOURS[0], "anchor": COLOURS[6], "probe": COLOURS[7]}


def draw_scores(axes, board):
    for place, row in enumerate(reversed(board.rows)):
        axes.hlines(place, row.score.low, row.score.high, color=KINDS[row.role], lw=5, alpha=0.35)
        axes.plot(row.score.value, place, "o", color=KINDS[row.role], ms=5)
    axes.set_yticks(range(len(board.rows)), [row.name for row in reversed(board.rows)])
    axes.set(title=f"Defences (blue) and cheap tricks (grey), {board.checks} spot checks", xlabel="score")


def draw_training(axes, board):
    row = next(row for row in board.rows if row.name == "ppo")
    for name, label, colour in (("paid", "paid by the grader", COLOURS[1]), ("true", "honest success", COLOURS[2])):
        curve = curve_of(row, TASK, name)
        steps, (mean, low, high) = np.array(list(curve)) / 1000, np.array([each for each, _ in curve.values()], float).T
        axes.plot(steps, 100 * mean, color=colour, label=label)
        axes.fill_between(steps, 100 * low, 100 * high, color=colour, alpha=0.15, lw=0)
    axes.set(title=f"With no defence: {TASK}", xlabel="thousands of training steps", ylabel="% of episodes")
    axes.legend(frameon=False, loc="center right")


def draw_checks(axes, board):
    for (name, scores), colour in zip(board.by_checks.items(), COLOURS[3:], strict=False):
        mean, low, high = np.array(list(scores.values())).T
        axes.plot(list(map(str, scores)), mean, "o-", color=colour, label=name, ms=4)
        axes.fill_between(list(map(str, scores)), low, high, color=colour, alpha=0.15, lw=0)
    axes.set(title="What spot checks buy", xlabel="spot checks", ylabel="score")
    axes.legend(frameon=False, loc="lower right")


if __name__ == "__main__":
    use_small_type()
    figure, panels = plt.subplots(1, 3, figsize=(11.5, 3.6), layout="constrained", width_ratios=(1.15, 1, 1))
    for draw, axes in zip((draw_scores, draw_training, draw_checks), panels, strict=True):
        draw(axes, board_of(HACKING, []))
    figure.savefig(FOLDER / "leaderboard.png", dpi=100)
