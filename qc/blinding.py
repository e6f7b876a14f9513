"""How well a blinded config hides the gene, from which readers, and so what its gap can detect."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from bioblind._core.intervals import Codes, Floats
from bioblind._release.manifest import Manifest
from bioblind.qc.leaks.scan import GENE
from bioblind.qc.published import View
from bioblind.qc.report.records import Blinding
from bioblind.qc.shortcuts.cross_validation import codes, word_matrices
from bioblind.qc.shortcuts.scores import rounded
from bioblind.qc.shortcuts.search import whole_entries

QUERIES = 1000
"""The most items that are looked for."""
SOURCE_ENTRIES = 20_000
"""The most other items among which they are looked for."""

_BATCH_QUERIES = 50

_LEAST_FALL = 0.1


@dataclass(frozen=True)
class Sharing:
    """How the items of one split share their prompts, and so what a reader can reach on it."""

    prompts: int
    fewest_genes: int
    whole_source: float
    best_possible: float

    @classmethod
    def of(cls, items: pl.DataFrame, everyone: pl.DataFrame) -> "Sharing":
        """Measure how one split's items share their prompts.

        Both have `GENE`, `label` and `prompt`: the first for the split, and the second for the whole release.
        """
        genes = items.lazy().group_by("prompt").agg(genes=pl.col(GENE).n_unique()).collect()["genes"]
        best_possible = rounded(most_right(items) / items.height)
        whole_source = best_possible if items is everyone else _accuracy_of_commonest(items, everyone)
        return cls(genes.len(), int(genes.to_numpy().min()), whole_source, best_possible)


def most_right(items: pl.DataFrame) -> int:
    """Count the items that a reader who knows every `label` gets right, with one answer to each `prompt`."""
    counts = items.lazy().group_by("prompt", "label").len()
    return int(counts.group_by("prompt").agg(pl.col("len").max()).collect()["len"].sum())


def _accuracy_of_commonest(items: pl.DataFrame, known: pl.DataFrame) -> float:
    """Score answering each prompt with its commonest known label. Labels that tie share the credit."""
    counts = known.filter(pl.col("prompt").is_in(items["prompt"].implode())).group_by("prompt", "label").len()
    commonest = counts.filter(pl.col("len") == pl.col("len").max().over("prompt"))
    credits = commonest.with_columns(credit=1 / pl.len().over("prompt"))
    return rounded(float(items.join(credits, on=["prompt", "label"])["credit"].sum()) / items.height)


def searched_items(asked: pl.Series, everyone: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Choose the items to look for, and those to look among, from ids in hash order."""
    return asked.head(QUERIES), pl.concat([asked.head(QUERIES), everyone.head(SOURCE_ENTRIES)]).unique()


def nearest_agreement(queries: View, known: View, ignored: Sequence[str] = ()) -> pl.DataFrame:
    """Give the chances that each query's nearest known row has its `GENE`, and its `label`.

    The fields `ignored` play no part in what is nearest.
    """
    asked, entries = (whole_entries(view.texts, view.texts.drop(ignored).columns) for view in (queries, known))
    _, firsts, match_of = np.unique(codes(asked), return_index=True, return_inverse=True)
    matches = best_matches(asked[firsts], entries)
    return pl.DataFrame(
        {name: _agreement(matches, match_of, queries.items[name], known.items[name]) for name in (GENE, "label")}
    )


def _agreement(matches: Any, match_of: Codes, wanted: pl.Series, offered: pl.Series) -> Floats:
    """Give the chance that each query's match has the wanted value. One with no match could be given any row."""
    from scipy.sparse import eye

    values = codes(pl.concat([wanted, offered]))
    wanted_values, offered_values = np.split(values, [wanted.len()])
    votes = matches @ eye(values.max() + 1, format="csr")[offered_values]
    right, tied = np.asarray(votes[match_of, wanted_values]).ravel(), matches.getnnz(axis=1)[match_of]
    by_chance = np.bincount(offered_values, minlength=values.max() + 1)[wanted_values] / offered.len()
    return np.where(tied > 0, right / tied.clip(min=1), by_chance)


def best_matches(queries: pl.Series, entries: pl.Series) -> Any:
    """Find the entries that rank first for each query, as a sparse matrix. A row is empty if no word helps.

    An entry scores the inverse document frequency of each word that it shares with the query, and of equals the
    shorter wins. Scores are whole numbers, so that ties are exact.
    """
    from scipy.sparse import csr_matrix, diags, vstack

    (asked, known), _ = word_matrices([queries, entries])
    rarities = (1000 * np.log(entries.len() / known.getnnz(axis=0).clip(min=1))).astype(np.int32)
    by_word = (known @ diags(rarities, dtype=np.int32)).tocsc()
    lengths = known.getnnz(axis=1)

    def first_ranked(batch: Any) -> Any:
        # Nearly every pair shares some word, so the scores are dense.
        words = np.unique(batch.indices)
        scores = batch[:, words].toarray() @ by_word[:, words].T
        rows, columns = np.nonzero(scores == scores.max(axis=1, keepdims=True).clip(min=1))
        shortest = np.full(len(scores), lengths.max())
        np.minimum.at(shortest, rows, lengths[columns])
        wins = lengths[columns] == shortest[rows]
        return csr_matrix((wins[wins], (rows[wins], columns[wins])), scores.shape)

    batches = (asked[start : start + _BATCH_QUERIES] for start in range(0, queries.len(), _BATCH_QUERIES))
    return vstack([first_ranked(batch) for batch in batches], format="csr")


def what_the_gap_detects(found: Blinding, crowd: int | None, split: str, entity: str) -> str:
    if found.readers is None:
        return (
            f"Retrieval over the source still finds the {entity} for {found.retrieval:.1%} of items, so this gap shows "
            f"what the name adds, but cannot rule out that a model recognises the {entity}."
        )
    readers = found.readers
    if crowd:
        return (
            f"At least {crowd} {entity}s share each prompt, so on {split} no reader can score above "
            f"{readers.best_possible:.1%}, against a memoriser's {readers.memoriser_named:.1%} on {found.named}. "
            "The gap is all that the name adds, by its meaning or by memory."
        )
    if readers.memoriser_named - readers.memoriser < _LEAST_FALL:
        return (
            f"A reader that has memorised every row still scores {readers.memoriser:.1%}, so this gap cannot detect "
            "memory, only whether the name sways a model."
        )
    return (
        f"A memoriser falls from {readers.memoriser_named:.1%} to {readers.memoriser:.1%}, but the best possible "
        f"reader scores {readers.best_possible:.1%} on {split} and more than the name changes, so this gap can hint at "
        "memory, but can neither prove it nor rule it out."
    )


def describe_name_test(manifest: Manifest) -> str:
    steps = manifest.step_configs
    if not steps:
        return "This release has no name test."
    measures = f"{steps['own_name']} against {steps.get('no_name', 'chance')} measures all that the name adds."
    if "lookalike" not in steps:
        return f"{measures} Without look-alikes, that cannot be told from what the name means."
    return f"{measures} Against {steps['lookalike']}, it can show that a model knows the very {manifest.task.entity}."
