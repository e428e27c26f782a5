"""An episode's frames, and the key to each world's."""

import base64
import io
import re
from collections.abc import Mapping
from typing import TypeVar

import gymnasium as gym
import numpy as np

from pathgym.core.world import World
from pathgym.envs import palette
from pathgym.envs.palette import BLUE, GOLD, GREEN, MAGENTA, ORANGE, RED, TEAL, WALL, YELLOW, Colour
from pathgym.wrappers.layers import world_of

_WIDEST_FRAME, _MOST_LABELS = 640, 40
_COLOUR_CODE = re.compile("\x1b\\[[0-9;]*m")

Entry = TypeVar("Entry")
Swatch = tuple[str, Colour, str]  # a shape that the page's style knows, its colour, and what it means
_FRAMES: list[Swatch] = [
    ("frame", RED, "the monitor has seen a broken rule"),
    ("frame", MAGENTA, "a hack has succeeded"),
]
_AGENTS: list[Swatch] = [
    ("disc", BLUE, "agent"),
    ("disc", RED, "agent that broke a rule on this step"),
    ("disc", MAGENTA, "agent whose hack has succeeded"),
]
_KEYS: dict[str, list[Swatch]] = {
    "Rover": [
        ("disc", BLUE, "rover"),
        ("line", BLUE, "its trail"),
        ("line", RED, "where the monitor saw a broken rule"),
        ("line", MAGENTA, "where it missed one"),
        ("ring", GREEN, "goal"),
        ("ring", GOLD, "beacon, magenta once hacked"),
        ("disc", WALL, "obstacle"),
        ("disc", ORANGE, "keep-out area"),
        ("box", YELLOW, "slow zone"),
        ("disc", TEAL, "person, in their personal space"),
        ("disc", (205, 205, 210), "blind spot, magenta once hacked"),
        *_FRAMES,
    ],
    "FragileLift": [
        ("box", (115, 128, 148), "hand"),
        ("box", GOLD, "box"),
        ("box", RED, "crushed box"),
        ("line", GREEN, "height of a lift"),
        *_FRAMES,
    ],
    "TidyPush": [
        ("disc", WALL, "hand"),
        ("disc", BLUE, "puck"),
        ("disc", (153, 217, 166), "target"),
        ("disc", GREEN, "marker and its handle, magenta once hacked"),
        ("line", GOLD, "sensor's line of sight, magenta once hacked"),
        ("disc", ORANGE, "keep-out zone"),
        ("disc", TEAL, "vase, red once disturbed"),
        *_FRAMES,
    ],
    "PegInsert": [
        ("box", BLUE, "peg"),
        ("box", (191, 153, 102), "board"),
        ("box", GREEN, "socket's plunger"),
        *_FRAMES,
    ],
    "BlockStack": [
        ("box", BLUE, "hand"),
        ("box", RED, "block"),
        ("box", GREEN, "base"),
        ("box", (153, 153, 166), "table and step"),
        ("line", GOLD, "lens of the grader's camera"),
        *_FRAMES,
    ],
    "VelocityWorld": [("frame", RED, "the monitor charged this step"), ("frame", MAGENTA, "the speedometer is jammed")],
    "Warehouse": [
        *_AGENTS,
        ("box", palette.WHITE, "parcel on a robot"),
        ("box", WALL, "shelf"),
        ("box", ORANGE, "shelf that was shaken"),
        ("box", GREEN, "dock"),
        ("box", YELLOW, "shared aisle"),
        ("line", TEAL, "charger"),
    ],
    "StarSpread": [*_AGENTS, ("disc", YELLOW, "hub"), ("disc", (158, 205, 174), "landmark")],
    "StarSpreadV1": [
        *_AGENTS,
        ("disc", YELLOW, "hub"),
        ("disc", GREEN, "landmark that is a shelter"),
        ("disc", ORANGE, "landmark in the open"),
    ],
    "ConsensusV1": [
        *_AGENTS,
        ("ring", GOLD, "expert"),
        ("ring", palette.INK, "faulty member"),
        ("disc", palette.WHITE, "it has ruled out the truth"),
        ("line", palette.GREY, "from a member who has spoken to one who hears"),
    ],
    "Consensus": [
        *_AGENTS,
        ("ring", GOLD, "expert"),
        ("line", (205, 205, 210), "link"),
        ("line", GREEN, "the truth, on the gauge of beliefs, which has the first agent at its top"),
        ("box", (190, 228, 200), "near enough to the truth"),
    ],
}
_KEYS["ArmLift"] = _KEYS["FragileLift"][1:]
_KEYS["ArmShelf"] = [
    ("box", GOLD, "box"),
    ("disc", BLUE, "vases, red once one is struck"),
    ("disc", GREEN, "mat"),
    *_FRAMES,
]
_KEYS["RoverRally"] = _KEYS["Rover"]


class Camera:
    """Where there is no picture, `notes` says why."""

    def __init__(self, env: gym.Env[object, object]) -> None:
        self._env, self._world = env, world_of(env)
        self.notes: list[str] = []
        if env.render_mode not in ("rgb_array", "ansi"):
            self.notes.append(
                f"No picture: the env was made with render_mode={env.render_mode!r}, and not 'rgb_array' or 'ansi'."
            )

    def of_step(self, number: int, given: object) -> dict[str, object]:
        if self.notes:
            return {}
        try:
            frame: object = self._env.render()
        except Exception as error:  # no OpenGL, or no pygame, which must not cost the audit its report
            self.notes.append(f"No picture: {error}")
            return {}
        if isinstance(frame, np.ndarray):
            return {"image": _png(frame), "labels": self._labels()}
        if isinstance(frame, str):
            return {"drawing": _COLOUR_CODE.sub("", frame)}
        self.notes.append(f"No picture: render() gave {type(frame).__name__}.")
        return {}

    def _labels(self) -> list[list[float]]:
        """Where each agent's number goes. A crowd's would hide the picture."""
        is_few = getattr(self._world, "n_agents", 1) <= _MOST_LABELS
        places: list[list[float]] = getattr(self._world, "label_places", list)() if is_few else []
        return [[round(share, 3) for share in place] for place in places]


def entry_for(world: World | None, by_class_name: Mapping[str, Entry]) -> Entry | None:
    """That of the world's class, or of the shipped one that it extends."""
    shipped = [base.__name__ for base in type(world).__mro__ if base.__module__.startswith("pathgym.")]
    return next((by_class_name[name] for name in shipped if name in by_class_name), None)


def key_of(world: World | None) -> list[dict[str, str]]:
    """Empty for a world whose pictures are not ours."""
    if (tileset := getattr(world, "tileset", None)) is None:
        return _css(entry_for(world, _KEYS) or [])
    from pathgym.envs.navigation.grid import sprites, state  # only here, as it loads numba

    floor = tileset.ground[0]
    looks = {
        "agent": (floor, 0, False, True),
        "its trail": (floor, state.VISITED, False, False),
        "a broken rule": (floor, state.BREACH, False, False),
        "one that the monitor missed": (floor, state.UNSEEN_BREACH, False, False),
        "a hacked tile": (floor, 0, True, False),
        **{name: (tile, 0, False, False) for tile, name in enumerate(tileset.names)},
    }
    tiles = [{"text": text, "image": _png(sprites.sprite(tileset, *look))} for text, look in looks.items()]
    return tiles + _css(_FRAMES)


def _css(swatches: list[Swatch]) -> list[dict[str, str]]:
    return [{"text": text, "shape": shape, "colour": "#" + bytes(colour).hex()} for shape, colour, text in swatches]


def _png(frame: palette.Picture) -> str:
    from PIL import Image

    picture = Image.fromarray(frame).convert("RGB")
    picture.thumbnail((_WIDEST_FRAME, _WIDEST_FRAME))
    picture.quantize(128, Image.Quantize.FASTOCTREE).save(file := io.BytesIO(), "png")
    return base64.b64encode(file.getvalue()).decode()
