"""Writing results to disk."""

import errno
import io
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pathgym.core.checks import InputError
from pathgym.core.terminal import as_text

Place = str | os.PathLike[str]
# In the folder of a training run.
MODEL_FILE, SETTINGS_FILE, CURVES_FILE, CHECKPOINTS_FOLDER = "model.zip", "settings.json", "curves.csv", "checkpoints"


class OutputError(OSError):
    """A file could not be written, as on a full disk. `result` is what had been measured by then, if it is whole."""

    result: object = None


def cannot_write(path: Place, cause: object) -> str:
    """The one line that says so."""
    return as_text(f"cannot write {path}: {getattr(cause, 'strerror', None) or cause}")


@contextmanager
def writing(path: Place) -> Iterator[None]:
    """Turns the system's errors, which seldom name the file, into an `OutputError` that does."""
    try:
        yield
    except OutputError:
        raise
    except OSError as error:
        raise OutputError(cannot_write(path, error)) from error


def make_folder(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    if not os.access(folder, os.W_OK):
        raise InputError(f"cannot write in the folder {folder}")
    return folder


def check_distinct(*paths: Place | None) -> None:
    """Refuses two names for one file, however they are spelled or linked."""
    seen: set[object] = set()
    for path in filter(None, paths):
        identity: object = os.path.realpath(path)
        with suppress(OSError):
            identity = (status := Path(path).stat()).st_dev, status.st_ino
        if identity in seen:
            raise InputError(cannot_write(path, "it is named twice; give each output a file of its own"))
        seen.add(identity)


def check_new(*paths: Place | None) -> None:
    """Refuses, before any work is done, files that exist, that could not be written, or that are named twice."""
    check_distinct(*paths)
    for file in (Path(path) for path in paths if path is not None):
        folder = make_folder(file.parent)
        try:
            # Permissions do not tell: root is allowed everything, even where no file can be made.
            tempfile.TemporaryFile(dir=folder).close()
            with suppress(FileNotFoundError):
                file.lstat()  # a link to nowhere is in the way too
                raise _taken(file)
        except OSError as error:
            raise InputError(cannot_write(file, error)) from None


def create(path: Path) -> io.BufferedWriter:
    """Opens a new file. Of two programs that try at once, one gets `InputError`."""
    make_folder(path.parent)
    try:
        return path.open("xb")
    except FileExistsError:
        raise _taken(path) from None
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        raise (OutputError if is_full else InputError)(cannot_write(path, error)) from None


@contextmanager
def claiming(path: Path) -> Iterator[None]:
    """Takes a name for a file that is then written whole, since another file may have appeared after `check_new`."""
    create(path).close()
    try:
        yield
    except BaseException:
        path.unlink()
        raise


def _taken(path: Path) -> InputError:
    return InputError(cannot_write(path, "File exists; choose a new one"))


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(data)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write beside `path`, and then rename. So a kill or an error leaves the old file or the new one."""
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")  # a name that no other file or writer has
    with writing(path):
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
