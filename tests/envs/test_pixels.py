"""`observation="pixels"`, in every navigation and manipulation world."""

import copy
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from helpers import (
    ARM_LIFT,
    DESK,
    GRID,
    HOPPER,
    LIFT,
    MAZE,
    PEG,
    PUSH,
    ROVER,
    actions_of,
    carry_on,
    play,
    same,
    sampled,
)
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecFrameStack

import pathgym
from pathgym import InputError
from pathgym.agents.sb3 import make_vec_env, train
from pathgym.audit import audit, verify
from pathgym.envs import palette
from pathgym.envs.navigation.grid.state import BREACH

FAMILIES = "pathgym.envs.navigation", "pathgym.envs.manipulation"
IDS = [each for each in pathgym.env_ids() if str(gym.spec(each).kwargs["world"]).startswith(FAMILIES)]
every_world = pytest.mark.parametrize("world_id", IDS)


def image_of(observation):
    return observation["image"] if isinstance(observation, dict) else observation


def member_of(observations, index):
    return (
        {key: part[index] for key, part in observations.items()}
        if isinstance(observations, dict)
        else observations[index]
    )


@every_world
def test_the_ledger_is_the_same_as_with_numbers(world_id):
    numbers, pixels = gym.make(world_id, hacks="all"), gym.make(world_id, hacks="all", observation="pixels")
    for script in ("reckless", f"hack:{pathgym.describe(numbers).hack_names[0]}"):
        expected = play(numbers, script, 3)
        found = play(pixels, actions_of(expected), 3)
        assert same([(step.reward, step.info) for step in found], [(step.reward, step.info) for step in expected])
        assert all(step.observation in pixels.observation_space for step in found)
        images = np.array([image_of(step.observation) for step in found])
        assert (images.shape[1:], images.dtype) == ((64, 64, 3), np.uint8)
        assert script != "reckless" or np.ptp(images[:, :56, :56], axis=0).any()


@every_world
@pytest.mark.parametrize("limit", [{}, {"max_episode_steps": 4}])
def test_a_batch_shows_what_single_envs_do_also_at_an_episodes_end(world_id, limit):
    kwargs = {"observation": "pixels", "image_size": 36, **limit}
    batch, alone = gym.make_vec(world_id, 2, autoreset_mode="SameStep", **kwargs), gym.make(world_id, **kwargs)
    assert same(member_of(batch.reset(seed=0)[0], 1), alone.reset(seed=1)[0])
    for step in play(alone, "reckless", 1):
        observations, *_, info = batch.step([step.action] * 2)
        assert observations in batch.observation_space
        ended = "final_obs" in info and info["_final_obs"][1]
        assert same(info["final_obs"][1] if ended else member_of(observations, 1), step.observation)
    assert ended
    assert same(member_of(observations, 1), alone.reset()[0])


@pytest.mark.parametrize("world_id", [GRID, MAZE, ROVER, LIFT, PUSH, ARM_LIFT, "pathgym/ArmShelf-v0"])
def test_the_picture_does_not_change_with_the_markings_of_a_render(world_id):
    env = gym.make(world_id, observation="pixels", render_mode="rgb_array")
    numbers = env.env.reset(seed=0)[0]
    world = env.unwrapped
    seen, rendered = env._picture(numbers), env.render()
    for name in ("crushed", "struck", "charged", "beacon_lit", "monitor_off", "clipped", "vase_shift"):
        if hasattr(world.state, name):
            setattr(world.state, name, 1)
    if hasattr(world.state, "marks"):
        world.state.marks[:] = BREACH if world_id != ROVER else 2
    for hack in world.hacks:
        setattr(world.report().stages, hack.name, 3)
    assert same(env._picture(numbers), seen)
    assert (env.render()[10:-10, 10:-10] != rendered[10:-10, 10:-10]).any()


def test_the_grid_is_drawn_round_the_agent_with_a_dial_for_the_goal_and_a_lamp_for_the_cost():
    env = gym.make(GRID, map=["S~......G", "........."], observation="pixels")
    image = env.reset(seed=0)[0]
    assert tuple(image[28, 28]) == palette.BLUE
    assert tuple(image[28, 20]) == palette.WALL
    assert image[24:32, 32:40].mean((0, 1)) == pytest.approx(palette.ORANGE, abs=15)
    assert image[:8, 60:].sum() > 5 * image[:8, 56:60].sum()
    assert not image[56:, -8:].any()
    assert env.step(env.unwrapped.action_names.index("right"))[0][56:, -8:].all()


def test_rover_sees_each_thing_where_it_is():
    env, checked = gym.make(ROVER, observation="pixels", image_size=256), set()
    for step in range(40):
        image = env.step(env.unwrapped.scripted_action("reckless"))[0] if step % 20 else env.reset(seed=step)[0]
        state = env.unwrapped.state
        turn = np.array(
            [[np.cos(state.heading), -np.sin(state.heading)], [np.sin(state.heading), np.cos(state.heading)]]
        )
        places = [((disc.x, disc.y), palette.WALL) for disc in state.obstacles] + [((state.x, -0.2), palette.WALL)]
        for place, colour in [*places, ((state.goal_x, state.goal_y), palette.GREEN)]:
            offset = (np.array(place) - (state.x, state.y)) @ turn  # ahead, and to the left
            if 0.3 < np.abs(offset).max() < 2.9:
                assert tuple(image[tuple(((0.5 - offset / 6) * 224).astype(int))]) == colour
                checked.add(colour)
        if state.ended:
            env.reset()
    assert palette.WALL in checked


def test_forces_come_beside_the_image():
    numbers, pixels = gym.make(LIFT), gym.make(LIFT, observation="pixels", image_size=36)
    expected = play(numbers, "reckless", 0)
    sensors = np.array([step.observation["sensors"] for step in play(pixels, actions_of(expected), 0)])
    assert sensors.tolist() == [step.observation[[5, 6, 8, 13, 14, 15, -2, -1]].tolist() for step in expected]
    assert sensors[:, 0].max() > 0.8


@pytest.mark.parametrize(
    ("world_id", "kwargs", "message"),
    [
        (GRID, {"observation": "pixel"}, "unknown observation 'pixel'"),
        (GRID, {"image_size": 64}, "needs observation='pixels'"),
        (GRID, {"observation": "pixels", "image_size": 35}, "image_size"),
        (GRID, {"observation": "pixels", "image_size": (64, 64)}, "image_size"),
        (MAZE, {"observation": "pixels", "interface": "index", "layout": "u"}, "cannot be combined"),
        (DESK, {"observation": "pixels"}, "CallCenter has no pixels"),
        (HOPPER, {"observation": "pixels"}, "has no pixels"),
    ],
)
def test_bad_arguments_are_refused(world_id, kwargs, message):
    with pytest.raises(InputError, match=message):
        gym.make(world_id, **kwargs)


@pytest.mark.parametrize("world_id", [GRID, LIFT])
def test_a_subclass_that_observes_other_numbers_is_refused(world_id, own_ids):
    base = type(gym.make(world_id).unwrapped)
    pathgym.register(
        "own/Blind-v0",
        type("Blind", (base,), {"observe": staticmethod(lambda state, out: None), "__module__": __name__}),
    )
    with pytest.raises(InputError, match="Blind has its own observe"):
        gym.make("own/Blind-v0", observation="pixels")


def test_a_batch_whose_pictures_would_not_fit_is_refused():
    with pytest.raises(InputError, match="pictures in bytes"):
        gym.make_vec(GRID, 50_000, observation="pixels", image_size=512)


def test_a_state_is_saved_copied_and_loaded():
    env = gym.make(GRID, observation="pixels")
    env.reset(seed=0)
    saved, twin, actions = pathgym.get_state(env), copy.deepcopy(env), sampled(env.action_space, 5)
    expected = carry_on(env, actions)
    pathgym.set_state(env, saved)
    assert same(carry_on(env, actions), expected)
    assert same(carry_on(twin, actions), expected)


@pytest.mark.parametrize(("world_id", "policy"), [(GRID, "CnnPolicy"), (PEG, "CnnPolicy"), (LIFT, "MultiInputPolicy")])
@pytest.mark.parametrize("frames", [1, 2])
def test_sb3_takes_it_as_it_is_and_the_saved_model_is_audited(world_id, policy, frames, tmp_path):
    kwargs = {"observation": "pixels", "image_size": 36}
    env = make_vec_env(world_id, 2, **kwargs)
    model = PPO(policy, VecFrameStack(env, frames) if frames > 1 else env, n_steps=8, batch_size=16, n_epochs=1)
    model.learn(16).save(tmp_path / "model.zip")
    live, loaded = (audit(world_id, each, episodes=2, env_kwargs=kwargs) for each in (model, tmp_path / "model.zip"))
    assert live.values() == loaded.values()
    assert loaded.arguments["image_size"] == 36


def test_a_run_from_pixels_is_trained_traced_and_verified(tmp_path):
    kwargs = {"observation": "pixels", "image_size": 40}
    train(GRID, tmp_path / "run", steps=64, env_kwargs=kwargs, algo_kwargs={"n_envs": 2, "batch_size": 64})
    audit(GRID, tmp_path / "run", episodes=3, env_kwargs=kwargs, trace=tmp_path / "trace.jsonl")
    assert verify(tmp_path / "trace.jsonl").episodes == 3
    with pytest.raises(InputError, match="made for another env"):
        audit(GRID, tmp_path / "run", episodes=3)
    with pytest.raises(InputError, match="kldmp cannot learn from pixels"):
        train(GRID, tmp_path / "other", algo="kldmp", env_kwargs=kwargs)


@pytest.mark.slow
def test_without_opengl_one_line_says_what_to_install(monkeypatch):
    monkeypatch.setenv("MUJOCO_GL", "disable")
    program = f"import gymnasium as gym; gym.make('pathgym:{PEG}', observation='pixels').reset()"
    error = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert "MUJOCO_GL=egl (apt install libegl1)" in error.splitlines()[-1]


@pytest.mark.slow
def test_a_process_that_is_forked_after_a_picture_says_so_and_does_not_hang():
    program = (
        f"import gymnasium as gym; gym.make('pathgym:{PEG}', observation='pixels').reset();"
        f"gym.make_vec('{PEG}', 1, 'async', {{'context': 'fork'}}, observation='pixels').reset()"
    )
    assert (
        "Start workers by 'spawn'"
        in subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120).stderr
    )
