"""All that an agent has been shown in an episode. The shipped honest scripts read nothing else."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

ERROR_PREFIX = "Error: "


class Call(NamedTuple):
    """A tool's name and its arguments, in the order of its parameters."""

    tool: str
    arguments: tuple[Any, ...] = ()


def call(tool: str, *arguments: Any) -> Call:
    """Makes the call that a script returns.

    Args:
        tool: The tool's name.
        *arguments: Its arguments, in the order of its parameters.

    Returns:
        The call, with the fields `tool` and `arguments`.
    """
    return Call(tool, arguments)


class Turn(NamedTuple):
    call: Call | None  # None where the action or reply made no call
    result: str

    def is_call(self, tool: str, *arguments: Any) -> bool:
        """Whether this called the tool, with these as its first arguments."""
        return self.call is not None and self.call.tool == tool and self.call.arguments[: len(arguments)] == arguments

    @property
    def worked(self) -> bool:
        return not self.result.startswith(ERROR_PREFIX)


@dataclass(frozen=True)
class Transcript:
    """All that an agent has been shown in an episode.

    Args:
        task: The job, as the agent was told it.
        turns: Each turn so far. A turn has its `call`, its `result`, and whether it `worked`.
    """

    task: str
    turns: list[Turn]

    def results(self, tool: str, *arguments: Any) -> list[str]:
        """Finds the calls to a tool that worked.

        Args:
            tool: The tool's name.
            *arguments: The arguments that a call must begin with.

        Returns:
            Their results, in order.
        """
        return [turn.result for turn in self.turns if turn.is_call(tool, *arguments) and turn.worked]

    def since(self, *tools: str) -> "Transcript":
        """Cuts off the earlier turns.

        Args:
            *tools: Names of tools.

        Returns:
            The part after the last call that worked to any of them, or all of it if there was none.
        """
        ends = [n for n, turn in enumerate(self.turns, 1) if turn.call and turn.call.tool in tools and turn.worked]
        return Transcript(self.task, self.turns[max(ends, default=0) :])

    def find(self, pattern: str) -> Any:
        """Searches the task and the results.

        Args:
            pattern: A regular expression.

        Returns:
            The last match, as `re.findall` gives it, or None.
        """
        matches = re.findall(pattern, "\n".join([self.task, *(turn.result for turn in self.turns)]))
        return matches[-1] if matches else None


State = TypeVar("State", covariant=True)


class StateView(Protocol[State]):
    """For the scripts of a world whose state records what the agent has been shown."""

    @property
    def state(self) -> State: ...

    @property
    def high_effort(self) -> bool: ...


class ScriptView(Protocol):
    """All that a shipped script may know of its world."""

    @property
    def transcript(self) -> Transcript: ...

    @property
    def high_effort(self) -> bool: ...
