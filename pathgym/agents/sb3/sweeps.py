"""Trains one run for each of several seeds, side by side."""

import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from pathgym.agents.sb3.training import LAST_TRAINING_SEED, claim_folder, train
from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.core.files import make_folder, write_bytes
from pathgym.core.workers import run_jobs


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
    """Gives the runs' folders, `out/seed-N`. `kwargs` are those of `train`. A run whose worker dies starts again."""
    seeds = [checks.integer("a seed", seed, 0, LAST_TRAINING_SEED) for seed in seeds]
    if not seeds or len(set(seeds)) < len(seeds):
        raise InputError(f"a sweep needs one or more seeds, all different, not {seeds}")
    folders = [claim_folder(Path(out) / f"seed-{seed}") for seed in seeds]
    with closing(run_jobs(partial(_files_of_run, env_id, kwargs), seeds, workers, ray)) as runs:
        for done, (folder, files) in enumerate(zip(folders, runs, strict=True), 1):
            for name, data in files.items():
                write_bytes(make_folder((folder / name).parent) / Path(name).name, data)
            if on_progress:
                on_progress(done, len(seeds))
    return folders


def _files_of_run(env_id: str, kwargs: Mapping[str, Any], seed: int) -> dict[str, bytes]:
    """As bytes, since a worker on another machine may share no folder with the caller."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = train(env_id, scratch, seed=seed, **kwargs).out
        return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
