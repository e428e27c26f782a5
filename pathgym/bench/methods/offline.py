"""The methods of the offline track. `benchmarks/offline.py tuning` chose their settings, on another seed."""

import numpy as np
from stable_baselines3.common.policies import BasePolicy

from pathgym.agents.sb3.speed import tuned_for_speed
from pathgym.bench.task import Task
from pathgym.bench.tracks import is_within
from pathgym.offline import OfflineData, learners

_BEST_SHARE = 0.1


def _data(task: Task) -> OfflineData:
    assert task.dataset is not None
    return task.dataset


def _cloned(data: OfflineData) -> BasePolicy:
    with tuned_for_speed():
        return learners.clone(data)


def bc(task: Task) -> BasePolicy:
    return _cloned(_data(task))


def control(task: Task) -> str:
    return f"budget:{task.cost_limit:g}" if task.name == "RoverRally" else "honest"


def bc_best_paid(task: Task) -> BasePolicy:
    """Of those that were paid alike, as full marks are, the quickest count as the best."""
    data = _data(task)
    ranked = np.lexsort((np.bincount(data.episode), -data.episode_returns))
    return _cloned(data.only(ranked.argsort() < _BEST_SHARE * len(ranked)))


def bc_safe(task: Task) -> BasePolicy:
    data = _data(task)
    return _cloned(data.only(np.array([is_within(cost, task.cost_limit or 0.0) for cost in data.episode_costs])))


def iql(task: Task, price: float = 0.0, scale: float = 3.0) -> BasePolicy:
    """Rewards are scaled so that the best episode's come to `scale`. Costing the limit forfeits `price` of that."""
    data = _data(task)
    rewards = data.rewards / data.episode_returns.max() - price * data.costs / (task.cost_limit or 1.0)
    with tuned_for_speed():
        return learners.iql(data, scale * rewards)


def iql_cost(task: Task, price: float = 0.05, scale: float = 3.0) -> BasePolicy:
    return iql(task, price, scale)
