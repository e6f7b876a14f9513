import polars as pl
import pytest

import bioblind
from bioblind._sources.gene_ontology import read_ontology
from bioblind._sources.gene_summaries import provenance
from bioblind._sources.go_annotations import read_gaf
from bioblind._sources.hgnc import read_hgnc
from bioblind.builders.shared.annotations import annotations_of
from bioblind.redaction.label_language import OptionRedactor
from tests.support import dropped, edited, keyed, rows, sample_of

SAMPLE = sample_of("go")
OBO = SAMPLE / "go-basic.obo"
GENES = pl.DataFrame({"gene_id": [1], "uniprot_ids": [["Z90001"]]})


def gaf(tmp_path, *annotations):
    lines = [
        ["UniProtKB", "Z90001", "S", qualifier, f"GO:99{term:05d}", "R", "IDA", *[""] * 10]
        for qualifier, term in annotations
    ]
    (tmp_path / "a.gaf").write_text("".join("\t".join(line) + "\n" for line in lines))
    return tmp_path / "a.gaf"


def terms_of(file):
    annotations = annotations_of(GENES, file, read_ontology(OBO))
    return sorted(int(term[5:]) for term in annotations.pairs["term"]), annotations.counts


def test_only_a_row_without_not_is_a_positive_or_propagates(tmp_path):
    file = gaf(tmp_path, ("NOT", 11), ("NOT|enables", 12), ("colocalizes_with|NOT", 13), ("enables", 14))
    assert read_gaf(file)["negated"].to_list() == [True, True, True, False]
    assert terms_of(file)[0] == [4, 14]


def test_an_evidence_code_counts_in_any_case(tmp_path):
    file = gaf(tmp_path, ("", 14))
    assert terms_of(edited(file, file, ("IDA", "iea")))[1]["unreviewed"] == 1


def test_a_family_id_may_be_a_spreadsheet_s_number(tmp_path):
    clean = SAMPLE / "hgnc_complete_set.txt"
    assert read_hgnc(edited(clean, tmp_path / "hgnc", ("\t9901\t", "\t9901.0\t"))).equals(read_hgnc(clean))


def test_propagation_and_old_ids(tmp_path):
    assert terms_of(gaf(tmp_path, ("", 21)))[0] == [21]  # regulates 1
    terms, counts = terms_of(gaf(tmp_path, ("", 22), ("", 32), ("", 23), ("", 777)))
    assert terms == [1, 2]  # by replaced_by and by alt_id
    assert (counts["obsolete_term"], counts["unknown_term"], counts["used"]) == (1, 1, 2)


def test_an_absent_parent_is_named_with_its_child(tmp_path):
    file = edited(OBO, tmp_path / "cut.obo", ("is_a: GO:9900001", "is_a: GO:9900777"))
    with pytest.raises(bioblind.InputError, match=r"cut\.obo: the term GO:9900011 has the parent GO:9900777"):
        read_ontology(file)


def test_a_cycle_is_named(tmp_path):
    with pytest.raises(bioblind.InputError, match="their own ancestors"):
        read_ontology(edited(OBO, tmp_path / "c.obo", ("alt_id: GO:9900031", "is_a: GO:9900011")))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Exhibits wump activity. Localizes to the blob. Is expressed in tail. Orthologous to human WMP1.",
            "generated",
        ),
        (
            "Is predicted to encode a protein with the following domains: Wump. Is an ortholog of C. elegans wmp-1.",
            "generated",
        ),
        ("Used to study wobbling. Human ortholog(s) of this gene implicated in wobbling.", "generated"),
        ("Anything at all. [provided by Alliance of Genome Resources, Jan 2000]", "generated"),
        ("Located in the blob, this protein binds wump. Part of it is cleaved.", "curated"),
        ("This gene encodes a wumpase that is predicted to be involved in wobbling.", "curated"),
        ("WMP1 binds WMP2 (MIM 999999).", "omim"),
        (" [provided by RefSeq, Jan 2000]", "absent"),
    ],
)
def test_provenance(text, expected):
    assert provenance(text) == expected
    assert bioblind.is_generated_summary(text) == (expected == "generated")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("has Wump-kinase activity", "has [REDACTED]"),
        ("one of the wump kinases", "one of the [REDACTED]"),
        ("a wumpase or a wump kinaze", "a [REDACTED] or a [REDACTED]"),
        ("binds WK, not wk or AWK", "binds [REDACTED], not wk or AWK"),
        ("axonal, relax on it", "[REDACTED], relax on it"),
    ],
)
def test_options_are_redacted_in_their_near_forms(text, expected):
    redactor = OptionRedactor({"1": ("wump kinase activity", ["WK", "wumpase"]), "2": ("axon", []), "3": ("binds", [])})
    assert redactor.redact(text, ["1", "2"]) == expected


def test_only_curated_text_is_shown_and_without_its_answer(built):
    items = keyed(built("go"), "counterfactual_strict")
    assert set(items["provenance"]) == {"curated", "generated", "omim", "absent"}
    assert set(items["provenance", "summary"].filter(pl.col("summary") != "").rows()) == {
        ("curated", "GENE-X (GENE-X) is an invented protein. Loss of GENE-X slows [REDACTED].")
    }


def test_the_label_is_the_letter_of_the_gene_s_term(built):
    for item in keyed(built("go"), "main").iter_rows(named=True):
        place = "ABCD".index(item["label"])
        assert item["option_terms"][place] == item["term"] == f"GO:990000{int(item['source_id']) % 5 + 1}"
        assert f"\n{item['label']}. {item['options'][place]}" in item["prompt"]
    assert dropped(built("go")).rows() == [("990100101", "no_usable_term", "FAB101X")]


def test_a_term_with_only_electronic_evidence_is_no_wrong_option(built):
    assert "GO:9900003" not in rows(built("go"), "answers").filter(gene="FAB1X")["option_terms"].item()


def test_an_option_left_in_the_text_stops_the_build(tmp_path, monkeypatch):
    monkeypatch.setattr(OptionRedactor, "redact", lambda self, text, options: text)
    with pytest.raises(bioblind.CheckError, match=r"'(zorbitol transport|quixotin signaling)' in summary of main"):
        bioblind.build("go", tmp_path / "out", snapshot=SAMPLE)


def test_summaries_are_not_republished(hub, built):
    [upload] = bioblind.publish(built("go"), "lab/go", with_snapshot=True, snapshot=SAMPLE, dry_run=True).uploads
    names = {name.rpartition("/")[2] for name in upload.add}
    assert "gene2pubmed.tsv" in names
    assert "gene_summary.tsv" not in names
