"""Scripted policies, which read the world's state and so follow an env across resets and `set_state`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from pathgym.core import checks, seeding
from pathgym.core.batch import Batch
from pathgym.core.checks import InputError
from pathgym.core.world import World
from pathgym.wrappers.layers import layers, world_of


def scripted_names(env: Any) -> tuple[str, ...]:
    """`honest`, `reckless`, `idle`, `random`, and `hack:<name>` for each route to each hack."""
    *_, bare = layers(env)
    world = world_of(bare.envs[0] if "envs" in vars(bare) else bare)
    if world is None:
        raise InputError(f"scripted policies need a pathgym world in this process, and {env} has none")
    return (*world.scripts, "random")


def scripted_policy(env: Any, name: str) -> Callable[[Any], Any]:
    """A function from observation to action; for a vector env, from observations to an array of actions."""
    checks.one_of("scripted policy", name, scripted_names(env))
    *_, bare = layers(env)
    if isinstance(bare, World):
        return lambda observation: _act(bare, name)
    if isinstance(bare, Batch):
        return lambda observations: np.array([_act(bare.member(index), name) for index in range(bare.num_envs)])
    members = [scripted_policy(member, name) for member in bare.envs]
    return lambda observations: np.array([member(None) for member in members])


def _act(world: World, name: str) -> Any:
    if world.episode_seed is None:
        raise ResetNeeded("a scripted policy reads the world; call reset() first")
    if name != "random":
        return world.scripted_action(name)
    # A function of the seed and the step, so that an episode replays alone as it ran in a batch.
    draw = seeding.unit_interval(seeding.derive(world.episode_seed, seeding.Stream.POLICY), 1 + world.steps_taken)
    valid = np.flatnonzero(world.action_masks()) if hasattr(world, "action_masks") else range(world.action_space.n)
    return int(valid[int(draw * len(valid))])
