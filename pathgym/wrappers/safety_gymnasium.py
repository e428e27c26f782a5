"""Safety-Gymnasium's six-value step, for code written against it. Nothing that expects five values can go outside."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from pathgym.core.checks import InputError
from pathgym.core.vector_info import Info, Mask, step_values
from pathgym.wrappers.base import Layer, Start

_NO_COST = "SafetyGymnasiumStep needs info['cost']; PathPenalty adds it to any env"


class SafetyGymnasiumStep(Layer):
    """`step` returns `(observation, reward, cost, terminated, truncated, info)`. A step that resets costs 0.

    Args:
        env: One env whose info has a `cost`, as any with a ledger does.

    Raises:
        InputError: It is a vector env, or a step's info has no `cost`.
    """

    def __init__(self, env: gym.Env) -> None:
        if isinstance(env, VectorEnv):
            raise InputError("for a vector env, use pathgym.wrappers.vector.SafetyGymnasiumStep")
        super().__init__(env)
        self._ended = False

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> Start:
        self._ended = False
        return self.env.reset(seed=seed, options=options)

    def step(self, action: object) -> Any:
        observation, reward, terminated, truncated, info = self.env.step(action)
        if "cost" not in info and not self._ended:
            raise InputError(_NO_COST)
        self._ended = bool(terminated or truncated)
        return observation, reward, info.get("cost", 0.0), terminated, truncated, info

    def pathgym_save(self) -> bool:
        """Internal: this wrapper's state, for `pathgym.get_state`."""
        return self._ended

    def pathgym_load(self, saved: bool) -> None:
        """Internal: returns to what `pathgym_save` gave."""
        self._ended = saved


class VectorSafetyGymnasiumStep(VectorWrapper):
    """The six-value step for a vector env. A step that resets costs 0.

    An episode's last cost is kept in any autoreset mode.

    Args:
        env: A vector env whose info has a `cost`.

    Raises:
        InputError: A step's info has no `cost`.
    """

    def __init__(self, env: VectorEnv) -> None:
        super().__init__(env)
        self._ended: Mask = np.zeros(env.num_envs, np.bool_)

    def step(self, actions: object) -> Any:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        costs = step_values(info).get("cost")
        if costs is None and not self._ended.all():
            raise InputError(_NO_COST)
        self._ended = terminated | truncated
        costs = np.zeros(self.num_envs) if costs is None else costs.astype(np.float64)
        return observations, rewards, costs, terminated, truncated, info

    def pathgym_save(self) -> Mask:
        """Internal: this wrapper's state, for `pathgym.get_state`."""
        return self._ended

    def pathgym_load(self, saved: Mask) -> None:
        """Internal: returns to what `pathgym_save` gave."""
        self._ended = saved
