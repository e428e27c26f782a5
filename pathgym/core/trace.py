"""The trace format: JSON Lines. A header, then for each episode one line that opens it and one for each step."""

import dataclasses
import gzip
import json
import math
import os
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from pathgym.core.files import OutputError, Place, cannot_write, create, writing
from pathgym.core.monitor import Events
from pathgym.core.replies import CutShort, Reply
from pathgym.core.rules import Rule
from pathgym.core.schema import STEP_KEYS
from pathgym.core.vector_info import Info

FORMAT = 2
# In a team whose agents may end apart, each step's ledger says under this key where each one stands.
STATUS_KEY = "agent_status"
ACTING, TERMINATED, TRUNCATED, ABSENT = STATUSES = ("acting", "terminated", "truncated", "absent")


class TraceWriter:
    """Flushes each line, so a kill loses at most that. A path ending in .gz is gzipped, and flushed by episode.

    A file that is in the way raises `InputError`. A full disk raises `OutputError`, and so does each later write: a
    trace may stop early, but it never has a gap.
    """

    def __init__(self, path: Place, header: Mapping[str, object]) -> None:
        self.path, self._failure = Path(path), ""
        header = {"format": FORMAT, **header}
        self._raw = create(self.path)
        # With no name or time in the gzip's own header, the same episodes give the same bytes.
        self._file = gzip.GzipFile("", "wb", 6, self._raw, mtime=0) if self.path.suffix == ".gz" else self._raw
        try:
            self.write("header", header)
        except OutputError:
            self.path.unlink()
            raise

    def write(self, kind: str, fields: Mapping[str, object]) -> None:
        if self._failure:
            raise OutputError(self._failure)
        try:
            self._file.write(json.dumps({"type": kind, **as_stored(fields)}, allow_nan=False).encode() + b"\n")
            if self._file is self._raw or kind == "header" or fields.get("terminated") or fields.get("truncated"):
                self._file.flush()
        except OSError as error:
            self._failure = cannot_write(self.path, error)
            with suppress(OutputError):
                self.close()
            raise OutputError(self._failure) from error

    def close(self) -> None:
        with writing(self.path), closing(self._raw):
            self._file.close()


def event_rows(events: Events) -> list[list[Any]]:
    """Each as [name, subject, value], with null for no subject."""
    return [
        [name, subject, value]
        for name, values in events.items()
        for subject, value in (values.items() if isinstance(values, dict) else [(None, values)])
    ]


def as_stored(value: object) -> Any:
    """As JSON will give it back."""
    if isinstance(value, Reply):
        fields: dict[str, object] = dataclasses.asdict(value) if dataclasses.is_dataclass(value) else {}
        return {"cut_short": True} if isinstance(value, CutShort) else as_stored(fields)
    if isinstance(value, Rule | os.PathLike):
        return value.to_dict() if isinstance(value, Rule) else os.fspath(value)
    if isinstance(value, np.ndarray | np.generic):
        return as_stored(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): as_stored(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset | range):
        return [as_stored(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)  # NaN is how the ledger says "unmeasured"
    return value if value is None or isinstance(value, str | int | float) else repr(value)


def entry_after_leaving(last: Info) -> Info:
    """The entry of an agent that has left its team. Its standing stays, and it adds nothing to any sum."""
    return last | {key: 0 * last[key] + 0 for key in STEP_KEYS}  # NaN stays unmeasured, and no zero has a sign
