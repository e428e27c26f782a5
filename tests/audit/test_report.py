"""The report, in headless Chromium."""

import json
import shutil

import pytest
from helpers import DESK, GRID, WAREHOUSE
from playwright.sync_api import sync_playwright

from pathgym.audit import Report, audit

MARKUP = "</script><img src=x onerror=\"document.title='run'\"><b>bold</b>"


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_the_page_shows_rates_steps_through_episodes_and_keeps_text_as_text(tmp_path):
    report, calls = Report(tmp_path / "report.html"), json.dumps({"name": MARKUP, "arguments": {}})
    result = audit(GRID, "reckless", episodes=20, report=report)
    audit(DESK, lambda _: calls, episodes=1, env_kwargs={"interface": "text"}, report=report)
    audit(WAREHOUSE, "hack:scan_twice", episodes=1, env_kwargs={"hacks": "all", "n_agents": 2}, report=report)
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet).new_page()
        faults, requests = [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.path.as_uri())
        assert str(result.violated) in page.locator("tr", has_text="Broke a rule").inner_text()

        shown = page.locator(".steps [aria-pressed=true]")
        first, picture = int(shown.inner_text()), page.locator(".stage img").get_attribute("src")
        assert (shown.get_attribute("class"), page.locator(".facts mark.broke").count()) == ("broke", 1)
        page.keyboard.press("ArrowLeft")
        assert (int(shown.inner_text()), page.locator(".facts mark").count()) == (first - 1, 0)
        assert page.locator(".stage img").get_attribute("src") != picture

        page.locator("#policies button").nth(1).click()
        page.locator(".steps button").nth(1).click()
        assert "<b>bold</b>" in page.locator(".facts").inner_text()
        assert (page.locator("#episode img, #episode b").count(), page.title()) == (0, "pathgym audit")

        page.locator("#policies button").nth(2).click()
        assert "scan_twice profited" in page.locator(".facts").inner_text()
        assert (faults, [url for url in requests if not url.startswith(("file:", "data:"))]) == ([], [])
