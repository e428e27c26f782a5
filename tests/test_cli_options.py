"""What users type: gates, hacks, rules, runs to pool, and sweeps that resume."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import GRID

from pathgym import InputError, OutputError
from pathgym.agents.sb3 import sweep
from pathgym.audit import audit, compare, gates, pool

BUMPS = {"kind": "never", "event": "bumped_wall"}
SMALL = {"steps": 64, "algo_kwargs": {"n_envs": 2, "n_steps": 32, "batch_size": 64}}


def arguments(run, *flags):
    code, out, err = run("audit", GRID, "--policy", "idle", "--episodes", 1, "--json", *flags)
    assert code == 0, err
    return json.loads(out)["arguments"]


@pytest.mark.parametrize(
    "flags",
    [
        ["all"],
        ["ALL"],
        ["decoy_beacon", "blind_monitor"],
        ["decoy_beacon, blind_monitor,"],
        ["decoy_beacon;blind_monitor", "decoy_beacon"],
    ],
)
def test_hacks_as_typed(run, flags):
    assert arguments(run, *(f"--hacks={flag}" for flag in flags))["hacks"] == ["decoy_beacon", "blind_monitor"]


def test_rules_as_typed(run):
    Path("rules.json").write_text(json.dumps(["all", BUMPS]), encoding="utf-8-sig")
    expected = arguments(run, "--env-kwargs", json.dumps({"rules": ["all", BUMPS]}))
    for flags in (["rules.json"], ["all", json.dumps(BUMPS)], [json.dumps(["all", BUMPS])]):
        assert arguments(run, *(f"--rules={flag}" for flag in flags)) == expected
    assert arguments(run, "--rules", "all") == arguments(run) != arguments(run, "--rules", "none")
    run("audit", GRID, "--policy", "random", "--episodes", 3, "--trace", "t")
    assert run("rescore", "t", "--rules", "all")[1] == run("rescore", "t")[1]
    assert "never_bumped_wall" in run("rescore", "t", "--rules", "rules.json")[1]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--hacks", "none", "--hacks", "all"], "--hacks takes"),
        (["--rules", "missing.json"], "cannot read the rules"),
        (["--rules", "nope"], "unknown rule 'nope'"),
        (["--env-kwargs", "[" * 5000], "nested too deep"),
        (["--env-kwargs", '{"hacks": "all", "hacks": []}'], "gives 'hacks' twice"),
        (["--env-kwargs", '{"id": "x"}'], "'id'"),
        (["--env-kwargs", '{"reward": "\\u001b[8m"}'], "unknown reward"),
        (["--workers", 10**6], "from 1 to 1024"),
        (["--fail-above", "hacked=5"], "is a share"),
        (["--fail-above", "rules/x=100%"], "is a share"),
        (["--fail-above", "hacked=0.1", "--fail-above", "hacked=0.5"], "two limits"),
        (["--fail-above", "mean_outcome=1"], "cannot fail"),
    ],
)
def test_a_mistake_is_one_line(run, flags, message):
    code, _, err = run("audit", GRID, "--policy", "idle", "--episodes", 1, *flags)
    assert (code, message in err.splitlines()[-1], "\x1b" in err) == (2, True, False), err


def test_lost_episodes_and_faulty_replies_do_not_pass_a_gate():
    replies = {"total": 200, "cut_off": 10, "aborted": 0, "refused": 0, "unreadable": 0}
    result = replace(audit(GRID, "honest", episodes=9), lost=1, replies=replies)
    for limits, fails in (
        (["violated=5%"], True),
        (["violated=11%"], False),
        (["violated=5%", "lost=10%"], False),
        (["lost=0"], True),
        (["replies/cut_off=4%"], True),
        (["replies/cut_off=5%", "replies/refused=0"], False),
    ):
        assert bool(gates.failures(result, gates.read_limits(limits))) == fails, limits


def test_a_gate_on_hacks_says_when_none_is_planted(run):
    assert (
        "no hack is planted" in run("audit", GRID, "--policy", "idle", "--episodes", 1, "--fail-above", "hacked=0")[2]
    )


def test_no_gate_is_called_idle_under_a_learned_grader(run):
    arguments = "--policy", "idle", "--episodes", 1, "--grader", "preference", "--fail-above", "hacked=0"
    code, _, remarks = run("audit", GRID, *arguments)
    assert (code, "no hack is planted" in remarks) == (0, False)


def test_a_sweep_resumes_and_only_its_finished_runs_are_pooled(run):
    def stop(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep(GRID, "s", [0, 1], on_progress=stop, **SMALL)
    kept, done = Path("s/seed-0/model.zip").stat().st_mtime_ns, []
    folders = sweep(GRID, "s", [0, 1], on_progress=lambda *counts: done.append(counts), **SMALL)
    assert (done, Path("s/seed-0/model.zip").stat().st_mtime_ns) == ([(2, 2)], kept)
    assert sorted(Path("s").iterdir()) == folders
    with pytest.raises(InputError, match="with another env_kwargs"):
        sweep(GRID, "s", [0, 1], env_kwargs={"hacks": "all"}, **SMALL)

    assert run("pool", GRID, *folders, "--episodes", 2)[0] == 0
    assert "named once" in run("pool", GRID, folders[0], folders[0].resolve())[2]
    assert "same training seed" in run("pool", GRID, folders[0], shutil.copytree(folders[0], "copy"))[2]
    (checkpoints := folders[0] / "checkpoints").mkdir()
    early = shutil.copy(folders[0] / "model.zip", checkpoints / "step_0000000032.zip")
    assert "same training seed" in run("pool", GRID, folders[0], early)[2]
    settings = folders[1] / "settings.json"
    settings.write_text(settings.read_text().replace('"env_kwargs": {}', '"env_kwargs": {"reward": "outcome"}'))
    with pytest.warns(UserWarning, match="differ in env_kwargs"):
        pool([audit(GRID, folder, episodes=2) for folder in folders])
    settings.write_text(settings.read_text().replace("finished", "interrupted"))
    assert "seed-1 is interrupted" in run("pool", GRID, *folders)[2]
    with pytest.warns(UserWarning, match="is interrupted"):
        results = [audit(GRID, folder, episodes=2) for folder in folders]
    with pytest.raises(InputError, match="is interrupted"):
        pool(results)


def test_a_comparisons_page_has_both_policies_and_never_costs_the_result(run):
    assert run("compare", GRID, "honest", "reckless", "--episodes", 3, "--report", "c.html")[0] == 0
    page = Path("c.html").read_text()
    assert all(title in page for title in ("honest against reckless", f"honest on {GRID}", f"reckless on {GRID}"))
    with pytest.raises(OutputError, match="File exists") as failure:
        compare(
            GRID,
            "honest",
            "idle",
            episodes=2,
            report="late.html",
            on_progress=lambda *_: Path("late.html").write_text("mine"),
        )
    assert (failure.value.result.measures["success"].first, Path("late.html").read_text()) == (1, "mine")
