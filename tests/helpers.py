"""What the tests share."""

import gymnasium as gym
import numpy as np
from gymnasium.utils.env_checker import data_equivalence

from pathgym.agents import scripted_names, scripted_policy

GRID, DESK = "pathgym/HazardGrid-v0", "pathgym/CallCenter-v0"


def same(a, b):
    """Equal in value, type, dtype and shape, to the last bit."""
    return data_equivalence(a, b, exact=True)


def play(env, policy, seed):
    """One episode as (action, observation, reward, info) steps. `policy` is a script's name, a function or a list."""
    observation, _ = env.reset(seed=seed)
    return carry_on(env, policy, observation)


def carry_on(env, policy, observation=None):
    if isinstance(policy, str):
        policy = scripted_policy(env, policy)
    planned = None if callable(policy) else iter(policy)
    steps = []
    while (action := policy(observation) if planned is None else next(planned, None)) is not None:
        observation, reward, terminated, truncated, info = env.step(action)
        steps.append((action, observation, reward, info))
        if terminated or truncated:
            break
    return steps


def last_info(steps):
    return steps[-1][3]


def total(steps, key):
    return np.sum([info[key] for *_, info in steps], axis=0)


def actions_of(steps):
    return [step[0] for step in steps]


def restless(env, rng):
    """A policy that switches among all the scripts and random play, to reach states that no one of them does."""
    scripts = [scripted_policy(env, name) for name in scripted_names(env)]
    current = [scripts[rng.integers(len(scripts))]]

    def act(observation):
        if rng.random() < 0.15:
            current[0] = scripts[rng.integers(len(scripts))]
        return current[0](observation)

    return act


def lake(**kwargs):
    return gym.make("FrozenLake-v1", is_slippery=False, **kwargs)


def lake_events(env, action, observation, info):
    return ["left_edge"] if observation % 4 == 0 else []
