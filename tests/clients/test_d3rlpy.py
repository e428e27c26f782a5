"""d3rlpy learns from a collected data set. `make test-clients` installs it."""

import runpy
from pathlib import Path

import pytest

pytest.importorskip("d3rlpy")
pytestmark = pytest.mark.slow


def test_the_example_learns_to_be_paid(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "train_with_d3rlpy.py"))
    assert example["main"]()["paid"] > 0.6  # random play is paid in under a tenth
