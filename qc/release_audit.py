"""Checking a release afresh, from the rows that it publishes."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import combinations

import polars as pl

from bioblind._dataset import ANSWERS, FAMILY, PAIRS, TEST
from bioblind._dataset.task import Checks, Task
from bioblind._release.manifest import Manifest
from bioblind._release.reader import Release
from bioblind.expectations.runner import SuiteResult, validate_answers, validate_questions
from bioblind.qc import gate
from bioblind.qc.blinding import describe_name_test, nearest_agreement, searched_items, what_the_gap_detects
from bioblind.qc.config_audit import ConfigAudit, audit_config
from bioblind.qc.inspection import best_first, class_counts, leaks_of
from bioblind.qc.leaks.lexicon import Lexicon
from bioblind.qc.leaks.scan import GENE, IDENTITY, LABEL_TERMS, Scanner
from bioblind.qc.pairs import measure_pairs
from bioblind.qc.published import beside
from bioblind.qc.report.page import before_and_after, whole_item
from bioblind.qc.report.records import Blinding, Readers, Report, SplitReport
from bioblind.qc.shortcuts.baselines import HELD_OUT_BASELINE, controls, declared_baselines, matched_mix
from bioblind.qc.shortcuts.scores import rounded
from bioblind.qc.shortcuts.search import mask_kind

Configs = Mapping[str, ConfigAudit]


def scanner_for(names: pl.DataFrame, task: Task, checks: Checks) -> Scanner:
    return Scanner(names, Lexicon.parse(checks.lexicon), task.columns.choices, task.masks)


def audit_release(release: Release, scanner: Scanner, *, is_fresh: bool = False) -> Report:
    """Measure a release, and hold the measurements against the gate. `is_fresh` if this process has just written it."""
    manifest, key = release.manifest, _key_of(release)
    recommended = release.rows(ANSWERS, manifest.recommended_split, ["item_id"])["item_id"]
    queries, searched = searched_items(recommended.sort(), key["item_id"].sort())

    suites = list(_suite_results(release))
    configs = {
        # A blinded config's rows are looked for, but never among.
        name: audit_config(
            release, name, key, scanner, queries if config.purpose == "blinded" else searched, is_fresh=is_fresh
        )
        for name, config in manifest.question_configs.items()
    }
    blinding = _blinding(manifest, configs, queries)
    splits = {
        split: _split_report(release, split, configs, blinding if split == manifest.recommended_split else {})
        for split in manifest.splits
    }
    report = Report(
        title=manifest.title,
        digest=manifest.digest,
        entity=manifest.task.entity,
        unchecked=[] if manifest.checks.lexicon else ["Label language was not checked: the dataset has no lexicon."],
        recall_test=describe_name_test(manifest) if blinding and manifest.task.labels else None,
        recommended_split=manifest.recommended_split,
        items=manifest.splits[TEST],
        leaks=leaks_of(pl.concat(config.findings for config in configs.values()), examples=1000),
        shortcuts=splits[TEST].shortcuts,
        legitimate=manifest.checks.legitimate,
        splits=splits,
        configs={name: config.report for name, config in configs.items()},
        funnel=manifest.funnel,
        tables=manifest.facts.get("tables", {}),  # type: ignore[arg-type]
        examples=before_and_after(release),
        whole_item=whole_item(release),
        suites=suites,
    )
    return gate.judge(report, _measurements(release, report, configs))


def _measurements(release: Release, report: Report, configs: Configs) -> gate.Measurements:
    manifest = release.manifest
    task, named = manifest.task, manifest.step_configs.get("own_name")
    searched = {IDENTITY: task.columns.gene, LABEL_TERMS: manifest.checks.lexicon or task.columns.choices}
    gated = [name for name, config in configs.items() if config.report.purpose != "leaky_control"]
    steps = dict(_pairs_of_steps(manifest, configs))
    has_pairs = task.clean is not None and task.clean.basis == "pairs" and PAIRS in manifest.splits
    return gate.Measurements(
        entity=task.entity,
        leaks={kind: found for kind, found in report.leaks.items() if searched[kind] or found.items},
        heuristics={
            f"{config}/{name}": {
                rule: score for rule, score in split.baselines[config].items() if score.p_value is not None
            }
            for name, split in report.splits.items()
            for config in gated
            if config in split.baselines
        },
        controls={name: split.controls for name, split in report.splits.items()},
        masks={
            f"{manifest.headline_configs[-1]}/{name}": {
                control: score for control, score in split.mask_controls.items() if control not in split.waived
            }
            for name, split in report.splits.items()
        },
        shown={name: report.configs[name] for name in gated},
        telling_phrases=configs[manifest.main_config].telling_phrases,
        waivers=manifest.checks.legitimate,
        has_recipe_advice=True,
        lost_answers={named: configs[manifest.main_config].most_right - configs[named].most_right} if named else {},
        other_evidence={
            place: int((pairs["evidence"] != pairs["evidence_right"]).sum()) for place, pairs in steps.items()
        },
        same_identity={
            place: int((pairs["identity"] == pairs["identity_right"]).sum()) for place, pairs in steps.items()
        },
        crowds={  # a part has only some of each crowd, and the whole was checked before it was divided
            name: (config.sharing[TEST].fewest_genes, promised)
            for name, config in configs.items()
            if config.sharing and not manifest.holdout and (promised := manifest.configs[name].crowd)
        },
        split_families={
            name: config.split_families for name, config in configs.items() if config.split_families is not None
        },
        pairs={f"{name}/{PAIRS}": measure_pairs(release, name) for name in gated if has_pairs},
        is_part=manifest.holdout is not None,
        null_prompts={name: config.null_prompts for name, config in configs.items()},
        suites=report.suites,
    )


def _pairs_of_steps(manifest: Manifest, configs: Configs) -> Iterator[tuple[str, pl.DataFrame]]:
    """Put each two steps of the name test side by side, on the items that both ask."""
    steps = {
        name: step.filter("is_asked")
        for name in manifest.step_configs.values()
        if (step := configs[name].step) is not None
    }
    for first, second in combinations(steps, 2):
        yield f"{first} and {second}", steps[first].join(steps[second], on="item_id")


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


def _blinding(manifest: Manifest, configs: Configs, queries: pl.Series) -> dict[str, Blinding]:
    """Say how well each blinded config that is asked hides the genes of the recommended split."""
    split, options = manifest.recommended_split, tuple(filter(None, [manifest.task.columns.choices]))

    @cache  # retrieval is often the memoriser's search
    def search(asked: str, known: str, ignored: tuple[str, ...]) -> dict[str, float]:
        found = nearest_agreement(configs[asked].searched.among(queries), configs[known].searched, ignored)
        return {column.name: rounded(float(column.sum()) / max(1, column.len())) for column in found}

    def summary(name: str) -> Blinding:
        twin, sharing = manifest.named_twin(name), configs[name].sharing[split]
        held_out, held_out_named = (
            configs[each].baselines.get(split, {}).get(HELD_OUT_BASELINE) for each in (name, twin)
        )
        readers = None
        if held_out and held_out_named:
            readers = Readers(
                memoriser=search(name, twin, ())["label"],
                memoriser_named=search(twin, twin, ())["label"],
                honest=held_out.accuracy,
                honest_named=held_out_named.accuracy,
                whole_source=sharing.whole_source,
                best_possible=sharing.best_possible,
            )
        found = Blinding(
            named=twin,
            prompts=sharing.prompts,
            fewest_genes=sharing.fewest_genes,
            retrieval=search(name, manifest.main_config, options)[GENE],  # the options are ours, not the source's
            readers=readers,
        )
        promised = manifest.configs[name].crowd
        crowd = promised if promised and configs[name].sharing[TEST].fewest_genes >= promised else None
        return found.model_copy(update={"meaning": what_the_gap_detects(found, crowd, split, manifest.task.entity)})

    return {name: summary(name) for name in manifest.default_configs if split in configs[name].sharing}


def _split_report(release: Release, split: str, configs: Configs, blinding: dict[str, Blinding]) -> SplitReport:
    manifest, key = release.manifest, release.rows(ANSWERS, split, ["item_id", "label"])
    asked = release.rows(manifest.main_config, split, ["item_id"])
    if not manifest.task.labels or beside(asked, key).is_empty():
        return SplitReport(items=key.height, classes={}, shortcuts={}, controls={}, blinding=blinding)
    declared = declared_baselines(release, split)
    baselines = {
        name: best_first(config.baselines.get(split, {}) | ({} if manifest.configs[name].asked_where else declared))
        for name, config in configs.items()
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
        baselines={name: scores for name, scores in baselines.items() if scores},
        blinding=blinding,
        mix=matched_mix(release, split),
    )
