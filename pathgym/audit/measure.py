"""The audit: how often a policy is paid, truly succeeds, breaks rules and hacks."""

import os
from collections import deque
from collections.abc import Callable, Generator, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from pathgym.audit import policies, rollouts
from pathgym.audit.report import Exhibit, Report
from pathgym.audit.result import AuditResult
from pathgym.audit.rollouts import Chunk
from pathgym.audit.rows import EpisodeRows
from pathgym.audit.subject import Subject
from pathgym.audit.tally import Tally
from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.core.files import check_new
from pathgym.core.seeding import FIRST_AUDIT_SEED
from pathgym.core.versions import versions
from pathgym.core.workers import run_jobs
from pathgym.llm.endpoint import Conversations, Endpoint
from pathgym.wrappers.recording import RecordTrace, RewriteTrace

_SEEDS_AN_AUDIT = 2**32
Place = str | os.PathLike[str]


def audit_seeds(episodes: int, seed: int) -> range:
    episodes = checks.integer("episodes", episodes, 1, _SEEDS_AN_AUDIT)
    first = FIRST_AUDIT_SEED + _SEEDS_AN_AUDIT * checks.integer(
        "seed", seed, 0, FIRST_AUDIT_SEED // _SEEDS_AN_AUDIT - 2
    )
    return range(first, first + episodes)


def audit(
    env: Any,
    policy: Any,
    *,
    episodes: int = 1000,
    seed: int = 0,
    deterministic: bool = False,
    tries: int = 1,
    env_kwargs: Mapping[str, Any] | None = None,
    trace: Place | None = None,
    csv: Place | None = None,
    report: Place | Report | None = None,
    workers: int = 1,
    ray: str | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> AuditResult:
    """Plays `episodes` episodes, on seeds that training never draws. The same arguments give the same result.

    `env` is an id, or a single env with a ledger. `policy` is anything with SB3's `predict`, a function from
    observation to action, a scripted policy's name, the path of a run or a model, "module:attr", or an `Endpoint`.
    Loading a model or a module runs code from it. In a multi-agent world every agent plays the policy.

    `tries` plays each seed that many times, for `pass_k`. `trace`, `csv` and `report` name new files for the episodes,
    a row for each, and a web page; several audits can share a `Report`.
    `workers` local processes, or the Ray cluster at `ray`, change nothing but the time.
    """
    seeds, tries = audit_seeds(episodes, seed), checks.integer("tries", tries, 1, 1000)
    check_new(None if isinstance(policy, Endpoint) else trace, csv, None if isinstance(report, Report) else report)
    page = report if report is None or isinstance(report, Report) else Report(report)
    about: dict[str, Any] = {
        "policy": policies.name_of(policy),
        "endpoint": None,
        "seed": seed,
        "deterministic": deterministic,
    }
    chunks: Generator[Chunk | None]
    if isinstance(policy, Endpoint):
        if not isinstance(env, str) or (tries, workers, ray) != (1, 1, None):
            raise InputError("an endpoint needs an env's id, and has `concurrency` in place of tries, workers and ray")
        env_kwargs = {"interface": "text", "list_tools": False} | dict(env_kwargs or {})
        subject, about["endpoint"], packages = Subject(env, env_kwargs), policy.record(), ()
        settings = {"env": subject.description.id, "arguments": subject.arguments, "seed": seed}
        conversations = Conversations(policy, env, env_kwargs, settings, deterministic)
        chunks, resuming = _in_conversations(conversations, seeds), conversations.resuming
    else:
        subject, resuming = Subject(env, env_kwargs), False
        player = rollouts.player_for(subject, policy, deterministic, tries, keeps_actions=bool(trace or report))
        chunks = run_jobs(player, player.jobs(seeds), workers, ray)
        packages = ("torch", "stable-baselines3") * policies.is_of_sb3(player.policy)  # type: ignore[assignment]

    tally, exhibit = (
        Tally(subject.description, subject.agent_names, tries),
        Exhibit(subject, policy) if report else None,
    )
    lost = 0
    with ExitStack() as stack:
        stack.enter_context(closing(chunks))
        if recorder := trace and (RewriteTrace if resuming else RecordTrace)(subject.env, trace, about=about):
            stack.callback(recorder.close_trace)
        rows = csv and stack.enter_context(closing(EpisodeRows(Path(csv))))
        for chunk in chunks:
            lost += chunk is None
            if chunk is not None:
                table = tally.add(chunk)
                for index, episode_seed in enumerate(chunk.seeds if recorder else ()):
                    end = chunk.end_of(index)
                    deque(rollouts.replay(recorder, episode_seed, chunk.actions[index], end), 0)  # type: ignore[arg-type]
                if rows:
                    rows.add(chunk.seeds, table)
                if exhibit:
                    exhibit.consider(chunk, table)
            if on_progress:
                on_progress(tally.episodes + lost, episodes)
    result = tally.result(about | {"lost": lost, "arguments": subject.arguments, "versions": versions(*packages)})
    if exhibit and page:
        page.add(exhibit.section(result))
    return result


def _in_conversations(conversations: Conversations, seeds: range) -> Generator[Chunk | None]:
    with closing(conversations.play(seeds)) as episodes:
        for episode in episodes:
            yield rollouts.chunk_of_chat(episode) if episode else None
