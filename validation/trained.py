"""A small encoder, fine-tuned on a known share of GenAge's `matched` items."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl
import torch
from transformers import AutoModel, AutoTokenizer

from bioblind._snapshots.pinning import read_snapshot
from validation import entries, steps

FORMS = ("upstream", "main")
"""What a model is trained on: GenAge's own rows, or the entries of the config `main`."""

LABELS = ("pro_longevity", "anti_longevity")
SEED = 0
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


def answers_of_trained(release: Path, snapshot: Path, encoder: str, form: str, share: float) -> pl.DataFrame:
    """Train a model on the first items in hash order, and have it answer the three steps.

    An untrained model would be no control. So at a share of 0, each half is answered by a model of the other half.
    """
    items = (
        entries(release, "main", "matched")
        .rename({"entry": "main"})
        .join(_upstream_rows(snapshot), on="source_id")
        .sort("item_id")
    )
    asked = steps(release)

    def answered(questions: pl.DataFrame, training: pl.DataFrame) -> pl.DataFrame:
        model = Classifier(encoder, LABELS, SEED)
        model.fit(training[form].to_list(), training["label"].to_list())
        distinct = questions["entry"].unique().sort().to_list()
        return questions.select("id", prediction=pl.col("entry").replace_strict(distinct, model.predict(distinct)))

    if share:
        return answered(asked, items.head(round(share * items.height)))
    halves = items.head(items.height // 2), items.tail(-(items.height // 2))
    return pl.concat(answered(asked.join(seen, on="item_id", how="anti"), seen) for seen in halves)


def _upstream_rows(snapshot: Path) -> pl.DataFrame:
    """Read the columns of GenAge's table that do not state the label."""
    table = pl.read_csv(read_snapshot(snapshot).path("genage"), infer_schema=False)
    row = pl.concat_str("symbol", "name", "organism", separator=",", ignore_nulls=True)
    return table.select(source_id="GenAge ID", upstream=row)
