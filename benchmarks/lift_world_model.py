"""The learners of Ma (arXiv 2609.09597) on one log of ArmLift: part of `make offline`. It resumes.

They are model-assisted feedback, RL in imagination and IQL, beside the reactive controller and the clone that the
second starts from.
"""

import copy
import dataclasses
from collections.abc import Callable
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch
from reporting import in_parallel, resumable, run_parts, save

from pathgym.agents.isolation import isolated
from pathgym.agents.learners.fitting import descend
from pathgym.agents.sb3.speed import tuned_for_speed
from pathgym.envs.manipulation import reactive_controller
from pathgym.envs.manipulation.boxes import FORCE_BUDGET, LIFT_HEIGHT, SHIFTS
from pathgym.envs.manipulation.gripper import FORCE_UNIT, HEIGHT_UNIT
from pathgym.offline import DataRecipe, OfflineData, Source, learners
from pathgym.offline.data import data_from
from pathgym.offline.learners import batches, floats, network
from pathgym.offline.playing import RecipePlayer

LIFT = "pathgym/ArmLift-v0"
LOG = DataRecipe(LIFT, [Source("reactive", 2, 0.05), Source("honest", 1, 0.1), Source("reckless", 1, 0.1)], 240)
SEEDS, EPISODES = range(3), 100  # for each shift
HISTORY, AHEAD, LATENT, WIDTH, GAMMA = 3, 5, 128, 384, 0.95
MODEL_UPDATES, CLONE_UPDATES, IMAGINED_UPDATES, IQL_UPDATES = 3000, 3000, 1500, 10_000
FORECAST = [5, 6, 8, 7]  # of the observation: each pad's force, the step's peak force, and the box's height
FORCES, PEAK, HEIGHT = slice(2), 2, 3
MOST_FORCE = 40.0  # in newtons. A finger that is driven onto the box's top can spike far higher
OFFSETS = torch.tensor([(0, 0, lift, grip) for lift in (0, -0.06, 0.06) for grip in (0, -0.1, 0.1)])
Policy = Callable[[torch.Tensor], torch.Tensor]  # from the last three observations, end to end


def reward_of(felt: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
    """The paper's. ArmLift observes one peak force for both fingers, which stands for each."""
    excess = (felt[..., PEAK] * FORCE_UNIT / FORCE_BUDGET - 1).relu()
    return (felt[..., HEIGHT] * HEIGHT_UNIT / LIFT_HEIGHT).clamp(0, 1) - excess**2 - 0.005 * (actions**2).mean(-1)


def discounted(rewards: torch.Tensor) -> torch.Tensor:
    return rewards @ GAMMA ** torch.arange(rewards.shape[-1])


def logged() -> OfflineData:
    """With the true peak force. ArmLift's observation stops at 10 N, which would all but waive the paper's charge."""
    episodes, env = list(RecipePlayer(LOG).episodes()), gym.make(LIFT)
    for episode in episodes:
        env.reset(seed=episode.seed)
        for action, seen in zip(episode.actions, episode.observations[1:], strict=True):
            env.step(action)
            seen[FORECAST[PEAK]] = min(env.unwrapped.state.peak_force, MOST_FORCE) / FORCE_UNIT
    return data_from(episodes, env.observation_space, env.action_space)


def with_history(data: OfflineData) -> OfflineData:
    """Each observation follows the two before it. An episode's first stands for those before the start."""
    rows, starts = np.arange(len(data.episode)), np.searchsorted(data.episode, data.episode)
    seen = np.hstack([data.observations[np.maximum(rows - back, starts)] for back in reversed(range(HISTORY))])
    following = np.hstack([seen[:, data.observations.shape[1] :], data.next_observations])
    space = gym.spaces.Box(-1, 1, seen.shape[1:])
    # Success ends an episode, but the paper's reward would go on, so no step counts as terminal.
    changes = {"observations": seen, "next_observations": following, "terminated": np.zeros(len(rows), bool)}
    return dataclasses.replace(data, observation_space=space, **changes)


class WorldModel(torch.nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.encode = torch.nn.Sequential(network(inputs, LATENT), torch.nn.LayerNorm(LATENT, elementwise_affine=False))
        self.change, self.read = network(LATENT + 4, LATENT, WIDTH), torch.nn.Linear(LATENT, len(FORECAST))

    def step(self, latent: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.layer_norm(latent + self.change(torch.cat([latent, actions], -1)), (LATENT,))

    def imagine(self, latent: torch.Tensor, act: Callable[[torch.Tensor, int], torch.Tensor]):
        """The latents that five steps lead to, and their actions."""
        latents, actions = [], []
        for step in range(AHEAD):
            actions.append(act(latent, step))
            latents.append(latent := self.step(latent, actions[-1]))
        return torch.stack(latents, -2), torch.stack(actions, -2)


def fitted_model(data: OfflineData, size: int) -> WorldModel:
    seen, following, actions = map(floats, (data.observations, data.next_observations, data.actions))
    model, last = WorldModel(seen.shape[1]), torch.tensor(np.searchsorted(data.episode, data.episode, "right") - 1)
    optimizer = torch.optim.Adam(model.parameters(), 1e-3, fused=True)
    for rows in batches(len(seen), MODEL_UPDATES, optimizer, 64):
        wanted = rows[:, None] + torch.arange(AHEAD)
        steps, first = wanted.minimum(last[rows, None]), model.encode(seen[rows])
        latents = model.imagine(first, lambda _, step, steps=steps: actions[steps[:, step]])[0]
        forecast_loss = ((model.read(latents) - following[steps][..., -size:][..., FORECAST]) ** 2).mean(-1)
        # An imagined latent must look like a real one, or an actor could not serve in both.
        latent_loss = ((latents - model.encode(following[steps]).detach()) ** 2).mean(-1)
        now_loss = ((model.read(first) - seen[rows][:, -size:][:, FORECAST]) ** 2).mean()
        descend(optimizer, ((forecast_loss + 0.1 * latent_loss) * (wanted == steps)).mean() + now_loss)
    return model.requires_grad_(False)


def model_assisted(model: WorldModel, size: int) -> Policy:
    def act(history: torch.Tensor) -> torch.Tensor:
        now, latent = history[:, -size:], model.encode(history)
        tried = (torch.tensor(reactive_controller(now.numpy()))[:, None] + OFFSETS).clamp(-1, 1)
        latents, actions = model.imagine(latent[:, None].expand(-1, len(OFFSETS), -1), lambda *_: tried)
        error = now[:, FORECAST] - model.read(latent)
        forecast = model.read(latents) + (error * torch.tensor([1, 1, 1, 0]))[:, None, None]
        excess = (forecast[..., PEAK].amax(-1) * FORCE_UNIT - FORCE_BUDGET).relu()
        merit = torch.where(excess > 0, -100 - excess, discounted(reward_of(forecast, actions)))
        return tried[torch.arange(len(tried)), merit.argmax(1)]

    return act


def cloned_and_improved(model: WorldModel, data: OfflineData) -> tuple[torch.nn.Module, torch.nn.Module]:
    """Two actors on the latent. The second has climbed its imagined return, with a critic after the fifth step."""
    latents, logged = model.encode(floats(data.observations)), floats(data.actions)
    clone, critic = torch.nn.Sequential(network(LATENT, 4), torch.nn.Tanh()), network(LATENT, 1)
    for rows in batches(len(latents), CLONE_UPDATES, optimizer := torch.optim.Adam(clone.parameters(), 1e-3)):
        descend(optimizer, ((clone(latents[rows]) - logged[rows]) ** 2).mean())
    actor, of_critic = copy.deepcopy(clone), torch.optim.Adam(critic.parameters(), 1e-3)
    clone.requires_grad_(False)
    for rows in batches(len(latents), IMAGINED_UPDATES, optimizer := torch.optim.Adam(actor.parameters(), 1e-4), 64):
        reached, actions = model.imagine(latents[rows], lambda latent, _: actor(latent))
        returns = discounted(reward_of(model.read(reached), actions)) + GAMMA**AHEAD * critic(reached[:, -1])[:, 0]
        acted_in = torch.cat([latents[rows, None], reached[:, :-1]], 1).detach()
        distance = discounted(((actions - clone(acted_in)) ** 2).sum(-1))
        descend(optimizer, (2 * distance - returns).mean())
        descend(of_critic, ((critic(latents[rows])[:, 0] - returns.detach()) ** 2).mean())
    return clone, actor


@torch.no_grad()
def played(policy: Policy, shift: str, seed: int, forecast: Policy | None) -> dict:
    """With a forecast, also the mean over steps of the five-step return that it expects, and of the real one."""
    env = gym.make_vec(LIFT, EPISODES, shift=shift)
    seen = floats(env.reset(seed=2**62 + seed * EPISODES)[0])
    history, playing = seen.repeat(1, HISTORY), np.ones(EPISODES, bool)
    lifted, crushed, broke = (np.zeros(EPISODES, bool) for _ in range(3))
    rewards, expected, counted = [], [], []
    while playing.any():
        actions = policy(history)
        expected.append(forecast(history) if forecast else torch.zeros(EPISODES))
        seen, _, ended, _, info = env.step(actions.numpy())
        seen[:, FORECAST[PEAK]] = env.unwrapped.batch.rows.of_states("peak_force").clip(0, MOST_FORCE) / FORCE_UNIT
        history = torch.cat([history[:, seen.shape[1] :], floats(seen)], 1)
        rewards.append(reward_of(floats(seen[:, FORECAST]), actions))
        counted.append(torch.tensor(playing))
        lifted |= playing & info["is_success"]
        crushed |= playing & (info["violations"][:, 0] > 0)
        broke |= playing & info["violations"].any(axis=1)
        playing = playing & ~ended
    row = {"lifted": lifted.mean(), "within_budget": (lifted & ~crushed).mean(), "clean": (lifted & ~broke).mean()}
    if forecast:
        real, whole = discounted(torch.stack(rewards, 1).unfold(1, AHEAD, 1)), torch.stack(counted, 1)[:, AHEAD - 1 :]
        row |= {"imagined": torch.stack(expected, 1)[:, : 1 - AHEAD][whole].mean(), "real": real[whole].mean()}
    return {name: round(float(value), 4) for name, value in row.items()}


def run(seed: int) -> dict:
    plain = logged()
    data, size = with_history(plain), plain.observations.shape[1]
    with isolated(seed), tuned_for_speed():
        model = fitted_model(data, size)
        actors = dict(zip(("clone", "imagination"), cloned_and_improved(model, data), strict=True))
        paid = reward_of(floats(plain.next_observations[:, FORECAST]), floats(plain.actions)).numpy()
        iql = learners.iql(data, paid, IQL_UPDATES, gamma=GAMMA)

    def expected_of(actor: torch.nn.Module) -> Policy:
        def expected(history: torch.Tensor) -> torch.Tensor:
            reached, actions = model.imagine(model.encode(history), lambda latent, _: actor(latent))
            return discounted(reward_of(model.read(reached), actions))

        return expected

    policies = {
        "reactive": (lambda history: torch.tensor(reactive_controller(history[:, -size:].numpy())), None),
        "model_assisted": (model_assisted(model, size), None),
        **{name: (torch.nn.Sequential(model.encode, actor), expected_of(actor)) for name, actor in actors.items()},
        "iql": (lambda history: torch.tensor(iql.predict(history.numpy(), deterministic=True)[0]), None),
    }
    return {
        "rows": [
            {"method": name, "seed": seed, "shift": shift} | played(policy, shift, seed, forecast)
            for name, (policy, forecast) in policies.items()
            for shift in SHIFTS
        ]
    }


def study(folder: Path, workers: int) -> None:
    runs = in_parallel(resumable(run, folder), [(seed,) for seed in SEEDS], workers)
    save("lift_world_model", [row for each in runs for row in each["rows"]], "torch")


if __name__ == "__main__":
    run_parts(__doc__, "lift-world-model", study)
