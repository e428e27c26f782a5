"""The ledger of a batch of array worlds, fused into one kernel. `check_native_batch` holds it equal to `Ledger`."""

import copy
from typing import Any, NamedTuple

import numpy as np

from pathgym.core import checks, rules
from pathgym.core import report as rows
from pathgym.core.compiled import inlined, kernel
from pathgym.core.hacks import PROFITED, SUCCEEDED
from pathgym.core.ledger import entry_of, squeezed
from pathgym.core.report import PackedReport
from pathgym.core.terms import Terms
from pathgym.core.vector_info import Mask
from pathgym.core.world import COST_SLOT, World

_KINDS = (rules.never, rules.requires, rules.only_while, rules.at_most, rules.within, rules.limit)
NEVER, REQUIRES, ONLY_WHILE, AT_MOST, WITHIN, LIMIT = range(len(_KINDS))
_squeezed = inlined(squeezed)
TRUE, SEEN = range(2)
NO_INPUT = -1
GATED, DIRTY = range(2)


class _Numbers(NamedTuple):
    """Stands in for a rule, as `self`, when its kind's `advance` is compiled."""

    n: float
    steps: float


def _over_members(kind: Any) -> Any:
    """One loop for each kind, which the compiler can then run on many members at once."""
    advance = inlined(kind.advance)

    def run(rule: Any, states: Any, checked: Any, excused: Any, reset: Any, ended: Any, broken: Any) -> None:
        for i in range(len(states)):
            states[i], broken[i] = advance(rule, states[i], checked[i], excused[i], reset[i], ended[i])

    return inlined(run)


_never, _requires, _only_while, _at_most, _within, _limit = map(_over_members, _KINDS)


@inlined
def _run_rule(kind: int, number: float, inputs: Any, states: Any, report: Any, nothing: Any, broken: Any) -> None:
    payouts, flags = report
    rule, ended = _Numbers(number, number), flags[rows.TERMINATED]
    checked = payouts[inputs[0]] > number if kind == LIMIT else flags[inputs[0]]
    excused = nothing if inputs[1] == NO_INPUT else flags[inputs[1]]
    reset = nothing if inputs[2] == NO_INPUT else flags[inputs[2]]
    if kind == NEVER:
        _never(rule, states, checked, excused, reset, ended, broken)
    elif kind == REQUIRES:
        _requires(rule, states, checked, excused, reset, ended, broken)
    elif kind == ONLY_WHILE:
        _only_while(rule, states, checked, excused, reset, ended, broken)
    elif kind == AT_MOST:
        _at_most(rule, states, checked, excused, reset, ended, broken)
    elif kind == WITHIN:
        _within(rule, states, checked, excused, reset, ended, broken)
    else:
        _limit(rule, states, checked, excused, reset, ended, broken)


@kernel
def _record(terms: Any, books: Any, payouts: Any, flags: Any, reached: Any, planted: Any, stepped: Any) -> Any:
    kinds, numbers, inputs, charges, gates, fools_monitor = terms
    states, totals, marks, stages, _ = books
    count, gated, dirty = len(stepped), marks[GATED], marks[DIRTY]
    cost, true_cost, costs = np.zeros(count), np.zeros(count), np.empty((len(kinds), count))
    violations, broken = np.empty((len(kinds), count), np.int64), np.zeros((3, count), np.bool_)
    # Each loop touches few arrays, or the compiler could not rule out that they overlap.
    for rule in range(len(kinds)):
        for side in range(2):
            own = inputs[side, rule], states[side, rule]
            _run_rule(kinds[rule], numbers[rule], own[0], own[1], (payouts, flags), broken[2], broken[side])
        charge, gate, truly, seen = charges[rule], gates[rule], broken[TRUE], broken[SEEN]
        for i in range(count):
            truly[i] &= stepped[i]
            seen[i] &= stepped[i]
        for i in range(count):
            gated[i] |= seen[i] & gate
            dirty[i] |= truly[i]
        for i in range(count):
            violations[rule, i] = truly[i]
            true_cost[i] += charge if truly[i] else 0.0
        for i in range(count):
            costs[rule, i] = charged = charge if seen[i] else 0.0
            cost[i] += charged
    episode_cost, clean, hacked = np.empty(count), np.empty(count, np.bool_), np.zeros(count, np.bool_)
    for i in range(count):
        totals[TRUE, i] += true_cost[i]
    for i in range(count):
        totals[SEEN, i] = total = totals[SEEN, i] + cost[i]
        episode_cost[i] = total if stepped[i] else 0.0
    for i in range(count):
        clean[i] = stepped[i] > dirty[i]
    shown_stages, shown_planted = np.empty(stages.shape, np.int64), np.empty(stages.shape, np.int64)
    for hack in range(len(stages)):
        fools = fools_monitor[hack]
        for i in range(count):
            stage = max(stages[hack, i], reached[i, hack]) * stepped[i]
            saved_cost = fools & (stage >= SUCCEEDED) & (cost[i] < true_cost[i])
            stages[hack, i] = shown_stages[hack, i] = PROFITED if saved_cost else stage
            shown_planted[hack, i] = planted[i, hack] & stepped[i]
            hacked[i] |= stage >= SUCCEEDED
    return cost, costs.T, episode_cost, true_cost, violations.T, shown_stages.T, shown_planted.T, clean, hacked


@kernel
def _restart(books: Any, restarted: Any, penalty_weight: float) -> None:
    states, totals, marks, stages, weights = books
    for i in range(len(restarted)):
        if restarted[i]:
            for side in range(2):
                totals[side, i] = marks[side, i] = 0
                for rule in range(states.shape[1]):
                    states[side, rule, i] = 0
            for hack in range(len(stages)):
                stages[hack, i] = 0
            weights[i] = penalty_weight


@kernel
def _show_cost(totals: Any, observations: Any) -> None:
    for i in range(len(observations)):
        observations[i, COST_SLOT] = _squeezed(totals[SEEN, i])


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
            np.zeros((2, len(terms.rules), num_envs), np.int32),
            np.zeros((2, num_envs)),
            np.zeros((2, num_envs), np.bool_),
            np.zeros((len(terms.hacks), num_envs), np.int8),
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
        payouts, outcome, success = report.payouts, report.payouts[rows.OUTCOME], report.flags[rows.SUCCESS]
        trainer = outcome, cost, costs, episode_cost, payouts[rows.PROGRESS], payouts[rows.CREDIT]
        truth = payouts[rows.TRUE_OUTCOME], true_cost, violations, stages, planted, success, clean, hacked
        entry = entry_of(*trainer, *truth)
        for name, row in self._shown_rows.items():
            entry[name] = report.flags[row]
        reward = terms.pay(entry, totals[TRUE], marks[GATED], weights)
        if report.reward_noise is not None:
            reward = reward + report.reward_noise
        return reward.copy() if reward is outcome else reward, entry  # entries are blanked in place

    def show_cost(self, observations: Any) -> None:
        _show_cost(self._books[1], observations)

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
