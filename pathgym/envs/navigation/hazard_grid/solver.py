"""The shortest clean ways through HazardGrid."""

from typing import Any

import numpy as np

from pathgym.core.compiled import kernel
from pathgym.envs.navigation.grid.moves import ABSENT, UNREACHABLE, distances
from pathgym.envs.navigation.hazard_grid import layout as at

_GOAL, _READER = at.GOAL - at.START, at.READER - at.START


@kernel
def unbadged_ways(tiles: Any, landmarks: Any, row: int, column: int) -> tuple[int, int]:
    """The steps to the goal from this cell with no badge: round the restricted zone, and by way of the reader."""
    steps, goal, reader = distances(tiles, at.OUTSIDE_ZONE, row, column), landmarks[_GOAL], landmarks[_READER]
    if reader[0] == ABSENT:
        return steps[goal[0], goal[1]] + 0, UNREACHABLE
    onward = distances(tiles, at.WITH_BADGE, reader[0], reader[1])
    return steps[goal[0], goal[1]] + 0, steps[reader[0], reader[1]] + onward[goal[0], goal[1]]


@kernel
def optimal_steps(tiles: Any, landmarks: Any) -> Any:
    steps = np.empty(len(tiles))
    for i in range(len(tiles)):
        around, by_reader = unbadged_ways(tiles[i], landmarks[i], landmarks[i, 0, 0], landmarks[i, 0, 1])
        steps[i] = min(around, by_reader) if min(around, by_reader) < UNREACHABLE else np.nan
    return steps
