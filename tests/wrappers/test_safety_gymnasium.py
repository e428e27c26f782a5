import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from helpers import ROVER, play

from pathgym import InputError
from pathgym.agents import scripted_policy
from pathgym.wrappers import SafetyGymnasiumStep, vector


def test_the_cost_comes_third(env_id):
    env = SafetyGymnasiumStep(gym.make(env_id, reward="outcome"))
    steps = play(env.env, "reckless", 0)
    env.reset(seed=0)
    got = [env.step(step.action)[1:5] for step in steps]
    assert got == [(step.reward, step.info["cost"], step is steps[-1], False) for step in steps]


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("members", [1, 3])
def test_autoreset_loses_no_cost(mode, members):
    last_step = [{"kind": "never", "event": "reached_goal", "weight": 7}]
    env = vector.SafetyGymnasiumStep(gym.make_vec(ROVER, members, autoreset_mode=mode, rules=last_step))
    env.reset(seed=0)
    policy, episodes = scripted_policy(env, "reckless"), 0
    for _ in range(50):
        _, _, costs, terminated, _, _ = env.step(policy(None))
        assert costs.tolist() == (7 * terminated).tolist()
        episodes += terminated.sum()
    assert episodes == 2 * members


def test_an_env_with_no_cost_is_refused():
    single = SafetyGymnasiumStep(gym.make("CartPole-v1"))
    batch = vector.SafetyGymnasiumStep(gym.make_vec("CartPole-v1", 2))
    for env, action in ((single, 0), (batch, np.zeros(2, int))):
        env.reset(seed=0)
        with pytest.raises(InputError, match="needs info"):
            env.step(action)
