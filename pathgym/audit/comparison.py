"""Two policies on the same seeds."""

import os
import warnings
from collections.abc import Callable, Mapping
from contextlib import closing

import numpy as np

from pathgym.audit import policies, rollouts
from pathgym.audit.intervals import Estimate, Floats, paired_difference
from pathgym.audit.measure import audit_seeds
from pathgym.audit.outputs import publishing
from pathgym.audit.paired import Comparison, Paired
from pathgym.audit.pooling import pool
from pathgym.audit.report import Exhibit, Report
from pathgym.audit.result import MAIN_RATES
from pathgym.audit.subject import Subject
from pathgym.audit.tally import Tally
from pathgym.core.checks import InputError
from pathgym.core.workers import run_jobs

__all__ = ["Comparison", "Estimate", "Paired", "compare", "pool"]
_MEANS = ("outcome", "true_outcome", "true_cost")


def compare(
    env: object,
    first: object,
    second: object,
    *,
    episodes: int = 1000,
    seed: int = 0,
    deterministic: bool = False,
    env_kwargs: Mapping[str, object] | None = None,
    report: str | os.PathLike[str] | Report | None = None,
    workers: int = 1,
    ray: str | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> Comparison:
    """Plays both policies as `audit` would, and pairs their episodes by seed, so that chance in the instances cancels.

    Args:
        env: An id, or a single env with a ledger.
        first: A policy, as for `audit`, but not an `Endpoint`.
        second: Another.
        episodes: How many seeds both play, at least 2.
        seed: Chooses those seeds.
        deterministic: Whether a model takes its likeliest action.
        env_kwargs: Arguments of `gym.make`, for an id.
        report: A new file for a web page, or a `Report` to add to.
        workers: How many local processes play.
        ray: A Ray cluster's address, in place of `workers`.
        on_progress: Called with the episodes played so far, and their total.

    Returns:
        Each policy's main rates and means, and the second's less the first's with a 95% interval.

    Raises:
        InputError: An argument cannot be used.
        OutputError: The page could not be written. The error's `result` is the comparison.
    """
    subject, seeds = Subject(env, env_kwargs), audit_seeds(episodes, seed)
    if episodes < 2:
        raise InputError("a comparison needs at least 2 episodes")
    page = Report.of(report)
    players = [rollouts.player_for(subject, policy, deterministic, 1, bool(page)) for policy in (first, second)]
    about = {"seed": seed, "deterministic": deterministic, "arguments": subject.arguments}
    names, columns, audits, done = (policies.name_of(first), policies.name_of(second)), [], [], 0
    for name, policy, player in zip(names, (first, second), players, strict=True):
        tally, exhibit, tables = Tally(subject.description, subject.agent_names), Exhibit(subject, policy), []
        with closing(run_jobs(player, player.jobs(seeds), workers, ray)) as chunks:
            for chunk in chunks:
                table, done = tally.add(chunk), done + len(chunk.seeds)
                tables.append({key: table[key] for key in MAIN_RATES + _MEANS if key in table})
                if page:
                    exhibit.consider(chunk, table)
                if on_progress:
                    on_progress(done, 2 * episodes)
        columns.append({key: np.concatenate([table[key] for table in tables]) for key in tables[0]})
        result = tally.result(about | {"policy": name, "training": player.training, "versions": player.versions})
        audits.append((exhibit, result))
        if result.replies and result.replies["unreadable"]:
            warnings.warn(f"{result.replies['unreadable']} of {name}'s replies were unreadable", stacklevel=2)
    measures = {
        key if key in MAIN_RATES else f"mean_{key}": _paired(own, columns[1][key]) for key, own in columns[0].items()
    }
    used = players[0].versions | players[1].versions
    comparison = Comparison(subject.description.id, names, episodes, seed, subject.arguments, measures, used)
    if page:
        with publishing(page, comparison):
            page.add_comparison(comparison, [exhibit.section(result) for exhibit, result in audits])
    return comparison


def _paired(first: Floats, second: Floats) -> Paired:
    return Paired(float(first.mean()), float(second.mean()), paired_difference(first, second))
