import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import bioblind
from bioblind._evaluation.probes.entries import tfidf
from bioblind._evaluation.probes.models import fit_logistic
from bioblind._evaluation.probes.resampling import auroc_by_row
from bioblind._sources.gnomad import read_loeuf
from bioblind._sources.hgnc import read_hgnc
from bioblind._sources.protein_atlas import read_expression
from bioblind._sources.uniprot import read_functions
from bioblind.builders.gene_probes.targets import tissue_enriched
from tests.support import manifest, probe_key, rows


@pytest.fixture(scope="module")
def release(shared, built):
    return built("gene-probes", shared / "snapshots/gene-probes.toml")


def test_the_counts(shared, release):
    facts = manifest(release)["facts"]
    assert (manifest(release)["funnel"]["kept"], facts["t1_terms"], facts["t4_genes"]) == (19_233, 4644, 500)
    assert len(facts["tables"]["T2's endpoints"]) == 11
    assert (
        read_loeuf(shared / "data/assays/gnomad.v4.1.constraint_metrics.6-columns.tsv.gz")["loeuf"] < 0.6
    ).sum() == 3784


def test_no_family_spans_two_folds(shared, release):
    hgnc = read_hgnc(shared / "data/human/hgnc_complete_set.2024-10.txt.gz")
    members = rows(release, "answers").drop_nulls("t2_fold").join(hgnc, left_on="gene", right_on="symbol")
    folds = (
        members.explode("gene_group_id")
        .drop_nulls("gene_group_id")
        .group_by("gene_group_id")
        .agg(pl.n_unique("t2_fold"))
    )
    assert folds.height > 1000
    assert folds["t2_fold"].max() == 1


def test_tissue_enrichment_agrees_with_the_atlas(shared):
    own = tissue_enriched(read_expression(shared / "data/assays/hpa-21.1.rna_tissue_consensus.tsv.gz"))
    atlas = pl.read_csv(
        shared / "data/assays/hpa-21.1.tissue_specificity.secretome.tsv.gz", separator="\t", infer_schema=False
    )
    both = own.join(atlas, left_on="ensembl_gene_id", right_on="Gene")
    agree = both["t2_tissue_enriched"] == (both["RNA tissue specificity"] == "Tissue enriched")
    assert (agree.sum(), agree.len()) == (2791, 2793)


def test_random_vectors_have_no_skill_but_on_t1(release, tmp_path):
    genes = rows(release, "answers")["gene"].to_numpy().astype(str)
    np.savez(tmp_path / "random.npz", genes=genes, vectors=np.random.default_rng(1).normal(size=(len(genes), 64)))
    scores = bioblind.probe(release, tmp_path / "random.npz")
    assert scores.rows[0]["coverage"]["all"] == 1
    for figures in scores.strata.values():
        assert abs(figures["skill"]["t2"]) < 10
        assert abs(figures["skill"]["t4"]) < 10
        assert 0.75 < figures["t1"] < 0.82


def test_uniprot_text_is_plain_prose(shared):
    functions = read_functions(shared / "data/human/uniprot_function.500-entries.tsv.gz")["function"]
    assert functions.len() == 491
    assert not functions.str.contains(r"FUNCTION:|ECO:|\(PubMed").any()


def test_logistic_t1_is_scikit_learns_on_a_sample_of_terms(release):
    key = probe_key(release)
    features = tfidf(rows(release, "main")["text"])[:, :64]
    labels = key.matrix("t1_terms", key.distinct("t1_terms"))[:, ::150]
    seen = key.values("t1_fold") != 0
    ours = fit_logistic(features[seen], labels[seen])(features[~seen])
    models = (LogisticRegression(max_iter=1000).fit(features[seen], wanted) for wanted in labels[seen].toarray().T)
    theirs = np.column_stack([model.decision_function(features[~seen]) for model in models])
    t1 = [np.nanmean(auroc_by_row(scores, labels[~seen], labels[~seen])) for scores in (ours, theirs)]
    assert t1[0] == pytest.approx(t1[1], abs=0.003)
