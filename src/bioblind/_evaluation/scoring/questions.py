"""Questions for a harness to ask, and what its logs should record of them."""

from collections.abc import Sequence

import polars as pl
from pydantic import JsonValue

from bioblind._core.errors import InputError, listing
from bioblind._core.hashing import hashed, text_hash
from bioblind._dataset.conventions import ANSWERS
from bioblind._dataset.task import Task
from bioblind._release.reader import Release


def question_task(release: Release) -> Task:
    manifest = release.manifest
    if not manifest.task.labels:
        raise InputError(
            f"{manifest.dataset} has no questions to answer. To score embeddings on it, use `bioblind probe`."
        )
    return manifest.task


def keyed_questions(release: Release, config: str, split: str) -> pl.DataFrame:
    """`id`, `item_id`, `prompt` and `label`, checked against the release's digest."""
    if config not in release.manifest.question_configs:
        raise InputError(
            f"This release has no questions {config!r}. It has {listing(release.manifest.question_configs)}."
        )
    key = release.checked_rows(ANSWERS, split, ["item_id", "label"])
    return release.checked_rows(config, split, ["id", "item_id", "prompt"]).join(
        key, on="item_id", maintain_order="left"
    )


def questions_to_ask(release: Release, configs: Sequence[str], split: str, items: int | None = None) -> pl.DataFrame:
    """`keyed_questions` with `config`. An item's configs stand together, so that a run cut short still has pairs."""
    rows = pl.concat(keyed_questions(release, config, split).with_columns(config=pl.lit(config)) for config in configs)
    is_chosen = pl.col("item_id").is_in(chosen_items(release, split, items).implode())
    return rows.filter(is_chosen).sort("item_id", maintain_order=True)


def tool_schema(release: Release) -> dict[str, JsonValue]:
    if (schema := release.manifest.task.reply.tool) is None:
        raise InputError(f"{release.manifest.dataset} has no tool to answer through. Ask it without one.")
    return schema


def chosen_items(release: Release, split: str, count: int | None = None) -> pl.Series:
    """The labels take turns, each in hash order. So a sample is balanced, and holds every smaller one."""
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
