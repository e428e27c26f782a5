"""Keeps each finished episode of a collection on disk, until the whole is written. A killed HDF5 file is lost whole."""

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


class Staged:
    """A file of records: first what is being collected, and then the episodes. Opening it drops a torn last record."""

    def __init__(self, path: Path, about: object) -> None:
        self.path, self.count, whole = path, -1, 0
        header = msgspec.json.encode(about, order="sorted")
        with writing(path):
            path.touch()
            for record in self._records():
                if self.count < 0 and record != header:
                    raise InputError(
                        f"{path} holds an unfinished collection with other arguments, models or versions. Give the "
                        "same ones to resume it, or delete that file"
                    )
                self.count, whole = self.count + 1, whole + _FRAME.size + len(record)
            with path.open("r+b") as file:
                file.truncate(whole)
        if self.count < 0:
            self._append(header)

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
        self.count += 1

    def add(self, episode: Episode) -> None:
        self._append(msgspec.msgpack.encode(episode, enc_hook=_encoded))

    def __iter__(self) -> Iterator[Episode]:
        next(records := self._records())
        return (Episode(*msgspec.msgpack.decode(record, ext_hook=_decoded)) for record in records)
