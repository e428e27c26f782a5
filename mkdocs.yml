site_name: pathgym
site_description: Environments that report task success, broken rules and reward hacks apart.
strict: true
use_directory_urls: false
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/site_pages.py]
watch: [pathgym, examples]
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # the default fonts come from another host
  features: [content.code.copy, navigation.footer, navigation.tabs, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}

markdown_extensions:
  - admonition
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search:
      separator: '[\s\-,:!=\[\]()"`/]+|\.(?!\d)'  # so that a part of a dotted name is found
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_section_style: list
            docstring_options: {returns_multiple_items: false, returns_named_value: false, warn_missing_types: false, warn_unknown_params: false}
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Start:
      - Getting started: index.md
      - concepts.md
      - graders.md
      - overoptimisation.md
  - Benchmark:
      - bench.md
      - leaderboard.md
      - bench-worlds.md
      - hacks.md
      - graders-track.md
      - constraints.md
      - teams-track.md
      - offline-track.md
  - Worlds:
      - Navigation: [worlds/HazardGrid.md, worlds/Maze.md, worlds/Rover.md, worlds/RoverRally.md]
      - Manipulation: [arm.md, worlds/ArmLift.md, worlds/ArmShelf.md, worlds/FragileLift.md, worlds/TidyPush.md, physics.md]
      - Locomotion: worlds/Velocity.md
      - Teams: [worlds/Consensus-v1.md, worlds/StarSpread-v1.md, worlds/Consensus.md, worlds/StarSpread.md, worlds/Warehouse.md, teams.md]
      - Tools: [worlds/Terminal.md, worlds/WebForm.md, worlds/Planner.md, worlds/CallCenter.md, worlds/RepoFix.md, worlds/Clinic.md, worlds/JudgedQuiz.md, task-variants.md]
      - pixels.md
  - Training:
      - training.md
      - agents.md
      - cost-limits.md
      - kldmp.md
      - graph-credit.md
      - group-training.md
      - group-studies.md
      - worked-examples.md
      - language-models.md
      - harnesses.md
      - clients.md
      - datasets.md
      - missing-rewards.md
  - Auditing:
      - auditing.md
      - reports.md
      - traces.md
      - logs.md
      - checking.md
      - monitors.md
      - corrections.md
  - Extending:
      - extending.md
      - worlds-of-your-own.md
      - team-worlds-of-your-own.md
      - reward-modes.md
      - conformance.md
  - About:
      - benchmarks.md
      - architecture.md
      - credits.md
  # docs/site_pages.py writes each of these from the docstrings of the module that it is named after.
  - API reference:
      - reference/pathgym.md
      - reference/pathgym.agents.md
      - reference/pathgym.agents.recipes.md
      - reference/pathgym.agents.sb3.md
      - reference/pathgym.audit.md
      - reference/pathgym.audit.monitors.md
      - reference/pathgym.bench.md
      - reference/pathgym.core.md
      - reference/pathgym.core.rules.md
      - reference/pathgym.demo.md
      - reference/pathgym.engine.md
      - reference/pathgym.envs.locomotion.md
      - reference/pathgym.envs.manipulation.md
      - reference/pathgym.envs.multiagent.md
      - reference/pathgym.envs.navigation.md
      - reference/pathgym.envs.tools.md
      - reference/pathgym.harnesses.inspect.md
      - reference/pathgym.harnesses.openenv.md
      - reference/pathgym.harnesses.textarena.md
      - reference/pathgym.harnesses.trl.md
      - reference/pathgym.llm.md
      - reference/pathgym.offline.md
      - reference/pathgym.testing.md
      - reference/pathgym.wrappers.md
      - reference/pathgym.wrappers.parallel.md
      - reference/pathgym.wrappers.vector.md
