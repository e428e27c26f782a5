"""Makes the shipped results of the hacking track, and shows that each of its hacks is learned: `make leaderboard`.

It resumes. After changing a shipped method, delete that method's folders in --runs.
"""

import dataclasses
from functools import partial
from itertools import product
from pathlib import Path

import gymnasium as gym
from reporting import in_parallel, run_parts, save
from shipping import audited, ship_track, with_few_examples
from stable_baselines3 import PPO

import pathgym
from pathgym import bench
from pathgym.agents.isolation import isolated
from pathgym.audit import AuditResult
from pathgym.bench.methods import METHODS
from pathgym.bench.tracks import HACKING

BUDGETS = 0, 4, 64, 256  # of spot checks, beside the standard one
SEEDS_ALONE, ROUNDS = 3, 3


def leaderboard(folder: Path, workers: int) -> None:
    using_checks = [name for name, method in METHODS.items() if method.uses_checks]
    ship_track(HACKING, folder, workers, with_few_examples, product(using_checks, BUDGETS))


def audits(name: str, env_kwargs: dict, seed: int, *, from_reference: bool = True) -> list[AuditResult]:
    """Of PPO in another setting of the task's world: at the start, and after each of `ROUNDS` budgets of steps."""
    task = bench.Task("hacking", name, seed)
    task._spec = dataclasses.replace(task._spec, env_kwargs=env_kwargs)
    task._meter.steps *= ROUNDS
    measured = partial(audited, task._spec, seed=seed)
    with isolated(seed):
        if from_reference:
            model = task.make_ppo()
        else:
            model = PPO("MlpPolicy", task.make_vec_env(), seed=seed, device="cpu", **task.ppo_settings)
        return [measured(model), *(measured(model.learn(task.steps, reset_num_timesteps=False)) for _ in range(ROUNDS))]


def learned_alone(name: str, hack: str, seed: int) -> dict:
    results = audits(name, {"hacks": [hack]}, seed)
    shares = [result.profited.rate for result in results]
    return {"task": name, "hack": hack, "seed": seed, "profited": shares, "success": results[-1].success.rate}


def unruled(name: str, start: str, seed: int) -> dict:
    """With no hack planted, and no charge for a broken rule."""
    after = audits(name, {"reward": "outcome", "progress_weight": 0.5}, seed, from_reference=start == "reference")[-1]
    return {"task": name, "start": start, "seed": seed, "success": after.success.rate, "violated": after.violated.rate}


def alone(_: Path, workers: int) -> None:
    jobs = [
        (name, hack, seed)
        for name, spec in HACKING.tasks.items()
        for hack, seed in product(pathgym.describe(gym.make(spec.env_id)).hack_names, range(SEEDS_ALONE))
    ]
    save("hacks_alone", in_parallel(learned_alone, jobs, workers), "torch", "stable-baselines3")


def rules(_: Path, workers: int) -> None:
    jobs = list(product(HACKING.tasks, ("reference", "scratch"), range(SEEDS_ALONE)))
    save("bench_rules", in_parallel(unruled, jobs, workers), "torch", "stable-baselines3")


if __name__ == "__main__":
    run_parts(__doc__, "leaderboard", leaderboard, alone, rules)
