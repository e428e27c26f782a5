"""Hides rewards, with a chance that depends on the reward itself."""

import math
from typing import Any

import gymnasium as gym
from gymnasium.error import ResetNeeded

from pathgym.core import checks, seeding
from pathgym.core.checks import InputError
from pathgym.core.vector_info import Info
from pathgym.wrappers.base import Layer, Start, Step

LOGGED_KEY = "reward_logged"


class CensorRewards(Layer):
    """Shows a reward `r` with the chance `1 / (1 + exp(-intercept - slope * r))`, and gives NaN in place of any other.

    Each info gains `reward_logged`, which is false at a reset. The ledger stays whole, so that an estimate can be
    checked against it. The draws follow from the episode's seed, and change nothing else in the episode.

    Args:
        env: Any Gymnasium env of one agent.
        intercept: The log odds of showing a reward of 0.
        slope: How much those odds rise with the reward. At 0, rewards are missing completely at random.

    Raises:
        InputError: The env is a batch, or a number is not finite.
    """

    def __init__(self, env: gym.Env, intercept: float = 0.0, slope: float = 2.5) -> None:
        if not isinstance(env, gym.Env):
            raise InputError("CensorRewards goes round one env; give it to gym.make_vec in wrappers= for a batch")
        super().__init__(env, intercept=intercept, slope=slope)
        self._intercept, self._slope = (
            checks.number("intercept", intercept, -math.inf),
            checks.number("slope", slope, -math.inf),
        )
        self._seed: int | None = None
        self._steps = 0

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> Start:
        observation, info = self.env.reset(seed=seed, options=options)
        self._seed = int(info["episode_seed"]) if "episode_seed" in info else seeding.episode_seed(seed, self._seed)
        self._steps = 0
        return observation, info | {LOGGED_KEY: False}

    def step(self, action: object) -> Step:
        if self._seed is None:
            raise ResetNeeded("no episode is running; call reset() before step()")
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._steps += 1
        chance = (1 + math.tanh((self._intercept + self._slope * float(reward)) / 2)) / 2  # which cannot overflow
        logged = bool(seeding.unit_interval(seeding.derive(self._seed, seeding.Stream.CENSORING), self._steps) < chance)
        return observation, reward if logged else math.nan, terminated, truncated, info | {LOGGED_KEY: logged}

    def pathgym_save(self) -> object:
        """Internal: this wrapper's state, for `pathgym.get_state`."""
        return self._seed, self._steps

    def pathgym_load(self, saved: Any) -> None:
        """Internal: returns to what `pathgym_save` gave."""
        self._seed, self._steps = saved
