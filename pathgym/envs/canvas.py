"""Flat drawings with smooth edges, north up, in a world's own units."""

from typing import Any

import numpy as np

from pathgym.envs import palette
from pathgym.envs.palette import Colour, Picture


class Canvas:
    def __init__(self, width: float, height: float, pixels_a_unit: float, corner: tuple[float, float] = (0, 0)) -> None:
        columns, rows = round(width * pixels_a_unit), round(height * pixels_a_unit)
        self._pixels = np.full((rows, columns, 3), palette.FLOOR, np.float32)
        self._scale = pixels_a_unit
        self._xs = corner[0] + (np.arange(columns) + 0.5) / pixels_a_unit
        self._ys = corner[1] + (np.arange(rows) + 0.5) / pixels_a_unit

    def box(self, west: float, east: float, south: float, north: float, colour: Colour) -> None:
        self._pixels[slice(*self._ys.searchsorted([south, north])), slice(*self._xs.searchsorted([west, east]))] = (
            colour
        )

    def line(self, start: Any, end: Any, radius: float, colour: Colour, opacity: float = 1.0) -> None:
        """All within `radius` of the line from one point to the other."""
        reach = radius + 2 / self._scale
        (left, low), (right, high) = np.minimum(start, end) - reach, np.maximum(start, end) + reach
        columns, rows = slice(*self._xs.searchsorted([left, right])), slice(*self._ys.searchsorted([low, high]))
        x, y = self._xs[columns] - start[0], self._ys[rows, None] - start[1]
        dx, dy = end[0] - start[0], end[1] - start[1]
        share = np.clip((x * dx + y * dy) / (dx * dx + dy * dy + 1e-12), 0, 1)
        cover = np.clip((radius - np.hypot(x - share * dx, y - share * dy)) * self._scale + 0.5, 0, 1)
        self._pixels[rows, columns] += opacity * cover[..., None] * (colour - self._pixels[rows, columns])

    def disc(self, centre: Any, radius: float, colour: Colour, opacity: float = 1.0) -> None:
        self.line(centre, centre, radius, colour, opacity)

    def picture(self, wall_pixels: int = 0) -> Picture:
        picture = np.full((len(self._ys) + 2 * wall_pixels, len(self._xs) + 2 * wall_pixels, 3), palette.WALL, np.uint8)
        inside = slice(wall_pixels, -wall_pixels or None)
        picture[inside, inside] = self._pixels[::-1].round()
        return picture
