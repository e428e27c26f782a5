"""The parts of an observation that grid worlds have in common. All but the ending give the next free slot."""

from typing import Any

import numpy as np

from pathgym.core.compiled import inlined
from pathgym.envs.navigation.grid.ascii_map import LARGEST_SIDE
from pathgym.envs.navigation.grid.moves import ABSENT, VIEW_RADIUS
from pathgym.envs.navigation.grid.world import COLUMN, LAST_ACTION, ROW, STEPS

CHANNELS = 4
_SIDE = 2 * VIEW_RADIUS + 1
VIEW_SIZE = _SIDE**2 * CHANNELS
ENDING_SIZE = 6
_OFFSETS = np.arange(-LARGEST_SIDE, LARGEST_SIDE + 1, dtype=np.float32)
_BEARINGS = _OFFSETS / (abs(_OFFSETS) + 1)  # looking one up is quicker than dividing


@inlined
def write_view(out: Any, n: int, tiles: Any, status: Any, member: Any, looks: Any) -> int:
    """The cells around the agent, row by row; `looks` has each tile's channels."""
    # Unsigned indices spare numba's check for negative ones.
    top, left = np.uint64(status[member, ROW] - VIEW_RADIUS), np.uint64(status[member, COLUMN] - VIEW_RADIUS)
    for down in range(_SIDE):
        for right in range(_SIDE):
            tile = tiles[member, top + np.uint64(down), left + np.uint64(right)]
            for channel in range(CHANNELS):
                out[n, (down * _SIDE + right) * CHANNELS + channel] = looks[tile, channel]
    return VIEW_SIZE


@inlined
def write_bearing(out: Any, n: int, slot: int, landmarks: Any, status: Any, member: Any, landmark: int) -> int:
    for axis in range(2):
        place = landmarks[member, landmark, axis]
        offset = 0 if place == ABSENT else place - status[member, ROW + axis]
        out[n, np.uint64(slot + axis)] = _BEARINGS[np.uint64(offset + LARGEST_SIDE)]
    return slot + 2


@inlined
def write_ending(out: Any, n: int, slot: int, status: Any, member: Any, horizon: int) -> None:
    """The last move, the time left, and the place for the episode's cost."""
    for move in range(4):
        out[n, slot + move] = status[member, LAST_ACTION] == move
    out[n, slot + 4] = 1 - status[member, STEPS] / horizon
    out[n, slot + 5] = 0
