"""The demo: every dataset from its synthetic sample, and a scorecard of two invented models."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import polars as pl

from bioblind._commands.build import Build, build
from bioblind._commands.compare import Comparison, compare
from bioblind._core.hashing import hashed
from bioblind._core.progress import log
from bioblind._dataset import ANSWERS, PAIRS
from bioblind._release.reader import Release
from bioblind._snapshots.pinning import PathArgument
from bioblind.builders import DATASETS, package_of

SCORED = "clingen"


class Demo(list[Build]):
    """A `Build` for each dataset."""

    comparison: Comparison
    """Of two invented models on the evidence pairs."""


def demo(out: PathArgument = "bioblind-demo") -> Demo:
    """Build each dataset from its synthetic sample, and score two invented models. It needs no network.

    Args:
        out: The folder that gets a subfolder for each dataset, and `scores`.
    """
    result = Demo()
    for name in DATASETS:
        log.info("Building %s from its sample", name)
        with _silenced():  # a sample is too small for some configs and splits, which its card says
            result.append(build(name, Path(out) / name, snapshot=sample_of(name)))
    release = Path(out) / SCORED
    result.comparison = compare(release, _invented_replies(Release.open(release)), out=Path(out) / "scores")
    return result


def sample_of(dataset: str) -> Path | None:
    """Find a dataset's bundled sample. None if it reads no source."""
    folder = Path(str(files(package_of(dataset)) / "sample"))
    return folder if folder.is_dir() else None


def _invented_replies(release: Release) -> dict[str, pl.DataFrame]:
    """Invent a model that weighs the evidence and sometimes slips, and one that recalls a named variant's class."""
    key = release.rows(ANSWERS, PAIRS)
    rows = pl.concat(
        release.rows(config, PAIRS, ["id", "item_id"]).with_columns(is_named=config == "main").join(key, on="item_id")
        for config in ("main", "counterfactual")
    )
    uncertain = pl.lit(release.manifest.task.reply.undecided)
    other_half = pl.when(pl.col("label") == uncertain).then("recorded_label").otherwise(uncertain)
    slips = hashed("slip", "item_id").str.starts_with("0")  # one in sixteen
    answers = {
        "reasoner": pl.when(slips).then(other_half).otherwise("label"),
        "memoriser": pl.when("is_named").then("recorded_label").otherwise(uncertain),
    }
    return {model: rows.select("id", prediction=answer) for model, answer in answers.items()}


@contextmanager
def _silenced() -> Iterator[None]:
    def is_error(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.ERROR

    log.addFilter(is_error)
    try:
        yield
    finally:
        log.removeFilter(is_error)
