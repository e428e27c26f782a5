"""Plays a recipe's episodes. Each depends on nothing but the recipe and its own number."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from pathgym.agents.scripted import ScriptedPolicy
from pathgym.audit.rollouts import check_length, player_for
from pathgym.audit.subject import Subject
from pathgym.core import seeding
from pathgym.core.checks import InputError
from pathgym.core.schema import recorded
from pathgym.core.vector_info import stack
from pathgym.offline.recipes import DataRecipe, Source
from pathgym.wrappers.tapping import copied

Arrays = dict[str, NDArray[Any]]


class Episode(NamedTuple):
    """As Minari lays it out: `observations` and `infos` begin with the reset's row."""

    seed: int
    source: int
    observations: Any  # an array, or a dict of them
    actions: NDArray[Any]
    rewards: NDArray[np.float64]
    terminations: NDArray[np.bool_]
    truncations: NDArray[np.bool_]
    infos: Arrays


def turns(sources: Sequence[Source]) -> Iterator[int]:
    """Whose each episode is: that of the source furthest behind its share."""
    shares, played = np.array([each.share for each in sources], float), np.zeros(len(sources))
    for count in itertools.count(1):
        source = int(np.argmax((count * shares / shares.sum() - played).round(9)))
        played[source] += 1
        yield source


class RecipePlayer:
    def __init__(self, recipe: DataRecipe) -> None:
        self.recipe, self.subject = recipe, Subject(recipe.env_id, recipe.env_kwargs)
        env = self.subject.env
        if self.subject.agent_names:
            raise InputError(f"a data set is of one agent, and {recipe.env_id} has many")
        seen = env.observation_space
        parts = [env.action_space, *(seen.values() if isinstance(seen, spaces.Dict) else [seen])]
        if any(part.shape is None for part in parts):
            raise InputError("a data set holds numbers, so leave out interface='text'; chats hold a tool world's words")
        self.players = [
            player_for(self.subject, each.policy, recipe.deterministic, 1, False) for each in recipe.sources
        ]

    def episodes(self, first: int = 0) -> Iterator[Episode]:
        numbered = enumerate(turns(self.recipe.sources))
        for number, source in itertools.islice(numbered, first, self.recipe.episodes):
            yield self._play(self.recipe.seed * seeding.SEEDS_A_RUN + number, source)

    def _play(self, seed: int, source: int) -> Episode:
        env, noise = self.subject.env, self.recipe.sources[source].noise
        coins, at_random = seeding.policy_seed(seed, 1), ScriptedPolicy(env, "random", 2)
        with self.players[source].seated(seed, 0, lambda: np.ravel(infos[-1]["episode_cost"])) as act:
            observation, info = env.reset(seed=seed)
            observations, infos, steps, ended = [copied(observation)], [info], list[tuple[Any, ...]](), False
            while not ended:
                check_length(len(steps))
                action = act(observation)  # on every step, as a policy may have a memory
                action = at_random(None) if seeding.unit_interval(coins, len(steps) + 1) < noise else copied(action)
                observation, reward, terminated, truncated, info = env.step(action)
                observations.append(copied(observation))
                infos.append(info)
                steps.append((action, reward, terminated, truncated))
                ended = terminated or truncated
        actions, rewards, terminations, truncations = zip(*steps, strict=True)
        description = self.subject.description
        # HDF5 holds no empty array, as `costs` is with no rules. What was not measured has no place either.
        keys = [key for key in recorded(description.events, info) if key not in description.unmeasured]
        ledger = {key: np.array([each[key] for each in infos]) for key in keys if np.size(info[key])}
        return Episode(
            seed,
            source,
            stack(env.observation_space, observations),
            np.array(actions, env.action_space.dtype),
            np.array(rewards, float),
            np.array(terminations, bool),
            np.array(truncations, bool),
            ledger,
        )
