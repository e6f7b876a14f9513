"""Cell mixtures: is expression higher in the treated group, once both groups have the same composition?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Annotated, Literal

import polars as pl
from pydantic import Field, JsonValue

from bioblind.authoring import (
    TEST,
    Checks,
    Columns,
    Config,
    Dataset,
    Draft,
    Inputs,
    Method,
    NoOptions,
    Reply,
    Selection,
    Split,
    Strict,
    Tables,
    Task,
    read_template,
)
from bioblind.builders.cell_mixtures.problems import LABELS, Draws, Problem, as_weights, solve
from bioblind.builders.cell_mixtures.templates import (
    BALANCED_TEMPLATES,
    BASIC_TEMPLATES,
    HELD_OUT_FAMILIES,
    balanced_problems,
    basic_problems,
)
from bioblind.builders.shared import bundled_card, bundled_lexicon, bundled_suite

_PROMPT = read_template(__package__)
_FIELDS = {name: pl.col(name) for name in ("cell_types", "references")}

HELD_OUT = Split(
    "held_out",
    "The families `zero_vertex` and `many_types`. Tune a prompt on the other items, and test it on these",
    needs="--families all",
)

MIXTURE_TABLES = Tables(
    configs=[
        Config("main", "main", "Mean expression in each cell type, and the allowed compositions", _FIELDS, _PROMPT),
        Config(
            "verify",
            "variant",
            "The same, with an instruction to check each vertex",
            _FIELDS,
            f"{_PROMPT}\n\n{read_template(__package__, 'verify.txt')}",
        ),
        Config(
            "reordered",
            "variant",
            "`main` with the cell types and their weights in reverse order. The answer is the same",
            {name: pl.col(f"reversed_{name}") for name in _FIELDS},
            _PROMPT,
        ),
    ],
    key=["size", "change", "reference", "percent", "range_low", "range_high"],
)

_LOOKUPS_TITLE = "The accuracy of the best possible lookup, counted on the items that fill it"

_LOOKUPS = {
    "Commonest verdict": [],
    "Reference": ["reference"],
    "Template": ["size", "change"],
    "Both": ["reference", "size", "change"],
}


class Options(Strict):
    seed: int = 0
    repeats: Annotated[int, Field(ge=1, le=10_000)] = 1
    families: Literal["basic", "all"] = "basic"


def draft(inputs: Inputs[NoOptions, Options]) -> Draft:
    items = pl.DataFrame(list(_items(inputs.options)), infer_schema_length=None)
    tables, splits = MIXTURE_TABLES, {TEST: items}
    if inputs.options.families == "all":
        items = items.with_columns(pl.col("change").is_in(HELD_OUT_FAMILIES).alias(HELD_OUT.column))
        tables = replace(tables, splits=[HELD_OUT])
        splits[HELD_OUT.name] = items.filter(HELD_OUT.column)
    return Draft(Selection.of(items), tables, facts={"tables": {_LOOKUPS_TITLE: lookup_table(splits)}})


def _items(options: Options) -> Iterator[dict[str, str | None]]:
    templates = BASIC_TEMPLATES + (BALANCED_TEMPLATES if options.families == "all" else [])
    for (size, change), repeat in product(templates, range(1, options.repeats + 1)):
        group = f"{size}-{change}-{repeat}"
        draw = Draws(f"{options.seed} {group}")
        if (size, change) in BASIC_TEMPLATES:
            problems = basic_problems(size, change, abs(options.seed) + repeat, draw)
        else:
            problems = balanced_problems(size, change, draw)
        for name, problem in problems.items():
            yield {"source_id": f"{group}/{name}", "group": group, "size": size, "change": change, **_keyed(problem)}


def _keyed(problem: Problem) -> dict[str, str | None]:
    key = solve(problem.cell_types, list(map(as_weights, problem.vertices)))
    in_reverse = problem.in_reverse()
    return {
        "label": key.verdict,
        "reference": problem.reference,
        "percent": None if key.percent is None else str(key.percent),
        "range_low": str(key.low),
        "range_high": str(key.high),
        "cell_types": problem.means_text(),
        "references": problem.vertices_text(),
        "reversed_cell_types": in_reverse.means_text(),
        "reversed_references": in_reverse.vertices_text(),
    }


def lookup_table(splits: Mapping[str, pl.DataFrame]) -> list[JsonValue]:
    return [
        {"Split": name, **{title: f"{_best_accuracy(items, columns):.1%}" for title, columns in _LOOKUPS.items()}}
        for name, items in splits.items()
    ]


def _best_accuracy(items: pl.DataFrame, columns: Sequence[str]) -> float:
    """Score the lookup table that is filled in from these very items, which no other can beat."""
    counts = items.group_by(*columns, "label").len()
    commonest = counts.group_by(columns).agg(pl.col("len").max()) if columns else counts.max()
    return int(commonest["len"].sum()) / items.height


DATASET = Dataset(
    name="cell-mixtures",
    task=Task(
        title="Cell mixtures",
        use="Testing whether a model knows when the data do not settle a claim. It is not for training.",
        without_clean_score="Its problems are generated, and a few templates, which a model may know, make them all.",
        biases="A few templates make every item, so a prompt can be tuned to them.",
        labels=list(LABELS),
        reply=Reply(
            answer="verdict",
            required=["standardized_change_percent"],
            details=["standardized_change_percent", "percentage_range"],
        ),
        columns=Columns(slices=["size", "change", "reference"]),
        measure="percentages",
    ),
    method=Method(sources=[], draft=draft, policy=NoOptions(), options=Options),
    checks=Checks(
        lexicon=bundled_lexicon("cell-mixtures.txt"),
        questions=bundled_suite("cell-mixtures.questions.json"),
        answers=bundled_suite("cell-mixtures.answers.json"),
        legitimate={
            "cell_types": "The means are the problem itself. In a basic template the three items of a draw share "
            "them, and unless the change is mixed they share the verdict too."
        },
        baselines=["reference"],
    ),
    card=bundled_card("cell-mixtures.md"),
)
