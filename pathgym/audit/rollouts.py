"""Plays an audit's episodes, a chunk at a time. A chunk's result depends on nothing but its seeds."""

import functools
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, cast

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space, iterate
from numpy.typing import ArrayLike, NDArray

from pathgym.agents.isolation import isolated
from pathgym.agents.scripted import ScriptedPolicy
from pathgym.audit import policies
from pathgym.audit.chunks import Chunk, joined_chunks
from pathgym.audit.ends import end_of_steps, whole_and_parts
from pathgym.audit.predictor import Predictor, SharedRandomnessError, Spent
from pathgym.audit.subject import Subject
from pathgym.core import checks, seeding
from pathgym.core.checks import InputError
from pathgym.core.episode import End
from pathgym.core.observations import unpacked
from pathgym.core.replies import kinds_of
from pathgym.core.vector_info import Mask, stack
from pathgym.core.versions import versions
from pathgym.core.world import Observation
from pathgym.engine.rollout import OneEpisodeEach
from pathgym.wrappers.control import describe
from pathgym.wrappers.layers import statistics_frozen, world_of
from pathgym.wrappers.parallel.as_one import ParallelAsOne
from pathgym.wrappers.tapping import LedgerTap, TappedEpisode, copied
from pathgym.wrappers.text.team import TeamWords

Act = Callable[[object], object]
ActForMany = Callable[[Observation, Mask | None], ArrayLike]
OTHERS = "*"  # in a dict of policies by agent, all that are not named
# Fixed, whatever the number of workers: a network's output for one episode varies with the batch around it.
_EPISODES_A_BATCH, _AGENTS_A_BATCH, _EPISODES_IN_TURN = 1024, 2048, 32
_LONGEST_EPISODE = 1_000_000  # steps


def check_length(steps: int, most: int = _LONGEST_EPISODE) -> None:
    """Before each step of an episode that has had `steps`."""
    if steps == most:
        raise InputError(f"an episode ran past {most:,} steps; give the env a time limit")


@dataclass
class Player:
    """What a worker needs. It makes its envs on first use."""

    subject: Subject
    by_seat: Sequence[policies.Resolved]  # one for all, or one for each agent
    deterministic: bool
    tries: int
    keeps_actions: bool

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_batches"}

    @property
    def resolved(self) -> policies.Resolved:
        return self.by_seat[0]

    @property
    def policy(self) -> Any:
        return self.resolved.policy

    @property
    def training(self) -> dict[str, object] | None:
        """Of the policy that all the agents play, if there is one."""
        return self.resolved.training if all(each.training == self.resolved.training for each in self.by_seat) else None

    @property
    def versions(self) -> dict[str, str]:
        """Of the packages that its figures depend on."""
        return versions(*("torch", "stable-baselines3") * any(policies.is_of_sb3(it.policy) for it in self.by_seat))

    @functools.cached_property
    def _batches(self) -> Callable[[int], VectorEnv]:
        return functools.lru_cache(1)(self.subject.batch)

    @property
    def _in_batches(self) -> bool:
        return self.subject.has_batches and (bool(self.subject.agent_names) or hasattr(self.policy, "predict"))

    def jobs(self, seeds: range) -> list[range]:
        size = _EPISODES_IN_TURN
        if self._in_batches and any(hasattr(each.policy, "predict") for each in self.by_seat):
            size = min(max(_AGENTS_A_BATCH // (len(self.subject.agent_names) or 1), 1), _EPISODES_A_BATCH)
        return [seeds[first : first + size] for first in range(0, len(seeds), size)]

    def __call__(self, seeds: range) -> Chunk:
        chunk = self._play(seeds, 0)
        chunk.retries.extend(self._play(seeds, attempt).end for attempt in range(1, self.tries))
        return chunk

    def _play(self, seeds: range, attempt: int) -> Chunk:
        if not self._in_batches:
            return joined_chunks(seeds, [self._play_alone(seed, attempt) for seed in seeds])
        try:
            return self._play_together(seeds, attempt)
        except SharedRandomnessError:
            return joined_chunks(seeds, [self._play_together(range(seed, seed + 1), attempt) for seed in seeds])

    def _predictor(
        self, resolved: policies.Resolved, count: int, policy_seed: int, spent: Spent, lasting: ExitStack
    ) -> Predictor:
        view = resolved.trained.viewer(count) if resolved.trained else None
        predictor = Predictor(resolved.policy, self.deterministic, count, view, spent)
        lasting.enter_context(predictor.borrowing(policy_seed))
        return predictor

    @contextmanager
    def seated(self, seed: int, attempt: int, costs: Spent) -> Iterator[Act]:
        """Goes round one episode of the subject's env, and gives what acts in it. `costs` are each agent's so far."""
        policy_seed = seeding.policy_seed(seed, attempt)

        def spent_by(seat: int) -> NDArray[np.float64]:
            return costs()[[seat]]

        with isolated(policy_seed), statistics_frozen(self.subject.env), ExitStack() as lasting:
            acts = [
                self._actor(seat, policy_seed, attempt, functools.partial(spent_by, seat), lasting)
                for seat in range(len(self.by_seat))
            ]
            yield functools.partial(_for_each, acts) if self.subject.agent_names else acts[0]

    def _play_alone(self, seed: int, attempt: int) -> Chunk:
        subject, world, actions, ended = self.subject, world_of(self.subject.env), list[object](), False

        def costs() -> NDArray[np.float64]:
            return np.ravel(episode.steps[-1].step[4]["episode_cost"]) if episode.steps else np.zeros(len(self.by_seat))

        with self.seated(seed, attempt, costs) as act:
            episode = TappedEpisode(LedgerTap(subject.env), seed)
            self._check_settings()
            observation, optimum = episode.first[0], world.optimal_steps() if world else np.nan
            while not ended:
                check_length(len(actions))
                actions.append(copied(act(observation)))
                observation, _, terminated, truncated, _ = episode.step(actions[-1])
                ended = terminated or truncated
        turns = episode.steps if subject.arguments.get("interface") == "text" else ()
        replies = Counter(kind for each in turns for kind in kinds_of(each.action))
        ends = end_of_steps(subject.description, episode.steps, len(subject.agent_names))
        return self._chunk([seed], ends, [optimum], [actions], replies)

    def _check_settings(self) -> None:
        then, now = self.subject.description, describe(self.subject.env)
        if (then.charges, then.settings.get("difficulty")) != (now.charges, now.settings.get("difficulty")):
            raise InputError("the env's difficulty or rules changed during the audit; audit it without its curriculum")

    def _chunk(
        self,
        seeds: Sequence[int],
        ends: End,
        optima: ArrayLike,
        actions: Sequence[Sequence[object]],
        replies: Counter[str],
    ) -> Chunk:
        end, *by_agent = whole_and_parts(self.subject.description, ends, len(self.subject.agent_names))
        kept = actions if self.keeps_actions else ()
        return Chunk(seeds, end | {"optimal_steps": np.asarray(optima)}, by_agent, kept, replies=replies)

    def _actor(self, seat: int, policy_seed: int, attempt: int, spent: Spent, lasting: ExitStack) -> Act:
        env, resolved = _seats_of(self.subject.env)[seat], self.by_seat[seat]
        own_seed = seeding.derive(policy_seed, seat) if seat else policy_seed  # or the agents would all draw alike
        act: Act = resolved.policy
        if isinstance(resolved.policy, str):
            act = ScriptedPolicy(env, resolved.policy, attempt)
        elif hasattr(resolved.policy, "predict"):
            act = _predicting(env, self._predictor(resolved, 1, own_seed, spent, lasting))
        lasting.callback(vars(env.action_space).update, _np_random=env.action_space._np_random)
        env.action_space.seed(own_seed)
        return act

    def _play_together(self, seeds: range, attempt: int) -> Chunk:
        team, policy_seed = len(self.subject.agent_names), seeding.policy_seed(seeds[0], attempt)
        env = self._batches(len(seeds))
        with isolated(policy_seed), ExitStack() as lasting:
            replies = Counter[str]()
            act = self._for_many(env, policy_seed, attempt, lambda: episodes.costs, lasting, replies)
            history = list[ArrayLike]()
            episodes = OneEpisodeEach(vars(env.unwrapped)["batch"], self.subject.description, seeds[0])
            optima, totals = episodes.batch.optimal_steps(), episodes.totals

            def choose() -> ArrayLike:
                actions = act(episodes.observations, episodes.playing if len(seeds) > 1 else None)
                if self.keeps_actions:
                    history.append(np.array(actions))
                return actions

            deque(episodes.rollout(choose), 0)
        taken = list(_episodes_in(history, totals.end["steps"][:: team or 1], team)) if history else []
        return self._chunk(seeds, totals.end, optima, taken, replies)

    def _for_many(
        self, env: VectorEnv, policy_seed: int, attempt: int, spent: Spent, lasting: ExitStack, replies: Counter[str]
    ) -> ActForMany:
        def actor(resolved: policies.Resolved, rows: NDArray[np.int64], seed: int) -> ActForMany:
            """It gives the actions of these members."""
            if isinstance(policy := resolved.policy, str):
                script = ScriptedPolicy(env, policy, attempt)
                return lambda observations, running: np.asarray(script(observations))[rows]
            if not hasattr(policy, "predict"):  # in a team, a function is asked for one agent at a time
                ask: Callable[[Any], Any] = (
                    _in_words(policy, TeamWords(world_of(env)), replies) if self.subject.is_worded else policy
                )
                # It is not asked once its episode has ended, where the action is ignored.
                ignored = np.zeros(env.single_action_space.shape or (), env.single_action_space.dtype)[()]
                return lambda observations, running: [
                    ask(observations[row]) if running is None or running[row] else ignored for row in rows
                ]
            own = slice(None) if len(rows) == env.num_envs else rows
            predict = self._predictor(resolved, len(rows), seed, lambda: spent()[own], lasting)
            masks = getattr(env.unwrapped, "action_masks", None) if predict.takes_masks else None
            return lambda seen, running: predict(
                unpacked(seen[own]), masks() if masks else None, None if running is None else running[own]
            )

        members = np.arange(env.num_envs)
        if len(self.by_seat) == 1:
            return actor(self.resolved, members, policy_seed)
        places: dict[int, list[int]] = {}  # by policy, its seats
        for seat, resolved in enumerate(self.by_seat):
            places.setdefault(id(resolved), []).append(seat)
        rows = [members.reshape(-1, len(self.by_seat))[:, seats].ravel() for seats in places.values()]
        acts = [actor(self.by_seat[own[0]], own, seeding.derive(policy_seed, int(own[0]) + 1)) for own in rows]
        order = np.concatenate(rows).argsort()

        def together(observations: Observation, running: Mask | None) -> ArrayLike:
            chosen = [np.asarray(act(observations, running), object) for act in acts]
            for own in (own for own, actions in zip(rows, chosen, strict=True) if actions.shape != own.shape):
                raise InputError(f"the policy of {self.subject.agent_names[own[0]]} must give one action for an agent")
            return list(np.concatenate(chosen)[order])

        return together


def _in_words(policy: Act, words: TeamWords, replies: Counter[str]) -> Act:
    def act(observation: object) -> int:
        action, is_unreadable = words.action(policy(words.prompt(observation)))
        replies.update(total=1, unreadable=int(is_unreadable))
        return action

    return act


def player_for(subject: Subject, policy: object, deterministic: bool, tries: int, keeps_actions: bool) -> Player:
    """In a team, `policy` may be a dict from each agent to its own."""
    env, names = subject.env, subject.agent_names
    seats = [env.env] if names and subject.has_id else _seats_of(env)  # a team of ours plays as a batch
    if subject.is_worded:
        TeamWords(world_of(env))
    if not (isinstance(policy, Mapping) and names):
        return Player(subject, [policies.resolve(policy, seat) for seat in seats], deterministic, tries, keeps_actions)
    by_name = {checks.one_of("agent", str(agent), [*names, OTHERS]): own for agent, own in policy.items()}
    for name in (name for name in names if name not in by_name and OTHERS not in by_name):
        raise InputError(f"there is no policy for {name}; give it one, or give one for {OTHERS!r}")
    if subject.has_id:  # agents with the same policy share one model, and one call of it
        once = {id(own): policies.resolve(own, seats[0]) for own in by_name.values()}
        resolved = [once[id(by_name.get(name, by_name.get(OTHERS)))] for name in names]
    else:
        resolved = [
            policies.resolve(by_name.get(name, by_name.get(OTHERS)), seat)
            for name, seat in zip(names, seats, strict=True)
        ]
    return Player(subject, resolved, deterministic, tries, keeps_actions)


def _seats_of(env: gym.Env) -> Sequence[gym.Env]:
    """The env as each policy sees it."""
    return env.seats if isinstance(env, ParallelAsOne) else [env]


def _for_each(acts: Sequence[Act], observations: Sequence[object]) -> list[object]:
    return [None if seen is None else act(seen) for act, seen in zip(acts, observations, strict=True)]


def _predicting(env: gym.Env, predict: Predictor) -> Act:
    batch_of_actions = batch_space(env.action_space, 1)

    def act(observation: object) -> object:
        masked = predict.takes_masks and env.has_wrapper_attr("action_masks")
        masks = env.get_wrapper_attr("action_masks")()[None] if masked else None
        return next(iterate(batch_of_actions, predict(stack(env.observation_space, [observation]), masks)))

    return act


def _episodes_in(history: list[ArrayLike], lengths: NDArray[np.int64], team: int) -> Iterator[Sequence[object]]:
    actions = np.array(history)
    actions = actions.reshape(len(actions), -1, team) if team else actions
    return (cast("Sequence[object]", actions[:length, episode].copy()) for episode, length in enumerate(lengths))
