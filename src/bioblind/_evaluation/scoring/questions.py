"""A release's questions: those to ask, and those that predictions answer."""

from collections.abc import Sequence

import polars as pl
from pydantic import JsonValue

from bioblind._core.errors import InputError, listing
from bioblind._core.hashing import hashed, text_hash
from bioblind._dataset import ANSWERS, TEST
from bioblind._dataset.task import Task
from bioblind._evaluation.scoring.metrics import CROWD
from bioblind._io.foreign import PLACE, as_text
from bioblind._release.reader import Release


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
    return release.checked_rows(config, split, ["id", "item_id", "prompt"]).join(
        key, on="item_id", maintain_order="left"
    )


def questions_to_ask(release: Release, configs: Sequence[str], split: str, items: int | None = None) -> pl.DataFrame:
    """List the questions to ask, as `keyed_questions` does, with `config`.

    `keyed_questions` with `config`. An item's configs stand together, so that a run cut short still has pairs.
    """
    rows = pl.concat(keyed_questions(release, config, split).with_columns(config=pl.lit(config)) for config in configs)
    is_chosen = pl.col("item_id").is_in(chosen_items(release, split, items).implode())
    return rows.filter(is_chosen).sort("item_id", maintain_order=True)


def tool_schema(release: Release) -> dict[str, JsonValue]:
    if (schema := release.manifest.task.reply.tool) is None:
        raise InputError(f"{release.manifest.dataset} has no tool to answer through. Ask it without one.")
    return schema


def chosen_items(release: Release, split: str, count: int | None = None) -> pl.Series:
    """List a split's items, or a sample of them.

    The labels take turns, each in hash order. So a sample is balanced, and holds every smaller one.
    """
    if count is not None and count < 1:
        raise InputError(f"Expected a sample of at least 1 item, found {count}.")
    release.require_intact_tables([ANSWERS], [split])
    key = release.rows(ANSWERS, split, ["item_id", "label"])
    if count is None:
        return key["item_id"]
    in_turns = key.sort(hashed("sample", "item_id")).sort(pl.int_range(pl.len()).over("label"), maintain_order=True)
    return in_turns["item_id"].head(count)


def provenance(release: Release, configs: list[str], split: str) -> dict[str, object]:
    manifest = release.manifest
    prompts = {name: text_hash(manifest.configs[name].prompt or "") for name in configs}
    return {"digest": manifest.digest, "version": manifest.version, "split": split, "prompt_sha256": prompts}


def with_questions(predictions: pl.DataFrame, release: Release, shown: Sequence[str]) -> pl.DataFrame:
    """Add each prediction's `config`, `item_id`, `CROWD` and `shown_<field>`, and sort by config, item and run."""
    configs = release.manifest.question_configs
    release.require_intact_tables(configs)
    questions = pl.concat(_questions(release, name, predictions["id"], shown) for name in configs)
    rows = predictions.join(questions, on="id", how="left", maintain_order="left")
    if (unknown := rows.filter(pl.col("config").is_null())).height:
        cause = (
            "These are item ids. Give each question's `id`, which also names its config."
            if unknown["id"].is_in(release.rows(ANSWERS, columns=["item_id"])["item_id"].implode()).any()
            else "The predictions may be for another release, or for one whose questions were since reworded."
        )
        raise InputError(
            f"{unknown[PLACE][0]}: this release has no question with the id of {unknown.height:,} predictions: "
            f"{listing(unknown['id'].fill_null('(empty)'), 5)}. {cause}"
        )
    if (repeated := rows.filter(~pl.struct("id", "run").is_first_distinct())).height:
        raise InputError(
            f"{repeated[PLACE][0]}: {repeated.height:,} predictions repeat an id: {listing(repeated['id'], 5)}. "
            "Keep one of each, or mark repeated runs in a column `run`."
        )
    return rows.sort(pl.col("config").cast(pl.Enum(list(configs))), "item_id", "run")


def _questions(release: Release, config: str, ids: pl.Series, shown: Sequence[str]) -> pl.DataFrame:
    """Read the questions that have these ids. Most configs were not run, and of those only the ids are read."""
    fields, is_asked = release.manifest.configs[config].fields, pl.col("id").is_in(ids.implode())
    was_run = release.rows(config, columns=["id"]).select(is_asked.any()).item()
    rows = release.read(release.table(config).path, ["id", "item_id", *fields], None if was_run else 0).filter(is_asked)
    crowds = as_text(rows.select(fields)).hash_rows().alias(CROWD)
    return rows.select("id", "item_id", crowds, pl.col(shown).name.prefix("shown_"), config=pl.lit(config))


def recognise_split(item_ids: pl.Series, release: Release) -> str:
    """Find the smallest split that holds all these items."""
    by_size = sorted(release.manifest.splits.items(), key=lambda split: (split[0] == TEST, split[1]))
    distinct = item_ids.unique()
    for name, size in by_size[:-1]:
        if size >= distinct.len() and distinct.is_in(chosen_items(release, name).implode()).all():
            return name
    return TEST


def entries_of(replies: pl.DataFrame, release: Release) -> dict[str, str]:
    """Write out the non-empty fields of each reply's question, one on each line, under its `id`."""
    entries = {}
    for config in replies["config"].unique():
        fields = release.manifest.configs[config].fields
        questions = release.rows(config, columns=["id", *fields]).filter(pl.col("id").is_in(replies["id"].implode()))
        for row in as_text(questions).iter_rows(named=True):
            entries[row["id"]] = "\n".join(f"{name}: {row[name]}" for name in fields if row[name])
    return entries
