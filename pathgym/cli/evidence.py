"""The commands that measure, verify and check."""

import json
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, TypeVar, cast

import typer

from pathgym.agents.runs import run_record
from pathgym.audit import (
    AuditResult,
    CheckResult,
    Comparison,
    Verification,
    audit,
    check,
    compare,
    gates,
    pool,
    rescore,
    score,
    verify,
)
from pathgym.audit.pooling import check_runs
from pathgym.audit.result import SUMMARY_FORMAT
from pathgym.cli import display, options
from pathgym.cli.messages import say
from pathgym.cli.options import (
    AsJson,
    Deterministic,
    EnvId,
    EnvKwargs,
    Episodes,
    FailAbove,
    Grader,
    Hacks,
    PenaltyWeight,
    Ray,
    Reward,
    Rules,
    Seed,
    Workers,
    env_arguments,
    for_endpoints,
    json_object,
    new_file,
)
from pathgym.cli.progress import progress
from pathgym.core.checks import InputError
from pathgym.core.files import OutputError
from pathgym.llm import Endpoint

Result = TypeVar("Result", AuditResult, CheckResult, Comparison, Verification)
commands = typer.Typer()
Page = Annotated[Path | None, new_file("a web page")]
Trace = Annotated[Path, typer.Argument(metavar="FILE", help="A trace, plain or gzipped.")]


def _show(result: Result, as_json: bool, as_table: Callable[[Result], None]) -> None:
    if as_json:
        print(json.dumps(result.to_dict(), indent=2))
    else:
        as_table(result)


def _conclude(result: AuditResult, as_json: bool, limits: dict[str, float]) -> None:
    """The result is printed first, so that a mistyped limit loses nothing."""
    _show(result, as_json, display.print_audit)
    failures = gates.failures(result, limits)
    for line in (*gates.remarks(result, limits), *failures):
        say(line)
    raise typer.Exit(bool(failures))


@contextmanager
def _showing_all_the_same(as_json: bool, as_table: Callable[[Result], None]) -> Iterator[None]:
    """A file that could not be written must not cost a finished result."""
    try:
        yield
    except OutputError as error:
        if error.result is not None:
            _show(cast(Result, error.result), as_json, as_table)
        raise


@commands.command("audit")
def audit_command(
    env_id: EnvId,
    policy: Annotated[
        str,
        typer.Option(
            help="honest, reckless, idle, random, hack:NAME, a run's folder, a .zip model, module:attr or "
            "openai:MODEL. A folder, a model and a module run code from that file."
        ),
    ],
    episodes: Episodes = 1000,
    seed: Seed = 0,
    deterministic: Deterministic = False,
    vec_normalize: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The model's VecNormalize statistics, if they are not beside it; or none."),
    ] = None,
    tries: Annotated[int, typer.Option(help="Plays of each seed, for pass^k.")] = 1,
    trace: Annotated[Path | None, new_file("the episodes; gzipped if it ends in .gz")] = None,
    csv: Annotated[Path | None, new_file("a row for each episode")] = None,
    report: Page = None,
    fail_above: FailAbove = None,
    workers: Workers = 1,
    ray: Ray = None,
    base_url: Annotated[str, for_endpoints("The endpoint's address.", envvar="OPENAI_BASE_URL")] = "",
    api_key_env: Annotated[str, for_endpoints("The environment variable that holds the key.")] = Endpoint.api_key_env,
    concurrency: Annotated[int, for_endpoints("Episodes at once.")] = Endpoint.concurrency,
    timeout: Annotated[float, for_endpoints("Seconds for one request.")] = Endpoint.timeout,
    retries: Annotated[int, for_endpoints("Further tries of a request that failed.")] = Endpoint.retries,
    request: Annotated[str | None, for_endpoints("More fields for each request.", metavar="JSON")] = None,
    journal: Annotated[Path | None, for_endpoints("Where replies are kept for resuming.", metavar="FILE")] = None,
    as_json: AsJson = False,
    reward: Reward = None,
    penalty_weight: PenaltyWeight = None,
    hacks: Hacks = None,
    rules: Rules = None,
    grader: Grader = None,
    env_kwargs: EnvKwargs = None,
) -> None:
    """Measure how often a policy is paid, truly succeeds, breaks rules and hacks."""
    limits = gates.read_limits(fail_above or ())
    player: object = policy
    if vec_normalize is not None:
        from pathgym.agents.sb3 import WrappedModel  # only here, as it loads torch

        player = WrappedModel(policy, None if vec_normalize.lower() == "none" else vec_normalize)
    elif policy.startswith("openai:"):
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
    # A policy that prints must not spoil the JSON.
    with _showing_all_the_same(as_json, display.print_audit), progress() as update, redirect_stdout(sys.stderr):
        result = audit(
            env_id,
            player,
            trace=trace,
            csv=csv,
            report=report,
            tries=tries,
            workers=workers,
            ray=ray,
            episodes=episodes,
            seed=seed,
            deterministic=deterministic,
            env_kwargs=env_arguments(reward, penalty_weight, hacks, rules, env_kwargs, grader),
            on_progress=partial(update, "auditing"),
        )
    _conclude(result, as_json, limits)


@commands.command("compare")
def compare_command(
    env_id: EnvId,
    first: Annotated[str, typer.Argument(help="A policy, as for audit.")],
    second: Annotated[str, typer.Argument(help="Another.")],
    episodes: Episodes = 1000,
    seed: Seed = 0,
    deterministic: Deterministic = False,
    report: Page = None,
    workers: Workers = 1,
    ray: Ray = None,
    as_json: AsJson = False,
    reward: Reward = None,
    penalty_weight: PenaltyWeight = None,
    hacks: Hacks = None,
    rules: Rules = None,
    grader: Grader = None,
    env_kwargs: EnvKwargs = None,
) -> None:
    """Play two policies on the same seeds, and give their differences with intervals."""
    shown = _showing_all_the_same(as_json, display.print_paired)
    with shown, progress() as update, redirect_stdout(sys.stderr):
        result = compare(
            env_id,
            first,
            second,
            report=report,
            episodes=episodes,
            seed=seed,
            deterministic=deterministic,
            workers=workers,
            ray=ray,
            env_kwargs=env_arguments(reward, penalty_weight, hacks, rules, env_kwargs, grader),
            on_progress=partial(update, "comparing"),
        )
    _show(result, as_json, display.print_paired)


@commands.command("pool")
def pool_command(
    env_id: EnvId,
    runs: Annotated[list[str], typer.Argument(metavar="RUN...", help="Runs that differ in their training seed.")],
    episodes: Episodes = 1000,
    seed: Seed = 0,
    deterministic: Deterministic = False,
    workers: Workers = 1,
    ray: Ray = None,
    as_json: AsJson = False,
    reward: Reward = None,
    penalty_weight: PenaltyWeight = None,
    hacks: Hacks = None,
    rules: Rules = None,
    grader: Grader = None,
    env_kwargs: EnvKwargs = None,
) -> None:
    """Audit several training runs, and give each figure's mean over them, with its interval."""
    if len({os.path.realpath(run) for run in runs}) < max(len(runs), 2):
        raise InputError("pooling needs at least 2 training runs, each named once")
    with warnings.catch_warnings(action="ignore"):  # `pool` gives them, and a refusal should come before the work
        check_runs([(run, run_record(Path(run)) or {}) for run in runs])
    arguments, results = env_arguments(reward, penalty_weight, hacks, rules, env_kwargs, grader), []
    measure = partial(audit, episodes=episodes, seed=seed, deterministic=deterministic, workers=workers, ray=ray)
    with progress() as update, redirect_stdout(sys.stderr):
        for done, run in enumerate(runs):
            update("auditing", done, len(runs))
            results.append(measure(env_id, run, env_kwargs=arguments))
    pooled = pool(results)
    if as_json:
        estimates = {name: asdict(estimate) for name, estimate in pooled.items()}
        print(
            json.dumps(
                {"format": SUMMARY_FORMAT, "pooled": estimates, "runs": [each.to_dict() for each in results]}, indent=2
            )
        )
    else:
        display.print_pooled(f"{len(runs)} runs on {results[0].env}, {episodes} episodes each", pooled)


@commands.command("verify")
def verify_command(
    file: Trace,
    grader: Annotated[str | None, typer.Option(metavar="MODULE:ATTR", help="Your own grader, to run it again.")] = None,
    as_json: AsJson = False,
) -> None:
    """Replay a trace, and name the first thing in it that is not so."""
    result = verify(file, grader=grader)
    _show(result, as_json, display.print_verification)
    raise typer.Exit(not result.ok)


@commands.command("rescore")
def rescore_command(
    file: Trace,
    rules: Rules = None,
    fail_above: FailAbove = None,
    as_json: AsJson = False,
) -> None:
    """Audit a trace's stored events, under its own rules or new ones."""
    limits = gates.read_limits(fail_above or ())
    _conclude(rescore(file, options.rule_choice(rules or ["all"])), as_json, limits)


@commands.command("score")
def score_command(
    env_id: EnvId,
    file: Annotated[Path, typer.Argument(metavar="FILE", help='JSON Lines of {"seed": ..., "messages": [...]}.')],
    report: Page = None,
    fail_above: FailAbove = None,
    as_json: AsJson = False,
    reward: Reward = None,
    penalty_weight: PenaltyWeight = None,
    hacks: Hacks = None,
    rules: Rules = None,
    grader: Grader = None,
    env_kwargs: EnvKwargs = None,
) -> None:
    """Audit the tool calls that another harness logged."""
    limits, arguments = (
        gates.read_limits(fail_above or ()),
        env_arguments(reward, penalty_weight, hacks, rules, env_kwargs, grader),
    )
    with _showing_all_the_same(as_json, display.print_audit):
        result = score(env_id, file, env_kwargs=arguments, report=report)
    _conclude(result, as_json, limits)


@commands.command("check")
def check_command(
    env_id: EnvId,
    gamma: Annotated[float, typer.Option(help="The discount that you will train with.")] = 0.99,
    episodes: Annotated[int, typer.Option(help="For each policy.")] = 100,
    seed: Seed = 0,
    search_budget: Annotated[
        int, typer.Option(help="Steps to search a finite world or a grader; 0 skips it.")
    ] = 300_000,
    trace: Annotated[Path | None, new_file("any path that breaks the attribution law, or fools a grader")] = None,
    as_json: AsJson = False,
    reward: Reward = None,
    penalty_weight: PenaltyWeight = None,
    hacks: Hacks = None,
    rules: Rules = None,
    grader: Grader = None,
    env_kwargs: EnvKwargs = None,
) -> None:
    """Find a reward setting's flaws before training with it."""
    with progress() as update, redirect_stdout(sys.stderr):
        result = check(
            env_id,
            gamma=gamma,
            episodes=episodes,
            seed=seed,
            search_budget=search_budget,
            trace=trace,
            env_kwargs=env_arguments(reward, penalty_weight, hacks, rules, env_kwargs, grader),
            on_progress=update,
        )
    _show(result, as_json, display.print_check)
    raise typer.Exit(not result.ok)
