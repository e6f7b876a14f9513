import gzip
import re
from collections import defaultdict
from itertools import permutations

import polars as pl
import pytest

import bioblind
from bioblind._sources.gene_ontology import read_ontology
from bioblind._sources.go_annotations import read_annotations, read_gaf
from bioblind._sources.hgnc import read_hgnc
from tests.support import BLINDED, keyed, manifest, report, report_text, rows


@pytest.fixture(scope="module")
def release(shared, built):
    return built("go", shared / "snapshots/go.toml")


def table(path):
    return pl.read_csv(path, separator="\t", quote_char=None, infer_schema=False)


def test_the_counts(release):
    facts = manifest(release)["facts"]
    assert (facts["terms"], facts["pairs"]) == (4644, 527_536)
    [bins] = facts["tables"].values()
    assert [row["Genes"] for row in bins] == [1285, 6959, 8530, 2329, 136, 19_239]
    assert "1-10 6,959" in report_text(release)


def test_the_options_alone_give_nothing_away(release):
    splits = report(release)["splits"]
    assert splits["test"]["items"] >= 15_000
    assert splits["recent"]["items"] >= 240
    assert all(abs(count / splits["test"]["items"] - 0.25) < 0.015 for count in splits["test"]["classes"].values())
    for split in splits.values():
        for guesser in ("commonest_option", "most_specific_option", "longest_option"):
            assert abs(split["shortcuts"][guesser]["accuracy"] - 0.25) < 2 * (0.25 * 0.75 / split["items"]) ** 0.5
    assert splits["described"]["shortcuts"]["word_overlap"]["accuracy"] > 0.35


def test_exactly_one_option_is_right_and_none_is_in_the_text(shared, release):
    ontology = read_ontology(shared / "data/go/go-basic.2026-03-25.obo.gz")
    held = defaultdict(set)
    for gene, term in table(shared / "data/go/gene2go.human.2026-03.tsv.gz")["GeneID", "GO_ID"].iter_rows():
        held[gene].update(*(ontology.lineage[live] for live in ontology.successors[term]))
    for item in keyed(release, "main").iter_rows(named=True):
        options = item["option_terms"]
        assert [letter for letter, term in zip("ABCD", options, strict=True) if term in held[item["source_id"]]] == [
            item["label"]
        ]
        assert not any(first in ontology.lineage[second] for first, second in permutations(options, 2))
        assert {ontology.terms[term].aspect for term in options} == {item["aspect"]}
        assert not any(name.lower() in f"{item['name']} {item['summary']}".lower() for name in item["options"])


def test_no_generated_or_omim_text_is_shown(release):
    assert not rows(release, "main")["summary"].str.contains(r"(?:^|\. )(?:Predicted to|Enables) |OMIM,|\[PubMed").any()


def test_the_detector_without_tags(shared):
    summaries = table(shared / "data/human/gene_summary.2022-10.tsv.gz")

    def found(source):
        texts = summaries.filter(Source=source)["Summary"]
        return sum(bioblind.is_generated_summary(re.sub(r"\[provided by.*", "", text)) for text in texts), len(texts)

    assert (found("Alliance of Genome Resources"), found("RefSeq")) == ((3643, 3643), (0, 3674))


@pytest.mark.parametrize("name", ["goa_human.2019-10.slice", "goa_human.2022.slice", "wb.2021-02"])
def test_gaf_files_read_line_for_line(shared, name):
    path = shared / f"data/go/{name}.gaf.gz"
    with gzip.open(path, "rt") as lines:
        cells = [line.split("\t") for line in lines if not line.startswith("!")]
    expected = [(c[0], c[4], c[6], "NOT" in c[3].split("|")) for c in cells]
    assert read_gaf(path).drop("object").rows() == expected
    assert any(negated for *_, negated in expected)


def test_a_human_gaf_joins_through_hgnc(shared):
    genes = read_hgnc(shared / "data/human/hgnc_complete_set.2024-10.txt.gz").rename({"entrez_id": "gene_id"})
    annotations = read_annotations(shared / "data/go/goa_human.2022.slice.gaf.gz", genes)
    assert (5609, "GO:0005634", "ISS", False) in annotations.rows()  # MAP2K7, as O14733


@pytest.mark.parametrize("config", BLINDED)
def test_no_blinded_prompt_holds_a_numbered_gene_s_full_name(shared, built, config):
    hgnc = pl.read_csv(shared / "data/human/hgnc_complete_set.2024-10.txt.gz", separator="\t", infer_schema=False)
    numbered = hgnc.select(source_id="entrez_id", full_name="name").filter(
        pl.col("full_name").str.contains(r" \d+[A-Z]?\d*(?:$| |, )")
    )
    items = keyed(built("go", shared / "snapshots/go.toml"), config).join(numbered, on="source_id")
    assert items.height > 10_000
    suspects = items.filter(
        pl.col("prompt").str.to_lowercase().str.contains(pl.col("full_name").str.to_lowercase(), literal=True)
    )
    for name, prompt in suspects["full_name", "prompt"].rows():
        assert not re.search(rf"(?i)\b{re.escape(name)}\b", prompt)
