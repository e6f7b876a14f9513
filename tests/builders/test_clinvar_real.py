import gzip
import re

import polars as pl
import pytest

import bioblind
from bioblind.redaction import hgvs
from tests.support import BLINDED, crowd_sizes, keyed, manifest, report, report_text, rows

SEQUENCE_ONTOLOGY = {
    "intronic": "intron",
    "non_coding_transcript": "non-coding_transcript",
    "start_lost": "initiator_codon",
    "no_change": "no_sequence_alteration",
}


@pytest.fixture(scope="module")
def release(shared, built):
    return built("clinvar", shared / "snapshots/clinvar-2021.toml")


def test_the_2021_counts(release):
    funnel = manifest(release)["funnel"]
    assert (funnel["read"], funnel["kept"]) == (44_425, 12_625)
    assert funnel["read"] - funnel["dropped"]["too_few_stars"] == 12_757
    assert funnel["kept"] + funnel["dropped"]["no_transcript_name"] == 12_675
    assert report(release)["splits"]["test"]["classes"] == {"pathogenic": 6875, "benign": 4147, "uncertain": 1603}


def test_the_2026_counts(shared, built):
    splits = report(built("clinvar", shared / "snapshots/clinvar-2026.toml"))["splits"]
    assert splits["test"]["items"] == 1117
    assert (
        "recent" not in splits
    )  # these are ClinVar's oldest variants, of which 611 have since gained stars or a class


def test_the_consequence_agrees_with_the_vcf(shared):
    with gzip.open(shared / "data/clinvar/clinvar.2026-02.cancer-genes.vcf.gz", "rt") as lines:
        found = ((line.split("\t")[2], re.search(r"MC=([^;\s]+)", line)) for line in lines if line[0] != "#")
        terms = {key: re.findall(r"\|([^,]+?)(?:_variant)?(?:,|$)", mc[1].lower()) for key, mc in found if mc}
    file = shared / "data/clinvar/variant_summary.2021-01.head.txt.gz"
    variants = pl.read_csv(file, separator="\t", quote_char=None, infer_schema=False).unique("VariationID")
    variants = variants.filter(pl.col("VariationID").is_in(list(terms))).with_columns(hgvs.parse_hgvs(pl.col("Name")))
    derived = zip(variants["VariationID"], hgvs.consequences(variants), strict=True)
    assert variants.height == 4617
    assert sum(SEQUENCE_ONTOLOGY.get(name, name) in terms[key] for key, name in derived) == 4591


@pytest.mark.parametrize("config", BLINDED)
def test_no_blinded_row_names_its_gene(shared, release, config):
    hgnc = pl.read_csv(shared / "data/human/hgnc_complete_set.2024-10.txt.gz", separator="\t", infer_schema=False)
    known = {row[0]: row for row in hgnc["symbol", "name", "alias_symbol", "prev_symbol"].fill_null("").rows()}
    items = keyed(release, config)
    assert not items["prompt"].str.contains(r"N[MRC]_\d").any()
    for gene, shown, condition in items["group", "gene", "condition"].unique().rows():
        _, name, *aliases = known.get(gene, (gene, "", ""))
        text = f"{shown} | {condition}".replace("GENE-X", "")
        assert not name or name.lower() not in text.lower()
        for alias in filter(None, [gene, *"|".join(aliases).split("|")]):
            assert len(alias) < 2 or not re.search(rf"\b{re.escape(alias)}\b", text), (gene, alias, text)


def test_blinding_leaves_hgvs_intact(release):
    main, blinded = rows(release, "main"), rows(release, "counterfactual")
    assert main["hgvs_p"].equals(blinded["hgvs_p"])
    assert main["hgvs_c"].str.replace("^[^:]+:", "").equals(blinded["hgvs_c"])
    assert main.filter(gene="MET")["hgvs_p"].str.starts_with("p.Met").any()


def test_the_gene_and_the_consequence_score_at_chance_on_matched(release):
    splits = report(release)["splits"]
    key = rows(release, "answers", "matched")
    assert (key.height, key["group"].n_unique()) == (1017, 84)
    for name in ("gene", "consequence", "condition"):
        assert splits["matched"]["shortcuts"][name]["accuracy"] == pytest.approx(1 / 3, abs=0.01)
        assert splits["test"]["shortcuts"][name]["accuracy"] > 0.68
    assert "matched by consequence missense 948 intronic 54" in report_text(release)


def test_the_coarse_pair_hides_the_gene_from_a_memoriser(release):
    assert crowd_sizes(release).min() >= 10
    blinding = report(release)["splits"]["matched"]["blinding"]
    coarse = blinding["counterfactual_coarse"]
    assert coarse["prompts"] >= 100
    assert coarse["readers"]["memoriser"] < coarse["readers"]["whole_source"] < 0.48
    assert blinding["counterfactual"]["readers"]["memoriser"] > 0.95


@pytest.mark.parametrize(("export", "items"), [("BRCA1", 364), ("2023-layout", 977)])
def test_web_exports_build(shared, tmp_path, export, items):
    file = shared / f"data/clinvar/clinvar_result.{export}.txt.gz"
    result = bioblind.build("clinvar", tmp_path / "out", sources={"variants": file})
    key = rows(result.path, "answers")
    assert key.height == items
    assert not key["classification"].str.contains("reviewed").any()
    assert key["last_evaluated"].null_count() < items / 100
