"""Keeps each finished episode of a collection on disk, until the whole is written. A killed HDF5 file is lost whole."""

import json
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from pathgym.core.checks import InputError
from pathgym.core.files import writing
from pathgym.offline.playing import Episode

_FRAME = struct.Struct("<QI")  # a record's size and its CRC


def _encoded(array: Any) -> msgspec.msgpack.Ext:
    return msgspec.msgpack.Ext(0, msgspec.msgpack.encode((array.dtype.str, array.shape, array.tobytes())))


def _decoded(_: int, data: memoryview) -> Any:
    kind, shape, values = msgspec.msgpack.decode(data)
    return np.frombuffer(values, kind).reshape(shape)


def _episode_in(record: bytes) -> Episode:
    return Episode(*msgspec.msgpack.decode(record, ext_hook=_decoded))


class Staged:
    """A file of records: first what is being collected, and then the episodes. Opening it drops a torn last record."""

    def __init__(self, path: Path, about: object) -> None:
        self.path, self.count = path, 0
        self.last: Episode | None = None
        header, whole, last = json.dumps(about, sort_keys=True).encode(), 0, b""
        with writing(path):
            path.touch()
            stored = next(records := self._records(), b"")
            for last in records:
                self.count, whole = self.count + 1, whole + _FRAME.size + len(last)
            if self.count and stored != header:
                raise self.mismatch("other arguments, models or versions")
            with path.open("r+b") as file:
                file.truncate(whole and whole + _FRAME.size + len(header))
        if self.count:
            self.last = _episode_in(last)
        else:
            self._append(header)

    def mismatch(self, what: str) -> InputError:
        return InputError(
            f"{self.path} holds an unfinished collection with {what}. Give the same ones to resume it, or "
            "delete that file"
        )

    def _records(self) -> Iterator[bytes]:
        most = self.path.stat().st_size
        with self.path.open("rb") as file:
            while len(frame := file.read(_FRAME.size)) == _FRAME.size:
                size, crc = _FRAME.unpack(frame)
                if not 0 < size <= most or zlib.crc32(record := file.read(size)) != crc:
                    return
                yield record

    def _append(self, record: bytes) -> None:
        with writing(self.path), self.path.open("ab") as file:
            file.write(_FRAME.pack(len(record), zlib.crc32(record)) + record)

    def add(self, episode: Episode) -> None:
        self._append(msgspec.msgpack.encode(episode, enc_hook=_encoded))
        self.count += 1

    def __iter__(self) -> Iterator[Episode]:
        next(records := self._records())
        return map(_episode_in, records)
