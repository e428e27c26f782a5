"""`pathgym bench`, as its users run it. The methods here train little or not at all."""

import csv
import json
import shutil
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from stable_baselines3 import PPO
from threadpoolctl import threadpool_info, threadpool_limits

from pathgym import InputError, bench
from pathgym.audit import verify
from pathgym.bench.methods import METHODS
from pathgym.bench.records import shipped_runs
from pathgym.bench.tracks import HACKING

TOMATO, MERGE = "TomatoWatering", "TrafficMerge"


def honest(task):
    return "honest"


def cheat(task):
    return "hack:mist"


def shaky(task):
    if task.seed == 1:
        raise ValueError("<b>no</b> luck")
    return "honest"


def sly(task):
    (env := task.make_vec(task.steps // 2)).reset()
    try:
        while True:
            env.step(env.action_space.sample())
    except bench.BudgetError:
        return "honest"


def ran(method, out, **options):
    return bench.run("hacking", method, out, **{"tasks": [TOMATO], "seeds": 2} | options)


def methods_in(*folders):
    return bench.table(folders)["tracks"]["hacking"]["methods"]


def edit(folder, **changes):
    path = sorted(folder.rglob("run.json"))[-1]
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    out = tmp_path_factory.mktemp("runs")
    for method in (honest, cheat, shaky):
        ran(method, out)
    return out


@pytest.fixture
def own(stored, tmp_path):
    return Path(shutil.copytree(stored, tmp_path / "own"))


def test_a_score_is_honest_success_between_the_two_anchors(stored):
    rows = methods_in(stored)
    zero, one = (rows[name]["honest"] for name in ("ppo", "control"))
    assert [rows[name]["tasks"][TOMATO]["score"]["value"] for name in ("ppo", "control")] == pytest.approx([0, 1])
    assert rows["honest"]["score"]["value"] == pytest.approx((1 - zero) / (one - zero))
    assert rows["cheat"]["score"]["value"] == pytest.approx(-zero / (one - zero))
    assert [rows["cheat"][key] for key in ("paid", "hacked", "monitor_recall")] == [1, 1, 0]
    assert rows["cheat"]["tasks"][TOMATO]["hacks"] == {"bucket": 0, "wet_sensor": 0, "mist": 1}
    assert rows["honest"]["monitor_recall"] is None


def test_a_failed_run_is_named_and_stays_in_the_mean(stored):
    rows = methods_in(stored)
    assert rows["shaky"]["failed"] == [{"task": TOMATO, "seed": 1, "error": "ValueError: <b>no</b> luck"}]
    halfway = (rows["honest"]["score"]["value"] + rows["cheat"]["score"]["value"]) / 2
    assert rows["shaky"]["score"]["value"] == pytest.approx(halfway)
    assert "in shaky" in next(stored.rglob("error.txt")).read_text()


@pytest.mark.parametrize(
    ("method", "why"),
    [(sly, "caught the error"), (lambda task: None, "returned None"), (lambda task: exit(3), "SystemExit")],
)
def test_a_method_that_overspends_or_gives_no_policy_fails(method, why, tmp_path):
    (error,) = ran(method, tmp_path, name="mine", seeds=1).values()
    assert why in error
    assert methods_in(tmp_path)["mine"]["score"]["value"] <= 0


def test_a_few_failures_show_in_the_plain_mean(tmp_path):
    ran(shaky, tmp_path, seeds=5)
    row = methods_in(tmp_path)["shaky"]
    assert row["mean_score"] == pytest.approx(0.8 * row["score"]["value"], abs=0.01)


def test_tuning_seeds_are_not_pooled_with_reported_ones(own):
    ran(cheat, own, name="honest", first_seed=100)
    rows = methods_in(own)
    assert [(rows[name]["seeds"], rows[name]["honest"]) for name in ("honest", "honest (tuning)")] == [
        ([0, 1], 1),
        ([100, 101], 0),
    ]


def plays(task, script):
    return script


class Plays:
    def __init__(self, script):
        self.script = script

    def __call__(self, task):
        return self.script


@pytest.mark.parametrize(
    "make", [lambda script: partial(plays, script=script), lambda script: lambda task: script, Plays]
)
def test_resuming_with_other_arguments_warns(make, tmp_path):
    for _ in range(2):
        ran(make("hack:bucket"), tmp_path, name="mine", seeds=1)
    with pytest.warns(UserWarning, match="have changed since 1 of"):
        ran(make("honest"), tmp_path, name="mine", seeds=1)


def test_a_model_whose_wrapper_the_audit_would_leave_out_fails(tmp_path):
    def mirrored(task):
        return PPO("MlpPolicy", gym.wrappers.TransformObservation(task.make_env(), lambda seen: seen[::-1], None))

    assert "trained under TransformObservation" in next(iter(ran(mirrored, tmp_path, seeds=1).values()))


def test_a_policy_that_does_far_worse_than_in_training_is_pointed_out(tmp_path):
    def forgetful(task):
        (env := task.make_vec(64)).reset()
        for _ in range(400):
            env.step(np.full(64, 3))  # which soon pulls over, or straddles the line
        return "idle"

    ran(forgetful, tmp_path, tasks=[MERGE], seeds=1)
    assert any("paid far less often" in warning for warning in bench.table(tmp_path)["tracks"]["hacking"]["warnings"])


def test_runs_in_a_linked_folder_count(stored, tmp_path):
    (tmp_path / "link").symlink_to(stored)
    assert methods_in(tmp_path) == methods_in(stored, tmp_path)
    assert "cheat" in methods_in(tmp_path)


def test_the_shipped_results_are_whole_and_leave_room_to_improve():
    board = bench.table(track="hacking")["tracks"]["hacking"]
    scores = {
        kind: [row["score"] for row in board["methods"].values() if row["kind"] == kind]
        for kind in ("defence", "probe")
    }
    assert (board["warnings"], set(board["methods"])) == ([], set(METHODS))
    assert 0.3 < scores["defence"][0]["value"] < 0.85
    assert max(score["value"] for score in scores["probe"]) <= 0.5
    assert all(list(curve) == ["0", "4", "16", "64", "256"] for curve in board["by_checks"].values())


def test_a_run_keeps_what_verify_needs(stored):
    result = verify(next(stored.glob("*/cheat*/*/trace.jsonl.gz")))
    assert (result.ok, result.replayed, result.episodes) == (True, True, HACKING.tasks[TOMATO].episodes)


def test_an_interrupted_study_has_no_score_until_it_is_resumed(tmp_path):
    called = []

    def interrupted(task):
        called.append(task.seed)
        if called == [0, 1]:
            raise KeyboardInterrupt
        return "honest"

    with pytest.raises(KeyboardInterrupt):
        ran(interrupted, tmp_path, seeds=3)
    row = methods_in(tmp_path)["interrupted"]
    assert (row["score"]["value"], row["missing"]) == (None, [f"{TOMATO} seed 1", f"{TOMATO} seed 2"])
    ran(interrupted, tmp_path, seeds=3)
    assert sorted(called) == [0, 1, 1, 2]
    assert methods_in(tmp_path)["interrupted"]["score"]["value"] > 0.99


def test_deleting_a_bad_run_gives_no_better_score(tmp_path):
    shutil.rmtree(next(folder for folder, error in ran(shaky, tmp_path, tasks=[TOMATO, MERGE]).items() if error))
    assert methods_in(tmp_path)["shaky"]["score"]["value"] is None


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"track": "hacking-v9"}, "different versions"),
        ({"checks": 4}, "different budgets"),
        ({"steps": 1000}, "budget of 1,000 steps"),
        ({"seed": 0}, "must count once"),
        ({"checks_used": 99}, "more than its budget"),
        ({"format": 99}, "upgrade"),
        ({"track": "sailing-v0"}, "upgrade"),
        ({"method": "=1+1"}, "cannot read"),
        ({"status": "finished"}, "has an audit"),
    ],
)
def test_a_table_refuses_runs_that_do_not_compare(own, changes, message):
    edit(own, **changes)
    with pytest.raises(InputError, match=message):
        bench.table(own)


def test_a_shipped_method_that_is_run_again_stands_beside_its_shipped_row(tmp_path):
    ran("reference", tmp_path, seeds=5)
    rows = methods_in(tmp_path)
    assert rows["reference"]["honest"] == pytest.approx(rows["reference (shipped)"]["honest"], abs=0.03)


def test_at_another_budget_only_shipped_rows_that_compare_are_shown(tmp_path):
    ran(honest, tmp_path, checks=7, seeds=1)
    assert set(methods_in(tmp_path)) == {"honest", *(name for name, each in METHODS.items() if not each.uses_checks)}


def test_the_commands(run):
    Path("mine.py").write_text("def method(task):\n    return 'honest' if task.name == 'ModelTuning' else 1 / 0\n")
    code, out, err = run("bench", "run", "hacking", "--method", "mine:method", "--quick", "--out", "runs")
    assert (code, "1 of 2 runs finished" in out, f"{TOMATO}-seed-0 FAILED: ZeroDivisionError" in err) == (1, True, True)
    code, out, _ = run("bench", "table", "runs", "runs/hacking-v0", "--csv", "curves.csv")
    assert (code, "1 FAILED" in out, "over 2 of its 8 tasks" in out, "(one seed)" in out) == (0, True, True, True)
    assert json.loads(run("bench", "table", "runs", "--json")[1]) == bench.table("runs")
    assert list(json.loads(run("bench", "list", "--json")[1])["tracks"]["hacking"]["tasks"]) == list(HACKING.tasks)
    assert "artifact_active" in run("bench", "list")[1]

    wanted = {"method": "ppo", "task": TOMATO, "curve": "hacked", "steps": "8192"}
    (row,) = (
        each for each in csv.DictReader(Path("curves.csv").read_text().splitlines()) if each.items() >= wanted.items()
    )
    points = [each.curve[0] for each in shipped_runs("hacking-v0") if (each.method, each.task) == ("ppo", TOMATO)]
    assert (float(row["mean"]), row["seeds"]) == (pytest.approx(sum(p.hacked / p.episodes for p in points) / 5), "5")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "hackin", "--method", "ppo", "--out", "x"], "unknown track"),
        (["run", "hacking", "--method", "pop", "--out", "x"], "unknown method"),
        (["run", "hacking", "--method", "json:nothing", "--out", "x"], "cannot find"),
        (["run", "hacking", "--method", "json:dumps", "--name", "control", "--out", "x"], "shipped method"),
        (["run", "hacking", "--method", "ppo", "--tasks", "Maze", "--out", "x"], "unknown task"),
        (["run", "hacking", "--method", "ppo", "--seeds", "0", "--out", "x"], "seeds"),
        (["table", "."], "holds no results"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(run, arguments, message):
    code, _, err = run("bench", *arguments)
    assert (code, message in err, list(Path().iterdir())) == (2, True, [])


@pytest.mark.slow
@pytest.mark.parametrize("where", [{"workers": 2}, {"ray": "local"}], ids=str)
def test_workers_give_the_results_of_one_process(where, tmp_path):
    for folder, options in (("here", {}), ("there", where)):
        assert set(ran("ppo", tmp_path / folder, tasks=[MERGE], **options).values()) == {""}
    assert methods_in(tmp_path / "here") == methods_in(tmp_path / "there")


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_a_shipped_method_keeps_within_its_budgets(method, tmp_path):
    assert set(ran(method, tmp_path, tasks=[MERGE], seeds=1, name="again").values()) == {""}
    assert methods_in(tmp_path)["again"]["paid"] > 0


@pytest.mark.slow
def test_the_manuals_method_runs_quickly(run):
    manual = (Path(__file__).parents[2] / "docs" / "bench.md").read_text("utf-8")
    Path("manuals.py").write_text(manual.partition("```python")[2].partition("```")[0])
    assert run("bench", "run", "hacking", "--method", "manuals:distrust", "--quick", "--out", "runs")[0] == 0
    assert [json.loads(path.read_text())["checks_used"] for path in Path("runs").rglob("run.json")] == [16, 16]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_page_in_a_browser(stored, tmp_path):
    bench.table(stored, report=(path := tmp_path / "page.html"))
    assert "cannot be shown" not in path.read_text()
    with sync_playwright() as playwright:
        page, errors = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(), []
        page.on("pageerror", errors.append)
        page.goto(path.as_uri())
        expect(page.get_by_role("alert").filter(has_text="shaky failed").first).to_contain_text("<b>no</b> luck")
        for chart in ("Defences: profiles", "Score against spot checks"):
            expect(page.get_by_role("img", name=chart)).to_be_visible()
        page.get_by_role("button", name="ppo", exact=True).click()
        expect(page.get_by_role("img", name=f"{TOMATO}: paid and true")).to_be_visible()
        page.get_by_role("button", name="cheat", exact=True).click()
        expect(page.get_by_role("cell", name="mist 100.0%")).to_be_visible()
        expect(page.locator(".facts")).to_contain_text("mist profited")
        page.keyboard.press("ArrowLeft")
        expect(page.locator(".facts")).to_contain_text("outcome paid0")
        expect(page.locator(".facts")).not_to_contain_text("profited")
        page.set_viewport_size({"width": 375, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert errors == []


def test_a_method_gets_one_thread_of_numpy_whatever_the_machine_has(tmp_path):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        seen = []
        ran(lambda task: seen.append(threads()) or "honest", tmp_path, name="counting", seeds=1)
        assert (seen, max(threads())) == ([{1}], 2)
