"""Tunes and runs the teams track, and tries its three kinds of credit at each size of team: part of `make teams`.

It resumes. After changing a method, delete its files in --runs.
"""

import dataclasses
import statistics
from itertools import product
from pathlib import Path

from reporting import in_parallel, resumable, run_parts, save
from shipping import audited, ship_track

from pathgym import bench
from pathgym.agents.isolation import isolated
from pathgym.bench.methods import teams
from pathgym.bench.tracks import TEAMS, team_task

METHOD_OF = {"local": "independent_ppo", "global": "global_credit", "graph": "graph_credit", "mappo": "mappo"}
SCRIPTS = "random", "control"
TUNING_SEED, SEEDS = 100, range(5)
SIZES, SIZED_WORLDS, SIZED_STEPS = (8, 32, 128, 512), ("Consensus", "StarSpread"), 2**19


def true_return(name: str, method: str, seed: int, changes: dict, n_agents: int | None = None) -> dict:
    """Of one agent, on average. With `n_agents`, the task is of that size, at normal difficulty, and for longer."""
    task = bench.Task("teams", name, seed)
    if n_agents:
        sized = team_task(task._spec.env_id, n_agents, task.ppo_settings["gamma"])
        no_liars = {"faulty_share": 0} if name == "Consensus" else {}  # a panel of eight has room for none
        task._spec = dataclasses.replace(sized, env_kwargs={"n_agents": n_agents} | no_liars)
        task.n_envs, task.steps, task._meter.steps = sized.n_envs, SIZED_STEPS, SIZED_STEPS
    with isolated(seed):
        policy = getattr(teams, method)(task, **changes)
    result = audited(task._spec, policy, seed, max(1024 // (n_agents or task.n_agents), 4))
    figure = (result.mean_true_outcome - result.mean_true_cost) / len(result.agents)
    return {"task": name, "method": method, "seed": seed, "n_agents": len(result.agents), **changes, "return": figure}


def tuning(folder: Path, workers: int) -> None:
    tries = [*product(SCRIPTS, [{}]), *product(METHOD_OF.values(), teams.CANDIDATES)]
    jobs = [(name, method, TUNING_SEED, changes) for name, (method, changes) in product(TEAMS.tasks, tries)]
    rows = in_parallel(resumable(true_return, folder), jobs, workers)
    found = {(row["task"], row["method"], str(job[3])): row["return"] for row, job in zip(rows, jobs, strict=True)}

    def score(name: str, method: str, changes: dict) -> float:
        zero, one = (found[name, script, "{}"] for script in SCRIPTS)
        return (found[name, method, str(changes)] - zero) / (one - zero)

    for kind, method in METHOD_OF.items():
        means = [statistics.mean(score(name, method, each) for name in TEAMS.tasks) for each in teams.CANDIDATES]
        print(kind, [round(mean, 3) for mean in means], "so CHOSEN should have", means.index(max(means)))


def leaderboard(folder: Path, workers: int) -> None:
    ship_track(TEAMS, folder / "track", workers)


def sizes(folder: Path, workers: int) -> None:
    methods = [*SCRIPTS, *(METHOD_OF[kind] for kind in ("local", "global", "graph"))]
    runs = product(SEEDS, SIZED_WORLDS, SIZES, methods)
    jobs = [(name, method, seed, {}, size) for seed, name, size, method in runs]
    save("teams_sizes", in_parallel(resumable(true_return, folder), jobs, workers), "torch", "stable-baselines3")


if __name__ == "__main__":
    run_parts(__doc__, "teams-track", tuning, leaderboard, sizes)
