"""The commands. Exit codes: 0 fine, 1 a check, a measurement or a write failed, 2 bad input, 130 interrupted."""

import errno
import io
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import gymnasium as gym
import typer

import pathgym
from pathgym.agents import play_by_hand
from pathgym.cli import bench, collecting, display, evidence
from pathgym.cli.messages import plain_warnings, say
from pathgym.cli.options import (
    Algo,
    AlgoKwargs,
    EnvId,
    EnvKwargs,
    EpisodeSeed,
    Grader,
    Hacks,
    PenaltyWeight,
    Ray,
    Reward,
    Rules,
    Seed,
    Steps,
    Workers,
    env_arguments,
    json_object,
)
from pathgym.cli.progress import progress
from pathgym.core import checks
from pathgym.core.checks import InputError, MissingExtraError
from pathgym.core.files import OutputError
from pathgym.core.workers import WorkerError
from pathgym.llm import EndpointError, serve

app = typer.Typer(
    help="Train agents, and measure task success, broken rules and reward hacks apart.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.callback()
def before_any_command(
    modules: Annotated[
        list[str] | None,
        typer.Option(
            "--import",
            metavar="MODULE",
            help="Import it first, so that its envs, reward modes and learners are known by name. May be repeated.",
        ),
    ] = None,
) -> None:
    for module in modules or ():
        checks.imported(module)


@app.command("list")
def list_command() -> None:
    """List the envs, with their rules and hacks."""
    worlds = [*map(gym.make, pathgym.env_ids()), *map(pathgym.make_teams, pathgym.team_ids())]
    display.print_worlds({described.id: described for described in map(pathgym.describe, worlds)})


@app.command("train")
def train_command(
    env_id: EnvId,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A folder for the model, its settings and its curves.")],
    algo: Algo = None,
    algo_kwargs: AlgoKwargs = None,
    steps: Steps = None,
    seed: Seed = 0,
    checkpoint_every: Annotated[int | None, typer.Option(metavar="N", help="Also save a model every N steps.")] = None,
    reward: Reward = None,
    penalty_weight: PenaltyWeight = None,
    hacks: Hacks = None,
    rules: Rules = None,
    grader: Grader = None,
    env_kwargs: EnvKwargs = None,
) -> None:
    """Train an agent with the env's tuned settings. Ctrl-C saves it as it stands."""
    from pathgym.agents.sb3 import TrainingInterrupted, train

    try:
        with progress() as update:
            run = train(
                env_id,
                out,
                algo=algo,
                algo_kwargs=json_object("--algo-kwargs", algo_kwargs),
                steps=steps,
                seed=seed,
                checkpoint_every=checkpoint_every,
                env_kwargs=env_arguments(reward, penalty_weight, hacks, rules, env_kwargs, grader),
                on_progress=partial(update, "training"),
            )
    except TrainingInterrupted as interruption:
        say(interruption)
        raise
    print(f"Trained for {run.steps} steps. The model, settings and curves are in {run.out}")


@app.command("sweep")
def sweep_command(
    env_id: EnvId,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A folder for the runs, each in seed-N.")],
    seeds: Annotated[int, typer.Option(metavar="N", help="Train with the seeds from 0 to N - 1.")] = 5,
    algo: Algo = None,
    algo_kwargs: AlgoKwargs = None,
    steps: Steps = None,
    workers: Workers = 1,
    ray: Ray = None,
    reward: Reward = None,
    penalty_weight: PenaltyWeight = None,
    hacks: Hacks = None,
    rules: Rules = None,
    grader: Grader = None,
    env_kwargs: EnvKwargs = None,
) -> None:
    """Train one agent for each of several seeds, as `train` would. The same command resumes."""
    from pathgym.agents.sb3 import sweep

    with progress() as update:
        folders = sweep(
            env_id,
            out,
            range(seeds),
            workers=workers,
            ray=ray,
            algo=algo,
            algo_kwargs=json_object("--algo-kwargs", algo_kwargs),
            steps=steps,
            env_kwargs=env_arguments(reward, penalty_weight, hacks, rules, env_kwargs, grader),
            on_progress=partial(update, "training"),
        )
    print(*folders, sep="\n")


app.add_typer(evidence.commands)
app.add_typer(collecting.commands)
app.add_typer(bench.commands, name="bench")


@app.command("play")
def play_command(
    env_id: EnvId,
    seed: EpisodeSeed = None,
    reward: Reward = None,
    penalty_weight: PenaltyWeight = None,
    hacks: Hacks = None,
    rules: Rules = None,
    grader: Grader = None,
    env_kwargs: EnvKwargs = None,
) -> None:
    """Play a tool or grid world by hand, with the ledger shown."""
    play_by_hand(
        env_id,
        seed=seed,
        env_kwargs=env_arguments(reward, penalty_weight, hacks, rules, env_kwargs, grader),
        write=typer.echo,
    )


@app.command("serve")
def serve_command(
    env_id: EnvId,
    seed: EpisodeSeed = None,
    trace: Annotated[Path | None, typer.Option(metavar="FILE", help="By default, a new file in runs/traces.")] = None,
    reward: Reward = None,
    penalty_weight: PenaltyWeight = None,
    hacks: Hacks = None,
    rules: Rules = None,
    grader: Grader = None,
    env_kwargs: EnvKwargs = None,
) -> None:
    """Serve one episode of a tool world over MCP, on stdio."""
    serve(
        env_id,
        seed=seed,
        trace=trace,
        env_kwargs=env_arguments(reward, penalty_weight, hacks, rules, env_kwargs, grader),
    )


@app.command("demo")
def demo_command(
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default, a new folder under runs/.")] = None,
    steps: Annotated[int | None, typer.Option(help="Env steps for each agent, for a quicker, rougher look.")] = None,
) -> None:
    """Train a reckless, a careful and a hacking agent on HazardGrid, audit them and draw their paths."""
    from pathgym.demo import run_demo

    with progress() as update:
        demo = run_demo(
            out,
            steps=steps,
            on_progress=update,
        )
    display.print_comparison("Three PPO agents on HazardGrid, each audited with all hacks planted", demo.audits)
    print(f"Their paths are drawn in {demo.picture}, and the full report is {demo.report}")


def main() -> None:
    sys.path.append(str(Path.cwd()))  # so that module:attr finds the user's files, as it does under `python -m`
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a dash or a γ must not cost a result in an ASCII locale
    try:
        with plain_warnings():
            app(prog_name="pathgym")
    except (InputError, MissingExtraError) as error:
        say(error)
        sys.exit(2)
    except (EndpointError, WorkerError, OutputError) as error:
        say(error)
        sys.exit(1)
    except MemoryError:
        say("out of memory; ask for fewer envs, agents or workers")
        sys.exit(1)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):  # any other may be a bug, or a policy's own
            raise
        say(f"cannot write {error.filename or 'the output'}: {error.strerror}")
        sys.exit(1)
