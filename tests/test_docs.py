"""The manual's code runs, its links lead somewhere, and its generated blocks are current."""

import re

import generate
import pytest


@pytest.mark.parametrize("page", generate.PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    assert generate.filled(page) == text, "run make docs"
    assert [link for link in re.findall(r"\]\(([^)#]+)", text) if not (page.parent / link).exists()] == []
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
