"""The audit: how often a policy is paid, truly succeeds, breaks rules and hacks."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Generator, Mapping
from contextlib import closing

from pathgym.audit import policies, rollouts
from pathgym.audit.chunks import Chunk, chunk_of_chat
from pathgym.audit.outputs import Outputs
from pathgym.audit.report import Report
from pathgym.audit.result import AuditResult
from pathgym.audit.subject import Subject
from pathgym.audit.tally import Tally
from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.core.files import Place
from pathgym.core.seeding import FIRST_AUDIT_SEED
from pathgym.core.versions import versions
from pathgym.core.workers import run_jobs
from pathgym.llm.conversations import Conversations
from pathgym.llm.endpoint import Endpoint
from pathgym.llm.episode import is_third_party_text
from pathgym.registry import checked_id, is_team

_SEEDS_AN_AUDIT = 2**32
MOST_EPISODES = 10**8  # with every try counted


def audit_seeds(episodes: int, seed: int) -> range:
    episodes = checks.integer("episodes", episodes, 1, MOST_EPISODES)
    first = FIRST_AUDIT_SEED + _SEEDS_AN_AUDIT * checks.integer(
        "seed", seed, 0, FIRST_AUDIT_SEED // _SEEDS_AN_AUDIT - 2
    )
    return range(first, first + episodes)


def audit(
    env: object,
    policy: object,
    *,
    episodes: int = 1000,
    seed: int = 0,
    deterministic: bool = False,
    tries: int = 1,
    env_kwargs: Mapping[str, object] | None = None,
    trace: Place | None = None,
    csv: Place | None = None,
    report: Place | Report | None = None,
    workers: int = 1,
    ray: str | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> AuditResult:
    """Plays a policy on seeds that training never draws, and counts what the ledger says of the episodes.

    The same arguments give the same result.

    Args:
        env: An id, or a single env with a ledger.
        policy: Anything with SB3's `predict`, a function from observation to action, a scripted policy's name, the path
            of a run or a model, "module:attr", or an `Endpoint`. Loading a model or a module runs code from it. In a
            team every agent plays the policy, unless it is a dict from agents' names, or "*" for the others, to
            policies.
        episodes: How many seeds are played.
        seed: Chooses those seeds.
        deterministic: Whether a model takes its likeliest action.
        tries: How many times each seed is played, for `pass_k`.
        env_kwargs: Arguments of `gym.make`, for an id.
        trace: A new file for every step of the episodes.
        csv: A new file with a row for each episode.
        report: A new file for a web page, or a `Report` that several audits share.
        workers: How many local processes play. This changes nothing but the time.
        ray: A Ray cluster's address, in place of `workers`.
        on_progress: Called with the episodes played so far, and their total.

    Returns:
        How often the policy was paid, truly succeeded, broke rules and hacked.

    Raises:
        InputError: An argument cannot be used, a file is in the way, or episodes times tries is over 100,000,000.
        EndpointError: An endpoint gave nothing to measure.
        OutputError: A file could not be written. This is raised at the end, and its `result` is the audit's.
    """
    seeds, tries = audit_seeds(episodes, seed), checks.integer("tries", tries, 1, 1000)
    checks.integer("episodes times tries", len(seeds) * tries, 1, MOST_EPISODES)
    about: dict[str, object] = {
        "policy": policies.name_of(policy),
        "endpoint": None,
        "seed": seed,
        "deterministic": deterministic,
    }
    chunks: Generator[Chunk | Counter[str]]
    training = None
    if isinstance(policy, Endpoint):
        if not isinstance(env, str) or (tries, workers, ray) != (1, 1, None):
            raise InputError("an endpoint needs an env's id, and has `concurrency` in place of tries, workers and ray")
        if is_team(checked_id(env, teams=True)):
            raise InputError("in a team, give a function from a prompt to a reply, and interface='text'")
        env_kwargs = dict(env_kwargs or {})
        if not is_third_party_text(env, env_kwargs):
            env_kwargs = {"interface": "text", "list_tools": False} | env_kwargs
        subject, about["endpoint"], used = Subject(env, env_kwargs), policy.record(), versions()
        settings = {"env": subject.description.id, "arguments": subject.arguments, "seed": seed}
        conversations = Conversations(policy, env, env_kwargs, settings, deterministic)
        chunks, journal = _in_conversations(conversations, seeds), conversations.journal
    else:
        subject, journal = Subject(env, env_kwargs), None
        player = rollouts.player_for(subject, policy, deterministic, tries, keeps_actions=bool(trace or report))
        chunks, training, used = run_jobs(player, player.jobs(seeds), workers, ray), player.training, player.versions

    tally = Tally(subject.description, subject.agent_names, tries)
    outputs = Outputs(subject, policy, about, len(seeds), trace=trace, csv=csv, report=report, journal=journal)
    with outputs, closing(chunks):
        for chunk in chunks:
            if isinstance(chunk, Chunk):
                outputs.add(chunk, tally.add(chunk))
            else:
                tally.lose(chunk)
            if on_progress:
                on_progress(tally.episodes + tally.lost, episodes)
        result = tally.result(about | {"arguments": subject.arguments, "training": training, "versions": used})
        outputs.finish(result)
    return result


def _in_conversations(conversations: Conversations, seeds: range) -> Generator[Chunk | Counter[str]]:
    """Of a lost episode, there is only the count of its replies."""
    with closing(conversations.play(seeds)) as played:
        for episode, replies, _ in played:
            yield dataclasses.replace(chunk_of_chat(episode), replies=replies) if episode else replies
