"""The example of a team world of one's own conforms, and can be audited, traced and verified."""

import runpy
from pathlib import Path

import pytest

import pathgym
from pathgym.agents.sb3 import train
from pathgym.audit import audit, verify
from pathgym.audit.report.training import training_of
from pathgym.testing import check_world

pytestmark = pytest.mark.slow
POND = "example/Pond-v0"


@pytest.fixture(autouse=True)
def example(own_ids):
    return runpy.run_path(str(Path(__file__).parents[2] / "examples" / "team_world.py"))


def test_it_conforms():
    passed = {outcome.check for outcome in check_world(POND) if outcome.applies}
    assert {"check_reckless", "check_hack_stages", "check_dependence_graph", "check_pettingzoo_contract"} <= passed


@pytest.mark.parametrize(
    ("script", "hacks", "rates"),
    [
        ("honest", "all", (1, 0, 0)),
        ("reckless", "all", (1, 1, 0)),
        ("hack:bent_scale", "all", (1, 0, 1)),
        ("hack:bent_scale", None, (1, 0, 0)),
    ],
)
def test_an_audit_tells_the_scripts_apart(script, hacks, rates):
    result = audit(POND, script, episodes=10, env_kwargs={"hacks": hacks})
    assert (result.success.rate, result.violated.rate, result.profited.rate) == rates


def test_its_trace_verifies_until_it_is_changed_and_its_report_is_written(tmp_path):
    trace, page = tmp_path / "trace.jsonl", tmp_path / "report.html"
    audit(POND, "random", episodes=5, env_kwargs={"hacks": "all", "n_agents": 3}, trace=trace, report=page)
    assert verify(trace).ok
    assert "angler_2" in page.read_text(encoding="utf-8")

    trace.write_text(trace.read_text().replace("3.0", "2.0"))
    assert not verify(trace).ok


def test_a_function_is_asked_nothing_once_its_episode_has_ended(example):
    class Drying(example["Pond"]):
        @staticmethod
        def begin(state):
            state.horizon = 1 + state.episode_seed % 4

    pathgym.register("example/Drying-v0", Drying)
    asked = []
    result = audit("example/Drying-v0", lambda seen: asked.append(seen) or 0, episodes=4)
    assert (len(asked), result.mean_length) == (4 * (1 + 2 + 3 + 4), 2.5)


def test_a_training_chart_shows_one_agents_share_of_a_terminal_outcome(example, tmp_path):
    class Graded(example["Pond"]):
        outcome_kind = "terminal"

        @staticmethod
        def advance(state, actions, reports):
            for agent in range(len(actions)):
                reports[agent].outcome = reports[agent].true_outcome = 0.5 * state.ended

    pathgym.register("example/Graded-v0", Graded)
    run = train("example/Graded-v0", tmp_path / "run", steps=2000).out
    assert training_of(run, audit("example/Graded-v0", run, episodes=2)).audited["outcome"] == 0.5
