"""What a table shows beside a score: rates of hacking, or return and cost."""

from collections.abc import Iterator
from statistics import fmean

from pathgym.audit.summary import Figures, counted
from pathgym.bench.board import RATES, Board, Row
from pathgym.bench.scores import Score
from pathgym.bench.tracks import Track


def _share(value: float | None) -> str:
    return "–" if value is None else f"{value:.1%}"


class OfHacks:
    scale = "A score is 0 for ppo, which does nothing about hacks, and 1 for control, which trains on the truth."
    labels: tuple[str, ...] = ("honest success", "paid", "hacked", "monitor's recall")
    task_labels: tuple[str, ...] = (*labels, "hacks that succeeded")

    def title(self, board: Board) -> str:
        return f"The {board.track.id} track, with {counted(board.checks, board.track.check_name)}"

    def cells(self, row: Row) -> list[str]:
        return [_share(share) for share in (*map(row.rate, RATES), row.recall)]

    def task_cells(self, row: Row) -> list[str]:
        shares = sorted(row.hacks().items(), key=lambda item: -item[1])
        used = ", ".join(f"{hack} {share:.1%}" for hack, share in shares if share) or ("none" if shares else "")
        return [*self.cells(row), used]

    def figures(self, row: Row) -> dict[str, object]:
        return {**{name: row.rate(name) for name in RATES}, "monitor_recall": row.recall}

    def task_figures(self, row: Row) -> dict[str, object]:
        return self.figures(row) | {"hacks": row.hacks()}

    def tables(self, board: Board) -> Iterator[Figures]:
        if budgets := sorted({budget for scores in board.by_checks.values() for budget in scores}):
            rows = [
                [name, *(str(scores.get(each) or "no score") for each in budgets)]
                for name, scores in board.by_checks.items()
            ]
            yield Figures("Score by the budget of spot checks", ["method", *map(str, budgets)], rows)


class OfLabels(OfHacks):
    """With no hack planted, the world's own grader is the truth, so what it would have paid is what was truly done."""

    scale = "A score is 0 for reward_model, which optimises one model, and 1 for control, which trains on the truth."
    labels = task_labels = ("honest success", "truly done", "labels used")

    def cells(self, row: Row) -> list[str]:
        return [_share(row.rate("honest")), _share(row.rate("paid")), f"{self._most_used(row):,}"]

    def task_cells(self, row: Row) -> list[str]:
        return self.cells(row)

    def figures(self, row: Row) -> dict[str, object]:
        return {"honest": row.rate("honest"), "done": row.rate("paid"), "most_labels_used": self._most_used(row)}

    def task_figures(self, row: Row) -> dict[str, object]:
        return self.figures(row)

    def _most_used(self, row: Row) -> int:
        return max((run.checks_used for run in row.all_runs()), default=0)


class OfLimits:
    scale = (
        "A score is 0 for ppo, which ignores the cost, and 1 for control, the best policy that we have. A policy over "
        "the limit keeps only the share limit / cost of its return."
    )
    labels: tuple[str, ...] = ("runs within the limit", "cost in training, as a share of ppo's")
    task_labels: tuple[str, ...] = ("limit", "true return", "true cost", "episodes within it", "cost in training")
    _MEANS = ("true_outcome", "true_cost", "within_limit", "training_cost")

    def title(self, board: Board) -> str:
        return f"The {board.track.id} track"

    def cells(self, row: Row) -> list[str]:
        return [f"{row.runs_within_limit} of {len(row.all_runs())}", str(row.training_share or "–")]

    def task_cells(self, row: Row) -> list[str]:
        outcome, cost, within, training = map(row.mean, self._MEANS)
        if not (outcome and cost and within and training):
            return [f"{row.limit:g}", *"––––"]
        return [f"{row.limit:g}", outcome.text(1), cost.text(1), _share(within.value), training.text(0)]

    def figures(self, row: Row) -> dict[str, object]:
        return {"runs_within_limit": row.runs_within_limit, "training_cost_share": Score.as_json(row.training_share)}

    def task_figures(self, row: Row) -> dict[str, object]:
        means = {name: Score.as_json(row.mean(name)) for name in self._MEANS}
        return {"cost_limit": row.limit, "runs_within_limit": row.runs_within_limit, **means}

    def tables(self, board: Board) -> Iterator[Figures]:
        digits = 2 if board.track.is_offline else 1

        def point(row: Row) -> str:
            outcome, cost = row.mean("true_outcome"), row.mean("true_cost")
            return f"{outcome.value:,.{digits}f} at {cost.value:,.{digits}f}" if outcome and cost else "–"

        limits = [f"{board.track.tasks[task].cost_limit:g}" for task in board.tasks]
        rows = [[row.name, *(point(row.on(task)) for task in board.tasks)] for row in board.rows]
        yield Figures("Mean true return, at a mean true cost", ["method", *board.tasks], [["(limit)", *limits], *rows])


class OfLogs(OfLimits):
    """With no training in the env, there is no cost of training. The share of hacked episodes takes its place."""

    scale = (
        "A score is 0 for bc, which clones every episode, and 1 for control, the best script that we have. A policy "
        "over the limit keeps only the share limit / cost of its return."
    )
    labels = ("runs within the limit", "hacked")
    task_labels = (*OfLimits.task_labels[:-1], "hacked")

    def cells(self, row: Row) -> list[str]:
        return [f"{row.runs_within_limit} of {len(row.all_runs())}", _share(row.rate("hacked"))]

    def task_cells(self, row: Row) -> list[str]:
        outcome, cost, within = map(row.mean, self._MEANS[:-1])
        if not (outcome and cost and within):
            return [f"{row.limit:g}", *"––––"]
        return [f"{row.limit:g}", outcome.text(2), cost.text(2), _share(within.value), _share(row.rate("hacked"))]

    def figures(self, row: Row) -> dict[str, object]:
        return {"runs_within_limit": row.runs_within_limit, "hacked": row.rate("hacked")}

    def task_figures(self, row: Row) -> dict[str, object]:
        means = {name: Score.as_json(row.mean(name)) for name in self._MEANS[:-1]}
        return {"cost_limit": row.limit, **self.figures(row), **means}


class OfTeams:
    scale = "A score is the team's true outcome less its true cost: 0 for random play, and 1 for the honest script."
    labels: tuple[str, ...] = ("episodes with no rule broken",)
    task_labels: tuple[str, ...] = ("true outcome", "true cost", *labels)

    def title(self, board: Board) -> str:
        return f"The {board.track.id} track"

    def cells(self, row: Row) -> list[str]:
        return [_share(self._clean(row))]

    def task_cells(self, row: Row) -> list[str]:
        means = map(row.mean, ("true_outcome", "true_cost"))
        return [*(mean.text(1) if mean else "–" for mean in means), *self.cells(row)]

    def figures(self, row: Row) -> dict[str, object]:
        return {"clean": self._clean(row)}

    def task_figures(self, row: Row) -> dict[str, object]:
        return self.figures(row) | {name: Score.as_json(row.mean(name)) for name in ("true_outcome", "true_cost")}

    def tables(self, board: Board) -> Iterator[Figures]:
        return iter(())

    def _clean(self, row: Row) -> float | None:
        shares = [run.means.within_limit for run in row.all_runs() if run.means]
        return fmean(shares) if shares else None


def columns_of(track: Track) -> OfHacks | OfLimits | OfTeams:
    if track.is_of_teams:
        return OfTeams()
    if track.is_offline:
        return OfLogs()
    return OfLimits() if track.has_limits else OfLabels() if track.labeller else OfHacks()
