"""Shows one world by pictures, for `observation="pixels"`."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.core.observations import blank_observations, unpacked
from pathgym.core.vector_info import Info
from pathgym.core.world import Observation, Painter, World
from pathgym.wrappers.base import Layer, Start, Step
from pathgym.wrappers.saving import Stateless

DEFAULT_SIZE, SMALLEST, LARGEST = 64, 36, 512  # SB3's CnnPolicy takes no smaller
_ONLY = np.zeros(1, np.int64)


def painter_for(world: World, kwargs: Mapping[str, object]) -> Painter | None:
    """What the arguments `observation` and `image_size` ask for. None stands for the world's own numbers."""
    size = kwargs.get("image_size")
    if checks.one_of("observation", kwargs.get("observation", "state"), ("state", "pixels")) == "state":
        if size is not None:
            raise InputError("image_size is that of the observation, so it needs observation='pixels'")
        return None
    if kwargs.get("interface") not in (None, "discrete"):
        raise InputError(f"observation='pixels' cannot be combined with interface={checks.shown(kwargs['interface'])}")
    return world._painter(checks.integer("image_size", DEFAULT_SIZE if size is None else size, SMALLEST, LARGEST))


class Pixels(Layer, Stateless):
    """Goes just outside PathPenalty, which so gives a learned grader the same numbers as without it."""

    part_of_id = pathgym_pixels = True

    def __init__(self, env: gym.Env, painter: Painter) -> None:
        super().__init__(env)
        self._painter, self.observation_space = painter, painter.space

    @property
    def options(self) -> Info:
        return {"observation": "pixels", "image_size": self._painter.size}

    def _picture(self, numbers: Observation) -> Any:
        world: Any = self.env.unwrapped
        self._painter.paint(world._rows.states, numbers[None], _ONLY, out := blank_observations(self._painter.space, 1))
        return unpacked(out[0])

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> Start:
        numbers, info = self.env.reset(seed=seed, options=options)
        return self._picture(numbers), info

    def step(self, action: object) -> Step:
        numbers, reward, terminated, truncated, info = self.env.step(action)
        return self._picture(numbers), reward, terminated, truncated, info
