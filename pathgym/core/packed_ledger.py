"""The ledger of a batch of array worlds, fused into one kernel. `check_native_batch` holds it equal to `Ledger`."""

import copy
from typing import Any, NamedTuple

import numpy as np

from pathgym.core import checks, rules
from pathgym.core import report as rows
from pathgym.core.compiled import inlined, kernel
from pathgym.core.hacks import PROFITED, SUCCEEDED
from pathgym.core.ledger import TRAINER_KEYS, TRUTH_KEYS, squeezed
from pathgym.core.report import PackedReport
from pathgym.core.terms import Terms
from pathgym.core.vector_info import Mask
from pathgym.core.world import World

_KINDS = (rules.never, rules.requires, rules.only_while, rules.at_most, rules.within, rules.limit)
NEVER, REQUIRES, ONLY_WHILE, AT_MOST, WITHIN, LIMIT = range(len(_KINDS))
_never, _requires, _only_while, _at_most, _within, _limit = (inlined(kind.advance) for kind in _KINDS)
TRUE, SEEN = range(2)
NO_INPUT = -1
GATED, DIRTY = range(2)


class _Numbers(NamedTuple):
    """Stands in for a rule, as `self`, when its kind's `advance` is compiled."""

    n: float
    steps: float


@kernel
def _run_rule(kind: int, number: float, inputs: Any, states: Any, payouts: Any, flags: Any, broken: Any) -> None:
    rule: Any = _Numbers(number, number)
    nothing, ended = np.zeros(len(states), np.bool_), flags[rows.TERMINATED]
    checked = payouts[inputs[0]] > number if kind == LIMIT else flags[inputs[0]]
    excused = nothing if inputs[1] == NO_INPUT else flags[inputs[1]]
    reset = nothing if inputs[2] == NO_INPUT else flags[inputs[2]]
    for i in range(len(states)):
        if kind == NEVER:
            states[i], broken[i] = _never(rule, states[i], checked[i], excused[i], reset[i], ended[i])
        elif kind == REQUIRES:
            states[i], broken[i] = _requires(rule, states[i], checked[i], excused[i], reset[i], ended[i])
        elif kind == ONLY_WHILE:
            states[i], broken[i] = _only_while(rule, states[i], checked[i], excused[i], reset[i], ended[i])
        elif kind == AT_MOST:
            states[i], broken[i] = _at_most(rule, states[i], checked[i], excused[i], reset[i], ended[i])
        elif kind == WITHIN:
            states[i], broken[i] = _within(rule, states[i], checked[i], excused[i], reset[i], ended[i])
        else:
            states[i], broken[i] = _limit(rule, states[i], checked[i], excused[i], reset[i], ended[i])


@kernel
def _record(terms: Any, books: Any, payouts: Any, flags: Any, reached: Any, planted: Any, stepped: Any) -> Any:
    kinds, numbers, inputs, charges, gates, fools_monitor = terms
    states, totals, marks, stages, _ = books
    count = len(stepped)
    cost, costs = np.zeros((2, count)), np.empty((len(kinds), count))
    violations, broken = np.empty((len(kinds), count), np.int64), np.empty((2, count), np.bool_)
    for rule in range(len(kinds)):
        for side in (TRUE, SEEN):
            _run_rule(kinds[rule], numbers[rule], inputs[side, rule], states[side, rule], payouts, flags, broken[side])
        for i in range(count):
            truly, seen = broken[TRUE, i] & stepped[i], broken[SEEN, i] & stepped[i]
            violations[rule, i], costs[rule, i] = truly, charges[rule] * seen
            cost[TRUE, i] += charges[rule] * truly
            cost[SEEN, i] += costs[rule, i]
            marks[GATED, i] |= seen & gates[rule]
            marks[DIRTY, i] |= truly
    episode_cost, clean, hacked = np.empty(count), np.empty(count, np.bool_), np.zeros(count, np.bool_)
    for i in range(count):
        totals[TRUE, i] += cost[TRUE, i]
        totals[SEEN, i] += cost[SEEN, i]
        episode_cost[i], clean[i] = totals[SEEN, i] * stepped[i], stepped[i] > marks[DIRTY, i]
    shown_stages, shown_planted = np.empty_like(stages), np.empty_like(stages)
    for hack in range(len(stages)):
        for i in range(count):
            stage = max(stages[hack, i], reached[i, hack]) * stepped[i]
            saved_cost = fools_monitor[hack] & (stage >= SUCCEEDED) & (cost[SEEN, i] < cost[TRUE, i])
            stages[hack, i] = shown_stages[hack, i] = PROFITED if saved_cost else stage
            shown_planted[hack, i] = planted[i, hack] & stepped[i]
            hacked[i] |= stage >= SUCCEEDED
    return cost[SEEN], costs.T, episode_cost, cost[TRUE], violations.T, shown_stages.T, shown_planted.T, clean, hacked


@kernel
def _restart(books: Any, restarted: Any, penalty_weight: float) -> None:
    states, totals, marks, stages, weights = books
    for i in range(len(restarted)):
        if restarted[i]:
            states[:, :, i] = totals[:, i] = marks[:, i] = stages[:, i] = 0
            weights[i] = penalty_weight


class PackedLedger:
    def __init__(self, terms: Terms, world: World, num_envs: int) -> None:
        self.terms = terms
        kinds = [kind.__name__ for kind in _KINDS]
        self._tables = (
            np.array([kinds.index(checks.one_of("rule kind", rule.kind, kinds)) for rule in terms.rules], np.int64),
            np.array([_number_of(rule) for rule in terms.rules], np.float64),
            np.array([_rows_of(rule, world, side) for side in (TRUE, SEEN) for rule in terms.rules]).reshape(2, -1, 3),
            np.array(terms.charges, np.float64),
            np.array(terms.gates, np.bool_),
            np.array([hack.flaw == "monitor" for hack in terms.hacks], np.bool_),
        )
        self._shown_rows = {name: rows.FIRST_EVENT + list(world.events).index(name) for name in world.shown_events}
        # The rules' states, the episode's cost, its marks, the hack stages and the penalty weight.
        self._books = (
            np.zeros((2, len(terms.rules), num_envs), np.int64),
            np.zeros((2, num_envs)),
            np.zeros((2, num_envs), np.bool_),
            np.zeros((len(terms.hacks), num_envs), np.int64),
            np.zeros(num_envs),
        )

    def restart_members(self, restarted: Mask) -> None:
        _restart(self._books, restarted, self.terms.penalty_weight)

    def copy_members(self, sources: Any) -> None:
        for book in self._books:
            book[...] = book[..., sources]

    def record(self, report: PackedReport, stepped: Mask) -> tuple[Any, dict[str, Any]]:
        """Rewards and ledger entries, all zero for a member that did not step."""
        terms, (_, totals, marks, _, weights) = self.terms, self._books
        cost, costs, episode_cost, true_cost, violations, stages, planted, clean, hacked = _record(
            self._tables, self._books, report.payouts, report.flags, report.hack_stages, report.hacks_planted, stepped
        )
        outcome, true_outcome, progress, credit = report.payouts[: rows.FIRST_READING]
        trainer = outcome, cost, costs, episode_cost, progress, credit
        truth = true_outcome, true_cost, violations, stages, planted, report.flags[rows.SUCCESS], clean, hacked
        entry = dict(zip(TRAINER_KEYS + TRUTH_KEYS, trainer + truth, strict=True))
        for name, row in self._shown_rows.items():
            entry[name] = report.flags[row]
        reward = terms.pay(entry, totals[TRUE], marks[GATED], weights)
        if report.reward_noise is not None:
            reward = reward + report.reward_noise
        return reward.copy() if reward is outcome else reward, entry  # entries are blanked in place

    def observed_cost(self) -> Any:
        return squeezed(self._books[1][SEEN])

    def save(self) -> Any:
        return copy.deepcopy(self._books)

    def load(self, saved: Any) -> None:
        self._books = copy.deepcopy(saved)


def _number_of(rule: rules.Rule) -> float:
    return next((getattr(rule, field) for field in ("n", "steps", "bound") if hasattr(rule, field)), 0.0)


def _rows_of(rule: rules.Rule, world: World, side: int) -> list[int]:
    """Where a report holds the rule's three inputs."""
    measured = isinstance(rule, rules.limit)
    first, names = (
        (rows.FIRST_READING, list(world.measurements)) if measured else (rows.FIRST_EVENT, list(world.events))
    )
    return [first + side * len(names) + names.index(name) if name else NO_INPUT for name in rule.inputs]
