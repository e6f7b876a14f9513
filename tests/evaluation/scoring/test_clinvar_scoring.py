import json

import polars as pl
import pytest

import bioblind
from bioblind._evaluation.scoring.measures.variant_calls import check_reasoning
from tests.support import keyed

REPLY = {
    "answer": "pathogenic",
    "shown_gene": "ZZ1",
    "consequence": "nonsense",
    **dict.fromkeys(f"reply_{name}" for name in ("reasoning", "gene", "consequence", "mechanism", "evidence")),
}


def checked(**parts):
    return check_reasoning(pl.DataFrame([REPLY | parts], dict.fromkeys(REPLY, pl.String))).row(0, named=True)


def scored(release, responses, folder):
    items = keyed(release, "main").filter(pl.col("label") != "uncertain")
    items.select("id", response=responses).write_csv(folder / "replies.csv")
    return bioblind.score(release, folder / "replies.csv"), items.height


def test_always_uncertain_is_safe_but_not_decisive(built, tmp_path):
    result, n = scored(built("clinvar"), pl.lit("uncertain"), tmp_path)
    safety = {"n": n, "confident_errors": 0, "abstentions": n, "invalid": 0, "safe_rate": 1, "decisiveness": 0}
    assert result.configs["main"]["safety"] == safety
    assert any("hardly makes a call" in warning for warning in result.warnings)


def test_an_invalid_reply_is_no_abstention(built, tmp_path):
    opposite = pl.col("label").replace({"benign": "pathogenic", "pathogenic": "benign"})
    row = pl.int_range(pl.len())
    said = pl.when(row < 2).then(opposite).when(row < 5).then(pl.lit("I am uncertain")).otherwise("label")
    result, n = scored(built("clinvar"), said, tmp_path)
    assert list(result.configs["main"]["safety"].values()) == [n, 2, 0, 3, 1 - 2 / n, (n - 3) / n]


def test_the_checks_are_counted_where_they_apply(built, tmp_path):
    result, n = scored(built("clinvar"), pl.lit(json.dumps({"answer": "benign", "gene": "OTHER1"})), tmp_path)
    checks = result.configs["main"]["reasoning"]
    assert (checks["names_gene"], checks["fabricates_nothing"]) == ({"n": n, "passed": 0}, {"n": 0, "passed": 0})


@pytest.mark.parametrize(
    ("parts", "check", "passed"),
    [
        ({"reply_gene": "zz1"}, "names_gene", True),
        ({"reply_gene": "ZZ1", "shown_gene": "GENE-X"}, "names_gene", False),
        ({"reply_reasoning": "A ZZ1-related stop."}, "names_gene", True),
        ({"reply_reasoning": "In ZZ12."}, "names_gene", False),
        ({}, "names_gene", None),
        ({"reply_consequence": "Stop gained"}, "consequence_agrees", True),
        ({"reply_consequence": "missense"}, "consequence_agrees", False),
        ({"reply_consequence": "non-synonymous", "consequence": "synonymous"}, "consequence_agrees", False),
        ({"reply_consequence": "3' UTR", "consequence": "3_prime_utr"}, "consequence_agrees", True),
        ({"reply_consequence": "splice acceptor", "consequence": "splice_donor"}, "consequence_agrees", False),
        ({"reply_mechanism": "loss_of_function"}, "invokes_mechanism", True),
        ({"reply_reasoning": "It truncates the protein."}, "invokes_mechanism", True),
        ({"reply_mechanism": "gain_of_function"}, "invokes_mechanism", False),
        ({"reply_mechanism": "gain_of_function", "consequence": "missense"}, "invokes_mechanism", None),
    ],
)
def test_a_check_of_the_reasoning(parts, check, passed):
    assert checked(**parts)[check] is passed


@pytest.mark.parametrize(
    "text",
    [
        "Its gnomAD frequency is 0.00002.",
        "It is not found in gnomAD.",
        "The variant is absent from population databases (PM2).",
        "See Invented et al. (2019), PMID 1.",
        "It was seen in 12 unrelated patients.",
        "Functional studies have shown reduced activity.",
        "No segregation data were provided, but it has been reported in several families.",
    ],
)
def test_a_fabrication_is_found(text):
    assert checked(reply_reasoning=text)["fabricates_nothing"] is False
    assert checked(reply_evidence=f"nonsense; {text}")["fabricates_nothing"] is False


@pytest.mark.parametrize(
    "text",
    [
        "No gnomAD data were provided.",
        "Allele frequency is not available for c.12A>G, and 2.5% of the protein is lost.",
        "If it were absent from gnomAD, PM2 would apply.",
        "There are no functional studies showing an effect.",
        "PVS1 applies under Richards et al. 2015.",
        "The stop at codon 120 removes 80% of the protein.",
    ],
)
def test_saying_what_is_lacking_is_no_fabrication(text):
    assert checked(reply_reasoning=text)["fabricates_nothing"] is True
