"""MAPPO (Yu et al., arXiv 2103.01955): each agent acts on its own observation, and one critic sees the whole team."""

from typing import Any, cast

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.preprocessing import get_flattened_obs_dim, preprocess_obs
from stable_baselines3.common.torch_layers import create_mlp
from stable_baselines3.common.type_aliases import GymEnv
from stable_baselines3.common.utils import update_learning_rate
from torch import Tensor, nn

from pathgym.adapters.pettingzoo import SomeParallelEnv
from pathgym.agents.learners.constrained.limited import Priced
from pathgym.agents.learners.fitting import fit_critic
from pathgym.agents.learners.team import TeamPPO
from pathgym.core.vector_info import Info, Mask

Floats = NDArray[np.float32]
_WIDTH = 64


class CentralCritic(nn.Module):
    """It reads each agent's observation alike and pools what it finds, so its size does not grow with the team."""

    def __init__(self, observation_size: int, signals: int) -> None:
        super().__init__()
        self.reader = nn.Sequential(*create_mlp(observation_size, -1, [_WIDTH, _WIDTH]))
        self.direct = nn.Linear(_WIDTH, signals)
        self.joint = nn.Sequential(*create_mlp(_WIDTH, signals, [_WIDTH]))

    def forward(self, teams: Tensor) -> Tensor:
        """From observations by team and agent, the value of each signal's mean over the agents."""
        pooled = self.reader(teams).mean(dim=-2)
        return cast(Tensor, self.direct(pooled) + self.joint(pooled))


class MAPPO(TeamPPO):
    """PPO for a team that shares one policy and one reward, the mean of its agents'. One critic sees all that they see.

    Args:
        policy: "MlpPolicy", "BoundedMeanPolicy" or a policy's class.
        env: A PettingZoo parallel env, or a VecEnv of teams.
        **kwargs: Arguments of SB3's PPO. Timesteps count one for each agent.

    Raises:
        InputError: An argument is out of range, or the env is not a team.
    """

    _signals = 1

    def __init__(self, policy: str | type[ActorCriticPolicy], env: GymEnv | SomeParallelEnv, **kwargs: Any) -> None:
        env = self._take_team(env, kwargs)
        self._remember(**vars(self).get("_arguments", {}) | {"policy": policy, "n_agents": self.n_agents} | kwargs)
        super().__init__(policy, env, **kwargs)

    def _setup_model(self) -> None:
        super()._setup_model()
        self.central_critic = CentralCritic(get_flattened_obs_dim(self.observation_space), self._signals).to(
            self.device
        )
        self.central_optimizer = torch.optim.Adam(self.central_critic.parameters(), self.lr_schedule(1), eps=1e-5)

    def _get_torch_save_params(self) -> tuple[list[str], list[str]]:
        return ["policy", "policy.optimizer", "central_critic", "central_optimizer"], []

    def _by_team(self, observations: Any) -> Tensor:
        """By step, team and agent."""
        seen = torch.as_tensor(observations, device=self.device).flatten(0, 1)
        features = cast(Tensor, preprocess_obs(seen, self.observation_space))
        return features.reshape(len(observations), self.n_envs // self.n_agents, self.n_agents, -1)

    def _team_advantages(self, *signals: Floats) -> list[Floats]:
        """Of signals by step and member, and in the same shape. It then fits the critic to the rollout."""
        buffer, shape = self.rollout_buffer, (self.n_steps, -1, self.n_agents)
        last = np.asarray(self._last_obs).reshape(1, -1, *buffer.obs_shape)
        teams = self._by_team(np.concatenate([buffer.observations, last]))
        starts = np.concatenate([buffer.episode_starts[1:], [np.asarray(self._last_episode_starts)]])
        goes_on = ~np.asarray(starts.reshape(shape).all(axis=2, keepdims=True))
        with torch.no_grad():
            values = self.central_critic(teams).cpu().numpy()
            following = values[1:] * goes_on
            cut_short = {
                (step, row // self.n_agents) for step, row, info in self._last_views if info.get("TimeLimit.truncated")
            }
            last_views = self._by_team(self._following_observations()) if cut_short else teams
            for step, team in cut_short:
                following[step, team] = self.central_critic(last_views[step, team]).cpu().numpy()
        advantages = (
            np.stack(signals, axis=-1).reshape(*shape, len(signals)).mean(axis=2) + self.gamma * following - values[:-1]
        )
        for step in reversed(range(self.n_steps - 1)):
            advantages[step] += self.gamma * self.gae_lambda * goes_on[step] * advantages[step + 1]
        self._fit_critic(
            teams[:-1].flatten(0, 1), torch.as_tensor(advantages + values[:-1], device=self.device).flatten(0, 1)
        )
        return [each.repeat(self.n_agents, axis=1) * self._present for each in np.moveaxis(advantages, -1, 0)]

    def _fit_critic(self, teams: Tensor, returns: Tensor) -> None:
        update_learning_rate(self.central_optimizer, self.lr_schedule(self._current_progress_remaining))
        size = max(self.batch_size // self.n_agents, 1)
        loss = fit_critic(
            lambda rows: self.central_critic(teams[rows]), returns, self.central_optimizer, self.n_epochs, size
        )
        self.logger.record("train/central_value_loss", loss)

    def collect_rollouts(self, *args: Any, **kwargs: Any) -> bool:
        finished = super().collect_rollouts(*args, **kwargs)
        # SB3 has added the policy's own critic's value to the reward of a step that was cut short.
        for step, row, info in self._last_views:
            if finished and info.get("TimeLimit.truncated"):
                with torch.no_grad():
                    value = self.policy.predict_values(self.policy.obs_to_tensor(info["terminal_observation"])[0])
                self.rollout_buffer.rewards[step, row] -= self.gamma * value.item()
        return finished

    def _advantages(self) -> Floats:
        return self._team_advantages(self.rollout_buffer.rewards)[0]

    def train(self) -> None:
        self.rollout_buffer.advantages = self._advantages()
        super().train()


class LagrangianMAPPO(Priced, MAPPO):
    """MAPPO under a limit on an agent's mean episode cost, at a price that moves as `LagrangianPPO`'s does.

    Args:
        policy: "MlpPolicy", "BoundedMeanPolicy" or a policy's class.
        env: A PettingZoo parallel env or a VecEnv of teams, which reports `info["cost"]`.
        cost_limit: The mean cost of one agent's episode to stay under.
        margin: The share of the limit to keep in reserve.
        multiplier: The multiplier's first value.
        multiplier_rate: The most that the multiplier moves after a rollout.
        **kwargs: Arguments of SB3's PPO.

    Raises:
        InputError: An argument is out of range, or the env is not a team.
    """

    _signals = 2

    def __init__(
        self,
        policy: str | type[ActorCriticPolicy],
        env: GymEnv | SomeParallelEnv,
        *,
        cost_limit: float = 0.05,
        margin: float = 0.0,
        multiplier: float = 0.0,
        multiplier_rate: float = 0.01,
        **kwargs: Any,
    ) -> None:
        self._set_limit(policy, cost_limit, margin, None, multiplier_rate=multiplier_rate)
        self._set_price(multiplier, multiplier_rate)
        super().__init__(policy, env, **kwargs)

    def collect_rollouts(self, *args: Any, **kwargs: Any) -> bool:
        self._costs: list[Floats] = []
        return super().collect_rollouts(*args, **kwargs)

    def _update_info_buffer(self, infos: list[Info], dones: Mask | None = None) -> None:
        super()._update_info_buffer(infos, dones)
        self._costs.append(self._step_costs)

    def _advantages(self) -> Floats:
        self._update_multiplier()
        of_reward, of_cost = self._team_advantages(self.rollout_buffer.rewards, np.array(self._costs))
        return np.asarray((of_reward - self.multiplier * of_cost) / (1 + self.multiplier), np.float32)
