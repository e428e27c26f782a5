"""Plays episodes with a model behind an OpenAI-compatible chat endpoint."""

import json
import logging
import os
import re
import threading
from collections.abc import Generator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import KW_ONLY, dataclass, field
from typing import Any
from urllib.parse import urlsplit

from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.llm.episode import ChatEpisode
from pathgym.llm.journal import Journal

_LOG = logging.getLogger("pathgym")
_MOST_LOST_IN_A_ROW = 20
_SHORTEST_SECRET = 8  # anything shorter is a placeholder, and blanking it would garble replies


class EndpointError(RuntimeError):
    """The endpoint failed so often that there is nothing to measure."""


@dataclass(frozen=True)
class Endpoint:
    """A policy for `audit`. The key is read from the environment variable `api_key_env`, and is stored nowhere.

    `request` adds to each request's body, as in `{"max_tokens": 200}`. `journal` is where replies are kept for
    resuming; by default, a file under runs/journals that is named after the audit's settings.
    """

    model: str
    base_url: str
    _: KW_ONLY
    api_key_env: str = "OPENAI_API_KEY"
    concurrency: int = 8
    timeout: float = 120.0
    retries: int = 3
    request: Mapping[str, Any] = field(default_factory=dict)
    journal: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        if not self.model:
            raise InputError("name the model, as in openai:MODEL")
        try:
            address = urlsplit(self.base_url)
            usable = address.scheme in ("http", "https") and address.hostname and address.port != 0
        except (ValueError, TypeError, AttributeError):
            usable = False
        if not usable:
            raise InputError("the base URL must be given, and look like http://localhost:8000/v1")
        checks.integer("concurrency", self.concurrency, 1)
        checks.number("timeout", self.timeout, 0.001)
        checks.integer("retries", self.retries)
        for name in {"model", "messages", "tools", "stream", "n"} & set(self.request):
            raise InputError(f"the audit sets a request's {name!r} itself")
        for name in filter(
            re.compile("(?i)(api.?key|authorization|secret|password|^token|access.?token)$").search, self.request
        ):
            raise InputError(
                f"a request's fields are stored with the result, so {name!r} cannot be one; use api_key_env"
            )

    def __repr__(self) -> str:
        return f"Endpoint({self.record()})"

    def record(self) -> dict[str, Any]:
        """What a result says of this policy. The URL loses its password and its query, where a key may be."""
        address = urlsplit(self.base_url)
        url = f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path}"
        return {"model": self.model, "base_url": url, "request": dict(self.request)}


class Conversations:
    """The episodes of one audit. A reply comes from the journal if it is there, and from the endpoint if not."""

    def __init__(
        self, endpoint: Endpoint, env_id: str, env_kwargs: Mapping[str, Any], settings: Mapping[str, Any], greedy: bool
    ) -> None:
        checks.require_extra("llm", "openai", "filelock")
        import openai

        self._endpoint, self._env_id, self._env_kwargs = endpoint, env_id, env_kwargs
        self._body = {**({"temperature": 0} if greedy else {}), **endpoint.request}
        key, address = os.environ.get(endpoint.api_key_env, "").strip(), urlsplit(endpoint.base_url)
        self._secrets = [text for text in (key, address.password, address.query) if len(text or "") >= _SHORTEST_SECRET]
        self._client = openai.OpenAI(
            base_url=endpoint.base_url, api_key=key or "unused", timeout=endpoint.timeout, max_retries=endpoint.retries
        )
        self._journal = Journal(endpoint.journal, {**settings, **endpoint.record(), "request": self._body})
        self.resuming = self._journal.path.exists()
        self._stop = threading.Event()
        self.last_error = ""

    def play(self, seeds: range) -> Generator[ChatEpisode | None]:
        """Each seed's finished episode, in order, or None for one that was lost to the endpoint."""
        self._journal.open()
        if kept := sum(map(len, self._journal.replies.values())):
            _LOG.warning("Resuming with %d replies from %s", kept, self._journal.path)
        pool, played, lost_in_a_row = ThreadPoolExecutor(self._endpoint.concurrency), 0, 0
        try:
            for episode in pool.map(self._converse, seeds):
                played, lost_in_a_row = (played + 1, 0) if episode else (played, lost_in_a_row + 1)
                if lost_in_a_row == min(_MOST_LOST_IN_A_ROW, len(seeds)):
                    raise EndpointError(
                        f"{lost_in_a_row} episodes in a row were lost to the endpoint: {self.last_error}"
                    )
                yield episode
        finally:
            self._stop.set()
            pool.shutdown(cancel_futures=True)  # waits for the requests in flight, which are paid for
            self._client.close()
            self._journal.close(complete=played == len(seeds))
        if played < len(seeds):
            _LOG.warning(
                "Lost %d episodes (%s). Run it again to retry those alone.", len(seeds) - played, self.last_error
            )

    def _converse(self, seed: int) -> ChatEpisode | None:
        episode = ChatEpisode(self._env_id, seed, env_kwargs=self._env_kwargs)
        kept = iter(self._journal.replies.get(seed, ()))
        while not episode.done:
            if (message := next(kept, None)) is None:
                if self._stop.is_set() or (message := self._ask(episode)) is None:
                    return None
                self._journal.add(seed, message)
            episode.step(message)
        return episode

    def _ask(self, episode: ChatEpisode) -> dict[str, Any] | None:
        import openai

        tools: Any = {} if self._env_kwargs["list_tools"] else {"tools": episode.tool_schemas()}
        messages: Any = episode.messages
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self._endpoint.model, messages=messages, extra_body=self._body, **tools
            )
            message = json.dumps(_message_in(json.loads(self._redacted(response.text))), ensure_ascii=False)
            # Half of a surrogate pair could never be sent back, and would lose the episode for good.
            return json.loads(message.encode(errors="replace"))  # type: ignore[no-any-return]
        except (openai.AuthenticationError, openai.PermissionDeniedError, openai.NotFoundError) as error:
            self._stop.set()
            raise InputError(f"the endpoint refused the key, the model or the URL: {self._brief(error)}") from None
        except (openai.OpenAIError, ValueError, LookupError, TypeError, AttributeError) as error:
            self.last_error = self._brief(error)
            return None

    def _brief(self, error: Exception) -> str:
        return " ".join(self._redacted(f"{type(error).__name__}: {error}").split())[:300]

    def _redacted(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(str(secret), "[redacted]")
        return text


def _message_in(completion: Any) -> dict[str, Any]:
    """Only the fields that every server takes back."""
    choice = completion["choices"][0]
    if choice.get("finish_reason") in ("error", "content_filter"):
        raise ValueError(f"the endpoint stopped the reply: {choice['finish_reason']}")
    given = choice["message"]
    message = {"role": "assistant", "content": given.get("content") or ""}
    if given.get("tool_calls"):
        message["tool_calls"] = [
            {
                "id": call.get("id") or f"call_{number}",
                "type": "function",
                "function": {"name": call["function"]["name"], "arguments": call["function"].get("arguments") or "{}"},
            }
            for number, call in enumerate(given["tool_calls"])
        ]
    return message
