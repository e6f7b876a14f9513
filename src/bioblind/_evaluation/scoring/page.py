"""scores.html: the score to quote, the name test, the charts, the figures, and each item's replies side by side."""

import re
from collections.abc import Sequence
from typing import Any

import polars as pl

from bioblind._dataset import ANSWERS
from bioblind._evaluation.scoring.charts import inline_charts
from bioblind._evaluation.scoring.holdout import HELD_OUT
from bioblind._evaluation.scoring.scores import Scores
from bioblind._io.rendering import render_page
from bioblind._release.manifest import Manifest
from bioblind._release.reader import Release

_MOST_REPLIES = 6000
_LONGEST_REPLY = 2000
_MOST_SUBJECTS = 50_000
_DETAILS = ("organism", "hgvs_c", "variant")  # fields that tell apart the items of one symbol


class ScorePages:
    """The pages of the models of one split. Their `replies` are those of `ScoredModel`."""

    def __init__(self, release: Release, split: str, replies: Sequence[pl.DataFrame]) -> None:
        self._manifest, self._subjects = release.manifest, _subjects(release, split)
        self._openings = {name: _opening(config.prompt or "") for name, config in self._manifest.configs.items()}
        shown = pl.concat(_sample(own).select("config", "id") for own in replies).unique()
        self._entries = {
            question: prompt.removeprefix(self._openings[config])
            for config in shown["config"].unique()
            for question, prompt in release.scan(config)
            .select("id", "prompt")
            .join(shown.lazy(), on="id", how="semi")
            .collect()
            .iter_rows()
        }

    def render(self, scores: Scores, replies: pl.DataFrame, back: str | None = None) -> str:
        """Render one model's page. `back` is the comparison to link to."""
        task, titles = self._manifest.task, _titles(self._manifest)
        shown = _sample(replies).sort("item_id", "run", pl.col("config").cast(pl.Enum(list(titles))))
        pair = _named_and_blinded(self._manifest, scores)
        judged = pl.when("correct").then(pl.lit("right")).otherwise(pl.lit("wrong"))
        facets = shown.select(
            *([_effect_of_the_name(*pair, self._manifest.step_configs.get("lookalike")).alias("name")] if pair else []),
            "config",
            pl.when(pl.col("answer").is_null()).then(pl.lit("invalid")).otherwise(judged).alias("outcome"),
            *dict.fromkeys(["label", *task.columns.slices]),
            *(pl.col(f"reply_{name}").str.head(60).alias(name) for name in task.reply.facets),
        )
        facets = facets.cast(pl.String).fill_null("none")
        texts = shown.select(
            pl.lit(facets.select(pl.struct(pl.all()).struct.json_encode()).to_series()).alias("facets"),
            "item_id",
            "run",
            "answer",
            "remark",
            subject=pl.col("item_id").replace_strict(self._subjects["item_id"], self._subjects["subject"]),
            detail=pl.col("item_id").replace_strict(self._subjects["item_id"], self._subjects["detail"]),
            entry=pl.col("id").replace_strict(self._entries),
            reply=pl.coalesce("response", "prediction").str.head(_LONGEST_REPLY),
        )
        items: dict[tuple[str, str], list[tuple[dict[str, Any], dict[str, Any]]]] = {}
        for facet, reply in zip(facets.to_dicts(), texts.to_dicts(), strict=True):
            items.setdefault((reply["item_id"], reply["run"]), []).append((facet, reply))
        return render_page(
            __package__,
            "scores.html",
            title=task.title,
            scores=scores.as_json(),
            charts=inline_charts([scores]),
            pair=pair,
            shown=shown.height,
            total=replies.height,
            facets={column.name: column.unique().sort().to_list() for column in facets},
            items=list(items.values()),
            entity=task.entity,
            not_shown=_why_not_shown(self._subjects, texts["subject"], scores.split),
            back=back,
            titles=titles,
            openings=list(
                dict.fromkeys(self._openings[config] for config in shown["config"].unique(maintain_order=True))
            ),
        )


def _opening(template: str) -> str:
    """Take the whole lines with which every prompt of a config begins."""
    fixed = re.split(r"(?<!\$)\$(?!\$)", template)[0]
    return fixed[: fixed.rfind("\n") + 1].replace("$$", "$")


def _titles(manifest: Manifest) -> dict[str, str]:
    """Give each config its plain name, with the steps of the name test first and in order."""
    steps = {step.config: f"Step {number}: {step.title.lower()}" for number, step in enumerate(manifest.name_test, 1)}
    plain = dict(zip(manifest.headline_configs, ["All the evidence", "All the evidence, with no name"], strict=False))
    return steps | {name: plain.get(name, name) for name in manifest.configs if name not in steps}


def _sample(replies: pl.DataFrame) -> pl.DataFrame:
    """Choose the replies to show. Item ids are hashes, so the first are a fair sample."""
    replies = replies.filter(~pl.col(HELD_OUT))
    per_item = -(-replies.height // replies["item_id"].n_unique())
    first_items = replies["item_id"].unique().bottom_k(max(1, _MOST_REPLIES // per_item))
    return replies.filter(pl.col("item_id").is_in(first_items.implode())).sort("item_id", "run", maintain_order=True)


def _subjects(release: Release, split: str) -> pl.DataFrame:
    """List each item's `subject`, which is its gene or else its id, and whether it is `in_split`."""
    main, task = release.manifest.main_config, release.manifest.task
    fields = release.manifest.configs[main].fields
    field = "item_id" if task.columns.gene is None else "gene" if "gene" in fields else fields[0]
    beside = next((name for name in _DETAILS if name in fields), None)
    rows = release.rows(main, columns=list({"item_id", field, beside or field}))
    detail = pl.col(beside).str.replace("^[^:]*:", "") if beside else pl.lit("")
    in_split = pl.col("item_id").is_in(release.rows(ANSWERS, split, ["item_id"])["item_id"].implode())
    return rows.select("item_id", subject=pl.col(field).cast(pl.String).fill_null(""), detail=detail, in_split=in_split)


def _why_not_shown(subjects: pl.DataFrame, shown: pl.Series, split: str) -> dict[str, list[str]]:
    """List the release's other subjects, under the words that tell a searcher where they are."""
    others = subjects.filter(~pl.col("subject").is_in(shown.implode()))
    others = others.group_by("subject").agg(pl.col("in_split").any()).sort("subject").head(_MOST_SUBJECTS)
    return {
        f"is in the split {split}, but this page has no reply on it": others.filter("in_split")["subject"].to_list(),
        f"is in this release, but not in the split {split}": others.filter(~pl.col("in_split"))["subject"].to_list(),
    }


def _named_and_blinded(manifest: Manifest, scores: Scores) -> tuple[str, str] | None:
    """Choose the two configs that best show what the name does, among those that were run."""
    blinded = [name for name in scores.configs if manifest.configs[name].purpose == "blinded"]
    pairs = [(manifest.named_twin(name), name) for name in blinded if manifest.named_twin(name) in scores.configs]
    return max(pairs, key=lambda pair: manifest.configs[pair[1]].crowd or 0, default=None)


def _effect_of_the_name(named: str, blinded: str, lookalike: str | None) -> pl.Expr:
    with_name, without, with_lookalike = (
        pl.col("correct").filter(pl.col("config") == config).first().over("item_id", "run")
        for config in (named, blinded, lookalike or "")
    )
    return pl.coalesce(
        pl.when(with_name & ~without & with_lookalike).then(pl.lit("right with the name, and with a look-alike's")),
        pl.when(with_name & ~without).then(pl.lit("right only with the name")),
        pl.when(without & ~with_name).then(pl.lit("right only without it")),
        pl.when(with_name == without).then(pl.lit("no difference")),
    )
