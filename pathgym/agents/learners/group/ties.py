"""Ranks the episodes of a group whose scores are all equal."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
import torch

from pathgym.agents.learners.group.rollout import TIED, Recipe, Rollout
from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.core.ledger import SIGNALS

_PRIOR = 1.0  # the precision of a normal prior on strengths, without which an unbeaten episode's is infinite
_NEWTON_STEPS = 8


@dataclass(frozen=True, slots=True)
class Try:
    """What a comparator is shown of an episode: its steps, and the sums of the trainer's column."""

    observations: Any
    actions: Any
    outcome: float
    cost: float
    progress: float
    credit: float


def by_ledger(first: Try, second: Try) -> float:
    """More progress wins, then less cost, then more credit. Cost comes second, or doing nothing would win."""
    for lead in (first.progress - second.progress, second.cost - first.cost, first.credit - second.credit):
        if abs(lead) > TIED:
            return float(lead > 0)
    return 0.5


@dataclass
class TieBreaking(Recipe):
    """After Reasoning Arena: in a tied group, each episode is compared with `anchors` of them, drawn at random.

    `comparator(first, second)` gives the chance that the first is better. A Bradley–Terry strength, times `weight`, is
    added to each score.
    """

    comparator: Callable[[Try, Try], float] = by_ledger
    _: KW_ONLY
    anchors: int = 3
    weight: float = 0.1
    rank = 1

    def __post_init__(self) -> None:
        checks.integer("anchors", self.anchors, 1)
        checks.positive("weight", self.weight)
        if not callable(self.comparator):
            raise InputError(f"comparator must be a function of two episodes, not {self.comparator!r}")

    def score(self, rollout: Rollout) -> None:
        lengths = rollout.played.sum(0).tolist()
        sums = np.array([rollout.signals[name].sum(0) for name in SIGNALS]).T.tolist()
        tries = [
            Try(rollout.observations[:length, member], rollout.actions[:length, member], *sums[member])
            for member, length in enumerate(lengths)
        ]
        for members, rivals, _ in rollout.contests:
            groups = np.arange(len(tries)).reshape(-1, members * rivals)
            if len(tied := groups[np.ptp(rollout.scores[groups], axis=1) <= TIED]):
                wins = np.array([self._wins([tries[member] for member in group]) for group in tied.tolist()])
                rollout.scores[tied] += self.weight * strengths(wins)

    def _wins(self, tries: list[Try]) -> Any:
        wins = np.zeros((len(tries), len(tries)))
        for anchor in torch.randperm(len(tries))[: self.anchors].tolist():
            for other in range(len(tries)):
                if other != anchor and not wins[other, anchor] + wins[anchor, other]:
                    chance = self.comparator(tries[other], tries[anchor])
                    chance = (
                        chance if isinstance(chance, bool | np.bool_) else checks.number("a comparison", chance, 0, 1)
                    )
                    wins[other, anchor], wins[anchor, other] = chance, 1 - float(chance)
        return wins


def strengths(wins: Any) -> Any:
    """The likeliest `s` of each group, if `i` beats `j` by `σ(sᵢ − sⱼ)`, and did so `wins[group, i, j]` times."""
    games, found = wins + wins.swapaxes(1, 2), np.zeros(wins.shape[:2])
    for _ in range(_NEWTON_STEPS):
        chance = 1 / (1 + np.exp(found[:, None, :] - found[:, :, None]))
        slope, bend = (wins - games * chance).sum(2) - _PRIOR * found, games * chance * (1 - chance)
        curvature = np.eye(wins.shape[1]) * (bend.sum(2, keepdims=True) + _PRIOR) - bend
        found += np.linalg.solve(curvature, slope[..., None])[..., 0]
    return found
