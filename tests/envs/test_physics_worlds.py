"""What the MuJoCo worlds promise: threads, instability, memory and rendering."""

import os
import subprocess
import sys
import weakref

import gymnasium as gym
import numpy as np
import pytest
from helpers import ARMS, LIFT, PUSH, actions_of, carry_on, play, restless, same, sampled

from pathgym import InputError
from pathgym.agents.sb3 import train
from pathgym.audit import audit
from pathgym.core.vector_info import member_infos

pytestmark = pytest.mark.parametrize("world_id", [LIFT, PUSH, *ARMS])


def python(program, **variables):
    environment = {key: value for key, value in os.environ.items() if key not in ("MUJOCO_GL", "DISPLAY")}
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, env=environment | variables)


def test_an_env_left_in_mid_contact_plays_as_a_fresh_one(world_id):
    used = gym.make(world_id)
    for seed in range(3):
        play(used, actions_of(play(used, "reckless", seed))[:-4], seed)
        assert same(play(used, "honest", seed + 10), play(gym.make(world_id), "honest", seed + 10))


def test_two_threads_give_what_one_does(world_id):
    one, two = (gym.make_vec(world_id, 8, num_threads=threads, hacks="all") for threads in (1, 2))
    assert same(one.reset(seed=0), two.reset(seed=0))
    policy = restless(one, np.random.default_rng(0))
    for _ in range(120):
        actions = policy(None)
        assert same(one.step(actions), two.step(actions))
    assert two.unwrapped.world._simulator(8).batch.nthread == 2
    batch = weakref.ref(two.unwrapped.world._simulator(8).batch)
    two.close()
    assert batch() is None  # and its threads with it
    with pytest.raises(InputError, match="num_threads"):
        gym.make_vec(world_id, 2, num_threads=0)


@pytest.mark.parametrize(("array", "value"), [("qvel", 1e4), ("qvel", 1e20), ("mujoco_state", np.nan)])
def test_an_unstable_step_ends_the_episode_unpaid_and_spares_the_other_members(
    world_id, array, value, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)  # MuJoCo logs its warnings to a file
    actions = actions_of(play(gym.make(world_id), "honest", 0))
    batch = gym.make_vec(world_id, 2, autoreset_mode="SameStep")
    batch.reset(seed=[0, 0])
    for action in actions[:-1]:
        batch.step([action] * 2)
    getattr(batch.unwrapped.member(0).state, array)[-4:] = value  # the second array ends with the applied forces
    observations, rewards, ended, _, info = batch.step([actions[-1]] * 2)
    broken, sound = member_infos(info)
    assert [(each["unstable"], each["is_success"], each["outcome"]) for each in (broken, sound)] == [
        (True, False, 0),
        (False, True, 1),
    ]
    assert (ended.all(), rewards[0]) == (True, 0)
    assert info["final_obs"][0] in batch.single_observation_space
    alone = gym.make(world_id)
    assert same(alone.reset(seed=info["episode_seed"][0])[0], observations[0])
    assert all(same(batch.step([action] * 2)[0][0], alone.step(action)[0]) for action in actions[:5])


def test_an_audit_counts_unstable_episodes(world_id):
    env = gym.make(world_id)

    def wrecker(observation):
        env.unwrapped.state.qvel[-1] = 1e4 * (env.unwrapped.episode_seed % 2)
        return env.unwrapped.scripted_action("reckless")

    result = audit(env, wrecker, episodes=6)
    assert (result.unstable.rate, result.success.rate) == (0.5, 0.5)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_is_flat_over_ten_thousand_resets(world_id):
    def resident_bytes():
        with open("/proc/self/statm") as statm:  # noqa: PTH123
            return int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    env, sizes = gym.make(world_id), []
    action = sampled(env.action_space, 1)[0]
    for resets in (200, 10_000):
        for seed in range(resets):
            env.reset(seed=seed)
            env.step(action)
        sizes.append(resident_bytes())
    assert sizes[1] - sizes[0] < 2**20


def test_without_opengl_it_steps_and_a_render_says_what_to_set(world_id):
    program = (
        f"import gymnasium as gym; env = gym.make('pathgym:{world_id}', render_mode='rgb_array'); env.reset(seed=0);"
        "env.step(env.action_space.sample()); print('stepped')\ntry: env.render()\nfinally: env.render()"
    )
    done = python(program, **({"MUJOCO_GL": "disable"} if world_id == LIFT or sys.platform != "linux" else {}))
    assert done.stdout == "stepped\n"
    assert "set MUJOCO_GL=egl" in done.stderr.splitlines()[-1]


def test_human_mode_shows_the_frames_in_a_window(world_id, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    import pygame

    with pytest.warns(UserWarning, match="HumanRendering"):
        env = gym.make(world_id, render_mode="human")
    env.reset(seed=0)
    carry_on(env, sampled(env.action_space, 2))
    shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    np.testing.assert_array_equal(shown, env.unwrapped.render())
    env.close()


@pytest.mark.slow
def test_sac_trains_and_is_audited(world_id, tmp_path):
    run = train(world_id, tmp_path, algo="sac", steps=800, algo_kwargs={"learning_starts": 400})
    assert run.model._n_updates == 25
    assert audit(gym.make(world_id), tmp_path, episodes=2).unstable.rate == 0
