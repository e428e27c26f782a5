"""A compiled batch whose observations are pictures. Its worlds and its ledger run as they do without them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pathgym.core import limits
from pathgym.core.observations import blank_observations
from pathgym.core.world import Observation, Painter
from pathgym.engine.batch import Ending, Members, Step
from pathgym.engine.compiled_batch import CompiledBatch
from pathgym.engine.world import CompiledWorld


class PixelBatch(CompiledBatch):
    _keeps_final_states = pathgym_pixels = True

    def __init__(self, world: CompiledWorld[Any], n_worlds: int, painter: Painter) -> None:
        super().__init__(world, n_worlds)
        # The bounds of the batch's observation space take four times as much as its pictures, and they are held twice.
        size = 6 * self.num_envs * blank_observations(painter.space, 1).nbytes
        limits.check_size("the size of this batch's pictures in bytes", size, limits.MOST_BYTES)
        self._painter, self.observation_space = painter, painter.space
        self._final_pictures = blank_observations(painter.space, self.num_envs)

    def _pictures(self, numbers: Observation, members: Members | None = None) -> Observation:
        pictures = blank_observations(self._painter.space, self.num_envs)
        self._painter.paint(
            self.rows.states, numbers, np.arange(self.num_envs) if members is None else members, pictures
        )
        return pictures

    def _restart(self, worlds: Members, seeds: list[int]) -> Observation:
        return self._pictures(super()._restart(worlds, seeds))

    def _step(self, actions: ArrayLike, ending: Ending) -> Step:
        step = super()._step(actions, ending)
        if ending is Ending.RESTART_NOW and step.some_ended:
            ended = np.flatnonzero(step.terminated | step.truncated)
            self._painter.paint(self._final_states, step.final_observations, ended, self._final_pictures)
        step.observations = self._pictures(step.observations, np.flatnonzero(step.present))
        step.final_observations = self._final_pictures
        return step

    def copy_members(self, sources: Members) -> Observation:
        return self._pictures(super().copy_members(sources))
