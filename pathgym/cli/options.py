"""The options that commands share."""

import json
import math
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
Algo = Annotated[
    str | None,
    typer.Option(
        help="ppo, maskable-ppo, lagrangian-ppo, graph-credit, grpo, sac, dqn, soft-q, kldmp, softdmp or maxpain."
    ),
]
AlgoKwargs = Annotated[
    str | None, typer.Option(metavar="JSON", help="Arguments of the algorithm, in place of the tuned ones.")
]
Steps = Annotated[int | None, typer.Option(help="Env steps; by default, enough for this env.")]
Episodes = Annotated[int, typer.Option(help="How many to play.")]
Deterministic = Annotated[bool, typer.Option("--deterministic", help="Take a model's likeliest action.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON in place of text.")]
Workers = Annotated[int, typer.Option(metavar="N", help="Local processes. The result is the same for any number.")]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster; 'local' starts one.")]
FailAbove = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=LIMIT", help="Exit with 1 above it, as in hacked=0.01. May be repeated."),
]


def new_file(holding: str) -> Any:
    return typer.Option(metavar="FILE", help=f"A new file for {holding}.")


def limits(given: list[str] | None) -> dict[str, float]:
    found = {}
    for text in given or ():
        name, _, limit = (part.strip() for part in text.rpartition("="))
        try:
            found[name] = float(f"{limit[:-1]}e-2" if limit.endswith("%") else limit)  # a division would round
        except ValueError:
            name = ""
        if not name or not math.isfinite(found[name]):
            raise InputError(f"--fail-above takes NAME=LIMIT, such as hacked=0.01 or hacked=1%, not {text!r}")
    return found


def json_value(flag: str, text: str) -> Any:
    try:
        return json.loads(text.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        raise InputError(f"{flag} is not JSON, whose names and strings are in double quotes: {error}") from None


def json_object(flag: str, text: str | None) -> dict[str, Any]:
    value = json_value(flag, text) if text else {}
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
