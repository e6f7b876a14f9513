"""Checking a release afresh, from the rows that it publishes."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from itertools import chain

import polars as pl

from bioblind._dataset import ANSWERS, FAMILY, TEST
from bioblind._dataset.task import Checks, Task
from bioblind._release.manifest import Manifest
from bioblind._release.reader import Release
from bioblind.expectations.runner import SuiteResult, validate_answers, validate_questions
from bioblind.qc import gate
from bioblind.qc.blinding import QUERIES, describe_name_test, nearest_agreement, searched_items, what_the_gap_detects
from bioblind.qc.config_audit import ConfigAudit, audit_config
from bioblind.qc.inspection import best_first, class_counts, leaks_of
from bioblind.qc.leaks.lexicon import Lexicon
from bioblind.qc.leaks.scan import GENE, IDENTITY, LABEL_TERMS, Scanner
from bioblind.qc.published import beside
from bioblind.qc.report.page import before_and_after
from bioblind.qc.report.records import Blinding, Leaks, Readers, Report, SplitReport
from bioblind.qc.shortcuts.baselines import HONEST_READER, controls, declared_baselines, matched_mix
from bioblind.qc.shortcuts.choices import LABEL_IN_TEXT
from bioblind.qc.shortcuts.scores import rounded
from bioblind.qc.shortcuts.search import mask_kind

Configs = Mapping[str, ConfigAudit]


def scanner_for(names: pl.DataFrame, task: Task, checks: Checks) -> Scanner:
    return Scanner(names, Lexicon.parse(checks.lexicon), task.columns.choices, task.masks)


def audit_release(release: Release, scanner: Scanner) -> Report:
    """Measure a release, and hold the measurements against the gate."""
    manifest, key = release.manifest, _key_of(release)
    members = {split: release.rows(ANSWERS, split, ["item_id"])["item_id"].sort() for split in manifest.splits}
    queries, searched = searched_items(members)

    suites = list(_suite_results(release))
    configs = {
        # A blinded config's rows are looked for, but never among.
        name: audit_config(release, name, key, scanner, queries if config.purpose == "blinded" else searched)
        for name, config in manifest.question_configs.items()
    }
    leaks = leaks_of(pl.concat(config.findings for config in configs.values()), examples=1000)
    searches = _searches(manifest, configs, queries)
    split_reports = {
        split: _split_report(release, split, configs, _blinding(manifest, configs, searches, split, item_ids))
        for split, item_ids in members.items()
    }

    checks = {name: list(found) for name, found in _checks(manifest, leaks, split_reports, configs, suites)}
    failures = list(chain.from_iterable(checks.values()))
    has_blinding = bool(split_reports[TEST].blinding and manifest.task.labels)
    return Report(
        title=manifest.title,
        digest=manifest.digest,
        passed=not failures,
        failures=failures,
        checks={name: not found for name, found in checks.items()},
        entity=manifest.task.entity,
        unchecked=[] if manifest.checks.lexicon else ["Label language was not checked: the dataset has no lexicon."],
        recall_test=describe_name_test(manifest) if has_blinding else None,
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


def _checks(
    manifest: Manifest,
    leaks: Mapping[str, Leaks],
    splits: Mapping[str, SplitReport],
    configs: Configs,
    suites: list[SuiteResult],
) -> Iterator[tuple[str, Iterable[str]]]:
    """Yield each check that applies to the release, as what it requires and the failures that it finds."""
    legitimate, named = manifest.checks.legitimate, manifest.step_configs.get("own_name")
    crowded = {name: config for name, config in configs.items() if manifest.configs[name].crowd and config.sharing}

    if manifest.task.columns.gene or leaks[IDENTITY].items:
        yield f"No blinded text names its {manifest.task.entity}", gate.leak_failures({IDENTITY: leaks[IDENTITY]})
    if manifest.checks.lexicon or manifest.task.columns.choices:  # an option in the text is label language too
        yield "No text has label language", gate.leak_failures({LABEL_TERMS: leaks[LABEL_TERMS]})
    if manifest.task.labels and not manifest.checks.lexicon:
        yield "No text spells its own label", _spelt_labels(splits[TEST])
    if manifest.task.labels:
        yield "Row order, ids and matched columns do not predict the label", _telling_controls(splits)
        yield "Masks do not predict the label, unless a reason is given", _telling_masks(manifest, splits)
        yield "No field gives the label away alone, unless a reason is given", _giveaways(configs, legitimate)
    if named:
        yield "The name test keeps the whole question", _confusions(named, manifest.main_config, configs)
    if crowded:
        yield "Each crowd is as large as promised", _small_crowds(manifest, crowded)
    if any(config.split_families is not None for config in configs.values()):
        yield "Siblings differ only in their names", _split_families(configs)
    yield "Every row has a prompt", _null_prompts(configs)
    yield "Every table meets its expectations", _unmet_expectations(suites)


def _spelt_labels(split: SplitReport) -> Iterator[str]:
    if spelt := split.shortcuts.get(LABEL_IN_TEXT):
        for failure in gate.guesser_failures({LABEL_IN_TEXT: spelt}):
            yield f"{failure}. The texts spell their labels. In a recipe, list those words in `redact`"


def _telling_controls(splits: Mapping[str, SplitReport]) -> Iterator[str]:
    for name, split in splits.items():
        yield from gate.control_failures(name, split.controls)


def _telling_masks(manifest: Manifest, splits: Mapping[str, SplitReport]) -> Iterator[str]:
    for name, split in splits.items():
        binding = {control: score for control, score in split.mask_controls.items() if control not in split.waived}
        yield from gate.mask_failures(f"{manifest.headline_configs[-1]}/{name}", binding, with_remedy=True)


def _giveaways(configs: Configs, legitimate: Collection[str]) -> Iterator[str]:
    for name, config in configs.items():
        if config.report.purpose != "leaky_control":
            gated = [field for field in config.fields if field not in legitimate]
            yield from gate.giveaway_failures(name, config.report.shortcuts, gated, config.report.scored_classes)


def _confusions(named: str, main: str, configs: Configs) -> Iterator[str]:
    return gate.confusion_failures(named, main, configs[main].most_right - configs[named].most_right)


def _small_crowds(manifest: Manifest, crowded: Configs) -> Iterator[str]:
    for name, config in crowded.items():
        fewest, promised = config.sharing[TEST].fewest_genes, manifest.configs[name].crowd
        yield from gate.crowd_failures(name, fewest, promised, manifest.task.entity)


def _split_families(configs: Configs) -> Iterator[str]:
    for name, config in configs.items():
        if config.split_families:
            yield f"In {name}, the items of {config.split_families:,} families do not share one prompt"


def _null_prompts(configs: Configs) -> Iterator[str]:
    for name, config in configs.items():
        if config.null_prompts:
            yield f"In {name}, {config.null_prompts:,} rows have no prompt"


def _unmet_expectations(suites: Iterable[SuiteResult]) -> Iterator[str]:
    for suite in suites:
        yield from (f"{suite.config}/{suite.split}: {failure}" for failure in suite.failures)


def _key_of(release: Release) -> pl.DataFrame:
    """Read the key's columns that the checks need, with `GENE`."""
    columns = release.manifest.task.columns
    gene = columns.gene or "item_id"
    needed = {"item_id", "label", "group", gene, *filter(None, [columns.swapped_gene])}
    needed |= {FAMILY} & set(release.columns(ANSWERS))
    return release.rows(ANSWERS, TEST, sorted(needed)).with_columns(pl.col(gene).alias(GENE))


def _suite_results(release: Release) -> Iterator[SuiteResult]:
    manifest, checks = release.manifest, release.manifest.checks
    key_ids = {split: release.rows(ANSWERS, split, ["item_id"])["item_id"] for split in manifest.splits}
    for config in manifest.question_configs:
        for split, item_ids in key_ids.items():
            yield validate_questions(checks.questions, config, split, release.scan(config, split), item_ids)
    for split, size in manifest.splits.items():
        yield validate_answers(checks.answers, split, release.scan(ANSWERS, split), size)


def _searches(manifest: Manifest, configs: Configs, queries: pl.Series) -> dict[str, pl.DataFrame]:
    """Look for each query of each blinded config and its named twin, as retrieval and the memoriser would."""
    options = tuple(filter(None, [manifest.task.columns.choices]))  # they are ours, not the source's

    def outcomes_of(name: str) -> pl.DataFrame:
        asked, is_blinded = configs[name].searched.among(queries), bool(configs[name].sharing)
        # Retrieval is often the memoriser's search.
        search = cache(lambda known, ignored: nearest_agreement(asked, configs[known].searched, ignored))
        outcomes = asked.items.select("item_id")
        if is_blinded:
            outcomes = outcomes.with_columns(retrieval=search(manifest.main_config, options)[GENE])
        if manifest.task.labels:
            memorised = manifest.named_twin(name) if is_blinded else name
            outcomes = outcomes.with_columns(memoriser=search(memorised, ())["label"])
        return outcomes

    blinded = [name for name, config in configs.items() if config.sharing]
    return {name: outcomes_of(name) for name in dict.fromkeys([*blinded, *map(manifest.named_twin, blinded)])}


def _blinding(
    manifest: Manifest, configs: Configs, searches: Mapping[str, pl.DataFrame], split: str, item_ids: pl.Series
) -> dict[str, Blinding]:
    """Say how well each blinded config hides the genes of one split."""

    def mean_outcomes(name: str) -> dict[str, float]:
        chosen = searches[name].filter(pl.col("item_id").is_in(item_ids.head(QUERIES).implode())).drop("item_id")
        return {column.name: rounded(float(column.sum()) / max(1, column.len())) for column in chosen}

    def summary(name: str) -> Blinding:
        twin, sharing = manifest.named_twin(name), configs[name].sharing[split]
        own, named = mean_outcomes(name), mean_outcomes(twin)
        honest, honest_named = (configs[each].baselines.get(split, {}).get(HONEST_READER) for each in (name, twin))
        readers = None
        if honest and honest_named:
            readers = Readers(
                memoriser=own["memoriser"],
                memoriser_named=named["memoriser"],
                honest=honest.accuracy,
                honest_named=honest_named.accuracy,
                whole_source=sharing.whole_source,
                best_possible=sharing.best_possible,
            )
        found = Blinding(
            named=twin,
            prompts=sharing.prompts,
            fewest_genes=sharing.fewest_genes,
            retrieval=own["retrieval"],
            readers=readers,
        )
        promised = manifest.configs[name].crowd
        crowd = promised if promised and configs[name].sharing[TEST].fewest_genes >= promised else None
        return found.model_copy(update={"meaning": what_the_gap_detects(found, crowd, split, manifest.task.entity)})

    return {name: summary(name) for name, config in configs.items() if split in config.sharing}


def _split_report(release: Release, split: str, configs: Configs, blinding: dict[str, Blinding]) -> SplitReport:
    manifest, key = release.manifest, release.rows(ANSWERS, split, ["item_id", "label"])
    asked = release.rows(manifest.main_config, split, ["item_id"])
    if not manifest.task.labels or beside(asked, key).is_empty():
        return SplitReport(items=key.height, classes={}, shortcuts={}, controls={}, blinding=blinding)
    declared = declared_baselines(release, split)
    baselines = {
        name: best_first(config.baselines[split] | ({} if manifest.configs[name].asked_where else declared))
        for name, config in configs.items()
        if split in config.baselines
    }
    masks = configs[manifest.headline_configs[-1]].mask_controls.get(split, {})
    reasons = {} if manifest.matched_on(split) else manifest.checks.legitimate  # none excuses a matched split
    return SplitReport(
        items=key.height,
        classes=class_counts(key["label"], manifest.task.labels),
        shortcuts=baselines.get(manifest.main_config, declared),
        controls=controls(release, split),
        mask_controls=masks,
        waived={name: reasons[mask_kind(name)] for name in masks if mask_kind(name) in reasons},
        baselines=baselines,
        blinding=blinding,
        mix=matched_mix(release, split),
    )
