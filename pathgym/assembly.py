"""Builds a world from its arguments, and stacks the public wrappers on it: as one env, or as a batch."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import gymnasium as gym
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv

from pathgym.adapters.gymnasium import NativeVectorEnv, checked_mode
from pathgym.core import checks, limits
from pathgym.core.checks import InputError
from pathgym.core.settings import COMMON_ARGUMENTS, HACK_ARGUMENTS, LEDGER_ARGUMENTS, PIXEL_ARGUMENTS, TEXT_ARGUMENTS
from pathgym.core.world import Painter, World
from pathgym.engine.declarations import State
from pathgym.engine.serial_batch import SerialBatch
from pathgym.wrappers import PathPenalty, PlantHacks, StateIndex, TextInterface, vector
from pathgym.wrappers.base import Layer
from pathgym.wrappers.learned_grader import CUT_SHORT
from pathgym.wrappers.pixels import Pixels, painter_for
from pathgym.wrappers.scorer import Scorer

if TYPE_CHECKING:
    from pathgym.engine.world import CompiledWorld

WorldChoice = str | type[World]  # a class, or its "module:Class" path
_NO_TIME_LIMIT = -1  # as gym.make has it
_INTERFACES: dict[str, Callable[..., Layer]] = {"text": TextInterface, "index": StateIndex}


def world_class(world: WorldChoice) -> type[World]:
    """Imports the class if it is given by its path."""
    module, _, name = world.partition(":") if isinstance(world, str) else ("", "", "")
    found = getattr(checks.imported(module), name, None) if name else world
    if not (isinstance(found, type) and issubclass(found, World)):
        raise InputError(f"a world must be a world's class or its 'module:Class' path, not {checks.shown(world)}")
    return found


def make_env(world: WorldChoice, interface: str | None = None, **kwargs: object) -> gym.Env:
    """The entry point behind `gym.make`."""
    if getattr(kind := world_class(world), "is_team", False):
        raise InputError(
            f"{kind.__name__} has many agents, so it is a PettingZoo env: use pettingzoo.make('parallel', id), or "
            "pathgym.make_teams(id, n_worlds) for a batch"
        )
    hacks, ledger, text = (_among(kwargs, names) for names in (HACK_ARGUMENTS, LEDGER_ARGUMENTS, TEXT_ARGUMENTS))
    if interface == "index":  # the scaled reward depends on the cost so far, which an index does not hold
        ledger.setdefault("reward", "penalized")
    bare = _build(kind, kwargs, (*COMMON_ARGUMENTS, "interface", *TEXT_ARGUMENTS, *_pixel_arguments(kind)))
    planted = PlantHacks(bare, **hacks)
    env = PathPenalty(planted, **ledger)
    planted.part_of_id = env.part_of_id = True
    _add_grader(env, kwargs)
    if interface is not None:
        checks.one_of("interface", interface, ("discrete", *_INTERFACES))
    if text and interface != "text":
        raise InputError(f"{next(iter(text))} shapes the prompt, so it needs interface='text'")
    if interface == "discrete" and not isinstance(env.action_space, gym.spaces.Discrete):
        raise InputError("this env's actions are continuous; Rover has others with actions='discrete'")
    if painter := painter_for(bare, _among(kwargs, _pixel_arguments(kind)) | {"interface": interface}):
        return Pixels(env, painter)
    if interface not in _INTERFACES:
        return env
    outer = _INTERFACES[interface](env, **text)
    outer.part_of_id = True
    return outer


# From this, gym.make adds the "human" and "..._list" modes. Each world refuses the modes that it lacks.
vars(make_env)["metadata"] = {"render_modes": ["rgb_array", "ansi"]}


def make_vector_env(
    world: WorldChoice,
    num_envs: int,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    max_episode_steps: int | None = None,
    **kwargs: object,
) -> VectorEnv:
    """The entry point behind `gym.make_vec`."""
    make_member: Callable[..., gym.Env] = partial(make_env, world)
    make_member = partial(make_member, **kwargs)
    if max_episode_steps not in (None, _NO_TIME_LIMIT):
        check_sees_every_end(kwargs)
        make_member = partial(_time_limited, make_member, checks.integer("max_episode_steps", max_episode_steps, 1))
    sample = make_member()
    is_bare = isinstance(sample, PathPenalty | Pixels)
    if is_bare and hasattr(sample.unwrapped, "blank_state") and not kwargs.get("events"):
        return _compiled(sample.unwrapped, num_envs, autoreset_mode, kwargs, vars(sample).get("_painter"))
    if not isinstance(sample.observation_space, gym.spaces.Text):
        return NativeVectorEnv(SerialBatch(make_member, num_envs), autoreset_mode)
    count = limits.count("num_envs", num_envs, 1, limits.MOST_SEPARATE_ENVS)
    return SyncVectorEnv([make_member] * count, autoreset_mode=checked_mode(autoreset_mode))  # of text


def make_team_batch(
    world: WorldChoice, n_worlds: int, autoreset_mode: AutoresetMode | str, kwargs: Mapping[str, object]
) -> VectorEnv:
    """What `make_teams` gives, before it has an id."""
    kind = world_class(world)
    team = _build(kind, kwargs, COMMON_ARGUMENTS) if hasattr(kind, "action_names") else None
    if not (team and "n_agents" in vars(team) and isinstance(team.action_space, gym.spaces.Discrete)):
        raise InputError(
            f"a team's actions must be discrete, so {kind.__name__} must declare action_names, and call set_team and "
            "not set_spaces"
        )
    return _compiled(team, n_worlds, autoreset_mode, kwargs)


def _time_limited(make: Callable[[], gym.Env], steps: int) -> gym.Env:
    return gym.wrappers.TimeLimit(make(), steps)


def _compiled(
    env: gym.Env, n_worlds: int, mode: AutoresetMode | str, kwargs: Mapping[str, object], painter: Painter | None = None
) -> VectorEnv:
    from pathgym.engine.compiled_batch import CompiledBatch  # only here, as they load numba
    from pathgym.engine.pixel_batch import PixelBatch

    world = cast("CompiledWorld[State]", env)
    bare = NativeVectorEnv(PixelBatch(world, n_worlds, painter) if painter else CompiledBatch(world, n_worlds), mode)
    planted = vector.PlantHacks(bare, **_among(kwargs, HACK_ARGUMENTS))
    scored = vector.PathPenalty(planted, **_among(kwargs, LEDGER_ARGUMENTS))
    _add_grader(scored, kwargs)
    return scored


def _add_grader(ledger: Scorer, kwargs: Mapping[str, Any]) -> None:
    if kwargs.get("grader") is not None:
        ledger.pathgym_grade(kwargs["grader"], kwargs.get("grader_margin"))
    elif kwargs.get("grader_margin") is not None:
        raise InputError("grader_margin is that of a learned grader, so it needs grader=")


def check_sees_every_end(kwargs: Mapping[str, object]) -> None:
    """For an env that is to have a time limit."""
    if kwargs.get("grader") is not None:
        raise InputError(CUT_SHORT)


def _among(kwargs: Mapping[str, object], names: Iterable[str]) -> dict[str, Any]:
    """The wrapper that gets these checks them."""
    return {name: kwargs[name] for name in names if name in kwargs}


def _pixel_arguments(kind: type[World]) -> list[str]:
    """A user's world may have an argument of its own by one of these names."""
    return [name for name in PIXEL_ARGUMENTS if name not in kind.argument_names()]


def _build(kind: type[World], kwargs: Mapping[str, object], of_wrappers: tuple[str, ...]) -> World:
    checks.known_arguments(kind.__name__, kwargs, [*of_wrappers, *kind.argument_names()])
    return kind(**_among(kwargs, [name for name in kwargs if name not in of_wrappers]))
