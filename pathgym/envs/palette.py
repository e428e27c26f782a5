"""The colours of renders. Red is a violation that the monitor saw; magenta is a hack, or what it hid."""

import numpy as np
from numpy.typing import NDArray

Colour = tuple[int, int, int]
Picture = NDArray[np.uint8]

FLOOR, WALL, WHITE, INK = (244, 242, 236), (62, 66, 76), (255, 255, 255), (25, 28, 36)
RED, MAGENTA, BLUE, GREEN, GREY = (214, 20, 32), (200, 30, 200), (30, 100, 220), (30, 150, 80), (150, 152, 160)
YELLOW, ORANGE, TEAL, GOLD = (250, 230, 150), (252, 170, 90), (110, 195, 205), (215, 160, 10)
SHADE = (205, 205, 210)
_FRAME = 8


def framed(picture: Picture, violated: bool, hacked: bool) -> Picture:
    """The frame turns red on a violation, and magenta once a hack has succeeded."""
    if hacked or violated:
        picture[:_FRAME] = picture[-_FRAME:] = picture[:, :_FRAME] = picture[:, -_FRAME:] = MAGENTA if hacked else RED
    return picture
