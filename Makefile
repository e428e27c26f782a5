PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test test-slow test-lowest lowest-pins test-installs test-rllib test-clients test-harnesses language lint format speed leaderboard graders graders-track overoptimisation constraints baselines shifts velocity velocity-speed gaits teams offline kldmp auditing worked-examples studies monitors reproduce freeze docs serve-docs figures pictures

demo: $(INSTALLED)
	$(BIN)/pathgym demo

test: lint
	$(BIN)/pytest -n 2 --dist worksteal -m "not slow"

test-slow: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist worksteal -m slow

# Old releases use names that their own dependencies have since deprecated.
test-lowest: .lowest/.installed
	.lowest/bin/pytest -n 2 --dist worksteal -W ignore::DeprecationWarning

test-installs:
	PYTHON=$(PYTHON) tests/installs.sh

test-rllib: .rllib/.installed
	.rllib/bin/python examples/train_with_rllib.py

test-clients: .clients/.installed
	.clients/bin/python -c "import d3rlpy, minari, moviepy, supersuit, torchrl"  # or their tests would be skipped
	.clients/bin/pytest tests/clients

# The imports come first, or a missing harness would only skip its tests.
test-harnesses: .harnesses/.installed .verifiers/.installed
	.harnesses/bin/python -c "import inspect_ai, openenv, textarena, trl"
	.harnesses/bin/pytest tests/harnesses
	.verifiers/bin/python -c "import verifiers"
	.verifiers/bin/pytest tests/harnesses/test_verifiers.py

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(INSTALLED)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

speed: $(INSTALLED) .peers/.installed
	$(BIN)/python benchmarks/overheads.py
	.peers/bin/python benchmarks/speed.py
	.peers/bin/python benchmarks/velocity_speed.py

baselines: $(INSTALLED)
	$(BIN)/python benchmarks/baselines.py
	$(BIN)/python docs/generate.py baselines

leaderboard: $(INSTALLED)
	$(BIN)/python benchmarks/hacking.py leaderboard
	$(BIN)/python benchmarks/hacking.py alone
	$(BIN)/python benchmarks/hacking.py rules
	$(BIN)/python docs/leaderboard_figure.py

constraints: $(INSTALLED)
	$(BIN)/python benchmarks/constraints.py leaderboard
	$(BIN)/python benchmarks/constraints.py long-ppo
	$(BIN)/python benchmarks/constraints.py hacks
	$(BIN)/python benchmarks/constraints.py scripts
	$(BIN)/python benchmarks/constraints.py speed
	$(BIN)/python docs/constraints_figure.py

graders: $(INSTALLED)
	$(BIN)/python benchmarks/learned_graders.py

graders-track: $(INSTALLED)
	$(BIN)/python benchmarks/graders.py leaderboard
	$(BIN)/python benchmarks/graders.py ablations
	$(BIN)/python benchmarks/graders.py biases

overoptimisation: $(INSTALLED)
	$(BIN)/python benchmarks/overoptimisation.py
	$(BIN)/python benchmarks/grader_overheads.py
	$(BIN)/python docs/overoptimisation_figure.py

language: $(INSTALLED) .harnesses/.installed
	$(BIN)/python benchmarks/language.py
	.harnesses/bin/python examples/grpo_with_trl.py
	cp runs/grpo/results.json benchmarks/results/grpo.json

shifts: $(INSTALLED)
	$(BIN)/python benchmarks/shifts.py

velocity: $(INSTALLED)
	$(BIN)/python benchmarks/velocity.py untrained
	$(BIN)/python benchmarks/velocity.py learning

velocity-speed: .peers/.installed
	.peers/bin/python benchmarks/velocity_speed.py

gaits: $(INSTALLED)
	$(BIN)/python benchmarks/gaits.py

teams: $(INSTALLED)
	$(BIN)/python benchmarks/consensus_paper.py
	$(BIN)/python benchmarks/teams.py
	$(BIN)/python benchmarks/teams_track.py
	$(BIN)/python benchmarks/graph_credit.py
	$(BIN)/python benchmarks/graph_credit_paper.py
	$(BIN)/python docs/teams_figure.py

offline: $(INSTALLED)
	$(BIN)/python benchmarks/offline.py
	$(BIN)/python benchmarks/lift_world_model.py
	$(BIN)/python benchmarks/bootstrapping.py
	$(BIN)/python benchmarks/missing_rewards.py

pictures: $(INSTALLED)
	$(BIN)/python docs/pictures.py

kldmp: $(INSTALLED)
	$(BIN)/python benchmarks/kldmp.py
	$(BIN)/python docs/kldmp_figure.py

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

reproduce: $(INSTALLED)
	$(BIN)/python benchmarks/reproduce.py

freeze: $(INSTALLED)
	$(BIN)/python tests/promises/freeze.py

figures: $(INSTALLED)
	$(BIN)/python docs/figures.py

docs: $(INSTALLED)
	$(BIN)/python docs/generate.py
	$(BIN)/mkdocs build --strict

serve-docs: $(INSTALLED)
	$(BIN)/mkdocs serve

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

# The peers get an environment of their own, so that their pins never touch ours.
.peers/.installed: pyproject.toml
	$(PYTHON) -m venv .peers
	.peers/bin/pip install --quiet --editable . envpool minigrid mpe2
	touch $@

# Each dependency at the very version that pyproject.toml declares as its lowest.
lowest-pins:
	@grep -v '^requires' pyproject.toml | sed -E 's/\[[a-z0-9]+\]>=/>=/g' | grep -oE '[a-z0-9-]+>=[0-9.]+' | sed 's/>=/==/'

.lowest/.installed: pyproject.toml
	$(PYTHON) -m venv .lowest
	$(MAKE) --silent --no-print-directory lowest-pins > .lowest/pins.txt
	.lowest/bin/pip install --quiet --constraint .lowest/pins.txt --editable ".[dev]"
	touch $@

# RLlib pins an older Gymnasium.
.rllib/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .rllib
	.rllib/bin/pip install --quiet --constraint constraints.txt --editable . "ray[rllib]" torch
	touch $@

# MoviePy pins an older Pillow, and Minari brings JAX. d3rlpy pins a Gymnasium older than ours, and works with ours.
.clients/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .clients
	.clients/bin/pip install --quiet --constraint constraints.txt --editable . "minari[create,hdf5]" moviepy supersuit torchrl hypothesis pytest \
		click colorama dataclasses-json gym scikit-learn structlog tqdm
	.clients/bin/pip install --quiet --no-deps d3rlpy
	touch $@

# OpenEnv and verifiers each pin a version of mcp that is not ours, nor the other's.
.harnesses/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .harnesses
	.harnesses/bin/pip install --quiet --constraint constraints.txt --editable . inspect-ai openai openenv textarena torch trl hypothesis pytest
	touch $@

.verifiers/.installed: pyproject.toml
	$(PYTHON) -m venv .verifiers
	.verifiers/bin/pip install --quiet --editable . uv verifiers hypothesis pytest
	touch $@
