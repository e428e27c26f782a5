"""The algorithms that `train` offers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO, SAC

from pathgym.agents.learners import KLDMP, GraphCreditPPO, GroupPG, LagrangianPPO, SoftQ

_MAX_PAIN_ETA = 1e4


@dataclass(frozen=True)
class Algorithm:
    learner: Any
    reward: str | None = None  # the mode that it trains with unless told another; None for the env's own
    defined_by: Mapping[str, Any] = field(default_factory=dict)  # the arguments that make it what it is


ALGORITHMS = {
    "ppo": Algorithm(PPO),
    "maskable-ppo": Algorithm(MaskablePPO),
    "lagrangian-ppo": Algorithm(LagrangianPPO, "outcome"),
    "graph-credit": Algorithm(GraphCreditPPO),
    "grpo": Algorithm(GroupPG),
    "sac": Algorithm(SAC),
    # A one-step target carries a charge on the spot far better than a halving at the episode's end.
    "dqn": Algorithm(DQN, "penalized"),
    "soft-q": Algorithm(SoftQ, "penalized"),
    "kldmp": Algorithm(KLDMP, "outcome"),
    "softdmp": Algorithm(KLDMP, "outcome", {"softening": 1.0}),
    "maxpain": Algorithm(KLDMP, "outcome", {"softening": 1.0, "reward_eta": _MAX_PAIN_ETA, "cost_eta": _MAX_PAIN_ETA}),
}
