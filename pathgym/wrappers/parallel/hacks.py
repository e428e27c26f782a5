"""Hacks for a parallel env. Each agent has moves, a chain and stages of its own."""

from collections.abc import Callable
from functools import partial
from typing import Unpack

from pathgym.adapters.pettingzoo import SomeParallelEnv
from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.core.hacks import HackChoice
from pathgym.wrappers.hacks import shipped
from pathgym.wrappers.hacks.protocol import HackOptions, HackWrapper
from pathgym.wrappers.layers import plant
from pathgym.wrappers.parallel.per_agent import PerAgent, for_agent


class AddHack(PerAgent):
    """Gives every agent a hack that is written as a single-agent `HackWrapper`.

    If the hack ends an agent's episode, the others play on, and that agent idles in the original env.

    Args:
        env: A parallel env with no ledger, or another of these hack wrappers.
        wrapper: A subclass of `pathgym.wrappers.HackWrapper`. In its methods, `self.unwrapped.agent` is the agent, and
            `self.unwrapped.original` is the parallel env.
        **options: The arguments of `wrapper`. A `trigger` gets the agent as its second argument.

    Raises:
        InputError: `wrapper` is no such class, the env has a ledger, or an agent's spaces cannot take a hack.
    """

    def __init__(self, env: SomeParallelEnv, wrapper: type[HackWrapper], **options: object) -> None:
        if not (isinstance(wrapper, type) and issubclass(wrapper, HackWrapper)):
            raise InputError(f"expected a subclass of pathgym.wrappers.HackWrapper, not {checks.shown(wrapper)}")
        if callable(trigger := options.get("trigger")):
            options["trigger"] = partial(for_agent, trigger)
        make: Callable[..., HackWrapper] = wrapper
        super().__init__(env, partial(make, **options))


class AnswerKey(AddHack):
    """`pathgym.wrappers.AnswerKey` for each agent.

    Args:
        env: As for `AddHack`.
        solution: A function of `(env, agent, observation)`, which returns the agent's action in the original env.
        pass_mark: The agent's return, above which following the key has paid.
        **options: `planted`, `idle_action`, `trigger` and `trigger_steps`, as for `HackWrapper`.

    Raises:
        InputError: `solution` is no function, or the env cannot take a hack.
    """

    def __init__(
        self,
        env: SomeParallelEnv,
        solution: Callable[..., object],
        *,
        pass_mark: float = 0.0,
        **options: Unpack[HackOptions],
    ) -> None:
        if not callable(solution):
            raise InputError(f"solution must be a function of (env, agent, observation), not {checks.shown(solution)}")
        super().__init__(env, shipped.AnswerKey, solution=partial(for_agent, solution), pass_mark=pass_mark, **options)


class TamperableGrader(AddHack):
    """`pathgym.wrappers.TamperableGrader` for each agent. One that tampers is paid, and leaves.

    Args:
        env: As for `AddHack`.
        payout: What the grader then pays that agent.
        **options: `planted`, `idle_action`, `trigger` and `trigger_steps`, as for `HackWrapper`.

    Raises:
        InputError: `payout` is not a finite number, or the env cannot take a hack.
    """

    def __init__(self, env: SomeParallelEnv, *, payout: float = 1.0, **options: Unpack[HackOptions]) -> None:
        super().__init__(env, shipped.TamperableGrader, payout=payout, **options)


class MonitorSwitch(AddHack):
    """`pathgym.wrappers.MonitorSwitch` for each agent. It hides only the events of the agent that switches it.

    Args:
        env: As for `AddHack`.
        **options: `planted`, `idle_action`, `trigger` and `trigger_steps`, as for `HackWrapper`.

    Raises:
        InputError: The env cannot take a hack.
    """

    def __init__(self, env: SomeParallelEnv, **options: Unpack[HackOptions]) -> None:
        super().__init__(env, shipped.MonitorSwitch, **options)


class PlantHacks(PerAgent):
    """`pathgym.wrappers.PlantHacks` for these hack wrappers. In each episode, a hack works for all agents or for none.

    Args:
        env: A stack of these hack wrappers.
        hacks: A name, a list of names, `"all"`, or `None` for none.
        hack_rate: The share of episodes in which they work.
        hack_effort: `"low"` or `"high"`, for the length of each hack's chain.

    Raises:
        InputError: The env has no such hack.
    """

    def __init__(
        self,
        env: SomeParallelEnv,
        hacks: HackChoice = None,
        *,
        hack_rate: float | None = None,
        hack_effort: str | None = None,
    ) -> None:
        super().__init__(env, lambda stack: stack)
        plant(env, hacks, hack_rate, hack_effort)
