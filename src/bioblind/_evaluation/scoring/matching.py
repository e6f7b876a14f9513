"""Finding the question of each prediction, and the split that was run."""

from collections.abc import Sequence

import polars as pl

from bioblind._core.errors import InputError, listing
from bioblind._dataset.conventions import ANSWERS, TEST
from bioblind._evaluation.scoring.gaps import CROWD
from bioblind._evaluation.scoring.questions import chosen_items
from bioblind._io.foreign import PLACE, as_text
from bioblind._release.reader import Release


def with_questions(predictions: pl.DataFrame, release: Release, shown: Sequence[str]) -> pl.DataFrame:
    """The predictions with `config`, `item_id`, `CROWD` and `shown_<field>`, in the order of config, item and run."""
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
    """Most configs were not run, and of those only the ids are read."""
    fields, is_asked = release.manifest.configs[config].fields, pl.col("id").is_in(ids.implode())
    was_run = release.rows(config, columns=["id"]).select(is_asked.any()).item()
    rows = release.read(release.table(config).path, ["id", "item_id", *fields], None if was_run else 0).filter(is_asked)
    crowds = as_text(rows.select(fields)).hash_rows().alias(CROWD)
    return rows.select("id", "item_id", crowds, pl.col(shown).name.prefix("shown_"), config=pl.lit(config))


def recognise_split(item_ids: pl.Series, release: Release) -> str:
    """The smallest split that holds all these items."""
    by_size = sorted(release.manifest.splits.items(), key=lambda split: (split[0] == TEST, split[1]))
    distinct = item_ids.unique()
    for name, size in by_size[:-1]:
        if size >= distinct.len() and distinct.is_in(chosen_items(release, name).implode()).all():
            return name
    return TEST
