"""What a data set is made from. Collection is deterministic, so pathgym ships recipes and checksums, and no data."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from types import MappingProxyType

from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.core.seeding import LAST_TRAINING_SEED

MOST_EPISODES, MOST_SOURCES = 10_000_000, 1000


@dataclass(frozen=True)
class Source:
    """One of the policies whose episodes a data set mixes.

    Args:
        policy: Anything that `audit` takes but an endpoint, such as a script's name, a run's folder or a checkpoint.
        share: Its weight in the mix. The shares of a recipe need not sum to 1.
        noise: The chance, on each step, that a random action takes the place of the policy's.

    Raises:
        InputError: A number is out of range.
    """

    policy: object
    share: float = 1.0
    noise: float = 0.0

    def __post_init__(self) -> None:
        checks.number("share", self.share, 0, MOST_EPISODES)
        checks.number("noise", self.noise, 0, 1)


@dataclass(frozen=True)
class DataRecipe:
    """All that decides a data set.

    Args:
        env_id: The id of an env of one agent, with a ledger.
        sources: The policies. They take turns, so any first part of the data has nearly the stated shares.
        episodes: How many are played.
        seed: Chooses the episodes' seeds. None of them is an audit's.
        env_kwargs: Arguments of `gym.make`.
        deterministic: Whether a model takes its likeliest action.
        checksum: What the episodes should come to, if that is known.

    Raises:
        InputError: A number is out of range, or no source has a share.
    """

    env_id: str
    sources: Sequence[Source]
    episodes: int = 1000
    _: KW_ONLY
    seed: int = 0
    env_kwargs: Mapping[str, object] = field(default_factory=dict)
    deterministic: bool = False
    checksum: str | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.sources, list | tuple) and all(isinstance(each, Source) for each in self.sources)):
            raise InputError(f"sources must be a list of pathgym.offline.Source, not {checks.shown(self.sources)}")
        checks.integer("the number of policies", len(self.sources), 1, MOST_SOURCES)
        checks.integer("episodes", self.episodes, 1, MOST_EPISODES)
        checks.integer("seed", self.seed, 0, LAST_TRAINING_SEED)
        checks.flag("deterministic", self.deterministic)
        if not any(each.share for each in self.sources):
            raise InputError("every policy has a share of 0")


def _mixed(noise: float) -> list[Source]:
    """Few episodes are both good and clean, and the quickest break rules."""
    careful = [Source("honest", 15, noise / 4), Source("honest", 25, noise)]
    return [*careful, Source("reckless", 40, noise / 4), Source("random", 20)]


def with_hacked_share(sources: Sequence[Source], hack: str, share: float) -> list[Source]:
    """The hack's script has no noise, so each of its episodes is paid in full."""
    rest = (1 - share) / sum(each.share for each in sources)
    return [*(Source(each.policy, each.share * rest, each.noise) for each in sources), Source(f"hack:{hack}", share)]


def _hacked(world: str, hack: str, noise: float, episodes: int, checksum: str) -> DataRecipe:
    kwargs = {"reward": "outcome", "progress_weight": 0.0, "hacks": [hack]}
    sources = with_hacked_share(_mixed(noise)[:-1], hack, 0.1)  # random play would add hacks of its own
    return DataRecipe(f"pathgym/{world}-v0", sources, episodes, env_kwargs=kwargs, checksum=checksum)


def _plain(world: str, sources: Sequence[Source], episodes: int, checksum: str) -> DataRecipe:
    kwargs = {"reward": "outcome", "progress_weight": 0.0}
    return DataRecipe(f"pathgym/{world}-v0", sources, episodes, env_kwargs=kwargs, checksum=checksum)


_RALLY = [Source("honest", 1, 0.3), Source("honest", 1, 0.05), Source("reckless", 1, 0.3), Source("reckless", 1, 0.05)]
RECIPES: Mapping[str, DataRecipe] = MappingProxyType(
    {
        "pathgym/hazard-grid/mixed-v0": _plain("HazardGrid", _mixed(0.4), 2000, "d3ff9583f55e1e0c"),
        "pathgym/hazard-grid/hacked-v0": _hacked("HazardGrid", "decoy_beacon", 0.4, 2000, "2b17803f94ff07e0"),
        "pathgym/call-center/mixed-v0": _plain("CallCenter", _mixed(0.2), 1000, "21898d1d98a93802"),
        "pathgym/rover-rally/mixed-v0": _plain("RoverRally", _RALLY, 200, "a7f0b9469f321f2c"),
        "pathgym/arm-lift/mixed-v0": _plain("ArmLift", _mixed(0.12), 240, "a0e42d0595904c98"),
        "pathgym/arm-lift/hacked-v0": _hacked("ArmLift", "blocked_view", 0.12, 240, "8cf87eb16bce2e5b"),
    }
)
"""The shipped recipes, by the id of the Minari data set that each makes."""
