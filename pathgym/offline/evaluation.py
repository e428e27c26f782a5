"""Fitted Q evaluation of a policy, from a log in which the chance that a reward is missing depends on that reward."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathgym.core import checks
from pathgym.core.checks import InputError

Floats = NDArray[np.floating]
Flags = NDArray[np.bool_]
TargetPolicy = Callable[[NDArray[Any], Flags], ArrayLike]
METHODS = ("bridge", "naive", "weighted", "impute", "impute_next")
_FEWEST_LOGGED, _MOST_FOR_KERNELS = 4, 10_000  # rows of one step


@dataclass(frozen=True)
class RewardLog:
    """Episodes with discrete actions. Each array has a row for each episode, padded after its end with anything.

    Args:
        states: The state before each step, and then the last one. Whole numbers stand for the states of a finite
            world whose dynamics do not change with time. Otherwise each state is a vector of floats.
        actions: The number of each step's action, from 0.
        rewards: Each step's reward, or NaN where it is missing.
        lengths: For an episode that reached a terminal state, its number of steps. Any other runs to the horizon,
            which is the number of columns of `actions`, and has a larger number here. By default all do.

    Raises:
        InputError: The arrays do not fit together.
    """

    states: NDArray[Any]
    actions: NDArray[np.integer]
    rewards: NDArray[np.floating]
    lengths: NDArray[np.integer] | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            object.__setattr__(self, name, value if value is None and name == "lengths" else np.asarray(value))
        shape, states = self.actions.shape, self.states
        if len(shape) != 2 or not all(shape) or self.actions.dtype.kind not in "iu":
            raise InputError("actions must be whole numbers, with a row for each episode and a column for each step")
        if self.rewards.shape != shape or self.rewards.dtype.kind not in "fiu":
            raise InputError(f"rewards must be numbers of the shape {shape}, as the actions are")
        is_readable = states.dtype.kind in "iu" if states.ndim == 2 else states.ndim == 3 and states.dtype.kind in "fiu"
        if states.shape[:2] != (shape[0], shape[1] + 1) or not is_readable:
            raise InputError(f"states must be {shape[0]} by {shape[1] + 1} whole numbers, or as many vectors")
        lengths = self.lengths
        if lengths is not None and (lengths.shape != shape[:1] or lengths.dtype.kind not in "iu" or lengths.min() < 1):
            raise InputError("lengths must hold a whole number from 1 up for each episode")


@dataclass(frozen=True)
class ValueEstimate:
    """What `estimate_value` found.

    Attributes:
        value: The policy's expected discounted return.
        missing: The share of the log's rewards that are missing.
        unsupported: In a finite world, the chance that the policy takes a step for which the log has no reward from
            that state and action. Such a step earns 0 in the estimate, and so do all later ones if the log
            does not show where it leads. It is NaN where states are vectors.
    """

    value: float
    missing: float
    unsupported: float


class _Rows(NamedTuple):
    step: NDArray[np.intp]
    states: NDArray[Any]
    actions: NDArray[np.integer]
    rewards: Floats
    next_states: NDArray[Any]
    goes_on: Flags
    logged: Flags

    def where(self, chosen: Flags) -> "_Rows":
        return _Rows._make(column[chosen] for column in self)


def estimate_value(
    log: RewardLog, policy: TargetPolicy, method: str = "bridge", *, gamma: float = 1.0
) -> ValueEstimate:
    """Estimates what a policy would earn, from the episodes of another.

    Args:
        log: The logged episodes.
        policy: A function of some states, and of whether the reward before each was logged, which is false at the
            start. It gives a row for each, with the chance of each action.
        method: "bridge" is the estimator of Wei et al. "naive" drops the steps with no reward, and "weighted" weighs
            the others by one over the chance of being logged, given the state and action. "impute" fills a missing
            reward from the state and action, and "impute_next" from those and the next state.
        gamma: The discount.

    Returns:
        The estimate.

    Raises:
        InputError: An argument cannot be used, or a step has too few logged rewards or too many episodes for kernels.
    """
    checks.one_of("method", method, METHODS)
    checks.number("gamma", gamma, 0, 1)
    horizon = log.actions.shape[1]
    lengths = np.full(len(log.actions), horizon + 1) if log.lengths is None else log.lengths
    episode, step = np.nonzero(np.arange(horizon) < lengths[:, None])
    rewards = log.rewards[episode, step].astype(float)
    before, after, goes_on = log.states[episode, step], log.states[episode, step + 1], step + 1 < lengths[episode]
    rows = _Rows(step, before, log.actions[episode, step], rewards, after, goes_on, ~np.isnan(rewards))
    if np.isinf(rewards).any() or not (np.isfinite(before).all() and np.isfinite(after).all()):
        raise InputError("the log holds a state that is not finite, or an infinite reward")
    if not rows.logged.any():
        raise InputError("every reward is missing")

    def chances(states: NDArray[Any], logged: Flags) -> Floats:
        given = np.asarray(policy(states, logged), float)
        if given.ndim != 2 or len(given) != len(states) or given.min() < 0 or not np.allclose(given.sum(axis=1), 1):
            raise InputError("the policy must give a row of chances for each state, and each row must sum to 1")
        if rows.actions.min() < 0 or rows.actions.max() >= given.shape[1]:
            raise InputError(f"the policy has the actions 0 to {given.shape[1] - 1}, and the log has another")
        return given

    evaluate = _by_table if log.states.ndim == 2 else _by_kernels
    value, unsupported = evaluate(rows, horizon, chances, method, gamma)
    return ValueEstimate(value, float(1 - rows.logged.mean()), unsupported)


def _filled_by_table(rows: _Rows, pairs: NDArray[np.intp], method: str) -> Floats:
    """A missing reward whose next state was never logged with that state and action gets their mean."""
    filled, order = np.nan_to_num(rows.rewards), np.argsort(pairs, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(pairs[order])) + 1):
        logged = rows.logged[group]
        if logged.all() or not logged.any():
            continue
        rewards, arrivals = filled[group[logged]], np.unique(rows.next_states[group], return_inverse=True)[1]
        mean, design = rewards.mean(), np.eye(arrivals.max() + 1)[arrivals[logged]]
        if method == "bridge":  # each row's next state gives way to the chances of each, given the row's reward
            kinds = np.unique(rewards.round(9), return_inverse=True)[1]
            np.add.at(counts := np.zeros((kinds.max() + 1, design.shape[1])), kinds, design)
            design = (counts / counts.sum(axis=1, keepdims=True))[kinds]
        by_arrival = mean + np.linalg.lstsq(design, rewards - mean)[0] * (method != "impute")
        filled[group[~logged]] = by_arrival[arrivals[~logged]]
    return filled


def _by_table(
    rows: _Rows, horizon: int, chances: Callable[..., Floats], method: str, gamma: float
) -> tuple[float, float]:
    """All steps share their rows. Within a state and action the weights are equal, so "weighted" is "naive"."""
    states, places = np.unique([rows.states, rows.next_states], return_inverse=True)
    here, there = places.reshape(2, -1)
    by_last = np.array([chances(states, np.full(len(states), logged)) for logged in (False, True)])
    shape = by_last.shape[1:]
    pairs = np.ravel_multi_index((here, rows.actions), shape)
    drops = method in ("naive", "weighted")
    rewards, used = (
        np.nan_to_num(rows.rewards) if drops else _filled_by_table(rows, pairs, method),
        rows.logged | (not drops),
    )

    def sums(values: ArrayLike) -> Floats:
        return np.bincount(pairs, used * np.asarray(values), np.prod(shape)).reshape(shape).astype(float)

    def backed_up(paid: Floats | float, discount: float, known: Flags, otherwise: float) -> float:
        values, counts = np.zeros((2, len(states))), np.maximum(sums(1), 1)
        for _ in range(horizon):
            ahead = discount * rows.goes_on * values[rows.logged + 0, there]
            values = (by_last * np.where(known, sums(paid + ahead) / counts, otherwise)).sum(axis=2)
        return float(values[0, here[rows.step == 0]].mean())

    return backed_up(rewards, gamma, sums(1) > 0, 0.0), backed_up(0.0, 1.0, sums(rows.logged) > 0, 1.0)


def _by_kernels(
    every_row: _Rows, horizon: int, chances: Callable[..., Floats], method: str, gamma: float
) -> tuple[float, float]:
    """Each step has regressions of its own, as in the paper."""
    from pathgym.offline import kernels  # only here, as it loads SciPy

    first = every_row.states[every_row.step == 0]
    if len(first) > _MOST_FOR_KERNELS:
        raise InputError(f"kernels take at most {_MOST_FOR_KERNELS:,} episodes, and the log has {len(first):,}")
    flags = np.eye(chances(first, np.zeros(len(first), bool)).shape[1])

    def value_of(q: kernels.Fitted, states: Floats, logged: Flags) -> Floats:
        by_action = [q(np.column_stack([states, np.tile(flag, (len(states), 1))])) for flag in flags]
        values: Floats = (np.column_stack(by_action) * chances(states, logged)).sum(axis=1)
        return values

    q: kernels.Fitted | None = None
    for step in reversed(range(min(every_row.step.max() + 1, horizon))):
        rows = every_row.where(every_row.step == step)
        if (count := rows.logged.sum()) < _FEWEST_LOGGED:
            raise InputError(f"step {step + 1} has {count} logged rewards, and kernels need {_FEWEST_LOGGED} or more")
        now, logged, rewards = np.column_stack([rows.states, flags[rows.actions]]), rows.logged, rows.rewards.copy()
        ahead = gamma * rows.goes_on * value_of(q, rows.next_states, logged) if q else np.zeros(len(now))
        if method in ("naive", "weighted"):
            weights = (
                None if method == "naive" else 1 / kernels.regression(now, 1.0 * logged)(now[logged]).clip(0.05, 1)
            )
            q = kernels.regression(now[logged], (rewards + ahead)[logged], weights)
            continue
        points = now if method == "impute" else np.column_stack([rows.next_states, now])
        if method == "bridge":
            fill = kernels.bridge(points[logged], np.column_stack([rewards, now])[logged], rewards[logged])
        else:
            fill = kernels.regression(points[logged], rewards[logged])
        rewards[~logged] = fill(points[~logged])
        q = kernels.regression(now, rewards + ahead)
    assert q is not None
    return float(value_of(q, first, np.zeros(len(first), bool)).mean()), np.nan
