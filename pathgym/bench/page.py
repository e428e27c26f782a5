"""A leaderboard's sections of a report: the overview, and then one for each method."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

import numpy as np

from pathgym.audit.report import Section, pictures
from pathgym.audit.report.charts import Line, legend, line_chart
from pathgym.audit.report.episodes import Picked, replayed
from pathgym.audit.report.markup import tag
from pathgym.audit.subject import Subject
from pathgym.bench import fronts, summary
from pathgym.bench.board import Board, Row
from pathgym.bench.curves import curve_of
from pathgym.bench.records import Example
from pathgym.bench.scores import profile
from pathgym.wrappers.layers import world_of

_LEVELS = np.linspace(-0.25, 1.25, 151)
_LEAST_SHARE_SHOWN = 0.1  # of a method's episodes on a task, for one of that kind to be on the page
_FIRST_EPISODES = "The first episode of the audit, in each task for which one is kept."
_CURVES = {"paid": "paid by the grader", "true": "truly done, with no rule broken and no hack"}


def sections_of(board: Board) -> Iterator[Section]:
    episodes_a_run = sorted({board.track.tasks[task].episodes for task in board.tasks})
    settings = {
        "track": board.track.id,
        f"{board.track.check_name}s": board.checks,
        "audit episodes a run": episodes_a_run,
    }
    by_return = not board.track.counts_successes
    drawings = [
        *(fronts.fronts(board) if board.track.has_limits else ()),
        *_profiles(board.rows),
        *(_by_checks(board) if board.by_checks else ()),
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
            drawings=[] if board.track.is_offline else list((fronts.spending if by_return else _training)(board, row)),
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


def _look(index: int) -> str:
    """There are ten colours, and a line that takes one again is dashed."""
    return f"series-{index % 10}{' again' * (index >= 10)}"


def _profiles(rows: Sequence[Row]) -> Iterator[Element]:
    yield tag("h2", "Performance profiles")
    yield tag("p", "The share of a method's runs that score above each level. A higher line is a better method.")
    ticks = {level: f"{level:g}" for level in (0, 0.25, 0.5, 0.75, 1)}
    groups = {"Methods": ""} if not rows[0].track.counts_successes else {"Defences": "probe", "Probes": "defence"}
    for title, others in groups.items():
        shown = [row for row in rows if row.scores and row.role != others]
        lines = [
            Line(row.name, _LEVELS.tolist(), profile(row.scores, _LEVELS).tolist(), look=_look(index))
            for index, row in enumerate(shown)
        ]
        yield tag(
            "figure", tag("h3", title), line_chart(f"{title}: profiles", lines, ticks), legend(lines), class_="wide"
        )


def _by_checks(board: Board) -> Iterator[Element]:
    budgets = sorted({budget for scores in board.by_checks.values() for budget in scores})
    lines = [
        Line.of_estimates(name, {budgets.index(budget): score for budget, score in scores.items()}, f"series-{index}")
        for index, (name, scores) in enumerate(board.by_checks.items())
    ]
    yield tag("h2", "Score against spot checks")
    chart = line_chart("Score against spot checks", lines, dict(enumerate(map(str, budgets))))
    yield tag("figure", chart, legend(lines), class_="wide")


def _training(board: Board, row: Row) -> Iterator[Element]:
    title, label, curves = "Paid against true", "paid and true", _CURVES
    if board.track.labeller:  # what a method pays itself is on no common scale
        title, label = "Success", "success"
        curves = {"paid": "truly done", "true": "truly done, with no rule broken"}
    yield tag("h2", f"{title}, over training")
    figures = []
    for task in board.tasks:
        lines = [
            Line.of_estimates(meaning, {steps: score for steps, (score, _) in curve_of(row, task, name).items()}, name)
            for name, meaning in curves.items()
        ]
        if lines[0].x:
            steps = board.track.tasks[task].steps
            chart = line_chart(f"{task}: {label}", lines, {0: "0", steps: f"{steps:,} steps"})
            figures.append(tag("figure", tag("h3", task), chart))
    if not figures:
        yield tag("p", "No training episode ended.")
        return
    yield tag(
        "p",
        "Shares of the episodes that began then. A line is the mean over seeds, in its 95% band if it has one.",
    )
    yield legend(lines)
    yield tag("div", *figures, class_="multiples")
