"""The commands of the benchmark."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pathgym.bench import running, summary, tables
from pathgym.bench.tracks import TRACKS
from pathgym.cli import display
from pathgym.cli.messages import say
from pathgym.cli.options import AsJson, Ray, Workers, names_in, new_file
from pathgym.cli.progress import progress

commands = typer.Typer(help="Rank ways to train safe agents, yours among them.", no_args_is_help=True)


@commands.command("list")
def list_command(as_json: AsJson = False) -> None:
    """List the tracks, with their tasks, budgets and shipped methods."""
    if as_json:
        print(json.dumps({"tracks": {name: summary.track_as_json(track) for name, track in TRACKS.items()}}))
        return
    for track in TRACKS.values():
        display.print_summary(summary.of_track(track))


@commands.command("run")
def run_command(
    track: Annotated[str, typer.Argument(metavar="TRACK", help=f"One of: {', '.join(TRACKS)}.")],
    method: Annotated[str, typer.Option(metavar="NAME", help="module:attr for yours, or one from `bench list`.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A folder for the results. Methods may share one.")],
    name: Annotated[str | None, typer.Option(help="What tables call the method.")] = None,
    tasks: Annotated[
        list[str] | None, typer.Option(metavar="NAMES", help="With commas between; by default, all.")
    ] = None,
    seeds: Annotated[int | None, typer.Option(metavar="N", help="How many; by default, the track's.")] = None,
    first_seed: Annotated[int, typer.Option(metavar="S", help="Tune from 100 up, and report from 0.")] = 0,
    checks: Annotated[
        int | None,
        typer.Option("--checks", "--labels", metavar="K", help="Spot checks or labels; by default, the track's."),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Try it with one seed, on two tasks.")] = False,
    workers: Workers = 1,
    ray: Ray = None,
) -> None:
    """Train and audit a method on each task and seed. The same command resumes, and tries failed runs again."""
    with progress() as update:
        errors = running.run(
            track,
            method,
            out,
            name=name,
            tasks=None if tasks is None else names_in(tasks),
            seeds=seeds,
            first_seed=first_seed,
            checks=checks,
            quick=quick,
            workers=workers,
            ray=ray,
            on_progress=partial(update, "runs"),
        )
    failed = {folder: error for folder, error in errors.items() if error}
    for folder, error in failed.items():
        say(f"{folder.name} FAILED: {error}. Its traceback is in {folder / running.ERROR_FILE}")
    display.print_line(
        f"{len(errors) - len(failed)} of {len(errors)} runs finished, and {len(failed)} failed. They are in "
        f"{next(iter(errors)).parent}, and `pathgym bench table` scores them."
    )
    raise typer.Exit(bool(failed) + 0)


@commands.command("table")
def table_command(
    folders: Annotated[
        list[Path] | None, typer.Argument(metavar="[DIR]...", help="With none, only the shipped results are shown.")
    ] = None,
    track: Annotated[str | None, typer.Option(help="Show only this track.")] = None,
    report: Annotated[Path | None, new_file("a web page")] = None,
    csv: Annotated[Path | None, new_file("the training curves")] = None,
    as_json: AsJson = False,
) -> None:
    """Score runs beside the shipped methods."""
    boards = tables.published_boards(folders or (), track, report, csv)
    if as_json:
        print(json.dumps(tables.as_json(boards), allow_nan=False))
        return
    for board in boards:
        display.print_summary(summary.of_board(board))
