"""A MuJoCo world's `observation="pixels"`: its camera's picture, and what a robot feels and no camera shows."""

import copy
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from pathgym.core.world import Observation
from pathgym.engine.batch import Members
from pathgym.engine.records import Bytes
from pathgym.envs import painting
from pathgym.envs.manipulation import camera

_TIME_AND_COST = (-2, -1)


class CameraPainter:
    def __init__(self, world: Any, size: int) -> None:
        if world.felt:
            painting.check_same_numbers(world, "felt")
        self._world, self.size, image = world, size, painting.image_space(size)
        self._sensed = [*world.felt, *_TIME_AND_COST]
        sensors = spaces.Box(-1.0, 1.0, (len(self._sensed),), np.float32)
        self.space: spaces.Space[Any] = spaces.Dict(image=image, sensors=sensors) if world.felt else image

    def paint(self, states: Bytes, numbers: Observation, members: Members, out: NDArray[Any]) -> None:
        rows = copy.copy(self._world._rows)
        rows.states = states
        for member in members.tolist():
            world = self._world.showing(rows, member)
            image = camera.photograph(type(world), world.model, world.state.qpos, world.prepare_picture, self.size)
            if world.felt:
                out[member] = image, numbers[member, self._sensed]
            else:
                painting.lamps(image, numbers[member], _TIME_AND_COST)
                out[member] = image
