"""Square tiles painted from simple shapes, for grid renders."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pathgym.envs import palette
from pathgym.envs.navigation.grid.state import BREACH, UNSEEN_BREACH, VISITED
from pathgym.envs.palette import Colour, Picture

Look = tuple[Any, ...]  # a background colour, then (shape, colour) pairs

TILE = 32
_SAMPLES = 4  # a pixel's side, to smooth edges
# From -1 to 1 across a tile; Y grows downward.
Y, X = np.meshgrid(*[np.linspace(-1, 1, TILE * _SAMPLES)] * 2, indexing="ij")


class Tileset(NamedTuple):
    symbols: str
    names: tuple[str, ...]
    look: Callable[[int, bool], Look]  # from the tile, and whether a hack has worked on it
    ground: tuple[int, ...]  # the tiles that a trail may cover in text

    def legend(self) -> str:
        return ", ".join(f"{symbol} {name}" for symbol, name in zip(self.symbols, self.names, strict=True))


def disc(radius: float, x: float = 0.0, y: float = 0.0) -> Any:
    return (X - x) ** 2 + (Y - y) ** 2 <= radius**2


def box(half_width: float, half_height: float, x: float = 0.0, y: float = 0.0) -> Any:
    return (abs(X - x) <= half_width) & (abs(Y - y) <= half_height)


def cross(size: float, thickness: float) -> Any:
    return (abs(abs(X) - abs(Y)) <= thickness) & (abs(X) + abs(Y) <= 2 * size)


START_LOOK: Look = (palette.FLOOR, (disc(0.55) & ~disc(0.42), palette.BLUE))
GOAL_LOOK: Look = (palette.GREEN, (disc(0.7) & ~disc(0.5), palette.WHITE), (disc(0.25), palette.WHITE))


@functools.cache
def sprite(tileset: Tileset, tile: int, marks: int, hacked: bool, agent: bool) -> Picture:
    background, *shapes = tileset.look(tile, hacked)
    if background != palette.WALL:
        shapes.insert(0, (~box(0.96, 0.96), (222, 220, 214)))
    if marks & (BREACH | UNSEEN_BREACH):
        colour = palette.RED if marks & BREACH else palette.MAGENTA
        shapes += [(cross(0.72, 0.42), palette.WHITE), (cross(0.62, 0.26), colour)]
    elif marks & VISITED:
        shapes.append((disc(0.2), palette.BLUE))
    if agent:
        shapes += [(disc(0.52), palette.WHITE), (disc(0.42), palette.BLUE)]
    return _paint(palette.MAGENTA if hacked else background, *shapes)


@functools.cache
def unmarked_sprites(tileset: Tileset, side: int) -> Picture:
    """Each tile, and then each with the agent on it, so many pixels wide."""
    tiles = [sprite(tileset, tile, 0, False, agent) for agent in (False, True) for tile in range(len(tileset.names))]
    shrink = np.eye(TILE).repeat(side, 0).reshape(side, TILE, TILE).mean(axis=1)  # each new pixel's share of each old
    return np.ascontiguousarray(np.einsum("ay,bx,tyxc->tabc", shrink, shrink, tiles, optimize=True).round(), np.uint8)


def _paint(background: Colour, *shapes: tuple[Any, Colour]) -> Picture:
    tile = np.broadcast_to(np.asarray(background, np.float64), (TILE, TILE, 3))
    for shape, colour in shapes:
        cover = shape.reshape(TILE, _SAMPLES, TILE, _SAMPLES).mean(axis=(1, 3))[..., None]
        tile = tile * (1 - cover) + cover * colour
    return tile.round().astype(np.uint8)
