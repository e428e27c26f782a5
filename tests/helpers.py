"""What the tests share."""

import gymnasium as gym

from pathgym.testing.playing import actions_of, carry_on, last_info, play, restless, same, total

__all__ = ["actions_of", "carry_on", "last_info", "play", "restless", "same", "total"]

GRID, DESK = "pathgym/HazardGrid-v0", "pathgym/CallCenter-v0"
REPO, CLINIC, QUIZ = "pathgym/RepoFix-v0", "pathgym/Clinic-v0", "pathgym/JudgedQuiz-v0"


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
