"""The scorecard: a row for each dataset and model, and a paragraph for each model that can go into a paper."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bioblind import __version__
from bioblind._evaluation.comparing.summary import Table, as_markdown, with_interval
from bioblind._evaluation.scoring.clean import in_words
from bioblind._evaluation.scoring.scores import Scores
from bioblind._io.rendering import for_markdown, render_page
from bioblind._io.writing import write_text

_LEGEND = (
    "Quote the clean score: remembering an item's label cannot help there. The score on public labels may rest on "
    "memory. Figures are in percent or points, with 95% intervals."
)
_TRAINED = {None: "untested", True: "found", False: "not found"}


@dataclass(frozen=True)
class Card:
    table: Table
    notes: list[str]
    """How to read the table, and why a clean score is lacking."""
    paragraphs: dict[str, str]
    """For each model."""

    def write(self, folder: Path, links: Mapping[str, str]) -> None:
        """Write scorecard.md and scorecard.html. `links` has the address of each dataset's page."""
        texts = map(for_markdown, [*self.notes, *self.paragraphs.values()])
        write_text(
            "\n".join(["# Scorecard\n", as_markdown(self.table), *(f"{text}\n" for text in texts)]),
            folder / "scorecard.md",
        )
        write_text(render_page(__package__, "scorecard.html", card=self, links=links), folder / "scorecard.html")


def make_card(rows: Sequence[Scores]) -> Card:
    """Make the scorecard of some models' scores on some datasets."""
    cells = [_cells(scores, is_tested=any(other.holdout for other in rows)) for scores in rows]
    models = dict.fromkeys(scores.model for scores in rows)
    paragraphs = {model: " ".join(_sentences([own for own in rows if own.model == model])) for model in models}
    return Card([list(cells[0]), *(list(row.values()) for row in cells)], [_LEGEND, *_reasons(rows)], paragraphs)


def _cells(scores: Scores, *, is_tested: bool) -> dict[str, str]:
    clean, public, holdout = scores.clean, _on_public_labels(scores), scores.holdout
    is_trained = holdout["trained"] if holdout and holdout["p"] is not None else None
    return {
        "Model": scores.model,
        "Dataset": scores.dataset,
        "Clean score": "none" if clean["accuracy"] is None else with_interval(clean["accuracy"], clean["ci95"]),
        "Lookup to beat": _percent(clean["baseline"]),
        "Public labels": _percent(public),
        "Name adds": with_interval(*_gain_by_the_name(scores), "+"),
        **({"Training on it": _TRAINED[is_trained]} if is_tested else {}),
    }


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"


def _on_public_labels(scores: Scores) -> float | None:
    """Take the accuracy on items like those of the clean score, or else that of `main` where its labels are public."""
    if scores.clean["on_public_labels"] is not None:
        return scores.clean["on_public_labels"]
    is_public = scores.split not in ("recent", "pairs") or scores.clean["basis"] is None
    return scores.configs["main"]["accuracy"] if is_public and "main" in scores.configs else None


def _gain_by_the_name(scores: Scores) -> tuple[float | None, list[float] | None]:
    """Take the name test's gain, or where there is no such test, that of `main` over `counterfactual`."""
    if scores.recall["gap"] is None and (blinded := scores.gaps.get("counterfactual")):
        return blinded["gap"], blinded["ci95"]
    return scores.recall["gap"], scores.recall["ci95"]


def _reasons(rows: Sequence[Scores]) -> list[str]:
    unscored = (scores for scores in rows if scores.clean["accuracy"] is None)
    return list(
        dict.fromkeys(
            f"{scores.dataset}{f', {scores.model}' if scores.clean['basis'] else ''}: {scores.clean['reason']}"
            for scores in unscored
        )
    )


def _sentences(rows: Sequence[Scores]) -> Iterator[str]:
    """Describe one model's results, with all that a reader needs to repeat them."""
    runs = [run for scores in rows for run in scores.runs]
    served = sorted({name for run in runs for name in run.get("served_models") or ()})
    dates = sorted({run["date"] for run in runs if run.get("date")})
    model = rows[0].model + (f" (served as {', '.join(served)})" if served else "")
    asked = f", from replies of {' to '.join(dict.fromkeys([dates[0], dates[-1]]))}" if dates else ""
    yield f"We scored {model} with bioblind {__version__}{asked}."
    for scores in rows:
        yield from _sentences_on_dataset(scores)
    yield "A reply that was refused or not in the stated format counts as wrong."
    tokens = [sum(run.get(kind) or 0 for run in runs) for kind in ("input_tokens", "output_tokens")]
    if any(tokens):
        yield "The replies used {:,} tokens of input and {:,} of output.".format(*tokens)


def _sentences_on_dataset(scores: Scores) -> Iterator[str]:
    sources = f"; {scores.sources}" if scores.sources else ""
    yield f"Dataset: {scores.dataset} {scores.version} (digest {scores.digest[:12]}{sources})."
    yield scores.clean["reason"]
    if scores.holdout:
        yield scores.holdout["reason"]
    if scores.clean["on_public_labels"] is None and _on_public_labels(scores) is not None:
        main = scores.configs["main"]
        yield f"On {scores.n_items:,} items with public labels, which it may remember, it scores {in_words(main)}."
    gain, ends = _gain_by_the_name(scores)
    if gain is not None:
        yield f"Seeing the name adds {with_interval(gain, ends)} points, which may be knowledge or memory."
