"""Runs the two worked examples on five seeds each: `make worked-examples`."""

import runpy
from pathlib import Path

from studying import Study, main

EXAMPLES = Path(__file__).parent.parent / "examples"


def study_of(name: str, *curves: str) -> Study:
    example = runpy.run_path(str(EXAMPLES / f"{name}.py"))
    return Study(example["run"], list(example["ARMS"]), curves)


STUDIES = {
    "patched_hack": study_of("patched_hack", "success", "attempted"),
    "charged_route": study_of("charged_route", "rules/overt", "profited"),
}

if __name__ == "__main__":
    main(STUDIES, __doc__)
