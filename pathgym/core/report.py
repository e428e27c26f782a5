"""What a bare world tells the ledger about one step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathgym.core.monitor import Events

REPORT_KEY = "step_report"  # where a bare world's info holds it; PathPenalty takes it out

# Rows of a PackedReport's `payouts` and `flags`.
OUTCOME, TRUE_OUTCOME, PROGRESS, CREDIT, FIRST_READING = range(5)
TERMINATED, SUCCESS, FIRST_EVENT = range(3)
UNREPORTED = -np.inf  # the reading of a measurement that was not taken, or that the monitor did not see


@dataclass(slots=True)
class StepReport:
    """Python floats, bools and ints for one env; for a batch, an array over its members in place of each."""

    events: Events
    seen_events: Events  # what the monitor saw of them
    terminated: Any
    outcome: Any
    true_outcome: Any
    success: Any
    progress: Any
    credit: Any
    hack_stages: Sequence[Any]
    hacks_planted: Sequence[Any]


@dataclass(slots=True)
class PackedReport:
    """The same for a batch of array worlds, as their step kernel wrote it."""

    # A column for each member. From FIRST_READING and FIRST_EVENT on come the true values and then the seen ones,
    # in the order of the world's `measurements` and `events`.
    payouts: NDArray[np.float64]
    flags: NDArray[np.bool_]
    # A row for each member.
    hack_stages: NDArray[np.int64]
    hacks_planted: NDArray[np.bool_]
    reward_noise: NDArray[np.float64] | None = None  # added to each member's reward, and to nothing in the ledger
