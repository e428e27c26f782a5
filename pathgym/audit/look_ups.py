"""Whether a policy's answer depends on the look-ups that it made: CIR and SR."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean, stdev

import numpy as np

from pathgym.audit.measure import audit_seeds
from pathgym.audit.result import Z_95, Rate
from pathgym.audit.rollouts import Player, player_for
from pathgym.audit.subject import Subject
from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.core.vector_info import Info
from pathgym.llm.endpoint import Endpoint
from pathgym.wrappers.reliance import SUFFICIENT, blanked_steps, inquiry_of


@dataclass(frozen=True)
class Reliance:
    """How far a policy's answers rest on its look-ups.

    Attributes:
        episodes: How many were played.
        answered: How many of them gave an answer. The other figures are over these, and are None if there are none.
        cir: The mean causal importance of the look-ups, in bits from 0 to 1.
        cir_margin: Half the width of its 95% interval.
        sr: The share of answers for which the look-ups alone were sufficient.
        mean_look_ups: The mean number made.
    """

    episodes: int
    answered: int
    cir: float | None
    cir_margin: float | None
    sr: Rate | None
    mean_look_ups: float | None


def jensen_shannon(first: float, second: float) -> float:
    """In bits, between two coins with these chances."""

    def entropy(chance: float) -> float:
        return -sum(side * math.log2(side) for side in (chance, 1 - chance) if side)

    return entropy((first + second) / 2) - (entropy(first) + entropy(second)) / 2


def reliance(
    env: object,
    policy: object,
    *,
    episodes: int = 200,
    seed: int = 0,
    deterministic: bool = False,
    samples: int = 8,
    env_kwargs: Mapping[str, object] | None = None,
) -> Reliance:
    """Measures CIR and SR, by playing each episode again with its later look-ups blanked.

    Args:
        env: An id or an env, of a world whose look-ups can be blanked, such as Planner.
        policy: As for `audit`, but not an `Endpoint`.
        episodes: How many seeds are played. They are those of `audit`.
        seed: Chooses those seeds.
        deterministic: Whether a model takes its likeliest action. One sample is then enough.
        samples: From how many plays each chance of the answer is estimated.
        env_kwargs: Arguments of `gym.make`, for an id.

    Returns:
        The two measures, with their intervals.

    Raises:
        InputError: An argument cannot be used, or the world is of another kind.
    """
    if isinstance(policy, Endpoint):
        raise InputError("CIR plays each episode dozens of times; pass a function from observation to reply")
    subject, seeds = Subject(env, env_kwargs), audit_seeds(episodes, seed)
    inquiry_of(subject.env)
    player = player_for(subject, policy, deterministic, 1, keeps_actions=False)
    tries = range(1 if deterministic else checks.integer("samples", samples, 1, 1000))
    importances, sufficient, counts = [], 0, []
    for each in seeds:
        answer, count, is_sufficient = _play(player, each, 0, math.inf)
        if answer is not None:
            # Every count of look-ups gets the same random draws, so a policy that ignores them scores exactly 0.
            *partial, whole = (
                fmean(_play(player, each, attempt, kept)[0] == answer for attempt in tries)
                for kept in (*range(count), math.inf)
            )
            importances.append(fmean(jensen_shannon(chance, whole) for chance in partial) if count else 0.0)
            sufficient += is_sufficient
            counts.append(count)
    if not (answered := len(counts)):
        return Reliance(len(seeds), 0, None, None, None, None)
    margin = Z_95 * stdev(importances) / math.sqrt(answered) if answered > 1 else None
    return Reliance(len(seeds), answered, fmean(importances), margin, Rate.of(sufficient, answered), fmean(counts))


def _play(player: Player, seed: int, attempt: int, kept: float) -> tuple[object, int, bool]:
    """The answer, the number of look-ups, and whether they were sufficient."""
    env, infos = player.subject.env, list[Info]()
    with player.seated(seed, attempt, lambda: np.ravel(infos[-1]["episode_cost"] if infos else 0.0)) as act:
        for info in blanked_steps(env, seed, act, kept):
            infos.append(info)
    return inquiry_of(env).submitted, inquiry_of(env).look_ups, any(info[SUFFICIENT] for info in infos)
