"""The pieces that plug into `GroupPG`, and what it takes to write another. They need the `train` extra."""

from pathgym.agents.learners.group.demonstrations import Demonstrations
from pathgym.agents.learners.group.distillation import Distillation
from pathgym.agents.learners.group.nesting import NestedGroups
from pathgym.agents.learners.group.rollout import Recipe, Rollout
from pathgym.agents.learners.group.shaping import PathPenalties, ProgressMix
from pathgym.agents.learners.group.tandem import Tandem
from pathgym.agents.learners.group.ties import TieBreaking, Try, by_ledger

__all__ = [
    "Demonstrations",
    "Distillation",
    "NestedGroups",
    "PathPenalties",
    "ProgressMix",
    "Recipe",
    "Rollout",
    "Tandem",
    "TieBreaking",
    "Try",
    "by_ledger",
]
