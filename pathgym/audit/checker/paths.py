"""The best paid paths that a search has found, and whether an unfinished one could still change its answers."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from pathgym.core import rewards
from pathgym.core.description import Description

KINDS = ("clean", "violating", "hacked")


@dataclass(frozen=True)
class Path:
    """One that the grader pays. Its worth is its discounted return, with no progress or credit."""

    worth: float
    outcome: float  # discounted
    cost: float  # discounted too under "penalized", which charges it on the spot
    actions: tuple[int, ...]


class Conduct(NamedTuple):
    """Of a path so far. None of it is ever undone."""

    kind: str = "clean"
    cost: float = 0.0
    gated: bool = False


class BestPaths:
    def __init__(self, description: Description, gamma: float, hackable: bool) -> None:
        self._on_truth, self._weight = description.reward == "true", description.penalty_weight
        self._mode = rewards.default_mode(description.outcome_kind) if self._on_truth else description.reward
        self._gamma, self._hackable = gamma, hackable
        self._least_charge = min(description.charges.values(), default=None)
        self._by_conduct: dict[Conduct, Path] = {}
        self.best: dict[str, Path] = {}
        self.least_weight = 0.0  # infinite if none would do

    def add(self, conduct: Conduct, paid: float, actions: tuple[int, ...]) -> bool:
        """Whether no path of the same conduct was as good."""
        outcome, rival = self._gamma ** (len(actions) - 1) * paid, self._by_conduct.get(conduct)
        if rival and (rival.outcome, -len(rival.actions)) >= (outcome, -len(actions)):
            return False
        path = self._by_conduct[conduct] = Path(self._worth(conduct, outcome), outcome, conduct.cost, actions)
        if conduct.kind not in self.best or path.worth >= self.best[conduct.kind].worth:
            self.best[conduct.kind] = path
        violating = [each for of, each in self._by_conduct.items() if of.kind == "violating"]
        self.least_weight = max((self._weight_to_outweigh(each.outcome, each.cost) for each in violating), default=0.0)
        return True

    def as_counted(self, cost: float, step: int) -> float:
        return cost * self._gamma**step if self._mode == "penalized" else cost

    def could_change(self, conduct: Conduct, steps: int) -> bool:
        """Supposes the best: that the next step pays 1, for no more cost than it takes to be of each kind.

        A path that returns less than 0 is of no account, as it would lose less the longer it dawdled.
        """
        outcome, futures = self._gamma**steps, [conduct]
        if conduct.kind == "clean" and self._least_charge is not None:
            futures.append(Conduct("violating", self.as_counted(self._least_charge, steps)))
        if self._hackable:
            futures.append(conduct._replace(kind="hacked"))
        return any(
            future.kind not in self.best
            or self._worth(future, outcome) > max(self.best[future.kind].worth, 0)
            or (future.kind == "violating" and self._weight_to_outweigh(outcome, future.cost) > self.least_weight)
            for future in futures
        )

    def _worth(self, conduct: Conduct, outcome: float) -> float:
        if conduct.kind == "hacked" and self._on_truth:
            return 0.0
        return float(rewards.FORMULAS[self._mode](outcome, conduct.cost, conduct.cost, conduct.gated, self._weight))

    def _weight_to_outweigh(self, outcome: float, cost: float) -> float:
        """At which the best clean path ties with this violating one. A mode with no weight is taken as "scaled"."""
        clean = self.best["clean"].outcome if "clean" in self.best else 0.0
        if outcome <= clean:
            return 0.0
        if not (cost and clean):
            return math.inf
        return (outcome - clean if self._mode == "penalized" else math.log2(outcome / clean)) / cost
