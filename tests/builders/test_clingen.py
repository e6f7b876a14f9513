"""ClinGen's evidence pairs. The records are invented, unless a test says that they are real."""

import csv
import re
from dataclasses import replace
from datetime import date

import polars as pl
import pytest

import bioblind
from bioblind._release.reader import Release
from bioblind._snapshots.pinning import read_snapshot
from bioblind._sources import SERVERS
from bioblind._sources.clingen import read_curations
from bioblind.builders import clingen
from bioblind.builders.clingen import pairs
from bioblind.builders.clingen.criteria import panel_class, parse_criteria
from bioblind.builders.clingen.passages import UncutError, cut
from bioblind.qc import gate
from bioblind.qc.pairs import count_pairs, measure_pairs
from bioblind.qc.report.records import Report
from tests.support import ROOT, dropped, edited, keyed, manifest, rows, sample_of

CURATIONS = sample_of("clingen") / "curations.txt"
DE_NOVO = "It arose de novo, with parentage confirmed (PS2)."
ASSAY = "An assay shows 5% activity (PS3_Moderate)."
RARE = "It is absent from gnomAD (PM2_Supporting)."
CODES = r"\b(?:PVS1|P[SMP][1-6]|B[ASP][1-7])\b|(?i:in summary|\bpoints\b|§)"


@pytest.fixture(scope="module")
def real(shared, built):
    return built("clingen", shared / "snapshots/clingen.toml")


def passages(summary, *codes):
    return cut(summary, parse_criteria(codes), ["c.5A>G"], clingen.DATASET.method.policy.wording)


def withheld(summary, *codes):
    found = passages(summary, *codes)
    return {tuple(found[place].criteria[0].code for place in pair) for pair in pairs.possible_pairs(found)}


@pytest.mark.parametrize(
    ("codes", "expected"),
    [
        (["PS2", "PM1"], "pathogenic"),
        (["PS2", "PM2_Supporting"], "uncertain"),
        (["BP4"], "uncertain"),
        (["BP4", "BP7"], "benign"),
        (["BA1", "PVS1"], "benign"),
        (["PM3_Very Strong"], "pathogenic"),
    ],
)
def test_the_points_give_the_class(codes, expected):
    assert panel_class(parse_criteria(codes)) == expected


@pytest.mark.parametrize(
    "summary",
    [
        f"It is a missense change. {ASSAY} Furthermore, it is absent from gnomad (PM2_Supporting). In summary, no.",
        "PS3_Moderate: An assay shows 5% activity. PM2_Supporting: It is absent from gnomad. In summary, it is benign.",
        f"{ASSAY} It is absent from gnomad (PM2_Supporting), but PS4 cannot be applied. Taken together, it is benign.",
    ],
)
def test_codes_and_conclusions_go_without_a_mark(summary):
    texts = [passage.text for passage in passages(summary, "PS3_Moderate", "PM2_Supporting")]
    assert texts == ["An assay shows 5% activity.", "This variant is absent from gnomad."]


@pytest.mark.parametrize(
    ("summary", "reason"),
    [
        (ASSAY, "not_one_passage"),
        (f"{RARE} {ASSAY} {RARE}", "not_one_passage"),
        (f"{RARE} An assay gives strong evidence of damage (PS3_Moderate).", "verdict_remains"),
        (f"{RARE} It was studied (PS3_Moderate).", "evidence_unstated"),
    ],
)
def test_a_summary_that_cannot_be_cut_is_never_guessed_at(summary, reason):
    with pytest.raises(UncutError, match=reason):
        passages(summary, "PS3_Moderate", "PM2_Supporting")


def test_a_pair_needs_a_spare_and_a_decisive_passage():
    codes = ["PS2", "PS3_Moderate"]
    assert withheld(f"{DE_NOVO} {ASSAY} {RARE}", *codes, "PM2_Supporting") == {("PM2", "PS2"), ("PM2", "PS3")}
    assert withheld(f"{DE_NOVO} {ASSAY}", *codes) == set()


def test_a_pair_goes_if_the_panel_s_unstated_strength_decides_it():
    summary = f"{DE_NOVO} It is absent from gnomAD (PM2). REVEL predicts a damaging effect (PP3)."
    assert withheld(summary, "PS2", "PM2", "PP3") == set()


def test_what_the_name_or_another_passage_gives_back_is_never_withheld():
    in_name = f"It is a nonsense variant that leads to NMD (PVS1). {RARE}"
    assert withheld(in_name, "PVS1", "PM2_Supporting") == set()
    repeated = f"{DE_NOVO} An assay shows 5% activity, and the allele is absent from gnomAD (PS3_Moderate). {RARE}"
    assert withheld(repeated, "PS2", "PS3_Moderate", "PM2_Supporting") == set()


def test_a_record_is_dropped_with_its_reason(tmp_path):
    table = pl.read_csv(CURATIONS, separator="\t", infer_schema=False)
    faults = {
        "retracted": {"Retracted": "true"},
        "points_disagree": {"Assertion": "Uncertain Significance"},
        "unknown_code": {"Applied Evidence Codes (Met)": "PX9"},
        "not_one_passage": {"Summary of interpretation": "The panel agreed."},
    }
    for row, cells in enumerate(faults.values()):
        for column, value in cells.items():
            table[row, column] = value
    table.rename({"#Variation": "Variation"}).write_csv(tmp_path / "export.csv")
    release = bioblind.build("clingen", tmp_path / "out", sources={"curations": tmp_path / "export.csv"}).path
    assert dropped(release).sort("source_id")["reason"].to_list() == list(faults)


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"])
def test_a_date_is_read_as_the_rest_of_its_column_is(tmp_path, spelling):
    days = pl.Series("Published Date", [date(2021, 2, 3), date(2021, 11, 25)])
    table = pl.read_csv(CURATIONS, separator="\t", infer_schema=False, n_rows=2)
    table.with_columns(days.dt.to_string(spelling)).write_csv(tmp_path / "t.csv")
    assert read_curations(tmp_path / "t.csv")["published"].to_list() == days.to_list()


def test_a_bad_date_is_refused(tmp_path):
    table = edited(CURATIONS, tmp_path / "t.txt", ("2000-06-15", "soon"))
    with pytest.raises(bioblind.InputError, match="a date such as"):
        bioblind.build("clingen", tmp_path / "out", sources={"curations": table})


def test_the_gate_stops_pairs_whose_length_tells_the_label(tmp_path, monkeypatch):
    monkeypatch.setattr(pairs, "_balanced", lambda chosen: chosen.filter(pl.col("lean") > 0))
    with pytest.raises(bioblind.CheckError, match="the longer half keeps its class in"):
        bioblind.build("clingen", tmp_path / "out", snapshot=sample_of("clingen"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": pl.col("recorded_label")}, "pairs are not two different entries"),
        ({"blinded": pl.col("blinded") + "\n- It is " + pl.col("variant") + "."}, "leak scan flagged"),
        ({"evidence": pl.col("evidence") + "\n- This meets PS3."}, "leak scan flagged"),
    ],
)
def test_the_gate_stops_a_planted_fault(tmp_path, change, message):
    def draft(inputs):
        drafted = clingen.draft(inputs)
        return replace(drafted, arrange=lambda items: drafted.arrange(items).with_columns(**change))

    dataset = replace(clingen.DATASET, method=replace(clingen.DATASET.method, draft=draft))
    with pytest.raises(bioblind.CheckError, match=message):
        bioblind.build(dataset, tmp_path / "out", snapshot=sample_of("clingen"))


def test_a_threshold_on_length_fails_the_gate_where_the_longer_half_wins_in_only_half():
    """Two sorts of pairs, each with its own lengths."""
    lengths = [(10, 30), (60, 50)] * 20
    halves = [
        {"pair": str(number), "identity": number, "label": label, "prompt": "x" * length}
        for number, pair in enumerate(lengths)
        for label, length in zip(["benign", "uncertain"], pair, strict=True)
    ]
    counts = count_pairs(pl.DataFrame(halves), "uncertain")
    assert (counts.longer_keeps_class, counts.right_by_size["characters"]) == (20, 20)
    nothing_else = {name: {} for name in ("leaks", "heuristics", "controls", "masks", "shown")}
    measured = gate.Measurements(entity="variant", pairs={"main": counts}, **nothing_else)
    [failure] = gate.judge(Report.model_construct(), measured).failures
    assert "characters gets 20 of 40 pairs right" in failure


def test_a_variant_s_entries_are_held_out_together_though_chance_unbalances_a_part(tmp_path):
    bioblind.build("clingen", tmp_path / "a", snapshot=sample_of("clingen"), holdout=tmp_path / "b", holdout_share=0.1)
    published, held_out = (rows(tmp_path / part, "answers") for part in "ab")
    assert held_out.height
    assert not set(published["record"]) & set(held_out["record"])


def test_a_spot_check_shows_both_halves(built, tmp_path):
    with bioblind.spotcheck_export(built("clingen"), tmp_path / "sheet.csv").path.open(encoding="utf-8-sig") as file:
        sheet = list(csv.DictReader(file))
    assert {row["item_id"] for row in sheet} <= set(rows(built("clingen"), "answers", "pairs")["item_id"])
    assert all("variant" in row["other_half"] for row in sheet)


def test_the_export_is_fetched(upstream, tmp_path):
    address = clingen.CURATIONS.fetch.current[0].removeprefix(SERVERS["EREPO"])
    upstream.files = {
        f"/EREPO{address}": CURATIONS.read_bytes(),
        "/HGNC/tsv/tsv/hgnc_complete_set.txt": (sample_of("clinvar") / "hgnc_complete_set.txt").read_bytes(),
    }
    bioblind.fetch("clingen", tmp_path / "snapshot")
    assert read_snapshot(tmp_path / "snapshot").path("curations").read_bytes() == CURATIONS.read_bytes()


def test_real_pairs_are_many_and_their_size_tells_little(real):
    assert dict(rows(real, "answers", "pairs")["label"].value_counts().rows()) == {
        "pathogenic": 99,
        "benign": 115,
        "uncertain": 214,
    }
    for config in ("main", "counterfactual"):
        counts = measure_pairs(Release.open(real), config)
        assert abs(counts.longer_keeps_class - 107) <= 1
        assert max(counts.right_by_size.values()) <= 214 / 4
    funnel = manifest(real)["funnel"]
    assert funnel["kept"] + sum(funnel["dropped"].values()) == funnel["read"]


def test_real_evidence_has_no_code_and_blinded_evidence_no_id(real):
    assert not [text for text in rows(real, "main")["evidence"] if re.search(CODES, text)]
    assert not rows(real, "counterfactual")["evidence"].str.contains(r"PMID\W*\d|N[MC]_\d|\brs\d|VarID\d").any()


def test_a_memoriser_of_the_real_classes_gets_no_pair(real):
    replies = keyed(real, "main", "pairs").select("id", prediction="recorded_label")
    clean = bioblind.score(real, replies).clean
    assert (clean["basis"], clean["n"], clean["accuracy"], clean["on_public_labels"]) == ("pairs", 214, 0, 1)
    assert clean["baseline"] == pytest.approx(0.724, abs=0.001)


def test_the_kept_answers_still_fit_the_real_prompts(real):
    scores = bioblind.score(real, ROOT / "validation/answers/clingen.model-labelled.csv", cutoff="2022-12")
    assert (scores.clean["n"], round(scores.clean["accuracy"], 3)) == (214, 0.963)
    assert 30 <= scores.clean["after_cutoff"]["n"] < 214
