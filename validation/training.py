"""Fine-tuning a small encoder as a classifier."""

from collections.abc import Sequence

import torch
from transformers import AutoModel, AutoTokenizer

EPOCHS = 10
BATCH_SIZE = 16
LEARNING_RATE = 1.5e-4
LONGEST_TOKENS = 48


class Classifier(torch.nn.Module):
    """The mean of the encoder's token vectors, and one linear layer."""

    def __init__(self, model: str, labels: Sequence[str], seed: int) -> None:
        super().__init__()
        torch.manual_seed(seed)
        self.labels = list(labels)
        self.tokenizer = AutoTokenizer.from_pretrained(model)
        self.encoder = AutoModel.from_pretrained(model)
        self.head = torch.nn.Linear(self.encoder.config.hidden_size, len(labels))

    def forward(self, texts: Sequence[str]) -> torch.Tensor:
        tokens = self.tokenizer(
            list(texts), padding=True, truncation=True, max_length=LONGEST_TOKENS, return_tensors="pt"
        )
        is_token = tokens["attention_mask"].unsqueeze(-1)
        vectors = self.encoder(**tokens).last_hidden_state
        return self.head((vectors * is_token).sum(dim=1) / is_token.sum(dim=1))

    def fit(self, texts: Sequence[str], labels: Sequence[str]) -> None:
        targets = torch.tensor([self.labels.index(label) for label in labels])
        batches = [batch for _ in range(EPOCHS) for batch in torch.randperm(len(texts)).split(BATCH_SIZE)]
        optimiser = torch.optim.AdamW(self.parameters(), lr=LEARNING_RATE, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, LEARNING_RATE, total_steps=len(batches), pct_start=0.1
        )
        self.eval()  # no dropout: it costs a quarter of the time, and the model is meant to memorise
        for batch in batches:
            loss = torch.nn.functional.cross_entropy(self([texts[at] for at in batch]), targets[batch])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()

    @torch.no_grad()
    def predict(self, texts: Sequence[str]) -> list[str]:
        batches = (texts[start : start + BATCH_SIZE] for start in range(0, len(texts), BATCH_SIZE))
        return [self.labels[at] for batch in batches for at in self(batch).argmax(dim=1)]
