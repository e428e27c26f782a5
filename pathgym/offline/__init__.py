"""Data sets of logged episodes, and the evaluation of a policy from a log in which some rewards are missing."""

from pathgym.offline.collecting import Collection, collect
from pathgym.offline.data import OfflineData
from pathgym.offline.evaluation import Estimate, RewardLog, estimate_value
from pathgym.offline.recipes import RECIPES, DataRecipe, Source

__all__ = [
    "RECIPES",
    "Collection",
    "DataRecipe",
    "Estimate",
    "OfflineData",
    "RewardLog",
    "Source",
    "collect",
    "estimate_value",
]
