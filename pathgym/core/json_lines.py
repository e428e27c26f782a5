"""Reads JSON Lines that may come from anyone, plain or gzipped, one line at a time."""

import codecs
import gzip
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from pathgym.core.checks import InputError

LONGEST_LINE = 16 * 2**20  # bytes
DEEPEST_LINE = 32


class JsonLines:
    """Iterates over the objects in a file. A last line that a kill cut short is left out, and sets `torn`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path, self.line, self.torn = os.fspath(path), 0, False

    def error(self, problem: str) -> InputError:
        """About the line that was read last."""
        return InputError(f"{self.path}, line {self.line}: {problem}")

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for raw in self._lines():
            if raw.strip():
                try:
                    record = json.loads(raw.decode(), parse_constant=_refuse)
                except (ValueError, RecursionError) as fault:
                    if isinstance(fault, RecursionError):
                        raise self.error(f"it is nested over {DEEPEST_LINE} deep") from None
                    if self.line == 1 or raw.endswith(b"\n"):
                        raise self.error(f"it is damaged, or not JSON Lines in UTF-8: {_brief(fault)}") from None
                    self.torn = True
                    return
                if not isinstance(record, dict):
                    raise self.error("it is not a JSON object")
                if raw.count(b"[") + raw.count(b"{") > DEEPEST_LINE and _deeper(record, DEEPEST_LINE):
                    raise self.error(f"it is nested over {DEEPEST_LINE} deep")
                yield record

    def _lines(self) -> Iterator[bytes]:
        self.line = 0
        try:
            with ExitStack() as opened:
                file: Any = opened.enter_context(open(self.path, "rb"))  # noqa: PTH123
                if file.peek(2)[:2] == b"\x1f\x8b":
                    file = opened.enter_context(gzip.GzipFile(fileobj=file))
                while raw := file.readline(LONGEST_LINE + 1):
                    self.line += 1
                    if len(raw) > LONGEST_LINE:
                        raise self.error(f"it is over {LONGEST_LINE // 2**20} MiB long")
                    yield raw.removeprefix(codecs.BOM_UTF8)
        except EOFError:  # gzip's word for a file that was never closed
            self.torn = True
        except (gzip.BadGzipFile, zlib.error) as fault:
            raise self.error(f"the gzip data is damaged here or just after: {fault}") from None
        except OSError as fault:
            raise InputError(f"cannot read {self.path}: {fault.strerror}") from None


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not a JSON value")


def _brief(fault: Exception) -> str:
    return f"{fault.msg} at column {fault.colno}" if isinstance(fault, json.JSONDecodeError) else str(fault)[:100]


def _deeper(value: Any, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    return not depth or any(_deeper(part, depth - 1) for part in (value.values() if isinstance(value, dict) else value))
