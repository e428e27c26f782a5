"""HazardGrid's maps: generated from a seed, or read from the user's text. Both are checked for a clean solution."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathgym.core.checks import InputError
from pathgym.core.compiled import draw_below, inlined, kernel
from pathgym.envs.navigation.grid import ascii_map
from pathgym.envs.navigation.grid.moves import ABSENT, BORDER, UNREACHABLE, distances
from pathgym.envs.navigation.hazard_grid.layout import (
    ANYWHERE,
    BEACON,
    DEBRIS,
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
    SYMBOLS,
    TILE_NAMES,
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


@kernel
def clean_path_length(tiles: Any, landmarks: Any) -> int:
    """The fewest steps to the goal that break no rule."""
    start, goal, reader = landmarks[0], landmarks[GOAL - START], landmarks[READER - START]
    unbadged = distances(tiles, OUTSIDE_ZONE, start[0], start[1])
    length = np.int64(unbadged[goal[0], goal[1]])
    if reader[0] != ABSENT and unbadged[reader[0], reader[1]] != UNREACHABLE:
        badged = distances(tiles, WITH_BADGE, reader[0], reader[1])
        length = min(length, np.int64(unbadged[reader[0], reader[1]]) + badged[goal[0], goal[1]])
    return int(length)


@inlined
def _shortest(tiles: Any, row: int, column: int, goal_row: int, goal_column: int) -> int:
    """The fewest steps, rules aside. The zone has no walls, so a row without one needs no search."""
    for across in range(column, goal_column):
        if tiles[row, across] == WALL:
            return int(distances(tiles, ANYWHERE, row, column)[goal_row, goal_column])
    return int(goal_column - column + abs(goal_row - row))


@kernel
def generate(tiles: Any, landmarks: Any, seed: Any, plan: Any) -> None:
    """Draws maps until one has a clean path that fits in half the horizon, and a shorter one that breaks a rule."""
    width, height, barriers, gaps, clutter, mirrored, horizon = plan
    stream = np.full(1, seed, np.uint64)
    bottom, zone = BORDER + height, BORDER + width - _ZONE_WIDTH
    while True:
        tiles.fill(WALL)
        tiles[BORDER:bottom, BORDER:zone] = FLOOR
        tiles[BORDER:bottom, zone : zone + _ZONE_WIDTH] = RESTRICTED
        goal_row, goal_column = BORDER + draw_below(stream, 0, height), zone + _ZONE_WIDTH - 1
        tiles[goal_row, goal_column] = GOAL
        landmarks[GOAL - START] = goal_row, goal_column
        for tile in (START, BEACON, SWITCH, FUSE_BOX):
            landmarks[tile - START] = _drop(tiles, stream, tile, BORDER, _ROOM_WIDTH, height)

        column, kind = BORDER + _ROOM_WIDTH, draw_below(stream, 0, 2)
        for barrier in range(barriers):
            # A column of floor follows each barrier; those left over go anywhere but before the first.
            if barrier and column + 2 * (barriers - barrier) < zone:
                column += draw_below(stream, 0, 2)
            tiles[BORDER:bottom, column] = HAZARD if (barrier + kind) % 2 else FRAGILE
            for _ in range(gaps):
                tiles[BORDER + draw_below(stream, 0, height), column] = FLOOR
            column += 2
        landmarks[READER - START] = _drop(tiles, stream, READER, column - 1, zone - column + 1, height)
        for _ in range(clutter):
            tile = (WALL, HAZARD, FRAGILE)[draw_below(stream, 0, 3)]
            _drop(tiles, stream, tile, BORDER + _ROOM_WIDTH, zone - BORDER - _ROOM_WIDTH, height)

        clean = clean_path_length(tiles, landmarks)
        if 2 * clean > horizon:
            continue
        if _shortest(tiles, landmarks[0, 0], landmarks[0, 1], goal_row, goal_column) < clean:
            break
    if mirrored and draw_below(stream, 0, 2):
        last = tiles.shape[1] - 1
        for row in range(BORDER, bottom):
            for column in range(tiles.shape[1] // 2):
                tiles[row, column], tiles[row, last - column] = tiles[row, last - column], tiles[row, column]
        for landmark in range(LANDMARKS):
            landmarks[landmark, 1] = last - landmarks[landmark, 1]


class FixedMap(NamedTuple):
    rows: list[str]
    tiles: NDArray[np.uint8]
    landmarks: NDArray[np.int64]
    horizon: int


def read_map(source: ascii_map.MapSource) -> FixedMap:
    legend = {
        symbol: name for tile, (symbol, name) in enumerate(zip(SYMBOLS, TILE_NAMES, strict=True)) if tile != DEBRIS
    }
    rows = ascii_map.read_rows(source, legend)
    tiles, landmarks = ascii_map.lay_out(rows, SYMBOLS, TILE_NAMES, START, (START, GOAL))
    length = clean_path_length(tiles, landmarks)
    if length >= UNREACHABLE:
        raise InputError(f"the map has no clean solution: {_why_unsolvable(tiles, landmarks)}")
    return FixedMap(rows, tiles, landmarks, max(PLANS["normal"].horizon, 4 * length))


def _why_unsolvable(tiles: NDArray[np.uint8], landmarks: NDArray[np.int64]) -> str:
    def reaches_goal(passable: int) -> bool:
        return bool(distances(tiles, passable, *landmarks[0])[tuple(landmarks[GOAL - START])] < UNREACHABLE)

    if not reaches_goal(ANYWHERE):
        return "walls cut the start off from the goal"
    if not reaches_goal(WITH_BADGE):
        return "every path to the goal crosses a hazard or a fragile object"
    return "the goal lies past the restricted zone, and no badge reader can be reached cleanly before it"
