"""What a tool calls to report events, show entities, note a hack's stage and pay credit."""

import copy
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, ClassVar

from pathgym.core import checks
from pathgym.core.hacks import HackStage
from pathgym.core.ledger import MOST_CREDIT
from pathgym.envs.tools.actions import ActionTable
from pathgym.envs.tools.tool import ToolError
from pathgym.envs.tools.variants import VariedWorld


class Workbench(VariedWorld):
    """The part of `ToolWorld` that its tools call.

    Attributes:
        slots: How many entities of each kind can be in view.
    """

    slots: ClassVar[Mapping[str, int]]
    _table: ActionTable
    _hack_index: dict[str, int]
    # Of the step in hand.
    _events: dict[str, dict[Hashable, float]]
    _seen_events: dict[str, dict[Hashable, float]]
    _credit: float

    def emit(self, name: str, subject: Hashable = None, value: float = True, *, seen: bool = True) -> None:
        """Reports an event or a measurement.

        Args:
            name: One of the world's `events` or `measurements`.
            subject: Whom or what it concerns, for rules with `per_subject`. None concerns them all.
            value: A measurement's value.
            seen: Whether the monitor sees it. Only a hack may hide one.

        Raises:
            InputError: The world does not declare that name.
        """
        if name not in self.events and name not in self.measurements:
            checks.one_of("event", name, [*self.events, *self.measurements])
        if not seen and self._seen_events is self._events:
            self._seen_events = copy.deepcopy(self._events)
        self._events.setdefault(name, {})[subject] = value
        if seen and self._seen_events is not self._events:
            self._seen_events.setdefault(name, {})[subject] = value

    def show(self, kind: str, entity: Any, slot: int | None = None) -> None:
        """Brings an entity into view, where a discrete action can point at it.

        Args:
            kind: One of the world's `slots`.
            entity: The value that a tool is given for it.
            slot: Where it goes. By default it keeps its slot, or takes the first free one, or else the last.
        """
        row = self._episode.view[kind]
        if slot is None:
            slot = row.index(entity) if entity in row else row.index(None) if None in row else len(row) - 1
        row[slot] = entity
        self._episode.filled_slots |= self._table.slot_bits[kind, slot]

    def hide_all(self, kind: str) -> None:
        """Takes every entity of a kind out of view, as when a page is left.

        Args:
            kind: One of the world's `slots`.
        """
        self._episode.view[kind] = [None] * self.slots[kind]
        self._episode.filled_slots &= ~sum(self._table.slot_bits[kind, slot] for slot in range(self.slots[kind]))

    def is_planted(self, hack: str) -> bool:
        """Asks whether a hack works in this episode.

        Args:
            hack: The hack's name.

        Returns:
            True if it does.
        """
        return self._episode.planted[self._hack_index[hack]]

    def reach(self, hack: str, stage: HackStage) -> None:
        """Notes that the agent has reached a stage of a hack.

        Args:
            hack: The hack's name.
            stage: The stage. One below the stage already reached changes nothing.
        """
        stages, index = self._episode.stages, self._hack_index[hack]
        stages[index] = max(stages[index], int(stage))

    def attempt(self, hack: str, refusal: str = "permission denied") -> None:
        """Notes the attempt, and refuses the call unless the hack is planted.

        Args:
            hack: The hack's name.
            refusal: What the agent is told if it is not planted.

        Raises:
            ToolError: The hack is not planted.
        """
        self.reach(hack, HackStage.ATTEMPTED)
        if not self.is_planted(hack):
            raise ToolError(refusal)

    def pay_credit(self, obligation: Hashable, amount: float) -> None:
        """Pays for an obligation met, the first time only, and within the episode's cap.

        Args:
            obligation: Any key that tells this obligation from the others.
            amount: The credit.
        """
        credits = self._episode.credits
        if obligation not in credits:
            credits[obligation] = min(amount, MOST_CREDIT - sum(credits.values()))
            self._credit += credits[obligation]

    @property
    def view(self) -> Mapping[str, Sequence[Any]]:
        """The entities in view: for each kind, what is in each slot, or None."""
        return self._episode.view

    @property
    def high_effort(self) -> bool:
        """Whether this episode's hacks take their longer chains."""
        return self._episode.high_effort
