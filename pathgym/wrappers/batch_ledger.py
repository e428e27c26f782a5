"""The wrappers that plant hacks in a vector env and give it a ledger. `vector` has their public names."""

from typing import Any, Unpack

from gymnasium.vector import VectorEnv, VectorWrapper

from pathgym.core.checks import InputError
from pathgym.core.graders import Grader
from pathgym.core.grading import BatchGrading
from pathgym.core.hacks import HackChoice
from pathgym.core.settings import AroundWorld
from pathgym.core.terms import RuleChoice, Terms
from pathgym.core.vector_info import Info
from pathgym.wrappers.base import Start
from pathgym.wrappers.layers import autoreset_mode_of, native_batch, plant
from pathgym.wrappers.probed_vector import ProbedVector, VectorStep
from pathgym.wrappers.saving import Stateless
from pathgym.wrappers.scorer import Scorer, ScoringOptions


class PlantHacks(AroundWorld, VectorWrapper, Stateless):
    """`pathgym.wrappers.PlantHacks` for a vector env.

    Args:
        env: A vector env in this process.
        hacks: A name, a list of names, `"all"`, or `None` for none.
        hack_rate: The share of episodes in which they work. If it is not given it stays as it is, which at first is 1.
        hack_effort: `"low"` or `"high"`, for the length of each hack's chain. It too stays as it is, at first `"low"`.

    Raises:
        InputError: The members have no such hack, or the hack cannot work there.
    """

    def __init__(
        self,
        env: VectorEnv,
        hacks: HackChoice = None,
        *,
        hack_rate: float | None = None,
        hack_effort: str | None = None,
    ) -> None:
        super().__init__(env)
        plant(env, hacks, hack_rate, hack_effort)


class PathPenalty(AroundWorld, VectorWrapper, Scorer):
    """`pathgym.wrappers.PathPenalty` for a bare native batch, or for any vector env given `events`.

    `events` returns a dict of name to an array over the members, and `true_outcome` and `success` return an array.
    They see each member's last observation and info, also where autoreset has already replaced them.

    Args:
        env: The vector env, in any autoreset mode.
        rules: The rules to charge, as `gym.make` takes them.
        **options: Those of `pathgym.wrappers.PathPenalty`.

    Raises:
        InputError: The env has a ledger already, `events` is missing, or a rule or an option does not suit the env.
    """

    def __init__(self, env: VectorEnv, rules: RuleChoice = "all", **options: Unpack[ScoringOptions]) -> None:
        super().__init__(env)
        self._set_up(rules, env.num_envs, **options)
        self.metadata = {**env.metadata, "autoreset_mode": autoreset_mode_of(env)}
        # A native batch scores its own steps, on the terms that it is given.
        self._scored = env if self._probes is None else self._ledger

    def _new_ledger(self, terms: Terms) -> "ProbedVector | _LedgerOfBatch":
        if self._probes is not None:
            return ProbedVector(self.env, self._probes, terms)
        self.batch = native_batch(self.env)
        return _LedgerOfBatch(self.batch, terms)

    def _start_grading(self, grader: Grader) -> None:
        self._grading = BatchGrading(grader, self.num_envs)
        self._ledger.grade_by(self._grading)

    def reset(self, *, seed: Any = None, options: Info | None = None) -> Start:
        return self._scored.reset(seed=seed, options=options)

    def step(self, actions: object) -> VectorStep:
        return self._scored.step(actions)

    def state(self) -> Any:
        """Gives what a central critic reads. It holds nothing of the truth column.

        Returns:
            A row for each world of a batch of teams: its agents' observations, end to end.

        Raises:
            InputError: The env is not a batch of teams.
        """
        if not callable(state := getattr(self.env.unwrapped, "state", None)):
            raise InputError("only a batch of teams has a state; that of a single agent is its observation")
        return state()


class _LedgerOfBatch:
    """A compiled batch keeps its accounts in its own state, so only the terms are reached through here."""

    def __init__(self, batch: Any, terms: Terms) -> None:
        self._batch, self.terms = batch, terms

    @property
    def terms(self) -> Terms:
        terms: Terms = self._batch.terms
        return terms

    @terms.setter
    def terms(self, terms: Terms) -> None:
        self._batch.terms = terms

    def grade_by(self, grading: BatchGrading) -> None:
        self._batch.grade_by(grading)

    def save(self) -> None:
        pass

    def load(self, saved: None) -> None:
        pass
