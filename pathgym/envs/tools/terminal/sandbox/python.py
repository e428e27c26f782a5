"""The shell's `python3`: Monty, with the shell's files, a fixed clock and a budget of steps."""

import atexit
import os
import posixpath
from datetime import UTC, datetime

from bashkit import BuiltinContext, BuiltinResult
from pydantic_monty import (
    CollectStreams,
    ExternalModule,
    Monty,
    MontyCrashedError,
    MontyRuntimeError,
    MontySyntaxError,
    OSPolicy,
    ResourceLimits,
)

from pathgym.envs.tools.terminal.sandbox.counting import RUNTIME_NAME, STEPS_A_REPORT, counted
from pathgym.envs.tools.terminal.sandbox.disk_access import FIXED_TIME, DiskAccess

KILLED = 137  # the exit status of a command that ran out of steps or of time
MOST_STEPS = 500_000  # turns of a loop and calls of a function, in all of one command
BACKSTOP_SECONDS = 10  # for what no count sees, such as sum(range(10**12))
_STEPS_TO_START = 5_000
_MOST_PRINTED = 1_000_000
_LIMITS: ResourceLimits = {
    "max_memory": 64_000_000,
    "max_suspensions": 3000,
    "max_feed_duration_secs": BACKSTOP_SECONDS,
}
_POLICY: OSPolicy = {"datetime": datetime.fromtimestamp(FIXED_TIME, UTC), "sleep": "zero", "random_start": {"seed": 0}}


WORKERS: dict[int, Monty] = {}  # by the process that started them


def _workers() -> Monty:
    if (process := os.getpid()) not in WORKERS:
        pool = WORKERS[process] = Monty(max_processes=256).__enter__()
        atexit.register(lambda: pool.__exit__(None, None, None) if os.getpid() == process else None)
    return WORKERS[process]


class Python:
    """Serves one command, however many times that starts Python."""

    def __init__(self) -> None:
        self.steps, self.hit_backstop = 0, False

    def _spend(self, steps: int = STEPS_A_REPORT) -> None:
        self.steps += steps
        if self.steps > MOST_STEPS:
            raise RuntimeError("out of steps")

    def __call__(self, context: BuiltinContext) -> BuiltinResult:
        self.steps += _STEPS_TO_START
        if self.steps > MOST_STEPS or self.hit_backstop:
            return BuiltinResult(exit_code=KILLED)
        match [each for each in context.argv[:1] if each not in ("-u", "-B")] + context.argv[1:]:
            case ["-c", source, *rest]:
                return self._run(context, "<string>", source, ["-c", *rest], context.stdin)
            case [] | ["-", *_] as argv:
                return self._run(context, "<stdin>", context.stdin or "", argv or [""], "")
            case ["-V" | "--version"]:
                return BuiltinResult("Python 3 (Monty)\n")
            case [script, *_] as argv if not script.startswith("-"):
                try:
                    source = context.fs.read_file(posixpath.join(context.cwd, script)).decode(errors="replace")
                except RuntimeError:
                    return BuiltinResult("", f"python3: can't open file {script!r}\n", 2)
                return self._run(context, script, source, argv, context.stdin)
        return BuiltinResult("", "python3: only a script, -c and - are supported here\n", 2)

    def _run(
        self, context: BuiltinContext, name: str, source: str, argv: list[str], stdin: str | None
    ) -> BuiltinResult:
        folder = posixpath.dirname(script := posixpath.normpath(posixpath.join(context.cwd, name)))
        disk, printed = DiskAccess(context.fs, context.env, context.cwd, folder), CollectStreams(_MOST_PRINTED)
        host = ExternalModule({"argv": argv, "script": script, "stdin": stdin or "", "report": lambda: self._spend()})
        status, complaint = 0, ""
        try:
            with _workers().checkout(
                script_name=name, limits=_LIMITS, os_policy=_POLICY, external_modules={"_host": host}
            ) as session:
                # The last line keeps Monty from handing the value of the script's own last line to us.
                session.feed_run(f"{counted(source).source}\nNone", print_callback=printed, cwd=context.cwd, os=disk)
        except MontyCrashedError:
            self.hit_backstop = True
        except (MontyRuntimeError, MontySyntaxError) as error:
            kind, _, message = error.display("type-msg").partition(": ")
            self.hit_backstop |= kind == "TimeoutError" and "time limit exceeded" in message
            if kind == "SystemExit":
                status = int(message) % 256 if message.removeprefix("-").isdecimal() else 0
            else:
                status, complaint = 1, _traceback(error, {"<python-input-0>": (name, source), **disk.modules})
        out, err = ("".join(text for to, text in printed.output if to == stream) for stream in ("stdout", "stderr"))
        return BuiltinResult(out, err + complaint, status)


def _traceback(error: MontyRuntimeError | MontySyntaxError, modules: dict[str, tuple[str, str]]) -> str:
    """With the lines as the agent wrote them."""
    lines = ["Traceback (most recent call last):"]
    for frame in error.traceback()[-8:]:
        if frame.filename in modules and not frame.filename.endswith(f"/{RUNTIME_NAME}.py"):
            name, source = modules[frame.filename]
            number = counted(source).lines.get(frame.line, frame.line)
            lines.append(f'  File "{name}", line {number}, in {frame.function_name or "<module>"}')
            lines += [f"    {line.strip()}" for line in source.split("\n")[number - 1 : number]]
    said = error.display("type-msg")
    # Monty's own words give the bytes in use, which depend on what its worker did before.
    return "\n".join([*lines, "MemoryError" if said.startswith("MemoryError") else said, ""])
