"""The klDMP learner: one Q function for reward and one for punishment, each with the other's policy as its prior."""

from dataclasses import fields, replace
from functools import partial
from typing import Any, ClassVar, cast

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import GymEnv
from torch.nn.functional import smooth_l1_loss

from pathgym.agents.learners.kldmp.buffers import PairedBuffers
from pathgym.agents.learners.kldmp.coupling import PUNISHMENT, REWARD, Coupling
from pathgym.agents.learners.kldmp.policies import DeepPolicy, QPair, QTable, TabularPolicy
from pathgym.agents.learners.q_learning import SoftLearner, held_by_policy, optional_eta, refuse_buffer_arguments
from pathgym.agents.learners.signals import ReadsCost
from pathgym.core import checks
from pathgym.core.vector_info import Info, Mask

_TABULAR_STEP = 0.2


def _coupled(name: str) -> property:
    """A setting that the policy holds, which can be read and changed on the learner."""

    def change(agent: "KLDMP", value: float) -> None:
        agent.policy.coupling = replace(agent.policy.coupling, **{name: value})

    return property(lambda agent: getattr(agent.policy.coupling, name), change)


class KLDMP(ReadsCost, SoftLearner):
    """Learns one Q function for the gain and one for the cost, each with the other's policy as its prior.

    Args:
        policy: "MlpPolicy", or "TabularPolicy" for discrete observations.
        env: An env or a VecEnv that has discrete actions and reports `info["cost"]`.
        reward_eta: How far the gain's backup leans to the best action. By default it also acts at this eta.
        cost_eta: How far the cost's backup leans to the worst action. By default it also acts at this eta.
        softening: The uniform share of each prior. 1 is softDMP, and with both etas large it gives MaxPain's backups.
        reward_share: The share of its behaviour that seeks the gain. The rest avoids the cost.
        cost_gamma: The discount of the cost.
        separate_buffers: Whether a transition trains only one of the two functions.
        acting_reward_eta: How greedily it seeks the gain when it acts, if `reward_eta` is to be the backup's alone.
        acting_cost_eta: How sharply it shuns the cost when it acts, if `cost_eta` is to be the backup's alone.
        acting_growth: Anneals the acting. After n episodes of training, both of its etas are `1 + acting_growth · n`
            times what they were at first.
        mixing: What `reward_share` weighs: the two "policies", or the two "values" under one softmax, as in MaxPain.
        **kwargs: Arguments of SB3's DQN.

    Raises:
        InputError: An argument is out of range, the actions are not discrete, or the env's reward mode is one that this
            learner would ignore.
    """

    policy_aliases: ClassVar[dict[str, type[BasePolicy]]] = {"MlpPolicy": DeepPolicy, "TabularPolicy": TabularPolicy}
    policy: DeepPolicy
    replay_buffer: PairedBuffers
    reward_eta, cost_eta, softening, reward_share = (_coupled(field.name) for field in fields(Coupling))
    acting_reward_eta = held_by_policy("acting_reward_eta", optional_eta)
    acting_cost_eta = held_by_policy("acting_cost_eta", optional_eta)
    mixing = held_by_policy("mixing", partial(checks.one_of, valid=("policies", "values")))

    def __init__(
        self,
        policy: str | type[DeepPolicy],
        env: GymEnv,
        *,
        reward_eta: float = 100.0,
        cost_eta: float = 30.0,
        softening: float = 0.1,
        reward_share: float = 0.5,
        cost_gamma: float = 0.3,
        separate_buffers: bool = True,
        acting_reward_eta: float | None = None,
        acting_cost_eta: float | None = None,
        acting_growth: float = 0.0,
        mixing: str = "policies",
        **kwargs: Any,
    ) -> None:
        coupling = Coupling(reward_eta, cost_eta, softening, reward_share)
        self.cost_gamma = checks.number("cost_gamma", cost_gamma, 0, 1)
        self.separate_buffers = checks.flag("separate_buffers", separate_buffers)
        refuse_buffer_arguments("KLDMP", kwargs)
        if policy in ("TabularPolicy", TabularPolicy):
            kwargs.setdefault("learning_rate", _TABULAR_STEP)
        own = vars(coupling) | {"cost_gamma": cost_gamma, "separate_buffers": separate_buffers}
        super().__init__(policy, env, own, **kwargs)
        self.policy.coupling = coupling
        self.acting_reward_eta, self.acting_cost_eta = acting_reward_eta, acting_cost_eta
        self.acting_growth, self.mixing = acting_growth, mixing

    def _setup_model(self) -> None:
        self.replay_buffer_class = PairedBuffers
        super()._setup_model()
        if isinstance(self.policy, TabularPolicy):  # a table does not chase its own tail, so it needs no lag
            self.q_net_target = self.policy.q_net_target = self.q_net

    def _on_step(self) -> None:
        if not isinstance(self.policy, TabularPolicy):
            super()._on_step()
        else:
            self.exploration_rate = self.exploration_schedule(self._current_progress_remaining)

    def _store_transition(
        self,
        replay_buffer: ReplayBuffer,
        buffer_action: NDArray[np.int64],
        new_obs: NDArray[np.generic] | dict[str, NDArray[np.generic]],
        reward: NDArray[np.float32],
        dones: Mask,
        infos: list[Info],
    ) -> None:
        signals = np.array([reward, -self._costs_of(infos, dones)], np.float32)
        holds = np.ones((2, self.n_envs), np.bool_)
        if self.separate_buffers:
            with torch.no_grad():
                q = self.q_net(self.policy.obs_to_tensor(np.asarray(self._last_obs))[0])
                chances = self.policy.acting_coupling.punishment_chance(q).cpu()
            chance = chances[torch.arange(self.n_envs), buffer_action]
            holds[PUNISHMENT] = (torch.rand(self.n_envs) < chance).numpy()
            holds[REWARD] = ~holds[PUNISHMENT]
        super()._store_transition(replay_buffer, buffer_action, new_obs, reward, dones, infos)
        self.replay_buffer.file_latest(signals, holds)

    def _update(self, batch_size: int) -> float:
        batch = self.replay_buffer.sample_both(batch_size, self._vec_normalize_env)
        with torch.no_grad():
            next_q = self.q_net_target(batch.next_observations.flatten(0, 1))
            # Each buffer's transitions are backed up with its own side's value.
            next_values = self.policy.coupling.values(next_q).view(2, batch_size, 2).diagonal(dim1=0, dim2=2).T
            discounts = next_values.new_tensor([[self.gamma], [self.cost_gamma]])
            targets = batch.signals + discounts * (1 - batch.terminated) * next_values

        pair = cast(QPair, self.q_net)
        sides = list(zip(pair.sides, batch.observations, batch.actions.long(), strict=True))
        taken = torch.stack([side(observations).gather(1, actions)[:, 0] for side, observations, actions in sides])
        loss = smooth_l1_loss(taken, targets, reduction="sum") / batch_size
        if not isinstance(self.policy, TabularPolicy):
            return self._descend(loss, networks=2)
        for (table, states, actions), errors in zip(sides, targets - taken, strict=True):
            cast(QTable, table).move_toward(states, actions, errors, self.policy.optimizer.param_groups[0]["lr"])
        return loss.item()

    def dump_logs(self) -> None:
        for name, size in zip(("reward", "punishment"), self.replay_buffer.sizes, strict=True):
            self.logger.record(f"train/{name}_buffer_size", size)
        super().dump_logs()
