"""The command that collects a data set."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pathgym import offline
from pathgym.audit.summary import Figures, Summary, counted
from pathgym.cli import display, options
from pathgym.cli.progress import progress
from pathgym.core.checks import InputError

commands = typer.Typer()
_COLUMNS = {"outcome": "outcome", "true_outcome": "true outcome", "true_cost": "true cost", "is_hacked": "hacked"}


def _for_each(flag: str, values: Sequence[float] | None, policies: Sequence[str], default: float) -> Sequence[float]:
    if values and len(values) != len(policies) and (len(values) > 1 or flag == "--share"):
        raise InputError(f"give {flag} once for each --policy, in the same order: {len(policies)}, not {len(values)}")
    return list(values or [default]) * (1 if values and len(values) > 1 else len(policies))


@commands.command("collect")
def collect_command(
    env_id: Annotated[str, typer.Argument(metavar="ID", help="An id from `pathgym list`, or a shipped recipe's name.")],
    policy: Annotated[
        list[str] | None, typer.Option(help="A script, a run, a checkpoint or module:attr. May be repeated.")
    ] = None,
    share: Annotated[
        list[float] | None, typer.Option(help="Each policy's weight in the mix; by default, equal.")
    ] = None,
    noise: Annotated[
        list[float] | None, typer.Option(help="The chance of a random action: once for all, or for each policy.")
    ] = None,
    episodes: Annotated[int | None, typer.Option(help="How many to play; by default, 1,000.")] = None,
    dataset: Annotated[str | None, typer.Option(metavar="NAME", help="The name of a new Minari data set.")] = None,
    chats: Annotated[Path | None, options.new_file("a tool world's chats, with their labels")] = None,
    seed: options.Seed = 0,
    deterministic: options.Deterministic = False,
    reward: options.Reward = None,
    penalty_weight: options.PenaltyWeight = None,
    hacks: options.Hacks = None,
    rules: options.Rules = None,
    grader: options.Grader = None,
    env_kwargs: options.EnvKwargs = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of text.")] = False,
) -> None:
    """Log a mix of policies as a Minari data set, with both columns of the ledger. The same command resumes."""
    kwargs = options.env_arguments(reward, penalty_weight, hacks, rules, env_kwargs, grader)
    recipe: offline.DataRecipe | str = env_id
    if env_id in offline.RECIPES:
        if policy or share or noise or episodes is not None or seed or deterministic or kwargs:
            raise InputError(f"{env_id} is a whole recipe, and takes only --dataset, --chats and --json")
    elif not policy:
        raise InputError(f"give a world's id with at least one --policy, or a recipe: {', '.join(offline.RECIPES)}")
    else:
        shares, noises = _for_each("--share", share, policy, 1.0), _for_each("--noise", noise, policy, 0.0)
        sources, count = list(map(offline.Source, policy, shares, noises)), 1000 if episodes is None else episodes
        recipe = offline.DataRecipe(env_id, sources, count, seed=seed, env_kwargs=kwargs, deterministic=deterministic)
    with progress() as update:
        made = offline.collect(recipe, dataset, chats=chats, on_progress=partial(update, "collecting"))
    if as_json:
        print(json.dumps(asdict(made), default=str, indent=2))
    else:
        display.print_summary(_summary_of(made, chats))


def _summary_of(made: offline.Collection, chats: Path | None) -> Summary:
    rows = [
        [each["policy"], f"{each['noise']:g}", str(each["episodes"])]
        + [f"{each[key]:.3f}" if key in each else "–" for key in _COLUMNS]
        for each in made.by_policy
    ]
    places = [f"The data set {made.dataset} is in {made.folder}."] * bool(made.dataset)
    places += [f"The chats are in {chats}."] * bool(chats)
    resumed = f", of which {made.resumed:,} were kept from before" * bool(made.resumed)
    return Summary(
        f"{counted(made.episodes, 'episode')}{resumed}; {counted(made.steps, 'step')}; checksum {made.checksum}",
        " ".join(places),
        [f"{row[0]} has no episode." for row in rows if row[2] == "0"],
        [Figures("Means over episodes", ["policy", "noise", "episodes", *_COLUMNS.values()], rows)],
    )
