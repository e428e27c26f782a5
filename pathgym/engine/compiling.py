"""Compiles kernels with numba, and keeps them on disk for as long as nothing that they use has changed."""

import hashlib
import pickle
import types
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar, cast

import numba
import numpy as np
from numba.core import caching, serialize

from pathgym.engine import mailboxes, pointers
from pathgym.engine.pointers import Numba

Function = TypeVar("Function", bound=Callable[..., object])
_STABLE = ("builtins", "math", "numba", "numpy")  # packages whose versions numba's own cache key covers, or need not


def kernel(function: Function) -> Function:
    """Compiles a function with numba, on its first call. Use it on each function that a world's hooks call.

    Args:
        function: Python that numba can compile. It may take records, numbers and arrays. No index is checked, unless
            the environment variable `NUMBA_BOUNDSCHECK` is 1.

    Returns:
        The compiled function, which both Python and other kernels can call.
    """
    if hasattr(function, "py_func"):
        return function
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError, OSError):  # it has no file, or no folder can be written
        dispatcher._cache = _Cache(function)  # where `cache=True` puts numba's own
    return cast(Function, dispatcher)


def specialised(closure: Function, label: str = "") -> Function:
    """A `kernel` of a closure. Machine code is linked by name, so two that differ must never share one."""
    closure.__qualname__ = f"{closure.__name__}_{label}_{fingerprint(closure)}"
    return kernel(closure)


def inlined(function: Function) -> Function:
    """For a small helper in a hot loop. Each caller compiles it anew, so a large one is better as a `kernel`."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


def merged(function: Function) -> Function:
    """For a function that runs on every step. It is compiled once, and its machine code is put into each caller."""
    return cast(Function, numba.njit(forceinline=True, error_model="numpy")(getattr(function, "py_func", function)))


def fingerprint(*values: object) -> str:
    """Of kernels and all that they use. numba itself misses a change to a constant or a helper in another file."""
    intrinsics = b"".join(Path(str(module.__file__)).read_bytes() for module in (pointers, mailboxes))
    digest, seen = hashlib.sha256(intrinsics), set[int]()
    for part in _parts(values, (), seen):
        digest.update(part if isinstance(part, bytes) else repr(part).encode())
    return digest.hexdigest()[:16]


def _parts(value: object, names: tuple[str, ...], seen: set[int]) -> Iterator[object]:
    """`names` are those that the code uses, and so the only attributes of a module that matter."""
    if not isinstance(value, types.ModuleType | type):
        value = getattr(value, "py_func", getattr(value, "layout", value))
    if isinstance(value, tuple | list):
        yield getattr(value, "_fields", len(value))
        for item in value:
            yield from _parts(item, names, seen)
    elif isinstance(value, np.ndarray):
        yield from (value.dtype, value.shape, value.tobytes())
    elif isinstance(value, types.CodeType):
        yield from (value.co_code, value.co_names, *_parts(value.co_consts, names, seen))
    elif isinstance(value, frozenset):
        yield sorted(map(repr, value))
    elif value is None or isinstance(value, int | float | complex | str | bytes | np.generic | np.dtype):
        yield value
    elif isinstance(value, types.FunctionType):
        if id(value) not in seen:
            seen.add(id(value))
            names, cells = _names_in(value.__code__), [cell.cell_contents for cell in value.__closure__ or ()]
            used = [value.__globals__[name] for name in names if name in value.__globals__]
            yield value.__module__  # loading a kernel imports its module, which must not be that of a copied file
            yield from _parts((value.__code__, value.__defaults__, cells, used), names, seen)
    elif isinstance(value, types.ModuleType | type):
        yield value.__name__
        home = value.__name__ if isinstance(value, types.ModuleType) else value.__module__
        if home.partition(".")[0] not in _STABLE:
            inner = [vars(value)[name] for name in names if name in vars(value) and vars(value)[name] is not value]
            yield from _parts(
                [getattr(value, "_fields", None), *inner],
                tuple(name for name in names if name not in vars(value)),
                seen,
            )


def _names_in(code: types.CodeType) -> tuple[str, ...]:
    inner = (name for each in code.co_consts if isinstance(each, types.CodeType) for name in _names_in(each))
    return (*code.co_names, *inner)


class _Checksummed(caching.CompileResultCacheImpl):
    """Damaged machine code would load, and then crash or miscalculate."""

    def reduce(self, compiled: Numba) -> tuple[int, bytes]:
        data = serialize.dumps(super().reduce(compiled))
        return zlib.crc32(data), data

    def rebuild(self, target_context: Numba, payload: tuple[int, bytes]) -> Numba:
        checksum, data = payload
        return super().rebuild(target_context, pickle.loads(data)) if zlib.crc32(data) == checksum else None


class _Cache(caching.FunctionCache):
    """A full disk or a damaged file costs a compilation and nothing else."""

    _impl_class = _Checksummed

    def _index_key(self, signature: Numba, codegen: Numba) -> tuple[object, ...]:
        return signature, codegen.magic_tuple(), fingerprint(self._py_func), numba.config.BOUNDSCHECK

    def load_overload(self, signature: Numba, target_context: Numba) -> Numba:
        try:
            return super().load_overload(signature, target_context)
        except Exception:  # a damaged pickle can raise anything
            self._forget()
            return None

    def save_overload(self, signature: Numba, compiled: Numba) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:  # it reads the index too, which may be damaged and beyond repair
            self._forget()  # the index is written first, and could now point to an older file

    def _forget(self) -> None:
        with suppress(OSError):
            self.flush()
