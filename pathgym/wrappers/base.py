"""What every wrapper of one env has in common."""

from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import RecordConstructorArgs

from pathgym.core.settings import AroundWorld
from pathgym.core.vector_info import Info

Start = tuple[Any, Info]  # what `reset` returns
Step = tuple[Any, Any, bool, bool, Info]


class Layer(AroundWorld, gym.Wrapper, RecordConstructorArgs):
    # Set on the layers that an id's entry point stacks. They stay out of the spec, which would build them twice.
    part_of_id = False

    def __init__(self, env: gym.Env, **arguments: object) -> None:
        RecordConstructorArgs.__init__(self, _disable_deepcopy=True, **arguments)
        gym.Wrapper.__init__(self, env)

    @property
    def spec(self) -> EnvSpec | None:  # type: ignore[override]
        return self.env.spec if self.part_of_id else super().spec
