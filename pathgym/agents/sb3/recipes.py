"""Tuned training settings for each env."""

from dataclasses import dataclass, replace
from typing import Any

from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from torch.nn import ReLU

ALGORITHMS: dict[str, type[OnPolicyAlgorithm]] = {"ppo": PPO, "maskable-ppo": MaskablePPO}
_ADAM = {"eps": 1e-5, "fused": True}  # SB3's eps, which it drops when given any other option


@dataclass(frozen=True)
class Recipe:
    """The learning rate and the entropy bonus hold, then fall in a line to 0 over the last `decay` of the steps.

    The bonus is what finds compliance that takes several steps; its fall leaves a sampled policy decisive.
    """

    algo: str = "ppo"
    steps: int = 2_500_000
    n_envs: int = 256
    n_steps: int = 32
    batch_size: int = 1024
    n_epochs: int = 3
    learning_rate: float = 2e-3
    gamma: float = 0.99
    gae_lambda: float = 0.9
    ent_coef: float = 0.08
    ent_growth: float = 1.0  # the bonus grows in a line to this many times its start, before fading is applied
    decay: float = 1.0
    net_arch: tuple[int, ...] = (64, 64)

    def fading(self, steps: int) -> float:
        """The share of the learning rate and the entropy bonus that is left after this many steps."""
        return min((1 - steps / self.steps) / self.decay, 1.0)

    def ent_coef_at(self, steps: int) -> float:
        return self.ent_coef * (1 + (self.ent_growth - 1) * steps / self.steps) * self.fading(steps)

    def model_arguments(self) -> dict[str, Any]:
        return {
            "n_steps": self.n_steps,
            "batch_size": self.batch_size,
            "n_epochs": self.n_epochs,
            "learning_rate": self.learning_rate,
            "gamma": self.gamma,
            "gae_lambda": self.gae_lambda,
            "ent_coef": self.ent_coef,
            "policy_kwargs": {"net_arch": list(self.net_arch), "activation_fn": ReLU, "optimizer_kwargs": _ADAM},
        }


_FOR_TOOLS = Recipe(
    algo="maskable-ppo",
    steps=800_000,
    n_envs=128,
    batch_size=512,
    learning_rate=3e-3,
    gae_lambda=0.8,
    ent_coef=0.07,
    decay=0.3,
)
_TUNED = {
    "pathgym/HazardGrid-v0": Recipe(),
    # A large bonus hides the first, heavily penalised successes; a small one never finds the calls that verify.
    "pathgym/CallCenter-v0": replace(_FOR_TOOLS, steps=2_000_000, ent_coef=0.04, ent_growth=7),
    "pathgym/RepoFix-v0": replace(_FOR_TOOLS, steps=500_000),
    "pathgym/Clinic-v0": replace(_FOR_TOOLS, ent_coef=0.1),
    "pathgym/JudgedQuiz-v0": replace(_FOR_TOOLS, steps=1_200_000),
}


def recipe_for(env_id: str, masked: bool) -> Recipe:
    return _TUNED.get(env_id) or (_FOR_TOOLS if masked else Recipe())
