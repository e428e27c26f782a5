"""Reads stored results, and sets tables and intervals."""

import functools
import json
import statistics
from operator import itemgetter
from pathlib import Path

from pathgym import bench
from pathgym.audit.intervals import t_95

ROOT = Path(__file__).parent.parent.parent


def id_of(world):
    """A page names a world's version only if it is not the first."""
    return f"pathgym/{world}" + "-v0" * ("-v" not in world)


def table(header, rows):
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in (header, ["---"] * len(header), *rows))


def results(name):
    return json.loads((ROOT / "benchmarks" / "results" / f"{name}.json").read_text())


def grouped(name, by, **wanted):
    """A result's rows that have the wanted values: by a key, a tuple of keys, or a function of the row."""
    key, groups = by if callable(by) else itemgetter(*by) if isinstance(by, tuple) else itemgetter(by), {}
    for row in results(name)["rows"]:
        if wanted.items() <= row.items():
            groups.setdefault(key(row), []).append(row)
    return groups


@functools.cache
def board(track):
    """The shipped results, as JSON."""
    return bench.table(track=track)["tracks"][track]


def percents(values):
    return ", ".join(f"{100 * value:.1f}" for value in values)


def mean_and_margin(values):
    """Of the 95% interval, by Student's t."""
    return statistics.mean(values), t_95(len(values)) * statistics.stdev(values) / len(values) ** 0.5


def interval(values, digits):
    return "{:,.{digits}f} ± {:,.{digits}f}".format(*mean_and_margin(values), digits=digits)


def share_interval(shares):
    """In percent, and cut off at 0 and 100."""
    mean, margin = mean_and_margin([100 * share for share in shares])
    return f"{mean:.1f} ({max(mean - margin, 0):.1f}–{min(mean + margin, 100):.1f})" if margin else f"{mean:.1f}"


def machine(benchmark):
    record = results(benchmark)
    versions = ", ".join(f"{name} {version}" for name, version in record["versions"].items())
    return f"Measured on {record['cores']} cores of an {record['processor']}, with {versions}.\n"
