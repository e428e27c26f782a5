"""What every learner under a limit has: the limit, and the cost of the episodes that it plays."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.callbacks import BaseCallback

from pathgym.agents.learners.signals import ReadsCost
from pathgym.agents.learners.storage import SafelyStored
from pathgym.core import checks
from pathgym.core.vector_info import Info, Mask


def relative_excess(cost: float, limit: float) -> float:
    """From −1 to 1. Early costs can be hundreds of times the limit, and as a difference would swamp the gain."""
    return (cost - limit) / (cost + limit) if cost + limit else 0.0


class UnderLimit(ReadsCost, SafelyStored):
    """A mixin for an SB3 algorithm."""

    cost_limit: float
    _step_costs: NDArray[np.float32]  # of the latest step

    def _set_limit(
        self, policy: object, cost_limit: float, margin: float, episode_steps: int | None, /, **arguments: object
    ) -> None:
        """For the constructor, with all of its arguments."""
        self.cost_limit = checks.number("cost_limit", cost_limit)
        self.margin = checks.number("margin", margin, 0, 1)
        self.episode_steps = None if episode_steps is None else checks.integer("episode_steps", episode_steps, 1)
        self._remember(policy=policy, cost_limit=cost_limit, **arguments)
        self._samples: list[NDArray[np.float64]] = []  # each of an episode's cost and its steps

    @property
    def _aim(self) -> float:
        return (1 - self.margin) * self.cost_limit

    def _setup_learn(
        self, total_timesteps: int, callback: Any = None, reset_num_timesteps: bool = True, *args: Any, **kwargs: Any
    ) -> tuple[int, BaseCallback]:
        if reset_num_timesteps or self._last_obs is None:  # the envs are about to be reset
            self._so_far, self._samples = np.zeros((self.n_envs, 2)), []  # by episode, its cost and its steps
        return super()._setup_learn(total_timesteps, callback, reset_num_timesteps, *args, **kwargs)

    def _update_info_buffer(self, infos: list[Info], dones: Mask | None = None) -> None:
        """SB3 calls this once for each step."""
        super()._update_info_buffer(infos, dones)
        assert dones is not None
        self._step_costs = self._costs_of(infos, dones)
        self._so_far[:, 0] += self._step_costs
        self._so_far[:, 1] += 1
        ended = [self._so_far[row].copy() for row in np.flatnonzero(dones) if "absent" not in infos[row]]
        self._so_far[dones] = 0
        if not self.episode_steps:
            self._samples += ended
            return
        self._samples.append(np.array([self._step_costs.mean(), 1.0]) * self.episode_steps)
        if any(length != self.episode_steps for _, length in ended):
            warnings.warn(
                f"an episode did not last episode_steps={self.episode_steps}, so the limit and ep_cost_mean are of "
                f"{self.episode_steps} steps, and not of an episode; pass episode_steps=None if lengths vary",
                stacklevel=1,
            )

    def _take_means(self) -> tuple[float, float] | None:
        """An episode's mean cost and length since the last call, if there has been any sign of them."""
        if not self._samples:
            return None
        (cost, length), self._samples = np.mean(self._samples, axis=0).tolist(), []
        self.logger.record("rollout/ep_cost_mean", cost)
        return cost, length


class Priced(UnderLimit):
    """A mixin for a learner that charges for cost at a price, which rises while the cost is over the limit."""

    _counters = (*UnderLimit._counters, "multiplier")

    def _set_price(self, multiplier: float, multiplier_rate: float) -> None:
        self.multiplier = checks.number("multiplier", multiplier)
        self.multiplier_rate = checks.positive("multiplier_rate", multiplier_rate)

    def _update_multiplier(self) -> None:
        if means := self._take_means():
            self.multiplier = self._next_multiplier(relative_excess(means[0], self._aim))
        self.logger.record("train/multiplier", self.multiplier)

    def _next_multiplier(self, excess: float) -> float:
        return max(self.multiplier + self.multiplier_rate * excess, 0.0)
