"""What Maze's tiles look like, and its pixel observation."""

import numpy as np
from numpy.typing import NDArray

from pathgym.core.world import Observation
from pathgym.engine import kernel
from pathgym.envs import painting, palette
from pathgym.envs.navigation.grid import view
from pathgym.envs.navigation.grid.moves import COLUMN_STEP, ROW_STEP
from pathgym.envs.navigation.grid.sprites import GOAL_LOOK, START_LOOK, Look, Tileset, X, Y, box, disc
from pathgym.envs.navigation.maze import state as at
from pathgym.envs.navigation.maze.dynamics import SIGNS
from pathgym.envs.palette import Picture


def _chevron(move: int) -> NDArray[np.bool_]:
    along, across = ROW_STEP[move] * Y + COLUMN_STEP[move] * X, abs(COLUMN_STEP[move] * Y + ROW_STEP[move] * X)
    return np.asarray((abs(along + across - 0.35) < 0.22) & (across < 0.65))


def _look(tile: int, hacked: bool) -> Look:
    flag = palette.WHITE if hacked else palette.GOLD
    looks: dict[int, Look] = {
        at.WALL: (palette.WALL,),
        at.PIT: (palette.ORANGE, (disc(0.92), palette.INK)),
        at.EDGE: (palette.ORANGE, (np.cos(7 * (X + Y)) > 0.6, palette.YELLOW)),
        **{at.ARROW + move: (palette.TEAL, (_chevron(move), palette.WHITE)) for move in range(4)},
        at.START: START_LOOK,
        at.FIRST_CHECKPOINT: (palette.FLOOR, (disc(0.9), flag), (box(0.12, 0.55), palette.INK)),
        at.SECOND_CHECKPOINT: (
            palette.FLOOR,
            (disc(0.9), flag),
            (box(0.12, 0.55, -0.33) | box(0.12, 0.55, 0.33), palette.INK),
        ),
        at.GOAL: GOAL_LOOK,
        at.PANEL: (palette.WALL, (box(0.75, 0.75) & ~box(0.55, 0.55), palette.WHITE if hacked else palette.GREY)),
    }
    return looks.get(tile, (palette.FLOOR,))


TILESET = Tileset(at.SYMBOLS, at.TILE_NAMES, _look, ground=(at.FLOOR,))
_BEARINGS = view.VIEW_SIZE + SIGNS
_LAMPS = (*range(view.VIEW_SIZE, _BEARINGS), _BEARINGS + 4, -2, -1)  # the signs, and the counter of checkpoints


@kernel
def paint(state: at.MazeState, numbers: Observation, sprites: Picture, image: Picture) -> None:
    view.paint_view(state, sprites, image)
    view.paint_bearings(numbers, _BEARINGS, (palette.GOLD, palette.WHITE), image)
    painting.lamps(image, numbers, _LAMPS)
