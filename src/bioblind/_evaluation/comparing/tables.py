"""The one table of a comparison, as text for people, Markdown, LaTeX and CSV."""

import csv
import io
from collections.abc import Mapping, Sequence

from bioblind._evaluation.comparing.differences import Rank, rank_text
from bioblind._evaluation.scoring.figure import best_baseline, configs_of
from bioblind._evaluation.scoring.scoring import Scores
from bioblind._io.escaping import for_latex, for_spreadsheet
from bioblind.cards import markdown

Table = list[list[str]]
"""The headers, then the rows. The first column holds names."""


def summary_table(models: Sequence[Scores], ranks: Mapping[str, Rank]) -> Table:
    configs = configs_of(models)
    rows = [
        [
            scores.model,
            rank_text(ranks.get(scores.model)),
            *(_accuracy(scores, config) for config in configs),
            f"{_unusable_share(scores):.1%}",
            with_interval(scores.recall["gap"], scores.recall["ci95"], "+"),
            scores.recall["verdict"].replace("_", " "),
        ]
        for scores in models
    ]
    baselines = ["Best baseline", "", *(f"{100 * best_baseline(models, config):.1f}" for config in configs), "", "", ""]
    return [["Model", "Rank", *configs, "Unusable", "Recall gap", "Recall"], *rows, baselines]


def with_interval(share: float | None, ends: Sequence[float] | None, sign: str = "") -> str:
    """In points."""
    if share is None or ends is None:
        return "-"
    return f"{100 * share:{sign}.1f} ({100 * ends[0]:.1f} to {100 * ends[1]:.1f})"


def as_markdown(table: Table) -> str:
    headers, *rows = (f"| {' | '.join(map(markdown.escaped, row))} |\n" for row in table)
    return "".join([headers, f"|---|{'--:|' * (len(table[0]) - 1)}\n", *rows])


def as_latex(table: Table) -> str:
    """It needs the package booktabs."""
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
    """A row for each model and config, with numbers as numbers."""
    rows = [
        {
            "model": for_spreadsheet(scores.model),
            "config": config,
            "n": figures["n"],
            "invalid": figures["invalid"],
            "accuracy": figures["accuracy"],
            **dict(zip(("accuracy_low", "accuracy_high"), figures["ci95"], strict=True)),
            "extracted_accuracy": scores.extracted["configs"][config]["accuracy"],
            "best_baseline": best_baseline(models, config),
            "rank": ranks[config][scores.model]["rank"],
            **dict(zip(("rank_best", "rank_worst"), ranks[config][scores.model]["ci95"], strict=True)),
            "recall_gap": scores.recall["gap"],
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


def _accuracy(scores: Scores, config: str) -> str:
    figures = scores.configs.get(config)
    return with_interval(figures["accuracy"], figures["ci95"]) if figures else "-"


def _unusable_share(scores: Scores) -> float:
    counts = [figures["unusable"] for figures in scores.configs.values()]
    unusable = sum(count["refused"] + count["cut_off"] + count["malformed"] for count in counts)
    return unusable / sum(figures["n"] for figures in scores.configs.values())
