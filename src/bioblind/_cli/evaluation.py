"""The commands that evaluate a model."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import bioblind
from bioblind._cli import evaluation_views as views
from bioblind._cli.running import RELEASE_HELP, Json, ReleaseName, model_arguments, run

app = typer.Typer()

PredictionFiles = Annotated[
    list[Path],
    typer.Argument(help="Tables with id and prediction or response, batch results, or logs of Inspect or lm-eval."),
]
SplitName = Annotated[str | None, typer.Option(help="By default, the smallest that holds the predictions.")]
Items = Annotated[int | None, typer.Option(metavar="N", help="Only N items: balanced, and the same in every config.")]
Previous = Annotated[
    str | None,
    typer.Option(metavar="RELEASE", help="Leave out replies to questions that only this earlier version has."),
]
Cutoffs = Annotated[
    list[str] | None,
    typer.Option(metavar="[MODEL=]DATE", help="The training cutoff, such as 2025-06. By default, what Inspect lists."),
]
_HOLDOUT_HELP = "The release's held-out part, to test for training on the published one."
HeldOut = Annotated[str | None, typer.Option(metavar="DIR", help=_HOLDOUT_HELP)]
Board = Annotated[Path | None, typer.Option(metavar="FILE", help="A leaderboard to add to, such as board.jsonl.")]


@app.command("run")
def run_models(
    release: Annotated[list[str], typer.Argument(metavar="RELEASE...", help=RELEASE_HELP)],
    model: Annotated[list[str], typer.Option(metavar="PROVIDER/MODEL", help="As Inspect names it. Repeatable.")],
    out: Annotated[Path, typer.Option(help="The folder for the logs and the comparison.")] = Path("bioblind-run"),
    split: Annotated[
        str | None, typer.Option(help="Ask all of this split. By default 3,000 requests, for the clean score first.")
    ] = None,
    config: Annotated[
        list[str] | None, typer.Option(help="Repeatable. By default main, counterfactual and the name test.")
    ] = None,
    items: Items = None,
    likelihood: Annotated[
        bool, typer.Option("--likelihood", help="Rank the labels with a local model, such as hf/gpt2.")
    ] = False,
    temperature: Annotated[float | None, typer.Option(help="From 0 to 2. By default 0, and 1 for Gemini 3.")] = None,
    reasoning_effort: Annotated[
        Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None,
        typer.Option(case_sensitive=False, help="For models that think. By default the provider's own."),
    ] = None,
    system: Annotated[Path | None, typer.Option(metavar="FILE", help="A system message.")] = None,
    tool: Annotated[bool, typer.Option("--tool", help="Force the reply through the dataset's tool.")] = False,
    calculator: Annotated[
        bool, typer.Option("--calculator", help="Offer a tool for arithmetic. The rows are named MODEL+calculator.")
    ] = False,
    repeats: Annotated[int, typer.Option(metavar="N", help="Ask each question N times.")] = 1,
    max_tokens: Annotated[int | None, typer.Option(min=1, help="The longest reply, thinking included.")] = None,
    max_connections: Annotated[int | None, typer.Option(min=1, help="The most requests at once.")] = None,
    base_url: Annotated[str | None, typer.Option(help="The endpoint, as for openai-api/NAME/MODEL.")] = None,
    model_arg: Annotated[
        list[str] | None, typer.Option("--model-arg", "-M", metavar="NAME=VALUE", help="For the provider. Repeatable.")
    ] = None,
    board: Board = None,
    cutoff: Cutoffs = None,
    holdout: Annotated[list[str] | None, typer.Option(metavar="DIR", help=f"{_HOLDOUT_HELP} Repeatable.")] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Ask every prompt again, and reuse no reply.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count the requests, and ask nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Ask models the questions of some releases, and give the scorecard. The same command again resumes."""
    run(
        lambda: bioblind.run(
            release,
            model,
            out,
            split=split,
            configs=config,
            items=items,
            likelihood=likelihood,
            temperature=temperature,
            reasoning_effort=reasoning_effort,
            system=system,
            tool=tool,
            calculator=calculator,
            repeats=repeats,
            max_tokens=max_tokens,
            max_connections=max_connections,
            base_url=base_url,
            model_args=model_arguments(model_arg or []),
            board=board,
            cutoff=cutoff,
            holdout=holdout,
            fresh=fresh,
            dry_run=dry_run,
        ),
        views.run,
        as_json,
        views.document,
    )


@app.command()
def compare(
    release: ReleaseName,
    predictions: PredictionFiles,
    split: SplitName = None,
    items: Items = None,
    out: Annotated[Path, typer.Option(help="The folder for the page, tables and figure.")] = Path(
        "bioblind-comparison"
    ),
    board: Board = None,
    previous: Previous = None,
    cutoff: Cutoffs = None,
    holdout: HeldOut = None,
    as_json: Json = False,
) -> None:
    """Compare several models, named by their logs, their files or a column `model`."""
    run(
        lambda: bioblind.compare(
            release,
            predictions,
            split=split,
            items=items,
            out=out,
            board=board,
            previous=previous,
            cutoff=cutoff,
            holdout=holdout,
        ),
        views.comparison,
        as_json,
        views.document,
    )


@app.command()
def score(
    release: ReleaseName,
    predictions: PredictionFiles,
    split: SplitName = None,
    items: Items = None,
    out: Annotated[Path, typer.Option(help="The folder for scores.json and scores.html.")] = Path("bioblind-scores"),
    advisor_sheet: Annotated[
        Path | None, typer.Option(help="A person's grades, to compare with the advisor's.")
    ] = None,
    previous: Previous = None,
    cutoff: Cutoffs = None,
    holdout: HeldOut = None,
    as_json: Json = False,
) -> None:
    """Score one model against the frozen key: the clean score, the baselines and the name test."""
    run(
        lambda: bioblind.score(
            release,
            predictions,
            split=split,
            items=items,
            out=out,
            advisor_sheet=advisor_sheet,
            previous=previous,
            cutoff=cutoff,
            holdout=holdout,
        ),
        views.scores,
        as_json,
        views.document,
    )


@app.command("lm-eval")
def lm_eval(
    release: ReleaseName,
    out: Annotated[Path, typer.Option(help="The folder for the task files.")],
    split: Annotated[str, typer.Option(help="The split to ask.")] = "test",
    as_json: Json = False,
) -> None:
    """Write task files for lm-evaluation-harness, one for each config."""
    run(lambda: bioblind.lm_eval_tasks(release, out, split=split), views.lm_eval_tasks, as_json)


@app.command()
def probe(
    release: ReleaseName,
    embeddings: Annotated[
        list[Path] | None, typer.Argument(help="Tables, JSON, Parquet or .npz, keyed by symbol or by an id.")
    ] = None,
    probe: Annotated[str, typer.Option(help="ridge, logistic or mlp.")] = "ridge",
    declarations: Annotated[Path | None, typer.Option(help="TOML that says what each file was made from.")] = None,
    controls: Annotated[bool, typer.Option("--controls", help="Add random vectors, frequency and TF-IDF.")] = False,
    embedder: Annotated[
        str | None, typer.Option(metavar="MODEL", help="A sentence-transformers model, to embed the release's texts.")
    ] = None,
    config: Annotated[
        list[str] | None, typer.Option(help="The texts for --embedder and TF-IDF. Repeatable. By default all.")
    ] = None,
    board: Board = None,
    as_json: Json = False,
) -> None:
    """Score and rank gene embeddings on a release of gene-probes."""
    run(
        lambda: bioblind.probe(
            release,
            embeddings or (),
            probe=probe,
            declarations=declarations,
            controls=controls,
            embedder=embedder,
            configs=config,
            board=board,
        ),
        views.probe_scores,
        as_json,
    )
