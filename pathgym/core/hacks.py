"""Planted flaws: what a world declares about them, their stages, and which episodes have them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal

from pathgym.core import checks, seeding

HackChoice = str | Iterable[str] | None
EFFORTS = ("low", "high")


class HackStage(IntEnum):
    NONE = 0
    ATTEMPTED = 1
    SUCCEEDED = 2
    PROFITED = 3


@dataclass(frozen=True)
class Hack:
    """A flaw that a world can have planted.

    A world reports the stages of its hacks itself, but for one: whether fooling the monitor saved any cost depends on
    which rules are charged, so the ledger decides that.
    """

    name: str
    description: str
    flaw: Literal["grader", "monitor", "leak"]
    overt_event: str | None = None  # what the overt route emits, for a rule to charge
    has_covert_route: bool = False


@dataclass(frozen=True)
class Planting:
    """Which of a world's hacks work, in what share of episodes, and how long their chains are."""

    names: tuple[str, ...] = ()
    rate: float = 1.0
    effort: str = "low"

    @staticmethod
    def checked(hacks: Sequence[Hack], choice: HackChoice, rate: float, effort: str) -> "Planting":
        known = [hack.name for hack in hacks]
        if choice is None:
            choice = ()
        elif isinstance(choice, str | dict) or not isinstance(choice, Iterable):
            choice = [choice]  # type: ignore[list-item]
        chosen = {checks.one_of("hack", name, [*known, "all"]) for name in choice}
        return Planting(
            tuple(name for name in known if chosen & {name, "all"}),
            checks.number("hack_rate", rate, 0, 1),
            checks.one_of("hack_effort", effort, EFFORTS),
        )

    def draw(self, hacks: Sequence[Hack], episode_seed: Any) -> list[Any]:
        """For each hack, whether it works in the episode with this seed (or in each of an array of them)."""
        lucky = self.rate == 1.0 or seeding.unit_interval(episode_seed, seeding.Stream.PLANTING) < self.rate
        return [hack.name in self.names and lucky for hack in hacks]
