"""klDMP against its equations, written out again in plain NumPy."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import MAZE
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from pathgym.agents import KLDMP, SoftQ
from pathgym.agents.learners.kldmp.buffers import PairedBuffers
from pathgym.agents.learners.kldmp.coupling import Coupling
from pathgym.agents.sb3 import make_vec_env

TABLES = arrays(np.float64, (3, 2, 5), elements=st.floats(-2, 2))
ETAS, SHARES = st.floats(0.1, 50), st.floats(0, 1)
SMALL = {"map": ["S.:G", "....", "..<."], "slip": 0.2, "interface": "index", "progress_weight": 0}


def normalised(weights):
    return weights / weights.sum(-1, keepdims=True)


def by_the_paper(q_plus, q_minus, eta_plus, eta_minus, epsilon, w):
    """V₊, V₋, the behaviour, and the chance of the punishment buffer."""
    actions = q_plus.shape[-1]
    prior_plus = (1 - epsilon) * normalised(np.exp(abs(eta_minus) * q_minus)) + epsilon / actions
    prior_minus = (1 - epsilon) * normalised(np.exp(eta_plus * q_plus)) + epsilon / actions
    seek, pain = prior_plus * np.exp(eta_plus * q_plus), prior_minus * np.exp(eta_minus * q_minus)
    avoid = normalised(prior_minus * np.exp(-eta_minus * q_minus))
    values = np.log(seek.sum(-1)) / eta_plus, np.log(pain.sum(-1)) / eta_minus
    seek, pain = normalised(seek), normalised(pain)
    return *values, w * seek + (1 - w) * avoid, pain / (pain + seek)


@given(TABLES, ETAS, ETAS, SHARES, SHARES)
def test_log_space_equals_the_equations(q, reward_eta, cost_eta, softening, share):
    coupling, tensor = Coupling(reward_eta, cost_eta, softening, share), torch.tensor(q)
    ours = *coupling.values(tensor).T, coupling.behaviour(tensor), coupling.punishment_chance(tensor)
    for got, expected in zip(
        ours, by_the_paper(q[:, 0], q[:, 1], reward_eta, -cost_eta, softening, share), strict=True
    ):
        np.testing.assert_allclose(got, expected, atol=1e-8)


@given(TABLES, ETAS, ETAS)
def test_full_softening_is_softdmp(q, reward_eta, cost_eta):
    """Each side is then a mellowmax of its own Q, whatever the other holds."""
    etas = np.array([reward_eta, -cost_eta])
    values = Coupling(reward_eta, cost_eta, 1, 0.5).values(torch.tensor(q))
    np.testing.assert_allclose(values, np.log(np.exp(etas[:, None] * q).mean(-1)) / etas, atol=1e-9)


@given(TABLES, st.floats(0.01, 1))
def test_large_etas_give_maxpains_targets(q, softening):
    values = Coupling(1e5, 1e5, softening, 0.5).values(torch.tensor(q, dtype=torch.float32))
    np.testing.assert_allclose(values, np.c_[q[:, 0].max(-1), q[:, 1].min(-1)], atol=1e-3)


@given(TABLES, st.floats(0.01, 1e5), st.floats(0.01, 1e5), SHARES)
def test_values_lie_between_the_least_and_the_greatest_q(q, reward_eta, cost_eta, softening):
    values = Coupling(reward_eta, cost_eta, softening, 0.5).values(torch.tensor(q)).numpy()
    assert (q.min(-1) - 1e-9 <= values).all()
    assert (values <= q.max(-1) + 1e-9).all()


def value_iteration(model, backup, gammas):
    q = np.zeros((2, *model.probability.shape[:2]))
    signals = np.array([model.outcome, -model.cost])
    for _ in range(200):
        future = np.array(backup(*q))[:, model.next_state] * ~model.terminated
        q = (model.probability * (signals + np.reshape(gammas, (2, 1, 1, 1)) * future)).sum(-1)
    return q


def small_maze():
    """Its model, and the states that an episode can act in."""
    env = gym.make(MAZE, **SMALL)
    env.reset(seed=0)
    model = env.unwrapped.transition_model()
    states = {model.start}
    for _ in range(10):
        states |= set(model.next_state[list(states)][~model.terminated[list(states)]].tolist())
    return model, sorted(states)


@pytest.mark.parametrize(("softening", "separate"), [(0.1, True), (1.0, False)])
@pytest.mark.slow
def test_the_tabular_learner_converges_to_value_iteration(softening, separate):
    model, states = small_maze()
    exact, other = (
        value_iteration(model, lambda *q, e=epsilon: by_the_paper(*q, 6, -2, e, 0.5)[:2], (0.9, 0.6))[:, states]
        for epsilon in (softening, 1.1 - softening)
    )
    agent = KLDMP(
        "TabularPolicy",
        make_vec_env(MAZE, 64, **SMALL),
        reward_eta=6,
        cost_eta=2,
        softening=softening,
        separate_buffers=separate,
        gamma=0.9,
        cost_gamma=0.6,
        learning_rate=lambda left: 0.5 * left**2,
        exploration_initial_eps=1,
        exploration_final_eps=1,
        batch_size=2048,
        train_freq=2,
        seed=0,
    ).learn(100_000)
    learned = agent.q_values(np.array(states)).transpose(1, 0, 2)
    for side in range(2):
        error, gap = (np.abs(learned[side] - target[side]).mean() for target in (exact, other))
        assert error < 0.02
        assert error < gap / 3  # so the test can tell one softening from the other


@pytest.mark.slow
def test_soft_q_converges_to_soft_value_iteration():
    model, states = small_maze()
    exact = value_iteration(model, lambda *q: by_the_paper(*q, 6, -2, 1, 0.5)[:2], (0.9, 0))[0, states]
    env = make_vec_env(MAZE, 16, reward="outcome", **SMALL)
    options = {"learning_rate": lambda left: 1e-2 * left, "target_update_interval": 320, "train_freq": 1}
    agent = SoftQ("MlpPolicy", env, eta=6, gamma=0.9, policy_kwargs={"net_arch": [32]}, seed=0, **options).learn(12_000)
    assert np.abs(agent.q_values(np.array(states)) - exact).mean() < 0.02


def test_transitions_go_to_the_buffer_of_the_policy_that_likes_them():
    agent = KLDMP(
        "TabularPolicy", make_vec_env(MAZE, 50, **SMALL), reward_eta=1, cost_eta=1, learning_starts=10**6, seed=0
    )
    for side, row in zip(agent.q_net.sides, ([3, 0, 0, 0, 0, 0], [0, -3, 0, 0, 0, 0]), strict=True):
        side.table[:] = torch.tensor(row)
    *_, behaviour, chance = by_the_paper(*agent.q_values(0), 1, -1, 0.1, 0.5)
    assert agent.action_probabilities(0) == pytest.approx(behaviour, abs=1e-6)
    actions = agent.learn(12_000).replay_buffer.sample_both(100_000, None).actions
    counts = np.array([np.bincount(side.ravel()) / 100_000 for side in actions]) * np.c_[agent.replay_buffer.sizes]
    assert sum(agent.replay_buffer.sizes) == 12_000
    assert counts[1] / counts.sum(0) == pytest.approx(chance, abs=0.04)


def test_full_buffers_forget_their_oldest_transitions():
    buffers = PairedBuffers(12, gym.spaces.Discrete(100), gym.spaces.Discrete(2), n_envs=3)
    rng, filed = np.random.default_rng(0), []
    for numbers in np.arange(60).reshape(20, 3):
        buffers.add(numbers, numbers, np.zeros(3), np.zeros(3), np.zeros(3), [{}] * 3)
        punishing = np.array([True, False, rng.random() < 0.5])
        buffers.file_latest(np.array([numbers, -numbers]), np.array([~punishing, punishing]))
        filed += zip(numbers.tolist(), punishing.tolist(), strict=True)
        batch = buffers.sample_both(500, None)
        for side, sign in enumerate((1, -1)):
            assert set(batch.observations[side].ravel().tolist()) == {n for n, where in filed[-12:] if where == side}
            assert torch.equal(sign * batch.signals[side], batch.observations[side, :, 0].float())
