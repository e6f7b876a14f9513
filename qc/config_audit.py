"""Checking one config of a release, from the rows that it publishes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial, reduce

import polars as pl
import pyarrow as pa

from bioblind._core.backlog import Backlog, Pending
from bioblind._dataset.conventions import GENE_MASK, TEST
from bioblind._dataset.rules import Rules
from bioblind._dataset.task import Task
from bioblind._release.manifest import ConfigRecord, Manifest
from bioblind._release.reader import Release
from bioblind.expectations.runner import SuiteResult, validate_questions
from bioblind.qc import gate
from bioblind.qc.blinding.controls import Sharing
from bioblind.qc.inspection import inspect
from bioblind.qc.leaks.scan import FINDINGS_SCHEMA, GENE, Scanner
from bioblind.qc.published import (
    POSITION,
    PROMPT_REMAINDER,
    SAMPLE,
    Strays,
    View,
    beside,
    read_questions,
    shown_columns,
)
from bioblind.qc.report.records import ConfigReport, Score
from bioblind.qc.shortcuts import overlap
from bioblind.qc.shortcuts.mask_controls import MOST_ITEMS, mask_controls, mask_kind
from bioblind.qc.shortcuts.scores import AnswerKey
from bioblind.qc.shortcuts.splits import config_baselines

_TOO_MANY_ROWS_TO_QUEUE = 50_000


@dataclass(frozen=True)
class Key:
    rows: pl.DataFrame
    """The columns of `test` that the checks need, with `GENE`."""
    item_ids: Mapping[str, pl.Series]
    """Each split's, in the key's order."""


@dataclass(frozen=True)
class ConfigAudit:
    report: ConfigReport
    findings: pl.DataFrame
    suites: Pending[list[SuiteResult]]
    failures: list[str]
    baselines: dict[str, Pending[dict[str, Score]]]
    """For each split."""
    sharing: dict[str, Sharing]
    """For each split of a blinded config."""
    mask_controls: dict[str, dict[str, Score]]
    """For each split."""
    searched: View
    """The rows that retrieval needs."""


def audit_config(
    release: Release,
    name: str,
    strays: Mapping[str, Strays],
    key: Key,
    scanner: Scanner,
    searched: pl.Series,
    backlog: Backlog,
) -> ConfigAudit:
    """`strays` has each split's. `searched` has the items to keep for retrieval."""
    manifest, config = release.manifest, release.manifest.configs[name]
    tables = {split: read_questions(release, name, split, strays[split]) for split in manifest.splits}
    suites = backlog.queued(partial(_suite_results, manifest, name, tables, key.item_ids))
    findings = pl.concat(_findings(tables, config, key.rows, scanner)).with_columns(config=pl.lit(name))

    views = {split: View.of(rows, key.rows) for split, rows in tables.items()}
    test, sample = views[TEST], SAMPLE if manifest.task.labels else 0
    views = {split: view for split, view in views.items() if view.items.height}
    report = inspect(test.items, test.texts, test.texts.columns, findings, purpose=config.purpose, sample=sample)
    gated = [field for field in test.texts.columns if field not in manifest.checks.legitimate]
    failures: list[str] = []
    if config.purpose != "leaky_control":
        failures += gate.giveaway_failures(name, report.shortcuts, gated, report.scored_classes)

    sharing = {}
    if config.purpose == "blinded" and TEST in views:
        columns = manifest.task.columns
        evidence = _without_swaps(test, config, columns.swapped_gene).drop(columns.choices or [])
        report = report.model_copy(update={"singled_out": overlap.singled_out(test.items[GENE], evidence.hash_rows())})
        prompts = {split: _prompts(view, tables[split]) for split, view in views.items()}
        sharing = {split: Sharing.of(items, prompts[TEST]) for split, items in prompts.items()}
        failures += gate.crowd_failures(name, sharing[TEST].fewest_genes, config.crowd)

    controls = _mask_controls(manifest, name, views)
    for split, found in controls.items():
        is_matched = bool(manifest.matched_on(split))
        binding = {
            c: score for c, score in found.items() if is_matched or mask_kind(c) not in manifest.checks.legitimate
        }
        failures += gate.mask_failures(f"{name}/{split}", binding, with_remedy=True)

    baselines = _baselines(views, manifest.task, report, backlog) if manifest.task.labels else {}
    if tables[TEST].height > _TOO_MANY_ROWS_TO_QUEUE:
        suites()  # until then, the rows stay in memory
        pa.default_memory_pool().release_unused()
    return ConfigAudit(report, findings, suites, failures, baselines, sharing, controls, test.among(searched))


def _findings(
    tables: Mapping[str, pl.DataFrame], config: ConfigRecord, key: pl.DataFrame, scanner: Scanner
) -> Iterator[pl.DataFrame]:
    yield FINDINGS_SCHEMA.to_frame()
    if config.purpose == "leaky_control":
        return
    scanned: list[pl.DataFrame] = []
    for rows in tables.values():
        new = reduce(_not_among, scanned, rows)
        if new.height:
            scanned.append(new)
            yield scanner.scan(
                beside(new, key.select("item_id", GENE)),
                [*shown_columns(rows), PROMPT_REMAINDER],
                blinded=config.purpose == "blinded",
                full_names=config.hides_full_name,
            )


def _not_among(rows: pl.DataFrame, scanned: pl.DataFrame) -> pl.DataFrame:
    """Other splits should only repeat rows of `test`, and those need no second scan."""
    same_items = scanned.filter(pl.col("item_id").is_in(rows["item_id"].implode()))
    return rows.filter(~rows.hash_rows().is_in(same_items.hash_rows().implode()))


def _suite_results(
    manifest: Manifest, config: str, tables: Mapping[str, pl.DataFrame], key_ids: Mapping[str, pl.Series]
) -> list[SuiteResult]:
    return [
        validate_questions(manifest.checks.questions, config, split, rows.drop(PROMPT_REMAINDER), key_ids[split])
        for split, rows in tables.items()
    ]


def _prompts(view: View, questions: pl.DataFrame) -> pl.DataFrame:
    """As hashes. A written prompt is its fields, and whatever differs from its template."""
    remainders = questions[PROMPT_REMAINDER].gather(view.items[POSITION])
    return view.items.select(pl.col(GENE, "label").hash(), prompt=view.texts.with_columns(remainders).hash_rows())


def _mask_controls(manifest: Manifest, config: str, views: Mapping[str, View]) -> dict[str, dict[str, Score]]:
    """The first blinded config has both kinds of mask."""
    if config != manifest.headline_configs[-1] or not manifest.task.labels or not Rules.of(manifest.rules).checks_masks:
        return {}
    samples = {split: view.head(MOST_ITEMS) for split, view in views.items()}
    return {
        split: mask_controls(sample.texts, AnswerKey.of(sample.items["label"], sample.items["group"]))
        for split, sample in samples.items()
    }


def _baselines(
    views: Mapping[str, View], task: Task, inspected: ConfigReport, backlog: Backlog
) -> dict[str, Pending[dict[str, Score]]]:
    # The inspection of `test` leaves out rare classes, and then its shortcuts had an easier task than a model.
    is_known = TEST in views and sum(inspected.scored_classes.values()) == min(SAMPLE, views[TEST].items.height)
    return config_baselines(views, task, {TEST: inspected.shortcuts} if is_known else {}, backlog)


def _without_swaps(view: View, config: ConfigRecord, swapped_gene: str | None) -> pl.DataFrame:
    """Each gene has its own donor, which would single it out although it says nothing about it."""
    if swapped_gene is None:
        return view.texts
    donor = pl.lit(view.items[swapped_gene])
    swapped = [name for name in config.swapped_fields if name in view.texts]
    return view.texts.with_columns(pl.col(name).str.split(donor).list.join(GENE_MASK) for name in swapped)
