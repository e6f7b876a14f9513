"""Each gate of a build, seen to fail."""

import json
from dataclasses import replace

import polars as pl
import pytest

import bioblind
from bioblind._release import freezing, reader
from bioblind.builders import genage
from bioblind.qc import gate
from bioblind.qc.report.records import Report, Score
from bioblind.redaction.blinding import Blinder
from tests.support import (
    BLINDED,
    GENAGE_SAMPLE,
    cli,
    contents,
    crowd_sizes,
    data_file,
    dropped,
    report,
    report_text,
    rows,
)


def genes(folder, count, leaking):
    table, records = ["GenAge ID,symbol,organism,entrez gene id,longevity influence"], []
    for n in range(1, count + 1):
        table.append(f"{n},zz-{n},Caenorhabditis elegans,{n},{'Pro' if n % 2 else 'Anti'}-Longevity")
        name = "gerontogene product" if n <= leaking else "invented protein"
        records.append({"gene_id": n, "full_name": name, "go_function": [{"name": "zinc ion binding"}]})
    (folder / "table.csv").write_text("\n".join(table))
    (folder / "records.jsonl").write_text("\n".join(map(json.dumps, records)))
    return {"genage": folder / "table.csv", "gene_records": folder / "records.jsonl"}


def test_a_flagged_item_leaves_every_config_with_its_reason(tmp_path):
    release = bioblind.build("genage", tmp_path / "out", sources=genes(tmp_path, 100, leaking=2)).path
    assert dropped(release).rows() == [
        (source_id, "scan_label_terms", "'gerontogene' in description of main") for source_id in "12"
    ]
    assert {rows(release, config).height for config in ("main", *BLINDED, "answers")} == {98}
    assert not {"zz-1", "zz-2"} & set(rows(release, "counterfactual_swapped")["gene"])


def test_more_than_two_percent_flagged_stops_the_build(tmp_path):
    with pytest.raises(bioblind.CheckError, match=r"flagged 3 of 100 items.*gerontogene"):
        bioblind.build("genage", tmp_path / "out", sources=genes(tmp_path, 100, leaking=3))
    assert not (tmp_path / "out").exists()


def test_a_broken_blinder_stops_the_build(release, monkeypatch):
    before = contents(release)
    monkeypatch.setattr(Blinder, "blind", lambda self, gene, text, **_: text)
    result = cli("build", "genage", "--snapshot", GENAGE_SAMPLE, "--out", release)
    assert result.exit_code == 1
    assert "in description of counterfactual" in result.stderr
    assert contents(release) == before


@pytest.mark.parametrize(
    ("defect", "message"),
    [
        ({"description": pl.col("description") + " Fzz1p"}, "leak identity"),
        ({"description": pl.col("description") + " (long-lived)"}, "leak label terms"),
        ({"prompt": pl.lit(None, pl.String)}, "prompt"),
        ({"label": pl.lit("unclear")}, "no column holds the label"),
    ],
)
@pytest.mark.slow
def test_a_defect_in_the_written_rows_stops_the_build(tmp_path, monkeypatch, defect, message):
    questions = freezing._questions
    monkeypatch.setattr(
        freezing,
        "_questions",
        lambda *arguments: freezing.as_arrow(pl.DataFrame(questions(*arguments)).with_columns(**defect)),
    )
    with pytest.raises(bioblind.CheckError, match=message):
        bioblind.build("genage", tmp_path / "out", snapshot=GENAGE_SAMPLE)
    assert [path.name for path in tmp_path.iterdir()] == ["out-failed"]
    assert sorted(path.name for path in (tmp_path / "out-failed").iterdir()) == ["report.html", "report.json"]


@pytest.mark.parametrize(
    ("ending", "message"), [(" (long-lived)", "1 items leak label terms"), (None, "rows have no prompt")]
)
@pytest.mark.slow
def test_one_stray_prompt_in_a_late_batch_fails_the_audit(release, tmp_path, monkeypatch, ending, message):
    is_last = pl.int_range(pl.len()) == pl.len() - 1
    stray = pl.when(is_last).then(pl.col("prompt") + pl.lit(ending, pl.String)).otherwise("prompt")
    monkeypatch.setattr(reader, "_BATCH_ROWS", 4)
    rows(release, "main").with_columns(prompt=stray).write_parquet(data_file(release, "main"))
    assert any(message in failure for failure in bioblind.audit(release, tmp_path / "audit").failures)


def test_a_leak_that_only_a_subset_has_stops_the_build(tmp_path, monkeypatch):
    add = freezing._SplitFile.add
    leaking = pl.col("description") + pl.when(pl.int_range(pl.len()) == 0).then(pl.lit(" (long-lived)")).otherwise(
        pl.lit("")
    )

    def add_with_leak(file, table):
        is_target = file._unnamed == "data/main/matched"
        add(file, freezing.as_arrow(pl.DataFrame(table).with_columns(leaking)) if is_target else table)

    monkeypatch.setattr(freezing._SplitFile, "add", add_with_leak)
    with pytest.raises(bioblind.CheckError, match="1 items leak label terms"):
        bioblind.build("genage", tmp_path / "out", snapshot=GENAGE_SAMPLE)


def build_with(folder, change=lambda draft: draft, **checks):
    """GenAge with its draft changed."""
    declared = genage.DATASET
    method = replace(declared.method, draft=lambda inputs: change(declared.method.draft(inputs)))
    dataset = replace(declared, method=method, checks=declared.checks.model_copy(update=checks))
    return bioblind.build(dataset, folder / "out", sources=genes(folder, 100, leaking=0))


def with_columns(**columns):
    return lambda draft: replace(draft, arrange=lambda items: draft.arrange(items).with_columns(**columns))


def test_a_field_that_gives_the_label_away_stops_the_build_unless_it_is_declared(tmp_path):
    hinted = with_columns(description=pl.col("label").str.len_chars().cast(pl.String))
    with pytest.raises(bioblind.CheckError, match="In main, description alone gives the label away"):
        build_with(tmp_path, hinted)
    release = build_with(tmp_path, hinted, legitimate={"description": "It is the evidence."}).path
    assert "Waived: description may predict the label. It is the evidence." in report_text(release)
    assert "`description`: It is the evidence." in (release / "README.md").read_text()


def test_a_split_that_is_not_matched_stops_the_build(tmp_path):
    by_label = pl.col("label").str.head(1).replace({"p": "Mus musculus", "a": "Danio rerio"})
    with pytest.raises(bioblind.CheckError, match="In matched, organism should carry no signal"):
        build_with(tmp_path, with_columns(organism=by_label))


@pytest.mark.parametrize(("apart", "passes"), [(9, False), (10, True)])
def test_a_crowd_that_is_too_small_stops_the_build(tmp_path, apart, passes):
    words = pl.when(pl.int_range(pl.len()) < apart).then(pl.lit("rare binding")).otherwise("shared description")
    if passes:
        assert crowd_sizes(build_with(tmp_path, with_columns(**{"shared description": words})).path).min() == 10
    else:
        with pytest.raises(
            bioblind.CheckError, match="at least 10 genes must share each prompt, but one is shared by 9"
        ):
            build_with(tmp_path, with_columns(**{"shared description": words}))


def test_a_crowd_is_checked_on_the_written_prompts_and_not_only_on_their_fields(release, tmp_path):
    coarse = rows(release, "counterfactual_coarse")
    coarse.with_columns(coarse["prompt"].scatter(0, coarse["prompt"][0] + " (tall)")).write_parquet(
        data_file(release, "counterfactual_coarse")
    )
    audit = bioblind.audit(release, tmp_path / "audit")
    assert any("one is shared by 1" in failure for failure in audit.failures)
    assert "genes share each prompt, so" not in audit.page.read_text()


@pytest.mark.parametrize("name", ["vexillin 3B", "Bramblewood", "huZORB-1"])
def test_a_name_that_the_blinder_leaves_stops_the_build(tmp_path, name):
    left_in = with_columns(blinded_description=pl.col("blinded_description") + f". {name}")
    method = replace(genage.DATASET.method, draft=lambda inputs: left_in(genage.DATASET.method.draft(inputs)))
    with pytest.raises(bioblind.CheckError, match=r"flagged 1 of 24 items.* in description of counterfactual"):
        bioblind.build(replace(genage.DATASET, method=method), tmp_path / "out", snapshot=GENAGE_SAMPLE)


def with_config(name, /, **fields):
    def changed(config):
        return replace(config, fields={**config.fields, **fields}) if config.name == name else config

    return lambda draft: replace(draft, tables=replace(draft.tables, configs=list(map(changed, draft.tables.configs))))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (with_config("main_coarse", description=pl.col("functions")), "differ in more than their identity"),
        (with_config("counterfactual_lookalike", organism=pl.lit("Danio rerio")), "differ in more than their identity"),
        (with_config("main_coarse", gene=pl.lit("GENE-X"), name=pl.lit("")), "show the same identity"),
    ],
)
@pytest.mark.slow
def test_steps_that_differ_in_anything_but_identity_stop_the_build(tmp_path, change, message):
    method = replace(genage.DATASET.method, draft=lambda inputs: change(genage.DATASET.method.draft(inputs)))
    with pytest.raises(bioblind.CheckError, match=message):
        bioblind.build(replace(genage.DATASET, method=method), tmp_path / "out", snapshot=GENAGE_SAMPLE)


def test_a_look_alike_that_is_the_item_itself_fails_even_where_it_is_not_scanned(tmp_path):
    def as_the_item(draft):
        *others, lookalike = draft.tables.configs
        named = next(config for config in others if config.name == "main_coarse")
        unscanned = replace(lookalike, purpose="variant", fields=named.fields)
        return replace(draft, tables=replace(draft.tables, configs=[*others, unscanned]))

    method = replace(genage.DATASET.method, draft=lambda inputs: as_the_item(genage.DATASET.method.draft(inputs)))
    with pytest.raises(bioblind.CheckError, match="same identity in counterfactual_lookalike and main_coarse"):
        bioblind.build(replace(genage.DATASET, method=method), tmp_path / "out", snapshot=GENAGE_SAMPLE)


def test_go_s_word_overlap_fails_as_anyone_s_would_unless_it_is_waived(shared, built, tmp_path):
    release = built("go", shared / "snapshots/go.toml")
    assert "`word_overlap`: A gene's name and summary" in (release / "README.md").read_text()
    rules = {name: Score(**score) for name, score in report(release)["splits"]["described"]["shortcuts"].items()}
    measured = gate.Measurements(entity="gene", leaks={}, heuristics={"main": rules}, controls={}, masks={}, shown={})
    empty = Report(title="", items=0, leaks={}, shortcuts={}, splits={}, configs={})
    assert [finding.shortcut for finding in gate.judge(empty, measured).findings] == ["word_overlap"]


def test_ids_that_follow_the_label_stop_the_build(tmp_path, monkeypatch):
    ordered = "i" + pl.col("label").str.head(1).replace("p", "b") + pl.col("source_id").str.zfill(15)
    monkeypatch.setattr("bioblind._release.canonical.item_id", lambda _: ordered)
    with pytest.raises(bioblind.CheckError, match="In test, row_position should carry no signal"):
        build_with(tmp_path)
