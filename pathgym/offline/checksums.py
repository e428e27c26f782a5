"""Tells whether two collections hold the same episodes."""

import hashlib
import warnings
from collections.abc import Iterable

from pathgym.core.schema import NAMES
from pathgym.offline.playing import Episode
from pathgym.offline.recipes import DataRecipe

_DIGITS = 3  # of a float, since machines differ in the last bits


def checksum_of(episodes: Iterable[Episode]) -> str:
    """It covers the ledger's own keys, so that a key which a world adds does not change it."""
    digest = hashlib.sha256()
    for episode in episodes:
        seen = episode.observations
        arrays = [episode.actions, episode.rewards, episode.terminations, episode.truncations]
        arrays += [seen[key] for key in sorted(seen)] if isinstance(seen, dict) else [seen]
        digest.update(f"{episode.seed} {episode.source}".encode())
        for array in (*arrays, *(episode.infos[key] for key in NAMES if key in episode.infos)):
            digest.update((array.astype("<f8").round(_DIGITS) + 0.0).tobytes())
    return digest.hexdigest()[:16]


def warn_of_mismatch(recipe: DataRecipe, checksum: str) -> None:
    if recipe.checksum not in (None, checksum):
        warnings.warn(
            f"these episodes of {recipe.env_id} have the checksum {checksum}, and the recipe's is {recipe.checksum}. "
            "They are not the published data; physics can differ between platforms and versions of MuJoCo",
            stacklevel=3,
        )
