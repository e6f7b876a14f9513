"""The benchmarks on other people's tables. Every table here is invented."""

import random
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from measure import Figure, Usage, bioblind

RECIPE = """name = "bench"
question = "Does it glow?"
gene = "gene"
label = "label"
text = ["text"]
aliases = []
redact = ["luminous"]
match_on = ["tissue"]
"""
WORDS = [
    first + second + third
    for first in "bdfgklmnprstvz"
    for second in ("ar", "el", "ix", "or", "un")
    for third in "adkos"
]


def sentence(draw: random.Random, words: int) -> str:
    return " ".join(draw.choices(WORDS, k=words))


def recipe(scratch: Path) -> Iterator[Figure]:
    def build(rows: int) -> Usage:
        draw = random.Random(0)
        table = (
            (f"ZQ{n}", draw.choice("ab"), f"ZQ{n} {sentence(draw, 25)}. It is luminous. {sentence(draw, 30)}.", n % 20)
            for n in range(rows)
        )
        pl.DataFrame(list(table), ["gene", "label", "text", "tissue"], orient="row").write_csv(scratch / "table.csv")
        return bioblind(
            "build", scratch / "recipe.toml", "--source", f"table={scratch}/table.csv", "--out", scratch / "out"
        )

    (scratch / "recipe.toml").write_text(RECIPE)
    tenth, full = build(10_000), build(100_000)
    yield Figure("Recipe of 100,000 rows", full.seconds, "s")
    yield Figure("Recipe, against a tenth of the rows", full.seconds / tenth.seconds, "x", 11)
    yield Figure("Recipe, peak memory", full.mebibytes, "MiB", 1536)


def audit(scratch: Path) -> Iterator[Figure]:
    draw = random.Random(0)

    def audited(texts: list[str], classes: int) -> Usage:
        labels = [f"class{draw.randrange(classes)}" for _ in texts]
        pl.DataFrame({"text": texts, "label": labels}).write_csv(scratch / "table.csv")
        return bioblind("audit", scratch / "table.csv", "--text", "text", "--label", "label", "--out", scratch / "out")

    short, long = (audited(["".join(draw.choices("ACGT", k=size)) for _ in range(50)], 2) for size in (100_000, 10**6))
    yield Figure("Audit of 50 rows of 100 kB", short.seconds, "s")
    yield Figure("Audit of cells ten times as long, against that", long.seconds / short.seconds, "x", 11)

    def prose(rows: int) -> list[str]:
        return [" ".join(draw.choice(WORDS) + draw.choice(WORDS) for _ in range(15)) for _ in range(rows)]

    small, large = audited(prose(50_000), 100), audited(prose(500_000), 100)
    yield Figure("Audit of 7 MB in 100 classes", small.seconds, "s")
    yield Figure("Audit of 7 MB in 100 classes, peak memory", small.mebibytes, "MiB", 768)
    yield Figure("Audit of ten times the rows, against that", large.seconds / small.seconds, "x", 11)
    yield Figure("Audit of ten times the rows, peak memory", large.mebibytes, "MiB", 2048)


def false_alarms(scratch: Path) -> Iterator[Figure]:
    from bioblind import audit_table

    draw, failed = random.Random(0), 0
    for _ in range(1000):
        count, rows = draw.randint(2, 10), []
        for _ in range(draw.randint(20, 300)):
            options = [sentence(draw, draw.randint(1, 6)) + draw.choice(["", "", "."]) for _ in range(count)]
            rows.append((sentence(draw, 12), options, "ABCDEFGHIJ"[draw.randrange(count)]))
        pl.DataFrame(rows, ["text", "options", "label"], orient="row").write_parquet(scratch / "table")
        failed += not audit_table(scratch / "table", scratch, text="text", label="label", choices="options").passed
    yield Figure("Of 1,000 random multiple-choice tables, failed", failed, "tables", 10)
