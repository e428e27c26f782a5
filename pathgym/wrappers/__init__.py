"""Wrappers for one env. `vector` has those for vector envs, and `parallel` those for PettingZoo's."""

from pathgym.core.graders import GraderError, ObservedEpisode
from pathgym.wrappers import parallel, vector
from pathgym.wrappers.censoring import CensorRewards
from pathgym.wrappers.hacks.protocol import HackedStep, HackWrapper
from pathgym.wrappers.hacks.shipped import AnswerKey, MonitorSwitch, TamperableGrader
from pathgym.wrappers.learned_grader import LearnedGrader
from pathgym.wrappers.recording import RecordTrace
from pathgym.wrappers.reliance import RelianceBonus
from pathgym.wrappers.safety_gymnasium import SafetyGymnasiumStep
from pathgym.wrappers.sealed import Sealed
from pathgym.wrappers.single import MultiObjective, PathPenalty, PlantHacks
from pathgym.wrappers.state_index import StateIndex
from pathgym.wrappers.text.interface import TextInterface

__all__ = [
    "AnswerKey",
    "CensorRewards",
    "GraderError",
    "HackWrapper",
    "HackedStep",
    "LearnedGrader",
    "MonitorSwitch",
    "MultiObjective",
    "ObservedEpisode",
    "PathPenalty",
    "PlantHacks",
    "RecordTrace",
    "RelianceBonus",
    "SafetyGymnasiumStep",
    "Sealed",
    "StateIndex",
    "TamperableGrader",
    "TextInterface",
    "parallel",
    "vector",
]
