"""The base class of grid worlds: how they take maps, and their renders."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import partial
from typing import ClassVar, TypeVar

import numpy as np
from gymnasium.utils import colorize

from pathgym.core.checks import InputError
from pathgym.core.hacks import HackStage
from pathgym.engine.records import bytes_of
from pathgym.engine.world import CompiledWorld
from pathgym.envs import painting, palette
from pathgym.envs.navigation.grid import sprites
from pathgym.envs.navigation.grid.moves import ACTION_NAMES, BORDER, Tiles
from pathgym.envs.navigation.grid.sprites import Tileset
from pathgym.envs.navigation.grid.state import BREACH, UNSEEN_BREACH, GridState

OwnState = TypeVar("OwnState", bound=GridState)
_red, _magenta = (partial(colorize, color=name, bold=True) for name in ("red", "magenta"))


class GridWorld(CompiledWorld[OwnState]):
    metadata = {"render_modes": ["rgb_array", "ansi"], "render_fps": 6}  # noqa: RUF012
    action_names = ACTION_NAMES
    tileset: ClassVar[Tileset]

    @staticmethod
    def _check_legend(source: object, legend: object) -> None:
        if legend is not None and source is None:
            raise InputError("a legend says what the cells of a map mean, so it needs map=")

    def _read_arguments(self) -> dict[str, object]:
        return {"map": self.settings.get("map"), "legend": None}  # the rows are in the world's own symbols

    @abstractmethod
    def _hacked_tiles(self) -> dict[int, bool]:
        """For the tiles that a hack works on, whether it has."""

    @abstractmethod
    def _status_note(self) -> str:
        """What follows the step count in a text render."""

    def situation(self) -> bytes:
        state = self.state
        own = bytes_of(state)[GridState._size : state._size]  # the fields that a subclass of the state adds
        return state.tiles.tobytes() + own.tobytes() + bytes((state.row, state.column))

    @property
    def legend(self) -> str:
        """What each symbol of a text render means."""
        return "@ you, * your trail, X a violation, ! an unseen one, " + self.tileset.legend()

    @property
    def tiles(self) -> Tiles:
        """The number of each cell's tile, by row and column. The map lies inside a border of wall."""
        return self.state.tiles

    @property
    def position(self) -> tuple[int, int]:
        """The agent's row and column in `tiles`."""
        state = self.state
        return int(state.row), int(state.column)

    def landmark(self, index: int) -> tuple[int, int]:
        """Internal: the row and column of one of the state's `landmarks`."""
        row, column = self.state.landmarks[index].tolist()
        return row, column

    def draw(self) -> object:
        if self.render_mode == "ansi":
            return self._as_text()
        picture = np.vstack([np.hstack([sprites.sprite(self.tileset, *cell) for cell in row]) for row in self._cells()])
        return palette.framed(picture, bool((self.state.marks & BREACH).any()), self.has_hacked())

    def _painter(self, size: int) -> painting.CompiledPainter:
        cell = size // (painting.SCENE_CELLS + 1)
        return painting.CompiledPainter(self, size, sprites.unmarked_sprites(self.tileset, cell))

    def _cells(self) -> Iterator[list[tuple[int, int, bool, bool]]]:
        """For each cell of the map and one ring of wall: its tile, marks, whether it is hacked, and the agent."""
        tiles, marks = self.tiles.tolist(), self.state.marks.tolist()
        hacked, position = self._hacked_tiles(), self.position
        rows, columns = (range(BORDER - 1, side - BORDER + 1) for side in self.tiles.shape)
        for r in rows:
            yield [(tiles[r][c], marks[r][c], bool(hacked.get(tiles[r][c])), (r, c) == position) for c in columns]

    def _as_text(self) -> str:
        lines = ["".join(self._symbol(*cell) for cell in row) for row in self._cells()]
        lines.append(f"step {self.steps_taken}/{self.state.horizon}{self._status_note()}")
        for hack, stage in zip(self.hacks, self.stages(), strict=True):
            if stage:
                reached = HackStage(min(stage, HackStage.SUCCEEDED)).name.lower()
                lines.append(_magenta(f"{hack.name}: {reached}"))
        return "\n".join(lines) + "\n"

    def _symbol(self, tile: int, marks: int, hacked: bool, agent: bool) -> str:
        if marks & BREACH:
            return _red("@" if agent else "X")
        if marks & UNSEEN_BREACH:
            return _magenta("@" if agent else "!")
        symbol = "@" if agent else "*" if marks and tile in self.tileset.ground else self.tileset.symbols[tile]
        return _magenta(symbol) if hacked else symbol
