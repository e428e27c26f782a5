"""Hands a learner the gain and the cost of each step apart."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper, is_vecenv_wrapped
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn

from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.wrappers.control import describe


def costs_in(infos: list[dict[str, Any]]) -> NDArray[np.float32]:
    try:
        costs = np.array([info["cost"] for info in infos], np.float32)
    except KeyError:
        raise InputError("this learner needs info['cost'] on every step; PathPenalty adds it to any env") from None
    except (TypeError, ValueError):
        costs = np.array(np.nan, np.float32)
    if costs.shape != (len(infos),) or not ((costs >= 0) & (costs < np.inf)).all():
        for info in infos:
            checks.number("info['cost']", info["cost"])
    return costs


class _WithoutCost(VecEnvWrapper):
    """Pays what `reward="outcome"` would, so that a learner that weighs the cost itself does not count it twice."""

    def __init__(self, venv: VecEnv, progress_weight: float, credit_weight: float) -> None:
        super().__init__(venv)
        self._weights = progress_weight, credit_weight

    def reset(self) -> VecEnvObs:
        return self.venv.reset()

    def step_wait(self) -> VecEnvStepReturn:
        observations, _, dones, infos = self.venv.step_wait()
        progress, credit = self._weights
        gains = [info["outcome"] + progress * info["progress"] + credit * info["credit"] for info in infos]
        return observations, np.array(gains, np.float32), dones, infos


class ReadsCost:
    """A mixin for an SB3 algorithm. With no ledger to read, it takes the env's reward as the gain."""

    @staticmethod
    def _wrap_env(env: Any, verbose: int = 0, monitor_wrapper: bool = True) -> VecEnv:
        env = BaseAlgorithm._wrap_env(env, verbose, monitor_wrapper)
        try:
            described = describe(env)
        except InputError:
            return env  # type: ignore[no-any-return]
        if described.reward == "true":
            raise InputError("this learner reads outcome and cost, which reward='true' would not change")
        if described.reward == "outcome" or is_vecenv_wrapped(env, _WithoutCost):
            return env  # type: ignore[no-any-return]
        return _WithoutCost(env, described.progress_weight, described.credit_weight)
