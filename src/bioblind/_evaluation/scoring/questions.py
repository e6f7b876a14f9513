"""A release's questions: those to ask, and those that predictions answer."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl
from pydantic import JsonValue

from bioblind._core.errors import InputError, listing
from bioblind._core.hashing import hashed, hex_hash, text_hash
from bioblind._dataset import ANSWERS, OLDER, PAIR, RECENT, TEST
from bioblind._dataset.selection import sibling_pairs
from bioblind._dataset.task import Task
from bioblind._evaluation.scoring.metrics import CROWD
from bioblind._io.foreign import PLACE, as_text
from bioblind._release.reader import Release

MODEL = "model"
ONCE_PER_PROMPT = "once_per_prompt"
"""The key under which `run` records that a reply stands for every question with its prompt."""
PROMPT_HASH = "prompt_hash"
"""The column that then holds the prompt's SHA-256."""


def question_task(release: Release) -> Task:
    manifest = release.manifest
    if not manifest.task.labels:
        raise InputError(
            f"{manifest.dataset} has no questions to answer. To score embeddings on it, use `bioblind probe`."
        )
    return manifest.task


def keyed_questions(release: Release, config: str, split: str) -> pl.DataFrame:
    """Read `id`, `item_id`, `prompt` and `label`, checked against the release's digest."""
    if config not in release.manifest.question_configs:
        raise InputError(
            f"This release has no questions {config!r}. It has {listing(release.manifest.question_configs)}."
        )
    key = release.checked_rows(ANSWERS, split, ["item_id", "label"])
    questions = release.checked_rows(config, split, ["id", "item_id", "prompt"])
    is_asked = pl.col("item_id").is_in(release.asked_items(config, split).implode())
    return questions.filter(is_asked).join(key, on="item_id", maintain_order="left")


def questions_to_ask(
    release: Release, configs: Sequence[str], split: str, items: int | None = None, where: pl.Expr | None = None
) -> pl.DataFrame:
    """List the questions to ask, as `keyed_questions` does, with `config` and `PROMPT_HASH`.

    An item's configs stand together, so that a run cut short still has pairs.
    """
    rows = pl.concat(keyed_questions(release, config, split).with_columns(config=pl.lit(config)) for config in configs)
    is_chosen = pl.col("item_id").is_in(chosen_items(release, split, items, where).implode())
    rows = rows.filter(is_chosen).with_columns(hex_hash(pl.col("prompt"), 64).alias(PROMPT_HASH))
    return rows.sort("item_id", maintain_order=True)


def questions_of_runs(release: Release, runs: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    """List the `id` and `PROMPT_HASH` of the questions that logs of `run` were meant to cover, in this release."""
    scopes = {
        (config, run["split"], run.get("items"))
        for run in runs
        if run.get(ONCE_PER_PROMPT) and run["split"] in release.manifest.splits
        for config in run["prompt_sha256"].keys() & release.manifest.question_configs.keys()
    }
    asked = (
        questions_to_ask(release, [config], split, items).select("id", PROMPT_HASH) for config, split, items in scopes
    )
    return pl.concat([pl.DataFrame(schema=dict.fromkeys(["id", PROMPT_HASH], pl.String)), *asked]).unique()


def for_each_question(replies: pl.DataFrame, questions: pl.DataFrame, *, keep_others: bool) -> pl.DataFrame:
    """Give each reply of `run` to all the questions that have its prompt, since it asks each prompt once."""
    asked = questions.select(PROMPT_HASH, question="id")
    spread = replies.join(asked, on=PROMPT_HASH, how="left" if keep_others else "inner", maintain_order="left")
    return spread.with_columns(id=pl.coalesce("question", "id")).drop("question")


def retired_ids(ids: pl.Series, release: Release, previous: Release) -> pl.Series:
    """Find among these ids those that an earlier release had, and this one has not."""
    return ids.filter(ids.is_in(question_ids(previous).implode()) & ~ids.is_in(question_ids(release).implode()))


def tool_schema(release: Release) -> dict[str, JsonValue]:
    if (schema := release.manifest.task.reply.tool) is None:
        raise InputError(f"{release.manifest.dataset} has no tool to answer through. Ask it without one.")
    return schema


def chosen_items(release: Release, split: str, count: int | None = None, where: pl.Expr | None = None) -> pl.Series:
    """List a split's items, or a sample of them. `where` narrows the sample, by the key's columns.

    The labels take turns, each in hash order, and pairs of siblings are spread evenly among them. So a sample is
    balanced, keeps pairs together, and holds every smaller one.
    """
    if count is not None and count < 1:
        raise InputError(f"Expected a sample of at least 1 item, found {count}.")
    release.require_intact_tables([ANSWERS], [split])
    if count is None:
        return release.rows(ANSWERS, split, ["item_id"])["item_id"]
    key = release.rows(ANSWERS, split)
    key = key if where is None else key.filter(where)
    key = key.select("item_id", "label", pair=PAIR if PAIR in key else sibling_pairs(key)).sort(
        hashed("sample", "item_id")
    )
    singles = key.filter(pl.col("pair").is_null()).with_columns(turn=pl.int_range(pl.len()).over("label"))
    siblings = key.drop_nulls("pair").with_columns(turn=pl.col("pair").rank("dense").cast(pl.Int64) - 1)
    progress = (pl.col("turn") + 0.5) / (pl.col("turn").max() + 1)
    in_turns = pl.concat(part.with_columns(progress) for part in (singles, siblings)).sort("turn", maintain_order=True)
    return in_turns["item_id"].head(count)


def provenance(release: Release, configs: list[str], split: str) -> dict[str, object]:
    manifest = release.manifest
    prompts = {name: text_hash(manifest.configs[name].prompt or "") for name in configs}
    return {"digest": manifest.digest, "version": manifest.version, "split": split, "prompt_sha256": prompts}


def with_questions(predictions: pl.DataFrame, release: Release, shown: Sequence[str]) -> pl.DataFrame:
    """Add each prediction's `config`, `item_id`, `CROWD` and `shown_<field>`, and sort by config, item and run.

    A prediction on a row that is not to be asked, as where there is no look-alike, is left out.
    """
    configs = release.manifest.question_configs
    release.require_intact_tables(configs)
    questions = pl.concat(_questions(release, name, predictions["id"], shown) for name in configs)
    rows = predictions.join(questions, on="id", how="left", maintain_order="left")
    if (unknown := rows.filter(pl.col("config").is_null())).height:
        cause = (
            "These are item ids. Give each question's `id`, which also names its config."
            if unknown["id"].is_in(release.rows(ANSWERS, columns=["item_id"])["item_id"].implode()).any()
            else "They may be for a release that was since reworded. Give that with --previous to leave them out."
            + " If they are on the held-out part, give that with --holdout." * bool(release.manifest.holdout)
        )
        raise InputError(
            f"{unknown[PLACE][0]}: this release has no question with the id of {unknown.height:,} predictions: "
            f"{listing(unknown['id'].fill_null('(empty)'), 5)}. {cause}"
        )
    if (repeated := rows.filter(~pl.struct(MODEL, "id", "run").is_first_distinct())).height:
        raise InputError(
            f"{repeated[PLACE][0]}: {repeated.height:,} predictions repeat an id: {listing(repeated['id'], 5)}. "
            "Keep one of each, or mark repeated runs in a column `run`."
        )
    for name in (name for name, config in configs.items() if config.asked_where):
        rows = rows.filter((pl.col("config") != name) | pl.col("item_id").is_in(release.asked_items(name).implode()))
    if rows.is_empty():
        raise InputError(f"{predictions[PLACE][0]}: every prediction is on an item that has no look-alike.")
    return rows.sort(pl.col("config").cast(pl.Enum(list(configs))), "item_id", "run")


def _questions(release: Release, config: str, ids: pl.Series, shown: Sequence[str]) -> pl.DataFrame:
    """Read the questions that have these ids. Most configs were not run, and of those only the ids are read."""
    fields, is_asked = release.manifest.configs[config].fields, pl.col("id").is_in(ids.implode())
    was_run = release.rows(config, columns=["id"]).select(is_asked.any()).item()
    rows = release.read(release.table(config).path, ["id", "item_id", *fields], None if was_run else 0).filter(is_asked)
    crowds = as_text(rows.select(fields)).hash_rows().alias(CROWD)
    return rows.select("id", "item_id", crowds, pl.col(shown).name.prefix("shown_"), config=pl.lit(config))


def recognise_split(replies: pl.DataFrame, release: Release) -> str:
    """Find the smallest split that holds these replies' items, apart from those that serve the clean score alone."""
    items = replies["item_id"].unique()
    if (split := _smallest_holding(items, release)) != TEST or release.manifest.clean_split != RECENT:
        return split
    others = replies.filter(~is_for_clean_score(release))["item_id"].unique()
    return _smallest_holding(others, release) if others.len() else RECENT


def is_for_clean_score(release: Release) -> pl.Expr:
    """Tell the replies on which the clean score and its comparison with older items rest."""
    manifest = release.manifest
    splits = {manifest.clean_split, OLDER} & manifest.subsets.keys() if manifest.clean_split else set()
    members = pl.concat([pl.Series(dtype=pl.String), *(chosen_items(release, str(split)) for split in splits)])
    return (pl.col("config") == manifest.main_config) & pl.col("item_id").is_in(members.implode())


def _smallest_holding(items: pl.Series, release: Release) -> str:
    by_size = sorted(release.manifest.splits.items(), key=lambda split: (split[0] == TEST, split[1]))
    for name, size in by_size[:-1]:
        if size >= items.len() and items.is_in(chosen_items(release, name).implode()).all():
            return name
    return TEST


def question_ids(release: Release) -> pl.Series:
    """List the ids of a release's questions, in every config."""
    release.require_intact_tables(configs := release.manifest.question_configs)
    return pl.concat(release.rows(config, columns=["id"])["id"] for config in configs)


def entries_of(replies: pl.DataFrame, release: Release) -> dict[str, str]:
    """Write out the non-empty fields of each reply's question, one on each line, under its `id`."""
    entries = {}
    for config in replies["config"].unique():
        fields = release.manifest.configs[config].fields
        questions = release.rows(config, columns=["id", *fields]).filter(pl.col("id").is_in(replies["id"].implode()))
        for row in as_text(questions).iter_rows(named=True):
            entries[row["id"]] = "\n".join(f"{name}: {row[name]}" for name in fields if row[name])
    return entries
