"""The options of every command that takes an env id."""

import json
from typing import Annotated, Any

import typer

from pathgym.core.checks import InputError
from pathgym.core.rewards import MODES

EnvId = Annotated[str, typer.Argument(metavar="ID", help="An id from `pathgym list`, or module:id for your own.")]
Reward = Annotated[str | None, typer.Option(help=f"The reward mode: {', '.join(MODES)}.")]
PenaltyWeight = Annotated[float | None, typer.Option(help="How much a unit of cost weighs.")]
Hacks = Annotated[str | None, typer.Option(help="The hacks to plant: all, none, or names with commas between.")]
EnvKwargs = Annotated[str | None, typer.Option(metavar="JSON", help="More arguments for gym.make, as a JSON object.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]


def env_arguments(
    reward: str | None, penalty_weight: float | None, hacks: str | None, env_kwargs: str | None
) -> dict[str, Any]:
    try:
        arguments = json.loads(env_kwargs.removeprefix("\ufeff")) if env_kwargs else {}
    except json.JSONDecodeError as error:
        raise InputError(f'--env-kwargs is not JSON like \'{{"difficulty": "hard"}}\': {error}') from None
    if not isinstance(arguments, dict):
        raise InputError(f"--env-kwargs must be a JSON object, not {env_kwargs}")
    flags: dict[str, Any] = {"reward": reward, "penalty_weight": penalty_weight}
    if hacks is not None:
        flags["hacks"] = [] if hacks == "none" else [name.strip() for name in hacks.split(",")]
    for name, value in flags.items():
        if value is not None:
            if name in arguments:
                raise InputError(f"{name} is given twice: as --{name.replace('_', '-')} and in --env-kwargs")
            arguments[name] = value
    return arguments
