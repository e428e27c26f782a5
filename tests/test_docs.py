"""The manual's code runs, its links lead somewhere, and its generated blocks are current. Its site is whole."""

import functools
import json
import re
import shutil
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import generate
import public
import pytest
import site_pages
import yaml
from playwright.sync_api import expect, sync_playwright

ROOT = generate.ROOT
NAV = yaml.safe_load((ROOT / "mkdocs.yml").read_text(encoding="utf-8"))["nav"]
MANUAL = {page.relative_to(ROOT / "docs").as_posix() for page in (ROOT / "docs").rglob("*.md")}


@pytest.mark.parametrize("page", generate.PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    assert generate.filled(page) == text, "run make docs"
    assert [link for link in re.findall(r"\]\((?!https:)([^)#]+)", text) if not (page.parent / link).exists()] == []
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})


def test_every_page_is_in_the_navigation():
    assert MANUAL - set(re.findall(r'"([^"]+)"', json.dumps(NAV))) == set(), "add it to the nav of mkdocs.yml"


def test_every_page_is_in_the_first_pages_table():
    table = (ROOT / "docs" / "index.md").read_text(encoding="utf-8").partition("## All the pages")[2]
    assert MANUAL - set(re.findall(r"\]\(([^)#]+)", table)) == {"index.md"}


def test_every_public_module_is_in_the_reference():
    assert set(public.MODULES) - set(site_pages.reference_modules(NAV)) == set(), "add it to the nav of mkdocs.yml"


@pytest.fixture
def site(tmp_path):
    """The address of the built site, on this machine."""
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path], cwd=ROOT, check=True)
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_site_can_be_searched_and_loads_nothing_from_elsewhere(site):
    elsewhere = []

    def refuse(route):
        elsewhere.append(route.request.url)
        route.abort()

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.context.route(lambda url: not url.startswith(site), refuse)
        page.goto(f"{site}worked-examples.html")
        page.get_by_role("link", name="examples/patched_hack.py").click()
        expect(page.locator("article pre")).to_contain_text("pathgym.configure")
        page.get_by_placeholder("Search").press_sequentially("GraphCreditPPO")  # which its package exports lazily
        page.locator(".md-search-result a[href*='reference/pathgym.agents.html']").first.click(timeout=120_000)
        expect(page.locator("article")).to_contain_text("edge_threshold")
    assert elsewhere == []
