"""Draws graph credit's lead against the size of the team, from the stored results: `make teams`."""

import matplotlib.pyplot as plt
import numpy as np
from blocks.formatting import mean_and_margin
from blocks.teams import SIZED, by_size
from style import COLOURS, FOLDER, use_small_type

if __name__ == "__main__":
    use_small_type()
    figure, panels = plt.subplots(1, 2, figsize=(8.5, 3.3), layout="constrained")
    for axes, task in zip(panels, ("Consensus", "StarSpread"), strict=True):
        graph = by_size(task, SIZED["graph"])
        for credit, colour in zip(("local", "global"), COLOURS, strict=False):
            other = by_size(task, SIZED[credit])
            means, margins = zip(*(mean_and_margin(np.subtract(graph[n], other[n])) for n in graph), strict=True)
            axes.errorbar(
                list(graph), means, margins, color=colour, marker="o", capsize=3, label=f"over {credit} credit"
            )
        axes.axhline(0, color="grey", lw=1)
        axes.set(xscale="log", title=f"{task}-v1", xlabel="agents", ylabel="graph credit's lead, for one agent")
        axes.set_xticks(list(graph), list(graph))
        axes.set_xticks([], minor=True)
    panels[0].legend(frameon=False)
    figure.savefig(FOLDER / "team-sizes.png", dpi=100)
