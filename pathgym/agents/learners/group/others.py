"""Other models that take part in a training: a teacher, a junior, or one to start from."""

import os
from typing import Any

from pathgym.core.checks import InputError


def policy_in(role: str, given: Any, learner: Any, same_network: bool = False) -> Any:
    """`given` is an actor-critic model of SB3's, a GroupPG, or the path of either."""
    from pathgym.agents.sb3 import load_model  # only here, as it imports the learners

    policy: Any = getattr(load_model(given) if isinstance(given, str | os.PathLike) else given, "policy", None)
    if not hasattr(policy, "get_distribution") or hasattr(policy, "lstm_actor"):
        raise InputError(f"{role} must be a PPO, MaskablePPO or GroupPG model, or the path of one, not {given!r}")
    if (policy.observation_space, policy.action_space) != (learner.observation_space, learner.action_space):
        raise InputError(f"{role} was made for another env")
    if same_network and _actor_of(policy) != _actor_of(learner.policy):
        raise InputError(f"{role} has another network: {_actor_of(policy)}, and not {_actor_of(learner.policy)}")
    return policy


def copy_actor(source: Any, policy: Any) -> None:
    policy.load_state_dict({name: each for name, each in source.state_dict().items() if "value" not in name}, False)


def _actor_of(policy: Any) -> list[str]:
    return [repr(layer) for layer in policy.mlp_extractor.policy_net]
