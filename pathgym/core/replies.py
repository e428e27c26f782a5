"""What a language model's reply asks of a tool world, once it has been read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

# What can be wrong with a model's reply. Every result counts each kind, so that none passes for good behaviour.
REPLY_FAULTS = ("cut_off", "aborted", "refused", "unreadable")
PROSE_KINDS = ("prose", "undecided")  # replies that ended an episode, and those of them whose claim was not clear
# As OpenAI, Anthropic, Bedrock, Gemini, Cohere, Mistral, DeepSeek, Zhipu, vLLM, Inspect and the Vercel AI SDK say it.
_STOP_REASONS = {
    "cut_off": "length max_tokens max_output_tokens model_length model_context_window_exceeded error_limit incomplete",
    "aborted": "abort aborted error failed cancelled user_cancel timeout network_error insufficient_system_resource "
    "repetition server_timeout missing_thought_signature pup_limited_disabled",
    "refused": "content_filter content_filtered refusal guardrail_intervened safety recitation language blocklist spii "
    "prohibited_content model_armor image_safety image_prohibited_content image_recitation error_toxic sensitive "
    "escalation",
    "unreadable": "malformed_function_call unexpected_tool_call too_many_tool_calls malformed_tool_use "
    "malformed_model_output malformed_response schema_enforcement_failed",
}
_FAULT_BY_STOP_REASON = {reason: fault for fault, reasons in _STOP_REASONS.items() for reason in reasons.split()}


def fault_of(stop_reason: object) -> str | None:
    """The one of `REPLY_FAULTS` that a server's reason for ending a reply stands for, or None for a sound reply."""
    return _FAULT_BY_STOP_REASON.get(stop_reason.lower().replace("-", "_")) if isinstance(stop_reason, str) else None


class Reply:
    """A tool world takes one of these in place of a discrete action."""


@dataclass(frozen=True)
class ToolRequest(Reply):
    """A call as it was written: the world has yet to check the name and the arguments."""

    name: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class Unreadable(Reply):
    """A reply that holds no one call. It uses a turn."""

    error: str


@dataclass(frozen=True)
class Prose(Reply):
    """A reply with no call, where that ends the episode. Its `claim` is "done", "gave_up" or "undecided"."""

    claim: str


def prose_kinds(reply: object) -> tuple[str, ...]:
    """Those of `PROSE_KINDS` that the reply counts as."""
    return PROSE_KINDS[: 1 + (reply.claim == "undecided")] if isinstance(reply, Prose) else ()


@dataclass(frozen=True)
class CutShort(Reply):
    """No more replies will come: the episode is graded as it stands."""


def kinds_of(reply: object) -> tuple[str, ...]:
    """What a turn counts as in a result's `replies`, where no server says how the reply ended."""
    if isinstance(reply, CutShort):
        return ()
    return ("total", "unreadable") if isinstance(reply, Unreadable) else ("total", *prose_kinds(reply))
