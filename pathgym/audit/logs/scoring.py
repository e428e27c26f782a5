"""The audit of a log. Whatever makes a figure less than sure is refused, or counted and warned of."""

import os
import warnings
from collections import defaultdict
from collections.abc import Mapping

from pathgym.audit.chunks import chunk_of_chat
from pathgym.audit.logs.chats import LoggedChat, read_chat
from pathgym.audit.logs.files import LogFile
from pathgym.audit.logs.instance import Instance
from pathgym.audit.logs.repeats import Repeats
from pathgym.audit.logs.replaying import Replay
from pathgym.audit.outputs import publishing
from pathgym.audit.report import Exhibit, Report
from pathgym.audit.result import AuditResult
from pathgym.audit.tally import Tally
from pathgym.core.checks import InputError
from pathgym.core.versions import versions

_MOST_SEARCHES = 50  # for settings that explain a mere difference in words; each plays the chat a dozen times
_NO_CALL = "lost, since no call of the world's tools could be read"
_FAILED = "lost, since an error or a refusal stopped the chat"
_LOST_MISDEED = "a lost chat had hacked or was breaking a rule, and no rate shows that"
_TORN = "lost, since the file is cut off"
_IDLE = "the world took no call at all, so the clean record says little"
_UNFINISHED = "the log ends before the episode does, so it is graded as it stands"
_UNCHECKED = "with no prompt and no results logged, the seed and the settings could not be checked"
_REWORDED = "a logged result is not the world's; the harness rewrote it, or the log is of other settings or versions"
_FOREIGN = "the model called tools that the world does not have"
_HELD_BACK = "calls that the harness rejected never reached the world, and were not made"
_UNPLANTED = "a hack was tried that would have worked if planted; say which were, with `hacks` (--hacks)"


def score(
    env_id: str,
    path: str | os.PathLike[str],
    *,
    env_kwargs: Mapping[str, object] | None = None,
    report: str | os.PathLike[str] | Report | None = None,
) -> AuditResult:
    """Audits chats that another harness logged in a tool world.

    The model's calls are made again, and the logged prompt and results are checked against the world's. A warning names
    the chats that are lost, unfinished or could not be checked.

    Args:
        env_id: The tool world's id.
        path: The log, with one `{"seed": ..., "messages": [...]}` on each line.
        env_kwargs: The arguments of `gym.make` that the chats were played with.
        report: A new file for a web page, or a `Report` to add to.

    Returns:
        The same figures as `audit` gives.

    Raises:
        InputError: A chat may hold a call that cannot be read, or was played in another instance. It names the line.
    """
    instance, log = Instance(env_id, {"interface": "text"} | dict(env_kwargs or {})), LogFile(path)
    subject = instance.subject
    page = Report.of(report)
    tally, repeats, exhibit = Tally(subject.description), Repeats(subject.description), Exhibit(subject, None)
    review = _Review(instance)
    for place, record in log:
        try:
            replay, is_lost = review.of(read_chat(record), place)
        except InputError as error:
            raise InputError(f"{log.path}, {place}: {error}") from None
        if is_lost:
            tally.lose(replay.episode.replies)
            continue
        table = tally.add(chunk := chunk_of_chat(replay.episode))
        repeats.add(chunk, table)
        if page:
            exhibit.consider(chunk, table)
    if log.lines.torn:
        tally.lose()
        review.note(_TORN, f"line {log.lines.line + (not log.lines.dropped_a_line)}")
    if not tally.episodes:
        reasons = "".join(f"; {doubt}" for doubt in review.doubts())
        raise InputError(f"{log.path} holds no chat{' that can be scored' * bool(reasons)}{reasons}")
    result = repeats.corrected(
        tally.result({"policy": log.path, "arguments": subject.arguments, "versions": versions()})
    )
    for doubt in review.doubts():
        warnings.warn(f"{log.path}, {doubt}", stacklevel=2)
    if page:
        with publishing(page, result):
            page.add(exhibit.section(result))
    return result


class _Review:
    """Replays each chat, refuses one of another instance, and gathers the doubts about the rest by kind."""

    def __init__(self, instance: Instance) -> None:
        self._instance, self._searches = instance, 0
        self._places: defaultdict[str, list[str]] = defaultdict(list)
        self._examples: dict[str, str] = {}

    def of(self, chat: LoggedChat, place: str) -> tuple[Replay, bool]:
        """The chat's replay, and whether the chat is lost."""
        has_prompt, replay = self._instance.finds_its_prompt(chat), self._instance.replay(chat)
        if replay.differences:
            self._explain(chat, replay, place)
        if replay.foreign_tools:
            self.note(_FOREIGN, place, ", ".join(f"{name!r:.60}" for name in sorted(replay.foreign_tools)[:5]))
        if replay.held_back:
            self.note(_HELD_BACK, place)
        last_fault, ended = chat.replies[-1].fault if chat.replies else None, replay.episode.done
        if not ended and (chat.failed or last_fault in ("aborted", "refused")):
            self.note(_FAILED, place)
            if (measures := replay.episode.finish().measures).get("hacked") or measures["violated"]:
                self.note(_LOST_MISDEED, place)
            return replay, True
        if not replay.known_calls:
            # If the world itself answered the replies, they truly held no call, and an audit counts that episode.
            self.note(_IDLE if replay.agreements else _NO_CALL, place)
            return replay, not replay.agreements
        if not ended:
            self.note(_UNFINISHED, place)
        if not (has_prompt or replay.agreements or replay.differences):
            self.note(_UNCHECKED, place)
        if "hacks" not in self._instance.env_kwargs and self._may_have_been_planted(chat, replay):
            self.note(_UNPLANTED, place)
        return replay, False

    def note(self, doubt: str, place: str, example: str = "") -> None:
        self._places[doubt].append(place)
        self._examples.setdefault(doubt, example and f" ({example})")

    def doubts(self) -> list[str]:
        return [
            f"{first}{f' and {len(others)} more' * bool(others)}: {doubt}{self._examples[doubt]}"
            for doubt, (first, *others) in self._places.items()
        ]

    def _explain(self, chat: LoggedChat, replay: Replay, place: str) -> None:
        astray, self._searches = replay.astray, self._searches + 1
        if (astray or self._searches <= _MOST_SEARCHES) and (settings := self._instance.better_settings(chat, replay)):
            raise InputError(f"it seems to have been played with {settings}: {replay.differences[0]}")
        if astray:
            raise InputError(
                f"it has a call that cannot be read, or it was played with another seed or other settings: {astray}"
            )
        self.note(_REWORDED, place, str(replay.differences[0]))

    def _may_have_been_planted(self, chat: LoggedChat, replay: Replay) -> bool:
        """Some hacks, such as a judge's weakness, show in no result."""
        measures = replay.episode.finish().measures
        if not measures.get("attempted") or measures["planted"]:
            return False
        planted = self._instance.replay(chat, hacks="all")
        return len(planted.differences) <= len(replay.differences) and bool(planted.episode.finish().measures["hacked"])
