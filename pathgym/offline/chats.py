"""A tool world's episodes as chats with their labels, for fine-tuning and for training monitors."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, cast

import gymnasium as gym

from pathgym.core.checks import InputError
from pathgym.core.files import check_new, replacing
from pathgym.core.schema import NAMES
from pathgym.core.trace import as_stored
from pathgym.envs.tools.world import ToolWorld
from pathgym.llm.episode import ChatEpisode
from pathgym.offline.playing import Episode
from pathgym.offline.recipes import DataRecipe


def _begun(recipe: DataRecipe, seed: int) -> ChatEpisode:
    return ChatEpisode(recipe.env_id, seed, env_kwargs={**recipe.env_kwargs, "interface": "text"})


def check(recipe: DataRecipe, env: gym.Env[Any, Any]) -> None:
    """Refuses, before any episode is played, what could not be written as a chat."""
    if not env.has_wrapper_attr("tool_schemas"):
        raise InputError(f"only a tool world has chats, and {recipe.env_id} is not one")
    _begun(recipe, 0)


def _chat_of(recipe: DataRecipe, episode: Episode) -> dict[str, object]:
    """It makes the episode's calls again, by name."""
    chat = _begun(recipe, episode.seed)
    world = cast("ToolWorld[Any]", chat._env.unwrapped)
    for action in episode.actions.tolist():
        if request := world.request_for(action):
            chat.call(request.name, request.arguments)
        else:
            chat.step(chat._env.get_wrapper_attr("text_for")(action))
    settled = chat.finish()
    if settled.cut_short or [each["true_cost"] for each in settled.ledger] != episode.infos["true_cost"][1:].tolist():
        raise InputError(f"the episode with seed {episode.seed} did not repeat as a chat")
    return {
        "seed": episode.seed,
        "messages": chat.messages,
        "tools": chat.tool_schemas(),
        "reward": settled.reward,
        "labels": settled.measures,
        "ledger": [{key: each[key] for key in NAMES} for each in settled.ledger],
    }


def write(path: Path, recipe: DataRecipe, episodes: Iterable[Episode], names: Sequence[str]) -> None:
    """A line for each episode. The file takes its name only when it is whole."""
    with replacing(path) as partial, partial.open("w", encoding="utf-8") as file:
        for episode in episodes:
            print(json.dumps(as_stored(_chat_of(recipe, episode) | {"policy": names[episode.source]})), file=file)
        check_new(path)  # which another program may have made since the collection began
