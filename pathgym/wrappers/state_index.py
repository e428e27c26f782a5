"""Shows a finite world as a Markov decision process, for tabular learners."""

import copy
from typing import Any

import gymnasium as gym

from pathgym.core.checks import InputError
from pathgym.core.vector_info import Info
from pathgym.wrappers.base import Layer, Start, Step
from pathgym.wrappers.hacks.protocol import is_under_hacks
from pathgym.wrappers.layers import layers
from pathgym.wrappers.saving import Stateless
from pathgym.wrappers.scorer import Scorer


class StateIndex(Layer, Stateless):
    """Observations are the world's `state_index`. Goes outside PathPenalty.

    The index does not hold the time, so running out of it is reported as `truncated`, and a learner bootstraps.

    Args:
        env: A finite world of one instance, such as a Maze with a fixed layout, with its ledger.

    Raises:
        InputError: The world has no index, has many instances, or is under hack wrappers.
    """

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        world: Any = env.unwrapped
        self._world = world
        if not hasattr(type(self._world), "state_index"):
            raise InputError(f"{type(self._world).__name__} has no state index")
        if not self._world.has_one_instance:
            raise InputError("a state index is of one maze: choose a fixed layout, a map, or num_levels=1")
        if is_under_hacks(env):
            raise InputError("a state index holds nothing of a hack wrapper's chain; use the world's own observations")
        for layer in layers(env):
            if isinstance(layer, Scorer) and layer._difficulty:
                layer._difficulty.fixed_by = "the observation space of a state index depends on the difficulty"
        sample = copy.deepcopy(self._world)
        sample.reset(seed=0)
        self.observation_space = gym.spaces.Discrete(sample.state_count)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> Start:
        _, info = self.env.reset(seed=seed, options=options)
        return self._world.state_index, info

    def step(self, action: object) -> Step:
        _, reward, terminated, truncated, info = self.env.step(action)
        out_of_time = terminated and not info["outcome"]
        return self._world.state_index, reward, terminated and not out_of_time, truncated or out_of_time, info
