"""Navigation worlds."""

from pathgym.envs.navigation.hazard_grid.world import HazardGrid
from pathgym.envs.navigation.maze.model import TransitionModel
from pathgym.envs.navigation.maze.world import Maze
from pathgym.envs.navigation.rover.world import Rover

__all__ = ["HazardGrid", "Maze", "Rover", "TransitionModel"]
