import numpy as np
import polars as pl
import pytest

import bioblind
from bioblind._snapshots.pinning import read_snapshot
from bioblind._snapshots.transport import mirrored
from bioblind._sources import Download
from bioblind._sources.gene_ontology import Ontology
from bioblind.builders.gene_probes import DATASET
from bioblind.builders.gene_probes.targets import (
    family_folds,
    partners_of,
    tissue_enriched,
    tissue_specific,
    with_gains,
)
from bioblind.builders.shared.annotations import Annotations, Terms
from tests.support import edited, keyed, manifest, rows, sample_of

SAMPLE = sample_of("gene-probes")


def test_only_the_control_keeps_generated_summaries(built):
    release = built("gene-probes")
    main, control = (keyed(release, config).filter(provenance="generated") for config in ("main", "as_released"))
    assert main.height == 20
    assert main["text"].to_list() == [f"Gene Symbol {gene}" for gene in main["gene"]]
    assert (control["text"].str.len_chars() > main["text"].str.len_chars()).all()
    assert manifest(release)["configs"]["as_released"]["purpose"] == "leaky_control"
    assert "deliberately leaky control" in (release / "README.md").read_text()
    assert rows(release, "counterfactual")["text"].str.starts_with("Gene Symbol GENE-X").all()


def test_an_unmeasured_gene_is_null(built):
    key = rows(built("gene-probes"), "answers")
    screened = {name.split("(")[1].rstrip(")") for name in pl.read_csv(SAMPLE / "gene_effect.csv").columns[1:]}
    assert set(key.filter(pl.col("t2_essential").is_not_null())["source_id"]) == screened
    assert set(key.filter(pl.col("t4_partners").is_not_null())["source_id"]) == screened
    assert 0 < key["t2_essential"].sum() < len(screened) < key.height


def test_absent_sources_are_left_out_and_named(tmp_path):
    bioblind.build("gene-probes", tmp_path / "out", snapshot=sample_of("go"))
    card = (tmp_path / "out/README.md").read_text()
    assert [name for name in rows(tmp_path / "out", "answers").columns if name[1].isdigit()] == ["t1_fold", "t1_terms"]
    assert all(f"{part} is left out" in card for part in ("T3", "T4", "The T2 endpoint cytosol"))

    scores = bioblind.probe(tmp_path / "out", controls=True)
    figures = scores.strata["all"]
    assert (figures["t2"], figures["t4"], scores.t3_baseline) == (None, None, None)
    assert figures["index"] == pytest.approx(figures["skill"]["t1"])
    assert any("lacks T2, T4" in warning for warning in scores.warnings)


def test_fetch_brings_every_source_that_has_an_address(upstream, built, tmp_path):
    files = {pin.role: pin.path for pin in read_snapshot(SAMPLE).pins}
    for source in DATASET.method.sources:
        if isinstance(source.fetch, Download) and source.fetch.current:
            upstream.files[mirrored(source.fetch.current[-1]).removeprefix(upstream.url)] = files.pop(
                source.role
            ).read_bytes()
    upstream.entries = files.pop("uniprot").read_text().splitlines()
    assert sorted(files) == ["depmap_effects", "depmap_essentials", "earlier_annotations", "earlier_gene2pubmed"]
    bioblind.fetch("gene-probes", tmp_path / "fetched")
    release = bioblind.build("gene-probes", tmp_path / "out", snapshot=tmp_path / "fetched", sources=files)
    assert release.digest == manifest(built("gene-probes"))["digest"]


def test_a_changed_target_is_a_relabelled_gene(built, tmp_path):
    essentials = SAMPLE / "common_essentials.csv"
    key = rows(built("gene-probes"), "answers").filter("t2_essential")
    fewer = edited(essentials, tmp_path / "fewer.csv", (f"{key['gene'][0]} ({key['source_id'][0]})\n", ""))
    bioblind.build("gene-probes", tmp_path / "out", snapshot=SAMPLE, sources={"depmap_essentials": fewer})
    assert bioblind.diff(built("gene-probes"), tmp_path / "out").relabelled == 1


def test_no_family_spans_two_folds_however_genes_chain_them():
    families = [[str(gene // 4)] + [str(gene // 4 + 1)] * (gene % 4 == 0) for gene in range(200)] + [[]] * 20
    genes = pl.DataFrame({"source_id": map(str, range(220)), "gene_group_id": families})
    genes = genes.with_columns(fold=family_folds(genes))
    placed = genes.drop_nulls("fold")
    assert (
        placed.explode("gene_group_id").drop_nulls().group_by("gene_group_id").agg(pl.n_unique("fold"))["fold"].max()
        == 1
    )
    assert placed.height > 190
    assert placed["fold"].value_counts()["count"].min() > 30


def test_partners_are_the_ten_most_correlated_other_genes():
    effects = np.random.default_rng(0).normal(size=(30, 12))
    effects[29] = 1
    ids = list(range(100, 130))
    found = partners_of(pl.Series([*ids, 7]), ids, effects).to_list()
    expected = np.argsort(-np.corrcoef(effects[:29]), axis=1)[:, 1:11] + 100
    assert found == [*expected.astype(str).tolist(), None, None]


def test_the_gains_and_their_variants():
    themselves = {term: [term] for term in ("known", "guessed", "withdrawn", "relative's", "inferred", "new term")}
    flat_ontology = Ontology(terms=themselves, lineage=themselves, successors=themselves)

    def annotations(*pairs):
        frame = pl.DataFrame(
            [(gene, term, code != "IEA", code == "IDA") for gene, term, code in pairs],
            ["gene_id", "term", "reviewed", "experimental"],
            orient="row",
        )
        return Annotations(flat_ontology, frame, {})

    genes = pl.DataFrame({"gene_id": [1, 2, 3], "gene_group_id": [["f"], ["f"], []]})
    earlier = annotations(
        (1, "known", "ISS"), (1, "guessed", "IEA"), (1, "withdrawn", "ISS"), (2, "relative's", "IDA"),
        (3, "guessed", "IDA"), (3, "inferred", "IDA"),
    )  # fmt: skip
    current = annotations(
        (1, "known", "IDA"), (1, "guessed", "IDA"), (1, "relative's", "IDA"), (1, "inferred", "ISS"),
        (1, "new term", "IDA"), (2, "known", "IDA"),
    )  # fmt: skip
    first, second, _ = with_gains(genes, earlier, current, Terms(min_genes=1, max_genes=9)).rows(named=True)
    assert first["t3_gained"] == ["guessed", "known", "relative's"]
    assert first["t3_novel"] == ["guessed", "relative's"]
    assert first["t3_family_restricted"] == ["guessed", "known"]
    assert first["t3_ever_annotated"] == ["guessed", "inferred", "known", "relative's", "withdrawn"]
    assert second["t3_gained"] == []


@pytest.mark.parametrize(
    ("levels", "specific", "enriched"),
    [
        ({"liver": 7, "lung": 0, "skin": 0}, True, True),
        ({"liver": 255, "lung": 15, "skin": 15}, False, True),  # tau is 0.5
        ({"liver": 8, "lung": 2.1, "skin": 0}, False, False),
        ({"liver": 0.9, "lung": 0, "skin": 0}, None, False),
        ({"pons": 9, "thalamus": 9, "skin": 1}, False, True),  # both are the brain
    ],
)
def test_tissue_endpoints_by_hand(levels, specific, enriched):
    expression = pl.DataFrame({"ensembl_gene_id": "g", "tissue": list(levels), "level": map(float, levels.values())})
    assert (tissue_specific(expression).item(0, 1), tissue_enriched(expression).item(0, 1)) == (specific, enriched)


def test_uniprot_text_stands_in_one_config_with_its_inferences_flagged(built):
    release = built("gene-probes")
    texts = {config: dict(keyed(release, config)["gene", "text"].rows()) for config in ("main", "with_uniprot")}
    added = {gene: text.removeprefix(texts["main"][gene]) for gene, text in texts["with_uniprot"].items()}
    flags = dict(rows(release, "answers")["gene", "uniprot_by_similarity"].rows())
    assert [(added[f"FAB{n}X"], flags[f"FAB{n}X"]) for n in (1, 2, 3, 4)] == [
        (" Invented binder of fabulose 1. Folds it (By similarity).", True),
        (" Invented cutter of fabulose 2 (By similarity).", True),
        ("", None),
        (" Invented carrier of fabulose 4.", False),
    ]


def test_uniprot_entries_of_another_species_are_refused(tmp_path):
    mouse = edited(SAMPLE / "uniprot_function.tsv", tmp_path / "mouse.tsv", ("Z9", "Y9"))
    with pytest.raises(bioblind.InputError, match="human entries"):
        bioblind.build("gene-probes", tmp_path / "out", snapshot=SAMPLE, sources={"uniprot": mouse})
