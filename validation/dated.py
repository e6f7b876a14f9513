"""The clean score of readers who know only what the source said at its earliest date."""

import math
from pathlib import Path

import numpy as np
import polars as pl
import torch

import bioblind
from bioblind._dataset import ANSWERS, EARLIER_LABEL, LOOKUP, OLDER, RECENT, TEST
from bioblind._dataset.dating import look_up
from bioblind._evaluation.scoring.clean import CLEAN
from bioblind._evaluation.scoring.records import Clean
from bioblind._release.reader import Release
from validation import entries
from validation.trained import Classifier

SEED = 0
STANDARD_ERRORS_OF_CHANCE = 3
LEAST_REMEMBERED = 0.95
TRAINED_ON_EACH_CLASS = 250


def memory_scores_at_chance(release: Path, cutoff: str) -> bool:
    """Check that a memoriser of the earlier labels is right on `older`, and at chance on `recent`."""
    clean = clean_score(release, _reader_of(release, EARLIER_LABEL), cutoff, "a memoriser of the earlier labels")
    return _is_at_chance(clean["accuracy"], clean) and (clean["older"] or 0) >= LEAST_REMEMBERED


def consequence_scores_at_chance(release: Path, cutoff: str) -> bool:
    """Check that the commonest earlier class of a variant's consequence is at chance on both splits."""
    key = Release.open(release).rows(ANSWERS, TEST)
    known = key.select("consequence", label=EARLIER_LABEL).drop_nulls("label")
    asked = _asked(release).select("id", consequence="key_consequence")
    answers = asked.select("id", prediction=look_up(asked, known, [["consequence"]]))
    clean = clean_score(release, answers, cutoff, "a lookup by consequence")
    return _is_at_chance(clean["accuracy"], clean) and _is_at_chance(clean["older"], clean)


def lookup_outranks_memory(release: Path, cutoff: str) -> bool:
    """Check that `compare` puts a reader who answers as the lookup does above the memoriser."""
    readers = {"memoriser": _reader_of(release, EARLIER_LABEL), "lookup": _reader_of(release, LOOKUP)}
    comparison = bioblind.compare(release, readers, cutoff=cutoff)
    clean = comparison.models["lookup"].clean
    print(f"{release.name}, a reader as good as the lookup. {clean['reason']}")
    print(f"  {comparison.conclusion}", flush=True)
    is_reported = math.isclose(clean["accuracy"] or 0, clean["baseline"] or math.nan)
    ranks = comparison.ranks[CLEAN]
    return is_reported and ranks["lookup"]["rank"] < ranks["memoriser"]["rank"]


def answers_of_trained_on_earlier(release: Path, encoder: str) -> pl.DataFrame:
    """Train a model on equally many of each earlier class, all of `older` among them, and have it answer."""
    is_older = pl.col("item_id").is_in(entries(release, "main", OLDER)["item_id"].implode())
    known = entries(release, "main", TEST).drop_nulls(EARLIER_LABEL).sort(~is_older, "item_id")
    training = known.filter(is_older | (pl.int_range(pl.len()).over(EARLIER_LABEL) < TRAINED_ON_EACH_CLASS))
    model = Classifier(encoder, training[EARLIER_LABEL].unique().sort().to_list(), SEED)
    with torch.autocast("cpu", torch.bfloat16, cache_enabled=False):  # a cache would keep the first step's weights
        model.fit(training["entry"].to_list(), training[EARLIER_LABEL].to_list())
    asked = _asked(release)
    return asked.select("id", prediction=pl.Series(model.predict(asked["entry"].to_list())))


def clean_score(release: Path, answers: pl.DataFrame | Path, cutoff: str, title: str) -> Clean:
    """Score the answers, and print the clean score in words."""
    clean = bioblind.score(release, answers, cutoff=cutoff).clean
    print(f"{release.name}, {title}. {clean['reason']}", flush=True)
    return clean


def _asked(release: Path) -> pl.DataFrame:
    return pl.concat(entries(release, "main", split) for split in (RECENT, OLDER))


def _reader_of(release: Path, column: str) -> pl.DataFrame:
    """Answer with a column of the key, and guess where it is empty."""
    asked = _asked(release)
    guesses = np.random.default_rng(SEED).choice(asked["label"].unique().sort().to_list(), asked.height)
    return asked.select("id", prediction=pl.col(column).fill_null(pl.Series(guesses)))


def _is_at_chance(accuracy: float | None, clean: Clean) -> bool:
    """Tell whether an accuracy is as near to chance as guesses on the new items would be."""
    chance = clean["chance"]
    if accuracy is None or chance is None:
        return False
    return abs(accuracy - chance) <= STANDARD_ERRORS_OF_CHANCE * math.sqrt(chance * (1 - chance) / clean["n"])
