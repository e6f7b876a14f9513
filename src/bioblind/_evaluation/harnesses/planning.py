"""What a run asks within its budget, and what that can show."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import polars as pl

from bioblind._dataset import ANSWERS, OLDER, PAIR, PERIOD, PUBLIC_AFTER, RECENT
from bioblind._evaluation.harnesses.settings import Settings
from bioblind._evaluation.scoring.clean import FEWEST_ITEMS, is_new
from bioblind._evaluation.scoring.cutoffs import Cutoff
from bioblind._evaluation.scoring.metrics import NAME, with_names
from bioblind._evaluation.scoring.name_test import FEWEST_NAMES, disjoint_siblings
from bioblind._evaluation.scoring.questions import PROMPT_HASH, chosen_items, questions_to_ask
from bioblind._release.reader import Release

BUDGET = 3000
"""The most requests that a default run makes of one model for one dataset."""

_MOST_OLDER = 500
_MOST_HELD_OUT = 400
_CHARACTERS_PER_TOKEN = 4
# In standard errors: half of a 95% interval, and what a test finds four times in five, on two sides and on one.
_MARGIN, _TO_DETECT, _TO_DETECT_ON_ONE_SIDE = 1.96, 2.8, 2.49
_VARIANCE = 0.25  # of a reply that is right half of the time


@dataclass(frozen=True, kw_only=True)
class RunPlan:
    split: str
    configs: list[str]
    items: int
    """Those of that split."""
    requests: int
    """Those that are still to be made, over all models and repeats. A calculator's further turns are not counted."""
    input_tokens: int
    """An estimate, at four characters a token."""
    output_tokens: int
    """A rough estimate, from the reasoning effort and `max_tokens`."""
    clean_items: int
    """The items or pairs that would count for every model's clean score. Without a cutoff, no new item does."""
    clean_margin: float | None
    """Half the width of the clean score's interval, for a model that is right half of the time."""
    detectable_training: float | None
    """The least lead on the published part that the held-out test would find four times in five."""
    detectable_gap: float | None
    """The least lead of the true name over a look-alike's that would be found four times in five, if any can be."""
    lookalikes: int
    """How many names would be held against a look-alike's."""
    sibling_pairs: int
    can_rule_out: bool
    """Whether these configs can give the verdict `not_found`."""
    datasets: dict[str, "RunPlan"] = field(default_factory=dict)
    """For several releases, each one's plan. Above, requests and tokens are then sums, and the rest is the first's."""


@dataclass(frozen=True)
class Scope:
    """The questions of one run on one release."""

    release: Release
    holdout: Release | None
    split: str
    configs: list[str]
    items: int | None
    """The size of the sample of that split. None for all of it."""
    questions: pl.DataFrame
    """With those of the clean score and the held-out test, which come first."""


def choose_scope(
    release: Release,
    holdout: Release | None,
    configs: list[str],
    split: str | None,
    items: int | None,
    cutoffs: Sequence[Cutoff | None],
) -> Scope:
    """Choose what to ask. Unless a split is named, the clean score is served first, and the rest fills the budget."""
    manifest = release.manifest
    chosen = split or manifest.recommended_split
    first: list[pl.DataFrame] = []
    if manifest.main_config in configs:
        if split is None:
            first += (
                rows for part in filter(None, [release, holdout]) for rows in _new_and_older(part, items, cutoffs)
            )
        if holdout and chosen in holdout.manifest.splits:
            first.append(
                questions_to_ask(holdout, [manifest.main_config], chosen, items or (None if split else _MOST_HELD_OUT))
            )
    if split is None and items is None:
        items = _affordable_items(release, configs, chosen, BUDGET - sum(rows.height for rows in first))
    questions = pl.concat([*first, questions_to_ask(release, configs, chosen, items)])
    return Scope(release, holdout, chosen, configs, items, questions.unique("id", keep="first", maintain_order=True))


def _new_and_older(part: Release, items: int | None, cutoffs: Sequence[Cutoff | None]) -> Iterator[pl.DataFrame]:
    """List the new items that count for any model, and their counterparts. A cutoff may be given later."""
    manifest = part.manifest
    if manifest.clean_split != RECENT:
        return
    key, share = part.rows(ANSWERS, RECENT), 1.0
    if manifest.holdout:
        share = manifest.holdout.share if manifest.holdout.side == "held_out" else 1 - manifest.holdout.share
    new = key.filter(pl.any_horizontal(is_new(key, cutoff) for cutoff in cutoffs))
    if new.height < FEWEST_ITEMS:
        return
    of_those_periods = pl.col(PERIOD).is_in(new[PUBLIC_AFTER].unique().implode())
    yield questions_to_ask(part, [manifest.main_config], RECENT, items or new.height, of_those_periods)
    if OLDER in manifest.splits:
        count = min(items or new.height, math.ceil(share * _MOST_OLDER))
        yield questions_to_ask(part, [manifest.main_config], OLDER, count, of_those_periods)


def _affordable_items(release: Release, configs: list[str], split: str, requests: int) -> int | None:
    """Find the largest sample of a split that takes at most so many requests. None if all of it does."""
    order = chosen_items(release, split, BUDGET).to_frame().with_row_index("place", offset=1)
    asked = questions_to_ask(release, configs, split, BUDGET).join(order, on="item_id")
    first_needed_at = asked.group_by(PROMPT_HASH).agg(pl.col("place").min())["place"].sort()
    count = order.height if first_needed_at.len() <= requests else int(first_needed_at[requests]) - 1
    return None if count == release.manifest.splits[split] else count


def make_plan(scope: Scope, requests: pl.DataFrame, settings: Settings, cutoffs: Sequence[Cutoff | None]) -> RunPlan:
    release, configs = scope.release, scope.configs
    task, steps = release.manifest.task, release.manifest.step_configs
    sample = pl.col("item_id").is_in(chosen_items(release, scope.split, scope.items).implode())
    key = with_names(release.rows(ANSWERS, scope.split), task).filter(sample)
    is_named = steps.get("own_name") in configs
    has_siblings = is_named and "lookalike" in steps
    has_both_ends = is_named and steps.get("no_name") in (None, *configs)
    with_lookalike = scope.questions.filter(config=steps.get("lookalike", "") if is_named else "")
    lookalikes = key.join(with_lookalike, on="item_id", how="semi")[NAME].n_unique()
    characters = int(requests["prompt"].str.len_chars().cast(pl.Int64).sum())
    characters += requests.height * len(settings.system or "")
    clean_items = _clean_items(scope, cutoffs)
    return RunPlan(
        split=scope.split,
        configs=configs,
        items=key.height,
        requests=requests.height,
        input_tokens=math.ceil(characters / _CHARACTERS_PER_TOKEN),
        output_tokens=requests.height * settings.output_tokens,
        clean_items=clean_items,
        clean_margin=_MARGIN * math.sqrt(_VARIANCE / clean_items) if clean_items >= FEWEST_ITEMS else None,
        detectable_training=_detectable_training(scope),
        detectable_gap=_TO_DETECT * math.sqrt(2 * _VARIANCE / lookalikes) if lookalikes >= FEWEST_NAMES else None,
        lookalikes=lookalikes,
        sibling_pairs=disjoint_siblings(key, len(task.masks)).height // 2 if has_siblings else 0,
        can_rule_out=has_both_ends and key[NAME].n_unique() >= FEWEST_NAMES,
    )


def _asked_in_main(scope: Scope, part: Release, split: str) -> pl.DataFrame:
    """Read the key's rows of a split whose question in the main config is to be asked."""
    asked = scope.questions.filter(config=part.manifest.main_config)
    return part.rows(ANSWERS, split).join(asked, on="item_id", how="semi")


def _clean_items(scope: Scope, cutoffs: Sequence[Cutoff | None]) -> int:
    if (split := scope.release.manifest.clean_split) is None:
        return 0
    key = _asked_in_main(scope, scope.release, split)
    if split != RECENT:
        return key.filter(pl.len().over(PAIR) == 2)[PAIR].n_unique()
    return min(key.filter(is_new(key, cutoff)).height if cutoff else 0 for cutoff in cutoffs)


def _detectable_training(scope: Scope) -> float | None:
    if scope.holdout is None or scope.split not in scope.holdout.manifest.splits:
        return None
    sizes = [_asked_in_main(scope, part, scope.split).height for part in (scope.release, scope.holdout)]
    return _TO_DETECT_ON_ONE_SIDE * math.sqrt(sum(_VARIANCE / size for size in sizes)) if all(sizes) else None
