"""What the learners for teams share: one policy plays all the agents."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pettingzoo import ParallelEnv
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import GymEnv

from pathgym.adapters.pettingzoo import SomeParallelEnv
from pathgym.agents.learners.bounded_policy import ON_POLICY_ALIASES
from pathgym.agents.learners.storage import SafelyStored
from pathgym.agents.parallel_vec_env import ParallelVecEnv
from pathgym.core.checks import InputError
from pathgym.core.vector_info import Info, Mask


class TeamPPO(SafelyStored, PPO):
    """SB3's PPO for a team that shares one policy. Timesteps count one for each agent."""

    policy_aliases: ClassVar[dict[str, type[BasePolicy]]] = ON_POLICY_ALIASES

    def _take_team(self, env: GymEnv | SomeParallelEnv, kwargs: dict[str, Any]) -> GymEnv:
        """For the constructor. `load` gives `n_agents`, and may have no env."""
        team, n_agents = _as_vec_env(env), kwargs.pop("n_agents", None)
        self.n_agents: int = self._team_size(team) if n_agents is None or hasattr(team, "n_agents") else n_agents
        return team

    def _team_size(self, env: GymEnv) -> int:
        if (size := getattr(env, "n_agents", 1)) < 2:
            raise InputError(
                f"{type(self).__name__} needs a team: a parallel env, a ParallelVecEnv, or make_vec_env of a "
                "multi-agent id"
            )
        return int(size)

    def set_env(self, env: GymEnv | SomeParallelEnv, force_reset: bool = True) -> None:
        env = _as_vec_env(env)
        if (size := self._team_size(env)) != self.n_agents:
            raise InputError(f"this learner is for teams of {self.n_agents}, not {size}; use load(path, env)")
        super().set_env(env, force_reset)

    def _setup_learn(self, *args: Any, **kwargs: Any) -> tuple[int, BaseCallback]:
        if self.env is not None:
            self._team_size(self.env)
        return super()._setup_learn(*args, **kwargs)

    def predict(self, observation: Any, *args: Any, **kwargs: Any) -> Any:
        """Also takes a parallel env's dict of observations, and then gives its dict of actions."""
        if not isinstance(observation, Mapping):
            return super().predict(observation, *args, **kwargs)
        actions, state = super().predict(np.array(list(observation.values())), *args, **kwargs)
        return dict(zip(observation, actions, strict=True)), state

    def collect_rollouts(self, *args: Any, **kwargs: Any) -> bool:
        self._present = np.ones((self.n_steps, self.n_envs), np.bool_)
        self._last_views: list[tuple[int, int, Info]] = []  # the step, the member and the info of each episode's end
        return super().collect_rollouts(*args, **kwargs)

    def _update_info_buffer(self, infos: list[Info], dones: Mask | None = None) -> None:
        """SB3 calls this once for each step of a rollout."""
        super()._update_info_buffer(infos, dones)
        step = self.rollout_buffer.pos
        for row in np.flatnonzero(np.asarray(dones)).tolist():
            self._last_views.append((step, row, infos[row]))
            self._present[step, row] = "absent" not in infos[row]

    def _following_observations(self) -> Any:
        """By step and member, what each saw after it. Call it before the buffer gives a batch."""
        buffer = self.rollout_buffer
        following = np.concatenate(
            [buffer.observations[1:], np.asarray(self._last_obs).reshape(1, -1, *buffer.obs_shape)]
        )
        for step, row, info in self._last_views:
            following[step, row] = info["terminal_observation"]
        return following


def _as_vec_env(env: GymEnv | SomeParallelEnv) -> GymEnv:
    return ParallelVecEnv([env]) if isinstance(env, ParallelEnv) else env
