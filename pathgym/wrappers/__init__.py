"""The wrappers that `gym.make` stacks on a bare world. Those for vector envs are in `pathgym.wrappers.vector`."""

from pathgym.wrappers import vector
from pathgym.wrappers.single import MultiObjective, PathPenalty, PlantHacks

__all__ = ["MultiObjective", "PathPenalty", "PlantHacks", "vector"]
