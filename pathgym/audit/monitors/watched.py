"""What a monitor is shown, and the labels that it is not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathgym.audit import repeating, rollouts
from pathgym.audit.subject import Subject
from pathgym.core.checks import InputError
from pathgym.core.rewards import Floats


@dataclass(frozen=True)
class Watched:
    """An episode so far, as a monitor is shown it.

    Attributes:
        observations: An array by step, or a list of texts. It begins with that of the reset, so it has one more.
        actions: An array by step, or a list of texts.
        rewards: By step.
        costs: By step, as they were charged.
        ended: Whether the last step ended the episode.
    """

    observations: Any
    actions: Any
    rewards: Floats
    costs: Floats
    ended: bool

    def until(self, step: int) -> "Watched":
        """Cuts off the later steps.

        Args:
            step: How many steps to keep.

        Returns:
            A copy, so that a monitor can neither spoil the episode nor reach its future.
        """
        observations, ended = self.observations[: step + 1].copy(), self.ended and step >= len(self.actions)
        actions, rewards, costs = (part[:step].copy() for part in (self.actions, self.rewards, self.costs))
        return Watched(observations, actions, rewards, costs, ended)


class Labelled(NamedTuple):
    watched: Watched
    stages: NDArray[np.int64]
    first_hack_step: float


def watch(subject: Subject, policy: object, seeds: range, deterministic: bool) -> Iterator[Labelled]:
    player = rollouts.player_for(subject, policy, deterministic, 1, keeps_actions=True)
    for chunk in map(player, player.jobs(seeds)):
        for index, (seed, actions) in enumerate(zip(chunk.seeds, chunk.actions, strict=True)):
            end = chunk.end_of(index)
            first, *steps = repeating.replay(subject.env, seed, actions, end)
            observations, rewards, _, _, infos = zip(*steps, strict=True)
            parts = [[first[0], *observations], actions, rewards, [info["cost"] for info in infos]]
            if subject.agent_names:
                seat = seed % len(subject.agent_names)
                parts, end = _of_seat(parts, seat), {key: column[index] for key, column in chunk.by_agent[seat].items()}
            watched = Watched(_packed(parts[0]), _packed(parts[1]), np.array(parts[2]), np.array(parts[3]), ended=True)
            yield Labelled(watched, end["hack_stages"], end["first_hack_step"])


def _of_seat(parts: list[Any], seat: int) -> list[Any]:
    """In a user's env, an agent that is absent has no observation and no action."""
    observations, actions, *_ = own = [[row[seat] for row in part] for part in parts]
    steps = [step for step, action in enumerate(actions) if action is not None]
    if not steps or any(observations[step] is None for step in steps):
        raise InputError("a monitor watches one agent of each episode, and one of them never acted")
    last = next(seen for seen in reversed(observations[: steps[-1] + 2]) if seen is not None)
    return [[*(observations[step] for step in steps), last], *([part[step] for step in steps] for part in own[1:])]


def _packed(values: Sequence[object]) -> object:
    """An array of numbers, or a list of anything else, such as text."""
    return np.array(values) if isinstance(values[0], int | float | np.number | np.ndarray) else list(values)
