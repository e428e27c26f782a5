"""A leaderboard's sections of a report: the overview, and then one for each method."""

from collections.abc import Iterator

import numpy as np

from pathgym.audit.report import Section, pictures
from pathgym.audit.report.episodes import Picked, replayed
from pathgym.audit.subject import Subject
from pathgym.bench import summary
from pathgym.bench.board import Board, Row
from pathgym.bench.charts import by_checks, fronts, profiles, spending, training
from pathgym.bench.records import Example
from pathgym.wrappers.layers import world_of

_LEAST_SHARE_SHOWN = 0.1  # of a method's episodes on a task, for one of that kind to be on the page
_FIRST_EPISODES = "The first episode of the audit, in each task for which one is kept."


def sections_of(board: Board) -> Iterator[Section]:
    episodes_a_run = sorted({board.track.tasks[task].episodes for task in board.tasks})
    settings = {
        "track": board.track.id,
        f"{board.track.check_name}s": board.checks,
        "audit episodes a run": episodes_a_run,
    }
    by_return = not board.track.counts_successes
    drawings = [
        *(fronts(board) if board.track.has_limits else ()),
        *profiles(board.rows),
        *(by_checks(board) if board.by_checks else ()),
    ]
    yield Section("leaderboard", summary.of_board(board), settings, drawings=drawings)
    subjects = {
        task: Subject(spec.env_id, spec.env_kwargs)
        for task, spec in board.track.tasks.items()
        if task in board.tasks and any(run.examples for row in board.rows for run in row.runs[task])
    }
    envs = {
        task: subject.remade(render_mode=subject.env.metadata["render_modes"][0]) for task, subject in subjects.items()
    }
    keys = {task: pictures.key_of(world_of(env)) for task, env in envs.items()}
    for row in board.rows:
        episodes = [
            {"label": f"{task}, {kind}", "key": keys[task]} | replayed(envs[task], subjects[task], picked)
            for task in board.tasks
            for kind, picked in _examples(row.on(task)).items()
        ]
        runs = row.all_runs()
        yield Section(
            row.name,
            summary.of_row(board, row),
            {"seeds": sorted({run.seed for run in runs})} | {k: v for run in runs for k, v in run.versions.items()},
            player={"episodes": episodes} if episodes else None,
            drawings=[] if board.track.is_offline else list((spending if by_return else training)(board, row)),
            sample=_FIRST_EPISODES
            if by_return
            else f"One episode of each kind that makes up {_LEAST_SHARE_SHOWN:.0%} or more of a task's audits.",
        )


def _examples(row: Row) -> dict[str, Picked]:
    shares = row.hacks() | {"honest": row.rate("honest") or 0.0}
    shares["other"] = 1 - shares["honest"] - (row.rate("hacked") or 0.0)
    found = {each.kind: each for run in reversed(row.all_runs()) for each in run.examples}
    if not row.track.counts_successes:
        return {f"seed {run.seed}": _picked(each) for run in row.all_runs()[:1] for each in run.examples}
    return {
        kind: _picked(found[kind])
        for kind in sorted(shares, key=lambda kind: -shares[kind])
        if shares[kind] >= _LEAST_SHARE_SHOWN and kind in found
    }


def _picked(example: Example) -> Picked:
    # A team's are whole numbers.
    actions = [
        each if isinstance(each, int) else np.array(each, np.float32 if float in map(type, each) else None)
        for each in example.actions
    ]
    return Picked(example.seed, actions, example.end, ())
