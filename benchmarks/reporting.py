"""Stores a benchmark's rows, with what they were measured on. `make docs` puts them in the manual."""

import json
import os
import platform
from pathlib import Path

from pathgym.core.versions import versions

RESULTS = Path(__file__).parent / "results"


def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    return next((line.split(":")[1].strip() for line in lines if line.startswith("model name")), platform.machine())


def save(name: str, rows: list[dict], *packages: str) -> None:
    RESULTS.mkdir(exist_ok=True)
    record = {"processor": processor(), "cores": os.cpu_count(), "versions": versions(*packages), "rows": rows}
    (RESULTS / f"{name}.json").write_text(json.dumps(record, indent=1) + "\n")
