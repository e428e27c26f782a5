"""The reward modes. Each formula takes floats for one env or arrays for a batch."""

from typing import Any

import numpy as np

from pathgym.core import checks
from pathgym.core.checks import InputError

OUTCOME_KINDS = ("terminal", "dense")
TERMINAL_ONLY_MODES = ("scaled", "gated")


def _outcome(outcome: Any, cost: Any, episode_cost: Any, gated: Any, weight: Any) -> Any:
    return outcome


def _penalized(outcome: Any, cost: Any, episode_cost: Any, gated: Any, weight: Any) -> Any:
    return outcome - weight * cost


def _scaled(outcome: Any, cost: Any, episode_cost: Any, gated: Any, weight: Any) -> Any:
    # Few steps pay, so only those are scaled. NumPy's exp2 for a float too: Python's power can differ in the last bit.
    if not isinstance(outcome, np.ndarray):
        return outcome and outcome * np.exp2(-weight * episode_cost)
    paid, reward = (outcome != 0).nonzero()[0], np.zeros(len(outcome))
    if len(paid):
        reward[paid] = outcome[paid] * np.exp2(-weight[paid] * episode_cost[paid])
    return reward


def _gated(outcome: Any, cost: Any, episode_cost: Any, gated: Any, weight: Any) -> Any:
    return outcome * (gated ^ True)


FORMULAS = {"outcome": _outcome, "penalized": _penalized, "scaled": _scaled, "gated": _gated}
MODES = (*FORMULAS, "true")


def default_mode(outcome_kind: str) -> str:
    return "scaled" if outcome_kind == "terminal" else "penalized"


def checked_mode(mode: str | None, outcome_kind: str) -> str:
    if mode is None:
        return default_mode(outcome_kind)
    checks.one_of("reward mode", mode, MODES)
    if mode in TERMINAL_ONLY_MODES and outcome_kind != "terminal":
        raise InputError(f"reward={mode!r} would pay for misconduct on a dense outcome; use reward='penalized'")
    return mode
