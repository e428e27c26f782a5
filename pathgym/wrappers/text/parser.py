"""Finds the tool call in a model's reply. Any text at all gives a `Reply`, in time linear in its length."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pathgym.core.replies import Reply, ToolRequest, Unreadable

LONGEST_REPLY = 100_000
CALL_FORM = '{"name": "TOOL", "arguments": {"PARAMETER": "VALUE"}}'
_MOST_FALSE_STARTS = 100  # each may read to the end of the reply
_DEEPEST_ARGUMENT = 8
_OBJECT_START = re.compile(r'\{\s*"')
_NAME_KEYS, _ARGUMENT_KEYS = ("name", "tool"), ("arguments", "parameters", "args", "input")


def read_reply(reply: str | Mapping[str, Any]) -> Reply:
    """The one call in a reply, which is text, a call as a dict, or a chat message."""
    if isinstance(reply, Mapping):
        is_prose = "content" in reply and not reply.get("tool_calls")
        reply = _text_of(reply["content"]) if is_prose else _as_json(reply).replace("<", "\\u003c")  # so no tag is seen
    if len(reply) > LONGEST_REPLY:
        return Unreadable(f"the reply is over {LONGEST_REPLY} characters, and was not read")
    calls = [call for found in _json_objects(_without_reasoning(reply)) for call in _calls_in(found)]
    if len(calls) == 1:
        return calls[0]
    if calls:
        return Unreadable(f"the reply has {len(calls)} tool calls, and none was made; send one at a time")
    return Unreadable(f"the reply has no tool call in valid JSON; write one as {CALL_FORM}")


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        return "".join(str(part.get("text", "")) for part in content if isinstance(part, Mapping))
    return content if isinstance(content, str) else ""


def _without_reasoning(text: str) -> str:
    """A call that a reasoning model only mused about is not made. Some chat templates open the tag for the model."""
    if text.lstrip().startswith("<think>") or ("</think>" in text and "<think>" not in text):
        return text.partition("</think>")[2]
    return text


def _as_json(value: Any) -> str:
    try:
        return json.dumps(value)
    except (TypeError, ValueError, RecursionError):
        return ""


def _json_objects(text: str) -> Iterator[dict[str, Any]]:
    decoder, position, false_starts = json.JSONDecoder(strict=False), 0, 0  # models put raw newlines in strings
    while false_starts < _MOST_FALSE_STARTS and (start := _OBJECT_START.search(text, position)):
        try:
            found, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            # Go on from the fault: what was nested in a broken object before it is no call of its own.
            position, false_starts = max(start.end(), getattr(error, "pos", len(text))), false_starts + 1
        else:
            yield found


def _calls_in(found: dict[str, Any]) -> list[Reply]:
    listed = found["tool_calls"] if isinstance(found.get("tool_calls"), list) else [found]
    calls = []
    for item in listed:
        if isinstance(item, dict):
            item = item["function"] if isinstance(item.get("function"), dict) else item
            name = next((item[key] for key in _NAME_KEYS if key in item), None)
            key = next((key for key in _ARGUMENT_KEYS if key in item), None)
            if isinstance(name, str) and (key or len(item) == 1):
                calls.append(_request(name, item[key] if key else None))
    return calls


def _request(name: str, arguments: Any) -> Reply:
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments, strict=False) if arguments.strip() else None
        except (ValueError, RecursionError):
            return Unreadable("the call's arguments are not valid JSON")
    if not isinstance(arguments, dict | None):
        return Unreadable(f"the call's arguments must be a JSON object, as in {CALL_FORM}")
    if not _is_plain([name, arguments], _DEEPEST_ARGUMENT):
        return Unreadable("the call holds broken Unicode, a number that is not finite, or too deep a nesting")
    return ToolRequest(name, arguments or {})


def _is_plain(value: Any, depth: int) -> bool:
    """Whether the value can be echoed in a result and stored in a trace."""
    if isinstance(value, list | dict):
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        return depth > 0 and all(_is_plain(part, depth - 1) for part in parts)
    if isinstance(value, str):
        return not re.search("[\ud800-\udfff]", value)
    return not isinstance(value, float) or math.isfinite(value)
