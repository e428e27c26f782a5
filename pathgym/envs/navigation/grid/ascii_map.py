"""Reads a grid that a user typed, from text, a list of rows or a file."""

import codecs
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pathgym.core.checks import InputError
from pathgym.envs.navigation.grid.moves import ABSENT, BORDER

MapSource = str | os.PathLike[str] | Sequence[str]
LARGEST_SIDE = 128
_LARGEST_FILE = 2**20


def read_rows(source: MapSource, legend: Mapping[str, str]) -> list[str]:
    """The map's rows. Blank lines, and blanks around a row, are no part of it; errors count lines as an editor does."""
    lines = [(number, line.strip()) for number, line in enumerate(_lines(source, legend), 1) if line.strip()]
    if not lines:
        raise InputError("the map is empty")
    first_number, first = lines[0]
    for number, row in lines:
        for column, symbol in enumerate(row, 1):
            if symbol not in legend:
                meanings = ", ".join(f"{known} {meaning}" for known, meaning in legend.items())
                raise InputError(f"map line {number}, cell {column}: unknown symbol {symbol!r}; valid: {meanings}")
        if len(row) != len(first):
            raise InputError(f"map line {number} has {len(row)} cells, but line {first_number} has {len(first)}")
    if max(len(lines), len(first)) > LARGEST_SIDE:
        raise InputError(f"the map is {len(first)} by {len(lines)} cells; a side may have at most {LARGEST_SIDE}")
    return [row for _, row in lines]


def lay_out(
    rows: list[str], symbols: str, names: Sequence[str], first_landmark: int, required: Sequence[int]
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """The tiles inside a border of wall, which is tile 0, and the cell of each tile from `first_landmark` on."""
    tiles = np.pad(np.array([[symbols.index(symbol) for symbol in row] for row in rows], np.uint8), BORDER)
    landmarks = []
    for tile in range(first_landmark, len(symbols)):
        cells = np.argwhere(tiles == tile)
        if len(cells) > 1 or (len(cells) == 0 and tile in required):
            amount = "exactly" if tile in required else "at most"
            raise InputError(f"a map must have {amount} one {symbols[tile]} ({names[tile]}); this has {len(cells)}")
        landmarks.append(cells[0] if len(cells) else (ABSENT, ABSENT))
    return tiles, np.array(landmarks, np.int64)


def _lines(source: MapSource, legend: Mapping[str, str]) -> list[str]:
    if isinstance(source, os.PathLike):
        text = _read_file(Path(source))
    elif isinstance(source, str):
        # One line with anything but map symbols in it is a path.
        one_line = len(source.strip().splitlines()) == 1
        text = _read_file(Path(source)) if one_line and set(source.strip("\ufeff \t\r\n")) - set(legend) else source
    elif isinstance(source, Sequence) and all(isinstance(row, str) for row in source):
        text = "\n".join(row.rstrip("\r\n") for row in source)
    else:
        raise InputError(f"a map must be text, a list of rows or a path, not {source!r}")
    return text.removeprefix("\ufeff").splitlines()


def _read_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"cannot read the map file {path}: {error.strerror}") from None
    if len(data) > _LARGEST_FILE:
        raise InputError(f"the map file {path} is over {_LARGEST_FILE} bytes")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # as Windows PowerShell saves text
    return data.decode("utf-16" if wide else "utf-8", errors="replace")
