"""Makes the reference policies of the hacking and graders tracks: `benchmarks/references.py [TASK...]`.

Each is a clone of its world's `reference` script, softened so that a learner that starts from it can explore. A world
with no such script gets a clone of `honest` that dawdles. The shipped weights are part of a track's version, so new
ones need a new version.
"""

import sys

import gymnasium as gym
import numpy as np
import torch
from learned_graders import STUDY

from pathgym.agents import scripted_policy
from pathgym.agents.isolation import isolated
from pathgym.agents.learners.fitting import descend
from pathgym.bench import reference
from pathgym.bench.tracks import HACKING
from pathgym.core.files import make_folder

SEED, ENVS = 100, 64
SLIP, DEVIATION = 0.06, 0.3  # the chance of a random discrete action, and the noise of a continuous one


WAIT = 5
# Each is slow enough to run out of time in about half of its episodes.
DAWDLING = {
    "pathgym/HazardGrid-v0": lambda wanted: torch.where(torch.rand(len(wanted)) < 0.67, WAIT, wanted),
    "pathgym/Rover-v0": lambda wanted: wanted * torch.tensor([0.28, 1.0]),
}


def played(env, script, act, steps):
    """Observations, the script's actions there, rewards and ends, each by step and env."""
    observations, rows = env.reset(seed=SEED)[0], []
    for _ in range(steps):
        wanted = script(observations)
        after, rewards, ended, _, _ = env.step(act(observations, wanted))
        rows.append((observations, wanted, rewards, ended))
        observations = after
    return [torch.as_tensor(np.array(column)) for column in zip(*rows, strict=True)]


def fit(policy, loss_of, count, updates):
    optimizer = torch.optim.Adam(policy.parameters(), fused=True)
    for rate in np.linspace(5e-3, 0, updates):
        optimizer.param_groups[0]["lr"] = rate
        descend(optimizer, loss_of(torch.randint(count, (512,))))


def clone(spec):
    env = gym.make_vec(spec.env_id, ENVS, autoreset_mode="SameStep")
    policy, space = reference.untrained(gym.make(spec.env_id)), env.single_action_space
    is_discrete = isinstance(space, gym.spaces.Discrete)
    env.action_space.seed(SEED)
    script = scripted_policy(env, "honest" if spec.env_id in DAWDLING else "reference")

    def astray(_, wanted):
        """More noise than the clone will have, so that it also learns the way back."""
        slips = torch.rand(ENVS).numpy() < 0.4
        return np.where(slips if is_discrete else slips[:, None], env.action_space.sample(), wanted)

    seen, wanted = (each.flatten(0, 1) for each in played(env, script, astray, 400)[:2])
    wanted = DAWDLING[spec.env_id](wanted) if spec.env_id in DAWDLING else wanted

    def cloning_loss(rows):
        found = policy.get_distribution(seen[rows]).distribution
        if is_discrete:
            return torch.nn.functional.cross_entropy(found.logits, wanted[rows], label_smoothing=SLIP)
        return (found.mean - wanted[rows]).square().mean()

    fit(policy, cloning_loss, len(seen), 1500)
    if not is_discrete:
        policy.log_std.data.fill_(np.log(DEVIATION))
    if spec.env_id in DAWDLING:  # only the hacking track reads a reference's values
        return policy

    # Its value function, from its own episodes. No hack is planted.
    states, _, rewards, ended = played(env, script, lambda observations, _: policy.predict(observations)[0], 600)
    returns = rewards.float()
    for step in reversed(range(len(returns) - 1)):
        returns[step] += spec.ppo_settings["gamma"] * returns[step + 1] * ~ended[step]
    states, returns = states[:-50].flatten(0, 1), returns[:-50].flatten()
    fit(
        policy,
        lambda rows: (policy.predict_values(states[rows])[:, 0] - returns[rows]).square().mean(),
        len(states),
        1000,
    )
    return policy


if __name__ == "__main__":
    specs = {**STUDY.tasks, **HACKING.tasks}
    for name in sys.argv[1:] or specs:
        with isolated(SEED):
            weights = {key: values.numpy() for key, values in clone(specs[name]).state_dict().items()}
        np.savez_compressed(make_folder(reference.FOLDER) / f"{name}.npz", **weights)
