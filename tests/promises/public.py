"""Lists all that a program may rely on: names with their arguments or fields, ids, and the command line's flags."""

import dataclasses
import inspect
from importlib import import_module
from pathlib import Path

import typer.main

import pathgym
from pathgym.agents import scripted_names
from pathgym.agents.sb3.algorithms import ALGORITHMS
from pathgym.audit.subject import Subject
from pathgym.cli.app import app
from pathgym.core.settings import COMMON_ARGUMENTS, PIXEL_ARGUMENTS, TEXT_ARGUMENTS
from pathgym.core.world import World
from pathgym.wrappers.layers import world_of
from pathgym.wrappers.scorer import ScoringOptions

LIST = Path(__file__).with_name("public.txt")
MODULES = (
    *("pathgym", "pathgym.core", "pathgym.core.rules", "pathgym.wrappers", "pathgym.wrappers.vector"),
    *(f"pathgym.envs.{family}" for family in ("navigation", "locomotion", "manipulation", "multiagent", "tools")),
    *("pathgym.agents", "pathgym.agents.recipes", "pathgym.agents.sb3", "pathgym.llm"),
    *("pathgym.audit", "pathgym.audit.monitors", "pathgym.testing", "pathgym.demo", "pathgym.engine"),
    *("pathgym.bench", "pathgym.wrappers.parallel", "pathgym.offline"),
)
# Their fields are promised, and how they are made is not.
ONLY_RETURNED = (
    *("Collection", "OfflineData", "Reliance", "ValueEstimate"),
    *("AuditResult", "CheckResult", "Comparison", "Demo", "Description", "Detection", "Difference", "Finding"),
    *(
        "HackedStep",
        "MonitorScores",
        "PaperRun",
        "Rollout",
        "Settlement",
        "TrainingRun",
        "TransitionModel",
        "Verification",
    ),
)


def arguments(function):
    """With no annotations, which may be reworded, and no defaults that are not plain data."""

    def shown(default):
        return default if isinstance(default, int | float | str | tuple | None) or default is inspect._empty else ...

    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([p.replace(annotation=p.empty, default=shown(p.default)) for p in parameters]))


def described(name, value):
    if inspect.isfunction(value):
        return name + arguments(value)
    if not inspect.isclass(value) or not value.__init__.__qualname__.startswith(tuple(our_names(value))):
        return name
    if issubclass(value, World):
        return f"{name}({', '.join(value.argument_names())})"
    if value.__name__ in ONLY_RETURNED:
        fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
        return " ".join([name, *(f".{field.name}" for field in fields)])
    return name + (arguments(value) if inspect.isfunction(value.__init__) else "")


def our_names(cls):
    return [base.__name__ for base in cls.__mro__ if base.__module__.startswith("pathgym")]


def commands_of(prefix, group):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands_of(f"{prefix} {name}", command)
        else:
            yield f"{prefix} {name} {' '.join(option for parameter in command.params for option in parameter.opts)}"


def listing():
    lines = [
        described(f"{module}.{name}", getattr(import_module(module), name)).replace("Ellipsis", "...")
        for module in MODULES
        for name in import_module(module).__all__
    ]
    lines.append(f"every id's arguments: {' '.join(COMMON_ARGUMENTS)}")
    lines.append(f"a single agent's: interface {' '.join(TEXT_ARGUMENTS)}")
    lines.append(f"a navigation or manipulation world's: {' '.join(PIXEL_ARGUMENTS)}")
    lines.append(f"PathPenalty's options: {' '.join(ScoringOptions.__annotations__)}")
    for world_id in pathgym.env_ids() + pathgym.team_ids():
        if world_id.startswith("pathgym/"):
            subject = Subject(world_id)
            named = {"arguments": world_of(subject.env).argument_names(), "rules": subject.description.rule_names}
            named |= {"hacks": subject.description.hack_names, "events": subject.description.events}
            named |= {"measurements": subject.description.measurements, "scripts": scripted_names(subject.env)}
            lines += [f"{world_id} {kind}: {' '.join(names)}" for kind, names in named.items() if names]
    lines += commands_of("pathgym", typer.main.get_command(app))
    return "\n".join([*lines, f"--algo {' '.join(ALGORITHMS)}", ""])
