"""Episode seeds, and the independent random streams derived from them.

The hashes take a Python int or a uint64 array and give the same values for both.
"""

import random
import secrets
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, TypeVar

from pathgym.core import checks

T = TypeVar("T")

FIRST_AUDIT_SEED = 2**62
# Member i of a batch starts from its seed plus i, so runs seeded 0 and 1 would share all but one of their streams.
SEEDS_A_RUN = 2**32
LAST_TRAINING_SEED = 2**30 - 1  # whose episodes are still below an audit's
LAST_SEED = 2**63 - 1  # a vector env's info holds seeds as int64
LAST_GIVEN_SEED = 2**64 - 1  # Minari draws from the whole range
_GOLDEN = 0x9E3779B97F4A7C15
_UINT64 = 2**64 - 1


class Stream(IntEnum):
    NEXT_EPISODE = 1
    INSTANCE = 2
    PLANTING = 3
    POLICY = 4
    DYNAMICS = 5
    FOLDING = 6
    CENSORING = 7


def derive(seed: Any, stream: int) -> Any:
    """Output number `stream` of SplitMix64 (Steele, Lea and Flood, 2014) started from `seed`."""
    mixed = (seed + (_GOLDEN * stream & _UINT64)) & _UINT64
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9 & _UINT64
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB & _UINT64
    return mixed ^ mixed >> 31


def unit_interval(seed: Any, stream: int) -> Any:
    return (derive(seed, stream) >> 11) / 2.0**53


def following_seed(seed: Any) -> Any:
    return derive(seed, int(Stream.NEXT_EPISODE)) >> 2


def episode_seed(given: object, last: int | None) -> int:
    """The seed of the episode that `reset(seed=given)` starts. One too large for an info is hashed into range."""
    if given is not None:
        seed = checks.integer("seed", given, 0, LAST_GIVEN_SEED)
        return seed if seed <= LAST_SEED else int(derive(seed, Stream.FOLDING) >> 2)
    return secrets.randbelow(FIRST_AUDIT_SEED) if last is None else int(following_seed(last))


def policy_seed(seed: int, attempt: int = 0) -> int:
    """The source of a policy's random choices in an episode. Each try of the episode has its own."""
    first = derive(seed, Stream.POLICY)
    return int(derive(first, attempt) if attempt else first)


def narrowed(seed: int) -> int:
    """A seed for a third-party env, many of which take only 32 bits. One that fits is left as it is."""
    return seed if seed < 2**32 else int(derive(seed, Stream.INSTANCE) >> 32)


def instance_seed(seed: Any, num_levels: int | None) -> Any:
    return derive(seed if num_levels is None else seed % num_levels, int(Stream.INSTANCE))


class Draws:
    """Random choices for worlds in plain Python.

    Built on `random()` alone, the one method whose output Python keeps the same between releases.

    Args:
        seed: The same seed gives the same choices.
    """

    def __init__(self, seed: int) -> None:
        self._unit = random.Random(seed).random

    def below(self, count: int) -> int:
        """Draws an integer.

        Args:
            count: How many there are to choose from.

        Returns:
            One from 0 to `count - 1`.
        """
        return int(self._unit() * count)

    def chance(self, probability: float) -> bool:
        """Tosses a weighted coin.

        Args:
            probability: The chance of True.

        Returns:
            True or False.
        """
        return self._unit() < probability

    def choice(self, options: Sequence[T]) -> T:
        """Draws one option.

        Args:
            options: What to choose from.

        Returns:
            One of them, each with the same chance.
        """
        return options[int(self._unit() * len(options))]

    def sample(self, options: Sequence[T], count: int) -> list[T]:
        """Draws several options, none of them twice.

        Args:
            options: What to choose from.
            count: How many to draw.

        Returns:
            Those drawn, in random order.
        """
        left = list(options)
        return [left.pop(int(self._unit() * len(left))) for _ in range(count)]
