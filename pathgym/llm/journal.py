"""Keeps every reply that an endpoint was paid for, so that an interrupted audit does not pay for it again."""

import hashlib
import io
import json
import logging
import os
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec

from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.core.files import Place, cannot_write, make_folder, write_bytes
from pathgym.core.json_lines import JsonLines, is_deeper
from pathgym.core.replies import REPLY_FAULTS
from pathgym.llm.completions import DEEPEST_REPLY, Message

FORMAT = 2


class _Header(msgspec.Struct):
    format: int


class _Reply(msgspec.Struct):
    seed: int
    message: Message | None
    fault: str | None = None

    def __post_init__(self) -> None:
        if self.fault is not None or self.message is None:
            checks.one_of("fault", self.fault, REPLY_FAULTS)


class Journal:
    """JSON Lines: a header with the audit's settings, then `{"seed": ..., "message": ...}` for each reply.

    A faulty reply also has a "fault", and its message is null if it could not be played. Format 1 has no faults.
    """

    def __init__(self, path: Place | None, settings: Mapping[str, object]) -> None:
        self._settings, self._is_default = settings, path is None
        # A default name is the same in every format, so that an audit finds the journal that an older version left.
        self.path = Path(path or f"runs/journals/{hashlib.sha256(self._header(1)).hexdigest()[:16]}.jsonl")
        self._target = Path(os.path.realpath(self.path))  # whichever link an audit names it by
        self.lock_path, self.outputs_path = Path(f"{self._target}.lock"), Path(f"{self._target}.outputs")
        self.replies: dict[int, list[Message]] = defaultdict(list)
        self._faults: dict[int, list[str | None]] = defaultdict(list)  # of those replies
        self._unplayed: dict[int, list[str]] = defaultdict(list)
        self.is_new, self.is_of_format_1 = True, False
        self.failure = ""  # why it could not be written, if so
        self._tidy = b""  # what the file must be made to hold before it is added to

    def _header(self, number: int) -> bytes:
        return json.dumps({"format": number, **self._settings}, sort_keys=True).encode()

    def open(self) -> None:
        """Locks the file and reads it, and changes nothing."""
        from pathgym.core.locks import sole_use  # here, since filelock is slow to import

        make_folder(self.path.parent)
        try:
            if self.path.exists() and not (self.path.is_file() and os.access(self.path, os.W_OK)):
                raise InputError(f"the journal {self.path} must be an ordinary file that can be written")
            with ExitStack() as opened:
                in_use = f"another audit is using the journal {self.path}; wait for it, or name another"
                opened.enter_context(sole_use(self.lock_path, in_use))
                data = self.path.read_bytes() if self.path.exists() else b""
                tidy = b"\n".join([self._header(FORMAT), *self._read(data), b""])
                self._tidy = b"" if tidy == data else tidy
                self._opened = opened.pop_all()
        except OSError as error:
            raise InputError(f"cannot use the journal {self.path}: {error.strerror}") from None

    def _read(self, data: bytes) -> Iterator[bytes]:
        """Loads the replies, and gives their lines. A kill may have torn the last."""
        # A reply was bounded when it arrived, and escapes can make its line many times as long.
        lines = JsonLines(self.path, constant=float, deepest=len(data), longest=len(data))
        broken_off = set[int]()
        for record in lines.records_in(io.BytesIO(data)):
            try:
                if self.is_new:
                    self._check_header(record)
                    continue
                reply = msgspec.convert(record, _Reply, strict=False)
            except msgspec.ValidationError as fault:
                raise lines.error(f"it is damaged, or this is no journal: {fault}") from None
            # Format 1 took in replies too deep to play. Their episodes are asked for again from there.
            if is_deeper(reply.message, DEEPEST_REPLY) or reply.seed in broken_off:
                broken_off.add(reply.seed)
                continue
            if reply.message is not None:
                self.replies[reply.seed].append(reply.message)
                self._faults[reply.seed].append(reply.fault)
            elif reply.fault:
                self._unplayed[reply.seed].append(reply.fault)
            yield json.dumps(record).encode()

    def _check_header(self, header: object) -> None:
        if (number := msgspec.convert(header, _Header).format) > FORMAT:
            raise InputError(f"the journal {self.path} is of format {number}; upgrade pathgym to resume it")
        if header != json.loads(self._header(number)):
            raise InputError(f"the journal {self.path} is of an audit with other settings; choose another file")
        self.is_new, self.is_of_format_1 = False, number == 1

    def played(self, seed: int) -> Iterator[tuple[Message, str | None]]:
        """The replies that earlier runs played in an episode, each with its fault."""
        return zip(self.replies.get(seed, ()), self._faults.get(seed, ()), strict=True)

    def unplayed(self, seed: int) -> list[str]:
        """The faults of the replies that lost an episode in earlier runs."""
        return self._unplayed.get(seed, [])

    def begin(self) -> None:
        """Gives the file a header of today's format, and no torn line."""
        tidy, self._tidy = self._tidy, b""
        if tidy:
            try:
                write_bytes(self._target, tidy)
            except OSError as error:
                self._fail(error.__cause__)

    def add(self, seed: int, message: Mapping[str, object] | None, fault: str | None = None) -> None:
        """A full disk sets `failure` and ends the writing, so that only the last line can be torn."""
        self.begin()
        if not self.failure:
            record = {"seed": seed, "message": message} | ({"fault": fault} if fault else {})
            try:
                with self._target.open("ab") as file:
                    file.write(json.dumps(record).encode() + b"\n")
            except OSError as error:
                self._fail(error)

    def _fail(self, cause: object) -> None:
        self.failure = cannot_write(self.path, cause)
        logging.getLogger("pathgym").warning(
            "The audit goes on, but its further replies are not kept: %s", self.failure
        )

    def close(self, complete: bool) -> None:
        """A complete journal that the user did not name is set aside, so that the next audit asks the model afresh."""
        with self._opened, suppress(FileNotFoundError):
            if complete and self._is_default:
                self.path.replace(self.path.with_suffix(f".done-{time.time_ns()}.jsonl"))
                self.outputs_path.unlink()
