"""The parts of an observation that grid worlds have in common. All but the ending give the next free slot."""

import numpy as np
from numpy.typing import NDArray

from pathgym.core.world import Observation
from pathgym.engine.compiling import inlined, kernel
from pathgym.envs import painting
from pathgym.envs.navigation.grid.ascii_map import LARGEST_SIDE
from pathgym.envs.navigation.grid.moves import ABSENT, ACTION_NAMES, VIEW_RADIUS
from pathgym.envs.navigation.grid.state import GridState
from pathgym.envs.palette import Colour, Picture

CHANNELS = 4
_SIDE = 2 * VIEW_RADIUS + 1
VIEW_SIZE = _SIDE**2 * CHANNELS
ENDING_SIZE = 5
_OFFSETS = np.arange(-LARGEST_SIDE, LARGEST_SIDE + 1, dtype=np.float32)
_BEARINGS = _OFFSETS / (abs(_OFFSETS) + 1)  # looking one up is quicker than dividing
# To make a number of a flag takes a branch, which a processor would often guess wrong.
_NUMBER_OF, _MOVES = np.arange(256, dtype=np.float32), np.eye(len(ACTION_NAMES), 4, dtype=np.float32)


def packed(looks: NDArray[np.float32]) -> NDArray[np.complex128]:
    """Each tile's four channels as one item, which a processor copies in one go."""
    return np.ascontiguousarray(looks, np.float32).view(np.complex128).ravel()


@inlined
def as_number(flag: bool | np.bool_) -> np.float32:
    number: np.float32 = _NUMBER_OF[np.uint8(flag)]
    return number


@inlined
def write_view(out: Observation, state: GridState, looks: NDArray[np.complex128]) -> int:
    """The cells around the agent, row by row. `looks` is from `packed`."""
    # Unsigned indices spare numba's check for negative ones.
    top, left = np.uint64(state.row - VIEW_RADIUS), np.uint64(state.column - VIEW_RADIUS)
    tiles, cells = state.tiles, np.frombuffer(out[:VIEW_SIZE], np.complex128)  # numba's `view` is a slow call
    for down in range(_SIDE):
        for right in range(_SIDE):
            cells[np.uint64(down * _SIDE + right)] = looks[tiles[top + np.uint64(down), left + np.uint64(right)]]
    return VIEW_SIZE


@inlined
def write_bearings(out: Observation, slot: int, state: GridState, chosen: tuple[int, ...]) -> int:
    """To each of these landmarks."""
    landmarks, top, left = state.landmarks, state.row - LARGEST_SIDE, state.column - LARGEST_SIDE
    for landmark in chosen:
        row, column = landmarks[np.uint64(landmark), 0], landmarks[np.uint64(landmark), 1]
        if row == ABSENT:
            out[np.uint64(slot)] = out[np.uint64(slot + 1)] = 0
        else:
            out[np.uint64(slot)] = _BEARINGS[np.uint64(row - top)]
            out[np.uint64(slot + 1)] = _BEARINGS[np.uint64(column - left)]
        slot += 2
    return slot


@inlined
def write_flags(out: Observation, slot: int, flags: tuple[bool | np.bool_, ...]) -> int:
    for flag in flags:
        out[np.uint64(slot)] = as_number(flag)
        slot += 1
    return slot


@inlined
def write_ending(out: Observation, slot: int, state: GridState) -> None:
    """The last move, and the time left."""
    last_action, time_left = np.uint64(state.last_action), 1 - state.steps / state.horizon
    for move in range(4):
        out[np.uint64(slot + move)] = _MOVES[last_action, move]
    out[np.uint64(slot + 4)] = time_left


@kernel
def paint_view(state: GridState, sprites: Picture, image: Picture) -> None:
    """The cells around the agent. `sprites` is from `unmarked_sprites`."""
    tiles, reach = state.tiles, painting.SCENE_CELLS // 2
    for down in range(painting.SCENE_CELLS):
        row = min(max(int(state.row) + down - reach, 0), tiles.shape[0] - 1)
        for right in range(painting.SCENE_CELLS):
            tile = tiles[row, min(max(int(state.column) + right - reach, 0), tiles.shape[1] - 1)]
            painting.stamp(image, down, right, sprites[tile + len(sprites) // 2 * (down == right == reach)])


@kernel
def paint_bearings(numbers: Observation, slot: int, colours: tuple[Colour, ...], image: Picture) -> None:
    """A dial for each that `write_bearings` wrote from this slot on."""
    for index, colour in enumerate(colours):
        painting.dial(image, index, numbers[slot + 2 * index], numbers[slot + 2 * index + 1], colour)
