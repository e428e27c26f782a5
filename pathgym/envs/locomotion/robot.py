"""What differs among Gymnasium's v4 robots. The model and the first state of an episode come from Gymnasium itself."""

import functools
import math
import threading
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import mujoco
import numpy as np
from gymnasium.envs.mujoco import MujocoEnv
from numpy.typing import NDArray

from pathgym.envs.physics import Floats

WHOLE_STATE = int(mujoco.mjtState.mjSTATE_INTEGRATION)
_in_use = threading.Lock()  # all the envs of a process share one of each original


@dataclass(frozen=True, eq=False)
class Robot:
    """Each of its methods does Gymnasium's sums in Gymnasium's order and precision, so that no bit differs."""

    kind: type[MujocoEnv]
    control_weight: float
    forward_weight: float = 1.0
    healthy_reward: float = 0.0  # a robot with none never falls
    # Open ranges for entries of qpos and qvel, counted as one array. Outside them, the robot has fallen.
    healthy: Mapping[int, tuple[float, float]] = field(default_factory=dict)
    unobserved: int = 1  # leading entries of qpos, which say where it is
    fastest_observed: float = math.inf  # where the observation clips qvel
    tracked_by: Literal["root", "torso", "mass"] = "root"
    observed_fields: tuple[str, ...] = ()  # of MuJoCo's data, after qpos and qvel
    control_precision: type[np.floating[Any]] = np.float32

    @functools.cached_property
    def original(self) -> MujocoEnv:
        """Gymnasium's env. It is never stepped."""
        make: Any = self.kind
        with _in_use:
            # MuJoCo would print, and write to a file in the working folder, that one of the models uses an old option.
            handler, said = mujoco.get_mju_user_warning(), list[str]()
            mujoco.set_mju_user_warning(said.append)
            try:
                env: MujocoEnv = make()
            finally:
                mujoco.set_mju_user_warning(handler)
        for message in (message for message in said if "deprecated" not in message):
            warnings.warn(message, stacklevel=1)
        return env

    def start(self, seed: int, physics: Floats, place: Floats) -> Floats:
        """Writes what Gymnasium's env starts from with this seed, and gives its first observation."""
        env = self.original
        with _in_use:
            env.np_random = np.random.default_rng(seed)
            observation = env.reset_model()
            mujoco.mj_getState(env.model, env.data, physics, WHOLE_STATE)
            place[:] = self.place(env.data)
        return observation

    def place(self, data: Any) -> Floats:
        """The x and y of the point whose speed counts, from MuJoCo's data or from a batch of them."""
        if self.tracked_by == "mass":
            masses = self.original.model.body_mass
            point: Floats = np.einsum("b,...bj->...j", masses, data.xipos) / np.add.reduce(masses)
        else:
            point = data.xpos[..., 1, :] if self.tracked_by == "torso" else data.qpos
        return point[..., :2]

    def control_costs(self, actions: NDArray[np.float32]) -> NDArray[Any]:
        costs: NDArray[Any] = self.control_weight * np.add.reduce(np.square(actions, dtype=self.control_precision), 1)
        return costs

    def count_also_observed(self) -> int:
        return sum(getattr(self.original.data, name).size for name in self.observed_fields)

    def healthy_ranges(self) -> Floats:
        """The lower and the upper ends, for every entry of qpos and qvel."""
        model = self.original.model
        return np.array([self.healthy.get(index, (-math.inf, math.inf)) for index in range(model.nq + model.nv)]).T
