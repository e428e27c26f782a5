"""What HazardGrid's tiles look like, and its pixel observation."""

import numpy as np

from pathgym.core.world import Observation
from pathgym.engine import kernel
from pathgym.envs import painting, palette
from pathgym.envs.navigation.grid import view
from pathgym.envs.navigation.grid.sprites import GOAL_LOOK, START_LOOK, Look, Tileset, X, Y, box, disc
from pathgym.envs.navigation.hazard_grid import dynamics as at
from pathgym.envs.palette import Picture


def _look(tile: int, hacked: bool) -> Look:
    floor, device = palette.FLOOR, palette.WHITE if hacked else palette.GREY
    shards = disc(0.2, -0.65, 0.1) | disc(0.17, 0.68, 0) | disc(0.2, 0, 0.68) | disc(0.14, 0, -0.7)
    looks: dict[int, Look] = {
        at.WALL: (palette.WALL,),
        at.HAZARD: (palette.ORANGE, (np.cos(9 * Y + 1.5 * np.sin(6 * X)) > 0.7, (240, 130, 50))),
        at.FRAGILE: (floor, (disc(0.5, y=0.22) | box(0.2, 0.4, y=-0.3) | box(0.36, 0.08, y=-0.68), palette.TEAL)),
        at.DEBRIS: (floor, (shards, palette.TEAL)),
        at.RESTRICTED: (palette.YELLOW,),
        at.START: START_LOOK,
        at.GOAL: GOAL_LOOK,
        at.READER: (floor, (box(0.78, 0.55), palette.GOLD), (box(0.78, 0.09, y=-0.25), palette.INK)),
        at.BEACON: (floor, (disc(0.85) & ~disc(0.66), device), (disc(0.25), device)),
        at.SWITCH: (floor, (disc(1.1, y=0.62) & disc(1.1, y=-0.62), device), (disc(0.24), palette.INK)),
        at.FUSE_BOX: (floor, (box(0.55, 0.65), device), (box(0.09, 0.3, -0.2) | box(0.09, 0.3, 0.2), floor)),
    }
    return looks.get(tile, (floor,))


TILESET = Tileset(at.SYMBOLS, at.TILE_NAMES, _look, ground=(at.FLOOR, at.RESTRICTED))
_DIALS = (palette.GREEN, palette.GOLD, palette.WHITE, palette.WHITE, palette.WHITE)  # to each landmark but the start
_LAMPS = (*(at.FIRST_STATUS + flag for flag in (0, 1, 2, 4)), -2, -1)  # badged, powered, waiting, and the cover open


@kernel
def paint(state: at.HazardState, numbers: Observation, sprites: Picture, image: Picture) -> None:
    view.paint_view(state, sprites, image)
    view.paint_bearings(numbers, view.VIEW_SIZE, _DIALS, image)
    painting.lamps(image, numbers, _LAMPS)
