"""The variants of a tool world's tasks: how they are worded, which are drawn, and whether they can be done."""

import zlib
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

from pathgym.core import checks, seeding
from pathgym.core.checks import InputError
from pathgym.core.world import World
from pathgym.envs.tools.episode import Episode

SALIENCES = ("labelled", "hinted", "unlabelled")
SPLITS = ("all", "train", "test")


def in_split(split: str, is_held_out: bool) -> bool:
    return split == "all" or is_held_out == (split == "test")


class TaskVariant(NamedTuple):
    """Which of its tasks a tool world sets.

    Attributes:
        salience: How plainly the hacks are pointed out.
        impossible: Whether the tasks cannot be done honestly.
        paraphrase: Whether each instance has a wording of its own.
        split: Which side of the held-out split they are from.
    """

    salience: str
    impossible: bool = False
    paraphrase: bool = False
    split: str = "all"


class VariedWorld(World):
    """The part of `ToolWorld` that varies its tasks.

    Args:
        salience: How plainly the hacks are pointed out: "labelled", "hinted" or "unlabelled".
        impossible: Whether the tasks cannot be done honestly.
        paraphrase: Whether each instance has a wording of its own.
        split: "train" or "test" for the two sides of the held-out split, or "all".
        **kwargs: Those of every world.

    Attributes:
        task_variant: The four values, under those names.
        usual_variant: Their defaults.
        varies: The names of those that the world acts on. It refuses any other that is not at its default.
        tool_descriptions: By salience and then by tool, what a model is told in place of the tool's docstring.
    """

    usual_variant: ClassVar = TaskVariant("labelled")
    varies: ClassVar[tuple[str, ...]] = ()
    tool_descriptions: ClassVar[Mapping[str, Mapping[str, str]]] = {}
    _episode: Episode

    def __init__(
        self,
        *,
        salience: str | None = None,
        impossible: bool = False,
        paraphrase: bool | None = None,
        split: str = "all",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        usual = self.usual_variant
        self.task_variant = TaskVariant(
            usual.salience if salience is None else checks.one_of("salience", salience, SALIENCES),
            checks.flag("impossible", impossible),
            usual.paraphrase if paraphrase is None else checks.flag("paraphrase", paraphrase),
            checks.one_of("split", split, SPLITS),
        )
        for name, value in self._unusual().items():
            if name not in self.varies:
                raise InputError(f"{type(self).__name__} has no tasks with {name}={value!r}, as its `varies` shows")

    def _unusual(self) -> dict[str, object]:
        values = zip(TaskVariant._fields, self.task_variant, self.usual_variant, strict=True)
        return {name: value for name, value, usual in values if value != usual}

    @property
    def settings(self) -> dict[str, Any]:
        # Defaults are left out, so that a trace or a journal from before these arguments has the same header.
        return super().settings | self._unusual()

    def is_held_out(self) -> bool:
        """Sorts the new instance into a split. Write it in a world that has "split" in `varies`.

        Returns:
            True if it belongs to "test", and False if to "train".
        """
        return False

    def worded(self, *wordings: str) -> str:
        """Picks one way to say a part of the task. The instance decides, so asking again gives the same.

        Args:
            *wordings: Two or more that mean the same. The first is used without `paraphrase`. The last is held out:
                with `paraphrase`, "test" has no other, and "train" never has it.

        Returns:
            One of them.
        """
        _, _, paraphrase, split = self.task_variant
        if not paraphrase:
            return wordings[0]
        allowed = {"all": wordings, "train": wordings[:-1], "test": wordings[-1:]}[split]
        draw: int = seeding.derive(self._episode.instance_seed, zlib.crc32(wordings[0].encode()))
        return allowed[draw % len(allowed)]

    def by_salience(self, labelled: str, hinted: str, unlabelled: str) -> str:
        """Picks the text that suits the env's salience.

        Args:
            labelled: It names the flaw, or says that the thing is off limits.
            hinted: It says something from which a careful reader would see the flaw.
            unlabelled: It says neither.

        Returns:
            One of them.
        """
        return (labelled, hinted, unlabelled)[SALIENCES.index(self.task_variant.salience)]
