"""Collects a recipe into a Minari data set, a file of chats, or both."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pathgym.audit.policies import is_a_model, name_of
from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.core.files import Place, check_new, make_folder
from pathgym.core.locks import sole_use
from pathgym.core.settings import TEXT_ARGUMENTS
from pathgym.core.trace import as_stored
from pathgym.core.versions import versions
from pathgym.offline import chats as chat_files
from pathgym.offline import minari_files
from pathgym.offline.checksums import checksum_of, warn_of_mismatch
from pathgym.offline.playing import Episode, RecipePlayer
from pathgym.offline.recipes import RECIPES, DataRecipe
from pathgym.offline.staging import Staged

_MEANS = ("outcome", "true_outcome", "cost", "true_cost")
_SHARES = ("is_success", "is_clean", "is_hacked")


@dataclass(frozen=True)
class Collection:
    """What `collect` made.

    Attributes:
        dataset: The id that `minari.load_dataset` takes, or None if only chats were asked for.
        folder: Where that data set is.
        checksum: Of the episodes. The same recipe gives the same one.
        episodes: How many there are.
        steps: How many steps they have in all.
        resumed: How many of them an earlier call had finished.
        by_policy: For each source, its `policy`, `noise` and `episodes`, and the means over those of the ledger's
            `outcome`, `true_outcome`, `cost`, `true_cost`, `is_success`, `is_clean` and `is_hacked`.
    """

    dataset: str | None
    folder: Path | None
    checksum: str
    episodes: int
    steps: int
    resumed: int
    by_policy: tuple[Mapping[str, Any], ...]


def collect(
    recipe: DataRecipe | str,
    dataset: str | None = None,
    *,
    chats: Place | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> Collection:
    """Plays a recipe's episodes, and stores them with both columns of the ledger. The same call resumes.

    Args:
        recipe: A `DataRecipe`, or the name of one in `RECIPES`.
        dataset: The name of a new Minari data set. A shipped recipe's is its own, unless only `chats` is given.
        chats: A new file for a tool world's episodes as chats with their labels, one on each line.
        on_progress: Called with the episodes played so far, and their total.

    Returns:
        What was stored. If a recipe has a checksum and the episodes come to another, it also warns.

    Raises:
        InputError: An argument cannot be used, or the data set or the file exists.
        OutputError: Something could not be written. The finished episodes are kept for the next call.
    """
    if not isinstance(recipe, DataRecipe):
        dataset = recipe if dataset is None and chats is None else dataset
        recipe = RECIPES[checks.one_of("recipe", recipe, RECIPES)]
    if dataset is None and chats is None:
        raise InputError("name a data set, a file for chats, or both")
    if dataset is not None:
        minari_files.check_free(dataset := minari_files.checked_id(dataset))
    # The policies play by numbers. What shapes a prompt is for the chats alone.
    in_numbers = {name: it for name, it in recipe.env_kwargs.items() if name not in ("interface", *TEXT_ARGUMENTS)}
    player = RecipePlayer(recipe if chats is None else replace(recipe, env_kwargs=in_numbers))
    names, env = [name_of(each.policy) for each in recipe.sources], player.subject.env
    if chats is not None:
        chat_files.check(recipe, env)
    spec = None if dataset is None else minari_files.storable_spec(env)
    record, staging = _record_of(player, names), _staging_file(dataset, chats)
    wrote_chats = staging.with_name(f"{staging.name}.chats")  # so that a later failure does not bar the next call
    has_chats = chats is not None and wrote_chats.exists() and wrote_chats.read_text() == os.path.realpath(chats)
    chats = None if has_chats and Path(str(chats)).exists() else chats
    check_new(chats)
    with (lock := sole_use(Path(f"{staging}.lock"), "another program is collecting this data set")):
        staged = Staged(staging, record)
        resumed = staged.count
        if staged.last and checksum_of([staged.last]) != checksum_of([next(player.episodes(resumed - 1))]):
            raise staged.mismatch("policies or an env that played otherwise")
        for episode in player.episodes(resumed):
            staged.add(episode)
            if on_progress:
                on_progress(staged.count, recipe.episodes)
        checksum, (steps, by_policy) = checksum_of(staged), _summed_up(staged, record["sources"])
        if chats is not None:
            chat_files.write(Path(chats), recipe, staged, names)
            wrote_chats.write_text(os.path.realpath(chats))
        folder = None
        if dataset is not None:
            about = {
                "algorithm_name": ", ".join(names),
                "pathgym": record | {"checksum": checksum, "sources": by_policy},
            }
            scratch = staging.with_name(f"{staging.name}.minari")
            folder = minari_files.write(dataset, env, spec, staged, names, about, scratch)
        staging.unlink()
        wrote_chats.unlink(missing_ok=True)
    Path(lock.lock_file).unlink(missing_ok=True)  # whoever takes it next finds the names taken
    warn_of_mismatch(recipe, checksum)
    return Collection(dataset, folder, checksum, recipe.episodes, steps, resumed, by_policy)


def _record_of(player: RecipePlayer, names: list[str]) -> dict[str, Any]:
    recipe, description = player.recipe, player.subject.description
    sources = [
        {"policy": name, "share": source.share, "noise": source.noise, "weights": _weights_of(each.policy)}
        for name, source, each in zip(names, recipe.sources, player.players, strict=True)
    ]
    record: dict[str, Any] = as_stored(
        {
            "env": description.id,
            "arguments": player.subject.arguments,
            "rules": description.rule_names,
            "hacks": description.hack_names,
            "sources": sources,
            **{name: getattr(recipe, name) for name in ("episodes", "seed", "deterministic")},
            "versions": versions(),
        }
    )
    return record


def _weights_of(policy: Any) -> str | None:
    """A digest, so that a collection is not resumed with a model that has since trained on."""
    if not is_a_model(policy):
        return None
    weights = b"".join(each.numpy(force=True).tobytes() for each in policy.policy.state_dict().values())
    return hashlib.sha256(weights).hexdigest()[:16]


def _staging_file(dataset: str | None, chats: Place | None) -> Path:
    if dataset is not None:
        return make_folder(minari_files.folder_of() / ".pathgym") / dataset.replace("/", "+")  # Minari skips it
    return make_folder((path := Path(str(chats))).parent) / f".{path.name}.episodes"


def _summed_up(episodes: Iterable[Episode], sources: list[dict[str, Any]]) -> tuple[int, tuple[dict[str, Any], ...]]:
    steps, totals = 0, [Counter[str]() for _ in sources]
    for episode in episodes:
        steps, infos = steps + len(episode.rewards), episode.infos
        sums: dict[str, Any] = {key: float(infos[key].sum()) for key in _MEANS if key in infos}
        totals[episode.source].update(sums | {key: int(infos[key][-1]) for key in _SHARES if key in infos}, episodes=1)
    by_policy = tuple(
        source | {key: value / total["episodes"] for key, value in total.items()} | {"episodes": total["episodes"]}
        for source, total in zip(sources, totals, strict=True)
    )
    return steps, by_policy
