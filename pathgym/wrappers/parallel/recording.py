"""Writes what happens in a parallel env to a trace."""

from collections.abc import Hashable, Mapping

from pettingzoo.utils.wrappers import BaseParallelWrapper

from pathgym.adapters.pettingzoo import SomeParallelEnv
from pathgym.core.files import Place
from pathgym.core.vector_info import Info
from pathgym.wrappers import recording
from pathgym.wrappers.parallel.as_one import ParallelAsOne
from pathgym.wrappers.parallel.per_agent import ByAgent, JointStep, check_actions
from pathgym.wrappers.saving import Stateless


class RecordTrace(BaseParallelWrapper[Hashable, object, object], Stateless):
    """Records each episode's seed, and every agent's actions, events and ledger. Goes outermost.

    Args:
        env: A parallel env with this module's `PathPenalty` in its stack.
        path: A new file. It is gzipped if its name ends in `.gz`.
        about: Anything to store in the header.

    Raises:
        InputError: The env has no such ledger, or a file is in the way.
        OutputError: The file cannot be written.
    """

    def __init__(self, env: SomeParallelEnv, path: Place, *, about: Mapping[str, object] | None = None) -> None:
        super().__init__(env)
        self._team = ParallelAsOne(env)
        self._recorder = recording.RecordTrace(self._team, path, about=about)

    def reset(self, seed: int | None = None, options: Info | None = None) -> tuple[ByAgent, ByAgent]:
        self._recorder.reset(seed=seed, options=options)
        return self._team.first

    def step(self, actions: Mapping[Hashable, object]) -> JointStep:
        check_actions(actions, self.agents)
        self._recorder.step([actions.get(agent) for agent in self.possible_agents])
        return self._team.latest

    def close(self) -> None:
        self._recorder.close_trace()
        self.env.close()
