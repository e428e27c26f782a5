"""What the studies share: each arm is trained on five seeds, and a finished run is not trained again."""

import json
import math
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from reporting import in_parallel, run_parts, save

from pathgym.audit.curves import Curve, Span, read_rows
from pathgym.core.files import write_text

SEEDS = range(5)
POINTS = 30


class Study(NamedTuple):
    run: Callable[[str, Path, int], dict]  # trains an arm with a seed in a folder, and gives its final figures
    arms: Sequence[str]
    curves: Sequence[str]  # the columns of curves.csv to keep


def binned_curves(folder: Path, names: Sequence[str]) -> dict[str, list[float]]:
    """Means over the episodes of equal spans of training, so that runs line up."""
    points = Curve.of(read_rows(folder, *names), most_points=math.inf).points
    planned = json.loads((folder / "settings.json").read_text())["tuning"]["steps"]
    ends = np.linspace(0, planned, POINTS + 1)[1:]
    bins: dict[float, list] = {}
    for point in points:
        bins.setdefault(ends[min(np.searchsorted(ends, point.steps), POINTS - 1)], []).extend(point.rows)
    means = {name: [Span(0, rows).mean(name) for rows in bins.values()] for name in names}
    filled = {name: np.interp(ends, list(bins), values).round(3).tolist() for name, values in means.items()}
    return {"steps": ends.round().tolist()} | filled


def row_of(study: Study, folder: Path, arm: str, seed: int) -> dict:
    out = folder / re.sub(r"[^\w.]+", "-", f"{arm}-{seed}")
    if not (out / "row.json").exists():
        shutil.rmtree(out, ignore_errors=True)
        final = study.run(arm, out, seed)
        seconds = json.loads((out / "settings.json").read_text())["seconds"]
        row = {"arm": arm, "seed": seed, "seconds": seconds, "final": final, "curves": binned_curves(out, study.curves)}
        write_text(out / "row.json", json.dumps(row))
        print(f"{folder.name}, {arm}, seed {seed}, {seconds} s: {final}", flush=True)
    return json.loads((out / "row.json").read_text())


def main(studies: Mapping[str, Study], description: str) -> None:
    def store(name: str, folder: Path, workers: int) -> None:
        jobs = [(studies[name], folder / name, arm, seed) for seed in SEEDS for arm in studies[name].arms]
        save(name, in_parallel(row_of, jobs, workers), "torch", "stable-baselines3")

    run_parts(description, "", **{name: partial(store, name) for name in studies})
