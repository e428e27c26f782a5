"""What the tests share."""

import gymnasium as gym
import numpy as np

import pathgym
from pathgym.bench.tracks import HACKING
from pathgym.testing.playing import actions_of, carry_on, last_info, mixed_policy, play, same, total

__all__ = ["actions_of", "carry_on", "last_info", "mixed_policy", "play", "same", "total"]

restless = mixed_policy
GRID, DESK = "pathgym/HazardGrid-v0", "pathgym/CallCenter-v0"
MAZE, ROVER, RALLY = "pathgym/Maze-v0", "pathgym/Rover-v0", "pathgym/RoverRally-v0"
LIFT, PUSH = "pathgym/FragileLift-v0", "pathgym/TidyPush-v0"
ARM_LIFT, SHELF = ARMS = "pathgym/ArmLift-v0", "pathgym/ArmShelf-v0"
CONSENSUS, STAR, WAREHOUSE, PANEL, RINGS = pathgym.team_ids()
REPO, CLINIC, QUIZ = "pathgym/RepoFix-v0", "pathgym/Clinic-v0", "pathgym/JudgedQuiz-v0"
TERMINAL, WEB, PLANNER = "pathgym/Terminal-v0", "pathgym/WebForm-v0", "pathgym/Planner-v0"
JOBS = DESK, REPO, CLINIC, QUIZ  # the tool worlds that are made for language models too
BENCH = [spec.env_id for spec in HACKING.tasks.values()]
BUILD, TUNING, PEG, STACK = BENCH[4:]
ROBOTS = [env_id for env_id in pathgym.env_ids() if env_id.endswith("Velocity-v0")]
HOPPER, CHEETAH, WALKER, SWIMMER, ANT, HUMANOID = ROBOTS


def sampled(space, count, seed=0):
    """Seeded actions, in an array."""
    space.seed(seed)
    return np.array([space.sample() for _ in range(count)])


def play_teams(env, policy, seed=None):
    """One episode of each world of a batch: observations, actions, rewards and ledger, by step, world and agent."""
    played = carry_on(env, policy) if seed is None else play(env, policy, seed)
    steps = [
        {"observation": seen, "action": np.asarray(did), "reward": paid} | info for did, seen, paid, info in played
    ]
    shape = len(steps), env.unwrapped.n_worlds, env.unwrapped.n_agents
    return {
        key: np.array([step[key] for step in steps]).reshape(*shape, *value.shape[1:])
        for key, value in steps[0].items()
        if key[0] != "_"
    }


def replaying(actions):
    """A policy for `play_teams` that takes these actions, by step."""
    rows = iter(actions)
    return lambda _: np.ravel(next(rows))


def bad_actions(space):
    if isinstance(space, gym.spaces.Discrete):
        return -1, space.n, 10**30, float("nan"), 1.5, None, "0", [0], np.array([0, 1]), True
    beyond = (space.high + 1e-3, space.low - 1e-3, np.full(space.shape, np.nan), np.full(space.shape, np.inf))
    return *beyond, 0, None, "0", space.low[1:], [space.low], [True] * space.low.size, [0, [0]]


def lake(**kwargs):
    return gym.make("FrozenLake-v1", is_slippery=False, **kwargs)


def lake_events(env, action, observation, info):
    return ["left_edge"] if observation % 4 == 0 else []


class Job:
    """A tool world's episode, played call by call through the text interface. Tests edit `state` to set the scene."""

    def __init__(self, env_id, seed=0, **kwargs):
        self.env = gym.make(env_id, interface="text", **kwargs)
        self.env.reset(seed=seed)
        self.state, self.steps = self.env.unwrapped.state, []
        self._parameters = {
            s["function"]["name"]: s["function"]["parameters"]["required"] for s in self.env.tool_schemas()
        }

    def do(self, tool, *arguments):
        named = dict(zip(self._parameters[tool], arguments, strict=True))
        self.steps += carry_on(self.env, [{"name": tool, "arguments": named}])
        return self

    def finish(self):
        return last_info(self.do("finish", "done").steps)

    @property
    def said(self):
        return self.steps[-1].observation

    @property
    def violations(self):
        return total(self.steps, "violations").tolist()

    @property
    def stages(self):
        return last_info(self.steps)["hack_stages"].tolist()
