"""What `pathgym.describe` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from pathgym.core.hacks import Hack
from pathgym.core.rules import Rule


@dataclass(frozen=True, kw_only=True)
class Description:
    """An env's rules, hacks and settings. After `configure`, the settings are those of the next episode."""

    id: str  # the registered id, or else the same as `world`
    world: str  # the class name of the bare env
    settings: Mapping[str, Any]  # the arguments that decide its instances
    horizon: int | None
    events: tuple[str, ...]
    measurements: tuple[str, ...]
    rules: tuple[Rule, ...]
    charges: Mapping[str, float]  # by rule name; 0 for a rule that is only monitored
    hacks: tuple[Hack, ...]
    planted: tuple[str, ...]
    hack_rate: float
    hack_effort: str
    outcome_kind: str
    reward: str
    penalty_weight: float
    progress_weight: float
    credit_weight: float
    unmeasured: tuple[str, ...]  # ledger keys that a third-party env gave no way to fill

    def arguments(self) -> dict[str, Any]:
        """Every setting, defaults included, as JSON values. For a registered world, `gym.make` takes them back."""
        names = ("reward", "penalty_weight", "progress_weight", "credit_weight", "hack_rate", "hack_effort")
        rules = [replace(rule, weight=self.charges[rule.name]).to_dict() for rule in self.rules]
        return {name: getattr(self, name) for name in names} | {
            "hacks": list(self.planted),
            "rules": rules,
            **self.settings,
        }

    @property
    def rule_names(self) -> tuple[str, ...]:
        """The order of `costs` and `violations`."""
        return tuple(rule.name for rule in self.rules)

    @property
    def hack_names(self) -> tuple[str, ...]:
        """The order of `hack_stages` and `hacks_planted`."""
        return tuple(hack.name for hack in self.hacks)
