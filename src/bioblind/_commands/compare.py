"""Comparing several models on one split of a release."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bioblind._commands.score import read_against, results_folder
from bioblind._core.hashing import text_hash
from bioblind._evaluation.comparing import summary
from bioblind._evaluation.comparing.board import PARTIAL, Estimate, Row, add_to_board, read_board
from bioblind._evaluation.comparing.scorecard import Card, make_card
from bioblind._evaluation.comparing.summary import ModelDifference, Rank, differences_in, ranks_in
from bioblind._evaluation.scoring.calculator import CALCULATOR, CalculatorEffect, arm_name, effects
from bioblind._evaluation.scoring.charts import best_baseline, chart_file, in_a_notebook, inline_charts
from bioblind._evaluation.scoring.clean import CLEAN
from bioblind._evaluation.scoring.cutoffs import CutoffArgument
from bioblind._evaluation.scoring.logs import SHOTS
from bioblind._evaluation.scoring.page import ScorePages
from bioblind._evaluation.scoring.predictions import Predictions, PredictionsArgument, name_models
from bioblind._evaluation.scoring.scores import Choices, ScoredModel, Scores, score_models
from bioblind._io.rendering import render_page
from bioblind._io.writing import staged_files, write_json, write_text
from bioblind._release.folder import require_outside_a_release
from bioblind._release.holdout import open_holdout
from bioblind._release.hub.opening import open_release
from bioblind._release.reader import Release
from bioblind._snapshots.pinning import PathArgument, safe_name


@dataclass(frozen=True, kw_only=True)
class Comparison:
    models: dict[str, Scores]
    """Best first."""
    scorecard: Card
    """Its `table`, the `notes` on that, and for each model one of the `paragraphs` for a paper."""
    conclusion: str
    """Which model is better, in a sentence."""
    differences: list[ModelDifference]
    ranks: dict[str, dict[str, Rank]]
    """For the clean score and each config, and in it for each model."""
    calculator: list[CalculatorEffect]
    """For each model that was run both with and without a calculator."""
    table: list[list[str]]
    """The headers and then the rows, as text."""
    warnings: list[str]
    page: Path | None

    def __repr__(self) -> str:
        return "\n".join([self.conclusion, *map(repr, self.models.values())]).strip()

    def _repr_html_(self) -> str:
        return in_a_notebook(list(self.models.values()), self.conclusion)

    def as_json(self) -> dict[str, Any]:
        models = {name: scores.as_json() for name, scores in self.models.items()}
        return {
            "conclusion": self.conclusion,
            "scorecard": vars(self.scorecard),
            "models": models,
            "differences": self.differences,
            "ranks": self.ranks,
            "calculator": self.calculator,
            "warnings": self.warnings,
        }


def compare(
    release: PathArgument,
    predictions: PredictionsArgument,
    *,
    split: str | None = None,
    items: int | None = None,
    out: PathArgument | None = None,
    board: PathArgument | None = None,
    previous: PathArgument | None = None,
    cutoff: CutoffArgument = None,
    holdout: PathArgument | None = None,
) -> Comparison:
    """Score each model of the predictions, and compare them item by item.

    A model is named by its key in a mapping, its log, its batch result, a column `model`, or else its file.

    Args:
        release: A release's folder, or OWNER/NAME@VERSION on the Hugging Face Hub.
        predictions: Frames, tables, batch results, logs of Inspect or lm-eval, or folders of logs.
        split: By default, the smallest that holds every predicted item.
        items: Score only the sample of this size that `run` takes.
        out: A folder for the page, and the comparison as JSON, CSV, Markdown, LaTeX, SVG and PDF. If it holds
            another dataset's, they go into OUT/DATASET.
        board: A leaderboard to add the rows to.
        previous: An earlier version. Predictions on questions that only it has are counted and left out.
        cutoff: The training cutoff, such as "2025-06", or one for each model by its name. By default, the one that
            Inspect lists for that very model.
        holdout: The release's held-out part, to test for training on the published one.
    """
    check_destinations(out, board)
    opened = open_release(release)
    held_out = open_holdout(holdout, opened)
    read, choices = read_against(opened, predictions, previous), Choices(split=split, items=items, cutoff=cutoff)
    return compare_read(
        opened, read, choices, held_out, None if out is None else results_folder(Path(out), opened), board
    )


def compare_read(
    release: Release,
    read: Predictions,
    choices: Choices,
    holdout: Release | None,
    out: Path | None,
    board: PathArgument | None,
) -> Comparison:
    scored = score_models(name_models(read), release, choices, holdout)
    compared = summary.replies_to_compare(scored)
    differences = [found for config, replies in compared.items() for found in differences_in(config, replies)]
    ranks = {config: ranks_in(config, replies, differences) for config, replies in compared.items()}
    ranked_on = _ranked_on(ranks, release)
    leading = ranks[ranked_on]
    all_scores = [model.scores for model in scored.values()]
    all_scores.sort(key=lambda scores: leading[scores.model]["rank"] if scores.model in leading else len(scored) + 1)
    conclusion = summary.conclusion(all_scores, ranked_on, leading, differences)
    if len(leading) > 1 and release.manifest.sources and ranked_on != CLEAN:
        conclusion += " The labels may have been in the models' training data, so this ranking may rest on memory."
    comparison = Comparison(
        models={scores.model: scores for scores in all_scores},
        scorecard=make_card(all_scores),
        conclusion=conclusion,
        differences=differences,
        ranks=ranks,
        calculator=list(_calculator_effects(scored)),
        table=summary.summary_table(all_scores, leading),
        warnings=[] if board is None else add_to_board(Path(board), list(map(_board_row, all_scores))),
        page=None,
    )
    return comparison if out is None else _written(comparison, scored, release, out)


def _ranked_on(ranks: Mapping[str, object], release: Release) -> str:
    """Choose what orders the models: the clean score, or else the release's first config among those that were run."""
    return next(config for config in (CLEAN, *release.manifest.configs) if config in ranks)


def _calculator_effects(scored: Mapping[str, ScoredModel]) -> Iterator[CalculatorEffect]:
    for name, plain in scored.items():
        if aided := scored.get(arm_name(name, calculator=True)):
            yield from effects(name, plain.replies, aided.replies)


def check_destinations(out: PathArgument | None, board: PathArgument | None) -> None:
    """Check the output paths before any work, so that none is lost to a bad one."""
    if out is not None:
        require_outside_a_release(Path(out))
    if board is not None:
        require_outside_a_release(Path(board).parent)
        read_board(Path(board))


def _written(comparison: Comparison, scored: Mapping[str, ScoredModel], release: Release, out: Path) -> Comparison:
    models = [
        replace(scores, page=out / f"scores-{file_name_for(name)}.html") for name, scores in comparison.models.items()
    ]
    differences = [
        [f"{found['a']} minus {found['b']}", found["config"], summary.with_interval(found["gap"], found["ci95"], "+")]
        for found in comparison.differences
    ]
    differences += [
        [
            f"Slips of {found['model']} that a calculator mends, in the {found['judged'].replace('_', ' ')}",
            found["config"],
            summary.with_interval(found["gap"], found["ci95"], "+"),
        ]
        for found in comparison.calculator
    ]
    page = render_page(
        "bioblind._evaluation.comparing",
        "comparison.html",
        title=release.manifest.title,
        charts=inline_charts(models),
        conclusion=comparison.conclusion,
        table=[[row[0], row[-1], *row[1:-1]] if models[0].recall["configs"] else row for row in comparison.table],
        warnings=summary.merged_warnings(models),
        ranked_on=_ranked_on(comparison.ranks, release),
        models=models,
        first=models[0],
        differences=[["Models", "Config", "Difference"], *differences],
    )
    with staged_files(out) as folder:
        write_text(page, folder / "comparison.html")
        comparison.scorecard.write(folder, {release.manifest.dataset: "comparison.html"})
        write_json(comparison.as_json(), folder / "comparison.json")
        write_text(summary.as_csv(models, comparison.ranks), folder / "comparison.csv")
        write_text(summary.as_markdown(comparison.table), folder / "comparison.md")
        write_text(summary.as_latex(comparison.table), folder / "comparison.tex")
        (folder / "comparison.svg").write_bytes(chart_file(models, "svg"))
        (folder / "comparison.pdf").write_bytes(chart_file(models, "pdf"))
        pages = ScorePages(release, models[0].split, [model.shown for model in scored.values()])
        for scores in models:
            own_page = pages.render(scores, scored[scores.model].shown, back="comparison.html")
            write_text(own_page, folder / f"scores-{file_name_for(scores.model)}.html")
    return replace(comparison, models={scores.model: scores for scores in models}, page=out / "comparison.html")


def file_name_for(model: str, *settings: str) -> str:
    """Make a file name that is safe on any system, and differs for each model and its settings."""
    return f"{safe_name(model)[-60:].lstrip('._-')}-{text_hash(model, *settings)[:6]}"


def _estimate(share: float, ends: Sequence[float]) -> Estimate:
    return Estimate(value=100 * share, ci95=[100 * end for end in ends])


def _board_row(scores: Scores) -> Row:
    accuracies = {config: _estimate(found["accuracy"], found["ci95"]) for config, found in scores.configs.items()}
    missing = sum(figures["missing"] for figures in scores.configs.values())
    # A model that had a calculator or examples, or skipped items, had another task.
    track = [f"{scores.n_items:,} items"]
    if any(CALCULATOR in figures for figures in scores.configs.values()):
        track.append("with a calculator")
    if any(run.get(SHOTS) for run in scores.runs):
        track.append("with examples")
    baselines = {config: best_baseline([scores], config) for config in scores.configs}
    clean = scores.clean
    if clean["accuracy"] is not None and clean["ci95"] and clean["baseline"] is not None:
        # Only rows with the same new items are ranked together.
        track.append(f"clean score on {clean['n']:,} {clean['counted']}")
        accuracies = {CLEAN: _estimate(clean["accuracy"], clean["ci95"]), **accuracies}
        baselines[CLEAN] = clean["baseline"]
    notes = {"Name test": scores.recall["verdict"].replace("_", " ")} if scores.recall["configs"] else {}
    if missing:
        track.append(PARTIAL)
        answered = sum(figures["n"] for figures in scores.configs.values())
        notes["Answered"] = f"{answered:,} of {answered + missing:,}"
    return Row(
        name=scores.model,
        dataset=scores.dataset,
        digest=scores.digest,
        split=scores.split,
        track=", ".join(track),
        version=scores.version,
        scores=accuracies,
        baselines={name: 100 * baseline for name, baseline in baselines.items()},
        notes=notes,
    )
