"""The reward buffer and the punishment buffer. They share one store, and each keeps a queue of its slots in it."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.vec_env import VecNormalize


class Transitions(NamedTuple):
    """The first axis of each is the buffer."""

    observations: torch.Tensor
    actions: torch.Tensor
    signals: torch.Tensor  # r₊ from the first buffer, r₋ from the second
    next_observations: torch.Tensor
    terminated: torch.Tensor


class PairedBuffers(ReplayBuffer):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._capacity = self.buffer_size * self.n_envs
        self._signals = np.zeros((2, self._capacity), np.float32)
        self._holds = np.zeros((2, self._capacity), np.bool_)
        self._queues = np.zeros((2, self._capacity), np.int64)
        self._oldest, self.sizes = [0, 0], [0, 0]

    def file_latest(self, signals: NDArray[np.float32], holds: NDArray[np.bool_]) -> None:
        """Gives the transitions that `add` has just stored to the buffers where `holds[buffer, env]` is true."""
        slots = (self.pos - 1) % self.buffer_size * self.n_envs + np.arange(self.n_envs)
        for side, queue in enumerate(self._queues):
            overwritten, new = int(self._holds[side, slots].sum()), slots[holds[side]]  # the first are its oldest
            end = self._oldest[side] + self.sizes[side]
            queue[(end + np.arange(len(new))) % self._capacity] = new
            self._oldest[side] += overwritten
            self.sizes[side] += len(new) - overwritten
        self._signals[:, slots], self._holds[:, slots] = signals, holds

    def sample_both(self, batch_size: int, env: VecNormalize | None) -> Transitions:
        """A buffer that is still empty borrows from the other."""
        slots = np.empty((2, batch_size), np.int64)
        for side in range(2):
            source = side if self.sizes[side] else 1 - side
            places = self._oldest[source] + torch.randint(self.sizes[source], (batch_size,)).numpy()
            slots[side] = self._queues[source, places % self._capacity]
        at = np.divmod(slots, self.n_envs)
        arrays = (
            self._normalize_obs(self.observations[at], env),
            self.actions[at],
            np.take_along_axis(self._signals, slots, 1),
            self._normalize_obs(self.next_observations[at], env),
            self.dones[at] * (1 - self.timeouts[at]),
        )
        return Transitions(*(torch.as_tensor(array, device=self.device) for array in arrays))
