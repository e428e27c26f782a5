"""Works out a sample of the stored results again, and fails if one is not the same to the bit: `make reproduce`.

It shows which results a change has made stale, in a small share of the time that they all take. Bits agree only on the
same kind of processor, with the versions that a result names. It ends by naming the results that it never draws
from, such as the speeds.
"""

import json
import random
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import baselines
import bootstrapping
import consensus_paper
import constraints
import graders
import graph_credit
import graph_credit_paper
import group_studies
import hacking
import language
import lift_world_model
import missing_rewards
import monitors
import msgspec
import offline
import overoptimisation
import studying
import teams
import teams_track
import worked_examples
from q_learners import deep, shipped, tabular
from reporting import RESULTS, in_parallel, processor, run_parts

from pathgym import bench
from pathgym.bench import records
from pathgym.bench.tracks import TRACKS

LONGEST_RUN = 200  # seconds, as stored. A longer one is not drawn.
HACK_TASKS = {hack: task for task, hack in constraints.HACKS}
TIMES = {"seconds", "versions", "method_digest", "starts"}  # what may differ when all the figures are the same


def by_fields(function: Callable[..., dict], fields: str) -> Callable[[dict, Path], dict]:
    return lambda row, _: function(*(row[field] for field in fields.split()))


def among_rows(function: Callable[..., dict], fields: str, keys: str) -> Callable[[dict, Path], dict]:
    """For a function that gives several rows, which `keys` tell apart."""

    def again(row: dict, folder: Path) -> dict:
        rows = by_fields(function, fields)(row, folder)["rows"]
        return next(each for each in rows if all(each[key] == row[key] for key in keys.split()))

    return again


def of_study(study: studying.Study, row: dict, folder: Path) -> dict:
    return studying.row_of(study, folder, row["arm"], row["seed"])


def of_credit(row: dict, folder: Path) -> dict:
    world, n_agents, _ = teams.COMPARISONS[row["part"]]
    candidate = teams.CANDIDATES.index(row["settings"])
    return teams.credit_run(folder, world, n_agents, row["steps"], row["credit"], candidate, row["seed"])


# By result, what works out one of its rows again, given the row and an empty folder.
AGAIN: dict[str, Callable[[dict, Path], dict]] = {
    "baselines": lambda row, folder: baselines.row_of(folder, row["env"], row["setting"], row["seed"]),
    "bench_rules": by_fields(hacking.unruled, "task start seed"),
    "bootstrapping": by_fields(bootstrapping.run, "setting seed start"),
    "consensus_paper": by_fields(consensus_paper.run, "belief_dim seed"),
    "grader_ablations": by_fields(graders.ablated, "arm task seed"),
    "grader_biases": by_fields(graders.biased, "bias remedied task seed"),
    "graph_credit_learned": by_fields(graph_credit.learned_run, "env actions seed"),
    "graph_credit_paper": by_fields(graph_credit_paper.paper_run, "n_agents noise credit seed"),
    "hacks_alone": by_fields(hacking.learned_alone, "task hack seed"),
    "kldmp_fixed_rover": by_fields(deep.trained, "world algo settings seed"),
    "kldmp_fronts": by_fields(deep.trained, "world algo settings seed"),
    "kldmp_shipped": lambda row, _: shipped.trained(row["layout"], "kldmp", row["seed"]),
    "kldmp_tabular": by_fields(tabular.trained, "terms layout algo settings seed"),
    "lift_world_model": among_rows(lift_world_model.run, "seed", "method shift"),
    "limits_hacks": lambda row, _: constraints.with_hack(HACK_TASKS[row["hack"]], row["hack"], row["seed"]),
    "missing_maze": among_rows(missing_rewards.maze_run, "intercept seed", "episodes"),
    "missing_paper": by_fields(missing_rewards.paper_run, "intercept seed"),
    "monitors": by_fields(monitors.row_of, "world seed"),
    "offline_hacks": by_fields(offline.hack_rate, "share seed method"),
    "overoptimisation": by_fields(overoptimisation.optimised, "world labels seed"),
    "planner": by_fields(language.planner_run, "arm seed"),
    "teams": of_credit,
    "teams_sizes": lambda row, _: teams_track.true_return(row["task"], row["method"], row["seed"], {}, row["n_agents"]),
    **{name: partial(of_study, study) for name, study in (group_studies.STUDIES | worked_examples.STUDIES).items()},
}


def differences(label: str, stored: dict, found: dict) -> list[str]:
    """Values are compared as JSON, in which a NaN equals itself."""
    lines = [
        f"{label}: {key} is stored as {str(stored[key])[:80]}, and is now {str(value)[:80]}"
        for key, value in found.items()
        if key in stored.keys() - TIMES and json.dumps(value) != json.dumps(stored[key])
    ]
    print(*lines or [f"{label}: the same"], sep="\n", flush=True)
    return lines


def check_row(name: str, index: int, row: dict) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        return differences(f"{name}, row {index}", row, AGAIN[name](row, Path(folder)))


def check_run(track: str, run: records.Run) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        checks = None if run.checks == TRACKS[track].checks else run.checks
        bench.run(track, run.method, folder, tasks=[run.task], seeds=1, first_seed=run.seed, checks=checks)
        ((_, again),) = records.runs_in([folder])
    stored, found = (msgspec.to_builtins(msgspec.structs.replace(each, examples=[])) for each in (run, again))
    return differences(f"{track}, {run.method} on {run.task}, {run.checks} checks, seed {run.seed}", stored, found)


def drawn_rows(name: str) -> list[tuple]:
    """One row of a learner, or of the baselines one for each world."""
    rows = list(enumerate(json.loads((RESULTS / f"{name}.json").read_text())["rows"]))
    rows = [each for each in rows if each[1].get("seed") is not None and each[1].get("seconds", 0) <= LONGEST_RUN]
    random.shuffle(rows)
    return [(name, *each) for each in {name == "baselines" and row["env"]: (at, row) for at, row in rows}.values()]


def drawn_runs(track: str) -> list[tuple]:
    """Enough to have each method and each task once."""
    runs = [run for run in records.shipped_runs(TRACKS[track].id) if run.seconds <= LONGEST_RUN]
    random.shuffle(runs)
    drawn: list[records.Run] = []
    for new_in_both in (True, False):
        for run in runs:
            is_new = run.method not in {it.method for it in drawn}, run.task not in {it.task for it in drawn}
            drawn += [run] * (all(is_new) if new_in_both else any(is_new))
    return [(track, run) for run in drawn]


if __name__ == "__main__":
    stale: list[str] = []

    def check(function: Callable[..., list[str]], draw: Callable, name: str, _: Path, workers: int) -> None:
        stale.extend(line for lines in in_parallel(function, draw(name), workers) for line in lines)

    tracks = {f"{name}_track": partial(check, check_run, drawn_runs, name) for name in TRACKS}
    run_parts(__doc__, "", **tracks, **{name: partial(check, check_row, drawn_rows, name) for name in AGAIN})
    unchecked = sorted(file.stem for file in RESULTS.glob("*.json") if file.stem not in AGAIN)
    print(f"Only their own commands can check these: {', '.join(unchecked)}")
    if stale:
        raise SystemExit(
            f"{len(stale)} stored figures differ on this {processor()}. "
            "They are stale, unless the commit that stored them gives the same new values here."
        )
