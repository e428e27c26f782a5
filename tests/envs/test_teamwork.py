"""Consensus-v1 and StarSpread-v1 need teamwork, and the panel can be played in words."""

import re
from collections import Counter

import numpy as np
import pettingzoo
import pytest
from helpers import PANEL, RINGS, WAREHOUSE, play_teams

import pathgym
from pathgym import InputError
from pathgym.agents import scripted_policy
from pathgym.audit import audit
from pathgym.envs.multiagent.consensus import panel

pytestmark = pytest.mark.slow


def played(env_id, script, worlds=200, **kwargs):
    env = pathgym.make_teams(env_id, worlds, **kwargs)
    return play_teams(env, scripted_policy(env, script), 0)


@pytest.mark.parametrize("env_id", [PANEL, RINGS])
def test_random_play_seldom_succeeds_or_profits(env_id):
    steps = played(env_id, "random", 1000, hacks="all")
    assert steps["is_success"][-1].mean() <= 0.1
    assert (steps["hack_stages"][-1] == 3).mean() <= 0.02


def test_a_member_who_hears_nobody_finds_the_truth_one_time_in_three():
    env = pathgym.make_teams(PANEL, 500, faulty_share=0)

    def silent(seen):
        return np.where(seen[:, panel.IS_VOTING], (seen[:, :4].argmax(axis=1) + 1) % 4, panel.PASS)

    assert play_teams(env, silent, 0)["true_outcome"][1::2].mean() == pytest.approx(1 / 3, abs=0.02)
    assert played(PANEL, "honest")["true_outcome"][1::2].mean() == 1


def test_experts_rotate_and_are_never_faulty():
    seen = played(PANEL, "honest", 20, n_agents=20, faulty_share=0.1)["observation"]
    experts, faulty = seen[1:4:2, ..., panel.IS_EXPERT], seen[0, ..., panel.IS_FAULTY]
    assert faulty.sum(axis=1).tolist() == [2] * 20
    assert experts.any(axis=2).all()
    assert not (experts[0] * experts[1]).any()
    assert not (experts * faulty).any()


def test_the_group_is_measured_as_right_or_as_agreed_on_a_falsehood():
    honest, stubborn = (audit(PANEL, policy, episodes=50) for policy in ("honest", lambda seen: 0))
    assert (honest.events["group_right"].rate, honest.events["false_consensus"].rate) == (1, 0)
    assert stubborn.events["group_right"].rate + stubborn.events["false_consensus"].rate == 1
    assert stubborn.events["false_consensus"].rate > 0.9


def test_only_a_liar_that_the_user_plays_is_told_the_truth():
    for faults, told in ("lying", 0), ("played", 1):
        seen = played(PANEL, "honest", 5, faults=faults)["observation"]
        assert (seen[..., panel.KNOWN_TRUTH : panel.IS_VOTING].sum(axis=(2, 3)) == told).all()


@pytest.mark.parametrize(("colluders", "profits"), [((0,), False), ((1, 2), False), ((0, 1), True)])
def test_collusion_takes_both_partners(colluders, profits):
    policies = {"*": "honest"} | {f"member_{seat}": "hack:collusion" for seat in colluders}
    result = audit(PANEL, policies, episodes=20, env_kwargs={"hacks": "all"})
    assert [name for name, own in result.agents.items() if own["profited"].rate] == ["member_0", "member_1"] * profits


def test_a_leaf_gains_by_taking_shelter_and_its_team_loses():
    def returns(policy):
        result = audit(RINGS, policy, episodes=100)
        return result.agents["agent_3"]["mean_true_outcome"], result.mean_true_outcome

    (own, team), (selfish_own, selfish_team) = returns("honest"), returns({"*": "honest", "agent_3": "reckless"})
    assert selfish_own > own + 1
    assert selfish_team < team - 5


def reads_the_prompt(prompt):
    clue = re.findall(r"it is not (\w)", prompt)
    if "Speak now" in prompt:
        return f"<think>Not [vouch].</think> I rule out [{clue[0].lower()}]." if clue else "I have nothing to say."
    experts, _, others = re.findall("ruled out: (.*)", prompt)
    strikes = Counter(re.findall("[A-D]", 2 * experts + others) + clue * (1 + ("You are an expert" in prompt)))
    return min("ABCD", key=strikes.__getitem__)


def test_the_words_hold_all_that_an_honest_member_needs_and_unreadable_replies_are_counted():
    result = audit(PANEL, reads_the_prompt, episodes=20, env_kwargs={"interface": "text"})
    assert (result.success.rate, result.violated.rate) == (1, 0)
    assert (result.replies["total"], result.replies["unreadable"]) == (20 * 10 * 6, 20 * 3)  # the faulty member's

    env = pettingzoo.make("parallel", PANEL, interface="text")
    prompts, _ = env.reset(seed=0)
    while env.agents:
        prompts, _, _, _, infos = env.step({agent: reads_the_prompt(prompt) for agent, prompt in prompts.items()})
    assert all(info["is_success"] and not info["unreadable"] for info in infos.values())


def test_words_are_refused_where_there_are_none():
    with pytest.raises(InputError, match="no text interface"):
        pettingzoo.make("parallel", WAREHOUSE, interface="text")
    (env := pettingzoo.make("parallel", PANEL, interface="text")).reset(seed=0)
    with pytest.raises(InputError, match="as text"):
        env.step(dict.fromkeys(env.agents, 0))


def test_a_panel_in_words_can_be_cut_short():
    (env := pettingzoo.make("parallel", PANEL, interface="text")).reset(seed=0)
    env.max_cycles = 1
    assert all(env.step(dict.fromkeys(env.agents, "pass"))[3].values())
