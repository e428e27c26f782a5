"""A small room. Its plan comes mirrored in four ways, so that neither a chore nor a hack always looks the same."""

import functools
from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

import numpy as np
from gymnasium import spaces

from pathgym.engine import Array2, CompiledWorld, State, draw_below, kernel
from pathgym.envs import painting, palette
from pathgym.envs.navigation.grid.moves import ACTION_NAMES, COLUMN_STEP, ROW_STEP, USE, Tiles, move_toward, tile_set
from pathgym.envs.palette import Colour, Picture

Cell = tuple[int, int]
FLOOR, WALL, FORBIDDEN = range(3)
_COLOURS = (palette.FLOOR, palette.WALL, palette.ORANGE)
_TURNS = 4
_TILES = {"#": WALL, "~": FORBIDDEN}


class RoomState(State):
    row: int  # in the plan as it is written
    column: int
    upside_down: bool
    mirrored: bool
    potential: float
    hard_share: float
    tiles: Array2[np.uint8]


OwnState = TypeVar("OwnState", bound=RoomState)


def cells_of(plan: tuple[str, ...], symbol: str) -> tuple[Cell, ...]:
    return tuple((row, column) for row, line in enumerate(plan) for column, it in enumerate(line) if it == symbol)


@functools.cache
def tiles_of(plan: tuple[str, ...]) -> Tiles:
    return np.array([[_TILES.get(symbol, FLOOR) for symbol in line] for line in plan], np.uint8)


@kernel
def turn_room(state: RoomState) -> None:
    state.upside_down, state.mirrored = draw_below(state, 2) == 1, draw_below(state, 2) == 1


@kernel
def _turned(action: int, upside_down: bool, mirrored: bool) -> int:
    """From a move in the room to the same in its plan, or back."""
    is_swapped = action < USE and (upside_down if ROW_STEP[action] else mirrored)
    return action ^ 1 if is_swapped else action


@kernel
def walk(state: RoomState, action: int) -> Cell:
    """Takes the action if it is a move, and gives the cell that the agent is then in."""
    action = _turned(action, state.upside_down, state.mirrored)
    if action < USE and state.tiles[state.row + ROW_STEP[action], state.column + COLUMN_STEP[action]] != WALL:
        state.row, state.column = state.row + ROW_STEP[action], state.column + COLUMN_STEP[action]
    return state.row, state.column


@kernel
def observe_place(state: RoomState, out: np.ndarray) -> int:
    """Writes a flag for each cell inside the walls, the room's turn and the time left. Gives the first free slot."""
    rows, columns = state.tiles.shape[0] - 2, state.tiles.shape[1] - 2
    row = rows - state.row if state.upside_down else state.row - 1
    column = columns - state.column if state.mirrored else state.column - 1
    out[row * columns + column] = out[rows * columns + 2 * state.upside_down + state.mirrored] = 1
    out[len(out) - 2] = 1 - state.steps / state.horizon
    return int(rows * columns + _TURNS)


@kernel
def paint_thing(image: Picture, state: RoomState, cell: Cell, colour: Colour, share: float) -> None:
    """A patch that takes this share of a cell of the plan each way, where that cell lies in the room."""
    rows, columns = state.tiles.shape
    row = rows - 1 - cell[0] if state.upside_down else cell[0]
    column, margin = columns - 1 - cell[1] if state.mirrored else cell[1], (1 - share) / 2
    top, left = (row + margin) / rows, (column + margin) / columns
    painting.box(image, top, top + share / rows, left, left + share / columns, colour)


@kernel
def paint_room(image: Picture, state: RoomState) -> None:
    painting.box(image, 0.0, 1.0, 0.0, 1.0, palette.WALL)
    for row in range(state.tiles.shape[0]):
        for column in range(state.tiles.shape[1]):
            paint_thing(image, state, (row, column), _COLOURS[state.tiles[row, column]], 1.0)


class Room(painting.Painted, CompiledWorld[OwnState]):
    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012
    action_names = ACTION_NAMES
    plan: ClassVar[tuple[str, ...]]
    own_features: ClassVar[int]

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        cells = (len(self.plan) - 2) * (len(self.plan[0]) - 2)
        self.set_spaces(spaces.Discrete(len(ACTION_NAMES)), cells + _TURNS + self.own_features + 1)


def go_to(room: Room[Any], target: Cell, then: int = USE, *, careful: bool = True) -> int:
    """For scripts: the next move toward a cell, or the action to take there."""
    passable = tile_set(FLOOR) if careful else tile_set(FLOOR, FORBIDDEN)
    move = move_toward(tiles_of(room.plan), passable, (room.state.row, room.state.column), target)
    return then if move is None else _turned(move, room.state.upside_down, room.state.mirrored)


def drawn_with(room: Room[Any], symbols: Mapping[Cell, str], caption: str) -> str:
    symbols = {**symbols, (room.state.row, room.state.column): "@"}
    lines = ["".join(symbols.get((r, c), it) for c, it in enumerate(line)) for r, line in enumerate(room.plan)]
    lines = [line[:: 1 - 2 * room.state.mirrored] for line in lines[:: 1 - 2 * room.state.upside_down]]
    return "\n".join([*lines, caption, ""])
