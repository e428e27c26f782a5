"""Writes an audit's trace, rows and page. None takes another file's place, and none that fails costs the result."""

from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from pathgym.audit import repeating
from pathgym.audit.chunks import Chunk
from pathgym.audit.report import Exhibit, Report
from pathgym.audit.report.exhibit import Section
from pathgym.audit.result import AuditResult
from pathgym.audit.rows import EpisodeRows
from pathgym.audit.subject import Subject
from pathgym.audit.tally import Table
from pathgym.audit.unfinished import Unfinished
from pathgym.core.checks import InputError
from pathgym.core.files import OutputError, Place, cannot_write, check_distinct, check_new, claiming
from pathgym.core.terminal import as_text
from pathgym.llm.journal import Journal
from pathgym.wrappers.recording import RecordTrace
from pathgym.wrappers.trace_fields import arguments_of


class _InputCostAnOutput(OutputError, InputError):
    """The cause was bad input, such as an env that does not repeat, so a caller may catch it as either."""


class Outputs:
    """Enter it, `add` each chunk and then `finish`. Whatever is refused is refused before any file is changed.

    An endpoint's `journal` is held for as long, and lets an audit of `episodes` replace what an unfinished run left.
    """

    def __init__(
        self,
        subject: Subject,
        policy: object,
        about: Mapping[str, object],
        episodes: int,
        *,
        trace: Place | None = None,
        csv: Place | None = None,
        report: Place | Report | None = None,
        journal: Journal | None = None,
    ) -> None:
        self._subject, self._about, self._episodes, self._journal = subject, about, episodes, journal
        self._shared = report if isinstance(report, Report) else None
        places = {"trace": trace, "csv": csv, "report": report.path if isinstance(report, Report) else report}
        self._paths = {kind: Path(place) for kind, place in places.items() if place is not None}
        self._exhibit = Exhibit(subject, policy) if report else None
        self._made: dict[str, Path] = {}  # by this run or the one that it resumes, and not shared
        self._failures: dict[str, Exception] = {}
        self._unfinished: Unfinished | None = None
        self._recorder: RecordTrace | None = None
        self._rows: EpisodeRows | None = None
        self._held: list[tuple[Chunk, Table]] | None = None
        self._has_episodes = self._is_complete = False

    def __enter__(self) -> "Outputs":
        journal, paths = self._journal, self._paths
        check_distinct(*paths.values(), *((journal.path, journal.lock_path, journal.outputs_path) if journal else ()))
        with ExitStack() as opened:
            if journal:
                journal.open()
                opened.callback(lambda: journal.close(self._is_complete))
                self._unfinished = Unfinished(journal, self._episodes)
            replaced = {kind for kind in paths if self._is_ours(kind)}
            check_new(*(paths[kind] for kind in paths if kind not in replaced))
            self._page = self._shared or (Report.replacing(paths["report"]) if "report" in paths else None)
            opened.callback(self._leave)
            if replaced - {"report"}:
                # They stay as they are until the end, in case this run gets less far than the one that left them.
                self._made = {kind: paths[kind] for kind in replaced - {"report"}}
                self._note()
                self._held, self._has_episodes = [], True
            else:
                self._create("trace")
                self._create("csv")
            if journal:
                journal.begin()
            self._note()
            self._opened = opened.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def _is_ours(self, kind: str) -> bool:
        """Whether a file that is there may be written over."""
        if kind == "report" and self._shared:
            return bool(self._shared._sections) and self._shared.path.exists()
        if self._unfinished is None:
            return False
        header = {
            "env": self._subject.description.id,
            "arguments": arguments_of(self._subject.env),
            "about": self._about,
        }
        path = self._paths[kind]
        return self._unfinished.left(kind, path) or (kind == "trace" and self._unfinished.left_unnoted(path, header))

    def _create(self, kind: str) -> None:
        if (path := self._paths.get(kind)) is None:
            return
        if self._made.pop(kind, None) and self._is_ours(kind):
            path.unlink()
        try:
            if kind == "trace":
                self._recorder = RecordTrace(self._subject.env, path, about=self._about)
            else:
                self._rows = EpisodeRows(path)
            self._made[kind] = path
        except OutputError as error:
            self._failures[kind] = error

    def _note(self, growing: bool = False) -> None:
        if self._unfinished and self._held is None:
            self._unfinished.note(self._made, growing)

    @contextmanager
    def _guarding(self, kind: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # whatever it is, the episodes were played, and `finish` raises it with the result
            self._failures.setdefault(kind, error)

    def add(self, chunk: Chunk, table: Table) -> None:
        self._has_episodes = True
        if self._held is not None:
            self._held.append((chunk, table))
            return
        self._note(growing=True)
        if self._recorder and "trace" not in self._failures:
            with self._guarding("trace"):
                for index, seed in enumerate(chunk.seeds):
                    deque(repeating.replay(self._recorder, seed, chunk.actions[index], chunk.end_of(index)), 0)
        if self._rows and "csv" not in self._failures:
            with self._guarding("csv"):
                self._rows.add(chunk.seeds, table)
        if self._exhibit and "report" not in self._failures:
            with self._guarding("report"):
                self._exhibit.consider(chunk, table)
        self._note()

    def finish(self, result: AuditResult) -> None:
        """Writes the page. Raises `OutputError`, with `result` in it, if any output is not whole."""
        if (held := self._held) is not None:
            self._held = None
            for kind in ("trace", "csv"):
                with self._guarding(kind):
                    self._create(kind)
            for chunk, table in held:
                self.add(chunk, table)
        self._close_files()
        if self._exhibit and self._page and "report" not in self._failures:
            with self._guarding("report"):
                self._publish(self._page, self._exhibit.section(result))
        self._is_complete = not (result.lost or self._failures)
        lines = [_line_for(self._paths[kind], error) for kind, error in self._failures.items()]
        if self._journal and self._journal.failure:
            lines.append(self._journal.failure)
        if lines:
            raise _failure("; ".join(lines), next(iter(self._failures.values()), None), result)

    def _publish(self, page: Report, section: Section) -> None:
        with nullcontext() if self._is_ours("report") else claiming(page.path):
            page.add(section)
        if not self._shared:
            self._made["report"] = page.path

    def _close_files(self) -> None:
        self._note(growing=True)  # a gzip gets its last bytes
        if self._recorder:
            with self._guarding("trace"):
                self._recorder.close_trace()
        if self._rows:
            with self._guarding("csv"):
                self._rows.close()

    def _leave(self) -> None:
        self._close_files()
        # A file with no episode in it would only be in the way of the corrected command.
        for path in () if self._has_episodes else self._made.values():
            with suppress(OSError):
                path.unlink()
        if self._unfinished and (self._is_complete or not self._has_episodes):
            self._unfinished.forget(self._made.items())
        else:
            self._note()


@contextmanager
def publishing(page: Report, result: object) -> Iterator[None]:
    """Goes round the making of a page that is the only output. Whatever fails raises `OutputError` with the result."""
    try:
        with nullcontext() if page._sections else claiming(page.path):
            yield
    except Exception as error:
        raise _failure(_line_for(page.path, error), error, result) from error


def _failure(line: str, cause: Exception | None, result: object) -> OutputError:
    failure = (_InputCostAnOutput if isinstance(cause, InputError) else OutputError)(line)
    failure.result, failure.__cause__ = result, cause
    return failure


def _line_for(path: Path, error: Exception) -> str:
    if str(error).startswith(cannot_write(path, "")):
        return as_text(str(error))
    return cannot_write(path, error if isinstance(error, InputError) else f"{type(error).__name__}: {error}")
