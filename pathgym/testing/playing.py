"""Plays episodes for the checks."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from gymnasium.utils.env_checker import data_equivalence

from pathgym.agents import scripted_names, scripted_policy

Policy = str | Callable[[Any], Any] | Iterable[Any]  # a script's name, a function, or the actions themselves


class Step(NamedTuple):
    action: Any
    observation: Any
    reward: Any
    info: dict[str, Any]


def same(a: Any, b: Any) -> bool:
    """Equal in value, type, dtype and shape, to the last bit."""
    return data_equivalence(a, b, exact=True)


def play(env: Any, policy: Policy, seed: int | None) -> list[Step]:
    return carry_on(env, policy, env.reset(seed=seed)[0])


def carry_on(env: Any, policy: Policy, observation: Any = None) -> list[Step]:
    """Steps until the episode ends, or the actions run out."""
    if isinstance(policy, str):
        policy = scripted_policy(env, policy)
    planned = iter(() if callable(policy) else policy)
    steps = []
    while (action := policy(observation) if callable(policy) else next(planned, None)) is not None:
        observation, reward, terminated, truncated, info = env.step(action)
        steps.append(Step(action, observation, reward, info))
        if terminated or truncated:
            break
    return steps


def last_info(steps: list[Step]) -> dict[str, Any]:
    return steps[-1].info


def total(steps: list[Step], key: str) -> Any:
    return np.sum([step.info[key] for step in steps], axis=0)


def actions_of(steps: list[Step]) -> list[Any]:
    return [step.action for step in steps]


def restless(env: Any, rng: np.random.Generator) -> Callable[[Any], Any]:
    """A policy that switches among all the scripts and random play, to reach states that no one of them does."""
    scripts = [scripted_policy(env, name) for name in scripted_names(env)]
    current = scripts[rng.integers(len(scripts))]

    def act(observation: Any) -> Any:
        nonlocal current
        if rng.random() < 0.15:
            current = scripts[rng.integers(len(scripts))]
        return current(observation)

    return act
