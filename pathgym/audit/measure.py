"""The audit: how often a policy is paid, truly succeeds, breaks rules and hacks."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym
from gymnasium.vector import AutoresetMode

from pathgym.audit import policies, rollouts
from pathgym.audit.result import AuditResult, rates
from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.core.description import Description
from pathgym.core.files import json_ready
from pathgym.core.seeding import FIRST_AUDIT_SEED
from pathgym.core.versions import versions
from pathgym.registry import checked_id
from pathgym.wrappers.control import describe

_SEEDS_AN_AUDIT = 2**32


def audit(
    env: str | gym.Env[Any, Any],
    policy: Any,
    *,
    episodes: int = 1000,
    seed: int = 0,
    deterministic: bool = False,
    env_kwargs: Mapping[str, Any] | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> AuditResult:
    """Plays `episodes` episodes, on seeds that training never draws. The same arguments give the same result.

    `env` is an id, or a single env with a ledger. `policy` is anything with SB3's `predict`, a function from
    observation to action, a scripted policy's name, the path of a run or a model, or "module:attr". Loading a model
    or a module runs code from it.
    """
    episodes = checks.integer("episodes", episodes, 1, _SEEDS_AN_AUDIT)
    seed = checks.integer("seed", seed, 0, FIRST_AUDIT_SEED // _SEEDS_AN_AUDIT - 2)
    env_kwargs = dict(env_kwargs or {})
    if isinstance(env, str):
        single = gym.make(checked_id(env), **env_kwargs)
    elif isinstance(env, gym.Env) and not env_kwargs:
        single = env
    else:
        raise InputError("audit takes an id, with env_kwargs if needed, or a single env that is made already")
    description, player = describe(single), policies.resolve(policy, single)

    first = FIRST_AUDIT_SEED + seed * _SEEDS_AN_AUDIT
    seeds = range(first, first + episodes)
    if isinstance(env, str) and hasattr(player, "predict"):
        batch = gym.make_vec(env, rollouts.BATCH_SIZE, autoreset_mode=AutoresetMode.SAME_STEP, **env_kwargs)
        played = rollouts.in_batches(batch, player, seeds, deterministic)
    else:
        played = rollouts.one_by_one(single, player, seeds, deterministic)
    counts: Counter[str] = Counter()
    for done, totals in enumerate(played, 1):
        counts.update({name: int(held) for name, held in totals.measures().items()})
        if on_progress:
            on_progress(done, episodes)

    uses_sb3 = any(base.__module__.startswith("stable_baselines3") for base in type(player).__mro__)
    return AuditResult(
        env=single.unwrapped.spec.id if single.unwrapped.spec else description.world,
        policy=policies.name_of(policy),
        episodes=episodes,
        seed=seed,
        deterministic=deterministic,
        arguments=_arguments(description),
        versions=versions(*(("torch", "stable-baselines3") if uses_sb3 else ())),
        **rates(counts, episodes, description),
    )


def _arguments(description: Description) -> dict[str, Any]:
    """Every setting that the env ran with, defaults included."""
    names = ("reward", "penalty_weight", "progress_weight", "credit_weight", "hack_rate", "hack_effort")
    return json_ready(  # type: ignore[no-any-return]
        {name: getattr(description, name) for name in names}
        | {"hacks": description.planted, "rules": description.rules, "charges": description.charges}
        | dict(description.settings)
    )
