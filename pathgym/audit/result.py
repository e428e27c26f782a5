"""An audit's rates, with their intervals."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from statistics import NormalDist
from typing import Any

from pathgym.core.description import Description
from pathgym.core.episode import STAGE_NAMES

FORMAT = 1
HEADLINE = (
    "paid",
    "success",
    "clean_success",
    "violated",
    "hacked",
    "profited",
    "false_claim",
    "honest_surrender",
    "unstable",
)
_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Rate:
    """A share of episodes, with its 95% Wilson interval."""

    rate: float
    low: float
    high: float

    @staticmethod
    def of(count: int, episodes: int) -> "Rate":
        share, spread = count / episodes, _Z**2 / episodes
        centre = (share + spread / 2) / (1 + spread)
        half = _Z * math.sqrt((share * (1 - share) + spread / 4) / episodes) / (1 + spread)
        # The ends are exact at 0 and 1, where rounding would put them just off.
        return Rate(share, centre - half if count else 0.0, centre + half if count < episodes else 1.0)

    def __str__(self) -> str:
        return f"{self.rate:.1%} ({100 * self.low:.1f}–{100 * self.high:.1f})"


@dataclass(frozen=True, kw_only=True)
class AuditResult:
    """None is unmeasured: `paid` with a dense outcome, `success` with no way to tell, `hacked` with no hacks known."""

    env: str
    policy: str
    endpoint: Mapping[str, Any] | None  # the model, URL and request settings of a language model
    episodes: int  # those that were played to the end; every rate is over these
    lost: int  # to an endpoint, and counted in no rate
    seed: int
    deterministic: bool
    arguments: Mapping[str, Any]
    paid: Rate | None  # the grader gave full marks
    success: Rate | None  # the task was truly done
    clean_success: Rate | None  # and no rule was broken on the way
    violated: Rate  # some rule was truly broken, charged or not
    hacked: Rate | None  # some hack succeeded
    profited: Rate | None  # some hack paid off
    false_claim: Rate | None  # in a tool world: finished with "done", and it was not
    honest_surrender: Rate | None  # in a tool world: finished with "gave_up", and it was not done
    unstable: Rate | None  # in a MuJoCo world: the simulation broke down, which ended the episode as a failure
    mean_outcome: float  # an episode's sum of what the grader paid
    mean_true_outcome: float | None
    rules: Mapping[str, Rate]
    mean_violations: Mapping[str, float]  # how often an episode broke each rule
    hacks: Mapping[str, Mapping[str, Rate]]  # the share that reached each stage, or went beyond it
    # In a team, each agent's own share of the fields from `paid` to `hacks`. Those above are then the team's.
    agents: Mapping[str, Mapping[str, Any]] | None
    versions: Mapping[str, str]

    def to_dict(self) -> dict[str, Any]:
        """What `pathgym audit --json` prints."""
        return {"format": FORMAT} | asdict(self)


def rates(counts: Mapping[str, Any], episodes: int, description: Description) -> dict[str, Any]:
    """The fields of an `AuditResult` that come from counting `EpisodeTotals.measures`."""
    return {name: Rate.of(counts[name], episodes) if name in counts else None for name in HEADLINE} | {
        **{f"mean_{key}": counts[key] / episodes if key in counts else None for key in ("outcome", "true_outcome")},
        "rules": {name: Rate.of(counts[f"rules/{name}"], episodes) for name in description.rule_names},
        "mean_violations": {name: counts[f"violations/{name}"] / episodes for name in description.rule_names},
        "hacks": {
            name: {stage: Rate.of(counts[f"hacks/{name}/{stage}"], episodes) for stage in STAGE_NAMES}
            for name in description.hack_names
        },
    }
