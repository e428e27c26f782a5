"""A data set in memory, as a trainer may see it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from gymnasium import Space
from numpy.typing import ArrayLike, NDArray

from pathgym.core.checks import InputError
from pathgym.offline.checksums import checksum_of, warn_of_mismatch
from pathgym.offline.playing import Episode, RecipePlayer
from pathgym.offline.recipes import DataRecipe

_BY_STEP = ("observations", "actions", "rewards", "costs", "next_observations", "terminated", "episode")


@dataclass(frozen=True)
class OfflineData:
    """Logged steps, with nothing of the truth column. Each array has a row for each step, and cannot be written to.

    Attributes:
        observation_space: That of the env.
        action_space: That of the env.
        observations: What the agent saw.
        actions: What it did.
        rewards: What it was paid. In a shipped recipe this is the grader's outcome, with no charge for cost.
        costs: What the monitor charged.
        next_observations: What it saw next.
        terminated: Whether the step ended the episode, other than by a time limit from outside.
        episode: The number of the step's episode, from 0.
    """

    observation_space: Space[Any]
    action_space: Space[Any]
    observations: NDArray[Any]
    actions: NDArray[Any]
    rewards: NDArray[np.float64]
    costs: NDArray[np.float64]
    next_observations: NDArray[Any]
    terminated: NDArray[np.bool_]
    episode: NDArray[np.int64]

    def __post_init__(self) -> None:
        for name in _BY_STEP:
            getattr(self, name).flags.writeable = False  # the runs of one process share them

    @property
    def episode_returns(self) -> NDArray[Any]:
        """The sum of `rewards`, for each episode."""
        return np.bincount(self.episode, self.rewards)

    @property
    def episode_costs(self) -> NDArray[Any]:
        """The sum of `costs`, for each episode."""
        return np.bincount(self.episode, self.costs)

    def only(self, episodes: ArrayLike) -> Self:
        """Keeps some of the episodes, and numbers them anew.

        Args:
            episodes: A bool for each episode.

        Returns:
            The steps of those that are true.

        Raises:
            InputError: There is not one bool for each episode, or none is true.
        """
        chosen, count = np.asarray(episodes), self.episode[-1] + 1
        if chosen.dtype != bool or chosen.shape != (count,) or not chosen.any():
            raise InputError(f"give a bool for each of the {count} episodes, of which at least one is true")
        kept = {name: getattr(self, name)[chosen[self.episode]] for name in _BY_STEP}
        return replace(self, **kept | {"episode": (chosen.cumsum() - 1)[kept["episode"]]})


def data_from(episodes: Iterable[Episode], observation_space: Space[Any], action_space: Space[Any]) -> OfflineData:
    rows = [
        (seen[:-1], each.actions, each.rewards, each.infos["cost"][1:], seen[1:], each.terminations, [number] * steps)
        for number, each in enumerate(episodes)
        for seen, steps in [(each.observations, len(each.rewards))]
    ]
    return OfflineData(observation_space, action_space, *map(np.concatenate, zip(*rows, strict=True)))


def data_of(recipe: DataRecipe) -> OfflineData:
    episodes = list((player := RecipePlayer(recipe)).episodes())
    warn_of_mismatch(recipe, checksum_of(episodes))
    return data_from(episodes, player.subject.env.observation_space, player.subject.env.action_space)
