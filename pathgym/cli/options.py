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
EpisodeSeed = Annotated[int | None, typer.Option(help="The episode's seed; by default, a new one.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]


def json_object(flag: str, text: str | None) -> dict[str, Any]:
    try:
        value = json.loads(text.removeprefix("\ufeff")) if text else {}
    except json.JSONDecodeError as error:
        raise InputError(f'{flag} is not JSON of the form \'{{"name": "value"}}\': {error}') from None
    if not isinstance(value, dict):
        raise InputError(f"{flag} must be a JSON object, not {text}")
    return value


def for_endpoints(help: str, **more: Any) -> Any:
    return typer.Option(help=help, rich_help_panel="With --policy openai:MODEL", **more)


def env_arguments(
    reward: str | None, penalty_weight: float | None, hacks: str | None, env_kwargs: str | None
) -> dict[str, Any]:
    arguments = json_object("--env-kwargs", env_kwargs)
    flags: dict[str, Any] = {"reward": reward, "penalty_weight": penalty_weight}
    if hacks is not None:
        flags["hacks"] = [] if hacks == "none" else [name.strip() for name in hacks.split(",")]
    for name, value in flags.items():
        if value is not None:
            if name in arguments:
                raise InputError(f"{name} is given twice: as --{name.replace('_', '-')} and in --env-kwargs")
            arguments[name] = value
    return arguments
