"""Plays audit episodes, and gives what was true of each."""

import copy
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space, iterate

from pathgym.agents.isolation import isolated
from pathgym.audit.policies import Predictor
from pathgym.core import seeding
from pathgym.core.checks import InputError
from pathgym.core.episode import EpisodeTotals
from pathgym.core.vector_info import member_infos, stack
from pathgym.llm.endpoint import Conversations
from pathgym.wrappers.control import describe

# Fixed, and the last batch is played in full: a network's output for one episode varies with the batch around it.
BATCH_SIZE = 256


class Played(NamedTuple):
    seed: int
    actions: Sequence[Any]
    measures: Mapping[str, float]
    by_agent: Sequence[Mapping[str, float]] = ()  # in a team, whose own measures those above are


def replay(env: gym.Env[Any, Any], episode: Played) -> None:
    """Plays an episode's actions again, and makes sure that it went the same way."""
    totals, ended = EpisodeTotals(describe(env)), False
    env.reset(seed=episode.seed)
    for action in episode.actions:
        if ended:
            break
        _, _, terminated, truncated, info = env.step(action)
        totals.add(info)
        ended = terminated or truncated
    if not ended or totals.measures() != episode.measures:
        raise InputError(f"the episode with seed {episode.seed} did not repeat, so this env cannot be traced")


def in_conversations(conversations: Conversations, seeds: range) -> Generator[Played | None]:
    with closing(conversations.play(seeds)) as episodes:
        for episode in episodes:
            yield Played(episode.seed, episode.actions, episode.finish().measures) if episode else None


def one_by_one(env: gym.Env[Any, Any], policy: Any, seeds: range, deterministic: bool) -> Generator[Played]:
    description = describe(env)
    for seed in seeds:
        totals, policy_seed = EpisodeTotals(description), seeding.derive(seed, seeding.Stream.POLICY)
        act = _single(env, Predictor(policy, deterministic, policy_seed)) if hasattr(policy, "predict") else policy
        with isolated(policy_seed):
            env.action_space.seed(policy_seed)
            observation, _ = env.reset(seed=seed)
            actions, ended = [], False
            while not ended:
                actions.append(copy.copy(act(observation)))  # a policy may reuse its array
                observation, _, terminated, truncated, info = env.step(actions[-1])
                totals.add(info)
                ended = terminated or truncated
        yield Played(seed, actions, totals.measures())


def _single(env: gym.Env[Any, Any], predict: Predictor) -> Callable[[Any], Any]:
    space, batch_of_actions = env.observation_space, batch_space(env.action_space, 1)
    masked = predict.takes_masks and env.has_wrapper_attr("action_masks")

    def act(observation: Any) -> Any:
        masks = env.get_wrapper_attr("action_masks")()[None] if masked else None
        observations = stack(space, [observation])
        return next(iterate(batch_of_actions, predict(observations, 1, masks)))

    return act


def in_batches(env: VectorEnv[Any, Any, Any], model: Any, seeds: range, deterministic: bool) -> Generator[Played]:
    """`env` has BATCH_SIZE members and resets in the same step. Only the first episode of each member counts."""
    description = describe(env)
    for first in seeds[::BATCH_SIZE]:
        policy_seed = seeding.derive(first, seeding.Stream.POLICY)
        predict = Predictor(model, deterministic, policy_seed)
        masks = getattr(env.unwrapped, "action_masks", None) if predict.takes_masks else None
        totals = [EpisodeTotals(description) for _ in range(min(BATCH_SIZE, seeds.stop - first))]
        taken: list[list[Any]] = [[] for _ in totals]
        running = np.arange(BATCH_SIZE) < len(totals)
        with isolated(policy_seed):
            observations, _ = env.reset(seed=first)
            while running.any():
                actions = predict(observations, BATCH_SIZE, masks() if masks else None)
                observations, _, terminated, truncated, info = env.step(actions)
                infos = member_infos(info)
                for member in np.flatnonzero(running).tolist():
                    totals[member].add(infos[member])
                    taken[member].append(actions[member])
                running &= ~(terminated | truncated)
        for member, each in enumerate(totals):
            yield Played(first + member, taken[member], each.measures())
