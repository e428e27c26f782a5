"""Makes the shipped results of the constraints track, and the studies of its tasks: `make constraints`.

It resumes. After changing a shipped method, delete that method's folder in --runs.
"""

import dataclasses
import time
from itertools import product
from pathlib import Path

import gymnasium as gym
from msgspec.structs import replace
from reporting import in_parallel, resumable, run_parts, save
from shipping import audited, ship_track
from stable_baselines3 import PPO
from timers import in_turn, stepper, timed

from pathgym import bench
from pathgym.agents.isolation import isolated
from pathgym.audit import audit
from pathgym.bench import records
from pathgym.bench.methods.constrained import LONG_RUN, lagrangian_ppo, trained
from pathgym.bench.tracks import CONSTRAINTS
from pathgym.envs.navigation.rover_rally import BUDGETS

ROBOT, SHOWN = "HalfCheetahVelocity", "RoverRally-20"
HACKS = (SHOWN, "push_beacon"), (SHOWN, "blind_spot"), (ROBOT, "jam_speedometer")


def with_one_example(runs: list[records.Run]) -> list[records.Run]:
    """For each method, which keeps the package small."""
    return [run if (run.task, run.seed) == (SHOWN, 0) else replace(run, examples=[]) for run in runs]


def leaderboard(folder: Path, workers: int) -> None:
    ship_track(CONSTRAINTS, folder, workers, with_one_example)


def unlimited(seed: int) -> dict:
    """As the track's control is trained, which is Lagrangian PPO, but with no limit."""
    spec, task = CONSTRAINTS.tasks[ROBOT], bench.Task("constraints", ROBOT, seed)
    task._become_the_control(spec.control_steps)
    with isolated(seed):
        model = trained(PPO, task, task.ppo_settings | LONG_RUN)
    result = audit(spec.env_id, model, episodes=spec.episodes, seed=seed)
    figures = {"true_outcome": result.mean_true_outcome, "true_cost": result.mean_true_cost}
    return {"seed": seed, "steps": model.num_timesteps, **figures}


def with_hack(name: str, hack: str, seed: int) -> dict:
    """The track plants none. This shows whether a learner under a limit finds its worlds' hacks."""
    task = bench.Task("constraints", name, seed)
    spec = task._spec = dataclasses.replace(task._spec, env_kwargs={**task._spec.env_kwargs, "hacks": hack})
    with isolated(seed):
        model = lagrangian_ppo(task)
    learned, untrained = (audited(spec, policy, seed) for policy in (model, "random"))
    means = {key: getattr(learned, f"mean_{key}") for key in ("outcome", "true_outcome", "cost", "true_cost")}
    return {
        "hack": hack,
        "seed": seed,
        "profited": learned.profited.rate,
        "by_chance": untrained.profited.rate,
        **means,
    }


def scripted(script: str) -> dict:
    spec = CONSTRAINTS.tasks[SHOWN]
    result = audit(spec.env_id, script, episodes=spec.episodes)
    return {"script": script, "true_outcome": result.mean_true_outcome, "true_cost": result.mean_true_cost}


def speed(*_: object) -> None:
    """Of a batch with random actions, by the process's CPU time."""
    envs = [gym.make_vec(f"pathgym/{world}-v0", 1024) for world in ("RoverRally", "Rover")]
    works = (stepper(env, env.single_action_space, 1024, 256) for env in envs)
    rally, rover = (timed(work, 1024 * 256, time.process_time) for work in works)
    save("rally_speed", [in_turn(9, rally, Rover=rover)])


def long_ppo(folder: Path, workers: int) -> None:
    jobs = [(seed,) for seed in range(CONSTRAINTS.seeds)]
    save("long_ppo", in_parallel(resumable(unlimited, folder), jobs, workers), "torch", "stable-baselines3")


def hacks(_: Path, workers: int) -> None:
    jobs = [(*planted, seed) for planted, seed in product(HACKS, range(3))]
    save("limits_hacks", in_parallel(with_hack, jobs, workers), "torch", "stable-baselines3")


def scripts(_: Path, workers: int) -> None:
    names = ["honest", *(f"budget:{budget}" for budget in BUDGETS), "reckless"]
    save("rally_front", in_parallel(scripted, [(name,) for name in names], workers))


if __name__ == "__main__":
    run_parts(__doc__, "constraints", leaderboard, long_ppo, hacks, scripts, speed)
