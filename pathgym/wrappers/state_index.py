"""Shows a finite world as a Markov decision process, for tabular learners."""

import copy
from typing import Any

import gymnasium as gym

from pathgym.core.checks import InputError
from pathgym.wrappers.single import Layer, Step


class StateIndex(Layer):
    """Observations are the world's `state_index`. Goes outside PathPenalty.

    The index does not hold the time, so running out of it is reported as `truncated`, and a learner bootstraps.
    """

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        super().__init__(env)
        world: Any = env.unwrapped
        self._world = world
        if not hasattr(type(self._world), "state_index"):
            raise InputError(f"{type(self._world).__name__} has no state index")
        if not self._world.has_one_instance:
            raise InputError("a state index is of one maze: choose a fixed layout, a map, or num_levels=1")
        sample = copy.deepcopy(self._world)
        sample.reset(seed=0)
        self.observation_space = gym.spaces.Discrete(sample.state_count)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        _, info = self.env.reset(seed=seed, options=options)
        return self._world.state_index, info

    def step(self, action: Any) -> Step:
        _, reward, terminated, truncated, info = self.env.step(action)
        out_of_time = terminated and not info["outcome"]
        return self._world.state_index, reward, terminated and not out_of_time, truncated or out_of_time, info
