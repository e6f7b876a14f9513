"""Measuring one config of a release, from the rows that it publishes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce

import polars as pl

from bioblind._core.hashing import text_hash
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
from bioblind.qc.shortcuts.baselines import text_heuristics, trained_baselines
from bioblind.qc.shortcuts.phrases import telling_phrases, without_phrases
from bioblind.qc.shortcuts.scores import AnswerKey
from bioblind.qc.shortcuts.search import MOST_ITEMS, mask_controls, whole_entries


@dataclass(frozen=True)
class ConfigAudit:
    """What was measured in one config. Each mapping has an entry for each split to which it applies."""

    report: ConfigReport
    findings: pl.DataFrame
    null_prompts: int
    most_right: int
    """How many items of `test` a perfect memoriser gets right, in `main` and in the name test's last step."""
    split_families: int | None
    """How many families have more than one prompt. None where they need not share one."""
    baselines: dict[str, dict[str, Score]]
    mask_controls: dict[str, dict[str, Score]]
    telling_phrases: dict[str, str] | None
    """Each phrase that nearly always goes with one label. None where they were not looked for."""
    sharing: dict[str, Sharing]
    step: pl.DataFrame | None
    """In a step of the name test, hashes of each item's `identity` and `evidence`, and whether it `is_asked`."""
    searched: View
    """The rows that retrieval needs."""


def audit_config(
    release: Release, name: str, key: pl.DataFrame, scanner: Scanner, searched: pl.Series, *, is_fresh: bool
) -> ConfigAudit:
    """Scan a config and score its shortcuts. `key` has `GENE`, and `searched` lists the items to keep for retrieval.

    Every config gets every check. Only those that `run` asks by default also get baselines for each split.
    """
    manifest, config, task = release.manifest, release.manifest.configs[name], release.manifest.task
    tables = {split: read_questions(release, name, split, is_fresh=is_fresh) for split in manifest.splits}
    findings = pl.concat(_findings(tables, config, key, scanner)).with_columns(config=pl.lit(name))

    views = {split: View.of(rows, key) for split, rows in tables.items()}
    test, sample = views[TEST], SAMPLE if task.labels else 0
    report = inspect(test.items, test.texts, test.texts.columns, findings, purpose=config.purpose, sample=sample)
    if config.purpose == "blinded" and test.items.height:
        report = report.model_copy(update={"singled_out": _share_singled_out(test, config, task)})
    if config.asked_where:
        views = {split: view.among(release.asked_items(name, split)) for split, view in views.items()}
    views = {split: view for split, view in views.items() if view.items.height}

    is_asked, sharing, baselines = name in manifest.default_configs, {}, {}
    if config.purpose == "blinded" and TEST in views and (is_asked or config.crowd):
        prompts = {split: _hashed_prompts(views[split], tables[split]) for split in views}
        sharing = {
            split: Sharing.of(prompts[split], prompts[TEST])
            for split in {TEST, manifest.recommended_split} & set(views)
        }
    if task.labels and is_asked:
        baselines = _baselines(views, manifest, report)
    elif task.labels and TEST in views:
        baselines = {TEST: text_heuristics(views[TEST], task, manifest.checks.evidence_phrases)}
    is_compared = name in (manifest.main_config, manifest.step_configs.get("own_name"))
    return ConfigAudit(
        report=report,
        findings=findings,
        null_prompts=sum(rows[PROMPT_REMAINDER].null_count() for rows in tables.values()),
        most_right=most_right(_hashed_prompts(test, tables[TEST])) if is_compared else 0,
        split_families=_split_families(test) if config.crowd and FAMILY in key else None,
        baselines=baselines,
        mask_controls=_mask_controls(manifest, name, views),
        telling_phrases=_telling_phrases(manifest, name, test),
        sharing=sharing,
        step=_step(release, name, test, tables[TEST]) if name in manifest.step_configs.values() else None,
        searched=test.among(searched if is_asked else searched.clear()),
    )


def _step(release: Release, config: str, view: View, questions: pl.DataFrame) -> pl.DataFrame | None:
    """Hash what a step shows of each item's identity, and all the rest. None if no step says what its identity is."""
    manifest = release.manifest
    declared = {field for name in manifest.step_configs.values() for field in manifest.configs[name].identity}
    if not (identity := sorted(declared & set(view.texts.columns))):
        return None
    remainders = questions[PROMPT_REMAINDER].gather(view.items[POSITION])
    evidence = view.texts.select(sorted(set(view.texts.columns) - declared)).with_columns(
        remainders, pl.lit(text_hash(manifest.configs[config].prompt or "")).alias("its template")
    )
    is_asked = pl.col("item_id").is_in(release.asked_items(config).implode())
    return view.items.select(
        pl.col("item_id").hash(),
        identity=view.texts[identity].hash_rows(),
        evidence=evidence.hash_rows(),
        is_asked=is_asked,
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


def _telling_phrases(manifest: Manifest, config: str, view: View) -> dict[str, str] | None:
    evidence = manifest.checks.evidence_phrases
    if evidence is None or config != manifest.main_config:
        return None
    sample = view.head(SAMPLE)
    return telling_phrases(without_phrases(whole_entries(sample.texts, sample.texts.columns), evidence), sample.items)


def _baselines(views: Mapping[str, View], manifest: Manifest, inspected: ConfigReport) -> dict[str, dict[str, Score]]:
    task, evidence = manifest.task, manifest.checks.evidence_phrases
    # The inspection of `test` may have had other items or fewer classes, and so an easier task than a model.
    scored = sum(inspected.scored_classes.values())
    known = {TEST: inspected.shortcuts} if TEST in views and scored == min(SAMPLE, views[TEST].items.height) else {}
    return {
        split: trained_baselines(view, task, known.get(split)) | text_heuristics(view, task, evidence)
        for split, view in views.items()
    }
