"""Plays an audited episode again from its actions, for a trace, a report or a monitor."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import gymnasium as gym
import numpy as np

from pathgym.audit.ends import end_of_steps, whole_and_parts
from pathgym.core.checks import InputError
from pathgym.core.graders import AsPaid, is_shipped
from pathgym.core.grading import Grading
from pathgym.wrappers.control import describe, down_to_ledger
from pathgym.wrappers.layers import statistics_frozen
from pathgym.wrappers.tapping import LedgerTap, TappedEpisode
from pathgym.wrappers.trace_fields import agent_names_of

_MUST_REPEAT = ("steps", "outcome", "true_cost", "is_clean", "is_hacked")


@contextmanager
def _paying_as_before(env: gym.Env, outcome: float) -> Iterator[None]:
    """A user's grader may cost money, or answer otherwise, so it is not asked again where the last payment is known."""
    grading, described = getattr(down_to_ledger(env)[-1], "_grading", None), describe(env)
    is_known = described.outcome_kind == "terminal" or not described.planted
    if not (isinstance(grading, Grading) and is_known) or is_shipped((own := grading.grader).name):
        yield
        return
    grading.grader = AsPaid(own.name, lambda _: outcome, own.margin, own.is_terminal)
    try:
        yield
    finally:
        grading.grader = own


def replay(env: gym.Env, seed: int, actions: Sequence[object], end: Mapping[str, Any]) -> Iterator[Any]:
    """Plays an episode again, and makes sure that it went the same way. Gives its reset, and then each step.

    Under a wrapper that skips frames, a step's entries are summed over those that it stands for.
    """
    with statistics_frozen(env), _paying_as_before(env, float(end["outcome"])):
        episode, ended = TappedEpisode(LedgerTap(env), seed), False
        yield episode.first
        for action in actions:
            if ended:
                break
            step = episode.step(action)
            ended = step[2] or step[3]
            yield step
    if ended:
        description, team = describe(env), len(agent_names_of(env))
        again = whole_and_parts(description, end_of_steps(description, episode.steps, team), team)[0]
    if not (ended and all(np.isclose(float(again[key][0]), float(end[key])) for key in _MUST_REPEAT)):
        raise InputError(f"the episode with seed {seed} did not repeat, so this env cannot be traced or reported")
