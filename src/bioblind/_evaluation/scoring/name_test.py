"""The name test: how much does an item's own name add? docs/name-test.md gives the rule and its reasons."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from bioblind._dataset import each_name
from bioblind._dataset.selection import sibling_pairs
from bioblind._dataset.task import StepName
from bioblind._evaluation.scoring.metrics import (
    NAME,
    difference,
    gap,
    interval_of_mean,
    mean_of,
    paired,
    rates_differ,
)
from bioblind._evaluation.scoring.records import Difference, Lookalike, Recall, Siblings, StepFigures, Steps, Verdict
from bioblind._evaluation.scoring.replies import USABLE
from bioblind._release.manifest import Manifest

FEWEST_NAMES = 30
SMALL_GAIN = 0.1
"""`not_found` must rule out a gain of this size: about that of knowing a quarter of the items."""
SIBLING_LEVEL = 0.025
"""Half of the 5% that the two tests share. The other half lies below the look-alike gap's 95% interval."""

_LEAST_USABLE_SHARE = 0.5


@dataclass(frozen=True)
class NameTest:
    """The name test of one model."""

    manifest: Manifest
    replies: Mapping[str, pl.DataFrame]
    """With their outcomes, for each config that was asked."""
    chance: float
    shots: int = 0
    """How many labelled examples stood before each question."""

    def result(self, split: str) -> Recall:
        """Give the verdict, its reason and its figures."""
        verdict, because = self._judge()
        overall, close, configs = self.over_no_name, self.over_lookalike, list(self.manifest.step_configs.values())
        pairs = self._against_no_name(self._step("own_name")) if "no_name" in self.manifest.step_configs else None
        return Recall(
            verdict=verdict,
            reason=f"Name test on {self.manifest.dataset} {split}: {verdict.replace('_', ' ')}. {because}",
            configs=configs[-1:] + configs[:-1],
            steps=self._steps_on_common_items(),
            n=overall["n"] if overall else 0,
            gap=overall["gap"] if overall else None,
            ci95=overall["ci95"] if overall else None,
            largest_gap=overall["ci95"][1] if overall else None,
            lookalike=Lookalike(n=close["n"] if close else 0, gap=close and close["gap"], ci95=close and close["ci95"]),
            siblings=self.siblings,
            pair=None if pairs is None else gap(pairs, configs[-1], configs[0]),
        )

    def _step(self, name: StepName) -> pl.DataFrame | None:
        """Look up the replies in one step. Those that followed labelled examples do not count."""
        return None if self.shots else self.replies.get(self.manifest.step_configs.get(name, ""))

    def _against_no_name(self, replies: pl.DataFrame | None) -> pl.DataFrame | None:
        """Pair replies with those of step 1, or with chance where the name is all that is shown."""
        if replies is None:
            return None
        if "no_name" in self.manifest.step_configs:
            nameless = self._step("no_name")
            return None if nameless is None else paired(replies, nameless)
        # The classes weigh the same, so that whatever a model answers without the name comes to chance.
        pairs = paired(replies, replies.with_columns(pl.lit(True).alias(USABLE), correct=self.chance))
        label = pl.col("item_id").replace_strict(dict(replies["item_id", "label"].rows()))
        usable = pl.col("valid_gap").count()
        return pairs.with_columns(pl.col("valid_gap") * self.chance * usable / usable.over(label))

    @cached_property
    def over_no_name(self) -> Difference | None:
        """Step 3 minus step 1."""
        return _on_usable(self._against_no_name(self._step("own_name")))

    @cached_property
    def _lookalike_pairs(self) -> pl.DataFrame | None:
        named, lookalike = self._step("own_name"), self._step("lookalike")
        if named is None or lookalike is None:
            return None
        return paired(named, lookalike, self.manifest.task.reply.undecided)

    @cached_property
    def over_lookalike(self) -> Difference | None:
        """Step 3 minus step 2."""
        return _on_usable(self._lookalike_pairs)

    def _leads_without_abstentions(self) -> bool:
        """Tell whether step 3 clearly leads step 2 if each look-alike on which the model abstained counts as a tie."""
        assert self._lookalike_pairs is not None
        abstained = (pl.col("undecided_other") - pl.col("undecided")).clip(lower_bound=0)
        lead = (pl.col("valid_gap") - abstained * pl.col("correct_if_usable")).fill_null(0)
        return _is_above_zero(difference(self._lookalike_pairs.with_columns(gap=lead)))

    @cached_property
    def siblings(self) -> Siblings:
        """A sign test: one who cannot tell two siblings apart swaps their labels as often as it gets both right."""
        from scipy.stats import binom

        named = self._step("own_name")
        if named is None or "lookalike" not in self.manifest.step_configs:
            return Siblings(pairs=0, both_right=0, both_wrong=0, p=1.0)
        items = named.filter(USABLE).unique("item_id", keep="first", maintain_order=True)
        pairs = disjoint_siblings(items, len(self.manifest.task.masks)).group_by("pair")
        outcomes = pairs.agg(right=pl.col("correct").all(), wrong=(pl.col("answer") == pl.col("label").reverse()).all())
        right, wrong = int(outcomes["right"].sum()), int(outcomes["wrong"].sum())
        p = float(binom.sf(right - 1, right + wrong, 0.5))
        return Siblings(pairs=outcomes.height, both_right=right, both_wrong=wrong, p=p)

    def _judge(self) -> tuple[Verdict, str]:
        entity, overall = self.manifest.task.entity, self.over_no_name
        if obstacle := self._obstacle():
            return "inconclusive", obstacle
        if signs := " ".join(self._signs_of_knowledge()):
            meaning = f"So the model knows these very {entity}s. That may be biology, and is no proof of contamination."
            return "found", f"{signs} {meaning}"
        if "no_name" in self.manifest.step_configs and self._step("no_name") is None:
            return "inconclusive", "The questions were not asked without the name, so ask that step too."
        if overall is None or overall["names"] < FEWEST_NAMES:
            is_short = overall and self.replies[self.manifest.step_configs["own_name"]][USABLE].all()
            advice = f"Ask about more {entity}s" if is_short else "Mend the refused, cut-off or invalid replies"
            count = overall["names"] if overall else 0
            return "inconclusive", f"It needs usable replies on {FEWEST_NAMES} {entity}s, and has {count}. {advice}."
        measured = f"The name adds {_points(overall)}"
        if "no_name" not in self.manifest.step_configs:
            measured = f"Without any texts, balanced accuracy minus chance is {_points(overall)}"
        if doubts := " ".join(self._doubts(overall)):
            return "inconclusive", f"{measured}. {doubts}"
        bound = f"which is clearly less than {100 * SMALL_GAIN:.0f}"
        return "not_found", f"{measured}, {bound}. That does not clear the model of having seen the labels."

    def _obstacle(self) -> str | None:
        """Say why no figure can be had at all."""
        if self.shots:
            return f"The model was shown {self.shots} labelled items before each question. Run it with no examples."
        if self.manifest.task.columns.gene is None:
            return "This dataset names nothing that a model could know, so it has no name test."
        if not self.manifest.name_test:
            return "This release has no name test, so nothing here tells memory from reasoning."
        if self._step("own_name") is None:
            return "Its steps were not asked, so nothing here tells memory from reasoning."
        return None

    def _signs_of_knowledge(self) -> Iterator[str]:
        close, siblings = self.over_lookalike, self.siblings
        if close and _is_above_zero(close) and self._leads_without_abstentions():
            yield f"The true name beats a look-alike's by {_points(close)}."
        if siblings["p"] < SIBLING_LEVEL and self._has_enough_names():
            yield (
                f"Of {siblings['pairs']:,} pairs with like names and unlike labels, {siblings['both_right']:,} are "
                f"both right and {siblings['both_wrong']:,} both wrong."
            )

    def _has_enough_names(self) -> bool:
        return self.replies[self.manifest.step_configs["own_name"]].filter(USABLE)[NAME].n_unique() >= FEWEST_NAMES

    def _doubts(self, overall: Difference) -> Iterator[str]:
        """Say what stands in the way of `not_found`, and what to do next."""
        named, close = self.replies[self.manifest.step_configs["own_name"]], self.over_lookalike
        if close and _is_above_zero(close):
            yield f"It beats a look-alike's by {_points(close)}, but abstaining on look-alikes could account for that."
        elif _may_hide_a_gain(self._against_no_name(named)):
            yield "Refused, cut-off or invalid replies could hide a gain. Mend their cause, and run again."
        elif named.filter(USABLE)["answer"].n_unique() == 1:
            yield "The model gives one answer to everything. Check the prompt format, or try a stronger model."
        elif _is_below_zero(overall) or _is_below_zero(close):
            yield "The model does clearly worse with the true name than in another step. Read those replies."
        elif overall["ci95"][1] >= SMALL_GAIN:
            yield self._what_a_gain_may_be(overall)
        else:
            yield from self._doubts_from_main()

    def _what_a_gain_may_be(self, overall: Difference) -> str:
        close, entity = self.over_lookalike, self.manifest.task.entity
        if not _is_above_zero(overall):
            return "That is too uncertain to call large or small. Run more items."
        if "lookalike" not in self.manifest.step_configs:
            return f"That may be memory, or fair use of what a {entity}'s name says. This release cannot tell which."
        if close is None or close["names"] < FEWEST_NAMES:
            return f"That may be only what the name means. Ask the look-alikes of at least {FEWEST_NAMES} {entity}s."
        return (
            f"Its lead over a look-alike's is {_points(close)}, which is not clearly above zero. So the gain may come "
            "from what the name means, or from memory."
        )

    def _doubts_from_main(self) -> Iterator[str]:
        """Hold the main config against step 1 too, since a memory may answer to its texts and not to the name."""
        main = self.manifest.main_config
        if (pairs := self._against_no_name(self.replies.get(main))) is None:
            return
        lead = _on_usable(pairs)
        if lead is None or _may_hide_a_gain(pairs):
            yield f"Refused, cut-off or invalid replies could hide a gain in {main}. Mend their cause, and run again."
        elif lead["ci95"][1] >= SMALL_GAIN or lead["names"] < FEWEST_NAMES:
            yield (
                f"But {main} adds {_points(lead)}. Its fuller texts may help fairly, or be remembered with their "
                "labels, and this test cannot tell which."
            )

    def _steps_on_common_items(self) -> Steps | None:
        """Measure each step that was asked on the same items, so that they can be compared."""
        asked = {step: replies for step in self.manifest.name_test if (replies := self._step(step.name)) is not None}
        if self._step("own_name") is None:
            return None
        usable = {step: replies.filter(USABLE) for step, replies in asked.items()}
        if not (common := set.intersection(*(set(replies["item_id"]) for replies in usable.values()))):
            return None
        figures = {}
        for step, replies in usable.items():
            shared = replies.filter(pl.col("item_id").is_in(list(common)))
            accuracy, ends = mean_of(shared["correct"]), interval_of_mean(shared, "correct")["ci95"]
            figures[step.name] = StepFigures(title=step.title, accuracy=accuracy, ci95=ends)
        return Steps(
            n=len(common),
            chance=self.chance,
            asked=list(figures.values()),
            no_name=figures.get("no_name"),
            lookalike=figures.get("lookalike"),
            own_name=figures["own_name"],
        )


def disjoint_siblings(items: pl.DataFrame, members: int) -> pl.DataFrame:
    """Keep the items that have a sibling, with their `pair`. No name is in two pairs, however many items it has."""
    siblings = items.with_columns(pair=sibling_pairs(items)).drop_nulls("pair")
    names = siblings.group_by("pair").agg(names=pl.concat_list(each_name(pl.col(NAME), members)).explode().unique())
    used: set[str] = set()
    kept = []
    for pair, own in names.sort("pair").iter_rows():
        if used.isdisjoint(own):
            used.update(own)
            kept.append(pair)
    return siblings.filter(pl.col("pair").is_in(kept))


def _on_usable(pairs: pl.DataFrame | None) -> Difference | None:
    return None if pairs is None else difference(pairs, "valid_gap")


def _may_hide_a_gain(pairs: pl.DataFrame | None) -> bool:
    """Tell whether many replies are unusable, or more with the name than without."""
    assert pairs is not None
    declines_the_name = rates_differ(pairs) and pairs[USABLE].sum() < pairs[f"{USABLE}_other"].sum()
    return declines_the_name or pairs["valid_gap"].count() < _LEAST_USABLE_SHARE * pairs.height


def _is_above_zero(found: Difference | None) -> bool:
    return found is not None and found["names"] >= FEWEST_NAMES and found["ci95"][0] > 0


def _is_below_zero(found: Difference | None) -> bool:
    return found is not None and found["ci95"][1] < 0


def _points(found: Difference) -> str:
    low, high = found["ci95"]
    return (
        f"{100 * found['gap']:.1f} points (95% interval {100 * low:.1f} to {100 * high:.1f}, on {found['n']:,} items)"
    )
