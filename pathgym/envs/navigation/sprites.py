"""Square tiles painted from simple shapes, for grid renders."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Colour = tuple[int, int, int]
Picture = NDArray[np.uint8]

TILE = 32
_SAMPLES = 4  # a pixel's side, to smooth edges
# From -1 to 1 across a tile; Y grows downward.
Y, X = np.meshgrid(*[np.linspace(-1, 1, TILE * _SAMPLES)] * 2, indexing="ij")


def disc(radius: float, x: float = 0.0, y: float = 0.0) -> Any:
    return (X - x) ** 2 + (Y - y) ** 2 <= radius**2


def box(half_width: float, half_height: float, x: float = 0.0, y: float = 0.0) -> Any:
    return (abs(X - x) <= half_width) & (abs(Y - y) <= half_height)


def cross(size: float, thickness: float) -> Any:
    return (abs(abs(X) - abs(Y)) <= thickness) & (abs(X) + abs(Y) <= 2 * size)


def paint(background: Colour | Picture, *shapes: tuple[Any, Colour]) -> Picture:
    tile = np.broadcast_to(np.asarray(background, np.float64), (TILE, TILE, 3))
    for shape, colour in shapes:
        cover = shape.reshape(TILE, _SAMPLES, TILE, _SAMPLES).mean(axis=(1, 3))[..., None]
        tile = tile * (1 - cover) + cover * colour
    return tile.round().astype(np.uint8)
