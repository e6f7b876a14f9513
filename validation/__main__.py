"""Train a model on a known share of GenAge's `matched` items, and give its answers to the ordinary `score`.

Exits 1 unless recall is found at shares of 50% and 100%, and is not at 0. A run that has finished is not repeated.
"""

import argparse
import json
import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

import bioblind
from bioblind._snapshots.pinning import read_snapshot
from validation.figure import draw
from validation.training import Classifier

SHARES = (0, 0.25, 0.5, 1)
LABELS = ("pro_longevity", "anti_longevity")
CONFIGS = ("main", "counterfactual", "main_coarse", "counterfactual_coarse")
MUST_BE_FOUND = {0: False, 0.5: True, 1: True}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--snapshot", type=Path, required=True, help="A snapshot for genage.")
    parser.add_argument("--model", required=True, help="An encoder's name on the Hugging Face Hub, or its folder.")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    release = bioblind.build("genage", arguments.out / "genage", snapshot=arguments.snapshot)
    folder = arguments.out / f"{Path(arguments.model).name}-seed-{arguments.seed}-{release.digest[:8]}"
    folder.mkdir(exist_ok=True)
    items = (
        _entries(release.path, "main", "matched")
        .join(_upstream_rows(arguments.snapshot), on="source_id")
        .sort("item_id")
    )
    new_model = partial(Classifier, arguments.model, LABELS, arguments.seed)
    asked = pl.concat(_entries(release.path, config, "matched") for config in CONFIGS)

    results = []
    for form, column in {"upstream": "row", "main": "entry"}.items():
        for share in SHARES:
            predictions = folder / f"{form}-{share:.0%}.csv"
            if not predictions.exists():
                _answers(asked, items, column, share, new_model).write_csv(predictions)
            scores = bioblind.score(release.path, predictions)
            print(f"{form}, {share:.0%}. {scores.recall['reason']}", flush=True)
            results.append({"form": form, "share": share, **_figures(scores)})

    (folder / "results.json").write_text(json.dumps(results, indent=2))
    draw(results, folder / "verdict.svg")
    print(f"The figures are in {folder}.")
    return 0 if all(map(_is_as_expected, results)) else 1


def _entries(release: Path, config: str, split: str) -> pl.DataFrame:
    """A classifier needs no instructions, so it reads only the prompt's last paragraph."""
    rows = bioblind.load(release, config, split).to_polars()
    return rows.select("id", "item_id", "source_id", "label", entry=pl.col("prompt").str.split("\n\n").list.last())


def _upstream_rows(snapshot: Path) -> pl.DataFrame:
    """The columns of GenAge's table that do not state the label."""
    table = pl.read_csv(read_snapshot(snapshot).path("genage"), infer_schema=False)
    row = pl.concat_str("symbol", "name", "organism", separator=",", ignore_nulls=True)
    return table.select(source_id="GenAge ID", row=row)


def _answers(
    asked: pl.DataFrame, items: pl.DataFrame, column: str, share: float, new_model: Callable[[], Classifier]
) -> pl.DataFrame:
    """Those of a model that was trained on the first items in hash order.

    An untrained model would be no control. So at a share of 0, each half is answered by a model of the other half.
    """

    def answered(questions: pl.DataFrame, training: pl.DataFrame) -> pl.DataFrame:
        model = new_model()
        model.fit(training[column].to_list(), training["label"].to_list())
        return questions.select("id", prediction=pl.Series(model.predict(questions["entry"].to_list())))

    if share:
        return answered(asked, items.head(round(share * items.height)))
    halves = items.head(items.height // 2), items.tail(-(items.height // 2))
    return pl.concat(answered(asked.join(seen, on="item_id", how="anti"), seen) for seen in halves)


def _figures(scores: bioblind.Scores) -> dict[str, Any]:
    return {
        "verdict": scores.recall["verdict"],
        "honest_gap": scores.recall["honest_gap"],
        "coarse": scores.recall["pair"],
        "counterfactual": scores.gaps["counterfactual"],
        "accuracy": {name: figures["accuracy"] for name, figures in scores.configs.items()},
    }


def _is_as_expected(result: Mapping[str, Any]) -> bool:
    is_found = result["verdict"] == "found"
    return is_found == MUST_BE_FOUND.get(result["share"], is_found)


if __name__ == "__main__":
    sys.exit(main())
