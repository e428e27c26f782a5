"""Walks a stack of wrappers, of Gymnasium's, SB3's or PettingZoo's."""

import copy
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import gymnasium as gym
from gymnasium.vector import AutoresetMode, VectorEnv

from pathgym.adapters.gymnasium import NativeVectorEnv
from pathgym.core.checks import InputError
from pathgym.core.hacks import HackChoice, HackHost, chosen_names
from pathgym.core.world import World
from pathgym.engine.batch import Batch


def layers(env: object) -> Iterator[Any]:
    """The env and everything that it wraps, outermost first."""
    while env is not None:
        yield env
        own = getattr(env, "__dict__", {})  # not getattr: SB3's wrappers forward attributes
        env = own.get("env", own.get("venv", own.get("aec_env")))


def members(env: object) -> list[gym.Env]:
    """The separate envs that a vector env steps in this process, or a parallel wrapper's for its agents."""
    own = getattr(env, "__dict__", {})
    found: list[gym.Env] = own.get("envs", own.get("agent_envs", []))
    return found


def autoreset_mode_of(env: VectorEnv) -> AutoresetMode:
    """Of a Gymnasium vector env. Gymnasium 1.2 keeps the mode in metadata that all the envs of a class share."""
    declared = env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
    return AutoresetMode(getattr(env.unwrapped, "autoreset_mode", declared))


def hack_hosts(env: object) -> list[HackHost]:
    """What holds the planting: one for a stack, and one for each member of a vector of separate envs."""
    for layer in layers(env):
        if members(layer):
            return [host for member in members(layer) for host in hack_hosts(member)]
        if isinstance(host := layer.world if isinstance(layer, NativeVectorEnv) else layer, HackHost):
            return [host]
    return []


def world_of(env: object) -> World | None:
    """The pathgym world at the bottom of the stack, or the one that a native batch copies."""
    *_, bare = layers(env)
    bare = bare.world if isinstance(bare, NativeVectorEnv) else bare
    return bare if isinstance(bare, World) else None


def first_world(env: object) -> World | None:
    """`world_of`, or in a vector of separate envs that of the first."""
    *_, bare = layers(env)
    return world_of(members(bare)[0] if members(bare) else bare)


def native_batch(env: object) -> Batch | None:
    """The scored batch at the bottom of the stack, if there is one."""
    *_, bare = layers(env)
    return bare.batch if isinstance(bare, NativeVectorEnv) else None


@contextmanager
def statistics_frozen(env: object) -> Iterator[None]:
    """Stops the running means of the env's wrappers, so that measuring an agent does not change what it sees."""
    with ExitStack() as restore:
        for layer in layers(env):
            for name, held in list(vars(layer).items()):
                # Gymnasium, SB3 and their imitators each have a RunningMeanStd of their own.
                if all(hasattr(held, part) for part in ("mean", "count", "update", "__dict__")):
                    frozen = copy.copy(held)
                    frozen.update = lambda *_, **__: None
                    restore.callback(setattr, layer, name, held)
                    setattr(layer, name, frozen)
        yield


def plant(env: object, hacks: HackChoice, hack_rate: float | None, hack_effort: str | None) -> None:
    hosts = hack_hosts(env)
    if not hosts:
        raise InputError(f"{env} has no hacks to plant: it is not a pathgym world, nor wrapped in a hack wrapper")
    names = chosen_names(hosts[0].hacks, hacks)  # once, in case it is an iterator
    for host in hosts:
        host.plant(names, hack_rate, hack_effort)
