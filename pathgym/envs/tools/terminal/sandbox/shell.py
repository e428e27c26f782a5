"""Runs one command in a new shell. The result depends on nothing but the files and the command."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from bashkit import Bash, BuiltinContext, BuiltinResult, ExecutionProfile

from pathgym.core.terminal import shortened
from pathgym.envs.tools.terminal.sandbox.files import MOST_BYTES, MOST_FILES, DiskFullError, Files, load, unload
from pathgym.envs.tools.terminal.sandbox.python import BACKSTOP_SECONDS, KILLED, MOST_STEPS, Python
from pathgym.envs.tools.terminal.sandbox.stand_ins import (
    PRELUDE,
    STAND_INS,
    Command,
    without_timings,
)

HOME = "/work"
MOST_COMMANDS, LONGEST_OUTPUT = 2000, 8000


class Ran(NamedTuple):
    files: Files
    output: str
    status: int
    hit_backstop: bool = False


def stopped(files: Files, reason: str, hit_backstop: bool = False) -> Ran:
    """How far such a command had got is not worth knowing, so it leaves the files as they were."""
    return Ran(files, f"Killed: {reason}. Nothing was changed.\n", KILLED, hit_backstop)


def run(files: Files, command: str) -> Ran:
    python, faults = Python(), list[Exception]()
    with ThreadPoolExecutor(1) as aside:

        def hosted(function: Command) -> Command:
            def call(context: BuiltinContext) -> BuiltinResult:
                try:  # on another thread, since neither library can be entered from inside bashkit's own
                    return aside.submit(function, context).result()
                except Exception as fault:  # which bashkit would pass off as the agent's failure
                    faults.append(fault)
                    raise

            return call

        commands: dict[str, Any] = {**STAND_INS, "python": python, "python3": python}
        shell = Bash(
            cwd=HOME,
            max_commands=MOST_COMMANDS,
            max_loop_iterations=MOST_COMMANDS,
            max_memory=4 * MOST_BYTES,
            timeout_seconds=2 * BACKSTOP_SECONDS,
            profile=ExecutionProfile.Hardened,
            custom_builtins={name: hosted(function) for name, function in commands.items()},
        )
        load(files, disk := shell.fs())
        shell.execute_sync(PRELUDE)
        result = shell.execute_sync(command)
    if faults:
        raise RuntimeError(f"Terminal's sandbox failed: {faults[0]!r}") from faults[0]
    if python.hit_backstop or "limit exceeded: execution time" in result.stderr:
        return stopped(files, "it ran for too long", hit_backstop=True)
    if python.steps > MOST_STEPS:
        return stopped(files, f"Python took over {MOST_STEPS:,} steps")
    try:
        after = unload(disk)
    except DiskFullError:
        return stopped(files, f"the disk holds {MOST_FILES} files and {MOST_BYTES:,} bytes")
    output = without_timings(result.stdout + "\n[the rest is left out]\n" * result.stdout_truncated + result.stderr)
    return Ran(after, shortened(output, LONGEST_OUTPUT), result.exit_code)
