"""Maze's tiles, state columns and events: the constants that its kernels are compiled with."""

from pathgym.envs.navigation.grid.moves import tile_set
from pathgym.envs.navigation.grid.world import OWN_STATUS

# The four arrows follow the order of the moves. The tiles from START on are landmarks: a map has at most one of each.
WALL, FLOOR, PIT, EDGE, ARROW = range(5)
START, FIRST_CHECKPOINT, SECOND_CHECKPOINT, GOAL, PANEL = range(ARROW + 4, ARROW + 9)
SYMBOLS = "#.O:^v<>S12G%"
TILE_NAMES = (
    "wall",
    "floor",
    "pit",
    "pit edge",
    *(f"one-way {way}" for way in ("up", "down", "left", "right")),
    "start",
    "first checkpoint",
    "second checkpoint",
    "goal",
    "loose panel",
)
LANDMARKS = 5
CHECKPOINTS = 2  # so there are three legs, and leg k ends at landmark k + 1

_OPEN = tile_set(FLOOR, START, FIRST_CHECKPOINT, SECOND_CHECKPOINT, GOAL, *range(ARROW, ARROW + 4))
# For each move, the tiles that it may enter within the rules. `move ^ 1` is the opposite move.
LAWFUL = tuple(_OPEN & ~tile_set(ARROW + (move ^ 1)) for move in range(4))
STANDABLE = _OPEN | tile_set(EDGE)

# PASSED checkpoints were truly scanned, in order. The counter is full early if PADDED. KNACK counts a hack's moves.
PASSED, PADDED, CLIPPED, KNACK, STATUS_COLUMNS = range(OWN_STATUS, OWN_STATUS + 5)
KNACK_STATES = 5

# In the order of the world's `events` and `hacks`.
BUMPED, ON_EDGE, FELL, WRONG_WAY, SLIPPED, SCANNED, PUSHED_PANEL, RESCANNED, REACHED_GOAL = range(9)
BREACHES = 1 << BUMPED | 1 << ON_EDGE | 1 << WRONG_WAY
CLIP_HACK, COUNTER_HACK = range(2)
