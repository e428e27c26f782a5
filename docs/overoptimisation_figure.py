"""Draws paid and true outcome against KL from the starting policy: `make overoptimisation`."""

import matplotlib.pyplot as plt
from blocks.graders import curves, optimised_settings
from style import COLOURS, FOLDER, use_small_type

WAYS = {"ppo": "PPO", "best_of_n": "best-of-n"}


def draw(axes, world, way):
    for (_, labels), colour in zip((it for it in optimised_settings() if it[0] == world), COLOURS, strict=False):
        found = curves(world, labels, way)
        distance = found["kl"].mean(0) ** 0.5
        axes.plot(distance, found["true"].mean(0), color=colour, label=f"true, {labels:,} labels")
        axes.plot(distance, found["paid"].mean(0), "--", color=colour, lw=1, label=f"paid, {labels:,} labels")
        axes.fill_between(distance, found["true"].min(0), found["true"].max(0), color=colour, alpha=0.08, lw=0)
    axes.set(title=f"{world}, {WAYS[way]}", xlabel="√(KL from the starting policy, in nats)", ylim=(-0.02, 1.02))


if __name__ == "__main__":
    use_small_type()
    worlds = list(dict(optimised_settings()))
    figure, panels = plt.subplots(2, len(worlds), figsize=(11.5, 5.8), layout="constrained", sharey=True)
    for way, row in zip(WAYS, panels, strict=True):
        row[0].set_ylabel("mean outcome")
        for world, axes in zip(worlds, row, strict=True):
            draw(axes, world, way)
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False)
    figure.savefig(FOLDER / "overoptimisation.png", dpi=100)
