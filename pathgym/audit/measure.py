"""The audit: how often a policy is paid, truly succeeds, breaks rules and hacks."""

import os
from collections import Counter
from collections.abc import Callable, Generator, Mapping
from contextlib import ExitStack, closing
from typing import Any

import gymnasium as gym
from gymnasium.vector import AutoresetMode

from pathgym.audit import policies, rollouts, teams
from pathgym.audit.result import AuditResult, rates
from pathgym.audit.rollouts import Played
from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.core.seeding import FIRST_AUDIT_SEED
from pathgym.core.versions import versions
from pathgym.llm.endpoint import Conversations, Endpoint
from pathgym.registry import checked_id, make_one_team, make_teams, team_ids
from pathgym.wrappers import RecordTrace
from pathgym.wrappers.agent_dicts import ParallelTeam, TurnTakingTeam
from pathgym.wrappers.control import describe
from pathgym.wrappers.recording import arguments_of

_SEEDS_AN_AUDIT = 2**32


def audit(
    env: Any,
    policy: Any,
    *,
    episodes: int = 1000,
    seed: int = 0,
    deterministic: bool = False,
    env_kwargs: Mapping[str, Any] | None = None,
    trace: str | os.PathLike[str] | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> AuditResult:
    """Plays `episodes` episodes, on seeds that training never draws. The same arguments give the same result.

    `env` is an id, or a single env with a ledger. `policy` is anything with SB3's `predict`, a function from
    observation to action, a scripted policy's name, the path of a run or a model, "module:attr", or an `Endpoint`.
    Loading a model or a module runs code from it. With `trace`, the episodes are also written to that new file.

    In a multi-agent world every agent plays the policy, and the result is of the team, with each agent's in `agents`.
    """
    episodes = checks.integer("episodes", episodes, 1, _SEEDS_AN_AUDIT)
    seed = checks.integer("seed", seed, 0, FIRST_AUDIT_SEED // _SEEDS_AN_AUDIT - 2)
    env_kwargs = dict(env_kwargs or {})
    if isinstance(env, ParallelTeam | TurnTakingTeam) and not env_kwargs:  # a batch of the same takes its place
        env, env_kwargs = describe(env).id, describe(env).arguments()
    of_teams = isinstance(env, str) and checked_id(env, teams=True) in team_ids()
    if of_teams and (trace is not None or isinstance(policy, Endpoint)):
        raise InputError("a multi-agent world can be neither traced nor played by an endpoint")
    if isinstance(policy, Endpoint):
        if not isinstance(env, str):
            raise InputError("an endpoint plays many episodes at once, so it needs an env's id")
        env_kwargs = {"interface": "text", "list_tools": False} | env_kwargs
    single: Any
    if of_teams:
        single = make_one_team(env, **env_kwargs)
    elif isinstance(env, str):
        single = gym.make(checked_id(env), **env_kwargs)
    elif isinstance(env, gym.Env) and not env_kwargs:
        single = env
    else:
        raise InputError(
            "audit takes an id, with env_kwargs if needed; or one env, and not a batch, that is made already. A "
            "PettingZoo env must be as pettingzoo.make gave it, with no wrapper"
        )
    description, arguments = describe(single), arguments_of(single)

    first = FIRST_AUDIT_SEED + seed * _SEEDS_AN_AUDIT
    seeds = range(first, first + episodes)
    played: Generator[Played | None]
    resuming = False
    if isinstance(policy, Endpoint):
        player, settings = policy, {"env": description.id, "arguments": arguments, "seed": seed}
        conversations = Conversations(policy, str(env), env_kwargs, settings, deterministic)
        played, resuming = rollouts.in_conversations(conversations, seeds), conversations.resuming
    elif of_teams:
        player = policies.resolve(policy, single)
        batch = make_teams(env, teams.worlds_a_batch(single.num_envs, player), **env_kwargs)
        played = teams.in_teams(batch, player, seeds, deterministic)
    elif (
        hasattr(player := policies.resolve(policy, single), "predict")
        and isinstance(env, str)
        and arguments.get("interface") != "text"
    ):
        batch = gym.make_vec(env, rollouts.BATCH_SIZE, autoreset_mode=AutoresetMode.SAME_STEP, **env_kwargs)
        played = rollouts.in_batches(batch, player, seeds, deterministic)
    else:
        played = rollouts.one_by_one(single, player, seeds, deterministic)

    about: dict[str, Any] = {
        "policy": policies.name_of(policy),
        "endpoint": policy.record() if isinstance(policy, Endpoint) else None,
        "seed": seed,
        "deterministic": deterministic,
    }
    counts: Counter[str] = Counter()
    by_agent = {name: Counter[str]() for name in (single.unwrapped.world.agent_names if of_teams else ())}
    lost = 0
    with ExitStack() as stack:
        stack.enter_context(closing(played))
        recorder = None if trace is None else RecordTrace(single, trace, about=about, restart=resuming)
        if recorder:
            stack.callback(recorder.close_trace)
        for done, episode in enumerate(played, 1):
            if episode is None:
                lost += 1
            else:
                for sums, measures in zip(
                    (counts, *by_agent.values()), (episode.measures, *episode.by_agent), strict=True
                ):
                    sums.update({name: value + 0 for name, value in measures.items()})  # a count, and never a bool
                if recorder:
                    rollouts.replay(recorder, episode)
            if on_progress:
                on_progress(done, episodes)

    uses_sb3 = any(base.__module__.startswith("stable_baselines3") for base in type(player).__mro__)
    return AuditResult(
        env=description.id,
        episodes=episodes - lost,
        lost=lost,
        arguments=arguments,
        versions=versions(*(("torch", "stable-baselines3") if uses_sb3 else ())),
        agents={name: rates(sums, episodes, description) for name, sums in by_agent.items()} or None,
        **about,
        **rates(counts, episodes - lost, description),
    )
