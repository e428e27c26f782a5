"""Reads what chat servers answer, and puts a model's messages in the form that they all take back."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pathgym.core.json_lines import is_deeper
from pathgym.core.replies import fault_of

Message = dict[str, Any]
LARGEST_REPLY = 16 * 2**20  # bytes
DEEPEST_REPLY = 32

# DeepSeek refuses a history without its reasoning_content, Gemini one without its extra_content, and so on.
_SENT_BACK = re.compile("reason|think|thought|signature|encrypted|extra_content|provider_specific")
# In the words of OpenRouter, Azure, OpenAI, DeepSeek and Alibaba. No status is kept for moderation.
_MODERATED = re.compile(
    r"(?i)moderat|flagged|guardrail|content.(filter|policy|management|exists.risk)|ResponsibleAI|inappropriate.content"
)
_ABOUT_THE_KEY = re.compile(r"(?i)api.?key|subscription key|access token|key limit|credential")
# Ollama and Groq answer a model's malformed call with an error. Asking again would hide the model's mistake.
_MALFORMED_CALL = re.compile("error parsing tool call|tool_use_failed")


@dataclass(frozen=True)
class Answer:
    """What came of a request. With no `message`, there is nothing to play and `problem` says why."""

    message: Message | None = None
    fault: str | None = None  # one of REPLY_FAULTS
    problem: str = ""
    may_pass: bool = False  # the same request is worth sending again
    is_fatal: bool = False  # every other request would fare the same


def read_answer(status: int, body: bytes, has_worked: bool) -> Answer:
    """Any body at all gives an `Answer`. `has_worked` says that the server has already taken this key."""
    too_deep = Answer(fault="unreadable", problem=f"the reply is nested over {DEEPEST_REPLY} deep")
    if len(body) > LARGEST_REPLY:
        return Answer(fault="unreadable", problem=f"the reply is over {LARGEST_REPLY // 2**20} MiB long")
    text = body.decode("utf-8-sig", errors="replace")
    try:
        # What JSON cannot hold, a NaN or half of a surrogate pair, could never be sent back.
        given = json.loads(text, parse_constant=str, parse_float=_finite)
        given = json.loads(json.dumps(given, ensure_ascii=False).encode(errors="replace"))
    except RecursionError:
        return too_deep
    except ValueError:
        given = None
    if is_deeper(given, DEEPEST_REPLY):
        return too_deep
    given = _first(given)  # Gemini puts an error in a list
    choice = _first(given.get("choices"))
    error = given.get("error") or choice.get("error")
    if status >= 300 or error:
        return _failure(status, error or given or text, has_worked, is_mid_reply=bool(choice))
    return _reply(choice) or Answer(fault="unreadable", problem=f"this is no chat completion: {text}", may_pass=True)


def _finite(number: str) -> float | str:
    return value if abs(value := float(number)) < float("inf") else number


def _first(value: object) -> Message:
    value = value[0] if value and isinstance(value, list) else value
    return value if isinstance(value, dict) else {}


def _failure(status: int, error: object, has_worked: bool, is_mid_reply: bool) -> Answer:
    fields = error if isinstance(error, dict) else {"message": error}
    said, code, details = str(fields.get("message") or error), fields.get("code"), _first(fields.get("metadata"))
    problem = f"HTTP {status}: {said}" + (f" ({details['raw']})" if details.get("raw") else "")
    labels = f"{said} {code} {fields.get('type')} {details.get('error_type')}"
    is_in_a_success = status < 300  # OpenRouter has sent its 200 by the time that a provider fails
    status = code if is_in_a_success and isinstance(code, int) else status
    if _MALFORMED_CALL.search(labels):
        return Answer(_message({}), "unreadable")
    may_be_the_key = status == 403 or (status == 400 and not has_worked)  # Gemini refuses a key with a 400
    if status in (401, 404) or (may_be_the_key and _ABOUT_THE_KEY.search(said)):
        return Answer(problem=problem, is_fatal=True)
    if _MODERATED.search(labels) or "reasons" in details or (status == 403 and has_worked):
        return Answer(fault="refused", problem=problem)
    may_pass = is_in_a_success or status in (408, 409, 429) or status >= 500
    return Answer(None, "aborted" if is_mid_reply else None, problem, may_pass, is_fatal=status == 403)


def _reply(choice: Mapping[str, object]) -> Answer | None:
    # OpenRouter passes the provider's own reason on. Gemini gives two, as in "content_filter: SAFETY".
    reason = str(choice.get("finish_reason"))
    reasons = choice.get("native_finish_reason"), *reason.replace(":", " ").split()[::-1]
    fault, given = next(filter(None, map(fault_of, reasons)), None), choice.get("message")
    if fault in ("aborted", "refused"):
        return Answer(fault=fault, problem=f"the endpoint stopped the reply: {reason}")
    if not (fault or isinstance(given, dict)):
        return None
    given = _first(given)
    return Answer(_message(given), fault or ("refused" if given.get("refusal") else None))


def _message(given: Mapping[str, object]) -> Message:
    content = given.get("content") or given.get("refusal") or ""
    has_parts = isinstance(content, list) and all(isinstance(part, dict) for part in content)
    message: Message = {"role": "assistant", "content": content if has_parts else _as_string(content)}
    message |= _to_send_back(given)
    if calls := given.get("tool_calls") or given.get("function_call"):
        message["tool_calls"] = [_call(_first(call)) for call in (calls if isinstance(calls, list) else [calls])]
    return message


def _call(given: Message) -> Message:
    function = _first(given.get("function", given))
    name, arguments = _as_string(function.get("name") or ""), _as_string(function.get("arguments") or "{}")
    function = {"name": name, "arguments": arguments, **_to_send_back(function)}
    return {"id": _as_string(given.get("id") or ""), "type": "function", "function": function, **_to_send_back(given)}


def _as_string(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _to_send_back(given: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in given.items() if value is not None and _SENT_BACK.search(name)}


def with_call_ids(message: Message, turn: int) -> Message:
    """Some servers give a call no id, and yet its result must name one."""
    message = _message(message)  # a journal's may be of format 1, or edited
    calls = [
        call | {"id": call.get("id") or f"call_{turn}_{number}"}
        for number, call in enumerate(message.get("tool_calls", ()))
    ]
    return message | {"tool_calls": calls} if calls else message


def as_history(message: Message) -> Message:
    """Servers parse the calls in a history, and one malformed call would fail every later request of its episode."""
    if message["role"] != "assistant":
        return message
    if not message.get("tool_calls"):
        return message | {"content": message.get("content") or "(no reply)"}  # strict servers refuse an empty one
    return message | {"tool_calls": [call | {"function": _mended(call["function"])} for call in message["tool_calls"]]}


def _mended(function: Mapping[str, object]) -> dict[str, object]:
    name, written = (
        re.sub(r"[^\w-]", "_", str(function["name"]), flags=re.ASCII)[:64],
        _as_string(function["arguments"]),
    )
    try:
        arguments = json.loads(written, strict=False)  # as the world read them, with raw newlines in strings
        rewritten = json.dumps(arguments, ensure_ascii=False, allow_nan=False).encode().decode()
    except (ValueError, RecursionError):
        arguments, rewritten = None, ""
    if not isinstance(arguments, dict) or is_deeper(arguments, DEEPEST_REPLY):
        written = "{}"
    elif re.search(r"[\x00-\x1f]", written):
        written = rewritten
    return {**function, "name": name or "unnamed", "arguments": written}
