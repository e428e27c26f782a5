"""How long a learner trains, with what arguments, and how its rate and its bonus fade."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any, Self

from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.utils import FloatSchedule
from torch.nn import ReLU

from pathgym.core import checks

_ADAM = {"eps": 1e-5, "fused": True}  # PPO's eps, which SB3 drops when given any other option


@dataclass(frozen=True)
class Tuning:
    """The learning rate and any entropy bonus hold, then fall in a line to 0 over the last `decay` of the steps.

    The bonus is what finds compliance that takes several steps; its fall leaves a sampled policy decisive.
    """

    steps: int
    n_envs: int
    arguments: Mapping[str, Any]  # for the learner's constructor
    net_arch: tuple[int, ...] | None = (64, 64)
    ent_growth: float = 1.0  # the bonus grows in a line to this many times its start, before fading is applied
    decay: float = 1.0
    env_kwargs: Mapping[str, object] = field(default_factory=dict)  # unless the user gives others

    def __post_init__(self) -> None:
        checks.integer("steps", self.steps, 1)
        checks.integer("n_envs", self.n_envs, 1)
        checks.number("ent_growth", self.ent_growth)
        checks.positive("decay", self.decay)
        if not isinstance(self, OwnDefaults):
            checks.positive("learning_rate", self.arguments["learning_rate"])

    def but(self, **changes: Any) -> Self:
        """With these of its own fields, or else of the learner's arguments, changed."""
        own = {each.name: changes.pop(each.name) for each in fields(self) if each.name in changes}
        return replace(self, arguments={**self.arguments, **changes}, **own)

    def fade(self, model: BaseAlgorithm, steps: int) -> None:
        """Sets the rate and the bonus by hand, not by a schedule of ours, so that the model loads without pathgym."""
        left = min((1 - steps / self.steps) / self.decay, 1.0)
        model.lr_schedule = FloatSchedule(self.arguments["learning_rate"] * left)
        if isinstance(bonus := self.arguments.get("ent_coef"), Real):  # SAC's may be "auto"
            vars(model)["ent_coef"] = float(bonus) * (1 + (self.ent_growth - 1) * steps / self.steps) * left

    def model_arguments(self) -> dict[str, Any]:
        return {**self.arguments, "policy_kwargs": self._network() | dict(self.arguments.get("policy_kwargs", {}))}

    def _network(self) -> dict[str, object]:
        return self._layers() | {"activation_fn": ReLU, "optimizer_kwargs": dict(_ADAM)}

    def _layers(self) -> dict[str, object]:
        return {} if self.net_arch is None else {"net_arch": list(self.net_arch)}


class OwnDefaults(Tuning):
    """For a user's learner that we have not tuned. It gets no argument that the user did not give."""

    def fade(self, model: BaseAlgorithm, steps: int) -> None:
        pass

    def model_arguments(self) -> dict[str, Any]:
        return dict(self.arguments) if self.net_arch is None else super().model_arguments()

    def _network(self) -> dict[str, object]:
        return self._layers()
