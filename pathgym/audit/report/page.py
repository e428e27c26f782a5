"""The page. Its figures are plain HTML, and its script only switches sections and steps through episodes."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from pathgym import assets
from pathgym.audit import summary
from pathgym.audit.paired import Comparison
from pathgym.audit.report.exhibit import Section
from pathgym.audit.report.markup import tag
from pathgym.audit.result import Rate
from pathgym.core import checks
from pathgym.core.files import check_new, write_text
from pathgym.core.trace import as_stored


class Report:
    """A web page to which each audit that is given it as `report=` adds a section.

    Args:
        path: A new file for the page.

    Raises:
        InputError: The file exists, or cannot be written.
        MissingExtraError: The `report` extra is not installed.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        check_new(path)
        self._begin(path)

    @classmethod
    def of(cls, report: "str | os.PathLike[str] | Report | None") -> "Report | None":
        """Internal: the page that a `report=` argument stands for."""
        return report if report is None or isinstance(report, Report) else cls(report)

    @classmethod
    def replacing(cls, path: str | os.PathLike[str]) -> "Report":
        """Internal: a page that takes the place of the one that an unfinished audit left at `path`."""
        report = cls.__new__(cls)
        report._begin(path)
        return report

    def _begin(self, path: str | os.PathLike[str]) -> None:
        checks.require_extra("report", "PIL")
        self.path = Path(path)
        self._sections: list[Section] = []

    def add(self, *sections: Section) -> None:
        """Internal: adds what an `Exhibit` or a leaderboard gave, and writes the page."""
        self._write_with(sections)

    def add_comparison(self, comparison: Comparison, sections: Sequence[Section]) -> None:
        """Internal: adds the paired differences and then the two policies' own sections, and writes the page."""
        settings = {"seed": comparison.seed, **comparison.arguments, **comparison.versions}
        self._write_with([Section("comparison", summary.of_comparison(comparison), settings), *sections])

    def _write_with(self, sections: Sequence[Section]) -> None:
        self._sections += sections
        tabs = [tag("button", section.title) for section in self._sections] if len(self._sections) > 1 else []
        main = tag("main", tag("nav", *tabs, id="policies"), *(tag("section", *_parts(s)) for s in self._sections))
        # With no "<" in the data, nothing that an agent wrote can end the element that holds it.
        data = json.dumps([section.player for section in self._sections], allow_nan=False).replace("<", "\\u003c")
        main.append(tag("script", data, type="application/json", id="data"))
        template = Path(assets.__file__).with_name("report.html").read_text("utf-8")
        write_text(self.path, template.replace("<main></main>", tostring(main, "us-ascii", "html").decode()))


def _parts(section: Section) -> Iterator[Element]:
    yield tag("h1", section.summary.title)
    yield tag("p", section.summary.setting)
    for warning in section.summary.warnings:
        yield tag("p", warning, class_="warning", role="alert")
    for index, figures in enumerate(section.summary.tables):
        yield tag("h2", figures.title)
        yield tag("div", _table(figures, section.meanings), class_="scroll figures")
        yield from () if index else section.drawings
    if section.player:
        yield tag("h2", "Step by step")
        yield tag("p", section.sample)
        yield tag("div", tag("noscript", "Stepping through them needs JavaScript."), class_="player")
    yield tag("h2", "What was run")
    settings = [f"{name} {_setting(name, value)}" for name, value in as_stored(section.settings).items()]
    yield tag("p", "; ".join(settings))


def _setting(name: str, value: object) -> str:
    if name == "rules" and isinstance(value, list):
        return ", ".join(f"{rule['name']} (charged {rule['weight']:g})" for rule in value) or "none"
    return value if isinstance(value, str) else json.dumps(value)


def _table(figures: summary.Figures, meanings: Mapping[str, str]) -> Element:
    rows = []
    for label, *cells in figures.rows:
        meaning = [tag("small", meanings[str(label)])] if label in meanings else []
        rows.append(tag("tr", tag("th", str(label), *meaning, scope="row"), *map(_cell, cells)))
    header = tag("tr", *(tag("th", name, scope="col") for name in figures.header))
    return tag("table", tag("thead", header), tag("tbody", *rows))


def _cell(cell: summary.Cell) -> Element:
    if not isinstance(cell, Rate):
        return tag("td", cell)
    band = tag("i", style=f"left:{cell.low:.2%};right:{1 - cell.high:.2%}")
    return tag("td", str(cell), tag("div", band, tag("b", style=f"left:{cell.rate:.2%}"), class_="bar"), class_="rate")
