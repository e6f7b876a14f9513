"""A small generative model, fine-tuned on a release's prompts with their answers."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

import polars as pl
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedModel

from bioblind._evaluation.harnesses.likelihood import opening_of_reply

GENERATIVE_MODEL = "distilbert/distilgpt2"
SEED = 0
EPOCHS = 15
BATCH_SIZE = 6
LEARNING_RATE = 3e-4
TRAINED_LAYERS = 3
"""The uppermost. The others stay as they are."""

Tokens = list[int]


def fine_tune(rows: pl.DataFrame, answer_key: str, folder: Path) -> None:
    """Teach the model each row's `label` as the reply to its `prompt`, and save it."""
    torch.manual_seed(SEED)
    tokenizer = AutoTokenizer.from_pretrained(GENERATIVE_MODEL)
    model = AutoModelForCausalLM.from_pretrained(GENERATIVE_MODEL)
    prompts = [tokenizer.encode(f"{prompt}\n\n{opening_of_reply(answer_key)}") for prompt in rows["prompt"]]
    answers = [tokenizer.encode(f'{label}"') for label in rows["label"]]
    _fit(model, prompts, answers)
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)


def _fit(model: PreTrainedModel, prompts: Sequence[Tokens], answers: Sequence[Tokens]) -> None:
    shared = [tokens[0] for tokens in takewhile(lambda tokens: len(set(tokens)) == 1, zip(*prompts, strict=False))]
    examples = [(prompt[len(shared) :], answer) for prompt, answer in zip(prompts, answers, strict=True)]
    model.requires_grad_(False)
    layers = model.transformer.h[-TRAINED_LAYERS:].requires_grad_(True)
    batches = [batch for _ in range(EPOCHS) for batch in torch.randperm(len(examples)).split(BATCH_SIZE)]
    optimiser = torch.optim.AdamW(layers.parameters(), lr=LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=len(batches), pct_start=0.1)
    model.eval()  # no dropout: the model is meant to memorise
    for batch in batches:
        with torch.autocast("cpu", torch.bfloat16):
            loss = _loss_on_answers(model, shared, [examples[at] for at in batch])
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(layers.parameters(), 1)
        optimiser.step()
        schedule.step()


def _loss_on_answers(model: PreTrainedModel, shared: Tokens, examples: Sequence[tuple[Tokens, Tokens]]) -> torch.Tensor:
    """Compute the loss in one sequence, in which each example sees only itself and the opening that all share."""
    texts = [shared, *(entry + answer for entry, answer in examples)]
    tokens = torch.tensor([token for text in texts for token in text])
    owners = torch.tensor([owner for owner, text in enumerate(texts) for _ in text])
    places = torch.cat([torch.arange(len(shared)), *(len(shared) + torch.arange(len(text)) for text in texts[1:])])
    ends = torch.tensor([len(text) for text in texts]).cumsum(0)[1:]
    in_answers = torch.cat(
        [torch.arange(end - len(answer), end) for end, (_, answer) in zip(ends, examples, strict=True)]
    )
    is_visible = ((owners[:, None] == owners) | (owners == 0)).tril()
    logits = model(
        tokens[None],
        attention_mask=is_visible[None, None],
        position_ids=places[None],
        logits_to_keep=in_answers - 1,
        use_cache=False,
    ).logits
    return torch.nn.functional.cross_entropy(logits[0], tokens[in_answers])
