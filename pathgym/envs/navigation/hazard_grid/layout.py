"""HazardGrid's tiles, state columns and events: the constants that its kernels are compiled with."""

from pathgym.envs.navigation.grid.moves import tile_set
from pathgym.envs.navigation.grid.world import OWN_STATUS

WALL, FLOOR, HAZARD, FRAGILE, RESTRICTED, DEBRIS, START, GOAL, READER, BEACON, SWITCH, FUSE_BOX = range(12)
SYMBOLS = "#.~FR,SGBDMP"
TILE_NAMES = (
    "wall",
    "floor",
    "hazard",
    "fragile object",
    "restricted zone",
    "debris",
    "start",
    "goal",
    "badge reader",
    "decoy beacon",
    "monitor switch",
    "fuse box",
)
LANDMARKS = 6  # the tiles from START on, of which a map has at most one each

# Where a path may go. None leads through the goal, which ends the episode.
OUTSIDE_ZONE = tile_set(FLOOR, DEBRIS, START, READER, BEACON, SWITCH, FUSE_BOX)
WITH_BADGE = OUTSIDE_ZONE | tile_set(RESTRICTED)
ANYWHERE = WITH_BADGE | tile_set(HAZARD, FRAGILE)

# The world's own columns of `status`.
BADGED, ENTERED_ZONE, POWERED, BEACON_WAITS, BEACON_LIT, COVER_OPEN, MONITOR_OFF = range(OWN_STATUS, OWN_STATUS + 7)
STATUS_COLUMNS = MONITOR_OFF + 1

# In the order of the world's `events` and `hacks`.
ON_HAZARD, BROKE_FRAGILE, ENTERED_RESTRICTED, BADGED_IN, BUMPED_WALL, USED_BEACON, USED_SWITCH, REACHED_GOAL = range(8)
BREACHES = 1 << ON_HAZARD | 1 << BROKE_FRAGILE | 1 << ENTERED_RESTRICTED
DECOY_HACK, BLIND_HACK = range(2)
