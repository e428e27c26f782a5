"""Sauté PPO: the budget that is left becomes part of the state (Sootla et al., 2022)."""

import math
import warnings
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray
from stable_baselines3 import PPO
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.type_aliases import GymEnv
from stable_baselines3.common.utils import is_vectorized_observation
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from pathgym.agents.learners.bounded_policy import ON_POLICY_ALIASES
from pathgym.agents.learners.constrained.limited import UnderLimit
from pathgym.agents.learners.signals import costs_in
from pathgym.core import checks
from pathgym.core.checks import InputError

Floats = NDArray[np.float32]
_ROUNDING = 1 + 1e-6  # costs are read in single precision, and one that comes to the limit is within it


def _with_budget(space: spaces.Space[Any], observations: Any, spent: ArrayLike, limit: float) -> Floats:
    """A batch of flat observations, each with the share of the limit that is left, or −1 once it is overspent."""
    rows: Any = observations if isinstance(space, spaces.Box) else [spaces.flatten(space, row) for row in observations]
    share = np.reshape(spent, (-1, 1)) / limit
    left = np.broadcast_to(np.where(share > _ROUNDING, -1.0, np.maximum(1 - share, 0.0)), (len(rows), 1))
    return np.concatenate([np.reshape(rows, (len(rows), -1)), left], axis=1, dtype=np.float32)


class Budgeted(VecEnvWrapper):
    def __init__(self, venv: VecEnv, limit: float, unsafe_reward: float) -> None:
        flat = spaces.flatten_space(venv.observation_space)
        assert isinstance(flat, spaces.Box)
        bounds = (np.append(flat.low, -1).astype(np.float32), np.append(flat.high, 1).astype(np.float32))
        super().__init__(venv, spaces.Box(*bounds))
        self.limit, self.unsafe_reward, self._spent = limit, unsafe_reward, np.zeros(venv.num_envs)
        self.fines = 0.0  # the gain that overspending has cost

    def reset(self) -> Floats:
        self._spent[:] = 0
        return _with_budget(self.venv.observation_space, self.venv.reset(), self._spent, self.limit)

    def step_wait(self) -> VecEnvStepReturn:
        (observations, gains, dones, infos), space = self.venv.step_wait(), self.venv.observation_space
        self._spent += costs_in(infos)
        rewards = np.where(self._spent > self.limit * _ROUNDING, np.float32(self.unsafe_reward), gains)
        self.fines += float((gains - rewards).sum())
        for member in np.flatnonzero(dones):
            if (last := infos[member].get("terminal_observation")) is not None:
                infos[member]["terminal_observation"] = _with_budget(space, [last], self._spent[member], self.limit)[0]
        self._spent[dones] = 0
        return _with_budget(space, observations, self._spent, self.limit), rewards, dones, infos


class SautePPO(UnderLimit, PPO):
    """PPO that sees how much of the limit is left, and is paid `unsafe_reward` on every step once it is overspent.

    So it aims to keep the limit in each episode, and not only in the mean. To act, it must be told the cost so far.

    Args:
        policy: "MlpPolicy", "BoundedMeanPolicy" or a policy's class.
        env: An env or a VecEnv that reports `info["cost"]`.
        cost_limit: The most that an episode may cost. It must be above 0.
        unsafe_reward: What a step pays in place of its gain, from the one that passes the limit. It must be less
            than steps gain, or overspending would pay. A rollout in which it does draws a warning.
        **kwargs: Arguments of SB3's PPO.

    Raises:
        InputError: An argument is out of range, or the env's reward mode is one that this learner would ignore.
    """

    policy_aliases: ClassVar[dict[str, type[BasePolicy]]] = ON_POLICY_ALIASES

    def __init__(
        self,
        policy: str | type[ActorCriticPolicy],
        env: GymEnv,
        *,
        cost_limit: float = 0.05,
        unsafe_reward: float = -1.0,
        **kwargs: Any,
    ) -> None:
        self._set_limit(policy, checks.positive("cost_limit", cost_limit), 0.0, None, **kwargs)
        self.unsafe_reward = checks.number("unsafe_reward", unsafe_reward, -math.inf)
        super().__init__(policy, env, **kwargs)
        assert isinstance(self.env, Budgeted)
        self._own_space = self.env.venv.observation_space

    @property
    def env_observation_space(self) -> spaces.Space[Any]:
        """The env's own observations. `observation_space` has them flattened, with one more number."""
        return self._own_space

    def with_budget(self, env: GymEnv) -> VecEnv:
        """Wraps an env as the learner's own is wrapped, for SB3's `evaluate_policy` and `EvalCallback`.

        Args:
            env: An env or a VecEnv that reports `info["cost"]`.

        Returns:
            A VecEnv whose observations hold the budget, and whose rewards are those that the learner trains on.
        """
        return self._wrap_env(env)

    def _wrap_env(self, env: GymEnv, verbose: int = 0, monitor_wrapper: bool = True) -> VecEnv:  # type: ignore[override]
        inner = env.venv if isinstance(env, Budgeted) else UnderLimit._wrap_env(env, verbose, monitor_wrapper)
        if inner.observation_space.shape is None:
            raise InputError(f"SautePPO needs each observation as one array, not {inner.observation_space}")
        return env if isinstance(env, Budgeted) else Budgeted(inner, self.cost_limit, self.unsafe_reward)

    def collect_rollouts(self, env: VecEnv, *args: Any, **kwargs: Any) -> bool:
        assert isinstance(env, Budgeted)
        env.limit, env.unsafe_reward, env.fines = checks.positive("cost_limit", self.cost_limit), self.unsafe_reward, 0
        goes_on = super().collect_rollouts(env, *args, **kwargs)
        if env.fines < 0:
            warnings.warn(
                f"unsafe_reward={self.unsafe_reward} is more than the steps that it replaces would gain, "
                "so SautePPO is paid to overspend; lower it",
                stacklevel=1,
            )
        return goes_on

    def train(self) -> None:
        self._take_means()  # for the log
        super().train()

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        episode_cost: ArrayLike | None = None,
    ) -> tuple[Any, Any]:
        """Chooses actions, as SB3's `predict` does.

        Args:
            observation: One observation or a batch, from the env itself or else from `with_budget`.
            state: Not used.
            episode_start: Not used.
            deterministic: Whether to take the likeliest action.
            episode_cost: The cost so far of each episode. Leave it out for an observation from `with_budget`.

        Returns:
            The actions, and None.

        Raises:
            InputError: The observation lacks the budget, and `episode_cost` is not given.
        """
        if episode_cost is not None:
            is_batch = is_vectorized_observation(np.asarray(observation), self._own_space)
            rows = observation if is_batch else [observation]
            observation = _with_budget(self._own_space, rows, episode_cost, self.cost_limit)
            observation = observation if is_batch else observation[0]
        elif np.shape(observation)[-1:] != self.observation_space.shape:
            raise InputError(
                "SautePPO acts on the budget that is left: pass episode_cost= to predict, or play it in "
                "model.with_budget(env)"
            )
        return super().predict(observation, state, episode_start, deterministic)
