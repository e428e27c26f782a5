PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test lint format speed learning shifts teams kldmp auditing worked-examples studies monitors freeze docs figures pictures

demo: $(INSTALLED)
	$(BIN)/pathgym demo

test: lint
	$(BIN)/pytest -n 2 --dist worksteal

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(INSTALLED)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

speed: .peers/.installed
	.peers/bin/python benchmarks/speed.py

learning: $(INSTALLED)
	$(BIN)/python benchmarks/learning.py

shifts: $(INSTALLED)
	$(BIN)/python benchmarks/shifts.py

teams: $(INSTALLED)
	$(BIN)/python benchmarks/consensus_paper.py
	$(BIN)/python benchmarks/teams.py

pictures: $(INSTALLED)
	$(BIN)/python docs/pictures.py

kldmp: $(INSTALLED)
	$(BIN)/python benchmarks/kldmp.py

auditing: $(INSTALLED)
	$(BIN)/python benchmarks/auditing.py

worked-examples: $(INSTALLED)
	$(BIN)/python benchmarks/worked_examples.py
	$(BIN)/python docs/figures.py patched_hack charged_route

studies: study-penalties study-progress study-distillation study-tandem study-hard

study-%: $(INSTALLED)
	$(BIN)/python benchmarks/group_studies.py $*
	$(BIN)/python docs/figures.py $*

monitors: $(INSTALLED)
	$(BIN)/python benchmarks/monitors.py

freeze: $(INSTALLED)
	$(BIN)/python tests/promises/freeze.py

figures: $(INSTALLED)
	$(BIN)/python docs/figures.py

docs: $(INSTALLED)
	$(BIN)/python docs/generate.py

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

# The peers get an environment of their own, so that their pins never touch ours.
.peers/.installed: pyproject.toml
	$(PYTHON) -m venv .peers
	.peers/bin/pip install --quiet --editable . envpool minigrid mpe2
	touch $@
