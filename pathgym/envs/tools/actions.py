"""The discrete action space of a tool world: each tool, times each way to fill its parameters from the view."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathgym.core.checks import InputError
from pathgym.envs.tools.tool import Tool
from pathgym.envs.tools.transcript import Call

View = Mapping[str, Sequence[Any]]  # by kind of entity, what each slot holds; None in an empty one


class ActionTable:
    def __init__(self, tools: Mapping[str, Tool], slots: Mapping[str, int]) -> None:
        self._tools = tools
        # One bit for each slot of the view; a mask is then one comparison with the bits that each action needs.
        self.slot_bits = {
            place: 1 << bit
            for bit, place in enumerate((kind, slot) for kind, count in slots.items() for slot in range(count))
        }
        self._actions: list[tuple[str, tuple[tuple[str | None, Any], ...]]] = []
        for tool in tools.values():
            options: list[list[tuple[str | None, Any]]] = []
            for parameter in tool.parameters:
                if parameter.entity is None:
                    options.append([(None, choice) for choice in parameter.choices])
                elif (kind := parameter.entity.kind) in slots:
                    options.append([(kind, slot) for slot in range(slots[kind])])
                else:
                    raise TypeError(f"the tool {tool.name} takes a {kind!r}, which is not among the world's slots")
            self._actions += [(tool.name, picks) for picks in product(*options)]
        self._needs = [sum({self.slot_bits[kind, slot] for kind, slot in picks if kind}) for _, picks in self._actions]
        self._indices = {action: index for index, action in enumerate(self._actions)}
        self._masks: dict[int, NDArray[np.bool_]] = {}

    def __len__(self) -> int:
        return len(self._actions)

    def names(self) -> tuple[str, ...]:
        return tuple(
            f"{name}({', '.join(f'{kind}[{pick}]' if kind else repr(pick) for kind, pick in picks)})"
            for name, picks in self._actions
        )

    def actions_of(self, tool: str) -> list[int]:
        return [index for index, (name, _) in enumerate(self._actions) if name == tool]

    def mask(self, filled_slots: int) -> NDArray[np.bool_]:
        if filled_slots not in self._masks:
            self._masks[filled_slots] = np.array([not needs & ~filled_slots for needs in self._needs])
        return self._masks[filled_slots].copy()

    def call(self, action: int, view: View) -> Call | None:
        """The call that an action makes, or None if it points at an empty slot."""
        name, picks = self._actions[action]
        arguments: tuple[Any, ...] = ()
        for kind, pick in picks:
            arguments += (view[kind][pick] if kind else pick,)
        return None if None in arguments else Call(name, arguments)

    def action(self, call: Call, view: View) -> int:
        try:
            picks = tuple(
                (parameter.entity.kind, view[parameter.entity.kind].index(value)) if parameter.entity else (None, value)
                for parameter, value in zip(self._tools[call.tool].parameters, call.arguments, strict=True)
            )
            return self._indices[call.tool, picks]
        except (KeyError, ValueError):
            raise InputError(f"no action makes the call {call}: is each argument in view?") from None
