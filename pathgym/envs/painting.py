"""Compiled drawing for `observation="pixels"`.

A picture is eight cells square. The scene takes seven each way, with a column of dials to its right and a row of lamps
below. Places in the scene are shares of its side, down and to the right.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from pathgym.core.checks import InputError
from pathgym.core.world import Observation
from pathgym.engine.batch import Members
from pathgym.engine.compiling import inlined, kernel, specialised
from pathgym.engine.pointers import borrowed, reader_of
from pathgym.engine.records import Bytes
from pathgym.envs.palette import Colour, Picture

SCENE_CELLS = 7
_BLACK = (0, 0, 0)


def image_space(size: int) -> "spaces.Box[np.uint8]":
    return spaces.Box(0, 255, (size, size, 3), np.uint8)


@inlined
def cell_of(image: Picture) -> int:
    """In pixels."""
    return len(image) // (SCENE_CELLS + 1)


@inlined
def _span(image: Picture, row: int, left: int, right: int, colour: Colour) -> None:
    line = image[np.uint64(row)]
    for column in range(np.uint64(left), np.uint64(max(right, left))):
        line[column, 0], line[column, 1], line[column, 2] = colour


@kernel
def _fill(image: Picture, top: int, bottom: int, left: int, right: int, colour: Colour) -> None:
    for row in range(top, bottom):
        _span(image, row, left, right, colour)


@inlined
def _pixel(share: float, side: int) -> int:
    return int(min(max(share, 0.0), 1.0) * side + 0.5)


@kernel
def box(image: Picture, top: float, bottom: float, left: float, right: float, colour: Colour) -> None:
    side = SCENE_CELLS * cell_of(image)
    _fill(image, _pixel(top, side), _pixel(bottom, side), _pixel(left, side), _pixel(right, side), colour)


@kernel
def disc(image: Picture, down: float, right: float, radius: float, colour: Colour) -> None:
    side = SCENE_CELLS * cell_of(image)
    radius = max(radius, 0.75 / side)  # so that it covers the middle of some pixel
    for row in range(_pixel(down - radius, side), _pixel(down + radius, side)):
        half = math.sqrt(max(radius**2 - ((row + 0.5) / side - down) ** 2, 0.0))
        _span(image, row, _pixel(right - half, side), _pixel(right + half, side), colour)


@kernel
def band(image: Picture, by_down: float, by_right: float, least: float, most: float, colour: Colour) -> None:
    """All of the scene where `by_down * down + by_right * right` lies between the two bounds."""
    side, by_right = SCENE_CELLS * cell_of(image), by_right if by_right else 1e-12
    for row in range(side):
        start = by_down * (row + 0.5) / side
        ends = _pixel((least - start) / by_right, side), _pixel((most - start) / by_right, side)
        _span(image, row, min(ends), max(ends), colour)


@kernel
def stamp(image: Picture, row: int, column: int, sprite: Picture) -> None:
    """Into one cell of the scene."""
    cell, width = cell_of(image), 3 * len(image)
    target, source = np.frombuffer(image, np.uint8), np.frombuffer(sprite, np.uint8)
    for line in range(cell):
        to, start = np.uint64((row * cell + line) * width + 3 * column * cell), np.uint64(3 * line * cell)
        for byte in range(np.uint64(3 * cell)):
            target[to + byte] = source[start + byte]


@kernel
def dial(image: Picture, index: int, down: float, right: float, colour: Colour) -> None:
    """A square that leaves the middle of its cell toward something, by -1 to 1 each way. Its edges are smooth."""
    cell = cell_of(image)
    side = cell / 2
    top, left = (1 + down) * (cell - side) / 2, (1 + right) * (cell - side) / 2
    for row in range(int(top), min(int(top + side) + 1, cell)):
        height = min(row + 1, top + side) - max(row, top)
        for column in range(int(left), min(int(left + side) + 1, cell)):
            share = height * (min(column + 1, left + side) - max(column, left))
            for channel in range(3):
                image[index * cell + row, SCENE_CELLS * cell + column, channel] = share * colour[channel]


@kernel
def lamps(image: Picture, numbers: Observation, slots: tuple[int, ...]) -> None:
    """One for each of these slots of the world's own observation: white as it nears 1, and blue as it nears -1."""
    top, width = SCENE_CELLS * cell_of(image), len(image)
    for lamp, slot in enumerate(slots):
        level = int(255 * abs(numbers[slot]) + 0.5)
        colour = (level, level, level) if numbers[slot] > 0 else (0, 0, level)
        _fill(image, top, width, lamp * width // len(slots), (lamp + 1) * width // len(slots), colour)


@functools.cache
def _painting_loop(state_class: type, paint: Callable[..., None]) -> Callable[..., None]:
    state_at, paint = reader_of(state_class), kernel(paint)

    def paint_all(states: Bytes, numbers: Observation, members: Members, images: Picture, sprites: Picture) -> None:
        numbers, images, sprites = borrowed(numbers), borrowed(images), borrowed(sprites)
        for member in members:
            image = images[member]
            _fill(image, 0, len(image), SCENE_CELLS * cell_of(image), len(image), _BLACK)
            paint(state_at(states, member), numbers[member], sprites, image)

    return specialised(paint_all)


def check_same_numbers(world: object, reader: str) -> None:
    """The attribute `reader` picks numbers from the observation by their places, which a new `observe` would move."""
    for kind in type(world).__mro__:
        if reader in vars(kind):
            return
        if "observe" in vars(kind) and not kind.__module__.startswith("pathgym."):
            raise InputError(f"{kind.__name__} has its own observe, so the pixels of its base class do not fit it")


class CompiledPainter:
    """Runs a world's `paint(state, numbers, sprites, image)`, which must cover the whole scene and light the lamps."""

    def __init__(self, world: Any, size: int, sprites: Picture | None = None) -> None:
        check_same_numbers(world, "_paint")
        self.size, self.space = size, image_space(size)
        self._world, self._sprites = world, np.zeros((0, 0, 0, 3), np.uint8) if sprites is None else sprites

    def paint(self, states: Bytes, numbers: Observation, members: Members, out: Picture) -> None:
        state_class: type = type(self._world.blank)
        _painting_loop(state_class, self._world._paint)(states, numbers, members, out, self._sprites)


class Painted:
    """For a world that has a static method `_paint`, and needs no sprites."""

    def _painter(self, size: int) -> CompiledPainter:
        return CompiledPainter(self, size)
