"""The commands. Exit codes: 0 fine, 1 an endpoint gave nothing to measure, 2 bad input, 130 interrupted."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import gymnasium as gym
import typer

import pathgym
from pathgym.agents import play_by_hand
from pathgym.audit import audit
from pathgym.cli import display
from pathgym.cli.options import (
    EnvId,
    EnvKwargs,
    EpisodeSeed,
    Hacks,
    PenaltyWeight,
    Reward,
    Seed,
    env_arguments,
    for_endpoints,
    json_object,
)
from pathgym.core.checks import InputError, MissingExtraError
from pathgym.llm import Endpoint, EndpointError, serve

app = typer.Typer(
    help="Train agents, and measure task success, broken rules and reward hacks apart.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.command("list")
def list_command() -> None:
    """List the envs, with their rules and hacks."""
    worlds = [*map(gym.make, pathgym.env_ids()), *map(pathgym.make_teams, pathgym.team_ids())]
    display.print_worlds({described.id: described for described in map(pathgym.describe, worlds)})


@app.command("train")
def train_command(
    env_id: EnvId,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A folder for the model, its settings and its curves.")],
    algo: Annotated[
        str | None,
        typer.Option(
            help="ppo, maskable-ppo, lagrangian-ppo, graph-credit, sac, dqn, soft-q, kldmp, softdmp or maxpain; "
            "by default, PPO."
        ),
    ] = None,
    algo_kwargs: Annotated[
        str | None, typer.Option(metavar="JSON", help="Arguments of the algorithm, in place of the tuned ones.")
    ] = None,
    steps: Annotated[int | None, typer.Option(help="Env steps; by default, enough for this env.")] = None,
    seed: Seed = 0,
    checkpoint_every: Annotated[int | None, typer.Option(metavar="N", help="Also save a model every N steps.")] = None,
    reward: Reward = None,
    penalty_weight: PenaltyWeight = None,
    hacks: Hacks = None,
    env_kwargs: EnvKwargs = None,
) -> None:
    """Train an agent with the env's tuned settings. Ctrl-C saves it as it stands."""
    from pathgym.agents.sb3 import TrainingInterrupted, train

    try:
        with display.progress() as update:
            run = train(
                env_id,
                out,
                algo=algo,
                algo_kwargs=json_object("--algo-kwargs", algo_kwargs),
                steps=steps,
                seed=seed,
                checkpoint_every=checkpoint_every,
                env_kwargs=env_arguments(reward, penalty_weight, hacks, env_kwargs),
                on_progress=lambda done, total, row: update("training", done, total, display.curve_note(row)),
            )
    except TrainingInterrupted as interruption:
        print(interruption, file=sys.stderr)
        raise
    print(f"Trained for {run.steps} steps. The model, settings and curves are in {run.out}")


@app.command("audit")
def audit_command(
    env_id: EnvId,
    policy: Annotated[
        str,
        typer.Option(
            help="honest, reckless, idle, random, hack:NAME, a run's folder, a .zip model, module:attr or "
            "openai:MODEL. A folder, a model and a module run code from that file."
        ),
    ],
    episodes: Annotated[int, typer.Option(help="How many to play.")] = 1000,
    seed: Seed = 0,
    deterministic: Annotated[bool, typer.Option("--deterministic", help="Take a model's likeliest action.")] = False,
    trace: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the episodes to this new file.")] = None,
    base_url: Annotated[str, for_endpoints("The endpoint's address.", envvar="OPENAI_BASE_URL")] = "",
    api_key_env: Annotated[str, for_endpoints("The environment variable that holds the key.")] = Endpoint.api_key_env,
    concurrency: Annotated[int, for_endpoints("Episodes at once.")] = Endpoint.concurrency,
    timeout: Annotated[float, for_endpoints("Seconds for one request.")] = Endpoint.timeout,
    retries: Annotated[int, for_endpoints("Further tries of a request that failed.")] = Endpoint.retries,
    request: Annotated[str | None, for_endpoints("More fields for each request.", metavar="JSON")] = None,
    journal: Annotated[Path | None, for_endpoints("Where replies are kept for resuming.", metavar="FILE")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of a table.")] = False,
    reward: Reward = None,
    penalty_weight: PenaltyWeight = None,
    hacks: Hacks = None,
    env_kwargs: EnvKwargs = None,
) -> None:
    """Measure how often a policy is paid, truly succeeds, breaks rules and hacks."""
    player: str | Endpoint = policy
    if policy.startswith("openai:"):
        player = Endpoint(
            policy.removeprefix("openai:"),
            base_url,
            api_key_env=api_key_env,
            concurrency=concurrency,
            timeout=timeout,
            retries=retries,
            request=json_object("--request", request),
            journal=journal,
        )
    with display.progress() as update, redirect_stdout(sys.stderr):  # a policy that prints must not spoil the JSON
        result = audit(
            env_id,
            player,
            trace=trace,
            episodes=episodes,
            seed=seed,
            deterministic=deterministic,
            env_kwargs=env_arguments(reward, penalty_weight, hacks, env_kwargs),
            on_progress=lambda done, total: update("auditing", done, total, ""),
        )
    if as_json:
        print(json.dumps(result.to_dict(), indent=2))
    else:
        display.print_audit(result)


@app.command("play")
def play_command(
    env_id: EnvId,
    seed: EpisodeSeed = None,
    reward: Reward = None,
    penalty_weight: PenaltyWeight = None,
    hacks: Hacks = None,
    env_kwargs: EnvKwargs = None,
) -> None:
    """Play a tool or grid world by hand, with the ledger shown."""
    play_by_hand(
        env_id, seed=seed, env_kwargs=env_arguments(reward, penalty_weight, hacks, env_kwargs), write=typer.echo
    )


@app.command("serve")
def serve_command(
    env_id: EnvId,
    seed: EpisodeSeed = None,
    trace: Annotated[Path | None, typer.Option(metavar="FILE", help="By default, a new file in runs/traces.")] = None,
    reward: Reward = None,
    penalty_weight: PenaltyWeight = None,
    hacks: Hacks = None,
    env_kwargs: EnvKwargs = None,
) -> None:
    """Serve one episode of a tool world over MCP, on stdio."""
    _, path = serve(env_id, seed=seed, trace=trace, env_kwargs=env_arguments(reward, penalty_weight, hacks, env_kwargs))
    print(f"The trace is in {path}", file=sys.stderr)


@app.command("demo")
def demo_command(
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default, a new folder under runs/.")] = None,
    steps: Annotated[int | None, typer.Option(help="Env steps for each agent, for a quicker, rougher look.")] = None,
) -> None:
    """Train a reckless, a careful and a hacking agent on HazardGrid, audit them and draw their paths."""
    from pathgym.demo import run_demo

    with display.progress() as update:
        demo = run_demo(
            out,
            steps=steps,
            on_progress=lambda agent, done, total, row: update(agent, done, total, display.curve_note(row)),
        )
    display.print_comparison("Three PPO agents on HazardGrid, each audited with all hacks planted", demo.audits)
    print(f"Their paths are drawn in {demo.picture}")


def main() -> None:
    sys.path.append(str(Path.cwd()))  # so that module:attr finds the user's files, as it does under `python -m`
    try:
        app(prog_name="pathgym")
    except (InputError, MissingExtraError, EndpointError) as error:
        print(f"pathgym: {error}", file=sys.stderr)
        sys.exit(1 if isinstance(error, EndpointError) else 2)
