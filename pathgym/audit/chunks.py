"""The record of some of an audit's episodes, however they were played."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pathgym.audit.ends import joined
from pathgym.core.episode import End, stacked
from pathgym.llm.episode import ChatEpisode


@dataclass(frozen=True)
class Chunk:
    """Some episodes, as arrays."""

    seeds: Sequence[int]
    end: End
    by_agent: Sequence[End] = ()  # in a team, whose own end is the one above
    actions: Sequence[Sequence[object]] = ()  # each episode's, if they were asked for
    retries: list[End] = field(default_factory=list)  # the same seeds again, with other draws for the policy
    replies: Mapping[str, int] = field(default_factory=dict)  # of a language model: "total", and by fault
    chats: Sequence[Sequence[Mapping[str, object]]] = ()  # each episode's `ChatEpisode.messages`, if it was a chat

    def end_of(self, episode: int) -> End:
        return {key: column[episode] for key, column in self.end.items()}


def joined_chunks(seeds: range, chunks: Sequence[Chunk]) -> Chunk:
    by_agent = [joined(ends) for ends in zip(*(chunk.by_agent for chunk in chunks), strict=True)]
    actions, replies = [episode for chunk in chunks for episode in chunk.actions], Counter[str]()
    for chunk in chunks:
        replies.update(chunk.replies)
    return Chunk(seeds, joined([chunk.end for chunk in chunks]), by_agent, actions, replies=replies)


def chunk_of_chat(episode: ChatEpisode) -> Chunk:
    """It settles the episode."""
    episode.finish()
    end = stacked([episode._totals.end()])
    return Chunk([episode.seed], end, actions=[episode.actions], replies=episode.replies, chats=[episode.messages])
