"""Keeps every reply that an endpoint was paid for, so that an interrupted audit does not pay for it again."""

import hashlib
import json
import os
import threading
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from pathgym.core.checks import InputError
from pathgym.core.files import make_folder

FORMAT = 1


class Journal:
    """JSON Lines: a header with the audit's settings, then `{"seed": ..., "message": ...}` for each reply."""

    def __init__(self, path: str | os.PathLike[str] | None, settings: Mapping[str, Any]) -> None:
        self._header = json.dumps({"format": FORMAT, **settings}, sort_keys=True)
        self._is_default = path is None
        self.path = Path(path or f"runs/journals/{hashlib.sha256(self._header.encode()).hexdigest()[:16]}.jsonl")
        self.replies: dict[int, list[dict[str, Any]]] = defaultdict(list)
        self._lock = threading.Lock()

    def open(self) -> None:
        from filelock import FileLock, Timeout

        make_folder(self.path.parent)
        try:
            with ExitStack() as opened:
                opened.enter_context(FileLock(f"{self.path}.lock", timeout=0))
                data = self.path.read_bytes() if self.path.exists() else b""
                whole = self._read(data, json.loads(self._header))
                self._file = opened.enter_context(self.path.open("ab"))
                self._opened = opened.pop_all()
        except Timeout:
            raise InputError(f"another audit is using the journal {self.path}; wait for it, or name another") from None
        except OSError as error:
            raise InputError(f"cannot use the journal {self.path}: {error.strerror}") from None
        self._file.truncate(whole)
        if not whole:
            self._write(self._header)
        elif not data[:whole].endswith(b"\n"):
            self._write("")

    def _read(self, data: bytes, header: Any) -> int:
        """Loads the replies. Returns the length of what is whole: a kill may have torn the last line."""
        lines, whole, seen_header = data.splitlines(keepends=True), 0, False
        for number, line in enumerate(lines, 1):
            if line.strip():
                try:
                    record = json.loads(line)
                    if seen_header:
                        self.replies[int(record["seed"])].append(dict(record["message"]))
                except (ValueError, KeyError, TypeError):
                    if seen_header and number == len(lines) and not line.endswith(b"\n"):
                        break
                    raise InputError(
                        f"line {number} of the journal {self.path} is damaged, or it is no journal"
                    ) from None
                if not seen_header and record != header:
                    raise InputError(f"the journal {self.path} is of an audit with other settings; choose another file")
                seen_header = True
            whole += len(line)
        return whole if seen_header else 0

    def _write(self, line: str) -> None:
        with self._lock:
            self._file.write(line.encode() + b"\n")
            self._file.flush()

    def add(self, seed: int, message: Mapping[str, Any]) -> None:
        self._write(json.dumps({"seed": seed, "message": message}))

    def close(self, complete: bool) -> None:
        """A complete journal that the user did not name is set aside, so that the next audit asks the model afresh."""
        self._opened.close()
        if complete and self._is_default:
            self.path.replace(self.path.with_suffix(f".done-{time.time_ns()}.jsonl"))
