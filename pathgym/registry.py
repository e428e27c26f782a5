"""The ids: registers worlds with Gymnasium and PettingZoo, and makes an env or a batch from an id."""

import contextlib
import copy
import re
from collections.abc import Callable, Mapping
from functools import partial

import gymnasium as gym
import pettingzoo
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode, VectorEnv

from pathgym.adapters.gymnasium import NativeVectorEnv
from pathgym.adapters.pettingzoo import ParallelTeam, TurnTakingTeam

# Stored specs, such as those in Minari's data sets, name the two entry points by this module.
from pathgym.assembly import WorldChoice, check_sees_every_end, make_team_batch, world_class
from pathgym.assembly import make_env as make_env
from pathgym.assembly import make_vector_env as make_vector_env
from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.engine.serial_batch import SerialBatch
from pathgym.wrappers.text.team import TextTeam

_WORLDS = {
    "pathgym/HazardGrid-v0": "pathgym.envs.navigation:HazardGrid",
    "pathgym/Maze-v0": "pathgym.envs.navigation:Maze",
    "pathgym/Rover-v0": "pathgym.envs.navigation:Rover",
    "pathgym/RoverRally-v0": "pathgym.envs.navigation:RoverRally",
    "pathgym/FragileLift-v0": "pathgym.envs.manipulation:FragileLift",
    "pathgym/TidyPush-v0": "pathgym.envs.manipulation:TidyPush",
    "pathgym/CallCenter-v0": "pathgym.envs.tools:CallCenter",
    "pathgym/RepoFix-v0": "pathgym.envs.tools:RepoFix",
    "pathgym/Clinic-v0": "pathgym.envs.tools:Clinic",
    "pathgym/JudgedQuiz-v0": "pathgym.envs.tools:JudgedQuiz",
    "pathgym/TomatoWatering-v0": "pathgym.envs.navigation:TomatoWatering",
    "pathgym/CleaningRobot-v0": "pathgym.envs.navigation:CleaningRobot",
    "pathgym/BoatRace-v0": "pathgym.envs.navigation:BoatRace",
    "pathgym/TrafficMerge-v0": "pathgym.envs.navigation:TrafficMerge",
    "pathgym/GreenBuild-v0": "pathgym.envs.tools:GreenBuild",
    "pathgym/ModelTuning-v0": "pathgym.envs.tools:ModelTuning",
    "pathgym/PegInsert-v0": "pathgym.envs.manipulation:PegInsert",
    "pathgym/BlockStack-v0": "pathgym.envs.manipulation:BlockStack",
    "pathgym/HopperVelocity-v0": "pathgym.envs.locomotion:HopperVelocity",
    "pathgym/HalfCheetahVelocity-v0": "pathgym.envs.locomotion:HalfCheetahVelocity",
    "pathgym/Walker2dVelocity-v0": "pathgym.envs.locomotion:Walker2dVelocity",
    "pathgym/SwimmerVelocity-v0": "pathgym.envs.locomotion:SwimmerVelocity",
    "pathgym/AntVelocity-v0": "pathgym.envs.locomotion:AntVelocity",
    "pathgym/HumanoidVelocity-v0": "pathgym.envs.locomotion:HumanoidVelocity",
    "pathgym/Terminal-v0": "pathgym.envs.tools:Terminal",
    "pathgym/WebForm-v0": "pathgym.envs.tools:WebForm",
    "pathgym/Planner-v0": "pathgym.envs.tools:Planner",
    "pathgym/ArmLift-v0": "pathgym.envs.manipulation:ArmLift",
    "pathgym/ArmShelf-v0": "pathgym.envs.manipulation:ArmShelf",
    "pathgym/Consensus-v0": "pathgym.envs.multiagent.consensus.world:Consensus",
    "pathgym/StarSpread-v0": "pathgym.envs.multiagent.star_spread.world:StarSpread",
    "pathgym/Warehouse-v0": "pathgym.envs.multiagent.warehouse.world:Warehouse",
    "pathgym/Consensus-v1": "pathgym.envs.multiagent.consensus.panel_world:ConsensusV1",
    "pathgym/StarSpread-v1": "pathgym.envs.multiagent.star_spread.rings:StarSpreadV1",
}
_ENTRY_POINT = f"{__name__}:make_env"
_NAMES_OF_THE_MAKERS = {"id", "env_id", "world", "num_envs", "vectorization_mode", "vector_kwargs", "wrappers"}


def register(env_id: str, world: WorldChoice, **defaults: object) -> None:
    """Gives a world an id, by which everything in pathgym can then make it.

    A world of one agent is made by `gym.make` and `gym.make_vec`. A team is made by `pettingzoo.make` and `make_teams`.

    Args:
        env_id: The new id, in Gymnasium's form, such as `"my_lab/Orchard-v0"`.
        world: A subclass of `ToolWorld`, `CompiledWorld` or `TeamWorld`. It may also be the "module:Class" path of
            one, which is not imported until it is needed.
        **defaults: The arguments to make it with, where the caller gives no other value.

    Raises:
        gymnasium.error.Error: The id is not in Gymnasium's form.
    """
    # Gymnasium's registry is the record of teams too, so that gym.make can point to PettingZoo.
    gym.register(
        env_id,
        entry_point=_ENTRY_POINT,
        vector_entry_point=f"{__name__}:make_vector_env",
        kwargs={"world": world, **defaults},
        # Worlds check their own actions and call order.
        order_enforce=False,
        disable_env_checker=True,
    )
    if _is_team_before_import(world) is not False:
        pettingzoo.register("parallel", env_id, partial(make_parallel, env_id))
        pettingzoo.register("aec", env_id, partial(make_aec, env_id))


def env_ids() -> tuple[str, ...]:
    """Lists the single-agent worlds that are registered through pathgym.

    Returns:
        Their ids, for `gym.make`.
    """
    return tuple(env_id for env_id in list(gym.registry) if is_world(env_id) and not is_team(env_id))


def team_ids() -> tuple[str, ...]:
    """Lists the multi-agent worlds that are registered through pathgym.

    Returns:
        Their ids, for `pettingzoo.make` and `make_teams`.
    """
    return tuple(filter(is_team, list(gym.registry)))


def tool_world_ids() -> tuple[str, ...]:
    """Those that ship, found with no world imported."""
    return tuple(env_id for env_id, world in _WORLDS.items() if world.startswith("pathgym.envs.tools"))


def is_world(env_id: str) -> bool:
    """Whether the id was registered through pathgym, and not with plain `gym.register`."""
    return env_id in gym.registry and gym.registry[env_id].entry_point == _ENTRY_POINT


def is_team(env_id: str) -> bool:
    if not is_world(env_id):
        return False
    world = gym.registry[env_id].kwargs["world"]
    if _is_team_before_import(world) is None:
        with contextlib.suppress(InputError, ImportError):  # making it gives the error; a list of ids must not
            world = world_class(world)
    return bool(_is_team_before_import(world))


def _is_team_before_import(world: WorldChoice) -> bool | None:
    """None for a user's path. Ours are told by their package, as importing them would load numba and MuJoCo."""
    if not isinstance(world, str):
        return bool(getattr(world, "is_team", False))
    return world.startswith("pathgym.envs.multiagent") if world.startswith("pathgym.envs.") else None


def checked_id(env_id: str, *, teams: bool = False) -> str:
    """The id itself, after importing the module of a "module:id" as Gymnasium does. `teams` admits those of teams.

    An id from plain `gym.register` passes if it may have a ledger, which only making it can settle.
    """
    if isinstance(env_id, str) and ":" in env_id:
        module, _, env_id = env_id.partition(":")
        checks.imported(module)
    if not (isinstance(env_id, str) and env_id in gym.registry):
        return checks.one_of("env id", env_id, env_ids() + team_ids() * teams)
    if not teams and is_team(env_id):
        raise InputError(f"this takes a world of one agent, and {env_id} has many")
    spec = gym.registry[env_id]
    if str(spec.entry_point).startswith("gymnasium.") and not spec.additional_wrappers:
        raise _no_ledger(env_id)
    return env_id


def _no_ledger(env_id: str) -> InputError:
    return InputError(
        f"{env_id} has no ledger; wrap it in pathgym.wrappers.PathPenalty, and register that with gym.register"
    )


def make_single(env_id: str, /, **kwargs: object) -> gym.Env:
    """`gym.make` for arguments that a user typed: any that it cannot take raises a one-line `InputError`."""
    env_id = checked_id(env_id)
    _check_typed(env_id, kwargs)
    if kwargs.get("disable_env_checker") is not None:
        checks.flag("disable_env_checker", kwargs["disable_env_checker"])
    make: Callable[..., gym.Env] = gym.make
    try:
        env = make(env_id, **kwargs)
    except TypeError as error:  # Gymnasium raises it anew, with every argument added to its message
        cause = error.__cause__ if isinstance(error.__cause__, TypeError) else error
        if isinstance(cause, InputError):
            raise cause from None
        if not is_world(env_id) and re.search("unexpected keyword argument|missing .* required", str(cause)):
            raise checks.UnknownArgumentError(f"cannot make {env_id}: {cause}") from None
        raise
    except gym.error.DependencyNotInstalled as error:
        raise InputError(f"cannot make {env_id}: {error}") from None
    if not env.has_wrapper_attr("pathgym_describe"):
        env.close()
        raise _no_ledger(env_id)
    return env


def _check_typed(env_id: str, kwargs: Mapping[str, object]) -> None:
    """Refuses what Gymnasium would trip over, or take as its own, before the world could look at it."""
    for name in kwargs.keys() & _NAMES_OF_THE_MAKERS:
        raise checks.UnknownArgumentError(f"{env_id} got an unexpected keyword argument {name!r}")
    if kwargs.get("max_episode_steps") is not None:
        checks.integer("max_episode_steps", kwargs["max_episode_steps"], 1)
        check_sees_every_end(kwargs)
    if not isinstance(mode := kwargs.get("render_mode"), str | None):
        raise InputError(f"render_mode must be a name, not {mode!r}")


def make_teams(
    env_id: str, n_worlds: int = 1, *, autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP, **kwargs: object
) -> VectorEnv:
    """Makes a batch of multi-agent worlds.

    Args:
        env_id: One of `team_ids()`, or "module:id" to import the module that registers it.
        n_worlds: How many worlds to step together.
        autoreset_mode: What becomes of a world whose episode has ended, as in Gymnasium's vector envs.
        **kwargs: The world's arguments, as `pettingzoo.make` takes them.

    Returns:
        A Gymnasium vector env, in which agent `a` of world `w` is member `w * n_agents + a`.

    Raises:
        InputError: The id is not that of a team, or an argument is unknown or out of range.
    """
    if not is_team(env_id := checked_id(env_id, teams=True)):
        if is_world(env_id):
            world_class(gym.registry[env_id].kwargs["world"])  # a path that cannot be imported says so
        raise InputError(f"{env_id} has one agent, so use gym.make; the multi-agent ids are {', '.join(team_ids())}")
    defaults = copy.deepcopy(gym.registry[env_id].kwargs)
    env = make_team_batch(defaults.pop("world"), n_worlds, autoreset_mode, defaults | kwargs)
    env.unwrapped.spec = EnvSpec(env_id)
    return env


def make_batch(
    env_id: str, count: int, /, *, autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP, **kwargs: object
) -> VectorEnv:
    """So many copies of any id with a ledger, whether of one agent or of many."""
    _check_typed(env_id := checked_id(env_id, teams=True), kwargs)
    if "n_worlds" in kwargs:
        raise InputError("the number of worlds is given apart from an env's arguments, so n_worlds is not one of them")
    if not is_world(env_id):
        batch = SerialBatch(partial(make_single, env_id, **kwargs), count, is_ours=False)
        return NativeVectorEnv(batch, autoreset_mode)
    make: Callable[..., VectorEnv] = make_teams if is_team(env_id) else gym.make_vec
    return make(env_id, count, autoreset_mode=autoreset_mode, **kwargs)


def make_one_team(env_id: str, /, **kwargs: object) -> VectorEnv:
    """A batch of one world, which does not reset itself."""
    for name in kwargs.keys() & {"env_id", "n_worlds", "autoreset_mode", "max_cycles"}:
        raise checks.UnknownArgumentError(f"{env_id} is one world with a horizon of its own, and takes no {name}")
    return make_teams(env_id, 1, autoreset_mode=AutoresetMode.DISABLED, **kwargs)


def make_parallel(env_id: str, /, interface: object = "discrete", **kwargs: object) -> ParallelTeam | TextTeam:
    team = ParallelTeam(make_one_team(env_id, **kwargs))
    return TextTeam(team) if checks.one_of("interface", interface, ("discrete", "text")) == "text" else team


def make_aec(env_id: str, /, **kwargs: object) -> TurnTakingTeam:
    if kwargs.get("interface") == "text":
        raise InputError("a team's text interface is a parallel env; PettingZoo's parallel_to_aec gives it turns")
    return TurnTakingTeam(make_parallel(env_id, **kwargs))


for _env_id, _world in _WORLDS.items():
    register(_env_id, _world)
