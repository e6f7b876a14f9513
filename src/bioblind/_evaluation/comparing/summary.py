"""Several models' paired differences and ranks, and their table as text, Markdown, LaTeX and CSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from typing import TypedDict

import numpy as np
import polars as pl

from bioblind._core.errors import listing
from bioblind._dataset import PUBLIC_AFTER
from bioblind._evaluation.scoring.charts import best_baseline, configs_of
from bioblind._evaluation.scoring.clean import CLEAN
from bioblind._evaluation.scoring.holdout import HELD_OUT
from bioblind._evaluation.scoring.metrics import Units, by_item, mean_of
from bioblind._evaluation.scoring.scores import ScoredModel, Scores
from bioblind._io.rendering import for_latex, for_markdown, for_spreadsheet

_LEAST_SHARE_ANSWERED = 0.95
_WORDS_OF_A_KIND = 6

_OF_THE_NAME_TEST = ("Over look-alikes", "Name test")

Table = list[list[str]]
"""The headers, then the rows. The first column holds names."""


class ModelDifference(TypedDict):
    a: str
    b: str
    config: str
    n: int
    gap: float
    """The accuracy of `a` minus that of `b`, on the items that both were asked."""
    ci95: list[float]


class Rank(TypedDict):
    rank: int
    ci95: list[int]


def replies_to_compare(models: Mapping[str, ScoredModel]) -> dict[str, dict[str, pl.DataFrame]]:
    """Divide the replies by config and model. If every model has a clean score, what counts for all comes first."""
    configs = configs_of([model.scores for model in models.values()])
    by_config = {
        config: {name: own.replies.filter(config=config) for name, own in models.items()} for config in configs
    }
    units = {name: model.clean_units for name, model in models.items() if model.clean_units is not None}
    if len(units) < len(models):
        return by_config
    is_any_trained = any(model.scores.holdout and model.scores.holdout["trained"] for model in models.values())
    counts = pl.col(HELD_OUT) == is_any_trained
    if all(model.scores.clean["basis"] == "new_labels" for model in models.values()):
        counts &= pl.col(PUBLIC_AFTER) >= max(str(own[PUBLIC_AFTER].min()) for own in units.values())
    shared = {name: own.filter(counts) for name, own in units.items()}
    return {CLEAN: shared, **by_config} if all(own.height for own in shared.values()) else by_config


def differences_in(config: str, replies: Mapping[str, pl.DataFrame]) -> Iterator[ModelDifference]:
    """Compare each two models on the items that both answered. For most pairs those are the same, with one `Units`."""
    scored = {name: by_item(own) for name, own in replies.items()}
    items = pl.concat(scored.values()).unique("item_id", keep="first", maintain_order=True).drop("correct")
    accuracies = {
        name: items.select("item_id").join(own, on="item_id", how="left", maintain_order="left")["correct"].to_numpy()
        for name, own in scored.items()
    }
    units_of = lru_cache(1)(lambda is_shared: Units(items.filter(np.frombuffer(is_shared, bool))))
    for a, b in combinations(replies, 2):
        gaps = accuracies[a] - accuracies[b]
        if (is_shared := ~np.isnan(gaps)).any():
            gaps = gaps[is_shared]
            ends = units_of(is_shared.tobytes()).interval_of_mean(gaps, lowest=-1)["ci95"]
            yield ModelDifference(a=a, b=b, config=config, n=len(gaps), gap=float(gaps.mean()), ci95=ends)


def ranks_in(
    config: str, replies: Mapping[str, pl.DataFrame], differences: Sequence[ModelDifference]
) -> dict[str, Rank]:
    """Rank the models in one config. One that skipped questions which others answered gets no rank.

    A rank's interval leaves room above for the clearly better models, and below for the clearly worse.
    """
    answered = {name: own["item_id"].unique() for name, own in replies.items()}
    enough = _LEAST_SHARE_ANSWERED * pl.concat(answered.values()).n_unique()
    accuracies = {name: mean_of(replies[name]["correct"]) for name, items in answered.items() if items.len() >= enough}
    own = [
        found for found in differences if found["config"] == config and {found["a"], found["b"]} <= accuracies.keys()
    ]
    wins = [(found["a"], found["b"]) for found in own if found["ci95"][0] > 0]
    wins += [(found["b"], found["a"]) for found in own if found["ci95"][1] < 0]
    return ranked(accuracies, wins)


def ranked(values: Mapping[str, float], clear_wins: Sequence[tuple[str, str]]) -> dict[str, Rank]:
    """Rank by value. Each clear win is a winner and a loser, and equal values share the better rank."""
    wins, losses = Counter(winner for winner, _ in clear_wins), Counter(loser for _, loser in clear_wins)
    ranks = {}
    for name, value in values.items():
        rank = 1 + sum(other > value for other in values.values())
        best, worst = 1 + losses[name], len(values) - wins[name]
        ranks[name] = Rank(rank=rank, ci95=[min(best, rank), max(worst, rank)])
    return ranks


def conclusion(
    models: Sequence[Scores], config: str, ranks: Mapping[str, Rank], differences: Sequence[ModelDifference]
) -> str:
    """Say whether the first of the models, which stand in the order of their ranks, is clearly the best."""
    if len(models) == 1:
        return ""
    if len(ranks) < 2:
        return f"The models cannot be ranked: they did not answer the same questions of {config}."
    first, second, *_ = (scores.model for scores in models)
    lead = next(
        found for found in differences if (found["config"], {found["a"], found["b"]}) == (config, {first, second})
    )
    sign = 1 if lead["a"] == first else -1
    low, high = sorted(100 * sign * end for end in lead["ci95"])
    basis = f"the clean score, over the {lead['n']:,} that count for all" if config == CLEAN else config
    leads = f"leads {second} by {100 * abs(lead['gap']):.1f} points on {basis} (95% interval {low:.1f} to {high:.1f})"
    if ranks[first]["ci95"] == [1, 1]:
        return f"{first} is clearly the {'better' if len(ranks) == 2 else 'best'}: it {leads}."
    return f"No model is clearly the {'better' if len(ranks) == 2 else 'best'}: {first} {leads}."


def rank_text(rank: Rank | None) -> str:
    if rank is None:
        return "-"
    best, worst = rank["ci95"]
    return str(best) if best == worst else f"{rank['rank']} ({best} to {worst})"


def summary_table(models: Sequence[Scores], ranks: Mapping[str, Rank]) -> Table:
    configs, baselines = configs_of(models), [scores.clean["baseline"] for scores in models if scores.clean["n"]]
    rows = [
        [
            scores.model,
            *([rank_text(ranks.get(scores.model))] if len(models) > 1 else []),
            *([with_interval(scores.clean["accuracy"], scores.clean["ci95"])] if baselines else []),
            *(_accuracy(scores, config) for config in configs),
            f"{_unusable_share(scores):.1%}",
            with_interval(scores.recall["lookalike"]["gap"], scores.recall["lookalike"]["ci95"], "+"),
            scores.recall["verdict"].replace("_", " "),
        ]
        for scores in models
    ]
    to_beat = {
        "Model": "Best baseline",
        **({"Rank": ""} if len(models) > 1 else {}),
        **({"Clean score": f"{100 * max(filter(None, baselines), default=0):.1f}"} if baselines else {}),
        **{config: f"{100 * best_baseline(models, config):.1f}" for config in configs},
        **dict.fromkeys(["Unusable", *_OF_THE_NAME_TEST], ""),
    }
    table = [list(to_beat), *rows, list(to_beat.values())]
    has_name_test = any(scores.recall["configs"] for scores in models)
    return table if has_name_test else [row[: -len(_OF_THE_NAME_TEST)] for row in table]


def with_interval(share: float | None, ends: Sequence[float] | None, sign: str = "") -> str:
    """Write a share and its interval in percentage points."""
    if share is None or ends is None:
        return "-"
    return f"{100 * share:{sign}.1f} ({100 * ends[0]:.1f} to {100 * ends[1]:.1f})"


def as_markdown(table: Table) -> str:
    headers, *rows = (f"| {' | '.join(map(for_markdown, row))} |\n" for row in table)
    return "".join([headers, f"|---|{'--:|' * (len(table[0]) - 1)}\n", *rows])


def as_latex(table: Table) -> str:
    """Write a table for LaTeX, which needs the package booktabs."""
    headers, *rows, baselines = (" & ".join(map(for_latex, row)) + r" \\" for row in table)
    opening = rf"\begin{{tabular}}{{l{'r' * (len(table[0]) - 1)}}}"
    lines = [
        opening,
        r"\toprule",
        headers,
        r"\midrule",
        *rows,
        r"\midrule",
        baselines,
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def as_csv(models: Sequence[Scores], ranks: Mapping[str, Mapping[str, Rank]]) -> str:
    """Write a row for each model and config, with numbers as numbers."""
    baselines = {config: best_baseline(models, config) for config in configs_of(models)}
    rows = [
        {
            "model": for_spreadsheet(scores.model),
            "config": config,
            "n": figures["n"],
            "missing": figures["missing"],
            "invalid": figures["invalid"],
            "accuracy": figures["accuracy"],
            **dict(zip(("accuracy_low", "accuracy_high"), figures["ci95"], strict=True)),
            "extracted_accuracy": scores.extracted["configs"][config]["accuracy"],
            "best_baseline": baselines[config],
            **_rank_cells(ranks[config].get(scores.model)),
            "clean": scores.clean["accuracy"],
            "recall_gap": scores.recall["gap"],
            "lookalike_gap": scores.recall["lookalike"]["gap"],
            "recall": scores.recall["verdict"],
        }
        for scores in models
        for config, figures in scores.configs.items()
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _rank_cells(rank: Rank | None) -> dict[str, int | None]:
    places = [rank["rank"], *rank["ci95"]] if rank else [None] * 3
    return dict(zip(("rank", "rank_best", "rank_worst"), places, strict=True))


def _accuracy(scores: Scores, config: str) -> str:
    if (figures := scores.configs.get(config)) is None:
        return "-"
    accuracy, asked = with_interval(figures["accuracy"], figures["ci95"]), figures["n"] + figures["missing"]
    return f"{accuracy[:-1]}, on {figures['n']:,} of {asked:,})" if figures["missing"] else accuracy


def _unusable_share(scores: Scores) -> float:
    counts = [figures["unusable"] for figures in scores.configs.values()]
    unusable = sum(count["refused"] + count["cut_off"] + count["malformed"] for count in counts)
    return unusable / sum(figures["n"] for figures in scores.configs.values())


def merged_warnings(models: Sequence[Scores]) -> list[str]:
    """Give one warning of each kind, however many models have it. Each model's own page has its figures."""
    by_kind: dict[str, dict[str, str]] = {}
    for scores in models:
        for warning in scores.warnings:
            by_kind.setdefault(_kind_of(warning, scores), {}).setdefault(scores.model, warning)
    merged = []
    for by_model in by_kind.values():
        (first, warning), *others = by_model.items()
        if len(by_model) == len(models) and len(set(by_model.values())) == 1:
            merged.append(warning)
        else:
            likewise = f" Likewise {listing(name for name, _ in others)}." if others else ""
            merged.append(f"{first}: {warning}{likewise}")
    return merged


def _kind_of(warning: str, scores: Scores) -> str:
    """Reduce a warning to its opening words, less its numbers and configs."""
    words = re.findall(r"[^\W\d]+", warning)
    return " ".join([word for word in words if word not in scores.configs][:_WORDS_OF_A_KIND])
