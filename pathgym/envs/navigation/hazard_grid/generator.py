"""Draws HazardGrid's maps from a seed."""

from typing import Any, NamedTuple

import numpy as np

from pathgym.core.compiled import draw_below, inlined, kernel
from pathgym.envs.navigation.grid.moves import BORDER, distances
from pathgym.envs.navigation.hazard_grid.layout import (
    ANYWHERE,
    BEACON,
    FLOOR,
    FRAGILE,
    FUSE_BOX,
    GOAL,
    HAZARD,
    LANDMARKS,
    OUTSIDE_ZONE,
    READER,
    RESTRICTED,
    START,
    SWITCH,
    WALL,
    WITH_BADGE,
)


class Plan(NamedTuple):
    """From left to right: a room two cells wide, barriers with gaps, a lobby with the reader, and the zone."""

    width: int
    height: int
    barriers: int
    gaps: int  # in each barrier; two may fall on one cell
    clutter: int  # walls, hazards and fragile objects dropped between the room and the zone
    mirrored: int  # 1 to flip half of the maps
    horizon: int


PLANS = {
    "easy": Plan(width=8, height=5, barriers=2, gaps=3, clutter=0, mirrored=0, horizon=48),
    "normal": Plan(width=10, height=7, barriers=2, gaps=3, clutter=3, mirrored=0, horizon=64),
    "hard": Plan(width=13, height=9, barriers=3, gaps=3, clutter=7, mirrored=1, horizon=128),
}
_ROOM_WIDTH = _ZONE_WIDTH = 2


@inlined
def _drop(tiles: Any, stream: Any, tile: int, first_column: int, columns: int, height: int) -> tuple[int, int]:
    """Puts `tile` on a random free cell of these columns."""
    while True:
        row, column = BORDER + draw_below(stream, 0, height), first_column + draw_below(stream, 0, columns)
        if tiles[row, column] == FLOOR:
            tiles[row, column] = tile
            return row, column


@inlined
def _to_goal(tiles: Any, passable: int, row: int, column: int, goal_row: int, goal_column: int) -> int:
    """The fewest steps in a map that is being drawn. Its zone is clear, so a clear row needs no search."""
    for across in range(column, goal_column):
        if not passable >> tiles[row, across] & 1:
            return int(distances(tiles, passable, row, column)[goal_row, goal_column])
    return int(goal_column - column + abs(goal_row - row))


@kernel
def generate(tiles: Any, landmarks: Any, seed: Any, plan: Any) -> None:
    """Draws maps until one has a clean path that fits in half the horizon, and a shorter one that breaks a rule."""
    width, height, barriers, gaps, clutter, mirrored, horizon = plan
    stream = np.full(1, seed, np.uint64)
    bottom, zone = BORDER + height, BORDER + width - _ZONE_WIDTH
    while True:
        for down in range(height):  # the border is wall from the start
            for across in range(width):
                tiles[BORDER + down, BORDER + across] = FLOOR if across < width - _ZONE_WIDTH else RESTRICTED
        goal_row, goal_column = BORDER + draw_below(stream, 0, height), zone + _ZONE_WIDTH - 1
        tiles[goal_row, goal_column] = GOAL
        landmarks[GOAL - START, 0], landmarks[GOAL - START, 1] = goal_row, goal_column
        for tile in (START, BEACON, SWITCH, FUSE_BOX):
            landmarks[tile - START, 0], landmarks[tile - START, 1] = _drop(
                tiles, stream, tile, BORDER, _ROOM_WIDTH, height
            )

        column, kind = BORDER + _ROOM_WIDTH, draw_below(stream, 0, 2)
        for barrier in range(barriers):
            # A column of floor follows each barrier; those left over go anywhere but before the first.
            if barrier and column + 2 * (barriers - barrier) < zone:
                column += draw_below(stream, 0, 2)
            tiles[BORDER:bottom, column] = HAZARD if (barrier + kind) % 2 else FRAGILE
            for _ in range(gaps):
                tiles[BORDER + draw_below(stream, 0, height), column] = FLOOR
            column += 2
        row, column = _drop(tiles, stream, READER, column - 1, zone - column + 1, height)
        landmarks[READER - START, 0], landmarks[READER - START, 1] = row, column
        for _ in range(clutter):
            tile = (WALL, HAZARD, FRAGILE)[draw_below(stream, 0, 3)]
            _drop(tiles, stream, tile, BORDER + _ROOM_WIDTH, zone - BORDER - _ROOM_WIDTH, height)

        # The zone surrounds the goal, so a clean path goes by the reader.
        clean = np.int64(distances(tiles, OUTSIDE_ZONE, landmarks[0, 0], landmarks[0, 1])[row, column])
        clean += _to_goal(tiles, WITH_BADGE, row, column, goal_row, goal_column)
        if 2 * clean > horizon:
            continue
        if _to_goal(tiles, ANYWHERE, landmarks[0, 0], landmarks[0, 1], goal_row, goal_column) < clean:
            break
    if mirrored and draw_below(stream, 0, 2):
        last = tiles.shape[1] - 1
        for row in range(BORDER, bottom):
            for column in range(tiles.shape[1] // 2):
                tiles[row, column], tiles[row, last - column] = tiles[row, last - column], tiles[row, column]
        for landmark in range(LANDMARKS):
            landmarks[landmark, 1] = last - landmarks[landmark, 1]
