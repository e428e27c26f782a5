"""What the worlds that run on MuJoCo share, whichever family they are of."""

import functools
from abc import abstractmethod
from typing import Generic, TypeVar

import mujoco
import numpy as np
from numpy.typing import NDArray

from pathgym.engine.compiling import kernel
from pathgym.engine.world import CompiledWorld, OwnState

Floats = NDArray[np.float64]
Members = NDArray[np.intp]


@kernel
def copy_numbers(source: Floats, source_start: int, target: Floats, target_start: int, count: int) -> None:
    for index in range(count):  # many times quicker than assigning a slice, to run and to compile
        target[np.uint64(target_start + index)] = source[np.uint64(source_start + index)]


def first_control(model: mujoco.MjModel) -> int:
    """Where the controls begin in MuJoCo's whole state."""
    return int(mujoco.mj_stateSize(model, int(mujoco.mjtState.mjSTATE_CTRL) - 1))


Simulator = TypeVar("Simulator")


class SimulatedWorld(CompiledWorld[OwnState], Generic[OwnState, Simulator]):
    """Keeps a simulator for each size of batch. They are made on first use, and are not copied with the world."""

    @abstractmethod
    def _new_simulator(self, count: int, threads: int) -> Simulator: ...

    def close(self) -> None:
        """Ends the simulator's threads. A later step starts them again."""
        self._simulators.clear()

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_simulators": {}}

    @functools.cached_property
    def _simulators(self) -> dict[int, Simulator]:
        return {}

    def _simulator(self, count: int) -> Simulator:
        if count not in self._simulators:
            self._simulators[count] = self._new_simulator(count, min(self.num_threads, count))
        return self._simulators[count]
