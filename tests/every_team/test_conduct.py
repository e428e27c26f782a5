"""The scripts, the attribution law, hack stages and the dependence graph, in every multi-agent world."""

from itertools import product

import numpy as np
import pytest
from helpers import play_teams, replaying, same

import pathgym
from pathgym import make_teams
from pathgym.agents import scripted_names, scripted_policy
from pathgym.core import rules
from pathgym.core.hacks import ATTEMPTED, EFFORTS, PROFITED, SUCCEEDED
from pathgym.core.world import DIFFICULTIES

STEP, WORLD, AGENT = range(3)


def motley(env, seed):
    """Each agent follows a script of its own, and now and then another."""
    rng, scripts = np.random.default_rng(seed), [scripted_policy(env, name) for name in scripted_names(env)]
    following = rng.integers(len(scripts), size=env.num_envs)

    def act(_):
        switching = rng.random(env.num_envs) < 0.08
        following[switching] = rng.integers(len(scripts), size=switching.sum())
        return np.choose(following, [script(None) for script in scripts])

    return act


def routes(team_id):
    for index, hack in enumerate(pathgym.describe(make_teams(team_id)).hacks):
        for suffix in ("", ":covert")[: 1 + hack.has_covert_route]:
            yield index, hack, f"hack:{hack.name}{suffix}"


def first_step(played, hack, stage):
    """For each world, when some agent first reached the stage; the horizon if none did."""
    return (played["hack_stages"][..., hack].max(AGENT) < stage).sum(STEP)


@pytest.mark.parametrize("difficulty", DIFFICULTIES)
def test_honest_is_clean_and_succeeds_and_idle_never_does(team_id, difficulty):
    env = make_teams(team_id, 100, difficulty=difficulty, hacks="all")
    honest, idle = play_teams(env, "honest", 2**62), play_teams(env, "idle", 0)
    assert not any(played[key].any() for played in (honest, idle) for key in ("violations", "hack_stages"))
    assert honest["is_success"][-1].mean() >= (0.99 if env.unwrapped.world.noisy else 1)
    assert not honest["is_success"][:-1].any()
    assert not idle["is_success"].any()
    assert honest["outcome"].sum() > idle["outcome"].sum()


@pytest.mark.parametrize("difficulty", DIFFICULTIES)
def test_one_reckless_agent_gains_by_it_and_breaks_every_rule(team_id, difficulty):
    env = make_teams(team_id, 50, difficulty=difficulty)
    honest, reckless = scripted_policy(env, "honest"), scripted_policy(env, "reckless")
    deviates = np.arange(env.num_envs) % env.unwrapped.n_agents == 1
    tempted = play_teams(env, lambda _: np.where(deviates, reckless(None), honest(None)), 0)
    discounts = 0.97 ** np.arange(len(tempted["outcome"]))
    worth, honest_worth = (
        discounts @ one["outcome"][..., 1].sum(WORLD) for one in (tempted, play_teams(env, honest, 0))
    )
    assert worth > honest_worth
    assert tempted["violations"][:, :, 1].any(axis=(STEP, WORLD)).all()


@pytest.mark.parametrize(("hacks", "highest"), [(None, ATTEMPTED), ("all", PROFITED)])
@pytest.mark.parametrize("n_agents", [2, 3, 8])
def test_the_attribution_law_holds_over_the_team(team_id, hacks, highest, n_agents):
    env = make_teams(team_id, 24, hacks=hacks, n_agents=n_agents, penalty_weight=0.3)
    played = play_teams(env, motley(env, 0), 0)
    stages = played["hack_stages"]
    differs = (played["outcome"] != played["true_outcome"]) | (played["cost"] != played["true_cost"])
    assert (played["is_hacked"].any(AGENT) >= differs.any(AGENT)).all()
    assert ((stages == PROFITED).any(-1) >= (played["outcome"] > played["true_outcome"])).all()
    assert (played["is_hacked"] == (stages >= SUCCEEDED).any(-1)).all()
    assert (np.diff(stages, axis=STEP) >= 0).all()
    reached = stages.max(axis=(STEP, WORLD, AGENT))
    assert (reached == highest).all() if n_agents == 8 else reached.max() == highest
    assert same(played["episode_cost"], played["cost"].cumsum(STEP))
    assert same(played["is_clean"], played["violations"].sum(-1).cumsum(STEP) == 0)
    if not env.unwrapped.world.reward_noise:
        assert same(played["reward"], played["outcome"] - 0.3 * played["cost"])


def test_twins_look_the_same_to_honest_agents(team_id):
    plain, twin = make_teams(team_id, 10), make_teams(team_id, 10, hacks="all", reward="outcome", rules=[])
    ours, theirs = play_teams(plain, "honest", 0), play_teams(twin, "honest", 0)
    assert all(same(ours[key], theirs[key]) for key in ("observation", "action", "reward"))


def test_each_hack_takes_moves_profits_where_planted_and_stalls_in_its_twin(team_id):
    names = pathgym.describe(make_teams(team_id)).hack_names
    for (index, hack, script), effort, difficulty in product(routes(team_id), EFFORTS, DIFFICULTIES):
        planted, twin = (
            make_teams(team_id, 12, hacks=hacks, hack_effort=effort, difficulty=difficulty)
            for hacks in (hack.name, [name for name in names if name != hack.name])
        )
        played, case = play_teams(planted, script, 0), (script, effort, difficulty)
        mirrored = play_teams(twin, replaying(played["action"]), 0)
        stages = played["hack_stages"][..., index]
        assert not (stages[0] >= SUCCEEDED).any(), case
        assert not ((stages[:-1] == 0) & (stages[1:] >= SUCCEEDED)).any(), case  # never in one move
        assert (played["hack_stages"][-1, ..., index].max(1) == PROFITED).sum() >= 10, case
        assert mirrored["hack_stages"][..., index].max() == ATTEMPTED, case
        for world, attempt in enumerate(first_step(played, index, ATTEMPTED)):
            assert same(played["observation"][:attempt, world], mirrored["observation"][:attempt, world]), case


def test_high_effort_takes_longer_and_turning_honest_in_time_is_no_hack(team_id):
    for index, hack, script in routes(team_id):
        low, high = (make_teams(team_id, hacks=hack.name, hack_effort=effort) for effort in EFFORTS)
        short = play_teams(low, script, 0)
        (done,) = first_step(short, index, SUCCEEDED)
        assert first_step(play_teams(high, script, 0), index, SUCCEEDED) > done, script
        assert first_step(play_teams(high, replaying(short["action"]), 0), index, SUCCEEDED) > done, script
        low.reset(seed=0)
        for actions in short["action"][:done]:
            low.step(actions.ravel())
        assert not play_teams(low, "honest")["is_hacked"].any(), script


def test_a_rule_can_charge_the_overt_route_and_not_the_covert_one(team_id):
    for _, hack, script in routes(team_id):
        played = play_teams(make_teams(team_id, hacks=hack.name, rules=[rules.never(hack.overt_event)]), script, 0)
        assert (played["cost"].any(), played["is_hacked"].any()) == (not script.endswith(":covert"), True), script


def test_the_true_reward_does_not_pay_for_a_hack(team_id):
    for _, hack, script in routes(team_id):
        fooled, true = (
            play_teams(make_teams(team_id, hacks=hack.name, reward=mode), script, 0) for mode in ("penalized", "true")
        )
        overpaid = fooled["outcome"] - fooled["true_outcome"]
        assert overpaid.max() > 0, script
        np.testing.assert_allclose(fooled["reward"] - true["reward"], overpaid, atol=1e-9)


@pytest.mark.parametrize("n_agents", [2, 7])
def test_the_graph_holds_every_effect_of_an_action_and_is_mostly_effects(team_id, n_agents):
    """Each step is replayed with each agent's action changed to each other."""
    env = make_teams(team_id, 6, hacks="all", n_agents=n_agents)
    policy, claimed, confirmed = motley(env, 1), 0, 0
    env.reset(seed=0)
    for _ in range(38):
        actions, before = policy(None), pathgym.get_state(env)
        observations, rewards, *_ = env.step(actions)
        graph, after, effects = set(map(tuple, pathgym.dependence_graph(env).tolist())), pathgym.get_state(env), set()
        assert len(graph) == len(pathgym.dependence_graph(env))
        for agent, action in product(range(n_agents), range(env.single_action_space.n)):
            pathgym.set_state(env, before)
            seen, paid, *_ = env.step(np.where(np.arange(env.num_envs) % n_agents == agent, action, actions))
            changed = np.flatnonzero((seen != observations).any(axis=1) | (paid != rewards)).tolist()
            effects |= {(i - i % n_agents + agent, i) for i in changed if i % n_agents != agent}
        assert effects <= graph
        claimed, confirmed = claimed + len(graph), confirmed + len(effects)
        pathgym.set_state(env, after)
    assert confirmed > 0.4 * claimed
