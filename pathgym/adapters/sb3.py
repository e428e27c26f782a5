"""SB3's VecEnv interface over a scored batch."""

import time
from collections.abc import Sequence
from typing import Any, cast

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvObs, VecEnvStepReturn

from pathgym.core.checks import InputError
from pathgym.core.observations import unpacked
from pathgym.core.settings import AroundWorld
from pathgym.core.vector_info import Info, member_infos
from pathgym.engine.batch import Batch, Ending


def ending(env: Any, member: int, observation: object, truncated: bool, started: float) -> Info:
    """What SB3 reads from an episode's last info. It clears the member's entries in `env.returns` and `env.lengths`."""
    episode = {"r": float(env.returns[member]), "l": int(env.lengths[member]), "t": round(time.time() - started, 6)}
    env.returns[member] = env.lengths[member] = 0
    return {"terminal_observation": observation, "TimeLimit.truncated": truncated, "episode": episode}


class BatchVecEnv(AroundWorld, VecEnv):
    """Each info holds the member's whole ledger entry, and on its last step `episode`, as SB3's Monitor adds it."""

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        self.env = env  # which `describe`, `configure` and `get_state` reach; steps go straight to its batch
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)
        vars(self)["n_agents"] = self.batch.n_agents  # past the guard against a user's assignment
        self.returns = np.zeros(self.num_envs)
        self.lengths = np.zeros(self.num_envs, np.int64)
        self._started = time.time()

    @property
    def batch(self) -> Batch:
        batch: Batch = vars(self.env.unwrapped)["batch"]
        return batch

    @property
    def reset_infos(self) -> list[Info]:
        """Worked out when asked for, as SB3 itself never reads them."""
        return member_infos(self.batch.openings()) if self.batch.resets else [{} for _ in range(self.num_envs)]

    @reset_infos.setter
    def reset_infos(self, _: list[Info]) -> None:
        pass

    def reset(self) -> VecEnvObs:
        observations = self.batch.reset(self._seeds[: self.batch.n_worlds])
        self._reset_seeds()
        self._reset_options()
        self.returns[:], self.lengths[:] = 0, 0
        return cast(VecEnvObs, unpacked(observations))

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        step = self.batch.step(self._actions, Ending.RESTART_NOW)
        ended, infos = step.terminated | step.truncated, step.by_member
        self.returns += step.rewards
        self.lengths += 1
        for member in np.flatnonzero(ended).tolist() if step.some_ended else ():
            cut_short = bool(step.truncated[member] > step.terminated[member])
            last = unpacked(step.final_observations[member].copy())
            infos[member] |= ending(self, member, last, cut_short, self._started)
        return unpacked(step.observations), step.rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> Sequence[Any]:
        return (self.env.render() or ())[:: self.batch.n_agents]  # SB3 tiles them, so one for each world

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        batch, members = self.batch, self._get_indices(indices)
        if hasattr(batch, "envs"):
            return [batch.envs[index].get_wrapper_attr(attr_name) for index in members]
        return [getattr(batch.member(index), attr_name) for index in members]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise InputError("the members of a native batch share their settings; use pathgym.configure")

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        if method_name in ("reset", "step"):
            raise InputError(f"call {method_name}() on the whole VecEnv, not on its members")
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]
