"""A second critic, which gives an on-policy learner the advantages of the cost."""

import copy
from typing import Any, ClassVar, cast

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.preprocessing import get_flattened_obs_dim, preprocess_obs
from stable_baselines3.common.torch_layers import create_mlp
from stable_baselines3.common.utils import update_learning_rate

from pathgym.agents.learners.bounded_policy import ON_POLICY_ALIASES
from pathgym.agents.learners.constrained.limited import UnderLimit
from pathgym.agents.learners.fitting import fit_critic
from pathgym.core.vector_info import Info, Mask


class WithCostCritic(UnderLimit, OnPolicyAlgorithm):
    """A mixin for an on-policy algorithm."""

    policy_aliases: ClassVar[dict[str, type[BasePolicy]]] = ON_POLICY_ALIASES
    batch_size: int

    def _setup_model(self) -> None:
        super()._setup_model()
        sizes = self.policy.net_arch
        hidden = list(sizes["vf"] if isinstance(sizes, dict) else sizes)
        layers = create_mlp(get_flattened_obs_dim(self.observation_space), 1, hidden, self.policy.activation_fn)
        self.cost_critic = torch.nn.Sequential(torch.nn.Flatten(), *layers).to(self.device)
        fused = self.policy.optimizer_kwargs.get("fused")
        self.cost_optimizer = torch.optim.Adam(
            self.cost_critic.parameters(), self.lr_schedule(1), eps=1e-5, fused=fused
        )

    def _get_torch_save_params(self) -> tuple[list[str], list[str]]:
        return ["policy", "policy.optimizer", "cost_critic", "cost_optimizer"], []

    def _cost_values(self, observations: object) -> torch.Tensor:
        seen = torch.as_tensor(observations, device=self.device)
        features = cast(torch.Tensor, preprocess_obs(seen, self.observation_space))
        return cast(torch.Tensor, self.cost_critic(features.reshape(len(seen), -1))[:, 0])

    def collect_rollouts(self, *args: Any, **kwargs: Any) -> bool:
        self._costs: list[NDArray[np.float32]] = []
        return super().collect_rollouts(*args, **kwargs)

    def _update_info_buffer(self, infos: list[Info], dones: Mask | None = None) -> None:
        super()._update_info_buffer(infos, dones)
        assert dones is not None
        costs = self._step_costs.copy()
        for member in np.flatnonzero(dones):
            if infos[member].get("TimeLimit.truncated"):  # what was cut off would have cost something too
                with torch.no_grad():
                    last = np.array([infos[member]["terminal_observation"]])
                    costs[member] += self.gamma * self._cost_values(last).item()
        self._costs.append(costs)

    def _cost_advantages(self, epochs: int) -> NDArray[np.float32]:
        """By step and env, so call it before the buffer gives a batch. It then fits the critic to the rollout."""
        buffer = self.rollout_buffer
        observations = buffer.observations.reshape(-1, *buffer.obs_shape)
        costs = copy.copy(buffer)  # the same episodes, so that SB3 computes the cost's advantages too
        with torch.no_grad():
            costs.values = self._cost_values(observations).cpu().numpy().reshape(buffer.values.shape)
            costs.rewards, costs.advantages = np.array(self._costs), np.zeros_like(buffer.advantages)
            costs.compute_returns_and_advantage(
                self._cost_values(self._last_obs), np.asarray(self._last_episode_starts)
            )
        self._fit_cost_critic(observations, torch.as_tensor(costs.returns.ravel(), device=self.device), epochs)
        return costs.advantages

    def _fit_cost_critic(self, observations: NDArray[np.generic], returns: torch.Tensor, epochs: int) -> None:
        update_learning_rate(self.cost_optimizer, self.lr_schedule(self._current_progress_remaining))
        how = self.cost_optimizer, epochs, self.batch_size, self.max_grad_norm
        loss = fit_critic(lambda rows: self._cost_values(observations[rows.numpy()]), returns, *how)
        self.logger.record("train/cost_value_loss", loss)
