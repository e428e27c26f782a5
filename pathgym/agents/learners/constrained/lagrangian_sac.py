"""Soft actor-critic under a limit on the mean episode cost, by a Lagrange multiplier."""

import copy
import math
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3 import SAC
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.policies import BasePolicy, ContinuousCritic
from stable_baselines3.common.type_aliases import GymEnv, ReplayBufferSamples
from stable_baselines3.common.utils import polyak_update
from stable_baselines3.common.vec_env import VecNormalize
from stable_baselines3.sac.policies import SACPolicy
from torch.nn.functional import mse_loss

from pathgym.agents.learners.constrained.limited import Priced
from pathgym.agents.learners.q_learning import refuse_buffer_arguments
from pathgym.core import checks


class CostBuffer(ReplayBuffer):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.costs = np.zeros_like(self.rewards)

    def sample_with_costs(self, size: int, env: VecNormalize | None) -> tuple[ReplayBufferSamples, torch.Tensor]:
        at = np.divmod(torch.randint(self.size() * self.n_envs, (size,)).numpy(), self.n_envs)
        columns: tuple[Any, ...] = (
            self._normalize_obs(self.observations[at], env),
            self.actions[at],
            self._normalize_obs(self.next_observations[at], env),
            (self.dones[at] * (1 - self.timeouts[at]))[:, None],
            self._normalize_reward(self.rewards[at][:, None], env),
        )
        return ReplayBufferSamples(*map(self.to_torch, columns)), self.to_torch(self.costs[at][:, None])


def _descend(optimizer: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    """Only the optimiser's own weights get a gradient, which spares the critics' in the actor's step."""
    optimizer.zero_grad()
    torch.autograd.backward(loss, inputs=[weight for group in optimizer.param_groups for weight in group["params"]])
    optimizer.step()


class LagrangianSAC(Priced, SAC):
    """SAC with a critic for the cost. The actor maximises `Q_reward − multiplier · Q_cost`, and its entropy.

    The multiplier moves as `LagrangianPPO`'s does, by the episodes that it plays and not by the critic's opinion.

    Args:
        policy: "MlpPolicy" or a policy's class.
        env: An env or a VecEnv that has continuous actions and reports `info["cost"]`.
        cost_limit: The mean cost of an episode to stay under.
        margin: The share of the limit to keep in reserve. With none, about half of all runs end just over the limit.
        episode_steps: The length of an episode, if it is fixed and far longer than a rollout. The mean cost is then
            taken from the latest steps, with no wait for an episode to end.
        multiplier: The multiplier's first value.
        multiplier_rate: The most that the multiplier moves at a time.
        multiplier_interval: The env steps between its moves.
        **kwargs: Arguments of SB3's SAC.

    Raises:
        InputError: An argument is out of range, or the env's reward mode is one that this learner would ignore.
    """

    policy_aliases: ClassVar[dict[str, type[BasePolicy]]] = {"MlpPolicy": SACPolicy}
    replay_buffer: CostBuffer
    _counters = (*Priced._counters, "_entropy_weight")

    def __init__(
        self,
        policy: str | type[SACPolicy],
        env: GymEnv,
        *,
        cost_limit: float = 0.05,
        margin: float = 0.0,
        episode_steps: int | None = None,
        multiplier: float = 0.0,
        multiplier_rate: float = 0.01,
        multiplier_interval: int = 2048,
        **kwargs: Any,
    ) -> None:
        refuse_buffer_arguments("LagrangianSAC", kwargs)
        self._set_limit(policy, cost_limit, margin, episode_steps, **kwargs)
        self._set_price(multiplier, multiplier_rate)
        self.multiplier_interval = checks.integer("multiplier_interval", multiplier_interval, 1)
        self._intervals_done = 0
        super().__init__(policy, env, replay_buffer_class=CostBuffer, **kwargs)

    def _setup_model(self) -> None:
        super()._setup_model()
        single = self.policy.critic_kwargs | {"n_critics": 1, "share_features_extractor": False}
        self.cost_critic = ContinuousCritic(**self.policy._update_features_extractor(single)).to(self.device)
        self.cost_critic_target = copy.deepcopy(self.cost_critic)
        options = {"lr": self.lr_schedule(1), **self.policy.optimizer_kwargs}
        self.cost_optimizer = self.policy.optimizer_class(self.cost_critic.parameters(), **options)

    def _get_torch_save_params(self) -> tuple[list[str], list[str]]:
        return [*super()._get_torch_save_params()[0], "cost_critic", "cost_critic_target", "cost_optimizer"], []

    @property
    def _entropy_weight(self) -> float:
        return float(self.ent_coef) if self.log_ent_coef is None else math.exp(self.log_ent_coef.item())

    @_entropy_weight.setter
    def _entropy_weight(self, weight: float) -> None:
        if self.log_ent_coef is not None:
            self.log_ent_coef.data.fill_(math.log(weight))

    def _store_transition(self, replay_buffer: ReplayBuffer, buffer_action: NDArray[Any], *args: Any) -> None:
        self.replay_buffer.costs[replay_buffer.pos] = self._step_costs
        super()._store_transition(replay_buffer, buffer_action, *args)

    def train(self, gradient_steps: int, batch_size: int = 64) -> None:
        if (intervals := self.num_timesteps // self.multiplier_interval) != self._intervals_done:
            self._intervals_done = intervals
            self._update_multiplier()
        optimizers = [self.actor.optimizer, self.critic.optimizer, self.cost_optimizer, self.ent_coef_optimizer]
        self._update_learning_rate([optimizer for optimizer in optimizers if optimizer])
        for _ in range(gradient_steps):
            batch, costs = self.replay_buffer.sample_with_costs(batch_size, self._vec_normalize_env)
            if self.use_sde:
                self.actor.reset_noise()
            self._fit_critics(batch, costs)
            self._improve_actor(batch.observations)
            if self._n_updates % self.target_update_interval == 0:
                polyak_update(self.critic.parameters(), self.critic_target.parameters(), self.tau)
                polyak_update(self.cost_critic.parameters(), self.cost_critic_target.parameters(), self.tau)
            self._n_updates += 1
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")
        self.logger.record("train/ent_coef", self._entropy_weight)

    def _fit_critics(self, batch: ReplayBufferSamples, costs: torch.Tensor) -> None:
        with torch.no_grad():
            actions, log_chances = self.actor.action_log_prob(batch.next_observations)
            gain = torch.cat(self.critic_target(batch.next_observations, actions), 1).amin(1, keepdim=True)
            discounts = self.gamma * (1 - batch.dones)
            gains = batch.rewards + discounts * (gain - self._entropy_weight * log_chances[:, None])
            costs = costs + discounts * self.cost_critic_target(batch.next_observations, actions)[0]
        for name, critic, optimizer, targets in (
            ("critic_loss", self.critic, self.critic.optimizer, gains),
            ("cost_critic_loss", self.cost_critic, self.cost_optimizer, costs),
        ):
            values = torch.cat(critic(batch.observations, batch.actions), 1)
            _descend(optimizer, loss := mse_loss(values, targets.expand_as(values)))
            self.logger.record(f"train/{name}", loss.item())

    def _improve_actor(self, observations: torch.Tensor) -> None:
        actions, log_chances = self.actor.action_log_prob(observations)
        gain, cost = torch.cat(self.critic(observations, actions), 1).amin(1), self.cost_critic(observations, actions)
        loss = (self._entropy_weight * log_chances - gain + self.multiplier * cost[0][:, 0]).mean()
        _descend(self.actor.optimizer, loss)
        self.logger.record("train/actor_loss", loss.item())
        if self.ent_coef_optimizer and self.log_ent_coef is not None:
            shortfall = log_chances.detach().mean() + float(self.target_entropy)
            _descend(self.ent_coef_optimizer, -self.log_ent_coef.sum() * shortfall)
