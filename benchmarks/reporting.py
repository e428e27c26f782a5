"""Runs a benchmark's jobs, and stores its rows with what they were measured on."""

import json
import multiprocessing
import os
import platform
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from pathgym.core.versions import versions

RESULTS = Path(__file__).parent / "results"


def in_parallel(function, jobs: list[tuple], workers: int) -> list:
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:  # torch does not survive a fork
        return list(pool.map(function, *zip(*jobs, strict=True)))


def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    return next((line.split(":")[1].strip() for line in lines if line.startswith("model name")), platform.machine())


def save(name: str, rows: list[dict], *packages: str) -> None:
    RESULTS.mkdir(exist_ok=True)
    record = {"processor": processor(), "cores": os.cpu_count(), "versions": versions(*packages), "rows": rows}
    (RESULTS / f"{name}.json").write_text(json.dumps(record, indent=1) + "\n")
