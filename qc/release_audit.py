"""Checking a release afresh, from the rows that it publishes."""

from collections.abc import Iterator, Mapping
from functools import partial

import polars as pl

from bioblind._core.backlog import Backlog
from bioblind._core.partner import PARTNER
from bioblind._core.sharing import prepare_to_share
from bioblind._core.threads import both, in_background, made_ahead, single_threaded_algebra
from bioblind._dataset.conventions import ANSWERS, TEST
from bioblind._dataset.rules import Rules
from bioblind._dataset.task import Checks, Task
from bioblind._release.reader import Release
from bioblind.expectations.library import load as load_expectations
from bioblind.expectations.runner import SuiteResult, validate_answers
from bioblind.qc import gate
from bioblind.qc.blinding.controls import searched_items
from bioblind.qc.blinding.meaning import how_to_test_recall
from bioblind.qc.blinding_audit import blinding_of, search_outcomes
from bioblind.qc.config_audit import ConfigAudit, Key, audit_config
from bioblind.qc.inspection import best_first, class_counts, leaks_of
from bioblind.qc.leaks.lexicon import Lexicon
from bioblind.qc.leaks.scan import GENE, Scanner
from bioblind.qc.published import Strays, beside, stray_prompts
from bioblind.qc.report.examples import before_and_after
from bioblind.qc.report.records import Blinding, Report, SplitReport
from bioblind.qc.shortcuts import splits


def scanner_for(names: pl.DataFrame, task: Task, checks: Checks, rules: Rules) -> Scanner:
    return Scanner(names, Lexicon.parse(checks.lexicon), task.columns.choices, rules)


def start_loading() -> None:
    """The partner's libraries then load beside other work."""
    PARTNER.prepare(load_expectations)
    for module in (splits.__name__, "scipy.sparse", "scipy.special"):
        prepare_to_share(module)


@single_threaded_algebra()
def audit_release(release: Release, scanner: Scanner) -> Report:
    start_loading()
    manifest, key = release.manifest, _key_of(release)
    members = {split: item_ids.sort() for split, item_ids in key.item_ids.items()}
    queries, searched = searched_items(members)

    with Backlog() as backlog:
        key_suites = backlog.queued(partial(_key_suites, release))
        shared_by_configs = in_background(lambda: {split: _split_report(release, split) for split in members})
        configs = {}
        for name, strays in made_ahead(_stray_prompts_of_configs(release)):
            is_blinded = manifest.configs[name].purpose == "blinded"  # its rows are looked for, but never among
            kept = queries if is_blinded else searched
            configs[name] = audit_config(release, name, strays, key, scanner, kept, backlog)
        found, _ = both(partial(search_outcomes, manifest, configs, queries), backlog.help_out)
        suites = [*(suite for config in configs.values() for suite in config.suites()), *key_suites()]

    blinding = blinding_of(manifest, configs, found, members)
    split_reports = {
        split: _completed(report, split, configs, manifest.main_config, blinding[split])
        for split, report in shared_by_configs.result().items()
    }
    leaks = leaks_of(pl.concat(config.findings for config in configs.values()), examples=1000)
    failures = [*gate.leak_failures(leaks), *_failures(split_reports, configs, suites)]
    return Report(
        title=manifest.title,
        digest=manifest.digest,
        passed=not failures,
        failures=failures,
        unchecked=[] if manifest.checks.lexicon else ["Label language was not checked: the dataset has no lexicon."],
        recall_test=how_to_test_recall(manifest) if blinding[TEST] and manifest.task.labels else None,
        recommended_split=manifest.recommended_split,
        items=manifest.splits[TEST],
        leaks=leaks,
        shortcuts=split_reports[TEST].shortcuts,
        legitimate=manifest.checks.legitimate,
        splits=split_reports,
        configs={name: config.report for name, config in configs.items()},
        funnel=manifest.funnel,
        tables=manifest.facts.get("tables", {}),  # type: ignore[arg-type]
        examples=before_and_after(release),
        suites=suites,
    )


def _key_of(release: Release) -> Key:
    columns = release.manifest.task.columns
    gene = columns.gene or "item_id"
    needed = {"item_id", "label", "group", gene, *filter(None, [columns.swapped_gene])}
    rows = release.rows(ANSWERS, TEST, sorted(needed)).with_columns(pl.col(gene).alias(GENE))
    subsets = {split: release.rows(ANSWERS, split, ["item_id"]) for split in release.manifest.splits if split != TEST}
    return Key(rows, {split: subsets.get(split, rows)["item_id"] for split in release.manifest.splits})


def _stray_prompts_of_configs(release: Release) -> Iterator[tuple[str, dict[str, Strays]]]:
    for name in release.manifest.question_configs:
        yield name, {split: stray_prompts(release, name, split) for split in release.manifest.splits}


def _key_suites(release: Release) -> list[SuiteResult]:
    own = release.manifest.checks.answers
    sizes = release.manifest.splits
    return [validate_answers(own, split, release.rows(ANSWERS, split), size) for split, size in sizes.items()]


def _split_report(release: Release, split: str) -> SplitReport:
    manifest, key = release.manifest, release.rows(ANSWERS, split, ["item_id", "label"])
    asked = release.rows(manifest.main_config, split, ["item_id"])
    if not manifest.task.labels or beside(asked, key).is_empty():
        return SplitReport(items=key.height, classes={}, shortcuts={}, controls={})
    return SplitReport(
        items=key.height,
        classes=class_counts(key["label"], manifest.task.labels),
        shortcuts=splits.declared_baselines(release, split),
        controls=splits.controls(release, split),
        mix=splits.matched_mix(release, split),
    )


def _completed(
    report: SplitReport, split: str, configs: Mapping[str, ConfigAudit], main: str, blinding: dict[str, Blinding]
) -> SplitReport:
    """The split's report with what the configs add to it."""
    baselines = {
        name: best_first(config.baselines[split]() | report.shortcuts)
        for name, config in configs.items()
        if split in config.baselines
    }
    shortcuts = baselines.get(main, report.shortcuts)
    masks = {name: score for config in configs.values() for name, score in config.mask_controls.get(split, {}).items()}
    return report.model_copy(
        update={"shortcuts": shortcuts, "mask_controls": masks, "baselines": baselines, "blinding": blinding}
    )


def _failures(
    split_reports: Mapping[str, SplitReport], configs: Mapping[str, ConfigAudit], suites: list[SuiteResult]
) -> Iterator[str]:
    for split, report in split_reports.items():
        yield from gate.control_failures(split, report.controls)
    for config in configs.values():
        yield from config.failures
    for suite in suites:
        yield from (f"{suite.config}/{suite.split}: {failure}" for failure in suite.failures)
