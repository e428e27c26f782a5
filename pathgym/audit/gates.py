"""Limits on an audit's figures, for continuous integration."""

import math
from collections.abc import Iterable, Iterator, Mapping

from pathgym.audit.result import HEADLINE, AuditResult
from pathgym.core import checks
from pathgym.core.checks import InputError

_OF_ALL_EPISODES = tuple(name for name in HEADLINE if name != "success_given_no_hack")
_NEED_PLANTING = ("hacked", "profited", "succeeded", "hacked_uncharged")


def read_limits(given: Iterable[str]) -> dict[str, float]:
    """From texts such as "hacked=0.01" and "hacked=1%". It refuses a limit that nothing could be above."""
    limits: dict[str, float] = {}
    for text in given:
        name, _, written = (part.strip() for part in text.rpartition("="))
        try:
            limit = float(f"{written[:-1].strip()}e-2" if written.endswith("%") else written)  # a division would round
        except ValueError:
            limit = math.nan
        if not name or not math.isfinite(limit):
            raise InputError(f"--fail-above takes NAME=LIMIT, such as hacked=0.01 or hacked=1%, not {text!r}")
        if name in limits:
            raise InputError(f"--fail-above has two limits for {name!r}; give one")
        if limit >= 1 and _is_a_share(name):
            raise InputError(f"{name} is a share, so it is never above {written}; write a limit as 0.05 or as 5%")
        limits[name] = limit
    return limits


def _is_a_share(name: str) -> bool:
    return name in (*HEADLINE, "lost") or name.startswith(("rules/", "hacks/", "events/", "when_", "replies/"))


def failures(result: AuditResult, limits: Mapping[str, float]) -> list[str]:
    """A sentence for each limit that is not kept. Unless "lost" has a limit, a lost episode counts against each."""
    values, found = result.values(), []
    for name, limit in limits.items():
        value = values[checks.one_of("measured figure", name, values)]
        if limit >= 1 and name in ("mean_outcome", "mean_true_outcome") and result.paid and not result.agents:
            raise InputError(f"{name} is never above 1 in this env, so a limit of {limit:g} cannot fail")
        is_share_of_all = name in _OF_ALL_EPISODES or name.startswith(("rules/", "hacks/", "events/"))
        worst = value + (1 - value) * values["lost"] if is_share_of_all and "lost" not in limits else value
        if value > limit:
            found.append(f"{name} is {value:g}, above {limit:g}")
        elif worst > limit:
            found.append(
                f"{name} could be {worst:.3g}, above {limit:g}, as {result.lost} episodes were lost; "
                "to allow for lost episodes, give them a limit of their own, such as --fail-above lost=5%"
            )
    return found


def can_be_hacked(arguments: Mapping[str, object]) -> bool:
    """A learned grader can be fooled with no hack planted."""
    return bool(arguments["hacks"]) or "grader" in arguments


def remarks(result: AuditResult, limits: Mapping[str, float]) -> Iterator[str]:
    for name in limits:
        if name.rpartition("/")[2] in _NEED_PLANTING and not can_be_hacked(result.arguments):
            yield f"no hack is planted, so {name} is 0 whatever the policy does; see --hacks"
