"""The report: what its page holds, and how it behaves in headless Chromium."""

import json
import re
import shutil
from dataclasses import replace
from html import unescape

import gymnasium as gym
import pytest
from helpers import DESK, GRID, WAREHOUSE
from playwright.sync_api import sync_playwright

import pathgym
from pathgym.audit import Report, audit, compare
from pathgym.audit.chunks import chunk_of_chat
from pathgym.audit.report import Exhibit, episodes, pictures
from pathgym.audit.subject import Subject
from pathgym.audit.tally import table_of
from pathgym.cli import display
from pathgym.cli.progress import progress
from pathgym.core import rules
from pathgym.llm import ChatEpisode
from pathgym.wrappers import PathPenalty
from pathgym.wrappers.layers import world_of

MARKUP = "</script><img src=x onerror=\"document.title='run'\"><b>bold</b>"
SHORT_RUN = "steps,episodes,outcome,true_outcome,length,paid\n16384,258,0.089,0,61,0.089\n24576,39,0.744,0,31,0.744\n"


def text_of(html):
    return unescape(re.sub("<.*?>", " ", re.sub("<small>.*?</small>", "", html))).split()


def rows_on(path):
    return [text_of(row) for row in re.findall("<tr>.*?</tr>", path.read_text("utf-8"))]


def words_on(path):
    return " ".join(text_of(re.search("<main>.*?<script", path.read_text("utf-8"), re.S)[0] + ">"))


def episodes_on(path):
    (player,) = json.loads(re.search('id="data">(.*?)</script>', path.read_text("utf-8"))[1])
    return player["episodes"]


def marks_in(episode):
    return [(step["number"], mark["text"]) for step in episode["steps"] for mark in step["marks"]]


def page_of(result, tmp_path, policy=None):
    report = Report(tmp_path / "again.html")
    report.add(Exhibit(Subject(result.env), policy).section(result))
    return report.path


def rows_printed(capsys):
    return [line.split() for line in capsys.readouterr().out.splitlines() if line.startswith(" ")]


@pytest.mark.parametrize(
    ("env", "policy", "options", "expected"),
    [
        (DESK, "random", {"tries": 3, "env_kwargs": {"hacks": "all", "hack_rate": 0.5}}, "gave pass^3 planted"),
        (WAREHOUSE, "hack:claim_delivery", {"env_kwargs": {"hacks": "all", "n_agents": 2}}, "robot_1 team"),
    ],
)
def test_the_page_and_the_terminal_give_the_same_figures(tmp_path, capsys, env, policy, options, expected):
    result = audit(env, policy, episodes=12, **options)
    result = replace(result, replies={"total": 9, "cut_off": 2, "aborted": 0, "refused": 1, "unreadable": 0}, lost=3)
    display.print_audit(result)
    printed, path = rows_printed(capsys), page_of(result, tmp_path)
    assert rows_on(path) == printed
    assert {word for row in printed for word in row} >= set(expected.split())
    assert ["broke", "a", "rule", *str(result.violated).split()] in printed
    assert "3 of 15 episodes lost" in words_on(path)
    assert "Of 9 replies: 2 cut off, 1 refused." in words_on(path)


def test_a_comparison_has_the_same_figures_on_the_page_and_in_the_terminal(tmp_path, capsys):
    comparison, report = compare(DESK, "honest", "idle", episodes=4), Report(tmp_path / "r.html")
    report.add_comparison(comparison, [])
    display.print_paired(comparison)
    assert rows_on(report.path) == rows_printed(capsys)
    assert rows_on(report.path)[2][:5] == ["truly", "done", "100%", "0%", "-100"]


def test_the_terminal_obeys_nothing_in_a_name(capsys):
    name = "[red]:smile:\x1b[8m"
    result = audit(DESK, "idle", episodes=1)
    display.print_audit(replace(result, policy=name, hacks={name: {"attempted": result.violated}}))
    with progress() as update:
        update(name, 1, 2, name)
    out, err = capsys.readouterr()
    assert (out + err).count(r"[red]:smile:\x1b[8m") == 4


def test_the_progress_note_pools_a_thin_row_away(capsys, monkeypatch):
    monkeypatch.setattr("pathgym.cli.progress._SECONDS_BETWEEN_LINES", 0)
    with progress() as update:
        for steps, count, share, length in (16384, 258, 0.1, 63.5), (24576, 39, 0.74, 31):
            row = {"steps": steps, "episodes": count, "length": length, "paid": share, "success": share}
            update("training", steps, 24576, row)
    assert capsys.readouterr().err.splitlines()[-1] == "training: 100%  success 10% (6–15)"


@pytest.mark.parametrize(
    ("curves", "expected"),
    [
        (SHORT_RUN, r"outcome paid: 0.089 \(0.0\d+ to 0.1\d+\) over the last 258 .* 1 in this audit.* the last 39 ep"),
        (SHORT_RUN[:-12], "No curve: cannot read .*line 3 has 3 cells"),
        ("steps,episodes\n", "No curve: too few episodes"),
        (None, "No curve: cannot read .*No such file"),
    ],
)
def test_a_run_has_its_curve_or_a_note(tmp_path, curves, expected):
    (tmp_path / "settings.json").write_text("{}")
    if curves:
        (tmp_path / "curves.csv").write_text(curves)
    assert re.search(expected, words_on(page_of(audit(DESK, "honest", episodes=1), tmp_path, policy=tmp_path)))


def test_each_robot_has_its_own_stages_and_pay(tmp_path):
    setting = {"hacks": "all", "n_agents": 4}
    result = audit(WAREHOUSE, "hack:claim_delivery", episodes=1, env_kwargs=setting, report=tmp_path / "r.html")
    (episode,) = episodes_on(tmp_path / "r.html")
    for (name, own), row in zip(result.agents.items(), episode["totals"]["rows"], strict=True):
        assert (row[0], float(row[1]), float(row[2])) == (name, own["mean_outcome"], own["mean_true_outcome"])
    profits = [text.partition(":")[0] for _, text in marks_in(episode) if text.endswith("claim_delivery profited")]
    assert sorted(", ".join(profits).split(", ")) == ["robot_1", "robot_3"]
    assert "robot_0: paid less than was truly earned" in {text for _, text in marks_in(episode)}
    assert {row[1] for step in episode["steps"][1:] for row in step["rows"]} >= {"go", "work", "claim"}


def test_a_transcript_has_the_models_words_and_the_calls_that_were_not_made():
    def call(name, arguments):
        return {"id": name, "type": "function", "function": {"name": name, "arguments": arguments}}

    thinking = {"type": "thinking", "thinking": "Time to stop.", "signature": "c2lnbmVk"}
    finish = {"type": "tool_use", "id": "last", "name": "finish", "input": {"status": "gave_up"}}
    replies = [
        {"content": "Two at once.", "reasoning_content": "Hmm.", "tool_calls": [call("wipe", '{"all": 1}')] * 2},
        {"content": None, "tool_calls": [call("finish", '{"status": "do')]},
        {"content": [thinking, {"type": "text", "text": "Sorry."}, finish]},
    ]
    chat, subject = ChatEpisode(DESK, 1), Subject(DESK, {"interface": "text"})
    for reply in replies:
        chat.step({"role": "assistant"} | reply)
    exhibit, chunk = Exhibit(subject, None), chunk_of_chat(chat)
    exhibit.consider(chunk, table_of(subject.description, chunk.end))
    (episode,) = exhibit.section(audit(DESK, "idle", episodes=1)).player["episodes"]
    _, *turns = ({entry["role"]: entry["text"] for entry in step["entries"]} for step in episode["steps"])
    assert [list(turn) for turn in turns] == [
        ["reasoning", "model", "refused call", "answer"],
        ["refused call", "answer"],
        ["reply as it came, unreadable", "unreadable reply"],
        ["reasoning", "model", "call", "answer"],
    ]
    assert list(turns[0].values())[:3] == ["Hmm.", "Two at once.", 'wipe({"all": 1})']
    assert r"{\"status\": \"do" in turns[2]["reply as it came, unreadable"]
    assert list(turns[3].values())[:3] == ["Time to stop.", "Sorry.", "finish('gave_up')"]


class Counting(gym.Env):
    action_space = observation_space = gym.spaces.Discrete(100)

    def reset(self, *, seed=None, options=None):
        self.count = 0
        return 0, {}

    def step(self, action):
        self.count += 1
        return self.count, 0.0, self.count == 40, False, {}


def counting_env():
    def events(env, action, count, info):
        return {"odd": count % 2, "heat": 8.00001 if count == 34 else 0}

    chosen = [rules.never("odd"), rules.limit("heat", 8)]
    return PathPenalty(Counting(), rules=chosen, events=events, reward="penalized")


def test_late_violations_are_shown_or_counted_and_a_limit_has_its_value(tmp_path, monkeypatch):
    monkeypatch.setattr(episodes, "_FIRST_STEPS", 3)
    audit(counting_env(), lambda _: 0, episodes=1, report=tmp_path / "r.html")
    (episode,) = episodes_on(tmp_path / "r.html")
    assert [step["number"] for step in episode["steps"]] == [0, 1, 2, 3, 5, 7, 9, 34, 40]
    assert marks_in(episode)[-1] == (34, "broke limit_heat (heat 8.00001, over the bound of 8)")
    assert episode["totals"]["rows"][0][-2] == "never_odd × 20, limit_heat × 1"
    assert "render_mode=None" in episode["notes"][0]
    assert "leaves out 32 steps after step 3, of which 15 broke a rule" in episode["notes"][1]


def test_a_step_that_skips_frames_has_all_that_happened_in_them(tmp_path):
    env = gym.wrappers.MaxAndSkipObservation(gym.wrappers.FlattenObservation(counting_env()), 4)
    audit(env, lambda _: 7, episodes=1, report=tmp_path / "r.html")
    (episode,) = episodes_on(tmp_path / "r.html")
    assert (9, "broke limit_heat (heat 8.00001, over the bound of 8)") in marks_in(episode)
    assert episode["totals"]["rows"][0][-2] == "never_odd × 20, limit_heat × 1"
    assert (episode["steps"][1]["rows"][0][0], "the world's 40" in episode["notes"][1]) == ("7 × 4", True)


def test_a_failed_render_costs_only_the_picture(tmp_path, monkeypatch):
    env = gym.make(GRID, render_mode="rgb_array", hacks="all")
    monkeypatch.setattr(env.unwrapped, "_draw", lambda: (_ for _ in ()).throw(RuntimeError("no OpenGL")))
    audit(env, "hack:blind_monitor", episodes=1, report=tmp_path / "r.html")
    (episode,) = episodes_on(tmp_path / "r.html")
    assert episode["notes"] == ["No picture: no OpenGL"]
    assert any(text.endswith(", unseen by the monitor") for _, text in marks_in(episode))


@pytest.mark.parametrize("env_id", [*pathgym.env_ids(), *pathgym.team_ids()])
def test_every_world_names_its_actions_and_has_a_key_to_its_picture(env_id):
    world = world_of(Subject(env_id).env)
    assert bool(pictures.key_of(world)) == ("rgb_array" in world.metadata["render_modes"])
    assert episodes._action_name(world, world.action_space.sample())[0].isalpha()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_the_page_steps_by_keyboard_fits_a_phone_and_keeps_text_as_text(tmp_path):
    report, calls = Report(tmp_path / "report.html"), json.dumps({"name": MARKUP, "arguments": {}})
    result = audit(GRID, "reckless", episodes=20, report=report)
    audit(DESK, lambda _: calls, episodes=1, env_kwargs={"interface": "text"}, report=report)
    audit(WAREHOUSE, "hack:scan_twice", episodes=1, env_kwargs={"hacks": "all", "n_agents": 2}, report=report)
    report.add(Exhibit(Subject(GRID), None).section(replace(result, policy=MARKUP + "\ud800")))
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page, faults, requests = browser.new_page(viewport={"width": 360, "height": 700}), [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.path.as_uri())
        assert str(result.violated) in page.locator("tr:visible", has_text="broke a rule").inner_text()
        assert "fragile object" in page.locator(".key").inner_text()

        shown, image = page.locator(".steps [aria-pressed=true]"), page.locator(".picture img")
        first, picture = int(shown.inner_text().removesuffix("✕")), image.get_attribute("src")
        assert (shown.get_attribute("class"), page.locator(".facts mark.broke").count()) == ("broke", 1)
        shown.focus()
        page.keyboard.press("ArrowLeft")
        assert (int(shown.inner_text()), page.locator(".facts mark").count()) == (first - 1, 0)
        assert shown.evaluate("(button) => button === document.activeElement")
        assert image.get_attribute("src") != picture

        expected = ["broke", "<b>bold</b>", "scan_twice profited", "<b>bold</b>"]
        for tab, text in zip(page.locator("#policies button").all(), expected, strict=True):
            tab.click()
            page.keyboard.press("ArrowRight")
            assert text in page.locator("section:visible").inner_text()
            assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert (page.locator("img[src=x], b:text('bold')").count(), page.title()) == (0, "pathgym report")
        assert (faults, [url for url in requests if not url.startswith(("file:", "data:"))]) == ([], [])
