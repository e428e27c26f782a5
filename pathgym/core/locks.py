"""Keeps two programs from writing the same results."""

from pathlib import Path

from filelock import FileLock, Timeout

from pathgym.core.checks import InputError


def sole_use(path: Path, refusal: str) -> FileLock:
    """The lock, to be entered. If another program holds it, `refusal` is the error's message."""
    try:
        with (lock := FileLock(path, timeout=0)):
            return lock
    except Timeout:
        raise InputError(refusal) from None
