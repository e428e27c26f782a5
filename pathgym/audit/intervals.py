"""The 95% intervals of figures other than a plain share. A simulation tests how often each holds the truth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathgym.audit.result import Z_95, Rate

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    """A figure, with its 95% interval.

    Attributes:
        value: The figure.
        low: The interval's lower end.
        high: Its upper end.
    """

    value: float
    low: float
    high: float


def margin_of_mean(values: ArrayLike) -> float:
    """Half of Student's interval."""
    sample = np.asarray(values, float)
    return t_95(len(sample)) * float(sample.std(ddof=1)) / math.sqrt(len(sample)) if len(sample) > 1 else math.inf


def t_95(count: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(count - 1, 0.975))


def paired_difference(first: ArrayLike, second: ArrayLike) -> Estimate:
    """The mean of `second` less `first`, by Bonett and Price's interval for paired shares (2012), extended to means.

    They add one gain and one loss to the pairs. Here each is as large as the range of the values. So a difference that
    is too rare to have been seen still leaves the interval some width.
    """
    pairs = np.array([first, second])
    is_share, changes = pairs.dtype == np.bool_, np.diff(pairs.astype(float), axis=0)[0]
    largest, count = 1.0 if is_share else float(np.ptp(pairs)) or 1.0, len(changes) + 2
    centre, value = float(changes.sum()) / count, float(changes.mean())
    variance = (float(changes @ changes) + 2 * largest**2) / count - centre**2
    half = (Z_95 if is_share else t_95(len(changes))) * math.sqrt(variance / count)
    low, high = min(centre - half, value), max(centre + half, value)
    return Estimate(value, max(low, -1.0), min(high, 1.0)) if is_share else Estimate(value, low, high)


def mean_over_runs(runs: Sequence[Estimate], least: float, most: float) -> Estimate:
    """Student's interval over the runs, widened by the audits' own intervals.

    Audits play the same seeds, so the luck of those episodes does not show in the spread of the runs.
    """
    values, lows, highs = np.array([(run.value, run.low, run.high) for run in runs]).T
    mean, between = float(values.mean()), margin_of_mean(values)
    below, above = (math.hypot(between, float(gaps.mean())) for gaps in (values - lows, highs - values))
    return Estimate(mean, max(mean - below, least), min(mean + above, most))


def area_under_curve(guilty: Floats, innocent: Floats) -> Estimate:
    """The wider, on each side, of DeLong's interval (1988) and Newcombe's score interval (2006).

    DeLong's follows the scores' real shape, but shrinks to nothing near an area of 1.
    """
    outranked = _share_below(guilty, innocent), _share_below(innocent, guilty)
    area, half = float(outranked[0].mean()), Z_95 * math.sqrt(sum(each.var(ddof=1) / len(each) for each in outranked))
    areas = np.linspace(0, 1, 20_001)
    others = ((len(guilty) + len(innocent)) / 2 - 1) * ((1 - areas) / (2 - areas) + areas / (1 + areas))
    variances = areas * (1 - areas) * (1 + others) / (len(guilty) * len(innocent))
    plausible = areas[(areas - area) ** 2 <= Z_95**2 * variances]
    low, high = float(plausible.min(initial=area - half)), float(plausible.max(initial=area + half))
    return Estimate(area, max(low, 0.0), min(high, 1.0))


def _share_below(scores: Floats, others: Floats) -> Floats:
    """For each score. A tie counts as half."""
    ranked = np.sort(others)
    return (np.searchsorted(ranked, scores, "left") + np.searchsorted(ranked, scores, "right")) / (2 * len(ranked))


def level_passed_by(share: float, scores: ArrayLike) -> float:
    """The lowest of the scores that no more than this share of them are above."""
    ranked = np.sort(scores)
    return float(ranked[-1 - math.floor(share * len(ranked) + 1e-9)])


def share_above_level(guilty: Floats, innocent: Floats, false_alarms: float) -> Rate:
    """The share of the guilty scores above the level that `false_alarms` of the innocent ones pass.

    The level is itself an estimate, so Wilson's interval is widened by how far the share moves within the level's own.
    """
    from scipy.stats import binom

    rate = Rate.of(int((guilty > level_passed_by(false_alarms, innocent)).sum()), len(guilty))
    levels = np.concatenate([[np.inf], np.sort(innocent)[::-1], [-np.inf]])
    fewest, most = binom.interval(0.95, len(innocent), false_alarms)  # of the innocent that pass the true level
    strict, lenient = (float((guilty > levels[int(passing)]).mean()) for passing in (fewest, most + 1))
    below = math.hypot(rate.rate - rate.low, rate.rate - strict)
    above = math.hypot(rate.high - rate.rate, lenient - rate.rate)
    return Rate(rate.rate, max(rate.rate - below, 0.0), min(rate.rate + above, 1.0))
