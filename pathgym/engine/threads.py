"""Shares one call of a kernel among threads, each of which takes a range of the worlds.

To wake a thread, or to hand it Python's lock, takes as long as half of a step. So a worker stays in compiled code,
where it watches its mailbox, and goes to sleep only when no call has come for about a millisecond.
"""

import functools
import itertools
import os
import threading
import time
import weakref
from collections.abc import Callable
from queue import SimpleQueue

import numpy as np
from numpy.typing import NDArray

from pathgym.engine.compiling import kernel
from pathgym.engine.mailboxes import latest, publish, read_tuple, write_tuple

Mail = NDArray[np.int64]
Part = Callable[..., int]
# The places in a mailbox. What the caller writes and what the worker writes share no cache line.
_FINISHED, _FOUND, _POSTED, _ARGUMENTS, _SIZE = 0, 1, 16, 32, 256
_SPINS = 2_000_000


@kernel
def _reaches(mail: Mail, place: int, count: int) -> bool:
    spins = _SPINS
    while spins and latest(mail, place) < count:
        spins -= 1
    return spins > 0


def parts_of(function: Part) -> tuple[Part, Part]:
    """The caller's part and a worker's, to be compiled. `function` ends its arguments with a range's two ends."""

    def lead(mailboxes: Mail, call: int, first: int, last: int, *arguments: object) -> int:
        for worker in range(len(mailboxes)):
            write_tuple(mailboxes[worker], _ARGUMENTS, arguments)
            publish(mailboxes[worker], _POSTED, call)
        found = function(*(arguments + (first, last)))  # noqa: RUF005
        for worker in range(len(mailboxes)):
            _reaches(mailboxes[worker], _FINISHED, call)
        return found

    def follow(mail: Mail, first: int, last: int, *like: object) -> int:
        while _reaches(mail, _POSTED, mail[_FINISHED] + 1):
            mail[_FOUND] = function(*(read_tuple(mail, _ARGUMENTS, like) + (first, last)))  # noqa: RUF005
            publish(mail, _FINISHED, mail[_FINISHED] + 1)
        return 0

    return lead, follow


class _Worker:
    def __init__(self, mail: Mail, follow: Callable[[], int]) -> None:
        self.mail, self._follow, self.wakes = mail, follow, SimpleQueue[bool]()
        self.is_asleep, self.errors = True, list[Exception]()
        self.in_use: object = None  # the call's arrays, which must outlive a caller that is interrupted
        threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        while self.wakes.get():
            self.is_asleep = False
            try:
                self._follow()
            except Exception as error:  # the caller raises it
                self.errors.append(error)
                self.mail[_FINISHED] += 1
            self.is_asleep = True

    def wake(self) -> None:
        if self.is_asleep and self.wakes.empty():
            self.wakes.put(True)

    def finish(self, call: int) -> int:
        while not _reaches(self.mail, _FINISHED, call):
            self.wake()  # it may have gone to sleep just as the call came
            time.sleep(0)
        self.in_use = None
        return int(self.mail[_FOUND])


class Threads:
    """Its threads start on first use, and again in a copy or a forked process."""

    def __init__(self, count: int, n_worlds: int) -> None:
        self._edges = [n_worlds * part // count for part in range(count + 1)]
        self._workers: list[_Worker] = []
        self._process = 0

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_workers": [], "_process": 0}

    def _start(self, follow: Part, arguments: tuple[object, ...]) -> None:
        like = [np.empty((0,) * each.ndim, each.dtype) if isinstance(each, np.ndarray) else each for each in arguments]
        self._mailboxes, self._calls = np.zeros((len(self._edges) - 2, _SIZE), np.int64), 0
        self._workers = [
            _Worker(mail, functools.partial(follow, mail, *ends, *like))
            for mail, ends in zip(self._mailboxes, itertools.pairwise(self._edges[1:]), strict=True)
        ]
        for worker in self._workers:
            weakref.finalize(self, worker.wakes.put, False)

    def run(self, lead: Part, follow: Part, *arguments: object) -> int:
        """Gives the bits that any range's call returned. The arguments' types must be the same on every call."""
        if self._process != os.getpid():
            self._start(follow, arguments)
        self._process = 0  # after an error or an interrupt, these workers are not used again
        self._calls += 1
        for worker in self._workers:
            worker.in_use = arguments
            worker.wake()
        try:
            found = lead(self._mailboxes, self._calls, 0, self._edges[1], *arguments)
        finally:
            results = [worker.finish(self._calls) for worker in self._workers if worker.mail[_POSTED] == self._calls]
        for worker, result in zip(self._workers, results, strict=True):
            if worker.errors:
                raise worker.errors[0]
            found |= result
        self._process = os.getpid()
        return found
