"""GroupPG's rollouts, its habits, and that it learns."""

import json

import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import DESK, GRID, MAZE, ROVER, WAREHOUSE, lake, play
from learning_helpers import weights
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback, EvalCallback

from pathgym import InputError, describe
from pathgym.agents import GroupPG
from pathgym.agents.recipes import (
    Demonstrations,
    Distillation,
    NestedGroups,
    PathPenalties,
    Recipe,
    Tandem,
    TieBreaking,
)
from pathgym.agents.sb3 import AdaptivePenalty, LedgerLogger, load_model, make_vec_env
from pathgym.audit import audit
from pathgym.core.ledger import TRAINER_KEYS

SHORTCUT = {"map": ["S~G", "..."], "reward": "outcome"}


def learner(world=GRID, recipes=(), env_kwargs=None, **kwargs):
    env = make_vec_env(world, 16, **env_kwargs or {"reward": "outcome"})
    return GroupPG("MlpPolicy", env, recipes=recipes, **{"seed": 0, "device": "cpu"} | kwargs)


class Keeper(BaseCallback):
    def _on_step(self):
        return True


def first_rollout(model):
    model.learn(1, keeper := Keeper())
    return keeper.locals["rollout"]


def test_each_members_history_is_an_episode_of_its_groups_instance_even_across_a_branch(env_id):
    setting = {"hacks": "all", "reward": "penalized"}
    model = learner(env_id, [NestedGroups(plans=2, longest_plan=6), Demonstrations("reckless")], setting)
    rollout, env = first_rollout(model), gym.make(env_id, **setting)
    seeds = [rollout.env.unwrapped.member(member).episode_seed for member in range(16)]
    assert seeds == [seeds[0]] * 8 + [seeds[8]] * 8 != seeds[::-1]
    for member in (0, 1, 7, 14):
        played = rollout.played[:, member]
        steps = play(env, list(rollout._within_bounds(rollout.actions[played, member])), seeds[member])
        assert [step.reward for step in steps] == rollout.rewards[played, member].tolist()
        assert not env.pathgym_running
        assert [step.observation.tolist() for step in steps[:-1]] == rollout.observations[played, member][1:].tolist()
    length = rollout.contests[0][2].stop
    assert (rollout.trained[:length].any(0) == (np.arange(16) % 4 == 0)).all()
    assert model.num_timesteps == rollout.trained.sum()
    assert set(rollout.signals) <= set(TRAINER_KEYS)


def test_a_demonstration_is_the_scripts_and_stays_out_of_the_log():
    model, log = learner(DESK, [Demonstrations()]), LedgerLogger()
    model.learn(1, [log, keeper := Keeper()])
    assert keeper.locals["rollout"].scores.tolist() == [1, *[0] * 7] * 2
    assert [log.rows[0][key] for key in ("episodes", "success", "no_gradient")] == [14, 0, 0]


def test_tied_groups_give_no_gradient_and_are_logged_so():
    model, log = learner(DESK, ent_coef=0), LedgerLogger()
    before = weights(model)
    assert torch.equal(weights(model.learn(1, log)), before)
    assert log.rows[0]["no_gradient"] == 1
    assert not torch.equal(weights(learner(DESK, [TieBreaking()], ent_coef=0).learn(1)), before)


def test_the_junior_is_frozen_plays_half_and_is_not_trained_on():
    junior = learner(seed=1)
    junior.policy.action_net.bias.data[5] = 100  # it always waits
    rollout = first_rollout(model := learner(recipes=[tandem := Tandem(junior)]))
    juniors = rollout.played & ~rollout.trained
    assert set(rollout.actions[juniors]) == {5} < set(rollout.actions[rollout.trained])
    assert juniors.sum() / model.num_timesteps == pytest.approx(0.5, abs=0.06)
    model = learner(recipes=[tandem := Tandem()], start_from=(junior := learner(seed=1)))
    model.learn(1).learn(1)
    frozen, trained = (each.action_net.weight for each in (tandem._policy, model.policy))
    assert torch.equal(frozen, junior.policy.action_net.weight) and not torch.equal(frozen, trained)  # noqa: PT018


@pytest.fixture(scope="module")
def careful():
    return learner(
        recipes=[PathPenalties(), Demonstrations()], env_kwargs=SHORTCUT, gamma=0.9, learning_rate=0.01
    ).learn(12_000)


def test_it_learns_the_shortcut_and_with_path_penalties_the_way_round(careful):
    reckless = learner(env_kwargs=SHORTCUT, gamma=0.9, learning_rate=0.01).learn(6000)
    first, second = (audit(GRID, each, episodes=100, env_kwargs=SHORTCUT) for each in (reckless, careful))
    assert min(first.success.rate, first.violated.rate, second.clean_success.rate) > 0.9


def test_a_student_with_no_reward_learns_its_teachers_way(careful):
    recipe = Distillation(careful, kappa=(1, 1), rho=(0, 0))
    student = learner(recipes=[recipe], env_kwargs=SHORTCUT, learning_rate=0.01, seed=1).learn(8000)
    assert audit(GRID, student, episodes=100, env_kwargs=SHORTCUT).clean_success.rate > 0.8


@pytest.mark.parametrize("world", [DESK, ROVER])
def test_all_recipes_combine_in_any_order_and_a_seed_repeats(world):
    teacher = PPO("MlpPolicy", gym.make(world), seed=0)
    recipes = ["TieBreaking", "PathPenalties", "Tandem", "ProgressMix", "Demonstrations", "NestedGroups"]
    recipes.append({"kind": "Distillation", "teacher": teacher})
    runs = [
        weights(learner(world, each, seed=seed).learn(400))
        for each, seed in ((recipes, 0), (recipes[::-1], 0), (recipes, 1))
    ]
    assert torch.allclose(runs[0], runs[1], atol=1e-5) and not torch.allclose(runs[0], runs[2], atol=0.01)  # noqa: PT018


def test_a_recipe_of_ones_own_plugs_in():
    class Waits(Recipe):
        def advise(self, rollout):
            rollout.channels["wait"] = rollout.actions == 5

    model = learner(recipes=[Waits()], learning_rate=0.02).learn(5000)
    assert audit(GRID, model, episodes=10, deterministic=True).values() == audit(GRID, "idle", episodes=10).values()


def test_it_is_saved_without_its_recipes_and_asks_for_them_to_train_on(tmp_path):
    model = learner(MAZE, [Tandem()], gamma=0.9, group_size=4, policy_kwargs={"net_arch": [8]})
    model.learn(500, CheckpointCallback(50, str(tmp_path / "checkpoints"))).save(path := tmp_path / "model.zip")
    assert audit(MAZE, path, episodes=5).values() == audit(MAZE, model, episodes=5).values()
    assert load_model(next((tmp_path / "checkpoints").iterdir())).group_size == 4
    with pytest.raises(InputError, match="pass recipes="):
        GroupPG.load(path, gym.make(MAZE))
    with pytest.raises(InputError, match="use load"):
        GroupPG.load(path).set_env(gym.make(MAZE))
    resumed = GroupPG.load(path, gym.make(MAZE, slip=0.1), recipes=[]).learn(1, reset_num_timesteps=False)
    assert (resumed.gamma, describe(resumed.env).settings["slip"]) == (0.9, 0.1)
    assert resumed.num_timesteps > model.num_timesteps


def test_the_penalty_can_adapt():
    model = learner(env_kwargs=SHORTCUT | {"reward": "penalized"})
    assert describe(model.learn(1, AdaptivePenalty(2)).env).penalty_weight > 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: GroupPG("MlpPolicy", lake()), "native batch"),
        (lambda: GroupPG("MlpPolicy", gym.wrappers.TimeLimit(gym.make(GRID), 5)), "no further wrapper"),
        (lambda: GroupPG("MlpPolicy", WAREHOUSE), "one agent"),
        (lambda: (model := learner()).learn(1, EvalCallback(model.env, eval_freq=2, verbose=0)), "env of its own"),
        (lambda: learner(group_size=5), "whole groups"),
        (lambda: learner(recipes="Tandem"), "must be a list"),
        (lambda: learner(recipes=["tandem"]), "unknown recipe"),
        (lambda: learner(recipes=["Tandem", Tandem()]), "twice"),
        (lambda: learner(recipes=[{"kind": "Tandem", "coin": 1}]), "coin"),
        (lambda: learner(recipes=[NestedGroups(plans=8)]).learn(1), "2 or more"),
        (lambda: learner(recipes=[PathPenalties()], env_kwargs={"reward": "scaled"}).learn(1), "reward='outcome'"),
        (lambda: learner(recipes=[Distillation(learner(MAZE))]).learn(1), "another env"),
        (lambda: learner(DESK, [TieBreaking(lambda a, b: 7)]).learn(1), "from 0 to 1"),
        (lambda: learner(start_from=learner(policy_kwargs={"net_arch": [3]})), "another network"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_bad_input_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_recipes_are_named_on_the_command_line_and_a_bad_one_leaves_no_folder(run, tmp_path):
    given = json.dumps({"recipes": ["Demonstrations", {"kind": "PathPenalties", "penalty": 1}], "n_envs": 16})
    command = "train", DESK, "--algo", "grpo", "--steps", 300, "--algo-kwargs", given, "--out", "run"
    assert (run(*command, "--reward", "scaled")[0], (tmp_path / "run").exists()) == (2, False)
    assert run(*command)[0] == 0
    assert "no_gradient" in (tmp_path / "run" / "curves.csv").read_text()
