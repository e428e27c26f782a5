"""What KLDMP and SoftQ change about SB3's DQN, apart from their targets."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray
from stable_baselines3 import DQN
from stable_baselines3.common.type_aliases import GymEnv, MaybeCallback, PyTorchObs
from stable_baselines3.dqn.policies import DQNPolicy

from pathgym.agents.learners.storage import SafelyStored
from pathgym.core import checks
from pathgym.core.checks import InputError

# They explore by their own soft policies, so DQN's random moves are off unless asked for.
_DEFAULTS = {
    "learning_rate": 1e-3,
    "buffer_size": 200_000,
    "batch_size": 128,
    "gamma": 0.95,
    "target_update_interval": 1000,
    "exploration_initial_eps": 0.0,
    "exploration_final_eps": 0.0,
}


def optional_eta(name: str, value: object) -> float | None:
    return None if value is None else checks.positive(name, value)


def held_by_policy(name: str, check: Callable[[str, object], object]) -> Any:
    """A setting that can be read and changed on the learner, and is saved as it stands."""

    def change(agent: "SoftLearner", value: object) -> None:
        agent._arguments[name] = check(name, value)
        setattr(agent.policy, name, agent._arguments[name])

    return property(lambda agent: getattr(agent.policy, name), change, doc=f"The argument `{name}`, as it is now.")


class SampledPolicy(DQNPolicy):
    acting_growth = 0.0
    episodes = 0  # of training, so far

    def annealed(self, acting_eta: float | None, backup_eta: float) -> float:
        """The inverse temperature that it acts at by now."""
        return (acting_eta or backup_eta) * (1 + self.acting_growth * self.episodes)

    def probabilities(self, observations: PyTorchObs) -> torch.Tensor:
        raise NotImplementedError

    def set_training_mode(self, mode: bool) -> None:
        """Does nothing: an MLP acts the same in both modes, and switching would be a tenth of the run's time."""

    def _predict(self, obs: PyTorchObs, deterministic: bool = True) -> torch.Tensor:
        probabilities = self.probabilities(obs)
        return probabilities.argmax(-1) if deterministic else torch.multinomial(probabilities, 1).squeeze(-1)


class SoftLearner(SafelyStored, DQN):
    policy: SampledPolicy
    _counters = (*SafelyStored._counters, "_n_calls", "exploration_rate")
    acting_growth = held_by_policy("acting_growth", checks.number)

    def __init__(self, policy: str | type[DQNPolicy], env: GymEnv, own: Mapping[str, float], **kwargs: Any) -> None:
        kwargs = _DEFAULTS | kwargs
        checks.number("gamma", kwargs["gamma"], 0, 1)
        space = getattr(env, "action_space", None)
        if space is not None and not (isinstance(space, spaces.Discrete) and space.start == 0):
            raise InputError(f"{type(self).__name__} needs discrete actions from 0 up, not {space}")
        self._remember(policy=policy, **own, **kwargs)
        super().__init__(policy, env, **kwargs)

    @property
    def _episode_num(self) -> int:
        """SB3's count. The policy keeps it, so that it anneals alike in training, after loading, and on its own."""
        return self.policy.episodes

    @_episode_num.setter
    def _episode_num(self, count: int) -> None:
        if hasattr(self, "policy"):  # SB3 starts the count before it makes one
            self.policy.episodes = checks.integer("the count of episodes", count)

    def action_probabilities(self, observation: ArrayLike) -> NDArray[np.float32]:
        """The chance of each action under `predict`.

        Args:
            observation: One observation, or a batch.

        Returns:
            An array whose last axis is the action.
        """
        return self._evaluated(self.policy.probabilities, observation)

    def q_values(self, observation: ArrayLike) -> NDArray[np.float32]:
        """The learned value of each action.

        Args:
            observation: One observation, or a batch.

        Returns:
            An array whose last axis is the action. KLDMP's has Q₊ and then Q₋ on the axis before.
        """
        return self._evaluated(self.q_net, observation)

    def _evaluated(self, function: Callable[[PyTorchObs], torch.Tensor], observation: ArrayLike) -> NDArray[np.float32]:
        tensor, batched = self.policy.obs_to_tensor(np.asarray(observation))
        with torch.no_grad():
            values = function(tensor).cpu().numpy()
        return values if batched else values[0]

    def learn(
        self,
        total_timesteps: int,
        callback: MaybeCallback = None,
        log_interval: int = 4,
        tb_log_name: str = "",
        reset_num_timesteps: bool = True,
        progress_bar: bool = False,
    ) -> Self:
        name = tb_log_name or type(self).__name__
        return super().learn(total_timesteps, callback, log_interval, name, reset_num_timesteps, progress_bar)

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        self._update_learning_rate(self.policy.optimizer)
        losses = [self._update(batch_size) for _ in range(gradient_steps)]
        self._n_updates += gradient_steps
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")
        self.logger.record("train/loss", np.mean(losses))

    def _update(self, batch_size: int) -> float:
        """One step toward the targets. Returns the loss."""
        raise NotImplementedError

    def _descend(self, loss: torch.Tensor, networks: int = 1) -> float:
        """The optimiser holds that many networks of one shape, and the gradient of each is clipped on its own."""
        self.policy.optimizer.zero_grad()
        torch.autograd.backward(loss)
        weights = self.policy.optimizer.param_groups[0]["params"]
        gradients = torch.cat([weight.grad.ravel() for weight in weights])
        if gradients.norm() > self.max_grad_norm:  # seldom, and clipping is slow even when it changes nothing
            for part in np.split(np.arange(len(weights)), networks):
                torch.nn.utils.clip_grad_norm_([weights[index] for index in part], self.max_grad_norm)
        self.policy.optimizer.step()
        return loss.item()


def refuse_buffer_arguments(learner: str, arguments: Mapping[str, object]) -> None:
    for name in arguments.keys() & {"n_steps", "replay_buffer_class", "replay_buffer_kwargs", "optimize_memory_usage"}:
        raise InputError(f"{learner} keeps its own replay buffer, and takes no {name}")
