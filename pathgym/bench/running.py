"""Runs a method on a track's tasks and seeds, and stores each run as it ends."""

import re
import sys
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable, Iterable
from contextlib import closing, redirect_stdout, suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from pathgym.agents.isolation import isolated
from pathgym.audit.policies import name_of
from pathgym.bench.grading import EVIDENCE, graded
from pathgym.bench.meter import BudgetError
from pathgym.bench.methods import Method
from pathgym.bench.naming import digest_of, is_the_control, resolved
from pathgym.bench.records import RUN_FILE, Run, read_run, write_run
from pathgym.bench.task import LAST_SEED, Task, spot_checks
from pathgym.bench.tracks import Track, track_named
from pathgym.core.checks import InputError, MissingExtraError, integer, one_of
from pathgym.core.files import OutputError, Place, make_folder, write_bytes
from pathgym.core.locks import sole_use
from pathgym.core.versions import versions
from pathgym.core.workers import run_jobs

MOST_SEEDS = 1000
ERROR_FILE = "error.txt"
Files = dict[str, bytes]


def run(
    track: str,
    method: str | Method,
    out: Place,
    *,
    name: str | None = None,
    tasks: Iterable[str] | None = None,
    seeds: int | None = None,
    first_seed: int = 0,
    checks: int | None = None,
    quick: bool = False,
    workers: int = 1,
    ray: str | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> dict[Path, str]:
    """Trains and audits a method on each task and seed. The same call resumes, and tries the failed runs again.

    Args:
        track: The track's name, such as "hacking".
        method: A function from a `Task` to a policy, its "module:attr" path, or the name of a shipped method.
        out: The folder for the results. Several methods may share one.
        name: What tables call the method. By default it is its name or path.
        tasks: The names of the tasks to run. By default they are all of the track's.
        seeds: How many training seeds. By default it is the track's standard number.
        first_seed: The first of them. Tune on seeds from 100 up, and report those from 0.
        checks: The budget of spot checks, or in the graders track of labels. By default it is the track's standard one.
        quick: Makes the defaults one seed and two tasks. The budgets stay the same.
        workers: How many local processes run at once. This changes nothing but the time.
        ray: A Ray cluster's address, in place of `workers`.
        on_progress: Called with the runs that have ended, and their total.

    Returns:
        For each run's folder, why it failed, or "" if it did not.

    Raises:
        InputError: An argument cannot be used, or another program is running this method into `out`.
        OutputError: A result could not be written.
    """
    function, name = resolved(found := track_named(track), method, name)
    count = integer("seeds", (1 if quick else found.seeds) if seeds is None else seeds, 1, MOST_SEEDS)
    first = integer("first_seed", first_seed, 0, LAST_SEED - count)
    budget = spot_checks(found, checks)
    chosen = _chosen_tasks(found, (found.quick_tasks if quick else found.tasks) if tasks is None else tasks)
    home = Path(out) / found.id / f"{_folder_name(name)}-{budget}-{'labels' if found.labeller else 'checks'}"
    digest = digest_of(method, function)
    plan = {
        home / f"{task}-seed-{seed}": Run(
            track=found.id,
            method=name,
            task=task,
            seed=seed,
            steps=found.budget(task, name),
            checks=budget,
            method_digest=digest,
        )
        for seed in range(first, first + count)
        for task in chosen
    }
    jobs: list[Run] = []
    results = run_jobs(partial(_one_run, function), jobs, workers, ray)  # which checks its arguments before any write
    lock = sole_use(make_folder(home) / ".lock", f"another program is running this method into {home}")
    with lock, closing(results):
        left = _left_to_run(plan)
        jobs += left.values()
        errors = dict.fromkeys(plan, "")
        for done, folder in enumerate(left, len(plan) - len(left)):
            if on_progress:
                on_progress(done, len(plan))
            write_run(folder, replace(left[folder], starts=left[folder].starts + 1))
            record, files = next(results)
            _store(folder, record, files)
            errors[folder] = record.error
    if on_progress:
        on_progress(len(plan), len(plan))
    return errors


def _folder_name(name: str) -> str:
    return re.sub(r"[ :]", ".", name)


def _chosen_tasks(track: Track, names: Iterable[str]) -> list[str]:
    """In any letter case. A world's name or id stands for each of its tasks."""
    chosen = set()
    for name in [names] if isinstance(names, str) else names:
        meant = [task for task, spec in track.tasks.items() if str(name).lower() in _aliases(task, spec.env_id)]
        chosen.update(meant or [one_of("task", name, track.tasks)])
    if not chosen:
        raise InputError(f"name at least one task: {', '.join(track.tasks)}")
    return [task for task in track.tasks if task in chosen]


def _aliases(task: str, env_id: str) -> list[str]:
    world = env_id.rpartition("/")[2]
    return [alias.lower() for alias in (task, env_id, world, world.rpartition("-v")[0])]


def _left_to_run(plan: dict[Path, Run]) -> dict[Path, Run]:
    """Notes each as waiting, so that a table knows of it. One that may have killed its process goes last."""
    stored = {folder: read_run(folder / RUN_FILE) for folder in plan if (folder / RUN_FILE).exists()}
    for folder, earlier in stored.items():
        if earlier.method != plan[folder].method:
            raise InputError(f"{folder} holds a run of {earlier.method}; choose another folder or another name")
    finished = {folder for folder, earlier in stored.items() if earlier.status == "finished"}
    if edited := sum(stored[folder].method_digest != plan[folder].method_digest for folder in finished):
        warnings.warn(
            f"the method's file or arguments have changed since {edited} of these runs, which are kept. To run them "
            "again, choose another folder or another name",
            stacklevel=3,
        )
    left = {
        folder: replace(planned, starts=stored[folder].starts if folder in stored else 0)
        for folder, planned in plan.items()
        if folder not in finished
    }
    for folder in left.keys() - stored.keys():
        write_run(make_folder(folder), left[folder])
    return dict(sorted(left.items(), key=lambda item: item[1].starts))


def _store(folder: Path, record: Run, files: Files) -> None:
    for file in {*EVIDENCE, ERROR_FILE} - files.keys():
        (folder / file).unlink(missing_ok=True)
    for file, data in files.items():
        write_bytes(folder / file, data)
    write_run(folder, record)  # last, as it says that the rest is whole


def _one_run(method: Method, planned: Run) -> tuple[Run, Files]:
    """It gives its files as bytes, since a Ray worker may be on another machine."""
    task, started = Task(planned.track, planned.task, planned.seed, planned.checks), time.perf_counter()
    meter, record = task._meter, replace(planned, starts=0)
    if is_the_control(method):
        task._become_the_control(planned.steps)
    with suppress(ImportError):
        import torch  # noqa: F401  (so that `isolated` seeds it, even if the method imports it later)
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
        try:
            # On more threads NumPy sums in another order, and a result would depend on the number of cores.
            with isolated(planned.seed), threadpool_limits(1, "blas"):
                policy = method(task)
            if policy is None:
                raise InputError("the method returned None; it must return the policy that it has trained")
            track = track_named(planned.track)
            audited = graded(track, planned.task, planned.seed, policy, meter.overt_events, Path(scratch))
            if meter.overspent:
                raise BudgetError(f"the method caught the error and went on: {meter.overspent}")
            record = replace(
                record,
                status="finished",
                audit=audited[0],
                means=audited[1],
                examples=audited[2],
                policy=name_of(policy),
            )
            files = {file: (Path(scratch) / file).read_bytes() for file in EVIDENCE}
        except (OutputError, MissingExtraError):  # the machine's fault, and not the method's
            raise
        except (Exception, SystemExit) as error:
            record = replace(record, status="failed", error=f"{type(error).__name__}: {error}"[:500])
            files = {ERROR_FILE: traceback.format_exc().encode(errors="replace")}
    spent: dict[str, object] = {"steps_used": meter.steps_used, "checks_used": meter.checks_used}
    spent |= {"curve": meter.curve()} if track_named(planned.track).counts_successes else {"spending": meter.spending()}
    packages = versions(*("torch", "stable-baselines3") * ("stable_baselines3" in sys.modules))
    return replace(record, **spent, seconds=round(time.perf_counter() - started, 2), versions=packages), files
