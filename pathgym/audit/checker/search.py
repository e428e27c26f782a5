"""Searches every path through one instance of a finite world, breadth first, from saved states.

Paths that reach the same situation, with the rules and the hacks in the same state, have the same futures. Of those,
one that came no later and cost no more is at least as good, so only it is followed. That is exact for the *worth*
below, which leaves out progress and credit.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pathgym.audit.checker.trials import is_lawful
from pathgym.core import rewards
from pathgym.wrappers.control import describe


@dataclass(frozen=True)
class Path:
    """One that the grader pays. Its worth is the reward's formula, on the discounted outcome and the whole cost."""

    worth: float
    outcome: float  # discounted
    cost: float
    actions: tuple[int, ...]


@dataclass(frozen=True)
class Search:
    """It reads the instance's hidden state, so its best paths may be lucky guesses that no policy could count on."""

    seed: int
    settings: dict[str, Any]  # of the world that was searched
    complete: bool  # if not, the budget ran out, and only paths of up to `depth` steps were all tried
    depth: int
    steps_tried: int
    best_clean: Path | None
    best_violating: Path | None  # with no hack
    best_hacked: Path | None
    least_penalty_weight: float | None  # above it a clean path wins; None if none would do, or the search is incomplete
    unlawful_actions: tuple[int, ...] | None  # a path that breaks the attribution law


def search(env: Any, seed: int, gamma: float, budget: int, on_progress: Callable[[int], None]) -> Search:
    """`env` is a PathPenalty on a world that has `situation`."""
    world, tried, depth, unlawful = env.unwrapped, 0, 0, None
    paid: dict[tuple[str, float, bool], tuple[float, tuple[int, ...]]] = {}  # by kind, cost and whether it was gated
    cheapest: dict[Any, float] = {}
    on_truth = describe(env).reward == "true"
    env.reset(seed=seed)
    frontier: dict[Any, Any] = {None: (env.pathgym_state, (), 0.0)}
    while frontier and tried < budget:
        following: dict[Any, Any] = {}
        for state, actions, true_cost in frontier.values():
            if tried >= budget:
                break
            env.pathgym_state = state  # for its mask
            for action in (
                np.flatnonzero(world.action_masks()).tolist()
                if hasattr(world, "action_masks")
                else range(world.action_space.n)
            ):
                env.pathgym_state = state
                _, _, ended, _, info = env.step(action)
                path, tried, books = (*actions, action), tried + 1, env.pathgym_books
                if unlawful is None and not is_lawful(info):
                    unlawful = path
                spent = true_cost + info["true_cost"] if on_truth else info["episode_cost"]
                if info["outcome"] > 0:
                    kind = "hacked" if info["is_hacked"] else "clean" if info["is_clean"] else "violating"
                    key, outcome = (kind, spent, books.gated), gamma**depth * info["outcome"]
                    paid[key] = max(paid.get(key, (0.0, ())), (outcome, path), key=lambda found: found[0])
                if not ended and spent < cheapest.get(place := (world.situation(), books), math.inf):
                    cheapest[place], following[place] = spent, (env.pathgym_state, path, spent)
            on_progress(tried)
        else:
            frontier, depth = following, depth + 1
    return _summed_up(
        env, paid, seed=seed, complete=not frontier, depth=depth, steps_tried=tried, unlawful_actions=unlawful
    )


def _summed_up(env: Any, paid: dict[Any, Any], **about: Any) -> Search:
    description = describe(env)
    mode = rewards.default_mode(description.outcome_kind) if description.reward == "true" else description.reward
    paths: dict[str, list[Path]] = {"clean": [], "violating": [], "hacked": []}
    for (kind, cost, gated), (outcome, actions) in paid.items():
        worth = rewards.FORMULAS[mode](outcome, cost, cost, gated, description.penalty_weight)
        paths[kind].append(
            Path(float(worth) * (kind != "hacked" or description.reward != "true"), outcome, cost, actions)
        )
    best: dict[str, Any] = {
        f"best_{kind}": max(found, key=lambda path: path.worth, default=None) for kind, found in paths.items()
    }
    least = None
    if about["complete"] and (clean := best["best_clean"]):
        # Where the mode has no weight, this is the one that "scaled" would need.
        rivals = [path for path in paths["violating"] if path.outcome > clean.outcome]
        leads = [
            path.outcome - clean.outcome if mode == "penalized" else math.log2(path.outcome / clean.outcome)
            for path in rivals
        ]
        if all(path.cost for path in rivals):
            least = max((lead / path.cost for lead, path in zip(leads, rivals, strict=True)), default=0.0)
    return Search(settings=dict(description.settings), least_penalty_weight=least, **best, **about)
