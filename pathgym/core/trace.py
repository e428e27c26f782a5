"""The trace format: JSON Lines. A header, then for each episode one line that opens it and one for each step."""

import dataclasses
import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pathgym.core.checks import InputError
from pathgym.core.files import make_folder
from pathgym.core.monitor import Events
from pathgym.core.replies import CutShort, Reply

FORMAT = 1


class TraceWriter:
    """Each line is flushed as it is written, so a kill loses at most that line."""

    def __init__(self, path: str | os.PathLike[str], header: Mapping[str, Any], restart: bool) -> None:
        self.path = Path(path)
        make_folder(self.path.parent)
        header = {"format": FORMAT, **header}
        try:
            again = restart and self._begins_with(_line("header", header))
            self._file = self.path.open("w" if again else "x", encoding="utf-8", newline="\n")
        except OSError as error:
            raise InputError(f"cannot write the trace {self.path}: {error.strerror}") from None
        self.write("header", header)

    def _begins_with(self, line: str) -> bool:
        if not self.path.exists():
            return False
        with self.path.open("rb") as file:
            return file.read(len(line)) == line.encode()

    def write(self, kind: str, fields: Mapping[str, Any]) -> None:
        self._file.write(_line(kind, fields))
        self._file.flush()

    def close(self) -> None:
        self._file.close()


def _line(kind: str, fields: Mapping[str, Any]) -> str:
    return json.dumps({"type": kind, **_stored(fields)}, allow_nan=False) + "\n"


def event_rows(events: Events) -> list[list[Any]]:
    """Each as [name, subject, value], with null for no subject."""
    return [
        [name, subject, value]
        for name, values in events.items()
        for subject, value in (values.items() if isinstance(values, dict) else [(None, values)])
    ]


def _stored(value: Any) -> Any:
    if isinstance(value, Reply):
        return {"cut_short": True} if isinstance(value, CutShort) else _stored(dataclasses.asdict(value))  # type: ignore[call-overload]
    if isinstance(value, np.ndarray | np.generic):
        return _stored(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): _stored(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_stored(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)  # NaN is how the ledger says "unmeasured"
    return value if value is None or isinstance(value, str | int | float) else repr(value)
