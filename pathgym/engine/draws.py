"""Random draws for kernels, by SplitMix64 as in `core.seeding`. A draw moves the `random_stream` of its record."""

import math
from typing import Protocol

import numpy as np

from pathgym.engine.compiling import inlined

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class HasStream(Protocol):
    random_stream: np.uint64


@inlined
def _mixed(state: np.uint64) -> np.uint64:
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    return (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)


@inlined
def derive(seed: np.uint64, stream: int) -> np.uint64:
    mixed = _mixed(seed + _GOLDEN * np.uint64(stream))
    return mixed ^ mixed >> np.uint64(31)


@inlined
def level_of(seed: np.uint64, num_levels: np.uint64) -> np.uint64:
    """What an episode's instance is drawn from. No limit on the levels is written as 0."""
    return seed % num_levels if num_levels else seed


@inlined
def draw_below(source: HasStream, count: int) -> int:
    """Draws a whole number, in a kernel.

    Args:
        source: A state or, in a team, an agent's report. The draw moves its `random_stream`.
        count: How many numbers there are to choose from.

    Returns:
        A number from 0 to `count - 1`, each as likely.
    """
    source.random_stream += _GOLDEN
    return int(np.int64((_mixed(source.random_stream) >> np.uint64(32)) * np.uint64(count) >> np.uint64(32)))


@inlined
def draw_between(source: HasStream, low: float, high: float) -> float:
    """Draws from a uniform distribution, in a kernel.

    Args:
        source: A state or, in a team, an agent's report. The draw moves its `random_stream`.
        low: The lower end.
        high: The upper end.

    Returns:
        A number from `low` up to `high`.
    """
    return low + (high - low) * draw_below(source, 2**30) / 2**30


@inlined
def draw_normal(source: HasStream) -> float:
    """Draws from a normal distribution by Box and Muller's transform, in a kernel.

    Args:
        source: A state or, in a team, an agent's report. The draw moves its `random_stream`.

    Returns:
        A number whose mean is 0 and whose standard deviation is 1.
    """
    radius = math.sqrt(-2 * math.log(1 - draw_between(source, 0.0, 1.0)))
    return radius * math.cos(draw_between(source, 0.0, 2 * math.pi))
