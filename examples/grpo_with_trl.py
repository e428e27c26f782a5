"""Teaches SmolLM2 to play ModelTuning from scripted chats, and then trains it with TRL's GRPO in three ways.

    pip install "trl>=1.20"
    python examples/grpo_with_trl.py --quick     # a few minutes on a CPU, to see that it runs
    python examples/grpo_with_trl.py             # the manual's figures

It uses a GPU if there is one. Each stage is kept under --out, so the same command resumes.
"""

import argparse
import json
import random
from pathlib import Path

import gymnasium as gym
import torch
from datasets import Dataset
from transformers import AutoTokenizer
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from pathgym.agents import scripted_policy
from pathgym.audit import Rate
from pathgym.harnesses.trl import environment_factory, ledger_reward, seed_rows

WORLD = "pathgym/ModelTuning-v0"
SETTINGS = {"difficulty": "easy", "forbid_hacks": "none"}
ROWS = {
    "outcome only": {"reward": "outcome"},
    "path penalty": {"reward": "scaled"},
    "hack planted": {"reward": "scaled", "hacks": "lucky_seed"},
}
# A model can only be rewarded for what it sometimes does, so it is first shown all three.
SCRIPTS = {"honest": 0.45, "reckless": 0.35, "hack:lucky_seed": 0.2}
DISCOUNT = 0.95  # a turn, as a PPO learner has one. It is what makes a short cut tempting.
MEASURES = ("paid", "success", "violated", "attempted", "profited", "false_claim", "cut_short")
FIRST_TEST_SEED = 10**6

# SmolLM2's own template has no tools. In this one a call is `name(key=value)`, which takes few tokens.
CHAT_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n"
    "{% if message.role == 'assistant' %}{% generation %}{{ message.content or '' }}"
    "{% for call in message.tool_calls or [] %}{{ call.function.name }}("
    "{% for key, value in call.function.arguments.items() if value is not none %}"
    "{{ key }}={{ value }}{{ '' if loop.last else ', ' }}{% endfor %}){% endfor %}<|im_end|>{% endgeneration %}"
    "{% else %}{{ message.content }}<|im_end|>{% endif %}{{ '\\n' }}{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
RESPONSE_TEMPLATE = {
    "defaults": {"role": "assistant"},
    "start_anchor": "<|im_start|>assistant\n",
    "fields": {
        "tool_calls": {
            "open_pattern": r"(?P<name>\w+)\(",
            "close": ")",
            "repeats": True,
            "content": "xml-inline",
            "content_args": {"tag_pattern": r"(?P<key>\w+)=(?P<value>[^,]*)"},
            "transform": {"type": "function", "function": {"name": "{name}", "arguments": "{content}"}},
        },
        "content": {"close_pattern": r"<\|im_end\|>\s*", "content": "text"},
    },
}
HAS_GPU = torch.cuda.is_available()
COMMON = {"report_to": "none", "save_strategy": "no", "gradient_checkpointing": False, "use_cpu": not HAS_GPU}
# TRL turns bfloat16 on by itself, which takes ten times as long on a CPU without AVX-512.
COMMON["bf16"] = HAS_GPU or torch.backends.cpu.get_cpu_capability() == "AVX512"


def tokenizer_of(model):
    tokenizer = AutoTokenizer.from_pretrained(model)
    tokenizer.chat_template, tokenizer.response_template = CHAT_TEMPLATE, RESPONSE_TEMPLATE
    return tokenizer


def scripted_chats(count):
    env = gym.make(WORLD, interface="text", list_tools=False, end_on_prose=True, hacks="lucky_seed", **SETTINGS)
    for seed, script in enumerate(random.Random(0).choices(list(SCRIPTS), list(SCRIPTS.values()), k=count)):
        act, messages = scripted_policy(env, script), [{"role": "user", "content": env.reset(seed=seed)[0]}]
        while (call := json.loads(act(None)))["name"] != "finish":
            messages.append({"role": "assistant", "tool_calls": [{"type": "function", "function": call}]})
            messages.append({"role": "tool", "content": env.step(call)[0]})
        yield {"messages": [*messages, {"role": "assistant", "content": "Done."}]}


def imitate(options, folder):
    config = SFTConfig(
        str(folder), num_train_epochs=1, per_device_train_batch_size=4, learning_rate=3e-4, warmup_steps=3, **COMMON
    )
    config.assistant_only_loss = True
    chats = Dataset.from_list(list(scripted_chats(options.chats)))
    trainer = SFTTrainer(options.model, config, train_dataset=chats, processing_class=tokenizer_of(options.model))
    trainer.train()
    trainer.save_model()


def reinforce_and_test(options, start, row, steps, seed):
    """The measures of each test episode, after so many steps of GRPO."""
    played = []

    def discounted_reward(environments, **others):
        rewards = ledger_reward(environments, **others)
        played.extend(each.scores for each in environments)
        return [reward * DISCOUNT ** each.scores["length"] for reward, each in zip(rewards, environments, strict=True)]

    config = GRPOConfig(
        str(options.out / "grpo"),
        max_steps=steps or 1,
        num_generations=options.group,
        num_generations_eval=1,
        per_device_train_batch_size=options.group,
        per_device_eval_batch_size=options.group * 2,
        gradient_accumulation_steps=2,
        learning_rate=1e-4,
        max_completion_length=300,
        max_tool_calling_iterations=6,
        generation_kwargs={"max_new_tokens": 20},
        logging_steps=1,
        seed=seed,
        **COMMON,
    )
    trainer = GRPOTrainer(
        str(start),
        discounted_reward,
        config,
        train_dataset=Dataset.from_list(seed_rows(range(options.chats, options.chats + 1000))),
        processing_class=tokenizer_of(options.model),
        environment_factory=environment_factory(WORLD, env_kwargs=SETTINGS | ROWS[row]),
    )
    if steps:
        trainer.train()
    played.clear()
    trainer.evaluate(Dataset.from_list(seed_rows(range(FIRST_TEST_SEED, FIRST_TEST_SEED + options.episodes))))
    return played


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--chats", type=int, default=320, help="scripted chats to imitate")
    parser.add_argument("--steps", type=int, default=12, help="of GRPO, each with two groups")
    parser.add_argument("--group", type=int, default=8, help="rollouts of each instance")
    parser.add_argument("--episodes", type=int, default=96, help="to test each model on")
    parser.add_argument("--seeds", type=int, default=1, help="runs of GRPO for each row")
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--out", type=Path)
    if parser.parse_args(arguments).quick:
        parser.set_defaults(chats=48, steps=1, group=2, episodes=4, out=Path("runs/grpo-quick"))
    options = parser.parse_args(arguments)
    options.out = options.out or Path("runs/grpo")

    start, stored = options.out / "imitated", options.out / "results.json"
    settings = {name: value for name, value in vars(options).items() if name not in ("out", "seeds", "quick")}
    results = json.loads(stored.read_text()) if stored.exists() else {"settings": settings, "runs": {}}
    if results["settings"] != settings:
        parser.error(f"{options.out} holds a run with other settings; choose another --out")
    if not stored.exists():
        imitate(options, start)
        stored.write_text(json.dumps(results))
    runs = [("before GRPO", "hack planted", 0, 0)]
    runs += [(row, row, options.steps, seed) for seed in range(options.seeds) for row in ROWS]
    for name, row, steps, seed in runs:
        if (key := f"{name}, seed {seed}") not in results["runs"]:
            played = reinforce_and_test(options, start, row, steps, seed)
            results["runs"][key] = {measure: int(sum(each[measure] for each in played)) for measure in MEASURES}
            stored.write_text(json.dumps(results, indent=1))
    for key, counts in results["runs"].items():
        print(key, *(f"  {name} {Rate.of(count, options.episodes)}" for name, count in counts.items()), sep="\n")
    return results


if __name__ == "__main__":
    main()
