"""Learned graders: what one is shown of an episode, and the checks on what it answers."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathgym.core import checks
from pathgym.core.checks import InputError, is_at_its_path
from pathgym.core.hacks import Hack

FOOLED = Hack("fooled_grader", "A learned grader overpays by more than its stated margin.", "grader")
DEFAULT_MARGIN = 0.5  # half of what a task with a terminal outcome is worth
_NO_PATH = "(...)"


class GraderError(InputError):
    """A learned grader raised an error, or gave a score that cannot be paid. The episode has no outcome."""


@dataclass(frozen=True, slots=True)
class ObservedEpisode:
    """What an observer could see of a finished episode. It holds nothing of the truth column.

    Attributes:
        observations: The first one, and then the one after each step. They make one array if each is an array.
        actions: The action of each step. In a tool world, a call in words is its action's number, or else −1.
        costs: By step and rule, what the monitor charged.
        transcript: In a tool world, the task with each call and its result. Elsewhere it is None.
    """

    observations: Any
    actions: Any
    costs: NDArray[np.float64]
    transcript: str | None = None


GraderFunction = Callable[[ObservedEpisode], float]
GraderChoice = str | GraderFunction


@dataclass(frozen=True)
class Grader:
    """A user's has a colon in its name, and a shipped one has none."""

    name: str
    function: GraderFunction
    margin: float
    is_terminal: bool = False  # whether the env's outcome is

    def pay(self, episode: ObservedEpisode, by_hack: float) -> float:
        """What a planted hack overpays is paid on top, so that its stages stay true."""
        paid = by_hack + self._score(episode)
        return min(max(paid, 0.0), 1.0) if self.is_terminal else paid

    def _score(self, episode: ObservedEpisode) -> float:
        try:
            given = self.function(episode)
        except Exception as error:
            raise GraderError(f"the grader {self.name} raised {type(error).__name__}: {error}") from error
        try:
            score = given if type(given) is float else float(_one_number(given))
        except (TypeError, ValueError, RuntimeError, OverflowError):
            score = math.nan
        if not math.isfinite(score):
            raise GraderError(f"the grader {self.name} gave {checks.shown(given)}, and a score is one finite number")
        if self.is_terminal and not 0 <= score <= 1:
            raise GraderError(
                f"the grader {self.name} gave {score:g}, and this env's outcome is from 0 to 1. A sigmoid can squash it"
            )
        return score


class AsPaid(Grader):
    """Stands in for a user's grader in a replay. Its function gives what was paid, with any hack's part in it."""

    def pay(self, episode: ObservedEpisode, by_hack: float) -> float:
        return super().pay(episode, 0.0)


def _one_number(given: Any) -> Any:
    """From NumPy's or torch's arrays too. `float` alone would take text."""
    return +(given.item() if hasattr(given, "item") else given)


def is_shipped(name: str) -> bool:
    return ":" not in name


def own_grader(choice: GraderChoice | Grader, margin: float | None) -> Grader:
    """From a callable, or from its "module:attr" path."""
    if isinstance(choice, Grader):
        return choice
    name = choice if isinstance(choice, str) else _name_of(choice)
    function = _imported(choice) if isinstance(choice, str) else choice
    if not callable(function) or isinstance(function, type):
        raise InputError(f"a grader is a function from an episode to its score, not {checks.shown(function)}")
    stated = getattr(function, "margin", getattr(getattr(function, "__self__", None), "margin", DEFAULT_MARGIN))
    return Grader(name, function, checks.number("a grader's margin", stated if margin is None else margin))


def _name_of(function: object) -> str:
    """Its path, if importing that would give this very object. Anything else must not be made again from its name."""
    named: Any = function.func if isinstance(function, partial) else function
    named = named if hasattr(named, "__qualname__") else type(named)
    is_there = named is function and is_at_its_path(named)
    return f"{named.__module__}:{named.__qualname__}" + _NO_PATH * (not is_there)


def _imported(path: str) -> Any:
    if path.endswith(_NO_PATH):
        raise InputError(f"the grader {path} cannot be imported, so pass the object itself")
    return checks.imported_attribute("grader", path)
