"""Rewards for an answer that rests on the look-ups made."""

import copy
import random
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, Protocol, cast

import gymnasium as gym

from pathgym.core import checks, limits
from pathgym.core.checks import InputError
from pathgym.core.vector_info import Info
from pathgym.wrappers.base import Layer, Start, Step
from pathgym.wrappers.control import configure, describe
from pathgym.wrappers.scorer import has_ledger
from pathgym.wrappers.trace_fields import settings_of

SUFFICIENT = "sufficient_look_ups"


class Inquiry(Protocol):
    """What is read of the state of a world whose look-ups can be blanked, as Planner's can."""

    look_ups: int  # how many have been made
    is_blanked: bool  # while it is true, a look-up tells nothing that the prompt did not
    submitted: object  # the answer, or None


def inquiry_of(env: gym.Env) -> Inquiry:
    state = getattr(env.unwrapped, "state", None)
    if not all(hasattr(state, name) for name in Inquiry.__annotations__):
        raise InputError("CIR and SR need a world whose look-ups can be blanked, such as pathgym/Planner-v0")
    return cast("Inquiry", state)


def blanked_steps(env: gym.Env, seed: int, act: Callable[[Any], object], kept: float) -> Iterator[Info]:
    """Plays an episode in which only the first `kept` look-ups tell anything."""
    observation, ended = env.reset(seed=seed)[0], False
    while not ended:
        inquiry = inquiry_of(env)
        inquiry.is_blanked = inquiry.look_ups >= kept
        observation, _, terminated, truncated, info = env.step(act(observation))
        ended = terminated or truncated
        yield info


class RelianceBonus(Layer):
    """Adds CIR and SR to the reward, at the end of an episode that gave an answer. The ledger is not changed.

    For CIR it makes the episode's moves again, up to its last look-up, and has `policy` finish it twice: once as it
    was, and once with the look-ups after a random one blanked. It pays if the two answers differ.

    Args:
        env: A world whose look-ups can be blanked, such as Planner.
        cir_weight: What CIR pays.
        sr_weight: What SR pays.
        policy: A function from an observation to the learner's likeliest action. Only CIR needs it.

    Raises:
        InputError: The world is of another kind, a weight cannot be used, or CIR has no policy.
    """

    _seed: int
    _actions: list[object]
    _is_sufficient: bool
    _settings: Info

    def __init__(
        self,
        env: gym.Env,
        *,
        cir_weight: float = 0.0,
        sr_weight: float = 0.0,
        policy: Callable[[Any], object] | None = None,
    ) -> None:
        super().__init__(env, cir_weight=cir_weight, sr_weight=sr_weight, policy=policy)
        inquiry_of(env)
        self._cir_weight, self._sr_weight = (
            limits.weight("cir_weight", cir_weight),
            limits.weight("sr_weight", sr_weight),
        )
        if cir_weight and not callable(policy):
            raise InputError(f"CIR needs policy=, a function from observation to action, not {checks.shown(policy)}")
        self._policy, self._twin = policy, copy.deepcopy(env)
        self.pathgym_load((0, [], 0, False, {}))

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> Start:
        settings = settings_of(describe(self.env)) if self._cir_weight and has_ledger(self.env) else {}
        observation, info = self.env.reset(seed=seed, options=options)
        self.pathgym_load((info["episode_seed"], [], 0, False, settings))
        return observation, info

    def step(self, action: object) -> Step:
        before = inquiry_of(self.env).look_ups
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._actions.append(action)
        self._is_sufficient |= info[SUFFICIENT]
        if (inquiry := inquiry_of(self.env)).look_ups > before:
            self._until_last_look_up = len(self._actions)
        if (terminated or truncated) and inquiry.submitted is not None:
            reward = float(reward) + self._sr_weight * self._is_sufficient
            if self._cir_weight and self._until_last_look_up:
                kept = random.Random(self._seed).randrange(inquiry.look_ups)
                reward += self._cir_weight * (self._answer(kept) != self._answer(inquiry.look_ups))
        return observation, reward, terminated, truncated, info

    def _answer(self, kept: int) -> object:
        moves, policy = self._actions[: self._until_last_look_up], self._policy
        assert policy is not None
        if self._settings:  # which a curriculum changes in the env alone
            configure(self._twin, **self._settings)
        deque(blanked_steps(self._twin, self._seed, lambda seen: moves.pop(0) if moves else policy(seen), kept), 0)
        return inquiry_of(self._twin).submitted

    def pathgym_save(self) -> object:
        """Internal: what it remembers of the episode."""
        return self._seed, list(self._actions), self._until_last_look_up, self._is_sufficient, self._settings

    def pathgym_load(self, saved: tuple[int, list[object], int, bool, Info]) -> None:
        """Internal: returns to what `pathgym_save` gave."""
        self._seed, actions, self._until_last_look_up, self._is_sufficient, self._settings = saved
        self._actions = list(actions)
