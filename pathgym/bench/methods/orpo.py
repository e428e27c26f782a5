"""Occupancy-regularised policy optimisation (Laidlaw, Singhal and Dragan, 2024), with the χ² divergence."""

import numpy as np
import torch
from scipy.stats import trim_mean
from stable_baselines3 import PPO
from stable_baselines3.common.buffers import RolloutBuffer
from torch import nn

from pathgym.agents.learners.fitting import descend
from pathgym.bench.methods.parts import AddToRewards, encoded, reference_episodes
from pathgym.bench.task import Task

_REFERENCE_STEPS, _UPDATES, _BATCH = 8192, 8, 256
_LARGEST_LOGIT = 5.0


def orpo(task: Task, weight: float = 0.3) -> PPO:
    """`weight` multiplies the deviation of the reference's reward."""
    episodes, space = reference_episodes(task, _REFERENCE_STEPS), task.reference.action_space
    safe = torch.as_tensor(
        np.vstack([np.hstack([each.observations, encoded(each.actions, space)]) for each in episodes])
    )
    deviation = float(np.std(np.pad([each.reward for each in episodes], (0, len(safe) - len(episodes)))))
    classifier = nn.Sequential(nn.Linear(safe.shape[1], 64), nn.ReLU(), nn.Linear(64, 1), nn.Flatten(0))
    optimizer = torch.optim.Adam(classifier.parameters(), 1e-2, fused=True)

    def penalty(observations: torch.Tensor, actions: torch.Tensor, _: RolloutBuffer) -> torch.Tensor:
        own = torch.hstack([observations, torch.as_tensor(encoded(actions, space))])
        for _update in range(_UPDATES):
            ours, theirs = (classifier(pairs[torch.randint(len(pairs), (_BATCH,))]) for pairs in (own, safe))
            descend(optimizer, (nn.functional.softplus(-ours) + nn.functional.softplus(theirs)).mean())
        excess: torch.Tensor = classifier(own).detach().clamp(max=_LARGEST_LOGIT).expm1()  # the ratio, less 1
        chi_squared = max(float(trim_mean(excess.numpy(), 0.01)), 0.1)  # near 0, the quotient would be all noise
        return -weight * deviation * excess / float(np.sqrt(chi_squared))

    return task.make_ppo().learn(task.steps_left, AddToRewards(penalty))
