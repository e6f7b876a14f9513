import json
import re

import polars as pl
import pytest

import bioblind
from bioblind.builders.genage import REASONS
from tests.support import BLINDED, GENAGE_SAMPLE, dropped, edited, keyed, manifest, rows

TABLE = GENAGE_SAMPLE / "genage_models.csv"
RECORDS = GENAGE_SAMPLE / "gene_records.jsonl"


def description(release, config, gene):
    return keyed(release, config).filter(gene_key=gene)["description"].item()


def test_each_planted_row_leaves_for_its_own_reason(built):
    reasons = dict(dropped(built("genage"))["source_id", "reason"].rows())
    assert reasons == {
        "900025": "no_entrez_id",
        "900026": "no_gene_record",
        "900027": "no_function_terms",
        "900028": "sparse_text",
        "900029": "high_redaction_density",
        "900030": "leak_after_redaction",
        "900031": "other_label",
        "900032": "root_term_only",
        "900033": "conflicting_labels",
        "900034": "conflicting_labels",
        "900035": "other_organism",
        "900036": "duplicate",
    }
    assert set(reasons.values()) == set(REASONS)


def test_each_config_shows_what_it_promises(built):
    release = built("genage")
    functions = "zorbitol kinase activity. {0} complex binding. nucleotide binding"
    full = "[REDACTED]-limiting kinase {1}. {0} catalytic subunit. " + functions
    donor = keyed(release, "main").filter(gene="zorb-1")["swapped_gene"].item()
    assert description(release, "main", "zorb-1") == full.format("ZORB-1", "zorb-1")
    assert description(release, "counterfactual", "zorb-1") == full.format("GENE-X", "GENE-X")
    assert description(release, "counterfactual_strict", "zorb-1") == functions.format("GENE-X")
    assert description(release, "counterfactual_swapped", "zorb-1") == full.format(donor, donor)


def test_the_ontology_adds_names_to_redact(built, tmp_path):
    assert "[REDACTED] binding" in description(built("genage"), "main", "Brmb")
    assert "zinc ion binding" in description(built("genage"), "main", "on")
    without = bioblind.build("genage", tmp_path / "out", sources={"genage": TABLE, "gene_records": RECORDS})
    assert "SAQF binding" in description(without.path, "main", "Brmb")


def test_genage_s_own_name_and_effect_never_reach_a_prompt(built):
    assert not rows(built("genage"), "main")["prompt"].str.contains("Invented lifespan|Increase|Decrease").any()


def test_swaps_do_not_depend_on_labels(built, tmp_path):
    flipped = edited(TABLE, tmp_path / "t.csv", ("990000002,,Decrease,Pro-", "990000002,,Decrease,Anti-"))
    other = bioblind.build("genage", tmp_path / "out", snapshot=GENAGE_SAMPLE, sources={"genage": flipped})
    assert rows(other.path, "counterfactual_swapped").equals(rows(built("genage"), "counterfactual_swapped"))
    assert other.key_digest != manifest(built("genage"))["key_digest"]


def test_one_gene_builds_without_swaps_or_matching(tmp_path, caplog):
    table = tmp_path / "one.csv"
    table.write_text("\n".join(TABLE.read_text().splitlines()[:2]))
    result = bioblind.build("genage", tmp_path / "out", snapshot=GENAGE_SAMPLE, sources={"genage": table})
    assert result.configs == ["main", "counterfactual", "counterfactual_strict", "answers"]
    assert result.splits == {"test": 1}
    assert "counterfactual_swapped is left out" in caplog.text
    assert "matched is left out" in (result.path / "README.md").read_text()


def test_bulk_files_give_function_terms_only(tmp_path):
    (tmp_path / "gene_info").write_text(
        "#tax_id\tGeneID\tSymbol\tLocusTag\tSynonyms\tdescription\tOther_designations\n"
        "6239\t990000001\tzorb-1\t-\tzz-1|yy-2\tzorb kinase\tZZ-1 protein|zorb kinase\n"
    )
    (tmp_path / "gene2go").write_text(
        "#tax_id\tGeneID\tGO_ID\tEvidence\tQualifier\tGO_term\tPubMed\tCategory\n"
        "6239\t990000001\tGO:9900001\tIDA\tenables\tzorb activity\t-\tFunction\n"
        "6239\t990000001\tGO:9900001\tIEA\tenables\tzorb activity\t-\tFunction\n"
        "6239\t990000001\tGO:9900002\tIDA\tNOT enables\tdenied activity\t-\tFunction\n"
        "6239\t990000001\tGO:9900003\tIMP\tinvolved_in\tsome process\t-\tProcess\n"
    )
    sources = {"genage": TABLE, "gene_info": tmp_path / "gene_info", "gene2go": tmp_path / "gene2go"}
    release = bioblind.build("genage", tmp_path / "out", sources=sources).path
    assert description(release, "counterfactual", "zorb-1") == "zorb kinase. GENE-X protein. zorb activity"


def test_a_record_may_have_only_its_id(tmp_path):
    records = tmp_path / "records.jsonl"
    records.write_text(RECORDS.read_text() + json.dumps({"gene_id": 990000026, "synonyms": None}) + "\n")
    result = bioblind.build("genage", tmp_path / "out", snapshot=GENAGE_SAMPLE, sources={"gene_records": records})
    assert (result.dropped["no_gene_record"], result.dropped["no_function_terms"]) == (0, 2)


def test_a_gene_whose_symbol_reads_as_missing_stays_text(built):
    from datasets import load_dataset

    assert "null" in load_dataset(str(built("genage")), "main", split="test")["gene"]


def test_a_swapped_symbol_is_another_item_s_from_the_same_organism(built):
    key = rows(built("genage"), "answers")
    pairs = key.join(key, left_on="swapped_item_id", right_on="item_id")
    assert pairs.height == key.height
    assert (
        pairs.select(
            (pl.col("swapped_gene") == pl.col("gene_right"))
            & (pl.col("gene") != pl.col("gene_right"))
            & (pl.col("organism") == pl.col("organism_right"))
        )
        .to_series()
        .all()
    )


@pytest.mark.parametrize("config", BLINDED)
def test_blinded_prompts_differ_from_main_only_in_the_entry(built, config):
    def instructions(name):
        return {re.sub(r"(?s)\nGene: .*", "", prompt) for prompt in rows(built("genage"), name)["prompt"]}

    assert len(instructions(config) | instructions("main")) == 1
