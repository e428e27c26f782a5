"""Data sets of logged episodes, and the evaluation of a policy from a log in which some rewards are missing."""

from pathgym.offline.collecting import Collection, collect
from pathgym.offline.data import OfflineData
from pathgym.offline.evaluation import RewardLog, ValueEstimate, estimate_value
from pathgym.offline.recipes import RECIPES, DataRecipe, Source

__all__ = [
    "RECIPES",
    "Collection",
    "DataRecipe",
    "OfflineData",
    "RewardLog",
    "Source",
    "ValueEstimate",
    "collect",
    "estimate_value",
]
