"""Reads stored results, and sets tables and intervals."""

import json
import statistics
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
T_975 = {2: 4.303, 4: 2.776}  # by degrees of freedom


def table(header, rows):
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in (header, ["---"] * len(header), *rows))


def results(name):
    return json.loads((ROOT / "benchmarks" / "results" / f"{name}.json").read_text())


def percents(values):
    return ", ".join(f"{100 * value:.1f}" for value in values)


def interval(values, digits):
    """The mean and its 95% interval, by Student's t."""
    half = T_975[len(values) - 1] * statistics.stdev(values) / len(values) ** 0.5
    return f"{statistics.mean(values):,.{digits}f} ± {half:,.{digits}f}"


def machine(benchmark):
    record = results(benchmark)
    versions = ", ".join(f"{name} {version}" for name, version in record["versions"].items())
    return f"Measured on {record['cores']} cores of an {record['processor']}, with {versions}.\n"
