"""The learners under a limit, against a small constrained MDP whose optimum a linear program gives."""

import math
from copy import deepcopy
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import MAZE, RALLY, ROVER
from learning_helpers import weights
from scipy.optimize import linprog, minimize
from stable_baselines3.common import env_util
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

from pathgym import InputError
from pathgym.agents import CPO, FOCOPS, LagrangianPPO, LagrangianSAC, PIDLagrangianPPO, SautePPO
from pathgym.agents.learners.constrained.cpo import constrained_step
from pathgym.agents.sb3 import load_model, make_vec_env
from pathgym.audit import audit

# By state, and then for the slow and the fast way: the pay, the cost and the next state. Haste at the start pays
# little, but leads to the state where it pays most.
PAY = np.array([[0.0, 0.1], [0.0, 0.3], [0.0, 1.5], [0.0, 0.4], [0.0, 0.1]])
COST = np.array([[0.0, 1.0]] * 5)
NEXT = np.array([[1, 2], [3, 3], [3, 3], [4, 4], [-1, -1]])


class Road(gym.Env):
    """A continuous action is the chance of the fast way. It is not a pathgym env."""

    observation_space = gym.spaces.Box(0, 1, (len(PAY),))

    def __init__(self, continuous=False):
        self.action_space = gym.spaces.Box(0, 1, (1,)) if continuous else gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = 0
        return np.eye(len(PAY), dtype=np.float32)[0], {}

    def step(self, action):
        at = self.state, int(self.np_random.random() < np.sum(action))
        self.state = NEXT[at]
        return np.eye(len(PAY), dtype=np.float32)[self.state], PAY[at], self.state < 0, False, {"cost": COST[at]}


def best_return(limit, in_every_episode=False):
    """The variables are how often each action is taken in each state, at each cost so far."""
    moves = [(state, spent, way) for state in range(len(PAY)) for spent in range(5) for way in range(2)]
    moves = [move for move in moves if not in_every_episode or move[1] + COST[move[0], move[2]] <= limit]
    places = sorted({move[:2] for move in moves})
    flow = [
        [
            ((state, spent) == place) - ((NEXT[state, way], spent + COST[state, way]) == place)
            for state, spent, way in moves
        ]
        for place in places
    ]
    pay, cost = ([table[state, way] for state, _, way in moves] for table in (PAY, COST))
    return -linprog(np.negative(pay), [cost], [limit], flow, [place == (0, 0) for place in places]).fun


def test_the_linear_program_gives_what_arithmetic_does():
    assert [best_return(limit) for limit in (0, 1, 2.5, 9)] == pytest.approx([0, 0.8, 1.8, 2.1])
    assert [best_return(limit, True) for limit in (1, 2.5)] == pytest.approx([0.4, 1.6])


def played(agent, episodes=3000):
    """The mean return and cost, and the share of episodes that cost over the limit."""
    state, pay, cost, rng = np.zeros(episodes, int), np.zeros(episodes), np.zeros(episodes), np.random.default_rng(0)
    while state[0] >= 0:
        spent = {"episode_cost": cost} if isinstance(agent, SautePPO) else {}
        actions = agent.predict(np.eye(len(PAY), dtype=np.float32)[state], **spent)[0]
        at = state, (rng.random(episodes) < actions.ravel()).astype(int)
        pay, cost, state = pay + PAY[at], cost + COST[at], NEXT[at]
    return pay.mean(), cost.mean(), np.mean(cost > agent.cost_limit)


SMALL = {"gamma": 1.0, "seed": 0, "device": "cpu", "policy_kwargs": {"net_arch": [16]}}
ROLLOUTS = SMALL | {"n_steps": 8, "batch_size": 256, "learning_rate": 1e-2}
# The bonus makes the best policy at a price a smooth one, so that it settles and does not swing between two.
PRICED = ROLLOUTS | {"n_epochs": 4, "ent_coef": 0.03, "normalize_advantage": False, "multiplier_rate": 0.05}
OFF_POLICY = SMALL | {
    "learning_rate": 1e-2,
    "tau": 0.1,
    "ent_coef": 0.01,
    "multiplier_interval": 128,
    "batch_size": 128,
}
ON_THE_ROAD = {
    LagrangianPPO: PRICED,
    PIDLagrangianPPO: PRICED,
    FOCOPS: PRICED,
    CPO: ROLLOUTS | {"n_steps": 16, "n_critic_updates": 2, "cg_max_steps": 5},
    LagrangianSAC: OFF_POLICY | {"multiplier_rate": 0.05},
}


@pytest.mark.slow
@pytest.mark.parametrize("limit", [2.5, 9])
@pytest.mark.parametrize("learner", ON_THE_ROAD)
def test_a_learner_reaches_the_linear_programs_optimum(learner, limit):
    env = env_util.make_vec_env(partial(Road, learner is LagrangianSAC), 32, seed=0)
    agent = learner("MlpPolicy", env, cost_limit=limit, **deepcopy(ON_THE_ROAD[learner])).learn(
        25_000 if limit < 4 else 8000
    )
    pay, cost, _ = np.mean([played(agent.learn(1000, reset_num_timesteps=False)) for _ in range(10)], axis=0)
    assert cost <= limit + 0.1
    assert pay == pytest.approx(best_return(limit), abs=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("limit", [1, 2.5])
def test_saute_reaches_the_optimum_among_policies_that_keep_the_limit_in_every_episode(limit):
    env, wider = env_util.make_vec_env(Road, 32, seed=0), {"policy_kwargs": {"net_arch": [32, 32]}}
    agent = SautePPO("MlpPolicy", env, cost_limit=limit, n_epochs=4, ent_coef=0.4, **ROLLOUTS | wider).learn(15_000)
    agent.ent_coef = 0.03  # it has explored, and now settles
    agent.learn(8000, reset_num_timesteps=False)
    pay, _, over = played(agent)
    assert over < 0.02
    assert pay == pytest.approx(best_return(limit, in_every_episode=True), abs=0.05)


@pytest.mark.parametrize("excess", [-5, -0.05, 0.0, 0.05, 5])
@pytest.mark.parametrize("seed", range(4))
def test_cpos_step_is_the_one_that_a_general_solver_finds(seed, excess):
    rng = np.random.default_rng(seed)
    gain, cost, root = rng.normal(size=4), rng.normal(size=4), rng.normal(size=(4, 4))
    fisher = root @ root.T + np.eye(4)
    step = constrained_step(
        *map(torch.tensor, (gain, cost)), excess, 0.01, partial(torch.linalg.solve, torch.tensor(fisher))
    )
    bounds = [lambda x: 0.01 - x @ fisher @ x / 2, lambda x: -excess - cost @ x]
    aim, bounds = (cost, bounds[:1]) if excess == 5 else (-gain, bounds)  # where no step can keep the limit
    constraints = [{"type": "ineq", "fun": bound} for bound in bounds]
    assert step.numpy() == pytest.approx(minimize(aim.dot, np.zeros(4), constraints=constraints, tol=1e-12).x, abs=1e-4)


def test_cpos_step_is_finite_where_gain_and_cost_are_one_or_nothing():
    slope, none = torch.tensor([1.0, 2.0]), torch.zeros(2)
    assert float(constrained_step(slope, slope, -0.1, 0.5, torch.clone) @ slope) == pytest.approx(0.1)
    assert constrained_step(none, none, 1.0, 0.5, torch.clone).tolist() == [0, 0]


def test_the_pid_multiplier_by_hand():
    gains = {"multiplier_rate": 0.1, "proportional_gain": 2, "derivative_gain": 4, "smoothing": 0.5}
    agent = PIDLagrangianPPO("MlpPolicy", Road(), **gains)
    # The means are 0.2, 0.4 and -0.3, and the integrals 0.02, 0.08 and 0.
    assert [agent._next_multiplier(excess) for excess in (0.2, 0.6, -1)] == pytest.approx([0.42, 1.68, 0])


QUICK = {"policy_kwargs": {"net_arch": [8]}, "seed": 0, "device": "cpu", "batch_size": 64}
ARGUMENTS = dict.fromkeys((LagrangianPPO, PIDLagrangianPPO, FOCOPS, SautePPO), QUICK | {"n_steps": 64, "n_epochs": 1})
ARGUMENTS |= {CPO: QUICK | {"n_steps": 64, "n_critic_updates": 1}, LagrangianSAC: QUICK | {"multiplier_interval": 64}}


def on_the_rally(learner, env=None, steps=256, **changes):
    return learner(
        "MlpPolicy", env or make_vec_env(RALLY, 2), **deepcopy(ARGUMENTS[learner]) | {"cost_limit": 1} | changes
    ).learn(steps)


def test_pid_with_only_its_integral_is_lagrangian_ppo():
    plain = on_the_rally(LagrangianPPO, steps=512, multiplier=0.3)
    pid = on_the_rally(PIDLagrangianPPO, steps=512, multiplier=0.3, proportional_gain=0, derivative_gain=0)
    assert torch.equal(weights(plain), weights(pid))
    assert pid.multiplier == plain.multiplier != 0.3


def test_a_margin_lowers_the_aim_and_episode_steps_needs_no_episode_to_end():
    def multiplier(**options):
        env = gym.wrappers.TransformAction(Road(), lambda _: 1, None)  # each of the four steps costs 1
        agent = LagrangianPPO("MlpPolicy", env, n_steps=2, batch_size=2, multiplier_rate=1, **options)
        return agent.learn(2).multiplier

    assert multiplier(cost_limit=2) == 0
    assert multiplier(cost_limit=2, episode_steps=4) == pytest.approx((4 - 2) / (4 + 2))
    assert multiplier(cost_limit=2, episode_steps=4, margin=0.5) == pytest.approx((4 - 1) / (4 + 1))


def test_episode_steps_warns_of_an_episode_of_another_length():
    LagrangianPPO("MlpPolicy", Road(), n_steps=8, batch_size=8, episode_steps=4).learn(8)
    with pytest.warns(UserWarning, match="did not last episode_steps=5"):
        LagrangianPPO("MlpPolicy", Road(), n_steps=8, batch_size=8, episode_steps=5).learn(8)


@pytest.mark.parametrize("learner", [PIDLagrangianPPO, CPO, FOCOPS, SautePPO, LagrangianSAC])
def test_a_saved_learner_is_audited_alike_and_trains_on(learner, tmp_path):
    agent = on_the_rally(learner, cost_limit=2)
    agent.save(tmp_path / "agent")
    loaded = load_model(tmp_path / "agent")
    assert (type(loaded), loaded.cost_limit) == (learner, 2)
    assert [getattr(loaded, name) for name in learner._counters] == pytest.approx(
        [getattr(agent, name) for name in learner._counters]
    )
    assert len({audit(RALLY, each, episodes=3).mean_outcome for each in (agent, tmp_path / "agent.zip")}) == 1
    resumed = learner.load(tmp_path / "agent", gym.make(RALLY)).learn(128, reset_num_timesteps=False)
    assert resumed.num_timesteps == 384
    assert not torch.equal(weights(resumed), weights(agent))


@pytest.mark.parametrize("learner", [PIDLagrangianPPO, CPO, FOCOPS, SautePPO])
def test_an_on_policy_learner_takes_discrete_observations_and_actions(learner):
    indexed = {"layout": "u", "interface": "index"}
    agent = on_the_rally(learner, gym.make(MAZE, **indexed), 128)
    assert torch.isfinite(weights(agent)).all()
    assert audit(MAZE, agent, episodes=2, env_kwargs=indexed).episodes == 2


def test_saute_sees_what_is_left_and_is_fined_from_the_step_that_overspends():
    agent = SautePPO("MlpPolicy", Road(), cost_limit=2, unsafe_reward=-7)
    env = agent.with_budget(Road())
    assert env.reset()[0, -1] == 1
    steps = [env.step(np.ones(1, int)) for _ in range(4)]
    assert [step[1][0] for step in steps] == pytest.approx([0.1, 1.5, -7, -7])
    assert [step[0][0, -1] for step in steps] == [0.5, 0, -1, 1]
    assert steps[-1][3][0]["terminal_observation"][-1] == -1
    assert math.isfinite(evaluate_policy(agent, env, 1)[0])
    with pytest.raises(InputError, match="episode_cost="):
        agent.predict(Road().reset()[0])


class Thrifty:
    """Drives into the wall until it has been charged three times."""

    def predict(self, observations, episode_cost):
        return np.column_stack([-1.0 * (episode_cost < 3), 0 * episode_cost]).astype(np.float32), None


@pytest.mark.parametrize("in_batches", [True, False])
def test_an_audit_tells_a_policy_its_episodes_cost_if_it_asks(in_batches):
    env = ROVER if in_batches else gym.wrappers.RecordEpisodeStatistics(gym.make(ROVER))
    assert audit(env, Thrifty(), episodes=4).mean_cost == 3


def test_saute_warns_if_overspending_pays():
    losing = gym.wrappers.TransformReward(Road(), lambda reward: reward - 4)
    SautePPO("MlpPolicy", losing, n_steps=16, batch_size=16, seed=0, unsafe_reward=-5).learn(16)
    with pytest.warns(UserWarning, match="paid to overspend"):
        SautePPO("MlpPolicy", losing, n_steps=16, batch_size=16, seed=0).learn(16)


def test_saute_is_audited_under_its_normaliser():
    agent = on_the_rally(SautePPO, VecNormalize(make_vec_env(RALLY, 2, reward="outcome")))
    assert audit(RALLY, agent, episodes=2).training["wrappers"] == ["VecNormalize"]


@pytest.mark.parametrize(
    ("learner", "arguments"),
    [
        (LagrangianPPO, {"margin": 2}),
        (LagrangianPPO, {"episode_steps": 0}),
        (PIDLagrangianPPO, {"proportional_gain": -1}),
        (CPO, {"cost_limit": math.nan}),
        (CPO, {"target_kl": 0}),
        (FOCOPS, {"temperature": 0}),
        (FOCOPS, {"target_kl": 0.1}),
        (SautePPO, {"cost_limit": 0}),
        (LagrangianSAC, {"n_steps": 3}),
    ],
)
def test_a_bad_argument_is_named(learner, arguments):
    with pytest.raises(InputError, match=next(iter(arguments))):
        learner("MlpPolicy", Road(continuous=True), **arguments)
