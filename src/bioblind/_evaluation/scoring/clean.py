"""The clean score: accuracy where remembering an item's label cannot help."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from bioblind._core.dates import Days, parse_date
from bioblind._dataset import LOOKUP, PAIR, PUBLIC_AFTER
from bioblind._evaluation.scoring.cutoffs import Cutoff
from bioblind._evaluation.scoring.metrics import CLUSTERS, Units
from bioblind._evaluation.scoring.records import Clean, Part, Period
from bioblind._evaluation.scoring.replies import USABLE
from bioblind._release.manifest import Manifest

CLEAN = "clean"
"""Its name where it stands among the configs."""
FEWEST_ITEMS = 30

_CHANCE_FOR_A_PAIR = 0.25  # for a model that knows the variant's class, and guesses in each half whether it stands


def is_new(key: pl.DataFrame, cutoff: Cutoff | None) -> pl.Expr:
    """Tell which items count for a cutoff. A month counts against the model on both sides."""
    periods = [str(days) for days in _periods(key) if cutoff is None or days.first >= cutoff.days.last]
    return pl.col(PUBLIC_AFTER).is_in(periods).fill_null(False)


def _periods(key: pl.DataFrame) -> list[Days]:
    return sorted(parse_date(text, "The key") for text in key[PUBLIC_AFTER].drop_nulls().unique())


def without_clean_score(manifest: Manifest) -> Clean:
    """Say why a release gives none."""
    because = manifest.task.without_clean_score
    if manifest.task.clean:
        notes = (note for note in manifest.left_out if note.startswith(("The split recent", "The split pairs")))
        because = next(notes, "This part of the release has none of its items.")
    return _unscored(None, None, because)


def _unscored(manifest: Manifest | None, cutoff: Cutoff | None, because: str) -> Clean:
    return Clean(
        basis=manifest.task.clean.basis if manifest and manifest.task.clean else None,
        cutoff=str(cutoff.days) if cutoff else None,
        cutoff_source=cutoff.source if cutoff else None,
        n=0,
        counted="",
        accuracy=None,
        ci95=None,
        chance=None,
        baseline=None,
        older=None,
        on_public_labels=None,
        periods=[],
        after_cutoff=None,
        reason=f"No clean score. {because}",
    )


@dataclass(frozen=True)
class CleanTest:
    """One model's replies in the main config, held against the split that gives the clean score."""

    manifest: Manifest
    key: pl.DataFrame
    """That split's."""
    replies: pl.DataFrame
    """On that split, with their outcomes."""
    older: pl.DataFrame
    """Likewise, on the split `older`."""
    cutoff: Cutoff | None
    is_held_out: bool
    may_have_been_seen: bool

    @property
    def _of_pairs(self) -> bool:
        return PAIR in self.key

    @cached_property
    def units(self) -> pl.DataFrame:
        """A row for each item that counts, or each whole pair, in each run."""
        return self._answered if self._of_pairs else self._answered.filter(is_new(self.key, self.cutoff))

    @cached_property
    def _answered(self) -> pl.DataFrame:
        replies = self.replies.with_columns(lookup_is_right=pl.col(LOOKUP).eq_missing(pl.col("label")))
        outcomes = pl.col("correct", "lookup_is_right", USABLE)
        if not self._of_pairs:
            return replies.select("item_id", "run", "label", "answer", PUBLIC_AFTER, CLUSTERS, outcomes)
        pairs = replies.group_by(PAIR, "run", maintain_order=True).agg(
            pl.col("answer", PUBLIC_AFTER).first(), CLUSTERS.first(), outcomes.all(), halves=pl.len()
        )
        return pairs.filter(halves=2).rename({PAIR: "item_id"}).with_columns(label=pl.lit(PAIR))

    def result(self) -> Clean:
        periods = [] if self._of_pairs else list(self._by_period())
        if because := self._why_not():
            return _unscored(self.manifest, self.cutoff, because) | {"periods": periods}
        whole, older = _accuracy(self.units), self._older()
        clean = _unscored(self.manifest, self.cutoff, "")
        clean |= {
            "n": whole["n"],
            "accuracy": whole["accuracy"],
            "ci95": whole["ci95"],
            "counted": self._counted(),
            "chance": _CHANCE_FOR_A_PAIR if self._of_pairs else 1 / self.key["label"].n_unique(),
            "baseline": _accuracy(self.units, "lookup_is_right")["accuracy"],
            "older": older["accuracy"] if older else None,
            "on_public_labels": self._where_the_class_stands() if self._of_pairs else older and older["accuracy"],
            "periods": periods,
            "after_cutoff": self._after_cutoff(),
        }
        return clean | {"reason": " ".join(filter(None, self._sentences(clean, whole, older)))}

    def _why_not(self) -> str | None:
        count, split = self.units["item_id"].n_unique(), self.manifest.clean_split
        if not self._of_pairs:
            if self.cutoff is None:
                return "The model's training cutoff is not known. Give it with --cutoff."
            if (new := self.key.filter(is_new(self.key, self.cutoff)).height) < FEWEST_ITEMS:
                return self._too_few_new(new, self.cutoff)
            if self.units["label"].n_unique() < self.key["label"].n_unique():
                return f"The replies lack a class of the new items. Ask the config main on the split {split}."
        if count < FEWEST_ITEMS:
            return (
                f"It needs replies to {FEWEST_ITEMS} {self._what}, and there are {count}. Ask the config main on the "
                f"split {split}."
            )
        return None

    def _too_few_new(self, count: int, cutoff: Cutoff) -> str:
        """Say so, and name the dates that would serve."""
        enough = [days for days in _periods(self.key) if (self.key[PUBLIC_AFTER] >= str(days)).sum() >= FEWEST_ITEMS]
        serves = f" This release serves a cutoff up to {enough[-1].first}." if enough else ""
        return (
            f"It needs {FEWEST_ITEMS} items that are new after the cutoff ({cutoff.days}, {cutoff.source}), and there "
            f"are {count}.{serves} This model needs one that was built with an earlier source of {cutoff.days.last} "
            "or later."
        )

    @property
    def _what(self) -> str:
        return "evidence pairs" if self._of_pairs else "new items"

    def _counted(self) -> str:
        part = "held-out " if self.is_held_out else ""
        return part + (self._what if self._of_pairs else f"items that are new after {self.units[PUBLIC_AFTER].min()!s}")

    def _older(self) -> Part | None:
        has_every_class = self.older["label"].n_unique() == self.key["label"].n_unique()
        return _accuracy(self.older) if has_every_class and self.older["item_id"].n_unique() >= FEWEST_ITEMS else None

    def _where_the_class_stands(self) -> float:
        """Score the halves whose label is the published class."""
        stands = pl.col("label").ne_missing(self.manifest.task.reply.undecided)
        return float(self.replies.select(pl.col("correct").filter(stands).mean()).item())

    def _by_period(self) -> Iterator[Period]:
        for (period,), rows in sorted(self._answered.partition_by(PUBLIC_AFTER, as_dict=True).items()):
            yield Period(public_after=period, **_accuracy(rows))

    def _after_cutoff(self) -> Part | None:
        """Score the pairs whose records were published after the cutoff, which no model remembers whole."""
        if not (self._of_pairs and self.cutoff):
            return None
        later = self.units.filter(is_new(self.key, self.cutoff))
        return _accuracy(later) if later["item_id"].n_unique() >= FEWEST_ITEMS else None

    def _sentences(self, clean: Clean, whole: Part, older: Part | None) -> Iterator[str]:
        declared, cutoff = self.manifest.task.clean, self.cutoff
        possible = self.key[PAIR].n_unique() if self._of_pairs else self.key.filter(is_new(self.key, cutoff)).height
        count = f"{whole['n']:,}" if whole["n"] == possible else f"{whole['n']:,} of the {possible:,}"
        if self._of_pairs or cutoff is None:
            yield f"Clean score: {in_words(whole)} on {count} evidence pairs, in which both halves must be right."
        else:
            yield (
                f"Clean score: {in_words(whole)} on {count} items that were not in the source by the model's training "
                f"cutoff ({cutoff.days}, {cutoff.source})."
            )
        if declared:
            yield f"Chance is {clean['chance']:.1%}, and a lookup {declared.lookup} scores {clean['baseline']:.1%}."
        if self._of_pairs:
            public = clean["on_public_labels"]
            yield f"On the halves that keep the published class, which it may remember, it scores {public:.1%}."
        if older:
            yield (
                f"On {older['n']:,} older items of the same classes it scores {in_words(older)}. They may be "
                "remembered, and are also better studied."
            )
        if (later := clean["after_cutoff"]) and cutoff:
            yield (
                f"On the {later['n']:,} pairs that were published after its cutoff ({cutoff.days}, {cutoff.source}) it "
                f"scores {in_words(later)}."
            )
        yield declared.limit if declared else ""
        if self.is_held_out:
            yield "The score rests on the held-out part alone, since the model was trained on the rest."
        if self.may_have_been_seen:
            yield "The model may have seen this release, and no held-out part was given to test that."


def _accuracy(units: pl.DataFrame, column: str = "correct") -> Part:
    """Compute the accuracy with equal weight on each class, so that leaving out a class's items gains nothing."""
    right = pl.col(column).cast(pl.Float64)
    weight = 1 / (pl.len().over("label") * pl.col("label").n_unique())
    accuracy = min(1.0, round(units.select((right * weight).sum()).item(), 12))
    influence = units.select((right - accuracy) * weight).to_series().to_numpy()
    ends = Units(units).interval(influence, accuracy, lowest=0)["ci95"]
    return Part(n=units["item_id"].n_unique(), accuracy=accuracy, ci95=ends)


def in_words(part: Part) -> str:
    low, high = part["ci95"]
    return f"{part['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%})"
