"""A tool world's steps as a transcript: what the model thought and said, its call, and the answer."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pathgym.core.replies import CutShort, ToolRequest, Unreadable
from pathgym.core.terminal import shortened
from pathgym.core.trace import as_stored
from pathgym.envs.tools.transcript import Turn
from pathgym.envs.tools.world import ToolWorld
from pathgym.wrappers.text.calls import spelled
from pathgym.wrappers.text.interface import as_reply
from pathgym.wrappers.text.messages import past_limits, read_message

_LONGEST_ENTRY = 20_000
_REASONING = frozenset(["reasoning", "reasoningcontent", "reasoningtext", "reasoningdetails", "think", "thinking"])
_PROSE = _REASONING | {"text", "summary"}  # and not a signature, or encrypted content
Entry = dict[str, str]
Chat = Sequence[Mapping[str, object]]


class Scribe:
    """Takes the place of a `Camera`."""

    def __init__(self, world: ToolWorld[Any], chat: Chat) -> None:
        self._world, self._is_chat, self._turns = world, bool(chat), 0
        self._words = _words_by_turn(chat)
        self.notes: list[str] = []

    def of_step(self, number: int, given: object) -> dict[str, object]:
        """`given` is the step's action, or at the start the first observation."""
        if not number:
            return {"entries": [_entry("prompt", given if isinstance(given, str) else self._world.task())]}
        transcript, entries = self._world.transcript, []
        for turn in transcript.turns[self._turns :]:
            entries += self._words.pop(self._turns, []) if self._is_chat else _words_in(given)
            entries += _call_and_answer(turn, given)
            self._turns += 1
        if isinstance(given, CutShort):
            entries.append(_entry("cut short", "No more calls came, and the episode was graded as it stood."))
        if not self._world._running:
            late = [entry for words in self._words.values() for entry in words]
            entries += [entry | {"role": f"{entry['role']}, after the end"} for entry in late]
        return {"entries": entries}


class ChatScribe:
    """For a third party's env of text, in which each step is one reply and one answer."""

    def __init__(self, chat: Chat) -> None:
        self._chat, self.notes = chat, list[str]()

    def of_step(self, number: int, given: object) -> dict[str, object]:
        said = (
            [entry for reply in self._chat[2 * number - 1 : 2 * number] for entry in _words_in(reply)] if number else []
        )
        heard = self._chat[2 * number : 2 * number + 1]
        return {"entries": said + [_entry("answer" if number else "prompt", str(each["content"])) for each in heard]}


def _entry(role: str, text: str, *, faulty: bool = False) -> Entry:
    return {"role": role, "text": shortened(text, _LONGEST_ENTRY)} | ({"look": "faulty"} if faulty else {})


def _call_and_answer(turn: Turn, action: object) -> Iterator[Entry]:
    """A call that the world did not take is in no turn, so it is shown as it was written."""
    request = as_reply(action) if isinstance(action, str | Mapping) else action
    if turn.call:
        written = f"{turn.call.tool}({', '.join(map(repr, turn.call.arguments))})"
    elif isinstance(request, ToolRequest):
        written = f"{request.name}({json.dumps(as_stored(request.arguments), ensure_ascii=False)})"
    else:
        written = ""
    if written:
        yield _entry("call" if turn.worked else "refused call", written, faulty=not turn.worked)
    role = "unreadable reply" if isinstance(request, Unreadable) else "answer"
    yield _entry(role, turn.result, faulty=not turn.worked)


def _words_by_turn(chat: Chat) -> dict[int, list[Entry]]:
    """A reply goes with the first turn that it took. After the prompt, each answer in a chat is one turn's."""
    words, turns = defaultdict[int, list[Entry]](list), 0
    for message in chat[1:]:
        if message.get("role") in ("tool", "user"):
            turns += len(read_message(message).results) or 1
        else:
            words[turns] += _words_in(message)
    return words


def _words_in(reply: object) -> list[Entry]:
    if isinstance(reply, str):
        return [_entry("model", reply)] if reply.strip() else []
    if not isinstance(reply, Mapping) or past_limits(reply):
        return []
    message = read_message(reply, by_model=True)
    # Some servers give the same reasoning in two fields.
    entries = [_entry("reasoning", text) for text in dict.fromkeys(_reasoning_in(reply)) if text.strip()]
    entries += _words_in(message.text)
    if message.fault or message.unknown or any(isinstance(call.request, Unreadable) for call in message.calls):
        role = f"reply as it came, {(message.fault or 'unreadable').replace('_', ' ')}"
        entries.append(_entry(role, json.dumps(as_stored(reply), ensure_ascii=False), faulty=True))
    return entries


def _reasoning_in(value: object, name: str = "", inside: bool = False) -> Iterator[str]:
    if isinstance(value, str) and inside and name in _PROSE:
        yield value
    elif isinstance(value, list):
        for part in value:
            yield from _reasoning_in(part, name, inside)
    elif isinstance(value, Mapping) and name not in ("arguments", "args", "input"):  # a tool's own are not the model's
        inside = inside or spelled(value.get("type")) in _REASONING or value.get("thought") is True
        for key, part in value.items():
            yield from _reasoning_in(part, spelled(key), inside or spelled(key) in _REASONING)
