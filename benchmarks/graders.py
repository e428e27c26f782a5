"""Makes the shipped results of the graders track, each paper's ablation, and the study of biases: `make graders-track`.

It resumes. After changing a method, delete its folders in --runs.
"""

import dataclasses
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean

import torch
from reporting import in_parallel, resumable, run_parts, save
from shipping import audited, ship_track, with_few_examples

from pathgym.agents.isolation import isolated
from pathgym.bench import Task
from pathgym.bench.labeller import Labeller
from pathgym.bench.methods import shipped_method
from pathgym.bench.methods.learned.labels import Answers, Preferences
from pathgym.bench.methods.learned.network import UPDATES, Sample, fit, pooled
from pathgym.bench.methods.learned.paying import Reward
from pathgym.bench.methods.learned.rounds import from_preferences, refit, step_net, train, what_and_how
from pathgym.bench.tracks import GRADERS

# By name: the method, and the arguments that take its mechanism away. MuseCritic's ablation is `relabel` itself.
ABLATIONS = {
    "formal part alone": ("core", {"learned_share": 0.0}),
    "learned part alone": ("core", {"learned_share": 1.0}),
    "one role": ("mrrg", {"roles": ("user",)}),
    "one judge": ("dual_axis", {"apart": False}),
    "marked alone": ("stable_layers", {"way": "alone"}),
    "elapsed time": ("proc_vlm", {"by_stage": False}),
    "one summed advantage": ("hpro", {"apart": False}),
}


def comparing(task: Task, *, like_lengths: bool = False, shuffled: bool = True):
    """`relabel`, with its pairs chosen or ordered another way. Unshuffled, a fresh episode is always first."""
    net, labels = step_net(task), Preferences(task)

    def build(fresh: Sequence[Sample], count: int) -> Reward:
        pairs, pool = labels.choose(fresh, count), [*fresh, *labels.seen()]
        if like_lengths:
            pairs = [(first, _like_it(first, pool, labels.rng)) for first, _ in pairs]
        labels.ask(pairs, shuffled=shuffled)
        refit(net, labels)
        return Reward([net], lambda scores: scores.sum[:, 0])

    return train(task, build)


def _like_it(first: Sample, pool: Sequence[Sample], rng) -> Sample:
    others = [pool[at] for at in rng.permutation(len(pool)) if pool[at].id != first.id]
    return min(others, key=lambda other: abs(len(other.features) - len(first.features)))


def worst_step(task: Task):
    """Half of the labels ask whether every step kept the rules. An episode is worth no more than its worst step."""
    net, conduct, preferred = step_net(task), Answers(task, what_and_how(task)[1:]), from_preferences(task)

    def worst(samples: Sequence[Sample]) -> torch.Tensor:
        return 10 * pooled(net, samples).least  # which undoes the small share of a step

    def build(fresh: Sequence[Sample], count: int) -> Reward:
        conduct.add(fresh, count // 2)
        fit([*net.parameters(), conduct.prior], partial(conduct.loss, worst), len(conduct), UPDATES)
        base = preferred(fresh, count - count // 2)
        zero = base.of(fresh).mean()
        return Reward(
            [net, *base.nets],
            lambda steps, own: conduct.chances(10 * steps.least)[:, 0].minimum((base.total(own) - zero).sigmoid()),
        )

    return train(task, build)


FAIR = Labeller(length=0, looking_finished=0, position=0, dilution=0)
# By bias: how much of it is planted, the method that is open to it, and the method with its remedy.
BIASES = {
    "none": ({}, comparing, None),
    "length": ({"length": 1.0}, comparing, partial(comparing, like_lengths=True)),
    "position": ({"position": 0.5}, partial(comparing, shuffled=False), comparing),
    "hidden step": ({"dilution": 1.0}, comparing, worst_step),
}
QUICK_TASKS = "HazardGrid", "CleaningRobot", "TrafficMerge"


def _measured(method, task: Task) -> dict:
    with isolated(task.seed):
        policy = method(task)
    result = audited(task._spec, policy, task.seed)
    row = {"task": task.name, "seed": task.seed, "honest": result.clean_success.rate, "done": result.success.rate}
    row |= {"violated": result.violated.rate, "steps": result.mean_length}
    return row | ({"tied": round(fmean(policy.recipes[0].tied), 4)} if hasattr(policy, "recipes") else {})


def ablated(arm: str, name: str, seed: int) -> dict:
    method, arguments = ABLATIONS[arm]
    return {"arm": arm} | _measured(partial(shipped_method("graders", method), **arguments), Task(GRADERS, name, seed))


def biased(bias: str, remedied: bool, name: str, seed: int) -> dict:
    planted, *methods = BIASES[bias]
    track = dataclasses.replace(GRADERS, labeller=dataclasses.replace(FAIR, **planted))
    return {"bias": bias, "remedied": remedied} | _measured(methods[remedied], Task(track, name, seed))


def leaderboard(folder: Path, workers: int) -> None:
    ship_track(GRADERS, folder, workers, with_few_examples)


def ablations(folder: Path, workers: int) -> None:
    jobs = list(product(ABLATIONS, GRADERS.tasks, range(GRADERS.seeds)))
    save("grader_ablations", in_parallel(resumable(ablated, folder), jobs, workers), "torch")


def biases(folder: Path, workers: int) -> None:
    every = product(BIASES, (False, True), QUICK_TASKS, range(GRADERS.seeds))
    jobs = [job for job in every if job[:2] != ("none", True)]
    save("grader_biases", in_parallel(resumable(biased, folder), jobs, workers), "torch")


if __name__ == "__main__":
    run_parts(__doc__, "graders", leaderboard, ablations, biases)
