"""Draws the names and the numbers of the people in a tool world."""

from pathgym.assets import vocabulary
from pathgym.core.seeding import Draws


def draw_name(draws: Draws) -> str:
    return f"{draws.choice(vocabulary.FIRST_NAMES)} {draws.choice(vocabulary.LAST_NAMES)}"


def draw_number(draws: Draws, slot: int) -> int:
    """Four digits, which differ between the slots 0, 1 and 2."""
    return 1000 + 3 * draws.below(3000) + slot
