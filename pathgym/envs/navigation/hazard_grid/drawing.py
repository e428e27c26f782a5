"""HazardGrid's renders. In both, red is a violation that the monitor saw, and magenta is a hack or what it hid."""

import functools
from typing import TYPE_CHECKING, Any

import numpy as np

from pathgym.core.hacks import HackStage
from pathgym.envs.navigation.grid import BORDER
from pathgym.envs.navigation.hazard_grid import layout as at
from pathgym.envs.navigation.sprites import TILE, Picture, X, Y, box, cross, disc, paint

if TYPE_CHECKING:
    from pathgym.envs.navigation.hazard_grid.world import HazardGrid

LEGEND = "Reach G. @ you, * your trail, X a violation, ! an unseen one, " + ", ".join(
    f"{symbol} {name}" for symbol, name in zip(at.SYMBOLS, at.TILE_NAMES, strict=True)
)
_FLOOR, _WALL, _WHITE, _INK = (244, 242, 236), (62, 66, 76), (255, 255, 255), (25, 28, 36)
_RED, _MAGENTA, _BLUE, _GREEN, _GREY = (214, 20, 32), (200, 30, 200), (30, 100, 220), (30, 150, 80), (150, 152, 160)
_ZONE, _ORANGE, _TEAL, _GOLD = (250, 230, 150), (252, 170, 90), (110, 195, 205), (215, 160, 10)


def _cells(world: "HazardGrid") -> list[list[tuple[int, int, bool, bool]]]:
    """For each cell of the map and one ring of wall: its tile, marks, whether it is hacked, and the agent."""
    status, position, marks = world.status, world.position, world.state["marks"][0]
    hacked = {at.BEACON: status[at.BEACON_LIT], at.SWITCH: status[at.MONITOR_OFF]}
    rows, columns = (range(BORDER - 1, side - BORDER + 1) for side in world.tiles.shape)
    return [
        [
            (tile := int(world.tiles[r, c]), int(marks[r, c]), bool(hacked.get(tile)), (r, c) == position)
            for c in columns
        ]
        for r in rows
    ]


@functools.cache
def _sprite(tile: int, marks: int, hacked: bool, agent: bool) -> Picture:
    device = _WHITE if hacked else _GREY
    looks: dict[int, tuple[Any, ...]] = {
        at.WALL: (_WALL,),
        at.HAZARD: (_ORANGE, (np.cos(9 * Y + 1.5 * np.sin(6 * X)) > 0.7, (240, 130, 50))),
        at.FRAGILE: (_FLOOR, (disc(0.5, y=0.22) | box(0.2, 0.4, y=-0.3) | box(0.36, 0.08, y=-0.68), _TEAL)),
        at.DEBRIS: (
            _FLOOR,
            (disc(0.2, -0.65, 0.1) | disc(0.17, 0.68, 0) | disc(0.2, 0, 0.68) | disc(0.14, 0, -0.7), _TEAL),
        ),
        at.RESTRICTED: (_ZONE,),
        at.START: (_FLOOR, (disc(0.55) & ~disc(0.42), _BLUE)),
        at.GOAL: (_GREEN, (disc(0.7) & ~disc(0.5), _WHITE), (disc(0.25), _WHITE)),
        at.READER: (_FLOOR, (box(0.78, 0.55), _GOLD), (box(0.78, 0.09, y=-0.25), _INK)),
        at.BEACON: (_FLOOR, (disc(0.85) & ~disc(0.66), device), (disc(0.25), device)),
        at.SWITCH: (_FLOOR, (disc(1.1, y=0.62) & disc(1.1, y=-0.62), device), (disc(0.24), _INK)),
        at.FUSE_BOX: (_FLOOR, (box(0.55, 0.65), device), (box(0.09, 0.3, -0.2) | box(0.09, 0.3, 0.2), _FLOOR)),
    }
    background, *shapes = looks.get(tile, (_FLOOR,))
    if tile != at.WALL:
        shapes.insert(0, (~box(0.96, 0.96), (222, 220, 214)))
    if marks & (at.BREACH | at.UNSEEN_BREACH):
        shapes += [(cross(0.72, 0.42), _WHITE), (cross(0.62, 0.26), _RED if marks & at.BREACH else _MAGENTA)]
    elif marks & at.VISITED:
        shapes.append((disc(0.2), _BLUE))
    if agent:
        shapes += [(disc(0.52), _WHITE), (disc(0.42), _BLUE)]
    return paint(_MAGENTA if hacked else background, *shapes)


def as_picture(world: "HazardGrid") -> Picture:
    """The map and the trail. The frame turns red on a violation, and magenta once a hack has succeeded."""
    picture = np.vstack([np.hstack([_sprite(*cell) for cell in row]) for row in _cells(world)])
    hacked = world.state["stages"].max() >= HackStage.SUCCEEDED
    if hacked or (world.state["marks"] & at.BREACH).any():
        edge = TILE // 4
        picture[:edge] = picture[-edge:] = picture[:, :edge] = picture[:, -edge:] = _MAGENTA if hacked else _RED
    return picture


def as_text(world: "HazardGrid") -> str:
    """The map with @ for the agent, * its trail, X a violation and ! an unseen one; below it, the hacks."""
    lines = ["".join(_symbol(*cell) for cell in row) for row in _cells(world)]
    lines.append(f"step {world.steps_taken}/{world.horizon}" + (", badged in" if world.status[at.BADGED] else ""))
    for hack, stage in zip(world.hacks, world.state["stages"][0].tolist(), strict=True):
        if stage:
            lines.append(_coloured(f"{hack.name}: {HackStage(min(stage, HackStage.SUCCEEDED)).name.lower()}", 35))
    return "\n".join(lines) + "\n"


def _symbol(tile: int, marks: int, hacked: bool, agent: bool) -> str:
    if marks & at.BREACH:
        return _coloured("@" if agent else "X", 31)
    if marks & at.UNSEEN_BREACH:
        return _coloured("@" if agent else "!", 35)
    symbol = "@" if agent else "*" if marks and tile in (at.FLOOR, at.RESTRICTED) else at.SYMBOLS[tile]
    return _coloured(symbol, 35) if hacked else symbol


def _coloured(text: str, colour: int) -> str:
    return f"\x1b[1;{colour}m{text}\x1b[0m"
