"""Runs a benchmark's jobs, and stores its rows with what they were measured on."""

import argparse
import json
import os
import platform
import re
from collections.abc import Callable
from pathlib import Path

from pathgym.core.files import make_folder, write_text
from pathgym.core.versions import versions
from pathgym.core.workers import run_jobs

RESULTS = Path(__file__).parent / "results"


def in_parallel(function, jobs: list[tuple], workers: int) -> list:
    return list(run_jobs(lambda number: function(*jobs[number]), range(len(jobs)), workers))


def resumable(function: Callable[..., dict], folder: Path) -> Callable[..., dict]:
    """The function, with each result kept in a file under its arguments, so that it is never worked out twice."""
    journal = make_folder(folder) / f"{function.__name__}.jsonl"
    lines = journal.read_text().splitlines(keepends=True) if journal.exists() else []
    journal.write_text(whole := "".join(line for line in lines if line.endswith("\n")))
    known = dict(map(json.loads, whole.splitlines()))

    def looked_up(*arguments) -> dict:
        if (key := json.dumps(arguments, sort_keys=True)) not in known:
            known[key] = function(*arguments)
            with journal.open("a") as file:
                print(json.dumps([key, known[key]]), file=file)
        return known[key]

    return looked_up


def run_parts(description: str, runs: str, *parts: Callable[[Path, int], None], **named: Callable) -> None:
    """The command line of a benchmark whose parts each take the folder of its runs and the number of workers.

    A name also stands for all the parts that begin with it, as "hard" does for "hard_Maze".
    """
    by_name = {part.__name__: part for part in parts} | named
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", default=list(by_name), help=", ".join(by_name))
    parser.add_argument("--runs", type=Path, default=Path("runs", runs), help="what is finished there is used again")
    parser.add_argument("--workers", type=int, default=2)
    options, chosen = parser.parse_args(), []
    for asked in options.parts:
        prefix = asked.replace("-", "_") + "_"
        found = [asked] if asked in by_name else [name for name in by_name if f"{name}_".startswith(prefix)]
        chosen += found or parser.error(f"unknown part {asked!r}; valid: {', '.join(by_name)}")
    for name in chosen:
        by_name[name](options.runs, options.workers)


def peak_mebibytes() -> float:
    """Linux's own figure for this process, since `getrusage` would include its parent's peak."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 2**10


def processor() -> str:
    """With its family and model, since virtual machines give one name to processors that round differently."""
    cpuinfo = Path("/proc/cpuinfo")
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", cpuinfo.read_text(), re.MULTILINE)) if cpuinfo.exists() else {}
    if "cpu family" not in fields:
        return platform.machine()
    return f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"


def save(name: str, rows: list[dict], *packages: str) -> None:
    RESULTS.mkdir(exist_ok=True)
    about = json.dumps({"processor": processor(), "cores": os.cpu_count(), "versions": versions(*packages)})
    lines = ",\n".join(map(json.dumps, rows))  # one a line, so that a diff shows which rows moved
    write_text(RESULTS / f"{name}.json", f'{about[:-1]}, "rows": [\n{lines}\n]}}\n')
