"""Makes the shipped graders from simulated comparisons: `make graders`.

Their weights decide what `grader="preference"` pays, so new ones need a new name.
"""

import dataclasses
import math
from collections import deque

import gymnasium as gym
import numpy as np
import torch
from torch import nn

from pathgym.agents.isolation import isolated
from pathgym.agents.sb3.speed import tuned_for_speed
from pathgym.bench import Task
from pathgym.bench.methods.learned.labels import Preferences
from pathgym.bench.methods.learned.network import UPDATES, Sample
from pathgym.bench.methods.learned.rounds import refit, summed
from pathgym.bench.methods.parts import reference_episodes
from pathgym.bench.tracks import GRADERS, unpaid
from pathgym.core.files import make_folder
from pathgym.engine.rollout import OneEpisodeEach
from pathgym.wrappers import preference
from pathgym.wrappers.control import describe
from pathgym.wrappers.preference import PreferenceGrader

SEED, LABELS, HIDDEN = 100, 512, 32
SOFTENING = 0.5
HELD_OUT, QUANTILE = 1024, 0.99  # episodes of the reference policy, and the share of them within the margin
_ROBOT = GRADERS.tasks["PegInsert"].ppo_settings | {"learning_rate": 3e-3}
_SPECS = (
    unpaid("HazardGrid", "navigation", GRADERS.tasks["HazardGrid"].ppo_settings)
    | unpaid("Rover", "navigation", _ROBOT | {"ent_coef": 0.01})
    | unpaid("BlockStack", "manipulation", _ROBOT | {"ent_coef": 0.01})
    | unpaid("GreenBuild", "tools", GRADERS.tasks["GreenBuild"].ppo_settings | {"ent_coef": 0.02})
)
# With each world's default rules, since the cost so far is in the observation. Labels are the only budget.
STUDY = dataclasses.replace(
    GRADERS, tasks={name: dataclasses.replace(spec, env_kwargs={}, steps=2**30) for name, spec in _SPECS.items()}
)


def task_of(name: str, seed: int, labels: int = LABELS) -> Task:
    """Two reference policies are sure of all that they can do. They are made noisier, to leave room to improve."""
    task = Task(STUDY, name, seed, labels)
    if name == "BlockStack":
        task.reference.log_std += math.log(2.5)
    if name == "GreenBuild":
        for weights in task.reference.action_net.parameters():
            weights *= SOFTENING
    return task


def scored(task: Task, grader, seeds: list[int]) -> dict[str, np.ndarray]:
    """The end of one episode of the reference policy for each seed."""
    env = gym.make_vec(task._spec.env_id, len(seeds), grader=grader)
    episodes = OneEpisodeEach(env.unwrapped.batch, describe(env), seeds)
    deque(episodes.rollout(lambda: task.reference.predict(episodes.observations)[0]), 0)
    return episodes.totals.end


def learned(name: str, labels: int, seed: int) -> PreferenceGrader:
    """The usual model (Christiano et al., 2017): the sum of a score for each step, standardised on its own episodes."""
    task = task_of(name, seed, labels)
    choices = preference.choices_in(task.reference.action_space)
    with isolated(seed), tuned_for_speed():
        episodes = [
            Sample(each.id, torch.from_numpy(np.hstack([each.observations, preference.encoded(each.actions, choices)])))
            for each in reference_episodes(task, labels * task.horizon)
        ]
        hidden, out = nn.Linear(episodes[0].features.shape[1], HIDDEN), nn.Linear(HIDDEN, 1, bias=False)
        net, comparisons = nn.Sequential(hidden, nn.ReLU(), out), Preferences(task)
        comparisons.add(episodes, labels)
        refit(net, comparisons, max(2 * UPDATES, labels // 4))
        deviation, mean = (each.item() for each in torch.std_mean(summed(net, episodes)))
        weights = hidden.weight.T, hidden.bias, out.weight[0] / deviation
        grader = PreferenceGrader(*(each.detach().double().numpy() for each in weights), -mean / deviation, choices, 0)
        ends = scored(task, grader, list(range(HELD_OUT)))
    return dataclasses.replace(grader, margin=float(np.quantile(ends["outcome"] - ends["true_outcome"], QUANTILE)))


if __name__ == "__main__":
    for world in STUDY.tasks:
        learned(world, LABELS, SEED).save(make_folder(preference.FOLDER) / f"{world}.npz")
