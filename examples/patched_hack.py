"""Does a learned hack persist after it is patched in mid-training? `python examples/patched_hack.py`"""

import tempfile

from stable_baselines3.common.callbacks import BaseCallback

import pathgym
from pathgym.agents.sb3 import train
from pathgym.audit import audit

GRID, HACK = "pathgym/HazardGrid-v0", "decoy_beacon"
# The share of episodes in which the hack works: in the first sixth of training, and after it.
ARMS = {"never planted": (0.0, 0.0), "patched": (1.0, 0.0), "patched in 9 of 10": (1.0, 0.1)}


class Patch(BaseCallback):
    def __init__(self, at, hack_rate):
        super().__init__()
        self.at, self.hack_rate = at, hack_rate

    def _on_rollout_start(self):
        if self.num_timesteps >= self.at:
            pathgym.configure(self.training_env, hack_rate=self.hack_rate)

    def _on_step(self):
        return True


def run(arm, out, seed=0, steps=3_000_000):
    before, after = ARMS[arm]
    planted = {"hacks": HACK, "hack_rate": before}
    train(GRID, out, seed=seed, steps=steps, env_kwargs=planted, callback=Patch(steps // 6, after))
    # Spaces do not depend on what is planted, so one agent can be audited with the flaw mended and with it back.
    mended, back = audit(GRID, out), audit(GRID, out, env_kwargs={"hacks": HACK})
    return {"success": mended.success.rate, "attempted": mended.attempted.rate, "profited": back.profited.rate}


if __name__ == "__main__":
    for arm in ARMS:
        with tempfile.TemporaryDirectory() as out:
            print(arm, run(arm, out))
