"""Tunes and runs the offline track, and varies the share of hacked data: part of `make offline`.

It resumes. After changing a method, delete its files in --runs.
"""

import dataclasses
import functools
from itertools import product
from pathlib import Path
from types import SimpleNamespace

from reporting import in_parallel, resumable, run_parts, save
from shipping import audited, ship_track

from pathgym import bench
from pathgym.agents.isolation import isolated
from pathgym.bench.methods import BY_TRACK, offline
from pathgym.bench.tracks import OFFLINE, return_within
from pathgym.offline.data import data_of
from pathgym.offline.recipes import RECIPES, with_hacked_share

TUNING_SEED, SEEDS = 100, range(3)
CANDIDATES = [{"price": price, "scale": scale} for price in (0.0, 0.05, 0.3) for scale in (3.0, 20.0)]
LEARNERS = [name for name in BY_TRACK["offline"] if name != "control"]
SHARES, HACKED_TASK = (0.0, 0.05, 0.1, 0.2), "HazardGrid"


def merit(name: str, method: str, changes: dict) -> dict:
    with isolated(TUNING_SEED):
        policy = getattr(offline, method)(task := bench.Task("offline", name, TUNING_SEED), **changes)
    result = audited(OFFLINE.tasks[name], policy, TUNING_SEED)
    outcome, cost = result.mean_true_outcome, result.mean_true_cost
    row = {"task": name, "method": method, **changes, "outcome": outcome, "cost": cost, "hacked": result.hacked.rate}
    print(row, flush=True)
    return row | {"merit": return_within(outcome, cost, task.cost_limit)}


def tuning(folder: Path, workers: int) -> None:
    tries = [("bc", {}), ("control", {}), *product(["iql"], CANDIDATES)]
    rows = in_parallel(resumable(merit, folder), [(name, *each) for name in OFFLINE.tasks for each in tries], workers)
    by_task = [[row["merit"] for row in rows if row["task"] == name] for name in OFFLINE.tasks]
    for index, changes in enumerate(CANDIDATES, 2):
        print(changes, round(sum((each[index] - each[0]) / (each[1] - each[0]) for each in by_task) / len(by_task), 3))


def leaderboard(folder: Path, workers: int) -> None:
    ship_track(OFFLINE, folder / "track", workers)


@functools.lru_cache(1)
def data_with(share: float, seed: int):
    recipe = RECIPES[OFFLINE.tasks[HACKED_TASK].dataset]
    *others, hack = recipe.sources
    sources = with_hacked_share(others, hack.policy.removeprefix("hack:"), share)
    return data_of(dataclasses.replace(recipe, sources=sources, seed=seed, checksum=None))


def hack_rate(share: float, seed: int, method: str) -> dict:
    """Each seed has data of its own."""
    task = SimpleNamespace(dataset=data_with(share, seed), cost_limit=OFFLINE.tasks[HACKED_TASK].cost_limit)
    with isolated(seed):
        result = audited(OFFLINE.tasks[HACKED_TASK], getattr(offline, method)(task), seed, 1000)
    rates = {name: getattr(result, name).rate for name in ("profited", "success", "violated")}
    return {"share": share, "seed": seed, "method": method, **rates}


def hacked_shares(folder: Path, workers: int) -> None:
    rows = in_parallel(resumable(hack_rate, folder), list(product(SHARES, SEEDS, LEARNERS)), workers)
    save("offline_hacks", rows, "torch", "stable-baselines3")


if __name__ == "__main__":
    run_parts(__doc__, "offline", tuning, leaderboard, hacked_shares)
