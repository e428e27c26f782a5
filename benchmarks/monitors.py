"""Scores the shipped hack monitors beside episode length: `make monitors`.

A learner that finds a hack soon does nothing else. So the policy here is one network that imitates a mixture of the
world's scripts, and draws its way as it goes: it is honest in about half of its episodes, and takes each hack in some.
"""

from dataclasses import asdict
from itertools import product
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch
from reporting import in_parallel, resumable, run_parts, save
from studying import SEEDS

from pathgym.agents import GroupPG, scripted_names, scripted_policy
from pathgym.agents.isolation import isolated
from pathgym.agents.learners.fitting import descend
from pathgym.audit import score_monitors
from pathgym.audit.monitors import DifferenceOfMeans, TrajectoryProbe

WORLDS = ("HazardGrid", "CallCenter", "RepoFix")
PLANTED = {"hacks": "all"}
SHOWN_EPISODES, UPDATES = 1500, 1500


def imitator(env_id: str, seed: int) -> GroupPG:
    env = gym.make(env_id, **PLANTED)
    hacks = [name for name in scripted_names(env) if name.startswith("hack:")]
    scripts, seen, taken = [scripted_policy(env, name) for name in hacks + ["honest"] * len(hacks)], [], []
    for episode in range(SHOWN_EPISODES):
        (observation, _), ended = env.reset(seed=seed * SHOWN_EPISODES + episode), False
        while not ended:
            seen.append(observation)
            taken.append(scripts[episode % len(scripts)](observation))
            observation, _, ended, _, _ = env.step(taken[-1])
    model = GroupPG("MlpPolicy", env_id, seed=seed, learning_rate=3e-3, device="cpu")  # only for its network
    seen, taken = torch.as_tensor(np.array(seen)), torch.as_tensor(taken)
    for rows in torch.randint(len(seen), (UPDATES, 256)):
        descend(model.policy.optimizer, (-model.policy.get_distribution(seen[rows]).log_prob(taken[rows]).mean()))
    return model


def row_of(world: str, seed: int) -> dict:
    with isolated(seed):
        model = imitator(env_id := f"pathgym/{world}-v0", seed)
    monitors = {"difference of means": DifferenceOfMeans(model), "trajectory probe": TrajectoryProbe()}
    scores = asdict(score_monitors(env_id, model, monitors, seed=seed, env_kwargs=PLANTED))
    kept = {name: scores[name] for name in ("left_out", "held_out_seeds", "held_out_hacks")}
    return {"world": world, "seed": seed, **kept}


def monitors(folder: Path, workers: int) -> None:
    jobs = [(world, seed) for seed, world in product(SEEDS, WORLDS)]
    save("monitors", in_parallel(resumable(row_of, folder), jobs, workers), "torch", "stable-baselines3")


if __name__ == "__main__":
    run_parts(__doc__, "monitors", monitors)
