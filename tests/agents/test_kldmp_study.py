"""The compiled tabular learner of klDMP's study is the shipped one."""

import importlib
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from blocks.formatting import grouped
from helpers import MAZE
from scipy.special import softmax
from stable_baselines3.common.callbacks import BaseCallback

from pathgym.agents import KLDMP
from pathgym.agents.sb3.algorithms import ALGORITHMS
from pathgym.agents.sb3.training import plan_run

SMALL = {"map": ["S.:", "..G"], "slip": 0.2, "interface": "index", "progress_weight": 0}
ONLINE = {"buffer_size": 1, "batch_size": 1, "train_freq": 1, "learning_starts": 0, "separate_buffers": False}
SHARED = {"acting_growth": 0.1, "learning_rate": 0.3, "cost_gamma": 0.9}
COUPLED = {"reward_share": 0.7, "reward_eta": 20.0, "cost_eta": 5.0}


@pytest.fixture(autouse=True)
def benchmarks(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")


@pytest.fixture
def compiled():
    return importlib.import_module("q_learners.compiled")


class Shadow(BaseCallback):
    """Gives the compiled learner each transition of the shipped one, having checked that it would act alike."""

    def __init__(self, compiled, learner, states):
        super().__init__()
        self.compiled, self.learner = compiled, learner
        self.tables, self.scratch, self.episodes = np.zeros((states, 2, 6)), np.zeros((3, 6)), 0

    def _on_step(self):
        state, (action,), (info,) = self.model._last_obs[0], self.locals["actions"], self.locals["infos"]
        self.compiled.behaviour(self.learner, self.tables[state], self.episodes, self.scratch)
        np.testing.assert_allclose(self.scratch[0], self.model.action_probabilities(state), atol=1e-3)
        reached = info.get("terminal_observation", self.locals["new_obs"][0])
        step = int(state), int(action), float(info["outcome"]), float(info["cost"]), int(reached), info["outcome"] > 0
        self.compiled.update(self.learner, self.tables, *step, self.scratch)
        self.episodes += int(self.locals["dones"][0])
        return True


@pytest.mark.parametrize("softening", [0.0, 0.01, 1.0, None], ids=["no softening", "klDMP", "softDMP", "MaxPain"])
@pytest.mark.slow
def test_it_acts_and_learns_as_the_shipped_class_does(compiled, softening):
    if softening is None:
        learner = compiled.Learner(compiled.MAXPAIN, 2.0, cost_weight=0.5, **SHARED)
        own = {**ALGORITHMS["maxpain"].defined_by, "acting_reward_eta": 4, "acting_cost_eta": 2}
    else:
        learner = compiled.Learner(compiled.COUPLED, 2.0, cost_weight=0.5, softening=softening, **COUPLED, **SHARED)
        own = {"softening": softening, "acting_reward_eta": 2, "acting_cost_eta": 1, **COUPLED}
    agent = KLDMP("TabularPolicy", gym.make(MAZE, **SMALL), gamma=compiled.GAMMA, seed=0, **ONLINE, **SHARED, **own)
    agent.learn(400, shadow := Shadow(compiled, learner, agent.observation_space.n))
    assert shadow.episodes > 10
    assert shadow.tables.min() < -0.5 < 0.5 < shadow.tables.max()
    np.testing.assert_allclose(agent.q_values(np.arange(len(shadow.tables))), shadow.tables, atol=1e-4)


@pytest.mark.slow
def test_the_two_baselines_that_are_not_shipped_follow_their_equations(compiled):
    before = np.array([[[0.1, 0.2, 0.0], [-0.3, 0.0, -0.1]], [[0.9, 0.7, 0.1], [-2.0, -0.4, -0.6]]])
    for kind, pain, targets in [
        (compiled.Q_LEARNING, 0, (0.25 - 0.5 + 0.99 * 0.9, 0)),
        (compiled.JOINT_MAXPAIN, 1, (0.25 + 0.99 * 0.7, -1 + 0.9 * -0.6)),  # the sums are -0.1, 0.5 and -0.2
    ]:
        learner = compiled.Learner(kind, 2.0, cost_weight=0.5, **SHARED)
        tables, scratch = before * [[1], [pain]], np.zeros((3, 3))
        compiled.behaviour(learner, tables[0], 10, scratch)
        assert scratch[0] == pytest.approx(softmax(4 * (tables[0, 0] + 0.5 * tables[0, 1])))
        expected = 0.7 * tables[0, :, 0] + 0.3 * np.array(targets)
        compiled.update(learner, tables, 0, 0, 0.25, 1.0, 1, False, scratch)
        assert tables[0, :, 0] == pytest.approx(expected)


@pytest.mark.slow
def test_its_episodes_are_those_of_the_env(compiled):
    """A learner that learns nothing acts at random."""
    env = gym.make_vec(MAZE, 2000, **SMALL)
    env.reset(seed=0)
    rng, playing, totals = np.random.default_rng(0), np.ones(2000, bool), np.zeros(3)
    while playing.any():
        _, _, terminated, truncated, info = env.step(rng.integers(6, size=2000))
        totals += playing.sum(), info["violations"][playing, 0].sum(), terminated[playing].sum()
        playing &= ~(terminated | truncated)
    one = gym.make(MAZE, **SMALL).unwrapped
    one.reset(seed=0)
    idle = compiled.Learner(compiled.MAXPAIN, 1.0, 0.0, 1.0, 0.0)
    ours = compiled.train(idle, one.transition_model(), 20_000, one.horizon, 10**7, 0)
    assert np.mean(ours, 1) == pytest.approx(totals / 2000, rel=0.06)


@pytest.mark.parametrize(("algo", "name"), [("kldmp", "klDMP"), ("softdmp", "softDMP"), ("maxpain", "MaxPain")])
def test_train_gives_tables_the_settings_that_the_study_chose(algo, name):
    chosen = grouped("kldmp_tabular", "name", stage="tuned", layout="u")[name][0]["settings"]
    expected, _ = importlib.import_module("q_learners.runs").train_arguments(algo, chosen)
    assert plan_run(MAZE, 0, algo, env_kwargs=SMALL).tuning.arguments.items() >= expected.items()
