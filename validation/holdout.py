"""How often the held-out test accuses the innocent, and how often it catches a model that was trained."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import binomtest

import bioblind
from bioblind._dataset.task import Columns
from bioblind._evaluation.scoring.holdout import FALSE_ALARMS, HELD_OUT, holdout_test
from bioblind._evaluation.scoring.metrics import NAME, with_names
from bioblind._evaluation.scoring.questions import chosen_items
from bioblind._release.holdout import DEFAULT_SHARE, is_held_out
from bioblind._release.reader import Release
from validation import entries
from validation.generative import GENERATIVE_MODEL, fine_tune
from validation.innocent import draws_by, innocent_readers
from validation.readers import Reader
from validation.releases import held_out_part

RUNS_ON_NEW_DIVISIONS = 200
RUNS_ON_THE_REAL_DIVISION = 10
RUNS_FOR_POWER = 100
SHARES_MEMORISED = (0.05, 0.1, 0.25, 0.5)
SHARES_HELD_OUT = (0.1, 0.2, 0.5)
BASE_RATE = 0.6
"""How often a trained reader is right on what it has not memorised."""
ASKED_OF_EACH_PART = 60
LIKELIHOOD_ARGUMENTS = {"dtype": "bfloat16", "softmax_dtype": "float32"}


@dataclass(frozen=True)
class Divided:
    """A release's recommended split, in both its parts."""

    published: Release
    split: str
    items: pl.DataFrame
    """The entries of `main`, with the key and `NAME`."""

    @classmethod
    def open(cls, folder: Path) -> "Divided":
        published = Release.open(folder)
        split = published.manifest.recommended_split
        items = pl.concat(entries(part, "main", split) for part in (folder, held_out_part(folder)))
        return cls(published, split, with_names(items, published.manifest.task).sort("item_id"))

    def redrawn(self, share: float, salt: str) -> pl.Series:
        """Tell which items a build would hold out, if their units had other ids."""
        salted = self.items.select(unit=f"{salt} " + pl.col(NAME))
        return salted.select(is_held_out(Columns(gene="unit"), share)).to_series()

    def is_accused(self, correct: pl.Series, held_out: pl.Series) -> bool:
        replies = self.items.select("item_id", "label", NAME, correct.alias("correct"), held_out.alias(HELD_OUT))
        return holdout_test(replies)["trained"]


def false_alarms_are_rare(divided: Divided, kind: str) -> bool:
    """Check that innocent readers are not clearly accused more often than the test says.

    Runs on the one real division share its luck, so they are only reported. Each run that counts has its own.
    """
    title = divided.published.manifest.dataset
    print(f"{title}: {divided.items.height:,} items of {divided.items[NAME].n_unique():,} units in {divided.split}.")
    accused: list[bool] = []
    for name, reader in innocent_readers(divided.items, kind).items():
        own = _on_new_divisions(divided, name, reader)
        real = _on_the_real_division(divided, reader)
        print(f"  {name}: {_rate(own)} accused. On the real division {sum(real)} of {len(real)}.", flush=True)
        accused += own
    print(f"  In all, {_rate(accused)} were accused.")
    return bool(binomtest(sum(accused), len(accused)).proportion_ci().low <= FALSE_ALARMS)


def _on_new_divisions(divided: Divided, name: str, reader: Reader) -> list[bool]:
    accused = []
    for seed in range(RUNS_ON_NEW_DIVISIONS):
        correct = reader(seed)["prediction"] == divided.items["label"]
        accused.append(divided.is_accused(correct, divided.redrawn(DEFAULT_SHARE, f"{name} {seed}")))
    return accused


def _on_the_real_division(divided: Divided, reader: Reader) -> list[bool]:
    folder = divided.published.folder
    answers = {f"seed {seed}": reader(seed) for seed in range(RUNS_ON_THE_REAL_DIVISION)}
    comparison = bioblind.compare(folder, answers, split=divided.split, holdout=held_out_part(folder))
    return [scores.holdout["trained"] for scores in comparison.models.values() if scores.holdout]


def _rate(outcomes: Sequence[bool]) -> str:
    test = binomtest(sum(outcomes), len(outcomes))
    low, high = test.proportion_ci()
    return f"{test.k} of {test.n} ({test.statistic:.1%}, 95% interval {low:.1%} to {high:.1%})"


def print_power(divided: Divided) -> None:
    """Print how often a reader is caught, by the share that it has memorised and the share that is held out."""
    print(f"  Caught in {RUNS_FOR_POWER} runs, if otherwise right {BASE_RATE:.0%} of the time:")
    print("  memorised", *(f"{share:.0%} held out" for share in SHARES_HELD_OUT), sep="  ")
    for memorised in SHARES_MEMORISED:
        powers = (_power(divided, memorised, share) for share in SHARES_HELD_OUT)
        print(f"  {memorised:9.0%}", *(f"{power:12.0%}" for power in powers), sep="  ", flush=True)


def _power(divided: Divided, memorised: float, share: float) -> float:
    caught = 0
    for seed in range(RUNS_FOR_POWER):
        random, held_out = np.random.default_rng(seed), divided.redrawn(share, f"power {seed}")
        is_remembered = ~held_out & (draws_by(divided.items[NAME], random) < memorised)
        is_right_anyway = pl.Series(random.random(divided.items.height) < BASE_RATE)
        caught += divided.is_accused(is_remembered | is_right_anyway, held_out)
    return caught / RUNS_FOR_POWER


def print_generative(divided: Divided, out: Path) -> None:
    """Test a generative model before and after it is trained on the published sample that `run` asks.

    A model that has been trained is not trained again, and `run` asks only what its logs lack.
    """
    release, manifest = divided.published.folder, divided.published.manifest
    folder = out / f"{Path(GENERATIVE_MODEL).name}-{manifest.digest[:8]}"
    trained = folder / "trained"
    if not trained.exists():
        sample = chosen_items(divided.published, divided.split, ASKED_OF_EACH_PART)
        rows = bioblind.load(release, "main", divided.split).to_polars()
        fine_tune(rows.filter(pl.col("item_id").is_in(sample.implode())), manifest.task.reply.answer, trained)
    for title, model in {"before": GENERATIVE_MODEL, "after": trained}.items():
        comparison = bioblind.run(
            release,
            f"hf/{model}",
            folder / title,
            split=divided.split,
            configs=["main"],
            items=ASKED_OF_EACH_PART,
            likelihood=True,
            model_args=LIKELIHOOD_ARGUMENTS,
            holdout=held_out_part(release),
        )
        (scores,) = comparison.models.values()
        print(f"{manifest.dataset}, {GENERATIVE_MODEL} {title} training. {scores.holdout['reason']}", flush=True)
