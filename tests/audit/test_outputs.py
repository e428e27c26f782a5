"""No output of an audit takes another file's place, and none that fails costs the result."""

import csv
import re
from pathlib import Path

import pytest
from full_disk import room_for
from helpers import DESK, GRID

from pathgym import InputError
from pathgym.audit import Report, audit, verify
from pathgym.audit.report import Exhibit
from pathgym.core.files import OutputError, write_text
from pathgym.core.rules import never
from pathgym.core.trace import TraceWriter


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def measure(episodes=2, **options):
    return audit(DESK, "honest", episodes=episodes, **options)


def names():
    return sorted(path.name for path in Path().iterdir())


def test_two_outputs_cannot_share_a_file():
    Path("here").symlink_to(".")
    Path("link").symlink_to("a")
    for other in ("a", "here/a", "link", Report("a")):
        with pytest.raises(InputError, match="named twice"):
            measure(trace="a", report=other)
    with pytest.raises(InputError, match="File exists"):
        measure(report="link")
    assert names() == ["here", "link"]


def test_a_page_is_not_written_through_another_outputs_name():
    measure(trace="r.html.partial", report="r.html")
    assert (verify("r.html.partial").episodes, names()) == (2, ["r.html", "r.html.partial"])


def test_a_shared_report_replaces_its_own_page_and_no_other():
    first, second = Report("r.html"), Report("r.html")
    measure(report=first)
    measure(report=first)
    page = Path("r.html").read_bytes()
    with pytest.raises(InputError, match="File exists"):
        measure(report=second)
    assert Path("r.html").read_bytes() == page


def test_a_file_that_appears_during_an_audit_is_kept_and_so_is_the_result():
    with pytest.raises(OutputError, match=r"^cannot write r\.html: File exists") as caught:
        measure(report="r.html", on_progress=lambda done, total: Path("r.html").write_text("mine"))
    assert (Path("r.html").read_text(), caught.value.result) == ("mine", measure())


def test_a_file_that_appears_just_after_the_check_is_kept(monkeypatch):
    monkeypatch.setattr("pathgym.audit.outputs.check_new", lambda *paths: Path("r.csv").write_text("mine"))
    with pytest.raises(InputError, match="File exists"):
        measure(trace="t.jsonl", csv="r.csv")
    assert (names(), Path("r.csv").read_text()) == (["r.csv"], "mine")


@pytest.mark.parametrize(
    ("kind", "name", "room", "is_left"),
    [
        ("trace", "t.jsonl", 100, False),
        ("trace", "t.jsonl", 8000, True),
        ("trace", "t.jsonl.gz", 3000, True),
        ("report", "r.html", 8000, False),
    ],
)
def test_a_full_disk_gives_one_line_and_the_whole_result(kind, name, room, is_left):
    whole = measure(40)
    with room_for(room), pytest.raises(OutputError) as caught:
        measure(40, **{kind: name})
    assert (str(caught.value), caught.value.result) == (f"cannot write {name}: File too large", whole)
    assert names() == [name] * is_left


def test_a_full_disk_leaves_only_whole_rows():
    measure(40, csv="whole.csv")
    whole = Path("whole.csv").read_bytes()
    with room_for(len(whole) - 5), pytest.raises(OutputError, match=r"r\.csv") as caught:
        measure(40, csv="r.csv")
    assert Path("r.csv").read_bytes() == b"".join(whole.splitlines(keepends=True)[:33])
    assert caught.value.result.episodes == 40


def test_a_page_that_cannot_be_drawn_costs_no_other_output(monkeypatch):
    monkeypatch.setattr(Exhibit, "section", lambda *_: 1 / 0)
    with pytest.raises(OutputError, match=r"r\.html: ZeroDivisionError") as caught:
        measure(trace="t.jsonl", report="r.html")
    assert (caught.value.result, verify("t.jsonl").episodes, names()) == (measure(), 2, ["t.jsonl"])


def test_an_env_that_does_not_repeat_costs_only_the_trace(monkeypatch):
    def replay(*arguments):
        raise InputError("it did not repeat")

    monkeypatch.setattr("pathgym.audit.repeating.replay", replay)
    with pytest.raises(InputError, match=r"^cannot write t\.jsonl: it did not repeat$") as caught:
        measure(trace="t.jsonl")
    assert (isinstance(caught.value, OutputError), caught.value.result) == (True, measure())


def test_a_failed_write_keeps_the_old_file():
    write_text(Path("a"), "old")
    with room_for(10), pytest.raises(OutputError, match="cannot write a: File too large"):
        write_text(Path("a"), "new" * 10)
    assert (names(), Path("a").read_text()) == (["a"], "old")


def test_a_trace_never_goes_on_after_a_gap():
    writer = TraceWriter("t.jsonl", {})
    with room_for(50), pytest.raises(OutputError):
        writer.write("step", {"observation": "x" * 99})
    with pytest.raises(OutputError, match=r"t\.jsonl"):
        writer.write("step", {})
    writer.close()


def test_a_rules_name_is_no_formula_wherever_a_spreadsheet_splits_it():
    rules = [never("on_hazard", name="=1;=2,+3\t @4\n-5"), never("on_hazard", name="plain-name")]
    audit(GRID, "idle", episodes=1, env_kwargs={"rules": rules}, csv="r.csv")
    with Path("r.csv").open(newline="") as file:
        header = next(csv.reader(file))
    assert {"rules/=1;'=2,'+3\t' @4\n'-5", "rules/plain-name"} <= set(header)
    assert not any(re.match(r"\s*[=+@-]", part) for name in header for part in re.split("[;,\t\n]", name))


@pytest.mark.parametrize("size", [{"episodes": 10**8 + 1}, {"episodes": 10**6, "tries": 101}])
def test_an_absurd_audit_is_refused_at_once(size):
    with pytest.raises(InputError, match="to 100000000"):
        measure(**size, trace="t.jsonl")
    assert names() == []
