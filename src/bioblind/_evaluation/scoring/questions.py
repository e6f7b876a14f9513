"""Questions for a harness to ask, and what its logs should record of them."""

import polars as pl

from bioblind._core.errors import InputError, listing
from bioblind._core.hashing import text_hash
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


def provenance(release: Release, configs: list[str], split: str) -> dict[str, object]:
    manifest = release.manifest
    prompts = {name: text_hash(manifest.configs[name].prompt or "") for name in configs}
    return {"digest": manifest.digest, "version": manifest.version, "split": split, "prompt_sha256": prompts}
