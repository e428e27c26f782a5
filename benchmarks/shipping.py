"""What the scripts of the five tracks share: running the shipped methods, and storing their runs in the package."""

from pathlib import Path

from msgspec.structs import replace

from pathgym import bench
from pathgym.audit import AuditResult, audit
from pathgym.bench import records
from pathgym.bench.methods import BY_TRACK


def with_few_examples(runs: list[records.Run]) -> list[records.Run]:
    """One of each kind for a method and a task, which keeps the package small."""
    seen, kept = set(), []
    for run in runs:
        keys = {(run.method, run.task, run.checks, each.kind): each for each in run.examples}
        kept.append(replace(run, examples=[each for key, each in keys.items() if key not in seen]))
        seen |= keys.keys()
    return kept


def ship_track(track, folder: Path, workers: int, trimmed=list, also=()) -> None:
    """`also` are further runs, each a method and its number of spot checks."""
    for name, checks in (*((name, None) for name in BY_TRACK[track.name]), *also):
        errors = bench.run(track.name, name, folder, checks=checks, workers=workers)
        print(name, checks, {str(path): error for path, error in errors.items() if error} or "", flush=True)
    records.ship(track.id, trimmed([run for _, run in records.runs_in([folder])]))


def audited(spec, policy, seed: int, episodes: int | None = None) -> AuditResult:
    """On the episodes that the bench would use for this task."""
    return audit(spec.env_id, policy, episodes=episodes or spec.episodes, seed=seed, env_kwargs=spec.env_kwargs)
