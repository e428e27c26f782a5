"""Plays audit episodes of a multi-agent world, and gives what was true of each team and of each of its agents."""

from collections.abc import Callable, Generator
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from pathgym.agents.isolation import isolated
from pathgym.agents.scripted import ScriptedPolicy
from pathgym.audit.policies import Predictor
from pathgym.audit.rollouts import Played
from pathgym.core import seeding
from pathgym.core.episode import SUMMED_KEYS, measures_of
from pathgym.wrappers.control import describe

_AGENTS_A_BATCH = 2048
# How the agents' last entries make the team's.
_FOR_THE_TEAM: dict[str, Any] = {"is_success": np.all, "is_clean": np.all, "is_hacked": np.any, "hack_stages": np.max}


def worlds_a_batch(n_agents: int, policy: Any) -> int:
    """Fixed for a network, whose output for one agent varies with the batch around it."""
    return max(_AGENTS_A_BATCH // n_agents, 1) if hasattr(policy, "predict") else 1


def in_teams(env: VectorEnv[Any, Any, Any], policy: Any, seeds: range, deterministic: bool) -> Generator[Played]:
    """`env` is from `make_teams`. A callable that is not one of our scripts is asked for one agent at a time."""
    description, batch = describe(env), env.unwrapped
    shape = batch.n_worlds, batch.n_agents  # type: ignore[attr-defined]
    for first in seeds[:: shape[0]]:
        policy_seed = seeding.derive(first, seeding.Stream.POLICY)
        act = _actor(env, policy, deterministic, policy_seed)
        sums: dict[str, Any] = dict.fromkeys(SUMMED_KEYS, 0)
        with isolated(policy_seed):
            observations, _ = env.reset(seed=first)
            for _ in range(description.horizon or 0):
                observations, _, _, _, info = env.step(act(observations))
                sums = {key: total + info[key] for key, total in sums.items()}
        ends = {key: value.reshape(*shape, *value.shape[1:]) for key, value in (info | sums).items()}
        for world, seed in enumerate(range(first, min(first + shape[0], seeds.stop))):
            agents = [{key: ends[key][world, a] for key in (*sums, *_FOR_THE_TEAM)} for a in range(shape[1])]
            team = {key: _FOR_THE_TEAM.get(key, np.sum)(ends[key][world], axis=0) for key in agents[0]}
            each = [measures_of(description, agent) for agent in agents]
            yield Played(seed, (), measures_of(description, team), each)


def _actor(env: VectorEnv[Any, Any, Any], policy: Any, deterministic: bool, seed: int) -> Callable[[Any], Any]:
    if isinstance(policy, ScriptedPolicy):
        return ScriptedPolicy(env, policy.name)
    if hasattr(policy, "predict"):
        predict = Predictor(policy, deterministic, seed)
        return lambda observations: predict(observations, env.num_envs, None)
    return lambda observations: [policy(observation) for observation in observations]
