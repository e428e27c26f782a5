"""Trains one run for each of several seeds, side by side."""

import json
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from pathgym.agents.runs import run_record
from pathgym.agents.sb3.algorithms import ALGORITHMS, REGISTERED, Algorithm
from pathgym.agents.sb3.training import plan_run, train
from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.core.files import MODEL_FILE, make_folder, write_bytes
from pathgym.core.seeding import LAST_TRAINING_SEED
from pathgym.core.workers import run_jobs

MOST_SEEDS = 10_000
_PLANNED = ("algo", "steps", "env_kwargs", "algo_kwargs")


def sweep(
    env_id: str,
    out: str | os.PathLike[str],
    seeds: Iterable[int],
    *,
    workers: int = 1,
    ray: str | None = None,
    on_progress: Callable[[int, int], None] | None = None,
    **kwargs: Any,
) -> list[Path]:
    """Trains a run for each seed. The same call resumes a sweep that was stopped: finished runs are kept.

    Args:
        env_id: As for `train`.
        out: The folder for the runs.
        seeds: The training seeds, all different.
        workers: How many local processes train at once. A run whose worker dies starts again.
        ray: A Ray cluster's address, in place of `workers`.
        on_progress: Called with the runs that are done, and their total.
        **kwargs: More arguments of `train`.

    Returns:
        The runs' folders, `out/seed-N`.

    Raises:
        InputError: An argument is wrong, or a seed's folder holds a run that is unfinished or has other settings.
    """
    seeds = [checks.integer("a seed", seed, 0, LAST_TRAINING_SEED) for seed in islice(seeds, MOST_SEEDS + 1)]
    if not 0 < len(set(seeds)) == len(seeds) <= MOST_SEEDS:
        raise InputError(f"a sweep needs from 1 to {MOST_SEEDS:,} seeds, all different")
    plan = plan_run(env_id, 0, **{name: kwargs[name] for name in _PLANNED if name in kwargs})
    folders = {seed: Path(out) / f"seed-{seed}" for seed in seeds}
    missing = [seed for seed in seeds if not holds_run(folders[seed], plan.record | {"seed": seed})]
    make_folder(Path(out))
    run = partial(_files_of_run, gym.registry[plan.record["env"]], plan.algorithm, kwargs)
    with closing(run_jobs(run, missing, workers, ray)) as runs:
        for done, (seed, files) in enumerate(zip(missing, runs, strict=True), len(seeds) - len(missing) + 1):
            _store(files, folders[seed])
            if on_progress:
                on_progress(done, len(seeds))
    return list(folders.values())


def holds_run(folder: Path, planned: Mapping[str, object]) -> bool:
    record = run_record(folder)
    if record is None or record["status"] != "finished" or not (folder / MODEL_FILE).is_file():
        if folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
            raise InputError(f"{folder} holds a run already, or other files; choose another folder, or delete that one")
        return False
    for name, value in planned.items():
        if name != "versions" and _comparable(record.get(name)) != _comparable(value):
            raise InputError(f"{folder} holds a run already, with another {name}; choose another folder")
    return True


def _comparable(setting: object) -> str:
    """An object is stored as its repr, which may hold its address in memory."""
    return re.sub(" at 0x[0-9a-f]+", "", json.dumps(setting, sort_keys=True))


def _store(files: Mapping[str, bytes], folder: Path) -> None:
    """All at once, so that a kill leaves the whole run or none of it."""
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as scratch:
        whole = Path(scratch, folder.name)
        for name, data in files.items():
            write_bytes(make_folder((whole / name).parent) / Path(name).name, data)
        whole.replace(folder)


def _files_of_run(spec: EnvSpec, algorithm: Algorithm, kwargs: Mapping[str, Any], seed: int) -> dict[str, bytes]:
    """As bytes, since a worker on another machine may share no folder with the caller."""
    gym.registry[spec.id] = spec  # a worker has not run the code that registered the user's env and learner
    if algorithm.name not in ALGORITHMS:
        REGISTERED[algorithm.name] = algorithm
    with tempfile.TemporaryDirectory() as scratch:
        folder = train(spec.id, scratch, seed=seed, **{**kwargs, "algo": algorithm.name}).out
        return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
