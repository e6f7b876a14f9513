"""Measuring one config of a release, from the rows that it publishes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce

import polars as pl

from bioblind._dataset import FAMILY, TEST, each_name
from bioblind._dataset.declaration import HIDES_THE_GENE
from bioblind._dataset.task import Task
from bioblind._release.manifest import ConfigRecord, Manifest
from bioblind._release.reader import Release
from bioblind.qc.blinding import Sharing, most_right
from bioblind.qc.inspection import inspect
from bioblind.qc.leaks.scan import FINDINGS_SCHEMA, GENE, Scanner
from bioblind.qc.published import POSITION, PROMPT_REMAINDER, SAMPLE, View, beside, read_questions, shown_columns
from bioblind.qc.report.records import ConfigReport, Score
from bioblind.qc.shortcuts import overlap
from bioblind.qc.shortcuts.baselines import config_baselines
from bioblind.qc.shortcuts.scores import AnswerKey
from bioblind.qc.shortcuts.search import MOST_ITEMS, mask_controls


@dataclass(frozen=True)
class ConfigAudit:
    """What was measured in one config. Each mapping has an entry for each split to which it applies."""

    report: ConfigReport
    findings: pl.DataFrame
    fields: list[str]
    null_prompts: int
    most_right: int
    """How many items of `test` a perfect memoriser gets right."""
    split_families: int | None
    """How many families have more than one prompt. None where they need not share one."""
    baselines: dict[str, dict[str, Score]]
    mask_controls: dict[str, dict[str, Score]]
    sharing: dict[str, Sharing]
    searched: View
    """The rows that retrieval needs."""


def audit_config(release: Release, name: str, key: pl.DataFrame, scanner: Scanner, searched: pl.Series) -> ConfigAudit:
    """Scan a config and score its shortcuts. `key` has `GENE`, and `searched` lists the items to keep for retrieval."""
    manifest, config = release.manifest, release.manifest.configs[name]
    tables = {split: read_questions(release, name, split) for split in manifest.splits}
    findings = pl.concat(_findings(tables, config, key, scanner)).with_columns(config=pl.lit(name))

    views = {split: View.of(rows, key) for split, rows in tables.items()}
    test, sample = views[TEST], SAMPLE if manifest.task.labels else 0
    views = {split: view for split, view in views.items() if view.items.height}
    report = inspect(test.items, test.texts, test.texts.columns, findings, purpose=config.purpose, sample=sample)

    if config.asked_where:
        asked = {split: view.among(release.asked_items(name, split)) for split, view in views.items()}
        views = {split: view for split, view in asked.items() if view.items.height}
    sharing = {}
    if config.purpose == "blinded" and TEST in views:
        report = report.model_copy(update={"singled_out": _share_singled_out(test, config, manifest.task)})
        prompts = {split: _hashed_prompts(view, tables[split]) for split, view in views.items()}
        sharing = {split: Sharing.of(items, prompts[TEST]) for split, items in prompts.items()}
    return ConfigAudit(
        report=report,
        findings=findings,
        fields=test.texts.columns,
        null_prompts=sum(rows[PROMPT_REMAINDER].null_count() for rows in tables.values()),
        most_right=most_right(_hashed_prompts(test, tables[TEST])),
        split_families=_split_families(test) if config.crowd and FAMILY in key else None,
        baselines=_baselines(views, manifest, None if config.asked_where else report),
        mask_controls=_mask_controls(manifest, name, views),
        sharing=sharing,
        searched=test.among(searched),
    )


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
                blinded=config.purpose in HIDES_THE_GENE,
                full_names=config.hides_full_name,
            )


def _not_among(rows: pl.DataFrame, scanned: pl.DataFrame) -> pl.DataFrame:
    """Leave out the rows that were scanned already. Other splits should only repeat rows of `test`."""
    same_items = scanned.filter(pl.col("item_id").is_in(rows["item_id"].implode()))
    return rows.filter(~rows.hash_rows().is_in(same_items.hash_rows().implode()))


def _share_singled_out(view: View, config: ConfigRecord, task: Task) -> float:
    """Measure how many items have evidence that no other gene has. Options and swapped-in symbols are no evidence."""
    evidence = view.texts.drop(task.columns.choices or [])
    if task.columns.swapped_gene:
        swapped = [name for name in config.swapped_fields if name in evidence]
        donors = each_name(pl.lit(view.items[task.columns.swapped_gene]), len(task.masks))
        for donor, mask in zip(donors, task.masks, strict=True):
            evidence = evidence.with_columns(pl.col(name).str.split(donor).list.join(mask) for name in swapped)
    return overlap.singled_out(view.items[GENE], evidence.hash_rows())


def _split_families(view: View) -> int:
    prompts = view.items.select(FAMILY, prompt=view.texts.hash_rows()).drop_nulls().unique()
    return prompts.filter(pl.col(FAMILY).is_duplicated())[FAMILY].n_unique()


def _hashed_prompts(view: View, questions: pl.DataFrame) -> pl.DataFrame:
    """Hash each written prompt, which is its fields and whatever differs from its template."""
    remainders = questions[PROMPT_REMAINDER].gather(view.items[POSITION])
    return view.items.select(pl.col(GENE, "label").hash(), prompt=view.texts.with_columns(remainders).hash_rows())


def _mask_controls(manifest: Manifest, config: str, views: Mapping[str, View]) -> dict[str, dict[str, Score]]:
    """Score the masks of the first blinded config, which has both kinds."""
    if config != manifest.headline_configs[-1] or not manifest.task.labels:
        return {}
    samples = {split: view.head(MOST_ITEMS) for split, view in views.items()}
    return {
        split: mask_controls(
            sample.texts, AnswerKey.of(sample.items["label"], sample.items["group"]), manifest.task.masks
        )
        for split, sample in samples.items()
    }


def _baselines(
    views: Mapping[str, View], manifest: Manifest, inspected: ConfigReport | None
) -> dict[str, dict[str, Score]]:
    if not manifest.task.labels:
        return {}
    # The inspection of `test` leaves out rare classes, and then its shortcuts had an easier task than a model.
    known = {}
    if inspected and TEST in views and sum(inspected.scored_classes.values()) == min(SAMPLE, views[TEST].items.height):
        known = {TEST: inspected.shortcuts}
    return {split: config_baselines(view, manifest, known.get(split)) for split, view in views.items()}
