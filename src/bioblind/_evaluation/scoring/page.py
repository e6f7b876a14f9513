"""scores.html: the verdict, the chart of accuracy against the score to beat, and each item's replies side by side."""

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import polars as pl
from markupsafe import Markup

from bioblind._evaluation.scoring.questions import entries_of
from bioblind._evaluation.scoring.scores import Scores
from bioblind._io.rendering import one_line, render_page
from bioblind._release.manifest import Manifest
from bioblind._release.reader import Release

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_MOST_REPLIES = 4000
_LONGEST_REPLY = 2000

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "osD^vPX*"
_LONGEST_NAME = 60


def render_scores(scores: Scores, replies: pl.DataFrame, release: Release) -> str:
    """Render one model's page.

    `replies` are those of `ScoredModel`. Item ids are hashes, so the first are a fair sample.
    """
    task, per_item = release.manifest.task, -(-replies.height // replies["item_id"].n_unique())
    first_items = replies["item_id"].unique().bottom_k(max(1, _MOST_REPLIES // per_item))
    shown = replies.filter(pl.col("item_id").is_in(first_items.implode())).sort("item_id", "run", maintain_order=True)

    pair = _named_and_blinded(release.manifest, scores)
    judged = pl.when("correct").then(pl.lit("right")).otherwise(pl.lit("wrong"))
    facets = shown.select(
        *([_effect_of_the_name(*pair).alias("name")] if pair else []),
        "config",
        pl.when(pl.col("answer").is_null()).then(pl.lit("invalid")).otherwise(judged).alias("outcome"),
        *dict.fromkeys(["label", *task.columns.slices]),
        *(pl.col(f"reply_{name}").str.head(60).alias(name) for name in task.reply.facets),
    )
    facets = facets.cast(pl.String).fill_null("none")
    texts = shown.select(
        "item_id",
        "run",
        "answer",
        "remark",
        entry=pl.col("id").replace_strict(entries_of(shown, release)),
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
        figure=inline_figure([scores]),
        pair=pair,
        shown=shown.height,
        total=replies.height,
        facets={column.name: column.unique().sort().to_list() for column in facets},
        items=list(items.values()),
    )


def _named_and_blinded(manifest: Manifest, scores: Scores) -> tuple[str, str] | None:
    """Choose the two configs that best show what the name does, among those that were run."""
    blinded = [name for name in scores.configs if manifest.configs[name].purpose == "blinded"]
    pairs = [(manifest.named_twin(name), name) for name in blinded if manifest.named_twin(name) in scores.configs]
    return max(pairs, key=lambda pair: manifest.configs[pair[1]].crowd or 0, default=None)


def _effect_of_the_name(named: str, blinded: str) -> pl.Expr:
    with_name, without = (
        pl.col("correct").filter(pl.col("config") == config).first().over("item_id", "run")
        for config in (named, blinded)
    )
    return pl.coalesce(
        pl.when(with_name & ~without).then(pl.lit("right only with the name")),
        pl.when(without & ~with_name).then(pl.lit("right only without it")),
        pl.when(with_name == without).then(pl.lit("no difference")),
    )


def figure_file(models: Sequence[Scores], form: Literal["svg", "pdf"]) -> bytes:
    """Draw the chart as SVG or PDF.

    The same scores give the same bytes. Text stays text, so a name is never taken for mathematics.
    """
    import matplotlib

    file = io.BytesIO()
    style = {
        "text.parse_math": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "bioblind",
        "pdf.fonttype": 42,
        "font.size": 9,
    }
    with matplotlib.rc_context(style):  # type: ignore[arg-type]
        _drawn(models).savefig(file, format=form, metadata={"Date" if form == "svg" else "CreationDate": None})
    return file.getvalue()


def inline_figure(models: Sequence[Scores]) -> Markup:
    document = figure_file(models, "svg").decode()
    return Markup(document[document.index("<svg") :])


def configs_of(models: Sequence[Scores]) -> list[str]:
    return list(dict.fromkeys(config for scores in models for config in scores.configs))


def best_baseline(models: Sequence[Scores], config: str) -> float:
    return max(found["accuracy"] for scores in models for found in scores.baselines.get(config, {}).values())


def _drawn(models: Sequence[Scores]) -> "Figure":
    from matplotlib.figure import Figure

    configs = configs_of(models)
    height = 0.9 + len(configs) * (0.25 + 0.13 * len(models)) + 0.1 * len(models)
    figure = Figure(figsize=(6.8, height), layout="constrained")
    axes, rows = figure.subplots(), np.arange(len(configs))
    baselines = [100 * best_baseline(models, config) for config in configs]
    marks: list[Any] = [axes.barh(rows, baselines, height=0.86, color="#e4e8ed")]
    for number, scores in enumerate(models):
        offset = 0.8 * ((number + 0.5) / len(models) - 0.5)
        accuracy, low, high = (
            100 * np.array([[found["accuracy"], *found["ci95"]] for found in scores.configs.values()]).T
        )
        places = [configs.index(config) + offset for config in scores.configs]
        look = _MARKERS[number % len(_MARKERS)]
        colour = _COLOURS[number % len(_COLOURS)]
        errors = np.abs([accuracy - low, high - accuracy])
        marks.append(axes.errorbar(accuracy, places, xerr=errors, fmt=look, color=colour, markersize=4, clip_on=False))
    axes.set(xlim=(0, 100), ylim=(len(configs) - 0.5, -0.5), xlabel="Accuracy (%), with its 95% interval")
    axes.set_yticks(rows, configs)
    axes.spines[["top", "right"]].set_visible(False)
    names = ["Best baseline", *(one_line(scores.model)[-_LONGEST_NAME:] for scores in models)]
    figure.legend(marks, names, loc="outside upper center", ncols=2, frameon=False)
    return figure
