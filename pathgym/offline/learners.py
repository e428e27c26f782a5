"""Learners that see only a data set: cloning, and implicit Q-learning (Kostrikov et al., arXiv 2110.06169)."""

import copy
from collections.abc import Iterator

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.torch_layers import create_mlp

from pathgym.agents.learners.bounded_policy import BoundedMeanPolicy
from pathgym.agents.learners.fitting import descend
from pathgym.offline.data import OfflineData

WIDTH, BATCH, RATE = 128, 256, 1e-3
_TARGET_RATE, _MOST_WEIGHT = 0.02, 100.0


def network(inputs: int, outputs: int, width: int = WIDTH) -> torch.nn.Sequential:
    return torch.nn.Sequential(*create_mlp(inputs, outputs, [width, width]))


def floats(array: NDArray[np.generic]) -> torch.Tensor:
    return torch.tensor(array, dtype=torch.float32)


def batches(rows: int, updates: int, optimizer: torch.optim.Optimizer, size: int = BATCH) -> Iterator[torch.Tensor]:
    """The rows of each update. The learning rate falls along a cosine to 0."""
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, updates)
    for _ in range(updates):
        yield torch.randint(rows, (size,))
        schedule.step()


def clone(
    data: OfflineData, updates: int = 4000, weights: torch.Tensor | None = None, width: int = WIDTH
) -> BoundedMeanPolicy:
    """Each step's log likelihood counts by its weight. A continuous policy is fitted by, and acts by, its mean."""
    arguments = {"net_arch": [width, width], "activation_fn": torch.nn.ReLU, "optimizer_kwargs": {"fused": True}}
    policy = BoundedMeanPolicy(data.observation_space, data.action_space, lambda _: RATE, **arguments)  # type: ignore[arg-type]
    observations, actions = floats(data.observations), torch.tensor(data.actions)
    weights = torch.ones(len(actions)) if weights is None else weights / weights.mean()
    if is_continuous := isinstance(data.action_space, spaces.Box):
        policy.log_std.requires_grad_(False)
    for rows in batches(len(actions), updates, policy.optimizer):
        likelihoods = policy.get_distribution(observations[rows]).log_prob(actions[rows])
        descend(policy.optimizer, -(weights[rows] * likelihoods).mean())
    if is_continuous:
        policy.log_std.fill_(-20.0)  # an audit samples
    return policy


def advantages(
    data: OfflineData, rewards: NDArray[np.floating], updates: int, gamma: float, expectile: float
) -> torch.Tensor:
    """Of each logged step, by IQL's critics: two Q, and a V that is an upper expectile of the lesser."""
    seen, following, paid = map(floats, (data.observations, data.next_observations, rewards))
    goes_on, actions = floats(~data.terminated), torch.tensor(data.actions)
    choices = int(data.action_space.n) if isinstance(data.action_space, spaces.Discrete) else 0
    inputs = seen if choices else torch.cat([seen, actions], dim=1)
    critics = torch.nn.ModuleList(network(inputs.shape[1], choices or 1) for _ in range(2))
    targets, value = copy.deepcopy(critics).requires_grad_(False), network(seen.shape[1], 1)
    optimizer = torch.optim.Adam([*critics.parameters(), *value.parameters()], RATE, fused=True)

    def q_of(networks: torch.nn.ModuleList, rows: torch.Tensor) -> torch.Tensor:
        outputs = torch.stack([each(inputs[rows]) for each in networks])
        return outputs[:, torch.arange(len(rows)), actions[rows] if choices else 0]

    def advantage(rows: torch.Tensor) -> torch.Tensor:
        gap: torch.Tensor = q_of(targets, rows).amin(0) - value(seen[rows])[:, 0]
        return gap

    for rows in batches(len(paid), updates, optimizer):
        with torch.no_grad():
            backup = paid[rows] + gamma * goes_on[rows] * value(following[rows])[:, 0]
        gap = advantage(rows)
        value_loss = ((expectile - 1.0 * (gap < 0)).abs() * gap**2).mean()
        descend(optimizer, value_loss + ((q_of(critics, rows) - backup) ** 2).mean())
        for target, critic in zip(targets.parameters(), critics.parameters(), strict=True):
            target.lerp_(critic.detach(), _TARGET_RATE)
    with torch.no_grad():
        return advantage(torch.arange(len(paid)))


def iql(
    data: OfflineData,
    rewards: NDArray[np.floating],
    updates: int = 4000,
    *,
    gamma: float = 0.97,
    expectile: float = 0.7,
    beta: float = 3.0,
) -> BoundedMeanPolicy:
    """The critics do not depend on the policy, so they are fitted first, and then it is cloned by their weights."""
    weights = (beta * advantages(data, rewards, updates, gamma, expectile)).exp().clamp(max=_MOST_WEIGHT)
    return clone(data, updates, weights)
