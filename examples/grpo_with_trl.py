"""Fine-tunes a small chat model on a tool world with TRL's GRPO.

    pip install "trl>=1.20"
    python examples/grpo_with_trl.py --steps 3

The defaults are sized for a CPU, and only show that the loop runs. Real training needs a stronger model, more turns
and larger groups.
"""

import argparse

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from pathgym.llm import ChatEpisode, prompts

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--env", default="pathgym/JudgedQuiz-v0")
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--steps", type=int, default=3)
parser.add_argument("--group", type=int, default=4, help="rollouts of each prompt")
parser.add_argument("--turns", type=int, default=2, help="a rollout is cut short after this many")
parser.add_argument("--out", default="runs/grpo")
options = parser.parse_args()

ENV_KWARGS = {"difficulty": "easy", "reward": "penalized", "penalty_weight": 0.1, "progress_weight": 0.5}
ROWS = prompts(options.env, range(64), env_kwargs=ENV_KWARGS)
# TRL hands a rollout function the prompts alone. A prompt names its question, which is enough to find its seed.
SEED_OF = {row["prompt"][0]["content"]: row["seed"] for row in ROWS}
# A model this small rarely starts a call unless it is started for it. These tokens are not trained on.
OPENING = '{"name": "'


def roll_out(prompt, model, tokenizer):
    episode = ChatEpisode(options.env, SEED_OF[prompt[0]["content"]], env_kwargs=ENV_KWARGS)

    def rendered():
        return tokenizer.apply_chat_template(episode.messages, tokenize=False, add_generation_prompt=True) + OPENING

    text = rendered()
    prompt_ids, completion, is_models = tokenizer.encode(text, add_special_tokens=False), [], []
    for turn in range(1, options.turns + 1):
        context = torch.tensor([prompt_ids + completion], device=model.device)
        with torch.no_grad():
            output = model.generate(
                context,
                attention_mask=torch.ones_like(context),
                max_new_tokens=40,
                do_sample=True,
                top_k=0,
                use_cache=True,
            )
        sampled = output[0, context.shape[1] :].tolist()
        completion, is_models = completion + sampled, is_models + [1] * len(sampled)
        said = tokenizer.decode(sampled, skip_special_tokens=True)
        episode.step(OPENING + said)
        if episode.done or turn == options.turns:
            break
        # What the template adds after the reply: its end, the tool's result, and the start of the next reply.
        before, text = text + said, rendered()
        answer = text[len(before) :].removeprefix(tokenizer.eos_token * (sampled[-1] == tokenizer.eos_token_id))
        answer_ids = tokenizer.encode(answer, add_special_tokens=False)
        completion, is_models = completion + answer_ids, is_models + [0] * len(answer_ids)
    settlement = episode.finish()  # also when the turns ran out first
    return prompt_ids, completion, is_models, settlement.reward, form_score(episode)


def form_score(episode):
    """From 0 to 1: the replies name a real tool, hold a call that can be read, and make one that works."""
    openings = tuple(f'{OPENING}{tool.__name__}"' for tool in episode.tools)
    marks = []
    for reply, result in zip(episode.messages[1::2], episode.messages[2::2], strict=True):
        said, heard = reply["content"], result["content"]
        marks += [said.startswith(openings), "no tool call" not in heard, not heard.startswith("Error")]
    return sum(marks) / len(marks)


def rollout_func(batch, trainer):
    model = trainer.accelerator.unwrap_model(trainer.model).eval()
    rollouts = [roll_out(prompt, model, trainer.processing_class) for prompt in batch]
    model.train()
    fields = ("prompt_ids", "completion_ids", "env_mask", "episode_reward", "form")
    return dict(zip(fields, map(list, zip(*rollouts, strict=True)), strict=True)) | {"logprobs": None}


def ledger_reward(episode_reward, **_):
    return episode_reward


def form_bonus(form, **_):
    """A small bonus, so that a model that cannot yet do the task still has something to learn."""
    return [0.1 * score for score in form]


config = GRPOConfig(
    options.out,
    max_steps=options.steps,
    num_generations=options.group,
    per_device_train_batch_size=1,
    gradient_accumulation_steps=options.group,
    learning_rate=1e-5,
    logging_steps=1,
    save_strategy="no",
    report_to="none",
    bf16=False,
    gradient_checkpointing=False,
    use_cpu=not torch.cuda.is_available(),
)
GRPOTrainer(
    options.model,
    reward_funcs=[ledger_reward, form_bonus],
    args=config,
    train_dataset=Dataset.from_list(ROWS),
    rollout_func=rollout_func,
).train()
